//! Calls of functions whose bodies are not followed, and volatile accesses.

use lockstep_ir::{FunctionType, InlineAsm, ModRef, Type, is_c_library_name};
use lockstep_term::Term;

use super::CallSite;
use super::effects::{CallEnding, CallRecord, KEY_BITS, KeyKind};
use super::promises::Promises;
use crate::compare::refinement::Sides;
use crate::executor::Executor;
use crate::memory::blocks::{self, WILDCARD};
use crate::memory::history::Write;
use crate::memory::{Freed, Reach, Touch, View};
use crate::settings::{Result, Side};
use crate::value::{Lane, Value};

const MAX_BYVAL_BYTES: u64 = 1024;

fn assembly<'a>(site: &CallSite<'a>) -> Option<&'a InlineAsm> {
    match &site.instruction.callee()?.value {
        lockstep_ir::Value::InlineAsm(assembly) => Some(assembly),
        _ => None,
    }
}

impl<'a> Executor<'_, 'a> {
    pub(super) fn unknown_call(&mut self, site: &CallSite<'a>) -> Result<Value> {
        let (t, attributes) = (self.t, &site.attributes);
        let (name, callee) = self.callee(site)?;
        callee.map_or(Ok(()), |callee| self.require_listed_callee(site, callee))?;
        let (mut arguments, mut copied, mut pointers) = (Vec::new(), Vec::new(), Vec::new());
        let used = self.use_arguments(site)?;
        for (value, attributes) in used.iter().zip(&attributes.parameters) {
            self.observe(value);
            match &attributes.byval {
                Some(ty) => copied.extend(self.copy_by_value(site, value.lanes[0], ty)?),
                None => {
                    arguments.extend(&value.lanes);
                    pointers.extend(
                        value
                            .lanes
                            .iter()
                            .filter(|lane| lane.origin.is_some())
                            .map(|&lane| (lane, attributes)),
                    );
                }
            }
        }
        for &(pointer, attributes) in &pointers {
            if attributes.captures.other.read_provenance
                || attributes.captures.result.read_provenance
            {
                self.escape(pointer, Term::TRUE);
            }
            if !attributes.initializes.is_empty() || attributes.dead_on_return || attributes.noalias
            {
                self.source_doubt(
                    "a promise about an argument's memory, which is not fully modelled",
                );
            }
        }
        let memory = attributes.function.memory;
        let reach = |wanted: fn(ModRef) -> bool| {
            let through = pointers
                .iter()
                .filter(|(_, attributes)| wanted(memory.argument) && wanted(attributes.access));
            let blocks: Vec<Term> = through
                .map(|(pointer, _)| {
                    t.ite(
                        pointer.poison,
                        self.world.blocks.number(blocks::NULL),
                        pointer.place().block,
                    )
                })
                .collect();
            let anywhere = t.or_all(blocks.iter().map(|&block| blocks::is(t, block, WILDCARD)));
            Reach {
                everywhere: t.or(t.bool(wanted(memory.other) || wanted(memory.errno)), anywhere),
                blocks,
                at: self.state.memory.clone(),
            }
        };
        let (reads, writes) = (reach(|access| access.read), reach(|access| access.write));
        let passes_stack = pointers
            .iter()
            .any(|(pointer, _)| self.view().is_on_stack(pointer.place().block) != Term::FALSE);
        if site.is_tail_call() && passes_stack {
            self.source_doubt("a `tail` call that is given a stack address");
        }
        let types: Vec<String> = (site.instruction.arguments().iter().zip(&attributes.parameters))
            .map(|(operand, p)| {
                format!(
                    "{} {:?}",
                    operand.ty,
                    (p.zeroext, p.signext, p.byval.is_some(), p.sret.is_some())
                )
            })
            .collect();
        let signature = format!(
            "{name} {:?} {}({})",
            site.call.convention,
            site.instruction.ty,
            types.join(", ")
        );
        let mut record = self.call_record(signature, arguments, reads);
        (record.callee, record.copied, record.promises) =
            (callee, copied, Promises::new(attributes, site.is_tail_call() && passes_stack));
        if self.is_declared_in_source(site) {
            record.promises_at_site =
                Some(Promises::new(&site.call.attributes, site.is_tail_call() && passes_stack));
        }
        self.check_callers_promises(
            site,
            &pointers
                .iter()
                .map(|&(pointer, attributes)| (pointer, attributes.access))
                .collect::<Vec<_>>(),
        );

        let is_event = memory.other.write
            || memory.inaccessible.write
            || memory.errno.write
            || attributes.function.convergent
            || assembly(site)
                .is_some_and(|it| it.options.iter().any(|option| option == "sideeffect"));
        if is_event {
            self.number_event(&mut record)
        } else {
            record.key = self.functional_key(&record)?
        }
        if !attributes.function.nofree && site.call.intrinsic.is_none() {
            // An allocator's own state is inaccessible memory, so a callee that may write it may free anything.
            let mut reach = writes.clone();
            if memory.inaccessible.write && reach.everywhere != Term::TRUE {
                reach.everywhere = Term::TRUE;
                self.approximation("a call that may free memory which it cannot write");
            }
            self.apply_frees(record.key, reach);
        }
        if !writes.is_empty() {
            self.write(Write::ByCall { key: record.key, reach: writes }, Term::TRUE);
        }
        record.ending = self.end_call(record.key, site, is_event);
        record.result =
            self.view().effect_result(record.key, &site.instruction.ty, &self.state.memory);
        let mut result = record.result.clone();
        if attributes.result.noalias && matches!(site.instruction.ty, Type::Ptr(_)) {
            result[0] = self.fresh_result(&mut record, &site.instruction.ty)?;
        } else if let Some(at) =
            attributes.parameters.iter().position(|attributes| attributes.returned)
            && site.instruction.arguments()[at].ty == site.instruction.ty
        {
            result.clone_from(&used[at].lanes);
        }
        if is_event { &mut self.run.events } else { &mut self.run.functional_calls }.push(record);
        Ok(Value::plain(self.apply_result_flags(
            &site.instruction.ty,
            site.instruction.flags.fast_math,
            result,
        )?))
    }

    /// The name of an intrinsic or the text of inline assembly, or else the pointer that is called.
    fn callee(&mut self, site: &CallSite) -> Result<(String, Option<Lane>)> {
        if let Some(assembly) = assembly(site) {
            self.doubt("inline assembly, which is treated as an unknown function", Term::TRUE);
            return Ok((format!("{assembly:?}"), None));
        }
        let Some(id) = site.instruction.called_function() else {
            let callee = self.defined_operand(site.instruction, site.call.argument_count)?;
            let is_null = self
                .t
                .and(self.t.bool(!self.world.blocks.null_is_valid), self.t.is_zero(callee.bits));
            let block = callee.place().block;
            self.undefined_if(self.t.or_all([
                is_null,
                blocks::is(self.t, block, blocks::NULL),
                blocks::is_local(self.t, block),
            ]));
            self.approximation("which function an indirect call reaches");
            return Ok((String::new(), Some(callee)));
        };
        let function = self.module.function(id);
        if site.call.intrinsic.is_some() {
            return Ok((function.name.to_string(), None));
        }
        if function.convention != site.call.convention {
            self.undefined_if(Term::TRUE);
        }
        let kinds = |ty: &FunctionType| -> Vec<bool> {
            ty.parameters
                .iter()
                .chain([&ty.result])
                .map(|ty| ty.address_space().is_some())
                .collect()
        };
        let assumption =
            "A call that mixes up pointers and integers in its callee's signature is undefined.";
        let is_comparable =
            !function.ty.variadic && function.ty.parameters.len() == site.call.ty.parameters.len();
        if is_comparable
            && kinds(&function.ty) != kinds(&site.call.ty)
            && self.is_read_as_in_practice_or_leniently(assumption)
        {
            self.undefined_if(Term::TRUE);
        }
        if !function.is_declaration() {
            self.run.calls_definitions = true;
            self.assume(crate::CALLEES_AGREE);
        } else if is_c_library_name(&function.name)
            || site.attributes.function.allockind != Default::default()
        {
            self.doubt(
                format!("a call of `{}`, which LLVM may know more about", function.name),
                Term::TRUE,
            );
        }
        Ok((String::new(), Some(self.global_pointer(&function.name)?)))
    }

    fn require_listed_callee(&mut self, site: &CallSite, callee: Lane) -> Result<()> {
        let mut is_listed = self.t.bool(site.instruction.metadata.callees.is_empty());
        for &id in &site.instruction.metadata.callees {
            let listed = self.global_pointer(&self.module.function(id).name)?;
            is_listed = self.t.or(is_listed, self.t.eq(callee.bits, listed.bits));
        }
        self.undefined_if(self.t.not(is_listed));
        Ok(())
    }

    /// Whether the source's module says the same of the function that is called, so that it holds for an indirect call too.
    fn is_declared_in_source(&self, site: &CallSite) -> bool {
        let source = self.world.source.module;
        site.instruction.called_function().map(|id| self.module.function(id)).is_some_and(
            |callee| {
                source
                    .find_function(&callee.name)
                    .is_some_and(|id| source.function(id).attributes == callee.attributes)
            },
        )
    }

    fn source_doubt(&mut self, subject: &str) {
        self.doubt(subject, self.t.bool(self.side == Side::Source));
    }

    fn copy_by_value(
        &mut self,
        site: &CallSite<'a>,
        pointer: Lane,
        ty: &Type,
    ) -> Result<Vec<crate::memory::bytes::Byte>> {
        let size = self
            .layout()
            .alloc_size(ty)
            .filter(|&size| size <= MAX_BYVAL_BYTES)
            .ok_or_else(|| self.too_large("a `byval` argument"))?;
        let metadata = &site.instruction.metadata;
        let region = self.touch(Touch {
            pointer,
            size: self.world.blocks.offset(size),
            align: 1,
            writes: false,
            condition: Term::TRUE,
            metadata,
        });
        self.read_region(region, size as usize)
    }

    fn call_record(&self, signature: String, arguments: Vec<Lane>, reads: Reach) -> CallRecord {
        CallRecord {
            site: self.site,
            taken: self.here(),
            key: self.world.effects.initial_key(),
            index: None,
            ending: self.t.zero(2),
            result: Vec::new(),
            allocation: None,
            index_range: (0, 0),
            line: self.line,
            signature,
            callee: None,
            arguments,
            copied: Vec::new(),
            reads,
            promises: Promises::default(),
            promises_at_site: None,
        }
    }

    fn number_event(&mut self, record: &mut CallRecord) {
        let (count, (least, greatest)) = (self.state.events, self.state.event_range);
        (record.index, record.index_range) = (Some(count), (least, greatest));
        record.key = self.world.effects.key(KeyKind::Event, count);
        self.state.events = crate::memory::map_cases(self.t, count, |count| {
            self.t.add(count, self.t.bv(KEY_BITS, 1))
        });
        self.state.event_range = (least + 1, greatest + 1);
    }

    /// The key of the first call with the same inputs: one of the target's that equals or else refines this one, or an earlier one of this side.
    fn functional_key(&mut self, record: &CallRecord) -> Result<Term> {
        let t = self.t;
        let (mut candidates, is_ambiguous) = self.twins_in_target(record)?;
        self.doubt("a call that several of the target's calls refine", is_ambiguous);
        if !record.reads.is_empty() && !self.run.functional_calls.is_empty() {
            self.approximation("which calls see the same memory");
        }
        let own = self.view();
        let sides = Sides::new(own, own, &self.meter);
        for call in &self.run.functional_calls {
            candidates.push((
                t.and_all([
                    call.taken,
                    sides.call_is_refined(call, record)?,
                    sides.call_is_refined(record, call)?,
                ]),
                call.key,
            ));
        }
        Ok(candidates
            .into_iter()
            .rev()
            .fold(self.world.effects.fresh_functional_key(), |rest, (same, key)| {
                t.ite(same, key, rest)
            }))
    }

    /// The keys of the target's calls that may stand for this one, best first, and when the choice among them is arbitrary.
    fn twins_in_target(&self, record: &CallRecord) -> Result<(Vec<(Term, Term)>, Term)> {
        let (t, own, Some(other)) = (self.t, self.view(), self.other) else {
            return Ok((Vec::new(), Term::FALSE));
        };
        let theirs = View { side: Side::Target, memory: &other.memory, ..own };
        let (forward, backward) =
            (Sides::new(own, theirs, &self.meter), Sides::new(theirs, own, &self.meter));
        let mut refining = Vec::new();
        let mut calls: Vec<_> = other.functional_calls.iter().enumerate().collect();
        // Where a comparison looks at one byte only, the solver could pass any call off as the twin, so the likeliest comes first.
        calls.sort_by_key(|&(position, _)| position.abs_diff(self.run.functional_calls.len()));
        for (_, call) in calls {
            let refines = t.and(call.taken, forward.call_is_refined(record, call)?);
            refining.extend((refines != Term::FALSE).then_some((refines, call)));
        }
        refining.sort_by_key(|&(refines, call)| refines != call.taken);
        let (mut twins, mut is_ambiguous) = (Vec::new(), Term::FALSE);
        if refining.len() > 1 {
            for &(refines, call) in &refining {
                twins.push((t.and(refines, backward.call_is_refined(call, record)?), call.key));
            }
            let mut earlier = Term::FALSE;
            for &(refines, _) in &refining {
                (is_ambiguous, earlier) =
                    (t.or(is_ambiguous, t.and(earlier, refines)), t.or(earlier, refines));
            }
            let unequal =
                refining.iter().zip(&twins).map(|(call, twin)| t.and(call.0, t.not(twin.0)));
            is_ambiguous = t.and(is_ambiguous, t.or_all(unequal));
        }
        twins.extend(refining.into_iter().map(|(refines, call)| (refines, call.key)));
        Ok((twins, is_ambiguous))
    }

    fn apply_frees(&mut self, key: Term, reach: Reach) {
        let t = self.t;
        for position in 0..self.state.memory.alive.len() {
            let local = &self.run.memory.locals[position];
            let frees = t.and_all([
                t.bool(local.on_heap),
                self.view().reaches(&reach, local.block),
                self.world.effects.frees(key, local.block),
            ]);
            self.state.memory.alive[position] =
                t.and(self.state.memory.alive[position], t.not(frees));
        }
        let reaches_any = t.bool(!reach.is_empty());
        self.record_free(Freed::ByCall { key, reach }, reaches_any);
    }

    /// Follows each way in which the call may end, and goes on where it returns.
    fn end_call(&mut self, key: Term, site: &CallSite, is_event: bool) -> Term {
        let t = self.t;
        let (own, callee) = (
            &self.world.program(self.side).function().attributes.function,
            &site.attributes.function,
        );
        let cannot_unwind = callee.nounwind || (own.nounwind && !self.is_invoking());
        let code = |ending: CallEnding| t.bv(2, ending as u128);
        if callee.speculatable && !is_event {
            return code(CallEnding::Returns);
        }
        let mut ending = self.world.effects.uninterpreted("ending", &[key], 2);
        if is_event {
            let is_trap = site.call.intrinsic.is_some() && callee.noreturn;
            let otherwise =
                t.ite(t.eq(ending, code(CallEnding::Undefined)), code(CallEnding::Returns), ending);
            ending = if is_trap { code(CallEnding::NeverReturns) } else { otherwise };
            if site.call.intrinsic.is_some() && !is_trap {
                ending = code(CallEnding::Returns);
            }
        }
        let [returns, hangs, unwinds, is_undefined] =
            CallEnding::ALL.map(|case| t.eq(ending, code(case)));
        let ruled_out = [
            (returns, callee.noreturn),
            (hangs, callee.willreturn || own.willreturn),
            (unwinds, cannot_unwind),
        ];
        self.undefined_if(t.or(
            is_undefined,
            t.or_all(
                ruled_out.into_iter().filter_map(|(ends, forbidden)| forbidden.then_some(ends)),
            ),
        ));
        if !is_event {
            self.doubt(
                "a call that has no side effects but unwinds",
                t.and(unwinds, t.bool(!cannot_unwind)),
            );
        }
        self.stop_if(hangs);
        if !cannot_unwind {
            self.raise(key, unwinds);
        }
        self.state.running = t.and(self.state.running, t.and(returns, t.bool(!callee.noreturn)));
        ending
    }

    /// A `noalias` result is null or the start of a new block.
    fn fresh_result(&mut self, record: &mut CallRecord, ty: &Type) -> Result<Lane> {
        let (t, world) = (self.t, self.world);
        let size = t.zext(
            world.effects.uninterpreted("result_size", &[record.key], world.blocks.index_bits - 1),
            world.blocks.pointer_bits,
        );
        let succeeds =
            t.bit(world.effects.uninterpreted("result_is_allocated", &[record.key], 1), 0);
        let pointer = self.allocate(self.maker(), size, 1, true, succeeds)?;
        let region = self.whole_block(pointer.place().block);
        self.write(
            Write::Fresh { key: record.key, region, at: self.state.memory.clone() },
            Term::TRUE,
        );
        record.allocation = Some(region.block);
        Ok(Lane::select(t, succeeds, pointer, self.zero_lane(ty))
            .poison_if(t, record.result[0].poison))
    }

    /// Records a volatile access, and gives what it reads.
    pub fn volatile_event(
        &mut self,
        kind: &str,
        ty: &Type,
        arguments: Vec<Lane>,
        result: &Type,
    ) -> Result<Value> {
        let reads =
            Reach { everywhere: Term::FALSE, blocks: Vec::new(), at: self.state.memory.clone() };
        let mut record = self.call_record(format!("volatile {kind} {ty}"), arguments, reads);
        if self.world.program(self.side).function().attributes.function.memory.inaccessible
            != ModRef::READ_WRITE
        {
            self.risk(
                "a volatile access under the function's `memory` attribute",
                None,
                Term::TRUE,
            );
        }
        self.number_event(&mut record);
        record.result = self.view().effect_result(record.key, result, &self.state.memory);
        let value = Value::plain(record.result.clone());
        self.run.events.push(record);
        Ok(value)
    }
}

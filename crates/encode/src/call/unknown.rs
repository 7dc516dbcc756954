//! Calls of functions whose bodies are not followed, and volatile accesses.

use lockstep_ir::{CaptureSet, InlineAsm, ModRef, Type, ValueAttributes, is_c_library_name};
use lockstep_model::{Amount, Caveat, Claim, Enforcement, Promise, Side};
use lockstep_term::Term;

use super::CallSite;
use super::effects::{CallEnding, CallRecord, KEY_BITS, KeyKind};
use super::promises::{Promises, claims_with};
use crate::executor::Executor;
use crate::memory::blocks::{self, WILDCARD};
use crate::memory::history::Write;
use crate::memory::{Freed, Reach, Touch, TouchKind, View};
use crate::refinement::Sides;
use crate::settings::{Callees, Result};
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
        let (t, attributes, memory) = (self.t, &site.attributes, site.attributes.function.memory);
        let used = self.use_arguments(site)?;
        let (mut record, pointers) = self.describe_call(site, &used)?;
        let writes_unseen = memory.other.write || memory.inaccessible.write || memory.errno.write;
        self.note(Caveat::ConvergentCall, t.bool(attributes.function.convergent && !writes_unseen));
        let is_event = writes_unseen
            || attributes.function.convergent
            || matches!(site.instruction.opcode, lockstep_ir::Opcode::CallBr { .. })
            || assembly(site)
                .is_some_and(|it| it.options.iter().any(|option| option == "sideeffect"));
        let given: Vec<_> = pointers.iter().map(|&(at, it)| (record.arguments[at], it)).collect();
        self.find_stand_ins(&mut record, &pointers, is_event);

        let before = self.state.memory.clone();
        let first_risk = self.run.ledger.risks.len();
        let (reads, mut writes, reaches_stack) = self.open_memory(site, &given);
        record.reads = reads;
        self.separate_stand_ins(&mut record, &mut writes);
        if !writes.is_within(&record.reads) {
            self.note_about(
                Caveat::AttributeInPart,
                "memory that a callee writes and does not read",
                Term::TRUE,
            );
            record.blind_writes = Some(writes.clone());
        }
        record.is_convergent = attributes.function.convergent;
        self.record_promises(site, &mut record, reaches_stack);
        if is_event {
            self.number_event(&mut record, memory.inaccessible.write)
        } else {
            record.inaccessible = memory.inaccessible.read.then_some(self.state.inaccessible);
            record.key = self.functional_key(&record)?
        }
        let key = record.key;
        self.run.ledger.risks[first_risk..].iter_mut().for_each(|risk| risk.subject.push(key));
        self.risk_own_promises(site, key, &given);
        self.may_break(Claim::whole(Promise::Tail), &[key], reaches_stack);

        // A callee that writes nothing and whose result goes nowhere has no way to pass a pointer on.
        let can_keep = memory.any().write || self.result_is_used() || !attributes.function.nounwind;
        let is_stand_in =
            |lane: Lane| record.stand_ins.iter().any(|it| it.own.block == lane.place().block);
        let captured: Vec<_> =
            given.iter().filter(|(lane, _)| can_keep && !is_stand_in(*lane)).collect();
        for &&(pointer, attributes) in &captured {
            self.escape(pointer, attributes.captures.other, Some(key), Term::TRUE);
        }
        if !can_keep {
            self.state.memory = before;
        }
        self.apply_effect(site, &record, writes);
        record.ending = self.end_call(key, site, is_event);

        let may_return_pointer = self.result_is_used()
            && site.instruction.ty.lane_types().iter().any(|it| it.address_space().is_some());
        let kept = self.state.memory.clone();
        for &&(pointer, attributes) in captured.iter().filter(|_| may_return_pointer) {
            self.hand_over(pointer.place(), attributes.captures.result, t.not(pointer.poison));
        }
        record.result = self.view().effect_result(key, &site.instruction.ty, &self.state.memory);
        (self.state.memory.escaped, self.state.memory.writable) = (kept.escaped, kept.writable);
        let result = self.call_result(site, &mut record, &used)?;
        if is_event { &mut self.run.events } else { &mut self.run.functional_calls }.push(record);
        Ok(result)
    }

    /// The record of a call's inputs, and the positions among its argument lanes of the pointers.
    fn describe_call<'s>(
        &mut self,
        site: &'s CallSite<'a>,
        used: &[Value],
    ) -> Result<(CallRecord, Vec<(usize, &'s ValueAttributes)>)> {
        let (name, callee) = self.callee(site)?;
        callee.map_or(Ok(()), |callee| self.require_listed_callee(site, callee))?;
        let mut record = self.call_record(format!("{name} {}", self.signature(site)), Vec::new());
        record.callee = callee;
        let mut pointers = Vec::new();
        for (value, attributes) in used.iter().zip(&site.attributes.parameters) {
            self.observe(value);
            if let Some(ty) = &attributes.byval {
                record.copied.extend(self.copy_by_value(site, value.lanes[0], ty)?);
                continue;
            }
            for &lane in &value.lanes {
                pointers.extend(lane.origin.map(|_| (record.arguments.len(), &**attributes)));
                record.arguments.push(lane);
            }
            if !attributes.initializes.is_empty() || attributes.dead_on_return || attributes.noalias
            {
                let promise =
                    if attributes.noalias { Promise::NoAlias } else { Promise::Initializes };
                self.doubt_source(promise, Term::TRUE);
            }
        }
        Ok((record, pointers))
    }

    /// All that decides how the arguments and the result are passed.
    fn signature(&self, site: &CallSite) -> String {
        let types: Vec<_> =
            site.instruction.arguments().iter().map(|it| it.ty.to_string()).collect();
        let mut passing = claims_with(&site.attributes, &[Enforcement::Identical]);
        if site.call.tail == Some(lockstep_ir::TailKind::MustTail) {
            passing.push((0, Claim::whole(Promise::MustTail)));
        }
        // A module may change the convention of its own functions.
        let is_own = site
            .instruction
            .called_function()
            .is_some_and(|id| self.module.function(id).linkage.is_local());
        let convention = site.call.convention.as_deref().filter(|_| !is_own).unwrap_or_default();
        format!("{convention} {} ({}) {passing:?}", site.call.ty, types.join(", "))
    }

    /// Lets escape what the callee finds in memory. Gives what it may read, what it may write, and whether it could
    /// have reached its caller's stack but for `tail`.
    fn open_memory(
        &mut self,
        site: &CallSite,
        pointers: &[(Lane, &ValueAttributes)],
    ) -> (Reach, Reach, Term) {
        let (t, memory) = (self.t, site.attributes.function.memory);
        let reads = self.reach(site, pointers, |access| access.read);
        self.spread(&reads.blocks, reads.everywhere, Some(Term::TRUE));
        let mut reads = self.reach(site, pointers, |access| access.read);
        let mut writes = self.reach(site, pointers, |access| access.write);
        writes.at.escaped = writes.at.writable.clone();
        for (at, _) in self.world.parameter_blocks(|it| it.noalias && !it.access.write) {
            writes.at.escaped_parameters[at] = Term::FALSE;
        }
        // The source is undefined if a callee writes what its `memory` attribute rules out.
        let allowed = self.world.source.function().attributes.function.memory;
        if !allowed.other.write && !allowed.errno.write && memory.any().write {
            let given = self.world.arguments.iter().flat_map(|input| &input.lanes);
            let given = given.filter_map(|lane| Some(lane.origin?.block));
            writes.only = Some(given.filter(|_| allowed.argument.write).collect());
        }
        let mut reaches_stack = Term::FALSE;
        for (at, local) in self.run.memory.locals.iter().enumerate().skip(self.frame.first_local) {
            if !site.is_tail_call() || local.on_heap || at >= self.state.memory.alive.len() {
                continue;
            }
            for reach in [&mut reads, &mut writes] {
                let is_reached = self.view().reaches(reach, local.block);
                reaches_stack = t.or(reaches_stack, t.and(self.state.memory.alive[at], is_reached));
                reach.at.escaped[at] = Term::FALSE;
                reach.blocks.retain(|&block| block != local.block);
            }
        }
        (reads, writes, reaches_stack)
    }

    /// The memory to which the callee has the `wanted` kind of access.
    fn reach(
        &self,
        site: &CallSite,
        pointers: &[(Lane, &ValueAttributes)],
        wanted: fn(ModRef) -> bool,
    ) -> Reach {
        let (t, memory) = (self.t, site.attributes.function.memory);
        let promised = &self.world.source.function().attributes.parameters;
        let mut reach = Reach::nothing(self.state.memory.clone());
        reach.everywhere = t.bool(wanted(memory.other) || wanted(memory.errno));
        for (pointer, _) in
            pointers.iter().filter(|(_, it)| wanted(memory.argument) && wanted(it.access))
        {
            let origin = pointer.place();
            // Likewise if it writes through a parameter that the source calls `readonly`.
            let is_barred = self
                .world
                .watched
                .iter()
                .filter(|&&at| !wanted(ModRef::READ) && !promised[at].access.write);
            let is_barred = t.or_all(is_barred.map(|&at| self.is_based_on(origin, at)));
            let is_surely_local = blocks::is_local(t, origin.block) == Term::TRUE;
            let is_void = t.or(t.and(pointer.poison, t.bool(!is_surely_local)), is_barred);
            let block = t.ite(is_void, self.world.blocks.number(blocks::NULL), origin.block);
            reach.everywhere = t.or(reach.everywhere, blocks::is(t, block, WILDCARD));
            reach.blocks.push(block);
            let is_exclusive = t.or_all(
                self.world.noalias_parameters().map(|(at, _)| self.is_based_on(origin, at)),
            );
            for (at, shielded) in self.world.noalias_parameters() {
                let opens = t.or(
                    self.is_based_on(origin, at),
                    t.and(is_exclusive, blocks::same(t, block, shielded)),
                );
                reach.at.escaped_parameters[at] = t.or(reach.at.escaped_parameters[at], opens);
            }
        }
        reach
    }

    fn record_promises(&self, site: &CallSite, record: &mut CallRecord, reaches_stack: Term) {
        let rewrites = site.instruction.flags.fast_math.rewrites();
        let more = [
            (reaches_stack != Term::FALSE).then(|| Claim::whole(Promise::Tail)),
            (rewrites != 0)
                .then_some(Claim { promise: Promise::Rewrite, amount: Amount::Excludes(rewrites) }),
        ];
        let more = || more.iter().flatten().cloned();
        record.promises = Promises::new(&site.attributes, more());
        if self.is_declared_in_source(site) {
            record.promises_at_site = Some(Promises::new(&site.call.attributes, more()));
        }
    }

    fn apply_effect(&mut self, site: &CallSite, record: &CallRecord, writes: Reach) {
        let (key, callee) = (record.key, &site.attributes.function);
        if !callee.nofree && site.call.intrinsic.is_none() {
            // An allocator's own state is inaccessible memory, so a callee that may write it may free anything.
            let mut reach = writes.clone();
            if callee.memory.inaccessible.write && reach.everywhere != Term::TRUE {
                reach.everywhere = Term::TRUE;
                self.note(Caveat::FreeWithoutWrite, Term::TRUE);
            }
            if self.world.source.function().attributes.function.nofree {
                reach.only = Some(Vec::new());
            }
            self.apply_frees(key, reach, record.index.is_some());
        }
        let after = self.state.memory.clone();
        if !writes.is_empty() {
            // What a callee reads is compared, so it may as well get the target's contents on both sides.
            let overwrites = self.world.settings.shadows
                && record.index.is_some()
                && record.blind_writes.is_none()
                && !self.target_may_keep_undef(key);
            let (t, locals) = (self.t, &self.run.memory.locals);
            let is_copied_out = self.run.memory.history.all_writes().any(|(_, write)| {
                matches!(write, Write::Copy { from, .. } if blocks::is_local(t, from.block) != Term::FALSE)
            });
            let reached = locals.iter().map(|it| self.view().reaches(&writes, it.block));
            let may_be_unset = t.or(t.bool(is_copied_out), t.or_all(reached));
            self.note(Caveat::CalleeInitialises, t.and(t.bool(overwrites), may_be_unset));
            self.write(
                Write::ByCall { key, reach: writes, after: after.clone(), overwrites },
                Term::TRUE,
            );
        }
        for stand_in in record.stand_ins.iter().filter(|it| it.is_written).cloned() {
            self.write(Write::ByCallInstead { key, stand_in, after: after.clone() }, Term::TRUE);
        }
    }

    /// Whether undef that the target has stored may outlast its call with this key. New contents would hide that.
    fn target_may_keep_undef(&self, key: Term) -> bool {
        let Some(target) = self.other else { return self.run.memory.history.holds_undef };
        target.memory.history.holds_undef
            && target.memory.history.all_writes().any(|(_, write)| {
                matches!(write, Write::ByCall { key: theirs, overwrites: false, .. } if *theirs == key)
            })
    }

    fn call_result(
        &mut self,
        site: &CallSite,
        record: &mut CallRecord,
        used: &[Value],
    ) -> Result<Value> {
        let (t, attributes, ty) = (self.t, &site.attributes, &site.instruction.ty);
        let mut result = record.result.clone();
        if attributes.result.noalias && matches!(ty, Type::Ptr(_)) {
            result[0] = self.fresh_result(site, record, used)?;
        } else if let Some(at) = attributes.parameters.iter().position(|it| it.returned)
            && site.instruction.arguments()[at].ty == *ty
        {
            result.clone_from(&used[at].lanes);
        }
        let (flags, mut is_excluded) = (site.instruction.flags.fast_math, Term::FALSE);
        for (operand, value) in site.instruction.arguments().iter().zip(used) {
            if (flags.nnan || flags.ninf) && operand.ty.float_kind().is_some() {
                let context = self.float_context(&operand.ty, flags)?;
                let excluded =
                    value.lanes.iter().map(|lane| context.excludes(t, lane.loose_number));
                is_excluded = t.or(is_excluded, t.or_all(excluded));
            }
        }
        let result = result.into_iter().map(|lane| lane.poison_if(t, is_excluded)).collect();
        Ok(Value::plain(self.apply_result_flags(ty, flags, result)?))
    }

    /// The name of an intrinsic or the text of inline assembly, or else the pointer that is called.
    fn callee(&mut self, site: &CallSite) -> Result<(String, Option<Lane>)> {
        if let Some(assembly) = assembly(site) {
            self.note(Caveat::InlineAssembly, Term::TRUE);
            return Ok((format!("{assembly:?}"), None));
        }
        let Some(id) = site.instruction.called_function() else {
            let callee = self.defined_operand(site.instruction, site.call.argument_count)?;
            let is_null = self.t.and(
                self.t.bool(
                    !self.null_is_valid(
                        site.instruction.operands[site.call.argument_count]
                            .ty
                            .address_space()
                            .unwrap_or(0),
                    ),
                ),
                self.t.is_zero(callee.bits),
            );
            let block = callee.place().block;
            self.undefined_if(self.t.or_all([
                is_null,
                blocks::is(self.t, block, blocks::NULL),
                blocks::is_local(self.t, block),
            ]));
            self.note(Caveat::IndirectCallee, Term::TRUE);
            return Ok((String::new(), Some(callee)));
        };
        let function = self.module.function(id);
        if site.call.intrinsic.is_some() {
            return Ok((function.name.to_string(), None));
        }
        if function.convention != site.call.convention {
            self.undefined_if(Term::TRUE);
        }
        if function.ty != site.call.ty {
            self.note_about(Caveat::OtherSignature, &function.name, Term::TRUE);
        }
        if !function.is_declaration() {
            if self.world.settings.callees == Callees::Required
                && function.linkage.is_local()
                && !self.world.is_unchanged(&function.name)
            {
                return Err(self.unsupported(format!(
                    "this call of `@{}`, which has changed and cannot be inlined",
                    function.name
                )));
            }
            self.run.calls_definitions = true;
            self.note(Caveat::CalleesAgree, Term::TRUE);
        } else if self.world.source.module.prints_alike(
            self.world.source.id,
            (self.world.target.module, self.world.target.id),
            &function.name,
        ) {
            // LLVM has made no use of what it knows of the function.
        } else if is_c_library_name(&function.name)
            || site.attributes.function.allockind != Default::default()
        {
            self.note_about(Caveat::LibraryCall, &function.name, Term::TRUE);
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
            kind: TouchKind::Bulk,
        })?;
        // The callee gets whatever pointers the copy holds.
        self.spread(&[region.block], Term::FALSE, None);
        self.read_region(region, size as usize)
    }

    fn call_record(&self, signature: String, arguments: Vec<Lane>) -> CallRecord {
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
            inaccessible: None,
            stand_ins: Vec::new(),
            is_volatile: false,
            is_convergent: false,
            blind_writes: None,
            epoch: self.state.epoch(),
            reads: Reach::nothing(self.state.memory.clone()),
            promises: Promises::default(),
            promises_at_site: None,
        }
    }

    fn number_event(&mut self, record: &mut CallRecord, writes_inaccessible: bool) {
        let (count, (least, greatest)) = (self.state.events, self.state.event_range);
        (record.index, record.index_range) = (Some(count), (least, greatest));
        record.key = self.world.effects.key(KeyKind::Event, count);
        self.state.events = crate::memory::map_cases(self.t, count, |count| {
            self.t.add(count, self.t.bv(KEY_BITS, 1))
        });
        self.state.event_range = (least + 1, greatest + 1);
        if writes_inaccessible {
            self.state.inaccessible = record.key;
        }
    }

    /// The key of the first call with the same inputs: one of the target's that equals or else refines this one, or an earlier one of this side.
    fn functional_key(&mut self, record: &CallRecord) -> Result<Term> {
        let t = self.t;
        if self.world.settings.shadows {
            return self.proved_key(record);
        }
        let (mut candidates, is_ambiguous) = self.twins_in_target(record)?;
        self.note(Caveat::AmbiguousCall, is_ambiguous);
        if !record.reads.is_empty() && !self.run.functional_calls.is_empty() {
            self.note(Caveat::SameMemory, Term::TRUE);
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

    /// The key of the target's calls that lemmas show to refine this one.
    fn proved_key(&self, record: &CallRecord) -> Result<Term> {
        const MOST_TRIED: usize = 4;
        let (t, own, mut key) = (self.t, self.view(), self.world.effects.fresh_functional_key());
        let Some(other) = self.other else { return Ok(key) };
        let sides = Sides::new(
            own,
            View { side: Side::Target, memory: &other.memory, leader: None, ..own },
            &self.meter,
        );
        let mut calls: Vec<_> = other
            .functional_calls
            .iter()
            .enumerate()
            .filter(|(_, it)| {
                (&it.signature, it.callee) == (&record.signature, record.callee)
                    && it.epoch <= record.epoch
            })
            .collect();
        calls.sort_by_key(|(at, it)| {
            (
                it.arguments != record.arguments,
                it.taken != record.taken,
                at.abs_diff(self.run.functional_calls.len()),
            )
        });
        for (_, call) in calls.into_iter().take(MOST_TRIED) {
            let differs = t.not(sides.call_is_refined(record, call)?);
            if self.rule_out(t.and_all([record.taken, call.taken, differs])) {
                if self.rule_out(t.and(record.taken, t.not(call.taken))) {
                    return Ok(call.key);
                }
                key = t.ite(call.taken, call.key, key);
            }
        }
        Ok(key)
    }

    /// The keys of the target's calls that may stand for this one, best first, and when the choice among them is arbitrary.
    fn twins_in_target(&self, record: &CallRecord) -> Result<(Vec<(Term, Term)>, Term)> {
        let (t, own, Some(other)) = (self.t, self.view(), self.other) else {
            return Ok((Vec::new(), Term::FALSE));
        };
        let theirs = View { side: Side::Target, memory: &other.memory, leader: None, ..own };
        let (forward, backward) =
            (Sides::new(own, theirs, &self.meter), Sides::new(theirs, own, &self.meter));
        let mut refining = Vec::new();
        let mut calls: Vec<_> = other.functional_calls.iter().enumerate().collect();
        // Where a comparison looks at one byte only, the solver could pass any call off as the twin, so the likeliest comes first.
        calls.sort_by_key(|&(position, _)| position.abs_diff(self.run.functional_calls.len()));
        for (_, call) in calls {
            // What an iteration that has not begun passes may vary, so it cannot refine one fixed poison.
            let is_fixed = if call.epoch > record.epoch {
                backward.call_is_refined(call, record)?
            } else {
                Term::TRUE
            };
            let refines = t.and_all([call.taken, is_fixed, forward.call_is_refined(record, call)?]);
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

    fn apply_frees(&mut self, key: Term, reach: Reach, is_event: bool) {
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
        if is_event && let Some(freed_by) = &mut self.state.memory.freed_by {
            if !reach.is_empty() && reach.only != Some(Vec::new()) {
                *freed_by = key;
            }
            return;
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
        let inner = &self.frame.function.attributes.function;
        let cannot_unwind = callee.nounwind
            || inner.nounwind && !self.is_invoking()
            || (own.nounwind && !self.is_invoking());
        let code = |ending: CallEnding| t.bv(2, ending as u128);
        // A recursion must not vouch for its own end.
        let checked = self.world.program(self.side).id;
        let recurses = (own.mustprogress || callee.speculatable)
            && site
                .instruction
                .called_function()
                .is_some_and(|id| self.module.with_callees(id).contains(&checked));
        if callee.speculatable && !is_event && !recurses {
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
            (
                hangs,
                callee.willreturn
                    || own.willreturn
                    || inner.willreturn
                    || (callee.mustprogress && !callee.memory.any().write),
            ),
            (unwinds, cannot_unwind),
        ];
        self.undefined_if(t.or(
            is_undefined,
            t.or_all(
                ruled_out.into_iter().filter_map(|(ends, forbidden)| forbidden.then_some(ends)),
            ),
        ));
        if !is_event {
            self.note(Caveat::PureCallUnwinds, t.and(unwinds, t.bool(!cannot_unwind)));
        }
        self.may_break(
            Claim::whole(Promise::MustProgress),
            &[key],
            t.and(hangs, t.bool(recurses && own.mustprogress)),
        );
        self.stop_if(hangs);
        if !cannot_unwind {
            self.raise(key, unwinds);
        }
        self.state.running = t.and(self.state.running, t.and(returns, t.bool(!callee.noreturn)));
        ending
    }

    /// A `noalias` result is null or the start of a new block.
    fn fresh_result(
        &mut self,
        site: &CallSite,
        record: &mut CallRecord,
        used: &[Value],
    ) -> Result<Lane> {
        let (t, world, ty) = (self.t, self.world, &site.instruction.ty);
        let size = t.zext(
            world.effects.uninterpreted("result_size", &[record.key], world.blocks.index_bits - 1),
            world.blocks.pointer_bits,
        );
        let promised = match site.attributes.function.allocsize {
            Some((at, None)) => used
                .get(at as usize)
                .and_then(|it| it.lanes.first())
                .filter(|it| t.sort(it.bits) == t.sort(size)),
            _ => None,
        };
        let size = promised.map_or(size, |it| {
            t.ite(t.ult(it.bits, world.blocks.offset(world.blocks.size_limit())), it.bits, size)
        });
        let aligning = site
            .attributes
            .parameters
            .iter()
            .zip(site.instruction.arguments())
            .find(|it| it.0.allocalign);
        let align =
            aligning.and_then(|it| it.1.as_u64()).filter(|it| it.is_power_of_two()).unwrap_or(1);
        let succeeds =
            t.bit(world.effects.uninterpreted("result_is_allocated", &[record.key], 1), 0);
        let pointer = self.allocate(self.maker(), size, align, true, succeeds)?;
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
        pointers: &[Lane],
        values: &[Lane],
        result: &Type,
    ) -> Result<Value> {
        let (t, own) = (self.t, &self.world.program(self.side).function().attributes.function);
        // A device sees an address, and no provenance.
        let address = |&pointer: &Lane| match blocks::is_local(t, pointer.place().block) {
            Term::FALSE => self.world.blocks.pointer_without_base(WILDCARD, pointer.bits),
            _ => pointer,
        };
        let spaces: Vec<_> = self
            .current()
            .into_iter()
            .flat_map(|it| &it.operands)
            .filter_map(|it| it.ty.address_space())
            .collect();
        let arguments = pointers.iter().map(address).chain(values.iter().copied()).collect();
        let mut record = self.call_record(format!("volatile {kind} {ty} {spaces:?}"), arguments);
        record.is_volatile = true;
        self.number_event(&mut record, true);
        let (key, excluded) = (record.key, own.memory.inaccessible.excluded() << 2);
        self.doubt_source(Promise::Memory, t.bool(excluded != 0));
        self.may_break(
            Claim { promise: Promise::Memory, amount: Amount::Excludes(excluded) },
            &[key],
            Term::TRUE,
        );
        self.may_break(Claim::whole(Promise::NoSync), &[key], t.bool(own.nosync));
        for &pointer in pointers {
            let is_outside = t.not(blocks::is_local(t, pointer.place().block));
            self.escape(pointer, CaptureSet::ALL, Some(key), is_outside);
        }
        record.result = self.view().effect_result(key, result, &self.state.memory);
        let value = Value::plain(record.result.clone());
        self.run.events.push(record);
        Ok(value)
    }

    /// The volatile store that was recorded last may be how the program ends.
    pub fn maybe_trap(&mut self) {
        let (t, Some(record)) = (self.t, self.run.events.last_mut()) else { return };
        let ending = self.world.effects.uninterpreted("ending", &[record.key], 2);
        let never = t.bv(2, CallEnding::NeverReturns as u128);
        let traps = t.eq(ending, never);
        record.ending = t.ite(traps, never, record.ending);
        let functions = [self.world.program(self.side).function(), self.frame.function];
        self.undefined_if(
            t.and(traps, t.bool(functions.iter().any(|it| it.attributes.function.willreturn))),
        );
        self.stop_if(traps);
        self.state.running = t.and(self.state.running, t.not(traps));
    }
}

//! Calls of functions whose bodies are not followed.

use lockstep_ir::{Captures, FunctionAttributes, Type, ValueAttributes, is_c_library_name};
use lockstep_model::{Amount, Caveat, Claim, Enforcement, Promise, Side};
use lockstep_term::Term;

use super::{CallSite, Caller};
use crate::access::Home;
use crate::access::checks::{Touch, TouchKind};
use crate::blocks;
use crate::bytes::Byte;
use crate::claims::{Promises, claims_with};
use crate::memory::Reach;
use crate::memory::history::Write;
use crate::run::{CallEnding, CallRecord};
use crate::settings::{Callees, Result};
use crate::value::{Lane, Value};

const MAX_BYVAL_BYTES: u64 = 1024;

impl<'a> Caller<'_, 'a> {
    pub(super) fn unknown_call(&mut self, site: &CallSite<'a>) -> Result<Value> {
        let (t, attributes, memory) = (self.t, &site.attributes, site.attributes.function.memory);
        let used = self.use_arguments(site)?;
        let (mut record, pointers) = self.describe_call(site, &used)?;
        // A replay lets the callee reach less through these than the encoding does.
        let is_poison = t.or_all(pointers.iter().map(|it| record.arguments[it.0].poison));
        self.note_about(Caveat::AttributeInPart, "a call with a poison pointer", is_poison);
        let has_passing = !claims_with(attributes, &[Enforcement::Identical]).is_empty();
        self.note_about(Caveat::AttributeInPart, "how an argument is passed", t.bool(has_passing));
        let keeps_one = self.frame.function.attributes.parameters.iter().any(|it| it.nofree);
        self.note_about(Caveat::AttributeInPart, Promise::NoFreeParameter, t.bool(keeps_one));
        let own = self.frame.function.attributes.function.memory;
        self.note_about(
            Caveat::AttributeInPart,
            Promise::Memory,
            t.bool(memory.other.write && !own.other.write),
        );
        let is_about_errno = t.bool(memory.errno.write && !memory.other.write);
        self.note_about(Caveat::AttributeInPart, "`errnomem`", is_about_errno);
        let writes_unseen = memory.other.write || memory.inaccessible.write || memory.errno.write;
        self.note(Caveat::ConvergentCall, t.bool(attributes.function.convergent && !writes_unseen));
        let is_event = writes_unseen
            || attributes.function.convergent
            || matches!(site.instruction.opcode, lockstep_ir::Opcode::CallBr { .. })
            || site
                .instruction
                .assembly()
                .is_some_and(|it| it.options.iter().any(|option| option == "sideeffect"));
        let given: Vec<_> = pointers.iter().map(|&(at, it)| (record.arguments[at], it)).collect();
        self.find_stand_ins(&mut record, &pointers, is_event);

        let before = self.state.memory.clone();
        let first_risk = self.ledger.risks.len();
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
            self.ledger.synchronising_calls +=
                usize::from(memory.any().write && !attributes.function.nosync);
            record.inaccessible = memory.inaccessible.read.then_some(self.state.inaccessible);
            record.key = self.functional_key(&record)?
        }
        let key = record.key;
        self.ledger.risks[first_risk..].iter_mut().for_each(|risk| risk.subject.push(key));
        let shown: Vec<Lane> = pointers.iter().map(|&(at, _)| record.arguments[at]).collect();
        self.count_as_initialised(site, &given);
        self.risk_own_promises(site, key, &given);
        self.risk_noalias(site, key, &given, &shown);
        self.may_break(Claim::whole(Promise::Tail), &[key], reaches_stack);
        let must_be_tail = site.call.tail == Some(lockstep_ir::TailKind::MustTail);
        self.may_break(Claim::whole(Promise::MustTail), &[key], t.bool(must_be_tail));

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
            // But whether it ends may depend on an address.
            for &(pointer, given) in given.iter().filter(|_| !attributes.function.willreturn) {
                self.show_address(pointer, given.captures.other, key);
            }
        }
        self.apply_effect(site, &record, writes);
        record.ending = self.end_call(key, site, is_event);

        let may_return_pointer = self.result_is_used()
            && site.instruction.ty.lane_types().iter().any(|it| it.address_space().is_some());
        for &&(pointer, attributes) in &captured {
            let Captures { result, other } = attributes.captures;
            // Only a pointer that has the argument's provenance is followed further.
            if self.result_is_used()
                && result != other
                && !(may_return_pointer && result.read_provenance)
            {
                self.show_address(pointer, result, key);
            }
        }
        let kept = self.state.memory.clone();
        for &&(pointer, attributes) in captured.iter().filter(|_| may_return_pointer) {
            self.hand_over(pointer.place(), attributes.captures.result, t.not(pointer.poison));
        }
        record.result = self.view().effect_result(key, &site.instruction.ty, &self.state.memory);
        (self.state.memory.escaped, self.state.memory.writable) = (kept.escaped, kept.writable);
        let result = self.call_result(site, &mut record, &used)?;
        self.ledger.has_called_unknown = true;
        if is_event { &mut self.events } else { &mut self.functional_calls }.push(record);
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
                record.copied.extend(self.copy_by_value(
                    site,
                    value.lanes[0],
                    ty,
                    attributes.align.unwrap_or(1),
                )?);
                continue;
            }
            for &lane in &value.lanes {
                pointers.extend(lane.origin.map(|_| (record.arguments.len(), &**attributes)));
                record.arguments.push(lane);
            }
            let t = self.t;
            self.doubt_source(Promise::DeadOnReturn, t.bool(attributes.dead_on_return));
            self.note_about(
                Caveat::AttributeInPart,
                Promise::Initializes,
                t.bool(!attributes.initializes.is_empty()),
            );
        }
        for &(at, attributes) in pointers.iter().filter(|it| it.1.noalias) {
            let others = pointers.iter().filter(|it| it.0 != at).map(|it| record.arguments[it.0]);
            let block = record.arguments[at].place().block;
            let is_repeated =
                self.t.or_all(others.map(|it| blocks::same(self.t, block, it.place().block)));
            // Whatever a callee does to the object, it could do through an argument that allows everything.
            let allowed = attributes.access.intersect(site.attributes.function.memory.argument);
            if !allowed.write {
                // Only a write can break it, and a replay sees whether there is one.
                self.note_about(Caveat::AttributeInPart, Promise::NoAlias, Term::TRUE);
                continue;
            }
            let is_known = if allowed.read {
                Term::FALSE
            } else {
                self.is_known_elsewhere(record.arguments[at])
            };
            let has_other_route = self.t.or(is_repeated, is_known);
            self.doubt_source(Promise::NoAlias, has_other_route);
        }
        Ok((record, pointers))
    }

    /// Whether a callee may come to the pointer's object other than through its arguments.
    fn is_known_elsewhere(&self, pointer: Lane) -> Term {
        let (t, block, now) = (self.t, pointer.place().block, &self.state.memory);
        let is_held = t.or_all(
            self.memory()
                .holdings
                .iter()
                .map(|it| blocks::same(t, block, it.pointer.place().block)),
        );
        let is_shielded = t.or_all(self.world.noalias_parameters().map(|(at, _)| {
            t.and(self.is_based_on(pointer.place(), at), t.not(now.escaped_parameters[at]))
        }));
        let is_known = self.view().per_block(
            block,
            |at, _| crate::memory::flag(&now.escaped, at),
            |_| t.not(is_shielded),
        );
        t.or(is_known, is_held)
    }

    /// All that decides how the arguments and the result are passed.
    fn signature(&self, site: &CallSite) -> String {
        let types: Vec<_> =
            site.instruction.arguments().iter().map(|it| it.ty.to_string()).collect();
        let passing = claims_with(&site.attributes, &[Enforcement::Identical]);
        // A module may change the convention of its own functions.
        let is_own = site
            .instruction
            .called_function()
            .is_some_and(|id| self.module.function(id).linkage.is_local());
        let convention = site.call.convention.as_deref().filter(|_| !is_own).unwrap_or_default();
        // An operation that stands as an unknown function depends on how the caller treats denormals.
        let is_operation =
            site.call.intrinsic.is_some() || self.module.is_stand_in(site.instruction);
        let all_types =
            site.instruction.arguments().iter().map(|it| &it.ty).chain([&site.instruction.ty]);
        let modes: Vec<_> = (all_types.filter_map(Type::float_kind).filter(|_| is_operation))
            .map(|kind| self.frame.function.attributes.function.denormal_mode(kind))
            .collect();
        format!("{convention} {} ({}) {passing:?} {modes:?}", site.call.ty, types.join(", "))
    }

    fn record_promises(&self, site: &CallSite, record: &mut CallRecord, reaches_stack: Term) {
        let (rewrites, function) =
            (site.instruction.flags.fast_math.rewrites(), &site.attributes.function);
        let library = self.module.library_name(self.frame.function, site.instruction);
        let more = [
            // LLVM may rewrite such a call, unless `nobuiltin` or its kin say otherwise.
            library.is_some_and(is_c_library_name).then(|| Claim::whole(Promise::Builtin)),
            (reaches_stack != Term::FALSE).then(|| Claim::whole(Promise::Tail)),
            // Whether a callee that never returns makes progress is not modelled.
            (function.mustprogress && !function.willreturn)
                .then(|| Claim::whole(Promise::MustProgress)),
            site.instruction.flags.fast_math.nsz.then(|| Claim::whole(Promise::NoSignedZeros)),
            (rewrites != 0)
                .then_some(Claim { promise: Promise::Rewrite, amount: Amount::Excludes(rewrites) }),
        ];
        let more = || more.iter().flatten().cloned();
        record.promises = Promises::new(&site.attributes, more());
        if function.speculatable && self.module.is_stand_in(site.instruction) {
            record.promises_at_site = Some(Promises::default());
        } else if self.is_declared_in_source(site) {
            record.promises_at_site = Some(Promises::new(&site.call.attributes, more()));
        }
    }

    fn call_result(
        &mut self,
        site: &CallSite,
        record: &mut CallRecord,
        used: &[Value],
    ) -> Result<Value> {
        let (t, attributes, ty) = (self.t, &site.attributes, &site.instruction.ty);
        let (mut result, mut passed_on) = (record.result.clone(), &used[..0]);
        if attributes.result.noalias && matches!(ty, Type::Ptr(_)) {
            result[0] = self.fresh_result(site, record, used)?;
        } else if let Some(at) = attributes.parameters.iter().position(|it| it.returned)
            && site.instruction.arguments()[at].ty == *ty
        {
            result.clone_from(&used[at].lanes);
            passed_on = &used[at..=at];
            // A replay hands back just the look that the callee was given.
            self.note_about(
                Caveat::AttributeInPart,
                Promise::Returned,
                t.bool(!used[at].undefs.is_empty()),
            );
        }
        Ok(Value::derived(self.apply_call_flags(site, used, result)?, passed_on))
    }

    /// The result under the call's fast-math flags. An argument of its shape spoils it lane by lane.
    pub fn apply_call_flags(
        &mut self,
        site: &CallSite,
        used: &[Value],
        mut result: Vec<Lane>,
    ) -> Result<Vec<Lane>> {
        let (t, flags, ty) = (self.t, site.instruction.flags.fast_math, &site.instruction.ty);
        for (operand, value) in site.instruction.arguments().iter().zip(used) {
            if (flags.nnan || flags.ninf) && operand.ty.float_kind().is_some() {
                let context = self.float_context(&operand.ty, flags)?;
                let excludes = |lane: &Lane| context.excludes(t, lane.loose_number);
                let (is_alike, any) = (
                    result.len().is_multiple_of(value.lanes.len()),
                    t.or_all(value.lanes.iter().map(excludes)),
                );
                for (lane, given) in result.iter_mut().zip(value.lanes.iter().cycle()) {
                    *lane = lane.poison_if(t, if is_alike { excludes(given) } else { any });
                }
            }
        }
        self.apply_result_flags(ty, flags, result)
    }

    /// The name of an intrinsic or the text of inline assembly, or else the pointer that is called.
    fn callee(&mut self, site: &CallSite) -> Result<(String, Option<Lane>)> {
        if let Some(assembly) = site.instruction.assembly() {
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
            let (t, now) = (self.t, &self.state.memory);
            // Others may have made code of a heap block, or of a local that they know.
            let is_private = self.view().per_block(
                block,
                |at, local| {
                    t.and(t.bool(!local.on_heap), t.not(crate::memory::flag(&now.escaped, at)))
                },
                |_| Term::FALSE,
            );
            self.undefined_if(t.or_all([is_null, blocks::is(t, block, blocks::NULL), is_private]));
            self.note(Caveat::IndirectCallee, Term::TRUE);
            return Ok((String::new(), Some(callee)));
        };
        let function = self.module.function(id);
        if site.call.intrinsic.is_some() {
            return Ok((function.name.to_string(), None));
        }
        if function.convention != site.call.convention {
            if [&function.convention, &site.call.convention]
                .into_iter()
                .flatten()
                .any(|it| it.starts_with("cc "))
            {
                return Err(self.unsupported("a calling convention by number beside another"));
            }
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
            self.calls_definitions = true;
            self.note(Caveat::CalleesAgree, Term::TRUE);
        } else if function.name.starts_with(lockstep_ir::OPAQUE) {
            let is_used = self.t.bool(self.result_is_used());
            self.note(Caveat::OpaqueResult, is_used);
            self.note_about(Caveat::AttributeInPart, &function.name, Term::TRUE);
        } else if is_c_library_name(&function.name)
            || site.attributes.function.allockind != Default::default()
        {
            let (source, target) = (self.world.source, self.world.target);
            let (t, name) = (self.t, &function.name);
            let is_unknown =
                source.module.is_as_good_as_unknown(source.id, (target.module, target.id), name);
            // LLVM drops a call that frees nothing.
            let freed =
                site.arguments.iter().zip(&site.attributes.parameters).filter(|it| it.1.allocptr);
            let is_idle = t.or_all(freed.map(|(value, _)| {
                t.or_all([
                    t.bool(!value.undefs.is_empty()),
                    value.lanes[0].poison,
                    t.is_zero(value.lanes[0].bits),
                ])
            }));
            self.note_about(Caveat::LibraryCall, name, t.or(t.bool(!is_unknown), is_idle));
        }
        Ok((String::new(), Some(self.global_pointer(&function.name)?)))
    }

    fn require_listed_callee(&mut self, site: &CallSite, callee: Lane) -> Result<()> {
        let (t, module) = (self.t, self.module);
        let mut is_listed = t.bool(site.instruction.metadata.callees.is_empty());
        for &id in &site.instruction.metadata.callees {
            let listed = self.global_pointer(&module.function(id).name)?;
            is_listed = t.or(is_listed, t.eq(callee.bits, listed.bits));
        }
        self.undefined_if(t.not(is_listed));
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
        align: u64,
    ) -> Result<Vec<Byte>> {
        let size = self
            .layout()
            .alloc_size(ty)
            .filter(|&size| size <= MAX_BYVAL_BYTES)
            .ok_or_else(|| self.too_large("a `byval` argument"))?;
        let (metadata, blocks) = (&site.instruction.metadata, &self.world.blocks);
        let region = self.touch(Touch {
            pointer,
            size: blocks.offset(size),
            align,
            writes: false,
            condition: Term::TRUE,
            metadata,
            kind: TouchKind::Bulk,
        })?;
        self.note_about(Caveat::AttributeInPart, Promise::ByVal, Term::TRUE);
        // The callee gets whatever pointers the copy holds.
        self.spread(&[region.block], Term::FALSE, None);
        self.read_region(region, size as usize)
    }

    pub(super) fn call_record(&self, signature: String, arguments: Vec<Lane>) -> CallRecord {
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
            cuts: self.state.cuts,
            reads: Reach::nothing(self.state.memory.clone()),
            promises: Promises::default(),
            promises_at_site: None,
        }
    }

    /// Follows each way in which the call may end, and goes on where it returns.
    fn end_call(&mut self, key: Term, site: &CallSite, is_event: bool) -> Term {
        let t = self.t;
        let (own, callee) = (
            &self.world.program(self.side).function().attributes.function,
            &site.attributes.function,
        );
        let inner = &self.frame.function.attributes.function;
        let is_barred = inner.nounwind || (own.nounwind && !self.has_handler());
        let cannot_unwind = callee.nounwind || (is_barred && !self.is_invoking());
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
            if site.is_tame_intrinsic() && !is_trap {
                ending = code(CallEnding::Returns);
            }
        }
        let [returns, hangs, unwinds, is_undefined] =
            CallEnding::ALL.map(|case| t.eq(ending, code(case)));
        let must_progress = |it: &FunctionAttributes| it.mustprogress && !it.memory.any().write;
        let must_return =
            callee.willreturn || own.willreturn || inner.willreturn || must_progress(callee);
        let is_assumed = must_progress(own) && !must_return && self.side == Side::Source;
        self.note(Caveat::ReadOnlyProgress, t.and(hangs, t.bool(is_assumed)));
        let ruled_out = [
            (returns, callee.noreturn),
            (hangs, must_return || must_progress(own)),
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
        // LLVM takes a `mustprogress` function that only reads to return.
        self.doubt_source(
            Promise::MustProgress,
            t.and(hangs, t.bool(own.mustprogress && !callee.memory.any().write)),
        );
        self.stop_if(hangs);
        if !cannot_unwind {
            self.raise(key, unwinds);
        }
        self.state.running = t.and(self.state.running, t.and(returns, t.bool(!callee.noreturn)));
        ending
    }

    /// Where the two sides' blocks from one call are not paired, each has an address of its own.
    fn doubt_other_alignment(&mut self, key: Term, block: Lane) {
        const PAGE_BITS: u32 = 12;
        let (t, Some(target)) = (self.t, self.other) else { return };
        let in_page = |address| t.trunc(address, PAGE_BITS.min(t.width(address)));
        for call in target.calls() {
            if let Some(theirs) =
                target.locals().iter().find(|it| Some(it.block) == call.allocation)
            {
                let differs = t.ne(in_page(theirs.address), in_page(block.bits));
                self.note(Caveat::CalleeAddress, t.and(t.eq(call.key, key), differs));
            }
        }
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
        let maker = self.maker();
        let pointer = self.allocate(maker, size, align, Home::Callee, succeeds)?;
        self.doubt_other_alignment(record.key, pointer);
        let region = self.whole_block(pointer.place().block);
        let at = self.state.memory.clone();
        self.write(Write::Fresh { key: record.key, region, at }, Term::TRUE);
        let kind = site.attributes.function.allockind;
        if kind.zeroed && !kind.realloc {
            self.write(Write::Fill(region, Byte::integer(t, t.zero(8), Term::FALSE)), Term::TRUE);
        }
        self.note_about(Caveat::AttributeInPart, Promise::AllocKind, t.bool(kind.uninitialized));
        record.allocation = Some(region.block);
        Ok(Lane::select(t, succeeds, pointer, self.zero_lane(ty))
            .poison_if(t, record.result[0].poison))
    }
}

//! Calls of unknown functions, and volatile accesses: which effect each gets.

use std::ops::ControlFlow;

use lockstep_ir::{
    AllocKind, CaptureSet, FunctionId, Intrinsic, ModRef, Symbol, Type, is_c_library_name,
};
use lockstep_model::compact::Gather;
use lockstep_model::{Caveat, Promise};

use crate::block::{Direction, Place};
use crate::byte::Byte;
use crate::calls::opening::Opening;
use crate::calls::{Callee, Caller};
use crate::contract::{Access, initialised_ranges};
use crate::num::Num;
use crate::op::{Flow, Op, direct_callee};
use crate::program::CallFacts;
use crate::record::{CallKind, CallRecord, Done, Limits, View};
use crate::refinement::{Matcher, Spot};
use crate::run::EffectKey;
use crate::show;
use crate::value::{BlockId, Lane, Pointer, Taint, Value, scalar};
use crate::witness::{CallEnding, LocalName};
use crate::world;

impl<'p> Caller<'_, 'p> {
    pub fn volatile_event(
        &mut self,
        op: Op<'p>,
        kind: CallKind,
        arguments: Vec<(Type, Value)>,
    ) -> Flow<Value> {
        let pointed = arguments
            .iter()
            .flat_map(|argument| &argument.1)
            .filter_map(|lane| lane.as_pointer()?.block);
        let view = View {
            blocks: pointed.map(|id| (id, self.values.memory.blocks[id.index()].clone())).gather(),
            ..View::default()
        };
        let key = EffectKey::Event(self.log.event_count);
        self.log.event_count += 1;
        self.log.unseen_writes[0] = self.log.event_count;
        self.journal.burn(16)?;
        if self
            .values
            .memory
            .contracts
            .running()
            .iter()
            .any(|each| !each.attributes.function.memory.inaccessible.write)
        {
            let why = "a volatile access may write inaccessible memory, which the function's memory attribute rules out";
            self.journal.strain(
                op,
                Promise::Memory,
                !self.setting.source_may_write_inaccessible(),
                why,
            )?;
        }
        let effect = key.get(self.setting.witness);
        let must_return = kind != CallKind::VolatileStore;
        let stays =
            !must_return && effect.is_some_and(|effect| effect.ending == CallEnding::NeverReturns);
        let result =
            self.values.memory.given_value(op, op.ty, effect.map_or(&[], |effect| &effect.result));
        let ending = if stays { CallEnding::NeverReturns } else { CallEnding::Returns };
        self.log.records.push(CallRecord {
            kind,
            line: op.line,
            arguments,
            result_type: op.ty.clone(),
            view,
            unseen_writes: [None; 2],
            key,
            twin: None,
            copies: Vec::new(),
            limits: Limits { may_return: true, must_return, ..Limits::default() },
            done: Done { ending, result: result.clone(), ..Done::default() },
        });
        if stays { self.stay(op, "the volatile store") } else { Ok(result) }
    }

    /// The result, unless the callee is to be run.
    pub(super) fn unknown_call(
        &mut self,
        op: Op<'p>,
        call: &'p CallFacts,
        mut arguments: Vec<Value>,
    ) -> Flow<ControlFlow<Callee, Value>> {
        let callee = self.values.defined_operand(op, arguments.len(), "the callee")?;
        let callee = self.journal.require_pointer(op, &callee[0])?;
        let function = self.check_callee(op, callee)?;
        let copies = self.copy_byval_arguments(op, &mut arguments)?;
        if let Some(id) = function.filter(|id| self.has_exact_body(op, *id)) {
            if self.setting.options.run_callees {
                return Ok(ControlFlow::Break(Callee { id, arguments, copies }));
            }
            self.log.calls_definition = true;
        }
        self.forget_initialised(op, &arguments);
        self.doubt_known_name(op, call, &arguments);

        let released = self.released_blocks(call, &arguments);
        released.iter().for_each(|id| self.values.memory.blocks[id.index()].reset(Byte::POISON));
        let memory = call.memory();
        let opening = self.open_memory(op, memory, &arguments);
        let mut opening = opening.inspect_err(|_| self.log.breaks_tail = true)?;
        let reads = [memory.inaccessible.read, memory.other.read || memory.errno.read];
        let limits = self.limits(op, call, &arguments);
        let limits = Limits {
            may_see_less: limits.may_see_less || self.may_read_against_noalias(op, &opening),
            writable: self.writable_blocks(op, &opening),
            unreadable: std::mem::take(&mut opening.unreadable),
            ..limits
        };
        let types = op.operands.iter().map(|operand| operand.ty.clone());
        let mut record = CallRecord {
            kind: CallKind::Call(callee),
            line: op.line,
            arguments: types.zip(arguments.iter().cloned()).collect(),
            result_type: op.ty.clone(),
            view: std::mem::take(&mut opening.view),
            unseen_writes: [0, 1]
                .map(|index| reads[index].then_some(self.log.unseen_writes[index])),
            key: EffectKey::Event(self.log.event_count),
            twin: None,
            copies: copies.clone(),
            limits,
            done: Done::default(),
        };
        let writes = [memory.inaccessible.write, memory.other.write || memory.errno.write];
        if writes.contains(&true) {
            self.log.event_count += 1;
            self.log.unseen_writes = [0, 1].map(|index| {
                if writes[index] { self.log.event_count } else { self.log.unseen_writes[index] }
            });
        } else {
            self.find_functional_effect(op, &mut record)?;
        }
        let applied = self.apply_effect(op, call, &opening, &mut record);
        self.doubt_exclusive_arguments(op, call, &record);
        copies
            .iter()
            .chain(&released)
            .for_each(|id| self.values.memory.blocks[id.index()].expire());
        let result = record.done.result.clone();
        self.log.records.push(record);
        applied.map(|()| {
            ControlFlow::Continue(
                self.values.operations().flagged_call_result(op, &arguments, result),
            )
        })
    }

    fn limits(&mut self, op: Op<'p>, call: &CallFacts, arguments: &[Value]) -> Limits {
        let (memory, attributes) = (call.memory(), &call.attributes);
        let factor = |position: u32| {
            arguments
                .get(position as usize)
                .and_then(|value| value.first())
                .map_or(Num::ZERO, Lane::number)
        };
        let size = |(size, count): (u32, Option<u32>)| {
            (factor(size) * count.map_or(Num::ONE, factor)).saturating_u64()
        };
        Limits {
            memory,
            exceeds_caller: self.exceeds_caller(call, arguments),
            may_see_less: self.values.memory.contracts.may_hide_memory(op.metadata),
            may_return: !attributes.function.noreturn && !call.traps(),
            must_return: attributes.function.willreturn
                || (attributes.function.mustprogress && !memory.any().write),
            allocates: attributes.result.noalias,
            promised_size: attributes.function.allocsize.map(size),
            returned_argument: attributes
                .parameters
                .iter()
                .position(|parameter| parameter.returned),
            ..Limits::default()
        }
    }

    /// Whether a read through some argument could clash with what has been written in another way.
    fn may_read_against_noalias(&self, op: Op<'p>, opening: &Opening) -> bool {
        let memory = &self.values.memory;
        opening.routes.keys().any(|&block| {
            let mut given =
                opening.routes(block, Direction::Read).filter(|it| it.argument.is_some());
            given.any(|route| {
                let place = Place {
                    block,
                    range: 0..memory.blocks[block.index()].size,
                    basis: route.basis,
                };
                let (direction, line) = (Direction::Read, op.line);
                let read = Access { place, direction, tags: None, wildcard: false, line };
                memory.contracts.conflict(&read).is_some()
            })
        })
    }

    /// The function that is called, if the module has it.
    fn check_callee(&mut self, op: Op<'p>, callee: Pointer) -> Flow<Option<FunctionId>> {
        if callee.block == Some(BlockId::NULL)
            || callee.block.is_some_and(|id| self.values.memory.blocks[id.index()].is_local())
        {
            return op.undefined(format!(
                "the callee is {}, which is no function",
                show::pointer(&self.values.memory.blocks, callee)
            ));
        }
        let named = (0..self.setting.world.names.len())
            .filter(|index| self.values.memory.blocks[*index].address == callee.address)
            .find_map(|index| {
                if let Symbol::Function(id) = world::symbol(
                    self.setting.pair,
                    self.setting.side,
                    &self.setting.world.names[index],
                )? {
                    Some(id)
                } else {
                    None
                }
            });
        let possible = op.metadata.map_or(&[][..], |metadata| &metadata.callees);
        if !possible.is_empty()
            && direct_callee(op).or(named).is_none_or(|id| !possible.contains(&id))
        {
            return op.undefined("the callee is none of those that !callees lists");
        }
        let (Some(id), Some(call)) = (direct_callee(op).or(named), op.opcode.call()) else {
            return Ok(None);
        };
        let function = self.setting.program.module.function(id);
        if function.convention != call.convention {
            return op.undefined(format!(
                "the call and @{} have different calling conventions",
                function.name
            ));
        }
        let promises_something =
            || function.attributes.claims().any(|claims| claims != Ok(Vec::new()));
        if direct_callee(op).is_none() && promises_something() {
            self.journal.doubt_about(op, Caveat::IndirectAttributes, &function.name);
        }
        if function.ty != call.ty {
            self.journal.doubt_about(op, Caveat::OtherSignature, &function.name);
        }
        Ok(Some(id))
    }

    fn has_exact_body(&self, op: Op<'p>, id: FunctionId) -> bool {
        let function = self.setting.program.module.function(id);
        let fits = op.opcode.call().is_some_and(|call| call.ty == function.ty && !call.ty.variadic);
        // An `available_externally` body is only a copy of the one that the target calls.
        let target = &self.setting.pair.target;
        let is_elsewhere =
            target.functions().any(|it| it.name == function.name && it.is_declaration());
        fits && !is_elsewhere && !function.is_declaration() && !function.is_interposable()
    }

    /// Gives the copies.
    fn copy_byval_arguments(&mut self, op: Op<'p>, arguments: &mut [Value]) -> Flow<Vec<BlockId>> {
        let mut copies = Vec::new();
        for (position, value) in arguments.iter_mut().enumerate() {
            let attributes = op.argument_attributes(position);
            let (Some(ty), Some(pointer)) =
                (&attributes.byval, value.first().and_then(Lane::as_pointer))
            else {
                continue;
            };
            let from = self.values.memory.access(
                op,
                pointer,
                self.setting.layout.alloc_size(ty).unwrap_or(u64::MAX),
                attributes.align.unwrap_or(1),
                Direction::Read,
            )?;
            // Once the callee is inlined, LLVM may make a small copy as one integer.
            if matches!(from.range.end - from.range.start, 2 | 4 | 8)
                && !self.values.memory.read(&from).iter().all(Byte::is_plain)
            {
                self.journal.doubt_about(op, Caveat::AttributeInPart, Promise::ByVal);
            }
            let (align, name) =
                (attributes.align.unwrap_or(self.setting.layout.abi_align(ty)), "the byval copy");
            let copy = self.values.memory.copy_by_value(
                Op { name, ..op },
                LocalName::Site(op.site),
                &from,
                align,
            )?;
            *value = scalar(self.values.memory.start_of(copy));
            copies.push(copy);
        }
        Ok(copies)
    }

    /// What a callee frees by its `allockind`. Nothing sees their contents again.
    fn released_blocks(&self, call: &CallFacts, arguments: &[Value]) -> Vec<BlockId> {
        let given = arguments.iter().zip(&call.attributes.parameters);
        let freed = given.filter(|it| it.1.allocptr && call.attributes.function.allockind.free);
        let blocks = freed.filter_map(|it| self.values.memory.resolve(it.0.first()?.as_pointer()?));
        blocks.filter(|id| *id != BlockId::NULL).collect()
    }

    /// Forgets the bytes that the callee promises to write before it reads them.
    fn forget_initialised(&mut self, op: Op<'p>, arguments: &[Value]) {
        for (position, value) in arguments.iter().enumerate() {
            let Some(pointer) = value.first().and_then(Lane::as_pointer) else { continue };
            let Some(id) = self.values.memory.resolve(pointer) else { continue };
            let block = &mut self.values.memory.blocks[id.index()];
            let offset = pointer.address.wrapping_sub(block.address);
            for range in initialised_ranges(op.argument_attributes(position), offset) {
                if block.read_only || range.end > block.size {
                    // A callee that returns has written there.
                    self.journal.doubt_about(op, Caveat::AttributeInPart, Promise::Initializes);
                }
                if !block.read_only {
                    block.forget(range.clone(), self.setting.side);
                    self.values.memory.contracts.record_write(&Place {
                        block: id,
                        range,
                        basis: pointer.basis,
                    });
                }
            }
        }
    }

    /// A callee that only reads a `noalias` argument must not change its object by another route. Nor may it look at
    /// what was written through another `noalias` parameter.
    fn doubt_exclusive_arguments(&mut self, op: Op<'p>, call: &CallFacts, record: &CallRecord) {
        let writes = call.memory().argument.write;
        let given = record.arguments.iter().zip(&call.attributes.parameters);
        let lanes = given
            .filter(|it| it.1.noalias && !(writes && it.1.access.write))
            .flat_map(|it| &it.0.1);
        let mut blocks = lanes.filter_map(|it| self.values.memory.resolve(it.as_pointer()?));
        let is_changed =
            blocks.any(|id| record.done.written.contains(&id) || record.done.freed.contains(&id));
        if is_changed
            || record
                .view
                .readable
                .iter()
                .any(|&id| self.values.memory.contracts.is_claimed_twice(id))
        {
            self.journal.doubt_about(op, Caveat::SourcePromise, Promise::NoAlias);
        }
    }

    /// Notes what LLVM may know about this call, and the model does not.
    fn doubt_known_name(&mut self, op: Op<'p>, call: &CallFacts, arguments: &[Value]) {
        let freed = arguments.iter().zip(&call.attributes.parameters).filter(|it| it.1.allocptr);
        let is_idle = freed
            .flat_map(|it| it.0)
            .any(|it| it.is_poison() || it.taint.has(Taint::UNDEF) || it.number().is_zero());
        let attributes = &call.attributes.function;
        let (source, target) = (&self.setting.pair.source, &self.setting.pair.target);
        let known = |name: &&str| {
            call.intrinsic == Some(Intrinsic::Other)
                || ((is_c_library_name(name) || attributes.allockind != AllocKind::default())
                    && (is_idle
                        || !source.module.is_as_good_as_unknown(
                            source.id,
                            (target.module, target.id),
                            name,
                        )))
        };
        if let Some(name) = self.setting.callee_name(op).filter(known) {
            let caveat = if call.intrinsic.is_some() {
                Caveat::UnknownIntrinsic
            } else {
                Caveat::LibraryCall
            };
            self.journal.doubt_about(op, caveat, name);
        }
    }

    /// A promise of a caller's that the call may break, for all that its own attributes say.
    fn exceeds_caller(&self, call: &CallFacts, arguments: &[Value]) -> Option<Promise> {
        let wanted = call.memory();
        let beyond = |may: ModRef, does: ModRef| does.intersect(may) != does;
        let mut allowed = self
            .values
            .memory
            .contracts
            .running()
            .iter()
            .map(|each| each.attributes.function.memory);
        let captures =
            arguments.iter().zip(&call.attributes.parameters).any(|(value, attributes)| {
                let mut pointers = value.iter().filter_map(Lane::as_pointer);
                attributes.captures.other != CaptureSet::NONE
                    && pointers.any(|pointer| {
                        self.values.memory.contracts.capturable(pointer.basis) == CaptureSet::NONE
                    })
            });
        if call.intrinsic.is_some() {
            None
        } else if allowed.any(|may| {
            beyond(may.other, wanted.other) || beyond(may.inaccessible, wanted.inaccessible)
        }) {
            Some(Promise::Memory)
        } else {
            captures.then_some(Promise::Captures)
        }
    }

    /// Sets the key of a functional call, and its twin if it has one.
    fn find_functional_effect(&mut self, op: Op<'p>, record: &mut CallRecord) -> Flow<()> {
        // Which effect it gets depends on its inputs.
        let readable = record.view.readable.iter().map(|id| &self.values.memory.blocks[id.index()]);
        let in_memory = readable
            .flat_map(|block| block.contents.within(0..block.size))
            .fold(Taint::NONE, |all, run| all | run.1.taint);
        self.journal.steer(
            record.arguments.iter().fold(in_memory, |all, argument| all | Taint::of(&argument.1)),
        );

        let (target_calls, cost) = (self.target_calls, 1 + record.view.readable.len() as u64);
        self.journal.burn((target_calls.len() + self.log.records.len()) as u64 * cost)?;
        let alike = |other: &CallRecord| {
            record.has_same_callee(other) && record.has_same_unseen_memory(other)
        };
        let (mut twin, mut refining) = (None, Vec::new());
        for (index, other) in
            target_calls.iter().enumerate().filter(|each| record.has_same_callee(each.1))
        {
            if other.is_event() {
                self.journal.doubt(op, Caveat::WeakerCall);
            } else if alike(other) {
                let mut matcher = Matcher::new(&record.view, &other.view, &Default::default());
                let mismatch = matcher.call_inputs(record, other);
                if matcher.met_uninitialised {
                    self.journal.touch(Caveat::Uninitialised);
                }
                let Some(mismatch) = mismatch else {
                    if Matcher::new(&other.view, &record.view, &Default::default())
                        .call_inputs(other, record)
                        .is_none()
                    {
                        // Locals with equal contents make different calls look alike.
                        if twin.is_some_and(|first: usize| target_calls[first].key != other.key) {
                            self.journal.doubt(op, Caveat::AmbiguousCall);
                        }
                        twin = twin.or(Some(index));
                    } else {
                        refining.push(index);
                    }
                    continue;
                };
                self.journal.steer(
                    mismatch.source_taint
                        | Taint::APPROXIMATE.when(mismatch.target_taint.has(Taint::APPROXIMATE)),
                );
                if let Some(caveat) = mismatch.flaw.doubt() {
                    self.journal.doubt(op, caveat);
                } else if let Some(promise) =
                    record.hiding_promise().filter(|_| matches!(mismatch.spot, Spot::Memory { .. }))
                {
                    self.journal.doubt_about(op, Caveat::SourcePromise, promise);
                }
            }
        }
        if refining.len() + usize::from(twin.is_some()) > 1 {
            self.journal.doubt(op, Caveat::AmbiguousCall);
        }
        let twin = twin.or(refining.first().copied());
        let earlier = || {
            self.log
                .records
                .iter()
                .find(|other| !other.is_event() && alike(other) && record.has_equal_inputs(other))
        };
        let shared = twin.map(|index| &target_calls[index]).or_else(earlier);
        record.key =
            shared.map_or(EffectKey::Functional(self.setting.side, op.site), |other| other.key);
        record.twin = twin;
        Ok(())
    }
}

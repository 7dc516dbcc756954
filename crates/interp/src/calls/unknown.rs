//! Calls of unknown functions, and volatile accesses: which effect each gets.

use lockstep_ir::{
    AllocKind, CaptureSet, FunctionId, Intrinsic, MemoryEffects, ModRef, Symbol, Type,
    is_c_library_name,
};

use crate::calls::record::{Done, EXCEEDS_CALLER, LIMITED_DIFFERENTLY, Limits};
use crate::calls::view::View;
use crate::calls::{CallKind, CallRecord, direct_callee};
use crate::compare::refinement::{Matcher, Spot};
use crate::machine::boundary::initialised_ranges;
use crate::machine::sets::Slot;
use crate::machine::{Flow, Machine, Op};
use crate::memory::access::Direction;
use crate::memory::bytes::Byte;
use crate::program::CallFacts;
use crate::run::{DoubtKind, EffectKey};
use crate::show;
use crate::value::{BlockId, Lane, Pointer, Taint, Value, scalar};
use crate::witness::LocalName;
use crate::world;

impl<'p> Machine<'p> {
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
            blocks: pointed.map(|id| (id, self.blocks[id.index()].clone())).collect(),
            ..View::default()
        };
        let key = EffectKey::Event(self.event_count);
        self.note_event();
        self.burn(16)?;
        let result = self.effect_result(op, key.get(self.witness));
        self.calls.push(CallRecord {
            kind,
            line: op.line,
            arguments,
            result_type: op.ty.clone(),
            view,
            unseen_writes: [None; 2],
            key,
            limits: Limits { may_return: true, must_return: true, ..Limits::default() },
            done: Done { result: result.clone(), ..Done::default() },
        });
        Ok(result)
    }

    /// The result, or `None` if the callee's frame has been entered.
    pub(super) fn unknown_call(
        &mut self,
        op: Op<'p>,
        call: &'p CallFacts,
        mut arguments: Vec<Value>,
    ) -> Flow<Option<Value>> {
        let callee = self.defined_operand(op, arguments.len(), "the callee")?;
        let callee = self.require_pointer(op, &callee[0])?;
        let function = self.check_callee(op, callee)?;
        self.prepare_pointer_arguments(op, &mut arguments)?;
        if let Some(id) = function.filter(|id| self.has_exact_body(op, *id)) {
            if self.options.run_callees {
                return self
                    .push_frame(id, arguments.into_iter().map(Slot::Plain).collect(), Some(op))
                    .map(|()| None);
            }
            self.calls_definition = true;
        }
        self.doubt_known_name(op, call);

        let (memory, attributes) = (call.memory(), &call.attributes);
        let (view, writable) = self.open_memory(op, memory, &arguments)?;

        let reads = [memory.inaccessible.read, memory.other.read || memory.errno.read];
        let exceeds_caller = self.exceeds_caller(call, &arguments);
        let mut record = CallRecord {
            kind: CallKind::Call(callee),
            line: op.line,
            arguments: op
                .operands
                .iter()
                .map(|operand| operand.ty.clone())
                .zip(arguments)
                .collect(),
            result_type: op.ty.clone(),
            view,
            unseen_writes: [0, 1].map(|index| reads[index].then_some(self.unseen_writes[index])),
            key: EffectKey::Event(self.event_count),
            limits: Limits {
                writable,
                may_return: !attributes.function.noreturn && !call.traps(),
                memory,
                exceeds_caller,
                must_return: attributes.function.willreturn
                    || (attributes.function.mustprogress && !memory.any().write),
                allocates: attributes.result.noalias,
                returned_argument: attributes
                    .parameters
                    .iter()
                    .position(|parameter| parameter.returned),
            },
            done: Done::default(),
        };
        let writes = [memory.inaccessible.write, memory.other.write || memory.errno.write];
        let twin = if writes.contains(&true) {
            self.note_event();
            self.unseen_writes =
                [0, 1].map(|index| self.unseen_writes[index] + usize::from(writes[index]));
            None
        } else {
            self.find_functional_effect(op, &mut record)?
        };
        let applied = self.apply_effect(op, call, &mut record);
        if twin.is_some_and(|twin| !record.took_effect_like(twin)) {
            self.doubt(op, DoubtKind::Unsettled, || LIMITED_DIFFERENTLY.to_owned());
        }
        let result = record.done.result.clone();
        self.calls.push(record);
        applied.map(|()| Some(result))
    }

    /// The function that is called, if the module has it.
    fn check_callee(&mut self, op: Op<'p>, callee: Pointer) -> Flow<Option<FunctionId>> {
        if callee.block == Some(BlockId::NULL)
            || callee.block.is_some_and(|id| self.blocks[id.index()].is_local())
        {
            return op.undefined(format!(
                "the callee is {}, which is no function",
                show::pointer(&self.blocks, callee)
            ));
        }
        let named = (0..self.world.names.len())
            .filter(|index| self.blocks[*index].address == callee.address)
            .find_map(|index| {
                if let Symbol::Function(id) =
                    world::symbol(self.pair, self.side, &self.world.names[index])?
                {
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
        let function = self.program.module.function(id);
        if function.convention != call.convention {
            return op.undefined(format!(
                "the call and @{} have different calling conventions",
                function.name
            ));
        }
        if direct_callee(op).is_none()
            && function.attributes.function.memory != MemoryEffects::default()
        {
            self.doubt(op, DoubtKind::Unmodelled, || {
                format!("the attributes of @{} in an indirect call", function.name)
            });
        }
        if function.ty != call.ty {
            self.doubt(op, DoubtKind::Unsettled, || {
                format!("a call of @{} with another signature than its own", function.name)
            });
        }
        Ok(Some(id))
    }

    fn has_exact_body(&self, op: Op<'p>, id: FunctionId) -> bool {
        let function = self.program.module.function(id);
        let fits = op.opcode.call().is_some_and(|call| call.ty == function.ty && !call.ty.variadic);
        fits && !function.is_declaration() && !function.linkage.is_interposable()
    }

    /// Copies what is passed `byval`, and forgets the bytes that the callee promises to write before it reads them.
    fn prepare_pointer_arguments(&mut self, op: Op<'p>, arguments: &mut [Value]) -> Flow<()> {
        for (position, value) in arguments.iter_mut().enumerate() {
            let attributes = op.argument_attributes(position);
            let Some(pointer) = value.first().and_then(Lane::as_pointer) else { continue };
            if let Some(ty) = &attributes.byval {
                let from = self.access(
                    op,
                    pointer,
                    self.layout.alloc_size(ty).unwrap_or(u64::MAX),
                    1,
                    Direction::Read,
                )?;
                let (align, name) =
                    (attributes.align.unwrap_or(self.layout.abi_align(ty)), "the byval copy");
                let copy =
                    self.copy_by_value(Op { name, ..op }, LocalName::Site(op.site), &from, align)?;
                *value = scalar(self.start_of(copy));
            } else if let Some(block) = self
                .resolve(pointer)
                .map(|id| &mut self.blocks[id.index()])
                .filter(|block| !block.read_only)
            {
                for range in
                    initialised_ranges(attributes, pointer.address.wrapping_sub(block.address))
                {
                    block.contents_mut().fill(range, Byte::UNINITIALISED);
                }
            }
        }
        Ok(())
    }

    /// Notes what LLVM may know about this call, and the model does not.
    fn doubt_known_name(&mut self, op: Op<'p>, call: &CallFacts) {
        let attributes = &call.attributes.function;
        let known = |name: &&str| {
            call.intrinsic == Some(Intrinsic::Other)
                || is_c_library_name(name)
                || attributes.allockind != AllocKind::default()
        };
        if let Some(name) = self.callee_name(op).filter(known) {
            self.doubt(op, DoubtKind::Unmodelled, || {
                format!("a call of @{name}, whose meaning LLVM may know")
            });
        }
    }

    /// Whether the call may access memory, or capture a parameter, that its caller promises to leave alone.
    fn exceeds_caller(&self, call: &CallFacts, arguments: &[Value]) -> bool {
        let own = &self.program.function.attributes;
        let (allowed, wanted) = (own.function.memory, call.memory());
        let beyond = |may: ModRef, does: ModRef| does.intersect(may) != does;
        let is_uncaptured =
            |parameter: u32| own.parameters[parameter as usize].captures.other == CaptureSet::NONE;
        let captures =
            arguments.iter().zip(&call.attributes.parameters).any(|(value, attributes)| {
                let mut parameters = value.iter().filter_map(|lane| lane.as_pointer()?.parameter);
                attributes.captures.other != CaptureSet::NONE && parameters.any(is_uncaptured)
            });
        call.intrinsic.is_none()
            && (captures
                || beyond(allowed.other, wanted.other)
                || beyond(allowed.inaccessible, wanted.inaccessible))
    }

    /// Sets the key of a functional call. The result is the target's call whose effect it shares, if there is one.
    fn find_functional_effect(
        &mut self,
        op: Op<'p>,
        record: &mut CallRecord,
    ) -> Flow<Option<&'p CallRecord>> {
        // Which effect it gets depends on its inputs.
        let readable = record.view.readable.iter().map(|id| &self.blocks[id.index()]);
        let in_memory = readable
            .flat_map(|block| block.contents.within(0..block.size))
            .fold(Taint::NONE, |all, run| all | run.1.taint);
        self.steer(
            record.arguments.iter().fold(in_memory, |all, argument| all | Taint::of(&argument.1)),
        );

        let (target_calls, cost) = (self.target_calls, 1 + record.view.readable.len() as u64);
        self.burn((target_calls.len() + self.calls.len()) as u64 * cost)?;
        let alike = |other: &CallRecord| {
            record.has_same_callee(other) && record.has_same_unseen_memory(other)
        };
        let (mut twin, mut refining) = (None, Vec::new());
        for other in target_calls.iter().filter(|other| record.has_same_callee(other)) {
            if other.is_event() {
                self.doubt(op, DoubtKind::Unsettled, || {
                    "a call that has fewer attributes in the target".to_owned()
                });
            } else if alike(other) {
                let Some(mismatch) = Matcher::new(&record.view, &other.view, &Default::default())
                    .call_inputs(record, other)
                else {
                    if Matcher::new(&other.view, &record.view, &Default::default())
                        .call_inputs(other, record)
                        .is_none()
                    {
                        twin = Some(other);
                        break;
                    }
                    refining.push(other);
                    continue;
                };
                self.steer(
                    mismatch.source_taint
                        | Taint::APPROXIMATE.when(mismatch.target_taint.has(Taint::APPROXIMATE)),
                );
                let in_memory = matches!(mismatch.spot, Spot::Memory { .. });
                let beyond = (record.limits.exceeds_caller && in_memory).then_some(EXCEEDS_CALLER);
                if let Some(text) = mismatch.flaw.unsettled().or(beyond) {
                    self.doubt(op, DoubtKind::Unsettled, || text.to_owned());
                }
            }
        }
        if twin.is_none() && refining.len() > 1 {
            self.doubt(op, DoubtKind::Unsettled, || {
                "a call that several of the target's calls refine".to_owned()
            });
        }
        let twin = twin.or(refining.first().copied());
        let earlier = || {
            self.calls
                .iter()
                .find(|other| !other.is_event() && alike(other) && record.has_equal_inputs(other))
        };
        record.key = twin
            .or_else(earlier)
            .map_or(EffectKey::Functional(self.side, op.site), |other| other.key);
        Ok(twin)
    }
}

impl CallRecord {
    /// For two calls on one side.
    fn has_equal_inputs(&self, other: &CallRecord) -> bool {
        let plain = |lane: &Lane| {
            (lane.is_poison(), lane.number(), lane.as_pointer().map(|pointer| pointer.block))
        };
        let lanes = |call: &CallRecord| {
            call.arguments.iter().flat_map(|argument| &argument.1).map(plain).collect::<Vec<_>>()
        };
        let same_contents = |id: &BlockId| {
            let (mine, theirs) = (&self.view.blocks[id], &other.view.blocks[id]);
            mine.alive == theirs.alive
                && mine
                    .contents
                    .zip(&theirs.contents, mine.size)
                    .all(|(_, a, b)| a.content == b.content)
        };
        lanes(self) == lanes(other)
            && self.view.readable.intersection(&other.view.readable).all(same_contents)
    }

    /// Whether a source call and the target's, given one effect, took the same parts of it. If the source's attributes
    /// ruled out a part, then no such callee exists for the source.
    pub fn took_effect_like(&self, target: &CallRecord) -> bool {
        let (mine, theirs) = (&self.limits, &target.limits);
        let changes = |call: &CallRecord| [call.done.written.len(), call.done.freed.len()];
        changes(self) == changes(target)
            && (theirs.allocates || !mine.allocates)
            && (mine.returned_argument.is_none()
                || mine.returned_argument == theirs.returned_argument)
    }
}

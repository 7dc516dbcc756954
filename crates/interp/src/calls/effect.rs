//! Carries out the effect of an unknown call, as far as the call's attributes allow.

use std::ops::Range;

use lockstep_ir::Intrinsic;
use lockstep_model::{Caveat, Promise};

use crate::block::{Direction, Place};
use crate::byte::{Byte, ByteContent};
use crate::calls::Caller;
use crate::calls::opening::{Opening, Route};
use crate::contract::Access;
use crate::op::{Flow, Op};
use crate::program::CallFacts;
use crate::record::{CallRecord, Change};
use crate::run::Ending;
use crate::show;
use crate::value::{BlockId, Content, Lane, Value, scalar};
use crate::witness::{self, CallEnding, Effect, Side, Writes};

/// What becomes of a change that a callee would make.
enum Leave {
    Granted(Route),
    /// The callee has no way to make it.
    Unreachable,
    /// Every way breaks a promise.
    Refused(String),
}

impl<'p> Caller<'_, 'p> {
    pub(super) fn apply_effect(
        &mut self,
        op: Op<'p>,
        call: &CallFacts,
        opening: &Opening,
        record: &mut CallRecord,
    ) -> Flow<()> {
        let effect = record.key.get(self.setting.witness);
        record.done.ending = match effect.map_or(CallEnding::Returns, |effect| effect.ending) {
            _ if call.traps() => CallEnding::NeverReturns,
            _ if call.intrinsic == Some(Intrinsic::SideEffect) => CallEnding::Returns,
            CallEnding::Unwinds if call.intrinsic == Some(Intrinsic::DebugTrap) => {
                CallEnding::Returns
            }
            CallEnding::Undefined if record.is_event() || call.attributes.function.speculatable => {
                CallEnding::Returns
            }
            ending => ending,
        };
        if call.attributes.function.speculatable && record.done.ending != CallEnding::Returns {
            self.journal.doubt_about(op, Caveat::AttributeInPart, Promise::Speculatable);
        }
        match record.done.ending {
            CallEnding::Returns => {
                record.done.result = self.call_result(op, opening, record, effect)?;
                self.check_result(op, call, record)?;
            }
            CallEnding::Unwinds => {
                let lanes = effect.map_or(&[][..], |effect| &effect.exception);
                self.log.exception =
                    self.values.memory.given_value(op, &self.setting.pair.exception_type, lanes);
            }
            _ => {}
        }
        if let Some(effect) = effect {
            self.write_effect(op, opening, record, effect)?;
            self.free_effect(op, call, opening, record, effect)?;
        }
        self.end_call(op, call, record)
    }

    /// Whether a callee of the source's cannot have made a pointer into this block.
    fn is_secret(&self, id: BlockId) -> bool {
        let block = &self.values.memory.blocks[id.index()];
        self.setting.side == Side::Source && block.is_local() && block.is_hidden()
    }

    fn call_result(
        &mut self,
        op: Op<'p>,
        opening: &Opening,
        record: &CallRecord,
        effect: Option<&Effect>,
    ) -> Flow<Value> {
        let returned = record.limits.returned_argument.map(|position| &record.arguments[position]);
        if let Some((_, argument)) = returned.filter(|argument| argument.0 == *op.ty) {
            return Ok(argument.clone());
        }
        let mut result =
            self.values.memory.given_value(op, op.ty, effect.map_or(&[], |effect| &effect.result));
        for lane in &mut result {
            if let Content::Pointer(pointer) = &mut lane.content
                && pointer
                    .block
                    .is_some_and(|id| self.is_secret(id) && !opening.returnable.contains(&id))
            {
                pointer.block = Some(BlockId::NULL);
            }
        }
        if !record.limits.allocates || result.len() != 1 || result[0].is_poison() {
            return Ok(result);
        }
        let Some(allocation) = effect.and_then(|effect| effect.allocation.as_ref()) else {
            // Null may then be the address of an object that others know.
            if op.function.attributes.function.null_pointer_is_valid {
                self.journal.doubt_about(op, Caveat::SourcePromise, Promise::NoAlias);
            }
            return Ok(scalar(self.setting.zero(op, op.ty.scalar())));
        };
        let align = op.call().and_then(|call| call.attributes.result.align).unwrap_or(1);
        let id = self.values.memory.new_heap_block(op, allocation.size, align)?;
        *self.values.memory.blocks[id.index()].contents_mut() =
            self.values.memory.input_bytes(&allocation.bytes);
        match op.call().map(|call| call.attributes.function.allockind).filter(|it| !it.realloc) {
            Some(kind) if kind.zeroed => {
                self.values.memory.blocks[id.index()].reset(Byte::plain(0))
            }
            Some(kind) if kind.uninitialized => {
                self.values.memory.blocks[id.index()].reset(Byte::UNINITIALISED)
            }
            _ => {}
        }
        Ok(scalar(self.values.memory.start_of(id)))
    }

    /// Doubts a result that goes against what the source's call says about it.
    fn check_result(&mut self, op: Op<'p>, call: &CallFacts, record: &CallRecord) -> Flow<()> {
        let is_defined = |value: &Value| !value.iter().any(Lane::is_poison);
        if call.creates_no_poison
            && !is_defined(&record.done.result)
            && record.arguments.iter().all(|each| is_defined(&each.1))
        {
            self.journal.doubt_about(op, Caveat::SourcePromise, Promise::NoCreateUndefOrPoison);
        }
        if record.limits.promised_size.is_some() && !is_defined(&record.done.result) {
            self.journal.doubt_about(op, Caveat::SourcePromise, Promise::AllocSize);
        }
        let pointer = record.done.result.first().and_then(Lane::as_pointer);
        let Some(pointer) = pointer.filter(|pointer| pointer.address != 0) else { return Ok(()) };
        let mut arguments = call.attributes.parameters.iter().zip(&record.arguments);
        if arguments.any(|(attributes, (_, value))| {
            attributes.allocalign
                && !pointer.address.is_multiple_of(value[0].number().saturating_u64())
        }) {
            self.journal.doubt_about(op, Caveat::SourcePromise, Promise::AllocAlign);
        }
        let Some(size) = record.limits.promised_size else { return Ok(()) };
        match self.values.memory.locate(pointer, size) {
            Err(problem) if size > 0 && self.setting.side == Side::Target => {
                let at = show::pointer(&self.values.memory.blocks, pointer);
                return op.undefined(format!(
                    "allocsize promises {} at {at}, which {problem}",
                    show::bytes(size)
                ));
            }
            // LLVM takes the size to be exact.
            Ok(place)
                if place.range == (0..self.values.memory.blocks[place.block.index()].size) => {}
            _ => self.journal.doubt_about(op, Caveat::SourcePromise, Promise::AllocSize),
        }
        Ok(())
    }

    /// The blocks that a call may write without breaking a promise by that alone.
    pub(super) fn writable_blocks(&self, op: Op<'p>, opening: &Opening) -> Vec<BlockId> {
        let is_writable = |id: &BlockId| {
            matches!(
                self.ask(opening, *id, |route| self.out_of_reach(op, *id, route, Direction::Write)),
                Leave::Granted(_)
            )
        };
        opening.routes.keys().copied().filter(is_writable).collect()
    }

    /// Finds a route for a change to a block to which `objection` has none.
    fn ask(
        &self,
        opening: &Opening,
        id: BlockId,
        objection: impl Fn(Route) -> Option<String>,
    ) -> Leave {
        let block = &self.values.memory.blocks[id.index()];
        if !block.alive || block.read_only || block.size == 0 {
            return Leave::Unreachable;
        }
        let mut first = None;
        for route in opening.routes(id, Direction::Write) {
            let Some(problem) = objection(route) else { return Leave::Granted(route) };
            first.get_or_insert(problem);
        }
        first.filter(|_| !block.leaked).map_or(Leave::Unreachable, Leave::Refused)
    }

    /// The route of a change that takes place. The source withholds any other, and the target is undefined if it breaks a promise.
    fn admit(
        &mut self,
        op: Op<'p>,
        record: &mut CallRecord,
        change: Change,
        leave: Leave,
    ) -> Flow<Option<Route>> {
        match leave {
            Leave::Granted(route) => {
                self.log.attempted.insert(change);
                return Ok(Some(route));
            }
            _ if self.setting.side == Side::Source => _ = self.log.withheld.insert(change),
            Leave::Unreachable => {}
            Leave::Refused(problem) => {
                let label = self
                    .values
                    .memory
                    .block_named(&change.block)
                    .map(|id| self.values.memory.blocks[id.index()].label.clone());
                let what = if change.frees { "free of" } else { "write to" };
                self.log.attempted.insert(change);
                record.done.breached = true;
                return op.undefined(format!(
                    "the callee's {what} {} {problem}",
                    label.unwrap_or_default()
                ));
            }
        }
        Ok(None)
    }

    fn write_effect(
        &mut self,
        op: Op<'p>,
        opening: &Opening,
        record: &mut CallRecord,
        effect: &Effect,
    ) -> Flow<()> {
        for (name, writes) in &effect.writes {
            let id = self.values.memory.block_named(name).unwrap_or(BlockId::NULL);
            let ranges = written_ranges(writes, self.values.memory.blocks[id.index()].size);
            let places = |route: Route| {
                ranges.iter().map(move |range| Place {
                    block: id,
                    range: range.clone(),
                    basis: route.basis,
                })
            };
            let access = |place| Access {
                place,
                direction: Direction::Write,
                tags: op.metadata,
                wildcard: false,
                line: op.line,
            };
            let conflict = |route| {
                places(route).find_map(|place| {
                    Some((place.clone(), self.values.memory.contracts.conflict(&access(place))?))
                })
            };
            let leave = match ranges.is_empty() {
                true => Leave::Unreachable,
                false => self.ask(opening, id, |route| {
                    self.out_of_reach(op, id, route, Direction::Write)
                        .or_else(|| Some(conflict(route)?.1.problem))
                }),
            };
            if let (Leave::Refused(_), Side::Target) = (&leave, self.setting.side)
                && let Some((place, conflict)) =
                    opening.routes(id, Direction::Write).find_map(conflict)
            {
                self.values.memory.contest(op, &place, conflict);
            }
            // The source's callee may have had the pointer only from a call that writes nothing, and that the target drops.
            let is_shared_promise =
                !self.setting.pair.source.function.attributes.function.memory.other.write;
            if matches!(leave, Leave::Refused(_))
                && self.setting.side == Side::Target
                && is_shared_promise
                && opening.routes(id, Direction::Write).all(|it| it.argument.is_none())
            {
                self.journal.doubt_about(op, Caveat::AttributeInPart, Promise::Memory);
            }
            let change = Change { key: record.key, block: name.clone(), frees: false };
            let Some(route) = self.admit(op, record, change, leave)? else { continue };
            self.journal.burn(writes.at.len() as u64)?;
            // Whether it initialises them depends on the route that it takes, which is open.
            if self.values.memory.contracts.awaits_write(id) {
                self.journal.doubt_about(op, Caveat::AttributeInPart, Promise::Initializes);
            }
            places(route).for_each(|place| self.values.memory.contracts.record(&access(place)));
            let dies =
                route.argument.map(|at| op.argument_attributes(at)).is_some_and(|attributes| {
                    attributes.dead_on_return
                        || (attributes.dead_on_unwind && record.done.ending == CallEnding::Unwinds)
                });
            self.write_bytes(id, writes, dies);
            record.done.written.push(id);
        }
        Ok(())
    }

    fn write_bytes(&mut self, id: BlockId, writes: &Writes, dies: bool) {
        let given = |machine: &Self, byte: &witness::Byte| {
            let mut byte = if dies { Byte::POISON } else { machine.values.memory.input_byte(byte) };
            if let ByteContent::Bits(bits) = &mut byte.content {
                bits.block =
                    bits.block.map(|to| if machine.is_secret(to) { BlockId::NULL } else { to });
            }
            byte
        };
        if let Some(byte) = writes.default.as_ref().map(|byte| given(self, byte)) {
            self.values.memory.blocks[id.index()].reset(byte);
        }
        for (offset, byte) in writes.at.range(..self.values.memory.blocks[id.index()].size) {
            let byte = given(self, byte);
            self.values.memory.blocks[id.index()].contents_mut().write(*offset, &[byte]);
        }
    }

    fn free_effect(
        &mut self,
        op: Op<'p>,
        call: &CallFacts,
        opening: &Opening,
        record: &mut CallRecord,
        effect: &Effect,
    ) -> Flow<()> {
        for name in &effect.frees {
            let id = self.values.memory.block_named(name).unwrap_or(BlockId::NULL);
            let block = &self.values.memory.blocks[id.index()];
            let mut routes = opening.routes.get(&id).into_iter().flatten();
            let spared = call.attributes.function.nofree
                || !block.heap
                || self.values.memory.contracts.keeps_alive(id)
                || routes.any(|route| {
                    route.argument.is_some_and(|at| op.argument_attributes(at).nofree)
                });
            let leave = match spared {
                true => Leave::Unreachable,
                false => self.ask(opening, id, |route| {
                    self.values.memory.contracts.forbids_free(id, block, route.basis)
                }),
            };
            let change = Change { key: record.key, block: name.clone(), frees: true };
            if self.admit(op, record, change, leave)?.is_some() {
                self.values.memory.blocks[id.index()].alive = false;
                record.done.freed.push(id);
            }
        }
        Ok(())
    }

    fn end_call(&self, op: Op<'p>, call: &CallFacts, record: &CallRecord) -> Flow<()> {
        match record.done.ending {
            CallEnding::Returns if record.limits.may_return => Ok(()),
            CallEnding::Returns => op.undefined("the callee returns, and the call is noreturn"),
            CallEnding::Undefined => {
                op.undefined("the callee has undefined behaviour for these inputs")
            }
            CallEnding::NeverReturns if record.limits.must_return => {
                op.undefined("the callee never returns, and the call is willreturn")
            }
            CallEnding::NeverReturns => {
                if !call.attributes.function.memory.any().write {
                    self.values.doubt_progress(op);
                }
                self.stay(op, "the callee")
            }
            CallEnding::Unwinds if call.attributes.function.nounwind => {
                op.undefined("the callee unwinds, and the call is nounwind")
            }
            CallEnding::Unwinds => Err(Box::new(Ending::Unwinds { line: op.line })),
        }
    }

    /// Ends the run in something that never returns.
    pub(super) fn stay<T>(&self, op: Op<'p>, what: &str) -> Flow<T> {
        let is_promised = |promise: fn(&lockstep_ir::FunctionAttributes) -> bool| {
            self.values.memory.contracts.running().iter().any(|it| promise(&it.attributes.function))
        };
        if is_promised(|it| it.willreturn) {
            return op.undefined(format!("{what} never returns, and the function is willreturn"));
        }
        // LLVM takes it to return, though the Language Reference exempts a callee.
        if is_promised(|it| it.mustprogress && !it.memory.any().write) {
            self.journal.doubt_about(op, Caveat::AttributeInPart, Promise::MustProgress);
            return op
                .undefined(format!("{what} never returns, and the function must make progress"));
        }
        Err(Box::new(Ending::StaysInCall { line: op.line }))
    }
}

fn written_ranges(writes: &Writes, size: u64) -> Vec<Range<u64>> {
    let mut ranges: Vec<_> = writes.default.iter().map(|_| 0..size).collect();
    for offset in writes.at.range(..size).map(|each| *each.0) {
        match ranges.last_mut() {
            Some(last) if offset <= last.end => last.end = last.end.max(offset + 1),
            _ => ranges.push(offset..offset + 1),
        }
    }
    ranges
}

//! Carries out the effect of an unknown call, as far as the call's attributes allow.

use lockstep_ir::{Intrinsic, Opcode};

use crate::calls::CallRecord;
use crate::machine::{Flow, Machine, Op};
use crate::memory::access::Direction;
use crate::program::CallFacts;
use crate::run::Ending;
use crate::value::{BlockId, Lane, Value, scalar};
use crate::witness::{self, CallEnding, Effect};

impl<'p> Machine<'p> {
    pub(super) fn apply_effect(
        &mut self,
        op: Op<'p>,
        call: &CallFacts,
        record: &mut CallRecord,
    ) -> Flow<()> {
        let effect = record.key.get(self.witness);
        record.done.ending = match effect.map_or(CallEnding::Returns, |effect| effect.ending) {
            _ if call.traps() => CallEnding::NeverReturns,
            _ if call.intrinsic == Some(Intrinsic::SideEffect) => CallEnding::Returns,
            CallEnding::Undefined if record.is_event() || call.attributes.function.speculatable => {
                CallEnding::Returns
            }
            ending => ending,
        };
        if record.done.ending == CallEnding::Returns {
            record.done.result = self.call_result(op, record, effect)?;
        }
        if let Some(effect) = effect {
            self.write_effect(op, record, effect)?;
            if !call.attributes.function.nofree && !op.function.attributes.function.nofree {
                self.free_effect(record, effect);
            }
        }
        self.end_call(op, call, record)
    }

    pub(super) fn effect_result(&mut self, op: Op<'p>, effect: Option<&Effect>) -> Value {
        let lanes = effect.map_or(&[][..], |effect| &effect.result);
        let poison = lanes
            .contains(&witness::Lane::Poison)
            .then(|| self.poison(op, |_| format!("the {} gives poison", op.opcode.keyword())));
        let birth = poison.and_then(|lane| lane.birth()).unwrap_or_default();
        op.ty
            .lane_types()
            .iter()
            .enumerate()
            .map(|(index, ty)| self.input_lane(op, ty, lanes.get(index), birth))
            .collect()
    }

    fn call_result(
        &mut self,
        op: Op<'p>,
        record: &CallRecord,
        effect: Option<&Effect>,
    ) -> Flow<Value> {
        if let Some((_, argument)) = record
            .limits
            .returned_argument
            .map(|position| &record.arguments[position])
            .filter(|argument| argument.0 == *op.ty)
        {
            return Ok(argument.clone());
        }
        let result = self.effect_result(op, effect);
        if !record.limits.allocates || result.len() != 1 || result[0].is_poison() {
            return Ok(result);
        }
        let Some(allocation) = effect.and_then(|effect| effect.allocation.as_ref()) else {
            return Ok(scalar(self.zero(op, op.ty.scalar())));
        };
        let align = op.call().and_then(|call| call.attributes.result.align).unwrap_or(1);
        let id = self.new_heap_block(op, allocation.size, align)?;
        *self.blocks[id.index()].contents_mut() = self.input_bytes(&allocation.bytes);
        Ok(scalar(self.start_of(id)))
    }

    /// The parameters that the call's pointers into a block are based on. `None` stands for any other way to reach it.
    fn routes(&self, record: &CallRecord, id: BlockId) -> Vec<Option<u32>> {
        let pointers =
            record.arguments.iter().flat_map(|argument| &argument.1).filter_map(Lane::as_pointer);
        let direct = pointers
            .filter(|pointer| self.resolve(*pointer) == Some(id))
            .map(|pointer| pointer.parameter);
        direct
            .chain((record.is_event() && !self.blocks[id.index()].hidden).then_some(None))
            .collect()
    }

    fn write_effect(&mut self, op: Op<'p>, record: &mut CallRecord, effect: &Effect) -> Flow<()> {
        for (name, writes) in &effect.writes {
            let Some(id) = self.block_named(name).filter(|id| record.limits.writable.contains(id))
            else {
                continue;
            };
            let size = self.blocks[id.index()].size;
            if writes.default.is_none() && writes.at.range(..size).next().is_none() {
                continue;
            }
            let problems: Option<Vec<String>> = self
                .routes(record, id)
                .into_iter()
                .map(|route| self.forbidden(id, route, Direction::Write))
                .collect();
            if let Some(problem) = problems.and_then(|problems| problems.into_iter().next()) {
                return op.undefined(format!(
                    "the callee's write to {} {problem}",
                    self.blocks[id.index()].label
                ));
            }
            self.burn(writes.at.len() as u64)?;
            if let Some(byte) = writes.default.as_ref().map(|byte| self.input_byte(byte)) {
                self.blocks[id.index()].reset(byte);
            }
            for (offset, byte) in writes.at.range(..size) {
                let byte = self.input_byte(byte);
                self.blocks[id.index()].contents_mut().write(*offset, &[byte]);
            }
            record.done.written.push(id);
        }
        Ok(())
    }

    fn free_effect(&mut self, record: &mut CallRecord, effect: &Effect) {
        let parameters =
            self.frames[0].arguments.iter().zip(&self.program.function.attributes.parameters);
        let protected: Vec<BlockId> = parameters
            .filter(|(_, attributes)| {
                attributes.dereferenceable > 0 || attributes.nofree || attributes.sret.is_some()
            })
            .filter_map(|(argument, _)| {
                self.resolve(self.default_of(argument).first()?.as_pointer()?)
            })
            .collect();
        for name in &effect.frees {
            let Some(id) = self
                .block_named(name)
                .filter(|id| record.limits.writable.contains(id) && !protected.contains(id))
            else {
                continue;
            };
            if self.blocks[id.index()].heap {
                self.blocks[id.index()].alive = false;
                record.done.freed.push(id);
            }
        }
    }

    fn end_call(&self, op: Op<'p>, call: &CallFacts, record: &CallRecord) -> Flow<()> {
        let callers = || self.frames.iter().map(|frame| &frame.function.attributes.function);
        match record.done.ending {
            CallEnding::Returns if record.limits.may_return => Ok(()),
            CallEnding::Returns => op.undefined("the callee returns, and the call is noreturn"),
            CallEnding::Undefined => {
                op.undefined("the callee has undefined behaviour for these inputs")
            }
            CallEnding::NeverReturns if record.limits.must_return => {
                op.undefined("the callee never returns, and the call is willreturn")
            }
            CallEnding::NeverReturns if callers().any(|caller| caller.willreturn) => {
                op.undefined("the callee never returns, and the function is willreturn")
            }
            CallEnding::NeverReturns => Err(Box::new(Ending::StaysInCall { line: op.line })),
            CallEnding::Unwinds if call.attributes.function.nounwind => {
                op.undefined("the callee unwinds, and the call is nounwind")
            }
            CallEnding::Unwinds if matches!(op.opcode, Opcode::Invoke { .. }) => {
                op.unsupported("a caught exception")
            }
            CallEnding::Unwinds if callers().any(|caller| caller.nounwind) => {
                op.undefined("the callee unwinds, and the function is nounwind")
            }
            CallEnding::Unwinds => Err(Box::new(Ending::Unwinds { line: op.line })),
        }
    }
}

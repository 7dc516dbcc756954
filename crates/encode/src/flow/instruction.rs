//! Hands each instruction to the part that knows it.

use crate::world::common::kind;
use lockstep_ir::{Call, Instruction, InstructionId, Opcode};
use lockstep_model::Caveat;

use super::Executor;
use crate::call::exceptions::Caught;
use crate::settings::Result;
use crate::value::Value;

impl<'a> Executor<'_, 'a> {
    pub fn call(&mut self, instruction: &'a Instruction, call: &'a Call) -> Result<Value> {
        if call.intrinsic.is_none() {
            self.share_state(vec![kind((self.kind_of(instruction), "call"))])?;
        }
        let site = self.prepare_call(instruction, call)?;
        let is_known = self.module.library_function(self.frame.function, instruction).is_some();
        let result = match instruction
            .called_function()
            .filter(|&id| !is_known && self.can_inline(id, &site))
        {
            Some(callee) => self.inline(callee, &site)?,
            None => self.make_call(&site)?,
        };
        self.finish_call(&site, result)
    }

    /// Gives the result, and leaves the state as it is when the call has returned.
    pub fn invoke(
        &mut self,
        instruction: &'a Instruction,
        call: &'a Call,
    ) -> Result<(Value, Option<Caught>)> {
        let function = self.frame.function;
        let own = function.personality.as_ref().map(|it| self.module.display_value(function, it));
        if self.world.personalities.iter().any(|it| Some(it) != own.as_ref()) {
            return Err(self.unsupported("`invoke` under another personality"));
        }
        let result = self.call(instruction, call)?;
        Ok((result, self.take_caught()))
    }

    /// Runs an instruction that is neither a phi nor a terminator.
    pub fn execute(&mut self, id: InstructionId) -> Result<()> {
        let instruction = self.begin(id)?;
        let value = match &instruction.opcode {
            _ if let Some((slot, kind)) = self.frame.plan.slots.use_by(self.frame.function, id) => {
                return self.use_slot(id, slot, kind);
            }
            Opcode::Alloca { allocated, align, marker: None } => {
                let count = self.definition(&instruction.operands[0])?;
                self.alloca(count, allocated, *align)?
            }
            Opcode::Load(access) => self.load(instruction, access)?,
            Opcode::Store(access) => self.store(instruction, access)?,
            Opcode::Call(call) => self.call(instruction, call)?,
            Opcode::Freeze => self.freeze(instruction)?,
            Opcode::LandingPad { cleanup } => self.land(instruction, *cleanup)?,
            Opcode::VaArg => self.next_variable_argument(instruction)?,
            Opcode::ShuffleVector { mask }
                if self.repeats_undef(instruction, mask)?
                    && self.is_relaxed(Caveat::ShuffledUndef) =>
            {
                self.shuffle_lane_by_lane(instruction)?
            }
            opcode => {
                let operands = self.operands(instruction.operands())?;
                self.compute(
                    opcode,
                    &instruction.ty,
                    instruction.flags,
                    instruction.operands(),
                    &operands,
                )?
            }
        };
        self.define(id, value);
        Ok(())
    }
}

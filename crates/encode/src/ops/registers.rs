//! Registers: the results that travel with a path, and the `alloca`s that are kept out of memory.

use std::rc::Rc;

use lockstep_ir::{InstructionId, SlotUse, Type};
use lockstep_term::Term;

use super::Evaluator;
use super::constraints::Constraints;
use crate::bytes::Byte;
use crate::choice::Position;
use crate::settings::Result;
use crate::state::Held;
use crate::value::Value;

impl Evaluator<'_, '_> {
    /// Gives an instruction its result.
    pub fn define(&mut self, id: InstructionId, value: Value) {
        let value = self.share_value(self.kind_of(self.frame.function.instruction(id)), value);
        if self.frame.plan.is_register(id) {
            self.state.set(id, value);
        } else {
            self.frame.values[id.index()] = value;
        }
    }

    pub fn result_of(&self, id: InstructionId) -> Value {
        let held = self.state.registers.get(&id);
        held.map_or(&self.frame.values[id.index()], |held| &held.value).clone()
    }

    pub fn use_slot(
        &mut self,
        id: InstructionId,
        slot: InstructionId,
        kind: SlotUse,
    ) -> Result<()> {
        let (instruction, plan) = (self.frame.function.instruction(id), self.frame.plan.clone());
        let ty = plan.slots.type_of(slot).expect("a slot has a type");
        match kind {
            SlotUse::Start | SlotUse::End => {
                self.require_type(ty)?;
                let value =
                    Value::plain(ty.lane_types().iter().map(|ty| self.zero_lane(ty)).collect());
                self.state
                    .registers
                    .insert(slot, Rc::new(Held { value, uninitialised: Term::TRUE }));
            }
            SlotUse::Store => {
                let value = self.operand(instruction, 0)?;
                self.choices.pin(&value);
                self.state.set(slot, value);
            }
            SlotUse::Load => {
                let held = self.state.registers[&slot].clone();
                let value = self.read_register(&held, ty)?;
                let constraints = Constraints::of_metadata(&instruction.metadata);
                let value = self.constrain(value, ty, &constraints, Position::Result)?;
                self.define(id, value);
            }
        }
        Ok(())
    }

    /// What a load of the register would give.
    pub fn read_register(&mut self, held: &Held, ty: &Type) -> Result<Value> {
        if held.uninitialised == Term::FALSE {
            return self.look(&held.value, Position::Memory, false);
        }
        let blank = |byte| Byte { uninitialised: held.uninitialised, varies_with: 0, ..byte };
        let bytes: Vec<Byte> = self.bytes_of(ty, &held.value)?.into_iter().map(blank).collect();
        self.value_of(ty, &bytes, 0, Term::TRUE)
    }
}

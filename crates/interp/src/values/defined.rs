//! The uses at which poison and undef are undefined behaviour.

use lockstep_ir::Type;

use crate::memory::promises::Promises;
use crate::op::{Flow, Op};
use crate::value::{Pointer, Slot, Value, settled};
use crate::values::Values;
use crate::witness::{RESULT, SECOND_LOOK};

impl<'p> Values<'p> {
    /// Checks the binding promises about the result of a load or call, to which `restrict_result` has been applied.
    pub fn promised_result(&mut self, op: Op<'p>, slot: Slot) -> Flow<Slot> {
        Promises::of_result(op).filter(|promises| promises.are_binding()).try_fold(
            slot,
            |slot, promises| {
                let value = self.defined(op, &slot, RESULT, "the noundef result")?;
                self.memory.require_dereferenceable(op, promises, &value)?;
                Ok(Slot::Plain(value))
            },
        )
    }

    /// The value that a use with these promises sees.
    pub fn promised(
        &mut self,
        op: Op<'p>,
        promises: Promises,
        (ty, slot): (&Type, &Slot),
        position: u32,
        what: &str,
    ) -> Flow<Value> {
        if !promises.are_binding() {
            let value = self.look(op, slot, position)?;
            return Ok(settled(self.memory.restrict(op, promises, ty, value)));
        }
        let value = self.defined(op, slot, position, what)?;
        let value = self.memory.restrict(op, promises, ty, value);
        self.journal.require_defined(op, &value, what)?;
        self.memory.require_dereferenceable(op, promises, &value)?;
        Ok(value)
    }

    /// Takes two looks at a value that must be neither poison nor undef.
    fn defined(&mut self, op: Op<'p>, slot: &Slot, position: u32, what: &str) -> Flow<Value> {
        let first = self.look(op, slot, position)?;
        self.journal.require_defined(op, &first, what)?;
        if let Slot::Set(_) = slot {
            let second = self.look(op, slot, position | SECOND_LOOK)?;
            self.journal.require_defined(op, &second, what)?;
            if self.is_bare_undef(slot) {
                return op.undefined(format!("{what} is undef"));
            }
            if first.iter().zip(&second).any(|(a, b)| a.number() != b.number()) {
                return op
                    .undefined(format!("{what} depends on undef, and two looks at it differ"));
            }
        }
        Ok(settled(first))
    }

    pub fn defined_operand(&mut self, op: Op<'p>, position: usize, what: &str) -> Flow<Value> {
        let slot = self.operand(op, &op.operands[position])?;
        self.defined(op, &slot, position as u32, what)
    }

    pub fn defined_pointer(&mut self, op: Op<'p>, position: usize) -> Flow<Pointer> {
        let value = self.defined_operand(op, position, "the pointer")?;
        self.journal.require_pointer(op, &value[0])
    }
}

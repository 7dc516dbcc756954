//! An instruction's operands.

use lockstep_ir::{self as ir, Instruction, Operand};
use lockstep_term::Term;

use super::Evaluator;
use crate::choice::Position;
use crate::settings::Result;
use crate::value::{Lane, Value};
use crate::world::common::kind;

impl Evaluator<'_, '_> {
    /// What an operand refers to, before any use makes its undef choices.
    pub fn definition(&mut self, operand: &Operand) -> Result<Value> {
        match &operand.value {
            ir::Value::Argument(position) => Ok(self.frame.arguments[*position as usize].clone()),
            ir::Value::Instruction(id) => Ok(self.result_of(*id)),
            ir::Value::Constant(_) => {
                self.require_type(&operand.ty)?;
                let mut value = Value::default();
                self.append_constant(operand, &mut value)?;
                Ok(value)
            }
            ir::Value::InlineAsm(_) => Err(self.unsupported("inline assembly")),
            ir::Value::Metadata(_) => Err(self.unsupported("a metadata argument")),
        }
    }

    /// An operand whose value shows in what the function does.
    pub fn used(&mut self, instruction: &Instruction, position: usize) -> Result<Value> {
        let value = self.definition(&instruction.operands[position])?;
        Ok(self.share_value(kind((self.kind_of(instruction), position)), value))
    }

    pub fn operand(&mut self, instruction: &Instruction, position: usize) -> Result<Value> {
        let value = self.used(instruction, position)?;
        self.look(&value, Position::Operand(position as u32), false)
    }

    /// Uses the leading operands of the current instruction.
    pub fn operands(&mut self, operands: &[Operand]) -> Result<Vec<Value>> {
        let used = operands.iter().zip(0..).map(|(operand, position)| {
            let value = self.definition(operand)?;
            self.look(&value, Position::Operand(position), false)
        });
        used.collect()
    }

    /// Uses a scalar operand for which undef and poison are undefined behaviour.
    pub fn defined_operand(&mut self, instruction: &Instruction, position: usize) -> Result<Lane> {
        let value = self.used(instruction, position)?;
        Ok(self.require_defined(&value, Position::Operand(position as u32), Term::TRUE)?[0])
    }
}

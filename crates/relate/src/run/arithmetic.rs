//! Operations on machine words.

use lockstep_ir::{BinaryOp, IntPredicate};

use super::{Breach, Machine, Outcome};
use crate::program::{Operand, Operation, Reg, sign_extend};

impl Machine<'_> {
    pub(super) fn compute(
        &self,
        to: Reg,
        operation: Operation,
        operands: &[Operand],
    ) -> Result<u64, Outcome> {
        let procedure = self.procedure();
        let unsigned = |index: usize| i128::from(self.get(operands[index]));
        let bits = |index: usize| procedure.kind(operands[index]).bits();
        let signed = |index: usize| i128::from(sign_extend(self.get(operands[index]), bits(index)));
        let binary = |op| match op {
            BinaryOp::Add => signed(0) + signed(1),
            BinaryOp::Sub => signed(0) - signed(1),
            BinaryOp::Mul => signed(0) * signed(1),
            BinaryOp::UDiv => unsigned(0) / unsigned(1),
            BinaryOp::URem => unsigned(0) % unsigned(1),
            BinaryOp::SDiv => signed(0) / signed(1),
            BinaryOp::SRem => signed(0) % signed(1),
            BinaryOp::Shl => unsigned(0) << unsigned(1),
            BinaryOp::LShr => unsigned(0) >> unsigned(1),
            BinaryOp::AShr => signed(0) >> unsigned(1),
            BinaryOp::And => unsigned(0) & unsigned(1),
            BinaryOp::Or => unsigned(0) | unsigned(1),
            BinaryOp::Xor => unsigned(0) ^ unsigned(1),
        };
        let number = match operation {
            // Only a `_Bool` in memory is narrowed to one bit, and no valid one holds more.
            Operation::Copy if procedure.registers[to].kind.bits() == 1 && unsigned(0) > 1 => {
                return Err(Outcome::Abandoned);
            }
            Operation::Copy => unsigned(0),
            Operation::SignExtend => signed(0),
            Operation::Binary(op) => binary(op),
            Operation::Exact(op) => {
                let (exact, limit) = (binary(op), 1i128 << (bits(0) - 1));
                if !(-limit..limit).contains(&exact) {
                    return Err(Outcome::Breach(Breach::Overflow));
                }
                exact
            }
            Operation::Compare(predicate) => i128::from(match predicate {
                IntPredicate::Eq => unsigned(0) == unsigned(1),
                IntPredicate::Ne => unsigned(0) != unsigned(1),
                IntPredicate::Ugt => unsigned(0) > unsigned(1),
                IntPredicate::Uge => unsigned(0) >= unsigned(1),
                IntPredicate::Ult => unsigned(0) < unsigned(1),
                IntPredicate::Ule => unsigned(0) <= unsigned(1),
                IntPredicate::Sgt => signed(0) > signed(1),
                IntPredicate::Sge => signed(0) >= signed(1),
                IntPredicate::Slt => signed(0) < signed(1),
                IntPredicate::Sle => signed(0) <= signed(1),
            }),
            Operation::Select => unsigned(if unsigned(0) != 0 { 1 } else { 2 }),
            Operation::Offset(scale) => {
                let moved = unsigned(0) + signed(1) * i128::from(scale);
                self.check_within(self.get(operands[0]), moved)?;
                moved
            }
            Operation::Distance => unsigned(0) - unsigned(1),
            Operation::Bitwise(bitwise) => {
                let t = &self.scratch;
                t.as_u64(bitwise.apply(t, t.bv(bits(0), unsigned(0) as u128)))
                    .ok_or(Outcome::Abandoned)?
                    .into()
            }
        };
        Ok(procedure.registers[to].kind.wrap(number))
    }
}

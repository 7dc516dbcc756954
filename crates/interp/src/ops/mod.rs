//! Operations whose result depends on their operands alone, so that a use of a set can run them again.

mod cast;
mod float;
mod float_intrinsics;
pub(crate) mod integer;
mod integer_intrinsics;
pub(crate) mod intrinsics;
mod pointer;
mod vector;
mod x87;

use lockstep_ir::Opcode;
use smallvec::SmallVec;

use crate::journal::Journal;
use crate::memory::Memory;
use crate::memory::promises::Promises;
use crate::num::Num;
use crate::op::{Flow, Op};
use crate::setting::Setting;
use crate::value::{Lane, Taint, Value, lane_at};

/// Computes one operation. It needs memory only for what pointers mean.
pub(crate) struct Operations<'a, 'p> {
    setting: Setting<'p>,
    journal: &'a Journal<'p>,
    memory: &'a mut Memory<'p>,
}

impl<'a, 'p> Operations<'a, 'p> {
    pub fn new(journal: &'a Journal<'p>, memory: &'a mut Memory<'p>) -> Self {
        Operations { setting: journal.setting, journal, memory }
    }

    pub fn compute(&mut self, op: Op<'p>, mut operands: Vec<Value>) -> Flow<Value> {
        if let Some(value) = self.x87(op, &operands)? {
            return Ok(value);
        }
        Ok(match op.opcode {
            Opcode::Binary(kind) => self.binary(op, *kind, &operands)?,
            Opcode::ICmp(predicate) => self.compare_integers(op, *predicate, &operands),
            Opcode::FloatBinary(kind) => self.float_binary(op, *kind, operands)?,
            Opcode::FNeg => {
                self.sign_operation(op, &operands, |format, bits| !format.is_negative(bits[0]))?
            }
            Opcode::FCmp(predicate) => self.compare_floats(op, *predicate, operands)?,
            Opcode::Cast(kind) => self.cast(op, *kind, operands)?,
            Opcode::Select => {
                let selected = vector::select(&operands);
                self.apply_fast_math(op, selected)
            }
            Opcode::Phi { .. } => self.apply_fast_math(op, operands.swap_remove(0)),
            Opcode::ExtractElement | Opcode::InsertElement => self.access_element(op, operands),
            Opcode::ShuffleVector { mask } => self.shuffle(op, mask, &operands),
            Opcode::ExtractValue { path } | Opcode::InsertValue { path } => {
                vector::access_member(op, path, operands)?
            }
            Opcode::GetElementPtr { source } => self.element_pointer(op, source, &operands)?,
            Opcode::Call(_) => {
                for (position, value) in operands.iter_mut().enumerate() {
                    let promises = Promises::of(op.argument_attributes(position));
                    *value = self.memory.restrict(
                        op,
                        promises,
                        &op.operands[position].ty,
                        std::mem::take(value),
                    );
                }
                let result = self.pure_call(op, operands)?;
                self.memory.restrict_result(op, result)
            }
            other => return op.unsupported(other.keyword()),
        })
    }

    /// Applies `each` to the numbers in each lane, unless one of them is poison. A scalar stands for a vector that repeats it.
    fn lanewise(
        &mut self,
        operands: &[Value],
        mut each: impl FnMut(&mut Self, usize, &[Num]) -> Lane,
    ) -> Value {
        let count = operands.iter().map(|value| value.len()).max().unwrap_or(0);
        let lane = |index| {
            let lanes = || operands.iter().map(|value| lane_at(value, index));
            let taint = lanes().fold(Taint::NONE, |all, lane| all | lane.taint).settle(Taint::NAN);
            let result = match lanes().find_map(Lane::birth) {
                Some(birth) => Lane::poison(birth),
                None => {
                    each(self, index, &lanes().map(Lane::number).collect::<SmallVec<[Num; 3]>>())
                }
            };
            result.tainted(taint)
        };
        (0..count).map(lane).collect()
    }
}

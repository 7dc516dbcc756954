//! `llvm.assume` and its operand bundles.

use lockstep_ir::Bundle;
use lockstep_model::Caveat;

use crate::library::Library;
use crate::memory::promises::Promises;
use crate::op::{Flow, Op};
use crate::show;
use crate::value::{Lane, Value, scalar};

impl<'p> Library<'_, 'p> {
    pub(super) fn assume(&mut self, op: Op<'p>) -> Flow<()> {
        if self.values.defined_operand(op, 0, "the assumed condition")?[0].number().is_zero() {
            return op.undefined("the assumed condition is false");
        }
        let bundles = op.opcode.call().map_or(&[][..], |call| &call.bundles);
        bundles
            .iter()
            .filter(|bundle| !matches!(bundle.tag.as_str(), "ignore" | "cold"))
            .try_for_each(|bundle| self.assume_bundle(op, bundle))
    }

    fn doubt_bundle(&mut self, op: Op<'p>, bundle: &Bundle) {
        self.journal.doubt_about(
            op,
            Caveat::AttributeInPart,
            format!("the assumption \"{}\"", bundle.tag),
        );
    }

    fn assume_bundle(&mut self, op: Op<'p>, bundle: &Bundle) -> Flow<()> {
        let what = format!("an operand of the \"{}\" assumption", bundle.tag);
        let values = bundle
            .operands
            .clone()
            .map(|position| self.values.defined_operand(op, position, &what))
            .collect::<Flow<Vec<Value>>>()?;
        let lane = |index: usize| values.get(index).and_then(|value| value.first());
        let number = |index: usize| lane(index).map_or(0, |lane| lane.number().saturating_u64());
        let (Some(mut pointer), false) =
            (lane(0).and_then(Lane::as_pointer), bundle.tag == "noundef")
        else {
            if bundle.tag != "noundef" {
                self.doubt_bundle(op, bundle);
            }
            return Ok(());
        };
        let mut promises = Promises::default();
        match bundle.tag.as_str() {
            "nonnull" => promises.nonnull = true,
            "dereferenceable" => promises.dereferenceable = number(1),
            "dereferenceable_or_null" => promises.dereferenceable_or_null = number(1),
            "align" if number(1).is_power_of_two() => {
                let offset = lane(2).map_or(0, |lane| {
                    lane.number()
                        .signed(
                            self.setting.width(&op.operands[bundle.operands.start + 2].ty).max(1),
                        )
                        .low_u64()
                });
                (pointer, promises.align) = (pointer.plus(offset.wrapping_neg()), Some(number(1)));
            }
            "align" if pointer.address != 0 => {
                return op.undefined(
                    "the assumed alignment is not a power of two, and the pointer is not null",
                );
            }
            "align" => {}
            "separate_storage" => {
                let other = lane(1)
                    .and_then(Lane::as_pointer)
                    .and_then(|other| self.values.memory.resolve(other));
                if other.is_some()
                    && other == self.values.memory.resolve(pointer)
                    && pointer.address != 0
                {
                    return op.undefined(format!(
                        "the storage of {} is not separate from the other pointer's",
                        show::pointer(&self.values.memory.blocks, pointer)
                    ));
                }
            }
            _ => self.doubt_bundle(op, bundle),
        }
        let value = self.values.memory.restrict(
            op,
            promises,
            &op.operands[bundle.operands.start].ty,
            scalar(Lane::pointer(pointer)),
        );
        self.journal.require_defined(op, &value, &what)?;
        self.values.memory.require_dereferenceable(op, promises, &value)
    }
}

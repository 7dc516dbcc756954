//! Conversions.

use lockstep_ir::{CastOp, Type};

use crate::num::Num;
use crate::op::{Flow, Op};
use crate::ops::Operations;
use crate::ops::float::{format_of, ignoring_nan_bits};
use crate::value::{Lane, Pointer, Taint, Value};

impl<'p> Operations<'_, 'p> {
    pub(super) fn cast(
        &mut self,
        op: Op<'p>,
        kind: CastOp,
        mut operands: Vec<Value>,
    ) -> Flow<Value> {
        let from_type = &op.operands[0].ty;
        let (from, to) = (self.setting.width(from_type), self.setting.width(op.ty));
        Ok(match kind {
            CastOp::Trunc => self.lanewise(&operands, |machine, _, numbers| {
                for (promised, signed, flag) in
                    [(op.flags.nsw, true, "nsw"), (op.flags.nuw, false, "nuw")]
                {
                    let number = numbers[0].read(from, signed);
                    if promised && !number.fits(to, signed) {
                        return machine.journal.poison(op, || {
                            format!("{number} does not fit i{to}, and the trunc is {flag}")
                        });
                    }
                }
                Lane::bits(numbers[0].wrap(to))
            }),
            CastOp::ZExt | CastOp::SExt | CastOp::UiToFp | CastOp::SiToFp => {
                let format = format_of(op, op.ty).ok();
                self.lanewise(&operands, |machine, _, numbers| {
                    if op.flags.nneg && numbers[0].bit(from - 1) {
                        return machine.journal.poison(op, || {
                            format!(
                                "{} is negative, and the {kind} is nneg",
                                numbers[0].signed(from)
                            )
                        });
                    }
                    let number =
                        numbers[0].read(from, matches!(kind, CastOp::SExt | CastOp::SiToFp));
                    format.map_or_else(
                        || Lane::bits(number.wrap(to)),
                        |format| Lane::bits(format.nearest_to_integer(&number)),
                    )
                })
            }
            CastOp::FpTrunc | CastOp::FpExt => {
                let (from, to) = (format_of(op, from_type)?, format_of(op, op.ty)?);
                self.arithmetic(op, from, operands, |_, _, bits| from.convert(to, bits[0]).into())?
            }
            CastOp::FpToUi | CastOp::FpToSi => {
                let format = format_of(op, from_type)?;
                self.lanewise(&ignoring_nan_bits(operands), |machine, _, numbers| {
                    let (bits, signed) = (numbers[0].low_u128(), kind == CastOp::FpToSi);
                    match format
                        .is_finite(bits)
                        .then(|| format.truncate(bits))
                        .filter(|integer| integer.fits(to, signed))
                    {
                        Some(integer) => Lane::bits(integer.wrap(to)),
                        None => machine.journal.poison(op, || {
                            format!(
                                "{} is out of the range of the {kind} to i{to}",
                                format.show(bits)
                            )
                        }),
                    }
                })
            }
            CastOp::PtrToInt | CastOp::PtrToAddr => {
                self.lanewise(&operands, |machine, index, numbers| {
                    let pointer = operands[0][index].as_pointer();
                    let (block, basis) =
                        pointer.map_or((None, None), |pointer| (pointer.block, pointer.basis));
                    if kind == CastOp::PtrToInt && op.is_used() {
                        machine.memory.leak(block, basis);
                    }
                    let floats = block.is_some_and(|id| machine.memory.blocks[id.index()].floats());
                    Lane::bits(numbers[0].wrap(to))
                        .tainted(Taint::CHOICE.when(floats) | Taint::address_of(basis))
                })
            }
            CastOp::IntToPtr => self.lanewise(&operands, |machine, index, numbers| {
                let address = numbers[0].wrap(to).low_u64();
                let basis = machine.memory.basis_of_address(address, operands[0][index].taint);
                Lane::pointer(Pointer { address, block: None, basis })
            }),
            CastOp::BitCast if matches!(op.ty.scalar(), Type::Ptr(_)) => operands.swap_remove(0),
            CastOp::BitCast => regroup(&operands[0], from, to, self.setting.layout.big_endian),
            // On some target it changes nothing, if the address fits.
            CastOp::AddrSpaceCast
                if operands[0].iter().all(|it| it.is_poison() || it.number().fits(to, false)) =>
            {
                if from != to {
                    self.journal.doubt(op, lockstep_model::Caveat::MovedAddress);
                }
                operands.swap_remove(0)
            }
            CastOp::AddrSpaceCast => {
                return op.unsupported("an addrspacecast to a narrower pointer");
            }
        })
    }
}

/// The same bits in lanes of another width. A lane is poison if any lane that it takes bits from is.
fn regroup(lanes: &[Lane], from: u32, to: u32, big_endian: bool) -> Value {
    let by_significance = |index: u32| {
        &lanes[if big_endian { lanes.len() - 1 - index as usize } else { index as usize }]
    };
    let lane = |index: u32| {
        let low = index * to;
        let parts = || {
            (low / from..(low + to).div_ceil(from)).map(|part| (part * from, by_significance(part)))
        };
        let taint = parts().fold(Taint::NONE, |all, part| all | part.1.taint).settle(Taint::NAN);
        let placed = |(start, part): (u32, &Lane)| {
            if start < low {
                part.number() >> (low - start)
            } else {
                part.number() << (start - low)
            }
        };
        let bits =
            || Lane::bits(parts().map(placed).fold(Num::ZERO, |all, part| all | part).wrap(to));
        parts().find_map(|part| part.1.birth()).map_or_else(bits, Lane::poison).tainted(taint)
    };
    let mut value: Value = (0..lanes.len() as u32 * from / to).map(lane).collect();
    if big_endian {
        value.reverse();
    }
    value
}

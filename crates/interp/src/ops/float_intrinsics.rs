//! Intrinsics on floats.

use lockstep_ir::{FloatOp, Intrinsic};
use lockstep_model::Caveat;
use rustc_apfloat::Round;

use crate::num::Num;
use crate::op::{Flow, Op};
use crate::ops::Operations;
use crate::ops::float::{Exact, format_of, ignoring_nan_bits};
use crate::softfloat::Format;
use crate::value::{Content, Lane, Taint, Value, lane_at, scalar};
use crate::witness::ChoiceKind;

fn rounding(intrinsic: Intrinsic) -> Round {
    match intrinsic {
        Intrinsic::Floor => Round::TowardNegative,
        Intrinsic::Ceil => Round::TowardPositive,
        Intrinsic::Trunc => Round::TowardZero,
        Intrinsic::Round | Intrinsic::LRound | Intrinsic::LLRound => Round::NearestTiesToAway,
        _ => Round::NearestTiesToEven,
    }
}

impl<'p> Operations<'_, 'p> {
    pub(super) fn float_intrinsic(
        &mut self,
        op: Op<'p>,
        intrinsic: Intrinsic,
        operands: Vec<Value>,
    ) -> Flow<Value> {
        use Intrinsic::*;
        let format = format_of(op, &op.operands[0].ty)?;
        match intrinsic {
            FAbs => self.sign_operation(op, &operands, |_, _| false),
            CopySign => {
                self.sign_operation(op, &operands, |format, bits| format.is_negative(bits[1]))
            }
            IsFpClass => Ok(self.lanewise(&operands, |_, _, numbers| {
                Lane::bits(
                    u64::from(format.class(numbers[0].low_u128())) & numbers[1].low_u64() != 0,
                )
            })),
            FpToSiSat | FpToUiSat | LRound | LLRound | LRint | LLRint => {
                Ok(self.round_to_integer(op, intrinsic, format, operands))
            }
            Ldexp | Powi => self.with_integer_power(op, intrinsic, format, operands),
            Frexp => self.split_exponent(op, format, operands),
            MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum => {
                self.extreme_floats(op, intrinsic, format, operands)
            }
            _ => self.arithmetic(op, format, operands, |machine, lane, bits| match intrinsic {
                Sqrt => format.sqrt(bits[0]).into(),
                Canonicalize => bits[0].into(),
                Floor | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven => {
                    format.round_to_integral(bits[0], rounding(intrinsic)).into()
                }
                Fma => format.fma(bits[0], bits[1], bits[2]).into(),
                FMulAdd => {
                    let fused = format.fma(bits[0], bits[1], bits[2]);
                    let product = format.binary(FloatOp::FMul, bits[0], bits[1]);
                    let (product, taint) = machine.flush_product(op, format, lane, product);
                    let split = format.binary(FloatOp::FAdd, product, bits[2]);
                    let differ = fused != split && !(format.is_nan(fused) && format.is_nan(split));
                    let fuses =
                        differ && machine.journal.choose(op, ChoiceKind::Fuse, lane, 1).bit(0);
                    Exact(if fuses { fused } else { split }, taint | Taint::CHOICE.when(differ))
                }
                _ => {
                    let result = intrinsic
                        .evaluate(format.to_f64(bits[0]), format.to_f64(bits[bits.len() - 1]));
                    Exact(format.nearest_to(result), machine.journal.approximate(op))
                }
            }),
        }
    }

    fn round_to_integer(
        &mut self,
        op: Op<'p>,
        intrinsic: Intrinsic,
        format: Format,
        operands: Vec<Value>,
    ) -> Value {
        let width = self.setting.width(op.ty);
        self.lanewise(&ignoring_nan_bits(operands), |machine, lane, numbers| {
            let bits = numbers[0].low_u128();
            if matches!(intrinsic, Intrinsic::FpToSiSat | Intrinsic::FpToUiSat) {
                let integer = if format.is_nan(bits) { Num::ZERO } else { format.truncate(bits) };
                return Lane::bits(integer.saturate(width, intrinsic == Intrinsic::FpToSiSat));
            }
            let rounded = format
                .is_finite(bits)
                .then(|| format.truncate(format.round_to_integral(bits, rounding(intrinsic))));
            machine.excluded(op, format, &[bits]).unwrap_or_else(|| {
                match rounded.filter(|integer| integer.fits(width, true)) {
                    Some(integer) => Lane::bits(integer.wrap(width)),
                    None => Lane::bits(machine.journal.choose(op, ChoiceKind::Result, lane, width))
                        .tainted(Taint::CHOICE),
                }
            })
        })
    }

    /// `ldexp` and `powi`. A zero stands in for the integer, so that only its poison and taint reach `arithmetic`.
    fn with_integer_power(
        &mut self,
        op: Op<'p>,
        intrinsic: Intrinsic,
        format: Format,
        mut operands: Vec<Value>,
    ) -> Flow<Value> {
        let (powers, width) = (operands[1].clone(), self.setting.width(&op.operands[1].ty));
        operands[1]
            .iter_mut()
            .filter(|lane| !lane.is_poison())
            .for_each(|lane| lane.content = Content::Bits(Num::ZERO));
        self.arithmetic(op, format, operands, |machine, lane, bits| {
            let power = lane_at(&powers, lane).number().signed(width);
            if intrinsic == Intrinsic::Ldexp {
                return format
                    .scale(bits[0], power.saturate(17, true).signed(17).low_u64() as i64)
                    .into();
            }
            let result =
                Intrinsic::Pow.evaluate(format.to_f64(bits[0]), power.low_u64() as i64 as f64);
            Exact(format.nearest_to(result), machine.journal.approximate(op))
        })
    }

    /// `frexp`
    fn split_exponent(&mut self, op: Op<'p>, format: Format, operands: Vec<Value>) -> Flow<Value> {
        let width = op.ty.member(1).map_or(32, |ty| self.setting.width(ty));
        let exponent = |bits| {
            if format.is_zero(bits) || !format.is_finite(bits) {
                0
            } else {
                format.exponent_above(bits)
            }
        };
        let count = operands[0].len();
        let exponents =
            self.lanewise(&operands, |machine, lane, numbers| match numbers[0].low_u128() {
                bits if format.is_finite(bits) => Lane::bits(Num::from(exponent(bits)).wrap(width)),
                _ => {
                    Lane::bits(machine.journal.choose(op, ChoiceKind::Result, count + lane, width))
                        .tainted(Taint::CHOICE)
                }
            });
        let mut result = self.arithmetic(op, format, operands, |_, _, bits| {
            format.scale(bits[0], -exponent(bits[0])).into()
        })?;
        result.extend(exponents);
        Ok(result)
    }

    fn extreme_floats(
        &mut self,
        op: Op<'p>,
        intrinsic: Intrinsic,
        format: Format,
        operands: Vec<Value>,
    ) -> Flow<Value> {
        use Intrinsic::*;
        let least =
            matches!(intrinsic, MinNum | Minimum | MinimumNum | ReduceFMin | ReduceFMinimum);
        let propagates = matches!(intrinsic, Minimum | Maximum | ReduceFMinimum | ReduceFMaximum);
        let heeds_signals = !propagates && !matches!(intrinsic, MinimumNum | MaximumNum);
        self.arithmetic(op, format, operands, |machine, lane, bits| {
            let (a, b) = (bits[0], bits[1]);
            if let Some(order) = format.compare(a, b) {
                if heeds_signals && a != b && order.is_eq() {
                    machine.journal.touch(Caveat::OrderedZeros);
                }
                let a_is_less =
                    order.then(format.is_negative(b).cmp(&format.is_negative(a))).is_lt();
                return if a_is_less == least { a.into() } else { b.into() };
            }
            let (nan, other) = if format.is_nan(a) { (a, b) } else { (b, a) };
            let open = heeds_signals && format.is_signalling(nan) && !format.is_nan(other);
            let gives_nan = propagates
                || (open && machine.journal.choose(op, ChoiceKind::Result, lane, 1).bit(0));
            Exact(if gives_nan { nan } else { other }, Taint::CHOICE.when(open))
        })
    }

    /// Combines the lanes in order, after the start value if there is one.
    pub(super) fn reduce_floats(
        &mut self,
        op: Op<'p>,
        intrinsic: Intrinsic,
        operands: Vec<Value>,
    ) -> Flow<Value> {
        let format = format_of(op, op.ty)?;
        let mut lanes = operands.into_iter().flatten().map(scalar);
        let first = lanes.next().unwrap_or_default();
        lanes.try_fold(first, |sum, next| match intrinsic {
            Intrinsic::ReduceFAdd => self.float_binary(op, FloatOp::FAdd, vec![sum, next]),
            Intrinsic::ReduceFMul => self.float_binary(op, FloatOp::FMul, vec![sum, next]),
            _ => self.extreme_floats(op, intrinsic, format, vec![sum, next]),
        })
    }
}

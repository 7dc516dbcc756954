//! Float intrinsics.

use lockstep_ir::{FloatOp, Instruction, Intrinsic};
use lockstep_model::Caveat;
use lockstep_term::{Bv, Rounding, Term};

use super::Evaluator;
use super::float::{Context, is_in_classes, is_quiet, with_sign};
use crate::choice::ChoiceKind;
use crate::settings::Result;
use crate::value::{Lane, Value};

/// Added to a lane's index for the choice about the product in an unfused `fmuladd`.
const PRODUCT_INDEX: usize = 1 << 16;

impl Evaluator<'_, '_> {
    /// Runs an intrinsic whose first operand is a float. `None` if it is not modelled.
    pub(super) fn float_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        instruction: &Instruction,
        values: &[Value],
    ) -> Result<Option<Vec<Lane>>> {
        use Intrinsic::*;
        let (t, ty) = (self.t, &instruction.ty);
        let context =
            self.float_context(&instruction.arguments()[0].ty, instruction.flags.fast_math)?;
        let format = context.format;
        let rounded = |this: &mut Self, mode| {
            this.lanewise(ty, values, |this, lane, x| {
                this.arithmetic(context.at(lane), x, t.fround(format, mode, context.read(t, x[0])))
            })
        };
        Ok(Some(match intrinsic {
            FAbs => self.lanewise(ty, values, |this, lane, x| {
                this.sign_operation(context.at(lane), x, x[0].map_bits(|bits| t.fabs(bits)))
            }),
            CopySign => self.lanewise(ty, values, |this, lane, x| {
                let copied = Lane {
                    poison: context.operands_poison(t, x),
                    ..x[0].map_bits(|bits| with_sign(t, bits, t.sign_bit(x[1].bits)))
                };
                this.loosen_zero(
                    context.at(lane),
                    copied,
                    Some((t.float_is_zero(format, x[1].loose_number), Term::FALSE)),
                )
            }),
            Sqrt => self.lanewise(ty, values, |this, lane, x| {
                this.arithmetic(context.at(lane), x, t.fsqrt(format, context.read(t, x[0])))
            }),
            Fma | FMulAdd => self.lanewise(ty, values, |this, lane, x| {
                this.multiply_add(intrinsic, context.at(lane), x)
            }),
            MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum => {
                self.lanewise(ty, values, |this, lane, x| {
                    this.float_extreme(intrinsic, context.at(lane), x[0], x[1])
                })
            }
            Floor => rounded(self, Rounding::Down),
            Ceil => rounded(self, Rounding::Up),
            Trunc => rounded(self, Rounding::TowardZero),
            Round => rounded(self, Rounding::NearestAway),
            Rint | NearbyInt | RoundEven => rounded(self, Rounding::NearestEven),
            Canonicalize => self.lanewise(ty, values, |this, lane, x| {
                let result = this.arithmetic(context.at(lane), x, context.read(t, x[0]));
                let quiet = t.bv_or(result.bits, t.constant(format.nan()));
                Lane {
                    bits: t.ite(t.float_is_nan(format, result.loose_number), quiet, result.bits),
                    ..result
                }
            }),
            IsFpClass => {
                let mask = instruction.arguments()[1].as_u64().unwrap_or(0) as u16;
                self.lanewise(ty, values, |_, _, x| {
                    Lane::new(t.bool_to_bv(is_in_classes(t, format, x[0], mask)), x[0].poison)
                })
            }
            FpToSiSat | FpToUiSat => self.lanewise(ty, values, |this, _, x| {
                let (number, signed, width) =
                    (x[0].loose_number, intrinsic == FpToSiSat, this.world.width(ty));
                let least =
                    t.constant(if signed { Bv::signed_min(width) } else { Bv::zero(width) });
                let limit = t.ite(t.sign_bit(number), least, t.bv_not(least));
                let converts = t.or(
                    t.float_is_nan(format, number),
                    t.float_fits_int(format, signed, width, number),
                );
                Lane::new(
                    t.ite(converts, t.float_to_int(format, signed, width, number), limit),
                    x[0].poison,
                )
            }),
            Ldexp => self.lanewise(ty, values, |this, lane, x| {
                let exact = t.fscale(format, context.read(t, x[0]), x[1].bits);
                this.arithmetic(context.at(lane), &x[..1], exact).poison_if(t, x[1].poison)
            }),
            _ if intrinsic.is_transcendental() => self.lanewise(ty, values, |this, lane, x| {
                this.transcendental(intrinsic, context.at(lane), x)
            }),
            ReduceFAdd | ReduceFMul => {
                let op = if intrinsic == ReduceFAdd { FloatOp::FAdd } else { FloatOp::FMul };
                let lanes = values[1].lanes.iter().enumerate();
                vec![lanes.fold(values[0].lanes[0], |sum, (at, &lane)| {
                    let next = self.float_binary(op, context.at(at), sum, lane);
                    self.regroupings
                        .fixed
                        .extend((!context.flags.reassoc).then_some(next.loose_number));
                    next
                })]
            }
            ReduceFMin | ReduceFMax | ReduceFMinimum | ReduceFMaximum => {
                let step = match intrinsic {
                    ReduceFMin => MinNum,
                    ReduceFMax => MaxNum,
                    ReduceFMinimum => Minimum,
                    _ => Maximum,
                };
                // The Language Reference does not say whether a lone lane is flushed, quieted or given another sign.
                if values[0].lanes.len() == 1
                    && (context.flags.nsz || self.side == lockstep_model::Side::Target)
                {
                    return Err(self.unsupported("the least or greatest of one float"));
                }
                let (first, rest) = (values[0].lanes[0], values[0].lanes[1..].iter().enumerate());
                let first = first.poison_if(t, context.excludes(t, first.loose_number));
                vec![rest.fold(first, |best, (at, &lane)| {
                    self.float_extreme(step, context.at(at), best, lane)
                })]
            }
            _ => return Ok(None),
        }))
    }

    fn multiply_add(&mut self, intrinsic: Intrinsic, context: Context, operands: &[Lane]) -> Lane {
        let (t, format) = (self.t, context.format);
        let [a, b, c] = [0, 1, 2].map(|at| context.read(t, operands[at]));
        let mut exact = t.fma(format, a, b, c);
        if intrinsic == Intrinsic::FMulAdd {
            let product =
                self.maybe_flush(context.at(context.lane + PRODUCT_INDEX), t.fmul(format, a, b));
            let (fused, apart) = (exact, t.fadd(format, context.flush_input(t, product), c));
            exact = self.choose(ChoiceKind::Fuse, context.lane, 1, fused, |choice| {
                t.ite(t.bit(choice, 0), fused, apart)
            });
        }
        self.arithmetic(context, operands, exact)
    }

    fn float_extreme(
        &mut self,
        intrinsic: Intrinsic,
        context: Context,
        left: Lane,
        right: Lane,
    ) -> Lane {
        use Intrinsic::*;
        let (t, format) = (self.t, context.format);
        let (a, b) = (context.read(t, left), context.read(t, right));
        let (a, b) = (a.min(b), a.max(b));
        let (a_nan, b_nan, nan) =
            (t.float_is_nan(format, a), t.float_is_nan(format, b), t.constant(format.nan()));
        let equal = t.float_eq(format, a, b);
        let a_is_less = t.or(t.float_lt(format, a, b), t.and(equal, t.sign_bit(a)));
        let ordered = if matches!(intrinsic, MinNum | Minimum | MinimumNum) {
            t.ite(a_is_less, a, b)
        } else {
            t.ite(a_is_less, b, a)
        };
        let skipping_nan = |ordered| t.ite(a_nan, t.ite(b_nan, nan, b), t.ite(b_nan, a, ordered));
        let exact = match intrinsic {
            Minimum | Maximum => t.ite(t.or(a_nan, b_nan), nan, ordered),
            MinimumNum | MaximumNum => skipping_nan(ordered),
            _ => {
                let signals = |lane: Lane| {
                    t.and(
                        t.float_is_nan(format, lane.loose_number),
                        t.not(is_quiet(t, format, lane.bits)),
                    )
                };
                let lenient = self.is_relaxed(Caveat::OrderedZeros);
                self.choose(ChoiceKind::Result, context.lane, 1, ordered, |choice| {
                    let choice = t.bit(choice, 0);
                    let ordered =
                        if lenient { t.ite(equal, t.ite(choice, a, b), ordered) } else { ordered };
                    t.ite(
                        t.and(choice, t.or(signals(left), signals(right))),
                        nan,
                        skipping_nan(ordered),
                    )
                })
            }
        };
        self.arithmetic(context, &[left, right], exact)
    }
}

//! Other ways to compute `pow` and its kin, which the source takes where the target makes no such call.

use lockstep_ir::{FastMath, FloatOp, Intrinsic};
use lockstep_term::{FloatFormat, Op, Term, Terms};

use super::Evaluator;
use super::float::Context;
use crate::value::{Lane, any_poison};

/// Any exponent below this is an `i32`, and its half is a number.
const GREATEST_EXPONENT: f64 = 1e9;

/// The value of a constant that a `double` holds exactly.
fn constant(t: &Terms, format: FloatFormat, lane: Lane) -> Option<f64> {
    let is_known = t.is_const(lane.bits) && format != FloatFormat::Quad;
    let wide = is_known.then(|| t.fconvert(format, FloatFormat::Double, lane.bits))?;
    t.as_u64(wide).map(f64::from_bits).filter(|it| it.is_finite())
}

fn lane_of(t: &Terms, format: FloatFormat, value: f64) -> Lane {
    Lane::defined(t.fconvert(FloatFormat::Double, format, t.bv(64, value.to_bits().into())))
}

/// The `i32` from which a number was converted.
fn integer(t: &Terms, format: FloatFormat, lane: Lane) -> Option<Term> {
    [(true, 32), (false, 31)].into_iter().find_map(|(signed, widest)| {
        let conversion = Op::Float(lockstep_term::FloatOp::FromInt { signed }, format);
        let [bits] = t.matches(lane.number, conversion).filter(|it| t.width(it[0]) <= widest)?;
        Some(if signed { t.sext(bits, 32) } else { t.zext(bits, 32) })
    })
}

impl Evaluator<'_, '_> {
    pub(super) fn by_identity(
        &mut self,
        function: Intrinsic,
        context: Context,
        operands: &[Lane],
    ) -> Option<Lane> {
        let (t, format) = (self.t, context.format);
        let (x, y) = (operands[0], operands[operands.len() - 1]);
        if context.may_flush() || function == Intrinsic::Powi {
            return None;
        }
        let exact = match (constant(t, format, x), constant(t, format, y)) {
            (Some(x), Some(y)) if format.width() >= 32 => {
                lane_of(t, format, function.evaluate(x, y)).bits
            }
            _ if function == Intrinsic::Exp2 => {
                t.fscale(format, lane_of(t, format, 1.0).bits, integer(t, format, x)?)
            }
            (base, exponent) if function == Intrinsic::Pow => {
                let lane = match (base, exponent) {
                    (Some(base), _) => self.power_of_constant(context, base, y),
                    (_, Some(exponent)) => self.constant_power(context, x, exponent),
                    _ => None,
                };
                let lane =
                    lane.or_else(|| self.power_of_exponential(context, x, y)).or_else(|| {
                        let count =
                            Lane::defined(integer(t, format, y).filter(|_| context.flags.afn)?);
                        Some(self.transcendental(Intrinsic::Powi, context, &[x, count]))
                    });
                return Some(lane?.poison_if(t, any_poison(t, operands)));
            }
            _ => return None,
        };
        Some(self.arithmetic(context, operands, exact))
    }

    fn product_within(&mut self, context: Context, left: Lane, right: Lane) -> Lane {
        let may_overflow = self.t.bool(context.flags.ninf && context.flags.reassoc);
        self.note(lockstep_model::Caveat::Regrouping, may_overflow);
        self.float_binary(FloatOp::FMul, context, left, right)
    }

    fn target_calls(&self, function: Intrinsic) -> bool {
        self.other
            .is_some_and(|it| it.ledger.function_values.iter().any(|it| it.function == function))
    }

    fn power_of_constant(&mut self, context: Context, base: f64, exponent: Lane) -> Option<Lane> {
        let logarithm = Intrinsic::Log2.evaluate(base, 0.0);
        let is_exact = base.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
        let (function, exponent) = match base {
            ..=0.0 | 1.0 => return None,
            2.0 => (Intrinsic::Exp2, exponent),
            10.0 if self.target_calls(Intrinsic::Exp10) => (Intrinsic::Exp10, exponent),
            _ if self.target_calls(Intrinsic::Exp2)
                && (is_exact || context.flags.afn && context.flags.nnan) =>
            {
                let factor = lane_of(self.t, context.format, logarithm);
                let flags = context.flags;
                // The product may overflow where the power does not, which only `reassoc` lets be poison.
                let ninf = flags.ninf && (flags.reassoc || logarithm.abs() <= 1.0);
                let context = context.with_flags(FastMath { ninf, ..flags });
                let product = self.product_within(context, exponent, factor);
                return Some(self.transcendental(Intrinsic::Exp2, context, &[product]));
            }
            _ => return None,
        };
        Some(self.transcendental(function, context, &[exponent]))
    }

    fn constant_power(&mut self, context: Context, base: Lane, exponent: f64) -> Option<Lane> {
        let (t, format, flags) = (self.t, context.format, context.flags);
        let root = t.fsqrt(format, base.number);
        if exponent == 0.5 {
            // Unlike the root, the power of −0 is +0, and that of −∞ is +∞.
            let infinity = t.constant(format.infinity());
            self.record_float_operation(context, root, Term::FALSE);
            let root = if flags.nsz {
                root
            } else {
                t.ite(t.float_is_zero(format, base.number), t.zero(format.width()), root)
            };
            let is_least = t.and(t.bool(!flags.ninf), t.eq(base.number, t.fneg(infinity)));
            return Some(self.arithmetic(context, &[base], t.ite(is_least, infinity, root)));
        }
        let whole = exponent.floor();
        if !flags.afn || !self.target_calls(Intrinsic::Powi) || whole.abs() > GREATEST_EXPONENT {
            return None;
        }
        let count = Lane::defined(t.bv_signed(32, (whole as i32).into()));
        let power = self.transcendental(Intrinsic::Powi, context, &[base, count]);
        match exponent - whole {
            0.0 => Some(power),
            0.5 if flags.nsz && flags.ninf && flags.reassoc => {
                self.note(lockstep_model::Caveat::Regrouping, Term::TRUE);
                let root = self.arithmetic(context, &[base], root);
                Some(self.float_binary(FloatOp::FMul, context, power, root))
            }
            _ => None,
        }
    }

    fn power_of_exponential(
        &mut self,
        context: Context,
        base: Lane,
        exponent: Lane,
    ) -> Option<Lane> {
        let is_fast = |it: FastMath| it.reassoc && it.afn && it.nnan && it.ninf;
        let mut inner =
            self.ledger.function_values.iter().filter(|it| it.exact == base.loose_number);
        let first = inner
            .clone()
            .next()
            .filter(|it| matches!(it.function, Intrinsic::Exp | Intrinsic::Exp2))?;
        let (function, operand) = (first.function, first.operand);
        (is_fast(context.flags) && inner.all(|it| it.flags == context.flags)).then(|| {
            let product =
                self.product_within(context, Lane { poison: base.poison, ..operand }, exponent);
            self.transcendental(function, context, &[product])
        })
    }
}

//! Constrained arithmetic. A directed mode gives the nearest result, or its neighbour on the side of the exact one.

use lockstep_ir::{Constrained, FloatOp, Instruction, RoundingMode};
use lockstep_term::{FloatFormat, Term, Terms};

use super::Evaluator;
use super::float::with_sign;
use crate::settings::Result;
use crate::value::{Lane, Value};

/// The result in the mode at this position of `RoundingMode::ALL`, given the `nearest` one.
pub(super) fn rounded(
    t: &Terms,
    format: FloatFormat,
    op: FloatOp,
    [a, b]: [Term; 2],
    nearest: Term,
    mode: Term,
) -> Term {
    let [is_nearest, toward_zero, upward, downward] =
        RoundingMode::ALL.map(|it| t.eq(mode, t.bv(2, it as u128)));
    if is_nearest == Term::TRUE {
        return nearest;
    }
    let is_sum = matches!(op, FloatOp::FAdd | FloatOp::FSub);
    let b = if op == FloatOp::FSub { t.fneg(b) } else { b };
    let is_finite = |number| t.ult(t.fabs(number), t.constant(format.infinity()));
    let is_regular = |number| t.and(is_finite(number), t.not(t.float_is_zero(format, number)));
    let may_be_inexact = t.and(is_regular(a), is_regular(b));
    let (is_below, is_above) = match op {
        // The difference between a sum and its larger operand is exact.
        _ if is_sum => {
            let a_is_larger = t.ult(t.fabs(b), t.fabs(a));
            let (large, small) = (t.ite(a_is_larger, a, b), t.ite(a_is_larger, b, a));
            let added = t.fsub(format, nearest, large);
            (t.float_lt(format, small, added), t.float_lt(format, added, small))
        }
        // A residue keeps its sign even where it rounds to zero, and an exact zero is positive.
        FloatOp::FMul => {
            let exceeds = |factor, product| t.sign_bit(t.fma(format, factor, b, t.fneg(product)));
            (exceeds(a, nearest), exceeds(t.fneg(a), t.fneg(nearest)))
        }
        _ => {
            let (dividend, divisor) = (t.ite(t.sign_bit(b), t.fneg(a), a), t.fabs(b));
            let exceeds =
                |quotient, dividend| t.sign_bit(t.fma(format, t.fneg(quotient), divisor, dividend));
            (exceeds(nearest, dividend), exceeds(t.fneg(nearest), t.fneg(dividend)))
        }
    };
    let is_negative = t.sign_bit(nearest);
    let steps_down = t.and_all([
        may_be_inexact,
        is_below,
        t.or(downward, t.and(toward_zero, t.not(is_negative))),
    ]);
    let steps_up =
        t.and_all([may_be_inexact, is_above, t.or(upward, t.and(toward_zero, is_negative))]);
    let one = t.bv(format.width(), 1);
    let neighbour = t.ite(t.eq(steps_up, is_negative), t.sub(nearest, one), t.add(nearest, one));
    let cancels = t.and_all([t.bool(is_sum), downward, t.float_is_zero(format, nearest)]);
    let exact = t.ite(cancels, with_sign(t, nearest, t.or(t.sign_bit(a), t.sign_bit(b))), nearest);
    t.ite(t.or(steps_down, steps_up), neighbour, exact)
}

impl Evaluator<'_, '_> {
    pub fn constrained_arithmetic(
        &mut self,
        constrained: Constrained,
        instruction: &Instruction,
        values: &[Value],
    ) -> Result<Vec<Lane>> {
        let (t, in_force) = (self.t, self.world.rounding);
        let mode = constrained.rounding.map_or(in_force, |mode| t.bv(2, mode as u128));
        self.undefined_if(t.ne(mode, in_force));
        if !constrained.ignores_exceptions {
            self.note(lockstep_model::Caveat::FloatExceptions, Term::TRUE);
        }
        let mut context = self.float_context(&instruction.ty, instruction.flags.fast_math)?;
        context.rounding = Some(mode);
        Ok(self.lanewise(&instruction.ty, values, |this, lane, x| {
            this.float_binary(constrained.op, context.at(lane), x[0], x[1])
        }))
    }
}

#[cfg(test)]
mod tests {
    use rustc_apfloat::ieee::Half;
    use rustc_apfloat::{Float, Round};

    use super::*;

    #[test]
    fn directed_rounding_agrees_with_apfloat() {
        let (t, format, mut rng) = (Terms::new(), FloatFormat::Half, fastrand::Rng::with_seed(1));
        let edges = [0, 1, 0x3ff, 0x400, 0x3c00, 0x3c01, 0x7bff, 0x7c00];
        let mut number = || match rng.bool() {
            true => edges[rng.usize(..edges.len())] | rng.u128(..2) << 15,
            false => rng.u128(..1 << 16),
        };
        for _ in 0..3000 {
            let bits = [number(), number()];
            let ([x, y], [a, b]) = (bits.map(Half::from_bits), bits.map(|it| t.bv(16, it)));
            for (round, mode) in [Round::TowardZero, Round::TowardPositive, Round::TowardNegative]
                .into_iter()
                .zip(1..)
            {
                for (op, nearest, right) in [
                    (FloatOp::FAdd, t.fadd(format, a, b), x.add_r(y, round)),
                    (FloatOp::FSub, t.fsub(format, a, b), x.sub_r(y, round)),
                    (FloatOp::FMul, t.fmul(format, a, b), x.mul_r(y, round)),
                    (FloatOp::FDiv, t.fdiv(format, a, b), x.div_r(y, round)),
                ] {
                    let found = rounded(&t, format, op, [a, b], nearest, t.bv(2, mode));
                    let right = if right.value.is_nan() {
                        nearest
                    } else {
                        t.bv(16, right.value.to_bits())
                    };
                    assert_eq!(found, right, "{op:?} {round:?} {bits:x?}");
                }
            }
        }
    }
}

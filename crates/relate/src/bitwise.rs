//! Operations that have no arithmetic meaning, as bit-vector terms.

use lockstep_ir::{FloatOp, FloatPredicate};
use lockstep_term::{FloatFormat, Rounding, Term, Terms};

#[derive(Clone, Copy)]
pub enum Bitwise {
    Float(FloatOp, FloatFormat),
    Compare(FloatPredicate, FloatFormat),
    Negate,
    Magnitude,
    Sqrt(FloatFormat),
    Round(Rounding, FloatFormat),
    Convert { from: FloatFormat, to: FloatFormat },
    FromInt { signed: bool, to: FloatFormat },
    ToInt { from: FloatFormat, signed: bool, bits: u32 },
    FitsInt { from: FloatFormat, signed: bool, bits: u32 },
    Popcount,
    LeadingZeros,
    TrailingZeros,
    SwapBytes,
}

impl Bitwise {
    /// The result, which is one bit for a truth value.
    pub fn apply(self, t: &Terms, operands: &[Term]) -> Term {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        match self {
            Self::Float(FloatOp::FAdd, format) => t.fadd(format, a, b),
            Self::Float(FloatOp::FSub, format) => t.fsub(format, a, b),
            Self::Float(FloatOp::FMul, format) => t.fmul(format, a, b),
            Self::Float(FloatOp::FDiv, format) => t.fdiv(format, a, b),
            Self::Float(FloatOp::FRem, format) => t.frem(format, a, b),
            Self::Compare(predicate, format) => {
                let cases = [
                    t.float_eq(format, a, b),
                    t.float_lt(format, b, a),
                    t.float_lt(format, a, b),
                    t.not(t.float_ordered(format, a, b)),
                ];
                let accepted = (0..4).filter(|bit| predicate as u8 >> bit & 1 == 1);
                t.bool_to_bv(t.or_all(accepted.map(|bit| cases[bit])))
            }
            Self::Negate => t.fneg(a),
            Self::Magnitude => t.fabs(a),
            Self::Sqrt(format) => t.fsqrt(format, a),
            Self::Round(mode, format) => t.fround(format, mode, a),
            Self::Convert { from, to } => t.fconvert(from, to, a),
            Self::FromInt { signed, to } => t.int_to_float(to, signed, a),
            Self::ToInt { from, signed, bits } => t.float_to_int(from, signed, bits, a),
            Self::FitsInt { from, signed, bits } => {
                t.bool_to_bv(t.float_fits_int(from, signed, bits, a))
            }
            Self::Popcount => t.popcount(a),
            Self::LeadingZeros => t.clz(a),
            Self::TrailingZeros => t.ctz(a),
            Self::SwapBytes => {
                t.concat_all((0..t.width(a) / 8).map(|byte| t.extract(a, byte * 8 + 7, byte * 8)))
            }
        }
    }
}

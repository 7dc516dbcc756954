//! Floating point as operators on bit patterns.
//!
//! Results round to nearest, ties to even, and every NaN result is the format's one positive quiet NaN.

use crate::{Bv, Op, Sort, Term, Terms};

/// An IEEE 754 binary format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatFormat {
    Half,
    BFloat,
    Single,
    Double,
    Quad,
}

/// How to round to an integral value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    NearestEven,
    NearestAway,
    Up,
    Down,
    TowardZero,
}

/// A floating-point operator. The format beside it in [`Op::Float`] is that of its floating-point operands, or for
/// `FromInt` of its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Mul,
    Div,
    /// C's `fmod`.
    Rem,
    Fma,
    Sqrt,
    Round(Rounding),
    /// Conversion to this format.
    Convert(FloatFormat),
    FromInt {
        signed: bool,
    },
    /// Rounds toward zero, and gives 0 where the result does not fit.
    ToInt {
        signed: bool,
        width: u32,
    },
    /// Multiplies by two to the power of a signed integer of any width.
    Scale,
}

impl FloatFormat {
    pub const ALL: [FloatFormat; 5] =
        [Self::Half, Self::BFloat, Self::Single, Self::Double, Self::Quad];

    pub fn exponent_bits(self) -> u32 {
        match self {
            Self::Half => 5,
            Self::BFloat | Self::Single => 8,
            Self::Double => 11,
            Self::Quad => 15,
        }
    }

    /// The stored bits of the significand, without the hidden one.
    pub fn fraction_bits(self) -> u32 {
        self.width() - 1 - self.exponent_bits()
    }

    pub fn width(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Single => 32,
            Self::Double => 64,
            Self::Quad => 128,
        }
    }

    /// The exponent's bias, which is also the largest exponent of a finite number.
    pub fn bias(self) -> i32 {
        (1 << (self.exponent_bits() - 1)) - 1
    }

    pub fn infinity(self) -> Bv {
        Bv::new(self.width(), ((1 << self.exponent_bits()) - 1) << self.fraction_bits())
    }

    /// The positive quiet NaN with no payload.
    pub fn nan(self) -> Bv {
        self.infinity().or(&Bv::power_of_two(self.width(), self.fraction_bits() - 1))
    }

    /// Two to a power in the normal range or above it, where it is infinity.
    pub fn power_of_two(self, exponent: i32) -> Bv {
        let biased = exponent.min(self.bias() + 1) + self.bias();
        Bv::new(self.width(), (biased as u128) << self.fraction_bits())
    }

    /// The least magnitudes of a positive and of a negative number that do not fit the integer type.
    pub(crate) fn int_limits(self, signed: bool, width: u32) -> [Bv; 2] {
        if !signed {
            return [self.power_of_two(width as i32), self.power_of_two(0)];
        }
        let limit = self.power_of_two(width as i32 - 1);
        let one_more = limit
            .add(&Bv::power_of_two(self.width(), self.fraction_bits().saturating_sub(width - 1)));
        [limit, one_more.min(self.infinity())]
    }
}

impl FloatOp {
    pub(crate) fn result_sort(self, format: FloatFormat, operands: &[Sort]) -> Option<Sort> {
        let float = Sort::BitVec(format.width());
        let (fits, result) = match self {
            Self::Add | Self::Mul | Self::Div | Self::Rem => (operands == [float; 2], float),
            Self::Fma => (operands == [float; 3], float),
            Self::Sqrt | Self::Round(_) => (operands == [float], float),
            Self::Convert(to) => (operands == [float], Sort::BitVec(to.width())),
            Self::FromInt { .. } => (matches!(operands, [Sort::BitVec(_)]), float),
            Self::ToInt { width, .. } => (operands == [float], Sort::BitVec(width)),
            Self::Scale => (matches!(operands, &[first, Sort::BitVec(_)] if first == float), float),
        };
        fits.then_some(result)
    }
}

impl Terms {
    pub fn fadd(&self, format: FloatFormat, a: Term, b: Term) -> Term {
        self.make(Op::Float(FloatOp::Add, format), &[a, b])
    }

    pub fn fsub(&self, format: FloatFormat, a: Term, b: Term) -> Term {
        self.fadd(format, a, self.fneg(b))
    }

    pub fn fmul(&self, format: FloatFormat, a: Term, b: Term) -> Term {
        self.make(Op::Float(FloatOp::Mul, format), &[a, b])
    }

    pub fn fdiv(&self, format: FloatFormat, a: Term, b: Term) -> Term {
        self.make(Op::Float(FloatOp::Div, format), &[a, b])
    }

    /// C's `fmod`.
    pub fn frem(&self, format: FloatFormat, a: Term, b: Term) -> Term {
        self.make(Op::Float(FloatOp::Rem, format), &[a, b])
    }

    /// `a * b + c`, rounded once.
    pub fn fma(&self, format: FloatFormat, a: Term, b: Term, c: Term) -> Term {
        self.make(Op::Float(FloatOp::Fma, format), &[a, b, c])
    }

    pub fn fsqrt(&self, format: FloatFormat, a: Term) -> Term {
        self.make(Op::Float(FloatOp::Sqrt, format), &[a])
    }

    /// Rounds to an integral value of the same format.
    pub fn fround(&self, format: FloatFormat, mode: Rounding, a: Term) -> Term {
        self.make(Op::Float(FloatOp::Round(mode), format), &[a])
    }

    pub fn fconvert(&self, from: FloatFormat, to: FloatFormat, a: Term) -> Term {
        self.make(Op::Float(FloatOp::Convert(to), from), &[a])
    }

    /// `a` times two to the power of `exponent`, a signed integer of any width.
    pub fn fscale(&self, format: FloatFormat, a: Term, exponent: Term) -> Term {
        self.make(Op::Float(FloatOp::Scale, format), &[a, exponent])
    }

    pub fn int_to_float(&self, format: FloatFormat, signed: bool, a: Term) -> Term {
        self.make(Op::Float(FloatOp::FromInt { signed }, format), &[a])
    }

    /// Rounds toward zero, and gives 0 where [`Terms::float_fits_int`] is false.
    pub fn float_to_int(&self, format: FloatFormat, signed: bool, width: u32, a: Term) -> Term {
        self.make(Op::Float(FloatOp::ToInt { signed, width }, format), &[a])
    }

    /// Whether the number is finite and, rounded toward zero, in the integer type's range.
    pub fn float_fits_int(&self, format: FloatFormat, signed: bool, width: u32, a: Term) -> Term {
        let [positive_limit, negative_limit] = format.int_limits(signed, width);
        let below = |limit: Bv| self.ult(self.magnitude(a), self.magnitude(self.constant(limit)));
        self.ite(self.sign_bit(a), below(negative_limit), below(positive_limit))
    }

    /// Flips the sign bit, of a NaN too.
    pub fn fneg(&self, a: Term) -> Term {
        let sign = self.width(a) - 1;
        self.concat(self.bv_not(self.extract(a, sign, sign)), self.magnitude(a))
    }

    /// Clears the sign bit, of a NaN too.
    pub fn fabs(&self, a: Term) -> Term {
        self.concat(self.zero(1), self.magnitude(a))
    }

    /// All but the sign bit.
    pub(crate) fn magnitude(&self, a: Term) -> Term {
        self.trunc(a, self.width(a) - 1)
    }

    pub fn float_is_nan(&self, format: FloatFormat, a: Term) -> Term {
        self.ult(self.magnitude(self.constant(format.infinity())), self.magnitude(a))
    }

    pub fn float_is_inf(&self, format: FloatFormat, a: Term) -> Term {
        self.eq(self.magnitude(self.constant(format.infinity())), self.magnitude(a))
    }

    pub fn float_is_zero(&self, format: FloatFormat, a: Term) -> Term {
        self.eq(self.zero(format.width() - 1), self.magnitude(a))
    }

    pub fn float_is_subnormal(&self, format: FloatFormat, a: Term) -> Term {
        let exponent = self.extract(a, format.width() - 2, format.fraction_bits());
        self.and(self.is_zero(exponent), self.not(self.float_is_zero(format, a)))
    }

    /// Whether the sign bit is set, on a zero or a NaN too.
    pub fn float_is_negative(&self, format: FloatFormat, a: Term) -> Term {
        self.bit(a, format.width() - 1)
    }

    /// Whether neither operand is a NaN.
    pub fn float_ordered(&self, format: FloatFormat, a: Term, b: Term) -> Term {
        self.and(self.not(self.float_is_nan(format, a)), self.not(self.float_is_nan(format, b)))
    }

    fn both_zero(&self, format: FloatFormat, a: Term, b: Term) -> Term {
        self.and(self.float_is_zero(format, a), self.float_is_zero(format, b))
    }

    /// Ordered and equal.
    pub fn float_eq(&self, format: FloatFormat, a: Term, b: Term) -> Term {
        self.and(
            self.float_ordered(format, a, b),
            self.or(self.eq(a, b), self.both_zero(format, a, b)),
        )
    }

    /// Ordered and less.
    pub fn float_lt(&self, format: FloatFormat, a: Term, b: Term) -> Term {
        self.and(self.float_ordered(format, a, b), self.less_if_ordered(format, a, b))
    }

    /// Ordered and less or equal.
    pub fn float_le(&self, format: FloatFormat, a: Term, b: Term) -> Term {
        self.and(self.float_ordered(format, a, b), self.not(self.less_if_ordered(format, b, a)))
    }

    fn less_if_ordered(&self, format: FloatFormat, a: Term, b: Term) -> Term {
        let (size_a, size_b) = (self.magnitude(a), self.magnitude(b));
        let from_negative = self.ite(
            self.sign_bit(b),
            self.ult(size_b, size_a),
            self.not(self.both_zero(format, a, b)),
        );
        let from_positive = self.and(self.not(self.sign_bit(b)), self.ult(size_a, size_b));
        self.ite(self.sign_bit(a), from_negative, from_positive)
    }
}

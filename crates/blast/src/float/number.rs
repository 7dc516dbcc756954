//! Unpacking and rounding.

use lockstep_term::{FloatFormat, Term, Terms};

/// The positive number `significand * 2^(exponent - width + 1)`: the exponent is signed and is that of the top bit.
#[derive(Clone, Copy)]
pub(super) struct Number {
    pub exponent: Term,
    pub significand: Term,
}

/// Builds terms about one format.
#[derive(Clone, Copy)]
pub(super) struct Floats<'a> {
    pub t: &'a Terms,
    pub format: FloatFormat,
}

/// What kind of number a bit pattern is.
pub(super) struct Class {
    pub sign: Term,
    pub magnitude: Term,
    pub nan: Term,
    pub inf: Term,
    pub zero: Term,
}

impl Floats<'_> {
    pub fn precision(self) -> u32 {
        self.format.fraction_bits() + 1
    }

    /// A width that holds the exponent of any product or quotient.
    pub fn exponent_width(self) -> u32 {
        self.format.exponent_bits() + 3
    }

    /// All but the sign bit.
    pub fn magnitude(self, bits: Term) -> Term {
        self.t.trunc(bits, self.format.width() - 1)
    }

    pub fn classify(self, bits: Term) -> Class {
        let Floats { t, format } = self;
        let (nan, inf, zero) = (
            t.float_is_nan(format, bits),
            t.float_is_inf(format, bits),
            t.float_is_zero(format, bits),
        );
        Class { sign: t.sign_bit(bits), magnitude: self.magnitude(bits), nan, inf, zero }
    }

    pub fn zero(self) -> Term {
        self.t.zero(self.format.width() - 1)
    }

    pub fn one(self) -> Term {
        self.magnitude(self.t.constant(self.format.power_of_two(0)))
    }

    pub fn infinity(self) -> Term {
        self.magnitude(self.t.constant(self.format.infinity()))
    }

    /// NaN if `nan`, else the magnitude of the first case that holds, else `otherwise`, under the sign.
    pub fn pack(self, nan: Term, sign: Term, cases: &[(Term, Term)], otherwise: Term) -> Term {
        let t = self.t;
        let magnitude = cases
            .iter()
            .rfold(otherwise, |rest, &(condition, value)| t.ite(condition, value, rest));
        t.ite(nan, t.constant(self.format.nan()), t.concat(t.bool_to_bv(sign), magnitude))
    }

    pub fn offset(self, exponent: Term, by: i32) -> Term {
        self.t.add(exponent, self.t.bv_signed(self.t.width(exponent), by.into()))
    }

    /// A subnormal keeps its leading zeros.
    pub fn unpack(self, magnitude: Term) -> Number {
        let Floats { t, format } = self;
        let field = t.extract(magnitude, format.width() - 2, format.fraction_bits());
        let subnormal = t.is_zero(field);
        let biased = t.ite(subnormal, t.bv(format.exponent_bits(), 1), field);
        Number {
            exponent: self.offset(t.zext(biased, self.exponent_width()), -format.bias()),
            significand: t
                .concat(t.bool_to_bv(t.not(subnormal)), t.trunc(magnitude, format.fraction_bits())),
        }
    }

    pub fn unpack_normal(self, magnitude: Term) -> Number {
        self.normalise(self.unpack(magnitude), self.precision())
    }

    /// Moves the first one, which is among the top `reach` bits, to the top.
    pub fn normalise(self, Number { exponent, mut significand }: Number, reach: u32) -> Number {
        let (t, width) = (self.t, self.t.width(significand));
        let mut count = t.zero(1);
        for stage in (0..reach.next_power_of_two().ilog2()).rev() {
            let step = 1 << stage;
            let empty = t.is_zero(t.extract(significand, width - 1, width - step));
            significand = t.ite(
                empty,
                t.concat(t.trunc(significand, width - step), t.zero(step)),
                significand,
            );
            count = t.concat(count, t.bool_to_bv(empty));
        }
        Number {
            exponent: t.sub(exponent, t.zext(count, t.width(exponent))),
            significand: t.concat(t.ones(1), t.trunc(significand, width - 1)),
        }
    }

    /// Pads on the right, or folds the excess bits into the last one.
    pub fn resize(self, significand: Term, width: u32) -> Term {
        let (t, from) = (self.t, self.t.width(significand));
        if from < width {
            return t.concat(significand, t.zero(width - from));
        }
        let inexact = t.not(t.is_zero(t.trunc(significand, from - width + 1)));
        t.concat(t.extract(significand, from - 1, from - width + 1), t.bool_to_bv(inexact))
    }

    /// Shifts right by an unsigned amount, and folds what is lost into the last bit.
    pub fn shift_sticky(self, mut bits: Term, amount: Term) -> Term {
        let (t, width) = (self.t, self.t.width(bits));
        let stages = width.next_power_of_two().ilog2().min(t.width(amount) - 1);
        let too_far = t.not(t.is_zero(t.extract(amount, t.width(amount) - 1, stages)));
        for stage in 0..stages {
            let shifted = self.resize(t.concat(t.zero(1 << stage), bits), width);
            bits = t.ite(t.or(t.bit(amount, stage), too_far), shifted, bits);
        }
        bits
    }

    /// The magnitude nearest to a normalised number, ties to even.
    pub fn round(self, Number { exponent, significand }: Number) -> Term {
        let Floats { t, format } = self;
        let (precision, width) = (self.precision(), t.width(exponent).max(self.exponent_width()));
        let exponent = t.sext(exponent, width);
        let (least, greatest) = (
            t.bv_signed(width, (1 - format.bias()).into()),
            t.bv_signed(width, format.bias().into()),
        );
        let (subnormal, bits) = (t.slt(exponent, least), self.resize(significand, precision + 2));
        let bits = t.ite(subnormal, self.shift_sticky(bits, t.sub(least, exponent)), bits);
        let field = t.trunc(self.offset(exponent, format.bias()), format.exponent_bits());
        let field = t.ite(subnormal, t.zero(format.exponent_bits()), field);
        let up = t.and(t.bit(bits, 1), t.or(t.bit(bits, 0), t.bit(bits, 2)));
        // A carry out of the fraction moves into the exponent, which is right for subnormals and infinity too.
        let rounded = t.add(
            t.concat(field, t.extract(bits, precision, 2)),
            t.zext(t.bool_to_bv(up), format.width() - 1),
        );
        t.ite(t.slt(greatest, exponent), self.infinity(), rounded)
    }
}

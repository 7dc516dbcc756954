//! The operators that need no more than a shifter, and so are always exact.

use lockstep_term::{Bv, FloatFormat, Rounding, Term};

use super::number::{Floats, Number};

impl Floats<'_> {
    /// A function of finite non-zero magnitudes, extended to keep signs, zeros, infinities and NaNs.
    fn map_finite(self, to: Floats, bits: Term, change: impl FnOnce(Number) -> Number) -> Term {
        let a = self.classify(bits);
        let finite = to.round(change(self.unpack_normal(a.magnitude)));
        to.pack(a.nan, a.sign, &[(a.inf, to.infinity()), (a.zero, to.zero())], finite)
    }

    pub fn convert(self, format: FloatFormat, bits: Term) -> Term {
        self.map_finite(Floats { format, ..self }, bits, |number| number)
    }

    pub fn scale(self, bits: Term, by: Term) -> Term {
        let (t, width) = (self.t, self.exponent_width());
        let by = t.sext(by, t.width(by).max(width));
        let fits = t.eq(t.sext(t.trunc(by, width), t.width(by)), by);
        let limit = t.ite(
            t.sign_bit(by),
            t.constant(Bv::signed_min(width)),
            t.constant(Bv::signed_max(width)),
        );
        let by = t.sext(t.ite(fits, t.trunc(by, width), limit), width + 2);
        self.map_finite(self, bits, |number| Number {
            exponent: t.add(t.sext(number.exponent, width + 2), by),
            ..number
        })
    }

    pub fn of_int(self, signed: bool, integer: Term) -> Term {
        let t = self.t;
        let sign = if signed { t.sign_bit(integer) } else { Term::FALSE };
        let size = t.ite(sign, t.neg(integer), integer);
        let needed =
            t.bounds(integer).map(|it| if signed { it.signed_bits() } else { it.unsigned_bits() });
        let width = needed.unwrap_or(t.width(size)).max(2);
        let number = Number {
            exponent: t.bv(width.ilog2() + 3, (width - 1).into()),
            significand: t.zext(size, width),
        };
        self.pack(
            Term::FALSE,
            sign,
            &[(t.is_zero(integer), self.zero())],
            self.round(self.normalise(number, width)),
        )
    }

    pub fn to_int(self, signed: bool, width: u32, bits: Term) -> Term {
        let t = self.t;
        let Number { exponent, significand } = self.unpack(self.magnitude(bits));
        let wide = width.max(self.precision()).max(self.exponent_width()) + 1;
        let amount = t.sub(t.bv(wide, (wide - 1).into()), t.sext(exponent, wide));
        let size = t.trunc(t.lshr(self.resize(significand, wide), amount), width);
        let value = if signed { t.ite(t.sign_bit(bits), t.neg(size), size) } else { size };
        t.ite(t.float_fits_int(self.format, signed, width, bits), value, t.zero(width))
    }

    pub fn round_to_integral(self, mode: Rounding, bits: Term) -> Term {
        let Floats { t, format } = self;
        let (a, width) = (self.classify(bits), format.width() - 1);
        let (one, half) = (t.bv(width, 1), self.magnitude(t.constant(format.power_of_two(-1))));
        let exponent =
            self.offset(t.extract(bits, width - 1, format.fraction_bits()), -format.bias());
        // The bits below the point, for a number of at least one.
        let fraction =
            t.lshr(t.zext(t.ones(format.fraction_bits()), width), t.zext(exponent, width));
        let (below_half, unit) = (t.lshr(fraction, one), t.add(fraction, one));
        let away_if = |away: Term| (t.ite(away, fraction, self.zero()), t.and(away, t.not(a.zero)));
        let (increment, small_goes_to_one) = match mode {
            Rounding::NearestEven => {
                let even = t.is_zero(t.bv_and(a.magnitude, unit));
                (t.ite(even, below_half, t.lshr(unit, one)), t.ult(half, a.magnitude))
            }
            Rounding::NearestAway => (t.lshr(unit, one), t.ule(half, a.magnitude)),
            Rounding::Up => away_if(t.not(a.sign)),
            Rounding::Down => away_if(a.sign),
            Rounding::TowardZero => away_if(Term::FALSE),
        };
        let small =
            (t.ult(a.magnitude, self.one()), t.ite(small_goes_to_one, self.one(), self.zero()));
        self.pack(
            a.nan,
            a.sign,
            &[small],
            t.bv_and(t.add(a.magnitude, increment), t.bv_not(fraction)),
        )
    }
}

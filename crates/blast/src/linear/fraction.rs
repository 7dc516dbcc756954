//! Exact fractions of 128-bit integers. An operation that would overflow gives `None`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fraction {
    numerator: i128,
    /// Positive, and without a factor in common with the numerator.
    denominator: i128,
}

pub fn gcd(a: i128, b: i128) -> i128 {
    let (mut a, mut b) = (a.unsigned_abs(), b.unsigned_abs());
    if a == 0 || b == 0 {
        return (a | b) as i128;
    }
    let twos = (a | b).trailing_zeros();
    (a, b) = (a >> a.trailing_zeros(), b >> b.trailing_zeros());
    while a != b && a != 1 && b != 1 {
        (a, b) = (a.min(b), a.abs_diff(b));
        b >>= b.trailing_zeros();
    }
    (a.min(b) << twos) as i128
}

impl From<i128> for Fraction {
    fn from(numerator: i128) -> Fraction {
        Fraction { numerator, denominator: 1 }
    }
}

impl Fraction {
    pub const ZERO: Fraction = Fraction { numerator: 0, denominator: 1 };

    pub fn is_whole(self) -> bool {
        self.denominator == 1
    }

    pub fn denominator(self) -> i128 {
        self.denominator
    }

    pub fn is_positive(self) -> bool {
        self.numerator > 0
    }

    pub fn floor(self) -> i128 {
        if self.is_whole() { self.numerator } else { self.numerator.div_euclid(self.denominator) }
    }

    pub fn ceiling(self) -> i128 {
        self.floor() + i128::from(!self.is_whole())
    }

    pub fn negated(self) -> Option<Fraction> {
        Some(Fraction { numerator: self.numerator.checked_neg()?, ..self })
    }

    /// For a fraction other than zero.
    pub fn inverse(self) -> Option<Fraction> {
        Some(Fraction {
            numerator: self.denominator * self.numerator.signum(),
            denominator: self.numerator.checked_abs()?,
        })
    }

    pub fn plus(self, other: Fraction) -> Option<Fraction> {
        if self.is_whole() && other.is_whole() {
            return self.numerator.checked_add(other.numerator).map(Fraction::from);
        }
        let common = gcd(self.denominator, other.denominator);
        let (own_scale, other_scale) = (other.denominator / common, self.denominator / common);
        let numerator = (self.numerator.checked_mul(own_scale)?)
            .checked_add(other.numerator.checked_mul(other_scale)?)?;
        let denominator = self.denominator.checked_mul(own_scale)?;
        let common = gcd(numerator, denominator);
        Some(Fraction { numerator: numerator / common, denominator: denominator / common })
    }

    pub fn times(self, other: Fraction) -> Option<Fraction> {
        if self.is_whole() && other.is_whole() {
            return self.numerator.checked_mul(other.numerator).map(Fraction::from);
        }
        let (first, second) =
            (gcd(self.numerator, other.denominator), gcd(other.numerator, self.denominator));
        Some(Fraction {
            numerator: (self.numerator / first).checked_mul(other.numerator / second)?,
            denominator: (self.denominator / second).checked_mul(other.denominator / first)?,
        })
    }
}

//! Bit-vector values.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::{BigInt, BigUint, Sign};
use num_traits::{One, Zero};

/// A bit-vector of fixed width with SMT-LIB's operations. Binary operations need equal widths.
///
/// The order is by width, then by unsigned value.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bv {
    width: u32,
    bits: Bits,
}

/// `Small` exactly when the width is at most 128. No bit is set at or above the width.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Bits {
    Small(u128),
    Big(BigUint),
}

/// The lowest `width` bits set, for a width of at most 128.
pub(crate) fn mask(width: u32) -> u128 {
    u128::MAX.checked_shr(128 - width).unwrap_or(0)
}

fn big_mask(width: u32) -> BigUint {
    (BigUint::one() << width) - 1u8
}

impl Bv {
    /// The value, truncated to the width.
    pub fn new(width: u32, value: u128) -> Bv {
        debug_assert!(width > 0);
        let bits =
            if width <= 128 { Bits::Small(value & mask(width)) } else { Bits::Big(value.into()) };
        Bv { width, bits }
    }

    pub fn from_i128(width: u32, value: i128) -> Bv {
        if width <= 128 {
            Bv::new(width, value as u128)
        } else {
            Bv::new(128, value as u128).sext(width)
        }
    }

    /// The value, truncated to the width.
    pub fn from_biguint(width: u32, value: &BigUint) -> Bv {
        if width > 128 {
            return Bv { width, bits: Bits::Big(value & big_mask(width)) };
        }
        let mut digits = value.iter_u64_digits().map(u128::from);
        Bv::new(width, digits.next().unwrap_or(0) | digits.next().unwrap_or(0) << 64)
    }

    /// The value in two's complement, truncated to the width.
    pub fn from_bigint(width: u32, value: &BigInt) -> Bv {
        let magnitude = Bv::from_biguint(width, value.magnitude());
        if value.sign() == Sign::Minus { magnitude.neg() } else { magnitude }
    }

    /// The value whose bit `i` is `bit(i)`.
    pub fn from_fn(width: u32, mut bit: impl FnMut(u32) -> bool) -> Bv {
        if width <= 128 {
            return Bv::new(width, (0..width).fold(0, |value, i| value | u128::from(bit(i)) << i));
        }
        let mut value = BigUint::zero();
        (0..width).for_each(|i| value.set_bit(i.into(), bit(i)));
        Bv { width, bits: Bits::Big(value) }
    }

    pub fn zero(width: u32) -> Bv {
        Bv::new(width, 0)
    }

    pub fn one(width: u32) -> Bv {
        Bv::new(width, 1)
    }

    pub fn ones(width: u32) -> Bv {
        Bv::zero(width).not()
    }

    /// Only bit `index` set.
    pub fn power_of_two(width: u32, index: u32) -> Bv {
        Bv::one(width).shl_by(index)
    }

    pub fn signed_min(width: u32) -> Bv {
        Bv::power_of_two(width, width - 1)
    }

    pub fn signed_max(width: u32) -> Bv {
        Bv::signed_min(width).not()
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    /// The unsigned value, if it fits.
    pub fn to_u128(&self) -> Option<u128> {
        match &self.bits {
            Bits::Small(value) => Some(*value),
            Bits::Big(value) => value.try_into().ok(),
        }
    }

    /// The unsigned value, if it fits.
    pub fn to_u64(&self) -> Option<u64> {
        self.to_u128()?.try_into().ok()
    }

    /// The signed value, if it fits.
    pub fn to_i128(&self) -> Option<i128> {
        match &self.bits {
            Bits::Small(value) => {
                Some((*value as i128) << (128 - self.width) >> (128 - self.width))
            }
            Bits::Big(_) => self.to_bigint().try_into().ok(),
        }
    }

    /// The unsigned value.
    pub fn to_biguint(&self) -> BigUint {
        match &self.bits {
            Bits::Small(value) => (*value).into(),
            Bits::Big(value) => value.clone(),
        }
    }

    /// The signed value.
    pub fn to_bigint(&self) -> BigInt {
        BigInt::from_biguint(
            if self.is_negative() { Sign::Minus } else { Sign::Plus },
            self.abs().to_biguint(),
        )
    }

    pub fn bit(&self, index: u32) -> bool {
        match &self.bits {
            Bits::Small(value) => index < 128 && value >> index & 1 == 1,
            Bits::Big(value) => value.bit(index.into()),
        }
    }

    pub fn is_zero(&self) -> bool {
        self.to_u128() == Some(0)
    }

    pub fn is_one(&self) -> bool {
        self.to_u128() == Some(1)
    }

    pub fn is_ones(&self) -> bool {
        self.count_ones() == self.width
    }

    pub fn is_negative(&self) -> bool {
        self.bit(self.width - 1)
    }

    /// The exponent, if this is a power of two.
    pub fn exact_log2(&self) -> Option<u32> {
        (self.count_ones() == 1).then(|| self.trailing_zeros())
    }

    pub fn count_ones(&self) -> u32 {
        match &self.bits {
            Bits::Small(value) => value.count_ones(),
            Bits::Big(value) => value.count_ones() as u32,
        }
    }

    pub fn leading_zeros(&self) -> u32 {
        match &self.bits {
            Bits::Small(value) => value.leading_zeros() - (128 - self.width),
            Bits::Big(value) => self.width - value.bits() as u32,
        }
    }

    pub fn trailing_zeros(&self) -> u32 {
        match &self.bits {
            Bits::Small(value) => value.trailing_zeros().min(self.width),
            Bits::Big(value) => value.trailing_zeros().map_or(self.width, |count| count as u32),
        }
    }

    fn combine(
        &self,
        other: &Bv,
        small: impl FnOnce(u128, u128) -> u128,
        big: impl FnOnce(&BigUint, &BigUint) -> BigUint,
    ) -> Bv {
        assert_eq!(self.width, other.width, "operands of different widths");
        match (&self.bits, &other.bits) {
            (Bits::Small(a), Bits::Small(b)) => Bv::new(self.width, small(*a, *b)),
            (Bits::Big(a), Bits::Big(b)) => Bv::from_biguint(self.width, &big(a, b)),
            _ => unreachable!("the width decides the representation"),
        }
    }

    fn map(&self, small: impl FnOnce(u128) -> u128, big: impl FnOnce(&BigUint) -> BigUint) -> Bv {
        self.combine(self, |a, _| small(a), |a, _| big(a))
    }

    pub fn not(&self) -> Bv {
        self.map(|a| !a, |a| a ^ big_mask(self.width))
    }

    pub fn neg(&self) -> Bv {
        self.map(u128::wrapping_neg, |a| (BigUint::one() << self.width) - a)
    }

    pub fn abs(&self) -> Bv {
        if self.is_negative() { self.neg() } else { self.clone() }
    }

    pub fn and(&self, other: &Bv) -> Bv {
        self.combine(other, |a, b| a & b, |a, b| a & b)
    }

    pub fn or(&self, other: &Bv) -> Bv {
        self.combine(other, |a, b| a | b, |a, b| a | b)
    }

    pub fn xor(&self, other: &Bv) -> Bv {
        self.combine(other, |a, b| a ^ b, |a, b| a ^ b)
    }

    pub fn add(&self, other: &Bv) -> Bv {
        self.combine(other, u128::wrapping_add, |a, b| a + b)
    }

    pub fn sub(&self, other: &Bv) -> Bv {
        self.add(&other.neg())
    }

    pub fn mul(&self, other: &Bv) -> Bv {
        self.combine(other, u128::wrapping_mul, |a, b| a * b)
    }

    /// All ones when the divisor is zero.
    pub fn udiv(&self, other: &Bv) -> Bv {
        if other.is_zero() {
            Bv::ones(self.width)
        } else {
            self.combine(other, |a, b| a / b, |a, b| a / b)
        }
    }

    /// The dividend when the divisor is zero.
    pub fn urem(&self, other: &Bv) -> Bv {
        if other.is_zero() { self.clone() } else { self.combine(other, |a, b| a % b, |a, b| a % b) }
    }

    pub fn sdiv(&self, other: &Bv) -> Bv {
        let quotient = self.abs().udiv(&other.abs());
        if self.is_negative() == other.is_negative() { quotient } else { quotient.neg() }
    }

    pub fn srem(&self, other: &Bv) -> Bv {
        let remainder = self.abs().urem(&other.abs());
        if self.is_negative() { remainder.neg() } else { remainder }
    }

    /// The inverse under multiplication, which odd values have.
    pub fn inverse(&self) -> Option<Bv> {
        self.bit(0).then(|| {
            // Each step of Newton's iteration doubles the number of correct bits.
            let two = Bv::new(self.width, 2);
            (0..=self.width.ilog2())
                .fold(self.clone(), |guess, _| guess.mul(&two.sub(&self.mul(&guess))))
        })
    }

    /// The value as a shift amount for its own width: anything larger counts as the width.
    pub fn shift_amount(&self) -> u32 {
        self.to_u128().map_or(self.width, |amount| amount.min(self.width.into()) as u32)
    }

    pub fn shl_by(&self, amount: u32) -> Bv {
        if amount >= self.width {
            Bv::zero(self.width)
        } else {
            self.map(|a| a << amount, |a| a << amount)
        }
    }

    pub fn lshr_by(&self, amount: u32) -> Bv {
        if amount >= self.width {
            Bv::zero(self.width)
        } else {
            self.map(|a| a >> amount, |a| a >> amount)
        }
    }

    pub fn ashr_by(&self, amount: u32) -> Bv {
        if self.is_negative() { self.not().lshr_by(amount).not() } else { self.lshr_by(amount) }
    }

    pub fn ult(&self, other: &Bv) -> bool {
        self.bits < other.bits
    }

    pub fn slt(&self, other: &Bv) -> bool {
        other.is_negative().cmp(&self.is_negative()).then_with(|| self.bits.cmp(&other.bits))
            == Ordering::Less
    }

    /// Extends with zeros, or truncates, to the width.
    pub fn zext(&self, width: u32) -> Bv {
        match &self.bits {
            Bits::Small(value) => Bv::new(width, *value),
            Bits::Big(value) => Bv::from_biguint(width, value),
        }
    }

    /// Extends with the sign, or truncates, to the width.
    pub fn sext(&self, width: u32) -> Bv {
        if self.is_negative() { self.not().zext(width).not() } else { self.zext(width) }
    }

    /// Bits `low` to `high`, both included.
    pub fn extract(&self, high: u32, low: u32) -> Bv {
        self.lshr_by(low).zext(high - low + 1)
    }

    /// This value above `low`.
    pub fn concat(&self, low: &Bv) -> Bv {
        let width = self.width + low.width;
        self.zext(width).shl_by(low.width).or(&low.zext(width))
    }
}

impl From<bool> for Bv {
    fn from(bit: bool) -> Bv {
        Bv::new(1, bit.into())
    }
}

/// The unsigned value in decimal.
impl fmt::Display for Bv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.bits {
            Bits::Small(value) => value.fmt(f),
            Bits::Big(value) => value.fmt(f),
        }
    }
}

impl fmt::Debug for Bv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}:{}", self.to_biguint(), self.width)
    }
}

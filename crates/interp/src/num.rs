//! Mathematical integers that stay off the heap while they fit 128 bits.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Rem, Shl, Shr, Sub};
use std::rc::Rc;

use num_bigint::{BigInt, BigUint};
use num_traits::{Signed, ToPrimitive};

/// `Big` never holds a number that fits `Small`. Bit operations act on two's complement, and division truncates.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Num {
    Small(i128),
    Big(Rc<BigInt>),
}

impl Num {
    pub const ZERO: Num = Num::Small(0);
    pub const ONE: Num = Num::Small(1);

    pub fn power_of_two(exponent: u32) -> Num {
        Num::ONE << exponent
    }

    pub fn max_unsigned(width: u32) -> Num {
        Num::power_of_two(width) - Num::ONE
    }

    pub fn max_signed(width: u32) -> Num {
        Num::max_unsigned(width - 1)
    }

    pub fn min_signed(width: u32) -> Num {
        -Num::power_of_two(width - 1)
    }

    /// The low bits, as an unsigned number.
    pub fn wrap(&self, width: u32) -> Num {
        match self {
            Num::Small(small) if width < 127 => Num::Small(small & ((1 << width) - 1)),
            _ => self & Num::max_unsigned(width),
        }
    }

    /// What an unsigned number of this width means in two's complement.
    pub fn signed(&self, width: u32) -> Num {
        if self.bit(width - 1) { self - Num::power_of_two(width) } else { self.clone() }
    }

    /// The signed or the unsigned meaning of these bits.
    pub fn read(&self, width: u32, signed: bool) -> Num {
        if signed { self.signed(width) } else { self.clone() }
    }

    pub fn fits(&self, width: u32, signed: bool) -> bool {
        self.wrap(width).read(width, signed) == *self
    }

    /// The bits of the nearest number that fits.
    pub fn saturate(self, width: u32, signed: bool) -> Num {
        if signed {
            self.clamp(Num::min_signed(width), Num::max_signed(width)).wrap(width)
        } else {
            self.clamp(Num::ZERO, Num::max_unsigned(width))
        }
    }

    pub fn bit(&self, index: u32) -> bool {
        match self {
            Num::Small(small) => (small >> index.min(127)) & 1 == 1,
            Num::Big(big) => big.bit(index.into()),
        }
    }

    /// The number of bits in the magnitude.
    pub fn bit_length(&self) -> u32 {
        match self {
            Num::Small(small) => 128 - small.unsigned_abs().leading_zeros(),
            Num::Big(big) => big.bits() as u32,
        }
    }

    pub fn is_zero(&self) -> bool {
        *self == Num::ZERO
    }

    pub fn is_negative(&self) -> bool {
        match self {
            Num::Small(small) => *small < 0,
            Num::Big(big) => big.is_negative(),
        }
    }

    pub fn abs(&self) -> Num {
        if self.is_negative() { -self.clone() } else { self.clone() }
    }

    /// Rounded down, of the magnitude.
    pub fn sqrt(&self) -> Num {
        Num::from(&self.magnitude().sqrt())
    }

    pub fn low_u128(&self) -> u128 {
        match self {
            Num::Small(small) => *small as u128,
            Num::Big(_) => self.wrap(128).big().to_u128().unwrap_or_default(),
        }
    }

    pub fn low_u64(&self) -> u64 {
        self.low_u128() as u64
    }

    /// An unsigned number, or `u64::MAX` if it is greater.
    pub fn saturating_u64(&self) -> u64 {
        if self.bit_length() > 64 { u64::MAX } else { self.low_u64() }
    }

    pub fn magnitude(&self) -> BigUint {
        self.big().into_parts().1
    }

    fn big(&self) -> BigInt {
        match self {
            Num::Small(small) => BigInt::from(*small),
            Num::Big(big) => BigInt::clone(big),
        }
    }

    fn from_big(big: BigInt) -> Num {
        big.to_i128().map_or_else(|| Num::Big(Rc::new(big)), Num::Small)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $small:expr;)*) => {$(
        impl<R: Borrow<Num>> $trait<R> for &Num {
            type Output = Num;

            fn $method(self, right: R) -> Num {
                let right = right.borrow();
                if let (Num::Small(a), Num::Small(b)) = (self, right)
                    && let Some(small) = $small(*a, *b)
                {
                    return Num::Small(small);
                }
                Num::from_big(self.big().$method(right.big()))
            }
        }

        impl<R: Borrow<Num>> $trait<R> for Num {
            type Output = Num;

            fn $method(self, right: R) -> Num {
                (&self).$method(right)
            }
        }
    )*};
}

operators! {
    Add add i128::checked_add;
    Sub sub i128::checked_sub;
    Mul mul i128::checked_mul;
    Div div i128::checked_div;
    Rem rem i128::checked_rem;
    BitAnd bitand |a, b| Some(a & b);
    BitOr bitor |a, b| Some(a | b);
    BitXor bitxor |a, b| Some(a ^ b);
}

impl Neg for Num {
    type Output = Num;

    fn neg(self) -> Num {
        Num::ZERO - self
    }
}

impl Shl<u32> for Num {
    type Output = Num;

    fn shl(self, amount: u32) -> Num {
        match self {
            Num::Small(small) if self.bit_length().saturating_add(amount) < 128 => {
                Num::Small(small << amount)
            }
            _ => Num::from_big(self.big() << amount),
        }
    }
}

impl Shr<u32> for Num {
    type Output = Num;

    fn shr(self, amount: u32) -> Num {
        match self {
            Num::Small(small) => Num::Small(small >> amount.min(127)),
            Num::Big(big) => Num::from_big(&*big >> amount),
        }
    }
}

impl Ord for Num {
    fn cmp(&self, other: &Num) -> Ordering {
        match (self, other) {
            (Num::Small(a), Num::Small(b)) => a.cmp(b),
            _ => self.big().cmp(&other.big()),
        }
    }
}

impl PartialOrd for Num {
    fn partial_cmp(&self, other: &Num) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

macro_rules! from_small {
    ($($ty:ty)*) => {$(
        impl From<$ty> for Num {
            fn from(small: $ty) -> Num {
                Num::Small(small.into())
            }
        }
    )*};
}

from_small!(bool u8 u32 u64 i32 i64);

impl From<u128> for Num {
    fn from(bits: u128) -> Num {
        i128::try_from(bits).map_or_else(|_| Num::Big(Rc::new(bits.into())), Num::Small)
    }
}

impl From<&BigUint> for Num {
    fn from(bits: &BigUint) -> Num {
        bits.to_i128().map_or_else(|| Num::Big(Rc::new(bits.clone().into())), Num::Small)
    }
}

impl std::fmt::Display for Num {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.big().fmt(f)
    }
}

//! IEEE 754 arithmetic on bit patterns, rounding to nearest and to even unless a mode is given. Which NaN comes out is left to the caller.

use std::cmp::Ordering;

use lockstep_ir::{FloatKind, FloatOp, RoundingMode};
use rustc_apfloat::{Float, Round, ieee};

use crate::num::Num;

/// One of the binary interchange formats, or `bfloat`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub(crate) kind: FloatKind,
    exponent_bits: u32,
    pub(crate) fraction_bits: u32,
}

macro_rules! with_type {
    ($format:expr, $name:ident => $body:expr) => {
        with_type!($format, $name => $body; Half Half, BFloat BFloat, Float Single, Double Double)
    };
    ($format:expr, $name:ident => $body:expr; $($kind:ident $ty:ident),*) => {
        match $format.kind {
            $(FloatKind::$kind => {
                type $name = ieee::$ty;
                $body
            })*
            _ => {
                type $name = ieee::Quad;
                $body
            }
        }
    };
}

impl Format {
    const DOUBLE: Format = Format { kind: FloatKind::Double, exponent_bits: 11, fraction_bits: 52 };

    /// The numbers of `x86_fp80`, without the bit that it has before the point.
    pub const X87: Format =
        Format { kind: FloatKind::X86Fp80, exponent_bits: 15, fraction_bits: 63 };

    /// The bits in [`Format::X87`] of an `x86_fp80`, unless it is a NaN or has no canonical encoding.
    pub fn from_x87(bits: u128) -> Option<u128> {
        let short = bits >> 64 << 63 | bits & ((1 << 63) - 1);
        (Format::to_x87(short) == bits && !Format::X87.is_nan(short)).then_some(short)
    }

    pub fn to_x87(short: u128) -> u128 {
        let is_normal = Format::X87.magnitude(short) >= Format::X87.smallest_normal();
        short >> 63 << 64 | u128::from(is_normal) << 63 | short & ((1 << 63) - 1)
    }

    pub fn new(kind: FloatKind) -> Option<Format> {
        kind.ieee_layout().map(|(exponent_bits, fraction_bits)| Format {
            kind,
            exponent_bits,
            fraction_bits,
        })
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    pub fn infinity(self) -> u128 {
        self.sign_bit() - self.smallest_normal()
    }

    pub fn smallest_normal(self) -> u128 {
        1 << self.fraction_bits
    }

    pub fn quiet_nan(self) -> u128 {
        self.infinity() | self.quiet_bit()
    }

    pub(crate) fn quiet_bit(self) -> u128 {
        self.smallest_normal() >> 1
    }

    pub(crate) fn magnitude(self, bits: u128) -> u128 {
        bits & (self.sign_bit() - 1)
    }

    pub(crate) fn with_sign(self, bits: u128, negative: bool) -> u128 {
        self.magnitude(bits) | if negative { self.sign_bit() } else { 0 }
    }

    pub(crate) fn is_negative(self, bits: u128) -> bool {
        bits & self.sign_bit() != 0
    }

    pub(crate) fn is_nan(self, bits: u128) -> bool {
        self.magnitude(bits) > self.infinity()
    }

    pub(crate) fn is_signalling(self, bits: u128) -> bool {
        self.is_nan(bits) && bits & self.quiet_bit() == 0
    }

    pub(crate) fn is_infinite(self, bits: u128) -> bool {
        self.magnitude(bits) == self.infinity()
    }

    pub(crate) fn is_finite(self, bits: u128) -> bool {
        self.magnitude(bits) < self.infinity()
    }

    pub(crate) fn is_zero(self, bits: u128) -> bool {
        self.magnitude(bits) == 0
    }

    pub(crate) fn is_denormal(self, bits: u128) -> bool {
        (1..self.smallest_normal()).contains(&self.magnitude(bits))
    }

    /// The bit of an `llvm.is.fpclass` mask that these bits belong to.
    pub(crate) fn class(self, bits: u128) -> u16 {
        if self.is_nan(bits) {
            return if self.is_signalling(bits) { 1 } else { 2 };
        }
        let steps_from_zero = [1, self.smallest_normal(), self.infinity()]
            .iter()
            .filter(|threshold| self.magnitude(bits) >= **threshold)
            .count();
        1 << if self.is_negative(bits) { 5 - steps_from_zero } else { 6 + steps_from_zero }
    }

    /// `None` if either is a NaN. The two zeros are equal.
    pub(crate) fn compare(self, a: u128, b: u128) -> Option<Ordering> {
        let rank =
            |bits| self.magnitude(bits) as i128 * if self.is_negative(bits) { -1 } else { 1 };
        (!self.is_nan(a) && !self.is_nan(b)).then(|| rank(a).cmp(&rank(b)))
    }

    pub(crate) fn binary(self, op: FloatOp, a: u128, b: u128) -> u128 {
        self.binary_rounded(op, a, b, RoundingMode::Nearest)
    }

    pub(crate) fn binary_rounded(self, op: FloatOp, a: u128, b: u128, mode: RoundingMode) -> u128 {
        let round = match mode {
            RoundingMode::Nearest => Round::NearestTiesToEven,
            RoundingMode::TowardZero => Round::TowardZero,
            RoundingMode::Upward => Round::TowardPositive,
            RoundingMode::Downward => Round::TowardNegative,
        };
        with_type!(self, F => {
            let (a, b) = (F::from_bits(a), F::from_bits(b));
            let result = match op {
                FloatOp::FAdd => a.add_r(b, round),
                FloatOp::FSub => a.sub_r(b, round),
                FloatOp::FMul => a.mul_r(b, round),
                FloatOp::FDiv => a.div_r(b, round),
                FloatOp::FRem => a.c_fmod(b),
            };
            result.value.to_bits()
        })
    }

    /// A sum, difference, product or quotient of finite numbers, for a format that `rustc_apfloat` is not linked for.
    pub(crate) fn exactly(self, op: FloatOp, a: u128, b: u128) -> Option<u128> {
        let b = if op == FloatOp::FSub { b ^ self.sign_bit() } else { b };
        let ((x, i), (y, j)) = (self.unpack(a), self.unpack(b));
        let negative = self.is_negative(a) != self.is_negative(b);
        Some(match op {
            _ if !self.is_finite(a) || !self.is_finite(b) => return None,
            FloatOp::FAdd | FloatOp::FSub => {
                let signed = |bits, size: Num, exponent: i64| {
                    let size = size << (exponent - i.min(j)) as u32;
                    if self.is_negative(bits) { -size } else { size }
                };
                let sum = signed(a, x, i) + signed(b, y, j);
                let are_negative = self.is_negative(a) && self.is_negative(b);
                self.pack(sum.is_negative() || are_negative, sum.abs(), i.min(j))
            }
            FloatOp::FMul => self.pack(negative, x * y, i + j),
            FloatOp::FDiv if !y.is_zero() => {
                let shift = 2 * self.fraction_bits + 4;
                let x = x << shift;
                let quotient = (&x / &y) << 1 | Num::from(!(&x % &y).is_zero());
                self.pack(negative, quotient, i - j - i64::from(shift) - 1)
            }
            _ => return None,
        })
    }

    pub(crate) fn fma(self, a: u128, b: u128, c: u128) -> u128 {
        with_type!(self, F => F::from_bits(a).mul_add(F::from_bits(b), F::from_bits(c)).value.to_bits())
    }

    pub(crate) fn round_to_integral(self, bits: u128, round: Round) -> u128 {
        with_type!(self, F => F::from_bits(bits).round_to_integral(round).value.to_bits())
    }

    pub(crate) fn sqrt(self, bits: u128) -> u128 {
        if self.is_negative(bits) && !self.is_zero(bits) {
            return self.quiet_nan();
        }
        if self.is_zero(bits) || !self.is_finite(bits) {
            return bits;
        }
        let (significand, exponent) = self.unpack(bits);
        let shift = 2 * (self.fraction_bits + 3) + (exponent & 1) as u32;
        let scaled = significand << shift;
        let root = scaled.sqrt();
        let inexact = &root * &root != scaled;
        self.pack(false, (root << 1) | Num::from(inexact), (exponent - i64::from(shift)) / 2 - 1)
    }

    /// `bits` times two to the `power`.
    pub(crate) fn scale(self, bits: u128, power: i64) -> u128 {
        self.rescale(self, bits, power)
    }

    /// The nearest number in another format.
    pub(crate) fn convert(self, to: Format, bits: u128) -> u128 {
        self.rescale(to, bits, 0)
    }

    fn rescale(self, to: Format, bits: u128, power: i64) -> u128 {
        if self.is_nan(bits) {
            return to.quiet_nan();
        }
        if self.is_infinite(bits) {
            return to.with_sign(to.infinity(), self.is_negative(bits));
        }
        let (significand, exponent) = self.unpack(bits);
        to.pack(self.is_negative(bits), significand, exponent + power)
    }

    /// The least power of two that is greater than a finite, non-zero magnitude.
    pub(crate) fn exponent_above(self, bits: u128) -> i64 {
        let (significand, exponent) = self.unpack(bits);
        exponent + i64::from(significand.bit_length())
    }

    pub(crate) fn nearest_to_integer(self, integer: &Num) -> u128 {
        self.pack(integer.is_negative(), integer.abs(), 0)
    }

    /// A number that is not a NaN, rounded towards zero. An infinity gives an integer too large for any supported type.
    pub(crate) fn truncate(self, bits: u128) -> Num {
        let (significand, exponent) =
            if self.is_finite(bits) { self.unpack(bits) } else { (Num::ONE, 1 << 13) };
        let distance = exponent.unsigned_abs() as u32;
        let magnitude =
            if exponent < 0 { significand >> distance } else { significand << distance };
        if self.is_negative(bits) { -magnitude } else { magnitude }
    }

    pub fn to_f64(self, bits: u128) -> f64 {
        f64::from_bits(self.convert(Format::DOUBLE, bits) as u64)
    }

    pub fn nearest_to(self, number: f64) -> u128 {
        Format::DOUBLE.convert(self, number.to_bits().into())
    }

    /// Reads what `show` writes, and any decimal number.
    pub fn parse(self, text: &str) -> Option<u128> {
        if let Some(hex) = text.strip_prefix("nan(0x").and_then(|rest| rest.strip_suffix(')')) {
            let bits = u128::from_str_radix(hex, 16).ok()?;
            return (self.is_nan(bits) && bits >> 1 < self.sign_bit()).then_some(bits);
        }
        let (negative, rest) = text.strip_prefix('-').map_or((false, text), |rest| (true, rest));
        let magnitude = match rest.to_ascii_lowercase().as_str() {
            "nan" => self.quiet_nan(),
            "inf" | "infinity" => self.infinity(),
            _ if rest.len() > 200 || rest.starts_with('-') || rest.parse::<f64>().is_err() => {
                return None;
            }
            _ => {
                with_type!(self, F => F::from_str_r(rest, Round::NearestTiesToEven).ok()?.value.to_bits())
            }
        };
        Some(self.with_sign(magnitude, negative))
    }

    /// A decimal that reads back as the same bits, `inf`, `nan`, or `nan(0x…)` with all the bits.
    pub fn show(self, bits: u128) -> String {
        let number = self.to_f64(bits);
        if bits == self.quiet_nan() {
            "nan".to_owned()
        } else if self.is_nan(bits) {
            format!("nan({bits:#x})")
        } else if self.fraction_bits <= 23 {
            format!("{:?}", number as f32)
        } else if self.parse(&format!("{number:?}")) == Some(bits) {
            format!("{number:?}")
        } else {
            ieee::Quad::from_bits(bits).to_string()
        }
    }

    /// The exponent of the least significant bit of a denormal.
    fn least_exponent(self) -> i64 {
        2 - (1 << (self.exponent_bits - 1)) - i64::from(self.fraction_bits)
    }

    /// A finite magnitude as a significand times a power of two.
    fn unpack(self, bits: u128) -> (Num, i64) {
        let biased = (self.magnitude(bits) >> self.fraction_bits) as i64;
        let hidden = if biased == 0 { 0 } else { self.smallest_normal() };
        (
            Num::from(bits & (self.smallest_normal() - 1) | hidden),
            self.least_exponent() + (biased - 1).max(0),
        )
    }

    /// Rounds a significand times a power of two.
    fn pack(self, negative: bool, significand: Num, exponent: i64) -> u128 {
        if significand.is_zero() {
            return self.with_sign(0, negative);
        }
        let top = exponent + i64::from(significand.bit_length());
        let last = (top - i64::from(self.fraction_bits) - 1).max(self.least_exponent());
        let distance = last.abs_diff(exponent) as u32;
        let kept = if last <= exponent {
            (significand << distance).low_u128()
        } else {
            let kept = (significand.clone() >> distance).low_u128();
            let above_half = !significand.wrap(distance - 1).is_zero();
            kept + u128::from(significand.bit(distance - 1) && (above_half || kept & 1 == 1))
        };
        // The hidden bit, and a carry out of the significand, each add one to the exponent field.
        let field = (last - self.least_exponent()).min(1 << self.exponent_bits) as u128;
        self.with_sign(((field << self.fraction_bits) + kept).min(self.infinity()), negative)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn x87_arithmetic_agrees_with_apfloat() {
        let mut seed = 1u64;
        let mut number = || {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let exponent = [0, 1, 0x3ffe, 0x3fff, 0x4040, 0x7ffe][(seed >> 20) as usize % 6];
            u128::from(seed >> 1 & !(seed >> 9))
                | (exponent | u128::from(seed >> 7 & 1) << 15) << 63
        };
        for _ in 0..2000 {
            let (a, b) = (number(), number());
            let [x, y] = [a, b].map(|it| ieee::X87DoubleExtended::from_bits(Format::to_x87(it)));
            let results = [
                (FloatOp::FAdd, x + y),
                (FloatOp::FSub, x - y),
                (FloatOp::FMul, x * y),
                (FloatOp::FDiv, x / y),
            ];
            for (op, right) in results {
                let found = Format::X87.exactly(op, a, b);
                assert_eq!(found, Format::from_x87(right.value.to_bits()), "{op:?} {a:x} {b:x}");
            }
        }
    }

    #[test]
    fn rounding_agrees_with_the_hardware() {
        let (double, single) = (Format::DOUBLE, Format::new(FloatKind::Float).unwrap());
        let mut bits = 1u64;
        for _ in 0..5000 {
            bits = bits.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let spread = f64::from_bits(bits);
            let near_single = f64::from(f32::from_bits((bits >> 32) as u32)) * 1.000_000_03;
            for number in [spread, near_single].into_iter().filter(|number| number.is_finite()) {
                assert_eq!(
                    single.nearest_to(number),
                    (number as f32).to_bits().into(),
                    "{number:e}"
                );
                assert_eq!(
                    double.sqrt(number.abs().to_bits().into()),
                    number.abs().sqrt().to_bits().into()
                );
                assert_eq!(
                    double.parse(&double.show(number.to_bits().into())),
                    Some(number.to_bits().into())
                );
            }
            assert_eq!(single.nearest_to_integer(&Num::from(bits)), (bits as f32).to_bits().into());
        }
    }
}

//! The bit patterns of float literals.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, Round, Status};

use crate::FloatKind;

/// More digits than the exact value of any `fp128` has. Reading them takes quadratic time.
const LONGEST_LITERAL: usize = 20_000;

/// The bits of a literal, or `None` if this format has no such value.
pub(super) fn literal_bits(literal: &str, kind: FloatKind) -> Option<u128> {
    if let Some(digits) = literal.strip_prefix("f0x") {
        let fits = digits.len() as u32 * 4 == kind.bits();
        return u128::from_str_radix(digits, 16).ok().filter(|_| fits);
    }
    match literal.strip_prefix("0x") {
        Some(hex) if !hex.contains('.') => bits_until_llvm_22(hex, kind),
        // Until LLVM 22, a decimal was a double that had to fit, and could overflow.
        _ => (literal.parse::<f64>().ok().and_then(|double| narrow(double.to_bits(), kind)))
            .or_else(|| rounded_bits(literal, kind)),
    }
}

fn rounded_bits(literal: &str, kind: FloatKind) -> Option<u128> {
    match kind {
        _ if literal.len() > LONGEST_LITERAL => None,
        FloatKind::Half => rounded::<Half>(literal),
        FloatKind::BFloat => rounded::<BFloat>(literal),
        FloatKind::Float => rounded::<Single>(literal),
        FloatKind::Double => rounded::<Double>(literal),
        FloatKind::X86Fp80 => rounded::<X87DoubleExtended>(literal),
        FloatKind::Fp128 => rounded::<Quad>(literal),
        // A value that one double holds exactly has zero in the other.
        FloatKind::PpcFp128 => {
            let high = rounded::<Double>(literal)?;
            let exact = Double::from_str_r(literal, Round::NearestTiesToEven);
            exact.ok().is_none_or(|value| value.status == Status::OK).then_some(high)
        }
    }
}

fn rounded<F: Float>(literal: &str) -> Option<u128> {
    let magnitude = literal.trim_start_matches(['+', '-']);
    let quiet = 1 << (F::PRECISION - 2);
    let bits = match magnitude.trim_end_matches(')').split_once("(0x") {
        Some((kind, digits)) => {
            let payload = u128::from_str_radix(digits, 16).ok().filter(|&bits| bits < quiet)?;
            let fraction = if kind == "nan" { payload | quiet } else { payload };
            (fraction != 0).then(|| F::INFINITY.to_bits() | fraction)?
        }
        None if magnitude == "inf" => F::INFINITY.to_bits(),
        None if magnitude == "qnan" => F::INFINITY.to_bits() | quiet,
        None => {
            let read = F::from_str_r(magnitude, Round::NearestTiesToEven).ok()?;
            let is_in_range = read.value.is_finite_non_zero() || read.status == Status::OK;
            is_in_range.then(|| read.value.to_bits())?
        }
    };
    Some(bits | u128::from(literal.starts_with('-')) << (F::BITS - 1))
}

/// The digits after `0x`: a letter and the format's own bits, or else the bits of a double that fits.
fn bits_until_llvm_22(hex: &str, kind: FloatKind) -> Option<u128> {
    let (letter, digits) = hex.split_at(1);
    // The wide formats are spelled as two words; a short spelling fills the first word first.
    let words = |first_digits: usize| {
        let (first, second) = digits.split_at(first_digits.min(digits.len()));
        let word = |digits: &str| {
            if digits.is_empty() { Some(0) } else { u64::from_str_radix(digits, 16).ok() }
        };
        Some((u128::from(word(first)?), u128::from(word(second)?)))
    };
    match (letter, kind) {
        ("H", FloatKind::Half) | ("R", FloatKind::BFloat) => {
            u16::from_str_radix(digits, 16).ok().map(u128::from)
        }
        ("K", FloatKind::X86Fp80) => words(4).map(|(high, low)| high << 64 | low),
        ("L", FloatKind::Fp128) | ("M", FloatKind::PpcFp128) => {
            words(if digits.len() < 16 { 0 } else { 16 }).map(|(low, high)| high << 64 | low)
        }
        _ => narrow(u64::from_str_radix(hex, 16).ok()?, kind),
    }
}

/// The bits of a double in a format that is no wider, if nothing is lost.
fn narrow(double: u64, kind: FloatKind) -> Option<u128> {
    if kind == FloatKind::Double {
        return Some(double.into());
    }
    let (exponent_bits, fraction_bits) = kind.ieee_layout().filter(|_| kind.bits() < 64)?;
    let (exponent, fraction) = ((double >> 52 & 0x7ff) as i32, double & ((1 << 52) - 1));
    let top = (1 << exponent_bits) - 1;
    let (exponent, significand, extra_shift) = match exponent - 1023 + top / 2 {
        _ if exponent == 0x7ff => (top, fraction, 0),
        _ if exponent == 0 && fraction == 0 => (0, 0, 0),
        rebiased if rebiased >= top => return None,
        rebiased @ 1.. => (rebiased, fraction, 0),
        rebiased => (0, fraction | 1 << 52, (1 - rebiased) as u32),
    };
    let shift = 52 - fraction_bits + extra_shift;
    let sign = double >> 63 << (exponent_bits + fraction_bits);
    (significand.trailing_zeros() >= shift)
        .then(|| (sign | (exponent as u64) << fraction_bits | significand >> shift).into())
}

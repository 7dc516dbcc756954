//! The bit patterns of float literals.

use crate::FloatKind;

/// The bits of a literal, or `None` if it is not exactly a value of this format.
pub(super) fn literal_bits(literal: &str, kind: FloatKind) -> Option<u128> {
    let Some(hex) = literal.strip_prefix("0x") else {
        return narrow(literal.parse::<f64>().ok()?.to_bits(), kind);
    };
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

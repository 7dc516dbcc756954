//! Scalars and strings as C writes them, in both directions.

use lockstep_ir::{FloatKind, Type};
use num_bigint::{BigInt, BigUint};

use crate::rewrite::LIBRARY_SUFFIX;
use crate::types::{CType, Shape};

pub(super) fn show_value(bits: &BigUint, c_type: CType, ty: &Type) -> String {
    retyped(&lockstep_interp::show_bits(ty, bits), c_type, ty)
}

/// The interpreter writes every integer with a sign.
pub(super) fn retyped(text: &str, c_type: CType, ty: &Type) -> String {
    match (text.parse::<BigInt>(), c_type.shape(), ty) {
        (Ok(number), Shape::Unsigned, Type::Int(width)) if number < BigInt::ZERO => {
            (number + (BigInt::from(1) << width)).to_string()
        }
        _ => text.to_owned(),
    }
}

/// Whether C has such a value.
pub(super) fn is_plausible(text: &str) -> bool {
    text != "poison" && text != "undef"
}

/// The bits of a number, or of a character in quotes.
pub(super) fn parse_value(text: &str, ty: &Type) -> Result<BigUint, String> {
    let text = text.trim();
    let is_hex = text.starts_with("0x");
    let width = match ty {
        Type::Float(FloatKind::Float) if !is_hex => {
            return text
                .parse::<f32>()
                .map(|it| it.to_bits().into())
                .map_err(|_| format!("`{text}` is not a number"));
        }
        Type::Float(FloatKind::Double) if !is_hex => {
            return text
                .parse::<f64>()
                .map(|it| it.to_bits().into())
                .map_err(|_| format!("`{text}` is not a number"));
        }
        Type::Float(kind) => kind.bits(),
        _ => ty.int_width().unwrap_or(64),
    };
    let number = match (text, text.strip_prefix('\'').and_then(|it| it.strip_suffix('\''))) {
        ("true" | "false", _) => Some(u8::from(text == "true").into()),
        (_, Some(quoted)) => {
            unescape(quoted).filter(|bytes| bytes.len() == 1).map(|bytes| bytes[0].into())
        }
        _ if text.len() > 2000 => None,
        _ if is_hex => BigInt::parse_bytes(&text.as_bytes()[2..], 16),
        _ => text.parse().ok(),
    };
    let number: BigInt =
        number.ok_or_else(|| format!("`{text}` is not an integer; write 42, -1, 0x2a or 'a'"))?;
    let limit = BigInt::from(1) << width;
    if number >= limit || number < -(&limit >> 1u8) {
        return Err(format!("{text} does not fit in {width} bits"));
    }
    Ok((number & (limit - 1u8)).into_parts().1)
}

/// Other bytes are in octal, which unlike hex ends after three digits.
pub(super) fn quote(bytes: &[u8]) -> String {
    let escaped = bytes.iter().map(|&byte| match byte {
        b'\n' => "\\n".to_owned(),
        b'\t' => "\\t".to_owned(),
        b'"' | b'\\' | b'?' => format!("\\{}", byte as char),
        b' '..=b'~' => (byte as char).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

pub(super) fn unescape(text: &str) -> Option<Vec<u8>> {
    let (mut rest, mut bytes) = (text.as_bytes(), Vec::new());
    while let Some(&first) = rest.first() {
        let digits =
            rest[1..].iter().take(3).take_while(|digit| (b'0'..b'8').contains(digit)).count();
        let (byte, length) = match (first, rest.get(1)) {
            (b'\\', _) if digits > 0 => (
                u8::from_str_radix(std::str::from_utf8(&rest[1..=digits]).ok()?, 8).ok()?,
                1 + digits,
            ),
            (b'\\', Some(b'n')) => (b'\n', 2),
            (b'\\', Some(b'r')) => (b'\r', 2),
            (b'\\', Some(b't')) => (b'\t', 2),
            (b'\\', Some(&escaped @ (b'"' | b'\'' | b'\\' | b'?'))) => (escaped, 2),
            (b'\\', _) => return None,
            _ => (first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    Some(bytes)
}

/// A name of the IR as C has it.
pub(super) fn c_name(name: &str) -> &str {
    let name =
        name.trim_start_matches(['%', '@']).trim_matches('"').trim_end_matches(LIBRARY_SUFFIX);
    name.split('#').next().and_then(|it| it.split(".-").next()).unwrap_or(name)
}

/// A message without the IR's sigils.
pub(super) fn plain(message: &str) -> String {
    message.replace(['%', '@'], "").replace("null", "NULL")
}

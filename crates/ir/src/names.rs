//! Names and strings, between their spelling and their contents.

use std::borrow::Cow;
use std::fmt::Write;

/// In a name, a byte that is not UTF-8 is kept as this private-use character plus its value.
const RAW_BYTES: u32 = 0x10_ff00;

/// The bytes of a string, given with or without its quotes.
pub(crate) fn unescape(spelling: &str) -> Vec<u8> {
    let mut rest = spelling.trim_matches('"').as_bytes();
    let mut bytes = Vec::with_capacity(rest.len());
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    loop {
        let (byte, length) = match rest {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => digit(high)
                .zip(digit(low))
                .map_or((b'\\', 1), |(high, low)| ((high * 16 + low) as u8, 3)),
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// The contents of a name that is given without its sigil.
pub(crate) fn unquote(spelling: &str) -> Cow<'_, str> {
    if !spelling.contains('\\') {
        return Cow::Borrowed(spelling.trim_matches('"'));
    }
    let mut name = String::new();
    for chunk in unescape(spelling).utf8_chunks() {
        name.push_str(chunk.valid());
        name.extend(
            chunk.invalid().iter().filter_map(|byte| char::from_u32(RAW_BYTES + u32::from(*byte))),
        );
    }
    Cow::Owned(name)
}

/// Bytes in quotes, with escapes.
pub(crate) fn quote(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => text.push(byte.into()),
            _ => _ = write!(text, "\\{byte:02X}"),
        }
    }
    text + "\""
}

/// How a name is spelled after its sigil: in quotes unless it is a plain word or a number.
pub fn spell_name(name: &str) -> Cow<'_, str> {
    let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-$".contains(&byte));
    if is_number(name) || plain && name.starts_with(|c: char| !c.is_ascii_digit()) {
        return Cow::Borrowed(name);
    }
    let bytes = name.chars().flat_map(|c| match u32::from(c).checked_sub(RAW_BYTES) {
        Some(byte) => vec![byte as u8],
        None => c.to_string().into_bytes(),
    });
    Cow::Owned(quote(&bytes.collect::<Vec<u8>>()))
}

/// One spelling for each local name, given without its sigil. `"0"` is a name, and so differs from the number `0`.
pub(crate) fn canonical(spelling: &str) -> Cow<'_, str> {
    if !spelling.starts_with('"') {
        return spell_name(spelling);
    }
    let name = unquote(spelling);
    Cow::Owned(if is_number(&name) {
        quote(name.as_bytes())
    } else {
        spell_name(&name).into_owned()
    })
}

pub(crate) fn is_number(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit())
}

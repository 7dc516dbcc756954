//! From the bytes of a file to text.

use crate::{Error, MAX_TEXT_BYTES, Span};

/// Reads UTF-8 or UTF-16, with or without a byte-order mark, which is dropped. Bitcode and other binary files are errors.
///
/// A byte that is not UTF-8 is an error too, unless it is in a comment, where old editors leave Latin-1.
pub fn decode(bytes: &[u8]) -> Result<String, Error> {
    let at_start = |message: &str| Error::new("", Span::default(), message);
    if bytes.len() > 2 * MAX_TEXT_BYTES + 2 {
        return Err(at_start(TOO_LARGE));
    }
    match bytes {
        _ if is_bitcode(bytes) => Err(at_start(BITCODE)),
        [0x7f, b'E', b'L', b'F', ..] | [0, b'a', b's', b'm', ..] | [0xcf, 0xfa, 0xed, 0xfe, ..] => {
            Err(at_start(
                "this is a compiled binary, not text; make textual IR with `clang -S -emit-llvm`",
            ))
        }
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [1..=0x7f, 0, 1..=0x7f, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=0x7f, 0, 1..=0x7f, ..] => utf16(bytes, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => utf8(rest),
        _ => utf8(bytes),
    }
}

pub fn is_bitcode(bytes: &[u8]) -> bool {
    matches!(bytes, [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..])
}

pub(crate) const TOO_LARGE: &str = "the text is larger than the limit of 64 MiB";
pub(crate) const BITCODE: &str = "this is LLVM bitcode, not textual IR; convert it with `llvm-dis`";

fn at_end(text: &str, message: &str) -> Error {
    let end = text.len() as u32;
    Error::new(text, Span { start: end, end }, message)
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Error> {
    let (pairs, odd) = bytes.as_chunks::<2>();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().map(|pair| unit(*pair))) {
        text.push(character.map_err(|_| at_end(&text, "this is not valid UTF-16"))?);
    }
    if odd.is_empty() {
        Ok(text)
    } else {
        Err(at_end(&text, "the UTF-16 text ends in the middle of a character"))
    }
}

fn utf8(bytes: &[u8]) -> Result<String, Error> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Ok(text.to_owned());
    }
    let mut text = String::with_capacity(bytes.len());
    let (mut in_string, mut in_comment) = (false, false);
    for chunk in bytes.utf8_chunks() {
        for byte in chunk.valid().bytes() {
            match byte {
                b'\n' => (in_string, in_comment) = (false, false),
                b'"' => in_string = !in_string,
                b';' if !in_string => in_comment = true,
                _ => {}
            }
        }
        text.push_str(chunk.valid());
        match chunk.invalid() {
            [] => {}
            _ if in_comment => text.push(char::REPLACEMENT_CHARACTER),
            _ => {
                return Err(at_end(
                    &text,
                    "this byte is not valid UTF-8; save the file as UTF-8 text",
                ));
            }
        }
    }
    Ok(text)
}

//! From the bytes of a file to text.

use crate::{Error, MAX_TEXT_BYTES, Span};

pub(crate) const TOO_LARGE: &str = "the text is larger than the limit of 64 MiB";
pub(crate) const BITCODE: &str = "this is LLVM bitcode, not textual IR; convert it with `llvm-dis`";

/// Reads UTF-8, or what a byte-order mark names. A byte that is neither becomes U+FFFD, which only a comment may hold.
///
/// This links the tables of every encoding, so a browser calls [`refuse_bitcode`] and then its own decoder.
pub fn decode(bytes: &[u8]) -> Result<String, Error> {
    refuse_bitcode(bytes)?;
    if bytes.len() > 2 * MAX_TEXT_BYTES + 2 {
        return Err(Error::new("", Span::default(), TOO_LARGE));
    }
    Ok(encoding_rs::UTF_8.decode(bytes).0.into_owned())
}

pub fn is_bitcode(bytes: &[u8]) -> bool {
    matches!(bytes, [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..])
}

pub fn refuse_bitcode(bytes: &[u8]) -> Result<(), Error> {
    if is_bitcode(bytes) { Err(Error::new("", Span::default(), BITCODE)) } else { Ok(()) }
}

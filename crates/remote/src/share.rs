//! Share links: a whole request in a URL's fragment, so that no server sees it.
//!
//! A fragment is `s`, the format's version, `=` and the data. In version 1 the data is the request's JSON, compressed
//! with zlib, in base64url without padding. Links of every version that has been released must open for ever.

use crate::Error;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use lockstep_check::Request;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};

/// A short link can expand a thousandfold, and whoever opens it must not have their page frozen.
const MOST_BYTES: usize = 4 << 20;
const BEST_COMPRESSION: u8 = 9;

/// The fragment, without its `#`.
pub fn encode(request: &Request) -> Result<String, Error> {
    let json = serde_json::to_vec(request).map_err(|error| Error(error.to_string()))?;
    if json.len() > MOST_BYTES {
        return Err(too_large());
    }
    Ok(format!(
        "s1={}",
        URL_SAFE_NO_PAD.encode(miniz_oxide::deflate::compress_to_vec_zlib(&json, BEST_COMPRESSION))
    ))
}

/// Whether this URL or fragment claims to be a share link, of any version.
pub fn is_share_link(link: &str) -> bool {
    split(link).is_some()
}

/// Reads a whole URL, or a fragment with or without its `#`.
pub fn decode(link: &str) -> Result<Request, Error> {
    let (version, data) =
        split(link).ok_or_else(|| Error("This is not a Lockstep share link.".into()))?;
    if version != "1" {
        return Err(Error(format!(
            "This link has format {version}, which needs a newer version of Lockstep."
        )));
    }
    let damaged =
        || Error("This link is damaged. It may have been cut short when it was copied.".into());
    // Mail programs wrap long lines, and a link at the end of a sentence picks up its punctuation.
    let data: String =
        data.trim_end_matches(['.', ',', ')', '>', '=']).split_whitespace().collect();
    let compressed = URL_SAFE_NO_PAD.decode(data).map_err(|_| damaged())?;
    let json = decompress_to_vec_zlib_with_limit(&compressed, MOST_BYTES).map_err(|error| {
        if error.status == TINFLStatus::HasMoreOutput { too_large() } else { damaged() }
    })?;
    serde_json::from_slice(&json).map_err(|error| {
        Error(format!(
            "This link holds something that this version of Lockstep cannot read: {error}."
        ))
    })
}

fn split(link: &str) -> Option<(&str, &str)> {
    let fragment = link.split_once('#').map_or(link, |(_, fragment)| fragment).trim();
    let (version, data) = fragment.strip_prefix('s')?.split_once('=')?;
    (!version.is_empty() && version.bytes().all(|byte| byte.is_ascii_digit()))
        .then_some((version, data))
}

fn too_large() -> Error {
    Error(format!("A share link holds at most {} MiB of text.", MOST_BYTES >> 20))
}

#[cfg(test)]
mod tests {
    use super::*;
    use lockstep_check::{Input, Options, SolverChoice};

    fn request() -> Request {
        Request {
            source: Input::new("a.ll", "; café\ndefine void @f() {\n  ret void\n}\n"),
            target: Some(Input::new("b.ll", "define void @f() {\n  unreachable\n}\n")),
            options: Options {
                src_unroll: Some(4),
                disable_undef_input: true,
                solver: SolverChoice::Z3,
                ..Options::default()
            },
            ..Request::default()
        }
    }

    #[test]
    fn a_link_of_version_1_opens() {
        let link = "https://example.org/lockstep/#s1=\
            eNptkEFOxDAMRa8SZcVIiA2syoYVEruRYFaUhds6JZLrDE5Sjah6IM7BxXCGthoklv_7-_knkyXgPkOPtrJE42CvbQxZWtWTZRiK\
            DzdE6ic8JVX3pgX3_VVzh84zmjH4zjy4q52ZajZGMJ2tmuea7axrID2mC1zzB_c_JbMgtO_QEG6gcEw-cCyk5AcMWdc5E2njIb2E\
            VbjM7RJ8fSuvoRFFD33e6lFBgjJcw43vvOA5D2QrBxSxpD6y2nsJwW1mlPbAErR7daft-7SqX1LnY2l7KN_yxMdSLknGbbAPPgZe\
            JgvSgadnxTaXRx63cnpjFfP8A0r2k_c";
        assert_eq!(decode(link), Ok(request()));
    }

    #[test]
    fn round_trips() {
        let fragment = encode(&request()).unwrap();
        assert_eq!(decode(&fragment), Ok(request()));
        assert_eq!(decode(&format!("#{}\n {}).", &fragment[..20], &fragment[20..])), Ok(request()));
    }

    #[test]
    fn every_truncation_is_reported() {
        let fragment = encode(&request()).unwrap();
        for length in 3..fragment.len() {
            assert!(decode(&fragment[..length]).unwrap_err().0.contains("damaged"), "{length}");
        }
    }

    #[test]
    fn a_later_version_is_named() {
        assert!(decode("#s2=AAAA").unwrap_err().0.contains("newer version"));
        assert!(!is_share_link("https://example.org/#usage"));
    }

    #[test]
    fn expansion_is_capped() {
        let bomb = miniz_oxide::deflate::compress_to_vec_zlib(&vec![b' '; MOST_BYTES + 1], 1);
        assert_eq!(decode(&format!("s1={}", URL_SAFE_NO_PAD.encode(bomb))), Err(too_large()));
    }
}

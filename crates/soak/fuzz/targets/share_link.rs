//! A share link, and what is inside one. A checksum would otherwise keep the fuzzer from the latter.
#![no_main]

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use lockstep_remote::share::{decode, encode};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(text.as_bytes(), 0);
    for link in [text, &format!("#s1={}", URL_SAFE_NO_PAD.encode(packed))] {
        if let Ok(request) = decode(link) {
            let again = decode(&encode(&request).expect("it fits")).expect("our own link opens");
            assert_eq!((again.source, again.target), (request.source, request.target));
        }
    }
});

//! Reads the files that the user opens, and tells from two names which is the source.

use crate::host;
use lockstep_check::Side;
use wasm_bindgen_futures::JsFuture;
use web_sys::File;

const LARGEST_FILE_MIB: u32 = 64;

const SOURCE_WORDS: &str = "src source before pre old orig original input o0 no non not without \
    noopt unopt unoptimized unoptimised";
const TARGET_WORDS: &str = "tgt target after post new output o1 o2 o3 opt optimized optimised";

pub async fn read(file: &File) -> Result<String, String> {
    if file.size() > f64::from(LARGEST_FILE_MIB << 20) {
        return Err(format!("it is larger than the limit of {LARGEST_FILE_MIB} MiB"));
    }
    let buffer =
        JsFuture::from(file.array_buffer()).await.map_err(|error| host::message_of(&error))?;
    lockstep_ir::refuse_bitcode(&js_sys::Uint8Array::new(&buffer).to_vec())
        .map_err(|error| error.message)?;
    let text = host::text_of(file).await.map_err(|error| host::message_of(&error))?;
    Ok(text.as_string().unwrap_or_default().replace("\r\n", "\n"))
}

/// The side of the first file, if the words that tell the two names apart all point one way.
pub fn side_of_first(first: &str, second: &str) -> Option<Side> {
    let (first, second) = (words(first), words(second));
    let has = |name: &[String], other: &[String], list: &str| {
        let mut own = name.iter().filter(|word| !other.contains(word));
        own.any(|word| list.split(' ').any(|known| known == word))
    };
    let in_order = has(&first, &second, SOURCE_WORDS) || has(&second, &first, TARGET_WORDS);
    let reversed = has(&first, &second, TARGET_WORDS) || has(&second, &first, SOURCE_WORDS);
    (in_order != reversed).then_some(if in_order { Side::Source } else { Side::Target })
}

fn words(name: &str) -> Vec<String> {
    name.split(|c: char| !c.is_ascii_alphanumeric()).map(str::to_ascii_lowercase).collect()
}

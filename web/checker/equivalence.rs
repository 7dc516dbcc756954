//! The checker with C and the equivalence relation: a second WebAssembly module, which only workers load, on first need.

mod session;

use lockstep_check::host::CLANG_ARGUMENTS;
use wasm_bindgen::prelude::*;

const EQUIVALENCE: bool = true;

fn main() {
    session::throw_on_panic();
}

/// As JSON, for the site's build.
#[wasm_bindgen]
pub fn clang_arguments() -> String {
    lockstep_web::json(&CLANG_ARGUMENTS)
}

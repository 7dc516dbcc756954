//! All of the checker, with C, SMT-LIB and Alive2's protocol: a second WebAssembly module, which workers load on first need.

mod session;

use lockstep_check::host::CLANG_ARGUMENTS;
use wasm_bindgen::prelude::*;

const IS_FULL: bool = true;

fn main() {
    session::throw_on_panic();
}

/// As JSON, for the site's build.
#[wasm_bindgen]
pub fn clang_arguments() -> String {
    lockstep_web::json(&CLANG_ARGUMENTS)
}

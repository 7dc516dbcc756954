//! The checker as a WebAssembly module. Workers hold a `Session`, and the thread that owns them a `Schedule`.
//! web/js/generated.d.ts declares both for TypeScript.

mod schedule;
mod session;

fn main() {
    // The message reaches the report as an internal error.
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
}

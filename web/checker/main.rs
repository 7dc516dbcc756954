//! The checker of IR as a WebAssembly module. Workers hold a `Session`, and the thread that owns them a `Schedule`.
//! web/js/generated.d.ts declares both for TypeScript.

mod schedule;
mod session;

const EQUIVALENCE: bool = false;

fn main() {
    session::throw_on_panic();
}

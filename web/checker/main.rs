//! As much of the checker as a first verdict needs. Workers hold a `Session`, and the thread that owns them a `Schedule`.
//! web/js/generated.d.ts declares both for TypeScript.

mod schedule;
mod session;

const IS_FULL: bool = false;

fn main() {
    session::throw_on_panic();
}

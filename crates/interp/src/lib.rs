//! LLVM's semantics on concrete values.

pub mod witness;

pub use witness::Witness;

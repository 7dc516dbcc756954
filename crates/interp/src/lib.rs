//! LLVM's semantics on concrete values.

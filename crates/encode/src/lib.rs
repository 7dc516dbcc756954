//! LLVM's semantics as terms.

//! LLVM's textual IR as a typed, verified module.

//! Proves two C functions equivalent for any number of iterations, or finds an input on which they differ.
//!
//! ```text
//! IR -> lower -> run (tests, traces, replay)
//!            \-> symbolic -> bounded (inputs to replay)
//!                        \-> product | summary -> Horn clauses -> infer | engine -> prover re-checks
//! ```

mod align;
mod arena;
mod bitwise;
mod bounded;
mod decide;
mod engine;
mod horn;
mod infer;
pub mod loops;
mod lower;
mod polynomial;
mod problem;
mod product;
pub mod program;
mod prover;
pub mod run;
mod search;
mod show;
mod spec;
mod summary;
mod symbolic;
mod trial;

pub use decide::{Conclusion, Doubt, Method, Tools};
pub use infer::{PatternError, Patterns};
pub use lower::first_line;
pub use problem::{Problem, Subject, Unsupported};
pub use spec::{Annotations, Remark};
pub use trial::{Mismatch, Trial};

/// How a host must call clang, before its own `-I`, `-D` and files.
pub const CLANG_ARGUMENTS: &[&str] = &[
    "-S",
    "-emit-llvm",
    "-O0",
    "-g",
    "-fno-discard-value-names",
    "-Xclang",
    "-disable-O0-optnone",
    // A function of the user's keeps its own meaning, whatever it is called.
    "-fno-builtin",
    "-ffp-contract=off",
    // Without optimisation, clang leaves out the body of an `inline` function.
    "-Dinline=",
    // Programs written for llrêve often use `__mark` without declaring it.
    "-Wno-error=implicit-function-declaration",
];

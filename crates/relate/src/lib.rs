//! Finds how the loops of two programs correspond.
//!
//! [`loops`] guesses proofs for the checker in `lockstep-prove`. The rest is the *integer model* of plain C: it reads
//! values as mathematical integers and memory as one array, which suits Horn solvers and reaches recursion. It has no
//! floats, no C library and no notion of an object, so what it proves holds only if the target has no hazard.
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

pub use problem::{Overflow, Problem, Unsupported};
pub use spec::annotation_errors;
pub use trial::{Mismatch, Trial};

//! Tries to catch Lockstep in a false verdict. docs/trust.md describes each check.

mod brute;
mod case;
mod checks;
mod generate;
mod llvm;
mod mutate;
mod tally;

pub use checks::{Batch, Check};
pub use tally::{Disagreement, Tally};

//! For programs that race solvers on threads or workers, as the page and the command line do.
//!
//! Unlike the crate's root, this module may change between releases.

mod clang;
mod conclude;
mod folds;
mod guidance;
mod plan;
mod prepare;
mod race;
mod reading;
mod run;
mod scheduler;
mod variants;

pub use crate::finding::Finding;
pub use crate::job::{Direction, Job, JobId, Progress, Settled, Stage, Strategy};
pub use crate::widths::Coverage;
pub use clang::clang_errors;
pub use conclude::input_assumptions;
pub use lockstep_c::CLANG_ARGUMENTS;
pub use plan::{Plan, PlannedFunction};
pub use prepare::{Prepared, prepare};
pub(crate) use reading::parse_error;
pub use scheduler::{Capacity, Command, Scheduler};

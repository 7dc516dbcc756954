//! From a request to a report: does the target do only what the source allows?
//!
//! The crate is synchronous and pure. The solver and the clock are passed in, and [`host`] has what it takes to race
//! several solvers.

mod equivalence;
mod explain;
mod finding;
pub mod host;
mod job;
mod linkage;
mod pair;
mod pairing;
mod refine;
mod report;
mod request;
mod verify;
mod widths;
mod wording;

pub use explain::{
    Argument, Call, Cause, CauseKind, Choice, Counterexample, Difference, Forms, MemoryBlock,
    MemoryByte, Observation, Rerun, RerunError, Run, Side, Step,
};
pub use lockstep_blast::BuiltinSolver;
pub use lockstep_model::{Invariant, Phrase};
pub use lockstep_rules::{Suggestion, SuggestionKind};
pub use report::{
    Definition, Diagnostic, FunctionReport, Hazard, Reason, RemoteAnswer, Report, Span, Unproved,
    Verdict,
};
pub use request::{Input, Language, Options, Relation, Request, SolverChoice};
pub use verify::verify;
pub use widths::Widths;

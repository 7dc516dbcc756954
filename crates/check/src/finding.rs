//! What one strategy concludes about one direction of one pair.

use lockstep_explain::{Counterexample, Side};

use crate::report::{Reason, Unproved, Verdict};
use crate::widths::Coverage;
use lockstep_model::Invariant;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Finding {
    pub verdict: Verdict,
    /// A bounded `correct` may say here why it went no deeper, so that another solver takes over.
    pub reason: Option<Reason>,
    /// One sentence. A `correct` may leave it empty, and gets the usual one.
    pub detail: String,
    /// The construct that `detail` is about.
    pub line: Option<(Side, u32)>,
    pub bound: Option<u32>,
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
    pub invariants: Box<[Invariant]>,
    pub counterexample: Option<Box<Counterexample>>,
    /// For a rule, or a pair at all widths.
    pub widths: Option<Box<Coverage>>,
    pub unproved: Box<[Unproved]>,
    pub test: Option<Box<str>>,
}

impl Finding {
    pub fn correct(bound: Option<u32>) -> Self {
        Self { verdict: Verdict::Correct, bound, ..Self::default() }
    }

    pub fn unknown(reason: Reason, detail: impl Into<String>) -> Self {
        Self {
            verdict: Verdict::Unknown,
            reason: Some(reason),
            detail: detail.into(),
            ..Self::default()
        }
    }

    /// For a panic, or a worker that died.
    pub fn internal_error(message: &str) -> Self {
        Self::unknown(
            Reason::InternalError,
            format!("Internal error in Lockstep; please report it: {message}"),
        )
    }

    /// Whether the solver, and not the program, is why this finding is no better.
    pub(crate) fn another_solver_may_help(&self) -> bool {
        use Reason::{InternalError, OutOfMemory, SolverGaveUp, SolverUnavailable, Timeout};
        matches!(
            self.reason,
            Some(
                Timeout
                    | Reason::NoProof
                    | OutOfMemory
                    | SolverGaveUp
                    | SolverUnavailable
                    | InternalError
            )
        )
    }
}

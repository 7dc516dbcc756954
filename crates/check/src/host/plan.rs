//! What a request comes to once it is parsed and paired.

use crate::finding::Finding;
use crate::report::{Definition, Diagnostic, FunctionReport, Reason, Verdict};
use crate::request::{Options, Relation};
use serde::{Deserialize, Serialize};

/// All that a scheduler needs. It holds no module, so the page's main thread need not parse.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub options: Options,
    pub relation: Relation,
    pub functions: Vec<PlannedFunction>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// The request needs what the page's first download leaves out, so the host should plan it again with all of the checker.
    #[serde(default)]
    pub needs_full_build: bool,
    /// The targets were rebuilt from CHECK lines. A host that can run `opt` may prefer the RUN lines.
    #[serde(default)]
    pub is_from_checks: bool,
}

impl Plan {
    pub(super) fn require_full_build(&mut self) {
        if !std::mem::replace(&mut self.needs_full_build, true) {
            self.errors.push(Diagnostic::new(
                "",
                "this input needs a part of Lockstep that is not in this build",
            ));
        }
    }

    /// Whether [`Prepared::follow_up`](super::Prepared::follow_up) may have something to add to this report.
    pub fn wants_follow_up(&self, report: &FunctionReport) -> bool {
        let is_decided = matches!(report.verdict, Verdict::Correct | Verdict::Incorrect);
        let has_timed_out = report.reason == Some(Reason::Timeout) && report.widths.is_none();
        self.relation == Relation::Refinement
            && (has_timed_out || (self.options.suggest && is_decided))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlannedFunction {
    pub source: Definition,
    pub target: Option<Definition>,
    /// The result where pairing already decides it, as for signatures that differ.
    pub finding: Option<Finding>,
    /// The pass that made the target, where the text holds several steps.
    pub pass: Option<String>,
    /// What `correct` takes for granted about the way that the text was read.
    pub assumptions: Vec<String>,
    /// What the text lacks and a counterexample may rest on.
    pub doubt: Option<String>,
}

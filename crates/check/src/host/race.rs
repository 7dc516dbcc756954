//! The strategies at work on one direction of one pair, and the best that they have found.

use crate::finding::Finding;
use crate::job::{Direction, Progress, Settled, Strategy};
use crate::report::{Reason, Verdict};
use crate::widths::{Coverage, Widths};

/// A finding, and the strategy that made it.
#[derive(Clone, Debug)]
pub(super) struct Outcome {
    pub finding: Finding,
    pub strategy: Option<Strategy>,
}

#[derive(Debug)]
pub(super) struct Race {
    pub direction: Direction,
    /// The strategies that have not started, the next one first.
    pub waiting: Vec<Strategy>,
    pub settled: Settled,
    pub limit_millis: f64,
    /// Time during which some job was at work. Waiting for a core or a download is not counted.
    pub spent_millis: f64,
    best: Option<Outcome>,
    decided: bool,
}

impl Race {
    pub fn new(direction: Direction, strategies: &[Strategy], limit_millis: f64) -> Self {
        let (waiting, settled) = (strategies.to_vec(), Settled::default());
        Self {
            direction,
            waiting,
            settled,
            limit_millis,
            spent_millis: 0.0,
            best: None,
            decided: false,
        }
    }

    pub fn millis_left(&self) -> f64 {
        self.limit_millis - self.spent_millis
    }

    /// No other strategy can improve on what has been found.
    pub fn is_decided(&self) -> bool {
        self.decided
    }

    pub fn note(&mut self, strategy: Strategy, progress: Progress) {
        match progress {
            Progress::Stage(_) => {}
            Progress::Query(name) => drop(self.settled.queries.insert(name)),
            Progress::Widths(finding) | Progress::Provisional(finding) => {
                self.keep_if_better(strategy, *finding)
            }
            Progress::Bound { bound, assumptions, warnings } => {
                self.keep_if_better(
                    strategy,
                    Finding { assumptions, warnings, ..Finding::correct(Some(bound)) },
                );
            }
        }
    }

    pub fn conclude(&mut self, strategy: Strategy, finding: Finding) {
        // Both solvers answer the same queries, so one that got through them all leaves the other nothing to add.
        self.decided |= !finding.another_solver_may_help();
        self.keep_if_better(strategy, finding);
    }

    fn keep_if_better(&mut self, strategy: Strategy, finding: Finding) {
        if finding.verdict == Verdict::Correct {
            self.settled.bound = self.settled.bound.max(finding.bound);
        }
        if self.best.as_ref().is_none_or(|best| worth(&finding) >= worth(&best.finding)) {
            self.best = Some(Outcome { finding, strategy: Some(strategy) });
        }
    }

    /// The result, where `cut_short` says why the jobs that were still at work have been stopped.
    pub fn into_outcome(self, cut_short: Option<Finding>) -> Outcome {
        match (self.best, cut_short) {
            (Some(best), Some(cut)) if worth(&best.finding) > worth(&cut) => best,
            (Some(best), None) => best,
            (_, cut) => {
                let finding = cut.unwrap_or_else(|| {
                    Finding::unknown(Reason::SolverUnavailable, "Z3 is not available.")
                });
                Outcome { finding, strategy: None }
            }
        }
    }
}

/// How much a finding tells the user.
fn worth(finding: &Finding) -> (u8, u32) {
    if let (Verdict::Correct, Some(Coverage { held: Widths::Listed(held), is_partial: true, .. })) =
        (finding.verdict, finding.widths.as_deref())
    {
        return (5, held.len() as u32);
    }
    match (finding.verdict, finding.bound, finding.reason) {
        (Verdict::Incorrect | Verdict::Error, ..) => (8, 0),
        (Verdict::Correct, None, _) => (7, u32::MAX - finding.unproved.len() as u32),
        // A doubt that a deeper search raised must not hide behind the bounded result of a shallower one.
        (Verdict::Unknown, _, Some(Reason::InternalError | Reason::Approximation)) => (6, 0),
        (Verdict::Correct, Some(bound), _) => (5, bound),
        (Verdict::Unknown, _, Some(Reason::SolverUnavailable)) => (0, 0),
        (Verdict::Unknown, _, Some(Reason::SolverGaveUp)) => (1, 0),
        (Verdict::Unknown, _, Some(Reason::OutOfMemory)) => (2, 0),
        (Verdict::Unknown, _, Some(Reason::Timeout | Reason::Cancelled)) => (3, 0),
        (Verdict::Unknown, ..) => (4, 0),
    }
}

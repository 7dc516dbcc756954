//! Refinement as an ordered list of named queries.

mod confirm;
mod induction;
mod loops;
mod prover;
mod queries;
mod witness;

use lockstep_encode::{Loops, Reading};
use lockstep_term::{Budget, Solver, Terms, smtlib};

use crate::finding::Finding;
use crate::host::{Progress, Settled};
use crate::pair::Pair;
use crate::report::{Reason, Verdict};
use crate::request::Options;
use prover::{Prover, Task};

/// Checks one direction.
pub(crate) fn check(
    pair: &Pair,
    options: &Options,
    settled: &Settled,
    solver: &mut dyn Solver,
    budget: &Budget,
    progress: &mut dyn FnMut(Progress),
) -> Finding {
    let task = Task::new(pair, options);
    // Most functions of a module come through a pass unchanged. A pair that someone wrote gets the full check, for its warnings.
    let is_whole_module =
        !std::ptr::eq(pair.source.module, pair.target.module) && !options.fail_src_ub;
    if is_whole_module && let Some(finding) = task.unchanged() {
        return finding;
    }
    let mut prover = Prover::new(task, settled, solver, *budget, progress);
    let mut finding = prover.decide();
    if prover.needs_callees && finding.verdict == Verdict::Unknown {
        prover.task.inline_callees = true;
        finding = prover.decide();
    }
    if finding.verdict == Verdict::Incorrect && prover.depends_on_reading {
        finding = prover.unless_lenient_reading_allows(finding);
    }
    if finding.reason == Some(Reason::Approximation) && prover.depends_on_practice {
        finding = task.unchanged().or_else(|| prover.prove_as_in_practice()).unwrap_or(finding);
    }
    match finding.verdict {
        Verdict::Correct if finding.bound.is_none() => finding,
        Verdict::Incorrect => finding,
        _ => task.unchanged().unwrap_or(finding),
    }
}

impl Prover<'_> {
    fn prove_as_in_practice(&mut self) -> Option<Finding> {
        self.task.reading = Reading::Practice;
        Some(self.briefly(u64::MAX, 0.5, Self::decide))
            .filter(|finding| finding.verdict == Verdict::Correct)
    }

    /// Withdraws a counterexample that LLVM's own practice would not count as one, for a better one if there is any.
    fn unless_lenient_reading_allows(&mut self, incorrect: Finding) -> Finding {
        self.task.reading = Reading::Lenient;
        self.budget = self.budget.within_millis(self.budget.remaining_millis() / 2.0);
        let lenient = self.decide();
        if lenient.verdict == Verdict::Incorrect || lenient.reason == Some(Reason::Approximation) {
            return lenient;
        }
        let stops_short =
            lenient.bound.is_some() && (self.found_by_running || lenient.reason.is_some());
        if lenient.verdict != Verdict::Correct || stops_short {
            return incorrect;
        }
        let detail = format!(
            "The answer depends on a point that LLVM leaves unsettled, such as whether uninitialised memory is undef or poison, \
             whether a small copy may spread poison, whether a volatile load reads what memory holds, or whether equal operations give equal NaNs. \
             On the strict reading: {}",
            incorrect.detail
        );
        Finding::unknown(Reason::Approximation, detail)
    }
}

/// Each query's name and its SMT-LIB script. Loops are unrolled as the options say, or else twice.
pub(crate) fn scripts(
    pair: &Pair,
    options: &Options,
    budget: &Budget,
) -> Result<Vec<(String, String)>, Finding> {
    let task = Task::new(pair, options);
    let source = options.src_unroll.or(options.tgt_unroll).unwrap_or(2);
    let loops = Loops::Unrolled { source, target: options.tgt_unroll.unwrap_or(source) };
    let terms = Terms::new();
    let encoding = task.encode(&terms, loops, task.undef_arguments(), budget)?;
    let problem = queries::Problem::new(&encoding, budget)?;
    let scripts = problem.obligations.failures.iter().enumerate().map(|(position, (check, _))| {
        let formula = problem.failure_up_to(position);
        let query = problem.query(formula, queries::Layout::Apart, queries::Choices::All);
        (check.name().to_owned(), smtlib::script(&terms, &query))
    });
    Ok(scripts.collect())
}

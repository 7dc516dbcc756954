//! Refinement as an ordered list of named queries.

mod callers;
mod confirm;
mod coverage;
mod invariants;
mod loops;
mod proof;
mod prover;
mod queries;
mod rewritten;
mod shadow;
mod witness;

use std::collections::BTreeSet;

use lockstep_encode::Callees;
use lockstep_model::{Caveat, Effect};
use lockstep_term::{Budget, Solver};

use crate::finding::Finding;
use crate::job::{Progress, Settled};
use crate::pair::Pair;
use crate::report::{Reason, Verdict};
use crate::request::Options;
pub(crate) use callers::is_private;
use prover::{Evidence, Prover, Task};

/// Checks one direction.
pub(crate) fn check(
    pair: &Pair,
    options: &Options,
    settled: &Settled,
    solver: &mut dyn Solver,
    budget: &Budget,
    progress: &mut dyn FnMut(Progress),
) -> Finding {
    let mut prover = Prover::new(Task::new(pair, options), settled, solver, *budget, progress);
    prover.loop_prover = Prover::prove_by_induction;
    if let Some(proof) = prover.prove_rewritten() {
        return prover.search(loops::NET_RUNS).unwrap_or(proof);
    }
    prover.conclude()
}

/// The same for a pair that has no loop.
pub(crate) fn check_loop_free(
    pair: &Pair,
    options: &Options,
    settled: &Settled,
    solver: &mut dyn Solver,
    budget: &Budget,
    progress: &mut dyn FnMut(Progress),
) -> Finding {
    Prover::new(Task::new(pair, options), settled, solver, *budget, progress).conclude()
}

/// Each query that the verdict rests on: its name, and its SMT-LIB script.
pub(crate) fn scripts(
    pair: &Pair,
    options: &Options,
    budget: &Budget,
) -> Result<Vec<(String, String)>, Finding> {
    let (mut solver, settled, mut progress) =
        (lockstep_blast::BuiltinSolver::default(), Settled::default(), |_| ());
    let mut prover =
        Prover::new(Task::new(pair, options), &settled, &mut solver, *budget, &mut progress);
    prover.loop_prover = Prover::prove_by_induction;
    prover.evidence = Some(Evidence::of(Vec::new()));
    let finding = prover.prove_rewritten().unwrap_or_else(|| prover.conclude());
    let evidence = prover.evidence.map(|it| it.scripts).unwrap_or_default();
    if evidence.is_empty() && finding.verdict != Verdict::Correct {
        Err(finding)
    } else {
        Ok(evidence)
    }
}

impl Prover<'_> {
    fn conclude(&mut self) -> Finding {
        let task = self.task.clone();
        let is_whole_module = !std::ptr::eq(task.source.module, task.target.module);
        // Most functions of a module come through a pass unchanged. A pair that someone wrote gets the full check, for its warnings.
        if is_whole_module
            && !task.options.fail_src_ub
            && self.evidence.is_none()
            && let Some(finding) = task.unchanged()
        {
            return finding;
        }
        let is_private = callers::is_private(&task.pair, task.options);
        if task.source.function().ty != task.target.function().ty {
            return self.judge_through_callers(None);
        }
        let finding =
            if is_private { self.briefly(u64::MAX, 0.5, Self::judge) } else { self.judge() };
        match finding.verdict {
            Verdict::Correct if finding.bound.is_none() => finding,
            _ if is_private => self.judge_through_callers(Some(finding)),
            Verdict::Incorrect => finding,
            _ => task.unchanged().unwrap_or(finding),
        }
    }

    /// Tries the ways to treat callees, and the readings of unsettled points, that the first answer calls for.
    fn judge(&mut self) -> Finding {
        let mut finding = self.decide();
        let may_inline_more = self.task.callees == Callees::Unknown || !self.task.opaque.is_empty();
        if self.needs_callees && finding.verdict == Verdict::Unknown && may_inline_more {
            (self.task.callees, self.task.opaque) = (Callees::Inlined, BTreeSet::new());
            finding = self.decide();
        }
        let mut of_practice = self.points(&[Effect::Practice]);
        // What the callee leaves of the caller's memory may be poison, where it leaves a local uninitialised.
        of_practice.extend(
            self.met.contains(&Caveat::StandInMemory).then_some(Caveat::UninitialisedPoison),
        );
        if finding.reason == Some(Reason::Approximation) && !of_practice.is_empty() {
            let proof =
                self.with_relaxed(of_practice, |this| this.briefly(u64::MAX, 0.8, Self::decide));
            if proof.verdict == Verdict::Correct {
                return proof;
            }
        }
        if self.task.is_equivalence() {
            // C lets a member be set though the bits beside it are not, which is the strict reading.
            let points = [Caveat::Uninitialised, Caveat::UninitialisedPoison];
            self.counterexample_meets.retain(|point| !points.contains(point));
        }
        if finding.verdict == Verdict::Incorrect && !self.counterexample_meets.is_empty() {
            finding = self.unless_lenient_reading_allows(finding);
        }
        finding
    }

    /// The points with one of these effects that the encodings have met.
    fn points(&self, effects: &[Effect]) -> BTreeSet<Caveat> {
        self.met.iter().copied().filter(|point| effects.contains(&point.effect())).collect()
    }

    fn with_relaxed<T>(
        &mut self,
        points: BTreeSet<Caveat>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let strict = self.task.relaxed.clone();
        self.task.relaxed.extend(points);
        let result = work(self);
        self.task.relaxed = strict;
        result
    }

    /// A counterexample that meets an unsettled point stands only if there is one on the lenient reading too.
    fn unless_lenient_reading_allows(&mut self, incorrect: Finding) -> Finding {
        let named = std::mem::take(&mut self.counterexample_meets);
        let evidence = self.evidence.clone();
        let of_practice: BTreeSet<Caveat> =
            named.iter().copied().filter(|it| it.effect() == Effect::Practice).collect();
        if !of_practice.is_empty() {
            let proof = self.with_relaxed(of_practice, Self::decide);
            if proof.verdict == Verdict::Correct {
                return proof;
            }
        }
        let all = Caveat::ALL
            .iter()
            .copied()
            .filter(|it| it.effect() == Effect::Unsettled)
            .chain(named.iter().copied());
        let lenient = self.with_relaxed(all.collect(), Self::decide);
        if lenient.verdict == Verdict::Incorrect {
            return lenient;
        }
        self.evidence = evidence;
        let word = |point: &Caveat| match point.effect() {
            Effect::Practice => format!("whether this holds: “{}”", point.wording()),
            _ => point.wording().to_owned(),
        };
        let points = named.iter().map(word).collect::<Vec<_>>().join(", or ");
        let detail = format!(
            "The answer depends on a point that LLVM leaves unsettled: {points}. On the strict reading: {}",
            incorrect.detail
        );
        // With more time or another solver, the lenient reading may yet give a counterexample.
        Finding::unknown(
            lenient
                .reason
                .filter(|_| lenient.another_solver_may_help())
                .unwrap_or(Reason::Approximation),
            detail,
        )
    }
}

//! Equivalence, the relation for C.
//!
//! [`exact`] decides it as refinement between what `lockstep-c` makes of the two functions. Where that finds no proof,
//! [`integers`] may show that the results agree, which leaves the target's hazards to be ruled out or listed.

mod exact;
mod integers;
mod language;

use std::sync::Arc;

use lockstep_c::Assumption;
use lockstep_c::annotations::Annotations;
use lockstep_c::{HazardKind, Lowered, Subject};
use lockstep_relate::{Overflow, Patterns};
use lockstep_term::{Budget, Solver};

use crate::explain::Side;
use crate::finding::Finding;
use crate::job::{Progress, Strategy};
use crate::pair::Pair;
use crate::report::{Hazard, Reason, Unproved, Verdict};
use crate::request::{Options, SolverChoice};
use crate::wording::hazards;
pub(crate) use exact::rerun;
use exact::{Exact, Trust};
use integers::Outcome;
pub(crate) use language::{changed_exports, definition_lines, pairing, to_c_lines};

/// The most time for the first attempt at a pair that the integer model can take too, and for showing that a hazard is the
/// only difference.
const BRIEF_MILLIS: f64 = 1200.0;

/// The most time for the hazards of a pair whose results agree, unless a proof is required.
const HAZARD_MILLIS: f64 = 5000.0;

/// What the user has said about the relation and its proof.
#[derive(Clone, Default)]
pub(crate) struct Guidance {
    pub annotations: Annotations,
    pub patterns: Patterns,
    /// The two files, if they are C.
    pub texts: Option<[Arc<str>; 2]>,
}

impl Guidance {
    pub fn annotations_of(&self, pair: &Pair) -> Annotations {
        self.annotations.about(names(pair))
    }
}

pub(crate) fn subjects<'a>(pair: &Pair<'a>) -> [Subject<'a>; 2] {
    [pair.source, pair.target].map(|side| Subject { module: side.module, function: side.function })
}

fn names<'a>(pair: &Pair<'a>) -> [&'a str; 2] {
    [pair.source, pair.target].map(|side| &*side.module.function(side.function).name)
}

fn share<'a>(budget: &Budget<'a>, share: f64) -> Budget<'a> {
    budget.within_millis(budget.remaining_millis() * share)
}

/// One strategy at work on one direction of one pair.
pub(crate) struct Judge<'a> {
    pub pair: &'a Pair<'a>,
    pub options: &'a Options,
    pub guidance: &'a Guidance,
    pub strategy: Strategy,
    pub solver: &'a mut dyn Solver,
    pub progress: &'a mut dyn FnMut(Progress),
}

impl Judge<'_> {
    pub fn check(mut self, budget: &Budget) -> Finding {
        let annotations = self.guidance.annotations_of(self.pair);
        if annotations.conditions.is_empty() && lockstep_c::is_unchanged(subjects(self.pair)) {
            return self.claimed(Finding::correct(None));
        }
        let exact = match Exact::new(subjects(self.pair), &annotations, self.guidance, self.options)
        {
            Ok(exact) => exact,
            Err(finding) => return finding,
        };
        let finding = self.decide(&exact, budget);
        match (finding.verdict, finding.reason) {
            (Verdict::Correct, _) => self.claimed(finding),
            (_, Some(Reason::SourceMoreDefined | Reason::TargetDoesNotTerminate))
                if !self.options.assume_target_safe =>
            {
                (self.progress)(Progress::Provisional(Box::new(finding.clone())));
                self.say_if_only_a_hazard(
                    &exact,
                    finding,
                    &share(budget, 0.5).within_millis(BRIEF_MILLIS),
                )
            }
            _ => finding,
        }
    }

    fn trust(&self) -> Trust {
        if self.options.assume_target_safe { Trust::Target } else { Trust::SourceOnly }
    }

    fn exactly(&mut self, exact: &Exact, trust: Trust, budget: &Budget) -> Finding {
        let builtin = &mut lockstep_blast::BuiltinSolver::default();
        // A loop proof asks many small questions, and the user of a Horn solver has not chosen one for those.
        let is_for_horn = self.strategy == Strategy::Eldarica
            || (self.strategy == Strategy::Spacer && exact.repeats());
        let solver = if is_for_horn { builtin } else { &mut *self.solver };
        exact.decide(trust, solver, budget, self.progress)
    }

    fn in_integers(
        &mut self,
        exact: &Exact,
        overflow: Overflow,
        budget: &Budget,
    ) -> Option<Outcome> {
        let problem = integers::problem(exact, overflow).ok()?;
        (self.progress)(Progress::Stage(crate::job::Stage::Solving("equivalence".into())));
        Some(integers::decide(&problem, exact, self.trust(), self.strategy, self.solver, budget))
    }

    fn decide(&mut self, exact: &Exact, budget: &Budget) -> Finding {
        let (trust, lowered) = (self.trust(), &exact.lowered);
        let repeats = exact.repeats();
        let is_horn = matches!(self.strategy, Strategy::Spacer | Strategy::Eldarica);
        let only_helps = is_horn && self.options.solver == SolverChoice::Race;
        if (!repeats && exact.says_it_all()) || integers::problem(exact, Overflow::Assumed).is_err()
        {
            return if only_helps {
                Finding::unknown(Reason::SolverGaveUp, "There are no Horn clauses for this pair.")
            } else {
                self.exactly(exact, trust, budget)
            };
        }
        let first = (!only_helps)
            .then(|| self.exactly(exact, trust, &share(budget, 0.25).within_millis(BRIEF_MILLIS)));
        // Whoever asks for a way of finding invariants gets those of that way.
        let wants_invariants = is_horn
            || self.options.solver == SolverChoice::Dynamic
            || self.options.patterns.is_some();
        let mut proof = match first {
            Some(first) if first.verdict == Verdict::Correct && wants_invariants && repeats => {
                Some(first)
            }
            Some(first)
                if first.verdict != Verdict::Unknown || first.reason == Some(Reason::Vacuous) =>
            {
                return first;
            }
            _ => None,
        };
        // The integer model takes each call to return, so it would not miss one that guards against a fault.
        if lowered.assumptions.contains(&Assumption::ExternalsAgree)
            && !lowered.calls_same_externals()
            && exact.says_it_all()
        {
            return proof.unwrap_or_else(|| self.exactly(exact, trust, budget));
        }
        let invariants = match self.in_integers(
            exact,
            Overflow::Assumed,
            &share(budget, if is_horn { 0.8 } else { 0.6 }),
        ) {
            Some(Outcome::Agree(invariants)) => invariants,
            Some(Outcome::Settled(finding)) => return finding,
            Some(Outcome::Open(finding)) if is_horn => return finding,
            open => {
                let last = proof.unwrap_or_else(|| self.exactly(exact, trust, budget));
                return match open {
                    Some(Outcome::Open(finding))
                        if last.verdict == Verdict::Unknown && !exact.says_it_all() =>
                    {
                        finding
                    }
                    _ => last,
                };
            }
        };

        let mut assumptions = exact.assumptions(trust);
        // The integer model has no call that stays.
        if lowered.assumptions.contains(&Assumption::ExternalsAgree)
            && !lowered.assumptions.contains(&Assumption::ExternalsReturn)
        {
            assumptions.push(Assumption::ExternalsReturn.wording().into());
        }
        let mut agreed =
            Finding { invariants: invariants.into(), assumptions, ..Finding::correct(None) };
        if trust == Trust::SourceOnly && proof.is_none() {
            agreed.unproved = unproved(lowered, Overflow::Assumed);
        }
        let budget =
            &if self.options.require_proof { *budget } else { budget.within_millis(HAZARD_MILLIS) };
        if !agreed.unproved.is_empty() {
            self.report(&agreed);
            if let Some(counterexample) = exact.try_long_runs(trust, budget) {
                return counterexample;
            }
        }
        if agreed.unproved.iter().any(|it| it.kind == Hazard::Overflow) {
            match self.in_integers(exact, Overflow::Checked, &share(budget, 0.4)) {
                Some(Outcome::Agree(invariants)) => {
                    (agreed.invariants, agreed.unproved) =
                        (invariants.into(), unproved(lowered, Overflow::Checked))
                }
                Some(Outcome::Settled(finding)) if finding.verdict == Verdict::Incorrect => {
                    return finding;
                }
                _ => {}
            }
        }
        if !agreed.unproved.is_empty() && !only_helps {
            self.report(&agreed);
            let deeper =
                exact.deeper().ok().map(|deeper| self.exactly(&deeper, trust, &share(budget, 0.5)));
            let is_settled = |finding: &Finding| finding.verdict != Verdict::Unknown;
            proof = deeper
                .filter(is_settled)
                .or_else(|| Some(self.exactly(exact, trust, budget)).filter(is_settled));
        }
        match proof {
            Some(proof) if proof.verdict == Verdict::Correct => {
                Finding { invariants: agreed.invariants, ..proof }
            }
            Some(counterexample) => counterexample,
            // Another solver may yet settle the hazards.
            None => Finding {
                reason: (!agreed.unproved.is_empty() && (only_helps || self.options.require_proof))
                    .then_some(Reason::NoProof),
                ..agreed
            },
        }
    }

    fn report(&mut self, agreed: &Finding) {
        let finding = self.claimed(agreed.clone());
        (self.progress)(Progress::Provisional(Box::new(finding)));
    }

    /// A proof, with the sentence that says how far it goes.
    fn claimed(&self, finding: Finding) -> Finding {
        let ([source, target], annotations) =
            (names(self.pair), self.guidance.annotations_of(self.pair));
        let claim =
            if annotations.relates_outputs() { "meet the postcondition" } else { "are equivalent" };
        let extent = match &finding.unproved[..] {
            [] if annotations.restricts_inputs() => {
                "for every input that meets the precondition".into()
            }
            [] => "for every input".into(),
            unproved => format!(
                "unless the target {}, which was neither ruled out nor shown",
                hazards(unproved)
            ),
        };
        let line = finding.unproved.first().map(|first| (Side::Target, first.line));
        Finding {
            detail: format!("The source's {source} and the target's {target} {claim} {extent}."),
            line,
            ..finding
        }
    }

    fn say_if_only_a_hazard(
        &mut self,
        exact: &Exact,
        mut finding: Finding,
        budget: &Budget,
    ) -> Finding {
        let trusted = self.exactly(exact, Trust::Target, &share(budget, 0.4));
        let is_only_difference = match trusted.verdict {
            Verdict::Unknown => integers::problem(exact, Overflow::Assumed).is_ok_and(|problem| {
                matches!(
                    integers::decide(
                        &problem,
                        exact,
                        Trust::Target,
                        self.strategy,
                        self.solver,
                        budget
                    ),
                    Outcome::Agree(_)
                )
            }),
            verdict => verdict == Verdict::Correct,
        };
        if is_only_difference {
            finding.detail += " The programs agree wherever the target is safe, which --assume-target-safe takes for granted.";
        }
        finding
    }
}

fn kind_of(hazard: HazardKind) -> Hazard {
    match hazard {
        HazardKind::Overflow => Hazard::Overflow,
        HazardKind::Bounds => Hazard::Bounds,
        HazardKind::Termination => Hazard::Termination,
    }
}

/// The hazards that a proof in the integer model leaves.
fn unproved(lowered: &Lowered, overflow: Overflow) -> Box<[Unproved]> {
    let is_left = |hazard: &lockstep_c::Hazard| {
        !hazard.ends_unless_overflow
            && (hazard.kind != HazardKind::Overflow || overflow == Overflow::Assumed)
    };
    lowered
        .hazards()
        .into_iter()
        .filter(is_left)
        .map(|it| Unproved { kind: kind_of(it.kind), line: it.line })
        .collect()
}

/// The Horn clauses of a pair with loops that has some, and else the queries of the exact check.
pub(crate) fn scripts(
    pair: &Pair,
    options: &Options,
    guidance: &Guidance,
    budget: &Budget,
) -> Result<Vec<(String, String)>, Finding> {
    let annotations = guidance.annotations_of(pair);
    let exact = Exact::new(subjects(pair), &annotations, guidance, options)?;

    match integers::problem(&exact, Overflow::Assumed)
        .ok()
        .filter(|_| exact.repeats() || !exact.says_it_all())
    {
        Some(problem) => {
            let (name, script) =
                problem.script(&mut lockstep_blast::BuiltinSolver::default(), budget)?;
            Ok(vec![(name.into(), script)])
        }
        None => exact.scripts(budget),
    }
}

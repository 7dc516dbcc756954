//! What the integer model of `lockstep-relate` says of a pair.

mod counterexample;
mod notation;

use lockstep_blast::BuiltinSolver;
use lockstep_relate::{Conclusion, Doubt, Method, Overflow, Problem, Tools, Trial, Unsupported};
use lockstep_term::{Budget, Solver, Unknown};

use super::exact::{Exact, Trust, vacuous};
use crate::finding::Finding;
use crate::job::Strategy;
use crate::report::Reason;

pub(super) enum Outcome {
    /// The results agree wherever the target has no hazard, by these invariants.
    Agree(Vec<lockstep_model::Invariant>),
    Settled(Finding),
    Open(Finding),
}

pub(super) fn problem(exact: &Exact, overflow: Overflow) -> Result<Problem, Unsupported> {
    if exact.lowered.may_misuse_memory() || !exact.lowered.unmatched_statics.is_empty() {
        let line = exact.lowered.modules[1].function(exact.lowered.functions[1]).line;
        return Err(Unsupported {
            what: "a local in memory, a builtin, a new `restrict` or a lone `static`".into(),
            side: 1,
            line,
        });
    }
    Problem::new(exact.subjects, exact.annotations, overflow)
}

/// An input that it finds is only a guess for the interpreter, unless the annotations are beyond that.
pub(super) fn decide(
    problem: &Problem,
    exact: &Exact,
    trust: Trust,
    strategy: Strategy,
    solver: &mut dyn Solver,
    budget: &Budget,
) -> Outcome {
    let method = match strategy {
        Strategy::Builtin if solver.name() != Strategy::Z3.name() => Method::Dynamic,
        Strategy::Builtin | Strategy::Z3 => Method::DynamicWithZ3,
        Strategy::Spacer => Method::Spacer,
        Strategy::Eldarica => Method::Eldarica,
    };
    let tools = Tools {
        method,
        builtin: &mut BuiltinSolver::default(),
        external: solver,
        patterns: &exact.guidance.patterns,
    };
    let confirmed = |trial: &Trial| exact.try_input(&trial.input.arguments[0], trust, budget);
    match problem.decide(tools, budget) {
        Conclusion::Proved { invariants, breaches } => {
            let shown = breaches
                .iter()
                .filter(|_| trust == Trust::SourceOnly)
                .find_map(|(_, trial)| confirmed(trial));
            shown.map_or(Outcome::Agree(invariants), Outcome::Settled)
        }
        Conclusion::Refuted(found) => match confirmed(&found.0) {
            Some(finding) => Outcome::Settled(finding),
            None if !exact.says_it_all() => {
                Outcome::Settled(counterexample::finding(&problem.programs, &found.0, found.1))
            }
            None => Outcome::Open(exact.unproved(None)),
        },
        Conclusion::Vacuous => Outcome::Settled(vacuous()),
        Conclusion::Open { doubt: Some(Doubt::Annotation), .. } => Outcome::Open(Finding::unknown(
            Reason::Approximation,
            "The programs differ on an input, but whether the annotations allow that input cannot be evaluated.",
        )),
        Conclusion::Open { obstacle: None | Some(Unknown::Effort), .. } => {
            Outcome::Open(exact.unproved(None))
        }
        Conclusion::Open { obstacle: Some(why), .. } => {
            Outcome::Open(Finding { reason: Finding::from(why).reason, ..exact.unproved(None) })
        }
    }
}

//! Equivalence, the relation for C: from what `lockstep-relate` concludes to a finding.

mod counterexample;
mod language;
mod notation;

use crate::explain::Side;
use crate::finding::Finding;
use crate::host::{Progress, Stage, Strategy};
use crate::pair::Pair;
use crate::report::Reason;
use crate::request::Options;
use lockstep_blast::BuiltinSolver;
use lockstep_relate::run::Breach;
use lockstep_relate::{
    Annotations, Conclusion, Doubt, Method, Patterns, Problem, Subject, Tools, Trial,
};
use lockstep_term::{Budget, Solver, Unknown};

pub(crate) use language::{definition_lines, erase_marks, pairing, to_c_lines};

const SIDES: [Side; 2] = [Side::Source, Side::Target];

/// What the user has said about the relation and its proof.
#[derive(Clone, Default)]
pub(crate) struct Guidance {
    pub annotations: Annotations,
    pub patterns: Patterns,
}

pub(crate) fn subjects<'a>(pair: &Pair<'a>) -> [Subject<'a>; 2] {
    [pair.source, pair.target].map(|side| Subject { module: side.module, function: side.function })
}

fn problem(pair: &Pair, guidance: &Guidance) -> Result<Problem, Finding> {
    Problem::new(subjects(pair), &guidance.annotations).map_err(|unsupported| {
        let side = ["source", "target"][unsupported.side];
        let detail = format!(
            "Line {} of the {side} has {}, which is not supported.",
            unsupported.line, unsupported.what
        );
        Finding {
            line: Some((SIDES[unsupported.side], unsupported.line)),
            ..Finding::unknown(Reason::Unsupported, detail)
        }
    })
}

/// Checks one direction. `solver` is that of the strategy.
pub(crate) fn check(
    pair: &Pair,
    options: &Options,
    guidance: &Guidance,
    strategy: Strategy,
    solver: &mut dyn Solver,
    budget: &Budget,
    progress: &mut dyn FnMut(Progress),
) -> Result<Finding, Finding> {
    let problem = problem(pair, guidance)?;
    progress(Progress::Stage(Stage::Solving("equivalence".into())));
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
        patterns: &guidance.patterns,
    };
    Ok(match problem.decide(tools, budget) {
        Conclusion::Proved { invariants, breaches } => {
            proved(&problem, options, guidance, invariants, &breaches)
        }
        Conclusion::Refuted(found) => counterexample::finding(&problem.programs, &found.0, found.1),
        Conclusion::Vacuous => Finding::unknown(
            Reason::Vacuous,
            "The programs never differ, but no input was found that meets the precondition and on which both end and are defined.",
        ),
        Conclusion::Open { doubt, obstacle } => open(doubt, obstacle),
    })
}

pub(crate) fn scripts(
    pair: &Pair,
    guidance: &Guidance,
    budget: &Budget,
) -> Result<Vec<(String, String)>, Finding> {
    let written = problem(pair, guidance)?.script(&mut BuiltinSolver::default(), budget);
    let (name, script) = written.map_err(|why| open(None, Some(why)))?;
    Ok(vec![(name.into(), script)])
}

fn proved(
    problem: &Problem,
    options: &Options,
    guidance: &Guidance,
    invariants: Vec<String>,
    breaches: &[(Breach, Trial)],
) -> Finding {
    let warning = |(breach, trial): &(Breach, Trial)| {
        let what = match breach {
            Breach::Overflow => "overflows a signed integer",
            Breach::OutOfBounds => "goes out of bounds",
            Breach::Endless => "loops for ever",
        };
        let input = notation::Notation::new(&problem.programs, trial).input();
        format!(
            "Only the target {what}, on line {}, {input}. The proof leaves such inputs out.",
            trial.runs[1].line
        )
    };
    let warnings: Vec<String> = breaches.iter().map(warning).collect();
    let [source, target] = [0, 1].map(|side| &problem.programs.main(side).name);
    let annotations = &guidance.annotations;
    let claim =
        if annotations.relates_outputs() { "meet the postcondition" } else { "are equivalent" };
    let inputs = if annotations.restricts_inputs() {
        "every input that meets the precondition"
    } else {
        "every input"
    };
    let detail = format!("The source's {source} and the target's {target} {claim} for {inputs}.");
    let finding = Finding {
        detail,
        assumptions: problem.assumptions(),
        warnings,
        invariants: invariants.into(),
        ..Finding::correct(None)
    };
    match breaches.first().filter(|_| options.require_proof) {
        Some((_, trial)) => Finding {
            line: Some((Side::Target, trial.runs[1].line)),
            warnings: finding.warnings,
            ..Finding::unknown(
                Reason::AssumptionBroken,
                "The proof rests on an assumption that the target alone breaks.",
            )
        },
        None => finding,
    }
}

fn open(doubt: Option<Doubt>, obstacle: Option<Unknown>) -> Finding {
    let unproved = "No proof was found, and no input on which the programs differ";
    match (doubt, obstacle) {
        (Some(Doubt::Library { name, side, line }), _) => {
            let detail = format!(
                "The programs differ if {name} may do anything, but what it really does is not modelled."
            );
            Finding {
                line: Some((SIDES[side], line)),
                ..Finding::unknown(Reason::Approximation, detail)
            }
        }
        (Some(Doubt::Annotation), _) => Finding::unknown(
            Reason::Approximation,
            "The programs differ on an input, but whether the annotations allow that input cannot be evaluated.",
        ),
        (_, Some(Unknown::Cancelled)) => {
            Finding::unknown(Reason::Cancelled, "The check was cancelled.")
        }
        (_, Some(Unknown::Time)) => {
            Finding::unknown(Reason::Timeout, format!("{unproved}, within the time limit."))
        }
        (_, Some(why)) => Finding::unknown(Reason::SolverGaveUp, format!("{unproved}: {why}.")),
        _ => Finding::unknown(Reason::NoProof, format!("{unproved}.")),
    }
}

//! From the findings about a pair to its report.

use super::plan::{Plan, PlannedFunction};
use super::race::Outcome;
use crate::finding::Finding;
use crate::job::Strategy;
use crate::report::{FunctionReport, Reason, Verdict};
use crate::request::{Options, Relation, SolverChoice};
use crate::widths::Widths;
use crate::wording::{SOURCE_ALWAYS_UNDEFINED, hazards, up_to};

pub(super) fn function_report(
    plan: &Plan,
    function: &PlannedFunction,
    forward: Outcome,
    reverse: Option<Outcome>,
    millis: f64,
) -> FunctionReport {
    let (Outcome { finding, strategy }, reversed) = match reverse {
        Some(reverse) => both_directions(forward, reverse, plan.relation),
        None => (forward, false),
    };
    let finding = with_options_applied(with_gaps_applied(finding, function), &plan.options);
    let solver = strategy.map(|strategy| solver_name(plan, strategy, &finding).to_owned());
    FunctionReport {
        function: function.source.function.clone(),
        verdict: finding.verdict,
        reason: finding.reason,
        detail: finding.detail,
        bound: finding.bound,
        solver,
        millis: millis.round() as u64,
        relation: plan.relation,
        assumptions: finding.assumptions,
        warnings: finding.warnings,
        invariants: finding.invariants.iter().map(ToString::to_string).collect(),
        invariant_parts: finding.invariants.into(),
        counterexample: finding.counterexample.map(|boxed| *boxed),
        remote: None,
        source: function.source.clone(),
        target: function.target.clone(),
        line: finding.line.map(|(_, line)| line),
        side: finding.line.map(|(side, _)| side),
        bidirectional: plan.options.bidirectional,
        reversed,
        pass: function.pass.clone(),
        failing_widths: finding
            .widths
            .as_ref()
            .map(|widths| widths.failing.clone())
            .unwrap_or_default(),
        widths: finding.widths.map(|widths| widths.held),
        suggestions: Vec::new(),
        unproved: finding.unproved.into(),
        test: finding.test.map(Into::into),
    }
}

/// Under equivalence, the built-in solver and Z3 get their invariants by dynamic inference.
fn solver_name(plan: &Plan, strategy: Strategy, finding: &Finding) -> &'static str {
    let is_dynamic = match plan.options.solver {
        SolverChoice::Dynamic => true,
        SolverChoice::Race => !finding.invariants.is_empty(),
        _ => false,
    };
    match (plan.relation, strategy) {
        (Relation::Equivalence, Strategy::Builtin | Strategy::Z3) if is_dynamic => "dynamic",
        _ => strategy.name(),
    }
}

/// The worse of the two, and whether that is the reverse one.
fn both_directions(mut forward: Outcome, reverse: Outcome, relation: Relation) -> (Outcome, bool) {
    let rank = |finding: &Finding| (finding.verdict, !finding.unproved.is_empty());
    if rank(&reverse.finding) > rank(&forward.finding) {
        return (reverse, true);
    }
    let (finding, reverse) = (&mut forward.finding, reverse.finding);
    if finding.verdict == Verdict::Correct {
        finding.bound = finding.bound.into_iter().chain(reverse.bound).min();
        if let (Some(ours), Some(theirs)) = (&mut finding.widths, reverse.widths) {
            ours.intersect(*theirs);
        }
        match relation {
            Relation::Refinement => finding.detail.clear(),
            Relation::Equivalence => {
                finding.warnings.extend(
                    reverse
                        .warnings
                        .iter()
                        .chain((!reverse.unproved.is_empty()).then_some(&reverse.detail))
                        .map(|text| format!("In reverse: {text}")),
                );
            }
        }
        for assumption in reverse.assumptions {
            if !finding.assumptions.contains(&assumption) {
                finding.assumptions.push(assumption);
            }
        }
    }
    (forward, false)
}

fn with_gaps_applied(mut finding: Finding, function: &PlannedFunction) -> Finding {
    match (finding.verdict, &function.doubt) {
        (Verdict::Correct, _) => finding.assumptions.extend_from_slice(&function.assumptions),
        (Verdict::Incorrect, Some(lacking)) => {
            let detail =
                format!("The answer may depend on {lacking}. Without it: {}", finding.detail);
            return Finding::unknown(Reason::Approximation, detail);
        }
        _ => {}
    }
    finding
}

fn with_options_applied(mut finding: Finding, options: &Options) -> Finding {
    if finding.verdict != Verdict::Correct {
        return Finding { bound: None, ..finding };
    }
    let refused = if options.fail_src_ub
        && finding.warnings.iter().any(|warning| warning == SOURCE_ALWAYS_UNDEFINED)
    {
        Some((Reason::SourceAlwaysUndefined, SOURCE_ALWAYS_UNDEFINED.to_owned()))
    } else if let Some(widths) =
        finding.widths.as_ref().filter(|widths| widths.is_partial && options.require_proof)
    {
        let detail =
            format!("It holds {}, but a proof for every width was required.", widths.held.phrase());
        Some((Reason::ProofRequired, detail))
    } else if options.require_proof && !finding.unproved.is_empty() {
        let detail = format!(
            "The programs agree unless the target {}, but a proof was required.",
            hazards(&finding.unproved)
        );
        Some((Reason::ProofRequired, detail))
    } else {
        let bound = finding.bound.filter(|_| options.require_proof);
        bound.map(|bound| {
            (Reason::ProofRequired, format!("Correct {}, but a proof was required.", up_to(bound)))
        })
    };
    if let Some((reason, detail)) = refused {
        return Finding {
            verdict: Verdict::Unknown,
            reason: Some(reason),
            detail,
            bound: None,
            ..finding
        };
    }
    finding.assumptions.splice(..0, input_assumptions(options));
    if finding.detail.is_empty() {
        let claim = if options.bidirectional {
            "Each side refines the other"
        } else {
            "The target refines the source"
        };
        let (at, rest) = match &finding.widths {
            None => (String::new(), ""),
            Some(widths) if widths.held == Widths::All => (
                " at every width".into(),
                " That is proved for each width that the types and literals allow.",
            ),
            Some(widths) if widths.is_partial => {
                (format!(" {}", widths.held.phrase()), " Other widths were not checked.")
            }
            Some(widths) => {
                (format!(" {}", widths.held.phrase()), " The types allow no other width.")
            }
        };
        let claim = format!("{claim}{at}");
        finding.detail = match finding.bound {
            Some(bound) => {
                format!("{claim} on every run of {}; longer runs were not checked.", up_to(bound))
            }
            None if finding.assumptions.is_empty() => format!("{claim} for every input."),
            None => format!("{claim} for every input, under the assumptions listed."),
        } + rest;
    }
    Finding { reason: None, ..finding }
}

/// What the options leave out of a check, as entries of a report's `assumptions`.
pub fn input_assumptions(options: &Options) -> Vec<String> {
    let kinds = [("undef", options.disable_undef_input), ("poison", options.disable_poison_input)];
    let left_out = kinds.into_iter().filter(|(_, disabled)| *disabled);
    left_out.map(|(kind, _)| format!("No input is {kind}.")).collect()
}

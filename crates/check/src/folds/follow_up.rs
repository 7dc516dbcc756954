//! What can be added to a function's report once its verdict is known.

use super::family::{Family, sides};
use super::judge::Checks;
use super::sweep::Sweep;
use crate::host::{Direction, Prepared, Strategy};
use crate::report::{FunctionReport, Verdict};
use crate::request::{Language, Options};
use crate::widths::Widths;
use lockstep_rules::{Subject, Suggestion};
use lockstep_term::{Budget, Solver};

/// The share of a function's time limit that is spent on narrower widths after a timeout, and the most.
const NARROWER_SHARE: f64 = 0.1;
const MOST_NARROWER_MILLIS: f64 = 1000.0;
/// The share that is spent on suggestions, and on each check of one.
const SUGGESTIONS_SHARE: f64 = 0.4;
const CHECK_SHARE: f64 = 0.1;

pub(crate) fn follow_up<const E: bool>(
    prepared: &Prepared<E>,
    function: usize,
    report: &mut FunctionReport,
    solver: &mut dyn Solver,
    budget: &Budget,
) {
    if !prepared.plan().wants_follow_up(report) || prepared.language != Language::Llvm {
        return;
    }
    if report.verdict != Verdict::Unknown {
        report.suggestions =
            suggestions(prepared, function, report, solver, budget).unwrap_or_default();
    } else if let Some(held @ [_, ..]) =
        narrower(prepared, function, report, solver, budget).as_deref()
    {
        let widths = Widths::Listed(held.into()).phrase();
        report.detail += &format!(" With narrower integer types, it holds {widths}.");
    }
}

fn narrower<const E: bool>(
    prepared: &Prepared<E>,
    function: usize,
    report: &FunctionReport,
    solver: &mut dyn Solver,
    budget: &Budget,
) -> Option<Vec<u32>> {
    let options = &prepared.plan().options;
    let millis = (options.time_limit_millis() * NARROWER_SHARE).min(MOST_NARROWER_MILLIS);
    let direction = if report.reversed { Direction::Reverse } else { Direction::Forward };
    let family = Family::of_pair(&prepared.pair(function).ok()?, options, direction).ok()?;
    let sweep = Sweep::new(&family, Strategy::Builtin, solver);
    Some(sweep.holding_below(family.own_width()?, &budget.within_millis(millis)))
}

fn suggestions<const E: bool>(
    prepared: &Prepared<E>,
    function: usize,
    report: &FunctionReport,
    solver: &mut dyn Solver,
    budget: &Budget,
) -> Option<Vec<Suggestion>> {
    let options = &prepared.plan().options;
    let subject = match &prepared.rules {
        Some(text) => {
            let (first_line, last_line) =
                (report.source.first_line, report.target.as_ref()?.last_line);
            Subject::Rule { text, first_line, last_line }
        }
        None => Subject::Pair(sides(&prepared.pair(function).ok()?)),
    };
    let mut judge = Checks {
        options: Options { functions: vec![report.function.clone()], ..options.clone() },
        solver,
        budget: budget.within_millis(options.time_limit_millis() * SUGGESTIONS_SHARE),
        millis: (options.time_limit_millis() * CHECK_SHARE).max(2.0 * report.millis as f64),
    };
    Some(match report.verdict {
        Verdict::Incorrect => subject.repairs(&mut judge),
        _ => subject.improvements(&mut judge),
    })
}

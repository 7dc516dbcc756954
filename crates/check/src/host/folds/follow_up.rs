//! What can be added to a function's report once its verdict is known.

use super::family::{Family, sides};
use super::judge::Checks;
use super::sweep::Sweep;
use crate::host::{Direction, Prepared, Strategy};
use crate::report::{FunctionReport, Verdict};
use crate::request::{Language, Options};
use crate::widths::Widths;
use lockstep_rules::Subject;
use lockstep_term::{Budget, Solver};

/// The share of a function's time limit that is spent on narrower widths after a timeout, and the most.
const NARROWER_SHARE: f64 = 0.1;
const MOST_NARROWER_MILLIS: f64 = 1000.0;
/// The share that is spent on suggestions, and on each check of one.
const SUGGESTIONS_SHARE: f64 = 0.4;
const CHECK_SHARE: f64 = 0.15;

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
    let (options, pair) = (&prepared.plan().options, prepared.pair(function).ok());
    if report.verdict == Verdict::Unknown {
        let direction = if report.reversed { Direction::Reverse } else { Direction::Forward };
        let family = pair.and_then(|pair| Family::of_pair(&pair, options, direction).ok());
        let millis = (options.time_limit_millis() * NARROWER_SHARE).min(MOST_NARROWER_MILLIS);
        let held = family.map_or(Vec::new(), |family| {
            Sweep::new(&family, Strategy::Builtin, solver)
                .holding_below(family.own_width().unwrap_or(0), &budget.within_millis(millis))
        });
        if !held.is_empty() {
            report.detail += &format!(
                " With narrower integer types, it holds {}.",
                Widths::Listed(held).phrase()
            );
        }
        return;
    }
    let subject = match (&prepared.rules, &report.target, pair) {
        (Some(text), Some(target), _) => Subject::Rule {
            text,
            first_line: report.source.first_line,
            last_line: target.last_line,
        },
        (.., Some(pair)) => Subject::Pair(sides(&pair)),
        _ => return,
    };
    let mut judge = Checks {
        options: Options { functions: vec![report.function.clone()], ..options.clone() },
        solver,
        budget: budget.within_millis(options.time_limit_millis() * SUGGESTIONS_SHARE),
        millis: (options.time_limit_millis() * CHECK_SHARE).max(2.0 * report.millis as f64),
    };
    report.suggestions = match report.verdict {
        Verdict::Incorrect => subject.repairs(&mut judge),
        _ => subject.improvements(&mut judge),
    };
}

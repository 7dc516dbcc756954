//! Rules, and IR pairs at every width, as many ordinary requests.

mod family;
mod follow_up;
mod instance;
mod judge;
mod sweep;

pub(crate) use follow_up::follow_up;
pub(crate) use sweep::{Sweep, rerun};

use crate::explain::Side;
use crate::finding::Finding;
use crate::host::{Direction, Plan, PlannedFunction, Prepared, parse_error};
use crate::report::{Definition, Diagnostic, Reason, Verdict};
use crate::request::Input;
use crate::widths::Coverage;
use family::Family;
use lockstep_rules::{Rule, Unscalable};

/// Adds each rule of the text to the plan, as a function.
pub(crate) fn plan_rules(input: &Input, plan: &mut Plan) {
    let entries = lockstep_rules::read(&input.text).unwrap_or_else(|errors| {
        plan.errors.extend(errors.into_iter().map(|error| parse_error(input, Side::Source, error)));
        Vec::new()
    });
    if !plan.errors.is_empty() {
        return;
    }
    let wanted = &plan.options.functions;
    let missing = wanted.iter().filter(|&name| entries.iter().all(|entry| entry.name != *name));
    plan.errors.extend(
        missing.map(|name| Diagnostic::new(&input.name, format!("there is no rule named {name}"))),
    );
    for entry in
        entries.into_iter().filter(|entry| wanted.is_empty() || wanted.contains(&entry.name))
    {
        let definition = |first_line, last_line| Definition {
            file: input.name.clone(),
            function: entry.name.clone(),
            first_line,
            last_line,
        };
        plan.functions.push(PlannedFunction {
            source: definition(entry.first_line, entry.arrow_line - 1),
            target: Some(definition(entry.arrow_line, entry.last_line)),
            finding: entry.rule.as_ref().err().map(|unsupported| Finding {
                line: Some((Side::Source, unsupported.line)),
                ..Finding::unknown(Reason::Unsupported, &unsupported.detail)
            }),
            ..PlannedFunction::default()
        });
    }
}

fn rule<const E: bool>(prepared: &Prepared<E>, function: usize) -> Option<Rule> {
    let PlannedFunction { source, target, .. } = prepared.plan().functions.get(function)?;
    lockstep_rules::read_lines(
        prepared.rules.as_ref()?,
        source.first_line..=target.as_ref()?.last_line,
    )
}

/// `None` for a function that is checked as it stands.
pub(crate) fn family<const E: bool>(
    prepared: &Prepared<E>,
    function: usize,
    direction: Direction,
) -> Option<Family<'_>> {
    let options = &prepared.plan().options;
    match rule(prepared, function) {
        Some(rule) => Some(Family::of_rule(rule, options, direction)),
        None if options.all_widths => {
            Family::of_pair(&prepared.pair(function).ok()?, options, direction).ok()
        }
        None => None,
    }
}

/// The IR of a rule at one width, for the views that show IR or queries.
pub(crate) fn sample<const E: bool>(prepared: &Prepared<E>, function: usize) -> Option<Prepared> {
    let family =
        Family::of_rule(rule(prepared, function)?, &prepared.plan().options, Direction::Forward);
    Some(family.sample()?.prepared)
}

/// What the finding about a pair as it stands means for all widths, where it has no family.
pub(crate) fn unscaled<const E: bool>(
    prepared: &Prepared<E>,
    function: usize,
    finding: Finding,
) -> Finding {
    let Some(pair) = prepared.pair(function).ok().filter(|_| finding.verdict == Verdict::Correct)
    else {
        return finding;
    };
    let obstacle = Family::of_pair(&pair, &prepared.plan().options, Direction::Forward).err();
    if obstacle == Some(Unscalable::NoIntegers) {
        let widths = Coverage { is_partial: false, ..Coverage::partial(vec![1]) };
        return Finding { widths: Some(widths.into()), ..finding };
    }
    let why = match obstacle {
        Some(Unscalable::Spelling) => {
            "other widths need types without aliases, literals in decimal and intrinsics without quotes"
        }
        _ => "only code on integers alone can be checked at other widths",
    };
    Finding::unknown(
        Reason::Unsupported,
        format!("No fault was found with the types as written, but {why}."),
    )
}

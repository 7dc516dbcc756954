//! Rules, widths and suggestions, through the public interface of the checker.

mod generate;
mod reading;
mod suggestions;
mod widths;

use lockstep_check::{BuiltinSolver, FunctionReport, Input, Options, Report, Request, verify};
use std::cell::Cell;

/// Each reading is a little later, so that a check which cannot end runs out of time, and at the same point each run.
fn clock() -> impl Fn() -> f64 {
    let now = Cell::new(0.0);
    move || now.replace(now.get() + 0.2)
}

fn report(text: &str, options: Options) -> Report {
    let request = Request { source: Input::new("input", text), options, ..Request::default() };
    verify(&request, &mut BuiltinSolver::default(), &clock())
}

fn check(text: &str, options: Options) -> FunctionReport {
    let mut report = report(text, options);
    assert_eq!((&report.errors[..], report.functions.len()), (&[][..], 1), "{text}");
    report.functions.remove(0)
}

/// A rule with `|` between its lines.
fn rule(lines: &str) -> String {
    lines.replace(" | ", "\n") + "\n"
}

fn pair(signature: &str, source: &str, target: &str) -> String {
    let function = |name, body: &str| {
        format!(
            "define {} {{\n  {}\n}}\n",
            signature.replace('@', name),
            body.replace(" | ", "\n  ")
        )
    };
    function("@src", source) + &function("@tgt", target)
}

fn without_undef() -> Options {
    Options { disable_undef_input: true, ..Options::default() }
}

#[test]
fn no_generated_rule_that_is_proved_fails_an_ordinary_check() {
    let mut tally = generate::Tally::default();
    (0..120).for_each(|seed| tally.hold_against_checks(seed, 0.02, &clock()));
    assert!(tally.faults.is_empty(), "{}", tally.faults.join("\n"));
    assert!((30..110).contains(&tally.proved) && tally.agreed > 4 * tally.undecided, "{tally:?}");
    assert_eq!(tally.rules, 120);
}

//! What is not checked cannot pass: promises, changes to a module, and what a proof takes for granted.
//!
//! A text here stands for two modules. In `«old|new»` the first has `old` and the second `new`.

mod aliasing;
mod assumptions;
mod captures;
mod fast_math;
mod inlining;
mod late_iterations;
mod modules;
mod promises;
mod recursion;
mod shadow;

use lockstep_check::{BuiltinSolver, Input, Reason, Report, Request, Verdict, verify};

fn versions(text: &str) -> [String; 2] {
    [0, 1].map(|version| {
        let parts = text.split(['«', '»']).enumerate().map(|(position, part)| {
            if position % 2 == 0 { part } else { part.split('|').nth(version).expect("old|new") }
        });
        parts.collect()
    })
}

/// The report on two valid modules.
fn compare(source: &str, target: &str) -> Report {
    let request = Request {
        source: Input::new("source.ll", source),
        target: Some(Input::new("target.ll", target)),
        ..Request::default()
    };
    let report = verify(&request, &mut BuiltinSolver::default(), &|| 0.0);
    assert_ne!(report.verdict, Verdict::Error, "{source}\n{target}\n{report:?}");
    report
}

fn check(text: &str) -> Report {
    let [source, target] = versions(text);
    let report = compare(&source, &target);
    assert!(!has_internal_error(&report), "{report:?}");
    report
}

fn has_internal_error(report: &Report) -> bool {
    report.functions.iter().any(|it| it.reason == Some(Reason::InternalError))
}

fn is_proved(report: &Report) -> bool {
    report.verdict == Verdict::Correct && report.functions.iter().all(|it| it.bound.is_none())
}

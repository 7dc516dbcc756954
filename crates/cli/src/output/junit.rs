//! JUnit XML: a suite for each file and a case for each function.

use super::function::explanation;
use super::{FileReport, printable};
use lockstep_check::{FunctionReport, Reason, Request, Verdict};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use std::collections::HashMap;
use std::time::Duration;

pub fn document(files: &[FileReport], elapsed: Duration) -> std::io::Result<String> {
    let mut report = Report::new("lockstep");
    report.set_time(elapsed).add_test_suites(files.iter().map(suite));
    report.to_string().map_err(std::io::Error::other)
}

fn suite(file: &FileReport) -> TestSuite {
    let (report, name) = (&file.outcome.report, printable(&file.source));
    let mut uses = HashMap::<_, usize>::new();
    report.functions.iter().for_each(|it| *uses.entry(&it.function).or_default() += 1);
    let functions = report.functions.iter().map(|it| case(it, uses[&it.function] > 1));
    let errors = report.errors.iter().zip(1..).map(|(error, number)| {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_type("error").set_message(printable(&error.to_string()));
        TestCase::new(format!("error {number}"), status)
    });
    let mut suite = TestSuite::new(name.as_str());
    suite.set_time(Duration::from_millis(report.functions.iter().map(|it| it.millis).sum()));
    for mut case in functions.chain(errors) {
        case.set_classname(name.as_str());
        suite.add_test_case(case);
    }
    suite
}

/// A function that `recurs`, once for each RUN line or step, is named with that.
fn case(function: &FunctionReport, recurs: bool) -> TestCase {
    let mut status = match function.verdict {
        Verdict::Correct => TestCaseStatus::success(),
        Verdict::Incorrect => TestCaseStatus::non_success(NonSuccessKind::Failure),
        _ if function.reason == Some(Reason::Cancelled) => TestCaseStatus::skipped(),
        // `unknown` fails the run, so it must not pass for a skipped test.
        Verdict::Unknown | Verdict::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let headline = printable(&function.headline());
    let text = printable(&explanation(&Request::default(), function));
    status.set_type(function.verdict.name()).set_message(&*headline).set_description(&*text);
    let step = function.pass.as_ref().or(function.target.as_ref().map(|target| &target.file));
    let name = match step.filter(|_| recurs) {
        Some(step) => format!("{} in {step}", function.function),
        None => function.function.clone(),
    };
    let mut case = TestCase::new(printable(&name), status);
    case.set_time(Duration::from_millis(function.millis));
    if function.verdict == Verdict::Correct {
        case.set_system_out(format!("{headline}\n{text}"));
    }
    case
}

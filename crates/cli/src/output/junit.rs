//! JUnit XML: a suite for each file and a case for each function.

use super::function::explanation;
use super::{FileReport, printable};
use lockstep_check::{FunctionReport, Reason, Request, Verdict};

pub fn document(files: &[FileReport]) -> String {
    let suites: String = files.iter().map(suite).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"lockstep\" {}>\n{suites}</testsuites>\n",
        totals(files)
    )
}

/// The element that marks a case. `unknown` fails the run, so it must not pass for a skipped test.
fn outcome(function: &FunctionReport) -> Option<&'static str> {
    match function.verdict {
        Verdict::Correct => None,
        Verdict::Incorrect => Some("failure"),
        _ if function.reason == Some(Reason::Cancelled) => Some("skipped"),
        Verdict::Unknown | Verdict::Error => Some("error"),
    }
}

fn totals(files: &[FileReport]) -> String {
    let functions = || files.iter().flat_map(|file| &file.report.functions);
    let count = |element| functions().filter(|function| outcome(function) == Some(element)).count();
    let errors: usize = files.iter().map(|file| file.report.errors.len()).sum();
    let seconds = functions().map(|function| function.millis).sum::<u64>() as f64 / 1000.0;
    let (tests, failures, skipped) =
        (functions().count() + errors, count("failure"), count("skipped"));
    let errors = errors + count("error");
    format!(
        "tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\" skipped=\"{skipped}\" time=\"{seconds}\""
    )
}

fn suite(file: &FileReport) -> String {
    let name = escaped(&file.source);
    let mut xml = format!("  <testsuite name=\"{name}\" {}>\n", totals(std::slice::from_ref(file)));
    let mut case = |case: &str, millis: u64, body: String| {
        let (case, seconds) = (escaped(case), millis as f64 / 1000.0);
        xml += &format!(
            "    <testcase classname=\"{name}\" name=\"{case}\" time=\"{seconds}\">\n      {body}\n    </testcase>\n"
        );
    };
    for function in &file.report.functions {
        let (headline, text) =
            (escaped(&function.headline()), escaped(&explanation(&Request::default(), function)));
        let body = match outcome(function) {
            Some(element) => format!(
                "<{element} type=\"{}\" message=\"{headline}\">{text}</{element}>",
                function.verdict.name()
            ),
            None => format!("<system-out>{headline}\n{text}</system-out>"),
        };
        case(&function.function, function.millis, body);
    }
    for (index, error) in file.report.errors.iter().enumerate() {
        case(
            &format!("error {}", index + 1),
            0,
            format!("<error type=\"error\" message=\"{}\"/>", escaped(&error.to_string())),
        );
    }
    xml + "  </testsuite>\n"
}

fn escaped(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

//! SARIF 2.1.0: a result for everything but a plain `correct`.

use super::FileReport;
use super::function::explanation;
use lockstep_check::{Diagnostic, FunctionReport, Request, Side, Verdict};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

/// Each rule's id, level and description.
const RULES: [(&str, &str, &str); 5] = [
    ("incorrect", "error", "The target does something that the source does not allow."),
    ("error", "error", "The input is malformed, or there is nothing to compare."),
    ("unknown", "warning", "The check ended without an answer."),
    ("unchecked", "warning", "Part of the input has no counterpart."),
    (
        "qualified",
        "note",
        "The target is correct only up to a bound, under assumptions, or with a warning.",
    ),
];
const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn document(files: &[FileReport]) -> String {
    let rules = RULES.map(|(id, level, text)| json!({"id": id, "shortDescription": {"text": text}, "defaultConfiguration": {"level": level}}));
    let results = files.iter().flat_map(|file| {
        let functions =
            file.report.functions.iter().filter_map(|function| of_function(file, function));
        let errors = file.report.errors.iter().map(|error| of_diagnostic(file, "error", error));
        functions.chain(errors).chain(
            file.report.warnings.iter().map(|warning| of_diagnostic(file, "unchecked", warning)),
        )
    });
    let driver = json!({"name": "Lockstep", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let run = json!({"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results.collect::<Vec<_>>()});
    format!(
        "{:#}\n",
        json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})
    )
}

fn of_function(file: &FileReport, function: &FunctionReport) -> Option<Value> {
    let rule = match function.verdict {
        Verdict::Correct
            if function.bound.is_none()
                && function.assumptions.is_empty()
                && function.warnings.is_empty() =>
        {
            return None;
        }
        Verdict::Correct => "qualified",
        verdict => verdict.name(),
    };
    let example = function.counterexample.as_ref();
    let cause =
        example.and_then(|example| example.cause.as_ref()).map(|cause| (cause.side, cause.line));
    let difference =
        example.and_then(|example| Some((Side::Target, example.difference.as_ref()?.target.line?)));
    let headers =
        [Side::Target, Side::Source].map(|side| Some((side, function.definition(side).first_line)));
    let places =
        [function.side.zip(function.line), cause, difference].into_iter().chain(headers).flatten();
    let mut places = places
        .map(|(side, line)| (function.definition(side).file.as_str(), json!({"startLine": line})));
    let text = format!(
        "@{}: {}\n{}",
        function.function,
        function.headline(),
        explanation(&Request::default(), function)
    );
    Some(result(file, rule, &text, places.find(|(path, _)| is_on_disk(file, path))))
}

fn of_diagnostic(file: &FileReport, rule: &str, diagnostic: &Diagnostic) -> Value {
    let region = diagnostic
        .line
        .zip(diagnostic.column)
        .map(|(line, column)| json!({"startLine": line, "startColumn": column}));
    let place = region
        .filter(|_| is_on_disk(file, &diagnostic.file))
        .map(|region| (diagnostic.file.as_str(), region));
    result(file, rule, &diagnostic.to_string(), place)
}

/// The output of a pass is no file, so a viewer cannot show its lines.
fn is_on_disk(file: &FileReport, path: &str) -> bool {
    path == file.source || Some(path) == file.target.as_deref()
}

fn result(file: &FileReport, rule: &str, text: &str, place: Option<(&str, Value)>) -> Value {
    let (path, region) = place.unwrap_or((&file.source, json!({"startLine": 1})));
    let path = path.replace(std::path::MAIN_SEPARATOR, "/");
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    let uri =
        format!("{scheme}{}", utf8_percent_encode(path.trim_start_matches("./"), ESCAPED_IN_PATHS));
    json!({
        "ruleId": rule,
        "level": RULES.iter().find(|known| known.0 == rule).map(|known| known.1),
        "message": {"text": text},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
    })
}

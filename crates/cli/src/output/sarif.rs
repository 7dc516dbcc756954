//! SARIF 2.1.0: a result for everything but a plain `correct`.

use super::FileReport;
use super::function::explanation;
use crate::check::is_bounded;
use lockstep_check::{Diagnostic, FunctionReport, Request, Side, Verdict};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

struct Rule {
    id: &'static str,
    level: &'static str,
    summary: &'static str,
    description: &'static str,
    help: &'static str,
}

const RULES: [Rule; 5] = [
    Rule {
        id: "incorrect",
        level: "error",
        summary: "The target does something that the source does not allow.",
        description: "There are inputs on which the target differs from the source, and running both on them confirmed it.",
        help: "The message gives the inputs and what each side does with them. Correct the target, or state in the source what rules those inputs out.",
    },
    Rule {
        id: "error",
        level: "error",
        summary: "The input is malformed, or there is nothing to compare.",
        description: "A file could not be read or parsed, a program failed, or no two functions make a pair.",
        help: "Correct what the message names. One file needs @src and @tgt or RUN lines, and two files need functions of the same name.",
    },
    Rule {
        id: "unknown",
        level: "warning",
        summary: "The check ended without an answer.",
        description: "Time or memory ran out, or the function uses something that is not supported. That is no evidence either way.",
        help: "If time ran out, raise --timeout or use narrower types. Otherwise the message names the construct and its line.",
    },
    Rule {
        id: "unchecked",
        level: "warning",
        summary: "Part of the input was not checked.",
        description: "A function has no counterpart on the other side, or a step that the input asks for did not run or changed nothing.",
        help: "See whether that was meant. A function that was inlined and removed is checked through its callers.",
    },
    Rule {
        id: "qualified",
        level: "note",
        summary: "The target is correct only up to a bound, under assumptions, or with a warning.",
        description: "No counterexample exists within the limits that the message lists, but one may exist outside them.",
        help: "See whether the limits hold for your use. With --require-proof, a bounded result fails the run.",
    },
];
const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn document(files: &[FileReport]) -> String {
    let rules = RULES.map(|rule| {
        json!({
            "id": rule.id,
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": rule.description},
            "help": {"text": rule.help},
            "defaultConfiguration": {"level": rule.level},
        })
    });
    let results = files.iter().flat_map(|file| {
        let functions =
            file.outcome.report.functions.iter().filter_map(|function| of_function(file, function));
        let errors =
            file.outcome.report.errors.iter().map(|error| of_diagnostic(file, "error", error));
        functions.chain(errors).chain(
            file.outcome
                .report
                .warnings
                .iter()
                .map(|warning| of_diagnostic(file, "unchecked", warning)),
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
            if !is_bounded(function)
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
    let mut places = places.filter_map(|(side, line)| {
        let path = function.definition(side).file.as_str();
        Some((path, region(file, path, line, None, None)?))
    });
    let text = format!(
        "@{}: {}\n{}",
        function.function,
        function.headline(),
        explanation(&Request::default(), function)
    );
    Some(result(file, rule, &text, places.next()))
}

fn of_diagnostic(file: &FileReport, rule: &str, diagnostic: &Diagnostic) -> Value {
    let (path, bytes) = (diagnostic.file.as_str(), diagnostic.span.map(|it| it.end - it.start));
    let region =
        diagnostic.line.and_then(|line| region(file, path, line, diagnostic.column, bytes));
    result(file, rule, &diagnostic.to_string(), region.map(|region| (path, region)))
}

/// So many bytes from a column, or else the code of a line. None for the output of a pass, which a viewer cannot show.
fn region(
    file: &FileReport,
    path: &str,
    line: u32,
    column: Option<u32>,
    bytes: Option<u32>,
) -> Option<Value> {
    let input = file.inputs.iter().find(|input| input.name == path)?;
    let text = input.text.lines().nth(line.checked_sub(1)? as usize).unwrap_or_default().trim_end();
    let indent = text.chars().take_while(|c| c.is_whitespace()).count();
    let start = column.map_or(indent, |column| column.saturating_sub(1) as usize);
    let start = start.min(text.chars().count());
    let rest: String = text.chars().skip(start).collect();
    let marked = bytes.and_then(|bytes| rest.get(..bytes as usize)).unwrap_or(&rest);
    let end = start + marked.chars().count();
    Some(
        json!({"startLine": line, "startColumn": start + 1, "endLine": line, "endColumn": end + 1}),
    )
}

fn result(file: &FileReport, rule: &str, text: &str, place: Option<(&str, Value)>) -> Value {
    let start = json!({"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 1});
    let (path, region) = place.unwrap_or((&file.source, start));
    // A single brace would open a placeholder.
    let text = text.replace('{', "{{").replace('}', "}}");
    let path = path.replace(std::path::MAIN_SEPARATOR, "/");
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    let uri =
        format!("{scheme}{}", utf8_percent_encode(path.trim_start_matches("./"), ESCAPED_IN_PATHS));
    json!({
        "ruleId": rule,
        "level": RULES.iter().find(|known| known.id == rule).map(|known| known.level),
        "message": {"text": text},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
    })
}

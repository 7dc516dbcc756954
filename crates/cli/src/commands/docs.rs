//! `lockstep verify-docs`: every snippet of a book against the verdict that its author expects.

use super::snippets::{self, Snippet};
use crate::check::{Checker, Deaf, Task, in_parallel};
use crate::output::{self, explanation, printable};
use crate::{Result, failure, input};
use lockstep_check::{Diagnostic, Input, Language, Report, Request, Verdict};
use lockstep_remote::flags;
use serde::Serialize;
use std::path::{Path, PathBuf};

const EXTENSIONS: &[&str] = &["md", "markdown", "rst", "html", "htm"];

#[derive(Serialize)]
struct Outcome {
    file: String,
    line: usize,
    /// None where the markup is wrong.
    expected: Option<Verdict>,
    passed: bool,
    report: Report,
}

pub fn run(checker: &Checker, paths: &[PathBuf], json: bool) -> Result<Verdict> {
    let mut snippets = Vec::new();
    for path in paths {
        let files = if path.is_dir() {
            input::files_under(path, EXTENSIONS)?.iter().map(|file| path.join(file)).collect()
        } else {
            vec![path.clone()]
        };
        for file in files {
            snippets.extend(
                snippets_in(&file)?
                    .into_iter()
                    .map(|snippet| (file.display().to_string(), snippet)),
            );
        }
    }
    if snippets.is_empty() {
        return Err(failure(
            "there is no <lockstep-check> element and no code block of class `lockstep` to check",
        ));
    }
    let mut one_core = checker.clone();
    one_core.jobs = 1;
    let outcomes = in_parallel(&snippets, checker.jobs, |(file, snippet)| {
        let (outcome, request) = check(&one_core, file, snippet);
        if !json {
            output::print(&printable(&describe(&outcome, &request)));
        }
        outcome
    });
    let failed = outcomes.iter().filter(|outcome| !outcome.passed).count();
    let verdict = match failed {
        0 => Verdict::Correct,
        _ if outcomes.iter().any(|outcome| outcome.expected.is_none()) => Verdict::Error,
        _ => Verdict::Incorrect,
    };
    if json {
        output::print_json(&serde_json::json!({"verdict": verdict, "snippets": outcomes}));
    } else {
        output::print(&format!(
            "Snippets: {} as expected, {failed} not\n",
            outcomes.len() - failed
        ));
    }
    Ok(verdict)
}

fn snippets_in(file: &Path) -> Result<Vec<Snippet>> {
    let name = file.display().to_string();
    let bytes = std::fs::read(file)
        .map_err(|error| Diagnostic::new(&name, format!("cannot read it: {error}")))?;
    let text =
        lockstep_ir::decode(&bytes).map_err(|error| Diagnostic::new(&name, error.message))?;
    Ok(match file.extension().and_then(|extension| extension.to_str()) {
        Some("html" | "htm") => snippets::in_html(&text),
        Some("rst") => snippets::in_restructured_text(&text),
        _ => snippets::in_markdown(&text),
    })
}

fn check(checker: &Checker, file: &str, snippet: &Snippet) -> (Outcome, Request) {
    let outcome = |expected, report: Report| Outcome {
        file: file.into(),
        line: snippet.line,
        expected,
        passed: expected == Some(report.verdict),
        report,
    };
    match read(snippet) {
        Ok((request, expected)) => {
            let mut task = Task { request, ..Task::default() };
            (outcome(Some(expected), checker.check(&mut task, &Deaf).report), task.request)
        }
        Err(failure) => (outcome(None, Report::from_error(failure)), Request::default()),
    }
}

fn read(snippet: &Snippet) -> Result<(Request, Verdict)> {
    let expect = snippet.expect.as_deref().unwrap_or("correct");
    let expected = flags::from_name(expect).ok_or_else(|| {
        failure(format!("`{expect}` is not correct, incorrect, unknown or error"))
    })?;
    let flags = flags::parse(&snippet.flags);
    if let Some(flag) =
        flags.unknown.first().map(String::as_str).or(flags.passes.as_ref().map(|_| "--passes"))
    {
        return Err(failure(format!("a snippet cannot have the flag {flag}")));
    }
    if snippet.texts.iter().any(|text| text.trim_start().starts_with("{{#")) {
        return Err(failure("this snippet includes a file, so check the built book instead"));
    }
    let (source, target) = match snippet.texts.as_slice() {
        [module] => (Input::new("snippet", module), None),
        [source, target] => (Input::new("source", source), Some(Input::new("target", target))),
        more => {
            return Err(failure(format!(
                "a snippet has one or two blocks of code, not {}",
                more.len()
            )));
        }
    };
    let language =
        Language::of_texts(&snippet.texts.iter().map(String::as_str).collect::<Vec<_>>());
    Ok((Request { language, source, target, options: flags.options }, expected))
}

fn describe(
    Outcome { file, line, expected, passed, report }: &Outcome,
    request: &Request,
) -> String {
    if *passed {
        return format!("ok      {file}:{line}: {}\n", report.headline());
    }
    let expectation =
        expected.map(|verdict| format!("expected {}, but: ", verdict.name())).unwrap_or_default();
    let functions = report.functions.iter().filter(|function| function.verdict == report.verdict);
    let details = report
        .errors
        .iter()
        .map(ToString::to_string)
        .chain(functions.map(|function| explanation(request, function)));
    let details: String = details
        .collect::<Vec<_>>()
        .join("\n")
        .lines()
        .map(|line| format!("        {line}\n"))
        .collect();
    format!("FAILED  {file}:{line}: {expectation}{}\n{details}", report.headline())
}

//! A report as Markdown for a pull request.

use crate::document::language_name;
use lockstep_check::{FunctionReport, Report, Request};
use lockstep_remote::flags;

pub fn of_report(request: &Request, report: &Report, link: Option<&str>) -> String {
    let mut paragraphs = vec![format!("**{}**", plain(&report.headline()))];
    for input in std::iter::once(&request.source).chain(&request.target) {
        paragraphs.push(fenced(language_name(request.language), &input.text));
    }
    paragraphs
        .extend(report.errors.iter().chain(&report.warnings).map(|it| plain(&it.to_string())));
    for function in &report.functions {
        if report.functions.len() > 1 {
            paragraphs.push(format!(
                "{}: {}",
                code(&format!("@{}", function.function)),
                plain(&function.headline())
            ));
        }
        paragraphs.extend(explanation(function));
    }
    let flags = flags::print(&request.options);
    let with_flags = if flags.is_empty() { flags } else { format!(" and {}", code(&flags)) };
    let lockstep = link.map_or("Lockstep".to_owned(), |link| format!("[Lockstep](<{link}>)"));
    paragraphs.push(format!("Checked with {lockstep}{with_flags}.\n"));
    paragraphs.join("\n\n")
}

fn explanation(function: &FunctionReport) -> Vec<String> {
    let mut paragraphs = vec![plain(&function.detail)];
    let mut points = Vec::new();
    if let Some(counterexample) = &function.counterexample {
        let inputs = counterexample.arguments.iter().filter(|argument| !argument.irrelevant);
        points.extend(inputs.map(|it| {
            format!("Input: {}", code(&format!("{} {} = {}", it.ty, it.name, it.value)))
        }));
        points.push(format!("The source {}", plain(&counterexample.source.outcome)));
        points.push(format!("The target {}", plain(&counterexample.target.outcome)));
        points.extend(counterexample.hints.iter().map(|hint| plain(hint)));
    }
    points.extend(function.invariants.iter().map(|it| format!("Invariant: {}", code(it))));
    points.extend(function.assumptions.iter().map(|it| format!("Assuming: {}", plain(it))));
    points.extend(function.warnings.iter().map(|it| format!("Warning: {}", plain(it))));
    if !points.is_empty() {
        paragraphs.push(format!("- {}", points.join("\n- ")));
    }
    if let Some(remote) = &function.remote {
        paragraphs.push(format!(
            "Alive2 says {}: {}",
            remote.verdict.name(),
            plain(&remote.detail)
        ));
        paragraphs.extend(remote.counterexample.as_deref().map(|text| fenced("text", text)));
    }
    paragraphs
}

/// Prose in which nothing is markup. A name such as `@src` would notify the GitHub user of that name, so it is code.
fn plain(text: &str) -> String {
    let escape = |word: &str| {
        if word.contains(['@', '#']) {
            return code(word);
        }
        word.chars()
            .flat_map(|c| r"\`*_[]<>&|~$".contains(c).then_some('\\').into_iter().chain([c]))
            .collect()
    };
    text.split_whitespace().map(escape).collect::<Vec<String>>().join(" ")
}

fn code(text: &str) -> String {
    let ticks = "`".repeat(longest_backtick_run(text) + 1);
    let space = if text.contains('`') { " " } else { "" };
    format!("{ticks}{space}{}{space}{ticks}", text.replace(['\n', '\r'], " "))
}

fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(text).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

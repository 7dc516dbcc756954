//! A report as Markdown for a pull request: what failed comes first, and the whole fits into a comment on GitHub.

use crate::check::reading_in;
use crate::document::{language_name, name_of, other};
use crate::sameness::Lines;
use lockstep_check::{
    CauseKind, Counterexample, FunctionReport, MemoryBlock, Report, Request, Side, Verdict,
};
use lockstep_remote::flags;
use std::cmp::Reverse;

/// GitHub takes 65,536 characters. The rest is for the notes on what was left out, and for the author's own words.
const MOST_BYTES: usize = 60_000;
/// Each kind of content leaves the later kinds some room.
const ROOM_AFTER_ERRORS: usize = 45_000;
const ROOM_AFTER_FAILURES: usize = 15_000;
const LONGEST_LINK: usize = 20_000;

/// Paragraphs up to a size.
#[derive(Default)]
struct Comment(String);

impl Comment {
    fn fits(&self, bytes: usize) -> bool {
        self.0.len() + bytes <= MOST_BYTES
    }

    fn push(&mut self, paragraph: &str) {
        self.0.extend([paragraph, "\n\n"]);
    }

    /// Adds those that leave `reserved` bytes free, and says how many `noun` did not.
    fn push_what_fits(&mut self, paragraphs: Vec<String>, reserved: usize, noun: &str) {
        let mut left_out = 0;
        for paragraph in paragraphs {
            if self.fits(paragraph.len() + reserved) {
                self.push(&paragraph);
            } else {
                left_out += 1;
            }
        }
        if left_out > 0 {
            self.push(&format!("_Left out for length: {left_out} of the {noun}._"));
        }
    }
}

pub fn of_report(request: &Request, report: &Report, link: Option<&str>) -> String {
    let (mut comment, lines) = (Comment::default(), Lines::of(request));
    comment.push(&format!("**{}**", plain(&report.headline())));
    let diagnostics = report
        .errors
        .iter()
        .chain(&report.warnings)
        .filter(|it| reading_in(it).is_none())
        .map(ToString::to_string);
    let remarks = lines.remark(&report.functions).into_iter().chain(diagnostics);
    comment.push_what_fits(remarks.map(|it| plain(&it)).collect(), ROOM_AFTER_ERRORS, "messages");

    let is_alone = report.functions.len() == 1;
    let (mut in_detail, correct): (Vec<_>, Vec<_>) =
        report.functions.iter().partition(|it| is_alone || it.verdict != Verdict::Correct);
    in_detail.sort_by_key(|function| Reverse(function.verdict));
    let explained = in_detail.iter().map(|function| match is_alone {
        true => explanation(function),
        false => format!(
            "#### {}: {}\n\n{}",
            name(function),
            plain(&function.headline()),
            explanation(function)
        ),
    });
    comment.push_what_fits(explained.collect(), ROOM_AFTER_FAILURES, "explanations");
    comment.push_what_fits(in_groups(&correct), 0, "lists of correct functions");

    let footer =
        footer(request, link.filter(|it| it.len() <= LONGEST_LINK && comment.fits(it.len())));
    let language = language_name(request.language);
    let inputs = std::iter::once(&request.source).chain(&request.target);
    let whole = inputs.map(|input| fenced(language, &input.text)).collect::<Vec<_>>().join("\n\n");
    if comment.fits(whole.len() + footer.len()) {
        comment.push(&match is_alone {
            true => whole,
            false => format!("<details><summary>The code</summary>\n\n{whole}\n\n</details>"),
        });
    } else {
        comment.push("_The whole code is too long to quote._");
        let excerpts = in_detail.iter().map(|function| excerpt(&lines, function, language));
        comment.push_what_fits(excerpts.collect(), footer.len(), "functions' code");
    }
    comment.0 + &footer
}

fn name(function: &FunctionReport) -> String {
    let step = function.pass.as_ref().map(|pass| format!(" ({})", plain(pass)));
    code(&format!("@{}", function.function)) + &step.unwrap_or_default()
}

fn footer(request: &Request, link: Option<&str>) -> String {
    let flags = flags::print(&request.options);
    let with_flags = if flags.is_empty() { flags } else { format!(" and {}", code(&flags)) };
    let lockstep = link.map_or("Lockstep".to_owned(), |link| format!("[Lockstep](<{link}>)"));
    format!("Checked with {lockstep}{with_flags}.\n")
}

/// One paragraph for all the functions that are correct with the same bound and under the same assumptions.
fn in_groups(functions: &[&FunctionReport]) -> Vec<String> {
    let mut groups: Vec<((String, String), Vec<String>)> = Vec::new();
    for function in functions {
        let key = (plain(&function.headline()), list(caveats(function)));
        match groups.iter_mut().find(|group| group.0 == key) {
            Some((_, names)) => names.push(name(function)),
            None => groups.push((key, vec![name(function)])),
        }
    }
    let paragraph = |((headline, caveats), names): ((String, String), Vec<String>)| {
        format!("**{headline}:** {}{caveats}", names.join(", "))
    };
    groups.into_iter().map(paragraph).collect()
}

fn excerpt(lines: &Lines, function: &FunctionReport, language: &str) -> String {
    let definitions = [Some(&function.source), function.target.as_ref()];
    let quoted = definitions.into_iter().flatten().zip(lines.definitions(function));
    let quote = |(at, text): (&lockstep_check::Definition, &[&str])| {
        let (file, text) = (code(&at.file), fenced(language, &text.join("\n")));
        format!("{file}, lines {} to {}:\n\n{text}", at.first_line, at.last_line)
    };
    quoted
        .take(if lines.are_interleaved(function) { 1 } else { 2 })
        .map(quote)
        .collect::<Vec<_>>()
        .join("\n\n")
}

fn list(points: Vec<String>) -> String {
    if points.is_empty() { String::new() } else { format!("\n\n- {}", points.join("\n- ")) }
}

fn caveats(function: &FunctionReport) -> Vec<String> {
    let assumptions = function.assumptions.iter().map(|it| format!("Assuming: {}", plain(it)));
    let warnings = function.warnings.iter().map(|it| format!("Warning: {}", plain(it)));
    assumptions.chain(warnings).collect()
}

/// " (target line 3)", in the terms of the code that is quoted.
fn place(function: &FunctionReport, side: Option<Side>, line: Option<u32>) -> String {
    let Some((side, line)) = side.zip(line) else { return String::new() };
    format!(" ({} line {line})", name_of(if function.reversed { other(side) } else { side }))
}

fn explanation(function: &FunctionReport) -> String {
    let mut text = plain(&function.detail) + &place(function, function.side, function.line);
    if function.reversed {
        text +=
            "\n\nThis is about the reverse direction, so source and target have changed places.";
    }
    let mut points =
        function.counterexample.as_ref().map(|it| facts(function, it)).unwrap_or_default();
    points.extend(function.invariants.iter().map(|it| format!("Invariant: {}", code(it))));
    points.extend(caveats(function));
    text += &list(points);
    if let Some(remote) = &function.remote {
        text += &format!("\n\nAlive2 says {}: {}", remote.verdict.name(), plain(&remote.detail));
        text.extend(remote.counterexample.iter().map(|it| format!("\n\n{}", fenced("text", it))));
    }
    text
}

fn facts(function: &FunctionReport, counterexample: &Counterexample) -> Vec<String> {
    let inputs = counterexample.arguments.iter().filter(|argument| !argument.irrelevant);
    let mut points: Vec<String> = inputs
        .map(|it| format!("Input: {}", code(&format!("{} {} = {}", it.ty, it.name, it.value))))
        .collect();
    points.extend(counterexample.memory.iter().map(input_memory));
    points.push(format!("The source {}", plain(&counterexample.source.outcome)));
    points.push(format!("The target {}", plain(&counterexample.target.outcome)));
    if let Some(difference) = &counterexample.difference {
        let [source, target] =
            [(Side::Source, &difference.source), (Side::Target, &difference.target)]
                .map(|(side, seen)| code(&seen.text) + &place(function, Some(side), seen.line));
        points.push(format!(
            "First difference, {}: {source} against {target}",
            plain(&difference.subject)
        ));
    }
    if let Some(cause) = &counterexample.cause {
        let what = match cause.kind {
            CauseKind::Poison => "Poison is born",
            CauseKind::UndefinedBehaviour => "Undefined behaviour",
        };
        let place = place(function, Some(cause.side), Some(cause.line));
        points.push(format!("{what}: {}{place}", plain(&cause.why)));
    }
    points.extend(counterexample.hints.iter().map(|hint| plain(hint)));
    points
}

/// What the bytes that were touched held at the start, in runs: "+0: 01 02, +8: poison".
fn input_memory(block: &MemoryBlock) -> String {
    let (mut bytes, mut next) = (String::new(), None);
    for byte in &block.bytes {
        let offset = byte.offset.parse::<u64>().ok();
        if offset != next {
            bytes += &format!("{}+{}:", if bytes.is_empty() { "" } else { ", " }, byte.offset);
        }
        bytes.extend([" ", &byte.initial]);
        next = offset.map(|offset| offset.wrapping_add(1));
    }
    let mut text =
        format!("Memory: {} of {} bytes at {}", code(&block.name), block.size, block.address);
    text.extend(block.notes.iter().map(|note| format!(", {}", plain(note))));
    if !bytes.is_empty() {
        text += &format!(", at first {}", code(&bytes));
    }
    if block.omitted_bytes > 0 {
        text += &format!(" and {} more bytes", block.omitted_bytes);
    }
    text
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

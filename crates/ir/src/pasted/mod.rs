//! Texts that hold IR without being a module: diffs, logs, dumps and tests.
//!
//! Each form is turned into plain IR that has every line where the user's text has it, so that line numbers need no map.

mod alive;
mod checks;
mod diff;
mod dumps;
mod gaps;
mod items;
mod repeated;

use crate::parse::pasted::is_diff;
use crate::parse::{Tolerance, parse_with};
use crate::{Error, MAX_TEXT_BYTES, Module, Span};

/// All the modules of one reading together hold no more text than this.
const MAX_READ_BYTES: usize = 4 * MAX_TEXT_BYTES;

/// What the caller needs of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// It is one side of a comparison.
    Module,
    /// It holds both sides, in any form.
    Comparisons,
    /// It is a test whose CHECK lines are the target, even if it also holds `@src` and `@tgt`.
    Checks,
}

/// What a text was read as.
#[derive(Debug, Default)]
pub struct Reading {
    pub modules: Vec<Module>,
    /// Empty where the text comes to one module.
    pub comparisons: Vec<Comparison>,
    /// The forms that were found, and what was assumed.
    pub notes: Vec<Note>,
    /// The targets come from CHECK lines.
    pub is_from_checks: bool,
    bytes: usize,
}

/// Two of a reading's modules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comparison {
    pub source: usize,
    pub target: usize,
    pub scope: Scope,
    /// The pass of a dump, or the CHECK prefix of a test that has several.
    pub step: Option<String>,
    /// The step may have changed an internal function in ways that only its callers justify.
    pub sees_callers: bool,
}

impl Comparison {
    pub fn new(source: usize, target: usize, scope: Scope) -> Self {
        Comparison { source, target, scope, step: None, sees_callers: false }
    }
}

/// The functions to compare, by their names without `@`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    All,
    Only(Vec<String>),
    /// One of the source and one of the target.
    Pair(String, String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// From 1. None where it is about the whole text.
    pub line: Option<u32>,
    pub message: String,
    /// The IR that the text was read as, where the note shows it.
    pub ir: Option<String>,
}

/// A fault of a form, on the line with this index.
struct Refusal {
    line: usize,
    message: String,
}

enum Failure {
    Refused(Refusal),
    /// With spans in the text that was parsed.
    Malformed(String, Vec<Error>),
}

type Outcome<T = ()> = Result<T, Failure>;

fn refuse<T>(line: usize, message: impl Into<String>) -> Outcome<T> {
    Err(Failure::Refused(Refusal { line, message: message.into() }))
}

impl Reading {
    fn note(&mut self, line: Option<usize>, message: impl Into<String>) {
        let note =
            Note { line: line.map(|index| index as u32 + 1), message: message.into(), ir: None };
        if line.is_some() || !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn show(&mut self, what: &str, ir: impl ToString) {
        let ir = Some(ir.to_string().trim().to_owned());
        self.notes.push(Note { line: None, message: format!("{what} was read as this IR"), ir });
    }

    fn show_and_compare(&mut self, source: usize, target: usize, scope: Scope) {
        self.show("the source", self.modules[source].to_string());
        self.show("the target", self.modules[target].to_string());
        self.comparisons.push(Comparison::new(source, target, scope));
    }

    fn add(&mut self, module: Module) -> Outcome<usize> {
        self.bytes += module.source.len();
        if self.bytes > MAX_READ_BYTES {
            return refuse(
                0,
                "the steps of this text exceed the limit of 256 MiB; give fewer of them",
            );
        }
        self.modules.push(module);
        Ok(self.modules.len() - 1)
    }

    fn parse_excerpt(&mut self, text: String) -> Outcome<usize> {
        self.add(Module { is_excerpt: true, ..parse(text, Tolerance::Excerpt)? })
    }

    fn parse(&mut self, text: String, tolerance: Tolerance) -> Outcome<usize> {
        self.add(parse(text, tolerance)?)
    }
}

fn parse(text: String, tolerance: Tolerance) -> Outcome<Module> {
    parse_with(&text, tolerance).map_err(|errors| Failure::Malformed(text, errors))
}

/// Whether [`read_pasted`] may make something of a text. It links none of the readers.
pub fn is_pasted_form(text: &str) -> bool {
    let is_mark = |line: &str| {
        is_diff(line) || alive::is_mark(line) || dumps::is_banner(line) || checks::is_label(line)
    };
    let lines: Vec<&str> = text.lines().collect();
    text.contains(diff::ESCAPE)
        || lines.iter().any(|line| is_mark(line.trim()))
        || !repeated::names(&items::items(&lines)).is_empty()
}

/// Reads a text that does not serve as it stands. `None` if it is in none of the forms. Errors point into `text`.
pub fn read_pasted(text: &str, wanted: Wanted) -> Option<Result<Reading, Vec<Error>>> {
    if text.len() > MAX_TEXT_BYTES {
        return None;
    }
    let mut reading = Reading::default();
    match read(text, wanted, &mut reading) {
        Ok(()) => (!reading.modules.is_empty()).then_some(Ok(reading)),
        Err(Failure::Refused(Refusal { line, message })) => {
            Some(Err(vec![Error::new(text, line_span(text, line), message)]))
        }
        Err(Failure::Malformed(parsed, errors)) => {
            let moved = |error: Error| {
                Error::new(text, span_in_pasted(text, &parsed, error.span), error.message)
            };
            Some(Err(errors.into_iter().map(moved).collect()))
        }
    }
}

fn read(text: &str, wanted: Wanted, reading: &mut Reading) -> Outcome {
    let plain = diff::without_colours(text.trim_start_matches('\u{feff}'));
    // A web page may have put no-break spaces into what was copied from it.
    let plain = plain.replace('\u{a0}', " ");
    if text.contains(diff::ESCAPE) {
        reading.note(None, "terminal colour codes were left out");
    }
    let mut lines: Vec<&str> = plain.lines().collect();
    let has = |lines: &[&str], test: fn(&str) -> bool| lines.iter().any(|line| test(line.trim()));
    if wanted == Wanted::Comparisons && has(&lines, dumps::is_banner) {
        return dumps::read(&lines, reading);
    }
    let sides;
    let mut tolerance = Tolerance::Snippet;
    if has(&lines, is_diff) {
        sides = diff::Sides::of(&lines)?;
        if sides.is_a_change() && wanted != Wanted::Checks {
            return if wanted == Wanted::Module { Ok(()) } else { sides.compare(reading) };
        }
        reading.note(None, "read as a diff, of which only the text after the change is used");
        (lines, tolerance) = (sides.after.iter().map(String::as_str).collect(), sides.tolerance);
    }
    if wanted != Wanted::Checks && has(&lines, alive::is_mark) {
        return alive::read(&lines, wanted, reading);
    }
    let items = items::items(&lines);
    let lacks_pair = wanted == Wanted::Comparisons && !items::hold_a_pair(&items);
    if wanted == Wanted::Checks || lacks_pair && has(&lines, checks::is_label) {
        checks::read(&lines, &items, tolerance, reading)
    } else if lacks_pair && !repeated::names(&items).is_empty() {
        repeated::read(&lines, &items, reading)
    } else if reading.notes.is_empty() {
        Ok(())
    } else {
        reading.parse(lines.join("\n"), tolerance).map(drop)
    }
}

/// The line with this index, or the last one, without its surrounding space.
fn line_span(text: &str, index: usize) -> Span {
    let line = text.lines().take(index + 1).last().unwrap_or(&text[..0]).trim();
    let start = (line.as_ptr() as usize - text.as_ptr() as usize) as u32;
    Span { start, end: start + line.len() as u32 }
}

/// Where a span of the IR that was read from `text` lies in `text`: on the same words if its line has them, or else on all of that line.
pub fn span_in_pasted(text: &str, read_as: &str, span: Span) -> Span {
    if text == read_as {
        return span;
    }
    let before = read_as.get(..span.start as usize).unwrap_or_default();
    let line = line_span(text, before.matches('\n').count());
    let words = read_as.get(span.range()).and_then(|words| words.lines().next());
    let found = words.and_then(|words| {
        let earlier = before.rsplit('\n').next()?.matches(words).count();
        let start = line.start + text[line.range()].match_indices(words).nth(earlier)?.0 as u32;
        Some(Span { start, end: start + words.len() as u32 })
    });
    found.unwrap_or(line)
}

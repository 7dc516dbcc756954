//! A diff, as the texts before and after it.

use std::borrow::Cow;

use anstyle_parse::{DefaultCharAccumulator, Parser, Perform};

use super::items::{code, hold_a_pair, items};
use super::{Outcome, Reading, Scope, refuse};
use crate::parse::Tolerance;

pub(super) const ESCAPE: char = '\x1b';

/// The text as a terminal shows it, but for its colours.
pub(super) fn without_colours(text: &str) -> Cow<'_, str> {
    struct Shown(String);
    impl Perform for Shown {
        fn print(&mut self, c: char) {
            self.0.push(c);
        }
        fn execute(&mut self, byte: u8) {
            self.0.extend((byte == b'\t').then_some('\t'));
        }
    }
    if !text.contains(ESCAPE) {
        return text.into();
    }
    let mut shown = Shown(String::new());
    for line in text.lines() {
        // A code that is cut short must not swallow the next line.
        let mut parser = Parser::<DefaultCharAccumulator>::new();
        line.bytes().for_each(|byte| parser.advance(&mut shown, byte));
        shown.0.push('\n');
    }
    shown.0.into()
}

/// Each has a line for every line of the diff.
pub(super) struct Sides {
    before: Vec<String>,
    pub after: Vec<String>,
    pub tolerance: Tolerance,
    /// The line that starts a second file of IR.
    second_file: Option<usize>,
}

fn is_file_header(line: &str) -> bool {
    let starts = ["diff ", "index ", "--- ", "+++ ", "new file mode", "\\ No newline"];
    let is_rule = line.len() > 3 && line.trim_end().bytes().all(|byte| byte == b'-');
    is_rule || starts.iter().any(|start| line.starts_with(start))
}

fn borrowed(lines: &[String]) -> Vec<&str> {
    lines.iter().map(String::as_str).collect()
}

impl Sides {
    pub fn of(lines: &[&str]) -> Outcome<Sides> {
        let (mut before, mut after, mut hunks) = (Vec::new(), Vec::new(), Vec::new());
        // What precedes the first file of a patch is its message.
        let start = lines.iter().position(|line| line.starts_with("diff --git ")).unwrap_or(0);
        let signature =
            lines.iter().rposition(|line| *line == "-- ").filter(|at| lines.len() - at <= 4);
        for (index, whole) in lines.iter().enumerate() {
            let line = whole.trim_start();
            let unmarked = || whole.replacen(['+', '-'], " ", 1);
            let (old, new) = match line.as_bytes() {
                _ if index < start
                    || signature.is_some_and(|at| index >= at)
                    || is_file_header(line) =>
                {
                    Default::default()
                }
                [b'@', b'@', ..] => {
                    hunks.push(index);
                    Default::default()
                }
                [b'+', ..] => (String::new(), unmarked()),
                [b'-', ..] => (unmarked(), String::new()),
                _ => (whole.to_string(), whole.to_string()),
            };
            before.push(old);
            after.push(new);
        }
        for side in [&before, &after].into_iter().filter(|_| !hunks.is_empty()) {
            if let Some(line) = first_incomplete(&borrowed(side), &hunks) {
                let advice = "make one that shows whole functions, as `git diff -U9999` does";
                return refuse(line, format!("this diff leaves out part of a function; {advice}"));
            }
        }
        let tolerance = if hunks.is_empty() { Tolerance::Snippet } else { Tolerance::Excerpt };
        let starts_file = |at: &usize| lines[*at].starts_with("+++ ") && lines[*at].contains(".ll");
        Ok(Sides {
            before,
            after,
            tolerance,
            second_file: (0..lines.len()).filter(starts_file).nth(1),
        })
    }

    /// Whether it changes code that was there before. Otherwise it adds a pair or a test, or updates CHECK lines.
    pub fn is_a_change(&self) -> bool {
        let (before, after) = (borrowed(&self.before), borrowed(&self.after));
        let (old, new) = (items(&before), items(&after));
        let text_of = |lines: &[&str], item: &super::items::Item| -> String {
            lines[item.lines.clone()].iter().map(|line| code(line)).collect()
        };
        let kept: rustc_hash::FxHashSet<String> =
            new.iter().map(|item| text_of(&after, item)).collect();
        let has_pair = hold_a_pair(&new);
        let is_of_pair = |item: &super::items::Item| {
            !item.is_definition || item.name.starts_with("@src") || item.name.starts_with("@tgt")
        };
        old.iter()
            .any(|item| !(has_pair && is_of_pair(item) || kept.contains(&text_of(&before, item))))
    }

    pub fn compare(&self, reading: &mut Reading) -> Outcome {
        if let Some(line) = self.second_file {
            return refuse(
                line,
                "this patch changes the IR of several files; give them one at a time",
            );
        }
        let message = "read as a diff: the source is the text before the change, and the target the text after it";
        reading.note(None, message);
        if self.tolerance == Tolerance::Excerpt {
            reading.note(None, "a data layout or attribute group that the diff does not show is taken to be absent");
            reading.note(None, "a changed declaration, type, group or node is checked only in the functions that the diff shows");
        }
        let mut parse = |lines: &[String]| match self.tolerance {
            Tolerance::Excerpt => reading.parse_excerpt(lines.join("\n")),
            _ => reading.parse(lines.join("\n"), Tolerance::Excerpt),
        };
        let (source, target) = (parse(&self.before)?, parse(&self.after)?);
        reading.show_and_compare(source, target, Scope::All);
        Ok(())
    }
}

/// The first line that shows a function to lack its start, its middle or its end.
fn first_incomplete(lines: &[&str], hunks: &[usize]) -> Option<usize> {
    let mut outside = lines.to_vec();
    for item in items(lines) {
        let skipped = hunks.get(hunks.partition_point(|&hunk| hunk < item.lines.start));
        let skipped = skipped.filter(|hunk| item.lines.contains(hunk));
        if skipped.is_some() || !item.is_whole {
            return Some(skipped.map_or(item.lines.start, |hunk| *hunk));
        }
        outside[item.lines].fill("");
    }
    outside.iter().map(|line| code(line)).position(|line| line == "}" || line.starts_with('%'))
}

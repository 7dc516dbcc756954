//! FileCheck's lines, grouped by the function that they describe.

use std::ops::Range;

use crate::pasted::items::names;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Matches after any number of other lines.
    Later,
    Label,
    Next,
    Same,
    /// `CHECK-DAG` and `CHECK-NOT`, which the script never writes in a function.
    Anywhere,
    Absent,
}

pub(super) struct Directive<'a> {
    pub line: usize,
    pub prefix: &'a str,
    pub kind: Kind,
    pub text: &'a str,
}

/// A `CHECK-LABEL` and the lines with its prefix that follow at once.
pub(super) struct Block<'a> {
    pub line: usize,
    pub prefix: &'a str,
    /// With its `@`.
    pub function: &'a str,
    /// From a `Function Attrs:` line above the label.
    pub attributes: Option<&'a str>,
    pub lines: Vec<Directive<'a>>,
}

impl Block<'_> {
    pub fn range(&self) -> Range<usize> {
        self.line..self.line + self.lines.len()
    }
}

#[derive(Default)]
pub(super) struct Directives<'a> {
    pub blocks: Vec<Block<'a>>,
    /// Those outside any function.
    pub others: Vec<Directive<'a>>,
}

pub(in crate::pasted) fn is_label(line: &str) -> bool {
    line.starts_with(';') && line.contains("-LABEL:")
}

fn directive(line: usize, text: &str) -> Option<Directive<'_>> {
    let (word, text) =
        text.trim().strip_prefix(';')?.trim_start_matches([';', ' ', '\t']).split_once(':')?;
    let (prefix, kind) = match word.rsplit_once('-') {
        Some((prefix, "LABEL")) => (prefix, Kind::Label),
        Some((prefix, "NEXT" | "EMPTY")) => (prefix, Kind::Next),
        Some((prefix, "SAME")) => (prefix, Kind::Same),
        Some((prefix, "DAG")) => (prefix, Kind::Anywhere),
        Some((prefix, "NOT")) => (prefix, Kind::Absent),
        _ => (word, Kind::Later),
    };
    Some(Directive { line, prefix, kind, text: text.trim().trim_end_matches("{{$}}") })
}

impl<'a> Directives<'a> {
    pub fn of(lines: &[&'a str]) -> Self {
        let mut all = Self::default();
        for directive in lines.iter().enumerate().filter_map(|(index, line)| directive(index, line))
        {
            let Directive { line, prefix, kind, text } = directive;
            let function =
                names(text, '@').next().filter(|_| kind == Kind::Label && !text.contains(" = "));
            if let Some((_, function)) = function {
                let above = all
                    .others
                    .last()
                    .filter(|above| above.line + 1 == line && above.prefix == prefix);
                let attributes = above.and_then(|above| {
                    above.text.trim_start_matches([';', ' ']).strip_prefix("Function Attrs:")
                });
                all.blocks.push(Block {
                    line,
                    prefix,
                    function,
                    attributes,
                    lines: vec![directive],
                });
                continue;
            }
            match all
                .blocks
                .last_mut()
                .filter(|block| block.prefix == prefix && block.range().end == line)
                .filter(|block| block.lines.last().is_none_or(|last| last.text != "}"))
            {
                Some(block) => block.lines.push(directive),
                None if kind == Kind::Absent => {}
                None => all.others.push(directive),
            }
        }
        all
    }
}

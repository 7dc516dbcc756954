//! The `/*@ ... @*/` comments of two C texts.

use lockstep_term::Term;
use lockstep_term::smtlib::Sexp;

use super::formula::{Reader, Stance};
use crate::Subject;
use crate::arena::{Arena, Domain};
use crate::lower::parameter_names;
use crate::program::Kind;

/// An error or a warning about an annotation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    /// 0 for the first text, 1 for the second.
    pub side: usize,
    /// In bytes.
    pub offset: usize,
    pub message: String,
}

#[derive(Clone, Debug, Default)]
pub struct Annotations {
    /// The function that `opt -fun` selects.
    pub function: Option<String>,
    pub warnings: Vec<Remark>,
    pub(super) conditions: Vec<Condition>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    /// `rel_in`
    Input,
    /// `pre`
    AlsoInput,
    /// `rel_out`
    Output,
    /// `addfuncond`, with the function's name.
    Call(String),
}

#[derive(Clone, Debug)]
pub(super) struct Condition {
    pub purpose: Purpose,
    pub side: usize,
    pub line: u32,
    /// `$1` means the second program.
    swapped: bool,
    offset: usize,
    text: String,
}

/// The offset and text of each block comment that starts with `@`, without its `/*@` and `*/`.
fn comments(text: &str) -> Vec<(usize, &str)> {
    let (bytes, mut at, mut found) = (text.as_bytes(), 0, Vec::new());
    while at < bytes.len() {
        let until = |from: usize, end: &str| {
            text[from..].find(end).map_or(text.len(), |length| from + length)
        };
        at = match bytes[at..] {
            [b'/', b'/', ..] => until(at, "\n"),
            [b'/', b'*', ..] => {
                let end = until(at + 2, "*/");
                found.extend(text[at + 2..end].strip_prefix('@').map(|body| (at + 3, body)));
                end + 2
            }
            [quote @ (b'"' | b'\''), ..] => {
                let mut end = at + 1;
                while bytes.get(end).is_some_and(|&byte| byte != quote && byte != b'\n') {
                    end += if bytes[end] == b'\\' { 2 } else { 1 };
                }
                end + 1
            }
            _ => at + 1,
        };
    }
    found
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_at(text.find(|c: char| c.is_whitespace() || c == '(').unwrap_or(text.len()))
}

/// The offset in `whole` of one of its slices.
fn offset_in(whole: &str, part: &str) -> usize {
    part.as_ptr().addr().saturating_sub(whole.as_ptr().addr()).min(whole.len())
}

impl Annotations {
    pub fn parse(texts: [&str; 2]) -> Result<Self, Vec<Remark>> {
        let (mut annotations, mut errors) = (Self::default(), Vec::new());
        for (side, text) in texts.into_iter().enumerate() {
            for (offset, body) in comments(text) {
                let read = match body.strip_suffix('@') {
                    // Splint's and Doxygen's comments, such as `/*@null@*/` and `/*@{*/`, are not for us.
                    _ if !body.starts_with(char::is_whitespace)
                        && !is_keyword(first_word(body).0) =>
                    {
                        Ok(())
                    }
                    Some(body) => annotations.add(side, text, body),
                    None if is_keyword(first_word(body).0) => {
                        Err("an annotation must end with `@*/`".into())
                    }
                    // Nor are ACSL's.
                    None => Ok(()),
                };
                errors.extend(read.err().map(|message| Remark {
                    side,
                    offset: offset - "/*@".len(),
                    message,
                }));
            }
        }
        if errors.is_empty() { Ok(annotations) } else { Err(errors) }
    }

    fn add(&mut self, side: usize, text: &str, body: &str) -> Result<(), String> {
        let (purpose, formula) = match first_word(body) {
            ("rel_in", rest) => (Purpose::Input, rest),
            ("pre", rest) => (Purpose::AlsoInput, rest),
            ("rel_out", rest) => (Purpose::Output, rest),
            ("addfuncond", rest) => (Purpose::Call(first_word(rest).0.into()), first_word(rest).1),
            ("opt", rest) => return self.add_options(side, text, rest),
            (word, _) => {
                return Err(format!(
                    "`{word}` is not an annotation; there are rel_in, pre, rel_out, addfuncond and opt"
                ));
            }
        };
        let formula = formula.trim();
        let offset = offset_in(text, formula);
        let line = text[..offset].matches('\n').count() as u32 + 1;
        self.conditions.push(Condition {
            purpose,
            side,
            line,
            swapped: false,
            offset,
            text: formula.into(),
        });
        Ok(())
    }

    fn add_options(&mut self, side: usize, text: &str, options: &str) -> Result<(), String> {
        let mut words =
            options.split(|c: char| c.is_whitespace() || c == '=').filter(|word| !word.is_empty());
        while let Some(word) = words.next() {
            if word.trim_start_matches('-') != "fun" {
                let message = format!("the option `{word}` has no effect");
                self.warnings.push(Remark { side, offset: offset_in(text, word), message });
                continue;
            }
            let name = words.next().ok_or("`-fun` needs the name of a function")?;
            if let Some(other) = self.function.replace(name.into()).filter(|other| other != name) {
                return Err(format!("`-fun` has already selected {other}"));
            }
        }
        Ok(())
    }

    /// Whether the parameters need not be paired by position.
    pub fn relates_inputs(&self) -> bool {
        self.conditions.iter().any(|condition| condition.purpose == Purpose::Input)
    }

    /// Whether there is a precondition of the user's.
    pub fn restricts_inputs(&self) -> bool {
        self.conditions
            .iter()
            .any(|condition| matches!(condition.purpose, Purpose::Input | Purpose::AlsoInput))
    }

    /// Makes them speak of the same programs after those have changed places.
    pub fn swap_sides(&mut self) {
        for condition in &mut self.conditions {
            (condition.side, condition.swapped) = (1 - condition.side, !condition.swapped);
        }
    }

    /// Whether the results need not be equal.
    pub fn relates_outputs(&self) -> bool {
        self.conditions.iter().any(|condition| condition.purpose == Purpose::Output)
    }

    pub(crate) fn mentions_heap(&self) -> bool {
        self.conditions.iter().any(|condition| condition.text.contains("HEAP$"))
    }

    /// The faults of the formulas, when they are about these two functions.
    pub fn errors(&self, subjects: [Subject; 2]) -> Vec<Remark> {
        let t = Arena::default();
        let variable = |kind| Some(t.variable("", Domain::of(kind, 1)));
        let scopes = subjects.map(|subject| {
            let function = subject.module.function(subject.function);
            let parameters =
                parameter_names(function).into_iter().map(|name| (name, variable(Kind::LONG)));
            let result =
                variable(Kind::LONG).filter(|_| function.ty.result != lockstep_ir::Type::Void);
            (parameters.collect::<Vec<_>>(), result)
        });
        let error = |condition: &Condition| {
            let names = condition.names(|side| Scope {
                parameters: scopes[side].0.clone(),
                result: if let Purpose::Call(_) = condition.purpose {
                    variable(Kind::LONG)
                } else {
                    scopes[side].1
                },
                heap: variable(Kind::Heap),
            });
            condition.read(&mut Reader::new(&t, names)).err()
        };
        self.conditions.iter().filter_map(error).collect()
    }
}

fn is_keyword(word: &str) -> bool {
    matches!(word, "rel_in" | "pre" | "rel_out" | "addfuncond" | "opt")
}

/// What one side's names stand for.
pub(super) struct Scope {
    pub parameters: Vec<(String, Option<Term>)>,
    pub result: Option<Term>,
    pub heap: Option<Term>,
}

impl Condition {
    pub fn names(&self, scope: impl Fn(usize) -> Scope) -> Vec<(String, Term)> {
        let of_side = |side: usize| {
            let Scope { mut parameters, result, heap } = scope(side);
            if let Purpose::Call(_) = self.purpose {
                parameters.clear();
            }
            let result =
                result.filter(|_| matches!(self.purpose, Purpose::Output | Purpose::Call(_)));
            let all =
                parameters.into_iter().chain([("result".into(), result), ("HEAP".into(), heap)]);
            all.filter_map(move |(name, term)| {
                Some((format!("{name}${}", (side ^ usize::from(self.swapped)) + 1), term?))
            })
        };
        (0..2).flat_map(of_side).collect()
    }

    pub fn read(&self, reader: &mut Reader) -> Result<Term, Remark> {
        let remark = |at: Option<&str>, message: String| Remark {
            side: self.side,
            offset: self.offset + at.map_or(0, |at| offset_in(&self.text, at)),
            message,
        };
        let unbalanced = |why: String| {
            remark(
                None,
                format!("the formula has {}", why.split(" at byte").next().unwrap_or_default()),
            )
        };
        let stance = if self.purpose == Purpose::Output { Stance::Claimed } else { Stance::Given };
        match &Sexp::parse_all(&self.text).map_err(unbalanced)?[..] {
            [only] => {
                reader.formula(only, stance).map_err(|misread| remark(misread.at, misread.message))
            }
            _ => Err(remark(None, "an annotation holds exactly one formula".into())),
        }
    }
}

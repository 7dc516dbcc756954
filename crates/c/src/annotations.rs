//! The `/*@ ... @*/` comments of two C texts.

use lockstep_ir::{FunctionId, Module};

use crate::types::first_line;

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
    pub function: Option<Name>,
    pub warnings: Vec<Remark>,
    pub conditions: Vec<Condition>,
}

/// The name of a function, and where it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub text: String,
    side: usize,
    offset: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// `rel_in`
    Input,
    /// `pre`
    AlsoInput,
    /// `rel_out`
    Output,
    /// `addfuncond`. The IR does not say whether the result of a function that is only declared has a sign.
    Call { callee: Name, signed: Option<bool> },
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub purpose: Purpose,
    pub side: usize,
    pub line: u32,
    /// `$1` means the second program.
    pub swapped: bool,
    /// Of the formula, in bytes.
    pub offset: usize,
    pub text: String,
    /// The function that it is about, in its own file.
    owner: Option<Name>,
}

/// Whether the preprocessor keeps a stretch of text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kept {
    No,
    Perhaps,
    Yes,
}

/// Follows one directive, given without its `#`. Each open `#if` has its current branch, and the best of those so far.
fn follow_directive(directive: &str, open: &mut Vec<[Kept; 2]>) {
    let directive = directive.trim_start();
    let (word, rest) = directive
        .split_at(directive.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(directive.len()));
    let condition =
        rest.split('/').next().unwrap_or_default().trim_matches([' ', '\t', '\r', '(', ')']);
    let kept = match (word, condition) {
        ("if" | "elif", "0") => Kept::No,
        ("if" | "elif", "1") | ("else", _) => Kept::Yes,
        _ => Kept::Perhaps,
    };
    match (word, open.last_mut()) {
        ("if" | "ifdef" | "ifndef", _) => open.push([kept; 2]),
        ("elif" | "elifdef" | "elifndef" | "else", Some([current, best])) => {
            let is_left = [Kept::Yes, Kept::Perhaps, Kept::No][*best as usize];
            (*current, *best) = (kept.min(is_left), kept.max(*best));
        }
        ("endif", _) => _ = open.pop(),
        _ => {}
    }
}

/// The offset and text of each block comment that starts with `@`, without its `/*@` and `*/`.
fn comments(text: &str) -> Vec<(usize, &str, Kept)> {
    let (bytes, mut at, mut found, mut open) = (text.as_bytes(), 0, Vec::new(), Vec::new());
    while at < bytes.len() {
        let until = |from: usize, end: &str| {
            text[from..].find(end).map_or(text.len(), |length| from + length)
        };
        at = match bytes[at..] {
            [b'#', ..] => {
                let before = text[..at].trim_end_matches([' ', '\t']);
                if before.is_empty() || before.ends_with('\n') {
                    follow_directive(&text[at + 1..until(at, "\n")], &mut open);
                }
                at + 1
            }
            [b'/', b'/', ..] => until(at, "\n"),
            [b'/', b'*', ..] => {
                let end = until(at + 2, "*/");
                let kept = open.iter().map(|branch| branch[0]).min().unwrap_or(Kept::Yes);
                let body = text[at + 2..end].strip_prefix('@').filter(|_| kept != Kept::No);
                found.extend(body.map(|body| (at + 3, body, kept)));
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
pub fn offset_in(whole: &str, part: &str) -> usize {
    part.as_ptr().addr().saturating_sub(whole.as_ptr().addr()).min(whole.len())
}

fn is_keyword(word: &str) -> bool {
    matches!(word, "rel_in" | "pre" | "rel_out" | "addfuncond" | "opt")
}

/// Whether the function's result has a sign, if the text declares it with a standard type.
fn has_signed_result(text: &str, function: &str) -> Option<bool> {
    text.match_indices(function).find_map(|(at, _)| {
        let before = text[..at].strip_suffix([' ', '\t', '\n'])?;
        text[at + function.len()..].trim_start().strip_prefix('(')?;
        let words = before.rsplit([';', '}']).next()?.split_whitespace().rev();
        let words = words.filter(|word| !["const", "volatile", "extern"].contains(word));
        let signs = words.map_while(|word| match word {
            "unsigned" | "size_t" => Some(false),
            "int" | "long" | "short" | "char" | "signed" | "ssize_t" | "ptrdiff_t" => Some(true),
            _ => {
                let (sign, size) = word.strip_suffix("_t")?.split_once("int")?;
                let is_standard = ["8", "16", "32", "64", "ptr", "max"].contains(&size);
                (is_standard && ["", "u"].contains(&sign)).then_some(sign.is_empty())
            }
        });
        signs.min()
    })
}

impl Annotations {
    pub fn parse(texts: [&str; 2]) -> Result<Self, Vec<Remark>> {
        let (mut annotations, mut errors) = (Self::default(), Vec::new());
        for (side, text) in texts.into_iter().enumerate() {
            for (offset, body, kept) in comments(text) {
                let remark = |message| Remark { side, offset: offset - "/*@".len(), message };
                let is_ours = is_keyword(first_word(body).0);
                let read = match body.strip_suffix('@') {
                    // Splint's and Doxygen's comments, such as `/*@null@*/` and `/*@{*/`, are not for us.
                    _ if !body.starts_with(char::is_whitespace) && !is_ours => Ok(()),
                    Some(body) => annotations.add(side, texts, body),
                    None if is_ours => Err("an annotation must end with `@*/`".into()),
                    // Nor are ACSL's.
                    None => Ok(()),
                };
                errors.extend(read.err().map(remark));
                if is_ours && kept == Kept::Perhaps {
                    let message = "this annotation counts whatever the `#if` around it says";
                    annotations.warnings.push(remark(message.into()));
                }
            }
        }
        if errors.is_empty() { Ok(annotations) } else { Err(errors) }
    }

    fn add(&mut self, side: usize, texts: [&str; 2], body: &str) -> Result<(), String> {
        let text = texts[side];
        let name = |word: &str| Name { text: word.into(), side, offset: offset_in(text, word) };
        let (purpose, rest) = match first_word(body) {
            ("rel_in", rest) => (Purpose::Input, rest),
            ("pre", rest) => (Purpose::AlsoInput, rest),
            ("rel_out", rest) => (Purpose::Output, rest),
            ("addfuncond", rest) => {
                let (callee, rest) = first_word(rest);
                let signed = texts.iter().find_map(|text| has_signed_result(text, callee));
                (Purpose::Call { callee: name(callee), signed }, rest)
            }
            ("opt", rest) => return self.add_options(side, text, rest),
            (word, _) => {
                return Err(format!(
                    "`{word}` is not an annotation; there are rel_in, pre, rel_out, addfuncond and opt"
                ));
            }
        };
        let (owner, formula) = match first_word(rest) {
            (word, formula) if !word.is_empty() && !formula.trim().is_empty() => {
                (Some(name(word)), formula.trim())
            }
            _ => (None, rest.trim()),
        };
        let offset = offset_in(text, formula);
        let line = text[..offset].matches('\n').count() as u32 + 1;
        let text = formula.into();
        self.conditions.push(Condition {
            purpose,
            side,
            line,
            swapped: false,
            offset,
            text,
            owner,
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
            let word = words.next().ok_or("`-fun` needs the name of a function")?;
            let name = Name { text: word.into(), side, offset: offset_in(text, word) };
            if let Some(other) = self.function.replace(name).filter(|other| other.text != word) {
                return Err(format!("`-fun` has already selected {}", other.text));
            }
        }
        Ok(())
    }

    /// Finds the function that each condition is about, and the names that stand for none. `chosen` has the functions
    /// that the user asked for.
    pub fn resolve(&mut self, modules: [&Module; 2], chosen: &[String]) -> Vec<Remark> {
        let callees = self.conditions.iter().filter_map(|condition| match &condition.purpose {
            Purpose::Call { callee, .. } => Some(callee),
            _ => None,
        });
        let owners = self.conditions.iter().flat_map(|condition| &condition.owner);
        let errors = (callees.chain(owners).chain(&self.function))
            .filter(|name| modules.iter().all(|module| module.find_function(&name.text).is_none()))
            .map(|Name { text, side, offset }| Remark {
                side: *side,
                offset: *offset,
                message: format!("neither file defines or calls a function {text}"),
            })
            .collect();
        for condition in self.conditions.iter_mut().filter(|it| it.owner.is_none()) {
            let module = modules[condition.side];
            let found = condition.nearest_function(module, chosen).map(|id| Name {
                text: module.function(id).name.to_string(),
                side: condition.side,
                offset: condition.offset,
            });
            condition.owner = self.function.clone().or(found);
        }
        errors
    }

    /// Those that are about the pair of functions with these names.
    pub fn about(&self, names: [&str; 2]) -> Self {
        let applies = |condition: &&Condition| {
            matches!(condition.purpose, Purpose::Call { .. })
                || condition.owner.as_ref().is_none_or(|owner| names.contains(&&*owner.text))
        };
        let conditions = self.conditions.iter().filter(applies).cloned().collect();
        Self { conditions, ..Self::default() }
    }

    /// Those that hold in every function.
    pub fn about_calls(&self) -> Self {
        let mut conditions = self.conditions.clone();
        conditions.retain(|condition| matches!(condition.purpose, Purpose::Call { .. }));
        Self { conditions, ..Self::default() }
    }

    fn has(&self, purpose: Purpose) -> bool {
        self.conditions.iter().any(|condition| condition.purpose == purpose)
    }

    /// Whether the parameters need not be paired by position.
    pub fn relates_inputs(&self) -> bool {
        self.has(Purpose::Input)
    }

    /// Whether there is a precondition of the user's.
    pub fn restricts_inputs(&self) -> bool {
        self.has(Purpose::Input) || self.has(Purpose::AlsoInput)
    }

    /// Whether the results need not be equal.
    pub fn relates_outputs(&self) -> bool {
        self.has(Purpose::Output)
    }

    pub fn mentions_heap(&self) -> bool {
        self.conditions.iter().any(|condition| condition.text.contains("HEAP$"))
    }

    /// Makes them speak of the same programs after those have changed places.
    pub fn swap_sides(&mut self) {
        for condition in &mut self.conditions {
            (condition.side, condition.swapped) = (1 - condition.side, !condition.swapped);
        }
    }
}

impl Condition {
    /// How the formula spells a name of this side.
    pub fn spelling(&self, name: &str, side: usize) -> String {
        format!("{name}${}", (side ^ usize::from(self.swapped)) + 1)
    }

    /// The function that it stands in or before, or else the last. One that has all the names it uses is preferred.
    fn nearest_function(&self, module: &Module, chosen: &[String]) -> Option<FunctionId> {
        let suffix = self.spelling("", self.side);
        let words = self.text.split(|c: char| c.is_whitespace() || c == '(' || c == ')');
        let names: Vec<&str> = (words.filter_map(|word| word.strip_suffix(&suffix)))
            .filter(|&name| {
                name != "HEAP" && name != "result" && module.find_global(name).is_none()
            })
            .collect();
        let candidates = module.definitions().filter(|(_, function)| {
            !function.linkage.is_local() || chosen.iter().any(|name| **name == *function.name)
        });
        let nearest = candidates.min_by_key(|(_, function)| {
            let lacks = |name: &&str| function.parameters.iter().all(|it| it.name[1..] != **name);
            let lines = function.instructions.iter().filter_map(|it| module.debug_line(it));
            let last = lines.fold(first_line(module, function), u32::max);
            (names.iter().any(lacks), last < self.line, last.abs_diff(self.line))
        });
        nearest.map(|(id, _)| id)
    }
}

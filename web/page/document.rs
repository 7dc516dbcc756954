//! What is in the editors, and the request that it stands for.

use lockstep_check::{Input, Language, Options, Request, Side};
use lockstep_ir::is_pasted_form;
use serde::{Deserialize, Serialize};
use std::mem::swap;

/// Drafts store this, so a field is never renamed or removed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Document {
    pub source: String,
    pub target: String,
    pub options: Options,
    /// The user's choice. Without one, the texts decide.
    pub language: Option<Language>,
    pub source_file: Option<String>,
    pub target_file: Option<String>,
    pub checked: Checked,
}

/// Which editors a check reads. It is remembered, so that a typo in one editor cannot bring in the other's leftovers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Checked {
    #[default]
    AsTheTextsSay,
    Only(Side),
    Both,
}

/// A change that the user made in one editor.
pub struct Edit {
    pub editor: Side,
    pub text: String,
    /// Nothing of the old text is left.
    pub replaces_all: bool,
}

impl Document {
    pub fn of_request(request: Request) -> Self {
        let Request { language, source, target, options } = request;
        let target = target.unwrap_or_default();
        let file = |name: String| {
            (!["", name_of(Side::Source), name_of(Side::Target)].contains(&&*name)).then_some(name)
        };
        let mut document = Self {
            source: source.text,
            target: target.text,
            options,
            source_file: file(source.name),
            target_file: file(target.name),
            checked: Checked::Both,
            language: None,
        };
        document.language = Some(language).filter(|&it| it != document.language());
        document
    }

    pub fn language(&self) -> Language {
        self.language.unwrap_or_else(|| match self.sole_editor() {
            Some(editor) => Language::of_texts(&[self.text(editor)]),
            None => Language::of_texts(&[&self.source, &self.target]),
        })
    }

    pub fn text(&self, editor: Side) -> &str {
        match editor {
            Side::Source => &self.source,
            Side::Target => &self.target,
        }
    }

    /// The name of the file that the editor's text came from.
    pub fn file(&self, editor: Side) -> Option<&str> {
        match editor {
            Side::Source => self.source_file.as_deref(),
            Side::Target => self.target_file.as_deref(),
        }
    }

    pub fn parts_mut(&mut self, editor: Side) -> (&mut String, &mut Option<String>) {
        match editor {
            Side::Source => (&mut self.source, &mut self.source_file),
            Side::Target => (&mut self.target, &mut self.target_file),
        }
    }

    pub fn edit(&mut self, Edit { editor, text, replaces_all }: Edit) {
        let (sole, held_pair) = (self.sole_editor(), self.holds_pair(editor));
        // A diff, a log or a test is whole by itself, unless the other side came in such a form too.
        let has_arrow = |text: &str| text.lines().any(|line| line.trim() == "=>");
        let brings_form = has_arrow(&text) && (replaces_all || !has_arrow(self.text(editor)))
            || replaces_all && is_pasted_form(&text) && !is_pasted_form(self.text(other(editor)));
        let (own_text, file) = self.parts_mut(editor);
        *own_text = text;
        file.take_if(|_| replaces_all);
        let brings_pair = self.holds_pair(editor) && (replaces_all || !held_pair || sole.is_some());
        if brings_form || brings_pair || sole == Some(editor) {
            self.checked = Checked::Only(editor);
        } else if sole.is_some() {
            self.checked = Checked::AsTheTextsSay;
        }
    }

    /// Whether the form of the one text that is checked says which side is which, as that of a diff does.
    pub fn is_one_form(&self) -> bool {
        self.sole_editor().is_some_and(|editor| is_pasted_form(self.text(editor)))
    }

    /// Makes the source the target, and the target the source.
    pub fn swap_sides(&mut self) {
        let (source_stem, target_stem) = self.stems();
        let is_one_module = self.sole_editor().filter(|&editor| self.holds_pair(editor));
        let pairs_by_stem = self.defines(Side::Source, source_stem)
            && self.defines(Side::Target, target_stem)
            && !self.defines(Side::Target, source_stem);
        let renamed = |editor| with_stems_swapped(self.text(editor), source_stem, target_stem);
        if let Some(editor) = is_one_module {
            *self.parts_mut(editor).0 = renamed(editor);
        } else {
            if pairs_by_stem {
                (self.source, self.target) = (renamed(Side::Source), renamed(Side::Target));
            }
            swap(&mut self.source, &mut self.target);
            swap(&mut self.source_file, &mut self.target_file);
            if let Checked::Only(editor) = &mut self.checked {
                *editor = other(*editor);
            }
        }
        swap(&mut self.options.src_unroll, &mut self.options.tgt_unroll);
    }

    pub fn is_blank(&self) -> bool {
        self.source.trim().is_empty() && self.target.trim().is_empty()
    }

    /// The names of the functions that an editor defines. Parsing is for the workers, so this only glances at the text.
    pub fn definitions(&self, editor: Side) -> impl Iterator<Item = &str> {
        let lines =
            self.text(editor).lines().filter(|line| line.trim_start().starts_with("define"));
        lines.filter_map(|line| {
            Some(line.split_once('@')?.1.split('(').next()?.trim().trim_matches('"'))
        })
    }

    pub fn only_function(&self) -> Option<String> {
        let mut names = self.definitions(Side::Source).chain(self.definitions(Side::Target));
        names.next().filter(|_| names.next().is_none()).map(str::to_owned)
    }

    /// How the names of a pair start.
    pub fn stems(&self) -> (&str, &str) {
        let Options { src_fn, tgt_fn, .. } = &self.options;
        let [source, target] = [(src_fn, "src"), (tgt_fn, "tgt")]
            .map(|(chosen, usual)| chosen.as_deref().unwrap_or(usual).trim_start_matches('@'));
        (source, target)
    }

    fn defines(&self, editor: Side, stem: &str) -> bool {
        self.definitions(editor).any(|name| has_stem(name, stem))
    }

    pub fn holds_pair(&self, editor: Side) -> bool {
        let (source, target) = self.stems();
        self.defines(editor, source) && self.defines(editor, target)
    }

    /// Comparing such texts by name would prove each function equal to itself.
    pub fn holds_one_pair_twice(&self) -> bool {
        self.source.split_whitespace().eq(self.target.split_whitespace())
            && self.holds_pair(Side::Source)
    }

    /// The editor that is checked alone, if one is.
    pub fn sole_editor(&self) -> Option<Side> {
        let only = |has: &dyn Fn(Side) -> bool| match (has(Side::Source), has(Side::Target)) {
            (true, false) => Some(Side::Source),
            (false, true) => Some(Side::Target),
            _ => None,
        };
        let with_text = only(&|editor| !self.text(editor).trim().is_empty());
        match self.checked {
            Checked::Only(editor) => Some(editor),
            _ if self.holds_one_pair_twice() => Some(Side::Source),
            Checked::Both => with_text,
            Checked::AsTheTextsSay => with_text.or(only(&|editor| self.holds_pair(editor))),
        }
    }

    pub fn request(&self) -> Request {
        let input =
            |editor| Input::new(self.file(editor).unwrap_or(name_of(editor)), self.text(editor));
        let (source, target) = match self.sole_editor() {
            Some(editor) => (input(editor), None),
            None => (input(Side::Source), Some(input(Side::Target))),
        };
        Request { language: self.language(), source, target, options: self.options.clone() }
    }
}

/// Whether the text starts with a name such as `src`, `src2` or `src_neg`.
fn has_stem(text: &str, stem: &str) -> bool {
    let goes_on = |c: char| c.is_alphabetic() || "-.$".contains(c);
    text.strip_prefix(stem).is_some_and(|rest| !rest.starts_with(goes_on))
}

fn with_stems_swapped(text: &str, one: &str, another: &str) -> String {
    // One stem can extend the other, as `@f_new` does `@f`.
    let (long, short) = if one.len() > another.len() { (one, another) } else { (another, one) };
    let mut pieces = text.split('@');
    let mut swapped = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (quote, name) = piece.split_at(usize::from(piece.starts_with('"')));
        let found = [(long, short), (short, long)].into_iter().find(|it| has_stem(name, it.0));
        let (old, new) = found.unwrap_or_default();
        swapped.extend(["@", quote, new, &name[old.len()..]]);
    }
    swapped
}

pub fn other(side: Side) -> Side {
    match side {
        Side::Source => Side::Target,
        Side::Target => Side::Source,
    }
}

/// As highlighting and Markdown know it.
pub fn language_name(language: Language) -> &'static str {
    match language {
        Language::Llvm => "llvm",
        Language::C => "c",
    }
}

pub fn name_of(side: Side) -> &'static str {
    match side {
        Side::Source => "source",
        Side::Target => "target",
    }
}

pub fn title_of(side: Side) -> &'static str {
    match side {
        Side::Source => "Source",
        Side::Target => "Target",
    }
}

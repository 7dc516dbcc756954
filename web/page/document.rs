//! What is in the editors, and the request that it stands for.

use lockstep_check::{Input, Language, Options, Request, Side};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Document {
    pub source: String,
    pub target: String,
    pub options: Options,
    /// The user's choice. Without one, the texts decide.
    pub language: Option<Language>,
}

impl Document {
    pub fn of_request(request: Request) -> Self {
        let target = request.target.map(|input| input.text).unwrap_or_default();
        let (source, options) = (request.source.text, request.options);
        let detected = Language::of_texts(&[&source, &target]);
        Self {
            source,
            target,
            options,
            language: Some(request.language).filter(|&it| it != detected),
        }
    }

    pub fn language(&self) -> Language {
        self.language.unwrap_or_else(|| Language::of_texts(&[&self.source, &self.target]))
    }

    pub fn text(&self, editor: Side) -> &str {
        match editor {
            Side::Source => &self.source,
            Side::Target => &self.target,
        }
    }

    pub fn set_text(&mut self, editor: Side, text: String) {
        match editor {
            Side::Source => self.source = text,
            Side::Target => self.target = text,
        }
    }

    pub fn is_blank(&self) -> bool {
        self.source.trim().is_empty() && self.target.trim().is_empty()
    }

    /// The names of the functions that an editor defines. Parsing is for the workers, so this only glances at the text.
    fn definitions(&self, editor: Side) -> impl Iterator<Item = &str> {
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

    pub fn holds_pair(&self, editor: Side) -> bool {
        let defines = |prefix: &str| self.definitions(editor).any(|name| name.starts_with(prefix));
        defines(self.options.src_fn.as_deref().unwrap_or("src"))
            && defines(self.options.tgt_fn.as_deref().unwrap_or("tgt"))
    }

    /// The editor that is checked alone: the only one with a whole pair, or else the only one with text.
    pub fn sole_editor(&self) -> Option<Side> {
        let only = |source: bool, target: bool| {
            (source != target).then_some(if source { Side::Source } else { Side::Target })
        };
        only(self.holds_pair(Side::Source), self.holds_pair(Side::Target))
            .or(only(!self.source.trim().is_empty(), !self.target.trim().is_empty()))
    }

    pub fn request(&self) -> Request {
        let input = |editor| Input::new(name_of(editor), self.text(editor));
        let (source, target) = match self.sole_editor() {
            Some(editor) => (input(editor), None),
            None => (input(Side::Source), Some(input(Side::Target))),
        };
        Request { language: self.language(), source, target, options: self.options.clone() }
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

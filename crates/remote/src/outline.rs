//! A module's top-level items by the names that they define, so that some can be copied out exactly as the user wrote them.

use lockstep_ir::Word;
use std::collections::HashMap;

/// A name that an item can define and another can use.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    /// Without `@`, quotes or escapes.
    Global(String),
    /// Without `%`, quotes or escapes.
    Type(String),
    /// `#0` or `!0`, as written.
    Numbered(String),
    /// `triple` or `datalayout`.
    Target(String),
}

impl Key {
    /// What the word would name at the top level. A local value looks like a type.
    pub fn of(word: &Word) -> Option<Self> {
        match word.text.as_bytes() {
            [b'@', ..] => Some(Self::Global(word.name().into())),
            [b'%', ..] => Some(Self::Type(word.name().into())),
            [b'#' | b'!', b'0'..=b'9', ..] => Some(Self::Numbered(word.text.into())),
            _ => None,
        }
    }
}

/// How the word changes the depth of brackets.
pub(crate) fn nesting(word: &Word) -> i32 {
    match word.text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

pub(crate) fn outline(text: &str) -> HashMap<Key, Vec<Word<'_>>> {
    let items = lockstep_ir::items(text).into_iter();
    let items = items.map(|mut item| {
        // The order of LLVM's use lists means nothing, and one at the top level trails whatever item came before.
        let mut depth = 0;
        let end = item.iter().position(|word| {
            depth += nesting(word);
            depth == 0 && word.text.starts_with("uselistorder")
        });
        item.truncate(end.unwrap_or(item.len()));
        item
    });
    items.filter_map(|item| Some((defined_by(&item)?, item))).collect()
}

fn defined_by(item: &[Word]) -> Option<Key> {
    match item.first()?.text {
        "define" | "declare" => Key::of(item.iter().find(|word| word.text.starts_with('@'))?),
        "attributes" => Key::of(item.get(1)?),
        "target" => Some(Key::Target(item.get(1)?.text.into())),
        _ => Key::of(&item[0]),
    }
}

//! A text as the parser cuts it up, for those who copy parts of it as they were written.

use std::borrow::Cow;

use super::{Parser, lexer, pasted};
use crate::names::unquote;

/// A token.
#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    /// The white space and comments before it.
    pub gap: &'a str,
    pub text: &'a str,
    /// Its offset in the whole text.
    pub start: usize,
}

impl<'a> Word<'a> {
    /// Of a word that starts with `@` or `%`: what follows, without quotes or escapes.
    pub fn name(&self) -> Cow<'a, str> {
        unquote(self.text.get(1..).unwrap_or_default())
    }
}

/// The words of each top-level item. There are none if the text is not made of IR's tokens.
pub fn items(text: &str) -> Vec<Vec<Word<'_>>> {
    let code = pasted::without_prose(text);
    let tokens = lexer::tokenize(code.as_deref().unwrap_or(text)).unwrap_or_default();
    let mut end = 0;
    let words = tokens.iter().map(|token| {
        let range = token.span.range();
        let gap = &text[std::mem::replace(&mut end, range.end)..range.start];
        Word { gap, start: range.start, text: &text[range] }
    });
    let words: Vec<_> = words.collect();
    let mut parser = Parser { text, tokens: &tokens, limit: tokens.len(), ..Parser::default() };
    let items = parser.outline().into_iter().filter(|item| !item.tokens.is_empty());
    items.map(|item| words[item.tokens].to_vec()).collect()
}

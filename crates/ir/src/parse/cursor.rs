//! Moving through tokens, and the small productions that everything shares.

use std::str::FromStr;
use std::sync::Arc;

use super::lexer::{Kind, Token};
use super::{Parsed, Parser};
use crate::error::{Fault, ensure};
use crate::names::{unescape, unquote};
use crate::{MAX_NESTING, Span};

impl<'a> Parser<'a> {
    /// The token this far ahead, or `End` beyond the item being read.
    pub(super) fn ahead(&self, distance: usize) -> Token {
        match self.tokens[..self.limit].get(self.position + distance) {
            Some(token) => *token,
            None => {
                let end = self.limit.checked_sub(1).map_or(0, |last| self.tokens[last].span.end);
                Token { kind: Kind::End, span: Span { start: end, end } }
            }
        }
    }

    pub(super) fn kind(&self) -> Kind {
        self.ahead(0).kind
    }

    pub(super) fn span(&self) -> Span {
        self.ahead(0).span
    }

    /// From the start of `first` to the end of the last token taken.
    pub(super) fn since(&self, first: Span) -> Span {
        let end =
            self.tokens[..self.position.min(self.limit)].last().map_or(0, |token| token.span.end);
        Span { start: first.start, end: end.max(first.start) }
    }

    pub(super) fn slice(&self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    pub(super) fn line(&self, span: Span) -> u32 {
        self.newlines.partition_point(|offset| *offset < span.start) as u32 + 1
    }

    /// The next token's text if it is a word, or else the empty string.
    pub(super) fn word(&self) -> &'a str {
        let token = self.ahead(0);
        if token.kind == Kind::Word { self.slice(token.span) } else { "" }
    }

    pub(super) fn advance(&mut self) -> &'a str {
        let text = self.slice(self.span());
        self.position += 1;
        text
    }

    pub(super) fn at(&self, punctuation: u8) -> bool {
        self.kind() == Kind::Punctuation(punctuation)
    }

    pub(super) fn take(&mut self, kind: Kind) -> Option<&'a str> {
        (self.kind() == kind).then(|| self.advance())
    }

    pub(super) fn eat(&mut self, punctuation: u8) -> bool {
        self.take(Kind::Punctuation(punctuation)).is_some()
    }

    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        self.keyword(|next| (next == word).then_some(())).is_some()
    }

    /// Takes the next word if `recognise` knows it.
    pub(super) fn keyword<T>(&mut self, recognise: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let found = recognise(self.word())?;
        self.position += 1;
        Some(found)
    }

    /// Takes `, word`.
    pub(super) fn eat_option(&mut self, word: &str) -> bool {
        let found = self.at(b',') && self.slice(self.ahead(1).span) == word;
        self.position += if found { 2 } else { 0 };
        found
    }

    /// Takes a comma that goes on with a list, not one that starts the attachments.
    pub(super) fn eat_list_comma(&mut self) -> bool {
        self.ahead(1).kind != Kind::MetadataName && self.eat(b',')
    }

    pub(super) fn expected(&self, what: &str) -> Fault {
        let found = match self.tokens.get(self.position.min(self.limit)) {
            Some(token) => {
                format!("`{}`", self.slice(token.span).lines().next().unwrap_or_default())
            }
            None => "the end of the text".into(),
        };
        Fault::new(self.span(), format!("expected {what}, found {found}"))
    }

    pub(super) fn expect(&mut self, punctuation: u8) -> Parsed<()> {
        if self.eat(punctuation) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{}`", char::from(punctuation))))
        }
    }

    pub(super) fn expect_word(&mut self, word: &str) -> Parsed<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    pub(super) fn expect_kind(&mut self, kind: Kind, what: &str) -> Parsed<&'a str> {
        self.take(kind).ok_or_else(|| self.expected(what))
    }

    pub(super) fn expect_keyword<T>(
        &mut self,
        recognise: impl FnOnce(&'a str) -> Option<T>,
        what: &str,
    ) -> Parsed<T> {
        self.keyword(recognise).ok_or_else(|| self.expected(what))
    }

    pub(super) fn number<T: FromStr>(&mut self) -> Parsed<T> {
        let span = self.span();
        let digits = self.expect_kind(Kind::Integer, "a number")?;
        digits
            .parse()
            .map_err(|_| Fault::new(span, format!("the number {digits} is out of range here")))
    }

    pub(super) fn bytes(&mut self) -> Parsed<Vec<u8>> {
        self.expect_kind(Kind::String, "a string").map(unescape)
    }

    pub(super) fn string(&mut self) -> Parsed<String> {
        self.expect_kind(Kind::String, "a string").map(|spelling| unquote(spelling).into_owned())
    }

    pub(super) fn alignment(&mut self) -> Parsed<u64> {
        let span = self.span();
        let align: u64 = self.number()?;
        ensure!(
            align.is_power_of_two() && align <= 1 << 32,
            span,
            "an alignment must be a power of two, at most 2^32"
        );
        Ok(align)
    }

    /// `["addrspace" "(" (number | "A" | "G" | "P") ")"]`
    pub(super) fn address_space(&mut self) -> Parsed<Option<u32>> {
        if !self.eat_word("addrspace") {
            return Ok(None);
        }
        self.parenthesised(|parser| {
            let span = parser.span();
            let space = match parser.take(Kind::String) {
                Some("\"A\"") => parser.module.data_layout.alloca_address_space,
                Some("\"G\"") => parser.module.data_layout.global_address_space,
                Some("\"P\"") => parser.module.data_layout.program_address_space,
                Some(other) => {
                    return Err(Fault::new(span, format!("unknown address space {other}")));
                }
                None => parser.number()?,
            };
            ensure!(space < 1 << 24, span, "an address space must fit in 24 bits");
            Ok(Some(space))
        })
    }

    pub(super) fn parenthesised<T>(
        &mut self,
        inner: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.expect(b'(')?;
        let result = inner(self)?;
        self.expect(b')')?;
        Ok(result)
    }

    /// `open [item ("," item)*] close`
    pub(super) fn list<T>(
        &mut self,
        brackets: &[u8; 2],
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let [open, close] = *brackets;
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(b',') {
                return Err(self.expected(&format!("`,` or `{}`", char::from(close))));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Skips one token, or a whole bracketed group if the token opens one.
    pub(super) fn skip_group(&mut self) -> Parsed<()> {
        let mut depth = 0usize;
        loop {
            match self.kind() {
                Kind::Punctuation(b'(' | b'[' | b'{' | b'<') => depth += 1,
                Kind::Punctuation(b')' | b']' | b'}' | b'>') => depth = depth.saturating_sub(1),
                Kind::End => return Err(self.expected("a closing bracket")),
                _ => {}
            }
            self.position += 1;
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Takes a word with its parenthesised arguments, if it has any, and gives their text.
    pub(super) fn word_with_arguments(&mut self) -> Parsed<String> {
        let first = self.position;
        self.advance();
        if self.at(b'(') {
            self.skip_group()?;
        }
        Ok(self.respell(first))
    }

    /// The tokens from `first` up to here, with regular spacing and no comments.
    pub(super) fn respell(&self, first: usize) -> String {
        let mut text = String::new();
        for token in &self.tokens[first..self.position] {
            let tight = matches!(token.kind, Kind::Punctuation(b'(' | b')' | b',' | b'='))
                || text.ends_with(['(', '=']);
            if !tight && !text.is_empty() {
                text.push(' ');
            }
            text.push_str(self.slice(token.span));
        }
        text
    }

    /// Runs a production one level deeper, which bounds the recursion.
    pub(super) fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.check_depth(self.depth + 1)?;
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        result
    }

    pub(super) fn check_depth(&self, depth: u32) -> Parsed<()> {
        ensure!(
            depth <= MAX_NESTING,
            self.span(),
            "this is nested deeper than the limit of {MAX_NESTING}"
        );
        Ok(())
    }

    /// Accounts for data that is far larger than its text, such as `i8000000 -1`.
    pub(super) fn spend(&mut self, bytes: u64, span: Span) -> Parsed<()> {
        self.expanded_bytes += bytes;
        ensure!(
            self.expanded_bytes <= 1 << 28,
            span,
            "the constants of this module exceed the limit of 256 MiB"
        );
        Ok(())
    }

    pub(super) fn intern(&mut self, text: &'a str) -> Arc<str> {
        self.interned.entry(text).or_insert_with(|| text.into()).clone()
    }
}

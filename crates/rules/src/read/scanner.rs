//! The words and signs of a stretch of a rule's text.

use std::ops::Range;

/// Why a rule cannot be checked.
#[derive(Debug)]
pub(super) struct Fault {
    pub span: Range<usize>,
    pub message: String,
    /// The text is well formed.
    pub is_unsupported: bool,
}

pub(super) type Result<T> = std::result::Result<T, Fault>;

pub(super) fn fault<T>(span: Range<usize>, message: impl Into<String>) -> Result<T> {
    Err(Fault { span, message: message.into(), is_unsupported: false })
}

pub(super) fn unsupported<T>(span: Range<usize>, what: &str) -> Result<T> {
    Err(Fault {
        span,
        message: format!("{what} is not supported in a rule."),
        is_unsupported: true,
    })
}

/// It always rests on a token or at its end.
#[derive(Clone)]
pub(super) struct Scanner<'t> {
    /// The file, up to the end of the stretch.
    text: &'t str,
    position: usize,
    previous_end: usize,
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$')
}

impl<'t> Scanner<'t> {
    pub fn new(text: &'t str, stretch: Range<usize>) -> Self {
        let mut scanner =
            Self { text: &text[..stretch.end], position: stretch.start, previous_end: 0 };
        scanner.take(0);
        scanner
    }

    pub fn rest(&self) -> &'t str {
        &self.text[self.position..]
    }

    pub fn position(&self) -> usize {
        self.position
    }

    /// From `start` to the end of the last token taken.
    pub fn since(&self, start: usize) -> Range<usize> {
        start..self.previous_end.max(start)
    }

    pub fn text(&self, span: Range<usize>) -> &'t str {
        &self.text[span]
    }

    pub fn take(&mut self, bytes: usize) -> &'t str {
        let taken = &self.rest()[..bytes];
        self.previous_end = self.position + bytes;
        let mut rest = self.text[self.previous_end..].trim_start();
        while rest.starts_with(';') {
            rest = rest.split_once('\n').map_or("", |(_, next)| next.trim_start());
        }
        self.position = self.text.len() - rest.len();
        taken
    }

    /// The word that comes next, which may be a number, or nothing.
    pub fn word(&self) -> &'t str {
        self.rest().split(|c| !is_in_word(c)).next().unwrap_or_default()
    }

    pub fn take_word(&mut self) -> &'t str {
        self.take(self.word().len())
    }

    /// A sign that ends in a letter, as `/u` does, must end there.
    pub fn sees(&self, token: &str) -> bool {
        let after = self.rest().strip_prefix(token);
        after.is_some_and(|after| !(token.ends_with(is_in_word) && after.starts_with(is_in_word)))
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_there = self.sees(token);
        if is_there {
            self.take(token.len());
        }
        is_there
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { self.expected(&format!("`{token}`")) }
    }

    /// A name with its sigil.
    pub fn name(&mut self, sigil: char) -> Option<&'t str> {
        let length = self.rest().strip_prefix(sigil)?.split(|c| !is_in_word(c)).next()?.len();
        (length > 0).then(|| self.take(length + 1))
    }

    /// Digits, which need not end their word, as in `<2xfloat>`.
    pub fn count(&mut self) -> Result<u32> {
        let digits = self.rest().bytes().take_while(u8::is_ascii_digit).count();
        let Ok(count) = self.rest()[..digits].parse() else { return self.expected("a number") };
        self.take(digits);
        Ok(count)
    }

    pub fn next_span(&self) -> Range<usize> {
        let first = self.rest().chars().next().map_or(0, char::len_utf8);
        self.position..self.position + self.word().len().max(first)
    }

    pub fn expected<T>(&self, what: &str) -> Result<T> {
        match self.rest().is_empty() {
            true => fault(
                self.since(self.previous_end),
                format!("expected {what} at the end of the line"),
            ),
            false => fault(
                self.next_span(),
                format!("expected {what}, not `{}`", self.text(self.next_span())),
            ),
        }
    }

    pub fn finish(&self) -> Result<()> {
        if self.rest().is_empty() { Ok(()) } else { self.expected("the end of the line") }
    }
}

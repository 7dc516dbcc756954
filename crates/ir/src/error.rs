//! Why a text was refused, and where.

use std::fmt;

use crate::{GapKind, Span};

/// A fault in the input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub span: Span,
    /// From 1.
    pub line: u32,
    /// From 1, in characters.
    pub column: u32,
    pub message: String,
}

impl Error {
    /// Works out the line and column of a span.
    pub fn new(text: &str, span: Span, message: impl Into<String>) -> Error {
        let before = text.get(..span.start as usize).unwrap_or_default();
        let line = before.bytes().filter(|byte| *byte == b'\n').count() + 1;
        let start_of_line = before.rsplit('\n').next().unwrap_or_default();
        let column = start_of_line.trim_start_matches('\u{feff}').chars().count() + 1;
        Error { span, line: line as u32, column: column as u32, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for Error {}

/// An error whose line and column are not worked out yet.
#[derive(Debug)]
pub(crate) struct Fault(Box<(Span, String, Option<GapKind>)>);

impl Fault {
    pub(crate) fn new(span: Span, message: impl Into<String>) -> Fault {
        Fault(Box::new((span, message.into(), None)))
    }

    /// The same fault, which a tolerant reading may pass over at the cost of one item.
    pub(crate) fn or_gap(mut self, gap: GapKind) -> Fault {
        self.0.2 = Some(gap);
        self
    }

    pub(crate) fn span(&self) -> Span {
        self.0.0
    }

    pub(crate) fn gap(&self) -> Option<GapKind> {
        self.0.2
    }

    pub(crate) fn locate(self, text: &str) -> Error {
        /// Messages quote the input, which may be one enormous token.
        const LONGEST_MESSAGE: usize = 400;
        let (span, mut message, _) = *self.0;
        if message.len() > LONGEST_MESSAGE {
            message.truncate(message.floor_char_boundary(LONGEST_MESSAGE));
            message.push('…');
        }
        Error::new(text, span, message)
    }
}

/// Returns a `Fault` at a span unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $span:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::Fault::new($span, format!($($message)+)));
        }
    };
}
pub(crate) use ensure;

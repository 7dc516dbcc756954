//! Text to tokens.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_until, take_while, take_while1};
use nom::character::complete::{char, digit0, digit1, hex_digit0, hex_digit1, one_of, satisfy};
use nom::combinator::{not, opt, recognize, value};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use crate::Span;
use crate::error::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    /// `name:`, `3:` or `"name":`
    Label,
    Integer,
    Float,
    String,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `$name`
    Comdat,
    /// `!name`
    MetadataName,
    /// `!3`
    MetadataNumber,
    /// `#3`
    Group,
    /// `#dbg_value`
    Record,
    /// `^3`
    Summary,
    Ellipsis,
    Punctuation(u8),
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub span: Span,
}

type Lexed<'a, T> = IResult<&'a str, T, ()>;

pub(super) fn tokenize(text: &str) -> Result<Vec<Token>, Fault> {
    let offset = |rest: &str| (text.len() - rest.len()) as u32;
    let mut tokens = Vec::with_capacity(text.len() / 6);
    let mut rest = skip_blanks(text);
    while let Some(first) = rest.chars().next() {
        let start = offset(rest);
        let Ok((after, kind)) = token(rest) else {
            return Err(Fault::new(
                Span { start, end: start + first.len_utf8() as u32 },
                unexpected(rest, first),
            ));
        };
        tokens.push(Token { kind, span: Span { start, end: offset(after) } });
        rest = skip_blanks(after);
    }
    Ok(tokens)
}

fn unexpected(rest: &str, first: char) -> String {
    match first {
        _ if rest.lines().next().is_some_and(|line| line.contains('\u{fffd}')) => {
            "this line has a byte that is not valid UTF-8; save the file as UTF-8 text".into()
        }
        _ if rest.trim_start_matches(['%', '@', '$']).starts_with('"') => {
            "this string has no closing quote".into()
        }
        _ if rest.starts_with("/*") => "this comment has no closing `*/`".into(),
        '/' if rest.starts_with("//") => "a comment starts with `;` in LLVM IR, not `//`".into(),
        '%' | '@' => format!("expected a name after `{first}`"),
        '“' | '”' => "this is a typographic quote; use `\"`".into(),
        '−' | '–' | '—' => "this is a typographic dash; use `-`".into(),
        _ => {
            format!("unexpected character `{}` (U+{:04X})", first.escape_debug(), u32::from(first))
        }
    }
}

/// Skips comments, Markdown fences and white space, with the invisible kinds that web pages add.
fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_ascii_start();
        let skipped: Lexed<'_, &str> = match text.as_bytes() {
            [b';', ..] | [b'`', b'`', b'`', ..] | [b'~', b'~', b'~', ..] => {
                take_till(|c| c == '\n' || c == '\r')(text)
            }
            [b'/', b'*', ..] => delimited(tag("/*"), take_until("*/"), tag("*/")).parse(text),
            [0 | 0x0b | 0x1a | 0x80.., ..] => take_while1(is_invisible)(text),
            _ => return text,
        };
        match skipped {
            Ok((rest, _)) => text = rest,
            Err(_) => return text,
        }
    }
}

fn is_invisible(c: char) -> bool {
    c.is_whitespace()
        || matches!(c, '\0' | '\u{1a}' | '\u{feff}' | '\u{200b}'..='\u{200f}' | '\u{2060}')
}

fn token(text: &str) -> Lexed<'_, Kind> {
    let named = |kind| value(kind, alt((name, string)));
    let first = text.as_bytes()[0];
    let after = text.get(1..).unwrap_or_default();
    match first {
        b'=' | b',' | b'*' | b'|' | b':' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<'
        | b'>' => Ok((after, Kind::Punctuation(first))),
        b'%' => named(Kind::Local).parse(after),
        b'@' => named(Kind::Global).parse(after),
        b'$' => alt((label, preceded(char('$'), named(Kind::Comdat)))).parse(text),
        b'!' => {
            let metadata_name =
                value(Kind::MetadataName, take_while1(|c| is_name_char(c) || c == '\\'));
            let (rest, kind) =
                opt(alt((value(Kind::MetadataNumber, digit1), metadata_name))).parse(after)?;
            Ok((rest, kind.unwrap_or(Kind::Punctuation(b'!'))))
        }
        b'#' => {
            alt((value(Kind::Group, digit1), value(Kind::Record, (tag("dbg_"), name)))).parse(after)
        }
        b'^' => value(Kind::Summary, digit1).parse(after),
        b'"' => (string, opt(char(':')))
            .map(|(_, colon)| colon.map_or(Kind::String, |_| Kind::Label))
            .parse(text),
        b'0'..=b'9' | b'-' | b'+' => alt((label, number)).parse(text),
        b'.' => alt((label, value(Kind::Ellipsis, tag("...")))).parse(text),
        b'f' if after.starts_with("0x") => {
            let bits = (tag("f0x"), hex_digit1, not(satisfy(is_name_char)));
            alt((label, value(Kind::Float, bits), word)).parse(text)
        }
        b'u' | b's' if after.starts_with("0x") => {
            alt((value(Kind::Integer, hex_digit1), word)).parse(&after[2..])
        }
        _ => word(text),
    }
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '.' | '_' | '-' | '$')
}

fn name(text: &str) -> Lexed<'_, &str> {
    take_while1(is_name_char)(text)
}

/// Different bytes that were not text all become U+FFFD, so a string that holds it could equal one that it should not.
fn string(text: &str) -> Lexed<'_, &str> {
    delimited(char('"'), take_while(|c| c != '"' && c != '\u{fffd}'), char('"')).parse(text)
}

fn label(text: &str) -> Lexed<'_, Kind> {
    value(Kind::Label, terminated(name, char(':'))).parse(text)
}

fn word(text: &str) -> Lexed<'_, Kind> {
    (name, opt(char(':'))).map(|(_, colon)| colon.map_or(Kind::Word, |_| Kind::Label)).parse(text)
}

/// `[-+] "0x" hex+ "." hex* "p" [-+] digit+ | [-+] ("inf" | "qnan" | ("nan" | "snan") "(0x" hex+ ")")`,
/// `"0x" [KLMHR] hex+ | [-+] digit+ ["." digit* [("e" | "E") [-+] digit+]]`
fn number(text: &str) -> Lexed<'_, Kind> {
    let sign = || opt(one_of("+-"));
    let fraction = recognize((char('.'), digit0, opt((one_of("eE"), sign(), digit1))));
    let decimal = (sign(), digit1, opt(fraction))
        .map(|(_, _, fraction)| fraction.map_or(Kind::Integer, |_| Kind::Float));
    let exponent = (one_of("pP"), sign(), digit1);
    let hexadecimal = recognize((sign(), tag("0x"), hex_digit1, char('.'), hex_digit0, exponent));
    let payload = recognize((opt(char('s')), tag("nan(0x"), hex_digit1, char(')')));
    let special = recognize((one_of("+-"), alt((tag("inf"), tag("qnan"), payload))));
    let bits = recognize((tag("0x"), opt(one_of("KLMHR")), hex_digit1));
    alt((value(Kind::Float, alt((hexadecimal, special, bits))), decimal)).parse(text)
}

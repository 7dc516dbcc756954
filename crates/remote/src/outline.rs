//! A module's text cut into its top-level items, so that some can be copied out exactly as the user wrote them.

use std::collections::HashMap;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    /// The white space and comments before it.
    pub gap: &'a str,
    pub text: &'a str,
}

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

impl Token<'_> {
    /// What the token would name at the top level. A local value looks like a type.
    pub fn key(&self) -> Option<Key> {
        let name = self.text.get(1..).filter(|name| !name.is_empty())?;
        match self.text.as_bytes()[0] {
            b'@' => Some(Key::Global(unquoted(name))),
            b'%' => Some(Key::Type(unquoted(name))),
            b'#' | b'!' if name.bytes().all(|byte| byte.is_ascii_digit()) => {
                Some(Key::Numbered(self.text.into()))
            }
            _ => None,
        }
    }

    /// How it changes the depth of brackets.
    pub fn nesting(&self) -> i32 {
        match self.text {
            "(" | "[" | "{" => 1,
            ")" | "]" | "}" => -1,
            _ => 0,
        }
    }
}

pub(crate) fn outline(text: &str) -> HashMap<Key, Vec<Token<'_>>> {
    let tokens = tokens(text.trim_start_matches('\u{feff}'));
    let mut starts = Vec::new();
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        let keywords = [
            "define",
            "declare",
            "attributes",
            "source_filename",
            "module",
            "uselistorder",
            "uselistorder_bb",
        ];
        let next = tokens.get(index + 1).map_or("", |next| next.text);
        let assigned = next == "=" && token.text.starts_with(['@', '%', '!', '$', '^']);
        if depth == 0
            && (assigned
                || keywords.contains(&token.text)
                || (token.text == "target" && next != "("))
        {
            starts.push(index);
        }
        depth += token.nesting();
    }
    let ends = starts.iter().skip(1).copied().chain([tokens.len()]);
    let items = starts.iter().zip(ends).map(|(&start, end)| &tokens[start..end]);
    items.filter_map(|item| Some((defined_by(item)?, item.to_vec()))).collect()
}

fn defined_by(item: &[Token]) -> Option<Key> {
    match item[0].text {
        "define" | "declare" => item.iter().find(|token| token.text.starts_with('@'))?.key(),
        "attributes" => item.get(1)?.key(),
        "target" => Some(Key::Target(item.get(1)?.text.into())),
        _ => item[0].key(),
    }
}

pub(crate) fn tokens(mut rest: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    loop {
        let after_gap = skip_gap(rest);
        let Some(first) = after_gap.chars().next() else { return tokens };
        let sigil = usize::from("@%!#$^".contains(first));
        let body = &after_gap[sigil..];
        let length = match body.strip_prefix('"') {
            Some(string) => string.find('"').map_or(body.len(), |end| end + 2),
            None => body
                .find(|c: char| !c.is_ascii_alphanumeric() && !"-$._\\".contains(c))
                .unwrap_or(body.len()),
        };
        let (text, after) = after_gap.split_at((sigil + length).max(first.len_utf8()));
        tokens.push(Token { gap: &rest[..rest.len() - after_gap.len()], text });
        rest = after;
    }
}

fn skip_gap(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let end = match text.as_bytes() {
            [b';', ..] => "\n",
            [b'/', b'*', ..] => "*/",
            _ => return text,
        };
        text = text.split_once(end).map_or("", |(_, after)| after);
    }
}

fn unquoted(name: &str) -> String {
    let Some(mut rest) = name.strip_prefix('"').map(|name| name.trim_end_matches('"')) else {
        return name.into();
    };
    let mut bytes = Vec::new();
    while let Some((before, after)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        let escaped = after.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(escaped.unwrap_or(b'\\'));
        rest =
            if escaped.is_some() { &after[2..] } else { after.strip_prefix('\\').unwrap_or(after) };
    }
    bytes.extend(rest.bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}

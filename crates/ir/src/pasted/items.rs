//! The top-level items among lines that need not all be IR.

use std::ops::Range;

#[derive(Clone, Debug)]
pub(super) struct Item<'a> {
    /// What it defines, such as `@f`, `%pair`, `!3`, `#0` or `triple`.
    pub name: &'a str,
    pub is_definition: bool,
    /// False for a definition without its closing brace.
    pub is_whole: bool,
    pub lines: Range<usize>,
}

impl Item<'_> {
    /// The name of a function as a module has it.
    pub fn function_name(&self) -> String {
        crate::names::unquote(self.name.trim_start_matches('@')).into_owned()
    }
}

/// The characters of a line that are outside strings, with their offsets.
pub(super) fn unquoted(line: &str) -> impl Iterator<Item = (usize, char)> {
    let mut is_quoted = false;
    line.char_indices().filter(move |(_, c)| {
        is_quoted ^= *c == '"';
        !is_quoted && *c != '"'
    })
}

/// A line without its comment and its surrounding space.
pub(super) fn code(line: &str) -> &str {
    unquoted(line).find(|(_, c)| *c == ';').map_or(line, |(end, _)| &line[..end]).trim()
}

/// The name that starts a text, with its sigil of one byte.
fn leading_name(text: &str) -> &str {
    let rest = &text[1..];
    let length = match rest.strip_prefix('"') {
        Some(quoted) => quoted.find('"').map_or(rest.len(), |end| end + 2),
        None => {
            rest.find(|c: char| !c.is_alphanumeric() && !"._-$".contains(c)).unwrap_or(rest.len())
        }
    };
    &text[..=length]
}

/// Each name with this sigil in a line's code, and its offset.
pub(super) fn names(line: &str, sigil: char) -> impl Iterator<Item = (usize, &str)> {
    let starts = unquoted(line).take_while(|(_, c)| *c != ';').filter(move |(_, c)| *c == sigil);
    starts
        .map(|(start, _)| (start, leading_name(&line[start..])))
        .filter(|(_, name)| name.len() > 1)
}

/// The line with each name that has this sigil replaced.
pub(super) fn replace_names(
    line: &str,
    sigil: char,
    mut with: impl FnMut(&str) -> String,
) -> String {
    let (mut text, mut from) = (String::new(), 0);
    for (start, name) in names(line, sigil) {
        text += &line[from..start];
        text += &with(name);
        from = start + name.len();
    }
    text + &line[from..]
}

fn opens_definition(line: &str) -> bool {
    line.split_whitespace().next() == Some("define")
}

pub(super) fn items<'a>(lines: &[&'a str]) -> Vec<Item<'a>> {
    let (mut items, mut next) = (Vec::new(), 0);
    while let Some(line) = lines.get(next).map(|line| code(line)) {
        let first = next;
        next += 1;
        let mut words = line.split_whitespace();
        let words: [&str; 3] = std::array::from_fn(|_| words.next().unwrap_or_default());
        let mut is_whole = true;
        let name = match words {
            ["define" | "declare", ..] => {
                if words[0] == "define" {
                    (next, is_whole) = end_of_definition(lines, first);
                }
                let mut header = lines[first..next].iter().take(3);
                header.find_map(|line| names(line, '@').next()).map_or("@", |(_, name)| name)
            }
            ["attributes", name, "="] | ["target", name @ ("triple" | "datalayout"), "="] => name,
            [name @ "source_filename", "=", _] => name,
            _ if line.starts_with(['@', '%', '!', '$']) => {
                let name = leading_name(line);
                match line[name.len()..].trim_start().strip_prefix('=') {
                    Some(rest)
                        if !name.starts_with('%') || rest.trim_start().starts_with("type") =>
                    {
                        name
                    }
                    _ => continue,
                }
            }
            _ => continue,
        };
        items.push(Item {
            name,
            is_definition: words[0] == "define",
            is_whole,
            lines: first..next,
        });
    }
    items
}

fn end_of_definition(lines: &[&str], first: usize) -> (usize, bool) {
    let mut depth = 0;
    for (index, line) in lines.iter().map(|line| code(line)).enumerate().skip(first) {
        if index > first && opens_definition(line) {
            return (index, false);
        }
        depth +=
            unquoted(line).map(|(_, c)| i64::from(c == '{') - i64::from(c == '}')).sum::<i64>();
        if depth <= 0 && line.ends_with('}') {
            return (index + 1, true);
        }
    }
    (lines.len(), false)
}

pub(super) fn hold_a_pair(items: &[Item]) -> bool {
    let defines = |stem| items.iter().any(|item| item.is_definition && item.name.starts_with(stem));
    defines("@src") && defines("@tgt")
}

/// A text with each of these lines at its index, and the others empty.
pub(super) fn laid_out<S: AsRef<str>>(lines: impl IntoIterator<Item = (usize, S)>) -> String {
    let mut lines: Vec<_> = lines.into_iter().collect();
    lines.sort_by_key(|(index, _)| *index);
    let (mut text, mut current) = (String::new(), 0);
    for (index, line) in lines {
        text.extend(std::iter::repeat_n('\n', index - current));
        text += line.as_ref();
        current = index;
    }
    text
}

/// A function's header, or a call, as the text through its name, that between its parentheses, and the rest.
pub(super) fn split_header(header: &str) -> Option<[&str; 3]> {
    let (start, name) = names(header, '@').next()?;
    let (before, rest) = header.split_at(start + name.len());
    let rest = rest.trim_start().strip_prefix('(')?;
    let end = closing_parenthesis(rest)?;
    Some([before, &rest[..end], &rest[end + 1..]])
}

/// The offset of the `)` that matches a `(` just before the text.
pub(super) fn closing_parenthesis(text: &str) -> Option<usize> {
    let mut depth = 0;
    let found = unquoted(text).find(|(_, c)| {
        depth += i64::from(*c == '(') - i64::from(*c == ')');
        depth < 0
    });
    found.map(|(offset, _)| offset)
}

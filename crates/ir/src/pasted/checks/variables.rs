//! FileCheck's variables, turned back into the names of a module.

use rustc_hash::{FxHashMap, FxHashSet};

use super::directives::Directive;
use crate::names::is_number;
use crate::pasted::items::{self, Item, names, replace_names};

/// Groups and nodes of the target are numbered from here, clear of the source's.
const FIRST_NUMBER: usize = 1_000_000_000;

pub(super) enum Piece<'a> {
    Literal(&'a str),
    /// `[[NAME]]` or `[[NAME:PATTERN]]`, with the sigil before it if there is one.
    Variable {
        sigil: Option<char>,
        name: &'a str,
        pattern: &'a str,
    },
}

pub(super) fn pieces(mut text: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut from) = (Vec::new(), 0);
    while let Some(start) = text[from..].find("[[").map(|offset| from + offset) {
        let Some((name, pattern, rest)) = variable(&text[start + 2..]) else {
            from = start + 1;
            continue;
        };
        let sigil = text[..start].chars().next_back().filter(|c| "%@#!".contains(*c));
        pieces.push(Piece::Literal(&text[..start - usize::from(sigil.is_some())]));
        pieces.push(Piece::Variable { sigil, name, pattern });
        (text, from) = (rest, 0);
    }
    pieces.push(Piece::Literal(text));
    pieces
}

/// The name and the pattern that follow `[[`, and the text after `]]`.
fn variable(text: &str) -> Option<(&str, &str, &str)> {
    const LONGEST_PATTERN: usize = 200;
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?);
    let pattern = rest
        .strip_prefix(':')
        .or(rest.starts_with("]]").then_some(rest))
        .filter(|_| !name.is_empty())?;
    let mut depth = 0;
    let (end, _) = pattern.char_indices().take(LONGEST_PATTERN).find(|(_, c)| {
        depth += i32::from(*c == '[') - i32::from(*c == ']');
        depth < 0
    })?;
    Some((name, &pattern[..end], pattern[end..].strip_prefix("]]")?))
}

/// The variable that the script makes of a name, given without its sigil.
pub(super) fn variable_of(name: &str) -> String {
    let name = match name.strip_prefix('.') {
        Some(rest) => format!("dot{rest}"),
        None if is_number(name) => format!("tmp{name}"),
        None => name.to_owned(),
    };
    name.replace(['.', '-'], "_").to_uppercase()
}

/// The variables that reach beyond one function.
pub(super) struct Variables {
    /// Where it is part of the pattern, as in `[[RNG0:![0-9]+]]`.
    sigils: FxHashMap<String, char>,
    /// Of the source's globals and types, by sigil and variable. `None` if several have that variable.
    spellings: FxHashMap<(char, String), Option<String>>,
    numbers: FxHashMap<String, usize>,
    defined_groups: FxHashSet<String>,
}

impl Variables {
    pub fn new<'a>(items: &[Item], lines: impl Iterator<Item = &'a str>) -> Self {
        let sigil_in_pattern = |piece| match piece {
            Piece::Variable { name, pattern, .. } => {
                Some((name.to_owned(), pattern.chars().next().filter(|c| "@#!".contains(*c))?))
            }
            Piece::Literal(_) => None,
        };
        let spelling = |item: &Item| {
            let (sigil, name) =
                (item.name.chars().next().filter(|c| "@%".contains(*c))?, &item.name[1..]);
            let variable = if sigil == '@' && is_number(name) {
                format!("GLOB{name}")
            } else {
                variable_of(name)
            };
            Some(((sigil, variable), item.name.to_owned()))
        };
        let mut spellings = FxHashMap::default();
        for (variable, name) in items.iter().filter_map(spelling) {
            spellings.entry(variable).and_modify(|it| *it = None).or_insert(Some(name));
        }
        Variables {
            sigils: lines.flat_map(pieces).filter_map(sigil_in_pattern).collect(),
            spellings,
            numbers: FxHashMap::default(),
            defined_groups: FxHashSet::default(),
        }
    }

    fn numbered(&mut self, sigil: char, key: &str) -> String {
        let next = FIRST_NUMBER + self.numbers.len();
        format!("{sigil}{}", self.numbers.entry(format!("{sigil}{key}")).or_insert(next))
    }

    /// A line as IR, or `None` if it holds a regular expression. `local` spells the variable of a value or a block.
    pub fn resolve(&mut self, line: &str, local: &dyn Fn(&str) -> String) -> Option<String> {
        let mut text = String::new();
        for piece in pieces(line) {
            text += &match piece {
                Piece::Literal(literal) if literal.contains("{{") => return None,
                Piece::Literal(literal) => {
                    ['#', '!', '%'].into_iter().fold(literal.to_owned(), |literal, sigil| {
                        replace_names(&literal, sigil, |name| match &name[1..] {
                            number if !is_number(number) => name.to_owned(),
                            number if sigil == '%' => local(&variable_of(number)),
                            number => self.numbered(sigil, number),
                        })
                    })
                }
                // The script makes a variable of no number.
                Piece::Variable { sigil: None, pattern, .. } if pattern.starts_with(['[', '-']) => {
                    return None;
                }
                Piece::Variable { sigil, name, .. } => {
                    let is_node =
                        line.split_once(" = ").is_some_and(|(_, rest)| is_node_body(rest));
                    let sigil = sigil.or(self.sigils.get(name).copied()).unwrap_or(if is_node {
                        '!'
                    } else {
                        '%'
                    });
                    match (sigil, self.spellings.get(&(sigil, name.to_owned()))) {
                        ('#' | '!', _) => self.numbered(sigil, name),
                        (_, Some(spelling)) => spelling.clone()?,
                        ('@', None) => format!("@{}", name.to_lowercase()),
                        (_, None) => local(name),
                    }
                }
            };
        }
        Some(text)
    }

    /// Whether a resolved line names an attribute group that no CHECK line defines.
    pub fn lacks_group(&self, line: &str) -> bool {
        names(line, '#')
            .any(|(_, name)| is_number(&name[1..]) && !self.defined_groups.contains(name))
    }

    /// The first line about a global, a type or a group that may not be read as it is meant. `bodies` are all the functions' lines.
    pub fn unclear_line(
        items: &[Item],
        directives: &[&Directive],
        bodies: &[&str],
    ) -> Option<usize> {
        let globals = || items.iter().filter_map(|item| item.name.strip_prefix('@'));
        let is_unclear = |text: &str| match pieces(text)[..] {
            [Piece::Literal(""), Piece::Variable { pattern, .. }, ..]
                if pattern.starts_with('@') && text.contains("{{") =>
            {
                true
            }
            _ if !(text.starts_with('@')
                || text.starts_with("attributes ")
                || text.contains(" = type ")) =>
            {
                false
            }
            _ if text.contains("{{") => true,
            [Piece::Literal(""), Piece::Variable { sigil: Some('@'), name, .. }, ..] => {
                match globals().filter(|it| variable_of(it) == name).count() {
                    0 => {
                        !name.starts_with("GLOB")
                            && !bodies.iter().any(|it| {
                                it.contains(&format!("[[{name}]]"))
                                    || it.contains(&format!("@{}", name.to_lowercase()))
                            })
                    }
                    count => count > 1,
                }
            }
            _ => false,
        };
        directives.iter().find(|it| is_unclear(it.text)).map(|it| it.line)
    }

    /// The globals, groups and nodes that are checked in full, with their lines.
    pub fn module_lines(&mut self, directives: &[&Directive]) -> Vec<(usize, String)> {
        let mut defined = FxHashMap::default();
        for directive in directives {
            let Some(line) = self.resolve(directive.text, &|name| format!("%{name}")) else {
                continue;
            };
            let name = items::items(&[&line]).pop().map(|item| item.name.to_owned());
            let is_function = line.starts_with("define") || line.starts_with("declare");
            if let Some(name) = name.filter(|name| {
                (name.starts_with(['@', '#', '!']) || line.contains(" = type ")) && !is_function
            }) {
                defined.entry(name).or_insert((directive.line, line));
            }
        }
        // A node goes with any node that it needs.
        let mut users = FxHashMap::<String, Vec<String>>::default();
        for (name, (_, line)) in defined.iter().filter(|(name, _)| name.starts_with('!')) {
            let nodes = names(line, '!').filter(|(_, node)| is_number(&node[1..]));
            nodes
                .for_each(|(_, node)| users.entry(node.to_owned()).or_default().push(name.clone()));
        }
        let mut missing: Vec<String> =
            users.keys().filter(|node| !defined.contains_key(*node)).cloned().collect();
        while let Some(node) = missing.pop() {
            defined.remove(&node);
            missing.extend(users.remove(&node).unwrap_or_default());
        }
        self.defined_groups =
            defined.keys().filter(|name| name.starts_with('#')).cloned().collect();
        defined.into_values().collect()
    }
}

fn is_node_body(text: &str) -> bool {
    text.trim_start_matches("distinct ").starts_with('!')
}

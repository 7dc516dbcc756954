//! One function, rebuilt from its block of CHECK lines.

use rustc_hash::{FxHashMap, FxHashSet};

use super::directives::{Block, Kind};
use super::variables::{Piece, Variables, pieces, variable_of};
use crate::names::is_number;
use crate::pasted::items::{code, names, replace_names, split_header};

pub(super) struct Rebuilt {
    pub lines: Vec<(usize, String)>,
    /// The first line with a call whose attribute group is not shown.
    pub lost_group: Option<usize>,
}

/// The variable of the block that a line starts.
fn label(text: &str) -> Option<String> {
    match pieces(text)[..] {
        [Piece::Literal(""), Piece::Variable { name, pattern, .. }, Piece::Literal(rest)] => {
            (rest == ":" || rest.is_empty() && pattern.ends_with(':')).then(|| name.to_owned())
        }
        _ => literal_label(text).map(variable_of),
    }
}

fn literal_label(text: &str) -> Option<&str> {
    code(text).strip_suffix(':').filter(|name| !name.contains([' ', '[']) || name.starts_with('"'))
}

/// The variable of the value or block that a line defines.
fn defined_by(text: &str) -> Option<String> {
    match pieces(text)[..] {
        [Piece::Literal(""), Piece::Variable { name, .. }, Piece::Literal(rest), ..]
            if rest.starts_with(" =") =>
        {
            Some(name.to_owned())
        }
        _ => label(text).or_else(|| Some(variable_of(text.strip_prefix('%')?.split_once(" =")?.0))),
    }
}

/// The spelling of each local variable.
struct Locals {
    /// The script keeps these names in its variables.
    spellings: FxHashMap<String, String>,
    defined: FxHashSet<String>,
    /// How many parameters may be numbered, where the header is the source's.
    numbered_parameters: usize,
}

impl Locals {
    fn spell(&self, variable: &str) -> String {
        let number = variable.strip_prefix("TMP").and_then(|digits| digits.parse::<usize>().ok());
        match (self.spellings.get(variable), number) {
            (Some(spelling), _) => format!("%{spelling}"),
            (_, Some(number))
                if number < self.numbered_parameters && !self.defined.contains(variable) =>
            {
                format!("%{number}")
            }
            _ if is_number(variable) => format!("%\"{variable}\""),
            _ => format!("%{}", variable.to_lowercase()),
        }
    }
}

/// `Err` is the line that keeps the function from being known in full.
pub(super) fn rebuild(
    block: &Block,
    source: &[&str],
    variables: &mut Variables,
) -> Result<Rebuilt, usize> {
    let header_length =
        source.iter().position(|line| code(line).ends_with('{')).ok_or(block.line)? + 1;
    let source_header =
        source[..header_length].iter().map(|line| code(line)).collect::<Vec<_>>().join(" ");
    let [source_start, source_parameters, source_end] =
        split_header(&source_header).ok_or(block.line)?;
    let body_start = 1 + block.lines[1..].iter().take_while(|line| line.kind == Kind::Same).count();
    let (header, body) = block.lines.split_at(body_start);
    let header = header.iter().map(|line| line.text).collect::<Vec<_>>().join(" ");
    let has_signature = body_start > 1 || header.ends_with('{');

    let literals = body.iter().flat_map(|line| pieces(line.text)).filter_map(|piece| match piece {
        Piece::Literal(text) => Some(text),
        Piece::Variable { .. } => None,
    });
    // The later of two names with one variable wins.
    let mentioned = source.iter().copied().chain([source_parameters]).chain(literals);
    let known = mentioned.flat_map(|line| names(line, '%')).map(|(_, name)| &name[1..]);
    let known = known
        .chain(body.iter().filter_map(|line| literal_label(line.text)))
        .filter(|name| !is_number(name));
    let is_numbered = |parameter: &&str| {
        names(parameter, '%').last().is_none_or(|(_, name)| is_number(&name[1..]))
    };
    let parameters = source_parameters.split(',').filter(|parameter| !parameter.trim().is_empty());
    let locals = Locals {
        spellings: known.map(|name| (variable_of(name), name.to_owned())).collect(),
        defined: body.iter().filter_map(|line| defined_by(line.text)).collect(),
        numbered_parameters: if has_signature { 0 } else { parameters.filter(is_numbered).count() },
    };
    let spell = |variable: &str| locals.spell(variable);

    // The comment above a function leaves out the attributes in quotes, so the source's stay.
    let source_end_with_shown = || match block.attributes {
        None => source_end.to_owned(),
        Some(shown) if source_end.contains('#') => {
            replace_names(source_end, '#', |group| format!("{group} {shown}"))
        }
        Some(shown) => format!(" {shown}{source_end}"),
    };
    let (start, parameters, end) = if has_signature {
        let header = header.replacen("define {{[^@]+}}", "", 1);
        let header = variables.resolve(&header, &spell).ok_or(block.line)?;
        let [start, parameters, end] = split_header(&header).ok_or(block.line)?;
        let end = match block.attributes {
            _ if !variables.lacks_group(end) => end.to_owned(),
            Some(attributes) if !source_end.contains(['#', '"']) => {
                replace_names(end, '#', |_| attributes.to_owned())
            }
            _ => source_end_with_shown(),
        };
        (
            if start.starts_with("define") { start } else { source_start }.to_owned(),
            parameters.to_owned(),
            end,
        )
    } else {
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let label = header.replacen("define {{[^@]+}}", "", 1);
        let mut words = label.split(|c| !is_word(c));
        if !words.all(|word| source_header.split(|c| !is_word(c)).any(|it| it == word)) {
            return Err(block.line);
        }
        (source_start.to_owned(), source_parameters.to_owned(), source_end_with_shown())
    };

    let mut lines = Vec::new();
    for line in body.iter().take_while(|line| line.text != "}") {
        let text = match (label(line.text), line.kind) {
            (Some(variable), Kind::Next | Kind::Later) => format!("{}:", &spell(&variable)[1..]),
            (None, Kind::Next) => {
                format!("  {}", code(&variables.resolve(line.text, &spell).ok_or(line.line)?))
            }
            _ => return Err(line.line),
        };
        lines.push((line.line, text));
    }
    let lost_group =
        lines.iter().find(|(_, text)| variables.lacks_group(text)).map(|(line, _)| *line);
    let entry = unlabelled_entry(&lines).map(|name| format!(" {name}:")).unwrap_or_default();
    lines.last_mut().ok_or(block.line)?.1 += " }";
    lines.push((
        block.line,
        format!("{start}({parameters}){} {{{entry}", end.trim_end_matches('{')),
    ));
    Ok(Rebuilt { lines, lost_group })
}

/// The name by which a phi knows an entry block that has no label.
fn unlabelled_entry(lines: &[(usize, String)]) -> Option<String> {
    let labels: FxHashSet<&str> =
        lines.iter().filter_map(|(_, line)| line.strip_suffix(':')).collect();
    let phis = lines.iter().map(|(_, line)| line).filter(|line| line.contains("= phi "));
    let mut blocks = phis.flat_map(|line| {
        names(line, '%')
            .filter(|(start, name)| line[start + name.len()..].trim_start().starts_with(']'))
    });
    let (_, name) = blocks.find(|(_, name)| !labels.contains(&name[1..]))?;
    (!lines.first()?.1.ends_with(':')).then(|| name[1..].to_owned())
}

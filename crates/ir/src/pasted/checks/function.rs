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

/// Whether both `%0` and `%tmp0` occur, for which the script has one variable.
fn confuses_numbers<'t>(lines: impl Iterator<Item = &'t str>) -> bool {
    let names: FxHashSet<&str> = lines
        .flat_map(|line| line.split('%').skip(1))
        .filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && !"._".contains(c)).next())
        .collect();
    names
        .iter()
        .filter_map(|it| it.strip_prefix("tmp"))
        .any(|it| is_number(it) && names.contains(it))
}

/// Whether the comment above a function lacks an attribute that the end of the source's header spells out.
fn drops_inline_attribute(end: &str, block: &Block) -> bool {
    let is_attribute = |word: &&str| {
        lockstep_model::Promise::named(lockstep_model::Place::Function, word).is_some()
    };
    let mut words =
        end.split([' ', '(']).filter(|word| !word.starts_with('"')).filter(is_attribute);
    block.attributes.is_some_and(|shown| words.any(|word| !shown.contains(word)))
}

/// `Err` is the line that keeps the function from being known in full.
pub(super) fn rebuild(
    block: &Block,
    source: &[&str],
    quoted_attributes: &str,
    variables: &mut Variables,
) -> Result<Rebuilt, usize> {
    if confuses_numbers(source.iter().copied().chain(block.lines.iter().map(|it| it.text))) {
        return Err(block.line);
    }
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
    // The later of two names with one variable wins, unless one is a parameter.
    let mentioned = source.iter().copied().chain([source_parameters]).chain(literals);
    let known = mentioned.flat_map(|line| names(line, '%')).map(|(_, name)| &name[1..]);
    let known = known
        .chain(body.iter().filter_map(|line| literal_label(line.text)))
        .filter(|name| !is_number(name))
        .collect::<Vec<_>>();
    let is_confused = |(_, parameter): (usize, &str)| {
        let (own, variable) = (&parameter[1..], variable_of(&parameter[1..]));
        known.iter().any(|other| *other != own && variable_of(other) == variable)
    };
    if names(source_parameters, '%').any(is_confused) {
        return Err(block.line);
    }
    let is_numbered = |parameter: &&str| {
        names(parameter, '%').last().is_none_or(|(_, name)| is_number(&name[1..]))
    };
    let parameters = source_parameters.split(',').filter(|parameter| !parameter.trim().is_empty());
    let locals = Locals {
        spellings: known.into_iter().map(|name| (variable_of(name), name.to_owned())).collect(),
        defined: body.iter().filter_map(|line| defined_by(line.text)).collect(),
        numbered_parameters: if has_signature { 0 } else { parameters.filter(is_numbered).count() },
    };
    let spell = |variable: &str| locals.spell(variable);

    // The comment above a function leaves out the attributes in quotes, so the source's stay.
    let with_shown = |end: &str| match block.attributes {
        None => end.to_owned(),
        Some(shown) if end.contains('#') => {
            replace_names(end, '#', |_| format!("{shown} {quoted_attributes}"))
        }
        Some(shown) => format!("{} {shown} {quoted_attributes}", end.trim_end_matches('{')),
    };
    let header = header.replacen("define {{[^@]+}}", "", 1);
    let squeezed = |text: &str| text.replace(' ', "");
    let (start, parameters, end) = if has_signature {
        let header = variables.resolve(&header, &spell).ok_or(block.line)?;
        let [start, parameters, end] = split_header(&header).ok_or(block.line)?;
        let end = match names(source_end, '#').next() {
            _ if end.contains('#') && !variables.lacks_group(end) => end.to_owned(),
            _ if block.attributes.is_some() => with_shown(end),
            Some((_, group)) => replace_names(end, '#', |_| group.to_owned()),
            // The source's attributes stand in its header.
            None if end.contains('#')
                && end.trim_start().starts_with('#')
                && end.split_whitespace().count() <= 2 =>
            {
                source_end.to_owned()
            }
            None => replace_names(end, '#', |_| String::new()),
        };
        let start = match start.starts_with("define") {
            true => start,
            false if squeezed(source_start).ends_with(&squeezed(start)) => source_start,
            false => return Err(block.line),
        };
        (start.to_owned(), parameters.to_owned(), end)
    } else if squeezed(&source_header).contains(&squeezed(&header))
        && !drops_inline_attribute(source_end, block)
    {
        (source_start.to_owned(), source_parameters.to_owned(), with_shown(source_end))
    } else {
        return Err(block.line);
    };
    // Any other line may pass over the first block.
    if let Some(first) = body.first().filter(|it| it.kind != Kind::Next) {
        return Err(first.line);
    }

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

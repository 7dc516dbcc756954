//! The `.opt` language of Alive: a file into rules.

mod builtins;
mod expression;
mod graph;
mod scanner;
mod statement;

pub(crate) use statement::intrinsic_word;

use crate::rule::{Id, Node, Op, Rule};
use crate::types::Scalar;
use crate::typing::Typings;
use expression::Parser;
use graph::{Graph, Part};
use lockstep_ir::{BinaryOp, Error, Span};
use scanner::{Fault, Result, Scanner, fault, unsupported};
use std::ops::{Range, RangeInclusive};

const LONGEST_FILE: usize = 4 << 20;
const LONGEST_RULE: usize = 16 << 10;
const MOST_NODES: usize = 4096;
const MOST_ERRORS: usize = 20;
const LONGEST_MESSAGE: usize = 400;

/// One rule of a file. Lines count from 1.
#[derive(Clone, Debug)]
pub struct Entry {
    /// What follows `Name:`, or else `rule1`, `rule2` and so on.
    pub name: String,
    pub first_line: u32,
    /// The line of `=>`.
    pub arrow_line: u32,
    pub last_line: u32,
    pub rule: std::result::Result<Rule, Unsupported>,
}

/// A rule that is well formed, but cannot be checked.
#[derive(Clone, Debug)]
pub struct Unsupported {
    pub line: u32,
    /// One sentence.
    pub detail: String,
}

/// A line that has more than a comment, without the space around it.
#[derive(Clone)]
struct Line<'t> {
    number: u32,
    span: Range<usize>,
    text: &'t str,
    follows_gap: bool,
}

pub fn read(text: &str) -> std::result::Result<Vec<Entry>, Vec<Error>> {
    let error = |span, message: &str| vec![locate(text, span, message.into())];
    if text.len() > LONGEST_FILE {
        return Err(error(0..0, "a file of rules may have at most 4 MiB"));
    }
    let (lines, mut entries, mut errors) = (lines(text), Vec::new(), Vec::new());
    let mut rest = &lines[..];
    while !rest.is_empty() && errors.len() < MOST_ERRORS {
        let lines;
        (lines, rest) = rest.split_at(length_of_first_rule(rest));
        let rule = match read_rule(text, lines) {
            Ok(rule) => Ok(rule),
            Err(Fault { span, message, is_unsupported: true }) => {
                let line = lines.iter().rfind(|line| line.span.start <= span.start);
                Err(Unsupported { line: line.unwrap_or(&lines[0]).number, detail: message })
            }
            Err(Fault { span, message, .. }) => {
                errors.push(locate(text, span, message));
                continue;
            }
        };
        let name =
            lines[0].text.strip_prefix("Name:").map(str::trim).filter(|name| !name.is_empty());
        entries.push(Entry {
            name: name.map_or(format!("rule{}", entries.len() + 1), str::to_owned),
            first_line: lines[0].number,
            arrow_line: lines.iter().find(|line| line.text == "=>").unwrap_or(&lines[0]).number,
            last_line: lines[lines.len() - 1].number,
            rule,
        });
    }
    match (entries.is_empty(), errors.is_empty()) {
        (true, true) => {
            Err(error(0..0, "there is no rule; a rule is a source, a line with `=>`, and a target"))
        }
        (_, true) => Ok(entries),
        _ => Err(errors),
    }
}

/// The rule of an [`Entry`] again, without the cost of reading the others.
pub fn read_lines(text: &str, numbers: RangeInclusive<u32>) -> Option<Rule> {
    let mut lines = lines(text);
    lines.retain(|line| numbers.contains(&line.number));
    (!lines.is_empty()).then(|| read_rule(text, &lines).ok())?
}

fn locate(text: &str, span: Range<usize>, mut message: String) -> Error {
    if message.len() > LONGEST_MESSAGE {
        message.truncate(message.floor_char_boundary(LONGEST_MESSAGE));
        message.push('…');
    }
    let before = text[..span.start].trim_start_matches('\u{feff}');
    let column = before.rsplit('\n').next().unwrap_or_default().chars().count() as u32 + 1;
    let line = before.bytes().filter(|&byte| byte == b'\n').count() as u32 + 1;
    Error { span: Span { start: span.start as u32, end: span.end as u32 }, line, column, message }
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let (mut lines, mut offset, mut follows_gap) = (Vec::new(), 0, false);
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        let rest = line.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let (start, text) = (
            offset + line.len() - rest.len(),
            rest.split(';').next().unwrap_or_default().trim_end(),
        );
        offset += line.len();
        if text.is_empty() {
            follows_gap |= rest.is_empty();
        } else {
            lines.push(Line { number, span: start..start + text.len(), text, follows_gap });
            follows_gap = false;
        }
    }
    lines
}

/// A rule ends at the next `Name:` or `Pre:`, or else at the last blank line before the next `=>`.
fn length_of_first_rule(lines: &[Line]) -> usize {
    let (mut has_arrow, mut last_gap) = (false, None);
    for (index, line) in lines.iter().enumerate() {
        let is_own = index == 0 || (index == 1 && lines[0].text.starts_with("Name:"));
        if (line.text.starts_with("Name:") && index > 0)
            || (line.text.starts_with("Pre:") && !is_own && has_arrow)
        {
            return index;
        }
        if let (Some(gap), "=>") = (last_gap, line.text) {
            return gap;
        }
        if has_arrow && line.follows_gap && line.text != "=>" && lines[index - 1].text != "=>" {
            last_gap = Some(index);
        }
        has_arrow |= line.text == "=>";
    }
    lines.len()
}

fn read_rule(text: &str, all: &[Line]) -> Result<Rule> {
    let (first, last) = (&all[0], &all[all.len() - 1]);
    if all.iter().map(|line| line.text.len()).sum::<usize>() > LONGEST_RULE {
        return fault(first.span.clone(), "a rule may have at most 16 KiB of text");
    }
    let lines = &all[usize::from(first.text.starts_with("Name:"))..];
    let (precondition, lines) = lines.split_at(length_of_precondition(lines));
    let Some(arrow) = lines.iter().position(|line| line.text == "=>") else {
        return fault(
            last.span.clone(),
            "this rule has no line with `=>` between its source and its target",
        );
    };
    let mut g = Graph::default();
    for (part, lines) in [(Part::Source, &lines[..arrow]), (Part::Target, &lines[arrow + 1..])] {
        g.part = part;
        for line in lines {
            g.line = line.number;
            statement::statement(&mut Parser::new(&mut g, Scanner::new(text, line.span.clone())))?;
        }
    }
    let source_start = text[..lines[0].span.start].trim_end_matches([' ', '\t']).len();
    g.rule.places.whole = first.span.start.min(source_start)..last.span.end;
    g.rule.places.precondition =
        precondition.first().map_or(source_start, |line| line.span.start)..source_start;
    (g.rule.places.first_line, g.rule.places.arrow_line) = (first.number, lines[arrow].number);
    g.rule.places.target_start = lines.get(arrow + 1).unwrap_or(last).span.start;
    g.line = precondition.first().unwrap_or(first).number;
    if let (Some(first), Some(last)) = (precondition.first(), precondition.last()) {
        let scanner = Scanner::new(text, first.span.start + "Pre:".len()..last.span.end);
        g.rule.precondition = Some(Parser::new(&mut g, scanner).precondition()?);
    }
    for finding in std::mem::take(&mut g.findings) {
        let both = g.rule.precondition.map(|condition| g.binary(BinaryOp::And, condition, finding));
        g.rule.precondition = both.or(Some(finding));
    }
    if g.rule.nodes.len() > MOST_NODES {
        return fault(
            first.span.clone(),
            format!("a rule may come to at most {MOST_NODES} operations"),
        );
    }
    check_precondition(&g.rule, lines[arrow].span.clone())?;
    read_floats(&mut g.rule, text)?;
    choose_compared(&mut g, lines[arrow].span.clone())?;
    compare_together(&mut g);
    check_types(&g.rule, lines[arrow].span.clone())?;
    Ok(g.rule)
}

/// A precondition goes on where `&&` or `||` ends one line or starts the next.
fn length_of_precondition(lines: &[Line]) -> usize {
    if !lines.first().is_some_and(|line| line.text.starts_with("Pre:")) {
        return 0;
    }
    let goes_on = |pair: &&[Line]| {
        ["&&", "||"]
            .iter()
            .any(|sign| pair[0].text.ends_with(sign) || pair[1].text.starts_with(sign))
            && pair[1].text != "=>"
            && pair[1].text.split_whitespace().nth(1) != Some("=")
    };
    1 + lines.windows(2).take_while(goes_on).count()
}

/// Puts the root first, and drops a value whose one use is within the source, since nothing else can see it.
fn choose_compared(g: &mut Graph, arrow: Range<usize>) -> Result<()> {
    let rule = &mut g.rule;
    let Some(&root) = rule.source.iter().rfind(|&&id| !rule.nodes[id].name.is_empty()) else {
        return fault(arrow, "the source defines no value");
    };
    if rule.compared.iter().all(|pair| pair.0 != root) {
        return fault(arrow, format!("the target does not define {}", rule.nodes[root].name));
    }
    // A user that the target keeps would see the new value.
    let kept = rule.needed(rule.target.iter().copied());
    let is_hidden = |value| {
        let is_certain = |(id, span): &(_, _)| *id == value && rule.places.conjuncts.contains(span);
        g.used_once.iter().any(is_certain)
            && rule.source.iter().any(|&id| !kept[id] && rule.nodes[id].operands.contains(&value))
    };
    rule.compared.retain(|pair| pair.0 == root || !is_hidden(pair.0));
    rule.compared.sort_by_key(|pair| pair.0 != root);
    Ok(())
}

/// Where the source chooses a value, one choice must suit all that is compared.
fn compare_together(g: &mut Graph) {
    let Rule { nodes, types, source, compared, .. } = &g.rule;
    let chooses = |&id: &Id| nodes[id].op == Op::Freeze || types.is_float(nodes[id].ty);
    if compared.len() < 2 || !source.iter().any(chooses) {
        return;
    }
    let names: Vec<&str> = compared.iter().map(|pair| nodes[pair.0].name.as_str()).collect();
    let name = format!("({})", names.join(", "));
    let (before, after): (Vec<Id>, Vec<Id>) = compared.iter().copied().unzip();
    let fields = before.iter().map(|&id| g.ty(id)).collect();
    let ty = g.rule.types.single(Scalar::Struct(fields));
    let together = [before, after].map(|values| {
        let mut all = g.node(Op::Poison, &[], ty);
        for (value, index) in values.into_iter().zip(0..) {
            g.line = g.line.max(g.rule.nodes[value].line);
            all = g.node(Op::InsertValue(index), &[all, value], ty);
        }
        g.rule.nodes[all].name.clone_from(&name);
        all
    });
    g.rule.compared.push(together.into());
}

/// The source assumes the precondition, so undefined behaviour in it would excuse anything.
fn check_precondition(rule: &Rule, arrow: Range<usize>) -> Result<()> {
    let needed = rule.needed(rule.precondition);
    if rule.target.iter().any(|&id| needed[id]) {
        return unsupported(arrow, "An analysis of a value of the target");
    }
    let may_trap = |(id, node): (Id, &Node)| {
        let is_own = needed[id] && !rule.source.contains(&id);
        is_own && node.op.has_effect() && !rule.nodes[node.operands[1]].is_constant
    };
    if rule.nodes.iter().enumerate().any(may_trap) {
        return unsupported(
            rule.places.precondition.clone(),
            "Dividing by a value in a precondition",
        );
    }
    Ok(())
}

/// A whole number turns out to be a float only once the types are known, and then `-0` is not `0`.
fn read_floats(rule: &mut Rule, text: &str) -> Result<()> {
    for node in &mut rule.nodes {
        let digits = &text[node.span.clone()];
        if matches!(node.op, Op::Int(_)) && rule.types.is_float(node.ty) {
            if digits.contains('x') {
                return fault(node.span.clone(), "a float in a rule must be written in decimal");
            }
            node.op = Op::Float(digits.trim_start_matches('+').into());
        }
    }
    Ok(())
}

fn check_types(rule: &Rule, arrow: Range<usize>) -> Result<()> {
    for node in &rule.nodes {
        let scalar = rule.types.scalar(node.ty);
        let is_aggregate = matches!(scalar, Scalar::Array(..) | Scalar::Struct(_));
        if rule.types.is_too_large(node.ty) || (is_aggregate && rule.types.lanes(node.ty).is_some())
        {
            return fault(arrow, "a type of this rule is too large, or holds itself");
        }
        if let (Op::Int(value), &Scalar::Int(bits), false) =
            (&node.op, scalar, node.span.is_empty())
            && value.bits() > bits.into()
        {
            return fault(node.span.clone(), format!("{value} does not fit in i{bits}"));
        }
        if matches!(node.op, Op::Int(_)) && (is_aggregate || *scalar == Scalar::Void) {
            return fault(
                node.span.clone(),
                format!("a number cannot be {}", rule.types.describe(node.ty)),
            );
        }
    }
    match Typings::new(rule).near(1) {
        Some(_) => Ok(()),
        None => fault(
            arrow,
            "no choice of types suits this rule; look at the widths that its casts and literals need",
        ),
    }
}

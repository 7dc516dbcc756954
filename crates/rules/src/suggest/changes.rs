//! The small edits from which repairs and improvements are put together, for IR and for rules.

use crate::rule::{Op, Rule};
use crate::scale::{Edit, Side};
use crate::tokens::{Token, tokens};
use lockstep_ir::{Function, Instruction, InstructionId, Intrinsic, Opcode, Type, Value};
use std::ops::Range;

/// Words that only promise, and those of them that a bracket follows.
const PROMISES: [&str; 20] = [
    "nuw", "nsw", "exact", "disjoint", "nneg", "samesign", "inbounds", "nusw", "nnan", "ninf",
    "nsz", "arcp", "contract", "afn", "reassoc", "fast", "noundef", "nonnull", "noalias",
    "returned",
];
const PROMISES_WITH_BRACKETS: [&str; 4] =
    ["range", "nofpclass", "dereferenceable", "dereferenceable_or_null"];
const PROMISES_IN_METADATA: [&str; 3] = ["!range", "!noundef", "!nonnull"];

#[derive(Clone)]
pub(super) struct Change {
    pub edits: Vec<Edit>,
    /// What is added or removed: "`nsw` on %r", "%x".
    pub what: String,
}

/// By side, where 0 is the source.
#[derive(Default)]
pub(super) struct Changes {
    pub removals: [Vec<Change>; 2],
    pub additions: [Vec<Change>; 2],
    /// In the target.
    pub freezes: Vec<Change>,
}

fn single(side: usize, span: Range<usize>, text: String, what: String) -> Change {
    Change { edits: vec![Edit { side, span, text }], what }
}

/// A name that the text does not have.
fn frozen_name(text: &str, name: &str) -> String {
    let stem: String =
        name.chars().filter(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.')).collect();
    let mut name = if stem.starts_with(|c: char| !c.is_ascii_digit()) {
        format!("%{stem}.fr")
    } else {
        format!("%fr{stem}")
    };
    while text.contains(&name) {
        name.push('_');
    }
    name
}

/// Puts whole lines before what starts at `position`, with its indentation.
pub(super) fn lines_before(side: usize, text: &str, position: usize, lines: &[String]) -> Edit {
    let before = &text[..position];
    let indentation = &before[before.trim_end_matches([' ', '\t']).len()..];
    let text = lines.iter().map(|line| format!("{}\n{indentation}", line.trim_start())).collect();
    Edit { side, span: position..position, text }
}

/// The word and the space after it.
fn with_space(text: &str, span: Range<usize>) -> Range<usize> {
    span.start..text.len() - text[span.end..].trim_start_matches([' ', '\t']).len()
}

/// Freezes the value at `position`, for those of `uses` that name it. The new name is one that `scope` lacks.
fn freeze(
    text: &str,
    scope: Range<usize>,
    name: &str,
    ty: &str,
    position: usize,
    uses: &[Token],
) -> Option<Change> {
    let frozen = frozen_name(&text[scope], name);
    let uses = uses.iter().filter(|token| token.text == name);
    let mut edits: Vec<Edit> = uses
        .map(|token| Edit { side: 1, span: token.span.clone(), text: frozen.clone() })
        .collect();
    edits.first()?;
    edits.push(lines_before(1, text, position, &[format!("{frozen} = freeze {ty}{name}")]));
    Some(Change { edits, what: name.into() })
}

impl Changes {
    pub fn of_rule(rule: &Rule, text: &str) -> Self {
        let mut changes = Changes::default();
        for (side, statements) in [&rule.source, &rule.target].into_iter().enumerate() {
            for node in
                statements.iter().map(|&id| &rule.nodes[id]).filter(|node| !node.span.is_empty())
            {
                let what = |flag: &str| format!("`{flag}` on {}", node.name);
                let removal = |flag: &crate::rule::Flag| {
                    single(
                        side,
                        with_space(text, flag.span.clone()),
                        String::new(),
                        what(flag.word),
                    )
                };
                changes.removals[side].extend(node.flags.iter().map(removal));
                let absent = node.op.possible_flags().iter().filter(|flag| !node.has(flag));
                changes.additions[side].extend(absent.map(|flag| {
                    single(side, node.span.end..node.span.end, format!(" {flag}"), what(flag))
                }));
            }
        }
        let target = rule.places.target_start..rule.places.whole.end;
        let uses = tokens(text, target.clone());
        for (id, node) in rule.nodes.iter().enumerate() {
            let is_shared = rule.source.contains(&id)
                && rule.target.iter().all(|&other| rule.nodes[other].name != node.name);
            if node.op == Op::Input || (is_shared && node.name.starts_with('%')) {
                changes.freezes.extend(freeze(
                    text,
                    0..text.len(),
                    &node.name,
                    "",
                    target.start,
                    &uses,
                ));
            }
        }
        changes
    }

    pub fn of_pair(sides: [Side; 2]) -> Self {
        let mut changes = Changes::default();
        for (index, side) in sides.iter().enumerate() {
            let (text, function) = (&*side.module.source, side.function());
            let header = header(side);
            changes.removals[index] = promises(index, text, &header, None);
            for instruction in &function.instructions {
                let words = tokens(text, instruction.span.range());
                changes.removals[index].extend(promises(index, text, &words, Some(instruction)));
                changes.removals[index].extend(assumption(index, side, instruction));
                changes.additions[index].extend(flags(index, &words, instruction));
            }
            if index == 0 {
                changes.additions[0].extend(noundef(function, &header));
            }
        }
        changes.freezes = freezes(&sides[1].module.source, sides[1].function());
        changes
    }
}

/// The tokens from `define` up to the brace that opens the body.
pub(super) fn header<'m>(side: &Side<'m>) -> Vec<Token<'m>> {
    let function = side.function();
    let body = function.instructions.first().map_or(function.span.end, |first| first.span.start);
    let mut words = tokens(&side.module.source, function.span.start as usize..body as usize);
    words.truncate(words.iter().rposition(|word| word.text == "{").unwrap_or(0));
    words
}

fn label(instruction: &Instruction) -> String {
    match &*instruction.name {
        "" => format!("the {} on line {}", instruction.opcode.keyword(), instruction.line),
        name => name.into(),
    }
}

/// Each promise among the words of an instruction, or of a header if there is no instruction.
fn promises(
    side: usize,
    text: &str,
    words: &[Token],
    instruction: Option<&Instruction>,
) -> Vec<Change> {
    let mut found = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let rest = &words[index..];
        let span =
            if PROMISES.contains(&word.text) && rest.get(1).is_none_or(|next| next.text != ")") {
                with_space(text, word.span.clone())
            } else if let Some(close) = rest
                .iter()
                .find(|word| word.text == ")")
                .filter(|_| PROMISES_WITH_BRACKETS.contains(&word.text))
            {
                with_space(text, word.span.start..close.span.end)
            } else if let (true, Some(node)) =
                (PROMISES_IN_METADATA.contains(&word.text) && index > 0, rest.get(1))
            {
                words[index - 1].span.start..node.span.end
            } else {
                continue;
            };
        let holder = instruction.map(label).unwrap_or_else(|| {
            match rest.iter().find(|word| word.text.starts_with(['%', '@'])) {
                Some(next) if next.text.starts_with('@') => "the result".into(),
                next => next.map_or("a parameter", |next| next.text).into(),
            }
        });
        found.push(single(side, span, String::new(), format!("`{}` on {holder}", word.text)));
    }
    found
}

/// Removes an `llvm.assume`, with its line if it has one to itself.
fn assumption(index: usize, side: &Side, instruction: &Instruction) -> Option<Change> {
    instruction.opcode.call().filter(|call| call.intrinsic == Some(Intrinsic::Assume))?;
    let (text, span) = (&*side.module.source, instruction.span.range());
    let end = text.len() - text[span.end..].trim_start().len();
    let condition = side.module.display_value(side.function(), instruction.arguments().first()?);
    Some(single(index, span.start..end, String::new(), format!("the assumption of {condition}")))
}

fn flags(side: usize, words: &[Token], instruction: &Instruction) -> Vec<Change> {
    let op = match instruction.opcode {
        Opcode::Binary(op) => Op::Binary(op),
        Opcode::Cast(op) => Op::Cast(op),
        Opcode::ICmp(predicate) => Op::ICmp(predicate),
        _ => return Vec::new(),
    };
    let Some(opcode) = words.iter().find(|word| word.text == instruction.opcode.keyword()) else {
        return Vec::new();
    };
    let absent = op
        .possible_flags()
        .iter()
        .filter(|&&flag| instruction.flags.keywords().all(|has| has != flag));
    let end = opcode.span.end;
    absent
        .map(|flag| {
            single(
                side,
                end..end,
                format!(" {flag}"),
                format!("`{flag}` on {}", label(instruction)),
            )
        })
        .collect()
}

/// For each parameter of the source that lacks it.
fn noundef(function: &Function, header: &[Token]) -> Vec<Change> {
    let after_name = header.iter().skip_while(|word| !word.text.starts_with('@'));
    let (mut depth, mut ends) = (0, Vec::new());
    for (word, next) in after_name.clone().zip(after_name.skip(1)) {
        depth += i32::from(matches!(word.text, "(" | "<" | "{" | "["))
            - i32::from(matches!(word.text, ")" | ">" | "}" | "]"));
        if depth == 1 && matches!(next.text, "," | ")") {
            ends.push(word);
        }
    }
    let each = function.parameters.iter().zip(&function.attributes.parameters).zip(ends);
    let change = |((parameter, _), last): ((&lockstep_ir::Parameter, _), &Token)| {
        let (at, text) = if last.text == &*parameter.name {
            (last.span.start, "noundef ")
        } else {
            (last.span.end, " noundef")
        };
        single(0, at..at, text.into(), format!("`noundef` on {}", parameter.name))
    };
    each.filter(|((_, attributes), _)| !attributes.noundef).map(change).collect()
}

/// Of the results first, so that a search which keeps the last that suffice prefers the arguments.
fn freezes(text: &str, function: &Function) -> Vec<Change> {
    let change = |name: &str, ty: &Type, value: Value, before: Option<&Instruction>| {
        let users = function
            .instructions
            .iter()
            .filter(|user| user.operands().iter().any(|operand| operand.value == value));
        let uses: Vec<Token> = users.flat_map(|user| tokens(text, user.span.range())).collect();
        let before = before.filter(|_| !matches!(ty, Type::Void | Type::Token | Type::Metadata))?;
        freeze(
            text,
            function.span.range(),
            name,
            &format!("{ty} "),
            before.span.start as usize,
            &uses,
        )
    };
    let results = function.instructions.iter().enumerate().filter_map(|(index, instruction)| {
        let is_apt = !matches!(instruction.opcode, Opcode::Phi { .. } | Opcode::Freeze)
            && !instruction.opcode.is_terminator();
        let next = function.instructions.get(index + 1).filter(|_| is_apt);
        change(
            &instruction.name,
            &instruction.ty,
            Value::Instruction(InstructionId::new(index)),
            next,
        )
    });
    let arguments = function.parameters.iter().zip(0..).filter_map(|(parameter, index)| {
        change(
            &parameter.name,
            &parameter.ty,
            Value::Argument(index),
            function.instructions.first(),
        )
    });
    results.chain(arguments).collect()
}

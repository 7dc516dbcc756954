//! From a correct rule with literals and fixed types to one with symbolic constants, open types and a precondition.

use super::evaluate::{Evaluator, Outcome, mask, signed};
use super::examples::{self, Point, Scope, Variable};
use super::grammar::{Grammar, Language, named};
use super::rule::{Conditioned, Draft};
use super::{Judge, Question};
use crate::rule::{Id, Op};
use crate::types::Class;
use crate::{Form, Suggestion, SuggestionKind, Texts, Typings};
use std::ops::Range;

const MOST_SYMBOLS: usize = 4;
/// For each literal of the target, and for all of them together.
const MOST_EXPRESSIONS: usize = 8;
const MOST_COMBINATIONS: usize = 64;
/// How many of the most promising get a precondition.
const MOST_FINALISTS: usize = 2;

pub(super) struct Generalised {
    rule: Conditioned,
    /// As a module, at the width that it came from.
    pair: Option<String>,
}

impl Generalised {
    /// `place` puts the rule's text where the input had it.
    pub fn suggestions(self, place: impl Fn(String) -> String) -> Vec<Suggestion> {
        let Conditioned { draft, condition, widths, .. } = self.rule;
        let given =
            if condition.is_empty() { String::new() } else { format!(", given `{condition}`") };
        let suggestion = |kind, summary, source| Suggestion {
            kind,
            summary,
            source,
            target: None,
            weakest: None,
        };
        let rule = suggestion(
            SuggestionKind::Generalise,
            format!("Generalise to a rule that holds {widths}{given}."),
            place(draft.text),
        );
        let summary =
            "Generalise to @src and @tgt with the constants as arguments, as a pull request needs.";
        [rule]
            .into_iter()
            .chain(
                self.pair
                    .map(|pair| suggestion(SuggestionKind::GeneralisePair, summary.into(), pair)),
            )
            .collect()
    }
}

/// The equal literals of one side and type that are operands of its statements.
struct Literal {
    class: Class,
    bits: u32,
    value: u128,
    spans: Vec<Range<usize>>,
}

fn literals(draft: &Draft, statements: &[Id], evaluator: &Evaluator) -> Vec<Literal> {
    let mut found: Vec<Literal> = Vec::new();
    for &id in statements.iter().flat_map(|&id| &draft.rule.nodes[id].operands) {
        let (node, bits) = (&draft.rule.nodes[id], evaluator.bits[id]);
        let (Op::Int(_), Some(value), false) =
            (&node.op, evaluator.values[id], node.span.is_empty() || bits == 1)
        else {
            continue;
        };
        match found.iter_mut().find(|known| (known.bits, known.value) == (bits, value)) {
            Some(known) => known.spans.push(node.span.clone()),
            None => found.push(Literal {
                class: bits as usize,
                bits,
                value,
                spans: vec![node.span.clone()],
            }),
        }
    }
    found
}

pub(super) fn generalise(text: &str, judge: &mut dyn Judge) -> Option<Generalised> {
    let draft = Draft::new(text.into())?;
    let evaluator = Evaluator::new(&draft.rule, &Typings::new(&draft.rule).near(8)?)?;
    let [source, target] =
        [&draft.rule.source, &draft.rule.target].map(|side| literals(&draft, side, &evaluator));
    let has_symbols = !Scope::Constants.variables(&draft.rule).is_empty();
    // 0 and -1 are most often the shape of a fold, as in a negation, and so is 1 where there are other literals.
    let is_shape: [fn(i128) -> bool; 4] =
        [|value| value.unsigned_abs() <= 1, |value| matches!(value, -1 | 0), |_| false, |_| true];
    let mut tried = Vec::new();
    for is_shape in is_shape {
        let is_chosen =
            |literal: &&Literal| !has_symbols && !is_shape(signed(literal.value, literal.bits));
        let chosen: Vec<&Literal> = source.iter().filter(is_chosen).take(MOST_SYMBOLS).collect();
        let key: Vec<u128> = chosen.iter().map(|literal| literal.value).collect();
        if tried.contains(&key) || (chosen.is_empty() && !is_shape(2)) {
            continue;
        }
        tried.push(key);
        let anchor = Point {
            values: chosen.iter().map(|literal| Some(literal.value)).collect(),
            bits: chosen.iter().map(|literal| literal.bits).collect(),
        };
        for candidate in candidates(&draft, &chosen, &target, &anchor) {
            let open = candidate.with_open_types();
            let fixed = Some(candidate).filter(|_| !chosen.is_empty());
            for draft in open.into_iter().chain(fixed) {
                let anchor = Some(anchor.clone()).filter(|_| !chosen.is_empty());
                let Some(rule) = draft.conditioned(Scope::Constants, anchor, judge) else {
                    continue;
                };
                let widest = chosen.iter().map(|literal| literal.bits).max();
                let pair = widest.and_then(|width| as_pair(&rule.draft, width, judge));
                return Some(Generalised { rule, pair });
            }
        }
    }
    None
}

/// The rule with symbols for `chosen`, and the target's literals in terms of them, in the ways that are most often right.
fn candidates(
    draft: &Draft,
    chosen: &[&Literal],
    target: &[Literal],
    anchor: &Point,
) -> Vec<Draft> {
    let name =
        |index: usize| if chosen.len() == 1 { "C".into() } else { format!("C{}", index + 1) };
    let variable = |(index, literal): (usize, &&Literal)| Variable {
        name: name(index),
        class: literal.class,
        is_constant: true,
    };
    let variables: Vec<Variable> = chosen.iter().enumerate().map(variable).collect();
    let names: Vec<&str> = variables.iter().map(|variable| variable.name.as_str()).collect();
    let expressions = |literal: &Literal| {
        let mut texts = Vec::new();
        for (index, other) in
            chosen.iter().enumerate().filter(|(_, other)| other.bits != literal.bits)
        {
            let casts = match other.bits < literal.bits {
                true => {
                    vec![("zext", other.value), ("sext", signed(other.value, other.bits) as u128)]
                }
                false => vec![("trunc", other.value)],
            };
            let fitting =
                casts.into_iter().filter(|(_, value)| value & mask(literal.bits) == literal.value);
            texts.extend(fitting.map(|(cast, _)| format!("{cast}({})", names[index])));
        }
        let terms = Grammar::new(Language::Rule, &variables, literal.class, &[], &[anchor])
            .map(|grammar| grammar.expressions());
        let fitting =
            terms.into_iter().flatten().filter(|term| term.values[0] == Some(literal.value));
        texts.extend(fitting.take(MOST_EXPRESSIONS).map(|term| named(&term.text, &names)));
        // Of equally good choices the first is taken, and a small literal is more likely itself.
        let value = signed(literal.value, literal.bits);
        texts.insert(if value.unsigned_abs() <= 1 { 0 } else { texts.len() }, value.to_string());
        texts
    };
    let choices: Vec<Vec<String>> = target.iter().map(expressions).collect();
    let count = choices.iter().fold(1, |count: usize, texts| count.saturating_mul(texts.len()));
    let combination = |mut number: usize| {
        let mut replacements = Vec::new();
        for (literal, name) in chosen.iter().zip(&names) {
            replacements
                .extend(literal.spans.iter().map(|span| (span.clone(), (*name).to_owned())));
        }
        for (literal, texts) in target.iter().zip(&choices) {
            replacements.extend(
                literal
                    .spans
                    .iter()
                    .map(|span| (span.clone(), texts[number % texts.len()].clone())),
            );
            number /= texts.len();
        }
        draft.replaced(replacements)
    };
    let mut scored: Vec<(u32, Draft)> = (0..count.min(MOST_COMBINATIONS))
        .filter_map(combination)
        .filter_map(|candidate| {
            Some((if chosen.is_empty() { 1 } else { promise(&candidate)? }, candidate))
        })
        .collect();
    scored.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    scored.into_iter().take(MOST_FINALISTS).map(|(_, candidate)| candidate).collect()
}

/// For how many of some thousand choices of constants a rule is right. `None` if it is for hardly more than one.
fn promise(candidate: &Draft) -> Option<u32> {
    let open = candidate.with_open_types();
    let rule = &open.as_ref().unwrap_or(candidate).rule;
    let (examples, _) =
        examples::of_rule(rule, &Typings::new(rule).near(4)?, Scope::Constants, 256)?;
    let right = examples.iter().filter(|example| example.outcome == Outcome::Right).count();
    (right > 1).then_some((1024 * right / examples.len()) as u32)
}

/// At this width, or at 8 if that takes too long.
fn as_pair(draft: &Draft, width: u32, judge: &mut dyn Judge) -> Option<String> {
    let typings = Typings::new(&draft.rule);
    let at =
        |width| Some(draft.rule.lower(&typings.near(width)?, Form::Assumed).first()?.readable());
    let question = Question::Functions { source: "src", target: "tgt" };
    let holds = |text: &String| {
        judge.check(&Texts { source: text.clone(), target: None }, question).is_correct()
    };
    [width, 8].into_iter().filter_map(at).find(holds)
}

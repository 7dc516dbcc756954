//! Suggestions that are particular to a pair of IR functions.

use super::changes::{Changes, header, lines_before};
use super::evaluate::{Number, Outcome, low_bits, signed};
use super::examples::{Example, Point, Sampler, Variable};
use super::generalise::generalise;
use super::grammar::{Language, named};
use super::learn::{Condition, Problem, learn};
use super::{Failure, Fold, Judge, Judgement, Question};
use crate::scale::Edit;
use crate::tokens::{Token, tokens};
use crate::{Purpose, Side, Suggestion, SuggestionKind, Texts, Typings, lift, read};
use lockstep_ir::{Type, spell_name};
use rustc_hash::FxHashSet;

const SAMPLES: usize = 256;
const NEIGHBOURS: usize = 128;
const MOST_GUESSES: usize = 12;
const MOST_LITERALS: usize = 8;

pub(super) struct PairFold<'m> {
    sides: [Side<'m>; 2],
    texts: Texts,
}

/// The words joined as they were, with another name for the function and without what refers to the rest of its module.
fn renamed(text: &str, words: &[Token], name: &str) -> String {
    let (mut copy, mut is_named) = (String::new(), false);
    for (word, previous) in words.iter().zip([None].into_iter().chain(words.iter().map(Some))) {
        copy += previous.map_or("", |previous: &Token| &text[previous.span.end..word.span.start]);
        copy += match word.text.starts_with('@') && !std::mem::replace(&mut is_named, true) {
            true => name,
            false if word.text.starts_with('!') => "",
            false => word.text,
        };
    }
    copy
}

impl<'m> PairFold<'m> {
    pub fn new(sides: [Side<'m>; 2]) -> Self {
        Self { sides, texts: Texts::of(sides) }
    }

    /// The source of `texts` against poison. It fails just where the source is defined and gives a value.
    fn against_poison(&self, texts: &Texts, judge: &mut dyn Judge) -> Judgement {
        let (side, function) = (&self.sides[0], self.sides[0].function());
        let end = match &function.ty.result {
            Type::Void => "unreachable".into(),
            ty => format!("ret {ty} poison"),
        };
        let copy = renamed(&side.module.source, &header(side), "@always.poison");
        let source = format!("{}\n{copy} {{\n  {end}\n}}\n", texts.source);
        judge.check(
            &Texts { source, target: None },
            Question::Functions { source: &function.name, target: "always.poison" },
        )
    }

    /// The positions and widths of the integer parameters.
    fn integers(&self) -> Vec<(usize, u32)> {
        let parameters = self.sides[0].function().parameters.iter().enumerate();
        let integer = |(index, parameter): (usize, &lockstep_ir::Parameter)| match parameter.ty {
            Type::Int(bits @ ..=128) => Some((index, bits)),
            _ => None,
        };
        parameters.filter_map(integer).collect()
    }

    fn literals(&self) -> Vec<i128> {
        let instructions = self.sides.iter().flat_map(|side| &side.function().instructions);
        let mut literals: Vec<i128> = Vec::new();
        for operand in instructions.flat_map(|instruction| instruction.operands()) {
            if let (Some(value), Some(bits @ 2..=128)) = (operand.as_int(), operand.ty.int_width())
            {
                let value = signed(low_bits(&value.clone().into()), bits);
                literals.extend(
                    Some(value)
                        .filter(|value| value.unsigned_abs() > 1 && !literals.contains(value)),
                );
            }
        }
        literals.truncate(MOST_LITERALS);
        let negated: Vec<i128> = literals.iter().map(|value| value.wrapping_neg()).collect();
        [literals, negated].concat()
    }

    /// Instructions that assume a condition on the integer parameters, and the declarations that they need.
    fn assumption(
        &self,
        condition: &str,
        names: &[&str],
        taken: FxHashSet<String>,
    ) -> Option<(Vec<String>, Vec<String>)> {
        let symbols: Vec<String> = (0..names.len()).map(|index| format!("C{index}")).collect();
        let condition = named(condition, &symbols.iter().map(String::as_str).collect::<Vec<_>>());
        let uses = self
            .integers()
            .into_iter()
            .zip(&symbols)
            .map(|((_, bits), symbol)| format!("%{symbol} = i{bits} {symbol}\n"));
        let text =
            format!("Pre: {condition}\n{}%r = true\n=>\n%r = true", uses.collect::<String>());
        let rule = read(&text).ok()?.pop()?.rule.ok()?;
        let argument = |symbol: &str| {
            symbols
                .iter()
                .position(|found| found == symbol)
                .map_or("poison", |index| names[index])
                .into()
        };
        Some(rule.assumption(&Typings::new(&rule).near(1)?, &argument, taken))
    }

    /// Those of `declarations` that the source's module lacks.
    fn missing(&self, declarations: &[String]) -> String {
        let is_missing = |declaration: &&String| {
            let name = declaration.split(['@', '(']).nth(1).unwrap_or_default();
            let module = self.sides[0].module;
            module.find_function(name).is_none_or(|id| module.function(id).implicit)
        };
        declarations
            .iter()
            .filter(is_missing)
            .map(|declaration| format!("\n{declaration}\n"))
            .collect()
    }

    fn assuming(&self, condition: &str, names: &[&str]) -> Option<Texts> {
        let (function, text) = (self.sides[0].function(), &self.texts.source);
        let taken = tokens(text, function.span.range())
            .into_iter()
            .map(|word| format!("%{}", word.text.trim_start_matches('%')));
        let (lines, declarations) = self.assumption(condition, names, taken.collect())?;
        let start = function.instructions.first()?.span.start as usize;
        let declare =
            Edit { side: 0, span: text.len()..text.len(), text: self.missing(&declarations) };
        Some(self.texts.edited(&[lines_before(0, text, start, &lines), declare]))
    }

    /// Whether the results differ wherever the condition is false and the source gives one.
    fn is_weakest(&self, condition: &str, judge: &mut dyn Judge) -> Option<bool> {
        let [source, target] =
            self.sides.map(|side| tokens(&side.module.source, side.function().span.range()));
        // With a choice on either side, two results that differ would show nothing.
        let is_in_the_way = |word: &Token| {
            matches!(word.text, "freeze" | "undef") || word.text.starts_with(['!', '#'])
        };
        let function = self.sides[0].function();
        let Type::Int(_) = function.ty.result else { return None };
        let may_hide_one = |it: &lockstep_ir::Instruction| {
            it.opcode.call().is_some_and(|call| call.intrinsic.is_none())
                || matches!(it.opcode, lockstep_ir::Opcode::Load(_))
                || it.ty.float_kind().is_some()
        };
        let mut instructions = self.sides.iter().flat_map(|side| &side.function().instructions);
        if source.iter().chain(&target).any(is_in_the_way) || instructions.any(may_hide_one) {
            return None;
        }
        let names: Vec<String> =
            self.integers().iter().map(|(index, _)| format!("%a{index}")).collect();
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        let (lines, declarations) =
            self.assumption(&format!("!({condition})"), &names, FxHashSet::default())?;
        let parameters = function
            .parameters
            .iter()
            .enumerate()
            .map(|(index, parameter)| format!("{} noundef %a{index}", parameter.ty));
        let (parameters, ty, name) = (
            parameters.collect::<Vec<_>>().join(", "),
            &function.ty.result,
            spell_name(&function.name),
        );
        let text = [
            self.texts.source.clone(),
            renamed(&self.sides[1].module.source, &target, "@the.target"),
            format!("define i1 @outside({parameters}) {{\n{}", lines.join("\n")),
            format!(
                "%old = call {ty} @{name}({parameters})\n%new = call {ty} @the.target({parameters})"
            ),
            format!("%differ = icmp ne {ty} %old, %new\nret i1 %differ\n}}"),
            format!("define i1 @always({parameters}) {{\nret i1 true\n}}"),
            self.missing(&declarations),
        ];
        let question = Question::Functions { source: "outside", target: "always" };
        Some(judge.check(&Texts { source: text.join("\n"), target: None }, question).is_correct())
    }
}

impl Fold for PairFold<'_> {
    fn texts(&self) -> &Texts {
        &self.texts
    }

    fn question(&self) -> Question<'static> {
        Question::Pair
    }

    fn changes(&self) -> Changes {
        Changes::of_pair(self.sides)
    }

    fn has_substance(&self, texts: &Texts, judge: &mut dyn Judge) -> bool {
        self.against_poison(texts, judge).failure().is_some()
    }

    fn preconditions(&self, judge: &mut dyn Judge) -> Vec<Suggestion> {
        Vec::from_iter(self.precondition(judge))
    }

    fn improvements(&self, judge: &mut dyn Judge) -> Vec<Suggestion> {
        let generalised =
            lift(self.sides, Purpose::Reading).and_then(|text| generalise(&text, judge));
        generalised.map_or(Vec::new(), |found| found.suggestions(|rule| rule))
    }
}

impl PairFold<'_> {
    fn offer(
        &self,
        condition: &Condition,
        names: &[&str],
        texts: Texts,
        judge: &mut dyn Judge,
    ) -> Suggestion {
        let admits_all_seen = condition.admitted == condition.right;
        let is_weakest = admits_all_seen && self.is_weakest(&condition.text, judge) == Some(true);
        let remark = match (is_weakest, admits_all_seen) {
            (true, _) => "That is exactly the weakest precondition.",
            (_, true) => "No weaker precondition was found.",
            (_, false) => "That is not the weakest precondition.",
        };
        let summary = format!("Assume `{}`. {remark}", named(&condition.text, names));
        Suggestion {
            weakest: Some(is_weakest),
            ..self.suggestion(SuggestionKind::Precondition, summary, texts)
        }
    }

    /// Guesses from runs of both sides, and guesses again with each counterexample to the guess.
    fn precondition(&self, judge: &mut dyn Judge) -> Option<Suggestion> {
        let (integers, mut literals) = (self.integers(), self.literals());
        integers.first()?;
        let failure = judge.check(&self.texts, Question::Pair).failure()?;
        let substance = self.against_poison(&self.texts, judge).failure()?;
        let bits: Vec<u32> = integers.iter().map(|integer| integer.1).collect();
        let values_of = |failure: &Failure| -> Vec<Number> {
            failure.arguments.iter().flatten().map(|argument| argument.1).collect()
        };
        let example = |values: Vec<Number>| {
            let outcome = match judge.has_time().then(|| (failure.differs)(&values)) {
                Some(true) => Outcome::Wrong,
                Some(false) if (substance.differs)(&values) => Outcome::Right,
                _ => Outcome::Moot,
            };
            Example { point: Point { values, bits: bits.clone() }, outcome }
        };
        let mut sampler = Sampler::new(&literals);
        let seeds = [values_of(&failure), values_of(&substance)]
            .into_iter()
            .filter(|values| values.iter().all(Option::is_some));
        let mut examples: Vec<Example> =
            seeds.chain(sampler.values(&bits, SAMPLES)).map(&example).collect();
        // The rarer outcome needs more examples, which lie near those that it has.
        for outcome in [Outcome::Right, Outcome::Wrong] {
            for _ in examples.iter().filter(|found| found.outcome == outcome).count()..NEIGHBOURS {
                let alike: Vec<&Example> =
                    examples.iter().filter(|found| found.outcome == outcome).collect();
                let Some(start) = alike.get(sampler.below(alike.len())) else { break };
                let (mut values, index) = (start.point.values.clone(), sampler.below(bits.len()));
                values[index] = Some(sampler.value(bits[index], &values));
                if examples.iter().all(|known| known.point.values != values) {
                    examples.push(example(values));
                }
            }
        }
        let parameters = &self.sides[0].function().parameters;
        let names: Vec<&str> =
            integers.iter().map(|&(index, _)| &*parameters[index].name).collect();
        let variable = |(name, &bits): (&&str, &u32)| Variable {
            name: (*name).into(),
            class: bits as usize,
            is_constant: true,
        };
        let variables: Vec<Variable> = names.iter().zip(&bits).map(variable).collect();
        // Where only undef or poison goes wrong, no condition on values is the cure.
        examples.iter().find(|found| found.outcome == Outcome::Wrong)?;
        for outcome in [Outcome::Wrong, Outcome::Right] {
            let first = examples.iter().find(|found| found.outcome == outcome)?;
            literals.extend(
                first
                    .point
                    .values
                    .iter()
                    .zip(&bits)
                    .take(3)
                    .filter_map(|(value, &bits)| Some(signed((*value)?, bits))),
            );
        }
        for _ in 0..MOST_GUESSES {
            let problem = Problem {
                language: Language::Ir,
                variables: &variables,
                literals: &literals,
                is_anchored: false,
            };
            let condition = learn(&problem, &examples)?;
            let texts = self.assuming(&condition.text, &names)?;
            let failure = match judge.check(&texts, Question::Pair) {
                Judgement::Incorrect(failure) => failure,
                Judgement::Correct { .. } if self.has_substance(&texts, judge) => {
                    return Some(self.offer(&condition, &names, texts, judge));
                }
                _ => return None,
            };
            let point = Point { values: values_of(&failure), bits: bits.clone() };
            literals.extend(
                point
                    .values
                    .iter()
                    .zip(&bits)
                    .take(2)
                    .filter_map(|(value, &bits)| Some(signed((*value)?, bits))),
            );
            examples.retain(|known| known.point != point);
            examples.push(Example { point, outcome: Outcome::Wrong });
        }
        None
    }
}

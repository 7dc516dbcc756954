//! Suggestions that are particular to a rule.

use super::changes::Changes;
use super::evaluate::Outcome;
use super::examples::{self, Example, Point, Scope};
use super::generalise::generalise;
use super::grammar::{Language, named};
use super::learn::{Problem, learn};
use super::{Fold, Judge, Judgement, Question};
use crate::rule::{Op, Rule};
use crate::{Form, Suggestion, SuggestionKind, Texts, Typings, read, read_lines};
use std::ops::{Range, RangeInclusive};

const MOST_GUESSES: usize = 8;
/// The widths at which examples are taken, and how many at most.
const EXAMPLES: [(u32, usize); 5] = [(4, 4096), (5, 1024), (3, 512), (2, 256), (1, 16)];
const EXAMPLES_OF_OWN_WIDTH: usize = 1024;

/// One rule as a text of its own.
pub(super) struct Draft {
    pub text: String,
    pub rule: Rule,
}

/// A rule with a precondition that a check has accepted.
pub(super) struct Conditioned {
    pub draft: Draft,
    /// What was added. Empty if nothing had to be.
    pub condition: String,
    /// As in "for every width".
    pub widths: String,
    /// A width at which all constants and inputs were tried, and it admitted all that are right.
    pub exact_at: Option<u32>,
    pub admits_all_seen: bool,
}

impl Draft {
    pub fn new(text: String) -> Option<Self> {
        let rule = read(&text).ok()?.pop()?.rule.ok()?;
        Some(Self { text, rule })
    }

    pub fn texts(&self) -> Texts {
        Texts { source: self.text.clone(), target: None }
    }

    pub fn replaced(
        &self,
        replacements: impl IntoIterator<Item = (Range<usize>, String)>,
    ) -> Option<Draft> {
        let edits =
            replacements.into_iter().map(|(span, text)| crate::scale::Edit { side: 0, span, text });
        Draft::new(self.texts().edited(&edits.collect::<Vec<_>>()).source)
    }

    fn conjuncts(&self) -> Vec<&str> {
        self.rule.places.conjuncts.iter().map(|span| &self.text[span.clone()]).collect()
    }

    fn with_precondition(&self, conjuncts: &[&str]) -> Option<Draft> {
        let bracketed = |text: &&str| match conjuncts.len() > 1 && text.contains("||") {
            true => format!("({text})"),
            false => (*text).to_owned(),
        };
        let all: Vec<String> = conjuncts.iter().map(bracketed).collect();
        let line =
            if all.is_empty() { String::new() } else { format!("Pre: {}\n", all.join(" && ")) };
        self.replaced([(self.rule.places.precondition.clone(), line)])
    }

    /// With no integer type written but `i1`. `None` if there was none.
    pub fn with_open_types(&self) -> Option<Draft> {
        let is_wide = |span: &&Range<usize>| {
            self.text[(*span).clone()].trim_end().strip_prefix('i').is_some_and(|bits| bits != "1")
        };
        let removal = |span: &Range<usize>| match self.text[..span.start].strip_suffix(" to ") {
            Some(before) => (before.len()..span.end, String::new()),
            None => (span.clone(), String::new()),
        };
        let removals: Vec<_> = self.rule.places.types.iter().filter(is_wide).map(removal).collect();
        (!removals.is_empty()).then(|| self.replaced(removals))?
    }

    fn has_substance(&self, judge: &mut dyn Judge) -> bool {
        // A shift by a large literal gives a value only at the larger widths.
        let typings = Typings::new(&self.rule);
        [8, 64].into_iter().filter_map(|width| typings.near(width)).any(|typing| {
            self.rule.lower(&typing, Form::AgainstPoison).first().is_some_and(|lowered| {
                let texts = Texts { source: lowered.readable(), target: None };
                judge
                    .check(&texts, Question::Functions { source: "src", target: "tgt" })
                    .failure()
                    .is_some()
            })
        })
    }

    /// Examples at small widths, where all values can be tried, and a width at which they were.
    fn examples(&self, scope: Scope) -> (Vec<Example>, Option<u32>) {
        let narrowed =
            self.with_open_types().filter(|open| Typings::new(&open.rule).literal_bits() <= 4);
        let rule = narrowed.as_ref().map_or(&self.rule, |open| &open.rule);
        let (typings, mut all, mut complete_at) = (Typings::new(rule), Vec::new(), None);
        // A rule of one width need not hold at the very narrowest.
        for &(width, most) in &EXAMPLES[..if narrowed.is_some() { 2 } else { 5 }] {
            let level = typings.at(width).typings;
            let share = level.len().clamp(1, 2);
            for typing in level.iter().filter(|typing| !typing.is_marginal).take(share) {
                let Some((examples, is_complete)) =
                    examples::of_rule(rule, typing, scope, most / share)
                else {
                    continue;
                };
                complete_at = complete_at
                    .or((is_complete && level.len() == 1 && width >= 3).then_some(width));
                all.extend(examples);
            }
        }
        if let Some(typing) = Typings::new(&self.rule).near(8) {
            all.extend(
                examples::of_rule(&self.rule, &typing, scope, EXAMPLES_OF_OWN_WIDTH)
                    .into_iter()
                    .flat_map(|found| found.0),
            );
        }
        // The evaluator makes each choice in just one way.
        let chooses = rule.nodes.iter().any(|it| matches!(it.op, Op::Undef | Op::Freeze));
        (all, complete_at.filter(|_| !chooses))
    }

    /// Guesses from examples, and guesses again with each counterexample to the guess. `anchor` must be admitted.
    pub fn conditioned(
        &self,
        scope: Scope,
        anchor: Option<Point>,
        judge: &mut dyn Judge,
    ) -> Option<Conditioned> {
        let (variables, literals) = (scope.variables(&self.rule), self.rule.literals());
        let names: Vec<&str> = variables.iter().map(|variable| variable.name.as_str()).collect();
        let problem = Problem {
            language: Language::Rule,
            variables: &variables,
            literals: &literals,
            is_anchored: anchor.is_some(),
        };
        let (mut examples, complete_at) = self.examples(scope);
        examples.splice(..0, anchor.map(|point| Example { point, outcome: Outcome::Right }));
        for _ in 0..MOST_GUESSES {
            let (condition, admits_all_seen) =
                match examples.iter().any(|example| example.outcome == Outcome::Wrong) {
                    true => learn(&problem, &examples)
                        .map(|found| (named(&found.text, &names), found.admitted == found.right))?,
                    false => (String::new(), true),
                };
            let mut conjuncts = self.conjuncts();
            conjuncts.extend(Some(condition.as_str()).filter(|text| !text.is_empty()));
            let draft = self.with_precondition(&conjuncts)?;
            let arguments = match judge.check(&draft.texts(), Question::Rule) {
                Judgement::Correct { widths } => {
                    let exact_at = complete_at.filter(|_| admits_all_seen);
                    let found = Conditioned {
                        draft,
                        condition,
                        widths: widths?,
                        exact_at,
                        admits_all_seen,
                    };
                    return found.draft.has_substance(judge).then_some(found);
                }
                Judgement::Incorrect(failure) => failure.arguments,
                Judgement::Unknown => return None,
            };
            let ours =
                self.rule.variables().zip(arguments).filter(|&(id, _)| scope.holds(&self.rule, id));
            let (bits, values) =
                ours.map(|(_, argument)| argument).collect::<Option<(Vec<_>, Vec<_>)>>()?;
            // No condition keeps poison out, since an analysis may say anything of it.
            values.iter().all(Option::is_some).then_some(())?;
            let point = Point { values, bits };
            examples.retain(|known| known.point != point);
            examples.push(Example { point, outcome: Outcome::Wrong });
        }
        None
    }
}

pub(super) struct RuleFold<'t> {
    file: &'t str,
    /// Where the draft is in the file.
    span: Range<usize>,
    draft: Draft,
    texts: Texts,
}

impl<'t> RuleFold<'t> {
    pub fn new(file: &'t str, lines: RangeInclusive<u32>) -> Option<Self> {
        let span = read_lines(file, lines)?.places.whole;
        let draft = Draft::new(file[span.clone()].into())?;
        Some(Self { file, span, texts: draft.texts(), draft })
    }

    fn precondition(&self, found: Conditioned) -> Suggestion {
        let remark = match (found.exact_at, found.admits_all_seen) {
            (Some(width), _) => format!(
                "At width {width}, where every value was tried, that is exactly the weakest precondition"
            ),
            (None, true) => "No weaker precondition was found".into(),
            (None, false) => "That is not the weakest precondition".into(),
        };
        let summary = format!(
            "Assume `{}`. {remark}. The rule then holds {}.",
            found.condition, found.widths
        );
        let suggestion =
            self.suggestion(SuggestionKind::Precondition, summary, found.draft.texts());
        Suggestion { weakest: Some(found.exact_at.is_some()), ..suggestion }
    }

    /// Drops what it can of the precondition, but not `hasOneUse` and the like, which are there for profit.
    fn with_less_precondition(&self, judge: &mut dyn Judge) -> Option<Suggestion> {
        let (mut kept, mut dropped, mut best) = (self.draft.conjuncts(), Vec::new(), None);
        for conjunct in kept
            .clone()
            .into_iter()
            .filter(|text| !text.contains("hasOneUse") && !text.contains("isConstant"))
        {
            let rest: Vec<&str> = kept.iter().copied().filter(|&other| other != conjunct).collect();
            let Some(draft) = self.draft.with_precondition(&rest) else { continue };
            if let Judgement::Correct { widths: Some(widths) } =
                judge.check(&draft.texts(), Question::Rule)
            {
                dropped.push(format!(
                    "`{}`",
                    conjunct.split_whitespace().collect::<Vec<_>>().join(" ")
                ));
                (kept, best) = (rest, Some((draft, widths)));
            }
        }
        let (draft, widths) = best?;
        let summary = format!(
            "The precondition does not need {}. The rule still holds {widths}.",
            dropped.join(" and ")
        );
        Some(self.suggestion(SuggestionKind::RelaxSource, summary, draft.texts()))
    }
}

impl Fold for RuleFold<'_> {
    fn texts(&self) -> &Texts {
        &self.texts
    }

    fn question(&self) -> Question<'static> {
        Question::Rule
    }

    fn changes(&self) -> Changes {
        Changes::of_rule(&self.draft.rule, &self.draft.text)
    }

    fn whole(&self, texts: Texts) -> Texts {
        let source =
            [&self.file[..self.span.start], &texts.source, &self.file[self.span.end..]].concat();
        Texts { source, target: None }
    }

    fn has_substance(&self, texts: &Texts, judge: &mut dyn Judge) -> bool {
        Draft::new(texts.source.clone()).is_some_and(|draft| draft.has_substance(judge))
    }

    fn preconditions(&self, judge: &mut dyn Judge) -> Vec<Suggestion> {
        let mut within = |scope: Scope| {
            scope.variables(&self.draft.rule).first()?;
            self.draft.conditioned(scope, None, judge).filter(|found| !found.condition.is_empty())
        };
        let on_constants = within(Scope::Constants);
        // One on values costs the compiler an analysis, so beside one on constants it must leave nothing out.
        let adds_something = |found: &Conditioned| match &on_constants {
            Some(other) => found.admits_all_seen && found.condition != other.condition,
            None => true,
        };
        let on_values = within(Scope::Everything).filter(adds_something);
        on_constants.into_iter().chain(on_values).map(|found| self.precondition(found)).collect()
    }

    fn improvements(&self, judge: &mut dyn Judge) -> Vec<Suggestion> {
        let (less, generalised) =
            (self.with_less_precondition(judge), generalise(&self.draft.text, judge));
        let in_file = |source| self.whole(Texts { source, target: None }).source;
        less.into_iter()
            .chain(generalised.into_iter().flat_map(|found| found.suggestions(in_file)))
            .collect()
    }
}

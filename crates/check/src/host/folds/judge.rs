//! The ordinary checks by which suggestions stand or fall.

use crate::explain::{Argument, Counterexample};
use crate::host::{Direction, Job, JobId, Prepared, Settled, Strategy, prepare};
use crate::report::Verdict;
use crate::request::{Input, Options, Request};
use crate::widths::{Coverage, Widths};
use crate::wording::SOURCE_ALWAYS_POISON;
use lockstep_rules::{Failure, Judge, Judgement, Question, Texts};
use lockstep_term::{Budget, Solver};

/// A sweep that has no proof uses all the time that it gets, so it gets little, and must reach this width in it.
const MILLIS_FOR_WIDTHS: f64 = 400.0;
const CONVINCING_WIDTH: u32 = 6;

pub(super) struct Checks<'a> {
    /// Those of the request, with `functions` naming the one pair.
    pub options: Options,
    pub solver: &'a mut dyn Solver,
    pub budget: Budget<'a>,
    /// For one check at fixed widths.
    pub millis: f64,
}

impl Judge for Checks<'_> {
    fn has_time(&self) -> bool {
        self.budget.check().is_ok()
    }

    fn check(&mut self, texts: &Texts, question: Question) -> Judgement {
        if !self.has_time() {
            return Judgement::Unknown;
        }
        // A sweep may end before it comes to the width at which the pair is written.
        if matches!(question, Question::Pair) && self.options.all_widths {
            let options = Options { all_widths: false, ..self.options.clone() };
            let as_written =
                Checks { options, solver: self.solver, budget: self.budget, millis: self.millis }
                    .check(texts, question);
            if !matches!(as_written, Judgement::Correct { .. }) {
                return as_written;
            }
        }
        let mut options = Options { suggest: false, checks: false, ..self.options.clone() };
        match question {
            Question::Pair => {}
            Question::Rule => options.functions.clear(),
            Question::Functions { source, target } => {
                (options.src_fn, options.tgt_fn) = (Some(source.into()), Some(target.into()));
                (options.functions, options.bidirectional, options.all_widths) =
                    (vec![source.into()], false, false);
            }
        }
        let directions = [Direction::Reverse, Direction::Forward];
        let directions = &directions[usize::from(!options.bidirectional)..];
        let prepared = prepare(&Request {
            source: Input::new("source", &texts.source),
            target: texts.target.as_ref().map(|text| Input::new("target", text)),
            options,
            ..Request::default()
        });
        if !prepared.plan().errors.is_empty() || prepared.plan().functions.len() != 1 {
            return Judgement::Unknown;
        }
        let is_open = super::family(&prepared, 0, Direction::Forward)
            .is_some_and(|family| !family.is_finite());
        let millis = if is_open { MILLIS_FOR_WIDTHS } else { self.millis };
        let mut coverage: Option<Box<Coverage>> = None;
        for &direction in directions {
            let (strategy, settled) = (Strategy::Builtin, Settled::default());
            let job = Job { id: JobId(0), function: 0, direction, strategy, millis, settled };
            let finding = prepared.run(&job, self.solver, &self.budget, &mut |_| {});
            let is_vacuous = !matches!(question, Question::Functions { .. })
                && finding.warnings.iter().any(|it| it == SOURCE_ALWAYS_POISON);
            match (finding.verdict, finding.bound, finding.counterexample) {
                (Verdict::Correct, None, _) if is_vacuous => return Judgement::Unknown,
                (Verdict::Correct, None, _) => {}
                (Verdict::Incorrect, _, example) => {
                    return Judgement::Incorrect(failure(
                        prepared,
                        direction,
                        *example.unwrap_or_default(),
                    ));
                }
                _ => return Judgement::Unknown,
            }
            match (&mut coverage, finding.widths) {
                (Some(earlier), Some(widths)) => earlier.intersect(*widths),
                (_, widths) => coverage = widths,
            }
        }
        match coverage.as_deref() {
            Some(Coverage { held: Widths::Listed(held), is_partial: true, .. })
                if self.options.require_proof || held.last() < Some(&CONVINCING_WIDTH) =>
            {
                Judgement::Unknown
            }
            coverage => {
                let phrase = |it: &Coverage| match it.failing[..] {
                    [] => it.held.phrase(),
                    _ => format!(
                        "{}, though not {}",
                        it.held.phrase(),
                        Widths::Listed(it.failing.clone()).phrase()
                    ),
                };
                Judgement::Correct { widths: coverage.map(phrase) }
            }
        }
    }
}

fn integer(argument: &Argument) -> Option<(u32, Option<u128>)> {
    let bits = argument.ty.strip_prefix('i')?.parse().ok().filter(|&bits| bits <= 128)?;
    let truth = argument.value.parse::<bool>().ok().map(u128::from);
    Some((
        bits,
        truth.or_else(|| argument.forms.unsigned.as_ref().unwrap_or(&argument.value).parse().ok()),
    ))
}

fn failure(prepared: Prepared, direction: Direction, example: Counterexample) -> Failure {
    let arguments = example.arguments.iter().map(integer).collect();
    let differs = move |integers: &[Option<u128>]| {
        let mut integers = integers.iter();
        let text = |argument: &Argument| match integer(argument)
            .map(|(bits, _)| (bits, integers.next()))
        {
            Some((1, Some(Some(value)))) => (*value == 1).to_string(),
            Some((_, Some(Some(value)))) => value.to_string(),
            Some((_, Some(None))) => "poison".into(),
            _ => argument.value.clone(),
        };
        let texts: Vec<String> = example.arguments.iter().map(text).collect();
        prepared.rerun(0, direction, &example.witness, &texts).is_ok_and(|rerun| rerun.differs)
    };
    Failure { arguments, differs: Box::new(differs) }
}

//! Proves a pair for every number of iterations, where its loops run in step.

use std::collections::BTreeSet;

use lockstep_encode::{Encoding, Guess, Loops, Obligations};
use lockstep_term::{Model, Query, Substitution, Term, Terms};

use super::loops::assumptions;
use super::prover::Prover;
use crate::finding::Finding;
use crate::host::Stage;

const QUERY_EFFORT: u64 = 500_000;
const TIME_SHARE: f64 = 0.4;

impl Prover<'_> {
    /// `None` says nothing about the pair: a state from which induction fails may be one that no run reaches.
    pub fn prove_by_induction(&mut self) -> Option<Finding> {
        self.start(Stage::Solving("induction".to_owned()));
        self.briefly(QUERY_EFFORT, TIME_SHARE, |this| {
            let mut undef_phis = BTreeSet::new();
            loop {
                let (terms, loops) =
                    (Terms::new(), Loops::Summarised { undef_phis: undef_phis.clone() });
                let encoding = this
                    .task
                    .encode(&terms, loops, this.task.undef_arguments(), &this.budget)
                    .ok()?;
                let more = encoding.phis_that_meet_undef();
                if more.is_empty() {
                    return this.induct(&encoding).map(|invariants| Finding {
                        invariants: invariants.into(),
                        assumptions: assumptions(&encoding),
                        ..Finding::correct(None)
                    });
                }
                undef_phis.extend(more);
            }
        })
    }

    /// Drops guessed invariants until the rest are inductive, and then proves every check from them. Gives them in words.
    fn induct(&mut self, encoding: &Encoding) -> Option<Vec<String>> {
        let t = encoding.world.terms;
        let obligations = encoding.obligations(&self.budget).ok()?;
        let mut induction = encoding.induction(&self.budget).ok()?;
        loop {
            let round = induction.round();
            let given = t.and(round.assumed, encoding.source_completes());
            let goals = [round.out_of_step]
                .into_iter()
                .chain(obligations.failures.iter().map(|&(_, failure)| t.and(given, failure)));
            let mut formulas: Vec<Term> =
                round.guess_failures.iter().copied().chain(goals).collect();
            let mut settle = fix_choices(encoding, &obligations, &formulas, &round.ties);
            formulas.iter_mut().for_each(|formula| *formula = settle.apply(t, *formula));
            let (guess_failures, goals) = formulas.split_at(round.guess_failures.len());
            match self.refute(encoding, t.or_all(guess_failures.iter().copied()), &mut settle)? {
                Some(model) => induction.drop_guesses(
                    guess_failures.iter().map(|&failure| model.eval_bool(t, failure)),
                ),
                None => {
                    return goals
                        .iter()
                        .all(|&goal| matches!(self.refute(encoding, goal, &mut settle), Some(None)))
                        .then(|| induction.invariants());
                }
            }
        }
    }

    /// `Some(None)` if the formula has no model, and `None` if the solver cannot tell.
    fn refute(
        &mut self,
        encoding: &Encoding,
        formula: Term,
        settle: &mut Substitution,
    ) -> Option<Option<Model>> {
        let (t, placement) = (encoding.world.terms, encoding.placement(&[formula]));
        self.solve(t, &Query::exists(t.and(formula, settle.apply(t, placement.basic)))).ok()
    }
}

/// Replaces the tied variables and the source's choices, so that one strategy of the source's serves every formula.
fn fix_choices(
    encoding: &Encoding,
    obligations: &Obligations,
    formulas: &[Term],
    ties: &[(Term, Term)],
) -> Substitution {
    let t = encoding.world.terms;
    let choices = encoding.instantiation(obligations, formulas, ties, Guess::Likeliest);
    let mut tied = Substitution::new(ties.iter().copied());
    let choices: Vec<_> =
        choices.into_iter().map(|(choice, term)| (choice, tied.apply(t, term))).collect();
    Substitution::new(choices.into_iter().chain(ties.iter().copied()))
}

//! Proves a pair for every number of iterations.

use lockstep_model::Caveat;
use lockstep_prove::{Attempt, Condition, Oracle, Proof, Rejection};
use lockstep_relate::loops::{self, Failure, Oracles};
use lockstep_term::Term;
use lockstep_term::{Model, Query, Terms, Unknown};

use super::invariants;
use super::prover::Prover;
use crate::finding::Finding;
use crate::job::Stage;

/// What a query that only weeds out guesses may cost.
const GUESSING_EFFORT: u64 = 400_000;
const LOCAL_EFFORT: u64 = 40_000;
const TIME_SHARE: f64 = 0.75;

pub(super) struct Asker<'p, 'a> {
    pub prover: &'p mut Prover<'a>,
    pub effort: u64,
}

impl Oracle for Asker<'_, '_> {
    fn solve(&mut self, terms: &Terms, query: &Query) -> Result<Option<Model>, Unknown> {
        self.prover.briefly(self.effort, 1.0, |this| this.solve(terms, query))
    }

    fn solve_briefly(&mut self, terms: &Terms, query: &Query) -> Result<Option<Model>, Unknown> {
        self.prover.briefly(LOCAL_EFFORT, 1.0, |this| this.solve(terms, query))
    }
}

impl Oracles for Asker<'_, '_> {
    fn guessing(&mut self) -> &mut dyn Oracle {
        self.effort = GUESSING_EFFORT;
        self
    }

    fn checking(&mut self) -> &mut dyn Oracle {
        self.effort = u64::MAX;
        self
    }
}

impl Prover<'_> {
    /// `None` says nothing about the pair: a state from which a proof fails may be one that no run reaches.
    pub fn prove_loops(&mut self) -> Option<Finding> {
        (self.loop_prover)(self)
    }

    pub fn prove_by_induction(&mut self) -> Option<Finding> {
        self.start(Stage::Solving("induction".to_owned()));
        let share = if self.task.shadows { 1.0 } else { TIME_SHARE };
        self.briefly(u64::MAX, share, |this| match this.guess_proof() {
            Err(Failure::Rejected(Rejection::Arises(Condition::Aliasing)))
                if !this.task.relaxed.contains(&Caveat::AddedLoad) =>
            {
                this.with_relaxed([Caveat::AddedLoad].into(), |this| this.guess_proof().ok())
            }
            result => result.ok(),
        })
    }

    fn guess_proof(&mut self) -> Result<Finding, Failure> {
        let (task, budget, wants_evidence) =
            (self.task.clone(), self.budget, self.evidence.is_some());
        let accept = |proof: &Proof, attempt: &Attempt| {
            let mut assumptions = task.assumptions(&attempt.encoding);
            assumptions.extend(attempt.assumptions().iter().map(ToString::to_string));
            let invariants = invariants::describe(proof, attempt).into();
            let t = attempt.encoding.world.terms;
            let script = |(name, formula): (String, Term)| {
                let script = lockstep_term::smtlib::standard_script(
                    t,
                    &Query::exists(attempt.placed(formula, true)),
                );
                (name.clone(), crate::wording::query_heading(&name, "unsat") + &script)
            };
            let evidence = wants_evidence.then(|| {
                let conditions = attempt
                    .conditions()
                    .into_iter()
                    .map(|(it, asked)| (attempt.name(it), t.and(asked.given, asked.failure)));
                let lemmas = task.shadows.then(|| {
                    (super::shadow::LEMMAS.to_owned(), attempt.encoding.some_lemma_fails())
                });
                super::Evidence::of(conditions.chain(lemmas).map(script).collect())
            });
            (Finding { invariants, assumptions, ..Finding::correct(None) }, evidence)
        };
        let problem = task.problem(task.undef_arguments());
        let finding;
        (finding, self.evidence) = loops::prove(
            &problem,
            &mut Asker { prover: self, effort: u64::MAX },
            &budget,
            &accept,
        )?;
        Ok(finding)
    }
}

//! Checks a large pair with the source in the target's shadow, so that only what has changed costs a query.

use super::loops::{Bounded, DEEPENING_EFFORT};
use lockstep_encode::ledger::Note;
use lockstep_encode::{Loops, Unrolled};
use lockstep_model::Effect;
use lockstep_prove::{Encoding, Question};
use lockstep_term::Model;
use lockstep_term::{Substitution, Term, Terms};

use super::proof::Asker;
use super::prover::Prover;
use super::queries::{Choices, Layout, Problem};
use crate::finding::Finding;

/// The name of the query that checks the lemmas.
pub(super) const LEMMAS: &str = "lemmas";

impl Prover<'_> {
    pub fn in_shadow<T>(&mut self, share: f64, work: impl FnOnce(&mut Self) -> T) -> T {
        self.evidence.iter_mut().for_each(|it| it.scripts.clear());
        self.task.shadows = true;
        let result = self.briefly(u64::MAX, share, work);
        self.task.shadows = false;
        result
    }

    /// What unrolling shows, for the first of two bounds of the target's that it does not outlast.
    pub fn compare_shadowed(&mut self, bound: u32) -> Option<Bounded> {
        match self.compare_at([bound, bound]) {
            Err(Setback::TargetOutlasts) => self.compare_at([bound, 2 * bound + 1]).ok(),
            outcome => outcome.ok(),
        }
    }

    fn compare_at(&mut self, [source, target]: [u32; 2]) -> Result<Bounded, Setback> {
        let (t, budget) = (&Terms::new(), self.budget);
        let loops: [&dyn Loops; 2] = [&Unrolled(source), &Unrolled(target)];
        let task = self.task.problem(self.task.undef_arguments());
        let encoding =
            Encoding::new(t, &task, loops, &mut Asker { prover: self, effort: u64::MAX }, &budget)
                .map_err(|_| Setback::Open)?;
        let problem = Problem::new(&encoding, &budget).map_err(|_| Setback::Open)?;
        let mut likeliest = Substitution::new(problem.likeliest.iter().copied());
        let given = likeliest.apply(t, encoding.source_completes());
        let find = |this: &mut Self, failure| {
            encoding.find(
                Question { given, failure },
                &mut Asker { prover: this, effort: u64::MAX },
                |formula, oracle| {
                    Ok(problem
                        .find_model(formula, Choices::Likeliest, oracle)?
                        .map(|model| (formula, model)))
                },
            )
        };
        let mut holds = true;
        self.exhibit(
            LEMMAS,
            t,
            || problem.query(encoding.some_lemma_fails(), Layout::Apart, Choices::Likeliest),
            "unsat",
        );
        for &(check, failure) in &problem.obligations.failures {
            let failure = likeliest.apply(t, failure);
            let found = find(self, failure);
            let found = found.map_err(|_| Setback::Open)?;
            let expected = if found.is_some() { "sat" } else { "unsat" };
            self.exhibit(
                check.name(),
                t,
                || problem.query(t.and(given, failure), Layout::Apart, Choices::Likeliest),
                expected,
            );
            holds &= found.is_none();
            if let Some(finding) =
                found.and_then(|(formula, model)| self.counterexample(&problem, formula, &model))
            {
                return Ok(Bounded { finding, size: t.len(), unreached: None });
            }
        }
        let is_cut =
            [&encoding.source, &encoding.target].iter().any(|it| it.cut_off != Term::FALSE);
        if !holds {
            return Err(Setback::Open);
        }
        if find(self, likeliest.apply(t, encoding.target.cut_off))
            .map_err(|_| Setback::Open)?
            .is_some()
        {
            return Err(Setback::TargetOutlasts);
        }
        if is_cut && self.is_possible(&problem, encoding.source_completes()) != Ok(true) {
            return Err(Setback::Open);
        }
        let finding = Finding {
            assumptions: self.task.assumptions(&encoding),
            ..Finding::correct(is_cut.then_some(source))
        };
        let unreached = is_cut
            .then(|| self.briefly(DEEPENING_EFFORT, 0.2, |this| this.unreached_block(&problem)))
            .flatten();
        Ok(Bounded { finding, size: t.len(), unreached })
    }

    /// A model that a run confirms: this one, or another that avoids what is in doubt.
    fn counterexample(
        &mut self,
        problem: &Problem,
        formula: Term,
        model: &Model,
    ) -> Option<Finding> {
        if let Some(finding) = self.proved_by_one_run(problem, formula, model) {
            return Some(finding);
        }
        let t = problem.encoding.world.terms;
        let doubts = problem.obligations.doubts.iter().map(|it| it.arises);
        let is_open =
            |it: &&Note| matches!(it.remark.caveat.effect(), Effect::Unsettled | Effect::Practice);
        let unsettled = t.or_all(problem.encoding.notes().filter(is_open).map(|it| it.arises));
        let sure = t.and(formula, t.not(t.or_all(doubts)));
        [t.and(sure, t.not(unsettled)), sure].into_iter().filter(|&it| it != formula).find_map(
            |formula| {
                let model = self
                    .briefly(u64::MAX, 0.3, |this| {
                        this.find_model(problem, formula, Choices::Likeliest)
                    })
                    .ok()??;
                self.proved_by_one_run(problem, formula, &model)
            },
        )
    }
}

/// Why a pair of bounds says nothing about the pair.
enum Setback {
    TargetOutlasts,
    Open,
}

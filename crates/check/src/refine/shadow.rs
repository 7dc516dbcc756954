//! Checks a large pair with the source in the target's shadow, so that only what has changed costs a query.

use lockstep_encode::{Loops, Unrolled};
use lockstep_prove::{Encoding, Question};
use lockstep_term::{Substitution, Term, Terms};

use super::proof::Asker;
use super::prover::Prover;
use super::queries::{Choices, Layout, Problem};
use crate::finding::Finding;

/// The name of the query that checks the lemmas.
pub(super) const LEMMAS: &str = "lemmas";

impl Prover<'_> {
    pub fn in_shadow<T>(&mut self, share: f64, work: impl FnOnce(&mut Self) -> T) -> T {
        self.evidence.iter_mut().for_each(Vec::clear);
        self.task.shadows = true;
        let result = self.briefly(u64::MAX, share, work);
        self.task.shadows = false;
        result
    }

    /// A counterexample, or a proof if no run goes past the bound. `None` says nothing about the pair.
    pub fn compare_shadowed(&mut self, bound: u32) -> Option<Finding> {
        let (t, budget) = (&Terms::new(), self.budget);
        let loops: [&dyn Loops; 2] = [&Unrolled(bound), &Unrolled(bound)];
        let task = self.task.problem(self.task.undef_arguments());
        let encoding =
            Encoding::new(t, &task, loops, &mut Asker { prover: self, effort: u64::MAX }, &budget)
                .ok()?;
        let problem = Problem::new(&encoding, &budget).ok()?;
        let mut likeliest = Substitution::new(problem.likeliest.iter().copied());
        let given = likeliest.apply(t, encoding.source_completes());
        let mut is_proved =
            [&encoding.source, &encoding.target].iter().all(|it| it.cut_off == Term::FALSE);
        self.exhibit(
            LEMMAS,
            t,
            || problem.query(encoding.some_lemma_fails(), Layout::Apart, Choices::Likeliest),
            "unsat",
        );
        for &(check, failure) in &problem.obligations.failures {
            let failure = likeliest.apply(t, failure);
            let found = encoding.find(
                Question { given, failure },
                &mut Asker { prover: self, effort: u64::MAX },
                |formula, oracle| {
                    Ok(problem
                        .find_model(formula, Choices::Likeliest, oracle)?
                        .map(|model| (formula, model)))
                },
            );
            let found = found.ok()?;
            let expected = if found.is_some() { "sat" } else { "unsat" };
            self.exhibit(
                check.name(),
                t,
                || problem.query(t.and(given, failure), Layout::Apart, Choices::Likeliest),
                expected,
            );
            is_proved &= found.is_none();
            if let Some(finding) =
                found.and_then(|(formula, model)| self.proved_by_one_run(&problem, formula, &model))
            {
                return Some(finding);
            }
        }
        is_proved.then(|| Finding {
            assumptions: self.task.assumptions(&encoding),
            ..Finding::correct(None)
        })
    }
}

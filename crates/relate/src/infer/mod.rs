//! Invariants from samples. This is Houdini on demand: a candidate joins an invariant only when a step of the proof
//! fails without it, and leaves for good when a failed induction refutes it.

mod candidates;
mod features;
mod hull;
mod patterns;

use lockstep_term::{Budget, Model, Unknown};

use crate::Problem;
use crate::arena::Arena;
use crate::horn::{Application, Clause, Fact, Horn, Solution};
use crate::prover::Prover;
use candidates::{Candidates, model};
use features::Vocabulary;
pub(crate) use hull::linear_relations;
pub use patterns::{PatternError, Patterns};

/// The share of the time that one query may take.
const QUERY_SHARE: f64 = 0.3;

struct Inference<'a> {
    t: &'a Arena,
    horn: &'a Horn,
    candidates: Vec<Candidates<'a>>,
    solution: Solution,
}

/// Invariants that seem to solve the clauses, or `None` if the candidates are too weak.
pub(crate) fn infer(
    problem: &Problem,
    horn: &Horn,
    patterns: &Patterns,
    prover: &mut Prover,
    budget: &Budget,
) -> Result<Option<Solution>, Unknown> {
    let t = &problem.t;
    let (vocabulary, mut candidates) = (Vocabulary::new(problem), Vec::new());
    for predicate in &horn.predicates {
        budget.check()?;
        candidates.push(Candidates::new(t, predicate, &vocabulary, patterns));
    }
    let mut inference =
        Inference { t, horn, candidates, solution: vec![Vec::new(); horn.predicates.len()] };
    let query_millis = budget.remaining_millis() * QUERY_SHARE;
    loop {
        let mut changed = false;
        for clause in &horn.clauses {
            match inference.settle(clause, prover, budget, query_millis)? {
                Settled::Holds => {}
                Settled::Changed => changed = true,
                Settled::Hopeless => return Ok(None),
            }
        }
        if !changed {
            return Ok(Some(inference.solution));
        }
    }
}

#[derive(PartialEq)]
enum Settled {
    Holds,
    Changed,
    Hopeless,
}

impl Inference<'_> {
    /// Strengthens the premises or weakens the head until the clause holds.
    fn settle(
        &mut self,
        clause: &Clause,
        prover: &mut Prover,
        budget: &Budget,
        query_millis: f64,
    ) -> Result<Settled, Unknown> {
        let (t, mut settled) = (self.t, Settled::Holds);
        loop {
            budget.check()?;
            let failure = clause.obligations(&self.solution).into_iter().find_map(|claims| {
                let violation = self.horn.violation(t, clause, &self.solution, claims);
                let answer =
                    prover.solve(t, violation, &budget.within_millis(query_millis)).transpose()?;
                Some((claims.first().copied(), answer))
            });
            let Some((claim, answer)) = failure else { return Ok(settled) };
            settled = Settled::Changed;
            match (answer, clause.head.as_ref().zip(claim)) {
                (Ok(found), _) if self.strengthen(clause, &found) => {}
                (Ok(_), None) => return Ok(Settled::Hopeless),
                (Ok(found), Some((head, claim))) => self.weaken(head, claim, Some(&found)),
                (Err(why), None) => return Err(why),
                (Err(_), Some((head, claim))) => self.weaken(head, claim, None),
            }
        }
    }

    fn state(&self, application: &Application, found: &Model) -> Model {
        model(
            &self.horn.predicates[application.predicate],
            application.arguments.iter().map(|&each| found.eval(self.t, each)),
        )
    }

    /// Adds the simplest candidates that rule out a premise of this counterexample, if there are any.
    fn strengthen(&mut self, clause: &Clause, found: &Model) -> bool {
        let active =
            clause.premises.iter().filter(|premise| found.eval_bool(self.t, premise.guard));
        let states: Vec<(usize, Model)> =
            active.map(|premise| (premise.predicate, self.state(premise, found))).collect();
        for level in 0..self.candidates.first().map_or(0, Candidates::level_count) {
            // Facts about pairs of runs come last among the premises, and are more to the point.
            for (predicate, state) in states.iter().rev() {
                let facts = &mut self.solution[*predicate];
                let mut new = self.candidates[*predicate].excluding(level, state);
                new.retain(|fact| !facts.contains(fact));
                if !new.is_empty() {
                    facts.extend(new);
                    return true;
                }
            }
        }
        false
    }

    fn weaken(&mut self, head: &Application, claim: Fact, found: Option<&Model>) {
        let state = found.map(|found| self.state(head, found));
        let (facts, candidates) =
            (&mut self.solution[head.predicate], &mut self.candidates[head.predicate]);
        candidates.reject(claim);
        facts.retain(|&fact| {
            fact != claim
                && state.as_ref().is_none_or(|state| state.eval_bool(self.t, fact.term(self.t)))
        });
        state.inspect(|state| candidates.add_sample(state));
    }
}

//! Horn clauses: what invariants must satisfy for the programs to be equivalent.

use lockstep_model::Phrase;
use lockstep_term::{Budget, Term, Unknown, Value};

use crate::arena::Arena;
use crate::prover::Prover;

#[derive(Default)]
pub(crate) struct Horn {
    pub predicates: Vec<Predicate>,
    pub clauses: Vec<Clause>,
}

/// An unknown invariant or summary, with what may help to guess it.
#[derive(Default)]
pub(crate) struct Predicate {
    /// Where it holds, in words.
    pub title: Vec<Phrase>,
    pub is_summary: bool,
    pub parameters: Vec<Term>,
    /// Terms of the code that follows.
    pub context: Vec<Term>,
    /// If there are any, only what holds under one of these is of interest.
    pub hypotheses: Vec<Term>,
    /// Formulas that are worth trying.
    pub suggestions: Vec<Term>,
    /// Values of the parameters in real runs.
    pub samples: Vec<Vec<Value>>,
}

/// A predicate holds of these arguments, if the guard does.
#[derive(Clone)]
pub(crate) struct Application {
    pub predicate: usize,
    pub guard: Term,
    pub arguments: Vec<Term>,
    /// For a summary, numbers for the calls that it is about. None if it only restates the whole of the clause's run.
    pub calls: Vec<usize>,
}

pub(crate) struct Clause {
    pub premises: Vec<Application>,
    pub constraint: Term,
    /// A further constraint, about the range of integers.
    pub assumed: Term,
    /// `None` if the rest must be impossible.
    pub head: Option<Application>,
}

/// One conjunct of an invariant: an implication over its predicate's parameters.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Fact {
    pub guard: Term,
    pub claim: Term,
}

impl Fact {
    pub fn term(self, t: &Arena) -> Term {
        t.implies(self.guard, self.claim)
    }
}

/// The facts of each predicate.
pub(crate) type Solution = Vec<Vec<Fact>>;

impl Horn {
    pub fn instance(&self, t: &Arena, application: &Application, facts: &[Fact]) -> Term {
        let parameters = self.predicates[application.predicate].parameters.iter().copied();
        let pairs: Vec<(Term, Term)> =
            parameters.zip(application.arguments.iter().copied()).collect();
        t.implies(
            application.guard,
            t.substitute(t.and_all(facts.iter().map(|fact| fact.term(t))), &pairs),
        )
    }

    /// That the clause's body holds under `solution`, but not all of `claims` hold of its head.
    pub fn violation(
        &self,
        t: &Arena,
        clause: &Clause,
        solution: &Solution,
        claims: &[Fact],
    ) -> Term {
        let premises = clause
            .premises
            .iter()
            .map(|premise| self.instance(t, premise, &solution[premise.predicate]));
        let head = clause.head.as_ref().map_or(Term::FALSE, |head| self.instance(t, head, claims));
        t.and_all(premises.chain([clause.constraint, clause.assumed, t.not(head)]))
    }

    /// Drops the facts that the proof turns out not to need, as far as the budget goes.
    pub fn prune(&self, t: &Arena, solution: &mut Solution, prover: &mut Prover, budget: &Budget) {
        for predicate in 0..solution.len() {
            for position in (0..solution[predicate].len()).rev() {
                let fact = solution[predicate].remove(position);
                let is_needless = fact.claim != Term::FALSE
                    && budget.check().is_ok()
                    && self.is_solved_by(t, solution, prover, budget) == Ok(true);
                if !is_needless {
                    solution[predicate].insert(position, fact);
                }
            }
        }
    }

    /// The induction itself. Nothing counts as a proof that has not passed here, whoever proposed it.
    pub fn is_solved_by(
        &self,
        t: &Arena,
        solution: &Solution,
        prover: &mut Prover,
        budget: &Budget,
    ) -> Result<bool, Unknown> {
        for clause in &self.clauses {
            for claims in clause.obligations(solution) {
                if prover.solve(t, self.violation(t, clause, solution, claims), budget)?.is_some() {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

impl Clause {
    /// The facts of the head, one at a time. A clause without a head is one obligation.
    pub fn obligations<'s>(&self, solution: &'s Solution) -> Vec<&'s [Fact]> {
        self.head.as_ref().map_or(vec![&[]], |head| solution[head.predicate].chunks(1).collect())
    }
}

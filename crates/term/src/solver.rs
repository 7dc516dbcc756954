//! The question that every solver answers.

use crate::{Budget, Model, Term, Terms, Unknown};

/// Are there values of the free variables and functions that make `formula` true for all values of `forall`?
#[derive(Clone, Debug)]
pub struct Query {
    pub formula: Term,
    /// Variables. They may occur under uninterpreted functions.
    pub forall: Vec<Term>,
    /// Instantiations to try first. Each pairs some `forall` variables with terms over the free variables.
    /// Hints change only how long the answer takes.
    pub hints: Vec<Vec<(Term, Term)>>,
}

impl Query {
    /// A query without universal variables.
    pub fn exists(formula: Term) -> Query {
        Query { formula, forall: Vec::new(), hints: Vec::new() }
    }
}

#[derive(Clone, Debug)]
pub enum Answer {
    Sat(Model),
    Unsat,
    Unknown(Unknown),
}

pub trait Solver {
    /// The name that reports show.
    fn name(&self) -> &'static str;

    fn solve(&mut self, terms: &Terms, query: &Query, budget: &Budget) -> Answer;
}

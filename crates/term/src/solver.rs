//! The question that every solver answers.

use crate::{Budget, Model, Substitution, Term, Terms, Unknown, Value};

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

    /// The formula under each hint, with zero for the universal variables that a hint leaves out.
    pub(crate) fn hinted_instances(&self, terms: &Terms) -> Term {
        let zeros: Vec<(Term, Term)> = self
            .forall
            .iter()
            .map(|&variable| (variable, terms.value(&Value::zero(terms.sort(variable)))))
            .collect();
        terms.and_all(self.hints.iter().map(|hint| {
            let universal =
                hint.iter().copied().filter(|(variable, _)| self.forall.contains(variable));
            terms.substitute(Substitution::new(universal).apply(terms, self.formula), &zeros)
        }))
    }
}

#[derive(Clone, Debug)]
pub enum Answer {
    Sat(Model),
    Unsat,
    Unknown(Unknown),
}

impl From<Result<Option<Model>, Unknown>> for Answer {
    fn from(search: Result<Option<Model>, Unknown>) -> Answer {
        search.map_or_else(Answer::Unknown, |model| model.map_or(Answer::Unsat, Answer::Sat))
    }
}

pub trait Solver {
    /// The name that reports show.
    fn name(&self) -> &'static str;

    fn solve(&mut self, terms: &Terms, query: &Query, budget: &Budget) -> Answer;

    /// Runs a whole SMT-LIB script, such as Horn clauses, and returns what it printed.
    fn run_script(&mut self, _script: &str, _budget: &Budget) -> Result<String, Unknown> {
        Err(Unknown::Unsupported("SMT-LIB scripts".into()))
    }
}

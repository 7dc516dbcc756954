//! The built-in solver for bit-vectors, floats and uninterpreted functions. `docs/solver.md` describes its stages.
//!
//! ```
//! use lockstep_blast::BuiltinSolver;
//! use lockstep_term::{Answer, Budget, Query, Solver, Sort, Terms};
//!
//! let t = Terms::new();
//! let [x, y] = ["x", "y"].map(|name| t.var(name, Sort::BitVec(32)));
//! let differ = t.ne(t.add(x, y), t.add(t.bv_and(x, y), t.bv_or(x, y)));
//! let answer = BuiltinSolver::default().solve(&t, &Query::exists(differ), &Budget::unlimited());
//! assert!(matches!(answer, Answer::Unsat));
//! ```

mod abstraction;
mod bits;
mod facts;
mod float;
mod forall;
mod linear;
mod lower;
mod search;
mod simulate;
mod split;
mod tape;

use lockstep_term::{Answer, Budget, Meter, Query, Solver, Terms, Unknown};

/// Decides queries without outside help. The same query and effort limit always give the same answer.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BuiltinSolver {}

impl Solver for BuiltinSolver {
    fn name(&self) -> &'static str {
        "builtin"
    }

    fn solve(&mut self, terms: &Terms, query: &Query, budget: &Budget) -> Answer {
        let meter = &Meter::new(budget);
        let found = if query.forall.is_empty() {
            search::find_model(terms, query.formula, meter)
        } else {
            forall::find_model(terms, query, meter)
        };
        match found {
            Ok(Some(model)) if !model.eval_bool(terms, query.formula) => {
                Answer::Unknown(Unknown::Failure("its model does not satisfy the query".into()))
            }
            found => found.into(),
        }
    }
}

/// Where a search stands when its slice of work ends.
enum Outcome<T> {
    Found(T),
    Impossible,
    Open,
}

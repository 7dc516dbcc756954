//! Z3 as a solver, over whatever carries text to it.

use crate::smtlib::{read_answer, script};
use crate::{Answer, Budget, Model, Query, Solver, Terms, Unknown};

/// Carries a script to a fresh Z3 context: a process, or the WebAssembly build.
pub trait Transport {
    /// Returns all that Z3 printed. The script sets no time limit: the transport must keep to the budget.
    fn run(&mut self, script: &str, budget: &Budget) -> Result<String, Unknown>;
}

pub struct Z3Solver<T> {
    transport: T,
}

impl<T: Transport> Z3Solver<T> {
    pub fn new(transport: T) -> Z3Solver<T> {
        Z3Solver { transport }
    }

    fn ask(
        &mut self,
        terms: &Terms,
        query: &Query,
        budget: &Budget,
    ) -> Result<Option<Model>, Unknown> {
        budget.check()?;
        match terms.as_bool(query.formula) {
            Some(holds) => return Ok(holds.then(Model::default)),
            None if query.forall.is_empty() || query.hints.is_empty() => {}
            // Z3 is much quicker without quantifiers, and the hints often suffice.
            None => {
                if self.ask(terms, &Query::exists(query.hinted_instances(terms)), budget)?.is_none()
                {
                    return Ok(None);
                }
            }
        }
        // Z3 counts a few of its resource units in a microsecond, and 0 means no limit.
        let limit =
            budget.effort().map_or(0, |units| units.saturating_mul(4).clamp(1, u32::MAX.into()));
        let text = format!("(set-option :rlimit {limit})\n{}", script(terms, query));
        let output = self.transport.run(&text, budget)?;
        if limit > 0 && (output.starts_with("unknown") || output.contains("resource limit")) {
            return Err(Unknown::Effort);
        }
        let model = read_answer(terms, query, &output)?;
        if model.as_ref().is_some_and(|model| !model.eval_bool(terms, query.formula)) {
            return Err(Unknown::Failure("z3's model does not satisfy the query".into()));
        }
        Ok(model)
    }
}

impl<T: Transport> Solver for Z3Solver<T> {
    fn name(&self) -> &'static str {
        "z3"
    }

    fn solve(&mut self, terms: &Terms, query: &Query, budget: &Budget) -> Answer {
        self.ask(terms, query, budget).into()
    }

    fn run_script(&mut self, script: &str, budget: &Budget) -> Result<String, Unknown> {
        self.transport.run(script, budget)
    }
}

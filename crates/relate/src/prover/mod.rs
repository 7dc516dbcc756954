//! Decides formulas over bounded integers and memories.

mod arrays;
mod normal;
mod presolve;
mod vectors;

use lockstep_term::{
    Answer, ArrayValue, Budget, Model, Query, Scalar, Solver, Sort, Term, Unknown, Value,
};
use rustc_hash::FxHashSet;

use crate::arena::Arena;
use normal::Normaliser;
use presolve::presolve;
use vectors::Vectors;

/// What the built-in solver may spend on a query before Z3 is asked, which takes about as long to start.
const QUICK_EFFORT: u64 = 10_000;

pub(crate) struct Prover<'a> {
    builtin: &'a mut dyn Solver,
    external: Option<&'a mut dyn Solver>,
    /// The external solver decides formulas, as Z3 does, besides running scripts.
    decides: bool,
    normaliser: Normaliser,
    refuted: FxHashSet<Term>,
}

fn ask(
    solver: &mut dyn Solver,
    t: &Arena,
    formula: Term,
    budget: &Budget,
) -> Result<Option<Model>, Unknown> {
    match solver.solve(t, &Query::exists(formula), budget) {
        Answer::Sat(model) => Ok(Some(model)),
        Answer::Unsat => Ok(None),
        Answer::Unknown(why) => Err(why),
    }
}

impl<'a> Prover<'a> {
    pub fn alone(builtin: &'a mut dyn Solver) -> Self {
        Self {
            builtin,
            external: None,
            decides: false,
            normaliser: Normaliser::default(),
            refuted: FxHashSet::default(),
        }
    }

    pub fn new(builtin: &'a mut dyn Solver, external: &'a mut dyn Solver, decides: bool) -> Self {
        Self { external: Some(external), decides, ..Self::alone(builtin) }
    }

    pub fn run_script(&mut self, script: &str, budget: &Budget) -> Result<String, Unknown> {
        self.external.as_deref_mut().unwrap_or(self.builtin).run_script(script, budget)
    }

    /// Values for the variables, each within its domain, that make the formula true.
    pub fn solve(
        &mut self,
        t: &Arena,
        formula: Term,
        budget: &Budget,
    ) -> Result<Option<Model>, Unknown> {
        if self.refuted.contains(&formula) {
            return Ok(None);
        }
        let (mut early, mut late) = (Vec::new(), Vec::new());
        let simpler = presolve(t, &mut self.normaliser, formula, &mut early, budget)?;
        let (scalar, cells) = arrays::eliminate(t, simpler, budget)?;
        let scalar = if scalar == simpler {
            scalar
        } else {
            presolve(t, &mut self.normaliser, scalar, &mut late, budget)?
        };
        let Some(mut model) = self.decide(t, scalar, budget)? else {
            self.refuted.insert(formula);
            return Ok(None);
        };
        let define = |model: &mut Model, definitions: &[(Term, Term)]| {
            definitions
                .iter()
                .rev()
                .for_each(|&(variable, value)| model.set(variable, model.eval(t, value)));
        };
        define(&mut model, &late);
        for (array, cells) in cells {
            let entries =
                cells.into_iter().map(|(index, cell)| (model.eval(t, index), model.eval(t, cell)));
            let value = ArrayValue {
                index: Scalar::Int,
                default: Value::zero(Sort::Int),
                entries: entries.collect(),
            };
            model.set(array, Value::Array(Box::new(value)));
        }
        define(&mut model, &early);
        Ok(Some(model))
    }

    fn decide(
        &mut self,
        t: &Arena,
        formula: Term,
        budget: &Budget,
    ) -> Result<Option<Model>, Unknown> {
        if let Some(holds) = t.as_bool(formula) {
            return Ok(holds.then(Model::default));
        }
        let vectors = Vectors::new(t, formula);
        let as_vectors = |solver: &mut dyn Solver, budget: &Budget| {
            let vectors = vectors.as_ref().map_err(Clone::clone)?;
            Ok(ask(solver, t, vectors.formula, budget)?.map(|found| vectors.integers(t, &found)))
        };
        let Some(z3) = self.external.as_deref_mut().filter(|_| self.decides) else {
            return as_vectors(self.builtin, budget);
        };
        as_vectors(self.builtin, &budget.with_effort(QUICK_EFFORT)).or_else(|_: Unknown| {
            if t.reachable(&[formula])
                .into_iter()
                .any(|term| matches!(t.sort(term), Sort::BitVec(_)))
            {
                as_vectors(z3, budget)
            } else {
                ask(z3, t, t.and(formula, t.ranges(&[formula])), budget)
            }
        })
    }
}

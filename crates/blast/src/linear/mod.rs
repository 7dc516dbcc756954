//! Reasons about wide sums and comparisons as integers, where their circuits would drown the SAT solver.
//!
//! Only conditions and narrow words become gates. The SAT solver says which comparisons hold, and the simplex method
//! either finds words that fit them or names some that cannot hold together.

mod fraction;
mod simplex;
mod system;
#[cfg(test)]
mod tests;

use lockstep_term::{Bv, Meter, Model, Op, Sort, Term, Terms, Unknown, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Outcome;
use crate::abstraction::deciding_operands;
use crate::bits::{Assignment, Blaster, Prover, Treatment};
use simplex::{Failure, Reason};
use system::System;

/// The circuits of narrower words are easy enough.
pub const NARROWEST: u32 = 25;
const TICKS_PER_ENTRY: u64 = 10;
const TICKS_PER_TERM: u64 = 700;

pub struct Relaxation<'a> {
    terms: &'a Terms,
    meter: &'a Meter<'a>,
    narrowest: u32,
    /// The formula, then the lemmas that equal operands give equal results.
    roots: Vec<Term>,
    blaster: Blaster,
    prover: Prover<'a>,
    /// It has met a solution that it can neither confirm nor rule out.
    is_stuck: bool,
}

impl<'a> Relaxation<'a> {
    /// Words of at least `narrowest` bits are read as integers.
    pub fn new(
        terms: &'a Terms,
        formula: Term,
        narrowest: u32,
        meter: &'a Meter<'a>,
    ) -> Result<Relaxation<'a>, Unknown> {
        let (blaster, prover) = (Blaster::default(), Prover::new(meter));
        let mut relaxation = Relaxation {
            terms,
            meter,
            narrowest,
            roots: vec![formula],
            blaster,
            prover,
            is_stuck: false,
        };
        let is_arithmetic = |&term: &Term| {
            matches!(terms.op(term), Op::Add | Op::Sub | Op::Ult | Op::Slt)
                && relaxation.is_wide(terms.arg(term, 0))
        };
        relaxation.is_stuck = !terms.reachable(&[formula]).iter().any(is_arithmetic);
        if !relaxation.is_stuck {
            relaxation.assert(formula)?;
        }
        Ok(relaxation)
    }

    /// Works until the meter reads about `end`.
    pub fn run(&mut self, end: u64) -> Result<Outcome<Model>, Unknown> {
        while !self.is_stuck && self.meter.spent() < end {
            let assignment = match self.prover.run(&mut self.blaster.aig, end)? {
                Outcome::Found(assignment) => assignment,
                Outcome::Impossible => return Ok(Outcome::Impossible),
                Outcome::Open => break,
            };
            let relevant = self.relevant(&assignment);
            self.meter.spend(relevant.len() as u64 * TICKS_PER_TERM)?;
            match self.fit(&relevant, &assignment)? {
                Fit::Conflict(lemma) => self.assert(lemma)?,
                Fit::Unknown => self.is_stuck = true,
                Fit::Leaves(leaves) => {
                    let (model, lemmas) = self.model(&relevant, leaves, &assignment);
                    if lemmas.is_empty() && model.eval_bool(self.terms, self.roots[0]) {
                        return Ok(Outcome::Found(model));
                    }
                    self.is_stuck = lemmas.iter().all(|lemma| self.roots.contains(lemma));
                    lemmas.iter().try_for_each(|&lemma| self.assert(lemma))?;
                    self.roots.extend(lemmas);
                }
            }
        }
        Ok(Outcome::Open)
    }

    fn is_wide(&self, term: Term) -> bool {
        matches!(self.terms.sort(term), Sort::BitVec(width) if width >= self.narrowest)
    }

    fn has_wide_operand(&self, term: Term) -> bool {
        self.terms.args(term).iter().any(|&arg| self.is_wide(arg))
    }

    fn is_uninterpreted(&self, term: Term) -> bool {
        use Op::*;
        matches!(self.terms.op(term), Apply(_) | Float(..) | SDiv | SRem)
    }

    fn assert(&mut self, formula: Term) -> Result<(), Unknown> {
        let mut blaster = std::mem::take(&mut self.blaster);
        let lit = blaster.blast(self.terms, formula, self.meter, |term| {
            let is_opaque = self.terms.is_var(term)
                || self.is_uninterpreted(term)
                || self.is_wide(term)
                || self.has_wide_operand(term);
            if is_opaque { Treatment::Opaque } else { Treatment::Circuit }
        })?;
        self.blaster = blaster;
        self.prover.require(lit);
        Ok(())
    }

    fn bits(&self, term: Term, assignment: &Assignment) -> Value {
        let known = self.blaster.value(self.terms, term, assignment);
        known.unwrap_or_else(|| Value::zero(self.terms.sort(term)))
    }

    /// The terms that the truth of the roots rests on, oldest first.
    fn relevant(&self, assignment: &Assignment) -> Vec<Term> {
        let (mut seen, mut stack) = (FxHashSet::default(), self.roots.clone());
        while let Some(term) = stack.pop() {
            if seen.insert(term) {
                let holds = |condition| self.bits(condition, assignment).is_true();
                stack.extend(deciding_operands(self.terms, term, holds));
            }
        }
        let mut relevant: Vec<Term> = seen.into_iter().collect();
        relevant.sort_unstable();
        relevant
    }

    fn fit(&self, relevant: &[Term], assignment: &Assignment) -> Result<Fit, Unknown> {
        let (t, holds) = (self.terms, |condition| self.bits(condition, assignment).is_true());
        let mut system = System::new(t, &holds);
        let outcome = self.constrain(&mut system, relevant).and_then(|()| system.simplex.solve());
        self.meter.spend(system.simplex.work * TICKS_PER_ENTRY)?;
        Ok(match outcome {
            Ok(()) => {
                let value = |(&leaf, &variable): (&Term, &usize)| {
                    (leaf, Bv::from_i128(t.width(leaf), system.simplex.value(variable)).into())
                };
                Fit::Leaves(system.leaves.iter().map(value).collect())
            }
            Err(Failure::Conflict(reasons)) => {
                let facts = reasons.into_iter().filter_map(|reason| match reason {
                    Reason::Fact(number) => Some(system.facts[number]),
                    Reason::Definition | Reason::Branch(_) => None,
                });
                Fit::Conflict(t.not(t.and_all(facts)))
            }
            Err(Failure::GaveUp) => Fit::Unknown,
        })
    }

    /// Gives the system the wide comparisons, and then the narrow ones that have to do with those.
    fn constrain(&self, system: &mut System, relevant: &[Term]) -> Result<(), Failure> {
        let t = self.terms;
        let is_condition = |term: Term| t.sort(term) == Sort::Bool;
        for &atom in relevant.iter().filter(|&&it| is_condition(it) && self.has_wide_operand(it)) {
            system.require(atom)?;
        }
        let mut involved = FxHashSet::default();
        for &term in relevant.iter().filter(|&&it| !t.is_const(it)) {
            let inherits = !self.is_uninterpreted(term)
                && t.args(term).iter().any(|arg| involved.contains(arg));
            if !is_condition(term) && (inherits || self.is_wide(term) || system.mentions(term)) {
                involved.insert(term);
            } else if inherits && !self.has_wide_operand(term) {
                system.require(term)?;
            }
        }
        Ok(())
    }

    /// The model with these values of the leaves, and a lemma for each clash between two uses of a function in it.
    fn model(
        &self,
        relevant: &[Term],
        mut values: FxHashMap<Term, Value>,
        assignment: &Assignment,
    ) -> (Model, Vec<Term>) {
        let (t, mut model, mut lemmas) = (self.terms, Model::default(), Vec::new());
        let mut uses: FxHashMap<(Op, Vec<Value>), Term> = FxHashMap::default();
        let leaves: FxHashSet<Term> = values.keys().copied().collect();
        for &term in relevant {
            let (op, args) = (t.op(term), t.args(term));
            let value_of = |term: &Term| values.get(term).cloned();
            let operands: Vec<Value> = (args.iter())
                .map(|arg| value_of(arg).unwrap_or_else(|| self.bits(*arg, assignment)))
                .collect();
            let is_free = t.is_var(term) || self.is_uninterpreted(term) || leaves.contains(&term);
            let value = value_of(&term).or_else(|| t.as_value(term)).unwrap_or_else(|| {
                if is_free || t.sort(term) == Sort::Bool {
                    self.bits(term, assignment)
                } else {
                    op.eval(&operands.iter().collect::<Vec<_>>())
                }
            });
            match op {
                Op::Var(_) => model.set(term, value.clone()),
                Op::Apply(function) => model.set_entry(function, operands.clone(), value.clone()),
                _ => {}
            }
            if is_free
                && !args.is_empty()
                && let Some(other) = uses.insert((op, operands), term)
                && values[&other] != value
            {
                let equal = args.iter().zip(t.args(other)).map(|(&a, b)| t.eq(a, b));
                lemmas.push(t.implies(t.and_all(equal), t.eq(term, other)));
            }
            values.insert(term, value);
        }
        (model, lemmas)
    }
}

/// What arithmetic says of the comparisons that the SAT solver has chosen.
enum Fit {
    Leaves(FxHashMap<Term, Value>),
    /// A lemma that rules them out.
    Conflict(Term),
    Unknown,
}

//! Reasons about wide sums and comparisons as integers, where their circuits would drown the SAT solver.
//!
//! Only conditions and narrow words become gates. As the SAT solver decides which comparisons hold, the simplex
//! method keeps words that fit them, or names some that cannot hold together.

mod fraction;
mod integers;
mod simplex;
mod solution;
mod sum;
#[cfg(test)]
mod tests;
mod words;

use lockstep_term::{Bv, Meter, Model, Op, Sort, Term, Terms, Unknown};
use rustc_hash::FxHashSet;

use crate::Outcome;

use crate::bits::{Sat, Treatment};
use simplex::Overflow;
use solution::{Solution, is_uninterpreted};
use words::{Words, linear_operands};

/// The circuits of narrower words are easy enough.
pub const NARROWEST: u32 = 25;
const TICKS_PER_TERM: u64 = 700;
const TICKS_PER_ATOM: u64 = 3000;
const CONFLICTS_PER_CALL: u64 = 200;
const MOST_SPLITS: u32 = 200;
const SPLITS_PER_TRY: u32 = 6;

pub struct Relaxation<'a> {
    terms: &'a Terms,
    meter: &'a Meter<'a>,
    narrowest: u32,
    /// The formula, then the lemmas that equal operands give equal results.
    roots: Vec<Term>,
    words: Words<'a>,
    sat: Sat<'a>,
    /// The comparisons that are tied to their operands.
    defined: FxHashSet<Term>,
    splits: u32,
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
        let mut relaxation = Relaxation {
            terms,
            meter,
            narrowest,
            roots: vec![formula],
            words: Words::new(terms),
            sat: Sat::new(meter),
            defined: FxHashSet::default(),
            splits: 0,
            is_stuck: false,
        };
        let all = terms.reachable(&[formula]);
        relaxation.is_stuck = wide_arithmetic(terms, &all, narrowest) == 0;
        if !relaxation.is_stuck {
            let products: Vec<Term> = all.into_iter().map(|it| small_factors(terms, it)).collect();
            relaxation.assert(formula)?;
            relaxation.assert(terms.and_all(products))?;
        }
        Ok(relaxation)
    }

    /// Works until the meter reads about `end`.
    pub fn run(&mut self, end: u64) -> Result<Outcome<Model>, Unknown> {
        while !self.is_stuck && self.meter.spent() < end {
            let Words { blaster, integers, .. } = &mut self.words;
            integers
                .clauses
                .drain(..)
                .try_for_each(|clause| self.sat.assert_either(&blaster.aig, clause))?;
            match self.sat.solve_in(integers, CONFLICTS_PER_CALL)? {
                Outcome::Impossible => return Ok(Outcome::Impossible),
                _ if integers.has_overflowed => self.is_stuck = true,
                Outcome::Open => {}
                Outcome::Found(()) => {
                    let Ok(atom) = integers.split(&mut blaster.aig) else {
                        self.is_stuck = true;
                        break;
                    };
                    integers.clauses.extend(atom.map(|it| [it, !it]));
                    self.splits += u32::from(atom.is_some());
                    let roots = self.roots.len();
                    // A solution that is off its strides may be near enough to be true, or to show a clash.
                    if (atom.is_none() || self.splits.is_multiple_of(SPLITS_PER_TRY))
                        && let Some(model) = self.confirm()?
                    {
                        return Ok(Outcome::Found(model));
                    }
                    self.is_stuck |=
                        self.splits > MOST_SPLITS || atom.is_none() && self.roots.len() == roots;
                }
            }
        }
        Ok(Outcome::Open)
    }

    /// The solution if it is a true one. Otherwise lemmas rule it out, or nothing more can be done.
    fn confirm(&mut self) -> Result<Option<Model>, Unknown> {
        let assignment =
            self.words.blaster.aig.assignment(|node| self.sat.value(node) == Some(true));
        let solution =
            Solution::new(self.terms, &self.words, &assignment, &self.roots, self.narrowest);
        self.meter.spend(solution.size() as u64 * TICKS_PER_TERM)?;
        let model = solution.model();
        if model.eval_bool(self.terms, self.roots[0]) {
            return Ok(Some(model));
        }
        let mut lemmas = solution.clashes();
        lemmas.retain(|lemma| !self.roots.contains(lemma));
        lemmas.iter().try_for_each(|&lemma| self.assert(lemma))?;
        self.roots.extend(lemmas);
        Ok(None)
    }

    fn is_wide(&self, term: Term) -> bool {
        matches!(self.terms.sort(term), Sort::BitVec(width) if width >= self.narrowest)
    }

    fn has_wide_operand(&self, term: Term) -> bool {
        self.terms.args(term).iter().any(|&arg| self.is_wide(arg))
    }

    fn assert(&mut self, formula: Term) -> Result<(), Unknown> {
        let mut blaster = std::mem::take(&mut self.words.blaster);
        let lit = blaster.blast(self.terms, formula, self.meter, |term| {
            let is_opaque = self.terms.is_var(term)
                || is_uninterpreted(self.terms, term)
                || self.is_wide(term)
                || self.has_wide_operand(term);
            if is_opaque { Treatment::Opaque } else { Treatment::Circuit }
        })?;
        self.words.blaster = blaster;
        let before = self.defined.len();
        self.is_stuck |= self.define_atoms(formula).is_err();
        self.meter.spend((self.defined.len() - before) as u64 * TICKS_PER_ATOM)?;
        self.sat.assert(&self.words.blaster.aig, lit)
    }

    /// Gives the integers the wide comparisons, and then the narrow ones that have to do with those.
    fn define_atoms(&mut self, formula: Term) -> Result<(), Overflow> {
        let (t, all) = (self.terms, self.terms.reachable(&[formula]));
        let is_condition = |term: Term| t.sort(term) == Sort::Bool;
        for &atom in &all {
            if is_condition(atom) && self.has_wide_operand(atom) && self.defined.insert(atom) {
                self.words.define(atom)?;
            }
        }
        let mut involved = FxHashSet::default();
        for &term in all.iter().filter(|&&it| !t.is_const(it)) {
            if is_condition(term) {
                if t.args(term).iter().any(|arg| involved.contains(arg))
                    && self.defined.insert(term)
                {
                    self.words.define(term)?;
                }
            } else if self.is_wide(term)
                || self.words.mentions(term)
                || linear_operands(t, term).iter().any(|arg| involved.contains(arg))
            {
                involved.insert(term);
            }
        }
        Ok(())
    }
}

/// How many of the terms are sums or comparisons of wide words.
fn wide_arithmetic(t: &Terms, all: &[Term], narrowest: u32) -> usize {
    let counts = |&&term: &&Term| {
        matches!(t.op(term), Op::Add | Op::Sub | Op::Ult | Op::Slt)
            && t.width(t.arg(term, 0)) >= narrowest
    };
    all.iter().filter(counts).count()
}

/// Whether the integers are likelier to settle the formula than its circuit is.
pub fn suits(t: &Terms, formula: Term) -> bool {
    const FEWEST: usize = 12;
    wide_arithmetic(t, &t.reachable(&[formula]), NARROWEST) >= FEWEST
}

/// What holds of a product, or of its overflow test, whose factors have half of its bits each.
fn small_factors(t: &Terms, term: Term) -> Term {
    let op = t.op(term);
    let [a, b] = match t.matches(term, op) {
        Some([a, b])
            if matches!(op, Op::Mul | Op::UMulOverflow | Op::SMulOverflow)
                && t.width(a) > 3
                && !t.is_const(b) =>
        {
            [a, b]
        }
        _ => return Term::TRUE,
    };
    let width = t.width(a);
    let below = |word, bits| t.ult(word, t.constant(Bv::power_of_two(width, bits)));
    let are_small = t
        .or_all([[a, b], [b, a]].map(|[x, y]| t.and(below(x, width / 2), below(y, width / 2 - 1))));
    let grows = || {
        t.and_all(
            [[a, b], [b, a]].map(|[x, y]| t.ite(t.is_zero(x), t.is_zero(term), t.ule(y, term))),
        )
    };
    t.implies(
        are_small,
        if op == Op::Mul { t.and(t.not(t.sign_bit(term)), grows()) } else { t.not(term) },
    )
}

//! Simplifies a conjunction by using each of its parts in the others.

use lockstep_term::{Args, Meter, Model, Op, Term, Terms, Unknown};
use rustc_hash::{FxHashMap, FxHashSet};

const MOST_ROUNDS: usize = 6;

/// A formula that is satisfiable exactly when the one it came from is.
#[derive(Clone)]
pub struct Simplified {
    pub formula: Term,
    /// Variables that are gone, each with the term that gives its value, in the order in which they went.
    definitions: Vec<(Term, Term)>,
}

impl Simplified {
    pub fn new(terms: &Terms, formula: Term, meter: &Meter) -> Result<Simplified, Unknown> {
        Simplified { formula, definitions: Vec::new() }.narrowed(terms, formula, meter)
    }

    /// Simplifies another formula over the remaining variables, keeping the definitions.
    pub fn narrowed(
        &self,
        terms: &Terms,
        formula: Term,
        meter: &Meter,
    ) -> Result<Simplified, Unknown> {
        let mut result = Simplified { formula, definitions: self.definitions.clone() };
        for _ in 0..MOST_ROUNDS {
            let before = result.formula;
            result.propagate(terms, meter)?;
            if result.formula == before {
                break;
            }
        }
        Ok(result)
    }

    /// Extends a model of the simplified formula to the original.
    pub fn complete(&self, terms: &Terms, mut model: Model) -> Model {
        for &(variable, definition) in self.definitions.iter().rev() {
            model.set(variable, model.eval(terms, definition));
        }
        model
    }

    /// Replaces each term whose value a conjunct gives. The conjunct stays, with only older terms replaced in it, so
    /// that no two facts can erase each other.
    fn propagate(&mut self, terms: &Terms, meter: &Meter) -> Result<(), Unknown> {
        let parts = conjuncts(terms, self.formula);
        if parts.len() < 2 {
            return Ok(());
        }
        let mut known: FxHashMap<Term, Term> = FxHashMap::default();
        let mut kept = Vec::new();
        for &part in &parts {
            let (term, value) = replacement(terms, part);
            if *known.entry(term).or_insert(value) != value {
                kept.push(part);
            }
        }
        let natural: FxHashSet<Term> =
            parts.iter().filter_map(|&part| not_negative(terms, part)).collect();
        let mut images: FxHashMap<Term, Term> = FxHashMap::default();
        let mut restated = Vec::new();
        let order = terms.reachable(&parts);
        meter.spend(order.len() as u64 * 80)?;
        for term in order {
            let image_of = |term: Term| images.get(&term).copied().unwrap_or(term);
            let old = terms.args(term);
            let args: Args = old.iter().map(|&arg| image_of(arg)).collect();
            let mut image = term;
            if matches!(terms.op(term), Op::SignExtend(_)) && natural.contains(&old[0]) {
                image = terms.zext(args[0], terms.width(term));
            } else if args != old {
                meter.spend_on_term(terms)?;
                image = terms.make(terms.op(term), &args);
            }
            if let Some(value) = known.get(&term).map(|&value| image_of(value)) {
                if terms.is_var(term) {
                    self.definitions.push((term, value))
                } else {
                    restated.push(terms.eq(image, value))
                }
                image = value;
            }
            if image != term {
                images.insert(term, image);
            }
        }
        restated.extend(kept.iter().map(|part| images.get(part).copied().unwrap_or(*part)));
        self.formula = terms.and_all(restated);
        Ok(())
    }
}

/// The term that a true conjunct lets us replace, and the literal or older term to put in its place.
fn replacement(terms: &Terms, conjunct: Term) -> (Term, Term) {
    match (terms.op(conjunct), &terms.args(conjunct)[..]) {
        (Op::Not, &[inner]) => (inner, Term::FALSE),
        (Op::Eq, &[term, literal]) if terms.is_const(literal) => (term, literal),
        (Op::Eq, &[older, newer]) if terms.is_var(newer) => (newer, older),
        _ => (conjunct, Term::TRUE),
    }
}

/// The word that a true conjunct shows not to be negative. Its two extensions are then one term.
fn not_negative(terms: &Terms, conjunct: Term) -> Option<Term> {
    let is_natural = |bound| terms.is_const(bound) && terms.sign_bit(bound) == Term::FALSE;
    match (terms.matches(conjunct, Op::Slt), terms.matches(terms.not(conjunct), Op::Slt)) {
        (Some([bound, word]), _) | (_, Some([word, bound])) if is_natural(bound) => Some(word),
        _ => None,
    }
}

/// The leaves of the tree of conjunctions at the top of a formula.
pub fn conjuncts(terms: &Terms, formula: Term) -> Vec<Term> {
    let (mut leaves, mut seen, mut stack) = (Vec::new(), FxHashSet::default(), vec![formula]);
    while let Some(term) = stack.pop() {
        if terms.op(term) == Op::And {
            stack.extend(terms.args(term).into_iter().rev().filter(|&arg| seen.insert(arg)));
        } else {
            leaves.push(term);
        }
    }
    leaves
}

/// The leaves of the tree of disjunctions at the top of a formula.
pub fn disjuncts(terms: &Terms, formula: Term) -> Vec<Term> {
    conjuncts(terms, terms.not(formula)).into_iter().map(|part| terms.not(part)).collect()
}

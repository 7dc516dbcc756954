//! Uses a conjunction's own equations and literals to simplify the rest of it.

use lockstep_term::{Budget, Op, Sort, Substitution, Term, Unknown};
use num_bigint::BigInt;
use num_traits::{One, Signed};

use super::normal::Normaliser;
use crate::arena::Arena;

const MOST_ROUNDS: usize = 12;

/// A variable that was eliminated, and its value.
pub(super) type Definition = (Term, Term);

/// A formula that is satisfiable exactly if this one is. Each new definition mentions only variables that remain or are
/// defined after it.
pub(super) fn presolve(
    t: &Arena,
    normaliser: &mut Normaliser,
    formula: Term,
    definitions: &mut Vec<Definition>,
    budget: &Budget,
) -> Result<Term, Unknown> {
    let mut formula = normaliser.normalise(t, formula);
    for _ in 0..MOST_ROUNDS {
        budget.check()?;
        let mut conjuncts = t.conjuncts(formula);
        let mut solved: Vec<Definition> = Vec::new();
        for equation in equations(t, &conjuncts) {
            let equation = solved
                .iter()
                .fold(equation, |equation, &definition| t.substitute(equation, &[definition]));
            let equation = normaliser.normalise(t, equation);
            solved.extend(solve(t, normaliser, equation));
        }
        let next = if solved.is_empty() {
            propagate(t, &conjuncts)
        } else {
            conjuncts
                .push(t.ranges(&solved.iter().map(|&(variable, _)| variable).collect::<Vec<_>>()));
            let mut resolved: Vec<Definition> = Vec::new();
            for &(variable, value) in solved.iter().rev() {
                resolved.push((variable, t.substitute(value, &resolved)));
            }
            definitions.extend(solved);
            t.substitute(t.and_all(conjuncts), &resolved)
        };
        let next = normaliser.normalise(t, next);
        if std::mem::replace(&mut formula, next) == next {
            break;
        }
    }
    Ok(formula)
}

/// The equations among the conjuncts, and those that two opposite bounds make.
fn equations(t: &Arena, conjuncts: &[Term]) -> Vec<Term> {
    let equation = |&conjunct: &Term| {
        if t.op(conjunct) == Op::Eq {
            return Some(conjunct);
        }
        let [sum, bound] = t.matches(conjunct, Op::IntLe)?;
        let below = t.int_le(sum, t.int(t.as_integer(bound)? - 1));
        conjuncts.contains(&t.not(below)).then(|| t.eq(sum, bound))
    };
    conjuncts.iter().filter_map(equation).collect()
}

fn solve(t: &Arena, normaliser: &mut Normaliser, equation: Term) -> Option<Definition> {
    let [left, right] = t.matches(equation, Op::Eq)?;
    let is_definition = |&(variable, value): &Definition| {
        t.is_var(variable) && !t.free_variables(&[value]).contains(&variable)
    };
    match t.sort(left) {
        Sort::Array { .. } => {
            [(left.max(right), left.min(right)), (left.min(right), left.max(right))]
                .into_iter()
                .find(is_definition)
        }
        Sort::Int => {
            let difference = normaliser.polynomial(t, left).minus(&normaliser.polynomial(t, right));
            let units = difference.0.iter().rev().filter(|(factors, coefficient)| {
                matches!(factors[..], [only] if t.is_var(only)) && coefficient.abs().is_one()
            });
            let isolate = |(factors, coefficient): (&Vec<Term>, &BigInt)| {
                let mut rest = difference.clone();
                rest.0.remove(factors);
                (factors[0], if coefficient.is_one() { rest.negated() } else { rest }.term(t))
            };
            units.map(isolate).find(is_definition)
        }
        _ => None,
    }
}

/// Replaces each conjunct by its truth value wherever it stands strictly inside another.
fn propagate(t: &Arena, conjuncts: &[Term]) -> Term {
    let literal = |conjunct: Term| {
        t.matches(conjunct, Op::Not).map_or((conjunct, Term::TRUE), |[atom]| (atom, Term::FALSE))
    };
    let mut known = Substitution::new(conjuncts.iter().map(|&conjunct| literal(conjunct)));
    t.and_all(conjuncts.iter().map(|&conjunct| {
        let (atom, value) = literal(conjunct);
        let args: Vec<Term> = t.args(atom).into_iter().map(|arg| known.apply(t, arg)).collect();
        let atom = if args.is_empty() { atom } else { t.make(t.op(atom), &args) };
        if value == Term::TRUE { atom } else { t.not(atom) }
    }))
}

//! Integer terms as sums of products, so that equal ones look alike.

use std::collections::BTreeMap;

use lockstep_term::{Op, Term};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};
use rustc_hash::FxHashMap;

use crate::arena::Arena;

/// A product with more monomials, or of a higher degree, is left as it is.
const MOST_MONOMIALS: usize = 48;
const HIGHEST_DEGREE: usize = 4;

/// Coefficients, none zero, by their sorted factors. The constant has no factors.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Polynomial(pub BTreeMap<Vec<Term>, BigInt>);

impl Polynomial {
    pub fn constant(number: impl Into<BigInt>) -> Self {
        Self::default().plus(&Self(BTreeMap::from([(Vec::new(), BigInt::one())])), &number.into())
    }

    /// A term that is not looked into.
    pub fn atom(t: &Arena, term: Term) -> Self {
        t.as_integer(term)
            .map_or_else(|| Self(BTreeMap::from([(vec![term], BigInt::one())])), Self::constant)
    }

    pub fn of(t: &Arena, term: Term) -> Self {
        Self::remembered(t, term, &mut FxHashMap::default())
    }

    pub fn remembered(t: &Arena, root: Term, known: &mut FxHashMap<Term, Self>) -> Self {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            let (op, args) = (t.op(term), t.args(term));
            let polynomial = match (op, args.iter().find(|arg| !known.contains_key(arg))) {
                _ if known.contains_key(&term) => None,
                (Op::IntAdd | Op::IntSub | Op::IntMul, Some(&missing)) => {
                    pending.push(missing);
                    continue;
                }
                (Op::IntAdd, _) => {
                    Some(known[&args[0]].clone().plus(&known[&args[1]], &BigInt::one()))
                }
                (Op::IntSub, _) => Some(known[&args[0]].clone().minus(&known[&args[1]])),
                (Op::IntMul, _) => {
                    known[&args[0]].times(&known[&args[1]]).or(Some(Self::atom(t, term)))
                }
                _ => Some(Self::atom(t, term)),
            };
            known.extend(polynomial.map(|polynomial| (term, polynomial)));
            pending.pop();
        }
        known[&root].clone()
    }

    /// This, plus `factor` times `other`.
    pub fn plus(mut self, other: &Self, factor: &BigInt) -> Self {
        for (monomial, coefficient) in &other.0 {
            *self.0.entry(monomial.clone()).or_default() += coefficient * factor;
        }
        self.0.retain(|_, coefficient| !coefficient.is_zero());
        self
    }

    pub fn minus(self, other: &Self) -> Self {
        self.plus(other, &-BigInt::one())
    }

    pub fn negated(&self) -> Self {
        Self::default().minus(self)
    }

    pub fn degree(&self) -> usize {
        self.0.keys().map(Vec::len).max().unwrap_or_default()
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        let is_scaling = self.degree().min(other.degree()) == 0;
        if !is_scaling
            && (self.0.len() * other.0.len() > MOST_MONOMIALS
                || self.degree() + other.degree() > HIGHEST_DEGREE)
        {
            return None;
        }
        Some(self.0.iter().fold(Self::default(), |sum, (factors, coefficient)| {
            let shifted = other.0.iter().map(|(others, coefficient)| {
                let mut all = [&factors[..], others].concat();
                all.sort();
                (all, coefficient.clone())
            });
            sum.plus(&Self(shifted.collect()), coefficient)
        }))
    }

    /// Removes the constant and returns it.
    pub fn take_constant(&mut self) -> BigInt {
        self.0.remove(&Vec::new()).unwrap_or_default()
    }

    /// Divides by the greatest common divisor, signed so as to make the first coefficient positive, and returns that.
    pub fn make_primitive(&mut self) -> BigInt {
        let divisor =
            self.0.values().fold(BigInt::zero(), |divisor, coefficient| divisor.gcd(coefficient));
        let divisor = if self.0.values().next().is_some_and(Signed::is_negative) {
            -divisor
        } else {
            divisor
        };
        self.0.values_mut().for_each(|coefficient| *coefficient /= &divisor);
        divisor
    }

    /// The monomials with positive coefficients, and the negation of the others.
    pub fn sides(&self) -> [Self; 2] {
        let (positive, negative) =
            self.0.clone().into_iter().partition(|(_, coefficient)| coefficient.is_positive());
        [Self(positive), Self(negative).negated()]
    }

    pub fn term(&self, t: &Arena) -> Term {
        let sum = |side: Self| {
            let products = side.0.into_iter().rev().filter_map(|(factors, coefficient)| {
                let scale =
                    (!coefficient.is_one() || factors.is_empty()).then(|| t.int(coefficient));
                factors.into_iter().chain(scale).reduce(|a, b| t.int_mul(a, b))
            });
            products.reduce(|a, b| t.int_add(a, b))
        };
        match self.sides().map(sum) {
            [positive, None] => positive.unwrap_or(t.int(0)),
            [positive, Some(negative)] => t.int_sub(positive.unwrap_or(t.int(0)), negative),
        }
    }
}

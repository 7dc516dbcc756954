//! Polynomial normal forms of sums, products and equations.
//!
//! The normal form is a second key for hash-consing: terms with equal polynomials are one term. That term keeps the
//! shape in which it was first built, because expanding it would destroy sharing, unless something cancels.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::polynomial::{Monomial, Polynomial};
use crate::{Bv, Op, Term, Terms};

#[derive(Clone, Default)]
pub(crate) struct NormalForms {
    /// A term without an entry is a literal or an atom.
    of_term: FxHashMap<Term, Arc<Polynomial>>,
    terms: FxHashMap<Arc<Polynomial>, Term>,
    /// The term which says that the polynomial is zero.
    equations: FxHashMap<Polynomial, Term>,
}

impl Terms {
    fn polynomial(&self, term: Term) -> Arc<Polynomial> {
        let known = self.normal_forms.borrow().of_term.get(&term).cloned();
        known.unwrap_or_else(|| {
            Arc::new(
                self.as_const(term)
                    .map_or_else(|| Polynomial::atom(term, self.width(term)), Polynomial::constant),
            )
        })
    }

    pub(super) fn is_polynomial(&self, term: Term) -> bool {
        self.normal_forms.borrow().of_term.contains_key(&term)
    }

    /// The one term for a sum, difference, product, complement or left shift.
    pub(super) fn normalise_ring(&self, op: Op, args: &[Term]) -> Option<Term> {
        let width = self.width(args[0]);
        let (a, b) = match op {
            Op::BvNot => (self.ones(width), args[0]),
            Op::Shl => (args[0], self.shl(self.bv(width, 1), args[1])),
            _ => (args[0], args[1]),
        };
        let (a, b) = (self.polynomial(a), self.polynomial(b));
        let result = match op {
            Op::Add => a.add(&b),
            Op::Sub | Op::BvNot => a.sub(&b),
            _ => a.mul(&b),
        }?;
        let simple = result.monomials.len() <= 1 && result.is_linear();
        // The distances between two addresses, whatever their offsets, should all be one subtraction and a constant.
        let distance = op == Op::Sub && result.monomials.len() <= 3 && result.is_linear();
        if simple || distance || result.lost_atom_of([&a, &b]) {
            return Some(self.build(result));
        }
        Some(self.term_for(result, |_| self.intern(op, args)))
    }

    /// The term already known for the polynomial, or else the new one, which is remembered.
    fn term_for(&self, polynomial: Polynomial, create: impl FnOnce(&Polynomial) -> Term) -> Term {
        if let Some(&known) = self.normal_forms.borrow().terms.get(&polynomial) {
            return known;
        }
        let term = create(&polynomial);
        let (mut forms, polynomial) = (self.normal_forms.borrow_mut(), Arc::new(polynomial));
        forms.of_term.insert(term, polynomial.clone());
        forms.terms.insert(polynomial, term);
        term
    }

    /// Spells a polynomial out, one monomial at a time, with the constant outermost.
    fn build(&self, polynomial: Polynomial) -> Term {
        let zero = Bv::zero(polynomial.constant.width());
        match &polynomial.monomials[..] {
            [] => return self.constant(polynomial.constant),
            [(atom, factor)]
                if atom.len() == 1 && factor.is_one() && polynomial.constant == zero =>
            {
                return atom[0];
            }
            _ => {}
        }
        self.term_for(polynomial, |Polynomial { monomials, constant }| {
            let sum = |monomials: &[(Monomial, Bv)]| {
                self.build(Polynomial { monomials: monomials.to_vec(), constant: zero.clone() })
            };
            let negated =
                |(monomial, factor): &(Monomial, Bv)| sum(&[(monomial.clone(), factor.neg())]);
            let subtracts = |factor: &Bv| factor.is_negative() && !factor.neg().is_negative();
            let opposite = Polynomial { monomials: monomials.clone(), constant: zero.clone() }
                .scaled(&Bv::ones(zero.width()));
            let opposite = self.normal_forms.borrow().terms.get(&opposite).copied();
            match &monomials[..] {
                // y - x => 0 - (x - y), where that exists
                [_, _, ..] if let Some(opposite) = opposite.filter(|_| constant.is_zero()) => {
                    self.intern(Op::Sub, &[self.zero(zero.width()), opposite])
                }
                [only] if only.1.is_ones() && constant.is_ones() && zero.width() > 1 => {
                    self.intern(Op::BvNot, &[negated(only)])
                }
                [only] if subtracts(&only.1) => {
                    self.intern(Op::Sub, &[self.constant(constant.clone()), negated(only)])
                }
                _ if !constant.is_zero() => {
                    self.intern(Op::Add, &[sum(monomials), self.constant(constant.clone())])
                }
                [(monomial, factor)] if factor.is_one() => {
                    let (rest, last) = monomial.split_at(monomial.len() - 1);
                    self.product(sum(&[(Monomial::from_slice(rest), factor.clone())]), last[0])
                }
                [(monomial, factor)] => {
                    let unit = sum(&[(monomial.clone(), Bv::one(zero.width()))]);
                    self.intern(Op::Mul, &[unit, self.constant(factor.clone())])
                }
                _ => {
                    let position = monomials.iter().rposition(|(_, factor)| subtracts(factor));
                    let mut rest = monomials.clone();
                    let last = rest.remove(position.unwrap_or(monomials.len() - 1));
                    match position {
                        Some(_) => self.intern(Op::Sub, &[sum(&rest), negated(&last)]),
                        None => self.intern(Op::Add, &[sum(&rest), sum(&[last])]),
                    }
                }
            }
        })
    }

    /// x * (1 << n) is spelt x << n.
    fn product(&self, a: Term, b: Term) -> Term {
        let exponent =
            |term| self.matches(term, Op::Shl).filter(|&[one, _]| self.as_u64(one) == Some(1));
        match (exponent(a), exponent(b)) {
            (_, Some([_, amount])) => self.intern(Op::Shl, &[a, amount]),
            (Some([_, amount]), _) => self.intern(Op::Shl, &[b, amount]),
            _ => self.intern(Op::Mul, &[a, b]),
        }
    }

    /// The one term for an equation in which at least one side is a polynomial.
    pub(super) fn normalise_equation(&self, a: Term, b: Term) -> Option<Term> {
        let (left, right) = (self.polynomial(a), self.polynomial(b));
        let mut difference = left.sub(&right)?;
        let width = self.width(a);
        let Some((_, leading)) = difference.monomials.first() else {
            return Some(self.bool(difference.constant.is_zero()));
        };
        // 4x + 8y = 2 => false
        let even = difference.monomials.iter().map(|(_, factor)| factor.trailing_zeros()).min()?;
        if difference.constant.trailing_zeros() < even {
            return Some(Term::FALSE);
        }
        // 3x = k => x = k / 3, and otherwise the first coefficient is made positive.
        if let Some(inverse) = leading.inverse().filter(|_| difference.monomials.len() == 1) {
            difference = difference.scaled(&inverse);
        } else if leading.is_negative() {
            difference = difference.scaled(&Bv::ones(width));
        }
        if let Some(&known) = self.normal_forms.borrow().equations.get(&difference) {
            return Some(known);
        }
        let cancelled = difference.monomials.len() < left.monomials.len() + right.monomials.len();
        let short = difference.monomials.len() <= 3 && difference.is_linear();
        let equation = if cancelled || short {
            self.build_equation(&difference)
        } else {
            self.intern(Op::Eq, &[a, b])
        };
        self.normal_forms.borrow_mut().equations.insert(difference, equation);
        Some(equation)
    }

    /// x - y = 0 is spelt x = y. With another constant the difference stays, so that all offsets share it.
    fn build_equation(&self, difference: &Polynomial) -> Term {
        let zero = Bv::zero(difference.constant.width());
        let side = |monomials| self.build(Polynomial { monomials, constant: zero.clone() });
        let [a, b] = if difference.constant.is_zero() {
            let moves =
                |(_, factor): &(Monomial, Bv)| factor.is_negative() && !factor.neg().is_negative();
            let (moved, kept): (Vec<_>, Vec<_>) =
                difference.monomials.iter().cloned().partition(moves);
            [
                side(kept),
                side(
                    moved.into_iter().map(|(monomial, factor)| (monomial, factor.neg())).collect(),
                ),
            ]
        } else {
            [side(difference.monomials.clone()), self.constant(difference.constant.neg())]
        };
        if self.is_polynomial(a) || self.is_polynomial(b) {
            self.intern(Op::Eq, &[a, b])
        } else {
            self.eq(a, b)
        }
    }
}

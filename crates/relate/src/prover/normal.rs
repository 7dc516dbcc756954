//! A normal form in which most steps of an induction fold to true or false.

use lockstep_term::{Op, Sort, Term};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};
use rustc_hash::FxHashMap;

use crate::arena::Arena;
use crate::polynomial::Polynomial;

/// How many cases deep a comparison is split on the conditions in it.
const DEEPEST_SPLIT: u32 = 4;

#[derive(Default)]
pub(super) struct Normaliser {
    normal: FxHashMap<Term, Term>,
    polynomials: FxHashMap<Term, Polynomial>,
}

impl Normaliser {
    pub fn normalise(&mut self, t: &Arena, root: Term) -> Term {
        let mut normal = std::mem::take(&mut self.normal);
        t.fill(root, &mut normal, |term, node, normal| {
            let args: Vec<Term> = node.args.iter().map(|arg| normal[arg]).collect();
            if args.is_empty() { term } else { self.rebuild(t, node.op, &args) }
        });
        self.normal = normal;
        self.normal[&root]
    }

    pub fn polynomial(&mut self, t: &Arena, term: Term) -> Polynomial {
        Polynomial::remembered(t, term, &mut self.polynomials)
    }

    fn rebuild(&mut self, t: &Arena, op: Op, args: &[Term]) -> Term {
        match op {
            Op::IntAdd | Op::IntSub | Op::IntMul => self.polynomial(t, t.make(op, args)).term(t),
            Op::IntLe | Op::Eq if t.sort(args[0]) == Sort::Int => {
                let difference = self.polynomial(t, args[0]).minus(&self.polynomial(t, args[1]));
                self.compare(t, op, difference, DEEPEST_SPLIT)
            }
            Op::IntDiv | Op::IntMod => match t.as_integer(args[1]).filter(Signed::is_positive) {
                Some(divisor) => self.divide(t, op, args[0], &divisor),
                None => t.make(op, args),
            },
            _ => t.make(op, args),
        }
    }

    /// Takes the multiples of the divisor out of the dividend.
    fn divide(&mut self, t: &Arena, op: Op, dividend: Term, divisor: &BigInt) -> Term {
        let mut dividend = self.polynomial(t, dividend);
        if op == Op::IntMod {
            dividend = self.congruent(t, dividend, divisor);
        }
        let (whole, rest) = dividend
            .0
            .into_iter()
            .partition(|(_, coefficient)| coefficient.is_multiple_of(divisor));
        let (mut whole, rest) = (Polynomial(whole), Polynomial(rest).term(t));
        if op == Op::IntMod {
            return t.int_mod(rest, t.int(divisor.clone()));
        }
        whole.0.values_mut().for_each(|coefficient| *coefficient /= divisor);
        let inner = t
            .matches(rest, Op::IntDiv)
            .and_then(|[a, b]| Some((a, t.as_integer(b).filter(Signed::is_positive)?)));
        let (rest, divisor) =
            inner.map_or((rest, divisor.clone()), |(rest, first)| (rest, first * divisor));
        whole.plus(&Polynomial::atom(t, t.int_div(rest, t.int(divisor))), &BigInt::one()).term(t)
    }

    /// Drops the wrapping of summands where it makes no difference modulo `modulus`.
    fn congruent(&mut self, t: &Arena, polynomial: Polynomial, modulus: &BigInt) -> Polynomial {
        let mut result = Polynomial::default();
        for (factors, coefficient) in polynomial.0 {
            let unwrapped = match factors[..] {
                [only] => self.unwrapped(t, only, modulus),
                _ => None,
            };
            result = result.plus(
                &unwrapped.unwrap_or(Polynomial([(factors, BigInt::one())].into())),
                &coefficient,
            );
        }
        result
    }

    fn unwrapped(&mut self, t: &Arena, term: Term, modulus: &BigInt) -> Option<Polynomial> {
        if let Some([inner, by]) = t.matches(term, Op::IntMod) {
            return t
                .as_integer(by)
                .filter(|by| by.is_positive() && by.is_multiple_of(modulus))
                .map(|_| self.polynomial(t, inner));
        }
        let [_, a, b] = t.matches(term, Op::Ite)?;
        let first = self.polynomial(t, a);
        let gap = first.clone().minus(&self.polynomial(t, b));
        gap.0.values().all(|coefficient| coefficient.is_multiple_of(modulus)).then_some(first)
    }

    /// That the polynomial is at most zero, or zero.
    fn compare(&mut self, t: &Arena, op: Op, mut polynomial: Polynomial, depth: u32) -> Term {
        let choices = polynomial.0.keys().flatten().filter(|&&factor| t.op(factor) == Op::Ite);
        if let Some(condition) = choices.max().filter(|_| depth > 0).map(|&choice| t.arg(choice, 0))
            && let [Some(then), Some(otherwise)] =
                [1, 2].map(|branch| self.case(t, &polynomial, condition, branch))
        {
            return t.ite(
                condition,
                self.compare(t, op, then, depth - 1),
                self.compare(t, op, otherwise, depth - 1),
            );
        }
        let bound = -polynomial.take_constant();
        if polynomial.0.is_empty() {
            return t.bool(if op == Op::Eq { bound.is_zero() } else { !bound.is_negative() });
        }
        let divisor = polynomial.make_primitive();
        let sum = polynomial.term(t);
        match op {
            Op::Eq if bound.is_multiple_of(&divisor) => t.eq(sum, t.int(bound / divisor)),
            Op::Eq => Term::FALSE,
            _ if divisor.is_positive() => t.int_le(sum, t.int(bound.div_floor(&divisor))),
            _ => t.not(t.int_le(sum, t.int(bound.div_ceil(&divisor) - 1))),
        }
    }

    /// The polynomial with each choice on `condition` replaced by its operand at `branch`.
    fn case(
        &mut self,
        t: &Arena,
        polynomial: &Polynomial,
        condition: Term,
        branch: usize,
    ) -> Option<Polynomial> {
        let mut sum = Polynomial::default();
        for (factors, coefficient) in &polynomial.0 {
            let mut product = Polynomial::constant(1);
            for &factor in factors {
                let is_decided = t.op(factor) == Op::Ite && t.arg(factor, 0) == condition;
                let value = if is_decided {
                    self.polynomial(t, t.arg(factor, branch))
                } else {
                    Polynomial::atom(t, factor)
                };
                product = product.times(&value)?;
            }
            sum = sum.plus(&product, coefficient);
        }
        Some(sum)
    }
}

//! Float sums and products as polynomials.

use std::collections::BTreeMap;

use lockstep_ir::FastMath;
use lockstep_term::{FloatFormat, Term, Terms};
use rustc_hash::FxHashMap;

use crate::cuts::Cuts;
use crate::value::Lane;

const MOST_MONOMIALS: usize = 64;

const GREATEST_DEGREE: usize = 64;

/// By the sorted factors of each monomial, its coefficient as a float constant.
pub(crate) type Polynomial = BTreeMap<Vec<Term>, Term>;

#[derive(Default)]
pub struct Regroupings {
    /// By the number that an operation gives.
    polynomials: FxHashMap<(FloatFormat, Term), Known>,
    /// The numbers that some operation gives without leave to regroup.
    pub(crate) fixed: rustc_hash::FxHashSet<Term>,
    /// In order.
    results: FxHashMap<(FloatFormat, Polynomial), Vec<Outcome>>,
}

#[derive(Clone)]
pub(crate) struct Known {
    pub polynomial: Polynomial,
    /// Its last operation lets the sign of a zero change.
    pub frees_zeros: bool,
    /// Some operation in it does.
    pub has_freed_zeros: bool,
    /// What each operation in it allows, if there is one.
    pub flags: Option<FastMath>,
    /// The numbers that its operations give.
    pub steps: Vec<Term>,
    /// Those that it starts from, even if they cancel.
    pub leaves: Vec<Term>,
}

#[derive(Clone)]
pub(crate) struct Outcome {
    pub leaves: Vec<Term>,
    pub steps: Vec<Term>,
    pub lane: Lane,
    pub cuts: Cuts,
    pub has_freed_zeros: bool,
}

impl Regroupings {
    pub(crate) fn of(
        &self,
        t: &Terms,
        format: FloatFormat,
        number: Term,
        needs_zeros: bool,
    ) -> Known {
        let polynomial = match self
            .polynomials
            .get(&(format, number))
            .filter(|it| (it.frees_zeros || !needs_zeros) && !self.fixed.contains(&number))
        {
            Some(known) => return known.clone(),
            None if t.is_const(number) => [(Vec::new(), number)].into(),
            None => [(vec![number], t.constant(format.power_of_two(0)))].into(),
        };
        Known {
            polynomial,
            frees_zeros: false,
            has_freed_zeros: false,
            flags: None,
            steps: Vec::new(),
            leaves: Vec::from_iter((!t.is_const(number)).then_some(number)),
        }
    }

    pub(crate) fn results(&self, format: FloatFormat, polynomial: &Polynomial) -> &[Outcome] {
        self.results.get(&(format, polynomial.clone())).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn record(&mut self, format: FloatFormat, mut known: Known, lane: Lane, cuts: Cuts) {
        // One number may come of several operations, and a later use may be of any.
        if let Some(other) =
            self.polynomials.get(&(format, lane.loose_number)).and_then(|it| it.flags)
        {
            known.flags = known.flags.map(|own| own.intersect(other));
        }
        let outcome = Outcome {
            lane,
            cuts,
            has_freed_zeros: known.has_freed_zeros,
            steps: known.steps.clone(),
            leaves: known.leaves.clone(),
        };
        self.results.entry((format, known.polynomial.clone())).or_default().push(outcome);
        // A product with no monomials would lose its other factor, which may be infinite.
        if !known.polynomial.is_empty() {
            self.polynomials.insert((format, lane.loose_number), known);
        }
    }
}

/// Computes coefficients.
pub(crate) struct Ring<'t> {
    pub t: &'t Terms,
    pub format: FloatFormat,
    /// No result so far was rounded.
    pub is_exact: bool,
}

impl Ring<'_> {
    fn add(&mut self, a: Term, b: Term) -> Term {
        let Ring { t, format, .. } = *self;
        let sum = t.fadd(format, a, b);
        let gives_back =
            |taken, left| t.float_eq(format, t.fsub(format, sum, taken), left) == Term::TRUE;
        self.is_exact &= gives_back(a, b) && gives_back(b, a);
        sum
    }

    pub fn multiply(&mut self, left: &Polynomial, right: &Polynomial) -> Option<Polynomial> {
        let Ring { t, format, .. } = *self;
        let is_zero = |it| t.float_is_zero(format, it) == Term::TRUE;
        let mut products = Vec::new();
        for ((first, &a), (second, &b)) in
            left.iter().flat_map(|a| right.iter().map(move |b| (a, b)))
        {
            let product = t.fmul(format, a, b);
            let underflows =
                is_zero(product) || t.float_is_subnormal(format, product) == Term::TRUE;
            self.is_exact &= is_zero(a)
                || is_zero(b)
                || (!underflows && is_zero(t.fma(format, a, b, t.fneg(product))));
            products.push(([&first[..], second].concat(), product));
        }
        self.gather(products.into_iter())
    }

    /// `None` if it is too large, or a coefficient is no longer an ordinary number.
    pub fn gather(
        &mut self,
        monomials: impl Iterator<Item = (Vec<Term>, Term)>,
    ) -> Option<Polynomial> {
        let Ring { t, format, .. } = *self;
        let mut sum = Polynomial::new();
        for (mut factors, coefficient) in monomials {
            factors.sort_unstable();
            sum.entry(factors)
                .and_modify(|known| *known = self.add(*known, coefficient))
                .or_insert(coefficient);
        }
        // A variable that cancels may be infinite or a NaN, so it stays with its coefficient of zero.
        let is_ordinary = |&it: &Term| {
            t.or(t.float_is_nan(format, it), t.float_is_inf(format, it)) == Term::FALSE
        };
        let is_small =
            sum.len() <= MOST_MONOMIALS && sum.keys().all(|it| it.len() <= GREATEST_DEGREE);
        (is_small && sum.values().all(is_ordinary)).then_some(sum)
    }
}

//! Float sums and products as polynomials.

use std::collections::BTreeMap;

use lockstep_term::{FloatFormat, Term, Terms};
use rustc_hash::FxHashMap;

use crate::value::Lane;

const MOST_MONOMIALS: usize = 64;

const GREATEST_DEGREE: usize = 64;

/// By the sorted factors of each monomial, its coefficient as a float constant.
pub(crate) type Polynomial = BTreeMap<Vec<Term>, Term>;

#[derive(Default)]
pub struct Regroupings {
    /// By the number that an operation gives, and whether it lets the sign of a zero change.
    pub(crate) polynomials: FxHashMap<Term, (Polynomial, bool)>,
    /// The results in order, each with its epoch.
    pub(crate) results: BTreeMap<Polynomial, Vec<(Lane, u32)>>,
}

impl Regroupings {
    pub(crate) fn of(
        &self,
        t: &Terms,
        format: FloatFormat,
        number: Term,
        needs_zeros: bool,
    ) -> Polynomial {
        match self.polynomials.get(&number).filter(|it| it.1 || !needs_zeros) {
            Some((known, _)) => known.clone(),
            None if t.is_const(number) => [(Vec::new(), number)].into(),
            None => [(vec![number], t.constant(format.power_of_two(0)))].into(),
        }
    }
}

/// `None` if it is too large, or a coefficient is no longer an ordinary number.
pub(crate) fn gather(
    t: &Terms,
    format: FloatFormat,
    monomials: impl Iterator<Item = (Vec<Term>, Term)>,
) -> Option<Polynomial> {
    let mut sum = Polynomial::new();
    for (mut factors, coefficient) in monomials {
        factors.sort_unstable();
        sum.entry(factors)
            .and_modify(|known| *known = t.fadd(format, *known, coefficient))
            .or_insert(coefficient);
    }
    // A variable that cancels may be infinite or a NaN, so it stays with its coefficient of zero.
    let is_ordinary =
        |&it: &Term| t.or(t.float_is_nan(format, it), t.float_is_inf(format, it)) == Term::FALSE;
    let is_small = sum.len() <= MOST_MONOMIALS && sum.keys().all(|it| it.len() <= GREATEST_DEGREE);
    (is_small && sum.values().all(is_ordinary)).then_some(sum)
}

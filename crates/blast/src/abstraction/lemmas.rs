//! Cheap facts about costly operators, which often spare a proof their circuits.

use lockstep_term::{Op, Term, Terms};

use super::relations::Use;
use crate::lower::absolute;

/// Facts about one multiplication, division or overflow test.
///
/// `opaque` gives a variable that stands for a term. A fact about the term itself would often be rewritten to `true`.
pub fn facts(
    t: &Terms,
    Use { op, a, b, result: term }: Use,
    opaque: &mut dyn FnMut(Term) -> Term,
) -> Term {
    let range = t.bounds(term).map_or(Term::TRUE, |bounds| {
        let result = opaque(term);
        t.and(
            t.ule(t.bv(bounds.width, bounds.umin), result),
            t.ule(result, t.bv(bounds.width, bounds.umax)),
        )
    });
    let particular = match op {
        Op::Mul => t.and(product(t, a, b, opaque(term)), product(t, b, a, opaque(term))),
        Op::UDiv | Op::URem => division(t, a, b, opaque(t.udiv(a, b)), opaque(t.urem(a, b))),
        Op::UMulOverflow => unsigned_overflow(t, a, b, opaque(t.mul(a, b)), term),
        _ => signed_overflow(t, a, b, term),
    };
    t.and(range, particular)
}

fn is_power_of_two(t: &Terms, a: Term) -> Term {
    t.and(t.not(t.is_zero(a)), t.is_zero(t.bv_and(a, t.add(a, t.ones(t.width(a))))))
}

fn product(t: &Terms, a: Term, b: Term, result: Term) -> Term {
    let width = t.width(a);
    // The bits up to and including the lowest one.
    let lowest = |x: Term| t.bv_xor(x, t.add(x, t.ones(width)));
    t.and_all([
        t.implies(t.is_zero(a), t.is_zero(result)),
        t.implies(t.eq(a, t.bv(width, 1)), t.eq(result, b)),
        t.implies(t.eq(a, t.ones(width)), t.eq(result, t.neg(b))),
        t.ite(t.bit(a, 0), t.eq(lowest(result), lowest(b)), t.is_zero(t.bv_and(result, lowest(b)))),
    ])
}

fn division(t: &Terms, a: Term, b: Term, quotient: Term, remainder: Term) -> Term {
    let width = t.width(a);
    let one = t.bv(width, 1);
    let is = |q: Term, r: Term| t.and(t.eq(quotient, q), t.eq(remainder, r));
    let by_nonzero = t.and_all([
        t.ult(remainder, b),
        t.ite(
            t.ult(a, b),
            is(t.zero(width), a),
            t.and(t.not(t.is_zero(quotient)), t.ule(remainder, t.sub(a, b))),
        ),
        t.implies(t.ule(b, a), t.eq(t.ult(t.sub(a, b), b), t.eq(quotient, one))),
        t.implies(t.eq(quotient, one), t.eq(remainder, t.sub(a, b))),
        t.ite(t.eq(b, one), t.eq(quotient, a), t.ule(quotient, t.lshr(a, one))),
        t.implies(is_power_of_two(t, b), t.eq(remainder, t.bv_and(a, t.sub(b, one)))),
    ]);
    t.ite(t.is_zero(b), is(t.ones(width), a), by_nonzero)
}

/// Whether set bits `i` of `a` and `j` of `b` exist with `i + j >= total`.
fn lengths_reach(t: &Terms, a: Term, b: Term, total: u32) -> Term {
    let width = t.width(a);
    let mut any_from = vec![Term::FALSE; width as usize + 1];
    (0..width)
        .rev()
        .for_each(|j| any_from[j as usize] = t.or(any_from[j as usize + 1], t.bit(b, j)));
    t.or_all((0..width).map(|i| {
        let j = total.saturating_sub(i);
        t.and(t.bit(a, i), any_from[j as usize])
    }))
}

fn unsigned_overflow(t: &Terms, a: Term, b: Term, result: Term, overflows: Term) -> Term {
    let width = t.width(a);
    let grows = t.or_all([t.is_zero(a), t.is_zero(b), t.and(t.ule(a, result), t.ule(b, result))]);
    let near = lengths_reach(t, a, b, width - 1);
    let exact = t.and_all([
        grows,
        t.not(lengths_reach(t, a, b, width)),
        t.implies(near, t.sign_bit(result)),
    ]);
    let one = t.bv(width, 1);
    t.ite(overflows, t.and_all([near, t.ne(a, one), t.ne(b, one)]), exact)
}

fn signed_overflow(t: &Terms, a: Term, b: Term, overflows: Term) -> Term {
    let (x, y, result) = (absolute(t, a), absolute(t, b), t.mul(a, b));
    let negative = t.xor(t.sign_bit(a), t.sign_bit(b));
    let right_sign = t.or_all([t.is_zero(a), t.is_zero(b), t.eq(t.sign_bit(result), negative)]);
    t.and_all([
        t.eq(overflows, t.or(t.umul_overflow(x, y), t.not(right_sign))),
        t.eq(t.mul(x, y), t.ite(negative, t.neg(result), result)),
        unsigned_overflow(t, x, y, t.mul(x, y), t.umul_overflow(x, y)),
    ])
}

//! Facts that relate two multiplications, divisions or overflow tests, which circuits make very hard to see.

use lockstep_term::{Op, Term, Terms};

use crate::lower::absolute;

/// An operator with its operands and result.
#[derive(Clone, Copy)]
pub struct Use {
    pub op: Op,
    pub a: Term,
    pub b: Term,
    pub result: Term,
}

impl Use {
    pub fn of(t: &Terms, term: Term) -> Use {
        Use { op: t.op(term), a: t.arg(term, 0), b: t.arg(term, 1), result: term }
    }

    /// Both orders of the operands, where the order makes no difference.
    fn orders(self) -> impl Iterator<Item = Use> + Clone {
        std::iter::once(self).chain(self.op.is_commutative().then_some(Use {
            a: self.b,
            b: self.a,
            ..self
        }))
    }

    /// A signed overflow test as an unsigned one of the magnitudes. The lemmas for the former tie the two together.
    fn unsigned(self, t: &Terms) -> Use {
        if self.op == Op::UMulOverflow {
            return self;
        }
        let (a, b) = (absolute(t, self.a), absolute(t, self.b));
        Use { op: Op::UMulOverflow, a, b, result: t.umul_overflow(a, b) }
    }
}

/// All that is known of the pair, in this order.
pub fn relation(t: &Terms, x: Use, y: Use) -> Term {
    use Op::*;
    let (wide, narrow) = (t.width(x.a), t.width(y.a));
    t.and_all(y.orders().map(|y| match (x.op, y.op) {
        (Mul, Mul) if wide >= narrow => products(t, x, y),
        (Mul, UMulOverflow | SMulOverflow) if wide > narrow => widened(t, x, y),
        (UDiv, UDiv) | (URem, URem) if wide >= narrow => divisions(t, x, y),
        (UDiv | URem, UMulOverflow | SMulOverflow) if wide == narrow => {
            division_undoes(t, x, y.unsigned(t))
        }
        (UMulOverflow | SMulOverflow, UMulOverflow | SMulOverflow) if wide == narrow => {
            monotone(t, x.unsigned(t), y.unsigned(t))
        }
        _ => Term::TRUE,
    }))
}

/// Signs and high bits of factors carry over to the product, and an odd factor cancels.
fn products(t: &Terms, x: Use, y: Use) -> Term {
    let [a, b, result] = [x.a, x.b, x.result].map(|term| t.trunc(term, t.width(y.a)));
    let same = |p: Term, q: Term| [t.eq(p, q), t.eq(p, t.neg(q))];
    let ([a_kept, a_negated], [b_kept, b_negated]) = (same(a, y.a), same(b, y.b));
    let [kept, negated] = same(result, y.result);
    t.and_all([
        t.implies(t.or(t.and(a_kept, b_kept), t.and(a_negated, b_negated)), kept),
        t.implies(t.or(t.and(a_kept, b_negated), t.and(a_negated, b_kept)), negated),
        t.implies(t.and_all([kept, a_kept, t.bit(a, 0)]), b_kept),
        t.implies(t.and_all([kept, b_kept, t.bit(b, 0)]), a_kept),
    ])
}

/// A product of extended factors fits the narrow type if there is no overflow, and with twice the bits, only then.
fn widened(t: &Terms, x: Use, y: Use) -> Term {
    let (wide, narrow) = (t.width(x.a), t.width(y.a));
    let extend =
        |term: Term| if y.op == Op::SMulOverflow { t.sext(term, wide) } else { t.zext(term, wide) };
    let fits = t.eq(x.result, extend(t.trunc(x.result, narrow)));
    let claim = if wide >= 2 * narrow { t.ne(y.result, fits) } else { t.or(y.result, fits) };
    t.implies(t.and(t.eq(x.a, extend(y.a)), t.eq(x.b, extend(y.b))), claim)
}

/// The width makes no difference, and a quotient grows with the dividend and shrinks with the divisor.
fn divisions(t: &Terms, x: Use, y: Use) -> Term {
    let [a, b, result] = [y.a, y.b, y.result].map(|term| t.zext(term, t.width(x.a)));
    let claim = if x.op == Op::URem {
        t.implies(t.and(t.eq(x.a, a), t.eq(x.b, b)), t.eq(x.result, result))
    } else {
        let smaller = t.implies(t.and(t.ule(x.a, a), t.ule(b, x.b)), t.ule(x.result, result));
        t.and(smaller, t.implies(t.and(t.ule(a, x.a), t.ule(x.b, b)), t.ule(result, x.result)))
    };
    t.or(t.is_zero(b), claim)
}

/// The quotient is the greatest factor whose product with the divisor is at most the dividend.
fn division_undoes(t: &Terms, x: Use, y: Use) -> Term {
    let product = t.mul(y.a, y.b);
    let at_most = t.and(t.not(y.result), t.ule(product, x.a));
    let greatest = t.and(at_most, t.ult(t.sub(x.a, product), x.b));
    let claim = if x.op == Op::UDiv {
        t.and(t.eq(at_most, t.ule(y.a, x.result)), t.eq(greatest, t.eq(y.a, x.result)))
    } else {
        t.implies(greatest, t.eq(x.result, t.sub(x.a, product)))
    };
    t.implies(t.and(t.eq(x.b, y.b), t.not(t.is_zero(x.b))), claim)
}

/// Smaller factors have a smaller product.
fn monotone(t: &Terms, x: Use, y: Use) -> Term {
    let (small, large) = (t.mul(x.a, x.b), t.mul(y.a, y.b));
    let equal = t.or(t.is_zero(large), t.and(t.eq(x.a, y.a), t.eq(x.b, y.b)));
    let claim = t.and(t.not(x.result), t.ite(equal, t.eq(small, large), t.ult(small, large)));
    t.implies(t.and_all([t.ule(x.a, y.a), t.ule(x.b, y.b), t.not(y.result)]), claim)
}

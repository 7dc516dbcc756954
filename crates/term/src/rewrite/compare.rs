//! Rules for equality and order.

use crate::{Bv, Op, Sort, Term, Terms};

impl Terms {
    pub(super) fn rewrite_eq(&self, a: Term, b: Term) -> Option<Term> {
        match self.sort(a) {
            Sort::Bool => self.rewrite_equivalence(a, b),
            Sort::BitVec(_)
                if self.bounds(a).zip(self.bounds(b)).is_some_and(|(a, b)| a.excludes(&b)) =>
            {
                Some(Term::FALSE)
            }
            Sort::BitVec(_) if self.is_polynomial(a) || self.is_polynomial(b) => {
                self.normalise_equation(a, b)
            }
            Sort::BitVec(_) => match self.as_const(b) {
                Some(literal) => self.eq_literal(a, b, &literal),
                None => self.eq_alike(a, b).or_else(|| self.eq_own_operand(a, b)),
            },
            Sort::Int | Sort::Array { .. } => None,
        }
    }

    fn rewrite_equivalence(&self, a: Term, b: Term) -> Option<Term> {
        match (self.as_bool(b), self.matches(a, Op::Not), self.matches(b, Op::Not)) {
            (Some(known), ..) => Some(if known { a } else { self.not(a) }),
            (_, Some([a]), _) => Some(self.ne(a, b)),
            (_, _, Some([b])) => Some(self.ne(a, b)),
            _ => None,
        }
    }

    fn eq_literal(&self, a: Term, b: Term, literal: &Bv) -> Option<Term> {
        let (width, args) = (literal.width(), self.args(a));
        match self.op(a) {
            _ if width == 1 && literal.is_zero() => Some(self.ne(a, self.ones(1))),
            Op::BvNot => Some(self.eq(args[0], self.bv_not(b))),
            Op::BvXor if self.is_const(args[1]) => Some(self.eq(args[0], self.bv_xor(args[1], b))),
            Op::BvXor if literal.is_zero() => Some(self.eq(args[0], args[1])),
            Op::BvOr if literal.is_zero() => {
                Some(self.and(self.eq(args[0], b), self.eq(args[1], b)))
            }
            Op::BvAnd if literal.is_ones() => {
                Some(self.and(self.eq(args[0], b), self.eq(args[1], b)))
            }
            Op::Concat => Some(self.eq_in_parts(&args, b)),
            Op::SignExtend(_) => {
                let narrow = self.trunc(b, self.width(args[0]));
                Some(self.and(self.eq(self.sext(narrow, width), b), self.eq(args[0], narrow)))
            }
            Op::Ite
                if args[1..]
                    .iter()
                    .any(|&branch| matches!(self.op(branch), Op::Const(_) | Op::Ite)) =>
            {
                Some(self.ite(args[0], self.eq(args[1], b), self.eq(args[2], b)))
            }
            Op::Popcount if literal.is_zero() => Some(self.is_zero(args[0])),
            Op::Clz | Op::Ctz if literal.to_u64() == Some(width.into()) => {
                Some(self.is_zero(args[0]))
            }
            // x / k1 = k2 => k2 <= x / k1 <= k2, which the rules for order turn into a range of x
            Op::UDiv if self.is_const(args[1]) => {
                let below = |limit: &Bv| self.quotient_below(Op::Ult, a, limit);
                Some(self.and(self.not(below(literal)?), below(&literal.add(&Bv::one(width)))?))
            }
            _ => None,
        }
    }

    /// Compares each part of a concatenation with its slice of `other`.
    fn eq_in_parts(&self, parts: &[Term], other: Term) -> Term {
        let mut top = self.width(other);
        self.and_all(parts.iter().map(|&part| {
            let high = top - 1;
            top -= self.width(part);
            self.eq(part, self.extract(other, high, top))
        }))
    }

    /// Equations whose sides have the same operator.
    fn eq_alike(&self, a: Term, b: Term) -> Option<Term> {
        let op = self.op(a);
        if op != self.op(b) {
            return None;
        }
        let (x, y) = (self.args(a), self.args(b));
        match op {
            Op::Concat => Some(self.eq_in_parts(&x, b)),
            Op::SignExtend(_) | Op::BvNot if self.sort(x[0]) == self.sort(y[0]) => {
                Some(self.eq(x[0], y[0]))
            }
            Op::Ite if x[0] == y[0] => {
                Some(self.ite(x[0], self.eq(x[1], y[1]), self.eq(x[2], y[2])))
            }
            // p ^ q = p ^ r => q = r
            Op::BvXor => [(0, 0), (0, 1), (1, 0), (1, 1)]
                .into_iter()
                .find_map(|(i, j)| (x[i] == y[j]).then(|| self.eq(x[1 - i], y[1 - j]))),
            _ => None,
        }
    }

    /// a = ite(c, a, x) => c | a = x, and a = a ^ x => x = 0
    fn eq_own_operand(&self, a: Term, b: Term) -> Option<Term> {
        match (self.op(b), &self.args(b)[..]) {
            (Op::Ite, &[condition, x, y]) if x == a || y == a => {
                Some(self.ite(condition, self.eq(a, x), self.eq(a, y)))
            }
            (Op::BvXor, &[x, y]) if x == a || y == a => {
                Some(self.is_zero(if x == a { y } else { x }))
            }
            _ => None,
        }
    }

    pub(super) fn rewrite_less(&self, op: Op, a: Term, b: Term) -> Option<Term> {
        let width = self.width(a);
        let (least, greatest) = match op {
            Op::Ult => (Bv::zero(width), Bv::ones(width)),
            _ => (Bv::signed_min(width), Bv::signed_max(width)),
        };
        let one = Bv::one(width);
        match (self.as_const(a), self.as_const(b)) {
            _ if a == b => Some(Term::FALSE),
            _ if let Some(known) = self.order_from_bounds(op, a, b) => Some(self.bool(known)),
            (Some(literal), _) if literal == greatest => Some(Term::FALSE),
            // k < x => !(x < k + 1)
            (Some(literal), _) => {
                Some(self.not(self.make(op, &[b, self.constant(literal.add(&one))])))
            }
            (_, Some(literal)) if literal == least => Some(Term::FALSE),
            (_, Some(literal)) if literal == least.add(&one) => {
                Some(self.eq(a, self.constant(least)))
            }
            (_, Some(literal)) if literal == greatest => Some(self.ne(a, b)),
            (_, Some(literal)) if literal == least.xor(&Bv::signed_min(width)) => {
                Some(self.eq(self.sign_bit(a), self.bool(op == Op::Slt)))
            }
            (_, Some(literal)) if let Some(range) = self.quotient_below(op, a, &literal) => {
                Some(range)
            }
            (_, Some(literal))
                if op == Op::Ult
                    && let Some(test) = self.conversion_is_number(a, &literal) =>
            {
                Some(test)
            }
            _ if op == Op::Slt && self.is_non_negative(a) && self.is_non_negative(b) => {
                Some(self.ult(a, b))
            }
            _ => self.less_by_structure(op, a, b),
        }
    }

    fn order_from_bounds(&self, op: Op, a: Term, b: Term) -> Option<bool> {
        let (a, b) = (self.bounds(a)?, self.bounds(b)?);
        let (always, never) = match op {
            Op::Ult => (a.umax < b.umin, a.umin >= b.umax),
            _ => (a.smax < b.smin, a.smin >= b.smax),
        };
        (always || never).then_some(always)
    }

    /// x / k1 < k2 => x < k1 * k2, for a positive k1. Signed division rounds up below zero, which moves the limit.
    fn quotient_below(&self, op: Op, quotient: Term, limit: &Bv) -> Option<Term> {
        let (division, extend): (_, fn(&Bv, u32) -> Bv) =
            if op == Op::Ult { (Op::UDiv, Bv::zext) } else { (Op::SDiv, Bv::sext) };
        let [x, divisor] = self.matches(quotient, division)?;
        let (width, wide) = (limit.width(), 2 * limit.width() + 2);
        let (divisor, limit, one) =
            (extend(&self.as_const(divisor)?, wide), extend(limit, wide), Bv::one(wide));
        let rounds_up = op == Op::Slt && limit.slt(&one);
        let scaled =
            if rounds_up { limit.sub(&one).mul(&divisor).add(&one) } else { limit.mul(&divisor) };
        if divisor.slt(&one) {
            None
        } else if extend(&scaled.zext(width), wide) == scaled {
            Some(self.make(op, &[x, self.constant(scaled.zext(width))]))
        } else {
            Some(self.bool(!scaled.is_negative()))
        }
    }

    fn less_by_structure(&self, op: Op, a: Term, b: Term) -> Option<Term> {
        let extended =
            |term| matches!(self.op(term), Op::Concat | Op::SignExtend(_) | Op::Const(_));
        match (self.op(a), self.op(b)) {
            (Op::BvNot, Op::BvNot) => Some(self.make(op, &[self.arg(b, 0), self.arg(a, 0)])),
            (Op::Ite, Op::Const(_))
                if self.args(a)[1..].iter().any(|&branch| self.is_const(branch)) =>
            {
                let branch = |position| self.make(op, &[self.arg(a, position), b]);
                Some(self.ite(self.arg(a, 0), branch(1), branch(2)))
            }
            // Extended operands compare as they did before.
            _ if extended(a) && extended(b) => {
                let (x, y) = (self.bounds(a)?, self.bounds(b)?);
                let signed = x.signed_bits().max(y.signed_bits());
                let narrow = if op == Op::Ult {
                    signed.min(x.unsigned_bits().max(y.unsigned_bits()))
                } else {
                    signed
                };
                (narrow < x.width)
                    .then(|| self.make(op, &[self.trunc(a, narrow), self.trunc(b, narrow)]))
            }
            _ => None,
        }
    }
}

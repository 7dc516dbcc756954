//! Rules for sums, products, division and overflow.

use num_bigint::BigInt;

use crate::{Bounds, Bv, Op, Term, Terms};

impl Terms {
    pub(super) fn rewrite_ring(&self, op: Op, a: Term, b: Term) -> Option<Term> {
        if self.width(a) == 1 {
            return Some(if op == Op::Mul { self.bv_and(a, b) } else { self.bv_xor(a, b) });
        }
        match (op, self.as_const(b)) {
            (Op::Sub, Some(literal)) => return Some(self.add(a, self.constant(literal.neg()))),
            (Op::Add, Some(literal)) if literal.is_zero() => return Some(a),
            (Op::Mul, Some(literal)) if literal.is_one() => return Some(a),
            // (x op k1) op k2 => x op (k1 op k2)
            (_, Some(_))
                if let Some([x, inner]) =
                    self.matches(a, op).filter(|&[_, inner]| self.is_const(inner)) =>
            {
                return Some(self.make(op, &[x, self.make(op, &[inner, b])]));
            }
            _ => {}
        }
        let undone = || self.undo_division(a, b).or_else(|| self.undo_division(b, a));
        (op == Op::Mul).then(undone).flatten().or_else(|| self.normalise_ring(op, &[a, b]))
    }

    /// (x / y) * y => x - x % y, and (x / y) * -y => x % y - x
    fn undo_division(&self, quotient: Term, factor: Term) -> Option<Term> {
        let remainder = match self.op(quotient) {
            Op::UDiv => Op::URem,
            Op::SDiv => Op::SRem,
            _ => return None,
        };
        let (x, y) = (self.arg(quotient, 0), self.arg(quotient, 1));
        let multiple = || self.sub(x, self.make(remainder, &[x, y]));
        if factor == y {
            Some(multiple())
        } else {
            (factor == self.neg(y)).then(|| self.neg(multiple()))
        }
    }

    pub(super) fn rewrite_unsigned_division(&self, op: Op, a: Term, b: Term) -> Option<Term> {
        let width = self.width(a);
        let either = |quotient: Term, remainder: Term| {
            Some(if op == Op::UDiv { quotient } else { remainder })
        };
        let unless_by_zero = |quotient: Term| self.ite(self.is_zero(b), self.ones(width), quotient);
        let zero = self.zero(width);
        if a == b || a == zero {
            return either(unless_by_zero(self.bv(width, (a == b).into())), zero);
        }
        if b == zero {
            return either(self.ones(width), a);
        }
        // x / 2^n => x >> n, and x % 2^n => x & (2^n - 1)
        let literal_shift = self
            .as_const(b)
            .and_then(|divisor| divisor.exact_log2())
            .map(|n| self.bv(width, n.into()));
        let shift = self
            .matches(b, Op::Shl)
            .filter(|&[one, _]| self.as_u64(one) == Some(1))
            .map(|[_, n]| n);
        if let Some(shift) = literal_shift.or(shift) {
            return either(
                unless_by_zero(self.lshr(a, shift)),
                self.bv_and(a, self.sub(b, self.bv(width, 1))),
            );
        }
        if let Some(simpler) = self.divide_again(op, a, b) {
            return Some(simpler);
        }
        let (dividend, divisor) = (self.bounds(a)?, self.bounds(b)?);
        if dividend.umax < divisor.umin {
            return either(zero, a);
        }
        // The quotient is 0 or 1.
        if dividend.umax / 2 < divisor.umin {
            let less = self.ult(a, b);
            return either(
                self.ite(less, zero, self.bv(width, 1)),
                self.ite(less, a, self.sub(a, b)),
            );
        }
        let narrow = dividend.unsigned_bits().max(divisor.unsigned_bits());
        (narrow < width).then(|| {
            let result =
                self.zext(self.make(op, &[self.trunc(a, narrow), self.trunc(b, narrow)]), width);
            if op == Op::UDiv { unless_by_zero(result) } else { result }
        })
    }

    /// (x % y) % y => x % y, (x / k1) / k2 => x / (k1 * k2), and (x % (k1 * k2)) % k2 => x % k2
    fn divide_again(&self, op: Op, a: Term, b: Term) -> Option<Term> {
        let [x, inner] = self.matches(a, op)?;
        let (remainder, overflow) = match op {
            Op::UDiv | Op::URem => (Op::URem, Op::UMulOverflow),
            _ => (Op::SRem, Op::SMulOverflow),
        };
        if op == remainder && inner == b {
            return Some(a);
        }
        if [inner, b]
            .iter()
            .any(|&divisor| self.as_const(divisor).is_none_or(|divisor| divisor.is_zero()))
        {
            return None;
        }
        if op == remainder {
            return (self.as_u64(self.make(op, &[inner, b])) == Some(0))
                .then(|| self.make(op, &[x, b]));
        }
        (self.make(overflow, &[inner, b]) == Term::FALSE)
            .then(|| self.make(op, &[x, self.mul(inner, b)]))
    }

    pub(super) fn rewrite_signed_division(&self, op: Op, a: Term, b: Term) -> Option<Term> {
        let width = self.width(a);
        let either = |quotient: Term, remainder: Term| {
            Some(if op == Op::SDiv { quotient } else { remainder })
        };
        let (zero, one) = (self.zero(width), self.bv(width, 1));
        let by_zero = || self.ite(self.sign_bit(a), one, self.ones(width));
        match self.as_const(b) {
            _ if a == b => return either(self.ite(self.is_zero(b), self.ones(width), one), zero),
            Some(divisor) if divisor.is_zero() => return either(by_zero(), a),
            Some(divisor) if divisor.is_one() => return either(a, zero),
            // x / -k => -(x / k), and x % -k => x % k
            Some(divisor) if divisor.is_negative() && divisor != Bv::signed_min(width) => {
                let result = self.make(op, &[a, self.neg(b)]);
                return Some(if op == Op::SDiv { self.neg(result) } else { result });
            }
            _ => {}
        }
        if self.is_non_negative(a) && self.is_non_negative(b) {
            return Some(if op == Op::SDiv { self.udiv(a, b) } else { self.urem(a, b) });
        }
        if let Some(simpler) = self.divide_again(op, a, b) {
            return Some(simpler);
        }
        let narrow = self.bounds(a)?.signed_bits().max(self.bounds(b)?.signed_bits()).max(2);
        (narrow < width).then(|| {
            let (x, y, least) = (
                self.trunc(a, narrow),
                self.trunc(b, narrow),
                self.constant(Bv::signed_min(narrow)),
            );
            let result = self.sext(self.make(op, &[x, y]), width);
            let wraps = self.and(self.eq(x, least), self.eq(y, self.ones(narrow)));
            if op == Op::SDiv { self.ite(wraps, self.zext(least, width), result) } else { result }
        })
    }

    pub(super) fn rewrite_overflow(&self, op: Op, a: Term, b: Term) -> Option<Term> {
        let (arithmetic, signed) = match op {
            Op::UAddOverflow => (Op::Add, false),
            Op::SAddOverflow => (Op::Add, true),
            Op::SSubOverflow => (Op::Sub, true),
            Op::UMulOverflow => (Op::Mul, false),
            _ => (Op::Mul, true),
        };
        if let Some((x, y)) = self.bounds(a).zip(self.bounds(b)) {
            let full = Bounds::any(x.width);
            let fits = if signed {
                Bounds::signed_result(arithmetic, &x, &y)
                    .is_some_and(|(min, max)| full.smin <= min && max <= full.smax)
            } else {
                Bounds::unsigned_result(arithmetic, &x, &y).is_some_and(|(_, max)| max <= full.umax)
            };
            if fits {
                return Some(Term::FALSE);
            }
        }
        let literal = self.as_const(b)?;
        let width = literal.width();
        let (k, min, max) = if signed {
            (
                literal.to_bigint(),
                Bv::signed_min(width).to_bigint(),
                Bv::signed_max(width).to_bigint(),
            )
        } else {
            (literal.to_biguint().into(), BigInt::ZERO, Bv::ones(width).to_biguint().into())
        };
        // With a literal, the operands that do not overflow form a range.
        let (first, last) = match arithmetic {
            _ if literal.is_zero() => return Some(Term::FALSE),
            Op::Add => (&min - &k, &max - &k),
            Op::Sub => (&min + &k, &max + &k),
            _ if k < BigInt::ZERO => (&max / &k, &min / &k),
            _ => (&min / &k, &max / &k),
        };
        let [first, last] =
            [first.max(min), last.min(max)].map(|end| self.constant(Bv::from_bigint(width, &end)));
        let less = if signed { Op::Slt } else { Op::Ult };
        Some(self.or(self.make(less, &[a, first]), self.make(less, &[last, a])))
    }
}

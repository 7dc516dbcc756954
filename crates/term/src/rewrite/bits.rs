//! Rules for bitwise operators, slices and shifts.

use crate::{Args, Bv, Op, Term, Terms};

impl Terms {
    pub(super) fn rewrite_bv_not(&self, a: Term) -> Option<Term> {
        match self.op(a) {
            Op::BvNot => Some(self.arg(a, 0)),
            _ if self.width(a) == 1 => None,
            _ => self.normalise_ring(Op::BvNot, &[a]),
        }
    }

    pub(super) fn rewrite_bitwise(&self, op: Op, a: Term, b: Term) -> Option<Term> {
        let width = self.width(a);
        if a == b {
            return Some(if op == Op::BvXor { self.zero(width) } else { a });
        }
        if self.matches(b, Op::BvNot) == Some([a]) {
            return Some(if op == Op::BvAnd { self.zero(width) } else { self.ones(width) });
        }
        if let Some(literal) = self.as_const(b) {
            return self.bitwise_with_literal(op, a, b, &literal);
        }
        // x & (x & y) => x & y, x & (x | y) => x, x ^ (x ^ y) => y
        let (inner, [x, y]) = (self.op(b), <[Term; 2]>::try_from(&self.args(b)[..]).ok()?);
        let other = if x == a { y } else { (y == a).then_some(x)? };
        match (op, inner) {
            (Op::BvXor, Op::BvXor) => Some(other),
            (Op::BvAnd, Op::BvAnd) | (Op::BvOr, Op::BvOr) => Some(b),
            (Op::BvAnd, Op::BvOr) | (Op::BvOr, Op::BvAnd) => Some(a),
            _ => None,
        }
    }

    fn bitwise_with_literal(&self, op: Op, a: Term, b: Term, literal: &Bv) -> Option<Term> {
        let width = literal.width();
        let known = |pick: fn(u128, u128) -> u128| {
            Bv::new(width, self.bounds(a).map_or(0, |a| pick(a.zeros, a.ones)))
        };
        let (zeros, ones) = (known(|zeros, _| zeros), known(|_, ones| ones));
        match op {
            Op::BvAnd if literal.is_zero() => Some(b),
            Op::BvOr if literal.is_ones() => Some(b),
            Op::BvAnd if literal.or(&zeros).is_ones() => Some(a),
            Op::BvOr if literal.and(&ones) == *literal => Some(a),
            Op::BvXor if literal.is_zero() => Some(a),
            Op::BvXor if literal.is_ones() => Some(self.bv_not(a)),
            // (x op k1) op k2 => x op (k1 op k2)
            _ if let Some([x, inner]) =
                self.matches(a, op).filter(|&[_, inner]| self.is_const(inner)) =>
            {
                Some(self.make(op, &[x, self.make(op, &[inner, b])]))
            }
            // x & 0..01..1 => zext(trunc(x))
            Op::BvAnd if let Some(kept) = literal.add(&Bv::one(width)).exact_log2() => {
                Some(self.zext(self.trunc(a, kept), width))
            }
            // Flipping or setting the sign bit is spelt one way, for floats' sake.
            Op::BvXor if *literal == Bv::signed_min(width) => Some(self.fneg(a)),
            Op::BvOr if *literal == Bv::signed_min(width) => {
                Some(self.concat(self.ones(1), self.magnitude(a)))
            }
            // Setting bits known to be clear is an addition.
            Op::BvOr if literal.and(&zeros) == *literal => Some(self.add(a, b)),
            _ => None,
        }
    }

    pub(super) fn rewrite_concat(&self, args: &[Term]) -> Option<Term> {
        let mut parts = Args::new();
        for &arg in args {
            for mut low in
                if self.op(arg) == Op::Concat { self.args(arg) } else { Args::from_slice(&[arg]) }
            {
                while let Some(fused) = parts.last().and_then(|&high| self.fuse(high, low)) {
                    parts.pop();
                    low = fused;
                }
                if self.op(low) == Op::Concat {
                    parts.extend(self.args(low))
                } else {
                    parts.push(low)
                }
            }
        }
        if let [only] = parts[..] {
            Some(only)
        } else {
            (parts[..] != *args).then(|| self.intern(Op::Concat, &parts))
        }
    }

    /// One term for two neighbours in a concatenation.
    fn fuse(&self, high: Term, low: Term) -> Option<Term> {
        match (self.op(high), self.op(low)) {
            (Op::Const(_), Op::Const(_)) => Some(self.concat(high, low)),
            // x[h:m] ++ x[m-1:l] => x[h:l], however the lower slice was simplified
            (Op::Extract { high: top, low: middle }, _) => {
                let (whole, bottom) = (self.arg(high, 0), middle.checked_sub(self.width(low))?);
                let plausible =
                    bottom == 0 || self.op(low) == Op::Extract { high: middle - 1, low: bottom };
                (plausible && self.extract(whole, middle - 1, bottom) == low)
                    .then(|| self.extract(whole, top, bottom))
            }
            // ite(c, a, b) ++ ite(c, x, y) => ite(c, a ++ x, b ++ y)
            (Op::Ite, Op::Ite) if self.arg(high, 0) == self.arg(low, 0) => {
                let branch =
                    |position| self.concat(self.arg(high, position), self.arg(low, position));
                Some(self.ite(self.arg(high, 0), branch(1), branch(2)))
            }
            _ => None,
        }
    }

    pub(super) fn rewrite_extract(&self, a: Term, high: u32, low: u32) -> Option<Term> {
        let width = high - low + 1;
        if width == self.width(a) {
            return Some(a);
        }
        let (op, args) = (self.op(a), self.args(a));
        let slice = |term: Term| self.extract(term, high, low);
        let splits = |&term: &Term| match self.op(term) {
            Op::Concat => self.op(slice(term)) != Op::Concat,
            op => matches!(op, Op::Const(_) | Op::Ite),
        };
        match op {
            Op::Extract { low: offset, .. } => {
                Some(self.extract(args[0], high + offset, low + offset))
            }
            Op::Concat => {
                let mut top = self.width(a);
                Some(self.concat_all(args.iter().filter_map(|&part| {
                    let (part_high, part_low) = (top - 1, top - self.width(part));
                    top = part_low;
                    (part_low <= high && low <= part_high).then(|| {
                        self.extract(
                            part,
                            high.min(part_high) - part_low,
                            low.max(part_low) - part_low,
                        )
                    })
                })))
            }
            Op::SignExtend(_) => {
                let sign = self.width(args[0]) - 1;
                Some(self.sext(self.extract(args[0], high.min(sign), low.min(sign)), width))
            }
            Op::Ite if args[1..].iter().any(splits) => {
                Some(self.ite(args[0], slice(args[1]), slice(args[2])))
            }
            // (x * 2^k)[h:l] => (x ++ 0)[h:l]
            Op::Mul
                if let Some(shift @ 1..) =
                    self.as_const(args[1]).and_then(|factor| factor.exact_log2()) =>
            {
                (low >= shift)
                    .then(|| self.extract(args[0], high - shift, low - shift))
                    .or_else(|| (low == 0).then(|| self.mul(slice(args[0]), slice(args[1]))))
            }
            // The low bits of these depend only on the low bits of the operands.
            Op::Add | Op::Sub | Op::Mul | Op::BvNot | Op::BvAnd | Op::BvOr | Op::BvXor
                if low == 0 =>
            {
                Some(self.make(op, &args.iter().map(|&arg| slice(arg)).collect::<Args>()))
            }
            _ => None,
        }
    }

    pub(super) fn rewrite_sign_extend(&self, a: Term, width: u32) -> Option<Term> {
        match self.op(a) {
            _ if width == self.width(a) => Some(a),
            Op::SignExtend(_) => Some(self.sext(self.arg(a, 0), width)),
            _ => self.is_non_negative(a).then(|| self.zext(a, width)),
        }
    }

    pub(super) fn is_non_negative(&self, a: Term) -> bool {
        self.bounds(a).is_some_and(|bounds| bounds.smin >= 0)
    }

    pub(super) fn rewrite_shift(&self, op: Op, a: Term, amount: Term) -> Option<Term> {
        let width = self.width(a);
        if self.as_u64(a) == Some(0) {
            return Some(a);
        }
        let Some(amount) = self.as_const(amount).map(|amount| amount.shift_amount()) else {
            return match op {
                Op::AShr if self.is_non_negative(a) => Some(self.lshr(a, amount)),
                Op::Shl if self.as_u64(a) != Some(1) => self.normalise_ring(op, &[a, amount]),
                _ => None,
            };
        };
        Some(match op {
            Op::AShr => self.sext(self.extract(a, width - 1, amount.min(width - 1)), width),
            _ if amount == width => self.zero(width),
            Op::LShr => self.zext(self.extract(a, width - 1, amount), width),
            _ => self.mul(a, self.constant(Bv::power_of_two(width, amount))),
        })
    }
}

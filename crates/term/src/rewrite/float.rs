//! Rules for floats. They move signs outward and drop operations that change nothing but a NaN's bits.
//!
//! `tidy(x)` below is the conversion of `x` to its own format, which makes a NaN canonical and keeps all else.

use crate::{Args, Bv, FloatFormat, FloatOp, Op, Term, Terms};

/// The sum or difference of two integers of 32 bits, signed or not, fits this.
const EXACT_SUM_BITS: u32 = 34;

impl Terms {
    pub(super) fn rewrite_float(
        &self,
        op: FloatOp,
        format: FloatFormat,
        args: &[Term],
    ) -> Option<Term> {
        let floats = match op {
            FloatOp::FromInt { .. } => 0,
            FloatOp::Scale => 1,
            _ => args.len(),
        };
        let again = |position: usize, operand: Term| {
            let mut args = Args::from_slice(args);
            args[position] = operand;
            self.make(Op::Float(op, format), &args)
        };
        let tidy = |term: Term| self.fconvert(format, format, term);
        let is = |position: usize, value: Bv| self.as_const(args[position]) == Some(value);
        for (position, &operand) in args[..floats].iter().enumerate() {
            // op(tidy(x)) => op(x), and op(-tidy(x)) => op(-x)
            if let Some(inner) = self.untidied(operand, format) {
                return Some(again(position, inner));
            }
            let Some(positive) = self.without_negation(operand) else { continue };
            if let Some(inner) = self.untidied(positive, format) {
                return Some(again(position, self.fneg(inner)));
            }
            // -x * y => tidy(-(x * y))
            if matches!(op, FloatOp::Mul | FloatOp::Div) {
                return Some(tidy(self.fneg(again(position, positive))));
            }
        }
        match op {
            FloatOp::Add if is(1, Bv::signed_min(format.width())) => Some(tidy(args[0])),
            FloatOp::Mul | FloatOp::Div if is(1, format.power_of_two(0)) => Some(tidy(args[0])),
            FloatOp::Add if format == FloatFormat::Double => self.exact_sum(args[0], args[1]),
            FloatOp::FromInt { signed: true } if self.width(args[0]) > EXACT_SUM_BITS => {
                let (bounds, limit) = (self.bounds(args[0])?, 1 << (EXACT_SUM_BITS - 1));
                (bounds.smin >= -limit && bounds.smax < limit).then(|| again(0, self.trunc(args[0], EXACT_SUM_BITS)))
            }
            FloatOp::Fma if args[1] < args[0] => Some(self.fma(format, args[1], args[0], args[2])),
            // tidy(x * y) => x * y
            FloatOp::Convert(to) if to == format => {
                matches!(self.op(args[0]), Op::Float(FloatOp::Add | FloatOp::Mul | FloatOp::Div, own) if own == format)
                    .then_some(args[0])
            }
            _ => None,
        }
    }

    /// double(x) ± double(y) => double(x ± y), for integers of up to 32 bits
    fn exact_sum(&self, left: Term, right: Term) -> Option<Term> {
        let integer = |term: Term| {
            let Op::Float(FloatOp::FromInt { signed }, FloatFormat::Double) = self.op(term) else {
                return None;
            };
            let bits =
                Some(self.arg(term, 0)).filter(|&it| self.width(it) <= EXACT_SUM_BITS - 2)?;
            Some(if signed {
                self.sext(bits, EXACT_SUM_BITS)
            } else {
                self.zext(bits, EXACT_SUM_BITS)
            })
        };
        // With both negated, two zeros would give −0.
        let sum = [(left, right), (right, left)].into_iter().find_map(|(plain, other)| {
            let first = integer(plain)?;
            match self.without_negation(other) {
                Some(positive) => Some(self.sub(first, integer(positive)?)),
                None => Some(self.add(first, integer(other)?)),
            }
        })?;
        Some(self.int_to_float(FloatFormat::Double, true, sum))
    }

    fn untidied(&self, term: Term, format: FloatFormat) -> Option<Term> {
        self.matches(term, Op::Float(FloatOp::Convert(format), format)).map(|[inner]| inner)
    }

    /// `x`, for a negative literal or a term of the form `-x`.
    fn without_negation(&self, term: Term) -> Option<Term> {
        if let Some(literal) = self.as_const(term) {
            return literal.is_negative().then(|| self.fneg(term));
        }
        let [sign, _] = self.matches(term, Op::Concat)?;
        let [sign] = self.matches(sign, Op::BvNot)?;
        let top = self.width(term) - 1;
        let [whole] = self.matches(sign, Op::Extract { high: top, low: top })?;
        (self.width(whole) == top + 1 && self.fneg(whole) == term).then_some(whole)
    }

    /// A conversion gives a NaN exactly for a NaN. The test is spelt `magnitude < infinity + 1`.
    pub(super) fn conversion_is_number(&self, magnitude: Term, limit: &Bv) -> Option<Term> {
        let [converted] =
            self.matches(magnitude, Op::Extract { high: limit.width() - 1, low: 0 })?;
        let Op::Float(FloatOp::Convert(to), from) = self.op(converted) else { return None };
        let is_test = Bv::zero(1).concat(limit) == to.infinity().add(&Bv::one(to.width()));
        is_test.then(|| self.not(self.float_is_nan(from, self.arg(converted, 0))))
    }

    /// tidy(x) => x, where the condition says that x is not a NaN
    pub(super) fn untidied_if(&self, condition: Term, term: Term) -> Option<Term> {
        let Op::Float(_, format) = self.op(term) else { return None };
        self.untidied(term, format)
            .filter(|&inner| self.float_is_nan(format, inner) == self.not(condition))
    }
}

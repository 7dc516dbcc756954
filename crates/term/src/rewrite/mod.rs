//! The simplifications that builders apply. A rule returns the simpler term, or `None` where it does not apply.
//!
//! Commutative operands arrive sorted, with a literal last, and the operands are never all literals.

mod arithmetic;
mod associative;
mod bits;
mod boolean;
mod compare;
mod float;
mod linear;
mod polynomial;

pub(crate) use associative::Groupings;
pub(crate) use linear::NormalForms;

use crate::{Args, Op, Sort, Term, Terms};

impl Terms {
    pub(crate) fn rewrite(&self, op: Op, args: &[Term]) -> Option<Term> {
        match (op, args) {
            (Op::And, _) => self.rewrite_and(args),
            (Op::Ite, &[condition, a, b]) => self.rewrite_ite(condition, a, b),
            _ => self.lift_choice_of_literals(op, args).or_else(|| self.rewrite_word(op, args)),
        }
    }

    fn rewrite_word(&self, op: Op, args: &[Term]) -> Option<Term> {
        match (op, args) {
            (Op::Eq, &[a, b]) => self.rewrite_eq(a, b),
            (Op::Ult | Op::Slt, &[a, b]) => self.rewrite_less(op, a, b),
            (Op::BvNot, &[a]) => self.rewrite_bv_not(a),
            (Op::BvAnd | Op::BvOr | Op::BvXor, &[a, b]) => self.rewrite_bitwise(op, a, b),
            (Op::Concat, _) => self.rewrite_concat(args),
            (Op::Extract { high, low }, &[a]) => self.rewrite_extract(a, high, low),
            (Op::SignExtend(width), &[a]) => self.rewrite_sign_extend(a, width),
            (Op::Add | Op::Sub | Op::Mul, &[a, b]) => self.rewrite_ring(op, a, b),
            (Op::Shl | Op::LShr | Op::AShr, &[a, b]) => self.rewrite_shift(op, a, b),
            (Op::UDiv | Op::URem, &[a, b]) => self.rewrite_unsigned_division(op, a, b),
            (Op::SDiv | Op::SRem, &[a, b]) => self.rewrite_signed_division(op, a, b),
            (
                Op::UAddOverflow
                | Op::SAddOverflow
                | Op::SSubOverflow
                | Op::UMulOverflow
                | Op::SMulOverflow,
                &[a, b],
            ) => self.rewrite_overflow(op, a, b),
            (Op::Float(op, format), _) => self.rewrite_float(op, format, args),
            // select(store(_, i, v), i) => v
            (Op::Select, &[array, index]) => self
                .matches(array, Op::Store)
                .filter(|&[_, at, _]| at == index)
                .map(|[.., element]| element),
            _ => None,
        }
    }

    /// op(ite(c, k1, k2), k) => ite(c, op(k1, k), op(k2, k)), where all k are literals.
    ///
    /// The other operand may be anything if the operator is costly, or has one bit and is such a choice too.
    fn lift_choice_of_literals(&self, op: Op, args: &[Term]) -> Option<Term> {
        let choice = |term| {
            self.matches(term, Op::Ite).filter(|&[_, a, b]| self.is_const(a) && self.is_const(b))
        };
        let [condition, ..] = args.iter().find_map(|&arg| choice(arg))?;
        let costly = matches!(op, Op::Mul | Op::UDiv | Op::URem | Op::SDiv | Op::SRem);
        let folds = |&arg: &Term| {
            self.is_const(arg)
                || choice(arg).is_some_and(|[other, ..]| {
                    other == condition
                        || op != Op::Concat && args.len() == 2 && self.sort(arg) == Sort::BitVec(1)
                })
        };
        if !costly && !args.iter().all(folds) {
            return None;
        }
        let branch = |position: usize| {
            let pick = |&arg: &Term| {
                choice(arg).filter(|ite| ite[0] == condition).map_or(arg, |ite| ite[position])
            };
            self.make(op, &args.iter().map(pick).collect::<Args>())
        };
        Some(self.ite(condition, branch(1), branch(2)))
    }
}

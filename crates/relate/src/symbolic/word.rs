//! Machine words as mathematical integers.

use lockstep_ir::{BinaryOp, IntPredicate};
use lockstep_term::{Op, Term};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed};

use crate::arena::{Arena, Domain};
use crate::program::Kind;

/// Any integer that is congruent to the word's bits. Wrapping is put off until the sign matters, and the bounds often
/// show that none is needed.
#[derive(Clone, PartialEq)]
pub(super) struct Word {
    pub term: Term,
    pub low: BigInt,
    pub high: BigInt,
    /// If the word is 0 or 1, that it is 1.
    truth: Option<Term>,
}

fn power(exponent: u32) -> BigInt {
    BigInt::one() << exponent
}

impl Word {
    pub fn new(t: &Arena, term: Term, low: impl Into<BigInt>, high: impl Into<BigInt>) -> Self {
        let (low, high) =
            t.as_integer(term).map_or((low.into(), high.into()), |known| (known.clone(), known));
        Self { term, low, high, truth: None }
    }

    pub fn within(t: &Arena, term: Term, domain: Domain) -> Self {
        Self::new(t, term, domain.low, domain.high)
    }

    pub fn constant(t: &Arena, number: impl Into<BigInt>) -> Self {
        Self::new(t, t.int(number), 0, 0)
    }

    pub fn from_truth(t: &Arena, truth: Term) -> Self {
        Self { truth: Some(truth), ..Self::new(t, t.ite(truth, t.int(1), t.int(0)), 0, 1) }
    }

    pub fn from_bits(t: &Arena, bits: Term) -> Self {
        match t.width(bits) {
            1 => Self::from_truth(t, t.bit(bits, 0)),
            width => Self::within(t, t.make(Op::BvToInt, &[bits]), Domain::integer(width, false)),
        }
    }

    pub fn fits(&self, low: i128, high: i128) -> bool {
        self.low >= low.into() && self.high <= high.into()
    }

    fn as_constant(&self, t: &Arena) -> Option<BigInt> {
        t.as_integer(self.term)
    }

    fn as_truth(&self, t: &Arena) -> Option<Term> {
        self.truth.or_else(|| self.fits(0, 1).then(|| t.ne(self.term, t.int(0))))
    }

    /// The word's value when its `bits` are read with or without a sign.
    pub fn read(&self, t: &Arena, bits: u32, signed: bool) -> Self {
        let domain = Domain::integer(bits, signed);
        let (Domain { low, high, .. }, modulus) = (domain, 1i128 << bits);
        if self.fits(low, high) {
            return self.clone();
        }
        let (term, step) = (self.term, t.int(modulus));
        let wrapped = if self.fits(low - modulus, high + modulus) {
            let mut wrapped = term;
            if self.low < low.into() {
                wrapped = t.ite(t.int_lt(term, t.int(low)), t.int_add(term, step), wrapped);
            }
            if self.high > high.into() {
                wrapped = t.ite(t.int_le(term, t.int(high)), wrapped, t.int_sub(term, step));
            }
            wrapped
        } else {
            t.int_add(t.int_mod(t.int_sub(term, t.int(low)), step), t.int(low))
        };
        Self::within(t, wrapped, domain)
    }

    /// The number that a register of this kind holds.
    pub fn as_kind(&self, t: &Arena, kind: Kind) -> Self {
        match kind {
            Kind::Int { bits, signed } => self.read(t, bits, signed),

            _ => self.clone(),
        }
    }

    pub fn is_nonzero(&self, t: &Arena, bits: u32) -> Term {
        let compared = || self.compare(t, IntPredicate::Ne, &Self::constant(t, 0), bits);
        self.truth.unwrap_or_else(compared)
    }

    pub fn select(t: &Arena, condition: Term, a: &Self, b: &Self) -> Self {
        if a == b || condition == Term::TRUE {
            return a.clone();
        }
        let is_flag = a.truth.is_some() || b.truth.is_some();
        if let (true, Some(a), Some(b)) = (is_flag, a.as_truth(t), b.as_truth(t)) {
            return Self::from_truth(t, t.ite(condition, a, b));
        }
        let (low, high) = ((&a.low).min(&b.low).clone(), (&a.high).max(&b.high).clone());
        Self::new(t, t.ite(condition, a.term, b.term), low, high)
    }

    pub fn add(&self, t: &Arena, other: &Self) -> Self {
        Self::new(
            t,
            t.int_add(self.term, other.term),
            &self.low + &other.low,
            &self.high + &other.high,
        )
    }

    pub fn sub(&self, t: &Arena, other: &Self) -> Self {
        Self::new(
            t,
            t.int_sub(self.term, other.term),
            &self.low - &other.high,
            &self.high - &other.low,
        )
    }

    pub fn mul(&self, t: &Arena, other: &Self) -> Self {
        let mut corners = [
            &self.low * &other.low,
            &self.low * &other.high,
            &self.high * &other.low,
            &self.high * &other.high,
        ];
        corners.sort();
        let [low, _, _, high] = corners;
        Self::new(t, t.int_mul(self.term, other.term), low, high)
    }

    /// Rounds down.
    pub fn shift_right(&self, t: &Arena, amount: u32) -> Self {
        if amount == 0 {
            return self.clone();
        }
        Self::new(
            t,
            t.int_div(self.term, t.int(power(amount))),
            &self.low >> amount,
            &self.high >> amount,
        )
    }

    pub fn shift_left(&self, t: &Arena, amount: u32) -> Self {
        self.mul(t, &Self::constant(t, power(amount)))
    }

    pub fn compare(&self, t: &Arena, predicate: IntPredicate, other: &Self, bits: u32) -> Term {
        use IntPredicate::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
        let variable = if self.as_constant(t).is_some() { other } else { self };
        let signed = match predicate {
            Eq | Ne => variable.low.is_negative(),
            _ => matches!(predicate, Sge | Sgt | Sle | Slt),
        };
        let (a, b) = (self.read(t, bits, signed), other.read(t, bits, signed));
        let at_most = |a: &Self, b: &Self| match (a.high <= b.low, a.low > b.high) {
            (false, false) => t.int_le(a.term, b.term),
            (always, _) => t.bool(always),
        };
        let equal = || match (a.truth, b.as_truth(t)) {
            _ if a.low > b.high || b.low > a.high => Term::FALSE,
            (Some(a), Some(b)) => t.eq(a, b),
            _ => t.eq(a.term, b.term),
        };
        match predicate {
            Eq => equal(),
            Ne => t.not(equal()),
            Ule | Sle => at_most(&a, &b),
            Uge | Sge => at_most(&b, &a),
            Ugt | Sgt => t.not(at_most(&a, &b)),
            Ult | Slt => t.not(at_most(&b, &a)),
        }
    }

    /// The wrapping operation. A divisor is not zero, and a shift amount is less than `bits`.
    pub fn binary(&self, t: &Arena, op: BinaryOp, other: &Self, bits: u32) -> Self {
        let amount =
            other.read(t, bits, false).as_constant(t).and_then(|number| u32::try_from(number).ok());
        let result = match (op, amount.filter(|&amount| amount < bits)) {
            (BinaryOp::Add, _) => self.add(t, other),
            (BinaryOp::Sub, _) => self.sub(t, other),
            (BinaryOp::Mul, _) => self.mul(t, other),
            (BinaryOp::UDiv, _) => self.divide(t, Op::IntDiv, other, bits, false),
            (BinaryOp::URem, _) => self.divide(t, Op::IntMod, other, bits, false),
            (BinaryOp::SDiv, _) => self.divide(t, Op::IntDiv, other, bits, true),
            (BinaryOp::SRem, _) => self.divide(t, Op::IntMod, other, bits, true),
            (BinaryOp::Shl, Some(amount)) => self.shift_left(t, amount),
            (BinaryOp::LShr, Some(amount)) => self.read(t, bits, false).shift_right(t, amount),
            (BinaryOp::AShr, Some(amount)) => self.read(t, bits, true).shift_right(t, amount),
            _ => self
                .logic(t, op, other, bits)
                .or_else(|| other.logic(t, op, self, bits))
                .unwrap_or_else(|| {
                    let (a, b) = (t.int_to_bv(self.term, bits), t.int_to_bv(other.term, bits));
                    Self::from_bits(
                        t,
                        match op {
                            BinaryOp::Shl => t.shl(a, b),
                            BinaryOp::LShr => t.lshr(a, b),
                            BinaryOp::AShr => t.ashr(a, b),
                            BinaryOp::And => t.bv_and(a, b),
                            BinaryOp::Or => t.bv_or(a, b),
                            _ => t.bv_xor(a, b),
                        },
                    )
                }),
        };
        let is_huge = result.high.bits().max(result.low.bits()) > u64::from(2 * bits + 8);
        if is_huge { result.read(t, bits, false) } else { result }
    }

    /// The bitwise operations that have a simple arithmetic meaning.
    fn logic(&self, t: &Arena, op: BinaryOp, other: &Self, bits: u32) -> Option<Self> {
        let mask = other.as_constant(t).map(|mask| mask.mod_floor(&power(bits)));
        let is_ones = mask == Some(power(bits) - 1);
        Some(match (op, self.as_truth(t).zip(other.as_truth(t)), mask) {
            (BinaryOp::And, Some((a, b)), _) => Self::from_truth(t, t.and(a, b)),
            (BinaryOp::Or, Some((a, b)), _) => Self::from_truth(t, t.or(a, b)),
            (BinaryOp::Xor, Some((a, b)), _) => Self::from_truth(t, t.xor(a, b)),
            (BinaryOp::And, ..) if is_ones => self.clone(),
            (BinaryOp::Xor, ..) if is_ones => Self::constant(t, -1).sub(t, self),
            (BinaryOp::And, _, Some(mask))
                if mask.bits() > 0 && (&mask + 1u8).magnitude().count_ones() == 1 =>
            {
                self.read(t, mask.bits() as u32, false)
            }
            (BinaryOp::And, _, Some(mask))
                if mask.bits() > 0 && (power(bits) - &mask).magnitude().count_ones() == 1 =>
            {
                self.sub(t, &self.read(t, mask.trailing_zeros()? as u32, false))
            }
            _ => return None,
        })
    }

    /// `op` gives the quotient or the remainder, which round towards zero.
    fn divide(&self, t: &Arena, op: Op, divisor: &Self, bits: u32, signed: bool) -> Self {
        let (a, b) = (self.read(t, bits, signed), divisor.read(t, bits, signed));
        let (zero, one) = (t.int(0), t.int(1));
        let negative = if b.low.is_negative() { t.int_lt(b.term, zero) } else { Term::FALSE };
        // Solvers disagree about division by zero, even on a path that is not taken.
        let size = t.ite(negative, t.int_sub(zero, b.term), t.ite(t.eq(b.term, zero), one, b.term));
        let result = if a.low.is_negative() {
            t.truncating(op, a.term, size)
        } else {
            t.make(op, &[a.term, size])
        };
        let (least, most) = (a.low.clone().min(0.into()), a.high.clone().max(0.into()));
        if op == Op::IntMod {
            let limit: BigInt = b.low.abs().max(b.high.abs()).max(BigInt::one()) - 1;
            Self::new(t, result, least.max(-&limit), most.min(limit))
        } else if b.low.is_negative() {
            // The one quotient that does not fit has been ruled out.
            Self::within(
                t,
                t.ite(negative, t.int_sub(zero, result), result),
                Domain::integer(bits, true),
            )
        } else {
            let smallest = b.low.max(BigInt::one());
            Self::new(t, result, least / &smallest, most / smallest)
        }
    }
}

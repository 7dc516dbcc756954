//! Shifts, division and widths in a formula: exact where an automaton can be, and else opaque, with some laws.

use super::formula::{Atom, Bit, Bitwise, Claim, Formula, Opaque, Word};
use crate::types::Class;
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use rustc_hash::FxHashMap;

/// A shift by a larger literal needs too many states, and is treated as one by an unknown amount.
const LONGEST_SHIFT: u32 = 16;

pub(super) struct Arithmetic {
    pub f: Formula,
    /// These hold of the real functions for all operands. The first kind fix a shift by a literal.
    pub definitions: Vec<Bit>,
    pub laws: Vec<Bit>,
    /// By class: the formula is only about widths from this one up.
    least_bits: Vec<u32>,
    /// For each shift, the amount without which in range it is zero.
    vanishing: FxHashMap<Word, Word>,
}

impl Arithmetic {
    pub fn new(least_bits: Vec<u32>) -> Self {
        let (definitions, laws) = (Vec::new(), Vec::new());
        Self { f: Formula::new(), definitions, laws, least_bits, vanishing: FxHashMap::default() }
    }

    fn law(&mut self, condition: Bit, consequence: Bit) {
        let law = self.f.or(!condition, consequence);
        self.laws.push(law);
    }

    /// The width of `of` as a word of `class`.
    pub fn width(&mut self, of: Class, class: Class) -> Word {
        self.f.opaque(class, Opaque::Width(of), &[])
    }

    /// The word's value, if that is small and the same at every width.
    fn literal(&self, word: Word) -> Option<u32> {
        let value = self.f.as_constant(word)?.to_u32()?;
        let fits = u32::BITS - value.leading_zeros() <= self.least_bits[self.f.class(word)];
        (fits && value <= LONGEST_SHIFT).then_some(value)
    }

    fn is_last_index(&mut self, word: Word) -> bool {
        let class = self.f.class(word);
        self.f.plus(word, 1) == self.width(class, class)
    }

    /// As unsigned numbers. A width always fits in its own type.
    pub fn less(&mut self, a: Word, b: Word) -> Bit {
        let class = self.f.class(a);
        if b != self.width(class, class) {
            return self.f.less(a, b);
        }
        if self.is_last_index(a) {
            return Bit::TRUE;
        }
        match self.literal(a) {
            Some(amount) if amount < self.least_bits[class] => Bit::TRUE,
            Some(amount) => self.f.of_claim(Claim::WiderThan(class, amount)),
            None => {
                let last = self.f.plus(b, -1);
                let is_negative = self.f.is_negative(last);
                self.law(Bit::TRUE, !is_negative);
                self.f.less(a, b)
            }
        }
    }

    pub fn in_range(&mut self, amount: Word) -> Bit {
        let class = self.f.class(amount);
        let width = self.width(class, class);
        self.less(amount, width)
    }

    pub fn select(&mut self, condition: Bit, a: Word, b: Word) -> Word {
        match self.vanishing.get(&a).copied() {
            Some(amount) if self.f.is(b, 0) && self.in_range(amount) == condition => a,
            _ => self.f.select(condition, a, b),
        }
    }

    pub fn if_negative(&mut self, word: Word, value: i32) -> Word {
        let (class, is_negative) = (self.f.class(word), self.f.is_negative(word));
        let (value, zero) = (self.f.constant(class, value), self.f.constant(class, 0));
        self.f.select(is_negative, value, zero)
    }

    pub fn share_no_bit(&mut self, a: Word, b: Word) -> Bit {
        let common = self.f.bitwise(Bitwise::And, a, b);
        self.f.is_zero(common)
    }

    /// One shifted left.
    fn power(&mut self, amount: Word) -> Word {
        let class = self.f.class(amount);
        if let Some(amount) = self.literal(amount) {
            return self.f.constant(class, BigInt::from(1) << amount);
        }
        if self.is_last_index(amount) {
            return self.f.of_atom(class, Atom::SignMask);
        }
        let power = self.f.opaque(class, Opaque::Power, &[amount]);
        let (below, in_range) = (self.f.plus(power, -1), self.in_range(amount));
        let (is_sparse, is_zero) = (self.share_no_bit(power, below), self.f.is_zero(power));
        let (is_one, stays) = (self.f.is_zero(below), self.f.is_zero(amount));
        let facts = [is_sparse, self.f.xor(is_zero, in_range), !self.f.xor(is_one, stays)];
        self.laws.extend(facts);
        power
    }

    /// Whether shifting right by this amount loses no set bit.
    pub fn shifts_exactly(&mut self, word: Word, amount: Word) -> Bit {
        let power = self.power(amount);
        let below = self.f.plus(power, -1);
        self.share_no_bit(word, below)
    }

    /// Zero for an amount from the width up.
    pub fn shl(&mut self, word: Word, amount: Word) -> Word {
        let (class, power) = (self.f.class(word), self.power(amount));
        let mut sum = self.f.constant(class, 0);
        for (product, coefficient) in self.f.polynomial(word).terms.clone() {
            let term = self.f.word(class, [(product, 1.into())]);
            let shifted = match self.f.as_atom(term).cloned() {
                _ if self.literal(amount).is_some() => self.f.mul(term, power),
                Some(Atom::Bitwise(op, a, b)) if self.has_room() => {
                    let (a, b) = (self.shl(a, amount), self.shl(b, amount));
                    self.f.bitwise(op, a, b)
                }
                Some(Atom::Opaque(Opaque::LShr | Opaque::AShr, operands))
                    if operands[1] == amount =>
                {
                    let high = self.f.times(power, -1);
                    self.f.bitwise(Bitwise::And, operands[0], high)
                }
                _ => {
                    let shifted = self.f.mul(term, power);
                    let is_multiple = self.shifts_exactly(shifted, amount);
                    self.laws.push(is_multiple);
                    shifted
                }
            };
            let scaled = self.f.times(shifted, coefficient);
            sum = self.f.add(sum, scaled);
        }
        self.vanishing.insert(sum, amount);
        sum
    }

    /// Pushing a shift into shared operands can double the work at each level.
    fn has_room(&self) -> bool {
        self.laws.len() + self.vanishing.len() < 200
    }

    /// For an amount from the width up, zero if it is logical, and otherwise any value.
    pub fn shr(&mut self, word: Word, amount: Word, is_signed: bool) -> Word {
        let class = self.f.class(word);
        if self.is_last_index(amount) {
            return self.if_negative(word, if is_signed { -1 } else { 1 });
        }
        if self.f.is(amount, 0) || self.f.is(word, 0) {
            return word;
        }
        let function = if is_signed { Opaque::AShr } else { Opaque::LShr };
        let (mut shifted, power) =
            (self.f.opaque(class, function, &[word, amount]), self.power(amount));
        let (in_range, is_negative) = (self.in_range(amount), self.f.is_negative(word));
        if let Some(places) = self.literal(amount) {
            let (back, high) = (self.f.mul(shifted, power), self.f.times(power, -1));
            let kept = self.f.bitwise(Bitwise::And, word, high);
            let facts = [self.f.equal(back, kept), self.fits_doubled(shifted, places, is_signed)];
            let both = self.f.all(facts);
            let definition = if is_signed { self.f.or(!in_range, both) } else { both };
            self.definitions.push(definition);
        } else if is_signed {
            let stays_negative = self.f.is_negative(shifted);
            let sign_changes = self.f.xor(is_negative, stays_negative);
            self.law(in_range, !sign_changes);
        } else if let Some(Atom::Bitwise(op, a, b)) =
            self.f.as_atom(word).cloned().filter(|_| self.has_room())
        {
            let (a, b) = (self.shr(a, amount, false), self.shr(b, amount, false));
            shifted = self.f.bitwise(op, a, b);
        } else if let Some(unshifted) = self.without_factor(word, power) {
            let ones = self.f.constant(class, -1);
            let low = self.shr(ones, amount, false);
            shifted = self.f.bitwise(Bitwise::And, unshifted, low);
        } else {
            let (grows, stays, is_same) =
                (self.f.less(word, shifted), self.f.is_zero(amount), self.f.equal(word, shifted));
            let is_zero = self.f.is_zero(word);
            let may_be_same = self.f.or(stays, is_zero);
            let is_wrong = self.f.xor(may_be_same, is_same);
            self.laws.extend([!grows, !is_wrong]);
        }
        if !is_signed {
            self.vanishing.insert(shifted, amount);
        }
        shifted
    }

    /// The word that gives `word` when multiplied by the atom `factor`, if that is plain to see.
    fn without_factor(&mut self, word: Word, factor: Word) -> Option<Word> {
        let atom = self.f.as_atom(factor)?;
        let mut terms: Vec<_> = self.f.polynomial(word).terms.clone().into_iter().collect();
        for (product, _) in &mut terms {
            product.remove(product.iter().position(|&id| self.f.atom(id) == atom)?);
        }
        Some(self.f.word(self.f.class(word), terms))
    }

    fn fits_doubled(&mut self, word: Word, times: u32, is_signed: bool) -> Bit {
        let mut sign_after = |places: u32| {
            let doubled = self.f.times(word, BigInt::from(1) << places);
            self.f.is_negative(doubled)
        };
        let fill = if is_signed { sign_after(times) } else { Bit::FALSE };
        let lost: Vec<Bit> = (0..times).map(sign_after).collect();
        let changes: Vec<Bit> = lost.into_iter().map(|bit| self.f.xor(bit, fill)).collect();
        !self.f.any(changes)
    }

    /// For an amount that is in range.
    pub fn shl_overflows(&mut self, word: Word, amount: Word, is_signed: bool) -> Bit {
        if let Some(places) = self.literal(amount) {
            return !self.fits_doubled(word, places, is_signed);
        }
        let shifted = self.shl(word, amount);
        let back = self.shr(shifted, amount, is_signed);
        !self.f.equal(back, word)
    }

    pub fn add_overflows(&mut self, a: Word, b: Word, subtracts: bool, is_signed: bool) -> Bit {
        let result = if subtracts { self.f.sub(a, b) } else { self.f.add(a, b) };
        if !is_signed {
            return if subtracts { self.f.less(a, b) } else { self.f.less(result, a.min(b)) };
        }
        let [first, second, third] = [a, b, result].map(|word| self.f.is_negative(word));
        let (signs_differ, sign_changes) = (self.f.xor(first, second), self.f.xor(first, third));
        self.f.and(if subtracts { signs_differ } else { !signs_differ }, sign_changes)
    }

    pub fn mul_overflows(&mut self, a: Word, b: Word, is_signed: bool) -> Bit {
        for (word, factor) in [(a, b), (b, a)] {
            let zero = self.f.constant(self.f.class(a), 0);
            // The factor must be positive at every width, if the product is signed.
            let is_plain = |value: &u32| {
                value.is_power_of_two()
                    && value.ilog2() + u32::from(is_signed) < self.least_bits[self.f.class(a)]
            };
            match self.literal(factor).filter(is_plain) {
                Some(value) => return !self.fits_doubled(word, value.ilog2(), is_signed),
                None if factor == zero => return Bit::FALSE,
                None if is_signed && self.f.is(factor, -1) => {
                    return self.add_overflows(zero, word, true, true);
                }
                None => {}
            }
        }
        let function = Opaque::Named(if is_signed { "smul" } else { "umul" });
        self.f.of_claim(Claim::Opaque(function, vec![a.min(b), a.max(b)]))
    }

    /// The quotient and the remainder, where the division is defined.
    pub fn divide(&mut self, a: Word, b: Word, is_signed: bool) -> (Word, Word) {
        let class = self.f.class(a);
        let quotient = match self.literal(b).filter(|value| value.is_power_of_two() && !is_signed) {
            _ if self.f.is(b, 1) || (is_signed && self.f.is(b, -1)) => self.f.mul(a, b),
            Some(value) => {
                let amount = self.f.constant(class, value.ilog2());
                self.shr(a, amount, false)
            }
            None => self.f.opaque(
                class,
                Opaque::Named(if is_signed { "sdiv" } else { "udiv" }),
                &[a, b],
            ),
        };
        let multiple = self.f.mul(quotient, b);
        let (remainder, by_zero) = (self.f.sub(a, multiple), self.f.is_zero(b));
        if !is_signed {
            let (is_small, is_nothing) = (self.f.less(a, b), self.f.is_zero(quotient));
            let facts = [
                self.f.less(remainder, b),
                !self.f.less(a, remainder),
                !self.f.less(a, quotient),
                !self.f.xor(is_small, is_nothing),
            ];
            let all = self.f.all(facts);
            self.law(!by_zero, all);
        }
        (quotient, remainder)
    }
}

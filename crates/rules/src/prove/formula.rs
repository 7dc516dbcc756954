//! Statements about words of no fixed width.
//!
//! A word is a polynomial over atoms with integer coefficients, so words that are equal by the ring laws are one word.
//! Whatever has no finite automaton, such as a product of two unknowns or a quotient, is left opaque: it may then take
//! any value, so a formula that still has no model has none at any width.

use crate::types::Class;
use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::hash::Hash;
use std::ops::Not;

/// A product with more terms than this is not multiplied out.
const MOST_TERMS: usize = 64;
const HIGHEST_DEGREE: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Word(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct AtomId(usize);

/// A [`Claim`] or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Bit {
    claim: usize,
    pub is_negated: bool,
}

impl Bit {
    pub const TRUE: Bit = Bit { claim: 0, is_negated: false };
    pub const FALSE: Bit = Bit { claim: 0, is_negated: true };

    pub fn of(value: bool) -> Bit {
        if value { Bit::TRUE } else { Bit::FALSE }
    }
}

impl Not for Bit {
    type Output = Bit;

    fn not(self) -> Bit {
        Bit { is_negated: !self.is_negated, ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Polynomial {
    pub class: Class,
    /// Each product is sorted, and no coefficient is zero.
    pub terms: BTreeMap<Vec<AtomId>, BigInt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Bitwise {
    And,
    Or,
    Xor,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Atom {
    Bitwise(Bitwise, Word, Word),
    Select(Bit, Word, Word),
    /// A word of another class, cut off or filled with zeros or its sign.
    Resized {
        word: Word,
        is_signed: bool,
    },
    SignMask,
    Opaque(Opaque, Vec<Word>),
}

/// A function of which the automaton knows nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Opaque {
    Variable(usize),
    Width(Class),
    /// Two to the power of the operand, or zero from the width up.
    Power,
    /// Zero for an amount from the width up.
    LShr,
    AShr,
    Named(&'static str),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Claim {
    True,
    And(Bit, Bit),
    IsZero(Word),
    IsNegative(Word),
    /// As unsigned numbers.
    Less(Word, Word),
    WiderThan(Class, u32),
    Narrower(Class, Class),
    Opaque(Opaque, Vec<Word>),
}

struct Interned<T> {
    items: Vec<T>,
    indices: FxHashMap<T, usize>,
}

impl<T: Clone + Eq + Hash> Interned<T> {
    fn new() -> Self {
        Self { items: Vec::new(), indices: FxHashMap::default() }
    }

    fn index(&mut self, item: T) -> usize {
        *self.indices.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}

pub(super) struct Formula {
    words: Interned<Polynomial>,
    atoms: Interned<(Class, Atom)>,
    claims: Interned<Claim>,
    variables: usize,
}

impl Formula {
    pub fn new() -> Self {
        let mut claims = Interned::new();
        claims.index(Claim::True);
        Self { words: Interned::new(), atoms: Interned::new(), claims, variables: 0 }
    }

    /// A measure of the memory in use.
    pub fn size(&self) -> usize {
        self.words.items.len() + self.claims.items.len()
    }

    pub fn polynomial(&self, word: Word) -> &Polynomial {
        &self.words.items[word.0]
    }

    pub fn class(&self, word: Word) -> Class {
        self.polynomial(word).class
    }

    pub fn atom(&self, id: AtomId) -> &Atom {
        &self.atoms.items[id.0].1
    }

    pub fn claim(&self, bit: Bit) -> &Claim {
        &self.claims.items[bit.claim]
    }

    pub fn word(
        &mut self,
        class: Class,
        terms: impl IntoIterator<Item = (Vec<AtomId>, BigInt)>,
    ) -> Word {
        let mut sums = BTreeMap::<_, BigInt>::new();
        for (product, coefficient) in terms {
            *sums.entry(product).or_default() += coefficient;
        }
        sums.retain(|_, coefficient| !coefficient.is_zero());
        Word(self.words.index(Polynomial { class, terms: sums }))
    }

    pub fn of_atom(&mut self, class: Class, atom: Atom) -> Word {
        let id = AtomId(self.atoms.index((class, atom)));
        self.word(class, [(vec![id], BigInt::one())])
    }

    pub fn of_claim(&mut self, claim: Claim) -> Bit {
        Bit { claim: self.claims.index(claim), is_negated: false }
    }

    pub fn constant(&mut self, class: Class, value: impl Into<BigInt>) -> Word {
        self.word(class, [(Vec::new(), value.into())])
    }

    pub fn opaque(&mut self, class: Class, function: Opaque, operands: &[Word]) -> Word {
        self.of_atom(class, Atom::Opaque(function, operands.to_vec()))
    }

    pub fn variable(&mut self, class: Class) -> Word {
        self.variables += 1;
        self.opaque(class, Opaque::Variable(self.variables), &[])
    }

    pub fn variable_bit(&mut self) -> Bit {
        self.variables += 1;
        self.of_claim(Claim::Opaque(Opaque::Variable(self.variables), Vec::new()))
    }

    /// The integer that the word is, before it is cut to its width.
    pub fn as_constant(&self, word: Word) -> Option<BigInt> {
        let terms = &self.polynomial(word).terms;
        terms.keys().all(Vec::is_empty).then(|| terms.values().sum())
    }

    pub fn is(&self, word: Word, value: i32) -> bool {
        self.as_constant(word) == Some(value.into())
    }

    pub fn as_atom(&self, word: Word) -> Option<&Atom> {
        let terms = &self.polynomial(word).terms;
        match terms.first_key_value()? {
            (product, coefficient)
                if terms.len() == 1 && product.len() == 1 && coefficient.is_one() =>
            {
                Some(self.atom(product[0]))
            }
            _ => None,
        }
    }

    pub fn add(&mut self, a: Word, b: Word) -> Word {
        let terms = [a, b].map(|word| self.polynomial(word).terms.clone());
        self.word(self.class(a), terms.into_iter().flatten())
    }

    pub fn plus(&mut self, a: Word, value: i32) -> Word {
        let b = self.constant(self.class(a), value);
        self.add(a, b)
    }

    pub fn times(&mut self, a: Word, factor: impl Into<BigInt>) -> Word {
        let b = self.constant(self.class(a), factor);
        self.mul(a, b)
    }

    pub fn sub(&mut self, a: Word, b: Word) -> Word {
        let negated = self.times(b, -1);
        self.add(a, negated)
    }

    pub fn mul(&mut self, a: Word, b: Word) -> Word {
        let (left, right) = (&self.polynomial(a).terms, &self.polynomial(b).terms);
        let is_huge = |(product, coefficient): (&Vec<_>, &BigInt)| {
            product.len() > HIGHEST_DEGREE || coefficient.bits() > 4096
        };
        if left.len() * right.len() > MOST_TERMS || left.iter().chain(right).any(is_huge) {
            return self.opaque(self.class(a), Opaque::Named("mul"), &[a.min(b), a.max(b)]);
        }
        let mut terms = Vec::new();
        for (first, first_coefficient) in left {
            for (second, second_coefficient) in right {
                let mut product = [&first[..], &second[..]].concat();
                product.sort_unstable();
                terms.push((product, first_coefficient * second_coefficient));
            }
        }
        self.word(self.class(a), terms)
    }

    pub fn bitwise(&mut self, op: Bitwise, a: Word, b: Word) -> Word {
        for (constant, other) in [(a, b), (b, a)] {
            match (op, self.is(constant, 0), self.is(constant, -1)) {
                (Bitwise::And, true, _) | (Bitwise::Or, _, true) => return constant,
                (Bitwise::And, _, true) | (_, true, _) => return other,
                (Bitwise::Xor, _, true) => return self.sub(constant, other),
                _ => {}
            }
        }
        self.of_atom(self.class(a), Atom::Bitwise(op, a.min(b), a.max(b)))
    }

    pub fn select(&mut self, condition: Bit, a: Word, b: Word) -> Word {
        match condition {
            Bit::FALSE => b,
            _ if condition == Bit::TRUE || a == b => a,
            _ if condition.is_negated => self.select(!condition, b, a),
            _ => self.of_atom(self.class(a), Atom::Select(condition, a, b)),
        }
    }

    pub fn and(&mut self, a: Bit, b: Bit) -> Bit {
        match (a.min(b), a.max(b)) {
            (Bit::TRUE, other) if other != Bit::FALSE => other,
            (first, second) if first.claim == 0 || first == !second => Bit::FALSE,
            (first, second) if first == second => first,
            (first, second) => self.of_claim(Claim::And(first, second)),
        }
    }

    pub fn or(&mut self, a: Bit, b: Bit) -> Bit {
        !self.and(!a, !b)
    }

    pub fn all(&mut self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        bits.into_iter().fold(Bit::TRUE, |all, bit| self.and(all, bit))
    }

    pub fn any(&mut self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        !self.all(bits.into_iter().map(Bit::not))
    }

    pub fn choose(&mut self, condition: Bit, a: Bit, b: Bit) -> Bit {
        if a == b {
            return a;
        }
        let cases = [self.and(condition, a), self.and(!condition, b)];
        self.any(cases)
    }

    pub fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        self.choose(a.min(b), !a.max(b), a.max(b))
    }

    pub fn is_zero(&mut self, word: Word) -> Bit {
        match self.polynomial(word).terms.values().next_back() {
            None => Bit::TRUE,
            Some(leading) => {
                let word = if leading.is_negative() { self.times(word, -1) } else { word };
                // Only an odd constant is sure to stay above zero when it is cut off.
                match self.as_constant(word) {
                    Some(value) if value.bit(0) => Bit::FALSE,
                    _ => self.of_claim(Claim::IsZero(word)),
                }
            }
        }
    }

    pub fn equal(&mut self, a: Word, b: Word) -> Bit {
        let difference = self.sub(a, b);
        self.is_zero(difference)
    }

    pub fn is_negative(&mut self, word: Word) -> Bit {
        if self.is(word, 0) || self.is(word, -1) {
            return Bit::of(self.is(word, -1));
        }
        self.of_claim(Claim::IsNegative(word))
    }

    pub fn less(&mut self, a: Word, b: Word) -> Bit {
        if a == b || self.is(b, 0) { Bit::FALSE } else { self.of_claim(Claim::Less(a, b)) }
    }

    pub fn signed_less(&mut self, a: Word, b: Word) -> Bit {
        let (first, second, less) = (self.is_negative(a), self.is_negative(b), self.less(a, b));
        let signs_differ = self.xor(first, second);
        self.choose(signs_differ, first, less)
    }
}

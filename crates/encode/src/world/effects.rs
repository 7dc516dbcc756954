//! What the world outside does, as uninterpreted functions of a key.
//!
//! The nth event has the same key on both sides, and so have functional calls with the same inputs.

use std::cell::RefCell;
use std::collections::BTreeMap;

use lockstep_term::{Function, Sort, Term, Terms};

use crate::blocks::{BLOCK_BITS, NON_LOCAL_BITS};
use crate::bytes::{Byte, ODD_SIZE_BITS};
use crate::region::Spot;

/// The top two bits of a key give its kind.
pub const KEY_BITS: u32 = 24;

const KIND_SHIFT: u32 = KEY_BITS - 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyKind {
    Initial,
    Event,
    Functional,
    /// The contents of memory at the head of a summarised loop.
    Loop,
}

pub struct Effects<'a> {
    t: &'a Terms,
    /// These four take a key, a block and an offset.
    pub byte_bits: Function,
    pub byte_is_poison: Function,
    pub byte_provenance: Function,
    pub byte_is_written: Function,
    /// Takes a key and a block.
    pub block_is_freed: Function,
    /// The rest, by name and widths, made when first needed.
    others: RefCell<BTreeMap<(String, Vec<u32>), Function>>,
    functional_keys: std::cell::Cell<u32>,
}

impl<'a> Effects<'a> {
    pub fn new(t: &'a Terms, pointer_bits: u32) -> Self {
        let place = [KEY_BITS, BLOCK_BITS, pointer_bits].map(Sort::BitVec);
        Effects {
            t,
            byte_bits: t.function("byte", &place, Sort::BitVec(8)),
            byte_is_poison: t.function("byte_is_poison", &place, Sort::Bool),
            byte_provenance: t.function("byte_provenance", &place, Sort::BitVec(BLOCK_BITS)),
            byte_is_written: t.function("byte_is_written", &place, Sort::Bool),
            block_is_freed: t.function("block_is_freed", &place[..2], Sort::Bool),
            others: RefCell::default(),
            functional_keys: Default::default(),
        }
    }

    pub fn key(&self, kind: KeyKind, number: Term) -> Term {
        self.t.concat(self.t.bv(2, kind as u128), self.t.trunc(number, KIND_SHIFT))
    }

    pub fn numbered_key(&self, kind: KeyKind, number: u32) -> Term {
        self.key(kind, self.t.bv(KEY_BITS, number.into()))
    }

    /// The key of the memory that the function starts with.
    pub fn initial_key(&self) -> Term {
        self.numbered_key(KeyKind::Initial, 0)
    }

    pub fn fresh_functional_key(&self) -> Term {
        self.numbered_key(
            KeyKind::Functional,
            self.functional_keys.replace(self.functional_keys.get() + 1),
        )
    }

    /// Applies the function of this name that has these widths.
    pub fn uninterpreted(&self, name: &str, inputs: &[Term], width: u32) -> Term {
        let t = self.t;
        let widths = inputs.iter().map(|&input| t.width(input)).chain([width]).collect();
        let sorts: Vec<Sort> = inputs.iter().map(|&input| t.sort(input)).collect();
        let mut others = self.others.borrow_mut();
        let function = others
            .entry((name.to_owned(), widths))
            .or_insert_with(|| t.function(name, &sorts, Sort::BitVec(width)));
        t.apply(*function, inputs)
    }

    pub fn writes(&self, key: Term, spot: Spot) -> Term {
        self.t.apply(self.byte_is_written, &[key, spot.block, spot.offset])
    }

    pub fn frees(&self, key: Term, block: Term) -> Term {
        self.t.apply(self.block_is_freed, &[key, block])
    }

    pub(crate) fn initialised_byte(&self, key: Term, spot: Spot, odd_sizes: bool) -> Byte {
        let (t, place) = (self.t, [key, spot.block, spot.offset]);
        let byte =
            Byte::integer(t, t.apply(self.byte_bits, &place), t.apply(self.byte_is_poison, &place));
        Byte {
            odd_size: if odd_sizes {
                self.uninterpreted("byte_odd_size", &place, ODD_SIZE_BITS)
            } else {
                byte.odd_size
            },
            ..byte
        }
    }
}

/// The block that a provenance from outside stands for when it names no escaped local.
pub fn non_local_block(t: &Terms, provenance: Term) -> Term {
    t.zext(t.trunc(provenance, NON_LOCAL_BITS), BLOCK_BITS)
}

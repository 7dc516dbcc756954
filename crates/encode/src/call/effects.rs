//! What the world outside does, as uninterpreted functions of a key.
//!
//! The nth event has the same key on both sides, and so have functional calls with the same inputs.

use std::cell::RefCell;
use std::collections::BTreeMap;

use lockstep_ir::Type;
use lockstep_term::{Function, Sort, Term, Terms};

use super::promises::Promises;
use super::stand_in::StandIn;
use crate::choice::Site;
use crate::memory::blocks::{self, BASED_ON_UNKNOWN, BLOCK_BITS, NON_LOCAL_BITS};
use crate::memory::bytes::{Byte, ODD_SIZE_BITS};
use crate::memory::history::Spot;
use crate::memory::{Reach, Snapshot, View, flag};
use crate::value::{BASED_ON_BITS, Lane, Origin};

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

/// The values of [`CallRecord::ending`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallEnding {
    Returns,
    NeverReturns,
    Unwinds,
    Undefined,
}

impl CallEnding {
    pub const ALL: [CallEnding; 4] =
        [Self::Returns, Self::NeverReturns, Self::Unwinds, Self::Undefined];
}

/// An unknown call or a volatile access.
pub struct CallRecord {
    pub site: Site,
    pub taken: Term,
    pub key: Term,
    /// For an event, how many came before it.
    pub index: Option<Term>,
    /// The position in [`CallEnding::ALL`] of how it ends.
    pub ending: Term,
    pub result: Vec<Lane>,
    /// The block behind a `noalias` result.
    pub allocation: Option<Term>,
    /// The least and the greatest that `index` can be.
    pub index_range: (u32, u32),
    pub line: u32,
    /// The name of an intrinsic or a kind of access, and the types: whatever must simply be equal.
    pub signature: String,
    pub callee: Option<Lane>,
    pub arguments: Vec<Lane>,
    /// The contents of the `byval` arguments.
    pub copied: Vec<Byte>,
    /// If it may read inaccessible memory: the key of the last event that may have written that.
    pub inaccessible: Option<Term>,
    pub stand_ins: Vec<StandIn>,
    pub is_volatile: bool,
    pub is_convergent: bool,
    /// See [`crate::flow::state::State::epoch`].
    pub epoch: u32,
    pub reads: Reach,
    /// What it may write, if it may not read all of that.
    pub blind_writes: Option<Reach>,
    pub promises: Promises,
    /// Those of the call alone, if the rest are in a declaration that the source has too.
    pub promises_at_site: Option<Promises>,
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

    fn initialised_byte(&self, key: Term, spot: Spot, odd_sizes: bool) -> Byte {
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

impl View<'_, '_> {
    /// A byte of the initial memory, or one that a call writes when memory is `at`.
    pub fn outside_byte(self, key: Term, spot: Spot, at: Option<&Snapshot>) -> Byte {
        let (t, world) = (self.world.terms, self.world);
        let mut byte = world.effects.initialised_byte(key, spot, world.odd_sizes);
        if world.settings.plain_world || (at.is_none() && !world.settings.poison_inputs) {
            byte.poison = Term::FALSE;
        }
        if world.pointers_in_memory {
            byte.provenance = self.block_from_outside(
                t.apply(world.effects.byte_provenance, &[key, spot.block, spot.offset]),
                at,
            );
            byte.based_on = t.bv(BASED_ON_BITS, if at.is_some() { BASED_ON_UNKNOWN } else { 0 });
        }
        byte
    }

    /// A byte that earlier iterations of a loop may have left. As on entry, non-local memory holds no undef.
    pub fn any_byte(self, key: Term, spot: Spot, at: &Snapshot) -> Byte {
        let (t, world, place) = (self.world.terms, self.world, [key, spot.block, spot.offset]);
        let unknown = |name, width| world.effects.uninterpreted(name, &place, width);
        let mut byte = world.effects.initialised_byte(key, spot, world.odd_sizes);
        byte.uninitialised =
            t.and(blocks::is_local(t, spot.block), t.bit(unknown("byte_is_uninitialised", 1), 0));
        if world.pointers_in_memory {
            let block =
                self.block_from_outside(t.apply(world.effects.byte_provenance, &place), Some(at));
            let is_wildcard = t.bit(unknown("byte_is_wildcard", 1), 0);
            byte.provenance = t.ite(is_wildcard, byte.provenance, block);
            // A pointer in memory is based on a watched parameter only if that has escaped.
            let tag = unknown("byte_based_on", BASED_ON_BITS);
            let is_barred = world.watched.iter().filter_map(|&position| {
                let is_it = t.eq(tag, t.bv(BASED_ON_BITS, crate::memory::based_on(position)?));
                Some(t.and(is_it, t.not(at.escaped_parameters[position])))
            });
            byte.based_on = t.ite(t.or_all(is_barred), t.zero(BASED_ON_BITS), tag);
        }
        byte
    }

    /// The world outside can name a local only once it has escaped.
    fn block_from_outside(self, provenance: Term, at: Option<&Snapshot>) -> Term {
        let t = self.world.terms;
        self.memory.locals.iter().enumerate().fold(
            non_local_block(t, provenance),
            |rest, (position, local)| {
                let escaped = at.map_or(Term::FALSE, |at| flag(&at.escaped, position));
                t.ite(t.and(escaped, blocks::same(t, provenance, local.block)), local.block, rest)
            },
        )
    }

    /// The result of the effect with this key.
    pub fn effect_result(self, key: Term, ty: &Type, at: &Snapshot) -> Vec<Lane> {
        let (t, world) = (self.world.terms, self.world);
        let lane = |(index, ty): (usize, &Type)| {
            let part = |name: &str, width| {
                world.effects.uninterpreted(&format!("result{index}{name}"), &[key], width)
            };
            let (bits, poison) = (part("", world.width(ty)), t.bit(part("_is_poison", 1), 0));
            let poison = t.and(poison, t.bool(!world.settings.plain_world));
            if ty.address_space().is_none() {
                return Lane::new(bits, poison);
            }
            let block = self.block_from_outside(part("_block", BLOCK_BITS), Some(at));
            let origin =
                Origin { block, offset: bits, based_on: t.bv(BASED_ON_BITS, BASED_ON_UNKNOWN) };
            Lane::pointer(t.add(self.base(block), bits), poison, origin)
        };
        ty.lane_types().iter().enumerate().map(lane).collect()
    }
}

//! An input of both programs, and the drawing of random ones.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use lockstep_term::{Term, Value};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::program::{Kind, LOCALS};

/// The distance between the caller's objects, unless they are meant to overlap.
const SPACING: u64 = 1 << 24;

#[derive(Clone, Default)]
pub struct Input {
    pub arguments: [Vec<u64>; 2],
    /// The initial bytes that have been looked at. They differ between the sides only if an annotation allows it.
    pub memory: [BTreeMap<u64, u8>; 2],
    /// By external function, and then by the number of the event.
    pub results: BTreeMap<(usize, usize), u64>,
    /// How each of the initial values was first accessed, by address.
    pub accessed: BTreeMap<u64, Kind>,
    /// The bytes that every external function overwrites, if it can.
    pub clobbered: BTreeSet<u64>,

    /// Values for the postcondition's quantified variables.
    pub instances: Vec<(Term, Value)>,
    pub style: Style,
    pub random: Random,
    /// How many objects have been handed out.
    objects: u64,
}

/// How values are drawn.
#[derive(Clone, Default)]
pub struct Style {
    /// Most integers are no larger than this.
    pub magnitude: u64,
    pub negatives: bool,
    /// Out of 16 integers, how many are a constant of the programs or its neighbour, and how many are extreme.
    pub constant_share: u64,
    pub extreme_share: u64,
    pub constants: Rc<[i128]>,
    pub nulls: bool,
    /// Pointers may point close to one another, or to these globals.
    pub aliases: Option<Rc<[u64]>>,
}

/// Seeded, so that a check gives the same answer every time.
#[derive(Clone)]
pub struct Random(SplitMix64);

impl Default for Random {
    fn default() -> Self {
        Self::new(0)
    }
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(SplitMix64::seed_from_u64(seed))
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        self.0.next_u64() % limit.max(1)
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        items.get(self.below(items.len() as u64) as usize).copied()
    }
}

impl Input {
    pub fn new(style: Style, seed: u64) -> Self {
        Self { style, random: Random::new(seed), ..Self::default() }
    }

    pub fn value(&mut self, kind: Kind) -> u64 {
        match kind {
            Kind::Pointer => self.pointer(),

            _ => {
                let number = self.integer(kind.bits());
                // A small negative number would be a huge count.
                let is_count = matches!(kind, Kind::Int { signed: false, .. })
                    && self.style.extreme_share == 0;
                kind.wrap(if is_count { number.abs() } else { number })
            }
        }
    }

    fn integer(&mut self, bits: u32) -> i128 {
        let (style, random) = (&self.style, &mut self.random);
        let (share, nudge) = (random.below(16), i128::from(random.below(3)) - 1);
        if share < style.constant_share {
            random.pick(&style.constants).unwrap_or_default() + nudge
        } else if 15 - share < style.extreme_share {
            let shift = random.below(bits.into());
            match random.below(4) {
                0 => (1 << (bits - 1)) + nudge,
                1 => (1 << shift) + nudge,
                _ => (random.0.next_u64() as i64 >> (64 - u64::from(bits) + shift)).into(),
            }
        } else {
            let size = i128::from(random.below(style.magnitude + 1));
            if style.negatives && random.below(3) == 0 { -size } else { size }
        }
    }

    fn pointer(&mut self) -> u64 {
        if self.style.nulls && self.random.below(4) == 0 {
            return 0;
        }
        let Some(globals) = &self.style.aliases else {
            self.objects += 1;
            return self.objects * SPACING + self.random.below(64) * 16;
        };
        let global = self.random.pick(globals).filter(|_| self.random.below(3) == 0);
        let step = self.random.pick(&[1, 4, 4, 8]).unwrap_or(8);
        global.unwrap_or(SPACING + self.random.below(4) * step)
    }

    /// Gives the bytes an initial value, where they have none yet.
    pub(super) fn choose_memory(&mut self, kind: Kind, place: Range<u64>) {
        if place.start >= LOCALS {
            return;
        }
        self.accessed.entry(place.start).or_insert(kind);
        if self.memory.iter().all(|memory| place.clone().all(|at| memory.contains_key(&at))) {
            return;
        }
        // Strings, lists and trees must come to an end.
        let is_last = kind == Kind::Pointer && self.objects > 3 + self.style.magnitude.min(20);
        let value = if is_last || self.random.below(3 + self.style.magnitude.min(8)) == 0 {
            0
        } else {
            self.value(kind)
        };
        for (at, drawn) in place.zip(value.to_le_bytes()) {
            let byte =
                self.memory.iter().find_map(|memory| memory.get(&at).copied()).unwrap_or(drawn);
            self.memory.iter_mut().for_each(|memory| _ = memory.entry(at).or_insert(byte));
        }
    }
}

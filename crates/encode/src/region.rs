//! Places in memory.

use lockstep_term::Term;

use crate::blocks::{self, covers};

/// Some bytes in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub block: Term,
    pub offset: Term,
    pub size: Term,
    /// What its address is known to be a multiple of.
    pub align: u64,
    /// What the pointer to it is based on, where that can matter.
    pub via: Option<Term>,
    /// The number of its `!tbaa` tag.
    pub tag: u32,
    /// If this holds, a byte that nothing has written reads as poison.
    pub is_write_only: Term,
}

/// One byte's place. Its address is known to leave `phase` when divided by `align`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Spot {
    pub block: Term,
    pub offset: Term,
    pub align: u64,
    pub phase: u64,
    pub via: Option<Term>,
    pub tag: u32,
    pub is_write_only: Term,
    /// It is read on behalf of a copy.
    pub is_copied: bool,
    /// The question is not what it holds, but whether `initializes` still awaits a write. It reads as poison if so.
    pub asks_if_awaited: bool,
}

impl Spot {
    pub fn new(block: Term, offset: Term) -> Spot {
        Spot {
            block,
            offset,
            align: 1,
            phase: 0,
            via: None,
            tag: 0,
            is_write_only: Term::FALSE,
            is_copied: false,
            asks_if_awaited: false,
        }
    }
}

impl Region {
    pub fn new(block: Term, offset: Term, size: Term) -> Region {
        Region { block, offset, size, align: 1, via: None, tag: 0, is_write_only: Term::FALSE }
    }

    pub fn spot(self, t: &lockstep_term::Terms, byte: u64) -> Spot {
        let offset = t.add(self.offset, t.bv(t.width(self.offset), byte.into()));
        Spot {
            block: self.block,
            offset,
            align: self.align,
            phase: byte % self.align,
            via: self.via,
            tag: self.tag,
            is_write_only: self.is_write_only,
            is_copied: false,
            asks_if_awaited: false,
        }
    }

    pub fn route(self, t: &lockstep_term::Terms) -> (u32, Option<u64>) {
        (self.tag, self.via.and_then(|it| t.as_u64(it)))
    }

    pub fn holds(self, t: &lockstep_term::Terms, spot: Spot) -> Term {
        match blocks::same(t, self.block, spot.block) {
            Term::FALSE => Term::FALSE,
            same_block => t.and(same_block, covers(t, self.offset, self.size, spot.offset)),
        }
    }
}

//! Values as lists of lanes, each with a record of what it depends on.

use std::ops::{BitOr, BitOrAssign};

use smallvec::SmallVec;

use crate::num::Num;

/// What a register holds.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Slot {
    Plain(Value),
    Set(u32),
}

pub(crate) type Value = SmallVec<[Lane; 1]>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Lane {
    pub content: Content,
    pub taint: Taint,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Content {
    Poison(Birth),
    Bits(Num),
    Pointer(Pointer),
}

/// Which of a traced run's notes says where a poison came from. All poison is equal.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Birth(pub Option<u32>);

impl PartialEq for Birth {
    fn eq(&self, _: &Birth) -> bool {
        true
    }
}

/// An index into a run's blocks. Non-local blocks come first, and have the same index on both sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct BlockId(pub u32);

impl BlockId {
    pub const NULL: BlockId = BlockId(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One parameter in one call of a function. Those of the pair's function come first, by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Basis(pub u32);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pointer {
    pub address: u64,
    /// `None` is the wildcard.
    pub block: Option<BlockId>,
    /// The innermost parameter that it is based on.
    pub basis: Option<Basis>,
}

impl Pointer {
    pub fn new(address: u64, block: Option<BlockId>) -> Pointer {
        Pointer { address, block, basis: None }
    }

    pub fn plus(self, bytes: u64) -> Pointer {
        Pointer { address: self.address.wrapping_add(bytes), ..self }
    }
}

/// Why a lane or byte might be different in another run with the same inputs. One without taint is the same in every
/// run that takes the same path. An integer also carries the first few parameters whose addresses went into it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Taint(u32);

impl Taint {
    pub const NONE: Taint = Taint(0);
    /// It may differ at each use.
    pub const UNDEF: Taint = Taint(1);
    pub const CHOICE: Taint = Taint(2);
    /// It is a NaN in any case, but its sign and payload are chosen.
    pub const NAN: Taint = Taint(4);
    pub const APPROXIMATE: Taint = Taint(8);
    pub const ANY_CHOICE: Taint = Taint(Self::UNDEF.0 | Self::CHOICE.0 | Self::NAN.0);

    pub const UNCERTAIN: Taint = Taint(Self::ANY_CHOICE.0 | Self::APPROXIMATE.0);
    const FIRST_BASIS: u32 = 4;

    pub fn address_of(basis: Option<Basis>) -> Taint {
        let bit = basis.and_then(|basis| 1u32.checked_shl(basis.0.checked_add(Self::FIRST_BASIS)?));
        Taint(bit.unwrap_or(0))
    }

    pub fn bases(self) -> impl Iterator<Item = Basis> {
        let bits = self.0 >> Self::FIRST_BASIS;
        (0..u32::BITS - bits.leading_zeros()).filter(move |bit| bits >> bit & 1 == 1).map(Basis)
    }

    pub fn of(lanes: &[Lane]) -> Taint {
        lanes.iter().fold(Taint::NONE, |all, lane| all | lane.taint)
    }

    pub fn has(self, any: Taint) -> bool {
        self.0 & any.0 != 0
    }

    pub fn without(self, other: Taint) -> Taint {
        Taint(self.0 & !other.0)
    }

    pub fn when(self, condition: bool) -> Taint {
        if condition { self } else { Taint::NONE }
    }

    /// Turns `kind` into a plain choice.
    pub fn settle(self, kind: Taint) -> Taint {
        self.without(kind) | Taint::CHOICE.when(self.has(kind))
    }
}

impl BitOr for Taint {
    type Output = Taint;

    fn bitor(self, other: Taint) -> Taint {
        Taint(self.0 | other.0)
    }
}

impl BitOrAssign for Taint {
    fn bitor_assign(&mut self, other: Taint) {
        self.0 |= other.0;
    }
}

impl Lane {
    pub fn bits(bits: impl Into<Num>) -> Lane {
        Lane { content: Content::Bits(bits.into()), taint: Taint::NONE }
    }

    pub fn pointer(pointer: Pointer) -> Lane {
        Lane { content: Content::Pointer(pointer), taint: Taint::NONE }
    }

    pub fn poison(birth: Birth) -> Lane {
        Lane { content: Content::Poison(birth), taint: Taint::NONE }
    }

    pub fn tainted(mut self, taint: Taint) -> Lane {
        self.taint |= taint;
        self
    }

    pub fn birth(&self) -> Option<Birth> {
        if let Content::Poison(birth) = self.content { Some(birth) } else { None }
    }

    pub fn is_poison(&self) -> bool {
        self.birth().is_some()
    }

    pub fn as_pointer(&self) -> Option<Pointer> {
        if let Content::Pointer(pointer) = self.content { Some(pointer) } else { None }
    }

    /// The bits, or the address of a pointer. Poison gives zero.
    pub fn number(&self) -> Num {
        match &self.content {
            Content::Poison(_) => Num::ZERO,
            Content::Bits(bits) => bits.clone(),
            Content::Pointer(pointer) => pointer.address.into(),
        }
    }
}

pub(crate) fn scalar(lane: Lane) -> Value {
    Value::from_buf([lane])
}

/// The lane at `index`, where a scalar stands for a vector that repeats it.
pub(crate) fn lane_at(value: &[Lane], index: usize) -> &Lane {
    &value[if value.len() == 1 { 0 } else { index }]
}

/// The plain value that one look at a set gave.
pub(crate) fn settled(mut value: Value) -> Value {
    value.iter_mut().for_each(|lane| lane.taint = lane.taint.settle(Taint::UNDEF));
    value
}

/// The low `width` bits set, for a width up to 64.
pub(crate) fn address_mask(width: u32) -> u64 {
    u64::MAX >> 64u32.saturating_sub(width)
}

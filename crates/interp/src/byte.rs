//! A byte of memory.

use crate::value::{Basis, Birth, BlockId, Taint};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Byte {
    pub content: ByteContent,
    pub taint: Taint,
    /// The stored set that it is part of, and its position there. `content` is what the store's own use gave.
    pub stored: Option<(u32, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ByteContent {
    Poison(Birth),
    Uninitialised,
    Bits(Bits),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Bits {
    pub value: u8,
    pub block: Option<BlockId>,
    pub basis: Option<Basis>,
    /// This byte of the pointer's offset in its block, which does not depend on where the block lies.
    pub offset: u8,
    /// It is part of a wildcard pointer other than null.
    pub wildcard: bool,
}

impl ByteContent {
    /// Whether a callee could not tell the two apart.
    pub fn is_like(self, other: ByteContent) -> bool {
        match (self, other) {
            (ByteContent::Bits(a), ByteContent::Bits(b)) => {
                (a.value, a.block) == (b.value, b.block)
            }
            _ => self == other,
        }
    }
}

impl Byte {
    pub const UNINITIALISED: Byte =
        Byte { content: ByteContent::Uninitialised, taint: Taint::NONE, stored: None };

    pub const POISON: Byte =
        Byte { content: ByteContent::Poison(Birth(None)), ..Byte::UNINITIALISED };

    pub fn new(content: ByteContent) -> Byte {
        Byte { content, ..Byte::UNINITIALISED }
    }

    pub fn plain(value: u8) -> Byte {
        Byte::new(ByteContent::Bits(Bits { value, ..Bits::default() }))
    }

    pub fn bits(self) -> Option<Bits> {
        if let ByteContent::Bits(bits) = self.content { Some(bits) } else { None }
    }

    /// The parameters that it tells of, as part of a pointer or of an integer.
    pub fn bases(self) -> impl Iterator<Item = Basis> {
        self.bits().and_then(|bits| bits.basis).into_iter().chain(self.taint.bases())
    }

    /// Whether it holds part of a number, and no undef.
    pub fn is_plain(&self) -> bool {
        !self.is_undef() && self.bits().is_some_and(|bits| bits.block.is_none())
    }

    /// Whether each load may see something else.
    pub fn is_undef(self) -> bool {
        self.stored.is_some() || self.content == ByteContent::Uninitialised
    }

    pub fn show(self) -> String {
        match self.content {
            ByteContent::Poison(_) => "poison".to_owned(),
            ByteContent::Uninitialised => "undef".to_owned(),
            ByteContent::Bits(bits) => format!("{:02x}", bits.value),
        }
    }
}

//! A block of memory, and a place in one.

use std::ops::Range;
use std::rc::Rc;

use lockstep_ir::ModRef;

use crate::byte::Byte;
use crate::runs::Runs;
use crate::value::{Basis, BlockId};
use crate::witness::LocalName;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Read,
    Write,
}

impl Direction {
    pub fn allowed_by(self, access: ModRef) -> bool {
        if self == Direction::Read { access.read } else { access.write }
    }

    pub fn noun(self) -> &'static str {
        if self == Direction::Read { "read" } else { "write" }
    }
}

/// Bytes that may be accessed.
#[derive(Clone)]
pub(crate) struct Place {
    pub block: BlockId,
    pub range: Range<u64>,
    pub basis: Option<Basis>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Block {
    pub label: Rc<str>,
    pub kind: BlockKind,
    pub name: Option<LocalName>,
    pub address: u64,
    pub size: u64,
    pub align: u64,
    pub alive: bool,
    pub read_only: bool,
    pub heap: bool,
    /// It comes from `malloc` or its kin.
    pub from_allocator: bool,
    /// What a callee may do to it without being handed a pointer. That is nothing for a local or a shielded block,
    /// until it escapes.
    pub reach: ModRef,
    /// A `noalias` parameter of the source's points into it.
    pub shielded: bool,
    /// It has escaped only in ways that an optimiser may see through: as an integer, or in a volatile access.
    pub leaked: bool,
    /// A wildcard pointer can reach it.
    pub exposed: bool,
    /// A pointer into it was aligned by `llvm.ptrmask` or found to be so, which works wherever the block is placed.
    pub realigned: bool,
    pub contents: Rc<Runs<Byte>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BlockKind {
    /// An outside block, or the null block.
    Outside,
    Global,
    /// A constant global or a function. Another with the same contents may stand in for a `mergeable` one.
    Constant {
        mergeable: bool,
    },
    Local,
}

impl Block {
    pub fn new(label: Rc<str>, kind: BlockKind, address: u64, size: u64) -> Block {
        let local = kind == BlockKind::Local;
        Block {
            label,
            kind,
            name: None,
            address,
            size,
            align: 1,
            alive: true,
            read_only: false,
            heap: false,
            from_allocator: false,
            reach: if local { ModRef::NONE } else { ModRef::READ_WRITE },
            shielded: false,
            leaked: false,
            exposed: !local,
            realigned: false,
            contents: Rc::new(Runs::new(Byte::UNINITIALISED)),
        }
    }

    pub fn is_local(&self) -> bool {
        self.kind == BlockKind::Local
    }

    pub fn is_hidden(&self) -> bool {
        self.reach == ModRef::NONE
    }

    pub fn escape(&mut self, reach: ModRef) {
        if reach != ModRef::NONE {
            (self.reach, self.leaked, self.exposed) = (union(self.reach, reach), false, true);
        }
    }

    pub fn leak(&mut self) {
        self.leaked |= self.is_hidden();
        (self.reach, self.exposed) = (ModRef::READ_WRITE, true);
    }

    /// Ends the lifetime of a stack block, which then reads as poison.
    /// For `initializes`. The source's poison stays, or else the target could not drop that promise.
    pub fn forget(&mut self, range: Range<u64>, side: lockstep_model::Side) {
        let stays = |byte: Byte| {
            side == lockstep_model::Side::Source
                && matches!(byte.content, crate::byte::ByteContent::Poison(_))
        };
        for (part, _) in self.contents.within(range).filter(|run| !stays(run.1)).collect::<Vec<_>>()
        {
            self.contents_mut().fill(part, Byte::UNINITIALISED);
        }
    }

    pub fn expire(&mut self) {
        self.alive = false;
        self.reset(Byte::POISON);
    }

    pub fn is_on_stack(&self) -> bool {
        self.is_local() && !self.heap
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.kind, BlockKind::Constant { .. })
    }

    /// Whether its address is not an input, so that the two sides need not agree on it.
    pub fn floats(&self) -> bool {
        matches!(self.kind, BlockKind::Local | BlockKind::Constant { mergeable: true })
    }

    /// The offset of `address`, if `length` bytes from there are inside.
    pub fn offset_of(&self, address: u64, length: u64) -> Option<u64> {
        let offset = address.checked_sub(self.address)?;
        (offset.checked_add(length)? <= self.size).then_some(offset)
    }

    pub fn contents_mut(&mut self) -> &mut Runs<Byte> {
        Rc::make_mut(&mut self.contents)
    }

    pub fn reset(&mut self, byte: Byte) {
        self.contents = Rc::new(Runs::new(byte));
    }
}

/// What either allows.
fn union(a: ModRef, b: ModRef) -> ModRef {
    ModRef { read: a.read || b.read, write: a.write || b.write }
}

//! Bytes, and values as bytes.

use std::rc::Rc;

use lockstep_ir::{DataLayout, Type};
use lockstep_term::{Term, Terms};

use crate::blocks::{BASED_ON_UNKNOWN, BLOCK_BITS, WILDCARD, map_cases};
use crate::value::{BASED_ON_BITS, InputSet, UseId};

pub const ODD_SIZE_BITS: u32 = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Byte {
    /// The byte is this one, counting from the least significant, of `word`. That lets a load get a stored value back whole.
    pub index: u32,
    pub word: Term,
    pub poison: Term,
    pub uninitialised: Term,
    pub provenance: Term,
    pub based_on: Term,
    /// The width of the stored type if that does not fill its last byte, or else 0. Only that type reads it back.
    pub odd_size: Term,
    /// The undef choices in the stored values that it may be part of.
    pub undefs: Rc<[UseId]>,
    /// The inputs that make `word` vary if they are undef.
    pub varies_with: InputSet,
}

impl Byte {
    pub fn integer(t: &Terms, bits: Term, poison: Term) -> Byte {
        Byte {
            index: 0,
            word: bits,
            poison,
            uninitialised: Term::FALSE,
            provenance: t.bv(BLOCK_BITS, WILDCARD.into()),
            based_on: t.bv(BASED_ON_BITS, BASED_ON_UNKNOWN),
            odd_size: t.zero(ODD_SIZE_BITS),
            undefs: Rc::default(),
            varies_with: 0,
        }
    }

    pub fn poison(t: &Terms) -> Byte {
        Byte::integer(t, t.zero(8), Term::TRUE)
    }

    pub fn uninitialised(t: &Terms) -> Byte {
        Byte { uninitialised: Term::TRUE, ..Byte::integer(t, t.zero(8), Term::FALSE) }
    }

    pub fn bits(&self, t: &Terms) -> Term {
        t.extract(self.word, self.index * 8 + 7, self.index * 8)
    }

    /// Whether it may be another at each look.
    pub fn is_undef(&self, t: &Terms) -> Term {
        t.or(self.uninitialised, t.bool(!self.undefs.is_empty()))
    }

    fn has_no_contents(&self) -> bool {
        self.poison == Term::TRUE || self.uninitialised == Term::TRUE
    }

    pub fn select(t: &Terms, condition: Term, then: &Byte, otherwise: &Byte) -> Byte {
        if condition == Term::TRUE || then == otherwise {
            return then.clone();
        } else if condition == Term::FALSE {
            return otherwise.clone();
        }
        let a = if then.has_no_contents() { otherwise } else { then };
        let b = if otherwise.has_no_contents() { a } else { otherwise };
        let (word, index) = if a.index == b.index && t.width(a.word) == t.width(b.word) {
            (t.ite(condition, a.word, b.word), a.index)
        } else {
            (t.ite(condition, a.bits(t), b.bits(t)), 0)
        };
        Byte {
            index,
            word,
            poison: t.ite(condition, then.poison, otherwise.poison),
            uninitialised: t.ite(condition, then.uninitialised, otherwise.uninitialised),
            provenance: t.ite(condition, a.provenance, b.provenance),
            based_on: t.ite(condition, a.based_on, b.based_on),
            odd_size: t.ite(condition, a.odd_size, b.odd_size),
            varies_with: if index == a.index && t.width(word) == t.width(a.word) {
                then.varies_with & otherwise.varies_with
            } else {
                0
            },
            undefs: if otherwise.undefs.is_empty() {
                then.undefs.clone()
            } else {
                undefs_of([then, otherwise]).into()
            },
        }
    }

    /// Whether it was stored as part of a type that does not fill its last byte.
    pub(crate) fn has_spare_bits(&self, t: &Terms) -> Term {
        t.not(t.is_zero(self.odd_size))
    }
}

pub fn undefs_of<'b>(bytes: impl IntoIterator<Item = &'b Byte>) -> Vec<UseId> {
    let mut undefs: Vec<UseId> =
        bytes.into_iter().flat_map(|byte| byte.undefs.iter().copied()).collect();
    undefs.sort_unstable();
    undefs.dedup();
    undefs
}

/// The inputs that make the bytes vary if they are undef. Only all of one stored word is sure to.
pub fn varies_with(t: &Terms, bytes: &[Byte]) -> InputSet {
    let is_one_word = |first: &Byte| {
        let mut indices: Vec<u32> =
            bytes.iter().filter(|byte| byte.word == first.word).map(|byte| byte.index).collect();
        indices.sort_unstable();
        indices.into_iter().eq(0..t.width(first.word) / 8)
    };
    bytes
        .first()
        .filter(|first| first.varies_with != 0 && is_one_word(first))
        .map_or(0, |first| first.varies_with)
}

pub(crate) fn renumber(t: &Terms, block: Term, old: u64, new: u64) -> Term {
    let renumbered =
        |case| if t.as_u64(case) == Some(old) { t.bv(BLOCK_BITS, new.into()) } else { case };
    map_cases(t, block, renumbered)
}

/// A part of a value that is stored as one number: a scalar, or a vector whose lanes share bytes.
pub struct Piece {
    pub offset: usize,
    pub scalar: Type,
    pub lanes: u32,
    pub(crate) lane_width: u32,
}

impl Piece {
    pub(crate) fn width(&self) -> u32 {
        self.lanes * self.lane_width
    }

    pub fn bytes(&self) -> std::ops::Range<usize> {
        self.offset..self.offset + self.width().div_ceil(8) as usize
    }

    pub(crate) fn odd_size(&self, t: &Terms) -> Term {
        let packed = u32::from(self.lanes > 1) << (ODD_SIZE_BITS - 1);
        t.bv(
            ODD_SIZE_BITS,
            if self.width().is_multiple_of(8) { 0 } else { (self.width() | packed).into() },
        )
    }
}

/// The pieces of a type, in the order of its lanes.
pub fn pieces(layout: &DataLayout, ty: &Type) -> Option<Vec<Piece>> {
    let (mut pieces, mut pending) = (Vec::new(), vec![(ty, 0)]);
    while let Some((ty, offset)) = pending.pop() {
        let members = match ty {
            _ if ty.lane_count() == 0 => continue,
            Type::Array { len, .. } => *len,
            Type::Struct(body) => body.fields.len() as u64,
            _ => {
                let (lanes, lane_width) =
                    (ty.lane_count() as u32, layout.size_in_bits(ty.scalar())? as u32);
                let (count, lanes) =
                    if lane_width.is_multiple_of(8) { (lanes, 1) } else { (1, lanes) };
                let offsets = (0..count).map(|lane| offset + (lane * lane_width / 8) as usize);
                pieces.extend(offsets.map(|offset| Piece {
                    offset,
                    scalar: ty.scalar().clone(),
                    lanes,
                    lane_width,
                }));
                continue;
            }
        };
        for index in (0..members).rev() {
            pending.push((ty.member(index)?, offset + layout.member_offset(ty, index)? as usize));
        }
    }
    Some(pieces)
}

//! Values as bytes, and back.

use lockstep_ir::{DataLayout, Type};
use lockstep_model::Caveat;

use crate::machine::Machine;
use crate::num::Num;
use crate::value::{Basis, Birth, BlockId, Lane, Pointer, Taint, Value};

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

/// A scalar or vector inside a type. In memory it is one integer of all its lanes.
struct Leaf<'t> {
    offset: usize,
    element: &'t Type,
    width: u32,
    lanes: u32,
    big_endian: bool,
}

impl Leaf<'_> {
    fn size(&self) -> usize {
        (self.width * self.lanes).div_ceil(8) as usize
    }

    /// Each byte that a lane touches: its index, and the lane's bit that is the byte's lowest, which may be negative.
    fn bytes_of(&self, lane: u32) -> impl Iterator<Item = (usize, i32)> {
        let low = self.width * if self.big_endian { self.lanes - 1 - lane } else { lane };
        (low / 8..(low + self.width).div_ceil(8)).map(move |significance| {
            let index = if self.big_endian {
                self.size() - 1 - significance as usize
            } else {
                significance as usize
            };
            (self.offset + index, 8 * significance as i32 - low as i32)
        })
    }
}

/// The members of a struct or array that have lanes, with their offsets.
pub(crate) fn members<'t>(layout: &DataLayout, ty: &'t Type) -> Vec<(u64, &'t Type)> {
    match ty {
        Type::Struct(body) if ty.lane_count() > 0 => {
            layout.field_offsets(body).unwrap_or_default().into_iter().zip(&body.fields).collect()
        }
        Type::Array { len, element } if ty.lane_count() > 0 => {
            let stride = layout.alloc_size(element).unwrap_or(0);
            (0..*len).map(|index| (index * stride, &**element)).collect()
        }
        _ => Vec::new(),
    }
}

fn leaves<'t>(layout: &DataLayout, ty: &'t Type) -> smallvec::SmallVec<[Leaf<'t>; 1]> {
    let mut leaves = smallvec::SmallVec::new();
    let mut pending: smallvec::SmallVec<[_; 1]> = smallvec::smallvec![(0, ty)];
    while let Some((offset, ty)) = pending.pop() {
        if ty.is_aggregate() {
            pending.extend(
                members(layout, ty)
                    .into_iter()
                    .rev()
                    .map(|(inner, member)| (offset + inner, member)),
            );
        } else {
            let (element, lanes) = (ty.scalar(), ty.lane_count() as u32);
            let width = layout.size_in_bits(element).unwrap_or(0) as u32;
            leaves.push(Leaf {
                offset: offset as usize,
                element,
                width,
                lanes,
                big_endian: layout.big_endian,
            });
        }
    }
    leaves
}

/// Shifts right by a positive amount and left by a negative one.
fn shifted(bits: Num, amount: i32) -> Num {
    if amount < 0 { bits << amount.unsigned_abs() } else { bits >> amount.unsigned_abs() }
}

impl Machine<'_> {
    pub fn encode(&self, ty: &Type, value: &[Lane]) -> Vec<Byte> {
        let mut bytes = vec![Byte::UNINITIALISED; self.layout.store_size(ty).unwrap_or(0) as usize];
        let mut lanes = value.iter();
        for leaf in leaves(self.layout, ty) {
            bytes[leaf.offset..leaf.offset + leaf.size()].fill(Byte::plain(0));
            for (position, lane) in (0..leaf.lanes).zip(&mut lanes) {
                for (index, low) in leaf.bytes_of(position) {
                    self.encode_part(lane, low, &mut bytes[index]);
                }
            }
        }
        bytes
    }

    fn encode_part(&self, lane: &Lane, low: i32, byte: &mut Byte) {
        byte.taint |= lane.taint.settle(Taint::NAN);
        if let Some(birth) = lane.birth() {
            byte.content = ByteContent::Poison(birth);
        }
        let ByteContent::Bits(bits) = &mut byte.content else { return };
        let part = |number: Num| shifted(number, low).low_u64() as u8;
        bits.value |= part(lane.number());
        if let Some(pointer) = lane.as_pointer() {
            let base = pointer.block.map_or(0, |id| self.blocks[id.index()].address);
            (bits.block, bits.basis) = (pointer.block, pointer.basis);
            bits.wildcard = pointer.block.is_none() && pointer.address != 0;
            bits.offset = part(pointer.address.wrapping_sub(base).into());
        }
    }

    /// Whether a bit that a store of this type would have made zero is set. LLVM leaves the result of such a load open.
    pub fn has_set_padding(&self, ty: &Type, bytes: &[Byte]) -> bool {
        leaves(self.layout, ty).iter().any(|leaf| {
            let used = leaf.width * leaf.lanes % 8;
            let top = || leaf.offset + if leaf.big_endian { 0 } else { leaf.size() - 1 };
            used != 0 && bytes[top()].bits().is_some_and(|bits| bits.value >> used != 0)
        })
    }

    /// Lets the blocks leak whose pointers a load of this type reads as something else.
    pub fn leak_loaded(&mut self, ty: &Type, bytes: &[Byte]) {
        for leaf in
            leaves(self.layout, ty).iter().filter(|leaf| !matches!(leaf.element, Type::Ptr(_)))
        {
            for bits in bytes[leaf.offset..][..leaf.size()].iter().filter_map(|byte| byte.bits()) {
                self.leak(bits.block, bits.basis);
            }
        }
    }

    /// An uninitialised byte reads as zero.
    pub fn decode(&mut self, ty: &Type, bytes: &[Byte]) -> Value {
        let mut value = Value::new();
        for leaf in leaves(self.layout, ty) {
            value.extend((0..leaf.lanes).map(|position| self.decode_lane(&leaf, position, bytes)));
        }
        value
    }

    fn decode_lane(&mut self, leaf: &Leaf, position: u32, bytes: &[Byte]) -> Lane {
        let (mut number, mut taint, mut poison) = (Num::ZERO, Taint::NONE, None);
        let first = leaf
            .bytes_of(position)
            .map(|byte| byte.0)
            .min()
            .and_then(|index| bytes[index].bits())
            .unwrap_or_default();
        let (mut floats, mut mixed, mut addresses) = (false, false, Taint::NONE);
        for (index, low) in leaf.bytes_of(position) {
            let byte = bytes[index];
            taint |= byte.taint | Taint::UNDEF.when(byte.content == ByteContent::Uninitialised);
            if let ByteContent::Poison(birth) = byte.content {
                poison.get_or_insert(birth);
            }
            let bits = byte.bits().unwrap_or_default();
            mixed |= bits.block != first.block;
            addresses |= Taint::address_of(bits.basis);
            floats |= bits.block.is_some_and(|id| self.blocks[id.index()].floats());
            number = number | shifted(bits.value.into(), -low);
        }
        let number = number.wrap(leaf.width);
        let lane = match (poison, leaf.element) {
            (Some(birth), _) => Lane::poison(birth),
            (None, Type::Ptr(space)) => {
                if mixed {
                    self.touch(Caveat::MixedProvenance);
                }
                let block = self.provenance_in(*space, first.block);
                Lane::pointer(Pointer { address: number.low_u64(), block, basis: first.basis })
                    .tainted(Taint::CHOICE.when(floats && mixed))
            }
            (None, _) => Lane::bits(number).tainted(Taint::CHOICE.when(floats) | addresses),
        };
        lane.tainted(taint)
    }
}

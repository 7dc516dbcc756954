//! Values as bytes, and back.

use lockstep_ir::{DataLayout, Type};
use lockstep_model::Caveat;

use crate::byte::{Byte, ByteContent};
use crate::memory::Memory;
use crate::num::Num;
use crate::value::{Lane, Pointer, Taint, Value};

impl Memory<'_> {
    pub fn byte_as_lane(&mut self, byte: Byte) -> Lane {
        if byte.content == ByteContent::Uninitialised {
            self.journal.touch_in_source(Caveat::Uninitialised);
        }
        let lane = match byte.content {
            ByteContent::Poison(birth) => Lane::poison(birth),
            ByteContent::Uninitialised => Lane::bits(0).tainted(Taint::CHOICE),
            ByteContent::Bits(bits) => Lane::bits(bits.value).tainted(
                Taint::CHOICE.when(bits.block.is_some_and(|id| self.blocks[id.index()].floats())),
            ),
        };
        lane.tainted(byte.taint.settle(Taint::UNDEF))
    }

    pub fn encode(&self, ty: &Type, value: &[Lane]) -> Vec<Byte> {
        let mut bytes =
            vec![Byte::UNINITIALISED; self.setting.layout.store_size(ty).unwrap_or(0) as usize];
        let mut lanes = value.iter();
        for leaf in leaves(self.setting.layout, ty) {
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
        leaves(self.setting.layout, ty).iter().any(|leaf| {
            let used = leaf.width * leaf.lanes % 8;
            let top = || leaf.offset + if leaf.big_endian { 0 } else { leaf.size() - 1 };
            used != 0 && bytes[top()].bits().is_some_and(|bits| bits.value >> used != 0)
        })
    }

    /// Lets the blocks leak whose pointers a load of this type reads as something else.
    pub fn leak_loaded(&mut self, ty: &Type, bytes: &[Byte]) {
        for leaf in leaves(self.setting.layout, ty)
            .iter()
            .filter(|leaf| !matches!(leaf.element, Type::Ptr(_)))
        {
            for bits in bytes[leaf.offset..][..leaf.size()].iter().filter_map(|byte| byte.bits()) {
                self.leak(bits.block, bits.basis);
            }
        }
    }

    /// An uninitialised byte reads as zero.
    pub fn decode(&mut self, ty: &Type, bytes: &[Byte]) -> Value {
        let mut value = Value::new();
        for leaf in leaves(self.setting.layout, ty) {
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
                    self.journal.touch(Caveat::MixedProvenance);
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

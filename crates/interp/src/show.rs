//! Values as text for people.

use lockstep_ir::Type;
use num_bigint::BigUint;

use crate::block::Block;
use crate::num::Num;
use crate::softfloat::Format;
use crate::value::{BlockId, Content, Lane, Pointer};

/// An integer as signed, a truth value as a word, and a float in decimal.
pub fn show_bits(ty: &Type, bits: &BigUint) -> String {
    number(ty, &Num::from(bits))
}

pub(crate) fn number(ty: &Type, bits: &Num) -> String {
    match (ty.scalar(), ty.float_kind().and_then(Format::new)) {
        (_, Some(format)) => format.show(bits.low_u128()),
        (Type::Float(lockstep_ir::FloatKind::X86Fp80), _)
            if let Some(short) = Format::from_x87(bits.low_u128())
                && Format::X87.nearest_to(Format::X87.to_f64(short)) == short =>
        {
            format!("{:?}", Format::X87.to_f64(short))
        }
        (Type::Int(1), _) => (!bits.is_zero()).to_string(),
        (Type::Int(width), _) => bits.signed(*width).to_string(),
        _ => format!("{:#x}", bits.magnitude()),
    }
}

/// A place as a block's label and a signed offset.
pub fn show_place(label: &str, offset: u64) -> String {
    if offset == 0 { label.to_owned() } else { format!("{label}{:+}", offset as i64) }
}

/// Puts the brackets and commas of `ty` around the text of each lane.
pub fn show_lanes(ty: &Type, lane: &mut dyn FnMut(&Type) -> String) -> String {
    let (open, close, count) = match ty {
        Type::Void => return String::new(),
        Type::Vector { len, .. } => ('<', '>', u64::from(*len)),
        Type::Array { len, .. } => ('[', ']', if ty.lane_count() == 0 { 0 } else { *len }),
        Type::Struct(body) => {
            ('{', '}', if ty.lane_count() == 0 { 0 } else { body.fields.len() as u64 })
        }
        _ => return lane(ty),
    };
    let members: Vec<String> = (0..count)
        .filter_map(|index| ty.member(index))
        .map(|member| show_lanes(member, lane))
        .collect();
    format!("{open}{}{close}", members.join(", "))
}

pub(crate) fn pointer(blocks: &[Block], pointer: Pointer) -> String {
    match pointer.block {
        None if pointer.address == 0 => "null".to_owned(),
        None => format!("{:#x}", pointer.address),
        Some(id) => place(blocks, id, pointer.address.wrapping_sub(blocks[id.index()].address)),
    }
}

pub(crate) fn place(blocks: &[Block], id: BlockId, offset: u64) -> String {
    show_place(&blocks[id.index()].label, offset)
}

pub(crate) fn value(blocks: &[Block], ty: &Type, lanes: &[Lane]) -> String {
    if !lanes.is_empty() && lanes.iter().all(Lane::is_poison) {
        return "poison".to_owned();
    }
    let mut lanes = lanes.iter();
    show_lanes(ty, &mut |ty| match lanes.next().map(|lane| &lane.content) {
        Some(Content::Bits(bits)) => number(ty, bits),
        Some(Content::Pointer(to)) => pointer(blocks, *to),
        Some(Content::Poison(_)) | None => "poison".to_owned(),
    })
}

/// "1 byte", "4 bytes"
pub(crate) fn bytes(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

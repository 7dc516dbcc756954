//! The bits of an object that belong to no member, and whose values C leaves open.

use crate::types::{CType, Shape};

const DEEPEST_NESTING: u32 = 32;

/// Which members of a union a bit must lie outside.
#[derive(Clone, Copy)]
pub(crate) enum Outside {
    All,
    /// The union may hold that member.
    Any,
}

/// The padding in one byte of an array of this type, as a mask.
pub(crate) fn mask(ty: CType, byte: i64, unions: Outside) -> u8 {
    let Some(byte) = byte.checked_rem_euclid((ty.bits() / 8) as i64) else { return 0 };
    let is_spare = |bit: &u64| is_padding(ty, 8 * byte as u64 + bit, unions, DEEPEST_NESTING);
    (0..8).filter(is_spare).map(|bit| 1 << bit).sum()
}

fn is_padding(ty: CType, bit: u64, unions: Outside, depth: u32) -> bool {
    let Some(depth) = depth.checked_sub(1) else { return false };
    let mut spared_by = ty.members().into_iter().map(|member| {
        let within = bit.checked_sub(member.offset).filter(|&within| within < member.width);
        within.is_none_or(|within| is_padding(member.ty, within, unions, depth))
    });
    match (ty.shape(), unions) {
        (Shape::Array(element, _), _) => bit
            .checked_rem(element.bits())
            .is_some_and(|within| is_padding(element, within, unions, depth)),
        (Shape::Union, Outside::Any) => spared_by.any(|is_spared| is_spared),
        (Shape::Struct | Shape::Union, _) => spared_by.all(|is_spared| is_spared),
        _ => false,
    }
}

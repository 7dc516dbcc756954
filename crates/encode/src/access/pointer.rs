//! Pointer arithmetic.

use lockstep_ir::{Flags, Operand, Type};
use lockstep_term::Term;

use super::Accessor;
use crate::blocks::{self, WILDCARD};
use crate::settings::Result;
use crate::value::{Lane, Origin, any_poison};

/// What one index of a `getelementptr` adds.
#[derive(Clone, Copy)]
pub enum Stride {
    Field { offset: u64, is_first: bool },
    Element { size: u64 },
}

impl Stride {
    /// Whether the index makes a difference to the address.
    pub fn moves(self, index_bits: u32) -> bool {
        matches!(self, Stride::Element { size } if size.trailing_zeros() < index_bits && size != 0)
    }
}

impl Accessor<'_, '_> {
    pub fn strides(&self, source: &Type, indices: &[Operand]) -> Result<Vec<Stride>> {
        let mut outer: Option<&Type> = None;
        let stride = |index: &Operand| {
            let (stride, inner) = match outer {
                Some(ty @ Type::Struct(_)) => {
                    let field = index.as_u64()?;
                    (
                        Stride::Field {
                            offset: self.layout().member_offset(ty, field)?,
                            is_first: field == 0,
                        },
                        ty.member(field)?,
                    )
                }
                _ => {
                    let element = match outer {
                        // LLVM steps over padded lanes otherwise than its reference says.
                        Some(Type::Vector { element, .. })
                            if self.layout().alloc_size(element)? * 8
                                != self.layout().size_in_bits(element)? =>
                        {
                            return None;
                        }
                        Some(Type::Array { element, .. } | Type::Vector { element, .. }) => element,
                        Some(_) => return None,
                        None => source,
                    };
                    (Stride::Element { size: self.layout().alloc_size(element)? }, element)
                }
            };
            outer = Some(inner);
            Some(stride)
        };
        let strides: Option<Vec<_>> = indices.iter().map(stride).collect();
        strides.ok_or_else(|| self.unsupported(format!("`getelementptr` over `{source}`")))
    }

    /// What a comparison sees of a lane: of a pointer, only the bits of its address.
    pub fn address_of(&mut self, lane: Lane, ty: &Type) -> Lane {
        let Some(space) = ty.address_space() else { return lane };
        let (t, width) = (self.t, self.index_bits(ty));
        let has_more = t.bool(width < self.layout().pointer_bits(space));
        self.note(lockstep_model::Caveat::NonAddressBits, has_more);
        lane.map_bits(|it| t.zext(it, width))
    }

    pub fn index_bits(&self, pointer: &Type) -> u32 {
        self.layout().index_bits(pointer.address_space().unwrap_or(0))
    }

    pub fn offset_pointer(
        &self,
        ty: &Type,
        start: Lane,
        indices: &[Lane],
        strides: &[Stride],
        flags: Flags,
    ) -> Lane {
        let (t, width) = (self.t, self.index_bits(ty));
        let block = start.place().block;
        let (size, is_wildcard) = (self.view().size(block), blocks::is(t, block, WILDCARD));
        // Staying inside a block rules out wrapping, which spares the solver its address.
        let is_bounded = flags.inbounds && width == self.world.blocks.pointer_bits;
        let checks_address = if is_bounded { is_wildcard } else { Term::TRUE };
        let mut poison = vec![start.poison, any_poison(t, indices)];
        let (mut pointer, mut total) = (start, t.zero(width));
        let (mut moves, mut out_of_bounds) = (Vec::new(), vec![t.ugt(start.place().offset, size)]);
        for (index, stride) in indices.iter().zip(strides) {
            let (count, element) = match *stride {
                Stride::Field { offset, is_first } => (t.bv(width, (!is_first).into()), offset),
                Stride::Element { size } => (index.sign_extended(t, width), size),
            };
            let (element, address) = (t.bv(width, element.into()), t.trunc(pointer.bits, width));
            let step = t.mul(count, element);
            let (wide, is_field) = (t.width(index.bits), matches!(stride, Stride::Field { .. }));
            let truncates = |extended: Term| {
                if wide > width && !is_field { t.ne(extended, index.bits) } else { Term::FALSE }
            };
            if flags.nusw {
                let wraps = t.xor(t.ult(t.add(address, step), address), t.sign_bit(step));
                poison.extend([
                    truncates(t.sext(count, wide)),
                    t.smul_overflow(count, element),
                    t.sadd_overflow(total, step),
                    t.and(checks_address, wraps),
                ]);
            }
            if flags.nuw {
                let wraps = t.ite(checks_address, t.uadd_overflow(address, step), t.sign_bit(step));
                poison.extend([
                    truncates(t.zext(count, wide)),
                    t.umul_overflow(count, element),
                    t.uadd_overflow(total, step),
                    wraps,
                ]);
            }
            (pointer, total) = (self.advance(pointer, step), t.add(total, step));
            moves.push(t.not(t.is_zero(count)));
            out_of_bounds.push(t.ugt(pointer.place().offset, size));
        }
        if flags.inbounds {
            poison.push(t.and_all([t.not(is_wildcard), t.or_all(moves), t.or_all(out_of_bounds)]));
        }
        Lane { poison: t.or_all(poison), ..pointer }
    }

    /// Adds a number of the index width.
    pub fn advance(&self, pointer: Lane, step: Term) -> Lane {
        let (t, origin) = (self.t, pointer.place());
        if t.width(step) < t.width(pointer.bits) {
            return self
                .with_index_bits(pointer, t.add(t.trunc(pointer.bits, t.width(step)), step));
        }
        Lane::pointer(
            t.add(pointer.bits, step),
            pointer.poison,
            Origin { offset: t.add(origin.offset, step), ..origin },
        )
    }

    pub fn advance_by(&self, pointer: Lane, bytes: i128) -> Lane {
        self.advance(pointer, self.t.bv_signed(self.world.blocks.index_bits, bytes))
    }

    pub fn mask_pointer(&self, pointer: Lane, mask: Lane) -> Lane {
        let (t, width) = (self.t, self.t.width(mask.bits).min(self.world.blocks.index_bits));
        self.with_index_bits(
            pointer,
            t.bv_and(t.trunc(pointer.bits, width), t.zext(mask.bits, width)),
        )
        .poison_if(t, mask.poison)
    }

    /// Replaces the low bits of the address.
    fn with_index_bits(&self, pointer: Lane, low: Term) -> Lane {
        let (t, origin) = (self.t, pointer.place());
        let (whole, part) = (t.width(pointer.bits), t.width(low));
        let address = if part < whole {
            t.concat(t.extract(pointer.bits, whole - 1, part), low)
        } else {
            low
        };
        Lane::pointer(
            address,
            pointer.poison,
            Origin { offset: t.add(origin.offset, t.sub(address, pointer.bits)), ..origin },
        )
    }
}

//! Pointer arithmetic.

use lockstep_ir::Type;

use crate::block::Block;
use crate::num::Num;
use crate::op::{Flow, Op};
use crate::ops::Operations;
use crate::show;
use crate::value::{BlockId, Lane, Pointer, Taint, Value, address_mask, lane_at};
use crate::witness::ChoiceKind;

/// What an index of a `getelementptr` adds.
#[derive(Clone, Copy)]
enum Stride {
    Field { offset: u64 },
    Element { size: u64, index_width: u32 },
}

impl<'p> Operations<'_, 'p> {
    pub(super) fn element_pointer(
        &mut self,
        op: Op<'p>,
        source: &Type,
        operands: &[Value],
    ) -> Flow<Value> {
        let Some(strides) = self.strides(op, source) else {
            return op.unsupported(format!("getelementptr into {source:#}"));
        };
        Ok(self.lanewise(operands, |machine, index, numbers| {
            let Some(base) = lane_at(&operands[0], index).as_pointer() else {
                return Lane::bits(Num::ZERO);
            };
            let width = machine.setting.layout.index_bits(op.ty.address_space().unwrap_or(0));
            let mut taint = Taint::NONE;
            let lane = match machine.advance(
                op,
                base,
                width,
                strides.iter().copied().zip(&numbers[1..]),
                &mut taint,
            ) {
                Ok(pointer) => Lane::pointer(pointer),
                Err(why) => machine.journal.poison(op, || why),
            };
            lane.tainted(taint)
        }))
    }

    fn strides(&self, op: Op<'p>, source: &Type) -> Option<Vec<Stride>> {
        let mut ty = source;
        let mut strides = Vec::new();
        for (position, index) in op.operands[1..].iter().enumerate() {
            match ty {
                _ if position == 0 => {}
                Type::Struct(_) => {
                    strides.push(Stride::Field {
                        offset: self.setting.layout.member_offset(ty, index.as_u64()?)?,
                    });
                    ty = ty.member(index.as_u64()?)?;
                    continue;
                }
                Type::Vector { element, .. }
                    if self.setting.layout.alloc_size(element)? * 8
                        != self.setting.layout.size_in_bits(element)? =>
                {
                    return None;
                }
                Type::Array { element, .. } | Type::Vector { element, .. } => ty = element,
                _ => return None,
            }
            strides.push(Stride::Element {
                size: self.setting.layout.alloc_size(ty)?,
                index_width: self.setting.width(&index.ty),
            });
        }
        Some(strides)
    }

    /// The error says why the result is poison.
    fn advance<'a>(
        &self,
        op: Op<'p>,
        base: Pointer,
        width: u32,
        indices: impl Iterator<Item = (Stride, &'a Num)>,
        taint: &mut Taint,
    ) -> Result<Pointer, String> {
        let block = base.block.map(|id| &self.memory.blocks[id.index()]);
        let inside = |pointer: Pointer| {
            block.is_none_or(|block| block.offset_of(pointer.address, 0).is_some())
        };
        let promises = [
            (op.flags.nusw, true, if op.flags.inbounds { "inbounds" } else { "nusw" }),
            (op.flags.nuw, false, "nuw"),
        ];
        let (mut pointer, mut sum) = (base, Num::ZERO);
        for (stride, index) in indices.filter(|(_, index)| !index.is_zero()) {
            let (index, index_width, size) = match stride {
                Stride::Field { offset } => (&Num::ONE, 2, Num::from(offset).wrap(width)),
                Stride::Element { size, index_width } => {
                    (index, index_width, Num::from(size).wrap(width))
                }
            };
            let resized = index.signed(index_width).wrap(width);
            let (address, offset) =
                (Num::from(pointer.address).wrap(width), (&resized * &size).wrap(width));
            let next = Pointer {
                address: pointer.address & !address_mask(width)
                    | (&address + &offset).wrap(width).low_u64(),
                ..base
            };
            for (_, signed, flag) in promises.into_iter().filter(|promise| promise.0) {
                let truncates =
                    index_width > width && !index.read(index_width, signed).fits(width, signed);
                let product = resized.read(width, signed) * size.read(width, signed);
                if truncates
                    || !product.fits(width, signed)
                    || !(sum.read(width, signed) + &product).fits(width, signed)
                {
                    return Err(format!(
                        "the offset for the index {} overflows, and the getelementptr is {flag}",
                        index.signed(index_width)
                    ));
                }
                let strays = !inside(pointer) || !inside(next);
                if op.flags.inbounds && strays {
                    let outside = if inside(pointer) { next } else { pointer };
                    let (at, size) = (
                        show::pointer(&self.memory.blocks, outside),
                        show::bytes(block.map_or(0, |block| block.size)),
                    );
                    return Err(format!(
                        "{at} is outside an object of {size}, and the getelementptr is inbounds"
                    ));
                }
                *taint |= Taint::CHOICE.when(strays && block.is_some_and(Block::floats));
                if !(&address + &product).fits(width, false) {
                    return Err(format!(
                        "adding {product} to the address {:#x} wraps, and the getelementptr is {flag}",
                        pointer.address
                    ));
                }
            }
            (pointer, sum) = (next, (sum + offset).wrap(width));
        }
        Ok(pointer)
    }

    /// Whether a comparison could come out differently if some block lay elsewhere.
    pub(super) fn order_depends_on_placement(
        &self,
        left: Pointer,
        right: Pointer,
        equality: bool,
        signed: bool,
    ) -> bool {
        let block = |pointer: Pointer| pointer.block.map(|id| &self.memory.blocks[id.index()]);
        let holds = |pointer: Pointer, length| {
            block(pointer).is_some_and(|block| block.offset_of(pointer.address, length).is_some())
        };
        if ![left, right].into_iter().filter_map(block).any(Block::floats) {
            return false;
        }
        if signed {
            return true;
        }
        if left.block == right.block {
            return !(equality || holds(left, 0) && holds(right, 0));
        }
        let against_null =
            (left.address == 0 && holds(right, 0)) || (right.address == 0 && holds(left, 0));
        let apart = [left, right]
            .into_iter()
            .all(|pointer| holds(pointer, 1) && block(pointer).is_some_and(|block| block.alive))
            && ![left, right].into_iter().filter_map(block).all(Block::is_constant);
        !(against_null || equality && apart)
    }

    pub(super) fn mask_pointer(&mut self, op: Op<'p>, operands: &[Value]) -> Value {
        let kept = !address_mask(self.setting.width(&op.operands[1].ty));
        self.lanewise(operands, |machine, index, numbers| {
            let Some(pointer) = operands[0][index].as_pointer() else {
                return Lane::bits(Num::ZERO);
            };
            let mask = numbers[1].low_u64() | kept;
            let placed = pointer
                .block
                .map(|id| &machine.memory.blocks[id.index()])
                .is_some_and(|block| block.floats() && !mask >= block.align);
            if let Some(id) = pointer.block {
                machine.memory.blocks[id.index()].realigned |= placed;
            }
            Lane::pointer(Pointer { address: pointer.address & mask, ..pointer })
                .tainted(Taint::CHOICE.when(placed))
        })
    }

    /// Any valid bound will do, and so will "unknown".
    pub(super) fn object_size(&mut self, op: Op<'p>, operands: &[Value]) -> Lane {
        let (width, lower_bound) = (self.setting.width(op.ty), !operands[1][0].number().is_zero());
        let null_is_unknown = !operands[2][0].number().is_zero();
        let chosen = self.journal.choose(op, ChoiceKind::Result, 0, width);
        let remaining = operands[0][0].as_pointer().and_then(|pointer| {
            let block = &self.memory.blocks[self
                .memory
                .resolve(pointer)
                .filter(|id| *id != BlockId::NULL || !null_is_unknown)?
                .index()];
            Some(Num::from(
                block.offset_of(pointer.address, 0).map_or(0, |offset| block.size - offset),
            ))
        });
        let valid = remaining.is_some_and(|remaining| {
            if lower_bound { chosen <= remaining } else { chosen >= remaining }
        });
        let unknown = if lower_bound { Num::ZERO } else { Num::max_unsigned(width) };
        Lane::bits(if valid { chosen } else { unknown })
            .tainted(Taint::CHOICE | operands[0][0].taint)
    }
}

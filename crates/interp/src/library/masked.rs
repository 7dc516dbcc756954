//! Loads and stores of the lanes that a mask enables.

use lockstep_ir::{Intrinsic, Type};

use crate::block::{Direction, Place};
use crate::library::Library;
use crate::op::{Flow, Op};
use crate::value::{Slot, Value};

impl<'p> Library<'_, 'p> {
    /// The arguments are the pointer or pointers, the mask and the pass-through.
    pub fn masked_load(
        &mut self,
        op: Op<'p>,
        intrinsic: Intrinsic,
        arguments: &[Value],
    ) -> Flow<Slot> {
        let (_, mut bytes) = self.values.operand_as_bytes(op, 2)?;
        for (start, place) in
            self.enabled_places(op, intrinsic, op.ty, arguments, Direction::Read)?
        {
            let element = self.values.memory.read(&place);
            bytes[start..start + element.len()].copy_from_slice(&element);
        }
        self.values.loaded(op, bytes)
    }

    /// The arguments are the value, the pointer or pointers and the mask.
    pub(super) fn masked_store(
        &mut self,
        op: Op<'p>,
        intrinsic: Intrinsic,
        arguments: &[Value],
    ) -> Flow<()> {
        let (_, bytes) = self.values.operand_as_bytes(op, 0)?;
        for (start, place) in
            self.enabled_places(op, intrinsic, &op.operands[0].ty, arguments, Direction::Write)?
        {
            self.values.memory.write(
                &place,
                &bytes[start..start + (place.range.end - place.range.start) as usize],
            );
        }
        Ok(())
    }

    /// For each enabled lane, where its bytes start in the vector and where they are in memory.
    fn enabled_places(
        &mut self,
        op: Op<'p>,
        intrinsic: Intrinsic,
        ty: &Type,
        arguments: &[Value],
        direction: Direction,
    ) -> Flow<Vec<(usize, Place)>> {
        if !self.setting.width(ty).is_multiple_of(8) {
            return op.unsupported(format!("a masked access of {ty}"));
        }
        let size = u64::from(self.setting.width(ty) / 8);
        let position = usize::from(direction == Direction::Write);
        let (pointers, mask) = (&arguments[position], &arguments[position + 1]);
        self.journal.require_defined(op, mask, "the mask")?;
        let align = op.argument_attributes(position).align.unwrap_or(1);
        let mut places = Vec::new();
        for lane in (0..mask.len()).filter(|lane| !mask[*lane].number().is_zero()) {
            let (base, offset) = match intrinsic {
                Intrinsic::MaskedGather | Intrinsic::MaskedScatter => (&pointers[lane], 0),
                Intrinsic::MaskedLoad | Intrinsic::MaskedStore => {
                    (&pointers[0], lane as u64 * size)
                }
                _ => (&pointers[0], places.len() as u64 * size),
            };
            let pointer = self.journal.require_pointer(op, base)?.plus(offset);
            self.require_allowed(op, position, pointer, direction)?;
            let align = 1 << (align | offset).trailing_zeros();
            places.push((
                lane * size as usize,
                self.values.memory.access(op, pointer, size, align, direction)?,
            ));
        }
        Ok(places)
    }
}

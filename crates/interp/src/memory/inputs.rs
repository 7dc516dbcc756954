//! The lanes and bytes that a witness supplies.

use lockstep_ir::Type;

use crate::byte::{Bits, Byte, ByteContent};
use crate::memory::Memory;
use crate::num::Num;
use crate::op::Op;
use crate::runs::Runs;
use crate::value::{Birth, BlockId, Lane, Pointer, Taint, Value};
use crate::witness::{self, BlockName, Provenance, Side};

impl<'p> Memory<'p> {
    pub fn given_value(&mut self, op: Op<'p>, ty: &Type, lanes: &[witness::Lane]) -> Value {
        let poison = lanes.contains(&witness::Lane::Poison).then(|| {
            self.journal.poison(op, || format!("the {} gives poison", op.opcode.keyword()))
        });
        let birth = poison.and_then(|lane| lane.birth()).unwrap_or_default();
        let lane = |(index, ty)| self.input_lane(op, ty, lanes.get(index), birth);
        ty.lane_types().iter().enumerate().map(lane).collect()
    }

    pub fn input_bytes(&self, bytes: &witness::Bytes) -> Runs<Byte> {
        let mut contents = Runs::new(self.input_byte(&bytes.default));
        for (offset, byte) in &bytes.at {
            contents.write(*offset, &[self.input_byte(byte)]);
        }
        contents
    }

    pub fn input_byte(&self, byte: &witness::Byte) -> Byte {
        let witness::Byte::Bits(value, provenance) = byte else {
            return Byte::POISON;
        };
        let (block, taint) = self.input_provenance(provenance);
        Byte {
            taint,
            ..Byte::new(ByteContent::Bits(Bits {
                value: *value,
                block,
                offset: *value,
                ..Bits::default()
            }))
        }
    }

    /// A missing lane is zero or null.
    pub fn input_lane(
        &self,
        op: Op,
        ty: &Type,
        lane: Option<&witness::Lane>,
        birth: Birth,
    ) -> Lane {
        let (number, (block, taint)) = match lane {
            None => return self.setting.zero(op, ty),
            Some(witness::Lane::Poison) => return Lane::poison(birth),
            Some(witness::Lane::Bits(bits)) => (Num::from(bits), (None, Taint::NONE)),
            Some(witness::Lane::Pointer { address, provenance }) => {
                ((*address).into(), self.input_provenance(provenance))
            }
        };
        let number = number.wrap(self.setting.width(ty));
        match ty {
            Type::Ptr(space) => {
                Lane::pointer(Pointer::new(number.low_u64(), self.provenance_in(*space, block)))
                    .tainted(taint)
            }
            _ => Lane::bits(number),
        }
    }

    /// An object at address 0 cannot be reached from an address space in which null is not valid.
    pub(super) fn provenance_in(&self, space: u32, block: Option<BlockId>) -> Option<BlockId> {
        let valid = space != 0
            || self.setting.pair.source.function.attributes.function.null_pointer_is_valid;
        block.map(
            |id| if valid || self.blocks[id.index()].address != 0 { id } else { BlockId::NULL },
        )
    }

    /// The offset of a given address in a local depends on where the local lies, which is a choice.
    fn input_provenance(&self, provenance: &Provenance) -> (Option<BlockId>, Taint) {
        let Provenance::Block(name) = provenance else { return (None, Taint::NONE) };
        let id = self.block_named(name).unwrap_or(BlockId::NULL);
        (
            Some(id),
            Taint::CHOICE
                .when(matches!(name, BlockName::Local { .. }) || self.blocks[id.index()].floats()),
        )
    }

    pub fn block_named(&self, name: &BlockName) -> Option<BlockId> {
        match name {
            BlockName::Local { source, target } => self
                .locals
                .get(if self.setting.side == Side::Source { source } else { target }.as_ref()?)
                .copied(),
            _ => self.setting.world.ids.get(name).copied(),
        }
    }
}

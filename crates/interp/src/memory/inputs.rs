//! The initial memory, and the lanes and bytes that a witness supplies.

use std::rc::Rc;

use lockstep_ir::{Constant, Global, Operand, Symbol, Type};
use lockstep_model::Caveat;

use crate::machine::{Flow, Machine, Op};
use crate::memory::bytes::{Bits, Byte, ByteContent, members};
use crate::num::Num;
use crate::program::unsupported_type;
use crate::runs::Runs;
use crate::value::{Birth, BlockId, Lane, Pointer, Taint};
use crate::witness::{self, BlockName, Provenance, Side};
use crate::world;

impl<'p> Machine<'p> {
    pub fn fill_initial_memory(&mut self, op: Op<'p>) -> Flow<()> {
        let (world, witness, module) = (self.world, self.witness, self.program.module);
        for (index, name) in world.names.iter().enumerate().skip(1) {
            let global = match world::symbol(self.pair, self.side, name) {
                Some(Symbol::Global(id)) => Some(module.global(id)),
                _ => None,
            };
            if let Some(global) = global.filter(|global| self.is_folded_in_target(global)) {
                let name = format!("@{}", global.name);
                self.doubt_about(Op { line: global.line, ..op }, Caveat::PrivateGlobal, name);
            }
            let fixed = global.filter(|global| {
                global.constant
                    && !global.externally_initialized
                    && !global.linkage.is_interposable()
            });
            let contents = match fixed
                .and_then(|global| Some((global.initializer.as_ref()?, global.line)))
            {
                Some((initializer, line)) => self.initialiser(Op { line, ..op }, initializer)?,
                None => witness
                    .blocks
                    .get(name)
                    .map_or(Runs::new(Byte::plain(0)), |block| self.input_bytes(&block.bytes)),
            };
            self.blocks[index].contents = Rc::new(contents);
        }
        Ok(())
    }

    /// Whether the target's module has done away with a private variable, as it may if nothing else uses it.
    fn is_folded_in_target(&self, global: &Global) -> bool {
        let module = self.pair.target.module;
        !global.constant
            && global.linkage.is_local()
            && module.find_global(&global.name).is_none_or(|id| module.global(id).constant)
    }

    fn initialiser(&mut self, op: Op<'p>, initializer: &'p Operand) -> Flow<Runs<Byte>> {
        let mut contents = Runs::new(Byte::UNINITIALISED);
        let mut pending = vec![(0u64, initializer)];
        while let Some((offset, operand)) = pending.pop() {
            let ty = &operand.ty;
            let whole = offset..offset.saturating_add(self.layout.store_size(ty).unwrap_or(0));
            match operand.as_constant() {
                Some(Constant::Undef) => {}
                Some(Constant::Zero) => contents.fill(whole, Byte::plain(0)),
                Some(Constant::Poison) => contents.fill(whole, Byte::POISON),
                Some(Constant::Bytes(text)) => contents
                    .write(offset, &text.iter().map(|byte| Byte::plain(*byte)).collect::<Vec<_>>()),
                Some(Constant::Aggregate(operands)) if ty.is_aggregate() => {
                    let offsets = members(self.layout, ty)
                        .into_iter()
                        .map(|member| offset.saturating_add(member.0));
                    pending.extend(offsets.zip(operands.iter()));
                }
                _ => {
                    if let Some(what) = unsupported_type(self.layout, ty) {
                        return op.unsupported(what);
                    }
                    let value = self.constant(op, operand)?;
                    let undef = |byte: Byte| {
                        if byte.taint.has(Taint::UNDEF) { Byte::UNINITIALISED } else { byte }
                    };
                    contents.write(
                        offset,
                        &self.encode(ty, &value).into_iter().map(undef).collect::<Vec<_>>(),
                    );
                }
            }
        }
        Ok(contents)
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
            None => return self.zero(op, ty),
            Some(witness::Lane::Poison) => return Lane::poison(birth),
            Some(witness::Lane::Bits(bits)) => (Num::from(bits), (None, Taint::NONE)),
            Some(witness::Lane::Pointer { address, provenance }) => {
                ((*address).into(), self.input_provenance(provenance))
            }
        };
        let number = number.wrap(self.width(ty));
        match ty {
            Type::Ptr(space) => {
                Lane::pointer(Pointer::new(number.low_u64(), self.provenance_in(*space, block)))
                    .tainted(taint)
            }
            _ => Lane::bits(number),
        }
    }

    /// An object at address 0 cannot be reached from an address space in which null is not valid.
    pub fn provenance_in(&self, space: u32, block: Option<BlockId>) -> Option<BlockId> {
        let valid =
            space != 0 || self.pair.source.function.attributes.function.null_pointer_is_valid;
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
                .get(if self.side == Side::Source { source } else { target }.as_ref()?)
                .copied(),
            _ => self.world.ids.get(name).copied(),
        }
    }
}

//! The memory that a callee can reach.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_ir::{MemoryEffects, ModRef};

use crate::machine::{Flow, Machine, Op};
use crate::memory::access::Direction;
use crate::memory::block::Block;
use crate::value::{BlockId, Value};

/// Memory at one moment.
#[derive(Clone, Default)]
pub(crate) struct View {
    /// The non-local blocks and the visible locals.
    pub blocks: BTreeMap<BlockId, Block>,
    /// The blocks whose contents count, besides constants.
    pub readable: BTreeSet<BlockId>,
}

impl View {
    pub fn of_everything(blocks: &[Block]) -> View {
        let blocks: BTreeMap<BlockId, Block> =
            (0..).map(BlockId).zip(blocks.iter().cloned()).collect();
        View { readable: blocks.keys().copied().collect(), blocks }
    }
}

impl<'p> Machine<'p> {
    /// Lets locals escape to a call, and gives what it sees and the blocks that it may write.
    pub(super) fn open_memory(
        &mut self,
        op: Op<'p>,
        memory: MemoryEffects,
        arguments: &[Value],
    ) -> Flow<(View, Vec<BlockId>)> {
        let mut through_arguments: BTreeMap<BlockId, ModRef> = BTreeMap::new();
        for (position, value) in arguments.iter().enumerate() {
            let attributes = op.argument_attributes(position);
            let by_value = attributes.byval.is_some();
            let access =
                if by_value { ModRef::READ } else { attributes.access.intersect(memory.argument) };
            // A callee that writes nothing can keep a pointer only by returning it.
            let captured = (attributes.captures.other.read_provenance && memory.any().write)
                || (attributes.captures.result.read_provenance
                    && op.ty.lane_types().iter().any(|ty| ty.address_space().is_some()));
            for pointer in value.iter().filter_map(|lane| lane.as_pointer()) {
                let Some(id) = self.resolve(pointer) else { continue };
                if access != ModRef::NONE && !by_value {
                    self.check_tail_call(op, pointer)?;
                }
                self.blocks[id.index()].hidden &= !captured || by_value;
                let all = through_arguments.entry(id).or_insert(ModRef::NONE);
                *all = ModRef { read: all.read || access.read, write: all.write || access.write };
            }
        }
        self.spread_escapes(
            through_arguments.iter().filter(|entry| entry.1.read).map(|entry| *entry.0).collect(),
        )?;

        let (mut view, mut writable) = (View::default(), Vec::new());
        for (id, block) in (0..).map(BlockId).zip(&self.blocks) {
            let direct = through_arguments.get(&id).copied();
            let may = |direction: Direction| {
                direct.is_some_and(|access| direction.allowed_by(access))
                    || (!block.hidden && direction.allowed_by(memory.other))
            };
            if !block.is_local() || !block.hidden || direct.is_some() {
                view.blocks.insert(id, block.clone());
                view.readable.extend((may(Direction::Read) && !block.is_constant()).then_some(id));
                writable.extend(
                    (may(Direction::Write) && block.alive && !block.read_only && block.size > 0)
                        .then_some(id),
                );
            }
        }
        let weight: u64 =
            view.readable.iter().map(|id| self.blocks[id.index()].contents.weight()).sum();
        self.burn(16 + 2 * self.blocks.len() as u64 + weight / 2)?;
        Ok((view, writable))
    }

    /// Whatever visible memory, or one of the blocks in `pending`, points to escapes.
    fn spread_escapes(&mut self, mut pending: Vec<BlockId>) -> Flow<()> {
        if self.blocks.iter().all(|block| !block.hidden) {
            return Ok(());
        }
        pending.extend(
            (0..)
                .map(BlockId)
                .zip(&self.blocks)
                .filter(|(_, block)| !block.hidden && !block.is_constant())
                .map(|entry| entry.0),
        );
        while let Some(id) = pending.pop() {
            let Block { contents, size, alive, .. } = self.blocks[id.index()].clone();
            self.burn(contents.weight() / 8)?;
            for bits in
                contents.within(0..if alive { size } else { 0 }).filter_map(|run| run.1.bits())
            {
                // An input that happens to point into the block of a `noalias` parameter is not based on that parameter.
                let reached = bits
                    .block
                    .filter(|to| self.blocks[to.index()].is_local() || bits.parameter.is_some());
                pending.extend(
                    reached.filter(|to| std::mem::take(&mut self.blocks[to.index()].hidden)),
                );
            }
        }
        Ok(())
    }
}

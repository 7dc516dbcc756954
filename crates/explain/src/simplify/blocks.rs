//! Fewer and smaller blocks, with plainer bytes, at tidy addresses.

use std::collections::BTreeMap;

use lockstep_interp::Witness;
use lockstep_interp::witness::{Block, BlockName, Byte, Bytes, Lane, Provenance};
use lockstep_ir::DataLayout;
use lockstep_model::compact::Prune;

use super::{Shrinker, argument_lanes, effects};

const TIDY_STRIDE: u64 = 0x1000;

impl Shrinker<'_> {
    pub(super) fn blocks(&mut self) {
        self.give_provenance();
        let names: Vec<BlockName> = self.witness.blocks.keys().cloned().collect();
        for name in &names {
            let provenance = Provenance::Block(name.clone());
            let pointed_to =
                pointer_lanes(&mut self.witness).any(|pointer| *pointer.1 == provenance);
            if pointed_to || !self.attempt(|witness| witness.blocks.prune(|it, _| it != name)) {
                self.contents(name);
                self.extent(name);
            }
        }
        let names: Vec<BlockName> = self.witness.blocks.keys().cloned().collect();
        for (name, number) in names.iter().zip(1..) {
            let layout = &self.pair.source.module.data_layout;
            let misalignment = self.witness.blocks[name].address % 16;
            let tidy = [0, misalignment].map(|low| number * TIDY_STRIDE + low);
            let is_placed = self.witness.blocks[name].address != 0;
            if is_placed && layout.pointer_bits(0) >= 32 {
                tidy.into_iter().any(|address| {
                    self.attempt(|witness| relocate(layout, witness, name, address))
                });
            }
        }
    }

    fn change(&mut self, name: &BlockName, change: impl FnOnce(&mut Block)) -> bool {
        self.attempt(|witness| witness.blocks.get_mut(name).into_iter().next().map_or((), change))
    }

    /// An ordinary pointer is easier to follow than a wildcard.
    fn give_provenance(&mut self) {
        self.attempt(|witness| {
            let blocks = witness.blocks.clone();
            for (address, provenance) in
                pointer_lanes(witness).filter(|pointer| *pointer.1 == Provenance::Wildcard)
            {
                if let Some((name, _)) = blocks
                    .iter()
                    .find(|(_, block)| address.wrapping_sub(block.address) < block.size)
                {
                    *provenance = Provenance::Block(name.clone());
                }
            }
        });
    }

    fn contents(&mut self, name: &BlockName) {
        self.change(name, |block| block.dead = false);
        self.change(name, |block| block.read_only = false);
        self.change(name, |block| block.heap = false);
        if self.change(name, |block| block.bytes = Bytes::default()) {
            return;
        }
        self.change(name, |block| block.bytes.default = Byte::default());
        let mut pending =
            vec![self.witness.blocks[name].bytes.at.keys().copied().collect::<Vec<u64>>()];
        while let Some(mut offsets) = pending.pop() {
            if self.change(name, |block| {
                offsets.iter().for_each(|offset| _ = block.bytes.at.remove(offset))
            }) {
                continue;
            }
            if let [offset] = offsets[..] {
                let old = if let Byte::Bits(value, _) = self.witness.blocks[name].bytes.at[&offset]
                {
                    value
                } else {
                    0
                };
                let plain = [old.min(1), old].map(|value| Byte::Bits(value, Provenance::Wildcard));
                if !is_pointer_part(&self.witness.blocks[name].bytes.at, offset) {
                    plain.into_iter().any(|byte| {
                        self.change(name, |block| _ = block.bytes.at.insert(offset, byte))
                    });
                }
            } else if offsets.len() > 1 {
                pending.extend([offsets.split_off(offsets.len() / 2), offsets]);
            }
        }
    }

    /// Cuts off what lies before the first argument that points into the block, and then as much of the end as can go.
    fn extent(&mut self, name: &BlockName) {
        let BlockName::Outside(_) = name else { return };
        let Block { address, size, .. } = self.witness.blocks[name];
        let provenance = Provenance::Block(name.clone());
        let offsets = pointer_lanes(&mut self.witness)
            .filter(|pointer| *pointer.1 == provenance)
            .map(|pointer| pointer.0.wrapping_sub(address));
        let first = offsets.filter(|offset| *offset <= size).min().unwrap_or(0);
        [0, 16, 256].into_iter().filter_map(|margin| first.checked_sub(margin)).any(|cut| {
            self.attempt(|witness| {
                let Some(block) = witness.blocks.get_mut(name) else { return };
                (block.address, block.size) = (address + cut, size - cut);
                let effects =
                    effects(&mut witness.events, &mut witness.source, &mut witness.target);
                for bytes in effects
                    .filter_map(|effect| effect.writes.get_mut(name))
                    .map(|writes| &mut writes.at)
                    .chain([&mut block.bytes.at])
                {
                    *bytes = bytes
                        .split_off(&cut)
                        .into_iter()
                        .map(|(offset, byte)| (offset - cut, byte))
                        .collect();
                }
            })
        });
        let size = self.witness.blocks[name].size;
        [1, 2, 4, 8, 16, 32, 64, 256, 1024, 4096]
            .into_iter()
            .take_while(|smaller| *smaller < size)
            .any(|smaller| {
                self.change(name, |block| {
                    block.size = smaller;
                    block.bytes.at.split_off(&smaller);
                })
            });
    }
}

/// Whether a neighbour has the same provenance, so that the byte belongs to a pointer that should stay whole.
fn is_pointer_part(bytes: &BTreeMap<u64, Byte>, offset: u64) -> bool {
    let block = |offset| {
        if let Byte::Bits(_, Provenance::Block(name)) = bytes.get(&offset)? {
            Some(name)
        } else {
            None
        }
    };
    block(offset).is_some()
        && [offset.wrapping_sub(1), offset.wrapping_add(1)]
            .into_iter()
            .any(|next| block(next) == block(offset))
}

/// The addresses and provenances of the pointers among the arguments.
fn pointer_lanes(witness: &mut Witness) -> impl Iterator<Item = (&mut u64, &mut Provenance)> {
    argument_lanes(witness).filter_map(|lane| {
        if let Lane::Pointer { address, provenance } = lane {
            Some((address, provenance))
        } else {
            None
        }
    })
}

/// Moves a block, and with it every pointer into it: in arguments, in results, and whole ones in memory.
fn relocate(layout: &DataLayout, witness: &mut Witness, name: &BlockName, to: u64) {
    let Some(block) = witness.blocks.get_mut(name) else { return };
    let distance = to.wrapping_sub(std::mem::replace(&mut block.address, to));
    let inside = Provenance::Block(name.clone());
    let shift = |lane: &mut Lane| match lane {
        Lane::Pointer { address, provenance } if *provenance == inside => {
            *address = address.wrapping_add(distance)
        }
        _ => {}
    };
    argument_lanes(witness).for_each(shift);
    let mut memories: Vec<&mut BTreeMap<u64, Byte>> =
        witness.blocks.values_mut().map(|block| &mut block.bytes.at).collect();
    for effect in effects(&mut witness.events, &mut witness.source, &mut witness.target) {
        effect.result.iter_mut().for_each(shift);
        memories.extend(effect.writes.values_mut().map(|writes| &mut writes.at));
    }
    for bytes in memories {
        let parts = bytes.values_mut().filter_map(|byte| match byte {
            Byte::Bits(value, provenance) if *provenance == inside => Some(value),
            _ => None,
        });
        let mut parts: Vec<&mut u8> = parts.collect();
        for pointer in parts.chunks_exact_mut(layout.pointer_bits(0).div_ceil(8) as usize) {
            if layout.big_endian {
                pointer.reverse();
            }
            let address = pointer
                .iter()
                .rev()
                .fold(0u64, |address, part| address << 8 | u64::from(**part))
                .wrapping_add(distance);
            pointer.iter_mut().zip(address.to_le_bytes()).for_each(|(part, value)| **part = value);
        }
    }
}

//! Numbers the outside blocks from 1, in the order in which the arguments mention them.

use std::collections::BTreeMap;

use lockstep_interp::Witness;
use lockstep_interp::witness::{BlockName, Byte, Bytes, Lane, Provenance};

use super::{argument_lanes, effects};

pub(super) fn renumber_blocks(witness: &mut Witness) {
    let mut mentioned: Vec<BlockName> =
        argument_lanes(witness).filter_map(lane_block).map(|name| name.clone()).collect();
    mentioned.extend(witness.blocks.keys().cloned());
    let mut numbers: BTreeMap<u32, u32> = BTreeMap::new();
    for name in mentioned.iter().filter(|name| witness.blocks.contains_key(name)) {
        if let BlockName::Outside(old) = name {
            let next = numbers.len() as u32 + 1;
            numbers.entry(*old).or_insert(next);
        }
    }
    // A name without a block stands for null, and must not come to mean another block.
    let rename = |name: &mut BlockName| {
        if let BlockName::Outside(old) = name {
            *name = numbers.get(old).map_or(BlockName::Null, |new| BlockName::Outside(*new));
        }
    };
    let in_bytes = |bytes: &mut Bytes| {
        bytes.at.values_mut().chain([&mut bytes.default]).filter_map(byte_block).for_each(rename)
    };

    argument_lanes(witness).filter_map(lane_block).for_each(rename);
    rename_keys(&mut witness.blocks, rename);
    witness.blocks.values_mut().for_each(|block| in_bytes(&mut block.bytes));
    for effect in effects(&mut witness.events, &mut witness.source, &mut witness.target) {
        effect.result.iter_mut().filter_map(lane_block).chain(&mut effect.frees).for_each(rename);
        rename_keys(&mut effect.writes, rename);
        let written = effect
            .writes
            .values_mut()
            .flat_map(|writes| writes.at.values_mut().chain(&mut writes.default));
        written.filter_map(byte_block).for_each(rename);
        effect.allocation.iter_mut().for_each(|allocation| in_bytes(&mut allocation.bytes));
    }
}

fn rename_keys<T>(map: &mut BTreeMap<BlockName, T>, rename: impl Fn(&mut BlockName)) {
    for (mut name, value) in std::mem::take(map) {
        rename(&mut name);
        map.insert(name, value);
    }
}

fn lane_block(lane: &mut Lane) -> Option<&mut BlockName> {
    if let Lane::Pointer { provenance: Provenance::Block(name), .. } = lane {
        Some(name)
    } else {
        None
    }
}

fn byte_block(byte: &mut Byte) -> Option<&mut BlockName> {
    if let Byte::Bits(_, Provenance::Block(name)) = byte { Some(name) } else { None }
}

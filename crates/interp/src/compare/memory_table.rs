//! The non-local memory that the runs used, before and after.

use std::collections::BTreeSet;

use lockstep_model::compact::{Arrange, Gather};

use crate::machine::Execution;
use crate::record::View;
use crate::refinement::{Matcher, Pairs};
use crate::run::Ending;
use crate::value::BlockId;
use crate::witness::BlockName;
use crate::world::World;

const MAX_ROWS: usize = 64;

#[derive(Clone, Debug)]
pub struct BlockTable {
    pub name: BlockName,
    pub address: u64,
    pub size: u64,
    pub read_only: bool,
    pub heap: bool,
    /// At the start, at the end of the source, and at the end of the target.
    pub alive: [bool; 3],
    /// The bytes that either side accessed. Where there are many, those that differ are kept first.
    pub rows: Vec<ByteRow>,
    pub omitted_rows: usize,
}

#[derive(Clone, Debug)]
pub struct ByteRow {
    pub offset: u64,
    /// At the start, at the end of the source, and at the end of the target.
    pub contents: [String; 3],
    pub differs: bool,
}

pub(crate) fn memory_table(
    world: &World,
    source: &Execution,
    target: &Execution,
) -> Vec<BlockTable> {
    let views = [source, target].map(|side| View::of_everything(&side.blocks));
    let mut matcher = Matcher::new(&views[0], &views[1], &Pairs::new());
    let comparable = [source, target]
        .iter()
        .all(|side| matches!(side.run.ending, Ending::Returns { .. } | Ending::Unwinds { .. }));
    let table = |(id, name): (BlockId, &BlockName)| {
        let states = [&source.initial_blocks, &source.blocks, &target.blocks]
            .map(|blocks| &blocks[id.index()]);
        let touched = [source, target].into_iter().filter_map(|side| side.touched.get(&id));
        let offsets: BTreeSet<u64> = touched.flat_map(|offsets| offsets.keys().copied()).gather();
        let row = |offset: &u64| {
            let bytes = states.map(|block| block.contents.get(*offset));
            let differs =
                comparable && states[1].alive && matcher.byte(bytes[1], bytes[2]).is_err();
            ByteRow { offset: *offset, contents: bytes.map(|byte| byte.show()), differs }
        };
        let mut rows: Vec<ByteRow> = offsets.iter().map(row).collect();
        rows.arrange_by_key(|row| !row.differs);
        rows.truncate(MAX_ROWS);
        rows.arrange_by_key(|row| row.offset);
        let first = states[0];
        BlockTable {
            name: name.clone(),
            address: first.address,
            size: first.size,
            read_only: first.read_only,
            heap: first.heap,
            alive: states.map(|block| block.alive),
            omitted_rows: offsets.len() - rows.len(),
            rows,
        }
    };
    (0..).map(BlockId).zip(&world.names).skip(1).map(table).collect()
}

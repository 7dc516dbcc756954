//! The dominator tree, by iterating over the reverse post-order.

use crate::{BlockId, Cfg};

/// Which blocks lie on every path from the entry to another.
#[derive(Clone, Debug)]
pub struct Dominators {
    parents: Vec<Option<BlockId>>,
    /// The pre-order numbers of each block's subtree; empty for an unreachable block.
    subtrees: Vec<std::ops::Range<usize>>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Dominators {
        let order = cfg.reverse_post_order();
        let parent_at = parent_positions(cfg);
        let mut sizes = vec![1; order.len()];
        for position in (1..order.len()).rev() {
            sizes[parent_at[position]] += sizes[position];
        }
        let mut tree = Dominators {
            parents: vec![None; cfg.block_count()],
            subtrees: vec![0..0; cfg.block_count()],
        };
        let mut next_free = vec![0; order.len()];
        for (position, block) in order.iter().enumerate() {
            let parent = parent_at[position];
            let start = next_free[parent];
            next_free[parent] += sizes[position];
            next_free[position] = start + 1;
            tree.subtrees[block.index()] = start..start + sizes[position];
            tree.parents[block.index()] = (position > 0).then(|| order[parent]);
        }
        tree
    }

    /// The immediate dominator; `None` for the entry and for unreachable blocks.
    pub fn parent(&self, block: BlockId) -> Option<BlockId> {
        self.parents[block.index()]
    }

    /// Whether every path to `block` passes `dominator`. A block dominates itself, and anything dominates an unreachable block.
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        let inner = &self.subtrees[block.index()];
        inner.is_empty() || self.subtrees[dominator.index()].contains(&inner.start)
    }
}

/// For each position in the reverse post-order, that of the immediate dominator.
fn parent_positions(cfg: &Cfg) -> Vec<usize> {
    const UNKNOWN: usize = usize::MAX;
    let order = cfg.reverse_post_order();
    let mut parents: Vec<usize> =
        (0..order.len()).map(|position| if position == 0 { 0 } else { UNKNOWN }).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (position, block) in order.iter().enumerate().skip(1) {
            // Latest first, so that a long chain of predecessors is climbed once.
            let known =
                cfg.predecessors(*block).iter().rev().filter_map(|from| cfg.position(*from));
            let common =
                known.filter(|from| parents[*from] != UNKNOWN).reduce(|mut left, mut right| {
                    while left != right {
                        if left > right { left = parents[left] } else { right = parents[right] }
                    }
                    left
                });
            let common = common.unwrap_or(UNKNOWN);
            changed |= std::mem::replace(&mut parents[position], common) != common;
        }
    }
    parents
}

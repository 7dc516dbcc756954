//! A function's cycles as nested regions, each cut open at one block.
//!
//! Unlike a natural loop, a region may have several entries, and may be cut at any of its blocks.

use rustc_hash::FxHashSet;

use crate::{BlockId, Cfg};

/// How deep regions may nest.
const MAX_DEPTH: u32 = 64;

/// A step of an order that every path follows until it comes to a cut.
#[derive(Clone, Debug)]
pub enum Part {
    Block(BlockId),
    Region(Region),
}

/// Blocks that all reach one another.
#[derive(Clone, Debug)]
pub struct Region {
    /// The block that is entered first, which for a natural loop is its header.
    pub first: BlockId,
    /// Where it is cut: an iteration runs from here until it is here again.
    pub head: BlockId,
    /// Sorted, with those of inner regions.
    pub blocks: Vec<BlockId>,
    /// All but the head.
    pub body: Vec<Part>,
}

impl Region {
    pub fn contains(&self, block: BlockId) -> bool {
        self.blocks.binary_search(&block).is_ok()
    }
}

impl Cfg {
    /// The reachable blocks in order. `cut` gives a region's head from its first block. `None` if they nest too deep.
    pub fn parts(&self, cut: &dyn Fn(BlockId) -> BlockId) -> Option<Vec<Part>> {
        self.decompose(self.reverse_post_order(), cut, 0)
    }

    /// The strongly connected components of some blocks, which are given in a reverse post-order of theirs.
    fn decompose(
        &self,
        order: &[BlockId],
        cut: &dyn Fn(BlockId) -> BlockId,
        depth: u32,
    ) -> Option<Vec<Part>> {
        let mut open: FxHashSet<BlockId> = order.iter().copied().collect();
        let mut parts = Vec::new();
        for &start in order {
            if !open.remove(&start) {
                continue;
            }
            let (mut blocks, mut next) = (vec![start], 0);
            while let Some(&block) = blocks.get(next) {
                blocks.extend(self.predecessors(block).iter().filter(|from| open.remove(from)));
                next += 1;
            }
            if blocks.len() == 1 && !self.successors(start).contains(&start) {
                parts.push(Part::Block(start));
                continue;
            }
            if depth == MAX_DEPTH {
                return None;
            }
            blocks.sort_unstable();
            let first = *blocks.iter().min_by_key(|&&block| self.position(block))?;
            let head = Some(cut(first)).filter(|head| blocks.contains(head)).unwrap_or(first);
            let body = self.decompose(&self.order_after(head, &blocks), cut, depth + 1)?;
            parts.push(Part::Region(Region { first, head, blocks, body }));
        }
        Some(parts)
    }

    /// A reverse post-order of a region's blocks that starts at its head and leaves that out.
    fn order_after(&self, head: BlockId, blocks: &[BlockId]) -> Vec<BlockId> {
        let mut open: FxHashSet<BlockId> =
            blocks.iter().copied().filter(|&it| it != head).collect();
        let (mut order, mut stack) = (Vec::new(), vec![(head, self.successors(head).iter())]);
        while let Some((block, successors)) = stack.last_mut() {
            match successors.rfind(|next| open.remove(next)) {
                Some(&next) => stack.push((next, self.successors(next).iter())),
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.pop();
        order.reverse();
        order
    }
}

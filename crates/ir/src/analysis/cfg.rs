//! The control-flow graph of a function.

use crate::{BlockId, Function};

/// The edges between a function's blocks, each once, and an order to visit them in.
#[derive(Clone, Debug)]
pub struct Cfg {
    successors: Vec<Vec<BlockId>>,
    predecessors: Vec<Vec<BlockId>>,
    order: Vec<BlockId>,
    positions: Vec<Option<u32>>,
}

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        let count = function.blocks.len();
        let mut successors = vec![Vec::new(); count];
        let mut predecessors = vec![Vec::new(); count];
        for block in function.block_ids() {
            for target in function.terminator(block).opcode.successors() {
                if predecessors[target.index()].last() != Some(&block) {
                    predecessors[target.index()].push(block);
                    successors[block.index()].push(target);
                }
            }
        }
        let order = reverse_post_order(&successors);
        let mut positions = vec![None; count];
        for (position, block) in (0..).zip(&order) {
            positions[block.index()] = Some(position);
        }
        Cfg { successors, predecessors, order, positions }
    }

    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        &self.successors[block.index()]
    }

    /// Includes blocks that the entry does not reach.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block.index()]
    }

    /// The reachable blocks, each before its successors except along back edges.
    pub fn reverse_post_order(&self) -> &[BlockId] {
        &self.order
    }

    /// A block's place in `reverse_post_order`; `None` if it is unreachable.
    pub fn position(&self, block: BlockId) -> Option<usize> {
        self.positions[block.index()].map(|position| position as usize)
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.position(block).is_some()
    }

    /// How many blocks the function has, reachable or not.
    pub fn block_count(&self) -> usize {
        self.positions.len()
    }
}

fn reverse_post_order(successors: &[Vec<BlockId>]) -> Vec<BlockId> {
    let Some(first) = successors.first() else { return Vec::new() };
    let mut seen = vec![false; successors.len()];
    seen[0] = true;
    let mut order = Vec::new();
    let mut stack = vec![(Function::ENTRY, first.iter())];
    while let Some((block, rest)) = stack.last_mut() {
        // Taking the last successor first leaves them in the order of the text.
        match rest.next_back() {
            Some(&next) if !std::mem::replace(&mut seen[next.index()], true) => {
                stack.push((next, successors[next.index()].iter()))
            }
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

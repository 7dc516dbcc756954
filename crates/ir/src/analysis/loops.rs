//! The natural loops of a function and how they nest.

use lockstep_model::compact::Arrange;

use crate::{BlockId, Cfg, Dominators, Function, LoopId};

/// The loops of a function, each after the one that contains it.
#[derive(Clone, Debug)]
pub struct LoopForest {
    pub loops: Vec<Loop>,
    /// An edge that closes a cycle with more than one entry, if there is one. Such a cycle is not among `loops`.
    pub irreducible_edge: Option<(BlockId, BlockId)>,
    innermost: Vec<Option<LoopId>>,
}

/// A natural loop: all the back edges to one header.
#[derive(Clone, Debug)]
pub struct Loop {
    pub header: BlockId,
    /// In reverse post-order, so the header is first. Includes the blocks of inner loops.
    pub blocks: Vec<BlockId>,
    /// The blocks with an edge back to the header.
    pub latches: Vec<BlockId>,
    pub parent: Option<LoopId>,
    pub children: Vec<LoopId>,
    /// The function is `mustprogress`, or every latch has `llvm.loop.mustprogress`.
    pub mustprogress: bool,
}

impl LoopForest {
    pub fn new(function: &Function, cfg: &Cfg, dominators: &Dominators) -> LoopForest {
        let mut forest = LoopForest {
            loops: Vec::new(),
            irreducible_edge: None,
            innermost: vec![None; cfg.block_count()],
        };
        // An outer header comes first in this order, so inner loops overwrite its claim to their blocks.
        for &header in cfg.reverse_post_order() {
            let retreating = cfg
                .predecessors(header)
                .iter()
                .filter(|from| cfg.position(**from) >= cfg.position(header));
            let (latches, others): (Vec<BlockId>, Vec<BlockId>) =
                retreating.partition(|from| dominators.dominates(header, **from));
            forest.irreducible_edge =
                forest.irreducible_edge.or(others.first().map(|from| (*from, header)));
            if !latches.is_empty() {
                forest.add_loop(function, cfg, header, latches);
            }
        }
        forest
    }

    fn add_loop(&mut self, function: &Function, cfg: &Cfg, header: BlockId, latches: Vec<BlockId>) {
        let id = LoopId::new(self.loops.len());
        let parent = self.innermost[header.index()].replace(id);
        let (mut blocks, mut pending) = (vec![header], latches.clone());
        while let Some(block) = pending.pop() {
            if cfg.is_reachable(block) && self.innermost[block.index()].replace(id) != Some(id) {
                blocks.push(block);
                pending.extend(cfg.predecessors(block));
            }
        }
        blocks.arrange_by_key(|block| cfg.position(*block));
        if let Some(parent) = parent {
            self.loops[parent.index()].children.push(id);
        }
        let mustprogress = function.attributes.function.mustprogress
            || latches.iter().all(|latch| function.terminator(*latch).metadata.loop_mustprogress);
        self.loops.push(Loop {
            header,
            blocks,
            latches,
            parent,
            children: Vec::new(),
            mustprogress,
        });
    }

    pub fn get(&self, id: LoopId) -> &Loop {
        &self.loops[id.index()]
    }

    /// The smallest loop around a block.
    pub fn innermost(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block.index()]
    }

    /// The loops around a block, from the inside out.
    pub fn enclosing(&self, block: BlockId) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost(block), |id| self.get(*id).parent)
    }

    /// The loop whose header this block is.
    pub fn headed_by(&self, block: BlockId) -> Option<LoopId> {
        self.innermost(block).filter(|id| self.get(*id).header == block)
    }

    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        self.enclosing(block).any(|around| around == id)
    }
}

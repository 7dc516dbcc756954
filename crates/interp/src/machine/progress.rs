//! Finds runs that never end, by Brent's method: each state at a back edge is compared with one saved at a power of two.

use lockstep_ir::BlockId as Label;

use crate::block::Block;
use crate::machine::Machine;
use crate::op::{Flow, Op};
use crate::run::Ending;
use crate::value::Slot;

#[derive(Default)]
pub(crate) struct Progress {
    saved: Option<State>,
    back_edges: u64,
    /// How many events there had been at the last back edge.
    events: usize,
}

struct State {
    block: Label,
    registers: Vec<Slot>,
    blocks: Vec<Block>,
    /// The header of the outermost loop that has gone round since.
    outermost: Label,
}

impl Progress {
    /// In another frame, an equal state is no longer a repetition.
    pub fn forget(&mut self) {
        *self = Progress::default();
    }
}

impl<'p> Machine<'p> {
    pub(super) fn check_progress(&mut self, branch: Op<'p>) -> Flow<()> {
        if self.progress.events != self.log.event_count {
            self.progress = Progress { events: self.log.event_count, ..Progress::default() };
        }
        let frame = &self.frames[self.frames.len() - 1];
        if let Some(saved) = &mut self.progress.saved {
            saved.outermost = std::cmp::min_by_key(saved.outermost, frame.block, |block| {
                branch.code.cfg.position(*block)
            });
            if saved.block == frame.block
                && saved.registers == self.values.registers.results
                && saved.blocks == self.values.memory.blocks
            {
                let loops = &branch.code.loops;
                // A caller's `mustprogress` says nothing of this function's loops.
                let mustprogress = branch.function.attributes.function.mustprogress
                    || loops.enclosing(saved.outermost).any(|id| loops.get(id).mustprogress);
                if self
                    .values
                    .memory
                    .contracts
                    .running()
                    .iter()
                    .any(|each| each.attributes.function.willreturn)
                {
                    return branch.undefined("the loop never ends, and the function is willreturn");
                }
                if mustprogress {
                    return branch.undefined("the loop never ends and does nothing observable, which mustprogress rules out");
                }
                if self.log.event_count == 0 {
                    self.values.doubt_progress(branch);
                }
                return Err(Box::new(Ending::Diverges { line: branch.line }));
            }
        }
        self.progress.back_edges += 1;
        if self.progress.back_edges.is_power_of_two() && self.progress.back_edges > 1 {
            let (block, registers, blocks) = (
                frame.block,
                self.values.registers.results.clone(),
                self.values.memory.blocks.clone(),
            );
            let work = (registers.len() + blocks.len()) as u64 / 4;
            self.progress.saved = Some(State { block, registers, blocks, outermost: block });
            self.journal.burn(work)?;
        }
        Ok(())
    }
}

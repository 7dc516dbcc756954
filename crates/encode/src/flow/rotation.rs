//! Summarises a loop that tests first as if it had been rotated, so that it runs in step with one that tests last.
//!
//! Its iteration then starts just after a test that has passed, and ends with the next test. The header only computes,
//! so running it again at the start recovers its values.

use lockstep_ir::{BlockId, CastOp, Function, Loop, LoopId, Opcode};

use super::loop_facts::partner;
use super::state::Edge;
use super::{Shape, Walk};
use crate::executor::Executor;
use crate::settings::Result;

/// The block that follows the header, if that may leave the loop and does nothing but compute.
fn after_test(function: &Function, body: &Loop) -> Option<BlockId> {
    let Opcode::Branch { if_true, if_false } = function.terminator(body.header).opcode else {
        return None;
    };
    let first = match [if_true, if_false].map(|block| body.blocks.contains(&block)) {
        [true, false] => if_true,
        [false, true] => if_false,
        _ => return None,
    };
    let computes =
        function.block(body.header).instructions.iter().map(|&id| function.instruction(id)).all(
            |each| {
                use Opcode::*;
                each.flags.fast_math == Default::default()
                    && match &each.opcode {
                        Phi { .. }
                        | Binary(_)
                        | ICmp(_)
                        | Select
                        | GetElementPtr { .. }
                        | Branch { .. } => true,
                        Cast(op) => matches!(op, CastOp::Trunc | CastOp::ZExt | CastOp::SExt),
                        Load(access) => !access.volatile,
                        _ => false,
                    }
            },
        );
    (computes && first != body.header).then_some(first)
}

fn tests_last(function: &Function, body: &Loop) -> bool {
    body.blocks.iter().any(|&block| {
        let next = function.terminator(block).opcode.successors();
        next.contains(&body.header) && next.iter().any(|block| !body.blocks.contains(block))
    })
}

impl Executor<'_, '_> {
    /// Where an iteration starts, if this loop tests first and the other side's last.
    pub(super) fn start_when_rotated(&self, shape: &Shape, id: LoopId) -> Option<BlockId> {
        let first = after_test(self.frame.function, shape.forest.get(id))?;
        let other = self.world.program(self.side.other()).function();
        let other_shape = Shape::new(other);
        let theirs =
            other_shape.forest.get(partner(self.frame.function, shape, id, other, &other_shape)?);
        (tests_last(other, theirs) && !tests_last(self.frame.function, shape.forest.get(id)))
            .then_some(first)
    }

    pub(super) fn summarise_rotated(
        &mut self,
        walk: &mut Walk,
        id: LoopId,
        first: BlockId,
        entry: Edge,
    ) -> Result<()> {
        let (t, body) = (self.t, walk.shape.forest.get(id));
        let Some(entry) = self.pass_test(walk, body.header, first, entry)? else { return Ok(()) };
        let (summary, head) = self.begin_summary(walk.shape, id, entry)?;

        // The header has run on this state before, was defined, and went on.
        let known = self.undefined.len();
        let successors = self.run_instructions(walk, body.header, head)?;
        let goes_on = successors
            .into_iter()
            .filter(|(_, block)| *block == first)
            .flat_map(|(decisions, _)| decisions);
        let is_defined = t.not(t.or_all(self.undefined.drain(known..)));
        self.run.loops[summary].given = t.and(is_defined, t.and_all(goes_on));
        self.follow(walk, body.header, first, self.state.clone())?;

        self.run_blocks(walk, &body.blocks[1..], Some(id))?;
        let back = match self.take_edges(walk, body.header) {
            Some(back) => self.pass_test(walk, body.header, first, back)?,
            None => None,
        };
        self.end_summary(summary, back)
    }

    /// Runs the header. Gives the way into the loop, with the values that the header's phis had.
    fn pass_test(
        &mut self,
        walk: &mut Walk,
        header: BlockId,
        first: BlockId,
        edge: Edge,
    ) -> Result<Option<Edge>> {
        let values = edge.values.clone();
        self.run_block(walk, header, edge)?;
        Ok(self.take_edges(walk, first).map(|edge| Edge { values, ..edge }))
    }
}

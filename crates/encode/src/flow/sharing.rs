//! Paths and memory that the source takes over from the target, in whose shadow it runs.

use lockstep_ir::{BlockId, Instruction, Opcode};
use lockstep_term::Term;

use super::Executor;
use crate::marks::StateMark;
use crate::memory::flag;
use crate::settings::Result;
use crate::world::common::kind;

impl Executor<'_, '_> {
    pub(crate) fn share_block(&mut self, block: BlockId) -> Result<()> {
        if !self.world.settings.shadows {
            return Ok(());
        }
        let function = self.frame.function;
        let instructions = || {
            function
                .block(block)
                .instructions
                .iter()
                .filter(|&&id| self.frame.plan.slots.use_by(function, id).is_none())
                .map(|&id| function.instruction(id))
        };
        let is_telling = |it: &Instruction| {
            matches!(it.opcode, Opcode::Load(_) | Opcode::Store(_) | Opcode::Phi { .. })
                || it.opcode.call().is_some()
        };
        let describe = |it: &Instruction| {
            let constants: Vec<_> = it.operands.iter().filter_map(|it| it.as_u64()).collect();
            (is_telling(it) || !constants.is_empty()).then(|| {
                kind((
                    self.kind_of(it),
                    self.world.tags.number(it.metadata.tbaa.as_ref()),
                    constants,
                ))
            })
        };
        let kinds = if self.leaves_marks() || instructions().any(is_telling) {
            instructions().filter_map(describe).collect()
        } else {
            Vec::new()
        };
        self.share_state(kinds)
    }

    /// Takes over what it can of the target's state at a like place.
    pub(crate) fn share_state(&mut self, kinds: Vec<u64>) -> Result<()> {
        if !self.world.settings.shadows {
            return Ok(());
        }
        let (t, common) = (self.t, &self.world.common);
        common.note_control(t, [self.state.reached, self.state.running, self.has_stopped()]);
        if self.leaves_marks() {
            self.marks.push(StateMark::new(kinds, &self.state));
            return Ok(());
        }
        let Some((target, candidates)) = self.shadowed().zip(self.candidates.as_ref()) else {
            return Ok(());
        };
        let here = self.here();
        let found = candidates.candidates(&kinds, &self.state).into_iter().find(|(_, theirs)| {
            // Paths that are joined later must stay exclusive for as long as the run goes on.
            let is_new =
                t.and_all([theirs.reached, t.not(self.state.reached), t.not(self.has_stopped())]);
            self.rule_out(t.or(t.ne(here, theirs.taken(t)), is_new))
        });
        let Some(((position, theirs), candidates)) = found.zip(self.candidates.as_mut()) else {
            return Ok(());
        };
        candidates.claim(position);
        self.state.decisions.clone_from(&theirs.decisions);
        (self.state.reached, self.state.running) = (theirs.reached, theirs.running);
        common.agree(t, [theirs.reached, theirs.running]);

        self.state.events = self.preferred(self.state.events, theirs.events);
        self.state.inaccessible = self.preferred(self.state.inaccessible, theirs.inaccessible);
        let (mut own, theirs) = (self.state.memory.clone(), &theirs.memory);
        own.freed_by = own.freed_by.zip(theirs.freed_by).map(|(a, b)| self.preferred(a, b));
        for (own, &theirs) in own.escaped_parameters.iter_mut().zip(&theirs.escaped_parameters) {
            *own = self.preferred(*own, theirs);
        }
        for (at, local) in self.memory().locals.iter().enumerate().take(own.alive.len()) {
            let Some(partner) = target.locals().iter().position(|it| it.block == local.block)
            else {
                continue;
            };
            for (own, theirs) in [
                (&mut own.alive, &theirs.alive),
                (&mut own.escaped, &theirs.escaped),
                (&mut own.writable, &theirs.writable),
            ] {
                own[at] = self.preferred(own[at], flag(theirs, partner));
            }
        }
        self.state.memory = own;
        self.share_contents(theirs)
    }

    /// The target's term, if it is equal here.
    fn preferred(&self, own: Term, theirs: Term) -> Term {
        let is_open = !self.t.is_const(own) || !self.t.is_const(theirs);
        let is_known = own != theirs && !self.t.is_const(own) && self.world.common.is_agreed(own);
        if is_open && !is_known && self.holds_here(self.t.eq(own, theirs)) {
            self.world.common.agree(self.t, [theirs]);
            return theirs;
        }
        own
    }
}

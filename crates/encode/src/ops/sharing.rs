//! Values that the source takes over from the target, in whose shadow it runs.

use lockstep_ir::Instruction;
use lockstep_term::Term;

use super::Evaluator;
use crate::blocks::is_local;
use crate::marks::ValueMark;
use crate::value::{Lane, Value};
use crate::world::common::kind;

/// After this many values without a partner, the sides have parted, and lemmas about values get little effort.
const MOST_MISSES: u32 = 3;

impl Evaluator<'_, '_> {
    /// The value to go on with, where `kind` says what makes or uses it.
    pub(crate) fn share_value(&mut self, kind: u64, value: Value) -> Value {
        if !self.world.settings.shadows || value.lanes.is_empty() {
            return value;
        }
        let (t, is_plain) = (self.t, value.undefs.is_empty());
        let own = ValueMark {
            kind,
            here: self.here(),
            cuts: self.state.cuts,
            lanes: value.lanes.clone(),
            is_plain,
        };
        if self.leaves_marks() {
            self.marks.push(own);
            return value;
        }
        let tries_lemmas = self.tries_lemmas;
        let Some(theirs) = &mut self.candidates else { return value };
        let is_shared = theirs.claim(&own);
        let candidates =
            if is_shared || !tries_lemmas { Vec::new() } else { theirs.candidates(&own) };
        let (is_hopeful, has_candidates) = (self.misses < MOST_MISSES, !candidates.is_empty());
        let better =
            candidates.into_iter().take(if is_hopeful { usize::MAX } else { 1 }).find(|theirs| {
                let pairs = || own.lanes.iter().zip(&theirs.lanes);
                let refines = t.and_all(pairs().map(|(&a, &b)| self.may_replace(a, b)));
                // A flag that the target has added often rests on what comes later.
                self.try_lemma(
                    t.and(own.here, t.not(refines)),
                    is_hopeful && pairs().any(|(a, b)| a.bits != b.bits),
                )
            });
        if has_candidates {
            self.misses = if better.is_some() { 0 } else { self.misses + 1 };
        }
        let value = match better.zip(self.candidates.as_mut()) {
            Some((theirs, candidates)) => {
                candidates.claim(theirs);
                Value::plain(theirs.lanes.clone())
            }
            None if is_shared => value,
            None => return value,
        };
        self.world.common.agree(t, value.lanes.iter().flat_map(|lane| lane.terms()));
        value
    }

    /// Even a poison pointer keeps its provenance, as another might break a promise of the source's.
    fn may_replace(&self, own: Lane, theirs: Lane) -> Term {
        let t = self.t;
        let (same, provenance) = match own.origin.zip(theirs.origin) {
            Some((a, b)) => {
                // Each side places its own locals, and a cast moves an address.
                let may_move = t.or(is_local(t, a.block), t.bool(self.world.has_several_spaces));
                let same = t.and(
                    t.eq(a.offset, b.offset),
                    t.implies(may_move, t.eq(own.bits, theirs.bits)),
                );
                (same, t.and(t.eq(a.block, b.block), t.eq(a.based_on, b.based_on)))
            }
            None => (t.eq(own.bits, theirs.bits), Term::TRUE),
        };
        t.and(provenance, t.or(own.poison, t.and(t.not(theirs.poison), same)))
    }

    pub(crate) fn kind_of(&self, instruction: &Instruction) -> u64 {
        let callee = instruction.called_function().map(|id| &self.module.function(id).name);
        kind((instruction.opcode.keyword(), callee))
    }
}

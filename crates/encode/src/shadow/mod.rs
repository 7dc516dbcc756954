//! The source in the target's shadow, which makes the cost of a proof follow the change.
//!
//! Wherever a lemma shows that a value, a path or the memory of the target refines the source's own, the source goes on
//! with the target's. What has not changed then gives the same terms on both sides, and needs no solver. The source so
//! encoded refines the real one, so a proof about it counts. Which lemmas are tried is only a guess.

mod common;
mod samples;
mod states;
mod twins;
mod values;

use std::hash::BuildHasher;

use lockstep_ir::{BlockId, Instruction, Opcode};
use lockstep_term::Term;
use rustc_hash::FxBuildHasher;

pub use common::{Common, Purpose};
pub use states::StateMark;
pub use values::ValueMark;

use crate::executor::Executor;
use crate::memory::{View, flag};
use crate::refinement::{Moment, Sides};
use crate::value::{Lane, Value};
use crate::{Result, Run, World};
use lockstep_model::Side;

/// After this many values without a partner, the sides have parted, and lemmas about values get little effort.
const MOST_MISSES: u32 = 3;

pub trait Lemmas {
    /// Whether `failure` is shown not to arise unless one of `undefined` does. It gives up early, above all where
    /// that is not likely.
    fn rule_out(&self, failure: Term, undefined: &[Term], is_likely: bool) -> bool;
}

/// What the target leaves for the source to take over.
#[derive(Default)]
pub struct Marks {
    values: Vec<ValueMark>,
    states: Vec<StateMark>,
}

pub(crate) struct Shadow<'e, 'a> {
    target: &'e Run<'a>,
    lemmas: &'e dyn Lemmas,
    values: values::Candidates<'e, 'a>,
    states: states::Candidates<'e>,
    pub twins: twins::Twins<'e, 'a>,
    pub tries_lemmas: bool,
    /// How many values in a row have found no partner.
    misses: u32,
}

impl<'e, 'a> Shadow<'e, 'a> {
    pub fn new(world: &'e World<'a>, target: &'e Run<'a>, lemmas: &'e dyn Lemmas) -> Self {
        Shadow {
            target,
            lemmas,
            values: values::Candidates::new(world.terms, &target.marks.values),
            states: states::Candidates::new(&target.marks.states),
            twins: twins::Twins::new(world, target),
            tries_lemmas: true,
            misses: 0,
        }
    }
}

/// A number by which like places on the two sides are known.
pub(crate) fn kind(description: impl std::hash::Hash) -> u64 {
    FxBuildHasher.hash_one(description)
}

impl<'e, 'a> Executor<'e, 'a> {
    fn leaves_marks(&self) -> bool {
        self.world.settings.shadows && self.side == Side::Target
    }

    /// Whether `failure` is shown not to arise while the source is defined.
    pub(crate) fn rule_out(&self, failure: Term) -> bool {
        self.try_lemma(failure, true)
    }

    fn try_lemma(&self, failure: Term, is_likely: bool) -> bool {
        let undefined = &self.run.ledger.undefined;
        failure == Term::FALSE
            || self.shadow.as_ref().is_some_and(|it| {
                it.tries_lemmas && it.lemmas.rule_out(failure, undefined, is_likely)
            })
    }

    fn holds_here(&self, claim: Term) -> bool {
        self.rule_out(self.t.and(self.here(), self.t.not(claim)))
    }

    /// The value to go on with, where `kind` says what makes or uses it.
    pub(crate) fn share_value(&mut self, kind: u64, value: Value) -> Value {
        if !self.world.settings.shadows || value.lanes.is_empty() {
            return value;
        }
        let (t, is_plain) = (self.t, value.undefs.is_empty());
        let own = ValueMark {
            kind,
            here: self.here(),
            epoch: self.state.epoch(),
            lanes: value.lanes.clone(),
            is_plain,
        };
        if self.leaves_marks() {
            self.run.marks.values.push(own);
            return value;
        }
        let Some(shadow) = &mut self.shadow else { return value };
        let is_shared = shadow.values.claim(&own);
        let candidates = if is_shared || !shadow.tries_lemmas {
            Vec::new()
        } else {
            shadow.values.candidates(&own)
        };
        let (is_hopeful, has_candidates) = (shadow.misses < MOST_MISSES, !candidates.is_empty());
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
        if let Some(shadow) = self.shadow.as_mut().filter(|_| has_candidates) {
            shadow.misses = if better.is_some() { 0 } else { shadow.misses + 1 };
        }
        let value = match better.zip(self.shadow.as_mut()) {
            Some((theirs, shadow)) => {
                shadow.values.claim(theirs);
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
                let is_local = crate::memory::blocks::is_local(t, a.block);
                let same = t.and(
                    t.eq(a.offset, b.offset),
                    t.implies(is_local, t.eq(own.bits, theirs.bits)),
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
        common.note_control(t, [self.state.reached, self.state.running, self.run.has_stopped]);
        if self.leaves_marks() {
            self.run.marks.states.push(StateMark::new(kinds, &self.state));
            return Ok(());
        }
        let Some(shadow) = &self.shadow else { return Ok(()) };
        let here = self.here();
        let found =
            shadow.states.candidates(&kinds, &self.state).into_iter().find(|(_, theirs)| {
                // Paths that are joined later must stay exclusive for as long as the run goes on.
                let is_new = t.and_all([
                    theirs.reached,
                    t.not(self.state.reached),
                    t.not(self.run.has_stopped),
                ]);
                self.rule_out(t.or(t.ne(here, theirs.taken(t)), is_new))
            });
        let Some(((position, theirs), shadow)) = found.zip(self.shadow.as_mut()) else {
            return Ok(());
        };
        shadow.states.claim(position);
        let target = shadow.target;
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
        for (at, local) in self.run.memory.locals.iter().enumerate().take(own.alive.len()) {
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

    fn share_contents(&mut self, theirs: &crate::memory::Snapshot) -> Result<()> {
        let own = self.state.memory.contents;
        let Some(shadow) = &mut self.shadow else { return Ok(()) };
        if !shadow.tries_lemmas
            || !shadow.twins.is_worth_trying(&mut self.run.memory, own, theirs.contents)
        {
            return Ok(());
        }
        let (memory, view) = (&shadow.target.memory, self.view());
        let sides = Sides::new(
            view,
            View { side: Side::Target, memory, leader: None, ..view },
            &self.meter,
        );
        let is_shared =
            |spot: crate::memory::history::Spot| self.t.not(view.is_private(spot.block));
        let refined =
            sides.contents_are_refined(&self.state.memory, theirs, Moment::Cut, is_shared)?;
        if self.holds_here(refined)
            && let Some(shadow) = &mut self.shadow
        {
            self.state.memory.contents =
                shadow.twins.adopt(&mut self.run.memory, own, theirs.contents);
        }
        Ok(())
    }

    /// The variable of a choice. In the shadow, the source's is the target's for the like choice.
    pub(crate) fn choice_variable(
        &mut self,
        name: &'static str,
        index: u32,
        subject: Term,
        width: u32,
    ) -> Term {
        let purpose = Purpose { name, index, subject, width, epoch: self.state.epoch() };
        self.world.common.variable(self.t, self.side, purpose)
    }
}

//! What an unknown callee may read, write and free.

use lockstep_ir::{ModRef, ValueAttributes};
use lockstep_model::{Caveat, Promise};
use lockstep_term::Term;

use super::{CallSite, Caller};
use crate::blocks::{self, WILDCARD};
use crate::memory::history::Write;
use crate::memory::{Freed, Reach};
use crate::run::CallRecord;
use crate::value::Lane;

impl Caller<'_, '_> {
    /// Lets escape what the callee finds in memory. Gives what it may read, what it may write, and whether it could
    /// have reached its caller's stack but for `tail`.
    pub(super) fn open_memory(
        &mut self,
        site: &CallSite,
        pointers: &[(Lane, &ValueAttributes)],
    ) -> (Reach, Reach, Term) {
        let (t, memory) = (self.t, site.attributes.function.memory);
        let reads = self.reach(site, pointers, |access| access.read);
        self.spread(&reads.blocks, reads.everywhere, Some(Term::TRUE));
        let mut reads = self.reach(site, pointers, |access| access.read);
        let mut writes = self.reach(site, pointers, |access| access.write);
        writes.at.escaped = writes.at.writable.clone();
        for (at, _) in self.world.parameter_blocks(|it| it.noalias && !it.access.write) {
            writes.at.escaped_parameters[at] = Term::FALSE;
        }
        // The source is undefined if a callee writes what its `memory` attribute rules out.
        let allowed = self.world.source.function().attributes.function.memory;
        let has_unnamed = allowed.argument.write && self.world.source.function().ty.variadic;
        // What an atomic operation lets other threads write is not this function's doing.
        let is_limited = !has_unnamed && !self.module.is_stand_in(site.instruction);
        if !allowed.other.write && !allowed.errno.write && is_limited && memory.any().write {
            let given = self.world.arguments.iter().flat_map(|input| &input.lanes);
            let given = given.filter_map(|lane| Some(lane.origin?.block));
            writes.only = Some(given.filter(|_| allowed.argument.write).collect());
            self.cover_fresh_memory(Promise::Memory);
        }
        let mut reaches_stack =
            t.bool(site.is_tail_call() && memory.any().read && self.shares_unnamed_arguments());
        for (at, local) in self.memory().locals.iter().enumerate().skip(self.frame.first_local) {
            if !site.is_tail_call() || local.on_heap || at >= self.state.memory.alive.len() {
                continue;
            }
            for reach in [&mut reads, &mut writes] {
                let is_reached = self.view().reaches(reach, local.block);
                reaches_stack = t.or(reaches_stack, t.and(self.state.memory.alive[at], is_reached));
                reach.at.escaped[at] = Term::FALSE;
                reach.blocks.retain(|&block| block != local.block);
            }
        }
        (reads, writes, reaches_stack)
    }

    /// The promise is only about memory that the function's caller knows, but a pointer from a callee may be to any.
    fn cover_fresh_memory(&mut self, promise: Promise) {
        let may_store_one = self.ledger.has_called_unknown && self.world.source_loads_pointers;
        let mut results =
            self.events.iter().chain(&self.functional_calls).flat_map(|it| &it.result);
        let has_pointer = self.t.bool(
            may_store_one
                || self.ledger.has_earlier_results
                || results.any(|it| it.origin.is_some()),
        );
        self.note_about(Caveat::FreshMemory, promise, has_pointer);
    }

    /// The memory to which the callee has the `wanted` kind of access.
    fn reach(
        &self,
        site: &CallSite,
        pointers: &[(Lane, &ValueAttributes)],
        wanted: fn(ModRef) -> bool,
    ) -> Reach {
        let (t, memory) = (self.t, site.attributes.function.memory);
        let promised = &self.world.source.function().attributes.parameters;
        let mut reach = Reach::nothing(self.state.memory.clone());
        reach.everywhere = t.bool(wanted(memory.other) || wanted(memory.errno));
        for (pointer, _) in
            pointers.iter().filter(|(_, it)| wanted(memory.argument) && wanted(it.access))
        {
            let origin = pointer.place();
            // Likewise if it writes through a parameter that the source calls `readonly`.
            let is_barred = self
                .world
                .watched
                .iter()
                .filter(|&&at| !wanted(ModRef::READ) && !promised[at].access.write);
            let is_barred = t.or_all(is_barred.map(|&at| self.is_based_on(origin, at)));
            let is_surely_local = blocks::is_local(t, origin.block) == Term::TRUE;
            let is_void = t.or(t.and(pointer.poison, t.bool(!is_surely_local)), is_barred);
            let block = t.ite(is_void, self.world.blocks.number(blocks::NULL), origin.block);
            reach.everywhere = t.or(reach.everywhere, blocks::is(t, block, WILDCARD));
            reach.blocks.push(block);
            reach.bases.push(origin.based_on);
            let is_exclusive = t.or_all(
                self.world.noalias_parameters().map(|(at, _)| self.is_based_on(origin, at)),
            );
            for (at, shielded) in self.world.noalias_parameters() {
                let opens = t.or(
                    self.is_based_on(origin, at),
                    t.and(is_exclusive, blocks::same(t, block, shielded)),
                );
                reach.at.escaped_parameters[at] = t.or(reach.at.escaped_parameters[at], opens);
            }
        }
        reach
    }

    pub(super) fn apply_effect(&mut self, site: &CallSite, record: &CallRecord, writes: Reach) {
        let (key, callee) = (record.key, &site.attributes.function);
        if !callee.nofree && site.call.intrinsic.is_none() {
            // An allocator's own state is inaccessible memory, so a callee that may write it may free anything.
            let mut reach = writes.clone();
            if callee.memory.inaccessible.write && reach.everywhere != Term::TRUE {
                reach.everywhere = Term::TRUE;
                self.note(Caveat::FreeWithoutWrite, Term::TRUE);
            }
            let limits = [callee, &self.world.source.function().attributes.function]
                .map(|it| it.memory.argument.write);
            let is_limited = self.t.bool(limits.contains(&false));
            self.note(Caveat::FreeWithoutWrite, is_limited);
            if self.world.source.function().attributes.function.nofree {
                reach.only = Some(Vec::new());
                self.cover_fresh_memory(Promise::NoFree);
            }
            self.apply_frees(key, reach, record.index.is_some());
        }
        let after = self.state.memory.clone();
        if !writes.is_empty() {
            // What a callee reads is compared, so it may as well get the target's contents on both sides.
            let overwrites = self.world.settings.shadows
                && record.index.is_some()
                && record.blind_writes.is_none()
                && !self.world.initialises(lockstep_model::Side::Target)
                && !self.target_may_keep_undef(key);
            let (t, locals) = (self.t, &self.memory().locals);
            let is_copied_out = self.memory().history.all_writes().any(|(_, write)| {
                matches!(write, Write::Copy { from, .. } if blocks::is_local(t, from.block) != Term::FALSE)
            });
            let reached = locals.iter().map(|it| self.view().reaches(&writes, it.block));
            let may_be_unset = t.or(t.bool(is_copied_out), t.or_all(reached));
            self.note(Caveat::CalleeInitialises, t.and(t.bool(overwrites), may_be_unset));
            self.write(
                Write::ByCall { key, reach: writes, after: after.clone(), overwrites },
                Term::TRUE,
            );
        }
        for stand_in in record.stand_ins.iter().filter(|it| it.is_written).cloned() {
            self.write(Write::ByCallInstead { key, stand_in, after: after.clone() }, Term::TRUE);
        }
    }

    /// Whether undef that the target has stored may outlast its call with this key. New contents would hide that.
    fn target_may_keep_undef(&self, key: Term) -> bool {
        let Some(target) = self.other else { return self.memory().history.holds_undef };
        target.memory.history.holds_undef
            && target.memory.history.all_writes().any(|(_, write)| {
                matches!(write, Write::ByCall { key: theirs, overwrites: false, .. } if *theirs == key)
            })
    }

    fn apply_frees(&mut self, key: Term, reach: Reach, is_event: bool) {
        let t = self.t;
        for position in 0..self.state.memory.alive.len() {
            let local = &self.memory().locals[position];
            let frees = t.and_all([
                t.bool(local.on_heap),
                self.view().reaches(&reach, local.block),
                self.world.effects.frees(key, local.block),
            ]);
            self.state.memory.alive[position] =
                t.and(self.state.memory.alive[position], t.not(frees));
        }
        if is_event && let Some(freed_by) = &mut self.state.memory.freed_by {
            if !reach.is_empty() && reach.only != Some(Vec::new()) {
                *freed_by = key;
            }
            return;
        }
        let reaches_any = t.bool(!reach.is_empty());
        self.record_free(Freed::ByCall { key, reach: Box::new(reach) }, reaches_any);
    }
}

//! A local that a callee sees through its arguments alone, and for which the other side passes other memory.
//!
//! The callee cannot tell where such a block lies. So the two calls correspond if the other memory has the same
//! contents, is as good in every way, and is not reached by another route as well.

use lockstep_ir::{Captures, ValueAttributes};
use lockstep_model::Caveat;
use lockstep_term::Term;

use super::Caller;
use crate::blocks;
use crate::memory::{Reach, StandIn, flag};
use crate::region::Region;
use crate::run::CallRecord;
use crate::value::{Lane, Origin};

impl Caller<'_, '_> {
    /// Points the record's arguments at the memory that the target's likeliest call passes, where that is other memory.
    /// `pointers` has the position among the argument lanes of each pointer.
    pub(super) fn find_stand_ins(
        &mut self,
        record: &mut CallRecord,
        pointers: &[(usize, &ValueAttributes)],
        is_event: bool,
    ) {
        let (t, Some(other)) = (self.t, self.other) else { return };
        let block_of = |call: &CallRecord, at: usize| call.arguments[at].place().block;
        if pointers.iter().all(|&(at, _)| blocks::is_local(t, block_of(record, at)) != Term::TRUE) {
            return;
        }
        let is_alike = |call: &&CallRecord| {
            (&call.signature, call.callee) == (&record.signature, record.callee)
                && (!is_event || call.index == Some(self.state.events))
        };
        let [ours, theirs] = if is_event {
            [&self.events, &other.events]
        } else {
            [&self.functional_calls, &other.functional_calls]
        };
        let mut candidates: Vec<&CallRecord> = theirs.iter().filter(is_alike).collect();
        let Some(&likeliest) =
            (candidates.iter().find(|call| is_event && call.taken == record.taken))
                .or(candidates.get(ours.iter().filter(is_alike).count()))
        else {
            return;
        };
        if is_event {
            candidates = vec![likeliest];
        }
        let mut notes = Vec::new();
        for position in 0..self.state.memory.alive.len() {
            let local = &self.memory().locals[position];
            let given: Vec<_> =
                pointers.iter().filter(|&&(at, _)| block_of(record, at) == local.block).collect();
            let Some(&&(first, _)) = given.first() else { continue };
            let is_unseen = |attributes: &ValueAttributes| {
                attributes.captures == Captures::NONE || attributes.sret.is_some()
            };
            let may_be_it = |&(at, _): &(usize, _)| {
                blocks::is(t, block_of(record, at), local.number) != Term::FALSE
            };
            if local.on_heap
                || flag(&self.state.memory.escaped, position) != Term::FALSE
                || flag(&self.state.memory.alive, position) != Term::TRUE
                || self
                    .memory()
                    .holdings
                    .iter()
                    .any(|it| blocks::is(t, it.pointer.place().block, local.number) != Term::FALSE)
                || !given.iter().all(|(_, attributes)| is_unseen(attributes))
                || pointers.iter().filter(|it| may_be_it(it)).count() != given.len()
                || candidates.iter().any(|call| block_of(call, first) == local.block)
            {
                continue;
            }
            let (place, own) = (likeliest.arguments[first].place(), self.whole_block(local.block));
            let start = t.sub(place.offset, record.arguments[first].place().offset);
            let theirs = Region { align: local.align, ..Region::new(place.block, start, own.size) };
            for &&(at, _) in &given {
                let lane = record.arguments[at];
                let shift = t.sub(t.add(start, lane.place().offset), place.offset);
                let origin = Origin { offset: t.add(place.offset, shift), ..place };
                record.arguments[at] = Lane::pointer(
                    t.add(likeliest.arguments[first].bits, shift),
                    lane.poison,
                    origin,
                );
            }

            notes.push((
                Caveat::ResultSlot,
                t.bool(given.iter().any(|it| it.1.captures != Captures::NONE)),
            ));
            notes.push((Caveat::StandInMemory, t.not(blocks::is_local(t, place.block))));
            record.stand_ins.push(StandIn {
                own,
                theirs,
                is_read: false,
                is_written: false,
                is_shared: Term::FALSE,
            });
        }
        notes.into_iter().for_each(|(caveat, condition)| self.note(caveat, condition));
    }

    /// Takes the stand-ins' locals out of what the call reaches, as they are compared and written by themselves.
    pub(super) fn separate_stand_ins(&self, record: &mut CallRecord, writes: &mut Reach) {
        let (t, view) = (self.t, self.view());
        for stand_in in &mut record.stand_ins {
            for (reach, is_reached) in [
                (&mut record.reads, &mut stand_in.is_read),
                (&mut *writes, &mut stand_in.is_written),
            ] {
                let was = view.reaches(reach, stand_in.own.block);
                *is_reached = was != Term::FALSE;
                reach
                    .blocks
                    .retain(|&block| blocks::same(t, block, stand_in.own.block) == Term::FALSE);
            }
        }
        let all = record.stand_ins.clone();
        for (at, stand_in) in record.stand_ins.iter_mut().enumerate() {
            let StandIn { theirs, is_written, .. } = *stand_in;
            let others = all
                .iter()
                .enumerate()
                .filter(|&(other, it)| other != at && (is_written || it.is_written));
            let overlaps = others.map(|(_, other)| {
                let ranges = [theirs, other.theirs].map(|it| (it.offset, it.size));
                t.and(
                    blocks::same(t, theirs.block, other.theirs.block),
                    blocks::overlap(t, ranges[0], ranges[1]),
                )
            });
            let is_constant =
                t.and(t.not(blocks::is_local(t, theirs.block)), view.is_read_only(theirs.block));
            stand_in.is_shared = t.or_all([
                t.and(view.reaches(writes, theirs.block), t.not(is_constant)),
                t.and(t.bool(is_written), view.reaches(&record.reads, theirs.block)),
                t.or_all(overlaps),
            ]);
        }
    }
}

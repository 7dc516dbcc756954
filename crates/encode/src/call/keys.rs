//! The key by which the two sides know one call.

use lockstep_model::compact::Arrange;
use lockstep_model::{Caveat, Side};
use lockstep_term::Term;

use super::Caller;
use crate::blocks::map_cases;
use crate::memory::View;
use crate::refinement::Sides;
use crate::run::CallRecord;
use crate::settings::Result;
use crate::world::effects::{KEY_BITS, KeyKind};

impl Caller<'_, '_> {
    pub(super) fn number_event(&mut self, record: &mut CallRecord, writes_inaccessible: bool) {
        let (count, (least, greatest)) = (self.state.events, self.state.event_range);
        (record.index, record.index_range) = (Some(count), (least, greatest));
        record.key = self.world.effects.key(KeyKind::Event, count);
        self.state.events =
            map_cases(self.t, count, |count| self.t.add(count, self.t.bv(KEY_BITS, 1)));
        self.state.event_range = (least + 1, greatest + 1);
        if writes_inaccessible {
            self.state.inaccessible = record.key;
        }
    }

    /// The key of the first call with the same inputs: one of the target's that equals or else refines this one, or an earlier one of this side.
    pub(super) fn functional_key(&mut self, record: &CallRecord) -> Result<Term> {
        let t = self.t;
        if self.world.settings.shadows {
            return self.proved_key(record);
        }
        let (mut candidates, is_ambiguous) = self.twins_in_target(record)?;
        self.note(Caveat::AmbiguousCall, is_ambiguous);
        if !record.reads.is_empty() && !self.functional_calls.is_empty() {
            self.note(Caveat::SameMemory, Term::TRUE);
        }
        let own = self.view();
        let sides = Sides::new(own, own, &self.meter);
        for call in &self.functional_calls {
            candidates.push((
                t.and_all([
                    call.taken,
                    sides.call_is_refined(call, record)?,
                    sides.call_is_refined(record, call)?,
                ]),
                call.key,
            ));
        }
        Ok(candidates
            .into_iter()
            .rev()
            .fold(self.world.effects.fresh_functional_key(), |rest, (same, key)| {
                t.ite(same, key, rest)
            }))
    }

    /// The key of the target's calls that lemmas show to refine this one.
    fn proved_key(&self, record: &CallRecord) -> Result<Term> {
        const MOST_TRIED: usize = 4;
        let (t, own, mut key) = (self.t, self.view(), self.world.effects.fresh_functional_key());
        let Some(other) = self.other else { return Ok(key) };
        let sides = Sides::new(
            own,
            View { side: Side::Target, memory: &other.memory, leader: None, ..own },
            &self.meter,
        );
        let mut calls: Vec<_> = other
            .functional_calls
            .iter()
            .enumerate()
            .filter(|(_, it)| {
                (&it.signature, it.callee) == (&record.signature, record.callee)
                    && !it.cuts.is_ahead_of(record.cuts)
            })
            .collect();
        calls.arrange_by_key(|(at, it)| {
            (
                it.arguments != record.arguments,
                it.taken != record.taken,
                at.abs_diff(self.functional_calls.len()),
            )
        });
        for (_, call) in calls.into_iter().take(MOST_TRIED) {
            let differs = t.not(sides.call_is_refined(record, call)?);
            if self.rule_out(t.and_all([record.taken, call.taken, differs])) {
                if self.rule_out(t.and(record.taken, t.not(call.taken))) {
                    return Ok(call.key);
                }
                key = t.ite(call.taken, call.key, key);
            }
        }
        Ok(key)
    }

    /// The keys of the target's calls that may stand for this one, best first, and when the choice among them is arbitrary.
    fn twins_in_target(&self, record: &CallRecord) -> Result<(Vec<(Term, Term)>, Term)> {
        let (t, own, Some(other)) = (self.t, self.view(), self.other) else {
            return Ok((Vec::new(), Term::FALSE));
        };
        let theirs = View { side: Side::Target, memory: &other.memory, leader: None, ..own };
        let (forward, backward) =
            (Sides::new(own, theirs, &self.meter), Sides::new(theirs, own, &self.meter));
        let mut refining = Vec::new();
        let mut calls: Vec<_> = other.functional_calls.iter().enumerate().collect();
        // Where a comparison looks at one byte only, the solver could pass any call off as the twin, so the likeliest comes first.
        calls.arrange_by_key(|&(position, _)| position.abs_diff(self.functional_calls.len()));
        for (_, call) in calls {
            // What an iteration that has not begun passes may vary, so it cannot refine one fixed poison.
            let is_fixed = if call.cuts.is_ahead_of(record.cuts) {
                backward.call_is_refined(call, record)?
            } else {
                Term::TRUE
            };
            let refines = t.and_all([call.taken, is_fixed, forward.call_is_refined(record, call)?]);
            refining.extend((refines != Term::FALSE).then_some((refines, call)));
        }
        refining.arrange_by_key(|&(refines, call)| refines != call.taken);
        let (mut twins, mut is_ambiguous) = (Vec::new(), Term::FALSE);
        if refining.len() > 1 {
            for &(refines, call) in &refining {
                twins.push((t.and(refines, backward.call_is_refined(call, record)?), call.key));
            }
            let mut earlier = Term::FALSE;
            for &(refines, _) in &refining {
                (is_ambiguous, earlier) =
                    (t.or(is_ambiguous, t.and(earlier, refines)), t.or(earlier, refines));
            }
            let unequal =
                refining.iter().zip(&twins).map(|(call, twin)| t.and(call.0, t.not(twin.0)));
            is_ambiguous = t.and(is_ambiguous, t.or_all(unequal));
        }
        twins.extend(refining.into_iter().map(|(refines, call)| (refines, call.key)));
        Ok((twins, is_ambiguous))
    }
}

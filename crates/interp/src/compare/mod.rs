//! Compares two finished runs, in the order in which an observer would notice a difference.

pub(crate) mod memory_table;
mod wording;

use std::collections::BTreeSet;

use lockstep_ir::ModRef;
use lockstep_model::{Caveat, Remark};

use crate::machine::Execution;
use crate::outcome::{Difference, Inconclusive, Outcome};
use crate::record::{CallKind, CallRecord, View};
use crate::refinement::{Flaw, Matcher, Mismatch, Pairs, Spot};
use crate::run::{Ending, Note};
use crate::value::Taint;
use crate::witness::Side;

pub(crate) fn compare(
    source: &Execution,
    target: &Execution,
    unsettled: &mut BTreeSet<Caveat>,
) -> Outcome {
    if let Ending::Undefined(_) = source.run.ending {
        return Outcome::Refines;
    }
    if let Some(why) = unfinished(Side::Source, source) {
        return Outcome::Inconclusive(why);
    }
    let mut comparison = Comparison {
        source,
        target,
        pairs: Pairs::new(),
        doubt: None,
        has_lent: false,
        found: Vec::new(),
        unsettled,
    };
    comparison.functional_calls();
    let in_step = comparison.events();
    if let Ending::Undefined(note) = &target.run.ending {
        if target.contested.is_some() && !source.makes_contested_read {
            comparison.doubt.get_or_insert(Caveat::SpeculatedLoad.at(Side::Target, note.line));
        }
        comparison.add(comparison.target_undefined(note), None);
        comparison.found.rotate_right(1);
    } else if in_step && unfinished(Side::Target, target).is_none() {
        comparison.endings();
    }
    match comparison
        .found
        .into_iter()
        .min_by_key(|difference| (difference.doubt.is_some(), difference.rests_on_source_choice))
    {
        Some(difference) => Outcome::Differs(difference),
        None => unfinished(Side::Target, target).map_or(Outcome::Refines, Outcome::Inconclusive),
    }
}

fn unfinished(side: Side, execution: &Execution) -> Option<Inconclusive> {
    match &execution.run.ending {
        Ending::Unsupported(note) => Some(Inconclusive::Unsupported(side, note.clone())),
        Ending::OutOfFuel => Some(Inconclusive::OutOfFuel(side)),
        _ => None,
    }
}

struct Comparison<'a> {
    source: &'a Execution,
    target: &'a Execution,
    pairs: Pairs,
    /// Touches every later difference.
    doubt: Option<Remark>,
    /// A callee has been given a pointer that the source's could not have used.
    has_lent: bool,
    found: Vec<Difference>,
    unsettled: &'a mut BTreeSet<Caveat>,
}

impl Comparison<'_> {
    /// Adds a difference, with what it rests on.
    fn add(&mut self, mut difference: Difference, mismatch: Option<Mismatch>) {
        let (source, target) = (self.source, self.target);
        let source_taint =
            source.notes.steering | mismatch.map_or(Taint::NONE, |mismatch| mismatch.source_taint);
        let target_taint =
            target.notes.steering | mismatch.map_or(Taint::NONE, |mismatch| mismatch.target_taint);
        let approximate = (source_taint | target_taint).has(Taint::APPROXIMATE);
        let line = difference.source.line.unwrap_or_default();
        if let Some(caveat) = mismatch.and_then(|mismatch| mismatch.flaw.doubt()) {
            self.doubt.get_or_insert(caveat.at(Side::Source, line));
        }
        difference.rests_on_source_choice = source_taint.has(Taint::ANY_CHOICE);
        difference.provenance_only =
            mismatch.is_some_and(|mismatch| mismatch.flaw == Flaw::Provenance);
        difference.doubt =
            (source.notes.doubt.as_ref().or(target.notes.doubt.as_ref()).or(self.doubt.as_ref()))
                .or(source
                    .notes
                    .approximation
                    .as_ref()
                    .or(target.notes.approximation.as_ref())
                    .filter(|_| approximate))
                .cloned();
        self.found.push(difference);
    }

    /// Whether the runs are still in step after their events, and no difference has been proved.
    fn events(&mut self) -> bool {
        let mut mine = self.source.log.records.iter().filter(|call| call.is_event());
        let mut theirs = self.target.log.records.iter().filter(|call| call.is_event());
        for number in 1.. {
            match (mine.next(), theirs.next()) {
                (None, None) => break,
                (Some(call), None)
                    if unfinished(Side::Target, self.target).is_some()
                        || matches!(self.target.run.ending, Ending::Undefined(_)) =>
                {
                    if self.target.log.breaks_tail && call.passes_poison_pointer() {
                        self.doubt_at(call, Caveat::LentPointer);
                    }
                    return false;
                }
                (Some(a), Some(b)) if a.has_same_callee(b) => self.event(number, a, b),
                (a, b) => {
                    self.doubt_other_event(a, b);
                    self.add(self.other_event(number, a, b), None);
                    return false;
                }
            }
            if self.found.len() >= 16 || self.found.iter().any(Difference::is_proof) {
                return false;
            }
        }
        true
    }

    /// The model keeps every event in its place, which is stricter than LLVM is with some.
    fn doubt_other_event(&mut self, source: Option<&CallRecord>, target: Option<&CallRecord>) {
        let Some(call) = source else { return };
        let memory = call.limits.memory;
        let count = |side: &Execution, like: &CallRecord| {
            side.log.records.iter().filter(|other| other.has_same_callee(like)).count()
        };
        let is_inaccessible = |call: &CallRecord| {
            [call.limits.memory.argument, call.limits.memory.other] == [ModRef::NONE; 2]
        };
        let reordered = target.filter(|other| {
            [call, other].iter().all(|each| count(self.source, each) == count(self.target, each))
        });
        let repeatable = [memory.argument, memory.inaccessible, memory.other]
            .iter()
            .all(|access| *access != ModRef::READ_WRITE);
        if let Some(promise) = call.limits.exceeds_caller {
            self.doubt
                .get_or_insert(Caveat::SourcePromise.at(Side::Source, call.line).about(promise));
        } else if matches!(call.kind, CallKind::VolatileCopy | CallKind::VolatileSet)
            && self.source.log.records.len() <= self.target.log.records.len()
        {
            self.doubt_at(call, Caveat::SplitVolatileCopy);
        } else if repeatable && (1..count(self.source, call)).contains(&count(self.target, call)) {
            self.doubt_at(call, Caveat::RepeatedCall);
        } else if reordered.is_some_and(|other| is_inaccessible(call) != is_inaccessible(other)) {
            self.doubt_at(call, Caveat::CallOrder);
        } else if self
            .target
            .log
            .records
            .iter()
            .any(|other| !other.is_event() && other.has_same_callee(call))
        {
            self.doubt_at(call, Caveat::StrongerCall);
        }
    }

    fn doubt_at(&mut self, call: &CallRecord, caveat: Caveat) {
        self.doubt.get_or_insert(caveat.at(Side::Source, call.line));
    }

    fn event(&mut self, number: usize, source: &CallRecord, target: &CallRecord) {
        let mut matcher = Matcher::new(&source.view, &target.view, &self.pairs);
        if let Some(mismatch) = matcher.call_inputs(source, target) {
            let promise = match mismatch.spot {
                Spot::Memory { .. } => source.hiding_promise(),
                Spot::Value { .. } => source.limits.exceeds_caller,
            };
            if let Some(promise) = promise {
                self.doubt.get_or_insert(
                    Caveat::SourcePromise.at(Side::Source, source.line).about(promise),
                );
            } else if source.differs_only_in_stack_places(target) {
                self.doubt_at(source, Caveat::VolatileOnStack);
            }
            self.add(self.event_inputs(number, source, target, mismatch), Some(mismatch));
        }
        self.unsettled.extend(matcher.met_uninitialised.then_some(Caveat::Uninitialised));
        self.has_lent |= matcher.lends_pointer;
        let is_written_elsewhere =
            |id| matcher.partner(id).is_some_and(|partner| !target.done.written.contains(&partner));
        if !target.done.breached && source.done.written.iter().copied().any(is_written_elsewhere) {
            self.doubt_at(source, Caveat::LocalPairing);
        }
        self.pairs = matcher.escaped_pairs();
        self.effects(source, target);
    }

    fn functional_calls(&mut self) {
        for call in &self.source.log.records {
            if let Some(twin) = call.twin {
                self.effects(call, &self.target.log.records[twin]);
            }
        }
    }

    /// Compares what one callee does in a call on each side.
    fn effects(&mut self, source: &CallRecord, target: &CallRecord) {
        let forbidden = source.forbidden_read(target).filter(|_| source.hiding_promise().is_none());
        if (self.has_lent || source.passes_poison_pointer())
            && (forbidden.is_some() || target.done.breached)
        {
            self.doubt_at(source, Caveat::LentPointer);
        }
        if let Some((id, problem)) = forbidden {
            let text =
                format!("the callee may read {}, which {problem}", target.view.blocks[id].label);
            self.add(self.target_undefined(&Note { line: target.line, text }), None);
        }
        if let Some(caveat) = source.doubt_of_effect(target) {
            self.doubt_at(source, caveat);
        }
    }

    fn endings(&mut self) {
        use Ending::{Diverges, Returns, StaysInCall, Unwinds};
        match (&self.source.run.ending, &self.target.run.ending) {
            (StaysInCall { .. } | Diverges { .. }, StaysInCall { .. } | Diverges { .. }) => {}
            (Returns { .. }, Returns { .. }) | (Unwinds { .. }, Unwinds { .. }) => self.results(),
            _ => self.add(self.other_ending(), None),
        }
    }

    fn results(&mut self) {
        let views = [self.source, self.target].map(|side| View::of_everything(&side.blocks));
        let mut matcher = Matcher::new(&views[0], &views[1], &self.pairs);
        for (mine, theirs) in self.source.returned.iter().zip(&self.target.returned) {
            matcher.value(&self.source.result_type, mine, theirs);
        }
        if let Some(mismatch) = matcher.take() {
            self.add(self.returned_value(mismatch), Some(mismatch));
        }
        let (ty, mine, theirs) =
            (&self.source.exception_type, &self.source.log.exception, &self.target.log.exception);
        if let Ending::Unwinds { .. } = self.source.run.ending {
            matcher.value(ty, mine, theirs);
        }
        if let Some(mismatch) = matcher.take() {
            self.add(self.other_exception(), Some(mismatch));
        }
        matcher.memory();
        self.unsettled.extend(matcher.met_uninitialised.then_some(Caveat::Uninitialised));
        if let Some(mismatch) = matcher.take() {
            self.add(self.final_memory(&views, mismatch), Some(mismatch));
        }
    }
}

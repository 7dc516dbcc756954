//! Each kind of difference in words.

use crate::block::Block;
use crate::compare::Comparison;
use crate::machine::Execution;
use crate::outcome::{Difference, DifferenceKind, DifferingBytes, Observation};
use crate::record::{CallKind, CallRecord, View};
use crate::refinement::{Flaw, Matcher, Mismatch, Pairs, Spot};
use crate::run::{Ending, Note};
use crate::show;
use crate::value::BlockId;

const MAX_SHOWN_BYTES: u64 = 8;
const MAX_LISTED_BYTES: u64 = 512;

fn ending(side: &Execution) -> Observation {
    Observation { text: side.run.summary.clone(), line: side.run.ending.line() }
}

fn event(side: &Execution, call: &CallRecord) -> Observation {
    let verb = if matches!(call.kind, CallKind::Call(_)) { "calls" } else { "makes a" };
    Observation { text: format!("{verb} {}", call.text(&side.blocks)), line: Some(call.line) }
}

fn event_subject(number: usize, call: &CallRecord) -> String {
    format!(
        "{} {number}",
        if matches!(call.kind, CallKind::Call(_)) { "call" } else { "volatile access" }
    )
}

/// "The target … where the source …"
fn contrast(
    kind: DifferenceKind,
    subject: String,
    source: Observation,
    target: Observation,
) -> Difference {
    let sentence = format!("The target {} where the source {}.", target.text, source.text);
    Difference {
        kind,
        subject,
        sentence,
        source,
        target,
        cause: None,
        rests_on_source_choice: false,
        doubt: None,
        provenance_only: false,
        bytes: None,
    }
}

impl Comparison<'_> {
    pub(super) fn target_undefined(&self, note: &Note) -> Difference {
        let difference = contrast(
            DifferenceKind::TargetUndefined,
            "behaviour".to_owned(),
            ending(self.source),
            Observation {
                text: format!("has undefined behaviour: {}", note.text),
                line: Some(note.line),
            },
        );
        let sentence = format!(
            "The target has undefined behaviour where the source {}: {}.",
            difference.source.text, note.text
        );
        Difference { sentence, cause: Some(note.clone()), ..difference }
    }

    pub(super) fn other_ending(&self) -> Difference {
        let diverges = matches!(self.target.run.ending, Ending::Diverges { .. });
        let kind = if diverges {
            DifferenceKind::DoesNotTerminate
        } else {
            DifferenceKind::EndsDifferently
        };
        contrast(kind, "ending".to_owned(), ending(self.source), ending(self.target))
    }

    pub(super) fn other_exception(&self) -> Difference {
        let observe = |side: &Execution| {
            let (ty, value) = (&side.exception_type, &side.log.exception);
            Observation {
                text: format!("unwinds with {}", show::value(&side.blocks, ty, value)),
                line: side.run.ending.line(),
            }
        };
        contrast(
            DifferenceKind::EndsDifferently,
            "exception".to_owned(),
            observe(self.source),
            observe(self.target),
        )
    }

    pub(super) fn other_event(
        &self,
        number: usize,
        source: Option<&CallRecord>,
        target: Option<&CallRecord>,
    ) -> Difference {
        let observe = |side, call: Option<&CallRecord>| {
            call.map_or_else(|| ending(side), |call| event(side, call))
        };
        let subject = source.or(target).map(|call| event_subject(number, call)).unwrap_or_default();
        contrast(
            DifferenceKind::EventsDiffer,
            subject,
            observe(self.source, source),
            observe(self.target, target),
        )
    }

    pub(super) fn event_inputs(
        &self,
        number: usize,
        source: &CallRecord,
        target: &CallRecord,
        mismatch: Mismatch,
    ) -> Difference {
        let difference = match mismatch.spot {
            Spot::Value { .. } => self.other_event(number, Some(source), Some(target)),
            Spot::Memory { .. } => {
                let mut difference = self.memory([&source.view, &target.view], mismatch);
                difference.sentence = format!(
                    "At the call {}, t{}",
                    source.text(&self.source.blocks),
                    &difference.sentence[1..]
                );
                difference.subject =
                    format!("{} at {}", difference.subject, event_subject(number, source));
                (difference.source.line, difference.target.line) =
                    (Some(source.line), Some(target.line));
                difference
            }
        };
        self.with_cause(difference, mismatch)
    }

    pub(super) fn returned_value(&self, mismatch: Mismatch) -> Difference {
        let lane = if let Spot::Value { lane } = mismatch.spot { lane } else { 0 };
        let varies =
            |side: &Execution| side.returned[0][lane].content != side.returned[1][lane].content;
        let kind = match mismatch.flaw {
            Flaw::Poison(_) => DifferenceKind::MorePoisonous,
            _ if varies(self.target) && !varies(self.source) => DifferenceKind::MoreUndefined,
            _ => DifferenceKind::ValueDiffers,
        };
        let subject = if self.source.result_type.lane_count() > 1 {
            format!("lane {lane} of the return value")
        } else {
            "return value".to_owned()
        };
        self.with_cause(contrast(kind, subject, ending(self.source), ending(self.target)), mismatch)
    }

    pub(super) fn final_memory(&self, views: &[View; 2], mismatch: Mismatch) -> Difference {
        self.with_cause(self.memory(views.each_ref(), mismatch), mismatch)
    }

    fn memory(&self, [mine, theirs]: [&View; 2], mismatch: Mismatch) -> Difference {
        let Spot::Memory { source, target, offset } = mismatch.spot else {
            return self.other_ending();
        };
        let (a, b) = (&mine.blocks[&source], &theirs.blocks[&target]);
        let mut matcher = Matcher::new(mine, theirs, &Pairs::new());
        let window = offset..offset.saturating_add(MAX_SHOWN_BYTES).min(a.size).min(b.size);
        let last = window
            .take_while(|at| matcher.byte(a.contents.get(*at), b.contents.get(*at)).is_err())
            .last()
            .unwrap_or(offset);
        let observe = |side: &Execution, id: BlockId, block: &Block| {
            let bytes: Vec<String> =
                (offset..=last).map(|at| block.contents.get(at).show()).collect();
            let pointee = block
                .contents
                .get(offset)
                .bits()
                .and_then(|bits| bits.block)
                .filter(|to| *to != BlockId::NULL);
            let text = match (mismatch.flaw, pointee) {
                (Flaw::Liveness, _) => format!(
                    "has {} {}",
                    if block.alive { "not freed" } else { "freed" },
                    block.label
                ),
                (Flaw::Size, _) => format!("has {} in {}", show::bytes(block.size), block.label),
                (_, Some(to)) => format!(
                    "has {} (part of a pointer into {}) at {}",
                    bytes.join(" "),
                    side.blocks[to.index()].label,
                    show::show_place(&block.label, offset)
                ),
                _ if bytes.iter().all(|byte| byte.len() > 2 && *byte == bytes[0]) => {
                    format!("has {} at {}", bytes[0], show::show_place(&block.label, offset))
                }
                _ => format!(
                    "has the byte{} {} at {}",
                    if last > offset { "s" } else { "" },
                    bytes.join(" "),
                    show::show_place(&block.label, offset)
                ),
            };
            let written_at = side.touched.get(&id).and_then(|touched| *touched.get(&offset)?);
            Observation { text, line: written_at.or(side.run.ending.line()) }
        };
        let subject = format!("memory at {}", show::show_place(&a.label, offset));
        let differing = |at: u64| {
            let (old, new) = (a.contents.get(at), b.contents.get(at));
            let flipped = new.bits().map(|new| old.bits().map_or(0, |old| old.value ^ new.value));
            matcher.byte(old, new).is_err().then_some((at, flipped))
        };
        let near = offset..offset.saturating_add(MAX_LISTED_BYTES).min(a.size).min(b.size);
        let bytes =
            matches!(mismatch.flaw, Flaw::Value | Flaw::Undef | Flaw::Poison(_)).then(|| {
                DifferingBytes {
                    block: a.label.to_string(),
                    at: near.filter_map(differing).collect(),
                }
            });
        let (old, new) = (observe(self.source, source, a), observe(self.target, target, b));
        Difference { bytes, ..contrast(DifferenceKind::MemoryDiffers, subject, old, new) }
    }

    fn with_cause(&self, mut difference: Difference, mismatch: Mismatch) -> Difference {
        let why = match mismatch.flaw {
            Flaw::Poison(birth) => {
                difference.cause = birth.0.map(|index| self.target.births[index as usize].clone());
                difference.cause.as_ref().map(|note| note.text.as_str())
            }
            Flaw::Provenance => Some("the addresses agree, but the provenance does not"),
            _ => None,
        };
        if let Some(why) = why {
            difference.sentence = format!("{}: {why}.", difference.sentence.trim_end_matches('.'));
        }
        difference
    }
}

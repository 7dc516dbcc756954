//! Two replayed runs that differ, in C's names and lines.

use super::notation::{Notation, forms, type_name};
use crate::explain::{
    Argument, Call, Cause, CauseKind, Counterexample, Difference, MemoryBlock, MemoryByte,
    Observation, Run, Side, Step,
};
use crate::finding::Finding;
use crate::report::{Reason, Verdict};
use lockstep_relate::program::Programs;
use lockstep_relate::run::{self, Event, Memory, Outcome, Target};
use lockstep_relate::{Mismatch, Trial};
use std::collections::BTreeSet;

const MOST_BYTES_SHOWN: usize = 64;
const MOST_CALLS_SHOWN: usize = 100;

pub(super) fn finding(programs: &Programs, trial: &Trial, mismatch: Mismatch) -> Finding {
    let notation = Notation::new(programs, trial);
    let (reason, subject, [source, target]) = difference(&notation, mismatch);
    let input = notation.input();
    let detail = match mismatch {
        Mismatch::Memory(_) | Mismatch::MemoryAtCall(..) => {
            format!(
                "The {subject} is {} in the source and {} in the target {input}.",
                source.text, target.text
            )
        }
        Mismatch::Postcondition => format!("The postcondition fails {input}."),
        _ => format!("The source {} but the target {} {input}.", source.text, target.text),
    };
    let argument = |(name, kind, bits)| Argument {
        name,
        ty: type_name(kind),
        value: notation.value(kind, bits),
        forms: forms(kind, bits),
        irrelevant: false,
    };
    let cause = match trial.runs[1].outcome {
        Outcome::Fault(fault) => Some(Cause {
            kind: CauseKind::UndefinedBehaviour,
            side: Side::Target,
            line: trial.runs[1].line,
            why: fault.description().into(),
        }),
        _ => None,
    };
    let example = Counterexample {
        arguments: notation.named_arguments().into_iter().map(argument).collect(),
        cause,
        source: run(&notation, 0),
        target: run(&notation, 1),
        memory: memory(&notation),
        difference: Some(Difference { subject, source, target }),
        ..Counterexample::default()
    };
    Finding {
        verdict: Verdict::Incorrect,
        counterexample: Some(Box::new(example)),
        ..Finding::unknown(reason, detail)
    }
}

fn difference(notation: &Notation, mismatch: Mismatch) -> (Reason, String, [Observation; 2]) {
    let trial = notation.trial;
    let ending = |side: usize| Observation {
        text: outcome(notation, side),
        line: Some(trial.runs[side].line),
    };
    let byte = |side: usize, written: &Memory, address, line| Observation {
        text: trial.byte(side, written, address).map(|byte| byte.to_string()).unwrap_or_default(),
        line: Some(line),
    };
    match mismatch {
        Mismatch::Fault => {
            (Reason::SourceMoreDefined, "undefined behaviour".into(), [0, 1].map(ending))
        }
        Mismatch::Result => (Reason::ValueMismatch, "return value".into(), [0, 1].map(ending)),
        Mismatch::Postcondition => {
            (Reason::PostconditionFails, "postcondition".into(), [0, 1].map(ending))
        }
        Mismatch::Call(number) => {
            let seen = |side: usize| match trial.runs[side].events.get(number) {
                Some(event) => Observation {
                    text: format!("calls {}", call_text(notation, event)),
                    line: Some(event.line),
                },
                None => ending(side),
            };
            (Reason::CallMismatch, format!("call {}", number + 1), [0, 1].map(seen))
        }
        Mismatch::Memory(address) => {
            let seen =
                |side: usize| byte(side, &trial.runs[side].heap, address, trial.runs[side].line);
            (
                Reason::MemoryMismatch,
                format!("final byte at {}", notation.place(address)),
                [0, 1].map(seen),
            )
        }
        Mismatch::MemoryAtCall(number, address) => {
            let event = |side: usize| &trial.runs[side].events[number];
            let seen = |side| {
                byte(side, &event(side).heap.clone().unwrap_or_default(), address, event(side).line)
            };
            let subject = format!(
                "byte at {} that {} can see",
                notation.place(address),
                call_text(notation, event(0))
            );
            (Reason::MemoryMismatch, subject, [0, 1].map(seen))
        }
    }
}

fn call_text(notation: &Notation, event: &Event) -> String {
    let external = &notation.programs.externals[event.external];
    let arguments = external
        .parameters
        .iter()
        .zip(&event.arguments)
        .map(|(&kind, &bits)| notation.value(kind, bits));
    format!("{}({})", external.name, arguments.collect::<Vec<_>>().join(", "))
}

fn outcome(notation: &Notation, side: usize) -> String {
    match (notation.trial.runs[side].outcome, notation.programs.main(side).result) {
        (Outcome::Returned(Some(bits)), Some(kind)) => {
            format!("returns {}", notation.value(kind, bits))
        }
        (Outcome::Fault(fault), _) => format!("has undefined behaviour ({})", fault.description()),
        (Outcome::Halted, _) => "ends the program".into(),
        _ => "returns".into(),
    }
}

fn run(notation: &Notation, side: usize) -> Run {
    let run = &notation.trial.runs[side];
    let step = |step: &run::Step| {
        let name = match &step.target {
            Target::Variable(name) => name.clone(),
            Target::Address(address) => format!("*({})", notation.place(*address)),
            Target::Element(name, offset) => format!("*({name}+{offset})"),
        };
        Step {
            line: step.line,
            ty: type_name(step.kind),
            value: format!("{name} = {}", notation.value(step.kind, step.value)),
            name,
            skipped_before: step.skipped_before,
            ..Step::default()
        }
    };
    let call = |event: &Event| {
        let result = notation.programs.externals[event.external].result;
        let mut effects: Vec<String> = result
            .map(|kind| format!("returns {}", notation.value(kind, event.result)))
            .into_iter()
            .collect();
        let written = notation.trial.input.clobbered.iter().filter(|_| event.heap.is_some());
        effects.extend(written.take(4).map(|&address| {
            format!("writes {} to the byte at {}", event.scribble, notation.place(address))
        }));
        Call { line: event.line, text: call_text(notation, event), effect: effects.join(", ") }
    };
    Run {
        steps: run.steps.iter().map(step).collect(),
        calls: run.events.iter().take(MOST_CALLS_SHOWN).map(call).collect(),
        outcome: outcome(notation, side),
        ..Run::default()
    }
}

fn memory(notation: &Notation) -> Vec<MemoryBlock> {
    let trial = notation.trial;
    let accessed = trial
        .input
        .accessed
        .iter()
        .flat_map(|(&address, kind)| address..address + u64::from(kind.bits() / 8));
    let written = trial.runs.iter().flat_map(|run| run.heap.bytes.keys().copied());
    let hex = |byte: Option<u8>| byte.map_or("undef".into(), |byte| format!("{byte:02x}"));
    let mut blocks: Vec<MemoryBlock> = Vec::new();
    for address in accessed.chain(written).collect::<BTreeSet<u64>>() {
        let (name, start) = notation.object(address);
        if blocks.last().is_none_or(|block| block.name != name) {
            blocks.push(MemoryBlock {
                name,
                address: format!("{start:#x}"),
                ..MemoryBlock::default()
            });
        }
        let Some(block) = blocks.last_mut() else { continue };
        let global = notation.programs.global_at(address);
        block.size = global.map_or(address - start + 1, |global| global.size).to_string();
        let [source, target] = [0, 1].map(|side| trial.byte(side, &trial.runs[side].heap, address));
        if block.bytes.len() >= MOST_BYTES_SHOWN {
            block.omitted_bytes += 1;
            continue;
        }
        block.bytes.push(MemoryByte {
            offset: (address - start).to_string(),
            initial: hex(trial.input.memory[0].get(&address).copied()),
            source: hex(source),
            target: hex(target),
            differs: source != target,
        });
    }
    blocks
}

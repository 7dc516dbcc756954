//! Turns a traced replay into a counterexample for people.

use lockstep_interp::witness::{self, BlockName, Lane, Provenance};
use lockstep_interp::{
    BlockTable, Detail, DifferenceKind, Outcome, Pair, Replay, Witness, label, replay,
};
use lockstep_ir::RoundingMode;
use lockstep_ir::Type;

use super::text::{all_ones, forms, show_argument};
use super::{
    Argument, Call, Cause, CauseKind, Choice, Counterexample, Difference, MemoryBlock, MemoryByte,
    Observation, Run, Side, Step,
};
use super::{options_like, replay_briefly_first, rerun};

/// Beyond this, only an argument that nothing uses is called irrelevant.
const MAX_PROBING_WORK: u64 = 1 << 20;

/// A difference in words.
#[derive(Clone, Debug)]
pub struct Explanation {
    pub kind: DifferenceKind,
    pub sentence: String,
    /// The target's line that is most to blame.
    pub line: Option<u32>,
    pub counterexample: Counterexample,
}

/// Explains a witness whose difference the caller has established. `None` if its replay shows none.
pub fn explain(pair: &Pair, witness: &Witness) -> Option<Explanation> {
    let replayed = replay_traced(pair, witness);
    let Outcome::Differs(difference) = &replayed.outcome else { return None };
    let line = difference.cause.as_ref().map(|cause| cause.line).or(difference.target.line);
    let rounding = match witness.rounding_mode() {
        RoundingMode::Nearest => "",
        RoundingMode::TowardZero => " Rounding is toward zero.",
        RoundingMode::Upward => " Rounding is upward.",
        RoundingMode::Downward => " Rounding is downward.",
    };
    Some(Explanation {
        kind: difference.kind,
        sentence: format!("{}{rounding}", difference.sentence),
        line,
        counterexample: describe(pair, witness, &replayed),
    })
}

pub(super) fn replay_traced(pair: &Pair, witness: &Witness) -> Replay {
    replay_briefly_first(pair, witness, Detail::Trace)
}

pub(super) fn describe(pair: &Pair, witness: &Witness, replayed: &Replay) -> Counterexample {
    let found =
        if let Outcome::Differs(difference) = &replayed.outcome { Some(difference) } else { None };
    let observation = |seen: &lockstep_interp::Observation| Observation {
        text: seen.text.clone(),
        line: seen.line,
    };
    let cause = found.and_then(|found| {
        let kind = if found.kind == DifferenceKind::TargetUndefined {
            CauseKind::UndefinedBehaviour
        } else {
            CauseKind::Poison
        };
        found.cause.as_ref().map(|note| Cause {
            kind,
            side: Side::Target,
            line: note.line,
            why: note.text.clone(),
        })
    });
    let arguments = arguments(pair, witness, replayed);
    Counterexample {
        hints: if found.is_some() { hints(&arguments, replayed) } else { Vec::new() },
        arguments,
        difference: found.map(|found| Difference {
            subject: found.subject.clone(),
            source: observation(&found.source),
            target: observation(&found.target),
        }),
        cause,
        source: run(&replayed.source),
        target: run(&replayed.target),
        memory: replayed
            .memory
            .iter()
            .filter(|block| !block.rows.is_empty() || is_pointed_to(witness, &block.name))
            .map(memory_block)
            .collect(),
        witness: rerun::write_witness(witness),
    }
}

fn arguments(pair: &Pair, witness: &Witness, replayed: &Replay) -> Vec<Argument> {
    let describe = |(position, (parameter, argument)): (
        usize,
        (&lockstep_ir::Parameter, &witness::Argument),
    )| {
        let bits = match argument {
            witness::Argument::Lanes(lanes) => match &lanes[..] {
                [Lane::Bits(bits)] => Some(bits.clone()),
                [Lane::Pointer { address, .. }] => Some((*address).into()),
                _ => None,
            },
            _ => None,
        };
        Argument {
            name: parameter.name.to_string(),
            ty: format!("{:#}", parameter.ty),
            value: show_argument(&parameter.ty, argument, &replayed.memory),
            forms: bits.map(|bits| forms(&parameter.ty, &bits)).unwrap_or_default(),
            irrelevant: is_irrelevant(pair, witness, replayed, position),
        }
    };
    pair.source
        .function
        .parameters
        .iter()
        .zip(&witness.arguments)
        .enumerate()
        .map(describe)
        .collect()
}

/// Whether both sides do just the same with other values of an argument. Poison tells most, where the parameter allows it.
fn is_irrelevant(pair: &Pair, witness: &Witness, replayed: &Replay, position: usize) -> bool {
    let Outcome::Differs(found) = &replayed.outcome else { return false };
    let function = pair.source.function;
    let filled = |pattern: u8| {
        let lane = |ty: &Type| match ty {
            Type::Ptr(_) => Lane::Pointer {
                address: pattern.into(),
                provenance: Provenance::Block(BlockName::Null),
            },
            _ => {
                let width = ty.int_width().or(ty.float_kind().map(|kind| kind.bits())).unwrap_or(0);
                Lane::Bits(
                    num_bigint::BigUint::from_bytes_le(&vec![pattern; width.div_ceil(8) as usize])
                        & all_ones(width),
                )
            }
        };
        witness::Argument::Lanes(
            function.parameters[position].ty.lane_types().iter().map(lane).collect(),
        )
    };
    let argument = lockstep_ir::Value::Argument(position as u32);
    let used = [function, pair.target.function]
        .iter()
        .flat_map(|each| &each.instructions)
        .flat_map(|each| &each.operands)
        .any(|operand| operand.value == argument);
    // Without poison, a few values say too little about an argument that is used.
    let first = match (function.attributes.parameters[position].noundef, used) {
        (false, _) => witness::Argument::Poison,
        (true, false) => filled(0x80),
        (true, true) => return false,
    };
    let options = options_like(replayed);
    if options.fuel * witness.arguments.len() as u64 > MAX_PROBING_WORK {
        return !used;
    }
    [first, filled(0), filled(0x55), filled(0xff)].into_iter().all(|other| {
        let mut changed = witness.clone();
        changed.arguments[position] = other;
        let again = replay(pair, &changed, &options);
        again.source.summary == replayed.source.summary
            && matches!(again.outcome, Outcome::Differs(difference) if difference.kind == found.kind && difference.subject == found.subject)
            && (again.target.summary == replayed.target.summary || found.kind == DifferenceKind::TargetUndefined)
    })
}

fn hints(arguments: &[Argument], replayed: &Replay) -> Vec<String> {
    let mut hints = Vec::new();
    for value in ["undef", "poison"] {
        let names: Vec<&str> = arguments
            .iter()
            .filter(|each| each.value == value && !each.irrelevant)
            .map(|each| &*each.name)
            .collect();
        if !names.is_empty() {
            let (names, them) = (names.join(" and "), if names.len() == 1 { "it" } else { "them" });
            hints.push(format!("This counterexample needs {names} to be {value}. Marking {them} `noundef` in the source rules that out."));
        }
    }
    if matches!(&replayed.outcome, Outcome::Differs(difference) if difference.rests_on_source_choice)
    {
        hints.push(
            "The source makes choices too, and the run shown is one of those that it may have."
                .to_owned(),
        );
    }
    hints
}

fn run(run: &lockstep_interp::Run) -> Run {
    let step = |step: &lockstep_interp::StepTaken| Step {
        line: step.line,
        name: step.name.clone(),
        ty: if step.ty == Type::Void { String::new() } else { format!("{:#}", step.ty) },
        value: step.text.clone(),
        forms: step.bits.as_ref().map(|bits| forms(&step.ty, bits)).unwrap_or_default(),
        note: step.note.clone(),
        skipped_before: step.skipped_before,
    };
    let block = |(skipped, name): &(u64, String)| {
        (*skipped > 0).then(|| format!("… {skipped} more")).into_iter().chain([name.clone()])
    };
    Run {
        steps: run.steps.iter().map(step).collect(),
        path: run.path.iter().flat_map(block).collect(),
        outcome: run.summary.clone(),
        calls: run
            .calls
            .iter()
            .map(|call| Call {
                line: call.line,
                text: call.text.clone(),
                effect: call.effect.clone(),
            })
            .collect(),
        choices: run
            .choices
            .iter()
            .map(|each| Choice {
                line: each.line,
                subject: each.subject.clone(),
                value: each.value.clone(),
            })
            .collect(),
    }
}

fn is_pointed_to(witness: &Witness, name: &BlockName) -> bool {
    let points = |lane: &Lane| matches!(lane, Lane::Pointer { provenance: Provenance::Block(block), .. } if block == name);
    witness.arguments.iter().any(
        |argument| matches!(argument, witness::Argument::Lanes(lanes) if lanes.iter().any(points)),
    )
}

fn memory_block(block: &BlockTable) -> MemoryBlock {
    let [at_first, in_source, in_target] = block.alive;
    let notes = [
        (block.read_only, "read-only"),
        (block.heap, "on the heap"),
        (!at_first, "already freed"),
        (at_first && !in_source, "freed by the source"),
        (at_first && !in_target, "freed by the target"),
    ];
    let byte = |row: &lockstep_interp::ByteRow| {
        let [initial, source, target] = row.contents.clone();
        MemoryByte { offset: row.offset.to_string(), initial, source, target, differs: row.differs }
    };
    MemoryBlock {
        name: label(&block.name),
        address: format!("{:#x}", block.address),
        size: block.size.to_string(),
        notes: notes.into_iter().filter(|note| note.0).map(|note| note.1.to_owned()).collect(),
        bytes: block.rows.iter().map(byte).collect(),
        omitted_bytes: block.omitted_rows as u64,
    }
}

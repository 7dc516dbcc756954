//! Runs both sides on one witness and says whether the target stayed within what the source allows.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;

use lockstep_model::{Caveat, Remark};

use crate::compare::compare;
use crate::compare::memory_table::{BlockTable, memory_table};
use crate::machine::Machine;
use crate::program::Pair;
use crate::run::{Note, Run};
use crate::witness::{Side, Witness};
use crate::world::World;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The work that each side may do, in instructions or their like.
    pub fuel: u64,
    /// Runs the callees that a module defines, where they would otherwise be unknown functions.
    pub run_callees: bool,
    pub detail: Detail,
}

impl Default for Options {
    fn default() -> Self {
        Options { fuel: 1 << 20, run_callees: false, detail: Detail::Outcome }
    }
}

/// How much a replay records. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Outcome,
    /// The calls and choices that a witness could answer differently.
    Requests,
    /// Steps, the path, the origin of poison and the memory table.
    Trace,
}

#[derive(Clone, Debug)]
pub struct Replay {
    pub outcome: Outcome,
    pub source: Run,
    pub target: Run,
    /// Some side treated a callee that its module defines as unknown, so `Options::run_callees` may change the outcome.
    pub calls_definition: bool,
    pub memory: Vec<BlockTable>,
    /// The unsettled points, and those of practice, whose other reading could have changed this run.
    pub unsettled: BTreeSet<Caveat>,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Refines,
    Differs(Difference),
    Inconclusive(Inconclusive),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Inconclusive {
    ImpossibleWitness(String),
    Unsupported(Side, Note),
    OutOfFuel(Side),
}

/// The first difference that no choice or doubt touches, or else the first.
#[derive(Clone, Debug)]
pub struct Difference {
    pub kind: DifferenceKind,
    /// What is compared: "return value", "call 2", "memory at @g+4".
    pub subject: String,
    pub sentence: String,
    pub source: Observation,
    pub target: Observation,
    /// Where the target's poison was born or its behaviour became undefined.
    pub cause: Option<Note>,
    /// Other choices of the source's might allow what the target did, so this run alone proves nothing.
    pub rests_on_source_choice: bool,
    /// Why the difference may be no fault of the target's.
    pub doubt: Option<Remark>,
    /// The bits agree, and only the provenance of a pointer does not.
    pub provenance_only: bool,
}

impl Difference {
    /// Whether this one run shows that the target does not refine the source.
    pub fn is_proof(&self) -> bool {
        !self.rests_on_source_choice && self.doubt.is_none()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DifferenceKind {
    TargetUndefined,
    DoesNotTerminate,
    EventsDiffer,
    EndsDifferently,
    MorePoisonous,
    MoreUndefined,
    ValueDiffers,
    MemoryDiffers,
}

#[derive(Clone, Debug, Default)]
pub struct Observation {
    pub text: String,
    pub line: Option<u32>,
}

/// Runs the target and then the source, which may need the target's calls.
pub fn replay(pair: &Pair, witness: &Witness, options: &Options) -> Replay {
    let world = match prepare(pair, witness) {
        Ok(world) => world,
        Err(why) => {
            let outcome = Outcome::Inconclusive(why);
            return Replay {
                outcome,
                source: Run::default(),
                target: Run::default(),
                calls_definition: false,
                memory: Vec::new(),
                unsettled: BTreeSet::new(),
            };
        }
    };
    let mut witness = Cow::Borrowed(witness);
    let (source, target) = loop {
        let target = Machine::new(pair, &world, &witness, options, None).execute();
        let source = Machine::new(pair, &world, &witness, options, Some(&target)).execute();
        // A callee that breaks a promise of the source's does not exist, so the target does not meet it either.
        if source.withheld.is_disjoint(&target.attempted) {
            break (source, target);
        }
        for change in &source.withheld {
            change.remove_from(witness.to_mut());
        }
    };
    let traced = options.detail == Detail::Trace;
    let mut unsettled = &source.unsettled | &target.unsettled;
    Replay {
        outcome: compare(&source, &target, &mut unsettled),
        unsettled,
        calls_definition: source.calls_definition || target.calls_definition,
        memory: if traced { memory_table(&world, &source, &target) } else { Vec::new() },
        source: source.run,
        target: target.run,
    }
}

fn prepare(pair: &Pair, witness: &Witness) -> Result<World, Inconclusive> {
    for side in [Side::Source, Side::Target] {
        if let Some(text) = pair.side(side).unsupported_signature() {
            return Err(Inconclusive::Unsupported(
                side,
                Note { line: pair.side(side).function.line, text },
            ));
        }
    }
    World::new(pair, witness).map_err(Inconclusive::ImpossibleWitness)
}

impl fmt::Display for Inconclusive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Inconclusive::ImpossibleWitness(why) => write!(f, "the inputs are impossible: {why}"),
            Inconclusive::Unsupported(side, note) => {
                write!(f, "{} at line {} of the {side} is not supported", note.text, note.line)
            }
            Inconclusive::OutOfFuel(side) => write!(f, "the {side} runs for too long"),
        }
    }
}

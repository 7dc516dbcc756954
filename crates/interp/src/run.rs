//! What one side did.

use lockstep_ir::Type;
use num_bigint::BigUint;

use crate::witness::{BlockName, ChoiceKey, Effect, LocalName, Side, Site, Witness};

/// The lists are filled as far as `Options::detail` asks.
#[derive(Clone, Debug, Default)]
pub struct Run {
    pub ending: Ending,
    /// The ending in words, with the returned value: "returns 5".
    pub summary: String,
    /// How much fuel it used.
    pub work: u64,
    /// The first calls of unknown functions and volatile accesses.
    pub calls: Vec<CallMade>,
    /// The first choices that it asked for, but for addresses.
    pub choices: Vec<ChoiceMade>,
    /// How often each instruction ran, by `Site::instruction`.
    pub visits: Vec<u32>,
    /// The first places from which it loaded the caller's memory, each once.
    pub loads: Vec<LoadMade>,
    /// The latest comparisons of integers of up to 64 bits, and the cases that a `switch` did not take.
    pub comparisons: Vec<[u64; 2]>,
    /// The first and last instructions.
    pub steps: Vec<StepTaken>,
    /// The first and last blocks, each with how many were left out before it.
    pub path: Vec<(u64, String)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    Returns {
        line: u32,
    },
    Unwinds {
        line: u32,
    },
    StaysInCall {
        line: u32,
    },
    /// It came back to an earlier state with no event in between.
    Diverges {
        line: u32,
    },
    Undefined(Note),
    Unsupported(Note),
    #[default]
    OutOfFuel,
}

impl Ending {
    pub fn line(&self) -> Option<u32> {
        match self {
            Ending::Returns { line }
            | Ending::Unwinds { line }
            | Ending::StaysInCall { line }
            | Ending::Diverges { line } => Some(*line),
            Ending::Undefined(note) | Ending::Unsupported(note) => Some(note.line),
            Ending::OutOfFuel => None,
        }
    }
}

/// A phrase about a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub line: u32,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct StepTaken {
    pub line: u32,
    /// The result's name, or else the opcode.
    pub name: String,
    pub ty: Type,
    pub text: String,
    /// The bits or address of a scalar result that is the same at every use.
    pub bits: Option<BigUint>,
    pub note: Option<String>,
    pub skipped_before: u64,
}

#[derive(Clone, Debug)]
pub struct ChoiceMade {
    pub key: ChoiceKey,
    /// The type of the value that is chosen.
    pub ty: Type,
    pub line: u32,
    pub subject: String,
    pub value: String,
}

#[derive(Clone, Debug)]
pub struct LoadMade {
    pub block: BlockName,
    pub offset: u64,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct CallMade {
    pub key: EffectKey,
    pub line: u32,
    pub text: String,
    pub effect: String,
    pub result: Type,
    /// The non-local blocks that its effect may write.
    pub writable: Vec<BlockName>,
    /// For each argument, the local that it points into, if the effect may write that.
    pub writable_locals: Vec<Option<LocalName>>,
    pub may_return: bool,
    pub must_return: bool,
    /// Its result is `noalias`.
    pub allocates: bool,
    /// The size that `allocsize` promises of its result.
    pub promised_size: Option<u64>,
}

/// Where a witness keeps an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EffectKey {
    Event(usize),
    Functional(Side, Site),
}

impl EffectKey {
    pub fn get(self, witness: &Witness) -> Option<&Effect> {
        match self {
            EffectKey::Event(index) => witness.events.get(&index),
            EffectKey::Functional(side, site) => witness.side(side).calls.get(&site),
        }
    }

    /// The effect, which is added if it is missing.
    pub fn entry(self, witness: &mut Witness) -> &mut Effect {
        match self {
            EffectKey::Event(index) => witness.events.entry(index).or_default(),
            EffectKey::Functional(side, site) => {
                witness.side_mut(side).calls.entry(site).or_default()
            }
        }
    }
}

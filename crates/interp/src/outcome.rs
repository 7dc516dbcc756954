//! What the comparison of two runs finds.

use std::fmt;

use lockstep_model::Remark;

use crate::run::Note;
use crate::witness::Side;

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
    /// The bytes of one block, if it is those that differ.
    pub bytes: Option<DifferingBytes>,
}

#[derive(Clone, Debug)]
pub struct DifferingBytes {
    /// The label of the source's block.
    pub block: String,
    /// Each offset near the first, with the bits that differ there, or `None` if the target has no value.
    pub at: Vec<(u64, Option<u8>)>,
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

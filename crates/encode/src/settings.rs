//! What to encode, and why encoding may stop.

use std::collections::BTreeSet;

use lockstep_ir::{Function, FunctionId, InstructionId, Module};
use lockstep_term::Unknown;

/// A function, with the module that gives its references a meaning.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub module: &'a Module,
    pub id: FunctionId,
}

impl<'a> Program<'a> {
    pub fn function(self) -> &'a Function {
        self.module.function(self.id)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Source,
    Target,
}

impl Side {
    pub(crate) fn other(self) -> Side {
        if self == Side::Source { Side::Target } else { Side::Source }
    }
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub loops: Loops,
    /// The positions of the arguments that may be undef.
    pub undef_arguments: Vec<u32>,
    pub poison_inputs: bool,
    /// Run the callees that the module defines, instead of treating them as unknown.
    pub inline_callees: bool,
    pub reading: Reading,
}

#[derive(Clone, Debug)]
pub enum Loops {
    /// Follow each loop's back edges at most this often for each entry.
    Unrolled { source: u32, target: u32 },
    /// Run one arbitrary iteration of each loop, for a proof by induction.
    Summarised {
        /// The header phis that may hold undef.
        undef_phis: BTreeSet<(Side, InstructionId)>,
    },
}

/// How to read the points on which LLVM's documents and its practice differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// The Language Reference's, and the strictest where that is silent.
    Reference,
    /// Alive2's where the Language Reference is silent. A proof lists these points as assumptions.
    Practice,
    /// Whichever favours the source. It gives no proofs. docs/semantics.md lists the points.
    Lenient,
}

/// Why there is no encoding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Unsupported {
        side: Side,
        line: u32,
        construct: String,
    },
    TooLarge {
        side: Side,
        line: u32,
        what: String,
    },
    /// The two sides disagree about the global of this name.
    GlobalMismatch(String),
    Budget(Unknown),
}

impl From<Unknown> for Stop {
    fn from(reason: Unknown) -> Stop {
        Stop::Budget(reason)
    }
}

pub(crate) type Result<T> = std::result::Result<T, Stop>;

//! What to encode, and why encoding may stop.

use std::collections::BTreeSet;

use lockstep_ir::{Function, FunctionId, Module};
use lockstep_model::{Caveat, Side};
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

#[derive(Clone, Debug)]
pub struct Settings {
    /// The positions of the arguments that may be undef.
    pub undef_arguments: Vec<u32>,
    pub poison_inputs: bool,
    /// The world outside is that of a C program: it makes no poison, and its memory can be written.
    pub plain_world: bool,
    /// A run is left out if the target fails an `llvm.assume` in it, leaves an object or loops for ever.
    pub trusts_target: bool,
    pub callees: Callees,
    /// The names of functions that are not inlined even so.
    pub opaque: BTreeSet<std::sync::Arc<str>>,
    /// The unsettled points that get their lenient reading.
    pub relaxed: BTreeSet<Caveat>,
    /// The source runs in the target's [shadow](crate::shadow), and callees may do more than any real one. A proof counts,
    /// but a model need not be a run.
    pub shadows: bool,
}

/// What becomes of calls of the functions that the module defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callees {
    Unknown,
    /// They are run where that is possible.
    Inlined,
    /// The same, and an internal one that cannot be run must be the same on both sides.
    Required,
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

pub type Result<T> = std::result::Result<T, Stop>;

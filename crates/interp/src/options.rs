//! How far a replay goes, and how much it records.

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

//! Two functions to compare.

use lockstep_ir::{FunctionId, Module};

/// The two sides may be in one module.
#[derive(Clone, Copy)]
pub(crate) struct Pair<'a> {
    pub source: Side<'a>,
    pub target: Side<'a>,
}

#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    pub module: &'a Module,
    pub function: FunctionId,
}

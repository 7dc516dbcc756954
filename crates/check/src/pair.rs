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

impl<'a> Pair<'a> {
    /// The pair as the interpreter takes it.
    pub fn runnable(&self) -> lockstep_interp::Pair<'a> {
        let Pair { source, target } = self;
        lockstep_interp::Pair::new(source.module, source.function, target.module, target.function)
    }
}

impl<'a> Pair<'a> {
    pub(crate) fn dropped_library_calls(&self) -> Vec<&'a str> {
        let Pair { source, target } = self;
        lockstep_ir::dropped_library_calls(
            (source.module, source.function),
            (target.module, target.function),
        )
    }
}

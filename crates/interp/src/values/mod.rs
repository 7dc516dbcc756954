//! Registers, and the sets of values that depend on undef.

mod constant;
mod defined;
mod initial;
pub(crate) mod sets;

use std::rc::Rc;

use lockstep_model::{Caveat, Promise};

use crate::journal::Journal;
use crate::memory::Memory;
use crate::op::Op;
use crate::ops::Operations;
use crate::setting::Setting;
use crate::value::Slot;
use crate::values::sets::{Set, StoredSet};

/// The values of the function that is running.
#[derive(Default)]
pub(crate) struct Registers {
    pub arguments: Vec<Slot>,
    /// By instruction.
    pub results: Vec<Slot>,
}

/// It holds memory too, since a set may be stored there and evaluated when it is loaded.
pub(crate) struct Values<'p> {
    setting: Setting<'p>,
    journal: Rc<Journal<'p>>,
    pub memory: Memory<'p>,
    pub registers: Registers,
    sets: Vec<Rc<Set<'p>>>,
    stored_sets: Vec<StoredSet<'p>>,
}

impl<'p> Values<'p> {
    /// For a run that never ends in a callee. LLVM takes a `mustprogress` function that only reads to return, though the Language
    /// Reference exempts such a run.
    pub fn doubt_progress(&self, op: Op<'p>) {
        if self.memory.contracts.running().iter().any(|it| it.attributes.function.mustprogress) {
            self.journal.doubt_about(op, Caveat::SourcePromise, Promise::MustProgress);
        }
    }

    pub fn new(journal: Rc<Journal<'p>>, memory: Memory<'p>) -> Self {
        Values {
            setting: journal.setting,
            journal,
            memory,
            registers: Registers::default(),
            sets: Vec::new(),
            stored_sets: Vec::new(),
        }
    }

    pub fn operations(&mut self) -> Operations<'_, 'p> {
        Operations::new(&self.journal, &mut self.memory)
    }
}

//! The blocks of one side, and the rules of every access to them.

pub(crate) mod access;
mod allocation;
pub(crate) mod bytes;
mod inputs;
mod parameters;
pub(crate) mod promises;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::block::Block;
use crate::contract::Contracts;
use crate::journal::Journal;
use crate::memory::access::ContestedRead;
use crate::setting::Setting;
use crate::value::{Basis, BlockId};
use crate::witness::LocalName;
use crate::world::FreeSpace;

pub(crate) struct Memory<'p> {
    setting: Setting<'p>,
    journal: Rc<Journal<'p>>,
    pub blocks: Vec<Block>,
    pub contracts: Contracts<'p>,
    /// The pointers that callees may have kept.
    pub kept: BTreeSet<(BlockId, Option<Basis>)>,
    locals: BTreeMap<LocalName, BlockId>,
    free: FreeSpace,
    /// Some local lies where the witness put it, which may be inside `free`.
    placed_by_witness: bool,
    has_stored_parameter: bool,
    pub contested: Option<ContestedRead>,
    contested_by_target: Option<&'p ContestedRead>,
    pub makes_contested_read: bool,
}

impl<'p> Memory<'p> {
    pub fn new(journal: Rc<Journal<'p>>, contested_by_target: Option<&'p ContestedRead>) -> Self {
        let setting = journal.setting;
        Memory {
            setting,
            journal,
            blocks: setting.world.blocks(setting.pair, setting.side, setting.witness),
            contracts: Contracts::default(),
            kept: BTreeSet::new(),
            locals: BTreeMap::new(),
            free: setting.world.free,
            placed_by_witness: false,
            has_stored_parameter: false,
            contested: None,
            contested_by_target,
            makes_contested_read: false,
        }
    }
}

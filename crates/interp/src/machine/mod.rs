//! Runs one side: it steps through instructions, and hands each to the part that knows its meaning.

mod access;
mod boundary;
mod control;
mod progress;

use std::rc::Rc;

use lockstep_ir::Type;

use crate::block::Block;
use crate::calls::{CallLog, Caller};
use crate::journal::trace::Touched;
use crate::journal::{Journal, Notes};
use crate::machine::control::Frame;
use crate::machine::progress::Progress;
use crate::memory::Memory;
use crate::memory::access::ContestedRead;
use crate::op::Op;
use crate::options::Detail;
use crate::record::CallRecord;
use crate::run::{Note, Run};
use crate::setting::Setting;
use crate::value::Value;
use crate::values::Values;

const MAX_CALLS: usize = 200;

pub(crate) struct Machine<'p> {
    setting: Setting<'p>,
    journal: Rc<Journal<'p>>,
    values: Values<'p>,
    log: CallLog,
    target_calls: &'p [CallRecord],
    frames: Vec<Frame<'p>>,
    /// How often each site's instruction has run.
    visits: Vec<u32>,
    progress: Progress,
    returned: [Value; 2],
}

/// What a finished run leaves for the comparison.
pub(crate) struct Execution {
    pub run: Run,
    pub result_type: Type,
    /// The two looks at the returned value.
    pub returned: [Value; 2],
    pub initial_blocks: Vec<Block>,
    pub blocks: Vec<Block>,
    pub log: CallLog,
    pub notes: Notes,
    pub contested: Option<ContestedRead>,
    pub makes_contested_read: bool,
    pub exception_type: Type,
    pub births: Vec<Note>,
    pub touched: Touched,
}

impl<'p> Machine<'p> {
    /// The source needs the target's run, which comes first.
    pub fn new(setting: Setting<'p>, target: Option<&'p Execution>) -> Self {
        let journal = Rc::new(Journal::new(setting));
        let memory =
            Memory::new(Rc::clone(&journal), target.and_then(|target| target.contested.as_ref()));
        Machine {
            setting,
            values: Values::new(Rc::clone(&journal), memory),
            journal,
            log: CallLog::default(),
            target_calls: target.map_or(&[], |target| &target.log.records),
            frames: Vec::new(),
            visits: Vec::new(),
            progress: Progress::default(),
            returned: Default::default(),
        }
    }

    fn caller(&mut self) -> Caller<'_, 'p> {
        Caller::new(&self.journal, &mut self.values, &mut self.log, self.target_calls)
    }

    pub fn execute(mut self) -> Execution {
        let entry = Op::entry(self.setting.program);
        let mut flow = self.values.fill_initial_memory(entry);
        let initial_blocks = self.values.memory.blocks.clone();
        flow = flow.and_then(|()| self.enter(entry));
        while flow.is_ok() {
            flow = self.step();
        }
        let ending = flow.err().map(|ending| *ending).unwrap_or_default();
        let listed = if self.setting.options.detail >= Detail::Requests { MAX_CALLS } else { 0 };
        let calls = self
            .log
            .records
            .iter()
            .take(listed)
            .map(|call| call.describe(&self.values.memory.blocks, self.setting.world))
            .collect();
        let run = Run {
            calls,
            visits: self.visits,
            ..self.journal.describe(ending, &self.values.memory.blocks, &self.returned)
        };
        let (notes, births, touched) = self.journal.close();
        Execution {
            run,
            result_type: self.setting.program.function.ty.result.clone(),
            returned: self.returned,
            initial_blocks,
            blocks: self.values.memory.blocks,
            log: self.log,
            notes,
            contested: self.values.memory.contested,
            makes_contested_read: self.values.memory.makes_contested_read,
            exception_type: self.setting.pair.exception_type.clone(),
            births,
            touched,
        }
    }
}

//! The state of one side's run. Each family of operations adds its methods in a file of its own.

pub(crate) mod boundary;
mod choices;
mod constant;
mod control;
mod op;
mod progress;
pub(crate) mod promises;
pub(crate) mod sets;
pub(crate) mod trace;

use std::collections::BTreeMap;
use std::rc::Rc;

use lockstep_ir::{DataLayout, Type};
use rustc_hash::FxHashMap;

use crate::calls::CallRecord;
use crate::memory::aliasing::Accesses;
use crate::memory::block::Block;
use crate::program::{Pair, Program};
use crate::replay::Options;
use crate::run::{Doubt, DoubtKind, Ending, Note, Run};
use crate::runs::Runs;
use crate::value::{BlockId, Taint, Value};
use crate::witness::{LocalName, Side, Witness};
use crate::world::{FreeSpace, World};

use choices::Choices;
use control::Frame;
pub(crate) use op::Op;
use progress::Progress;
use sets::{Set, StoredSet};
use trace::Trace;

/// The error is how the run ends.
pub(crate) type Flow<T> = Result<T, Box<Ending>>;

pub(crate) struct Machine<'p> {
    pub pair: &'p Pair<'p>,
    pub side: Side,
    pub program: &'p Program<'p>,
    pub layout: &'p DataLayout,
    pub world: &'p World,
    pub witness: &'p Witness,
    pub options: &'p Options,

    pub frames: Vec<Frame<'p>>,
    /// How often each site's instruction has run.
    visits: Vec<u32>,
    fuel: u64,
    progress: Progress,
    pub choices: Choices,
    sets: Vec<Rc<Set<'p>>>,
    stored_sets: Vec<StoredSet<'p>>,

    pub blocks: Vec<Block>,
    pub locals: BTreeMap<LocalName, BlockId>,
    pub free: FreeSpace,
    /// Some local lies where the witness put it, which may be inside `free`.
    pub placed_by_witness: bool,
    pub accesses: FxHashMap<BlockId, Vec<Accesses<'p>>>,
    /// The bytes that a parameter's `initializes` names and that have not been written through it.
    pub unwritten: BTreeMap<(u32, BlockId), Runs<bool>>,

    pub calls: Vec<CallRecord>,
    pub target_calls: &'p [CallRecord],
    pub event_count: usize,
    /// How many calls may have written inaccessible memory, and how many other memory.
    pub unseen_writes: [usize; 2],
    pub calls_definition: bool,

    returned: [Value; 2],
    /// The taint of everything that decided the path, or whether behaviour is defined.
    steering: Taint,
    doubt: Option<Doubt>,
    approximation: Option<Doubt>,
    trace: Trace<'p>,
}

/// What a finished run leaves for the comparison.
pub(crate) struct Execution {
    pub run: Run,
    pub result_type: Type,
    /// The two looks at the returned value.
    pub returned: [Value; 2],
    pub initial_blocks: Vec<Block>,
    pub blocks: Vec<Block>,
    pub calls: Vec<CallRecord>,
    pub calls_definition: bool,
    pub steering: Taint,
    pub doubt: Option<Doubt>,
    pub approximation: Option<Doubt>,
    pub births: Vec<Note>,
    pub touched: trace::Touched,
}

impl<'p> Machine<'p> {
    pub fn new(
        pair: &'p Pair<'p>,
        side: Side,
        world: &'p World,
        witness: &'p Witness,
        options: &'p Options,
        target_calls: &'p [CallRecord],
    ) -> Self {
        let program = pair.side(side);
        Machine {
            pair,
            side,
            program,
            layout: &program.module.data_layout,
            world,
            witness,
            options,
            frames: Vec::new(),
            visits: Vec::new(),
            fuel: options.fuel,
            progress: Progress::default(),
            choices: Choices::new(witness.side(side), options.detail),
            sets: Vec::new(),
            stored_sets: Vec::new(),
            blocks: world.blocks(pair, side, witness),
            locals: BTreeMap::new(),
            free: world.free,
            placed_by_witness: false,
            accesses: FxHashMap::default(),
            unwritten: BTreeMap::new(),
            calls: Vec::new(),
            target_calls,
            event_count: 0,
            unseen_writes: [0; 2],
            calls_definition: false,
            returned: Default::default(),
            steering: Taint::NONE,
            doubt: None,
            approximation: None,
            trace: Trace::default(),
        }
    }

    pub fn execute(mut self) -> Execution {
        let entry = Op::entry(self.program);
        let mut flow = self.fill_initial_memory(entry);
        let initial_blocks = self.blocks.clone();
        flow = flow.and_then(|()| self.enter(entry));
        while flow.is_ok() {
            flow = self.step();
        }
        let ending = self.leave(entry, flow.err().map(|ending| *ending).unwrap_or_default());
        Execution {
            run: self.describe(ending),
            result_type: self.program.function.ty.result.clone(),
            returned: self.returned,
            initial_blocks,
            blocks: self.blocks,
            calls: self.calls,
            calls_definition: self.calls_definition,
            steering: self.steering,
            doubt: self.doubt,
            approximation: self.approximation,
            births: self.trace.births.into_iter().map(|birth| birth.1).collect(),
            touched: self.trace.touched,
        }
    }

    pub fn burn(&mut self, work: u64) -> Flow<()> {
        self.fuel = self.fuel.checked_sub(work).ok_or_else(|| Box::new(Ending::OutOfFuel))?;
        Ok(())
    }

    /// Notes that the path, or whether behaviour is defined, depends on something with this taint.
    pub fn steer(&mut self, taint: Taint) {
        self.steering |= taint;
    }

    pub fn doubt(&mut self, op: Op, kind: DoubtKind, text: impl FnOnce() -> String) {
        self.doubt.get_or_insert_with(|| Doubt {
            kind,
            side: self.side,
            line: op.line,
            text: text(),
        });
    }

    /// The taint for a result that LLVM need not compute as it is computed here.
    pub fn approximate(&mut self, op: Op, what: &str) -> Taint {
        let text = || format!("the approximate result of {what}");
        self.approximation.get_or_insert_with(|| Doubt {
            kind: DoubtKind::Approximation,
            side: self.side,
            line: op.line,
            text: text(),
        });
        Taint::APPROXIMATE
    }

    /// The bits of each lane of a scalar or vector type.
    pub fn width(&self, ty: &Type) -> u32 {
        match ty.scalar() {
            Type::Int(width) => *width,
            other => self.layout.size_in_bits(other).unwrap_or(0) as u32,
        }
    }
}

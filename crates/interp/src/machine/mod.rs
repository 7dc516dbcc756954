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

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use lockstep_ir::{DataLayout, Type};
use lockstep_model::{Caveat, Promise, Remark};

use crate::calls::CallRecord;
use crate::calls::record::Change;
use crate::contract::Contracts;
use crate::memory::access::ContestedRead;
use crate::memory::block::Block;
use crate::program::{Pair, Program};
use crate::replay::Options;
use crate::run::{Ending, Note, Run};

use crate::value::{Basis, BlockId, Taint, Value};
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
    pub contracts: Contracts<'p>,
    /// The pointers that callees may have kept.
    pub kept: BTreeSet<(BlockId, Option<Basis>)>,
    pub has_stored_parameter: bool,
    pub contested: Option<ContestedRead>,
    pub makes_contested_read: bool,

    pub calls: Vec<CallRecord>,
    /// The target's run, if this is the source's.
    pub target: Option<&'p Execution>,
    pub attempted: BTreeSet<Change>,
    pub withheld: BTreeSet<Change>,
    /// The exception that is on its way.
    pub exception: Value,
    pub event_count: usize,
    /// The number, from 1, of the last event that may have written inaccessible memory, and other memory.
    pub unseen_writes: [usize; 2],
    pub calls_definition: bool,

    returned: [Value; 2],
    /// The taint of everything that decided the path, or whether behaviour is defined.
    steering: Taint,
    doubt: Option<Remark>,
    approximation: Option<Remark>,
    unsettled: BTreeSet<Caveat>,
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
    pub doubt: Option<Remark>,
    pub approximation: Option<Remark>,
    pub unsettled: BTreeSet<Caveat>,
    pub contested: Option<ContestedRead>,
    pub makes_contested_read: bool,
    /// The changes of callees that it met, and those of them that it rules out if it is the source.
    pub attempted: BTreeSet<Change>,
    pub withheld: BTreeSet<Change>,
    pub exception: (Type, Value),
    pub births: Vec<Note>,
    pub touched: trace::Touched,
}

impl<'p> Machine<'p> {
    pub fn new(
        pair: &'p Pair<'p>,
        world: &'p World,
        witness: &'p Witness,
        options: &'p Options,
        target: Option<&'p Execution>,
    ) -> Self {
        let side = if target.is_some() { Side::Source } else { Side::Target };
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
            contracts: Contracts::default(),
            kept: BTreeSet::new(),
            has_stored_parameter: false,
            contested: None,
            makes_contested_read: false,
            calls: Vec::new(),
            target,
            attempted: BTreeSet::new(),
            withheld: BTreeSet::new(),
            exception: Value::new(),
            unsettled: BTreeSet::new(),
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
        let ending = flow.err().map(|ending| *ending).unwrap_or_default();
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
            unsettled: self.unsettled,
            contested: self.contested,
            makes_contested_read: self.makes_contested_read,
            attempted: self.attempted,
            withheld: self.withheld,
            exception: (self.pair.exception_type.clone(), self.exception),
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

    pub fn doubt(&mut self, op: Op, caveat: Caveat) {
        self.doubt_about(op, caveat, "");
    }

    pub fn doubt_about(&mut self, op: Op, caveat: Caveat, subject: impl ToString) {
        if caveat != Caveat::SourcePromise || self.side == Side::Source {
            self.doubt.get_or_insert_with(|| caveat.at(self.side, op.line).about(subject));
        }
    }

    /// A promise is broken on a strict view. That casts doubt on the source, and makes the target undefined unless the
    /// source's function makes the promise too.
    pub fn strain(&mut self, op: Op, promise: Promise, is_shared: bool, why: &str) -> Flow<()> {
        self.doubt_about(op, Caveat::SourcePromise, promise);
        if self.side == Side::Source || is_shared { Ok(()) } else { op.undefined(why) }
    }

    /// Notes that another reading of this point could change the run.
    pub fn touch(&mut self, point: Caveat) {
        self.unsettled.insert(point);
    }

    pub fn touch_in_source(&mut self, point: Caveat) {
        self.unsettled.extend((self.side == Side::Source).then_some(point));
    }

    /// The taint for a result that LLVM need not compute as it is computed here.
    pub fn approximate(&mut self, op: Op<'p>) -> Taint {
        self.approximate_as(op, Caveat::ApproximateValue, self.operation_name(op))
    }

    pub fn approximate_as(&mut self, op: Op, caveat: Caveat, subject: &str) -> Taint {
        self.approximation.get_or_insert_with(|| caveat.at(self.side, op.line).about(subject));
        Taint::APPROXIMATE
    }

    pub fn operation_name(&self, op: Op<'p>) -> &'p str {
        self.callee_name(op).unwrap_or(op.opcode.keyword())
    }

    /// The bits of each lane of a scalar or vector type.
    pub fn width(&self, ty: &Type) -> u32 {
        match ty.scalar() {
            Type::Int(width) => *width,
            other => self.layout.size_in_bits(other).unwrap_or(0) as u32,
        }
    }
}

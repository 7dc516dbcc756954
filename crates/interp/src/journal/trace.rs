//! The record of a run for people: its steps, its path, and where its poison was born.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use lockstep_ir::Type;
use rustc_hash::FxHashSet;

use crate::block::Block;
use crate::journal::Journal;
use crate::num::Num;
use crate::op::Op;
use crate::options::Detail;
use crate::run::{Ending, LoadMade, Note, Run, StepTaken};
use crate::show;
use crate::value::{Birth, BlockId, Lane, Pointer, Slot, Value};
use crate::witness::Site;

/// How many steps, and how many blocks, are kept from each end of a long run.
const KEPT_STEPS: usize = 100;

const KEPT_BLOCKS: usize = 20;

const MAX_BIRTHS: usize = 1 << 14;

const MAX_TOUCHED: usize = 1 << 12;

const MAX_SEEN: usize = 4;

const MAX_LOADS: usize = 256;

const MAX_COMPARISONS: usize = 64;

/// The offsets that were accessed in each block, each with the line that last wrote it.
pub(crate) type Touched = BTreeMap<BlockId, BTreeMap<u64, Option<u32>>>;

#[derive(Default)]
pub(crate) struct Trace<'p> {
    steps: Ends<Step<'p>, KEPT_STEPS>,
    path: Ends<&'p str, KEPT_BLOCKS>,
    pub births: Vec<(Site, Note)>,
    pub touched: Touched,
    loads: Vec<(BlockId, u64, &'p Type)>,
    loaded: FxHashSet<(BlockId, u64)>,
    comparisons: VecDeque<[u64; 2]>,
}

struct Step<'p> {
    op: Op<'p>,
    action: Action<'p>,
    /// The values that uses of a set saw.
    seen: Vec<Value>,
}

pub(crate) enum Action<'p> {
    Result(Slot),
    Store(Value, Pointer),
    Jump(&'p str),
    Return(Value),
    Stop(Ending),
}

/// The first and the last `KEPT` items of a sequence.
struct Ends<T, const KEPT: usize> {
    first: Vec<T>,
    last: VecDeque<T>,
    skipped: u64,
}

impl<T, const KEPT: usize> Default for Ends<T, KEPT> {
    fn default() -> Self {
        Ends { first: Vec::new(), last: VecDeque::new(), skipped: 0 }
    }
}

impl<T, const KEPT: usize> Ends<T, KEPT> {
    fn push(&mut self, item: T) {
        if self.first.len() < KEPT {
            return self.first.push(item);
        }
        self.last.push_back(item);
        if self.last.len() > KEPT {
            self.last.pop_front();
            self.skipped += 1;
        }
    }

    /// Each item, after the number of items that were left out just before it.
    fn iter(&self) -> impl Iterator<Item = (u64, &T)> {
        self.first
            .iter()
            .chain(&self.last)
            .enumerate()
            .map(|(index, item)| (if index == KEPT { self.skipped } else { 0 }, item))
    }
}

impl<'p> Journal<'p> {
    fn is_traced(&self) -> bool {
        self.setting.options.detail == Detail::Trace
    }

    /// New poison, and why it arises.
    pub fn poison(&self, op: Op, why: impl FnOnce() -> String) -> Lane {
        if !self.is_traced() || self.trace.borrow().births.len() >= MAX_BIRTHS {
            return Lane::poison(Birth::default());
        }
        let note = Note { line: op.line, text: why() };
        let births = &mut self.trace.borrow_mut().births;
        births.push((op.site, note));
        Lane::poison(Birth(Some(births.len() as u32 - 1)))
    }

    pub(super) fn birth_note(&self, birth: Birth) -> Option<Note> {
        Some(self.trace.borrow().births[birth.0? as usize].1.clone())
    }

    pub fn trace_step(&self, op: Op<'p>, action: impl FnOnce() -> Action<'p>) {
        if self.is_traced() {
            let step = Step { op, action: action(), seen: Vec::new() };
            self.trace.borrow_mut().steps.push(step);
        }
    }

    /// A branch or `ret` that ends the run without a fault has its step already.
    pub fn trace_ending(&self, op: Op<'p>, ending: &Ending) {
        if !matches!(ending, Ending::Returns { .. } | Ending::Diverges { .. } | Ending::OutOfFuel) {
            self.trace_step(op, || Action::Stop(ending.clone()));
        }
    }

    pub fn trace_load(&self, id: BlockId, offset: u64, ty: &'p Type) {
        let mut trace = self.trace.borrow_mut();
        if self.setting.options.detail == Detail::Requests
            && trace.loads.len() < MAX_LOADS
            && trace.loaded.insert((id, offset))
        {
            trace.loads.push((id, offset, ty));
        }
    }

    pub fn trace_comparison(&self, left: &Num, right: &Num) {
        let comparisons = &mut self.trace.borrow_mut().comparisons;
        if self.setting.options.detail == Detail::Requests {
            comparisons.truncate(MAX_COMPARISONS - 1);
            comparisons.push_front([left.low_u64(), right.low_u64()]);
        }
    }

    pub fn trace_block(&self, name: &'p str) {
        if self.is_traced() {
            self.trace.borrow_mut().path.push(name);
        }
    }

    pub fn trace_seen(&self, op: Op<'p>, value: &Value) {
        let Ends { first, last, .. } = &mut self.trace.borrow_mut().steps;
        if let Some(step) = first.iter_mut().chain(last).find(|step| step.op.site == op.site)
            && step.seen.len() < MAX_SEEN
            && !step.seen.contains(value)
        {
            step.seen.push(value.clone());
        }
    }

    pub fn trace_touch(&self, block: BlockId, range: Range<u64>, written_at: Option<u32>) {
        if self.is_traced() {
            let mut trace = self.trace.borrow_mut();
            let touched = trace.touched.entry(block).or_default();
            for offset in range.take(MAX_TOUCHED.saturating_sub(touched.len()).min(256)) {
                let line = touched.entry(offset).or_default();
                *line = written_at.or(*line);
            }
        }
    }

    /// All of a run but its calls and visits.
    pub fn describe(&self, ending: Ending, blocks: &[Block], returned: &[Value; 2]) -> Run {
        let trace = self.trace.borrow();
        let load = |&(id, offset, ty): &(BlockId, u64, &Type)| LoadMade {
            block: self.setting.world.names[id.index()].clone(),
            offset,
            ty: ty.clone(),
        };
        Run {
            summary: self.summary(&ending, blocks, returned),
            ending,
            work: self.setting.options.fuel - self.fuel.get(),
            choices: self.choices.take_made(),
            loads: trace.loads.iter().map(load).collect(),
            comparisons: trace.comparisons.iter().copied().collect(),
            steps: trace
                .steps
                .iter()
                .map(|(skipped, step)| self.describe_step(blocks, step, skipped))
                .collect(),
            path: trace.path.iter().map(|(skipped, name)| (skipped, (*name).to_owned())).collect(),
            ..Run::default()
        }
    }

    fn summary(&self, ending: &Ending, blocks: &[Block], returned: &[Value; 2]) -> String {
        let [first, second] = returned
            .each_ref()
            .map(|look| show::value(blocks, &self.setting.program.function.ty.result, look));
        match ending {
            Ending::Returns { .. } if first.is_empty() => "returns".to_owned(),
            Ending::Returns { .. } if first == second => format!("returns {first}"),
            Ending::Returns { .. } => {
                format!("returns a value that is {first} at one use and {second} at another")
            }
            Ending::Unwinds { .. } => "unwinds".to_owned(),
            Ending::StaysInCall { .. } => "stays in a call that never returns".to_owned(),
            Ending::Diverges { .. } => "loops for ever".to_owned(),
            Ending::Undefined(note) => format!("has undefined behaviour: {}", note.text),
            Ending::Unsupported(note) => format!("stops at {}, which is not supported", note.text),
            Ending::OutOfFuel => "runs for too long to follow".to_owned(),
        }
    }

    fn describe_step(&self, blocks: &[Block], step: &Step<'p>, skipped_before: u64) -> StepTaken {
        let (op, trace) = (step.op, self.trace.borrow());
        let first_operand = |value: &Value| {
            op.operands.first().map(|operand| show::value(blocks, &operand.ty, value))
        };
        let born_here = |value: &Value| {
            let mut births =
                value.iter().filter_map(|lane| Some(&trace.births[lane.birth()?.0? as usize]));
            births.find(|birth| birth.0 == op.site).map(|birth| birth.1.text.clone())
        };
        let (text, bits, note) = match &step.action {
            Action::Result(Slot::Plain(_)) if *op.ty == Type::Void => (
                self.setting.callee_name(op).map(|name| format!("@{name}")).unwrap_or_default(),
                None,
                None,
            ),
            Action::Result(Slot::Plain(value)) => {
                let scalar = value.first().filter(|lane| {
                    !lane.is_poison() && !op.ty.is_vector() && !op.ty.is_aggregate()
                });
                (
                    show::value(blocks, op.ty, value),
                    scalar.map(|lane| lane.number().magnitude()),
                    born_here(value),
                )
            }
            Action::Result(Slot::Set(_)) => {
                let seen: Vec<String> =
                    step.seen.iter().map(|value| show::value(blocks, op.ty, value)).collect();
                let note = step.seen.iter().find_map(born_here).unwrap_or_else(|| {
                    "depends on undef, so each use may see another value".to_owned()
                });
                (
                    if seen.is_empty() { "undef".to_owned() } else { seen.join(" or ") },
                    None,
                    Some(note),
                )
            }
            Action::Store(value, to) => (
                format!(
                    "{} to {}",
                    first_operand(value).unwrap_or_default(),
                    show::pointer(blocks, *to)
                ),
                None,
                None,
            ),
            Action::Jump(name) => (format!("to {name}"), None, None),
            Action::Return(value) => {
                (first_operand(value).unwrap_or_default(), None, born_here(value))
            }
            Action::Stop(Ending::Undefined(note)) => {
                ("undefined behaviour".to_owned(), None, Some(note.text.clone()))
            }
            Action::Stop(Ending::StaysInCall { .. }) => ("never returns".to_owned(), None, None),
            Action::Stop(ending) => (self.summary(ending, blocks, &Default::default()), None, None),
        };
        let ty = if matches!(step.action, Action::Result(_)) { op.ty.clone() } else { Type::Void };
        StepTaken {
            line: op.line,
            name: op.title().to_owned(),
            ty,
            text,
            bits,
            note,
            skipped_before,
        }
    }
}

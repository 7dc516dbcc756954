//! Runs a program on one input. It shares nothing with the symbolic semantics but the lowered program.

mod arithmetic;
mod external;
mod input;
mod memory;

use std::collections::VecDeque;

use lockstep_term::Terms;

use crate::program::{Action, End, Fault, HEAP, Kind, Operand, Procedure, Programs, Reg, WORLD};
pub use external::Event;
pub use input::{Input, Random, Style};
pub use memory::Memory;

/// How many states a run keeps for inference.
const MOST_VISITS: usize = 150;
/// How many steps are kept from each end of a long run.
const STEPS_KEPT: usize = 60;
const DEEPEST_RECURSION: usize = 5000;

/// What both programs are assumed not to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breach {
    Overflow,
    OutOfBounds,
    Endless,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Returned(Option<u64>),
    Halted,
    Fault(Fault),
    Breach(Breach),
    /// The run was too long, or did something whose meaning is not certain.
    Abandoned,
}

/// The contents of a register.
#[derive(Clone, PartialEq)]
pub enum Datum {
    Bits(u64),
    Memory(Memory),
}

/// The state on arrival at a cut point.
pub struct Visit {
    pub procedure: usize,
    pub cut: usize,
    pub state: Vec<Datum>,
    /// How the call that it is part of returned.
    pub returned: Option<Returned>,
}

#[derive(Clone)]
pub struct Returned {
    pub result: Option<u64>,
    pub heap: Memory,
    pub world: u64,
}

/// An assignment to a C variable, or a store.
pub struct Step {
    pub line: u32,
    pub target: Target,
    pub kind: Kind,
    pub value: u64,
    pub skipped_before: u64,
}

pub enum Target {
    Variable(String),
    Address(u64),
    Element(String, u64),
}

pub struct Run {
    pub outcome: Outcome,
    /// Where it ended.
    pub line: u32,
    /// What it wrote.
    pub heap: Memory,
    pub world: u64,
    pub events: Vec<Event>,
    pub visits: Vec<Visit>,
    /// There were more visits than are kept.
    pub truncated: bool,
    pub steps: VecDeque<Step>,
}

/// Says whether an external function, by its index, may return these bits.
pub(crate) type Admits<'a> = &'a dyn Fn(usize, u64) -> bool;

pub struct Settings<'a> {
    /// How many actions may run.
    pub fuel: u64,
    pub keep_steps: bool,
    pub admits: Admits<'a>,
}

struct Frame {
    procedure: usize,
    registers: Vec<u64>,
    locals: Vec<(Reg, Memory)>,
    block: usize,
    next: usize,
    /// The caller's register for the result.
    result: Option<Reg>,
    visits: Vec<usize>,
    /// An earlier state, to notice that it comes round again, and how many visits there have been.
    remembered: Option<(usize, Vec<Datum>)>,
    arrivals: u64,
}

struct Machine<'a> {
    programs: &'a Programs,
    side: usize,
    input: &'a mut Input,
    settings: &'a Settings<'a>,
    frame: Frame,
    callers: Vec<Frame>,

    /// For folding bitwise operations.
    scratch: Terms,
    run: Run,
}

/// Whatever `input` leaves open is chosen on first need and added to it, so that the other side sees the same.
pub(crate) fn run(programs: &Programs, side: usize, input: &mut Input, settings: &Settings) -> Run {
    let frame = Frame::new(&programs.sides[side], 0, &input.arguments[side], None);
    let run = Run {
        outcome: Outcome::Abandoned,
        line: 0,
        heap: Memory::default(),
        world: 0,
        events: Vec::new(),
        visits: Vec::new(),
        truncated: false,
        steps: VecDeque::new(),
    };
    let (callers, scratch) = (Vec::new(), Terms::new());
    let mut machine = Machine { programs, side, input, settings, frame, callers, scratch, run };
    let ended = machine.enter(0).and_then(|()| (0..settings.fuel).try_for_each(|_| machine.step()));
    Run { outcome: ended.err().unwrap_or(Outcome::Abandoned), ..machine.run }
}

impl Frame {
    fn new(
        procedures: &[Procedure],
        procedure: usize,
        arguments: &[u64],
        result: Option<Reg>,
    ) -> Self {
        let mut registers = vec![0; procedures[procedure].registers.len()];
        for (&parameter, &value) in procedures[procedure].parameters.iter().zip(arguments) {
            registers[parameter] = value;
        }
        let (locals, visits) = (Vec::new(), Vec::new());
        Self {
            procedure,
            registers,
            locals,
            block: 0,
            next: 0,
            result,
            visits,
            remembered: None,
            arrivals: 0,
        }
    }
}

impl<'a> Machine<'a> {
    fn procedure(&self) -> &'a Procedure {
        &self.programs.sides[self.side][self.frame.procedure]
    }

    fn get(&self, operand: Operand) -> u64 {
        match operand {
            Operand::Reg(register) => self.frame.registers[register],
            Operand::Const(_, value) => value,
        }
    }

    fn set(&mut self, to: Reg, value: u64) {
        self.frame.registers[to] = value;
    }

    /// The error is how the run ended.
    fn step(&mut self) -> Result<(), Outcome> {
        let block = &self.procedure().blocks[self.frame.block];
        if let Some((action, line)) = block.actions.get(self.frame.next) {
            (self.frame.next, self.run.line) = (self.frame.next + 1, *line);
            return self.act(action);
        }
        self.run.line = block.end_line;
        match block.end {
            End::Jump(target) => self.enter(target),
            End::Branch(condition, if_true, if_false) => {
                self.enter(if self.get(condition) != 0 { if_true } else { if_false })
            }
            End::Halt => Err(Outcome::Halted),
            End::Return(value) => {
                let result = value.map(|value| self.get(value));
                for &visit in &self.frame.visits {
                    let (heap, world) = (self.run.heap.clone(), self.run.world);
                    self.run.visits[visit].returned = Some(Returned { result, heap, world });
                }
                let caller = self.callers.pop().ok_or(Outcome::Returned(result))?;
                let callee = std::mem::replace(&mut self.frame, caller);
                callee.result.zip(result).inspect(|&(to, value)| self.set(to, value));
                Ok(())
            }
        }
    }

    fn act(&mut self, action: &Action) -> Result<(), Outcome> {
        match action {
            Action::Assign { to, operation, operands } => {
                let is_checked = self.side == 1 && self.programs.checks_overflow;
                let value =
                    self.compute(*to, *operation, operands).map_err(|outcome| match outcome {
                        Outcome::Breach(Breach::Overflow) if is_checked => {
                            Outcome::Fault(Fault::Overflow)
                        }
                        other => other,
                    })?;
                self.set(*to, value);
                if self.settings.keep_steps {
                    self.note_assignment(*to, operands);
                }
            }
            Action::Load { to, access } => {
                let value = self.load(self.procedure().registers[*to].kind, access)?;
                self.set(*to, value);
            }
            Action::Store { value, access } => {
                self.store(self.procedure().kind(*value), self.get(*value), access)?;
            }
            Action::Require(operand, fault) if self.get(*operand) == 0 => {
                return Err(Outcome::Fault(*fault));
            }
            Action::Reset { local, zeroed } => {
                self.frame.locals.retain(|(other, _)| other != local);
                self.frame.locals.push((*local, Memory { zeroed: *zeroed, ..Memory::default() }));
            }
            Action::Call { .. } if self.callers.len() > DEEPEST_RECURSION => {
                return Err(Outcome::Abandoned);
            }
            Action::Call { to, procedure, arguments } => {
                let arguments: Vec<u64> = arguments.iter().map(|&each| self.get(each)).collect();
                let callee =
                    Frame::new(&self.programs.sides[self.side], *procedure, &arguments, *to);
                self.callers.push(std::mem::replace(&mut self.frame, callee));
                self.enter(0)?;
            }
            Action::External { to, external, arguments } => {
                let result = self
                    .external(*external, arguments.iter().map(|&each| self.get(each)).collect())?;
                to.inspect(|&to| self.set(to, result));
            }
            Action::Require(..) | Action::Mark(_) => {}
        }
        Ok(())
    }

    fn enter(&mut self, block: usize) -> Result<(), Outcome> {
        (self.frame.block, self.frame.next) = (block, 0);
        let Some(cut) = self.procedure().cuts.iter().position(|cut| cut.block == block) else {
            return Ok(());
        };
        let state: Vec<Datum> =
            self.procedure().state(cut).iter().map(|&each| self.datum(each)).collect();
        if self
            .frame
            .remembered
            .as_ref()
            .is_some_and(|(at, earlier)| *at == cut && *earlier == state)
        {
            return Err(Outcome::Breach(Breach::Endless));
        }
        self.frame.arrivals += 1;
        if self.frame.arrivals.is_power_of_two() {
            self.frame.remembered = Some((cut, state.clone()));
        }
        self.run.truncated |= self.run.visits.len() == MOST_VISITS;
        if !self.run.truncated {
            self.frame.visits.push(self.run.visits.len());
            self.run.visits.push(Visit {
                procedure: self.frame.procedure,
                cut,
                state,
                returned: None,
            });
        }
        Ok(())
    }

    fn datum(&self, register: Reg) -> Datum {
        match (register, self.frame.locals.iter().find(|(local, _)| *local == register)) {
            (HEAP, _) => Datum::Memory(self.run.heap.clone()),
            (WORLD, _) => Datum::Bits(self.run.world),
            (_, Some((_, memory))) => Datum::Memory(memory.clone()),
            _ => Datum::Bits(self.frame.registers[register]),
        }
    }

    fn note_assignment(&mut self, to: Reg, operands: &[Operand]) {
        let procedure = self.procedure();
        let register = &procedure.registers[to];
        // A declaration writes a placeholder, and then says that the variable is not initialised.
        let following = procedure.blocks[self.frame.block].actions.get(self.frame.next);
        let is_written = matches!(following, Some((Action::Assign { to: flag, operands, .. }, _))
            if *flag == to + 1 && operands[..] == [Operand::Const(Kind::BOOL, 1)]);
        let is_argument = self.callers.is_empty()
            && matches!(operands, [Operand::Reg(from)] if procedure.parameters.contains(from));
        if let Some(name) = register.name.as_ref().filter(|_| is_written && !is_argument) {
            self.note(Target::Variable(name.clone()), register.kind, self.frame.registers[to]);
        }
    }

    fn note(&mut self, target: Target, kind: Kind, value: u64) {
        let steps = &mut self.run.steps;
        if steps.len() == 2 * STEPS_KEPT
            && let Some(dropped) = steps.remove(STEPS_KEPT)
        {
            steps[STEPS_KEPT].skipped_before = dropped.skipped_before + 1;
        }
        steps.push_back(Step { line: self.run.line, target, kind, value, skipped_before: 0 });
    }
}

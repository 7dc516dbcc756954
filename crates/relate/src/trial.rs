//! Both programs run on one input, and what that shows.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_term::{ArrayValue, Model, Scalar, Value};

use crate::Problem;
use crate::arena::{Domain, number};
use crate::program::{External, Kind, LOCALS, sign_extend};
use crate::run::{self, Breach, Datum, Input, Memory, Outcome, Returned, Run, Settings, Visit};
use crate::symbolic::{Ending, HALTED, RETURNED};

pub struct Trial {
    pub input: Input,
    pub runs: [Run; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Judgement {
    /// The input does not meet the precondition.
    Excluded,
    /// The relation says nothing about this input.
    Silent,
    Agrees,
    /// Only the second program breaks an assumption.
    Breaks(Breach),
    Differs(Mismatch),
}

/// The first observable difference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mismatch {
    /// The second program is undefined.
    Fault,
    /// The event of this number differs, or only one side has it.
    Call(usize),
    /// The byte at this address differs when the event of this number takes place.
    MemoryAtCall(usize, u64),
    Result,
    Memory(u64),
    Postcondition,
}

impl Trial {
    /// The byte at an address, after these writes of one side.
    pub fn byte(&self, side: usize, written: &Memory, address: u64) -> Option<u8> {
        written.bytes.get(&address).or(self.input.memory[side].get(&address)).copied()
    }

    fn differing_byte(&self, written: [&Memory; 2]) -> Option<u64> {
        let addresses: BTreeSet<u64> = (0..2)
            .flat_map(|side| written[side].bytes.keys().chain(self.input.memory[side].keys()))
            .copied()
            .collect();

        let differs = |&address: &u64| matches!([0, 1].map(|side| self.byte(side, written[side], address)), [Some(a), Some(b)] if a != b);
        addresses.into_iter().find(differs)
    }

    fn differing_call(&self, externals: &[External]) -> Option<Mismatch> {
        let events = [&self.runs[0].events, &self.runs[1].events];
        (0..events[0].len().max(events[1].len())).find_map(|number| {
            match events.map(|events| events.get(number)) {
                [Some(a), Some(b)]
                    if externals[a.external].name == externals[b.external].name
                        && a.arguments == b.arguments =>
                {
                    self.differing_byte([a.heap.as_ref()?, b.heap.as_ref()?])
                        .map(|address| Mismatch::MemoryAtCall(number, address))
                }
                _ => Some(Mismatch::Call(number)),
            }
        })
    }
}

impl Problem {
    pub(crate) fn trial(&self, mut input: Input, fuel: u64, keep_steps: bool) -> Trial {
        let admits = |index: usize, bits: u64| {
            let external = &self.programs.externals[index];
            self.spec
                .call_conditions
                .iter()
                .filter(|condition| condition.name == external.name)
                .all(|condition| {
                    let mut model = Model::default();
                    model.set(
                        condition.result,
                        integer(external.result.map_or(0, |kind| kind.number(bits))),
                    );
                    model.eval_bool(&self.t, condition.formula)
                })
        };
        let settings = Settings { fuel, keep_steps, admits: &admits };
        let runs = [0, 1].map(|side| run::run(&self.programs, side, &mut input, &settings));
        Trial { input, runs }
    }

    pub(crate) fn judge(&self, trial: &Trial) -> Judgement {
        let Some(mut model) =
            self.initial_model(trial).filter(|model| model.eval_bool(&self.t, self.spec.pre))
        else {
            return Judgement::Excluded;
        };
        let mismatch = match trial.runs.each_ref().map(|run| run.outcome) {
            [Outcome::Fault(_) | Outcome::Breach(_) | Outcome::Abandoned, _]
            | [_, Outcome::Abandoned] => return Judgement::Silent,
            [_, Outcome::Breach(breach)] => return Judgement::Breaks(breach),
            [_, Outcome::Fault(_)] => Some(Mismatch::Fault),
            [Outcome::Returned(a), Outcome::Returned(b)] => match self.spec.stated_post {
                Some(post) => {
                    let endings = (0..2).flat_map(|side| {
                        self.systems[side][0]
                            .ending
                            .list()
                            .into_iter()
                            .zip(self.final_values(trial, side))
                    });
                    endings
                        .chain(trial.input.instances.iter().cloned())
                        .for_each(|(variable, value)| model.set(variable, value));
                    (!model.eval_bool(&self.t, post)).then_some(Mismatch::Postcondition)
                }
                None => {
                    let result = (a != b).then_some(Mismatch::Result);
                    let memory = || {
                        trial
                            .differing_byte([&trial.runs[0].heap, &trial.runs[1].heap])
                            .map(Mismatch::Memory)
                    };
                    trial.differing_call(&self.programs.externals).or(result).or_else(memory)
                }
            },
            _ => trial.differing_call(&self.programs.externals),
        };
        mismatch.map_or(Judgement::Agrees, Judgement::Differs)
    }

    /// The values of the variables at the entry.
    pub(crate) fn initial_model(&self, trial: &Trial) -> Option<Model> {
        let mut model = Model::default();
        for (side, variables) in self.entry_state().into_iter().enumerate() {
            let values = self.state_values(trial, side, trial.runs[side].visits.first()?);
            variables
                .into_iter()
                .zip(values)
                .for_each(|(variable, value)| model.set(variable, value));
        }
        Some(model)
    }

    pub(crate) fn state_values(&self, trial: &Trial, side: usize, visit: &Visit) -> Vec<Value> {
        let procedure = &self.programs.sides[side][visit.procedure];
        let value = |(&register, datum): (&usize, &Datum)| match (
            procedure.registers[register].kind,
            datum,
        ) {
            (kind, Datum::Bits(bits)) => integer(kind.number(*bits)),
            (kind @ Kind::Local(local), Datum::Memory(memory)) => {
                let unwritten =
                    if memory.zeroed || !local.strict { 0 } else { Domain::of(kind, 1).high };
                array(memory.bytes.keys(), local.cell, unwritten, |at| {
                    memory.bytes.get(&at).copied()
                })
            }
            (_, Datum::Memory(written)) => self.heap_value(trial, side, written),
        };
        procedure.state(visit.cut).iter().zip(&visit.state).map(value).collect()
    }

    fn heap_value(&self, trial: &Trial, side: usize, written: &Memory) -> Value {
        let addresses = trial.input.memory[side].keys().chain(written.bytes.keys());
        array(addresses, self.programs.heap_cell.unwrap_or(1), 0, |at| {
            trial.byte(side, written, at)
        })
    }

    pub(crate) fn returned_values(
        &self,
        trial: &Trial,
        side: usize,
        procedure: usize,
        returned: &Returned,
    ) -> Vec<Value> {
        let ending = self.systems[side][procedure].ending;
        let result = self.programs.sides[side][procedure].result;
        let values = Ending {
            status: ending.status.map(|_| integer(RETURNED)),
            result: result.map(|kind| integer(kind.number(returned.result.unwrap_or_default()))),
            heap: ending.heap.map(|_| self.heap_value(trial, side, &returned.heap)),
            world: ending.world.map(|_| integer(returned.world.into())),
        };
        values.list()
    }

    /// The ending of a run that returned or halted.
    pub(crate) fn final_values(&self, trial: &Trial, side: usize) -> Vec<Value> {
        let run = &trial.runs[side];
        let result = if let Outcome::Returned(result) = run.outcome { result } else { None };
        let mut values = self.returned_values(
            trial,
            side,
            0,
            &Returned { result, heap: run.heap.clone(), world: run.world },
        );
        if run.outcome == Outcome::Halted && self.systems[side][0].ending.status.is_some() {
            values[0] = integer(HALTED);
        }
        values
    }

    /// The input that a model describes. What it leaves open is small.
    pub(crate) fn input_of(&self, model: &Model) -> Input {
        let (mut input, cell) = (Input::default(), self.programs.heap_cell.unwrap_or(1));
        for (side, variables) in self.entry_state().into_iter().enumerate() {
            let main = self.programs.main(side);
            for (&register, variable) in main.state(0).iter().zip(variables) {
                match model.eval(&self.t, variable) {
                    Value::Array(heap) => {
                        let cells = heap.entries.iter().filter_map(|(at, value)| {
                            Some((u64::try_from(number(at)).ok()?, number(value)))
                        });
                        let cells =
                            cells.filter(|(at, _)| at % u64::from(cell) == 0 && *at < LOCALS);
                        input.memory[side].extend(cells.flat_map(|(at, value)| {
                            (at..at + u64::from(cell)).zip(value.to_le_bytes())
                        }));
                    }
                    value if main.parameters.contains(&register) => input.arguments[side]
                        .push(main.registers[register].kind.wrap(number(&value))),
                    _ => {}
                }
            }
        }
        input.instances = self
            .spec
            .quantified
            .iter()
            .map(|&variable| (variable, model.eval(&self.t, variable)))
            .collect();
        input
    }
}

fn integer(number: i128) -> Value {
    Value::Int(number.into())
}

/// The memory whose cells cover these addresses.
fn array<'a>(
    addresses: impl Iterator<Item = &'a u64>,
    cell: u32,
    otherwise: i128,
    byte: impl Fn(u64) -> Option<u8>,
) -> Value {
    let starts = addresses.copied().filter(|at| at % u64::from(cell) == 0);
    let entry = |start: u64| {
        let bits = (start..start + u64::from(cell))
            .rev()
            .fold(0, |bits, at| bits << 8 | u64::from(byte(at).unwrap_or_default()));
        (integer(start.into()), integer(sign_extend(bits, cell * 8).into()))
    };
    let entries: BTreeMap<Value, Value> = starts.map(entry).collect();
    Value::Array(Box::new(ArrayValue { index: Scalar::Int, default: integer(otherwise), entries }))
}

//! Each program as a transition system: one formula for the code between a cut point and the next.

mod memory;
mod segment;
mod word;

use lockstep_term::{Substitution, Term};

use crate::arena::{Arena, Domain, Role};
use crate::program::{Action, End, Kind, Procedure, Programs};

/// The values of an ending's status.
pub(crate) const RETURNED: i128 = 0;
pub(crate) const HALTED: i128 = 1;
pub(crate) const FAULTED: i128 = 2;

/// Where a run can be between two steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Place {
    Cut(usize),
    /// The procedure has returned, or the run has halted.
    End,
    /// The second program's behaviour is undefined. Such runs of the first are simply left out.
    Fault,
}

/// What may happen from some state. The guards of the exits exclude one another.
#[derive(Clone)]
pub(crate) struct Step {
    pub exits: Vec<Exit>,
    /// No signed overflow, and no pointer out of range.
    pub assumed: Term,
    /// In the order in which they would be made.
    pub calls: Vec<Call>,
}

#[derive(Clone)]
pub(crate) struct Exit {
    pub to: Place,
    pub guard: Term,
    /// The state there.
    pub values: Vec<Term>,
}

#[derive(Clone)]
pub(crate) struct Call {
    pub guard: Term,
    pub callee: Callee,
    pub inputs: Vec<Term>,
    /// Fresh variables. For a procedure they form an [`Ending`]; for an external function the result comes last.
    pub outputs: Vec<Term>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Callee {
    Procedure(usize),
    External(usize),
}

/// The state at [`Place::End`]. A part is absent if it cannot matter.
#[derive(Clone, Copy)]
pub(crate) struct Ending<T = Term> {
    pub status: Option<T>,
    pub result: Option<T>,
    pub heap: Option<T>,
    pub world: Option<T>,
}

impl<T> Ending<T> {
    pub fn list(self) -> Vec<T> {
        [self.status, self.result, self.heap, self.world].into_iter().flatten().collect()
    }

    /// The parts that this ending has, with the values in `list`.
    pub fn with<U: Copy>(&self, list: &[U]) -> Ending<U> {
        let mut rest = list.iter().copied();
        let [status, result, heap, world] = [&self.status, &self.result, &self.heap, &self.world]
            .map(|part| part.as_ref().and_then(|_| rest.next()));
        Ending { status, result, heap, world }
    }
}

pub(crate) struct Segment {
    /// The variables of the state at the cut point.
    pub state: Vec<Term>,
    /// The other variables, which stand for what calls return and what new locals hold.
    fresh: Vec<Term>,
    pub step: Step,
}

/// One procedure.
pub(crate) struct System {
    pub segments: Vec<Segment>,
    /// Variables for the state at the end.
    pub ending: Ending,
}

/// The systems of one side's procedures.
pub(crate) fn systems(t: &Arena, programs: &Programs, side: usize) -> Vec<System> {
    let procedures = &programs.sides[side];
    let endings: Vec<Ending> =
        procedures.iter().map(|procedure| ending(t, programs, side, procedure)).collect();
    let system = |(index, procedure): (usize, &Procedure)| {
        let segment = |cut| segment::encode(t, programs, side, &endings, index, cut);
        System {
            segments: (0..procedure.cuts.len()).map(segment).collect(),
            ending: endings[index],
        }
    };
    procedures.iter().enumerate().map(system).collect()
}

fn ending(t: &Arena, programs: &Programs, side: usize, procedure: &Procedure) -> Ending {
    let halts = |procedure: &Procedure| {
        procedure.blocks.iter().any(|block| {
            matches!(
                (block.actions.last(), block.end),
                (Some((Action::External { .. }, _)), End::Halt)
            )
        })
    };
    let may_fault = programs.checks_overflow
        || programs.actions().any(|action| matches!(action, Action::Require(..)));
    let may_halt = programs.procedures().any(halts);
    let has_status = may_halt || programs.is_recursive() && may_fault;
    let variable = |name: &str, domain| t.variable(format!("{name}${}", side + 1), domain);
    let of_kind = |name, kind| variable(name, Domain::of(kind, programs.heap_cell.unwrap_or(1)));
    let high = match (side, may_halt) {
        (0, false) => RETURNED,
        (0, true) => HALTED,
        _ => FAULTED,
    };
    let status = Domain { low: RETURNED, high, role: Role::Number };
    Ending {
        status: has_status.then(|| variable("ending", status)),
        result: procedure.result.map(|kind| of_kind("result", kind)),
        heap: programs.heap_cell.map(|_| of_kind("heap′", Kind::Heap)),
        world: programs.has_events().then(|| of_kind("calls′", Kind::World)),
    }
}

impl Step {
    /// The step that stays where it is.
    pub fn at(to: Place, guard: Term, values: Vec<Term>) -> Self {
        Self { exits: vec![Exit { to, guard, values }], assumed: Term::TRUE, calls: Vec::new() }
    }

    pub fn exit(&self, to: Place) -> Option<&Exit> {
        self.exits.iter().find(|exit| exit.to == to)
    }

    fn add_exit(&mut self, t: &Arena, exit: Exit) {
        match self.exits.iter_mut().find(|known| known.to == exit.to) {
            _ if exit.guard == Term::FALSE => {}
            Some(known) => {
                for (old, &new) in known.values.iter_mut().zip(&exit.values) {
                    *old = t.ite(exit.guard, new, *old);
                }
                known.guard = t.or(known.guard, exit.guard);
            }
            None => self.exits.push(exit),
        }
    }

    /// Every formula and value in it.
    pub fn terms(&self) -> Vec<Term> {
        let exits = self.exits.iter().flat_map(|exit| exit.values.iter().chain([&exit.guard]));
        let calls = self.calls.iter().flat_map(|call| call.inputs.iter().chain([&call.guard]));
        exits.chain(calls).copied().collect()
    }
}

impl System {
    pub fn state(&self, place: Place) -> Vec<Term> {
        match place {
            Place::Cut(cut) => self.segments[cut].state.clone(),
            Place::End => self.ending.list(),
            Place::Fault => Vec::new(),
        }
    }

    /// Lets `step` go on through one more segment from each cut point that `from` accepts.
    pub fn advance(&self, t: &Arena, step: Step, from: impl Fn(usize) -> bool) -> Step {
        let mut next = Step { exits: Vec::new(), ..step };
        for exit in step.exits {
            let segment = match exit.to {
                Place::Cut(cut) if from(cut) => &self.segments[cut],
                _ => {
                    next.add_exit(t, exit);
                    continue;
                }
            };
            let state = segment.state.iter().copied().zip(exit.values);
            let mut renaming = Substitution::new(
                state.chain(segment.fresh.iter().map(|&each| (each, t.twin(each)))),
            );
            let mut rename = |terms: &[Term]| -> Vec<Term> {
                terms.iter().map(|&term| renaming.apply(t, term)).collect()
            };
            next.assumed =
                t.and(next.assumed, t.implies(exit.guard, rename(&[segment.step.assumed])[0]));
            for call in &segment.step.calls {
                let guard = t.and(exit.guard, rename(&[call.guard])[0]);
                if guard != Term::FALSE {
                    let (inputs, outputs) = (rename(&call.inputs), rename(&call.outputs));
                    next.calls.push(Call { guard, callee: call.callee, inputs, outputs });
                }
            }
            for onward in &segment.step.exits {
                let guard = t.and(exit.guard, rename(&[onward.guard])[0]);
                next.add_exit(t, Exit { to: onward.to, guard, values: rename(&onward.values) });
            }
        }
        next
    }

    /// That `step` has come to its end, with these outputs.
    pub fn ends_with(&self, t: &Arena, step: &Step, outputs: &[Term]) -> Term {
        t.or_all(step.exits.iter().map(|exit| match (exit.to, self.ending.with(outputs).status) {
            (Place::End, _) => t.and(exit.guard, t.all_equal(outputs, &exit.values)),
            (Place::Fault, Some(status)) => t.and(exit.guard, t.eq(status, t.int(FAULTED))),
            _ => Term::FALSE,
        }))
    }
}

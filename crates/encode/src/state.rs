//! The state at one point of a run, and the joining of paths.

use std::collections::BTreeMap;
use std::rc::Rc;

use lockstep_ir::InstructionId;
use lockstep_model::compact::Arrange;
use lockstep_term::{Term, Terms};

use crate::cuts::Cuts;
use crate::memory::Snapshot;
use crate::memory::history::History;
use crate::value::{InputSet, Value};
use crate::world::effects::KEY_BITS;

/// What a register holds.
#[derive(PartialEq)]
pub struct Held {
    pub value: Value,
    /// It is a slot that nothing has been stored in, and the value does not count.
    pub uninitialised: Term,
}

#[derive(Clone)]
pub struct State {
    /// The branch conditions that lead here, in order.
    pub decisions: Vec<Term>,
    /// Their conjunction.
    pub reached: Term,
    /// Every call on the way has returned.
    pub running: Term,
    /// The registers of the current activation. See [`super::plan::Plan`].
    pub registers: BTreeMap<InstructionId, Rc<Held>>,
    pub memory: Snapshot,
    /// The key of the last event that may have written inaccessible memory.
    pub inaccessible: Term,
    /// The number of events so far, and the least and the greatest that it can be.
    pub events: Term,
    pub event_range: (u32, u32),
    pub cuts: Cuts,
    /// The inputs that cannot be undef here, as behaviour would already be undefined.
    pub defined_inputs: InputSet,
    /// On the way to a landing pad: the key of the call that has unwound.
    pub exception: Term,
}

impl State {
    pub fn start(t: &Terms, parameters: usize) -> State {
        State {
            decisions: Vec::new(),
            reached: Term::TRUE,
            running: Term::TRUE,
            registers: BTreeMap::new(),
            memory: Snapshot {
                escaped_parameters: vec![Term::FALSE; parameters],
                ..Snapshot::default()
            },
            inaccessible: t.zero(KEY_BITS),
            events: t.zero(KEY_BITS),
            event_range: (0, 0),
            cuts: Cuts::default(),
            defined_inputs: 0,
            exception: t.zero(KEY_BITS),
        }
    }

    /// One more than the number of the latest cut that a run may have passed, or 0.
    pub fn epoch(&self) -> u32 {
        self.event_range.1 / EVENTS_PER_CUT
    }

    /// The condition under which a run is in this state.
    pub fn taken(&self, t: &Terms) -> Term {
        t.and(self.reached, self.running)
    }

    pub fn set(&mut self, register: InstructionId, value: Value) {
        self.registers.insert(register, Rc::new(Held { value, uninitialised: Term::FALSE }));
    }

    /// The state after a branch, unless it cannot be taken.
    pub fn decide(&self, t: &Terms, condition: Term) -> Option<State> {
        let reached = t.and(self.reached, condition);
        if reached == Term::FALSE
            || self.running == Term::FALSE
            || self.decisions.contains(&t.not(condition))
        {
            return None;
        }
        let mut state = self.clone();
        if condition != Term::TRUE && !self.decisions.contains(&condition) {
            state.decisions.push(condition);
            state.reached = reached;
        }
        Some(state)
    }

    fn select(
        t: &Terms,
        history: &mut History,
        condition: Term,
        then: &State,
        otherwise: &State,
    ) -> State {
        let register = |(&id, a): (&InstructionId, &Rc<Held>)| {
            let b = otherwise.registers.get(&id)?;
            if Rc::ptr_eq(a, b) {
                return Some((id, a.clone()));
            }
            let value = match (a.uninitialised, b.uninitialised) {
                (Term::TRUE, _) => b.value.clone(),
                (_, Term::TRUE) => a.value.clone(),
                _ => Value::select(t, condition, &a.value, &b.value),
            };
            let uninitialised = t.ite(condition, a.uninitialised, b.uninitialised);
            Some((id, Rc::new(Held { value, uninitialised })))
        };
        State {
            decisions: Vec::new(),
            reached: Term::TRUE,
            registers: then.registers.iter().filter_map(register).collect(),
            inaccessible: t.ite(condition, then.inaccessible, otherwise.inaccessible),
            running: t.ite(condition, then.running, otherwise.running),
            memory: Snapshot::select(t, history, condition, &then.memory, &otherwise.memory),
            events: t.ite(condition, then.events, otherwise.events),
            event_range: (
                then.event_range.0.min(otherwise.event_range.0),
                then.event_range.1.max(otherwise.event_range.1),
            ),
            cuts: then.cuts.union(otherwise.cuts),
            defined_inputs: then.defined_inputs & otherwise.defined_inputs,
            exception: t.ite(condition, then.exception, otherwise.exception),
        }
    }
}

/// A way into a block or out of a function, with the values that it returns.
pub struct Edge {
    pub state: State,
    pub values: Vec<Value>,
}

impl Edge {
    /// One edge that stands for all of them. `None` if there are none.
    pub fn join(t: &Terms, history: &mut History, edges: Vec<Edge>) -> Option<Edge> {
        let paths = edges
            .into_iter()
            .map(|mut edge| (std::mem::take(&mut edge.state.decisions), edge))
            .collect();
        let (decisions, mut edge) =
            join(t, paths, |condition, then: Edge, otherwise: Edge| Edge {
                state: State::select(t, history, condition, &then.state, &otherwise.state),
                values: then
                    .values
                    .iter()
                    .zip(&otherwise.values)
                    .map(|(a, b)| Value::select(t, condition, a, b))
                    .collect(),
            })?;
        edge.state.reached = t.and_all(decisions.iter().copied());
        edge.state.decisions = decisions;
        Some(edge)
    }
}

/// Joins what exclusive paths bring. The paths that parted last join first, so that their conditions cancel.
fn join<T>(
    t: &Terms,
    mut paths: Vec<(Vec<Term>, T)>,
    mut select: impl FnMut(Term, T, T) -> T,
) -> Option<(Vec<Term>, T)> {
    let shared = |a: &[Term], b: &[Term]| a.iter().zip(b).take_while(|(a, b)| a == b).count();
    paths.arrange_by(|a, b| a.0.cmp(&b.0));
    let mut joined: Vec<(Vec<Term>, T)> = Vec::new();
    for next in paths.into_iter().map(Some).chain([None]) {
        while let [.., first, second] = &joined[..] {
            let common = shared(&first.0, &second.0);
            if next.as_ref().is_some_and(|next| shared(&second.0, &next.0) > common) {
                break;
            }
            let ((second_path, second), (mut path, first)) = (joined.pop()?, joined.pop()?);
            let takes_first = t.and_all(path.drain(common..));
            let takes_either = t.or(takes_first, t.and_all(second_path[common..].iter().copied()));
            path.extend((takes_either != Term::TRUE).then_some(takes_either));
            joined.push((path, select(takes_first, first, second)));
        }
        joined.extend(next);
    }
    joined.pop()
}

/// Each cut numbers its events from its own multiple of this.
pub(super) const EVENTS_PER_CUT: u32 = 1 << 12;

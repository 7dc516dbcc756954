//! How a call ends a run: by never returning, or by an exception, which a landing pad may catch.
//!
//! An exception is known by the key of the call that raised it.

use lockstep_ir::{Constant, Instruction, Opcode, Operand, Symbol, Type};
use lockstep_model::{Caveat, Claim, Promise};
use lockstep_term::Term;

use crate::choice::Position;

use super::Caller;
use crate::run::Exit;
use crate::settings::Result;
use crate::state::{Edge, State};
use crate::value::{Lane, Value};
use crate::world::effects::KEY_BITS;

/// The way out of an `invoke` that leads to its landing pad.
pub struct Caught {
    /// At the start of the pad.
    pub state: Option<State>,
    /// What the way on after the `invoke` has yet to decide.
    pub returns: Term,
}

/// An `invoke` whose callee is being run.
pub(super) struct Handler {
    edges: Vec<Edge>,
    clauses: Clauses,
}

/// Which exceptions a landing pad catches.
enum Clauses {
    None,
    All,
    /// As [`Caller::spell_types`] gives them.
    Types(String),
}

impl Caller<'_, '_> {
    pub fn is_invoking(&self) -> bool {
        self.current().is_some_and(|it| matches!(it.opcode, Opcode::Invoke { .. }))
    }

    /// Passes on the exception of the call with this key, if it `unwinds`.
    pub fn raise(&mut self, key: Term, unwinds: Term) {
        if self.is_invoking() {
            let state = State { exception: key, ..self.state.clone() }.decide(self.t, unwinds);
            self.caught = Some(Caught { state, returns: self.t.not(unwinds) });
        } else {
            self.leave_frame(key, unwinds);
        }
    }

    /// Whether the current frame runs under an `invoke`.
    pub fn has_handler(&self) -> bool {
        !self.handlers.is_empty()
    }

    /// Starts an inlined `invoke`.
    pub fn open_handler(&mut self) {
        let function = self.frame.function;
        let pad = self.current().and_then(|invoke| {
            let Opcode::Invoke { unwind, .. } = invoke.opcode else { return None };
            let mut all =
                function.block(unwind).instructions.iter().map(|&id| function.instruction(id));
            all.find(|it| matches!(it.opcode, Opcode::LandingPad { .. }))
        });
        let clauses = self.clauses(pad.map_or(&[], |it| it.operands()));
        self.handlers.push(Handler { edges: Vec::new(), clauses });
    }

    /// Ends it. The callee's locals start at this position, and these are the caller's registers.
    pub fn close_handler(&mut self, first_local: usize, returned: &State) {
        let edges = self.handlers.pop().map(|it| it.edges).unwrap_or_default();
        let state = self.join(edges).map(|edge| {
            let unwound = State { registers: returned.registers.clone(), ..edge.state };
            let returned = std::mem::replace(&mut self.state, unwound);
            self.pop_stack(first_local);
            std::mem::replace(&mut self.state, returned)
        });
        self.caught = Some(Caught { state, returns: Term::TRUE });
    }

    /// The exception goes to the nearest `invoke` around the frame, or else to the caller.
    fn leave_frame(&mut self, key: Term, unwinds: Term) {
        let t = self.t;
        let Some(state) = State { exception: key, ..self.state.clone() }.decide(t, unwinds) else {
            return;
        };
        let Some(Handler { edges, .. }) = self.handlers.last_mut() else {
            let exception = self.exception("", key);
            return self.unwind_if(unwinds, exception);
        };
        edges.push(Edge {
            state: State { registers: Default::default(), ..state },
            values: Vec::new(),
        });
        match self.state.decide(t, t.not(unwinds)) {
            Some(rest) => self.state = rest,
            None => self.state.running = Term::FALSE,
        }
    }

    pub fn land(&mut self, instruction: &Instruction, cleanup: bool) -> Result<Value> {
        if self.world.exception_type.as_ref() != Some(&instruction.ty) {
            return Err(self.unsupported("landing pads of different types"));
        }
        let (t, key, clauses) = (self.t, self.state.exception, instruction.operands());
        let kind = self.spell_types(clauses);
        let catches = self.catches(&self.clauses(clauses), key);
        self.note(Caveat::CaughtException, Term::TRUE);
        if cleanup && self.may_not_unwind() {
            // The search for a handler passes through the frame, whatever the pad goes on to do.
            self.may_break(Claim::whole(Promise::NoUnwind), &[key], t.not(catches));
        }
        if !cleanup && catches != Term::TRUE {
            self.pass_on(key, t.not(catches));
            self.state.running = t.and(self.state.running, catches);
        }

        // An exception that nothing catches may end the program before any cleanup runs.
        let further_out = t.or_all(self.handlers.iter().map(|it| self.catches(&it.clauses, key)));
        self.risk(Caveat::Handler, &[key], t.or(catches, further_out));
        Ok(Value::plain(self.exception(&kind, key)))
    }

    fn clauses(&self, clauses: &[Operand]) -> Clauses {
        let catches_all = |clause: &Operand| match &clause.ty {
            Type::Array { len, .. } => *len == 0,
            _ => clause.as_constant() == Some(&Constant::Null),
        };
        match clauses {
            [] => Clauses::None,
            _ if clauses.iter().any(catches_all) => Clauses::All,
            _ => Clauses::Types(self.spell_types(clauses)),
        }
    }

    fn catches(&self, clauses: &Clauses, key: Term) -> Term {
        match clauses {
            Clauses::None => Term::FALSE,
            Clauses::All => Term::TRUE,
            Clauses::Types(kind) => {
                self.t.bit(self.world.effects.uninterpreted(&format!("is {kind}"), &[key], 1), 0)
            }
        }
    }

    /// The clauses, with what the module's own descriptions of their types hold.
    fn spell_types(&self, clauses: &[Operand]) -> String {
        let (mut text, mut seen) = (String::new(), Vec::new());
        let mut pending: Vec<&Operand> = clauses.iter().rev().collect();
        while let Some(part) = pending.pop() {
            text +=
                &format!("{} {},", part.ty, self.module.display_value(self.frame.function, part));
            for symbol in part.symbols() {
                if let Symbol::Global(id) = symbol
                    && self.module.global(id).linkage.is_local()
                    && !seen.contains(&id)
                {
                    seen.push(id);
                    pending.extend(&self.module.global(id).initializer);
                }
            }
        }
        text
    }

    fn may_not_unwind(&self) -> bool {
        let own = &self.world.program(self.side).function().attributes.function;
        self.frame.function.attributes.function.nounwind || (own.nounwind && !self.has_handler())
    }

    fn pass_on(&mut self, key: Term, unwinds: Term) {
        if self.may_not_unwind() {
            self.undefined_if(unwinds)
        } else {
            self.leave_frame(key, unwinds)
        }
    }

    pub fn resume(&mut self, instruction: &Instruction) -> Result<()> {
        if self.world.exception_type.as_ref() != Some(&instruction.operands[0].ty) {
            return Err(self.unsupported("this `resume`"));
        }
        let value = self.definition(&instruction.operands[0])?;
        let exception = self.look(&value, Position::Operand(0), false)?;
        self.observe(&exception);
        let exception = exception.lanes;
        if !self.frame.is_outermost() {
            // Only the exception that has landed goes on as itself.
            let (t, key) = (self.t, self.state.exception);
            let landed = self.exception("", key);
            let pairs = landed.iter().zip(&exception).flat_map(|(a, b)| a.terms().zip(b.terms()));
            let is_other = t.not(t.and_all(pairs.map(|(a, b)| t.eq(a, b))));
            // With the side as its subject, the other side never shares it.
            let side = t.bool(self.side == lockstep_model::Side::Source);
            self.risk(Caveat::OtherException, &[side], is_other);
            self.pass_on(key, Term::TRUE);
            return Ok(());
        }
        for &lane in &exception {
            self.escape(lane, lockstep_ir::CaptureSet::ALL, None, Term::TRUE);
        }
        match self.frame.function.attributes.function.nounwind {
            true => self.undefined_if(Term::TRUE),
            false => self.unwind_if(Term::TRUE, exception),
        }
        Ok(())
    }

    /// What a landing pad of this kind gives. It has no lanes if neither side has a landing pad.
    fn exception(&self, kind: &str, key: Term) -> Vec<Lane> {
        let Some(ty) = &self.world.exception_type else { return Vec::new() };
        let key = self.world.effects.uninterpreted(&format!("exception{kind}"), &[key], KEY_BITS);
        let lanes = self.view().effect_result(key, ty, &self.state.memory).into_iter();
        lanes.map(|lane| Lane { poison: Term::FALSE, ..lane }).collect()
    }

    /// Notes that the run has no more events if `condition` holds.
    pub fn stop_if(&mut self, condition: Term) {
        if self.world.settings.shadows
            && self.current().is_some_and(|it| it.opcode.call().is_some())
        {
            self.has_stopped = self.t.or(self.has_stopped, self.t.and(self.here(), condition));
        }
        self.event_count =
            self.t.ite(self.t.and(self.here(), condition), self.state.events, self.event_count);
    }

    pub fn unwind_if(&mut self, condition: Term, exception: Vec<Lane>) {
        let (t, running) = (self.t, self.state.memory.clone());
        self.stop_if(condition);
        self.pop_stack(0);
        self.spread_at_exit();
        self.risk_outliving_allocations(condition);
        self.poison_dead_memory(|attributes| {
            attributes.dead_on_unwind || attributes.dead_on_return
        });
        let exit = Exit {
            taken: t.and(self.here(), condition),
            memory: std::mem::replace(&mut self.state.memory, running),
            exception,
        };
        self.unwound = Some(match self.unwound.take() {
            Some(earlier) => Exit {
                taken: t.or(earlier.taken, exit.taken),
                exception: (earlier.exception.iter().zip(exit.exception))
                    .map(|(&a, b)| Lane::select(t, earlier.taken, a, b))
                    .collect(),
                memory: self.select_memory(earlier.taken, &earlier.memory, &exit.memory),
            },
            None => exit,
        });
    }
}

//! How a call ends a run: by never returning, or by an exception, which a landing pad may catch.
//!
//! An exception is known by the key of the call that raised it.

use lockstep_ir::{Constant, Instruction, Opcode, Operand, Type};
use lockstep_model::Caveat;
use lockstep_term::Term;

use crate::choice::Position;

use super::Caller;
use crate::run::Exit;
use crate::settings::Result;
use crate::state::State;
use crate::value::{Lane, Value};
use crate::world::effects::KEY_BITS;

/// The way out of an `invoke` that leads to its landing pad.
pub struct Caught {
    pub state: State,
    pub unwinds: Term,
}

impl Caller<'_, '_> {
    pub fn is_invoking(&self) -> bool {
        self.current().is_some_and(|it| matches!(it.opcode, Opcode::Invoke { .. }))
    }

    /// Passes on the exception of the call with this key, if it `unwinds`.
    pub fn raise(&mut self, key: Term, unwinds: Term) {
        if self.is_invoking() {
            self.caught =
                Some(Caught { state: State { exception: key, ..self.state.clone() }, unwinds });
        } else {
            let exception = self.exception("", key);
            self.unwind_if(unwinds, exception);
        }
    }

    pub fn land(&mut self, instruction: &Instruction, cleanup: bool) -> Result<Value> {
        let catches_all = |clause: &Operand| match &clause.ty {
            Type::Array { len, .. } => *len == 0,
            _ => clause.as_constant() == Some(&Constant::Null),
        };
        let kind = match instruction.operands() {
            _ if self.world.exception_type.as_ref() != Some(&instruction.ty) => None,
            [] if cleanup => Some(String::new()),
            [clause] if catches_all(clause) => Some(clause.ty.to_string()),
            _ => None,
        };
        let kind = kind
            .ok_or_else(|| self.unsupported("a `landingpad` that catches only some exceptions"))?;
        self.note(Caveat::CaughtException, Term::TRUE);
        // An exception that nothing catches may end the program before any cleanup runs.
        let (key, catches) = (self.state.exception, self.t.bool(!kind.is_empty()));
        self.risk(Caveat::Handler, &[key], catches);
        Ok(Value::plain(self.exception(&kind, self.state.exception)))
    }

    pub fn resume(&mut self, instruction: &Instruction) -> Result<()> {
        if !self.frame.is_outermost()
            || self.world.exception_type.as_ref() != Some(&instruction.operands[0].ty)
        {
            return Err(self.unsupported("this `resume`"));
        }
        let value = self.definition(&instruction.operands[0])?;
        let exception = self.look(&value, Position::Operand(0), false)?.lanes;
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

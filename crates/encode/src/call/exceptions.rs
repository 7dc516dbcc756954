//! `invoke`, `resume`, and the landing pads that every exception enters.
//!
//! An exception is known by the key of the call that raised it.

use lockstep_ir::{Call, Constant, Instruction, Opcode, Operand, Type};
use lockstep_model::{Caveat, Side};
use lockstep_term::Term;

use super::effects::KEY_BITS;
use crate::choice::Position;
use crate::executor::Executor;
use crate::flow::state::State;
use crate::settings::Result;
use crate::value::{Lane, Value};

/// The way out of an `invoke` that leads to its landing pad.
pub struct Caught {
    pub state: State,
    pub unwinds: Term,
}

impl<'a> Executor<'_, 'a> {
    /// Gives the result, and leaves the state as it is when the call has returned.
    pub fn invoke(
        &mut self,
        instruction: &'a Instruction,
        call: &'a Call,
    ) -> Result<(Value, Option<Caught>)> {
        let personality = |side| {
            let program = self.world.program(side);
            let function = program.function();
            function.personality.as_ref().map(|it| program.module.display_value(function, it))
        };
        let [source, target] = [Side::Source, Side::Target].map(personality);
        if !self.frame.is_outermost()
            || source.zip(target).is_some_and(|(source, target)| source != target)
        {
            return Err(
                self.unsupported("`invoke` in an inlined callee, or under another personality")
            );
        }
        let result = self.call(instruction, call)?;
        Ok((result, self.caught.take()))
    }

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
        self.risk(
            self.remark(Caveat::Handler),
            &[self.state.exception],
            self.t.bool(!kind.is_empty()),
        );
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
}

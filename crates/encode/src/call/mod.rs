//! Calls of intrinsics, library functions, defined functions and unknown functions.

pub(crate) mod attributes;
pub(crate) mod effects;
pub(crate) mod exceptions;
mod intrinsic;
mod library;
mod promises;
mod unknown;
mod variadic;

use std::sync::Arc;

use lockstep_ir::{
    Call, CallAttributes, Captures, FunctionId, Instruction, TailKind, ValueAttributes,
    only_reads_arguments,
};
use lockstep_term::Term;

use crate::choice::Position;
use crate::executor::{Executor, Frame};
use crate::settings::Result;
use crate::value::Value;
use attributes::Constraints;

const MAX_INLINING_DEPTH: u32 = 8;

/// A call whose arguments have been given their attributes, but not used yet.
pub(crate) struct CallSite<'a> {
    pub instruction: &'a Instruction,
    pub call: &'a Call,
    pub attributes: CallAttributes,
    pub arguments: Vec<Value>,
}

impl CallSite<'_> {
    pub fn is_tail_call(&self) -> bool {
        matches!(self.call.tail, Some(TailKind::Tail | TailKind::MustTail))
    }
}

impl<'a> Executor<'_, 'a> {
    pub fn call(&mut self, instruction: &'a Instruction, call: &'a Call) -> Result<Value> {
        let mut attributes = self.module.call_attributes(instruction);
        if self
            .module
            .library_name(self.frame.function, instruction)
            .is_some_and(only_reads_arguments)
        {
            for parameter in attributes.parameters.iter_mut().map(Arc::make_mut) {
                (parameter.access.write, parameter.captures) = (false, Captures::NONE);
            }
        }
        self.require_known_attributes(&attributes)?;
        let is_assume = call.intrinsic == Some(lockstep_ir::Intrinsic::Assume);
        if let Some(bundle) = call.bundles.first().filter(|_| !is_assume) {
            return Err(self.unsupported(format!("the operand bundle \"{}\"", bundle.tag)));
        }
        let mut arguments = Vec::new();
        for ((operand, attributes), position) in
            instruction.arguments().iter().zip(&attributes.parameters).zip(0..)
        {
            // Only an intrinsic takes metadata, and none that is modelled reads it.
            let value = if operand.ty == lockstep_ir::Type::Metadata {
                Value::default()
            } else {
                self.definition(operand)?
            };
            let constraints = Constraints::of_attributes(attributes, self.layout());
            arguments.push(self.constrain(
                value,
                &operand.ty,
                &constraints,
                Position::Operand(position),
            )?);
        }
        let site = CallSite { instruction, call, attributes, arguments };
        let inlined = instruction
            .called_function()
            .filter(|&id| self.world.settings.inline_callees && self.can_inline(id, &site));
        let result = match (
            call.intrinsic,
            self.module.library_function(self.frame.function, instruction),
            inlined,
        ) {
            (Some(intrinsic), ..) => self.intrinsic(intrinsic, &site)?,
            (_, Some(function), _) => self.library_call(function, &site)?,
            (_, _, Some(callee)) => self.inline(callee, &site)?,
            _ => self.unknown_call(&site)?,
        };
        let constraints = Constraints::of_attributes(&site.attributes.result, self.layout());
        let result = self.constrain(
            result,
            &instruction.ty,
            &Constraints::of_metadata(&instruction.metadata),
            Position::Result,
        )?;
        self.constrain(result, &instruction.ty, &constraints, Position::Result)
    }

    /// Uses each argument once.
    pub(super) fn use_arguments(&mut self, site: &CallSite) -> Result<Vec<Value>> {
        site.arguments
            .iter()
            .zip(0..)
            .map(|(argument, position)| self.look(argument, Position::Operand(position), false))
            .collect()
    }

    fn can_inline(&self, id: FunctionId, site: &CallSite) -> bool {
        let callee = self.module.function(id);
        !callee.is_declaration()
            && !self.is_invoking()
            && !callee.linkage.is_interposable()
            && callee.ty == site.call.ty
            && !callee.ty.variadic
            && site.attributes.parameters.iter().all(|attributes| attributes.byval.is_none())
            && self.frame.depth < MAX_INLINING_DEPTH
            && !std::ptr::eq(callee, self.frame.function)
    }

    fn inline(&mut self, id: FunctionId, site: &CallSite) -> Result<Value> {
        let callee = self.module.function(id);
        // The callee's promises about its pointers and its effects are not enforced inside it.
        let promises_more = |attributes: &ValueAttributes| {
            attributes.noalias || attributes.access != Default::default()
        };
        let attributes = &site.attributes;
        if attributes.parameters.iter().any(|attributes| promises_more(attributes))
            || attributes.function.memory != Default::default()
        {
            let subject = self.global_pointer(&callee.name)?.place().block;
            self.risk("the attributes of an inlined callee", Some(subject), Term::TRUE);
        }
        let (call_site, line, first_local) = (self.site, self.line, self.run.memory.locals.len());
        let frame = Frame::new(callee, site.arguments.clone(), self.frame.depth + 1);
        let choices = |this: &Self| (this.run.choices.at_sites.len(), this.run.choices.use_count());
        let before = choices(self);
        let caller = std::mem::replace(&mut self.frame, frame);
        let returns = self.run_body()?;
        let result = self.join_returns(returns, &site.instruction.ty);
        (self.frame, self.site, self.line) = (caller, call_site, line);
        self.pop_stack(first_local);
        if choices(self) != before || !result.undefs.is_empty() {
            self.approximation("a choice inside an inlined callee");
        }
        Ok(result)
    }

    /// Ends the life of the stack blocks from this position on.
    pub fn pop_stack(&mut self, first_local: usize) {
        for (alive, local) in
            self.state.memory.alive.iter_mut().zip(&self.run.memory.locals).skip(first_local)
        {
            if !local.on_heap {
                *alive = Term::FALSE;
            }
        }
    }
}

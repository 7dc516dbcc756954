//! Calls of intrinsics, library functions, defined functions and unknown functions.

pub mod attributes;
pub mod effects;
pub mod exceptions;
mod inline;
pub(crate) mod intrinsic;
mod library;
pub mod promises;
pub mod stand_in;
mod unknown;
mod variadic;

use lockstep_model::{Enforcement, Promise, Side};
use promises::claims_with;
use std::sync::Arc;

use lockstep_ir::{Call, CallAttributes, Captures, Instruction, TailKind, only_reads_arguments};
use lockstep_term::Term;

use crate::choice::Position;
use crate::executor::Executor;
use crate::settings::Result;
use crate::value::Value;
use attributes::Constraints;

/// A call whose arguments have been given their attributes, but not used yet.
pub struct CallSite<'a> {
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
        self.adopt_proved_attributes(instruction, &mut attributes);
        self.require_known_attributes(&attributes)?;
        let is_assume = call.intrinsic == Some(lockstep_ir::Intrinsic::Assume);
        if let Some(bundle) = call.bundles.first().filter(|_| !is_assume) {
            return Err(self.unsupported(format!("the operand bundle \"{}\"", bundle.tag)));
        }
        if call.intrinsic.is_none() {
            self.share_state(vec![crate::shadow::kind((self.kind_of(instruction), "call"))])?;
        }
        let mut arguments = Vec::new();
        for ((operand, attributes), position) in
            instruction.arguments().iter().zip(&attributes.parameters).zip(0..)
        {
            // Only an intrinsic takes metadata, and none that is modelled reads it.
            let value = if operand.ty == lockstep_ir::Type::Metadata {
                Value::default()
            } else {
                self.used(instruction, position as usize)?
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
        let calls = |this: &Self| this.run.calls().filter(|it| !it.is_volatile).count();
        let calls_before = calls(self);
        let faults_before = self.run.ledger.undefined.len();
        let inlined = instruction.called_function().filter(|&id| self.can_inline(id, &site));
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
        if is_assume && self.is_trusted() {
            let ledger = &mut self.run.ledger;
            ledger.hazards.extend(&ledger.undefined[faults_before..]);
        }
        if calls(self) == calls_before && inlined.is_none() {
            self.check_known_call(&site, &result);
        }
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

    /// Gives a call of a function that both modules define what the target's definition promises. That function's own
    /// check shows that the promises hold wherever the source's version is defined.
    fn adopt_proved_attributes(&self, instruction: &Instruction, attributes: &mut CallAttributes) {
        let (source, target) = (self.world.source.module, self.world.target.module);
        let Some(callee) = instruction.called_function().map(|id| self.module.function(id)) else {
            return;
        };
        let [Some(old), Some(new)] =
            [source, target].map(|module| module.find_function(&callee.name))
        else {
            return;
        };
        let (before, after) = (source.function(old), target.function(new));
        let is_checked = !before.is_declaration()
            && !after.is_declaration()
            && !after.linkage.is_interposable()
            && before.ty == after.ty
            && instruction.opcode.call().is_some_and(|call| call.ty == after.ty);
        if self.side == Side::Target
            || !is_checked
            || before.attributes == after.attributes
            || self.may_inline(&callee.name)
        {
            return;
        }
        let mut proved = after.attributes.clone();
        // A recursion must not vouch for its own end.
        if target.with_callees(new).contains(&self.world.target.id) {
            let function = Arc::make_mut(&mut proved.function);
            (function.willreturn, function.norecurse) = (false, false);
            (function.mustprogress, function.speculatable) = (false, false);
        }
        attributes.merge(&proved);
    }

    /// Holds a call whose meaning is known to the attributes that the meaning does not enforce by itself.
    fn check_known_call(&mut self, site: &CallSite, result: &Value) {
        use Promise::*;
        let noreturn = self.t.bool(site.attributes.function.noreturn);
        self.note_about(lockstep_model::Caveat::AttributeInPart, NoReturn, noreturn);
        self.undefined_if(noreturn);
        if site.call.intrinsic.is_none()
            && site
                .instruction
                .called_function()
                .is_some_and(|id| self.module.function(id).convention != site.call.convention)
        {
            self.undefined_if(Term::TRUE);
        }
        let library = self.module.library_function(self.frame.function, site.instruction);
        let lanes = site.arguments.iter().chain([result]).flat_map(|value| &value.lanes);
        let subject: Vec<Term> =
            lanes.filter(|lane| lane.origin.is_some()).map(|lane| lane.bits).collect();
        let returns_pointer = result.lanes.iter().any(|lane| lane.origin.is_some());
        for (slot, claim) in
            claims_with(&site.attributes, &[Enforcement::Checked, Enforcement::Matched])
        {
            let argument = slot.checked_sub(2).map(|position| &site.arguments[position]);
            let is_kept = match claim.promise {
                // Each access is held to these.
                Memory | Access => true,
                NoSync | NoRecurse | NoCallback | Processor => true,
                Returned => argument == Some(result),
                Captures => {
                    !returns_pointer || library.is_some_and(|it| !it.returns_part_of(slot - 2))
                }
                NoAlias | AllocKind | AllocSize | AllocFamily | AllocAlign | AllocPtr | NoFree
                | NoFreeParameter | Speculatable => {
                    library.is_some_and(|it| it.keeps(slot, &claim))
                }
                _ => false,
            };
            // LLVM gives an intrinsic its own attributes, whatever its declaration says.
            let is_own = site.call.intrinsic.is_some() && {
                let at_site = site
                    .call
                    .attributes
                    .claims()
                    .nth(slot)
                    .and_then(|it| it.ok())
                    .unwrap_or_default();
                slot == 0 || !claim.is_covered_by(&at_site)
            };
            if !is_kept && !is_own {
                self.doubt_source(claim.promise, Term::TRUE);
                self.may_break(claim, &[&[self.tag(slot)], &subject[..]].concat(), Term::TRUE);
            }
        }
    }

    /// Ends the life of the stack blocks from this position on.
    pub fn pop_stack(&mut self, first_local: usize) {
        for (alive, local) in
            self.state.memory.alive.iter_mut().zip(&mut self.run.memory.locals).skip(first_local)
        {
            if !local.on_heap {
                *alive = Term::FALSE;
                // After an inlined callee has returned, even a load from its stack is undefined.
                local.has_markers &= self.frame.is_outermost();
            }
        }
    }
}

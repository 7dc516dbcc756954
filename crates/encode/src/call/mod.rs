//! Calls of intrinsics, library functions, defined functions and unknown functions.

pub mod exceptions;
pub mod intrinsic;
mod keys;
mod library;
mod promises;
mod reach;
mod stand_in;
mod transfer;
mod unknown;
mod variadic;

use crate::ledger::tag;
use std::sync::Arc;

use exceptions::Caught;
use lockstep_ir::{Call, CallAttributes, Captures, Instruction, TailKind, only_reads_arguments};
use lockstep_model::{Enforcement, Promise, Side};
use lockstep_term::Term;

use crate::choice::Position;
use crate::claims::claims_with;
use crate::ops::Evaluator;
use crate::ops::constraints::Constraints;

use crate::run::{CallRecord, Exit, Run};
use crate::settings::{Callees, Result};
use crate::value::Value;

use crate::world::effects::KEY_BITS;

/// A call whose arguments have been given their attributes, but not used yet.
pub struct CallSite<'a> {
    pub instruction: &'a Instruction,
    pub call: &'a Call,
    pub attributes: CallAttributes,
    pub arguments: Vec<Value>,
}

impl CallSite<'_> {
    /// An intrinsic that runs none of the program's code, as `llvm.debugtrap` may in a signal handler.
    fn is_tame_intrinsic(&self) -> bool {
        self.call.intrinsic.is_some_and(|it| it != lockstep_ir::Intrinsic::DebugTrap)
    }

    pub fn is_tail_call(&self) -> bool {
        matches!(self.call.tail, Some(TailKind::Tail | TailKind::MustTail))
    }
}

/// The part of a run that makes its calls and other events.
pub struct Caller<'e, 'a> {
    evaluator: Evaluator<'e, 'a>,
    events: Vec<CallRecord>,
    functional_calls: Vec<CallRecord>,
    calls_definitions: bool,
    assumption_fails: Term,
    event_count: Term,
    has_stopped: Term,
    unwound: Option<Exit>,
    /// Left by the call of an `invoke` that may unwind.
    caught: Option<Caught>,
    /// For each inlined `invoke` that is under way, the ways in which it has unwound so far.
    handlers: Vec<exceptions::Handler>,
}

crate::cursor::builds_on!(Caller, evaluator: Evaluator);

impl<'e, 'a> Caller<'e, 'a> {
    pub fn new(evaluator: Evaluator<'e, 'a>) -> Self {
        Caller {
            event_count: evaluator.t.zero(KEY_BITS),
            evaluator,
            events: Vec::new(),
            functional_calls: Vec::new(),
            calls_definitions: false,
            assumption_fails: Term::FALSE,
            has_stopped: Term::FALSE,
            unwound: None,
            caught: None,
            handlers: Vec::new(),
        }
    }

    pub fn finish(self) -> Run<'a> {
        let Caller {
            evaluator,
            events,
            functional_calls,
            calls_definitions,
            assumption_fails,
            event_count,
            unwound,
            ..
        } = self;
        Run {
            events,
            functional_calls,
            calls_definitions,
            assumption_fails,
            event_count,
            unwound,
            ..evaluator.finish()
        }
    }

    pub fn events(&self) -> &[CallRecord] {
        &self.events
    }

    pub fn functional_calls(&self) -> &[CallRecord] {
        &self.functional_calls
    }

    /// The events, then the functional calls.
    pub fn calls(&self) -> impl Iterator<Item = &CallRecord> {
        self.events.iter().chain(&self.functional_calls)
    }

    /// In a shadowed encoding: some call so far has ended the run.
    pub fn has_stopped(&self) -> Term {
        self.has_stopped
    }

    /// The way to the landing pad of the `invoke` that has just made its call.
    pub fn take_caught(&mut self) -> Option<Caught> {
        self.caught.take()
    }
}

impl<'a> Caller<'_, 'a> {
    pub fn may_inline(&self, name: &str) -> bool {
        self.world.settings.callees != Callees::Unknown
            && !self.world.settings.opaque.contains(name)
    }

    /// Gives the arguments their attributes.
    pub fn prepare_call(
        &mut self,
        instruction: &'a Instruction,
        call: &'a Call,
    ) -> Result<CallSite<'a>> {
        let mut attributes = self.module.call_attributes(instruction);
        if self
            .module
            .library_name(self.frame.function, instruction)
            .is_some_and(|name| only_reads_arguments(name, &call.ty))
        {
            for parameter in attributes.parameters.iter_mut().map(Arc::make_mut) {
                (parameter.access.write, parameter.captures) = (false, Captures::NONE);
            }
        }
        let name = self.module.library_name(self.frame.function, instruction);
        if name.is_some_and(|name| lockstep_ir::prints(name, &call.ty)) {
            Arc::make_mut(&mut attributes.function).nofree = true;
        }
        self.adopt_proved_attributes(instruction, &mut attributes);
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
        Ok(CallSite { instruction, call, attributes, arguments })
    }

    /// Makes a call whose callee is not run.
    pub fn make_call(&mut self, site: &CallSite<'a>) -> Result<Value> {
        let calls = |this: &Self| this.calls().filter(|it| !it.is_volatile).count();
        let (calls_before, faults_before) = (calls(self), self.ledger.undefined.len());
        let library = self.module.library_function(self.frame.function, site.instruction);
        let result = match (site.call.intrinsic, library) {
            (Some(intrinsic), _) => self.intrinsic(intrinsic, site)?,
            (_, Some(function)) => self.library_call(function, site)?,
            _ => self.unknown_call(site)?,
        };
        if site.call.intrinsic == Some(lockstep_ir::Intrinsic::Assume) && self.is_trusted() {
            let ledger = &mut self.ledger;
            ledger.hazards.extend(&ledger.undefined[faults_before..]);
        }
        if calls(self) == calls_before {
            self.check_known_call(site, &result);
        }
        Ok(result)
    }

    /// Gives the result its attributes.
    pub fn finish_call(&mut self, site: &CallSite, result: Value) -> Result<Value> {
        let instruction = site.instruction;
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
            && !after.is_interposable()
            && !after.linkage.has_copies()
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
        // A recursion must not vouch for its own end, or for its arguments.
        if target.with_callees(new).contains(&self.world.target.id) {
            let function = Arc::make_mut(&mut proved.function);
            (function.willreturn, function.norecurse) = (false, false);
            (function.mustprogress, function.speculatable) = (false, false);
            // With `mustprogress`, to write nothing is to end.
            let progresses =
                |it: &lockstep_ir::FunctionAttributes| it.mustprogress && !it.willreturn;
            if progresses(&attributes.function) && !function.memory.any().write {
                function.memory = Default::default();
            }
            for parameter in &mut proved.parameters {
                let lockstep_ir::ValueAttributes { captures, access, nofree, .. } = **parameter;
                *parameter = Arc::new(lockstep_ir::ValueAttributes {
                    captures,
                    access,
                    nofree,
                    ..Default::default()
                });
            }
        }
        // The callee may not mind that such a promise makes poison, where this call does.
        let minds = |it: &lockstep_ir::ValueAttributes| {
            it.noundef || it.dereferenceable > 0 || it.dereferenceable_or_null > 0
        };
        for (parameter, own) in proved.parameters.iter_mut().zip(&attributes.parameters) {
            if minds(own) && !minds(parameter) {
                let it = Arc::make_mut(parameter);
                (it.nonnull, it.align, it.ranges, it.nofpclass) = Default::default();
            }
        }
        attributes.merge(&proved);
    }

    /// Holds a call whose meaning is known to the attributes that the meaning does not enforce by itself.
    fn check_known_call(&mut self, site: &CallSite, result: &Value) {
        use Promise::*;
        let t = self.t;
        let noreturn = t.bool(site.attributes.function.noreturn);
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
        let pointers = result.lanes.iter().filter(|lane| lane.origin.is_some());
        let lanes = site.arguments.iter().flat_map(|value| &value.lanes).chain(pointers);
        let subject: Vec<Term> = lanes.map(|lane| lane.bits).collect();
        let must_be_tail = t.bool(site.call.tail == Some(TailKind::MustTail));
        self.may_break(lockstep_model::Claim::whole(MustTail), &subject, must_be_tail);
        let number = self.ledger.number_call(t, site.instruction);
        let returns_pointer = result.lanes.iter().any(|lane| lane.origin.is_some());
        for (slot, claim) in
            claims_with(&site.attributes, &[Enforcement::Checked, Enforcement::Matched])
        {
            let argument = slot.checked_sub(2).map(|position| &site.arguments[position]);
            let is_kept = match claim.promise {
                Memory | Access => !has_unchecked_effect(site),
                NoRecurse | NoCallback | Processor => true,
                NoSync => !crate::access::bulk::is_volatile(site.instruction),
                NoFree if site.call.intrinsic.is_some() => true,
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
                !claim.is_covered_by(&at_site)
            };
            if !is_kept && !is_own {
                self.doubt_source(claim.promise, Term::TRUE);
                let mut subject = [&[tag(t, slot)], &subject[..]].concat();
                // These depend on the accesses around the call.
                subject.extend(
                    matches!(claim.promise, Initializes | DeadOnReturn | DeadOnUnwind)
                        .then_some(number),
                );
                self.may_break(claim, &subject, Term::TRUE);
            }
        }
    }
}

/// Whether LLVM takes an intrinsic to use memory in a way that no access of the model's is held to its attributes for.
fn has_unchecked_effect(site: &CallSite) -> bool {
    use lockstep_ir::Intrinsic::*;
    let Some(intrinsic) = site.call.intrinsic else { return false };
    site.instruction.constrained().is_some()
        || matches!(
            intrinsic,
            LifetimeStart
                | LifetimeEnd
                | StackSave
                | StackRestore
                | InvariantStart
                | LaunderInvariantGroup
                | NoAliasScopeDecl
                | MaskedGather
                | MaskedScatter
        )
}

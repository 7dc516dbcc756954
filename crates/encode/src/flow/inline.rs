//! Running a callee that the module defines.

use super::turn::LoopKey;
use lockstep_ir::{Function, FunctionId};
use lockstep_model::{Caveat, Enforcement, Promise, Side};
use lockstep_term::Term;
use rustc_hash::FxHashSet;

use super::Executor;
use super::activity::{Activity, Start};
use crate::call::CallSite;
use crate::choice::Site;
use crate::claims::claims_with;
use crate::cursor::Frame;
use crate::plan::Plan;
use crate::settings::{Program, Result};
use crate::value::Value;

const MAX_INLINING_DEPTH: usize = 8;

impl<'a> Executor<'_, 'a> {
    pub(super) fn can_inline(&self, id: FunctionId, site: &CallSite) -> bool {
        let callee = self.module.function(id);
        let is_recursion = std::ptr::eq(callee, self.frame.function);
        let may_recurse = self.world.recursion_is_one_sided
            && id == self.world.program(self.side).id
            && self.loops.recursion_bound().is_some();
        self.may_inline(&callee.name)
            && !callee.is_declaration()
            && callee.prefix.is_none()
            && callee.prologue.is_none()
&& (self.side == Side::Source || self.keeps_header(callee))
            // A guard that fails returns to the caller.
            && !callee.instructions.iter().any(|it| self.module.is_guard(it))
            && !self.world.target.module.find_function(&callee.name).is_some_and(|id| {
                self.world.target.module.function(id).is_declaration()
                    && self
                        .world
                        .target
                        .function()
                        .instructions
                        .iter()
                        .any(|it| it.called_function() == Some(id))
            })
            && !callee.is_interposable()
            && (&callee.ty, &callee.convention) == (&site.call.ty, &site.call.convention)
            && !callee.ty.variadic
            && callee.attributes.function.null_pointer_is_valid
                == self.world.source.function().attributes.function.null_pointer_is_valid
            && claims_with(&site.call.attributes, &[Enforcement::Identical])
                .iter()
                .all(|it| claims_with(&callee.attributes, &[Enforcement::Identical]).contains(it))
            && claims_with(&callee.attributes, &[Enforcement::Identical]).iter().all(|it| {
                it.1.promise != Promise::ByVal
                    || claims_with(&site.call.attributes, &[Enforcement::Identical]).contains(it)
            })
            && if is_recursion { may_recurse } else { self.frame.calls.len() < MAX_INLINING_DEPTH }
    }

    /// Whether a callee of the target is compiled as the source's of that name is, or else as its caller is.
    fn keeps_header(&self, callee: &Function) -> bool {
        let source = self.world.source.module;
        let namesake = source.find_function(&callee.name).map(|id| source.function(id));
        let model = namesake.filter(|it| !it.is_declaration()).unwrap_or(self.frame.function);
        let fixed = |function: &Function| {
            let mut claims = function.attributes.function.claims().unwrap_or_default();
            claims.retain(|it| {
                it.promise == Promise::Processor
                    || it.promise.enforcement() == Enforcement::Identical
            });
            claims
        };
        callee.gc == model.gc
            && fixed(callee) == fixed(model)
            && namesake.is_none_or(|it| {
                !it.attributes.function.convergent || callee.attributes.function.convergent
            })
    }

    /// A callee's alias scopes are new at each call. That must not hide a clash in another function of the target.
    fn declare_scopes_of(&mut self, callee: FunctionId) {
        let module = self.module;
        let scopes = |id| {
            let all =
                module.function(id).instructions.iter().flat_map(|it| &it.metadata.alias_scopes);
            all.map(|it| it.scope)
        };
        let mut seen = FxHashSet::default();
        if self.side == Side::Target && scopes(callee).next().is_some() {
            let calls_back = |id: FunctionId| {
                module
                    .function(id)
                    .instructions
                    .iter()
                    .any(|it| it.called_function() == Some(callee))
            };
            let recurses = module.with_callees(callee).into_iter().any(calls_back);
            let others = module
                .with_callees(self.world.target.id)
                .into_iter()
                .filter(|&id| recurses || id != callee);
            seen.extend(others.flat_map(scopes));
        }
        scopes(callee).filter(|&it| seen.insert(it)).for_each(|it| self.declare_scope(it, false));
    }

    pub(super) fn inline(&mut self, id: FunctionId, site: &CallSite<'a>) -> Result<Value> {
        let (call_site, line, ty) = (self.site, self.line, &site.instruction.ty);
        let Site::Instruction { id: call, .. } = call_site else {
            unreachable!("a call is an instruction")
        };
        let calls = [&self.frame.calls[..], &[call]].concat();
        if id == self.world.program(self.side).id {
            if self.loops.recursion_bound().is_some_and(|bound| calls.len() > bound as usize) {
                self.cut_off = self.t.or(self.cut_off, self.here());
                return Ok(self.join_returns(Vec::new(), ty));
            } else if calls.len() > MAX_INLINING_DEPTH {
                return Err(self.too_large("the depth of recursion"));
            }
        }
        let plan = Plan::new(Program { module: self.module, id }, self.side, &|first| {
            self.loops.head(&LoopKey { calls: calls.clone(), first })
        })?;
        let callee = self.module.function(id);
        let has_copies = self.t.bool(self.side == Side::Target && callee.linkage.has_copies());
        self.note_about(Caveat::SameCopy, &callee.name, has_copies);
        let first_local = self.memory().locals.len();
        let arguments = self.copy_arguments(site)?;
        let frame = Frame { first_local, ..Frame::new(self.module, id, plan, arguments, calls) };
        let is_invoked = self.is_invoking();
        if is_invoked {
            self.open_handler();
        }
        let choices = |this: &Self| (this.choices.at_sites.len(), this.choices.use_count());
        let (before, entered) = (choices(self), self.here());
        let start = Start::of(self);
        self.declare_scopes_of(id);

        let caller = std::mem::replace(&mut self.frame, frame);
        let registers = std::mem::take(&mut self.state.registers);
        let returns = self.run_body()?;
        let result = self.join_returns(returns, ty);
        self.end_frame(first_local);
        let activity = Activity::since(self, start);
        (self.frame, self.site, self.line, self.state.registers) =
            (caller, call_site, line, registers);

        if is_invoked {
            let returned = self.state.clone();
            self.close_handler(first_local, &returned);
        }
        if choices(self) != before || !result.undefs.is_empty() {
            self.note(Caveat::ChoiceInCallee, Term::TRUE);
        }
        if site.attributes.function.noreturn {
            self.undefined_if(Term::TRUE);
        }
        // These risks are run from the start of the call, whether or not it returns.
        let after = std::mem::replace(&mut self.state.reached, entered);
        let running = std::mem::replace(&mut self.state.running, Term::TRUE);
        activity.risk_promises(self, id, site, &result);
        (self.state.reached, self.state.running) = (after, running);
        let lanes = self.apply_call_flags(site, &site.arguments, result.lanes.clone())?;
        Ok(Value { lanes, ..result })
    }

    /// The arguments as the callee gets them: each `byval` one points to a copy.
    fn copy_arguments(&mut self, site: &CallSite<'a>) -> Result<Vec<Value>> {
        let mut arguments = site.arguments.clone();
        for (argument, attributes) in arguments.iter_mut().zip(&site.attributes.parameters) {
            if let Some(ty) = &attributes.byval {
                let copy =
                    self.copy_argument(site.instruction, argument.lanes[0], ty, attributes)?;
                *argument = Value::scalar(copy);
            }
        }
        Ok(arguments)
    }
}

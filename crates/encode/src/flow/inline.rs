//! Running a callee that the module defines.

use super::turn::LoopKey;
use crate::ledger::tag;
use lockstep_ir::{Function, FunctionId, Intrinsic, LibraryFunction};
use lockstep_model::{Amount, Caveat, Claim, Enforcement, Promise, Side};
use lockstep_term::Term;
use rustc_hash::FxHashSet;

use super::Executor;
use crate::blocks;
use crate::call::CallSite;
use crate::choice::Site;
use crate::claims::claims_with;
use crate::cursor::Frame;
use crate::memory::aliasing::AccessRecord;
use crate::memory::history::Write;
use crate::plan::Plan;
use crate::settings::{Program, Result};
use crate::value::Value;

const MAX_INLINING_DEPTH: usize = 8;

/// When a callee did each kind of thing to what is not its own.
struct Activity {
    reads: Term,
    writes: Term,
    calls: Term,
    /// It read or wrote a stack block.
    uses_stack: Term,
    /// It may have let a pointer out, or looked at an address.
    leaks: bool,
    loops: bool,
    /// It may call `free` or its kin, which leaves no footprint.
    frees: bool,

    /// What it accessed, stored and called. On that it depends whether a promise is kept.
    footprint: Vec<Term>,
}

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
        let writes = self.memory().history.all_writes().count();
        let marks =
            [self.accesses().all.len(), self.events().len(), self.functional_calls().len(), writes];
        self.declare_scopes_of(id);

        let caller = std::mem::replace(&mut self.frame, frame);
        let registers = std::mem::take(&mut self.state.registers);
        let returns = self.run_body()?;
        let result = self.join_returns(returns, ty);
        self.end_frame(first_local);
        let activity = self.activity(marks);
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
        self.risk_callee_promises(id, site, &activity, &result);
        (self.state.reached, self.state.running) = (after, running);
        let is_excluded = self.excludes_an_argument(site, &site.arguments)?;
        let lanes = result.lanes.iter().map(|lane| lane.poison_if(self.t, is_excluded)).collect();
        let lanes = self.apply_result_flags(ty, site.instruction.flags.fast_math, lanes)?;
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

    /// What the current frame has done since the accesses, events, functional calls and writes had these counts.
    fn activity(&self, [accesses, events, functional, writes]: [usize; 4]) -> Activity {
        let (t, view, function) = (self.t, self.view(), self.frame.function);
        let is_own = |block| {
            view.per_block(block, |at, _| t.bool(at >= self.frame.first_local), |_| Term::FALSE)
        };
        let outer = self.accesses().all[accesses..]
            .iter()
            .map(|it| (it, t.and(it.taken, t.not(is_own(it.region.block)))));
        let outer: Vec<_> = outer.collect();
        let calls = self.events()[events..].iter().chain(&self.functional_calls()[functional..]);
        let id =
            self.module.find_function(&function.name).expect("a frame's function is in its module");
        let callees = self.module.with_callees(id).into_iter().map(|id| self.module.function(id));
        let library_calls: Vec<LibraryFunction> = callees
            .flat_map(|function| {
                function
                    .instructions
                    .iter()
                    .filter_map(|it| self.module.library_function(function, it))
            })
            .collect();
        let leaks = |instruction: &lockstep_ir::Instruction| {
            use lockstep_ir::Opcode::{Call, GetElementPtr, Load, Phi, Select, Store};
            let is_pointer = |operand: &lockstep_ir::Operand| {
                operand.ty.lane_types().iter().any(|it| it.address_space().is_some())
            };
            match &instruction.opcode {
                Load(access) | Store(access) if access.volatile => true,
                Load(_) | GetElementPtr { .. } | Phi { .. } | Select => false,
                Store(_) => is_pointer(&instruction.operands[0]),
                Call(call)
                    if matches!(
                        call.intrinsic,
                        Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd | Intrinsic::Memset)
                    ) =>
                {
                    false
                }
                Call(_) => instruction.arguments().iter().any(is_pointer),
                _ => instruction.operands.iter().any(is_pointer),
            }
        };
        let mut footprint = Vec::new();
        for (AccessRecord { region, based_on, .. }, taken) in &outer {
            footprint.extend([*taken, region.block, region.offset, region.size, *based_on]);
        }
        for call in calls.clone() {
            footprint.extend([call.taken, call.key]);
            footprint.extend(call.arguments.iter().flat_map(|it| it.terms()));
        }
        for (_, write) in self.memory().history.all_writes().skip(writes) {
            if let Write::Bytes(_, bytes) = write {
                footprint.extend(bytes.iter().flat_map(|it| [it.word, it.provenance, it.based_on]));
            }
        }
        let is_constant =
            |block| t.and(t.not(blocks::is_local(t, block)), view.is_read_only(block));
        Activity {
            reads: t.or_all(
                outer
                    .iter()
                    .filter(|it| !it.0.writes)
                    .map(|it| t.and(it.1, t.not(is_constant(it.0.region.block)))),
            ),
            writes: t.or_all(outer.iter().filter(|it| it.0.writes).map(|it| it.1)),
            calls: t.or(t.bool(!library_calls.is_empty()), t.or_all(calls.map(|call| call.taken))),
            uses_stack: t
                .or_all(outer.iter().map(|it| t.and(it.1, view.is_on_stack(it.0.region.block)))),
            leaks: function.instructions.iter().any(leaks),
            frees: library_calls.iter().any(|it| {
                matches!(
                    it,
                    LibraryFunction::Free
                        | LibraryFunction::Delete { .. }
                        | LibraryFunction::Realloc
                )
            }),
            footprint,
            loops: self
                .frame
                .plan
                .parts
                .iter()
                .any(|part| matches!(part, lockstep_ir::Part::Region(_)))
                || function.instructions.iter().any(|it| {
                    it.called_function()
                        .is_some_and(|id| !self.module.function(id).is_declaration())
                }),
        }
    }

    /// A callee's promises are not enforced inside it. One that its activity could have broken is a risk, which the
    /// source shares if it makes the same call of the same function.
    fn risk_callee_promises(
        &mut self,
        id: FunctionId,
        site: &CallSite,
        activity: &Activity,
        result: &Value,
    ) {
        use Promise::*;
        let (t, callee) = (self.t, self.module.function(id));
        let mut claims =
            claims_with(&site.attributes, &[Enforcement::Checked, Enforcement::Matched]);
        // The callee's own frame enforces these only of its own calls.
        let at_site = &site.attributes.function;
        let whole = [
            (Tail, site.is_tail_call()),
            (WillReturn, at_site.willreturn),
            (MustProgress, site.call.attributes.function.mustprogress),
            (NoUnwind, at_site.nounwind),
        ];
        claims.extend(whole.into_iter().filter(|it| it.1).map(|it| (0, Claim::whole(it.0))));
        let metadata = &site.instruction.metadata;
        if metadata.tbaa.is_some()
            || !metadata.alias_scopes.is_empty()
            || !metadata.noalias_scopes.is_empty()
        {
            claims.push((
                0,
                Claim { promise: AliasScopes, amount: Amount::Text(format!("{metadata:?}")) },
            ));
        }
        let lanes = site.arguments.iter().flat_map(|value| &value.lanes);
        let name =
            self.world.effects.uninterpreted(&format!("callee {}", callee.name), &[t.zero(1)], 32);
        let is_own = self.side == Side::Source
            || !callee.linkage.is_local()
            || self.world.is_unchanged(&callee.name);
        let subject: Vec<Term> =
            [name, t.bool(is_own)].into_iter().chain(lanes.map(|lane| lane.bits)).collect();
        self.carry_metadata(&subject, Term::TRUE);
        let Activity { reads, writes, calls, uses_stack, leaks, loops, ref footprint, .. } =
            *activity;
        let is_caught = self.is_invoking() || self.has_handler();
        let number = self.ledger.number_call(t, site.instruction);
        let has_copies = site.attributes.parameters.iter().any(|it| it.byval.is_some());
        let of_every_call =
            claims_with(&callee.attributes, &[Enforcement::Checked, Enforcement::Matched]);
        for (slot, claim) in claims {
            let is_at_risk = match (claim.promise, &claim.amount) {
                // A `byval` copy is the caller's memory.
                (Memory | Access, _) if has_copies => Term::TRUE,
                (Memory | Access, &Amount::Excludes(bits)) => {
                    const READS: u64 = 0b0100_0001;
                    let of = |mask: u64, happens| t.and(t.bool(bits & mask != 0), happens);
                    t.or_all([calls, of(READS, reads), of(READS << 1, writes)])
                }
                (Processor, _) => Term::FALSE,

                (NoFree | NoFreeParameter | NoSync | NoCallback | NoUnwind, _) => calls,
                (NoRecurse | WillReturn | MustProgress, _) => t.or(calls, t.bool(loops)),
                (Tail, _) => t.or(
                    uses_stack,
                    t.and(calls, t.bool(self.memory().locals.iter().any(|it| !it.on_heap))),
                ),
                (Captures, _) => t.bool(leaks),
                (Returned, _) => t.bool(site.arguments[slot - 2].lanes != result.lanes),
                (AliasScopes, _) => t.or_all([calls, writes, reads]),
                (NoAlias | DeadOnReturn, _) if slot != 1 => t.or(calls, writes),
                (DeadOnUnwind, _) => calls,
                _ => Term::TRUE,
            };
            if is_at_risk != Term::FALSE {
                self.note_about(Caveat::AttributeInPart, claim.promise, is_at_risk);
                self.note(Caveat::CalleesAgree, t.bool(!callee.linkage.is_local()));
                let is_general = of_every_call.iter().any(|it| it.0 == slot && it.1.covers(&claim));
                let which = [tag(t, slot), if is_general { tag(t, 0) } else { number }];
                let details: Vec<Term> = match claim.promise {
                    // The caller may go on to read what is left undefined, so the source's like call vouches for nothing.
                    DeadOnReturn | Initializes => vec![tag(t, self.side as usize)],
                    NoFree | NoFreeParameter if activity.frees => vec![tag(t, self.side as usize)],
                    NoAlias if slot > 1 => {
                        // Through two parameters that point into one object, the footprints look alike.
                        let block = |it: &Value| {
                            it.lanes.first().and_then(|it| it.origin).map(|it| it.block)
                        };
                        let others = site
                            .arguments
                            .iter()
                            .enumerate()
                            .filter(|it| it.0 != slot - 2)
                            .filter_map(|it| block(it.1));
                        let is_shared = t.or_all(others.filter_map(|it| {
                            Some(blocks::same(t, it, block(&site.arguments[slot - 2])?))
                        }));
                        [&[t.and(t.bool(self.side == Side::Target), is_shared)], &footprint[..]]
                            .concat()
                    }
                    DeadOnUnwind if is_caught => vec![tag(t, self.side as usize)],
                    _ => result
                        .lanes
                        .iter()
                        .flat_map(|it| it.terms())
                        .chain(footprint.iter().copied())
                        .collect(),
                };
                self.note_about(
                    Caveat::KeptPromise,
                    AliasScopes,
                    t.bool(claim.promise == AliasScopes),
                );
                self.may_break(claim, &[&which, &subject[..], &details].concat(), is_at_risk);
            }
        }
    }
}

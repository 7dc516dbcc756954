//! Calls of intrinsics.

use std::sync::Arc;

use crate::claims::claims_with;
use crate::ledger::tag;
use lockstep_ir::{
    Bundle, FunctionAttributes, Instruction, Intrinsic, MemoryEffects, Metadata, MetadataId,
    ModRef, Module, Type,
};
use lockstep_model::{Caveat, Claim, Enforcement, Promise};
use lockstep_term::Term;

use super::{CallSite, Caller};
use crate::blocks::{self, NULL, WILDCARD};
use crate::choice::{ChoiceKind, Position};
use crate::settings::Result;
use crate::value::{Lane, Value};

pub(crate) fn declared_scope(module: &Module, instruction: &Instruction) -> Option<MetadataId> {
    let lockstep_ir::Value::Metadata(list) = &instruction.operands[0].value else { return None };
    let Metadata::Node(list) = **list else { return None };
    match module.node(list).members[..] {
        [(_, Metadata::Node(scope))] => Some(scope),
        _ => None,
    }
}

impl<'a> Caller<'_, 'a> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, site: &CallSite<'a>) -> Result<Value> {
        use Intrinsic::*;
        let (instruction, arguments) = (site.instruction, &site.arguments[..]);
        let name = instruction
            .called_function()
            .map_or("an intrinsic", |id| &self.module.function(id).name);
        if site.attributes.parameters.iter().any(|it| it.byval.is_some()) {
            return Err(self.unsupported(format!("`byval` on an argument of `{name}`")));
        }
        let is_set = |position: usize| instruction.operands[position].as_u64() == Some(1);
        if matches!(intrinsic, Trap | UbsanTrap | DebugTrap | SideEffect | VaStart | VaCopy | VaEnd)
        {
            self.match_promises_of_site(site, intrinsic);
        }
        match intrinsic {
            Memcpy | MemcpyInline | Memmove | Memset | MemsetInline => {
                self.require_access(site, name)?;
                if matches!(intrinsic, Memset | MemsetInline) {
                    self.fill(instruction, arguments)?;
                } else {
                    self.copy(instruction, arguments, intrinsic == Memmove)?;
                }
            }
            MemcpyAtomic | MemmoveAtomic | MemsetAtomic => {
                self.require_access(site, name)?;
                let (t, size) = (self.t, self.size_argument(arguments, 2)?);
                let element = t.zext(arguments[3].lanes[0].bits, t.width(size));
                self.undefined_if(t.not(t.is_zero(t.urem(size, element))));
                if intrinsic == MemsetAtomic {
                    self.fill(instruction, arguments)?;
                } else {
                    self.copy(instruction, arguments, intrinsic == MemmoveAtomic)?;
                }
            }
            _ if let Some(constrained) = instruction.constrained() => {
                let values = self.use_arguments(site)?;
                let lanes = self.constrained_arithmetic(constrained, instruction, &values[..2])?;
                return Ok(Value::derived(lanes, &values));
            }
            InvariantStart => {
                let (size, pointer) = (instruction.operands[0].as_u64(), arguments[1].lanes[0]);
                let mut subject = vec![arguments[0].lanes[0].bits, pointer.bits];
                subject.extend(self.invariant_contents(pointer, size.unwrap_or(u64::MAX))?);
                self.risk(Caveat::InvariantStart, &subject, Term::TRUE);
                self.note_about(Caveat::KeptPromise, "`llvm.invariant.start`", Term::TRUE);
                self.doubt_source(Promise::Invariant, Term::TRUE);
                if let (Some(size), false) = (size, self.result_is_used()) {
                    self.start_invariant(pointer, size)?;
                }
                return Ok(Value::scalar(self.zero_lane(&instruction.ty)));
            }
            MaskedLoad | MaskedStore | MaskedGather | MaskedScatter => {
                let address = usize::from(matches!(intrinsic, MaskedStore | MaskedScatter));
                let align = site.attributes.parameters[address].align.unwrap_or(1);
                let value = self.masked_access(intrinsic, instruction, arguments, align)?;
                // The Language Reference does not say whether a lane that is not passed on counts.
                let counted =
                    if self.side == lockstep_model::Side::Target { arguments } else { &[] };
                let lanes = self.apply_call_flags(site, counted, value.lanes.clone())?;
                return Ok(Value { lanes, ..value });
            }
            LifetimeStart | LifetimeEnd => {
                self.match_alias_tags(site, &[]);
                self.mark_lifetime(arguments[0].lanes[0], intrinsic == LifetimeStart)?
            }
            Assume => {
                let holds =
                    self.require_defined(&arguments[0], Position::Operand(0), Term::TRUE)?[0].bits;
                self.require(self.t.bit(holds, 0));
                site.call.bundles.iter().try_for_each(|bundle| self.assume_bundle(site, bundle))?;
            }
            SideEffect if site.attributes.function.memory == MemoryEffects::all(ModRef::NONE) => {}
            Trap | UbsanTrap | DebugTrap | SideEffect => {
                if site.attributes.function.memory == MemoryEffects::all(ModRef::NONE) {
                    return Err(self.unsupported(format!("`{name}` marked as having no effect")));
                }
                let memory = match intrinsic {
                    // A debugger or a signal handler may look at anything, and change it.
                    DebugTrap => site.attributes.function.memory,
                    _ => MemoryEffects {
                        inaccessible: ModRef::READ_WRITE,
                        ..MemoryEffects::all(ModRef::NONE)
                    },
                };
                let noreturn = matches!(intrinsic, Trap | UbsanTrap);
                return self.call_with_effects(
                    site,
                    FunctionAttributes { memory, noreturn, nounwind: true, ..Default::default() },
                );
            }
            VaStart | VaCopy | VaEnd if self.has_private_lists() => {
                self.change_list(intrinsic, instruction, arguments)?
            }
            VaStart | VaCopy | VaEnd => {
                self.note(Caveat::VariableArguments, Term::TRUE);
                let memory = MemoryEffects {
                    argument: if intrinsic == VaStart { ModRef::WRITE } else { ModRef::READ_WRITE },
                    ..MemoryEffects::all(ModRef::NONE)
                };
                return self.call_with_effects(
                    site,
                    FunctionAttributes {
                        memory,
                        nofree: true,
                        nounwind: true,
                        willreturn: true,
                        ..Default::default()
                    },
                );
            }
            DoNothing | Prefetch => {}
            NoAliasScopeDecl if let Some(scope) = declared_scope(self.module, instruction) => {
                self.declare_scope(scope, false)
            }
            ThreadLocalAddress => return Ok(arguments[0].clone()),
            LaunderInvariantGroup | StripInvariantGroup => {
                let is_used = self.result_is_used();
                self.ledger.launders += usize::from(is_used);
                let is_used = self.t.bool(is_used);
                self.note(Caveat::Laundered, is_used);
                return Ok(arguments[0].clone());
            }
            StackSave => return Ok(Value::scalar(self.save_stack())),
            StackRestore => self.restore_stack(&arguments[0])?,
            IsConstant => return Ok(Value::scalar(Lane::defined(self.is_constant(site)))),
            ObjectSize => return self.object_size(site, is_set(1), is_set(2)),
            _ => return self.computed_intrinsic(intrinsic, site, name),
        }
        Ok(Value::default())
    }

    pub(super) fn computed_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        site: &CallSite<'a>,
        name: &str,
    ) -> Result<Value> {
        let takes_metadata =
            site.instruction.arguments().iter().any(|operand| operand.ty == Type::Metadata);
        if intrinsic != Intrinsic::Other && !takes_metadata {
            let values = self.use_arguments(site)?;
            if let Some(lanes) = self.pure_intrinsic(intrinsic, site.instruction, &values)? {
                return Ok(Value::derived(lanes, &values));
            }
        }
        // One that is declared to be a function of its arguments is at least that.
        let function = &site.attributes.function;
        if function.memory != MemoryEffects::all(ModRef::NONE)
            || function.convergent
            || takes_metadata
            || name.starts_with("llvm.vscale")
        {
            return Err(self.unsupported(format!("the intrinsic `{name}`")));
        }
        self.note_about(Caveat::UnknownIntrinsic, name, Term::TRUE);
        self.unknown_call(site)
    }

    /// For an intrinsic whose effects are fixed here, whatever the call itself promises of them.
    fn match_promises_of_site(&mut self, site: &CallSite, intrinsic: Intrinsic) {
        let never_returns = matches!(intrinsic, Intrinsic::Trap | Intrinsic::UbsanTrap);
        let may_stay = never_returns || intrinsic == Intrinsic::DebugTrap;
        let lanes = site.arguments.iter().flat_map(|it| &it.lanes).map(|it| it.bits);
        let subject: Vec<Term> = lanes.chain([self.state.events]).collect();
        let promised = &site.attributes.function;
        let endings = [
            (Promise::WillReturn, promised.willreturn && may_stay),
            (Promise::NoReturn, promised.noreturn && !never_returns),
        ];
        let endings = endings.into_iter().filter(|it| it.1).map(|it| (0, Claim::whole(it.0)));
        let made =
            claims_with(&site.call.attributes, &[Enforcement::Checked, Enforcement::Matched]);
        for (slot, claim) in made.into_iter().chain(endings) {
            self.doubt_source(claim.promise, Term::TRUE);
            let subject = [&[tag(self.t, slot)], &subject[..]].concat();
            self.may_break(claim, &subject, Term::TRUE);
        }
    }

    /// Runs the call as an unknown one with these attributes, whatever it is declared with.
    pub(super) fn call_with_effects(
        &mut self,
        site: &CallSite<'a>,
        function: FunctionAttributes,
    ) -> Result<Value> {
        let attributes =
            lockstep_ir::CallAttributes { function: Arc::new(function), ..site.attributes.clone() };
        self.unknown_call(&CallSite { attributes, arguments: site.arguments.clone(), ..*site })
    }

    /// Checks a call that writes through its first argument against its own attributes.
    pub(super) fn require_access(&self, site: &CallSite, name: &str) -> Result<()> {
        if !site.attributes.function.memory.argument.write
            || !site.attributes.parameters[0].access.write
        {
            return Err(self.unsupported(format!("`{name}` marked as not writing")));
        }
        Ok(())
    }

    fn require(&mut self, holds: Term) {
        let t = self.t;
        self.assumption_fails = t.or(self.assumption_fails, t.and(self.here(), t.not(holds)));
        self.undefined_if(t.not(holds));
    }

    fn assume_bundle(&mut self, site: &CallSite, bundle: &Bundle) -> Result<()> {
        let (t, width) = (self.t, self.world.blocks.pointer_bits);
        if bundle.tag == "ignore" || bundle.tag == "cold" {
            return Ok(());
        }
        let mut operands = Vec::new();
        for position in bundle.operands.clone() {
            let value = self.definition(&site.instruction.operands[position])?;
            operands.extend(self.require_defined(
                &value,
                Position::Operand(position as u32),
                Term::TRUE,
            )?);
        }
        let number = |lane: &Lane| blocks::saturated(t, lane.bits, width);
        let holds = match (bundle.tag.as_str(), &operands[..]) {
            ("noundef", _) => Term::TRUE,
            ("nonnull", [pointer]) => {
                let ty = &site.instruction.operands[bundle.operands.start].ty;
                t.not(t.is_zero(self.address_of(*pointer, ty).bits))
            }
            ("align", [pointer, align, offset @ ..]) if offset.len() < 2 => {
                let address = offset.iter().fold(number(pointer), |address, offset| {
                    t.sub(address, t.sext(offset.bits, width))
                });
                let is_power = t.eq(t.popcount(number(align)), t.bv(width, 1));
                // The pointer must then be null, and the LangRef leaves open whether the offset counts.
                if is_power != Term::TRUE && address != number(pointer) {
                    return Err(
                        self.unsupported("an offset from an alignment that may be no power of two")
                    );
                }
                t.is_zero(t.ite(
                    is_power,
                    t.bv_and(address, t.sub(number(align), t.bv(width, 1))),
                    address,
                ))
            }
            ("dereferenceable", [pointer, size]) if pointer.origin.is_some() => {
                t.or(t.is_zero(size.bits), self.is_dereferenceable(*pointer, number(size)))
            }
            ("separate_storage", [a, b]) if a.origin.is_some() && b.origin.is_some() => {
                let same = blocks::same(t, a.place().block, b.place().block);
                let is_wild = t.or_all([a, b].map(|it| blocks::is(t, it.place().block, WILDCARD)));
                self.doubt_source(Promise::Assumption, is_wild);
                self.risk(Caveat::SeparateInteger, &[a.bits, b.bits], is_wild);
                t.or_all([
                    t.not(same),
                    blocks::is(t, a.place().block, WILDCARD),
                    blocks::is(t, a.place().block, NULL),
                ])
            }
            (tag, _) => return Err(self.unsupported(format!("the assumption \"{tag}\""))),
        };
        self.require(holds);
        Ok(())
    }

    fn is_constant(&mut self, site: &CallSite) -> Term {
        if site.instruction.operands[0].is_manifest() {
            return self.t.bv(1, 1);
        }
        let subject = site.arguments[0].lanes.first().map_or(Term::TRUE, |lane| lane.bits);
        self.choose(ChoiceKind::Result, 0, 1, subject, |choice| choice)
    }

    /// Any true bound on the bytes that are left in the object.
    fn object_size(
        &mut self,
        site: &CallSite,
        is_minimum: bool,
        null_is_unknown: bool,
    ) -> Result<Value> {
        let (t, width) = (self.t, self.world.width(&site.instruction.ty));
        let pointer = self.look(&site.arguments[0], Position::Operand(0), false)?.lanes[0];
        let place = self.view().resolve(&self.state.memory, pointer);
        self.note(Caveat::ObjectSize, Term::TRUE);
        let size = self.view().size(place.block);
        let wide = width.max(t.width(size));
        let left = t.zext(
            t.ite(
                t.ule(place.offset, size),
                t.sub(size, place.offset),
                self.world.blocks.offset(0),
            ),
            wide,
        );
        let is_unknown = t.and(t.bool(null_is_unknown), t.is_zero(pointer.bits));
        let bits = self.choose(ChoiceKind::Result, 0, width, pointer.bits, |choice| {
            let is_bound = if is_minimum {
                t.ule(t.zext(choice, wide), left)
            } else {
                t.uge(t.zext(choice, wide), left)
            };
            t.ite(
                t.and(is_bound, t.not(is_unknown)),
                choice,
                if is_minimum { t.zero(width) } else { t.ones(width) },
            )
        });
        Ok(Value::scalar(Lane::new(bits, pointer.poison)))
    }
}

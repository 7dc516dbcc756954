//! Entering and leaving the function that is checked, and what its own attributes demand there.

use lockstep_ir::{
    self as ir, CaptureSet, Instruction, Type, ValueAttributes, is_c_library_name,
    is_harmless_metadata,
};
use lockstep_model::{Amount, Caveat, Claim, Enforcement, Promise};
use lockstep_term::Term;

use crate::call::attributes::Constraints;
use crate::call::promises::claims_with;
use crate::choice::Position;
use crate::executor::Executor;
use crate::flow::state::Edge;
use crate::memory::blocks::{self, BASED_ON_UNKNOWN};
use crate::memory::bytes::Byte;
use crate::memory::history::{Region, Write};
use crate::memory::locals::Maker;
use crate::memory::{Local, Snapshot, based_on, flag};
use crate::run::Exit;
use crate::settings::Result;
use crate::value::{BASED_ON_BITS, Lane, Origin, Value};

impl Executor<'_, '_> {
    pub fn enter(&mut self) -> Result<()> {
        let (t, function) = (self.t, self.frame.function);
        self.require_type(&function.ty.result)?;
        self.require_known_attributes(&function.attributes)?;
        self.require_plain_header()?;
        let attributes = &function.attributes;
        for (slot, claim) in claims_with(attributes, &[Enforcement::Matched]) {
            self.may_break(claim, &[self.tag(slot)], Term::TRUE);
        }
        if is_c_library_name(&function.name)
            && *attributes != self.world.source.function().attributes
        {
            self.note(Caveat::LibraryAttributes, Term::TRUE);
        }
        let stays_convergent = !self.world.source.function().attributes.function.convergent
            || attributes.function.convergent;
        let calls_convergent = || {
            function.instructions.iter().any(|it| {
                it.opcode.call().is_some() && self.module.call_attributes(it).function.convergent
            })
        };
        if !stays_convergent && calls_convergent() {
            return Err(self.unsupported(
                "dropping `convergent` from a function that makes a convergent call",
            ));
        }
        self.initialise_constants();
        for (position, input) in self.world.arguments.iter().enumerate() {
            let (ty, attributes) =
                (&function.parameters[position].ty, &attributes.parameters[position]);
            let mut value = self.input_value(input, position as u32);
            if let (Type::Ptr(_), Some(tag)) = (ty, based_on(position)) {
                value.lanes[0].origin =
                    Some(Origin { based_on: t.bv(BASED_ON_BITS, tag), ..value.lanes[0].place() });
            } else {
                let untracked = t.bv(BASED_ON_BITS, BASED_ON_UNKNOWN);
                value
                    .lanes
                    .iter_mut()
                    .filter_map(|lane| lane.origin.as_mut())
                    .for_each(|origin| origin.based_on = untracked);
            }
            let mut constraints = Constraints::of_attributes(attributes, self.layout());
            // The alignment of a `byval` parameter is that of the copy.
            constraints.align = constraints.align.filter(|_| attributes.byval.is_none());
            let value =
                self.constrain(value, ty, &constraints, Position::Operand(position as u32))?;
            let value = match &attributes.byval {
                Some(ty) => {
                    Value::scalar(self.copy_parameter(position, value.lanes[0], ty, attributes)?)
                }
                None => value,
            };
            if let Type::Ptr(_) = ty {
                self.prepare_pointee(position, value.lanes[0], &constraints);
            }
            self.outermost_arguments
                .push(value.lanes.first().copied().unwrap_or(Lane::defined(Term::TRUE)));
            self.frame.arguments.push(value);
        }
        Ok(())
    }

    /// Stops at what runs before the function, or is attached to it.
    fn require_plain_header(&self) -> Result<()> {
        let own = self.frame.function;
        if own.prefix.is_some() || own.prologue.is_some() {
            return Err(self.unsupported("`prefix` or `prologue` data"));
        }
        match own.attachments.iter().find(|attachment| !is_harmless_metadata(&attachment.name)) {
            Some(attachment) => Err(self.unsupported(format!("`!{}` metadata", attachment.name))),
            None => Ok(()),
        }
    }

    fn copy_parameter(
        &mut self,
        position: usize,
        original: Lane,
        ty: &Type,
        attributes: &ValueAttributes,
    ) -> Result<Lane> {
        let size = self.world.blocks.offset(self.layout().store_size(ty).unwrap_or(0));
        let align = attributes.align.unwrap_or_else(|| self.layout().abi_align(ty));
        let copy =
            self.allocate(Maker::Parameter(position as u32), size, align, false, Term::TRUE)?;
        let from = original.place();
        self.write(
            Write::Copy {
                to: self.whole_block(copy.place().block),
                from: Region::new(from.block, from.offset, size),
            },
            Term::TRUE,
        );
        Ok(Lane { origin: Some(Origin { based_on: from.based_on, ..copy.place() }), ..copy })
    }

    /// Applies `writable` and `initializes`.
    fn prepare_pointee(&mut self, position: usize, pointer: Lane, constraints: &Constraints) {
        let (t, attributes) = (self.t, self.parameter_attributes(position));
        if attributes.writable
            && constraints.dereferenceable.max(constraints.dereferenceable_or_null) > 0
        {
            self.undefined_if(t.and(
                t.not(t.is_zero(pointer.bits)),
                self.view().is_read_only(pointer.place().block),
            ));
        }
        if attributes.dead_bytes > 0 {
            let amount = Amount::Number(attributes.dead_bytes);
            self.doubt_source(Promise::DeadOnReturn, Term::TRUE);
            self.may_break(
                Claim { promise: Promise::DeadOnReturn, amount },
                &[self.tag(position)],
                Term::TRUE,
            );
        }
        for region in self.initialised_regions(position, pointer) {
            self.note_about(Caveat::AttributeInPart, Promise::Initializes, Term::TRUE);
            self.write(Write::Unwritten(region), t.not(pointer.poison));
        }
    }

    /// The bytes that a parameter's `initializes` names.
    pub fn initialised_regions(&self, position: usize, pointer: Lane) -> Vec<Region> {
        let region = |&(start, end): &(i64, i64)| {
            let place = self.advance_by(pointer, start.into()).place();
            let size = self.world.blocks.offset(end.abs_diff(start));
            Region { via: Some(place.based_on), ..Region::new(place.block, place.offset, size) }
        };
        self.parameter_attributes(position).initializes.iter().map(region).collect()
    }

    /// Runs a `ret`, and gives two looks at its value.
    pub fn return_from_function(&mut self, instruction: &Instruction) -> Result<Vec<Value>> {
        let (t, function) = (self.t, self.frame.function);
        self.undefined_if(t.bool(function.attributes.function.noreturn));
        self.pop_stack(0);
        self.spread_at_exit();
        self.forbid_stored_captures();
        self.poison_dead_memory(|attributes| attributes.dead_on_return);
        let Some(operand) = instruction.operands.first() else { return Ok(Vec::new()) };
        let value = self.definition(operand)?;
        let value = self.constrain(
            value,
            &operand.ty,
            &Constraints::of_attributes(&function.attributes.result, self.layout()),
            Position::Operand(0),
        )?;
        let looks = vec![
            self.look(&value, Position::Operand(0), false)?,
            self.look(&value, Position::Operand(0), true)?,
        ];
        for (position, attributes) in function.attributes.parameters.iter().enumerate() {
            let lanes = looks[0].lanes.iter();
            if attributes.captures.result == CaptureSet::NONE {
                let returns_it = lanes.clone().filter_map(|lane| {
                    Some(t.and(t.not(lane.poison), self.is_based_on(lane.origin?, position)))
                });
                self.undefined_if(t.or_all(returns_it));
            }
            if attributes.returned && operand.value != ir::Value::Argument(position as u32) {
                self.note_about(Caveat::AttributeInPart, Promise::Returned, Term::TRUE);
                let input = &self.world.arguments[position];
                let comparable =
                    lanes.zip(&input.lanes).filter(|(a, b)| t.sort(a.bits) == t.sort(b.bits));
                let differs = comparable.map(|(a, b)| {
                    t.and_all([t.not(a.poison), t.not(b.poison), t.ne(a.bits, b.bits)])
                });
                // The caller may use the argument in place of the result, so that must be no less defined.
                let is_worse = looks[0].lanes.iter().zip(&input.lanes).map(|(a, b)| {
                    let blocks =
                        a.origin.zip(b.origin).map_or(Term::FALSE, |(a, b)| t.ne(a.block, b.block));
                    let is_unlike = t.bool(operand.ty != function.parameters[position].ty);
                    t.and(t.not(a.poison), t.or_all([b.poison, input.is_undef, blocks, is_unlike]))
                });
                let is_worse = t.or_all(is_worse);
                if self.frame.arguments[position].lanes != looks[0].lanes {
                    self.may_break(
                        Claim::whole(Promise::Returned),
                        &[self.tag(position)],
                        is_worse,
                    );
                }
                self.undefined_if(t.and(t.not(input.is_undef), t.or_all(differs)));
            }
        }
        for &lane in &looks[0].lanes {
            if let Some(origin) = lane.origin.filter(|_| function.attributes.result.noalias) {
                let (view, now) = (self.view(), &self.state.memory);
                let is_new =
                    |at, local: &Local| t.and(t.bool(local.on_heap), t.not(flag(&now.escaped, at)));
                let is_new = view.per_block(origin.block, is_new, |_| t.is_zero(lane.bits));
                self.may_break(
                    Claim::whole(Promise::NoAlias),
                    &[],
                    t.not(t.or(lane.poison, is_new)),
                );
            }
            self.escape_by_return(lane);
        }
        self.spread_at_exit();
        self.risk_outliving_allocations();
        Ok(looks)
    }

    /// A new block that the caller gets shows that the allocator's own memory was written.
    fn risk_outliving_allocations(&mut self) {
        let (t, now) = (self.t, &self.state.memory);
        let excluded = self.frame.function.attributes.function.memory.inaccessible.excluded();
        let locals = self.run.memory.locals.iter().enumerate().filter(|(_, local)| local.on_heap);
        let outlives =
            t.or_all(locals.map(|(at, _)| t.and(flag(&now.alive, at), flag(&now.escaped, at))));
        let amount = Amount::Excludes(excluded << 2);
        self.may_break(Claim { promise: Promise::Memory, amount }, &[], outlives);
    }

    /// A pointer that is left in the caller's memory has been captured.
    fn forbid_stored_captures(&mut self) {
        let (t, view, now) = (self.t, self.view(), &self.state.memory);
        let forbidden: Vec<Term> = (0..self.world.arguments.len())
            .filter(|&position| {
                self.parameter_attributes(position).captures.other == CaptureSet::NONE
            })
            .filter_map(|position| Some(t.bv(BASED_ON_BITS, based_on(position)?)))
            .collect();
        let is_forbidden =
            |byte: &Byte| t.or_all(forbidden.iter().map(|&tag| t.eq(byte.based_on, tag)));
        let mut captured = Vec::new();
        for (taken, write) in self.run.memory.history.writes(Default::default(), now.contents) {
            let Write::Bytes(region, bytes) = write else { continue };
            if bytes.first().is_some_and(|byte| is_forbidden(byte) != Term::FALSE) {
                let left = view.read(now.contents, region.spot(t, 0));
                let outlives = t.and(
                    t.not(blocks::is_local(t, region.block)),
                    view.is_alive(now, region.block),
                );
                captured.push(t.and_all([
                    taken,
                    outlives,
                    t.not(left.poison),
                    t.not(left.uninitialised),
                    is_forbidden(&left),
                ]));
            }
        }
        self.undefined_if(t.or_all(captured));
    }

    /// Makes poison of what was written through the parameters whose memory the caller will not read.
    fn poison_dead_memory(&mut self, is_dead: impl Fn(&ValueAttributes) -> bool) {
        let t = self.t;
        let dead: Vec<usize> = (0..self.world.arguments.len())
            .filter(|&position| is_dead(self.parameter_attributes(position)))
            .collect();
        let writes =
            self.run.accesses.all.iter().filter(|access| access.writes && !dead.is_empty()).map(
                |access| {
                    let origin = Origin {
                        block: access.region.block,
                        offset: access.region.offset,
                        based_on: access.based_on,
                    };
                    (
                        access.region,
                        t.and(
                            access.taken,
                            t.or_all(
                                dead.iter().map(|&position| self.is_based_on(origin, position)),
                            ),
                        ),
                    )
                },
            );
        // The source's caller does not depend on any of the object.
        let whole = dead.iter().filter(|_| self.side == lockstep_model::Side::Source).filter_map(
            |&position| {
                let pointer = self.outermost_arguments[position];
                let block = pointer.origin?.block;
                Some((
                    self.whole_block(block),
                    t.not(t.or(pointer.poison, self.view().is_read_only(block))),
                ))
            },
        );
        for (region, condition) in writes.chain(whole).collect::<Vec<_>>() {
            self.write(Write::Fill(region, Byte::poison(t)), condition);
        }
    }

    pub fn leave(&mut self, returns: Vec<Edge>) {
        self.site = crate::Site::Entry;
        if let Some(edge) = Edge::join(self.t, &mut self.run.memory.history, returns) {
            self.state = edge.state;
            self.stop_if(Term::TRUE);
            self.run.returned = Some(Exit {
                taken: self.here(),
                memory: self.state.memory.clone(),
                exception: Vec::new(),
            });
            let mut looks = edge.values.into_iter().map(|value| value.lanes);
            (self.run.result, self.run.result_again) =
                (looks.next().unwrap_or_default(), looks.next().unwrap_or_default());
        }
        self.find_twins();
    }

    /// Notes that the run has no more events if `condition` holds.
    pub fn stop_if(&mut self, condition: Term) {
        if self.world.settings.shadows
            && self.current().is_some_and(|it| it.opcode.call().is_some())
        {
            self.run.has_stopped =
                self.t.or(self.run.has_stopped, self.t.and(self.here(), condition));
        }
        self.run.event_count =
            self.t.ite(self.t.and(self.here(), condition), self.state.events, self.run.event_count);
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
        self.run.unwound = Some(match self.run.unwound.take() {
            Some(earlier) => Exit {
                taken: t.or(earlier.taken, exit.taken),
                exception: (earlier.exception.iter().zip(exit.exception))
                    .map(|(&a, b)| Lane::select(t, earlier.taken, a, b))
                    .collect(),
                memory: Snapshot::select(
                    t,
                    &mut self.run.memory.history,
                    earlier.taken,
                    &earlier.memory,
                    &exit.memory,
                ),
            },
            None => exit,
        });
    }
}

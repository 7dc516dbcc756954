//! Entering and leaving the function that is checked, and what its own attributes demand there.

use lockstep_ir::{
    self as ir, CaptureSet, Instruction, Type, ValueAttributes, is_c_library_name,
    is_harmless_metadata,
};
use lockstep_term::Term;

use crate::call::attributes::Constraints;
use crate::choice::Position;
use crate::executor::Executor;
use crate::flow::state::Edge;
use crate::memory::blocks::{self, BASED_ON_UNKNOWN};
use crate::memory::bytes::Byte;
use crate::memory::history::{Region, Write};
use crate::memory::locals::Maker;
use crate::memory::{Snapshot, based_on};
use crate::run::Exit;
use crate::settings::{Result, Side};
use crate::value::{BASED_ON_BITS, Lane, Origin, Value};

impl Executor<'_, '_> {
    pub fn enter(&mut self) -> Result<()> {
        let (t, function) = (self.t, self.frame.function);
        self.require_type(&function.ty.result)?;
        self.require_known_attributes(&function.attributes)?;
        self.require_same_interface()?;
        let attributes = &function.attributes;
        let unchecked = [
            ("`speculatable`", attributes.function.speculatable),
            (
                "`allockind` or `allocsize`",
                attributes.function.allockind != Default::default()
                    || attributes.function.allocsize.is_some(),
            ),
            ("`noalias` on the result", attributes.result.noalias),
        ];
        for (promise, _) in unchecked.into_iter().filter(|&(_, is_made)| is_made) {
            self.silent_risk(promise, None, Term::TRUE);
        }
        if is_c_library_name(&function.name)
            && *attributes != self.world.source.function().attributes
        {
            self.doubt("the attributes of a function that has a C library name, which LLVM takes for granted", Term::TRUE);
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
            self.frame.arguments.push(value);
        }
        Ok(())
    }

    /// Stops at what changes how the function is called, or runs before it.
    fn require_same_interface(&self) -> Result<()> {
        let (own, source) = (self.frame.function, self.world.source.function());
        let passing = |function: &ir::Function| -> Vec<_> {
            let values = function.attributes.parameters.iter().chain([&function.attributes.result]);
            values
                .map(|value| {
                    (value.zeroext, value.signext, value.byval.clone(), value.sret.clone())
                })
                .collect()
        };
        if own.prefix.is_some() || own.prologue.is_some() {
            Err(self.unsupported("`prefix` or `prologue` data"))
        } else if let Some(attachment) =
            own.attachments.iter().find(|attachment| !is_harmless_metadata(&attachment.name))
        {
            Err(self.unsupported(format!("`!{}` metadata", attachment.name)))
        } else if own.convention != source.convention || passing(own) != passing(source) {
            Err(self.unsupported("a change in how arguments or the result are passed"))
        } else {
            Ok(())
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
                block: from.block,
                offset: from.offset,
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
        let in_source = &self.world.source.function().attributes.parameters[position].initializes;
        for &(start, end) in &attributes.initializes {
            if self.side == Side::Source {
                self.doubt("`initializes`, which is not fully modelled", Term::TRUE);
            } else if !in_source.iter().any(|&(first, last)| first <= start && end <= last) {
                self.approximation("`initializes`");
                // A new promise holds if the old contents are never seen, so they may as well be poison.
                let place = self.advance_by(pointer, start.into()).place();
                let region = Region {
                    block: place.block,
                    offset: place.offset,
                    size: self.world.blocks.offset(end.abs_diff(start)),
                    align: 1,
                };
                self.write(Write::Fill(region, Byte::poison(t)), t.not(pointer.poison));
            }
        }
    }

    /// Runs a `ret`, and gives two looks at its value.
    pub fn return_from_function(&mut self, instruction: &Instruction) -> Result<Vec<Value>> {
        let (t, function) = (self.t, self.frame.function);
        self.undefined_if(t.bool(function.attributes.function.noreturn));
        self.pop_stack(0);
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
                self.approximation("`returned`");
                let input = &self.world.arguments[position];
                let comparable =
                    lanes.zip(&input.lanes).filter(|(a, b)| t.sort(a.bits) == t.sort(b.bits));
                let differs = comparable.map(|(a, b)| {
                    t.and_all([t.not(a.poison), t.not(b.poison), t.ne(a.bits, b.bits)])
                });
                self.undefined_if(t.and(t.not(input.is_undef), t.or_all(differs)));
            }
        }
        for &lane in &looks[0].lanes {
            self.escape_locals(lane, Term::TRUE);
        }
        Ok(looks)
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
        let writes = self
            .run
            .accesses
            .iter()
            .filter(|access| access.writes && !dead.is_empty())
            .map(|access| {
                let origin = Origin {
                    block: access.region.block,
                    offset: access.region.offset,
                    based_on: access.based_on,
                };
                (
                    access.region,
                    t.and(
                        access.taken,
                        t.or_all(dead.iter().map(|&position| self.is_based_on(origin, position))),
                    ),
                )
            });
        for (region, condition) in writes.collect::<Vec<_>>() {
            self.write(Write::Fill(region, Byte::poison(t)), condition);
        }
    }

    pub fn leave(&mut self, returns: Vec<Edge>) {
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
    }

    /// Notes that the run has no more events if `condition` holds.
    pub fn stop_if(&mut self, condition: Term) {
        self.run.event_count =
            self.t.ite(self.t.and(self.here(), condition), self.state.events, self.run.event_count);
    }

    pub fn unwind_if(&mut self, condition: Term, exception: Vec<Lane>) {
        let (t, running) = (self.t, self.state.memory.clone());
        self.stop_if(condition);
        self.pop_stack(0);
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

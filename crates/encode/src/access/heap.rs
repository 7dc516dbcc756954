//! The start and end of a block's life.

use lockstep_ir::{Instruction, LibraryFunction, Type};
use lockstep_model::{Caveat, Claim, Promise};
use lockstep_term::Term;

use super::checks::{Touch, TouchKind};
use super::{Accessor, Home};
use crate::blocks;
use crate::bytes::Byte;
use crate::choice::{ChoiceKind, Position};
use crate::memory::history::{Forgotten, Write};
use crate::memory::{Free, Freed, Local};
use crate::region::Region;
use crate::settings::Result;
use crate::value::{Lane, Value};

const MALLOC_ALIGNMENT: u64 = 16;

impl Accessor<'_, '_> {
    /// After an inlined callee has returned, even a load from its stack is undefined.
    pub fn end_frame(&mut self, first_local: usize) {
        self.pop_stack(first_local);
        for local in self.memory.locals[first_local..].iter_mut().filter(|it| !it.on_heap) {
            local.has_markers = false;
        }
    }

    /// Ends the life of the stack blocks from this position on.
    pub fn pop_stack(&mut self, first_local: usize) {
        for (alive, local) in
            self.cursor.state.memory.alive.iter_mut().zip(&self.memory.locals).skip(first_local)
        {
            if !local.on_heap {
                *alive = Term::FALSE;
            }
        }
    }

    /// A pointer that is like no other, and that serves only [`Self::restore_stack`].
    pub fn save_stack(&mut self) -> Lane {
        let address = self.t.var("stack", self.t.sort(self.world.blocks.offset(0)));
        let mark = self.world.blocks.pointer_without_base(blocks::NULL, address);
        self.stack_marks.push((mark, self.memory.locals.len()));
        mark
    }

    pub fn restore_stack(&mut self, mark: &Value) -> Result<()> {
        let position = self.stack_marks.iter().position(|it| mark.lanes == [it.0]);
        // Later marks are no longer on the stack.
        self.stack_marks.truncate(position.map_or(0, |at| at + 1));
        let first = self.stack_marks.last().map(|it| it.1);
        let first =
            first.filter(|&first| self.memory.locals[first..].iter().all(|it| !it.has_markers));
        self.pop_stack(first.ok_or_else(|| self.unsupported("this `llvm.stackrestore`"))?);
        Ok(())
    }

    pub fn alloca(&mut self, count: Value, allocated: &Type, align: u64) -> Result<Value> {
        let element = self
            .layout()
            .alloc_size(allocated)
            .ok_or_else(|| self.unsupported(format!("an `alloca` of `{allocated}`")))?;

        let count = self.size_argument(&[count], 0)?;
        let (size, too_large) = self.total_size(count, self.world.blocks.offset(element));
        let is_empty = self.t.bool(self.t.as_u64(size) == Some(0));
        self.note(Caveat::EmptyLocal, is_empty);
        let is_elsewhere = self.current().is_some_and(|it| it.ty.address_space() != Some(0));
        let is_elsewhere = self.t.bool(is_elsewhere);
        self.note(Caveat::LocalAboveNull, is_elsewhere);
        self.undefined_if(too_large);
        Ok(Value::scalar(self.allocate(self.maker(), size, align, Home::Stack, Term::TRUE)?))
    }

    /// The product, and whether no block can be that large.
    fn total_size(&self, count: Term, element: Term) -> (Term, Term) {
        let (t, blocks) = (self.t, &self.world.blocks);
        let size = t.mul(count, element);
        (
            size,
            t.or(t.umul_overflow(count, element), t.uge(size, blocks.offset(blocks.size_limit()))),
        )
    }

    /// The region of all of a block.
    pub fn whole_block(&self, block: Term) -> Region {
        Region::new(block, self.world.blocks.offset(0), self.view().size(block))
    }

    pub fn mark_lifetime(&mut self, pointer: Lane, starts: bool) -> Result<()> {
        if pointer.poison == Term::TRUE {
            return Ok(());
        }
        let block = pointer.place().block;
        if blocks::is_local(self.t, block) == Term::FALSE
            && blocks::is(self.t, block, blocks::WILDCARD) == Term::FALSE
        {
            // Until LLVM 22 a marker could name any memory.
            let is_spared = self.t.or(pointer.poison, self.view().is_read_only(block));
            self.write(
                Write::Fill(self.whole_block(block), Byte::poison(self.t)),
                self.t.not(is_spared),
            );
            return Ok(());
        }
        let position =
            self.memory.locals.iter().position(|local| local.block == block && !local.on_heap);
        let position = position.ok_or_else(|| {
            self.unsupported("a lifetime marker on a pointer that may or may not be an `alloca`")
        })?;
        self.state.memory.alive[position] = self.t.bool(starts);
        if starts {
            self.note_birth(position);
        }
        self.write(Write::Fill(self.whole_block(block), Byte::uninitialised(self.t)), Term::TRUE);
        Ok(())
    }

    /// `malloc` and its kin.
    pub fn allocate_on_heap(
        &mut self,
        function: LibraryFunction,
        instruction: &Instruction,
        arguments: &[Value],
    ) -> Result<Value> {
        use LibraryFunction::*;
        let (t, one) = (self.t, self.world.blocks.offset(1));
        let count =
            self.size_argument(arguments, usize::from(matches!(function, Realloc | AlignedAlloc)))?;
        let element = if function == Calloc { self.size_argument(arguments, 1)? } else { one };
        let requested = match function {
            AlignedAlloc => instruction.operands[0].as_u64(),
            New { aligned: true, .. } => instruction.operands[1].as_u64(),
            _ => Some(MALLOC_ALIGNMENT),
        };
        let requested = requested.filter(|align| align.is_power_of_two()).ok_or_else(|| {
            self.unsupported("an allocation whose alignment is not a constant power of two")
        })?;
        let sets_errno = self.module.names_errno() && !self.world.settings.plain_world;
        self.note(Caveat::AllocatorErrno, t.bool(sets_errno));
        self.note(Caveat::HeapAlignment, t.bool(t.width(one) < 64));
        let (size, too_large) = self.total_size(count, element);
        let fails = if matches!(function, New { nothrow: false, .. }) {
            self.note(Caveat::NewSucceeds, Term::TRUE);
            self.undefined_if(too_large);
            Term::FALSE
        } else {
            // If the source could always choose to fail, one unchecked allocation would excuse any target.
            let (other, taken) = (self.other, self.here());
            let mut short_of_memory =
                other.map_or(Term::TRUE, |target| target.choices.any_allocation_fails(t));
            let position = self.choices.count_allocation(t, taken);
            // A C program's handling of one failure must not pass for its handling of another.
            if let Some(target) = other.filter(|_| self.world.settings.plain_world) {
                let is_this_one = target.choices.allocation_fails_at(t, position);
                self.note(Caveat::WhichAllocation, t.and(short_of_memory, t.not(is_this_one)));
                short_of_memory = is_this_one;
            }
            let fails = self.choose(ChoiceKind::AllocationFails, 0, 1, size, |choice| {
                t.bv_and(choice, t.bool_to_bv(short_of_memory))
            });
            t.or(too_large, t.bit(fails, 0))
        };
        let pointer = self.allocate(self.maker(), size, requested, Home::Heap, t.not(fails))?;
        if let Some(local) = self.memory.locals.last_mut() {
            local.family = Some(function.family());
        }
        let region = self.whole_block(pointer.place().block);
        if function == Calloc {
            self.write(Write::Fill(region, Byte::integer(t, t.zero(8), Term::FALSE)), Term::TRUE);
        } else if function == Realloc {
            let old = self.require_defined(&arguments[0], Position::Operand(0), Term::TRUE)?[0];
            let place = self.view().resolve(&self.state.memory, old);
            let old_size =
                t.ite(t.is_zero(old.bits), t.zero(t.width(size)), self.view().size(place.block));
            let to = Region { size: t.ite(t.ult(old_size, size), old_size, size), ..region };
            let is_write_only = self.keep_promises(place, false, t.not(t.is_zero(old.bits)));
            let via = self.world.tells_routes_apart().then_some(place.based_on);
            let from =
                Region { via, is_write_only, ..Region::new(place.block, place.offset, to.size) };
            self.write(Write::Copy { to, from }, Term::TRUE);
            self.free(old, function, &[], t.or(t.not(fails), t.is_zero(size)))?;
        }
        Ok(Value::scalar(Lane::select(t, fails, self.zero_lane(&instruction.ty), pointer)))
    }

    /// Checks that the pointer can be freed, and frees it if `condition` holds.
    /// `told` is what else the deallocator is given, such as the size.
    pub fn free(
        &mut self,
        pointer: Lane,
        by: LibraryFunction,
        told: &[Term],
        condition: Term,
    ) -> Result<()> {
        let (t, view) = (self.t, self.view());
        let (place, is_null) = (view.resolve(&self.state.memory, pointer), t.is_zero(pointer.bits));
        let is_null =
            t.and(is_null, t.not(t.and(blocks::is_local(t, place.block), t.is_zero(place.offset))));
        let can_be_freed = t.and_all([
            t.is_zero(place.offset),
            view.is_on_heap(place.block),
            view.is_alive(&self.state.memory, place.block),
        ]);
        let is_known = |_, local: &Local| t.bool(local.family == Some(by.family()));
        let is_known = view.per_block(place.block, is_known, |_| Term::FALSE);
        self.undefined_if(t.not(t.or(is_null, can_be_freed)));

        let is_told_size = match told {
            [] => Term::TRUE,
            _ if matches!(by, LibraryFunction::Delete { aligned: true, .. }) => Term::FALSE,
            &[size] if t.sort(size) == t.sort(place.offset) => {
                t.eq(size, self.view().size(place.block))
            }
            _ => Term::FALSE,
        };
        self.risk_about(
            Caveat::Deallocator,
            by.family(),
            &[&[pointer.bits], told].concat(),
            t.not(t.or(is_null, t.and(is_known, is_told_size))),
        );
        let frees = t.and(condition, t.not(is_null));
        // To the rules on aliasing, this writes all of the block.
        if let Some(instruction) = self.current() {
            let (region, metadata) = (self.whole_block(place.block), &instruction.metadata);
            let is_restricted = self.world.tells_routes_apart()
                || !metadata.alias_scopes.is_empty()
                || !metadata.noalias_scopes.is_empty();
            if is_restricted {
                self.note_about(Caveat::AttributeInPart, Promise::NoAlias, frees);
                let touch = Touch {
                    pointer,
                    size: region.size,
                    align: 1,
                    writes: true,
                    condition: frees,
                    metadata,
                    kind: TouchKind::Bulk,
                };
                self.record_access(region, place.based_on, touch)?;
            }
        }
        for (alive, local) in self.cursor.state.memory.alive.iter_mut().zip(&self.memory.locals) {
            *alive = t.and(*alive, t.not(t.and(frees, blocks::same(t, place.block, local.block))));
        }
        let frees = t.and(frees, t.not(blocks::is_local(t, place.block)));
        self.keep_promises(place, true, frees);
        if self.world.program(self.side).function().attributes.function.nofree {
            // It may free what a callee has allocated for it.
            let given =
                self.world.arguments.iter().flat_map(|it| &it.lanes).filter_map(|it| it.origin);
            let is_given = t.or_all(given.map(|it| blocks::same(t, it.block, place.block)));
            let is_old = t.or(is_given, t.bool(!self.ledger.has_called_unknown));
            self.undefined_if(t.and(frees, is_old));
            let may_be_old = t.and(frees, t.not(is_old));
            self.doubt_source(Promise::NoFree, may_be_old);
            self.may_break(Claim::whole(Promise::NoFree), &[pointer.bits], may_be_old);
        }
        // LLVM takes such a parameter to be dereferenceable throughout the function.
        let parameters = &self.world.program(self.side).function().attributes.parameters;
        for (input, attributes) in self.world.arguments.iter().zip(parameters) {
            if attributes.dereferenceable.max(attributes.dereferenceable_or_null) > 0 {
                let block = input.lanes[0].place().block;
                let is_freed = t.and(frees, blocks::same(t, block, place.block));
                self.may_break(Claim::whole(Promise::Dereferenceable), &[block], is_freed);
            }
        }
        for &position in &self.world.watched {
            if self.parameter_attributes(position).nofree {
                let surely = t.and(frees, self.is_based_on(place, position));
                let perhaps =
                    t.and_all([frees, self.may_be_based_on(place, position), t.not(surely)]);
                self.undefined_if(surely);
                self.may_break(
                    Claim::whole(Promise::NoFreeParameter),
                    &[pointer.bits, crate::ledger::tag(t, position)],
                    perhaps,
                );
            }
        }
        self.record_free(Freed::Block(place.block), frees);
        Ok(())
    }

    /// Lets earlier iterations of the loop with this key have freed any heap block.
    pub fn forget_frees(&mut self, key: Term, what: &Forgotten) {
        let (t, effects) = (self.t, &self.world.effects);
        self.record_free(Freed::Forgotten(key), t.bool(what.frees));
        let now = &mut self.cursor.state.memory;
        now.freed_by = now.freed_by.map(|old| if what.calls_free { key } else { old });
        for (alive, local) in now.alive.iter_mut().zip(&self.memory.locals) {
            if what.frees && local.on_heap {
                *alive = t.and(*alive, t.not(effects.frees(key, local.block)));
            }
        }
    }

    pub fn record_free(&mut self, what: Freed, condition: Term) {
        let taken = self.t.and(self.here(), condition);
        if taken != Term::FALSE {
            self.memory.frees.push(Free { taken, what });
            self.state.memory.frees = self.memory.frees.len();
        }
    }
}

//! When an access is allowed.

use crate::ledger::tag;
use lockstep_ir::{Instruction, InstructionMetadata, MemoryEffects, ModRef, ValueAttributes};
use lockstep_model::{Amount, Caveat, Claim, Promise, Side};
use lockstep_term::{Sort, Term};

use super::Accessor;
use crate::blocks::{self, based_on, is_aligned};
use crate::memory::Local;
use crate::memory::aliasing::AccessRecord;
use crate::region::Region;
use crate::settings::Result;
use crate::value::{BASED_ON_BITS, Lane, Origin};

/// An access that is about to happen.
#[derive(Clone, Copy)]
pub struct Touch<'a> {
    pub pointer: Lane,
    pub size: Term,
    pub align: u64,
    pub writes: bool,
    /// It happens only if this holds.
    pub condition: Term,
    pub metadata: &'a InstructionMetadata,
    pub kind: TouchKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TouchKind {
    /// A load or a store. A load of a stack block outside its lifetime gives poison.
    Typed,
    Bulk,
    /// It may be at an address where there is no object.
    Volatile,
}

impl<'a> Accessor<'_, 'a> {
    /// Makes a bad access undefined, and gives the bytes that a good one touches.
    pub fn touch(&mut self, touch: Touch<'a>) -> Result<Region> {
        let has_several_spaces = self.t.bool(self.world.has_several_spaces);
        self.note(Caveat::OneMemory, has_several_spaces);
        let (t, view) = (self.t, self.view());
        let place = view.resolve(&self.state.memory, touch.pointer);
        if t.as_u64(place.block).is_some_and(|number| self.world.globals.is_function(number))
            && touch.condition != Term::FALSE
        {
            return Err(self.unsupported("an access to a function's code or prefix data"));
        }
        let is_unexposed = self.world.forges_pointers.then(|| {
            let is_hidden =
                |at, _: &Local| t.not(crate::memory::flag(&self.state.memory.escaped, at));
            let is_made = blocks::is(t, touch.pointer.place().block, blocks::WILDCARD);
            t.and_all([
                touch.condition,
                is_made,
                view.per_block(place.block, is_hidden, |_| Term::FALSE),
            ])
        });
        let aligned = view.per_block(
            place.block,
            |_, local| match local.align {
                align if touch.align <= align => is_aligned(t, place.offset, touch.align),
                // Some placement of a stack block misaligns any fixed offset.
                _ if t.is_const(place.offset)
                    && !local.on_heap
                    && local.is_contained
                    && !local.is_inspected =>
                {
                    Term::FALSE
                }
                _ => is_aligned(t, touch.pointer.bits, touch.align),
            },
            |_| is_aligned(t, touch.pointer.bits, touch.align),
        );
        let is_over_aligned =
            |_, local: &Local| t.bool(!local.on_heap && touch.align > local.align);
        let is_over_aligned = view.per_block(place.block, is_over_aligned, |_| Term::FALSE);
        let may_be_read_only = !self.world.settings.plain_world
            || self.side == lockstep_model::Side::Source
            || t.is_const(place.block);
        let read_only = if touch.writes && may_be_read_only {
            view.is_read_only(place.block)
        } else {
            Term::FALSE
        };
        let is_alive = view.is_alive(&self.state.memory, place.block);
        let is_usable = match touch.kind {
            TouchKind::Typed if !touch.writes => t.or(is_alive, self.has_markers(place.block)),
            _ => is_alive,
        };
        let is_memory =
            t.and_all([self.is_in_bounds(place, touch.size), is_usable, t.not(read_only)]);
        let is_volatile = t.bool(touch.kind == TouchKind::Volatile);
        let allowed =
            t.and_all([t.not(touch.pointer.poison), aligned, t.or(is_volatile, is_memory)]);
        let is_bad = t.and(touch.condition, t.not(allowed));
        if self.is_trusted() {
            self.hazard_if(t.and(is_bad, t.not(blocks::is(t, place.block, blocks::NULL))));
        }
        self.undefined_if(is_bad);
        let condition = t.and(touch.condition, t.implies(is_volatile, is_memory));
        let is_fixed =
            t.bool(self.side == lockstep_model::Side::Source && t.is_const(place.offset));
        self.note(Caveat::OverAligned, t.and_all([is_fixed, condition, is_over_aligned]));
        let may_overrun = t.and_all([
            is_volatile,
            t.bool(touch.writes && t.as_u64(touch.size) != Some(1)),
            t.not(is_memory),
        ]);
        self.note(Caveat::WholeVolatile, may_overrun);
        if may_overrun != Term::FALSE {
            let starts_inside = self.is_in_bounds(place, self.world.blocks.offset(1));
            self.note(Caveat::OverrunningVolatile, t.and(may_overrun, starts_inside));
        }
        self.risk(
            Caveat::UnexposedLocal,
            &[touch.pointer.bits],
            is_unexposed.unwrap_or(Term::FALSE),
        );
        let is_write_only = self.keep_promises(place, touch.writes, condition);
        if !self.carry_fields(&touch, place.block, condition) {
            self.carry_metadata(&[touch.pointer.bits, touch.size, t.bool(touch.writes)], condition);
        }
        let is_atomic = self.current().is_some_and(Instruction::is_unordered_atomic);
        if self.world.has_atomics && !is_atomic {
            let is_shared = t.and(condition, t.not(self.view().is_on_stack(place.block)));
            let subject = [touch.pointer.bits, touch.size, t.bool(touch.writes)];
            self.may_break(Claim::whole(Promise::NotAtomic), &subject, is_shared);
        }
        let region = Region {
            align: touch.align,
            via: self.world.tells_routes_apart().then_some(place.based_on),
            tag: self.world.tags.number(touch.metadata.tbaa.as_ref()),
            is_write_only,
            ..Region::new(place.block, place.offset, touch.size)
        };
        let is_plain = !is_atomic && touch.kind != TouchKind::Volatile;
        self.meet_awaited_bytes(place, region, (touch.writes, is_plain), condition);
        self.record_access(region, place.based_on, Touch { condition, ..touch })?;
        Ok(region)
    }

    /// Whether the block is on the stack, and only lifetime markers decide whether it is alive.
    pub fn has_markers(&self, block: Term) -> Term {
        let has_markers = |_, local: &Local| self.t.bool(local.has_markers);
        self.view().per_block(block, has_markers, |_| Term::FALSE)
    }

    pub fn is_dereferenceable(&self, pointer: Lane, size: Term) -> Term {
        let (t, view) = (self.t, self.view());
        let place = view.resolve(&self.state.memory, pointer);
        let is_alive = view.is_alive(&self.state.memory, place.block);
        t.and_all([t.not(pointer.poison), self.is_in_bounds(place, size), is_alive])
    }

    fn is_in_bounds(&self, place: Origin, size: Term) -> Term {
        let (t, block_size) = (self.t, self.view().size(place.block));
        // Blocks fill less than half the address space, so the sum of two numbers within one cannot wrap.
        let is_small = t.as_u64(size).is_some_and(|size| size < self.world.blocks.size_limit());
        let ends = [place.offset, t.add(place.offset, size)]
            .into_iter()
            .chain((!is_small).then_some(size));
        t.and_all(ends.map(|end| t.ule(end, block_size)))
    }

    /// Enforces the function's `memory` attribute and what its parameters promise of accesses through them. Says
    /// whether this is a read of memory that is surely write-only.
    pub(super) fn keep_promises(&mut self, place: Origin, writes: bool, condition: Term) -> Term {
        let t = self.t;
        let memory = self.world.program(self.side).function().attributes.function.memory;
        let subject = [place.block, place.offset];
        let is_local = blocks::is_local(t, place.block);
        let mut write_only = Vec::new();
        for &position in &self.world.watched {
            let attributes = self.parameter_attributes(position);
            // The copy behind a `byval` parameter is a local, and its pointers are based on the parameter too.
            let surely = t.and(condition, self.is_based_on(place, position));
            let perhaps = t.and(condition, self.may_be_based_on(place, position));
            write_only.push(self.allow(
                (Promise::Access, attributes.access, 0),
                writes,
                &[place.block, place.offset, tag(t, position)],
                [surely, perhaps],
            ));
            if writes && (attributes.dead_on_return || attributes.dead_on_unwind) {
                self.may_write_dead_memory(position, &subject, t.and(perhaps, t.not(surely)));
            }
        }
        if memory == MemoryEffects::default() {
            return self.unless_constant(place.block, write_only);
        }
        let is_constant = if writes { Term::FALSE } else { self.view().is_read_only(place.block) };
        let counts = t.and_all([condition, t.not(is_local), t.not(is_constant)]);
        let is_copy = t.and(condition, self.is_copy_of_argument(place.block));
        self.allow((Promise::Memory, memory.argument, 0), writes, &subject, [Term::FALSE, is_copy]);
        let is_named = t.as_u64(place.block).and_then(|it| self.world.globals.name_of(it));
        let may_be_errno = self.module.names_errno() && is_named.is_none_or(|it| it == "errno");
        let as_errno = [Term::FALSE, t.and(counts, t.bool(may_be_errno))];
        let is_looser = if writes { memory.other.write } else { memory.other.read };
        if is_looser {
            self.allow((Promise::Memory, memory.errno, 4), writes, &subject, as_errno);
        }
        let is_other = t.is_zero(place.based_on);
        let is_untracked = blocks::is_untracked(t, place.based_on);
        let as_argument =
            [t.not(t.or(is_other, is_untracked)), t.not(is_other)].map(|it| t.and(counts, it));
        write_only.push(self.allow(
            (Promise::Memory, memory.argument, 0),
            writes,
            &subject,
            as_argument,
        ));
        // Any pointer may be to `errno`.
        let errno_too = if writes { memory.errno.write } else { memory.errno.read };
        let as_other = [t.and(is_other, t.bool(!errno_too)), t.or(is_other, is_untracked)];
        write_only.push(self.allow(
            (Promise::Memory, memory.other, 6),
            writes,
            &subject,
            as_other.map(|it| t.and(counts, it)),
        ));
        self.unless_constant(place.block, write_only)
    }

    /// A constant may always be read.
    fn unless_constant(&self, block: Term, cases: Vec<Term>) -> Term {
        match self.t.or_all(cases) {
            Term::FALSE => Term::FALSE,
            any => self.t.and(any, self.t.not(self.view().is_read_only(block))),
        }
    }

    /// Whether the block is behind a `byval` parameter, and so counts as the caller's.
    pub fn is_copy_of_argument(&self, block: Term) -> Term {
        let is_copy = |_, local: &Local| self.t.bool(local.parameter.is_some());
        self.view().per_block(block, is_copy, |_| Term::FALSE)
    }

    /// A write that the parameter's `dead_on_return` or `dead_on_unwind` may turn into poison.
    pub fn may_write_dead_memory(&mut self, position: usize, subject: &[Term], condition: Term) {
        let subject = [subject, &[tag(self.t, position)]].concat();
        // The source gives up all of the object.
        let original = &self.world.source.function().attributes.parameters[position];
        let given_up = original.claims().unwrap_or_default();
        for claim in self.parameter_attributes(position).claims().unwrap_or_default() {
            if matches!(claim.promise, Promise::DeadOnReturn | Promise::DeadOnUnwind)
                && !claim.is_covered_by(&given_up)
            {
                self.may_break(claim, &subject, condition);
            }
        }
    }

    /// Holds an access to what a promise allows, whose bits in the claim are shifted as given. It applies `surely` under
    /// one condition, and `perhaps` under a weaker. Says whether it surely reads write-only memory.
    fn allow(
        &mut self,
        (promise, allowed, shift): (Promise, ModRef, u32),
        writes: bool,
        subject: &[Term],
        [surely, perhaps]: [Term; 2],
    ) -> Term {
        let excluded = allowed.excluded() & if writes { 2 } else { 1 };
        if excluded == 0 {
            return Term::FALSE;
        }
        // Write-only memory may still be read back after it is written.
        let (t, may_read_back) = (self.t, self.t.bool(!writes && allowed.write));
        let is_undefined = t.and(surely, t.not(may_read_back));
        self.undefined_if(is_undefined);
        let is_unsure = t.and(perhaps, t.not(is_undefined));
        self.doubt_source(promise, is_unsure);
        self.may_break(
            Claim { promise, amount: Amount::Excludes(excluded << shift) },
            subject,
            is_unsure,
        );
        t.and(surely, may_read_back)
    }

    pub fn is_based_on(&self, origin: Origin, position: usize) -> Term {
        based_on(position)
            .map_or(Term::FALSE, |tag| self.t.eq(origin.based_on, self.t.bv(BASED_ON_BITS, tag)))
    }

    /// The attributes of a parameter of the function that is being checked.
    pub fn parameter_attributes(&self, position: usize) -> &'a ValueAttributes {
        &self.world.program(self.side).function().attributes.parameters[position]
    }

    /// The bytes of a `writable` parameter count as written on entry.
    pub fn write_back(&mut self, pointer: Lane, bytes: u64) -> Result<()> {
        static NO_METADATA: std::sync::LazyLock<InstructionMetadata> =
            std::sync::LazyLock::new(Default::default);
        let (t, place, size) = (self.t, pointer.place(), self.world.blocks.offset(bytes));
        self.note_about(Caveat::AttributeInPart, Promise::Writable, Term::TRUE);
        let condition = t.not(t.or(pointer.poison, t.is_zero(pointer.bits)));
        let touch = Touch {
            pointer,
            size,
            align: 1,
            writes: true,
            condition,
            metadata: &NO_METADATA,
            kind: TouchKind::Typed,
        };
        self.record_access(Region::new(place.block, place.offset, size), place.based_on, touch)
    }

    /// Records an access, and what comes of its clashes with earlier ones.
    pub fn record_access(
        &mut self,
        region: Region,
        based_on: Term,
        touch: Touch<'a>,
    ) -> Result<()> {
        let t = self.t;

        let mut later = AccessRecord {
            taken: t.and(self.here(), touch.condition),
            region,
            based_on,
            escaped_parameters: self.state.memory.escaped_parameters.clone(),
            writes: touch.writes,
            events: self.state.events,
            time: self.time(),
            line: self.line,
            is_forgivable: self.side == Side::Target
                && !touch.writes
                && touch.kind == TouchKind::Typed,
            spoiled: None,
            metadata: touch.metadata,
            twin: None,
        };
        self.risk_scopes_of_calls(&later);
        let count = self.accesses.all.len();
        let may_clash = later.may_clash(self.world, self.side);
        if may_clash
            && later.is_forgivable
            && self.world.settings.relaxed.contains(&Caveat::AddedLoad)
        {
            later.spoiled = Some(t.var("load_is_spoiled", Sort::Bool));
        }
        later.twin = self.twins.as_mut().and_then(|twins| twins.of_access(&later));
        self.accesses.all.push(later);
        // The target's clashes wait until it is known which of them the source has too.
        if self.world.settings.shadows && self.twins.is_none() {
            return Ok(());
        }
        let cursor = &mut self.cursor;
        self.accesses.record_clashes(
            cursor.world,
            cursor.side,
            count,
            &mut cursor.ledger,
            &cursor.meter,
        )
    }
}

impl Accessor<'_, '_> {
    /// Takes a copy's `!tbaa.struct` field by field, since a pass may split the copy, and a local with it.
    fn carry_fields(&mut self, touch: &Touch, block: Term, condition: Term) -> bool {
        let t = self.t;
        let copy =
            self.current().filter(|_| touch.kind == TouchKind::Bulk).zip(t.as_u64(touch.size));
        let Some(claims) = copy.and_then(|(copy, size)| self.module.field_claims(copy, size))
        else {
            return false;
        };
        self.note_about(Caveat::KeptPromise, Promise::TbaaStruct, condition);
        self.doubt_source(Promise::TbaaStruct, condition);
        let (is_local, width) = (self.view().is_on_stack(block), t.width(touch.pointer.bits));
        for (offset, claim) in claims {
            let address = t.add(touch.pointer.bits, t.bv(width, offset.into()));
            let subject = [t.ite(is_local, t.zero(width), address), t.bool(touch.writes)];
            self.may_break(claim, &subject, condition);
        }
        true
    }
}

//! When an access is allowed.

use lockstep_ir::{Instruction, InstructionMetadata, ModRef, ValueAttributes};
use lockstep_term::Term;

use super::aliasing::AccessRecord;
use super::blocks::{self, BASED_ON_UNKNOWN, is_aligned};
use super::history::Region;
use crate::executor::Executor;
use crate::value::{BASED_ON_BITS, Lane, Origin};

/// An access that is about to happen.
#[derive(Clone, Copy)]
pub(crate) struct Touch<'a> {
    pub pointer: Lane,
    pub size: Term,
    pub align: u64,
    pub writes: bool,
    /// It happens only if this holds.
    pub condition: Term,
    pub metadata: &'a InstructionMetadata,
}

impl<'a> Executor<'_, 'a> {
    /// Makes a bad access undefined, and gives the bytes that a good one touches.
    pub fn touch(&mut self, touch: Touch<'a>) -> Region {
        let (t, view) = (self.t, self.view());
        let place = view.resolve(&self.state.memory, touch.pointer);
        let aligned = view.per_block(
            place.block,
            |_, local| match local.align {
                align if touch.align <= align => is_aligned(t, place.offset, touch.align),
                // Some placement of a stack block misaligns any fixed offset.
                _ if t.is_const(place.offset) && !local.on_heap => Term::FALSE,
                _ => is_aligned(t, touch.pointer.bits, touch.align),
            },
            |_| is_aligned(t, touch.pointer.bits, touch.align),
        );
        let read_only = if touch.writes { view.is_read_only(place.block) } else { Term::FALSE };
        let allowed = t.and_all([
            self.is_dereferenceable(touch.pointer, touch.size),
            aligned,
            t.not(read_only),
        ]);
        self.undefined_if(t.and(touch.condition, t.not(allowed)));
        self.keep_promises(place, touch.writes, touch.condition);
        if touch.metadata.invariant_load
            || touch.metadata.tbaa.as_ref().is_some_and(|tag| tag.immutable)
        {
            self.risk(
                "the promise that memory never changes",
                Some(touch.pointer.bits),
                touch.condition,
            );
        }
        if self.world.has_atomics && !self.current().is_some_and(Instruction::is_unordered_atomic) {
            let promise = if touch.writes {
                "a write that is not atomic"
            } else {
                "a read that is not atomic"
            };
            let is_shared = t.and(touch.condition, t.not(self.view().is_on_stack(place.block)));
            self.silent_risk(promise, Some(t.concat(touch.pointer.bits, touch.size)), is_shared);
        }
        let region = Region {
            block: place.block,
            offset: place.offset,
            size: touch.size,
            align: touch.align,
        };
        self.run.accesses.push(AccessRecord {
            taken: t.and(self.here(), touch.condition),
            region,
            based_on: place.based_on,
            escaped_parameters: self.state.memory.escaped_parameters.clone(),
            writes: touch.writes,
            line: self.line,
            spoiled: None,
            metadata: touch.metadata,
        });
        region
    }

    pub fn is_dereferenceable(&self, pointer: Lane, size: Term) -> Term {
        let (t, view) = (self.t, self.view());
        let place = view.resolve(&self.state.memory, pointer);
        let block_size = view.size(place.block);
        let in_bounds = {
            // Blocks fill less than half the address space, so the sum of two numbers within one cannot wrap.
            let is_small = t.as_u64(size).is_some_and(|size| size < self.world.blocks.size_limit());
            let ends = [place.offset, t.add(place.offset, size)]
                .into_iter()
                .chain((!is_small).then_some(size));
            t.and_all(ends.map(|end| t.ule(end, block_size)))
        };
        t.and_all([
            t.not(pointer.poison),
            in_bounds,
            view.is_alive(&self.state.memory, place.block),
        ])
    }

    /// Enforces the function's `memory` attribute and its parameters' `readonly`, `writeonly` and `readnone`.
    pub(super) fn keep_promises(&mut self, place: Origin, writes: bool, condition: Term) {
        let t = self.t;
        let function = self.world.program(self.side).function();
        let memory = function.attributes.function.memory;
        let is_constant = if writes { Term::FALSE } else { self.view().is_read_only(place.block) };
        for (position, attributes) in function.attributes.parameters.iter().enumerate() {
            if attributes.byval.is_some() && attributes.access != ModRef::READ_WRITE {
                let is_copy =
                    |_, local: &super::Local| t.bool(local.parameter == Some(position as u32));
                let in_copy = self.view().per_block(place.block, is_copy, |_| Term::FALSE);
                self.allow(attributes.access, writes, t.and(condition, in_copy));
            }
        }
        let condition = t.and(condition, t.not(blocks::is_local(t, place.block)));
        for position in 0..function.parameters.len() {
            let attributes = self.parameter_attributes(position);
            let through_it = t.and(condition, self.is_based_on(place, position));
            self.allow(attributes.access, writes, through_it);
            self.allow(memory.argument, writes, t.and(through_it, t.not(is_constant)));
        }
        let condition = t.and(condition, t.not(is_constant));
        let untracked = t.eq(place.based_on, t.bv(BASED_ON_BITS, BASED_ON_UNKNOWN));
        let elsewhere = ModRef {
            read: memory.other.read || memory.errno.read,
            write: memory.other.write || memory.errno.write,
        };
        self.allow(elsewhere, writes, t.and(condition, t.is_zero(place.based_on)));
        let permits = |access: ModRef| if writes { access.write } else { access.read };
        if !permits(memory.other) || !permits(memory.argument) {
            let unsure = t.or(untracked, t.bool(permits(elsewhere) != permits(memory.other)));
            self.risk("the function's `memory` attribute", None, t.and(condition, unsure));
        }
    }

    fn allow(&mut self, allowed: ModRef, writes: bool, condition: Term) {
        match (writes, allowed.read, allowed.write) {
            (true, _, true) | (false, true, _) => {}
            // Write-only memory may still be read back after it is written.
            (false, false, true) => self.risk("a read of write-only memory", None, condition),
            _ => self.undefined_if(condition),
        }
    }

    pub fn is_based_on(&self, origin: Origin, position: usize) -> Term {
        based_on(position)
            .map_or(Term::FALSE, |tag| self.t.eq(origin.based_on, self.t.bv(BASED_ON_BITS, tag)))
    }

    /// The attributes of a parameter of the function that is being checked.
    pub fn parameter_attributes(&self, position: usize) -> &'a ValueAttributes {
        &self.world.program(self.side).function().attributes.parameters[position]
    }

    pub fn parameter_risk(&mut self, promise: &'static str, position: usize, condition: Term) {
        self.risk(promise, Some(self.t.bv(32, position as u128)), condition);
    }
}

/// The tag of the pointers that are based on a parameter, unless there are too many parameters to tell apart.
pub(crate) fn based_on(position: usize) -> Option<u128> {
    Some(position as u128 + 1).filter(|&tag| tag < BASED_ON_UNKNOWN)
}

//! What the function's own parameters say about the memory behind them.

use lockstep_ir::{CaptureSet, Type, ValueAttributes};
use lockstep_model::{Amount, Caveat, Claim, Promise};
use lockstep_term::Term;

use super::checks::{Touch, TouchKind};
use super::{Accessor, Home};
use crate::blocks::{self, based_on};
use crate::bytes::Byte;
use crate::ledger::tag;
use crate::memory::flag;
use crate::memory::history::Write;
use crate::region::{Region, Spot};
use crate::settings::Result;
use crate::value::{BASED_ON_BITS, Lane, Origin};
use crate::world::slots::Maker;

impl<'a> Accessor<'_, 'a> {
    /// The copy that an inlined callee gets for a `byval` argument.
    pub fn copy_argument(
        &mut self,
        call: &'a lockstep_ir::Instruction,
        pointer: Lane,
        ty: &Type,
        attributes: &ValueAttributes,
    ) -> Result<Lane> {
        let size = self.world.blocks.offset(self.layout().alloc_size(ty).unwrap_or(0));
        let align = attributes.align.unwrap_or_else(|| self.layout().abi_align(ty));
        let from = self.touch(Touch {
            pointer,
            size,
            align: attributes.align.unwrap_or(1),
            writes: false,
            condition: Term::TRUE,
            metadata: &call.metadata,
            kind: TouchKind::Bulk,
        })?;
        let copy = self.allocate(Maker::Copy, size, align, Home::Stack, Term::TRUE)?;
        self.write(Write::Copy { to: self.whole_block(copy.place().block), from }, Term::TRUE);
        Ok(copy)
    }

    pub fn copy_parameter(
        &mut self,
        position: usize,
        original: Lane,
        ty: &Type,
        attributes: &ValueAttributes,
    ) -> Result<Lane> {
        let size = self.world.blocks.offset(self.layout().alloc_size(ty).unwrap_or(0));
        let align = attributes.align.unwrap_or_else(|| self.layout().abi_align(ty));
        let copy =
            self.allocate(Maker::Parameter(position as u32), size, align, Home::Stack, Term::TRUE)?;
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

    /// The bytes that a parameter's `initializes` names.
    pub fn initialised_regions(&self, position: usize, pointer: Lane) -> Vec<Region> {
        self.regions_at(pointer, &self.parameter_attributes(position).initializes)
    }

    /// Whether a parameter's `initializes` may still await the write of some byte.
    pub fn awaits_write(&self, position: usize) -> Term {
        const MOST_BYTES: u64 = 256;
        let t = self.t;
        let regions = self.initialised_regions(position, self.outermost_arguments[position]);
        t.or_all(regions.iter().map(|region| match t.as_u64(region.size) {
            Some(size @ ..=MOST_BYTES) => {
                let asking = |byte| Spot { asks_if_awaited: true, ..region.spot(t, byte) };
                let read = |byte| self.view().read(self.state.memory.contents, asking(byte));
                t.or_all((0..size).map(|byte| read(byte).poison))
            }
            _ => Term::TRUE,
        }))
    }

    /// The byte that stands for any in the block, and whether that one is awaited. Both sides ask about the same byte,
    /// so the risks that rest on this are matched byte by byte.
    pub fn awaits_probe(&self, position: usize, block: Term) -> (Spot, Term) {
        let offset = self.world.common.any_place(self.t, &self.world.blocks).1;
        let via = Some(self.outermost_arguments[position].place().based_on);
        let spot = Spot { via, asks_if_awaited: true, ..Spot::new(block, offset) };
        (spot, self.view().read(self.state.memory.contents, spot).poison)
    }

    /// Applies `initializes` to an access that is volatile or atomic, or that only may be based on the parameter.
    pub(super) fn meet_awaited_bytes(
        &mut self,
        place: Origin,
        region: Region,
        (writes, is_plain): (bool, bool),
        condition: Term,
    ) {
        let t = self.t;
        for &position in &self.world.watched {
            if self.parameter_attributes(position).initializes.is_empty() {
                continue;
            }
            let is_exact = t.and(t.bool(!writes || is_plain), self.is_based_on(place, position));
            let is_open =
                t.and_all([condition, self.may_be_based_on(place, position), t.not(is_exact)]);
            if is_open == Term::FALSE || self.awaits_write(position) == Term::FALSE {
                continue;
            }
            let (spot, is_awaited) = self.awaits_probe(position, place.block);
            if !(writes && is_plain) {
                let is_early = t.and_all([is_open, region.holds(t, spot), is_awaited]);
                let (promise, subject) =
                    (Promise::Initializes, [place.block, tag(t, position), t.bool(writes)]);
                let surely = t.and(is_early, self.is_based_on(place, position));
                self.may_break_by_route(Claim::whole(promise), &subject, [surely, is_early]);
            } else if self.side == lockstep_model::Side::Source {
                // It may count, and poison in the source would allow the target anything.
                let from = Region::new(region.block, region.offset, region.size);
                self.write(Write::Copy { to: Region { via: spot.via, ..from }, from }, is_open);
            }
        }
    }

    /// These ranges of offsets from a pointer, as that pointer reaches them.
    pub fn regions_at(&self, pointer: Lane, ranges: &[(i64, i64)]) -> Vec<Region> {
        let region = |&(start, end): &(i64, i64)| {
            let place = self.advance_by(pointer, start.into()).place();
            let size = self.world.blocks.offset(end.abs_diff(start));
            Region { via: Some(place.based_on), ..Region::new(place.block, place.offset, size) }
        };
        ranges.iter().map(region).collect()
    }

    /// A new block that the caller gets shows that the allocator's own memory was written.
    pub fn risk_outliving_allocations(&mut self, leaves: Term) {
        let (t, now) = (self.t, &self.state.memory);
        let excluded = self.frame.function.attributes.function.memory.inaccessible.excluded();
        let locals = self.memory.locals.iter().enumerate().filter(|(_, local)| local.on_heap);
        let outlives =
            t.or_all(locals.map(|(at, _)| t.and(flag(&now.alive, at), flag(&now.escaped, at))));
        let amount = Amount::Excludes(excluded << 2);
        self.may_break(Claim { promise: Promise::Memory, amount }, &[], t.and(leaves, outlives));
    }

    /// A pointer that is left in the caller's memory has been captured.
    pub fn forbid_stored_captures(&mut self) {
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
        for (taken, write) in self.memory.history.writes(Default::default(), now.contents) {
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
        self.undefined_for_a_value_if(t.or_all(captured));
    }

    /// Makes poison of what was written through the parameters whose memory the caller will not read.
    pub fn poison_dead_memory(&mut self, is_dead: impl Fn(&ValueAttributes) -> bool) {
        let t = self.t;
        let dead: Vec<usize> = (0..self.world.arguments.len())
            .filter(|&position| is_dead(self.parameter_attributes(position)))
            .collect();
        let writes = self
            .accesses
            .all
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
        for position in if self.side == lockstep_model::Side::Source { dead } else { Vec::new() } {
            let attributes = self.parameter_attributes(position);
            let promise = if attributes.dead_on_return {
                Promise::DeadOnReturn
            } else {
                Promise::DeadOnUnwind
            };
            self.note_about(Caveat::DeadObject, promise, Term::TRUE);
        }
    }
}

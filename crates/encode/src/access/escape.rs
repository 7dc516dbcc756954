//! When the world outside gets hold of a local, or of a pointer that is based on a parameter.
//!
//! To store a pointer is not yet to let it escape. It escapes if it is still there when someone else can read it.

use crate::ledger::tag;
use lockstep_ir::{CaptureSet, Symbol, UnnamedAddr};
use lockstep_model::{Amount, Caveat, Claim, Promise, Side};
use lockstep_term::Term;

use super::Accessor;
use crate::blocks::{self, based_on};
use crate::bytes::Byte;
use crate::choice::Site;
use crate::ledger::Inspection;
use crate::memory::history::Forgotten;
use crate::memory::{Holding, flag};
use crate::region::Spot;
use crate::value::{Lane, Origin};

const ADDRESS: CaptureSet = CaptureSet { address: true, address_is_null: true, ..CaptureSet::NONE };

const NULLNESS: CaptureSet = CaptureSet { address_is_null: true, ..CaptureSet::NONE };

/// The parts that `set` includes, in the bits of [`CaptureSet::excluded`].
fn parts(set: CaptureSet) -> u64 {
    set.excluded() ^ CaptureSet::NONE.excluded()
}

impl Accessor<'_, '_> {
    /// Whether the pointer may be based on a parameter, also by a way that has lost track of that.
    pub fn may_be_based_on(&self, origin: Origin, position: usize) -> Term {
        let t = self.t;
        let is_untracked = blocks::is_untracked(t, origin.based_on);
        let is_untold = t.bool(based_on(position).is_none());
        let has_escaped = t.or(is_untold, self.state.memory.escaped_parameters[position]);
        t.or(self.is_based_on(origin, position), t.and(is_untracked, has_escaped))
    }

    fn is_followed(&self, origin: Origin) -> bool {
        blocks::is_local(self.t, origin.block) != Term::FALSE
            || self.world.watched.iter().any(|&at| self.may_be_based_on(origin, at) != Term::FALSE)
    }

    /// Notes a pointer that is stored if `condition` holds.
    pub fn hold(&mut self, holding: Holding, condition: Term) {
        let condition = self.t.and(condition, self.t.not(holding.pointer.poison));
        if condition != Term::FALSE && holding.pointer.origin.is_some_and(|it| self.is_followed(it))
        {
            self.cursor.state.memory.held.resize(self.memory.holdings.len(), Term::FALSE);
            self.state.memory.held.push(condition);
            self.memory.holdings.push(holding);
        }
    }

    /// Notes that whatever pointers one block holds may now be in another.
    pub fn copy_holdings(&mut self, from: Term, to: Term) {
        for (at, held) in self.state.memory.held.clone().into_iter().enumerate() {
            let holding = self.memory.holdings[at];
            let is_copied = self.t.and(held, blocks::same(self.t, holding.container, from));
            self.hold(Holding { container: to, spot: None, ..holding }, is_copied);
        }
    }

    /// Lets the pointers escape that are in the `given` blocks, or in visible memory if that is read `everywhere`.
    pub fn spread(&mut self, given: &[Term], everywhere: Term, subject: Option<Term>) {
        let t = self.t;
        let open =
            |this: &Self| this.state.memory.held.iter().filter(|&&it| it != Term::FALSE).count();
        // Each round follows chains of pointers one step further.
        for _ in 0..open(self).min(self.memory.locals.len() + 1) {
            let before = self.state.memory.escaped.clone();
            for at in 0..self.state.memory.held.len() {
                let (held, holding) = (self.state.memory.held[at], self.memory.holdings[at]);
                if held == Term::FALSE {
                    continue;
                }
                let (view, now) = (self.view(), &self.state.memory);
                let is_visible = |at, _: &_| t.and(flag(&before, at), flag(&now.alive, at));
                let is_visible = view.per_block(holding.container, is_visible, |_| Term::TRUE);
                let is_given = given.iter().map(|&block| blocks::same(t, block, holding.container));
                let is_read = t.or(t.and(everywhere, is_visible), t.or_all(is_given));
                if is_read == Term::FALSE {
                    continue;
                }
                let is_there = holding.spot.map_or(Term::TRUE, |spot| {
                    let block = holding.pointer.place().block;
                    let mut is_there = Term::FALSE;
                    for at in 0..u64::from(self.world.blocks.pointer_bits / 8) {
                        if is_there == Term::TRUE {
                            break;
                        }
                        let byte = view.read(
                            now.contents,
                            Spot {
                                offset: t.add(spot.offset, self.world.blocks.offset(at)),
                                phase: (spot.phase + at) % spot.align,
                                tag: 0,
                                ..spot
                            },
                        );
                        let has_block = t.or(
                            blocks::same(t, byte.provenance, block),
                            blocks::is(t, block, blocks::WILDCARD),
                        );
                        is_there = t.or(
                            is_there,
                            t.and(has_block, t.not(t.or(byte.poison, byte.uninitialised))),
                        );
                    }
                    is_there
                });
                let escapes = t.and(is_read, is_there);
                self.escape(holding.pointer, CaptureSet::ALL, subject, t.and(held, escapes));
                // It is no longer followed, so the end of the function does not see whether it is still there.
                let is_kept = t.bool(
                    subject.is_some() && blocks::is_local(t, holding.container) != Term::TRUE,
                );
                self.note_about(
                    Caveat::AttributeInPart,
                    Promise::Captures,
                    t.and_all([is_kept, held, escapes]),
                );
                if escapes == Term::TRUE {
                    self.state.memory.held[at] = Term::FALSE;
                }
            }
            if before == self.state.memory.escaped {
                break;
            }
        }
    }

    pub fn spread_at_exit(&mut self) {
        let (t, view) = (self.t, self.view());
        let held = self.state.memory.held.iter().zip(&self.memory.holdings);
        let dangles = t.or_all(held.map(|(&held, it)| {
            let outlives = t.not(view.is_on_stack(it.container));
            t.and_all([held, outlives, view.is_on_stack(it.pointer.place().block)])
        }));
        self.note(Caveat::DanglingPointers, dangles);
        self.spread(&[], Term::TRUE, None);
    }

    /// Lets the holdings from this position on escape, and those in memory that is about to be forgotten.
    pub fn release_holdings(&mut self, since: usize, forgotten: &Forgotten) {
        for at in 0..self.state.memory.held.len() {
            let holding = self.memory.holdings[at];
            if at >= since || forgotten.includes(self.view(), holding.container) != Term::FALSE {
                let held = std::mem::replace(&mut self.state.memory.held[at], Term::FALSE);
                match self.side {
                    // It need not really escape, so it must not vouch for a capture of the target's.
                    Side::Source => self.hand_over(holding.pointer.place(), CaptureSet::ALL, held),
                    Side::Target => self.escape(holding.pointer, CaptureSet::ALL, None, held),
                }
            }
        }
    }

    /// Gives the world outside these parts of a pointer if `condition` holds. `call` is the key of the call that may
    /// take them; without one they are surely taken.
    pub fn escape(&mut self, lane: Lane, set: CaptureSet, call: Option<Term>, condition: Term) {
        let (t, Some(origin)) = (self.t, lane.origin) else { return };
        let condition = t.and(condition, t.not(lane.poison));
        self.give_away(lane, set, condition);
        for &position in &self.world.watched {
            let excluded = self.parameter_attributes(position).captures.other.excluded();
            let escapes = t.and(condition, self.may_be_based_on(origin, position));
            for (parts, is_shown) in self.shown_of(position, lane, set) {
                self.may_capture(position, excluded & parts, call, t.and(escapes, is_shown));
            }
        }
        self.hand_over(origin, set, condition);
    }

    /// The source may break its own `captures` by showing this pointer.
    pub fn doubt_capture(&mut self, pointer: Lane) {
        for &position in &self.world.watched {
            if self.parameter_attributes(position).captures.other != CaptureSet::ALL {
                let is_based = self.may_be_based_on(pointer.place(), position);
                self.doubt_source(Promise::Captures, is_based);
            }
        }
    }

    /// Shows the call with this key as much of the address as `set` allows, and no more.
    pub fn show_address(&mut self, lane: Lane, set: CaptureSet, call: Term) {
        let set = CaptureSet { provenance: false, read_provenance: false, ..set };
        self.escape(lane, set, Some(call), Term::TRUE);
    }

    pub fn escape_by_return(&mut self, lane: Lane) {
        let (t, Some(origin)) = (self.t, lane.origin) else { return };
        let dangles = self.view().is_on_stack(origin.block);
        self.note(Caveat::DanglingPointers, dangles);
        self.give_away(lane, CaptureSet::ALL, t.not(lane.poison));
        for &position in &self.world.watched {
            let excluded = self.parameter_attributes(position).captures.result.excluded();
            let escapes = t.and(t.not(lane.poison), self.may_be_based_on(origin, position));
            self.may_capture(position, excluded << 4, None, escapes);
        }
        self.hand_over(origin, CaptureSet::ALL, t.not(lane.poison));
    }

    /// Behaviour depends on what the source gives away, so a target that only looks at it may be giving it away too.
    fn give_away(&mut self, lane: Lane, set: CaptureSet, condition: Term) {
        let is_source = self.side == Side::Source;
        for &position in self.world.watched.iter().filter(|_| is_source) {
            let arises = self.t.and_all([
                self.here(),
                condition,
                self.may_be_based_on(lane.place(), position),
            ]);
            if arises != Term::FALSE {
                let given = Inspection { position, parts: parts(set), arises, line: self.line };
                self.ledger.inspections.push(given);
            }
        }
    }

    fn may_capture(&mut self, position: usize, excluded: u64, call: Option<Term>, condition: Term) {
        let t = self.t;
        let subject: Vec<Term> = [tag(t, position)].into_iter().chain(call).collect();
        let claim = Claim { promise: Promise::Captures, amount: Amount::Excludes(excluded) };
        self.doubt_source(
            Promise::Captures,
            t.and(t.bool(excluded != 0 && call.is_none()), condition),
        );
        self.may_break(claim, &subject, condition);
    }

    /// Makes the pointer's block reachable as far as `set` allows, whatever was promised.
    pub fn hand_over(&mut self, origin: Origin, set: CaptureSet, condition: Term) {
        let t = self.t;
        if !set.read_provenance || condition == Term::FALSE {
            return;
        }
        if blocks::is_local(t, origin.block) != Term::FALSE {
            let now = &mut self.cursor.state.memory;
            for (at, local) in self.memory.locals.iter().enumerate().take(now.escaped.len()) {
                let escapes = t.and(condition, blocks::is(t, origin.block, local.number));
                now.escaped[at] = t.or(now.escaped[at], escapes);
                now.writable[at] = t.or(now.writable[at], t.and(t.bool(set.provenance), escapes));
            }
        }
        for &position in &self.world.watched {
            let escapes = t.and(condition, self.is_based_on(origin, position));
            let escaped = &mut self.state.memory.escaped_parameters[position];
            *escaped = t.or(*escaped, escapes);
        }
    }

    /// Whether anything uses the result of the current instruction.
    pub fn result_is_used(&self) -> bool {
        !matches!(self.site, Site::Instruction { id, .. } if !self.frame.plan.is_used(id))
    }

    /// Turns a pointer into a number, from which it can be made again if it gives its `provenance` too.
    pub fn expose(&mut self, lane: Lane, provenance: bool, condition: Term) {
        self.rely_on_address(lane, self.t.bool(self.result_is_used()));
        if !provenance && self.side == Side::Target && self.world.may_lose_exposure {
            let is_used = self.t.bool(self.result_is_used());
            self.risk(Caveat::AddressAlone, &[], is_used);
        }
        // The number may come back from memory as a pointer.
        let matters = self.side == Side::Target
            && self.world.source_loads_pointers
            && !self.world.watched.is_empty();
        let may_come_back = self.t.bool(matters && provenance && self.result_is_used());
        self.note(Caveat::KeptBasis, may_come_back);
        let Some(origin) = lane.origin.filter(|&it| self.result_is_used() && self.is_followed(it))
        else {
            return;
        };
        let set = if provenance { CaptureSet::ALL } else { ADDRESS };
        let condition = self.t.and(condition, self.t.not(lane.poison));
        self.note(Caveat::ExposedPointer, condition);
        self.inspect(lane, set, condition);
        self.hand_over(origin, set, condition);
    }

    /// Exposes the pointers that these bytes are part of, as they are loaded as something else.
    pub fn expose_bytes(&mut self, bytes: &[Byte], condition: Term) {
        if self.state.memory.held.iter().all(|&held| held == Term::FALSE) {
            return;
        }
        let (t, mut last) = (self.t, None);
        for byte in bytes {
            let key = (byte.provenance, byte.based_on);
            if last.replace(key) != Some(key) {
                let origin =
                    Origin { block: byte.provenance, offset: byte.word, based_on: byte.based_on };
                let is_pointer = t.not(
                    t.or(byte.uninitialised, blocks::is(t, byte.provenance, blocks::WILDCARD)),
                );
                self.expose(
                    Lane::pointer(byte.word, byte.poison, origin),
                    true,
                    t.and(condition, is_pointer),
                );
            }
        }
    }

    /// A pointer that is loaded from the bytes of several shows something of each one's address.
    pub fn inspect_strays(&mut self, bytes: &[Byte], condition: Term) {
        let captures = |side, at: usize| {
            self.world.program(side).function().attributes.parameters[at].captures
        };
        let is_new = |&at: &usize| captures(Side::Source, at) != captures(Side::Target, at);
        if !self.world.watched.iter().any(is_new)
            || self.state.memory.held.iter().all(|&held| held == Term::FALSE)
        {
            return;
        }
        let t = self.t;
        let is_big_endian = self.module.data_layout.big_endian;
        let is_whole = bytes.iter().enumerate().all(|(at, byte)| {
            let index = if is_big_endian { bytes.len() - 1 - at } else { at };
            byte.word == bytes[0].word && byte.index as usize == index
        });
        // A doubtful capture must not vouch for the target's.
        let is_patched = t.bool(!is_whole && self.side == Side::Target);
        for byte in bytes {
            let origin =
                Origin { block: byte.provenance, offset: byte.word, based_on: byte.based_on };
            let is_stray =
                t.and(condition, t.or(is_patched, t.ne(byte.based_on, bytes[0].based_on)));
            let pointer = Lane::pointer(byte.word, byte.poison, origin);
            self.give_away(pointer, ADDRESS, t.and(condition, t.bool(!is_whole)));
            if is_stray != Term::FALSE {
                self.escape(pointer, ADDRESS, None, is_stray);
            }
        }
    }

    /// `by_sign`: the result depends on which half of the address space each pointer is in.
    pub fn compare_addresses(&mut self, left: Lane, right: Lane, by_order: bool, by_sign: bool) {
        let t = self.t;
        for (own, other) in [(left, right), (right, left)] {
            let (Some(origin), Some(theirs)) = (own.origin, other.origin) else { return };
            let set = if t.as_u64(other.bits) == Some(0) && !by_order { NULLNESS } else { ADDRESS };
            self.rely_on_address(
                own,
                t.not(t.or(t.bool(set == NULLNESS), blocks::same(t, origin.block, theirs.block))),
            );
            // Two pointers into one parameter's object differ by their offsets alone.
            let is_tracked = t.not(blocks::is_untracked(t, origin.based_on));
            let is_inside = |it: Origin| t.ule(it.offset, self.view().size(it.block));
            let cannot_wrap = if (by_order || by_sign) && !self.world.watched.is_empty() {
                t.and_all([t.bool(!by_sign), is_inside(origin), is_inside(theirs)])
            } else {
                Term::TRUE
            };
            self.inspect(
                own,
                set,
                t.not(t.and_all([is_tracked, cannot_wrap, t.eq(origin.based_on, theirs.based_on)])),
            );
        }
    }

    /// Lists what is assumed if it matters that the pointer's block lies apart from all others.
    fn rely_on_address(&mut self, lane: Lane, condition: Term) {
        let (t, module, Some(origin)) = (self.t, self.module, lane.origin) else { return };
        let is_new =
            self.view().per_block(origin.block, |_, it| t.bool(it.on_heap), |_| Term::FALSE);
        self.note(Caveat::FreshAddress, t.and(condition, is_new));
        let Some(name) = t.as_u64(origin.block).and_then(|it| self.world.globals.name_of(it))
        else {
            return;
        };
        let may_share = match module.symbol(name) {
            Some(Symbol::Global(id)) => {
                module.global(id).is_interposable()
                    || module.global(id).unnamed_addr == Some(UnnamedAddr::Global)
            }
            Some(Symbol::Function(id)) => {
                module.function(id).is_interposable()
                    || module.function(id).unnamed_addr == Some(UnnamedAddr::Global)
            }
            _ => false,
        };
        self.note_about(
            Caveat::OwnAddress,
            format!("@{name}"),
            t.and(condition, t.bool(may_share)),
        );
    }

    pub fn inspect_address(&mut self, pointer: Lane) {
        self.inspect(pointer, ADDRESS, Term::TRUE);
    }

    /// The parts of a parameter that are shown by these parts of a pointer that is based on it, each with its condition.
    fn shown_of(&self, position: usize, lane: Lane, set: CaptureSet) -> [(u64, Term); 2] {
        let t = self.t;
        // Whether an offset from it is null tells more than whether it is.
        let is_offset = match self.world.arguments[position].lanes[..] {
            _ if set.address || !set.address_is_null => Term::FALSE,
            [own] if t.sort(own.bits) == t.sort(lane.bits) => t.ne(own.bits, lane.bits),
            _ => Term::TRUE,
        };
        [(parts(set), Term::TRUE), (parts(ADDRESS), is_offset)]
    }

    fn inspect(&mut self, lane: Lane, set: CaptureSet, condition: Term) {
        for &position in &self.world.watched {
            let is_based = self.may_be_based_on(lane.place(), position);
            for (parts, is_shown) in self.shown_of(position, lane, set) {
                let arises = self.t.and_all([self.here(), condition, is_based, is_shown]);
                let is_barred =
                    self.parameter_attributes(position).captures.other.excluded() & parts != 0;
                if is_barred {
                    self.note(Caveat::BorrowedPointer, arises);
                }
                // The source may learn the same without a look, as by what its accesses overlap.
                if is_barred && self.side == Side::Target {
                    self.note_about(Caveat::KeptPromise, Promise::Captures, arises);
                }
                if arises != Term::FALSE {
                    let inspection = Inspection { position, parts, arises, line: self.line };
                    self.ledger.inspections.push(inspection);
                }
            }
        }
    }
}

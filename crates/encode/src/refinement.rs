//! When a value, a call or memory of one side is refined by that of another.

use std::cell::Cell;
use std::collections::BTreeMap;

use lockstep_model::{Caveat, Side};
use lockstep_term::{Meter, Sort, Term, Terms};

use crate::blocks::{self, NULL, STORED_WILDCARD, WILDCARD, greatest_case, map_cases};
use crate::bytes::Byte;
use crate::memory::history::{NodeId, Write};
use crate::memory::{Freed, Local, Snapshot, StandIn, View, flag};
use crate::region::Spot;
use crate::run::CallRecord;
use crate::settings::Result;
use crate::value::Lane;

/// A longer write is probed at one byte of the solver's choosing instead of at each.
const MAX_LISTED_BYTES: u64 = 128;

/// When two memories are compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Call,
    /// At the head of a loop.
    Cut,
    Return,
    Unwind,
}

/// Two memories: that of a source, and that of what should refine it.
pub struct Sides<'v, 'a> {
    t: &'a Terms,
    pub source: View<'v, 'a>,
    pub target: View<'v, 'a>,
    meter: &'v Meter<'v>,
    /// Some write was probed at one byte only.
    pub sampled: Cell<bool>,
    /// The circumstances in which a byte differs in nothing but its provenance.
    pub provenance_losses: std::cell::RefCell<Vec<Term>>,
}

impl<'v, 'a> Sides<'v, 'a> {
    pub fn new(source: View<'v, 'a>, target: View<'v, 'a>, meter: &'v Meter<'v>) -> Self {
        Sides {
            t: source.world.terms,
            source,
            target,
            meter,
            sampled: Cell::new(false),
            provenance_losses: Default::default(),
        }
    }

    pub fn lanes_are_refined(&self, source: &[Lane], target: &[Lane]) -> Term {
        let t = self.t;
        t.and_all(
            source
                .iter()
                .zip(target)
                .map(|(&a, &b)| t.or(a.poison, t.and(t.not(b.poison), self.same_value(a, b)))),
        )
    }

    /// Whether two lanes that are not poison agree.
    pub fn same_value(&self, source: Lane, target: Lane) -> Term {
        let t = self.t;
        let (Some(a), Some(b)) = (source.origin, target.origin) else {
            return t.eq(source.bits, target.bits);
        };
        let same_place = t.and(blocks::same(t, a.block, b.block), t.eq(a.offset, b.offset));
        let is_null = t.and(t.not(blocks::is_local(t, a.block)), t.is_zero(source.bits));
        let address_suffices = t.or_all([
            blocks::is(t, a.block, NULL),
            t.and(blocks::is(t, b.block, WILDCARD), self.has_partner(a.block)),
            is_null,
        ]);
        t.or(same_place, t.and(address_suffices, t.eq(source.bits, target.bits)))
    }

    /// Whether both are stack blocks. Once the function has ended, pointers to those are all alike.
    pub fn both_on_stack(&self, source: Term, target: Term) -> Term {
        self.t.and(self.source.is_on_stack(source), self.target.is_on_stack(target))
    }

    pub fn both_point_to_stack(&self, source: Lane, target: Lane) -> Term {
        let origins = source.origin.zip(target.origin);
        origins.map_or(Term::FALSE, |(a, b)| self.both_on_stack(a.block, b.block))
    }

    pub fn byte_is_refined(&self, source: &Byte, target: &Byte, moment: Moment) -> Term {
        let t = self.t;
        if source == target {
            return Term::TRUE;
        }
        let same_bits =
            t.and(t.eq(source.bits(t), target.bits(t)), t.eq(source.odd_size, target.odd_size));
        let is = |byte: &Byte, number| blocks::is(t, byte.provenance, number);
        let is_from_null =
            map_cases(t, target.provenance, |case| t.bool(t.as_u64(case) == Some(NULL)));
        // The source goes on from a cut with the target's byte. It must not load that as a pointer that can do less, or leave
        // it behind as a pointer to the stack, which is as good as any other such.
        let (is_zero, may_gain) = match moment {
            Moment::Cut if self.source.world.source_loads_pointers => {
                (Term::FALSE, is(target, WILDCARD))
            }
            Moment::Cut => (
                t.is_zero(target.word),
                t.not(t.or(is_from_null, self.target.is_on_stack(target.provenance))),
            ),
            _ => (t.is_zero(target.word), t.not(is_from_null)),
        };
        let is_used_again =
            t.bool(moment == Moment::Cut && self.source.world.source_loads_pointers);
        let keeps_provenance = t.or_all([
            t.and(
                is(source, NULL),
                t.implies(is_used_again, t.and(t.is_zero(source.word), is(target, WILDCARD))),
            ),
            blocks::same(t, source.provenance, target.provenance),
            // An integer may become a pointer, unless that can access nothing where the integer could.
            t.and(is(source, WILDCARD), t.or(is_zero, may_gain)),
            t.and(is(source, STORED_WILDCARD), t.or(is_zero, is(target, WILDCARD))),
            // After a cut, a local must still escape through the byte.
            t.and(
                is(target, STORED_WILDCARD),
                t.not(t.and(t.bool(moment == Moment::Cut), blocks::is_local(t, source.provenance))),
            ),
        ]);
        self.provenance_losses.borrow_mut().push(t.and(same_bits, t.not(keeps_provenance)));
        let dangle = if matches!(moment, Moment::Return | Moment::Unwind) {
            self.both_on_stack(source.provenance, target.provenance)
        } else {
            Term::FALSE
        };
        // The two sides go on from a cut with one byte.
        let world = self.source.world;
        let limits_memory =
            |side| world.program(side).function().attributes.function.memory != Default::default();
        let is_based_alike = match moment == Moment::Cut
            && (!world.watched.is_empty() || Side::BOTH.into_iter().any(limits_memory))
        {
            true => t.or(
                t.and(t.bool(!world.source_loads_pointers), is(source, WILDCARD)),
                t.eq(source.based_on, target.based_on),
            ),
            false => Term::TRUE,
        };
        let same = t.and(
            t.not(target.uninitialised),
            t.or(dangle, t.and_all([same_bits, keeps_provenance, is_based_alike])),
        );
        let is_lenient = self.source.world.settings.relaxed.contains(&Caveat::Uninitialised);
        let allows_all = t.or(source.poison, t.and(t.bool(is_lenient), source.uninitialised));
        t.or(allows_all, t.and(t.not(target.poison), t.or(source.uninitialised, same)))
    }

    /// Whether the callee, the arguments and the memory that it may read are refined.
    pub fn call_is_refined(&self, source: &CallRecord, target: &CallRecord) -> Result<Term> {
        let t = self.t;
        if source.signature != target.signature
            || source.copied.len() != target.copied.len()
            || !target.stand_ins.is_empty()
            || !(source.stand_ins.is_empty() || self.target.side == Side::Target)
        {
            return Ok(Term::FALSE);
        }
        let same_callee = source.callee.zip(target.callee).map_or(Term::TRUE, |(a, b)| {
            let are_named = [a, b].iter().all(|lane| {
                t.is_const(lane.place().block) && t.as_u64(lane.place().offset) == Some(0)
            });
            if are_named { t.eq(a.place().block, b.place().block) } else { t.eq(a.bits, b.bits) }
        });
        let copies = source
            .copied
            .iter()
            .zip(&target.copied)
            .map(|(a, b)| self.byte_is_refined(a, b, Moment::Call));
        let inputs = t.and_all([
            same_callee,
            source.inaccessible.zip(target.inaccessible).map_or(Term::TRUE, |(a, b)| t.eq(a, b)),
            self.lanes_are_refined(&source.arguments, &target.arguments),
            t.and_all(copies),
        ]);
        if inputs == Term::FALSE {
            return Ok(inputs);
        }
        let reads = &source.reads;
        let given = source.arguments.iter().filter_map(|lane| Some(lane.origin?.block));
        let given =
            given.filter(|&block| source.stand_ins.iter().all(|it| it.theirs.block != block));
        let stand_ins =
            source.stand_ins.iter().map(|it| self.stands_in(it, &reads.at, &target.reads.at));
        let large_enough = t.and_all(given.map(|block| self.partner_is_large_enough(block)));
        let memory = if reads.is_empty() {
            Term::TRUE
        } else {
            self.memory_is_refined(&reads.at, &target.reads.at, Moment::Call, |spot| {
                self.source.reaches(reads, spot.block)
            })?
        };
        let written = source.blind_writes.iter().map(|writes| {
            self.lives_agree(&reads.at, &target.reads.at, |spot| {
                self.source.reaches(writes, spot.block)
            })
        });
        Ok(t.and_all([inputs, large_enough, memory, t.and_all(written), t.and_all(stand_ins)]))
    }

    /// Whether the target's memory serves the callee as well as the source's local.
    fn stands_in(&self, stand_in: &StandIn, source: &Snapshot, target: &Snapshot) -> Term {
        let (t, view, StandIn { own, theirs, .. }) = (self.t, self.target, stand_in);
        let size = view.size(theirs.block);
        let address = t.add(view.base(theirs.block), theirs.offset);
        let offsets: Vec<Term> = match t.as_u64(own.size).filter(|&size| size <= MAX_LISTED_BYTES) {
            _ if !stand_in.is_read && !stand_in.is_written => Vec::new(),
            Some(size) => (0..size).map(|byte| view.world.blocks.offset(byte)).collect(),
            None => {
                self.sampled.set(true);
                vec![t.var("offset", t.sort(own.size))]
            }
        };
        let contents = offsets.into_iter().map(|offset| {
            let ours = self.source.read(source.contents, Spot::new(own.block, offset));
            let other =
                view.read(target.contents, Spot::new(theirs.block, t.add(theirs.offset, offset)));
            // See `Caveat::StandInMemory`.
            let is_unset = t.and(ours.uninitialised, t.not(blocks::is_local(t, theirs.block)));
            t.implies(
                t.ult(offset, own.size),
                t.or(is_unset, self.byte_is_refined(&ours, &other, Moment::Call)),
            )
        });
        t.and_all([
            t.not(stand_in.is_shared),
            t.not(blocks::is(t, theirs.block, WILDCARD)),
            view.is_alive(target, theirs.block),
            t.ule(theirs.offset, size),
            t.ule(own.size, t.sub(size, theirs.offset)),
            blocks::is_aligned(t, address, theirs.align),
            t.implies(t.bool(stand_in.is_written), self.shows_writes_to(theirs.block)),
            t.and_all(contents),
        ])
    }

    /// A callee's write is left out where the source's promises rule it out, which they do not for a stand-in.
    fn shows_writes_to(&self, block: Term) -> Term {
        let (t, world) = (self.t, self.target.world);
        let allowed = world.source.function().attributes.function.memory;
        let is_among = |wanted: &dyn Fn(&lockstep_ir::ValueAttributes) -> bool| {
            t.or_all(world.parameter_blocks(wanted).map(|it| t.eq(it.1, block)))
        };
        let is_allowed = t.or_all([
            t.bool(allowed.other.write),
            blocks::is_local(t, block),
            is_among(&|_| allowed.argument.write),
        ]);
        let is_constant =
            t.or(self.target.is_read_only(block), is_among(&|it| it.noalias && !it.access.write));
        t.and(is_allowed, t.not(is_constant))
    }

    fn partner_is_large_enough(&self, block: Term) -> Term {
        let t = self.t;
        let of_local = |_, local: &Local| {
            let partner =
                self.target.memory.locals.iter().find(|partner| partner.block == local.block);
            partner.map_or(Term::TRUE, |partner| {
                t.and(
                    t.bool(
                        (partner.on_heap, partner.family) == (local.on_heap, local.family)
                            && partner.align >= local.align,
                    ),
                    t.uge(partner.size, local.size),
                )
            })
        };
        self.source.per_block(block, of_local, |_| Term::TRUE)
    }

    /// Whether the bytes for which `counts` holds are refined, and their blocks are alive on both sides or on neither.
    pub fn memory_is_refined(
        &self,
        source: &Snapshot,
        target: &Snapshot,
        moment: Moment,
        counts: impl Fn(Spot) -> Term,
    ) -> Result<Term> {
        let contents = self.contents_are_refined(source, target, moment, &counts)?;
        Ok(self.t.and(contents, self.lives_agree(source, target, counts)))
    }

    /// A local that only one side has cannot be told apart by its contents.
    fn has_partner(&self, block: Term) -> Term {
        let (t, theirs) = (self.t, &self.target.memory.locals);
        let of_local = |_, local: &Local| t.bool(theirs.iter().any(|it| it.block == local.block));
        self.source.per_block(block, of_local, |other| t.not(blocks::is_local(t, other)))
    }

    pub fn contents_are_refined(
        &self,
        source: &Snapshot,
        target: &Snapshot,
        moment: Moment,
        counts: impl Fn(Spot) -> Term,
    ) -> Result<Term> {
        let t = self.t;
        let is_one_memory = std::ptr::eq(self.source.memory, self.target.memory);
        if is_one_memory && source == target {
            return Ok(Term::TRUE);
        }

        let mut holds = Vec::new();
        for (spot, written) in self.probes(source, target, moment) {
            self.meter.spend_on_term(t)?;
            let matters = t.and_all([written, self.has_partner(spot.block), counts(spot)]);
            if matters != Term::FALSE {
                let refined = self.byte_is_refined(
                    &self.source.read(source.contents, spot),
                    &self.target.read(target.contents, spot),
                    moment,
                );
                holds.push(if refined == Term::TRUE {
                    refined
                } else {
                    t.implies(t.and(matters, self.source.is_alive(source, spot.block)), refined)
                });
            }
        }
        Ok(t.and_all(holds))
    }

    pub fn lives_agree(
        &self,
        source: &Snapshot,
        target: &Snapshot,
        counts: impl Fn(Spot) -> Term,
    ) -> Term {
        let (t, mut holds) = (self.t, Vec::new());
        if std::ptr::eq(self.source.memory, self.target.memory) && source == target {
            return Term::TRUE;
        }
        let start = |block| Spot::new(block, self.source.world.blocks.offset(0));
        for (view, snapshot) in [(self.source, source), (self.target, target)] {
            for free in &view.memory.frees[..snapshot.frees] {
                let block = match free.what {
                    Freed::Block(block) => Some(block),
                    Freed::Forgotten(_) => Some(view.world.blocks.unknown("block")),
                    Freed::ByCall { .. } => None,
                };
                if let Some(block) = block {
                    let same_life = t.eq(
                        self.source.is_alive(source, block),
                        self.target.is_alive(target, block),
                    );
                    holds.push(t.implies(t.and(free.taken, counts(start(block))), same_life));
                }
            }
        }
        for (position, local) in self.source.memory.locals.iter().enumerate() {
            let (alive, partner_alive) =
                (flag(&source.alive, position), self.target.is_alive(target, local.block));
            let same_life = if local.on_heap {
                t.eq(alive, partner_alive)
            } else {
                t.implies(alive, partner_alive)
            };
            let fits =
                t.and(same_life, t.implies(alive, self.partner_is_large_enough(local.block)));
            holds.push(
                t.implies(t.and(self.has_partner(local.block), counts(start(local.block))), fits),
            );
        }
        t.and_all(holds)
    }

    /// The bytes at which the two memories may differ, each with the condition that it was written.
    fn probes(&self, source: &Snapshot, target: &Snapshot, moment: Moment) -> BTreeMap<Spot, Term> {
        let (t, world) = (self.t, self.source.world);
        let mut probes = BTreeMap::new();
        let mut add = |spot: Spot, written| {
            let known = probes.entry(spot).or_insert(Term::FALSE);
            *known = t.or(*known, written);
        };
        let writes = [(self.source, source), (self.target, target)]
            .into_iter()
            .flat_map(|(view, at)| view.memory.history.writes(NodeId::default(), at.contents));
        if let Some(leader) = self.source.leader.filter(|_| self.target.side == Side::Target) {
            let (block, offset) = world.common.any_place(t, &world.blocks);
            let twin = self.source.memory.history.twin(source.contents);
            let are_twins = twin.is_some() && twin == leader.history.twin(target.contents);
            let recent = self
                .source
                .memory
                .history
                .few_writes_apart(t, source.contents, leader, target.contents)
                .filter(|_| !are_twins);
            for (region, size) in recent.iter().flatten().copied() {
                (0..size).for_each(|byte| {
                    add(Spot { via: None, tag: 0, ..region.spot(t, byte) }, Term::TRUE)
                });
            }
            for block in self.source.memory.locals.iter().map(|local| local.block).chain([block]) {
                if !(are_twins || recent.is_some()) || self.source.is_private(block) != Term::FALSE
                {
                    add(Spot::new(block, offset), t.ult(offset, self.source.size(block)));
                }
            }
            for (taken, write) in writes.filter(|_| matches!(moment, Moment::Return | Moment::Cut))
            {
                if let Write::Unwritten(region) = write {
                    let spot = Spot { via: region.via, ..Spot::new(region.block, offset) };
                    add(spot, t.and(taken, region.holds(t, spot)));
                }
            }
            return probes;
        }
        let any_offset = t.var("offset", Sort::BitVec(world.blocks.pointer_bits));
        let any_block = t.var("block", Sort::BitVec(blocks::NON_LOCAL_BITS));
        let mut anywhere = false;
        for (taken, write) in writes {
            if matches!(write, Write::Unwritten(_))
                && matches!(moment, Moment::Call | Moment::Unwind)
            {
                continue;
            }
            let Some(region) = write.region() else {
                anywhere = true;
                continue;
            };
            match greatest_case(t, region.size).filter(|&size| size <= MAX_LISTED_BYTES) {
                Some(size) => (0..size).for_each(|byte| {
                    add(
                        Spot { tag: 0, ..region.spot(t, byte) },
                        t.and(taken, t.ult(world.blocks.offset(byte), region.size)),
                    )
                }),
                None => {
                    self.sampled.set(
                        self.sampled.get()
                            || matches!(
                                write,
                                Write::Bytes(..) | Write::Fill(..) | Write::Copy { .. }
                            ),
                    );
                    let spot = Spot { via: region.via, ..Spot::new(region.block, any_offset) };
                    add(spot, t.and(taken, region.holds(t, spot)));
                }
            }
        }
        let locals = self.source.memory.locals.iter().map(|local| local.block);
        for block in locals.chain([t.zext(any_block, blocks::BLOCK_BITS)]).filter(|_| anywhere) {
            add(Spot::new(block, any_offset), t.ult(any_offset, self.source.size(block)));
        }
        probes
    }
}

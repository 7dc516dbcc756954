//! When a value, a call or memory of one side is refined by that of another.

use std::cell::Cell;
use std::collections::BTreeMap;

use lockstep_term::{Meter, Sort, Term, Terms};

use crate::call::effects::CallRecord;
use crate::memory::blocks::{self, NULL, WILDCARD};
use crate::memory::bytes::Byte;
use crate::memory::history::{NodeId, Spot, Write};
use crate::memory::{Freed, Snapshot, View, flag, greatest_case};
use crate::settings::Result;
use crate::value::Lane;

/// A longer write is probed at one byte of the solver's choosing instead of at each.
const MAX_LISTED_BYTES: u64 = 128;

/// Two memories: that of a source, and that of what should refine it.
pub(crate) struct Sides<'v, 'a> {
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
        let address_suffices =
            t.or_all([blocks::is(t, a.block, NULL), blocks::is(t, b.block, WILDCARD), is_null]);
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

    fn byte_is_refined(&self, source: &Byte, target: &Byte, at_exit: bool) -> Term {
        let t = self.t;
        if source == target {
            return Term::TRUE;
        }
        let same_bits =
            t.and(t.eq(source.bits(t), target.bits(t)), t.eq(source.odd_size, target.odd_size));
        let has_none = t
            .or(blocks::is(t, source.provenance, WILDCARD), blocks::is(t, source.provenance, NULL));
        let keeps_provenance =
            t.or(has_none, blocks::same(t, source.provenance, target.provenance));
        self.provenance_losses.borrow_mut().push(t.and(same_bits, t.not(keeps_provenance)));
        let dangle = if at_exit {
            self.both_on_stack(source.provenance, target.provenance)
        } else {
            Term::FALSE
        };
        let same =
            t.and(t.not(target.uninitialised), t.or(dangle, t.and(same_bits, keeps_provenance)));
        let is_lenient = self.source.world.settings.reading == crate::Reading::Lenient;
        let allows_all = t.or(source.poison, t.and(t.bool(is_lenient), source.uninitialised));
        t.or(allows_all, t.and(t.not(target.poison), t.or(source.uninitialised, same)))
    }

    /// Whether the callee, the arguments and the memory that it may read are refined.
    pub fn call_is_refined(&self, source: &CallRecord, target: &CallRecord) -> Result<Term> {
        let t = self.t;
        if source.signature != target.signature || source.copied.len() != target.copied.len() {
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
            .map(|(a, b)| self.byte_is_refined(a, b, false));
        let inputs = t.and_all([
            same_callee,
            self.lanes_are_refined(&source.arguments, &target.arguments),
            t.and_all(copies),
        ]);
        if inputs == Term::FALSE {
            return Ok(inputs);
        }
        let reads = &source.reads;
        let given = source.arguments.iter().filter_map(|lane| Some(lane.origin?.block));
        let large_enough = t.and_all(given.map(|block| self.partner_is_large_enough(block)));
        let memory = if reads.is_empty() {
            Term::TRUE
        } else {
            self.memory_is_refined(&reads.at, &target.reads.at, false, |spot| {
                self.source.reaches(reads, spot.block)
            })?
        };
        Ok(t.and_all([inputs, large_enough, memory]))
    }

    fn partner_is_large_enough(&self, block: Term) -> Term {
        let t = self.t;
        let of_local = |_, local: &crate::Local| {
            let partner =
                self.target.memory.locals.iter().find(|partner| partner.block == local.block);
            partner.map_or(Term::TRUE, |partner| {
                t.and(
                    t.bool(partner.on_heap == local.on_heap && partner.align >= local.align),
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
        at_exit: bool,
        counts: impl Fn(Spot) -> Term,
    ) -> Result<Term> {
        let t = self.t;
        let is_one_memory = std::ptr::eq(self.source.memory, self.target.memory);
        if is_one_memory && source == target {
            return Ok(Term::TRUE);
        }
        // A local that only one side has cannot be told apart by its contents.
        let has_partner = |block| {
            self.source.per_block(
                block,
                |_, local| {
                    t.bool(self.target.memory.locals.iter().any(|other| other.block == local.block))
                },
                |other| t.not(blocks::is_local(t, other)),
            )
        };
        let mut holds = Vec::new();
        for (spot, written) in self.probes(source, target) {
            self.meter.spend_on_term(t)?;
            let matters = t.and_all([written, has_partner(spot.block), counts(spot)]);
            if matters != Term::FALSE {
                let refined = self.byte_is_refined(
                    &self.source.read(source.contents, spot),
                    &self.target.read(target.contents, spot),
                    at_exit,
                );
                holds.push(if refined == Term::TRUE {
                    refined
                } else {
                    t.implies(t.and(matters, self.source.is_alive(source, spot.block)), refined)
                });
            }
        }
        let start =
            |block| Spot { block, offset: self.source.world.blocks.offset(0), align: 1, phase: 0 };
        for (view, snapshot) in [(self.source, source), (self.target, target)] {
            for free in &view.memory.frees[..snapshot.frees] {
                if let Freed::Block(block) = free.what {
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
            holds
                .push(t.implies(t.and(has_partner(local.block), counts(start(local.block))), fits));
        }
        Ok(t.and_all(holds))
    }

    /// The bytes at which the two memories may differ, each with the condition that it was written.
    fn probes(&self, source: &Snapshot, target: &Snapshot) -> BTreeMap<Spot, Term> {
        let (t, world) = (self.t, self.source.world);
        let mut probes = BTreeMap::new();
        let mut add = |spot: Spot, written| {
            let known = probes.entry(spot).or_insert(Term::FALSE);
            *known = t.or(*known, written);
        };
        let writes = [(self.source, source), (self.target, target)]
            .into_iter()
            .flat_map(|(view, at)| view.memory.history.writes(NodeId::default(), at.contents));
        let any_offset = t.var("offset", Sort::BitVec(world.blocks.pointer_bits));
        let any_block = t.var("block", Sort::BitVec(blocks::NON_LOCAL_BITS));
        let mut anywhere = false;
        for (taken, write) in writes {
            let Some(region) = write.region() else {
                anywhere = true;
                continue;
            };
            match greatest_case(t, region.size).filter(|&size| size <= MAX_LISTED_BYTES) {
                Some(size) => (0..size).for_each(|byte| {
                    add(
                        region.spot(t, byte),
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
                    let spot = Spot { block: region.block, offset: any_offset, align: 1, phase: 0 };
                    add(spot, t.and(taken, region.holds(t, spot)));
                }
            }
        }
        let locals = self.source.memory.locals.iter().map(|local| local.block);
        for block in locals.chain([t.zext(any_block, blocks::BLOCK_BITS)]).filter(|_| anywhere) {
            add(
                Spot { block, offset: any_offset, align: 1, phase: 0 },
                t.ult(any_offset, self.source.size(block)),
            );
        }
        probes
    }
}

//! Memory as data: the blocks that a run has made, and what they hold at each point.

pub mod aliasing;
mod gaps;
pub mod history;
pub mod outside;
pub mod reading;

use history::{History, NodeId};
use lockstep_model::Side;
use lockstep_term::{Term, Terms};

use crate::blocks::{self, WILDCARD, greatest_case, map_cases};
use crate::choice::Site;
use crate::cuts::Cuts;
use crate::region::{Region, Spot};
use crate::value::{Lane, Origin};
use crate::world::World;

#[derive(Clone)]
pub struct StandIn {
    /// All of the local.
    pub own: Region,
    /// The target's memory in its place, with the local's alignment.
    pub theirs: Region,
    pub is_read: bool,
    pub is_written: bool,
    /// The callee may reach the target's memory in another way too, and may write it in one of the two.
    pub is_shared: Term,
}

#[derive(Clone, Copy)]
pub struct Holding {
    pub pointer: Lane,
    pub container: Term,
    /// Its first byte, unless it has been copied to where that is not known.
    pub spot: Option<Spot>,
}

pub struct Local {
    pub block: Term,
    /// The value of `block`.
    pub number: u64,
    pub site: Site,
    /// The cuts that came before it.
    pub cuts: Cuts,
    /// The position of the `byval` parameter that it is the copy for.
    pub parameter: Option<u32>,
    pub exists: Term,
    pub address: Term,
    pub size: Term,
    pub align: u64,
    pub on_heap: bool,
    /// Its address flows nowhere but into accesses and comparisons.
    pub is_contained: bool,
    /// Its address may be compared, or turned into a number.
    pub is_inspected: bool,
    /// It is on the stack, and its lifetime is marked.
    pub has_markers: bool,
    /// The allocator that made it, if that is known.
    pub family: Option<&'static str>,
    /// Each start of its life: when that happens, and which locals are alive then.
    pub births: Vec<(Term, Vec<Term>)>,
    /// If the source chooses the address: that variable, and an address that is sure to be free.
    pub choice: Option<(Term, Term)>,
}

/// All that one side's run does to memory, on every path.
#[derive(Default)]
pub struct Memory {
    pub history: History,
    pub locals: Vec<Local>,
    /// What ends the life of non-local blocks, in the order of execution.
    pub frees: Vec<Free>,
    /// The pointers to locals and to watched parameters that have been stored.
    pub holdings: Vec<Holding>,
}

pub struct Free {
    pub taken: Term,
    pub what: Freed,
}

pub enum Freed {
    Block(Term),
    /// Whatever the effect with this key frees within its reach.
    ByCall {
        key: Term,
        reach: Box<Reach>,
    },
    /// Whatever earlier iterations of the loop with this key have freed.
    Forgotten(Term),
}

/// Memory at one point of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snapshot {
    pub contents: NodeId,
    /// By position in [`Memory::locals`], as are the next two. A local past the end does not exist yet.
    pub alive: Vec<Term>,
    /// Any callee may read it.
    pub escaped: Vec<Term>,
    /// Any callee may write it.
    pub writable: Vec<Term>,
    /// By position in [`Memory::holdings`]: it has been stored, and has not surely escaped.
    pub held: Vec<Term>,
    pub escaped_parameters: Vec<Term>,
    /// How many of [`Memory::frees`] may have happened.
    pub frees: usize,
    /// In a shadowed encoding: the key of the last event that may free memory, which stands for all such so far.
    pub freed_by: Option<Term>,
}

impl Snapshot {
    pub fn select(
        t: &Terms,
        history: &mut History,
        condition: Term,
        then: &Snapshot,
        otherwise: &Snapshot,
    ) -> Snapshot {
        let flags = |a: &[Term], b: &[Term]| {
            (0..a.len().max(b.len())).map(|at| t.ite(condition, flag(a, at), flag(b, at))).collect()
        };
        Snapshot {
            contents: history.merge(condition, then.contents, otherwise.contents),
            alive: flags(&then.alive, &otherwise.alive),
            escaped: flags(&then.escaped, &otherwise.escaped),
            writable: flags(&then.writable, &otherwise.writable),
            held: flags(&then.held, &otherwise.held),
            escaped_parameters: flags(&then.escaped_parameters, &otherwise.escaped_parameters),
            frees: then.frees.max(otherwise.frees),
            freed_by: then.freed_by.zip(otherwise.freed_by).map(|(a, b)| t.ite(condition, a, b)),
        }
    }
}

pub fn flag(flags: &[Term], at: usize) -> Term {
    flags.get(at).copied().unwrap_or(Term::FALSE)
}

/// The blocks that a call may read, or those that it may write.
#[derive(Clone, Debug)]
pub struct Reach {
    /// Whether all visible memory is included.
    pub everywhere: Term,
    /// The blocks that its arguments point into.
    pub blocks: Vec<Term>,
    /// What those arguments are based on.
    pub bases: Vec<Term>,
    /// The only non-local blocks that it includes, if the source's promises limit those.
    pub only: Option<Vec<Term>>,
    pub at: Snapshot,
}

impl Reach {
    pub fn nothing(at: Snapshot) -> Reach {
        Reach { everywhere: Term::FALSE, blocks: Vec::new(), bases: Vec::new(), only: None, at }
    }

    pub fn is_within(&self, other: &Reach) -> bool {
        (other.everywhere == Term::TRUE
            || [Term::FALSE, other.everywhere].contains(&self.everywhere))
            && self.blocks.iter().all(|it| other.blocks.contains(it))
    }

    pub fn is_empty(&self) -> bool {
        self.everywhere == Term::FALSE && self.blocks.is_empty()
    }
}

/// One side's memory, for reading.
#[derive(Clone, Copy)]
pub struct View<'v, 'a> {
    pub world: &'v World<'a>,
    pub side: Side,
    pub memory: &'v Memory,
    /// The target's, if this is the source in its shadow.
    pub leader: Option<&'v Memory>,
}

impl View<'_, '_> {
    /// A property of a block: `local` gives it for a local by its position, and `other` for any other block.
    pub fn per_block(
        self,
        block: Term,
        local: impl Fn(usize, &Local) -> Term,
        other: impl Fn(Term) -> Term,
    ) -> Term {
        let t = self.world.terms;
        map_cases(t, block, |case| {
            let locals = self.memory.locals.iter().enumerate();
            let candidates =
                locals.map(|(at, found)| (blocks::same(t, case, found.block), at, found));
            (candidates.filter(|&(is_it, ..)| is_it != Term::FALSE))
                .fold(other(case), |rest, (is_it, at, found)| t.ite(is_it, local(at, found), rest))
        })
    }

    pub fn base(self, block: Term) -> Term {
        self.per_block(block, |_, local| local.address, |block| self.world.blocks.base(block))
    }

    pub fn size(self, block: Term) -> Term {
        self.per_block(block, |_, local| local.size, |block| self.world.blocks.size(block))
    }

    pub fn is_read_only(self, block: Term) -> Term {
        self.per_block(block, |_, _| Term::FALSE, |block| self.world.blocks.is_read_only(block))
    }

    pub fn is_on_heap(self, block: Term) -> Term {
        let t = self.world.terms;
        self.per_block(
            block,
            |_, local| t.bool(local.on_heap),
            |block| self.world.blocks.is_on_heap(block),
        )
    }

    pub fn is_on_stack(self, block: Term) -> Term {
        self.per_block(block, |_, local| self.world.terms.bool(!local.on_heap), |_| Term::FALSE)
    }

    /// Whether it is a local whose contents the source in the shadow never shares with the target.
    pub fn is_private(self, block: Term) -> Term {
        let is_private = |_, local: &Local| {
            let is_shared = |theirs: &Memory| {
                theirs.locals.iter().any(|it| it.block == local.block && !it.is_contained)
            };
            self.world.terms.bool(local.is_contained || !self.leader.is_none_or(is_shared))
        };
        self.per_block(block, is_private, |_| Term::FALSE)
    }

    pub fn is_alive(self, at: &Snapshot, block: Term) -> Term {
        let (t, world) = (self.world.terms, self.world);
        let outside = |block| {
            let may_be_freed = t.and(
                world.blocks.is_on_heap(block),
                t.not(world.is_dereferenceable_parameter(block)),
            );
            let freed = self.memory.frees[..at.frees].iter().map(|free| {
                let frees_it = match &free.what {
                    Freed::Block(freed) => blocks::same(t, block, *freed),
                    Freed::Forgotten(key) => {
                        t.and(world.blocks.is_on_heap(block), world.effects.frees(*key, block))
                    }
                    Freed::ByCall { .. } if may_be_freed == Term::FALSE => Term::FALSE,
                    Freed::ByCall { key, reach } => t.and_all([
                        may_be_freed,
                        self.reaches(reach, block),
                        world.effects.frees(*key, block),
                    ]),
                };
                t.and(free.taken, frees_it)
            });
            let by_events = at.freed_by.map(|key| {
                t.and_all([
                    may_be_freed,
                    t.ne(key, world.effects.initial_key()),
                    world.effects.frees(key, block),
                ])
            });
            t.not(t.or(world.blocks.is_dead(block), t.or_all(freed.chain(by_events))))
        };
        self.per_block(block, |position, _| flag(&at.alive, position), outside)
    }

    pub fn reaches(self, reach: &Reach, block: Term) -> Term {
        let t = self.world.terms;
        let among =
            |blocks: &[Term], block| t.or_all(blocks.iter().map(|&it| blocks::same(t, block, it)));
        let local = |position, local: &Local| {
            let has_escaped = flag(&reach.at.escaped, position);
            t.or(among(&reach.blocks, local.block), t.and(reach.everywhere, has_escaped))
        };
        let outside = |block| {
            let shields = self.world.noalias_parameters().map(|(position, shielded)| {
                t.and(
                    blocks::same(t, block, shielded),
                    t.not(reach.at.escaped_parameters[position]),
                )
            });
            let is_allowed = reach.only.as_ref().map_or(Term::TRUE, |only| among(only, block));
            let is_reached = t.or(reach.everywhere, among(&reach.blocks, block));
            t.and_all([is_reached, is_allowed, t.not(t.or_all(shields))])
        };
        self.per_block(block, local, outside)
    }

    /// The place that an access through the pointer touches.
    pub fn resolve(self, at: &Snapshot, pointer: Lane) -> Origin {
        let (t, origin) = (self.world.terms, pointer.place());
        let is_wildcard = blocks::is(t, origin.block, WILDCARD);
        if is_wildcard == Term::FALSE {
            return origin;
        }
        let block = self.memory.locals.iter().enumerate().fold(
            self.world.blocks.owner(pointer.bits),
            |rest, (position, local)| {
                let exposed =
                    if local.is_contained { Term::FALSE } else { flag(&at.alive, position) };
                t.ite(
                    t.and(exposed, t.ult(t.sub(pointer.bits, local.address), local.size)),
                    local.block,
                    rest,
                )
            },
        );
        Origin {
            block: t.ite(is_wildcard, block, origin.block),
            offset: t.ite(is_wildcard, t.sub(pointer.bits, self.base(block)), origin.offset),
            ..origin
        }
    }

    /// The largest size that the block can have, if all its cases have a fixed one.
    pub fn greatest_size(self, block: Term) -> Option<u64> {
        greatest_case(self.world.terms, self.size(block))
    }
}

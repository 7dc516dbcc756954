//! The contents of memory, as a graph of the writes that led to them.

use std::cell::RefCell;

use lockstep_term::Term;
use rustc_hash::FxHashMap;

use super::blocks::{self, covers};
use super::bytes::Byte;
use super::{Reach, Snapshot, View, cases};
use crate::executor::Executor;

/// The contents after some write. Every node comes after those that it builds on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct NodeId(u32);

#[derive(Default)]
pub(crate) struct History {
    /// Node 0 is the initial memory, and is not stored.
    nodes: Vec<Node>,
    reads: RefCell<FxHashMap<(NodeId, Spot), Byte>>,
}

enum Node {
    Merge { condition: Term, then: NodeId, otherwise: NodeId },
    Write { before: NodeId, taken: Term, write: Write },
}

/// Some bytes in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Region {
    pub block: Term,
    pub offset: Term,
    pub size: Term,
    /// What its address is known to be a multiple of.
    pub align: u64,
}

/// One byte's place. Its address is known to leave `phase` when divided by `align`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Spot {
    pub block: Term,
    pub offset: Term,
    pub align: u64,
    pub phase: u64,
}

pub(crate) enum Write {
    Bytes(Region, Vec<Byte>),
    Fill(Region, Byte),
    Copy {
        to: Region,
        block: Term,
        offset: Term,
    },
    /// Whatever the effect with this key writes within its reach.
    ByCall {
        key: Term,
        reach: Reach,
    },
    /// The block behind a `noalias` result gets the contents that the effect with this key gives it.
    Fresh {
        key: Term,
        region: Region,
        at: Snapshot,
    },
    /// Any contents, named by this key: in a region, or else in every block but the private locals.
    Forget {
        key: Term,
        region: Option<Region>,
    },
}

impl Write {
    /// `None` if it may be anywhere.
    pub fn region(&self) -> Option<Region> {
        match self {
            Write::Bytes(region, _)
            | Write::Fill(region, _)
            | Write::Copy { to: region, .. }
            | Write::Fresh { region, .. } => Some(*region),
            Write::Forget { region, .. } => *region,
            Write::ByCall { .. } => None,
        }
    }
}

impl Region {
    pub fn spot(self, t: &lockstep_term::Terms, byte: u64) -> Spot {
        let offset = t.add(self.offset, t.bv(t.width(self.offset), byte.into()));
        Spot { block: self.block, offset, align: self.align, phase: byte % self.align }
    }

    pub fn holds(self, t: &lockstep_term::Terms, spot: Spot) -> Term {
        match blocks::same(t, self.block, spot.block) {
            Term::FALSE => Term::FALSE,
            same_block => t.and(same_block, covers(t, self.offset, self.size, spot.offset)),
        }
    }
}

impl History {
    fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() as u32)
    }

    pub fn merge(&mut self, condition: Term, then: NodeId, otherwise: NodeId) -> NodeId {
        match condition {
            _ if then == otherwise => then,
            Term::TRUE => then,
            Term::FALSE => otherwise,
            _ => self.push(Node::Merge { condition, then, otherwise }),
        }
    }

    /// The writes after node `since` that may have led to node `until`, each with the condition that it happens.
    pub fn writes(&self, since: NodeId, until: NodeId) -> impl Iterator<Item = (Term, &Write)> {
        self.nodes[since.min(until).0 as usize..until.0 as usize].iter().filter_map(|node| {
            match node {
                Node::Write { taken, write, .. } => Some((*taken, write)),
                Node::Merge { .. } => None,
            }
        })
    }
}

impl Executor<'_, '_> {
    /// Changes memory if `condition` holds.
    pub fn write(&mut self, write: Write, condition: Term) {
        let (before, taken) = (self.state.memory.contents, self.t.and(self.here(), condition));
        if taken != Term::FALSE {
            let history = &mut self.run.memory.history;
            let after = history.push(Node::Write { before, taken, write });
            self.state.memory.contents = history.merge(condition, after, before);
        }
    }
}

/// A read that must be done first.
type Missing = (NodeId, Spot);

impl View<'_, '_> {
    pub fn read(self, contents: NodeId, spot: Spot) -> Byte {
        let reads = &self.memory.history.reads;
        let mut pending = vec![(contents, spot)];
        while let Some(&wanted) = pending.last() {
            let known = reads.borrow().contains_key(&wanted);
            match if known { Ok(None) } else { self.read_node(wanted).map(Some) } {
                Ok(byte) => {
                    reads.borrow_mut().extend(byte.map(|byte| (wanted, byte)));
                    pending.pop();
                }
                Err(missing) => pending.push(missing),
            }
        }
        reads.borrow()[&(contents, spot)].clone()
    }

    fn earlier(self, node: NodeId, spot: Spot) -> Result<Byte, Missing> {
        self.memory.history.reads.borrow().get(&(node, spot)).cloned().ok_or((node, spot))
    }

    fn read_node(self, (node, spot): Missing) -> Result<Byte, Missing> {
        let (t, effects) = (self.world.terms, &self.world.effects);
        let (before, write) =
            match node.0.checked_sub(1).map(|index| &self.memory.history.nodes[index as usize]) {
                None => return Ok(self.initial(spot)),
                Some(&Node::Merge { condition, then, otherwise }) => {
                    return Ok(Byte::select(
                        t,
                        condition,
                        &self.earlier(then, spot)?,
                        &self.earlier(otherwise, spot)?,
                    ));
                }
                Some(Node::Write { before, write, .. }) => (*before, write),
            };
        let written = match write {
            Write::Bytes(region, bytes) => return self.read_stored(before, spot, *region, bytes),
            Write::ByCall { key, reach } => {
                let writable =
                    t.and(self.reaches(reach, spot.block), t.not(self.is_read_only(spot.block)));
                t.and(writable, effects.writes(*key, spot))
            }
            _ => match write.region() {
                Some(region) => region.holds(t, spot),
                None => self.per_block(
                    spot.block,
                    |_, local| t.bool(!local.is_private),
                    |_| t.not(self.is_read_only(spot.block)),
                ),
            },
        };
        if written == Term::FALSE {
            return self.earlier(before, spot);
        }
        let new = match write {
            Write::Copy { to, block, offset } => {
                let offset = t.add(*offset, t.sub(spot.offset, to.offset));
                self.earlier(before, Spot { block: *block, offset, align: 1, phase: 0 })?
            }
            Write::ByCall { key, reach: Reach { at, .. } } | Write::Fresh { key, at, .. } => {
                self.outside_byte(*key, spot, Some(at))
            }
            Write::Forget { key, .. } => effects.any_byte(*key, spot, self.world.odd_sizes),
            Write::Fill(_, byte) => byte.clone(),
            Write::Bytes(..) => unreachable!("stores are read above"),
        };
        Ok(if written == Term::TRUE {
            new
        } else {
            Byte::select(t, written, &new, &self.earlier(before, spot)?)
        })
    }

    fn read_stored(
        self,
        before: NodeId,
        spot: Spot,
        region: Region,
        bytes: &[Byte],
    ) -> Result<Byte, Missing> {
        let t = self.world.terms;
        let same_block = blocks::same(t, region.block, spot.block);
        if same_block == Term::FALSE {
            return self.earlier(before, spot);
        }
        let distance = t.sub(spot.offset, region.offset);
        if let Some(distance) = t.as_u64(distance) {
            return match usize::try_from(distance).ok().and_then(|distance| bytes.get(distance)) {
                Some(byte) if same_block == Term::TRUE => Ok(byte.clone()),
                Some(byte) => Ok(Byte::select(t, same_block, byte, &self.earlier(before, spot)?)),
                None => self.earlier(before, spot),
            };
        }
        // Both addresses are aligned, so only some of the stored bytes can be this one.
        let step = spot.align.min(region.align);
        let candidates =
            bytes.iter().zip(0..).skip((spot.phase % step) as usize).step_by(step as usize);
        Ok(candidates.fold(self.earlier(before, spot)?, |rest, (byte, at)| {
            Byte::select(
                t,
                t.and(same_block, t.eq(distance, self.world.blocks.offset(at))),
                byte,
                &rest,
            )
        }))
    }

    fn initial(self, spot: Spot) -> Byte {
        let t = self.world.terms;
        let is_local = blocks::is_local(t, spot.block);
        if is_local == Term::TRUE {
            return Byte::uninitialised(t);
        }
        let input = Byte::select(
            t,
            is_local,
            &Byte::uninitialised(t),
            &self.outside_byte(self.world.effects.initial_key(), spot, None),
        );
        cases(t, spot.block).into_iter().fold(input, |rest, case| {
            match t.as_u64(case).and_then(|number| self.world.globals.contents(number)) {
                Some(contents) => {
                    Byte::select(t, t.eq(spot.block, case), &self.look_up(contents, spot), &rest)
                }
                None => rest,
            }
        })
    }

    /// The byte of a constant. An offset out of bounds gives any byte, as such an access is undefined.
    fn look_up(self, contents: &[Byte], spot: Spot) -> Byte {
        let t = self.world.terms;
        if let Some(offset) = t.as_u64(spot.offset) {
            return usize::try_from(offset)
                .ok()
                .and_then(|offset| contents.get(offset))
                .cloned()
                .unwrap_or_else(|| Byte::poison(t));
        }
        // A tree over the offset's bits, from the lowest up.
        let mut level = contents.to_vec();
        for bit in 0..t.width(spot.offset) {
            if level.len() > 1 {
                let is_set = t.bit(spot.offset, bit);
                level = level
                    .chunks(2)
                    .map(|pair| Byte::select(t, is_set, &pair[pair.len() - 1], &pair[0]))
                    .collect();
            }
        }
        level.pop().unwrap_or_else(|| Byte::poison(t))
    }
}

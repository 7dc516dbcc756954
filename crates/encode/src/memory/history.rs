//! The contents of memory, as a graph of the writes that led to them.

use crate::call::stand_in::StandIn;
use std::cell::RefCell;
use std::collections::BTreeSet;

use lockstep_term::Term;
use rustc_hash::FxHashMap;

use super::blocks::{self, covers};
use super::bytes::Byte;
use super::{Reach, Snapshot, View, cases};
use crate::executor::Executor;

/// The contents after some write. Every node comes after those that it builds on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);

#[derive(Default)]
pub struct History {
    /// Node 0 is the initial memory, and is not stored.
    nodes: Vec<Node>,
    reads: RefCell<FxHashMap<(NodeId, Spot), Byte>>,
    /// In a shadowed encoding, by node but the first: the earliest node of the target's with the same shared contents.
    twins: Vec<Option<NodeId>>,
    /// The target's writes whose promises about aliasing the source has not made.
    unvouched: Vec<NodeId>,
    /// Some write has stored a value that may be undef.
    pub holds_undef: bool,
}

pub enum Node {
    Merge {
        condition: Term,
        then: NodeId,
        otherwise: NodeId,
    },
    Write {
        before: NodeId,
        taken: Term,
        write: Box<Write>,
    },
    /// The contents of `before`, which the target's node refines.
    Adopted {
        before: NodeId,
        theirs: NodeId,
    },
}

impl Node {
    pub fn inputs(&self) -> Vec<NodeId> {
        match *self {
            Node::Merge { then, otherwise, .. } => vec![then, otherwise],
            Node::Write { before, .. } | Node::Adopted { before, .. } => vec![before],
        }
    }
}

/// Some bytes in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub block: Term,
    pub offset: Term,
    pub size: Term,
    /// What its address is known to be a multiple of.
    pub align: u64,
    /// What the pointer to it is based on, where that can matter.
    pub via: Option<Term>,
    /// The number of its `!tbaa` tag.
    pub tag: u32,
}

/// One byte's place. Its address is known to leave `phase` when divided by `align`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Spot {
    pub block: Term,
    pub offset: Term,
    pub align: u64,
    pub phase: u64,
    pub via: Option<Term>,
    pub tag: u32,
    /// It is read on behalf of a copy.
    pub is_copied: bool,
}

impl Spot {
    pub fn new(block: Term, offset: Term) -> Spot {
        Spot { block, offset, align: 1, phase: 0, via: None, tag: 0, is_copied: false }
    }
}

/// The memory that earlier iterations of a loop may have changed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Forgotten {
    /// The contents of the non-local blocks that can be written.
    pub outside: bool,
    /// The contents of the locals with these block numbers.
    pub locals: BTreeSet<u64>,
    /// Whether the locals with these block numbers have escaped.
    pub escapes: BTreeSet<u64>,
    /// Which heap blocks are alive.
    pub frees: bool,
    /// See [`Snapshot::freed_by`].
    pub calls_free: bool,
    pub inaccessible: bool,
}

impl Forgotten {
    pub fn includes(&self, view: View, block: Term) -> Term {
        let t = view.world.terms;
        let outside =
            |block| t.and(t.bool(self.outside), t.not(view.world.blocks.is_read_only(block)));
        view.per_block(block, |_, local| t.bool(self.locals.contains(&local.number)), outside)
    }
}

pub enum Write {
    Bytes(Region, Vec<Byte>),
    Fill(Region, Byte),
    Copy {
        to: Region,
        from: Region,
    },
    /// Whatever the effect with this key writes within its reach.
    ByCall {
        key: Term,
        reach: Reach,
        /// Says which locals the pointers that it writes may point to.
        after: Snapshot,
        /// It gives every byte there new contents, which may be the old. So a read need look no further.
        overwrites: bool,
    },
    /// What that effect writes to the memory that stands in for a local goes to the local instead.
    ByCallInstead {
        key: Term,
        stand_in: StandIn,
        after: Snapshot,
    },
    /// The block behind a `noalias` result gets the contents that the effect with this key gives it.
    Fresh {
        key: Term,
        region: Region,
        at: Snapshot,
    },
    /// Any contents, named by this key.
    Forget {
        key: Term,
        what: Forgotten,
        at: Snapshot,
    },
    /// Bytes that `initializes` names. Until they are written, they are poison when read through that parameter.
    Unwritten(Region),
}

impl Write {
    /// `None` if it may be anywhere.
    pub fn region(&self) -> Option<Region> {
        match self {
            Write::Bytes(region, _)
            | Write::Fill(region, _)
            | Write::Unwritten(region)
            | Write::Copy { to: region, .. }
            | Write::Fresh { region, .. } => Some(*region),
            Write::Forget { .. } | Write::ByCall { .. } | Write::ByCallInstead { .. } => None,
        }
    }
}

impl Region {
    pub fn new(block: Term, offset: Term, size: Term) -> Region {
        Region { block, offset, size, align: 1, via: None, tag: 0 }
    }

    pub fn spot(self, t: &lockstep_term::Terms, byte: u64) -> Spot {
        let offset = t.add(self.offset, t.bv(t.width(self.offset), byte.into()));
        Spot {
            block: self.block,
            offset,
            align: self.align,
            phase: byte % self.align,
            via: self.via,
            tag: self.tag,
            is_copied: false,
        }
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

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize - 1]
    }

    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        (1..).map(NodeId).zip(&self.nodes)
    }

    pub fn twin(&self, id: NodeId) -> Option<NodeId> {
        id.0.checked_sub(1).map_or(Some(id), |index| *self.twins.get(index as usize)?)
    }

    /// The first node whose twin has not been looked for.
    pub fn first_unexamined(&self) -> Option<(NodeId, &Node)> {
        Some((NodeId(self.twins.len() as u32 + 1), self.nodes.get(self.twins.len())?))
    }

    pub fn examine(&mut self, twin: Option<NodeId>) {
        self.twins.push(twin);
    }

    /// The writes of both sides since they last had the same contents, each with its size, if those are few, small and
    /// on one path.
    pub fn few_writes_apart(
        &self,
        t: &lockstep_term::Terms,
        own: NodeId,
        leader: &super::Memory,
        theirs: NodeId,
    ) -> Option<Vec<(Region, u64)>> {
        const MOST_WRITES: usize = 80;
        const MOST_BYTES: u64 = 64;
        let chain = |history: &History, from: NodeId| {
            let (mut nodes, mut writes) = (vec![from], Vec::new());
            while let Some(&id) =
                nodes.last().filter(|&&id| id != NodeId::default() && writes.len() < MOST_WRITES)
            {
                let Node::Write { before, write, .. } = history.node(id) else { break };
                let (Write::Bytes(region, _)
                | Write::Fill(region, _)
                | Write::Copy { to: region, .. }) = **write
                else {
                    break;
                };
                let Some(size) = t.as_u64(region.size).filter(|&size| size <= MOST_BYTES) else {
                    break;
                };
                nodes.push(*before);
                writes.push((region, size));
            }
            (nodes.into_iter().map(|id| history.twin(id)).collect::<Vec<_>>(), writes)
        };
        let (ours, others) = (chain(self, own), chain(&leader.history, theirs));
        let (here, there) = ours.0.iter().enumerate().find_map(|(at, twin)| {
            Some((at, others.0.iter().position(|it| twin.is_some() && it == twin)?))
        })?;
        Some([&ours.1[..here], &others.1[..there]].concat())
    }

    pub fn adopt(&mut self, before: NodeId, theirs: NodeId, unvouched: Vec<NodeId>) -> NodeId {
        self.unvouched.extend(unvouched);
        self.push(Node::Adopted { before, theirs })
    }

    pub fn all_writes(&self) -> impl Iterator<Item = (Term, &Write)> {
        self.writes(NodeId::default(), NodeId(self.nodes.len() as u32))
    }

    /// The writes after node `since` that may have led to node `until`, each with the condition that it happens.
    pub fn writes(&self, since: NodeId, until: NodeId) -> impl Iterator<Item = (Term, &Write)> {
        self.nodes[since.min(until).0 as usize..until.0 as usize].iter().filter_map(|node| {
            match node {
                Node::Write { taken, write, .. } => Some((*taken, &**write)),
                _ => None,
            }
        })
    }
}

impl Executor<'_, '_> {
    /// Changes memory if `condition` holds.
    pub fn write(&mut self, write: Write, condition: Term) {
        let (before, taken) = (self.state.memory.contents, self.t.and(self.here(), condition));
        if taken != Term::FALSE {
            if let Write::Copy { to, from } = write {
                self.copy_holdings(from.block, to.block);
            }
            let is_undef = match &write {
                Write::Bytes(_, bytes) => bytes.iter().any(|it| !it.undefs.is_empty()),
                Write::Fill(_, byte) => !byte.undefs.is_empty(),
                _ => false,
            };
            let history = &mut self.run.memory.history;
            history.holds_undef |= is_undef;
            let after = history.push(Node::Write { before, taken, write: write.into() });
            self.state.memory.contents = history.merge(condition, after, before);
            self.find_twins();
        }
    }

    /// In a shadowed encoding, finds the twins of the new nodes.
    pub fn find_twins(&mut self) {
        if let Some(shadow) = &mut self.shadow {
            return shadow.twins.update(&mut self.run.memory);
        }
        while self.world.settings.shadows
            && let Some((id, node)) = self.run.memory.history.first_unexamined()
        {
            let history = &self.run.memory.history;
            let is_private = |region: Region| self.view().is_private(region.block) == Term::TRUE;
            let twin = match node {
                Node::Merge { then, otherwise, .. }
                    if history.twin(*then) == history.twin(*otherwise) =>
                {
                    history.twin(*then)
                }
                Node::Write { before, write, .. } if write.region().is_some_and(is_private) => {
                    history.twin(*before)
                }
                _ => Some(id),
            };
            self.run.memory.history.examine(twin);
        }
    }
}

/// The keys of loops lie below this.
const FIRST_COPY_KEY: u32 = 1 << 16;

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
        if let Some(byte) = self.read_twin(node, spot) {
            return Ok(byte);
        }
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
                Some(Node::Write { before, write, .. }) => (*before, &**write),
                Some(&Node::Adopted { before, .. }) => return self.earlier(before, spot),
            };
        let written = match write {
            Write::Unwritten(region) => match spot.via.zip(region.via) {
                Some((own, theirs)) => t.and(t.eq(own, theirs), region.holds(t, spot)),
                None => Term::FALSE,
            },
            _ if write.region().is_some_and(|region| self.are_apart(region, spot)) => Term::FALSE,
            Write::Bytes(region, bytes) => return self.read_stored(before, spot, *region, bytes),
            Write::ByCall { key, reach, overwrites, .. } => {
                let writable =
                    t.and(self.reaches(reach, spot.block), t.not(self.is_read_only(spot.block)));
                if *overwrites { writable } else { t.and(writable, effects.writes(*key, spot)) }
            }
            Write::ByCallInstead { key, stand_in: StandIn { own, theirs, .. }, after } => {
                let in_place = Spot::new(theirs.block, t.add(spot.offset, theirs.offset));
                // The target's callee is free to write beside that memory, so this one does the same.
                let beside =
                    t.and(blocks::same(t, spot.block, theirs.block), t.not(theirs.holds(t, spot)));
                let cases = [(beside, spot), (blocks::same(t, spot.block, own.block), in_place)];
                let cases = cases.into_iter().filter(|&(applies, _)| applies != Term::FALSE);
                return Ok(cases.fold(self.earlier(before, spot)?, |rest, (applies, spot)| {
                    let written = t.and(applies, effects.writes(*key, spot));
                    Byte::select(t, written, &self.outside_byte(*key, spot, Some(after)), &rest)
                }));
            }
            Write::Forget { what, at, .. } => {
                let is_new = self.per_block(
                    spot.block,
                    |position, _| t.bool(position >= at.alive.len()),
                    |_| Term::FALSE,
                );
                t.and(what.includes(self, spot.block), t.not(is_new))
            }
            Write::Fill(region, _)
            | Write::Copy { to: region, .. }
            | Write::Fresh { region, .. } => region.holds(t, spot),
        };
        if written == Term::FALSE {
            return self.earlier(before, spot);
        }
        let new = match write {
            // Following copies of copies would double the reads at each.
            Write::Copy { .. }
                if spot.is_copied
                    && written != Term::TRUE
                    && self.world.settings.shadows
                    && !self.memory.history.holds_undef
                    && self.memory.locals.is_empty()
                    && self.memory.holdings.is_empty() =>
            {
                let number = FIRST_COPY_KEY + 2 * node.0 + self.side as u32;
                let at = Snapshot {
                    escaped_parameters: vec![Term::TRUE; self.world.arguments.len()],
                    ..Snapshot::default()
                };
                self.any_byte(
                    effects.numbered_key(crate::call::effects::KeyKind::Loop, number),
                    spot,
                    &at,
                )
            }
            Write::Copy { to, from } => {
                let offset = t.add(from.offset, t.sub(spot.offset, to.offset));
                self.earlier(
                    before,
                    Spot { via: from.via, is_copied: true, ..Spot::new(from.block, offset) },
                )?
            }
            Write::ByCall { key, after, overwrites: true, .. } => {
                Byte { uninitialised: Term::FALSE, ..self.any_byte(*key, spot, after) }
            }
            Write::ByCall { key, after: at, .. } | Write::Fresh { key, at, .. } => {
                self.outside_byte(*key, spot, Some(at))
            }
            Write::Forget { key, at, .. } => self.any_byte(*key, spot, at),
            Write::Unwritten(_) => Byte::poison(t),
            Write::Fill(_, byte) => byte.clone(),
            Write::Bytes(..) | Write::ByCallInstead { .. } => unreachable!("these are read above"),
        };
        let old = match write.region() {
            _ if written == Term::TRUE => return Ok(new),
            // Nothing that is defined has changed read-only memory.
            None if written == t.not(self.is_read_only(spot.block)) => self.initial(spot),
            _ => self.earlier(before, spot)?,
        };
        Ok(Byte::select(t, written, &new, &old))
    }

    /// The byte as the target has it, if the node has a twin.
    fn read_twin(self, node: NodeId, spot: Spot) -> Option<Byte> {
        let (t, memory, history) = (self.world.terms, self.leader?, &self.memory.history);
        let twin = history.twin(node).filter(|_| self.is_private(spot.block) == Term::FALSE)?;
        let leader = View { side: lockstep_model::Side::Target, memory, leader: None, ..self };
        let misleads = |&id: &NodeId| {
            id <= twin
                && match memory.history.node(id) {
                    Node::Write { write, .. } if matches!(**write, Write::Unwritten(_)) => {
                        spot.via.is_some()
                    }
                    Node::Write { write, .. } => {
                        write.region().is_some_and(|it| leader.are_apart(it, spot))
                    }
                    _ => false,
                }
        };
        let [old, new] = lockstep_model::Side::BOTH
            .map(|side| &self.world.program(side).function().attributes.parameters);
        let adds_noalias =
            spot.via.is_some() && old.iter().zip(new).any(|(old, new)| new.noalias && !old.noalias);
        if adds_noalias || history.unvouched.iter().any(misleads) {
            return None;
        }
        let is_probe = self.world.common.any_place.get().is_some_and(|it| it.1 == spot.offset);
        let is_common = is_probe || memory.history.reads.borrow().contains_key(&(twin, spot));
        let byte = Some(leader.read(twin, spot)).filter(|it| it.undefs.is_empty())?;
        if is_common {
            self.world.common.agree(
                t,
                [byte.word, byte.poison, byte.uninitialised, byte.provenance, byte.based_on],
            );
        }
        Some(Byte { varies_with: 0, ..byte })
    }

    fn are_apart(self, region: Region, spot: Spot) -> bool {
        self.world.tags.are_apart(region.tag, spot.tag) || self.are_exclusive(region.via, spot.via)
    }

    /// Whether `noalias` keeps accesses by these routes apart, so that a read need not look at the write. If they do
    /// overlap, the clash is undefined.
    fn are_exclusive(self, one: Option<Term>, other: Option<Term>) -> bool {
        let tag = |via: Option<Term>| {
            self.world.terms.as_u64(via?).filter(|&it| u128::from(it) != blocks::BASED_ON_UNKNOWN)
        };
        let parameters = &self.world.program(self.side).function().attributes.parameters;
        let is_noalias = |tag: u64| tag > 0 && parameters[tag as usize - 1].noalias;
        tag(one).zip(tag(other)).is_some_and(|(a, b)| a != b && (is_noalias(a) || is_noalias(b)))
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

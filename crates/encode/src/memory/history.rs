//! The contents of memory, as a graph of the writes that led to them.

use std::cell::RefCell;
use std::collections::BTreeSet;

use lockstep_term::Term;
use rustc_hash::FxHashMap;

use super::{Memory, Reach, Snapshot, StandIn, View};
use crate::bytes::Byte;
use crate::region::{Region, Spot};

/// The contents after some write. Every node comes after those that it builds on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub(super) u32);

#[derive(Default)]
pub struct History {
    /// Node 0 is the initial memory, and is not stored.
    pub(super) nodes: Vec<Node>,
    pub(super) reads: RefCell<FxHashMap<(NodeId, Spot), Byte>>,
    /// By the condition of a write.
    pub(super) gaps: RefCell<FxHashMap<Term, Vec<super::gaps::Gap>>>,
    /// In a shadowed encoding, by node but the first: the earliest node of the target's with the same shared contents.
    twins: Vec<Option<NodeId>>,
    /// The target's writes whose promises about aliasing the source has not made.
    pub(super) unvouched: Vec<NodeId>,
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

/// The number of a write's `!tbaa` tag, and what its pointer is based on if that is known.
pub type Route = (u32, Option<u64>);

/// That of a write which any read may see.
pub const ANY_ROUTE: Route = (0, None);

/// The memory that earlier iterations of a loop may have changed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Forgotten {
    /// The contents of the non-local blocks that can be written.
    pub outside: bool,
    /// The [`Route`] of each write that may have changed them.
    pub routes: BTreeSet<Route>,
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

impl History {
    fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() as u32)
    }

    /// The contents after a write that changes them if `condition` holds.
    pub(crate) fn append(
        &mut self,
        before: NodeId,
        taken: Term,
        write: Write,
        condition: Term,
    ) -> NodeId {
        let after = self.push(Node::Write { before, taken, write: write.into() });
        self.merge(condition, after, before)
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
        leader: &Memory,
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

    pub fn distrust(&mut self, theirs: NodeId) {
        self.unvouched.push(theirs);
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

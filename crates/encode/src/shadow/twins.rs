//! The source's writes and accesses that the target makes too.
//!
//! A node of the source's history whose *twin* is known has that node's contents, but for the private locals.

use lockstep_model::Side;
use lockstep_model::compact::Gather;
use lockstep_term::Term;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::bytes::Byte;
use crate::memory::aliasing::AccessRecord;
use crate::memory::history::{Node, NodeId, Write};
use crate::memory::{Memory, Reach, Snapshot, View};
use crate::region::Region;
use crate::run::Run;
use crate::world::World;

/// Whether an access happens, its bytes, what it is based on, and whether it writes.
type Place = ([Term; 5], bool);

pub(crate) struct Twins<'e, 'a> {
    world: &'e World<'a>,
    target: &'e Run<'a>,
    /// The target's nodes, by the one that they follow. A merge is listed under its first.
    followers: FxHashMap<NodeId, Vec<NodeId>>,
    /// The target's nodes that an adoption has looked at.
    judged: FxHashSet<NodeId>,
    tried: FxHashSet<(NodeId, NodeId)>,
    /// The target's accesses that have no twin yet.
    accesses: FxHashMap<Place, Vec<usize>>,
}

fn place(access: &AccessRecord) -> Place {
    let Region { block, offset, size, .. } = access.region;
    ([access.taken, block, offset, size, access.based_on], access.writes)
}

impl<'e, 'a> Twins<'e, 'a> {
    pub fn new(world: &'e World<'a>, target: &'e Run<'a>) -> Self {
        let (history, mut followers) = (&target.memory.history, FxHashMap::<_, Vec<_>>::default());
        for (id, node) in history.nodes().filter(|(id, _)| history.twin(*id) == Some(*id)) {
            followers
                .entry(history.twin(node.inputs()[0]).unwrap_or_default())
                .or_default()
                .push(id);
        }
        let [old, new] =
            Side::BOTH.map(|side| &world.program(side).function().attributes.parameters);
        let mut accesses = FxHashMap::<_, Vec<_>>::default();
        if old.iter().zip(new).all(|(old, new)| old.noalias || !new.noalias) {
            let unscoped = target
                .accesses
                .all
                .iter()
                .enumerate()
                .filter(|(_, it)| it.scopes().next().is_none());
            unscoped.for_each(|(at, access)| accesses.entry(place(access)).or_default().push(at));
        }
        Twins {
            world,
            target,
            followers,
            judged: FxHashSet::default(),
            tried: FxHashSet::default(),
            accesses,
        }
    }

    /// The position of an access of the target's that clashes with nothing that this one would not.
    pub fn of_access(&mut self, own: &AccessRecord) -> Option<usize> {
        let open = self.accesses.get_mut(&place(own))?;
        let found = open.iter().position(|&at| {
            let theirs = &self.target.accesses.all[at];
            [0, own.region.tag].contains(&theirs.region.tag)
                && theirs.escaped_parameters == own.escaped_parameters
        })?;
        Some(open.remove(found))
    }

    /// Finds the twins of the nodes that are new.
    pub fn update(&mut self, memory: &mut Memory) {
        while let Some((_, node)) = memory.history.first_unexamined() {
            let twin = self.of_node(memory, node);
            // What the loop spares is read from before it, where the two sides need not be twins.
            if let Node::Write { before, write, .. } = node
                && let (Write::Forget { .. }, Some(twin)) = (&**write, twin)
                && let theirs = &self.target.memory.history
                && memory.history.twin(*before) != theirs.twin(theirs.node(twin).inputs()[0])
            {
                memory.history.distrust(twin);
            }

            memory.history.examine(twin);
        }
    }

    fn of_node(&self, memory: &Memory, node: &Node) -> Option<NodeId> {
        let (own, theirs) = (&memory.history, &self.target.memory.history);
        let view = View {
            world: self.world,
            side: Side::Source,
            memory,
            leader: Some(&self.target.memory),
        };
        let followers = |before| self.followers.get(&before).into_iter().flatten().copied();
        match node {
            &Node::Merge { condition, then, otherwise } => {
                let twins = [own.twin(then)?, own.twin(otherwise)?];
                let is_same = |&id: &NodeId| {
                    matches!(*theirs.node(id), Node::Merge { condition: other, then, otherwise }
                    if other == condition && [then, otherwise].map(|it| theirs.twin(it)) == twins.map(Some))
                };
                if twins[0] == twins[1] {
                    Some(twins[0])
                } else {
                    followers(twins[0]).find(is_same)
                }
            }
            Node::Write { before, write, .. }
                if write.region().is_some_and(|it| view.is_private(it.block) == Term::TRUE) =>
            {
                own.twin(*before)
            }
            Node::Write { before, write, taken } => {
                let is_same = |&id: &NodeId| matches!(theirs.node(id), Node::Write { write: other, .. } if self.are_same(view, write, other));
                let is_elsewhere = |&id: &NodeId| !matches!(theirs.node(id), Node::Write { taken: other, .. } if other == taken);
                match &**write {
                    Write::Forget { what, .. }
                        if what.outside
                            && memory.locals.iter().all(|it| {
                                what.locals.contains(&it.number)
                                    || view.is_private(it.block) == Term::TRUE
                            }) =>
                    {
                        theirs.nodes().map(|it| it.0).find(is_same)
                    }
                    _ => followers(own.twin(*before)?).filter(is_same).min_by_key(is_elsewhere),
                }
            }
            &Node::Adopted { theirs, .. } => Some(theirs),
        }
    }

    fn are_same(&self, view: View, own: &Write, theirs: &Write) -> bool {
        let regions = |a: &Region, b: &Region| *a == Region { align: a.align, ..*b };
        let bytes = |a: &Byte, b: &Byte| {
            a.undefs.is_empty() == b.undefs.is_empty()
                && *a == Byte { undefs: a.undefs.clone(), varies_with: a.varies_with, ..b.clone() }
        };
        let escaped = |memory: &Memory, at: &Snapshot| -> std::collections::BTreeSet<_> {
            memory
                .locals
                .iter()
                .map(|it| it.number)
                .zip(at.escaped.iter().copied())
                .filter(|it| it.1 != Term::FALSE)
                .gather()
        };
        let escapes =
            |a: &Snapshot, b: &Snapshot| escaped(view.memory, a) == escaped(&self.target.memory, b);
        let reaches = |a: &Reach, b: &Reach| {
            (a.everywhere, &a.blocks, &a.only, &a.at.escaped_parameters)
                == (b.everywhere, &b.blocks, &b.only, &b.at.escaped_parameters)
                && escapes(&a.at, &b.at)
        };
        match (own, theirs) {
            (Write::Bytes(a, x), Write::Bytes(b, y)) => {
                regions(a, b) && x.iter().zip(y).all(|(x, y)| bytes(x, y))
            }
            (Write::Fill(a, x), Write::Fill(b, y)) => regions(a, b) && bytes(x, y),
            (Write::Unwritten(a), Write::Unwritten(b)) => regions(a, b),
            (Write::Copy { to: a, from }, Write::Copy { to: b, from: other }) => {
                regions(a, b)
                    && regions(from, other)
                    && from.is_write_only == Term::FALSE
                    && view.is_private(from.block) == Term::FALSE
            }
            (
                Write::ByCall { key, reach, after, overwrites },
                Write::ByCall { key: k, reach: r, after: a, overwrites: o },
            ) => (key, overwrites) == (k, o) && reaches(reach, r) && escapes(after, a),
            (Write::Fresh { key, region, at }, Write::Fresh { key: k, region: r, at: a }) => {
                key == k && regions(region, r) && escapes(at, a)
            }
            (Write::Forget { key, what, at }, Write::Forget { key: k, what: w, at: a }) => {
                (key, what) == (k, w) && escapes(at, a)
            }
            _ => false,
        }
    }

    pub fn is_worth_trying(&mut self, memory: &mut Memory, own: NodeId, theirs: NodeId) -> bool {
        self.update(memory);
        memory.history.twin(own).is_none()
            && self.tried.insert((own, self.target.memory.history.twin(theirs).unwrap_or(theirs)))
    }

    /// The node that has the target's contents, which have been shown to refine those of `own`.
    pub fn adopt(&mut self, memory: &mut Memory, own: NodeId, theirs: NodeId) -> NodeId {
        let history = &self.target.memory.history;
        let theirs = history.twin(theirs).unwrap_or(theirs);
        let (mut pending, mut unvouched) = (vec![theirs], Vec::new());
        while let Some(id) = pending.pop() {
            if id == NodeId::default() || !self.judged.insert(id) {
                continue;
            }
            pending.extend(history.node(id).inputs().into_iter().filter_map(|it| history.twin(it)));
            if let Node::Write { taken, write, .. } = history.node(id)
                && let Some(region) = write.region()
            {
                let is_alike = |(when, other): (Term, &Write)| {
                    when == *taken
                        && other
                            .region()
                            .is_some_and(|it| it == Region { align: it.align, ..region })
                };
                let is_unwritten = matches!(**write, Write::Unwritten(_));
                if is_unwritten || !memory.history.all_writes().any(is_alike) {
                    unvouched.push(id);
                }
            }
        }
        let adopted = memory.history.adopt(own, theirs, unvouched);
        self.update(memory);
        adopted
    }
}

//! The memory that a callee can reach.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_ir::{CaptureSet, MemoryEffects, ModRef};
use lockstep_model::compact::Gather;

use crate::block::Direction;
use crate::calls::Caller;
use crate::op::{Flow, Op};
use crate::record::View;
use crate::value::{Basis, BlockId, Value};
use crate::witness::Side;

/// A pointer that a callee may use.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Route {
    pub basis: Option<Basis>,
    pub access: ModRef,
    /// The position of the argument that it is.
    pub argument: Option<usize>,
}

/// The memory of one call.
#[derive(Default)]
pub(super) struct Opening {
    pub view: View,
    /// The ways to each block, the likeliest first.
    pub routes: BTreeMap<BlockId, Vec<Route>>,
    pub unreadable: Vec<(BlockId, String)>,
    /// The blocks that its result may point into, besides those that have escaped.
    pub returnable: BTreeSet<BlockId>,
}

impl Opening {
    pub fn routes(&self, id: BlockId, direction: Direction) -> impl Iterator<Item = Route> {
        let routes = self.routes.get(&id).into_iter().flatten().copied();
        routes.filter(move |route| direction.allowed_by(route.access))
    }

    fn add(&mut self, id: BlockId, route: Route) {
        let routes = self.routes.entry(id).or_default();
        if !routes.contains(&route) {
            routes.push(route);
        }
    }
}

/// What a callee that keeps these parts of a pointer may do through it later.
fn later_access(captures: CaptureSet) -> ModRef {
    ModRef { read: captures.read_provenance, write: captures.provenance }
}

impl<'p> Caller<'_, 'p> {
    /// Works out what a call can reach, and then lets escape what it may keep.
    pub(super) fn open_memory(
        &mut self,
        op: Op<'p>,
        memory: MemoryEffects,
        arguments: &[Value],
    ) -> Flow<Opening> {
        let mut opening = Opening::default();
        let mut captured = self.argument_routes(op, memory, arguments, &mut opening)?;
        for &(id, basis) in &self.values.memory.kept {
            let access = self.values.memory.blocks[id.index()].reach.intersect(memory.other);
            opening.add(id, Route { basis, access, argument: None });
        }
        for (id, block) in
            (0..).map(BlockId).zip(&self.values.memory.blocks).filter(|each| !each.1.is_local())
        {
            let access = if block.shielded { ModRef::NONE } else { memory.other };
            opening.add(id, Route { basis: None, access, argument: None });
        }
        self.stored_routes(op, memory, &mut opening, &mut captured)?;

        let mut weight = 0;
        for id in opening.routes.keys().copied().collect::<Vec<_>>() {
            let block = &self.values.memory.blocks[id.index()];
            let problems: Vec<_> = opening
                .routes(id, Direction::Read)
                .map(|route| self.out_of_reach(op, id, route, Direction::Read))
                .collect();
            if problems.contains(&None) && !block.is_constant() {
                opening.view.readable.insert(id);
                weight += block.contents.weight();
            } else if block.alive && block.size > 0 && !block.leaked && !block.is_constant() {
                opening
                    .unreadable
                    .extend(problems.into_iter().flatten().next().map(|why| (id, why)));
            }
        }
        for (id, basis, reach) in captured {
            let reach =
                reach.intersect(later_access(self.values.memory.contracts.capturable(basis)));
            match (memory.any().write, op.is_used()) {
                _ if reach == ModRef::NONE => continue,
                (true, _) => self.values.memory.blocks[id.index()].escape(reach),
                (false, true) => self.values.memory.blocks[id.index()].leak(),
                (false, false) => continue,
            }
            self.values.memory.kept.insert((id, basis));
        }
        opening.view.blocks = opening
            .routes
            .keys()
            .map(|id| (*id, self.values.memory.blocks[id.index()].clone()))
            .collect();
        self.journal.burn(16 + 2 * self.values.memory.blocks.len() as u64 + weight / 2)?;
        Ok(opening)
    }

    /// Gives the pointers that the callee may keep, with what it may later do through them.
    fn argument_routes(
        &self,
        op: Op<'p>,
        memory: MemoryEffects,
        arguments: &[Value],
        opening: &mut Opening,
    ) -> Flow<Vec<(BlockId, Option<Basis>, ModRef)>> {
        let mut captured = Vec::new();
        for (position, value) in arguments.iter().enumerate() {
            let attributes = op.argument_attributes(position);
            let by_value = attributes.byval.is_some();
            let access =
                if by_value { ModRef::READ } else { attributes.access.intersect(memory.argument) };
            for pointer in value.iter().filter_map(|lane| lane.as_pointer()) {
                let Some(id) = self
                    .values
                    .memory
                    .resolve(pointer)
                    .filter(|id| self.values.memory.is_own_pointer(*id, pointer.basis))
                else {
                    continue;
                };
                if access != ModRef::NONE {
                    self.values.memory.check_tail_call(op, pointer)?;
                }
                opening.add(id, Route { basis: pointer.basis, access, argument: Some(position) });
                if !by_value && attributes.sret.is_none() {
                    captured.push((id, pointer.basis, later_access(attributes.captures.other)));
                    opening
                        .returnable
                        .extend(attributes.captures.result.read_provenance.then_some(id));
                }
            }
        }
        Ok(captured)
    }

    /// Follows the pointers in the memory that the callee may read.
    fn stored_routes(
        &mut self,
        op: Op<'p>,
        memory: MemoryEffects,
        opening: &mut Opening,
        captured: &mut Vec<(BlockId, Option<Basis>, ModRef)>,
    ) -> Flow<()> {
        if self
            .values
            .memory
            .blocks
            .iter()
            .all(|block| block.reach == ModRef::READ_WRITE && !block.leaked)
        {
            return Ok(());
        }
        let (mut pending, mut scanned): (Vec<BlockId>, _) =
            (opening.routes.keys().copied().gather(), BTreeSet::new());
        while let Some(id) = pending.pop() {
            let block = &self.values.memory.blocks[id.index()];
            let is_read = opening
                .routes(id, Direction::Read)
                .any(|route| self.out_of_reach(op, id, route, Direction::Read).is_none());
            if !block.alive || block.is_constant() || !is_read || !scanned.insert(id) {
                continue;
            }
            let stored = block.contents.within(0..block.size).filter_map(|run| run.1.bits());
            let pointers: BTreeSet<_> =
                stored.filter_map(|bits| Some((bits.block?, bits.basis))).gather();
            for (to, basis) in pointers {
                if (self.values.memory.blocks[to.index()].is_local() || basis.is_some())
                    && self.values.memory.is_own_pointer(to, basis)
                {
                    opening.add(to, Route { basis, access: memory.other, argument: None });
                    opening.returnable.insert(to);
                    captured.push((to, basis, ModRef::READ_WRITE));
                    pending.push(to);
                }
            }
            self.journal.burn(block.contents.weight() / 8)?;
        }
        Ok(())
    }

    /// Why a promise of the callers', or `tail`, rules out this use of a route.
    pub(super) fn out_of_reach(
        &self,
        op: Op<'p>,
        id: BlockId,
        route: Route,
        direction: Direction,
    ) -> Option<String> {
        if self.values.memory.stack_out_of_reach(op).contains(&id) {
            return Some("is on its caller's stack, and the call is tail".to_owned());
        }
        if self.setting.side == Side::Source
            && direction == Direction::Write
            && self.values.memory.writes_read_only_copy(route.basis)
        {
            return Some("is of a byval parameter that the function only reads".to_owned());
        }
        self.values.memory.contracts.forbids(
            id,
            &self.values.memory.blocks[id.index()],
            route.basis,
            direction,
        )
    }
}

//! A look at one side's loops by themselves, for whoever guesses a proof.

use std::cell::RefCell;
use std::collections::BTreeMap;

use lockstep_encode::region::Region;
use lockstep_encode::{Lane, LoopKey, Loops, Result, State, Turn, World};
use lockstep_ir::{BlockId, Function, InstructionId, SlotUse, Type};
use lockstep_model::Side;
use lockstep_term::Budget;

use super::{Point, Shapes};

/// The loops of one side, each before those inside it.
pub type Survey<'a> = Vec<SurveyedLoop<'a>>;

/// One arbitrary iteration.
pub struct SurveyedLoop<'a> {
    pub key: LoopKey,
    pub function: &'a Function,
    pub head: BlockId,
    pub blocks: Vec<BlockId>,
    /// The position of the loop around it.
    pub parent: Option<usize>,
    /// Each variable's type, and its lanes on entry, at the start of the iteration and at its end.
    pub variables: BTreeMap<InstructionId, (Type, [Vec<Lane>; 3])>,
    /// The loads and stores whose place follows from the variables, with that at the start and at the end.
    pub places: BTreeMap<InstructionId, [Region; 2]>,
    /// The slot that each load or store of a slot is about.
    pub slots: BTreeMap<InstructionId, (InstructionId, SlotUse)>,
}

struct Surveyor<'s, 'a> {
    heads: &'s BTreeMap<LoopKey, BlockId>,
    world: &'s World<'a>,
    found: RefCell<Survey<'a>>,
    open: RefCell<Vec<usize>>,
    shapes: RefCell<Shapes>,
}

/// Runs one side with its loops cut at these heads, or else at their first blocks.
pub fn survey<'a>(
    world: &World<'a>,
    side: Side,
    heads: &BTreeMap<LoopKey, BlockId>,
    budget: &Budget,
) -> Result<Survey<'a>> {
    let surveyor = Surveyor {
        heads,
        world,
        found: RefCell::default(),
        open: RefCell::default(),
        shapes: RefCell::default(),
    };
    lockstep_encode::run(world, side, None, &surveyor, budget)?;
    Ok(surveyor.found.into_inner())
}

impl Loops for Surveyor<'_, '_> {
    fn head(&self, key: &LoopKey) -> BlockId {
        self.heads.get(key).copied().unwrap_or(key.first)
    }

    fn drive(&self, turn: &mut Turn, mut state: State) -> Result<()> {
        let (key, position) = (turn.key(), self.found.borrow().len());
        let entry = Point::new(turn, &mut state)?;
        let leader = (turn.side(), key.clone());
        // What memory holds on entry says nothing about later iterations.
        self.shapes.borrow_mut().forget_all(turn, leader.clone());
        let head = self.shapes.borrow().begin(turn, &mut state, &entry, leader, position as u32)?;
        let module = self.world.program(turn.side()).module;
        let function =
            key.calls.iter().fold(self.world.program(turn.side()).function(), |caller, &call| {
                caller.instruction(call).called_function().map_or(caller, |id| module.function(id))
            });
        let instructions =
            turn.region.blocks.iter().flat_map(|&block| &function.block(block).instructions);
        self.found.borrow_mut().push(SurveyedLoop {
            key,
            function,
            head: turn.region.head,
            blocks: turn.region.blocks.clone(),
            parent: self.open.borrow().last().copied(),
            variables: BTreeMap::new(),
            places: BTreeMap::new(),
            slots: instructions.filter_map(|&id| Some((id, turn.slot_use(id)?))).collect(),
        });
        let mut start = state.clone();
        self.open.borrow_mut().push(position);
        let end = turn.iterate(state)?;
        self.open.borrow_mut().pop();
        let mut end = end.unwrap_or_else(|| start.clone());
        let back = Point::new(turn, &mut end)?;
        let found = &mut self.found.borrow_mut()[position];
        for (id, ty) in turn.variables() {
            let lanes =
                [&entry.values[&id].lanes, &head.inputs[&id].lanes, &back.values[&id].lanes];
            found.variables.insert(id, (ty, lanes.map(Vec::clone)));
        }
        for access in turn.accesses() {
            let places = turn.place_of(&mut start, access).zip(turn.place_of(&mut end, access));
            found.places.extend(places.map(|(start, end)| (access, [start, end])));
        }
        Ok(())
    }
}

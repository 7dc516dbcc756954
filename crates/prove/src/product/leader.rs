//! The target, which runs one arbitrary iteration of each of its loops.

use std::cell::RefCell;
use std::collections::BTreeMap;

use lockstep_encode::{Input, Lane, LoopKey, Loops, Result, State, Turn};
use lockstep_ir::{InstructionId, Operand};
use lockstep_model::Side;
use lockstep_term::Term;

use super::head::Settled;
use super::{Point, Progress, Shapes};
use crate::{Expr, Proof};

pub(crate) struct Leader<'p> {
    proof: &'p Proof,
    shapes: &'p RefCell<Shapes>,
    /// In the order in which they begin, which gives each its number.
    pub rounds: RefCell<Vec<Round>>,
}

/// The target in one of its loops.
#[derive(Clone)]
pub(crate) struct Round {
    pub key: LoopKey,
    pub line: u32,
    pub entry: Point,
    pub back: Option<Point>,
    /// The terms, and the accesses, from these positions on may belong to the iteration.
    pub first_term: usize,
    pub first_access: usize,
    /// How many ways to be undefined came before it.
    pub earlier_faults: usize,
    pub(super) inputs: BTreeMap<InstructionId, Input>,
    pub(super) outer: Vec<(Side, Operand, Vec<Lane>)>,
    pub(super) unrepresented: Term,
    pub(super) progress: Progress,
}

impl<'p> Leader<'p> {
    pub fn new(proof: &'p Proof, shapes: &'p RefCell<Shapes>) -> Self {
        Leader { proof, shapes, rounds: RefCell::default() }
    }
}

/// The values of the side's operands that the facts name.
pub(super) fn outer_values<'f>(
    turn: &mut Turn,
    state: &mut State,
    expressions: impl Iterator<Item = &'f Expr>,
) -> Vec<(Side, Operand, Vec<Lane>)> {
    let mut values: Vec<(Side, Operand, Vec<Lane>)> = Vec::new();
    for expression in expressions {
        if let Expr::Outer(side, operand) = expression
            && *side == turn.side()
            && values.iter().all(|known| known.1 != *operand)
        {
            values
                .extend(turn.evaluate(state, operand).map(|lanes| (*side, operand.clone(), lanes)));
        }
    }
    values
}

impl Loops for Leader<'_> {
    fn head(&self, key: &LoopKey) -> lockstep_ir::BlockId {
        self.proof.target_heads.get(key).copied().unwrap_or(key.first)
    }

    fn drive(&self, turn: &mut Turn, mut state: State) -> Result<()> {
        let key = turn.key();
        if self.proof.peeled.contains(&key) {
            let Some(next) = turn.iterate(state)? else { return Ok(()) };
            state = next;
        }
        let phases = self.proof.phases.iter().filter(|phase| phase.partner.as_ref() == Some(&key));
        let outer = outer_values(
            turn,
            &mut state,
            phases.flat_map(|it| &it.facts).flat_map(|it| it.expressions()),
        );
        let entry = Point::new(turn, &mut state)?;
        let (number, first_term) = (self.rounds.borrow().len(), turn.terms().len());
        let head = self.shapes.borrow().begin(
            turn,
            &mut state,
            &entry,
            (Side::Target, key.clone()),
            number as u32,
        )?;
        self.rounds.borrow_mut().push(Round {
            key,
            line: turn.function().block(turn.region.head).line,
            entry,
            back: None,
            first_term,
            first_access: turn.access_records().len(),
            earlier_faults: turn.ledger().undefined.len(),
            inputs: head.inputs.clone(),
            outer,
            unrepresented: Term::FALSE,
            progress: Progress::of(turn)[1],
        });
        let Some(mut state) = turn.iterate(state)? else {
            return self.shapes.borrow_mut().admit(turn, &head, None);
        };
        let back = Point::new(turn, &mut state)?;
        let unrepresented =
            self.shapes.borrow_mut().end(turn, &head, (&mut state, &back), &Settled::default())?;
        turn.stop(&mut state);
        let round = &mut self.rounds.borrow_mut()[number];
        (round.back, round.unrepresented) = (Some(back), unrepresented);
        Ok(())
    }
}

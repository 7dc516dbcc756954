//! What must hold for a target to refine its source.
//!
//! An [`Encoding`] is the two sides run on the same inputs, and gives the [`Obligations`] between them. With loops
//! unrolled, those are all there is to prove. For every number of iterations, a [`Proof`] says how the two sides' loops
//! correspond, and [`Attempt::check`] decides whether it is one. Nothing here guesses a proof.

mod attempt;
mod calls;
mod expression;
mod hints;
mod obligations;
mod placement;
mod product;
mod proof;
mod risks;
mod undef_inputs;

use lockstep_encode::ledger::Note;
use lockstep_encode::memory::View;
use lockstep_encode::{Loops, Program, Result, Run, Settings, World};
use lockstep_model::Side;
use lockstep_term::{Budget, Terms};

pub use attempt::{Attempt, Condition, Edge, Oracle, Rejection, Role};
pub use hints::Guess;
pub use obligations::{Check, Obligations};
pub use placement::Placement;
pub use product::{Shapes, Survey, SurveyedLoop, survey};
pub use proof::{Comparison, Expr, Fact, Operator, Phase, Proof, Script, Step};
pub use risks::Concern;
pub use undef_inputs::arguments_where_undef_matters;

/// Two functions of the same signature, and how to encode them.
#[derive(Clone)]
pub struct Problem<'a> {
    pub source: Program<'a>,
    pub target: Program<'a>,
    pub settings: Settings,
}

/// A source and a target, run on the same inputs.
pub struct Encoding<'a> {
    pub world: World<'a>,
    pub source: Run<'a>,
    pub target: Run<'a>,
}

impl<'a> Encoding<'a> {
    /// `loops` has the source's and then the target's.
    pub fn new(
        terms: &'a Terms,
        problem: &Problem<'a>,
        loops: [&dyn Loops; 2],
        budget: &Budget,
    ) -> Result<Self> {
        let world = World::new(terms, problem.source, problem.target, problem.settings.clone())?;
        // The source's choices follow the target's, so the target runs first.
        let target = lockstep_encode::run(&world, Side::Target, None, loops[1], budget)?;
        let source = lockstep_encode::run(&world, Side::Source, Some(&target), loops[0], budget)?;
        Ok(Encoding { world, source, target })
    }

    pub fn run(&self, side: Side) -> &Run<'a> {
        if side == Side::Source { &self.source } else { &self.target }
    }

    /// The caveats that apply to either side.
    pub fn notes(&self) -> impl Iterator<Item = &Note> {
        self.source.ledger.notes.iter().chain(&self.target.ledger.notes)
    }

    fn view(&self, side: Side) -> View<'_, 'a> {
        View { world: &self.world, side, memory: &self.run(side).memory }
    }
}

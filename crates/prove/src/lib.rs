//! What must hold for a target to refine its source.
//!
//! An [`Encoding`] is the two sides run on the same inputs, and gives the [`Obligations`] between them. With loops
//! unrolled, those are all there is to prove. For every number of iterations, a [`Proof`] says how the two sides' loops
//! correspond, and [`Attempt::check`] decides whether it is one. Nothing here guesses a proof.

mod attempt;
mod calls;
mod distant_clashes;
mod expression;
mod hints;
mod local;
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
use lockstep_term::Term;
use lockstep_term::Unknown;
use lockstep_term::{Budget, Terms};

pub use attempt::{Attempt, Condition, Edge, Oracle, Question, Rejection, Role};
pub use hints::Guess;
pub use local::Local;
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
    pub local: Local,
}

impl<'a> Encoding<'a> {
    /// `loops` has the source's and then the target's.
    pub fn new(
        terms: &'a Terms,
        problem: &Problem<'a>,
        loops: [&dyn Loops; 2],
        oracle: &mut dyn Oracle,
        budget: &Budget,
    ) -> Result<Self> {
        let world = World::new(terms, problem.source, problem.target, problem.settings.clone())?;
        // The source's choices follow the target's, so the target runs first.
        let target = lockstep_encode::run(&world, Side::Target, None, loops[1], budget)?;
        let (source, local) = follow(&world, &target, loops[0], oracle, budget)?;
        Encoding::of_runs(world, [source, target], local, budget)
    }

    fn of_runs(
        world: World<'a>,
        [source, mut target]: [Run<'a>; 2],
        local: Local,
        budget: &Budget,
    ) -> Result<Self> {
        if world.settings.shadows {
            target.record_own_clashes(&world, &source, &lockstep_term::Meter::new(budget))?;
        }
        Ok(Encoding { world, source, target, local })
    }

    /// When some lemma by which the source has shadowed the target fails.
    pub fn some_lemma_fails(&self) -> Term {
        let (t, undefined) = (self.world.terms, &self.source.ledger.undefined);
        let (mut is_defined, mut assumed) = (Term::TRUE, 0);
        t.or_all(self.local.lemmas.borrow().iter().map(|&(failure, count)| {
            is_defined =
                t.and(is_defined, t.not(t.or_all(undefined[assumed..count].iter().copied())));
            assumed = count;
            t.and(is_defined, failure)
        }))
    }

    /// What `whole` finds about the question. Where that is large and the encoding is shadowed, it is only asked about the
    /// ways to fail that local queries leave open, one at a time.
    pub fn find<T>(
        &self,
        Question { given, failure }: Question,
        oracle: &mut dyn Oracle,
        mut whole: impl FnMut(Term, &mut dyn Oracle) -> std::result::Result<Option<T>, Unknown>,
    ) -> std::result::Result<Option<T>, Unknown> {
        let (t, formula) = (self.world.terms, self.world.terms.and(given, failure));
        if !self.is_asked_locally(formula) {
            return whole(formula, oracle);
        }
        let excluded = self.excluded_by(given);
        for way in local::ways(&self.world, failure, 2) {
            if !self.local.refutes_way(&self.world, way, &excluded, oracle)?
                && let Some(found) = whole(t.and(given, way), oracle)?
            {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn is_asked_locally(&self, formula: Term) -> bool {
        const MOST_TERMS_ASKED_WHOLE: usize = 2000;
        self.world.settings.shadows
            && self.world.terms.reachable(&[formula]).len() > MOST_TERMS_ASKED_WHOLE
    }

    fn excluded_by(&self, given: Term) -> Vec<Term> {
        let t = self.world.terms;
        t.conjuncts(given).into_iter().map(|fact| t.not(fact)).collect()
    }

    pub fn run(&self, side: Side) -> &Run<'a> {
        if side == Side::Source { &self.source } else { &self.target }
    }

    /// The caveats that apply to either side.
    pub fn notes(&self) -> impl Iterator<Item = &Note> {
        self.source.ledger.notes.iter().chain(&self.target.ledger.notes)
    }

    fn view(&self, side: Side) -> View<'_, 'a> {
        let leader =
            (side == Side::Source && self.world.settings.shadows).then_some(&self.target.memory);
        View { world: &self.world, side, memory: &self.run(side).memory, leader }
    }
}

/// Runs the source after the target.
fn follow<'a>(
    world: &World<'a>,
    target: &Run<'a>,
    loops: &dyn Loops,
    oracle: &mut dyn Oracle,
    budget: &Budget,
) -> Result<(Run<'a>, Local)> {
    let local = Local::new(world, target);
    let lemmas =
        local::LemmaProver { world, local: &local, oracle: std::cell::RefCell::new(oracle) };
    let leader = lockstep_encode::Leader { run: target, lemmas: &lemmas };
    let source = lockstep_encode::run(world, Side::Source, Some(leader), loops, budget)?;
    Ok((source, local))
}

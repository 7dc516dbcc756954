//! Guesses a proof that one function refines another for every number of iterations.
//!
//! Nothing here is trusted: each guess goes to [`Attempt::check`].

mod facts;
mod houdini;
mod pairing;
mod profile;
mod scripts;

use std::cell::RefCell;

use lockstep_encode::Stop;
use lockstep_prove::{Attempt, Condition, Edge, Oracle, Problem, Proof, Rejection, Role, Shapes};
use lockstep_term::{Budget, Terms};

use houdini::Weeding;
use scripts::Plan;

/// How many plans are tried, and how often the values that one gives the source are revised.
const MAX_PLANS: u32 = 10;
const MAX_REVISIONS: u32 = 40;

/// Why there is no proof. It says nothing about the pair.
#[derive(Debug)]
pub enum Failure {
    Stop(Stop),
    /// What stood in the way of the likeliest plan.
    Rejected(Rejection),
}

/// Hands the proof that it finds, and the checked attempt at it, to `accept`.
pub fn prove<T>(
    problem: &Problem,
    oracle: &mut dyn Oracles,
    budget: &Budget,
    accept: &dyn Fn(&Proof, &Attempt) -> T,
) -> Result<T, Failure> {
    let terms = Terms::new();
    let mut surveys = scripts::Surveys::new(&terms, problem).map_err(Failure::Stop)?;
    let mut plan = Plan::new(&mut surveys, budget).map_err(Failure::Stop)?;
    let mut first = None;
    for _ in 0..MAX_PLANS {
        let proof = plan.proof(&mut surveys, budget).map_err(Failure::Stop)?;
        let (rejection, culprit) =
            match try_plan(problem, proof, &plan, oracle, budget, accept).map_err(Failure::Stop)? {
                Ok(accepted) => return Ok(accepted),
                Err(setback) => setback,
            };
        let is_final = matches!(rejection, Rejection::Arises(Condition::Aliasing));
        first = first.filter(|_| !is_final).or(Some(rejection));
        if is_final || !plan.revise(culprit) {
            break;
        }
    }
    Err(Failure::Rejected(first.expect("some plan was tried")))
}

/// A solver, in its two roles.
pub trait Oracles {
    /// For weeding out guesses. It may give up early.
    fn guessing(&mut self) -> &mut dyn Oracle;

    /// For the last word on a proof.
    fn checking(&mut self) -> &mut dyn Oracle;
}

/// The part of a plan that a rejection points to.
pub(crate) enum Culprit {
    Phase(usize),
    /// The counter of this phase is not level with the target's on entry.
    Pace(usize),
    Overrun(lockstep_encode::LoopKey),
    Unclear,
}

fn try_plan<T>(
    problem: &Problem,
    mut proof: Proof,
    plan: &Plan,
    oracle: &mut dyn Oracles,
    budget: &Budget,
    accept: &dyn Fn(&Proof, &Attempt) -> T,
) -> Result<Result<T, (Rejection, Culprit)>, Stop> {
    let shapes = RefCell::new(Shapes::default());
    let mut tries_values_alone = plan.is_lockstep();
    for revision in 0..MAX_REVISIONS {
        budget.check()?;
        let terms = Terms::new();
        let mut attempt =
            Attempt::new(&terms, problem, &proof, &shapes, oracle.guessing(), budget)?;
        if revision < MAX_REVISIONS / 4 && houdini::prefer_evident_values(&attempt, &mut proof) {
            continue;
        }
        // Most changes leave a loop's values as they were, and then no invariant is needed.
        if std::mem::take(&mut tries_values_alone) {
            let all = attempt.standing.clone();
            attempt.standing.iter_mut().flatten().for_each(|stands| *stands = false);
            if attempt.check(oracle.guessing()).is_ok() {
                return Ok(Ok(accept(&proof, &attempt)));
            }
            attempt.standing = all;
        }
        match houdini::weed(&mut attempt, &proof, oracle.guessing(), budget)? {
            Weeding::Inductive => {}
            Weeding::WrongValues { phase, edge, facts } => {
                let is_pace = edge == Edge::Entry
                    && facts.contains(&0)
                    && attempt.role(phase, 0) == Role::Value
                    && !has_plain_rival(&proof.phases[phase].facts, &facts);
                if is_pace && plan.may_catch_up(phase) {
                    return Ok(Err((
                        Rejection::Arises(Condition::Facts(phase, edge)),
                        Culprit::Pace(phase),
                    )));
                }
                facts
                    .into_iter()
                    .rev()
                    .for_each(|fact| drop(proof.phases[phase].facts.remove(fact)));
                continue;
            }
        }
        let Err(rejection) = attempt.check(oracle.checking()) else {
            return Ok(Ok(accept(&proof, &attempt)));
        };
        let culprit = match rejection {
            Rejection::Arises(
                Condition::Facts(phase, _)
                | Condition::Step(phase, _)
                | Condition::Termination(phase),
            ) => Culprit::Phase(phase),
            Rejection::Arises(Condition::Coverage(at)) if let Some(key) = attempt.overrun(at) => {
                Culprit::Overrun(key.clone())
            }
            Rejection::Undecided(why) if budget.check().is_err() => return Err(why.into()),
            _ => Culprit::Unclear,
        };
        return Ok(Err((rejection, culprit)));
    }
    Ok(Err((Rejection::Undecided(lockstep_term::Unknown::Effort), Culprit::Unclear)))
}

/// Whether a value for the first fact's variable is left that does not simply start where that does.
fn has_plain_rival(facts: &[lockstep_prove::Fact], wrong: &[usize]) -> bool {
    let mut left = facts.iter().enumerate().filter(|(at, _)| !wrong.contains(at)).map(|it| it.1);
    left.any(|fact| {
        houdini::variable_of(fact) == houdini::variable_of(&facts[0])
            && !fact.expressions().iter().any(|it| matches!(it, lockstep_prove::Expr::Entry(_)))
    })
}

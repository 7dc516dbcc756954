//! Decides a formula without quantifiers.
//!
//! The formula starts as one case. A case that outlasts its first slice of work is split, where that
//! simplifies it. Cases take turns with growing slices, so a hard one does not hide an easy model of another.

use std::collections::VecDeque;

use lockstep_term::{Meter, Model, Term, Terms, Unknown};

use crate::abstraction::Abstraction;
use crate::facts::Simplified;
use crate::linear::{self, Relaxation};
use crate::simulate::Simulator;
use crate::{Outcome, split};

const FIRST_TRIES: u64 = 6;
/// The first slice, in evaluations of the formula. Blasting it takes about a hundred.
const FIRST_SLICE: u64 = 500;
const SHORTEST_SLICE_TICKS: u64 = 3_000_000;
const DEEPEST_SPLIT: u32 = 6;
const MOST_CASES: usize = 300;

pub fn find_model<'a>(
    terms: &'a Terms,
    formula: Term,
    meter: &'a Meter<'a>,
) -> Result<Option<Model>, Unknown> {
    if let Some(holds) = terms.as_bool(formula) {
        return Ok(holds.then(Model::default));
    }
    let mut cases = VecDeque::from([Case::new(Simplified::new(terms, formula, meter)?, 0)]);
    while let Some(mut case) = cases.pop_front() {
        match case.run(terms, meter)? {
            Outcome::Found(model) => return Ok(Some(case.simplified.complete(terms, model))),
            Outcome::Impossible => {}
            Outcome::Open => {
                match case.split(terms, MOST_CASES.saturating_sub(cases.len()), meter)? {
                    Some(parts) => cases.extend(parts),
                    None => {
                        cases.push_back(case);
                        if cases.iter().map(Case::load).sum::<f64>() > 1.0 {
                            return Err(Unknown::Memory);
                        }
                    }
                }
            }
        }
    }
    Ok(None)
}

struct Case<'a> {
    simplified: Simplified,
    depth: u32,
    turns: u32,
    /// The engines are made when they first get a turn.
    simulator: Option<Simulator<'a>>,
    abstraction: Option<Abstraction<'a>>,
    relaxation: Option<Relaxation<'a>>,
    prefers_integers: bool,
}

impl<'a> Case<'a> {
    fn new(simplified: Simplified, depth: u32) -> Case<'a> {
        Case {
            simplified,
            depth,
            turns: 0,
            simulator: None,
            abstraction: None,
            relaxation: None,
            prefers_integers: false,
        }
    }

    fn load(&self) -> f64 {
        self.abstraction.as_ref().map_or(0.0, Abstraction::load)
    }

    fn run(&mut self, terms: &'a Terms, meter: &'a Meter<'a>) -> Result<Outcome<Model>, Unknown> {
        let formula = self.simplified.formula;
        if formula == Term::FALSE {
            return Ok(Outcome::Impossible);
        }
        let simulator = match &mut self.simulator {
            Some(simulator) => simulator,
            empty => {
                let mut simulator = Simulator::new(terms, formula, meter)?;
                if let Some(model) = simulator.search(FIRST_TRIES)? {
                    return Ok(Outcome::Found(model));
                }
                self.prefers_integers = linear::suits(terms, formula);
                empty.insert(simulator)
            }
        };
        let slice = (FIRST_SLICE * simulator.ticks_per_try()).max(SHORTEST_SLICE_TICKS)
            << self.turns.min(6);
        self.turns += 1;
        let mut relax = |ticks: u64| {
            let relaxation = match &mut self.relaxation {
                Some(relaxation) => relaxation,
                empty => empty.insert(Relaxation::new(terms, formula, linear::NARROWEST, meter)?),
            };
            relaxation.run(meter.spent() + ticks)
        };
        if self.prefers_integers
            && let outcome @ (Outcome::Found(_) | Outcome::Impossible) = relax(4 * slice)?
        {
            return Ok(outcome);
        }
        let abstraction = match &mut self.abstraction {
            Some(abstraction) => abstraction,
            empty => empty.insert(Abstraction::new(terms, formula, meter)?),
        };
        if self.turns == 2 {
            abstraction.add_shortcuts();
        }
        let start = meter.spent();
        let outcome = abstraction
            .run(start + slice, |model| simulator.search_near(model, 2 * FIRST_TRIES))?;
        let Outcome::Open = outcome else { return Ok(outcome) };
        // What simulation finds at all it mostly finds early, so its share shrinks.
        let tries = (meter.spent() - start)
            / u64::from(2 + 2 * self.turns.min(8))
            / simulator.ticks_per_try();
        if let Some(model) = simulator.search(tries)? {
            return Ok(Outcome::Found(model));
        }
        if self.prefers_integers { Ok(Outcome::Open) } else { relax(slice) }
    }

    fn split(
        &self,
        terms: &Terms,
        room: usize,
        meter: &Meter,
    ) -> Result<Option<Vec<Case<'a>>>, Unknown> {
        if self.turns > 1 || self.depth >= DEEPEST_SPLIT {
            return Ok(None);
        }
        let parts = split::cases(terms, &self.simplified, room, meter)?;
        Ok(parts
            .map(|parts| parts.into_iter().map(|part| Case::new(part, self.depth + 1)).collect()))
    }
}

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
    /// Made on the first turn.
    engines: Option<(Simulator<'a>, Abstraction<'a>)>,
    /// Made once the gates have had a turn.
    relaxation: Option<Relaxation<'a>>,
}

impl<'a> Case<'a> {
    fn new(simplified: Simplified, depth: u32) -> Case<'a> {
        Case { simplified, depth, turns: 0, engines: None, relaxation: None }
    }

    fn load(&self) -> f64 {
        self.engines.as_ref().map_or(0.0, |(_, abstraction)| abstraction.load())
    }

    fn run(&mut self, terms: &'a Terms, meter: &'a Meter<'a>) -> Result<Outcome<Model>, Unknown> {
        let formula = self.simplified.formula;
        if formula == Term::FALSE {
            return Ok(Outcome::Impossible);
        }
        let (simulator, abstraction) = match &mut self.engines {
            Some(engines) => engines,
            empty => {
                let mut simulator = Simulator::new(terms, formula, meter)?;
                if let Some(model) = simulator.search(FIRST_TRIES)? {
                    return Ok(Outcome::Found(model));
                }
                empty.insert((simulator, Abstraction::new(terms, formula, meter)?))
            }
        };
        let slice = (FIRST_SLICE * simulator.ticks_per_try()).max(SHORTEST_SLICE_TICKS)
            << self.turns.min(6);
        if self.turns == 1 {
            abstraction.add_shortcuts();
        }
        self.turns += 1;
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
        let relaxation = match &mut self.relaxation {
            Some(relaxation) => relaxation,
            empty => empty.insert(Relaxation::new(terms, formula, linear::NARROWEST, meter)?),
        };
        relaxation.run(meter.spent() + slice / 2)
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

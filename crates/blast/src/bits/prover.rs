//! Decides whether a growing set of literals can all be true, by SAT, sweeping and enumeration in turn.

use lockstep_term::{Meter, Unknown};

use super::aig::{Aig, Assignment, Lit};
use super::sat::Sat;
use super::{enumerate, sweep};
use crate::Outcome;

/// About what it costs to hand one gate to the SAT solver and search a little.
const TICKS_TO_START_PER_GATE: u64 = 1000;
const CONFLICTS_PER_CALL: u64 = 300;

pub struct Prover<'a> {
    meter: &'a Meter<'a>,
    roots: Vec<Lit>,
    sat: Sat<'a>,
    /// How many of the roots the SAT solver has.
    asserted: usize,
    /// The ticks spent since the last solution.
    spent: u64,
    /// The value of `spent` at which to sweep next.
    next_sweep: u64,
    sweeps: u32,
}

impl<'a> Prover<'a> {
    pub fn new(meter: &'a Meter<'a>) -> Prover<'a> {
        Prover {
            meter,
            roots: Vec::new(),
            sat: Sat::new(meter),
            asserted: 0,
            spent: 0,
            next_sweep: 0,
            sweeps: 0,
        }
    }

    pub fn require(&mut self, lit: Lit) {
        self.roots.push(lit);
    }

    /// Works until the meter reads about `end`. A later call carries on from there.
    pub fn run(&mut self, aig: &mut Aig, end: u64) -> Result<Outcome<Assignment>, Unknown> {
        let mut cone = aig.cone(&self.roots);
        let mut enumeration = enumerate::cost(aig, &cone);
        loop {
            if self.roots.contains(&Lit::FALSE) {
                return Ok(Outcome::Impossible);
            }
            let (start, start_up) =
                (self.meter.spent(), cone.len() as u64 * TICKS_TO_START_PER_GATE);
            if enumeration <= start_up + 6 * self.spent {
                return Ok(enumerate::find(aig, &self.roots, &cone, self.meter)?
                    .map_or(Outcome::Impossible, Outcome::Found));
            }
            if self.spent > self.next_sweep.max(2 * start_up) {
                self.sweep(aig, &mut cone)?;
                enumeration = enumerate::cost(aig, &cone);
                self.spent += self.meter.spent() - start;
                self.next_sweep = 5 * self.spent;
                continue;
            }
            self.roots[self.asserted..].iter().try_for_each(|&root| self.sat.assert(aig, root))?;
            self.asserted = self.roots.len();
            // Each call restarts the library's schedules, so calls grow with the time already spent.
            match self.sat.solve(
                aig,
                &[],
                CONFLICTS_PER_CALL + self.spent / (40_000 + start_up / 100),
            )? {
                Outcome::Impossible => return Ok(Outcome::Impossible),
                Outcome::Found(()) => {
                    self.spent = 0;
                    return Ok(Outcome::Found(
                        aig.assignment(|node| self.sat.value(node) == Some(true)),
                    ));
                }
                Outcome::Open => self.spent += self.meter.spent() - start,
            }
            if self.meter.spent() >= end {
                return Ok(Outcome::Open);
            }
        }
    }

    fn sweep(&mut self, aig: &mut Aig, cone: &mut Vec<usize>) -> Result<(), Unknown> {
        let patience = if self.sweeps == 0 { 8 } else { 1 };
        sweep::sweep(
            aig,
            cone,
            100 << (2 * self.sweeps.min(8)),
            patience * self.spent,
            self.meter,
        )?;
        self.sweeps += 1;
        let roots: Vec<Lit> = self.roots.iter().map(|&root| aig.resolve(root)).collect();
        let smaller = aig.cone(&roots);
        // Starting again loses the learnt clauses, which a few merges do not make up for.
        if smaller.len() < cone.len() - cone.len() / 50 {
            (self.roots, self.sat, self.asserted, *cone) =
                (roots, Sat::new(self.meter), 0, smaller);
        }
        Ok(())
    }
}

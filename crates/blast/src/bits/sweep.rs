//! SAT sweeping: finds gates that always agree, from the inputs up, and merges them.

use fastrand::Rng;
use lockstep_term::{Meter, Unknown};
use rustc_hash::FxHashMap;

use super::aig::{Aig, Kind, Lit};
use super::sat::Sat;
use crate::Outcome;

const RANDOM_ROUNDS: usize = 48;
const TICKS_PER_GATE: u64 = 5;

/// A digest of what each node did on all patterns so far, the same for a node and its negation.
struct Signatures<'a> {
    cone: &'a [usize],
    inputs: Vec<usize>,
    words: Vec<u64>,
    digests: Vec<u64>,
    /// Each node under its value when all inputs are false, so that the literal is then false.
    normal: Vec<Lit>,
    rng: Rng,
}

impl<'a> Signatures<'a> {
    fn new(aig: &Aig, cone: &'a [usize], meter: &Meter) -> Result<Signatures<'a>, Unknown> {
        let inputs =
            cone.iter().copied().filter(|&node| aig.gate(node).kind == Kind::Input).collect();
        let mut words = vec![0; aig.len()];
        aig.simulate(cone.iter().copied(), &mut words);
        let normal = (0..aig.len()).map(|node| Lit::of(node).negate_if(words[node] != 0)).collect();
        let rng = Rng::with_seed(meter.spent());
        let mut signatures =
            Signatures { cone, inputs, words, digests: vec![0; aig.len()], normal, rng };
        for round in 0..RANDOM_ROUNDS {
            // Neighbouring inputs are bits of one word, and long runs of equal bits reach the rare cases.
            let mut word = signatures.rng.u64(..);
            for &input in &signatures.inputs {
                word ^= (0..=round % 6).fold(u64::MAX, |rare, _| rare & signatures.rng.u64(..));
                signatures.words[input] = word;
            }
            signatures.absorb(aig, meter)?;
        }
        Ok(signatures)
    }

    fn absorb(&mut self, aig: &Aig, meter: &Meter) -> Result<(), Unknown> {
        aig.simulate(self.cone.iter().copied(), &mut self.words);
        for &node in self.cone {
            let mixed = self.digests[node].rotate_left(29) ^ self.normal[node].word(&self.words);
            self.digests[node] = mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
        meter.spend(self.cone.len() as u64 * TICKS_PER_GATE)
    }

    /// Adds the solver's solution, and 63 patterns that differ from it in one input each.
    fn absorb_solution(&mut self, aig: &Aig, sat: &Sat, meter: &Meter) -> Result<(), Unknown> {
        for &input in &self.inputs {
            self.words[input] = sat
                .value(input)
                .map_or_else(|| self.rng.u64(..), |set| u64::from(set).wrapping_neg());
        }
        for pattern in 1..64 {
            self.words[self.inputs[self.rng.u32(..self.inputs.len() as u32) as usize]] ^=
                1 << pattern;
        }
        self.absorb(aig, meter)
    }
}

/// Merges equivalent nodes of the cone, giving each proof so many conflicts and all of them so many ticks.
pub fn sweep(
    aig: &mut Aig,
    cone: &[usize],
    conflicts: u64,
    ticks: u64,
    meter: &Meter,
) -> Result<(), Unknown> {
    let end = meter.spent() + ticks;
    let mut signatures = Signatures::new(aig, cone, meter)?;
    let first_digests = signatures.digests.clone();
    let mut classes: FxHashMap<u64, Vec<usize>> = FxHashMap::from_iter([(0, vec![0])]);
    let mut sat = Sat::new(meter);
    let mut settled = vec![false; aig.len()];
    settled[0] = true;
    for &node in cone {
        let rebuilt = aig.rebuild(node);
        aig.replace(Lit::of(node), rebuilt);
        meter.spend(10 * TICKS_PER_GATE)?;
        settled.resize(aig.len(), false);
        let own = aig.resolve(signatures.normal[node]);
        if std::mem::replace(&mut settled[own.node()], true) {
            continue;
        }
        let class = classes.entry(first_digests[node]).or_default();
        let mut merged = false;
        while !merged && meter.spent() < end && aig.gate(own.node()).kind != Kind::Input {
            let digests = &signatures.digests;
            let Some(&twin) = class.iter().find(|&&other| digests[other] == digests[node]) else {
                break;
            };
            let twin = aig.resolve(signatures.normal[twin]);
            let mut difference = sat.solve(aig, &[own, !twin], conflicts)?;
            if let Outcome::Impossible = difference {
                difference = sat.solve(aig, &[!own, twin], conflicts)?;
            }
            match difference {
                Outcome::Found(()) => signatures.absorb_solution(aig, &sat, meter)?,
                Outcome::Open => break,
                Outcome::Impossible => {
                    aig.replace(own, twin);
                    merged = true;
                }
            }
        }
        if !merged {
            class.push(node);
        }
    }
    Ok(())
}

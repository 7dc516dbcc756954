//! Looks for a counterexample by running both sides on random and boundary inputs.

mod inputs;
mod values;

use lockstep_interp::{Detail, Ending, Options, Pair, Witness, replay};

use super::proof;
use inputs::Inputs;

/// Every run of this many has large numbers and buffers, so that loops go round often.
const LONG_EVERY: u32 = 8;
const SHORT_FUEL: u64 = 1 << 12;
const LONG_FUEL: u64 = 1 << 17;
/// The work that a run may take on average.
const WORK_PER_RUN: u64 = 1 << 13;
/// How often the calls and choices that a run asks for are answered, and it is run again.
const ANSWER_ROUNDS: usize = 3;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Search {
    /// How many inputs to try. The search ends sooner if they run long.
    pub runs: u32,
    pub seed: u64,
    pub undef_inputs: bool,
    pub poison_inputs: bool,
}

/// A witness whose one run proves that the target does not refine the source.
pub(crate) fn search(pair: &Pair, settings: &Search, stop: &dyn Fn() -> bool) -> Option<Witness> {
    if pair.source.unsupported_signature().is_some()
        || pair.source.function.ty != pair.target.function.ty
    {
        return None;
    }
    let mut inputs = Inputs::new(pair, settings.seed);
    let (mut work, mut long_fuel) = (0, LONG_FUEL);
    for run in 0..settings.runs {
        let long = run % LONG_EVERY == LONG_EVERY - 1;
        // Ordinary values make the better counterexample, so they come first.
        let exotic = run >= settings.runs / 2;
        let mut witness =
            inputs.witness(long, exotic && settings.undef_inputs, exotic && settings.poison_inputs);
        let options = Options {
            fuel: if long { long_fuel } else { SHORT_FUEL },
            run_callees: false,
            detail: Detail::Requests,
        };
        for _ in 0..ANSWER_ROUNDS {
            if stop() || work > u64::from(settings.runs) * WORK_PER_RUN {
                return None;
            }
            let replayed = replay(pair, &witness, &options);
            work += replayed.source.work + replayed.target.work;
            // What provenance survives in memory is the least settled part of the model, so that is left to the solver.
            if proof(pair, &witness, &options, &replayed)
                .is_some_and(|difference| !difference.provenance_only)
            {
                return Some(witness);
            }
            // A function that often runs on and on is not worth the full fuel each time.
            if long && replayed.source.ending == Ending::OutOfFuel {
                long_fuel = (long_fuel / 2).max(4 * SHORT_FUEL);
            }
            if !inputs.answer(&mut witness, &replayed) {
                break;
            }
        }
    }
    None
}

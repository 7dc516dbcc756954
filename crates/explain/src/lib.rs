//! Counterexamples that explain themselves: finding them by running, making them simple, and putting them in words.

mod counterexample;
mod describe;
mod rerun;
mod search;
mod simplify;

mod text;

use lockstep_interp::{
    Detail, Difference as Found, Ending, Inconclusive, Options, Outcome, Pair, Replay, Witness,
    replay,
};

pub use counterexample::*;
pub use describe::{Explanation, explain};
pub use rerun::{Rerun, RerunError, read_witness, rerun, write_witness};
pub use search::{Search, search};
pub use simplify::simplify;

/// The difference that a replay proves by itself. It must remain when the callees that the modules define are run.
fn proof<'r>(
    pair: &Pair,
    witness: &Witness,
    options: &Options,
    replayed: &'r Replay,
) -> Option<&'r Found> {
    let Outcome::Differs(difference) = &replayed.outcome else { return None };
    let with_callees = || {
        let outcome = replay(pair, witness, &Options { run_callees: true, ..*options }).outcome;
        matches!(outcome, Outcome::Differs(difference) if difference.is_proof())
    };
    (difference.is_proof() && (!replayed.calls_definition || with_callees())).then_some(difference)
}

/// Runs the callees that the modules define, since what they really do makes the better example. Little fuel is tried
/// first: a target that is cut off may have differed long before.
fn replay_briefly_first(pair: &Pair, witness: &Witness, detail: Detail) -> Replay {
    let options = Options { detail, run_callees: true, ..Options::default() };
    let brief = replay(pair, witness, &Options { fuel: 1 << 14, ..options });
    match brief.outcome {
        Outcome::Inconclusive(Inconclusive::OutOfFuel(_)) => replay(pair, witness, &options),
        _ => brief,
    }
}

/// Options with ample fuel for runs like those of `replayed` that ended.
fn options_like(replayed: &Replay) -> Options {
    let ended = [&replayed.source, &replayed.target]
        .into_iter()
        .filter(|run| run.ending != Ending::OutOfFuel);
    let fuel =
        (2 * ended.map(|run| run.work).max().unwrap_or(0) + 4096).min(Options::default().fuel);
    Options { fuel, run_callees: true, detail: Detail::Outcome }
}

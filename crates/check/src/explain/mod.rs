//! Counterexamples that explain themselves: finding them by running, making them simple, and putting them in words.

mod counterexample;
mod describe;
mod rerun;
mod search;
mod simplify;
#[cfg(test)]
mod tests;
mod text;

use lockstep_interp::{Difference as Found, Options, Outcome, Pair, Replay, Witness, replay};

pub use counterexample::*;
pub(crate) use describe::explain;
pub(crate) use rerun::rerun;
pub use rerun::{Rerun, RerunError};
pub(crate) use search::{Search, search};
pub(crate) use simplify::simplify;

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

/// Options with ample fuel for runs like those of `replayed`.
fn options_like(replayed: &Replay) -> Options {
    let fuel =
        (2 * replayed.source.work.max(replayed.target.work) + 4096).min(Options::default().fuel);
    Options { fuel, ..Options::default() }
}

//! Refinement as an ordered list of named queries.

use crate::finding::Finding;
use crate::host::{Progress, Settled};
use crate::pair::Pair;
use crate::report::Reason;
use crate::request::Options;
use lockstep_term::{Budget, Solver};

/// Checks one direction.
pub(crate) fn check(
    pair: &Pair,
    _options: &Options,
    _settled: &Settled,
    _solver: &mut dyn Solver,
    _budget: &Budget,
    _progress: &mut dyn FnMut(Progress),
) -> Finding {
    not_encoded(pair)
}

/// Each query's name and its SMT-LIB script.
pub(crate) fn scripts(
    pair: &Pair,
    _options: &Options,
    _budget: &Budget,
) -> Result<Vec<(String, String)>, Finding> {
    Err(not_encoded(pair))
}

fn not_encoded(pair: &Pair) -> Finding {
    let [source, target] =
        [pair.source, pair.target].map(|side| &side.module.function(side.function).name);
    Finding::unknown(Reason::Unsupported, format!("@{source} and @{target} cannot be encoded yet."))
}

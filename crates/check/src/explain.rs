//! Counterexamples as findings.

pub use lockstep_explain::{
    Argument, Call, Cause, CauseKind, Choice, Counterexample, Difference, Forms, MemoryBlock,
    MemoryByte, Observation, Rerun, RerunError, Run, Side, Step,
};
pub(crate) use lockstep_explain::{Search, rerun, search, simplify};
use lockstep_interp::{DifferenceKind, Pair, Witness};

use crate::finding::Finding;
use crate::report::{Reason, Verdict};

/// The finding `incorrect` for a witness whose difference the caller has established. `None` if its replay shows none.
pub(crate) fn explain(pair: &Pair, witness: &Witness) -> Option<Finding> {
    let found = lockstep_explain::explain(pair, witness)?;
    let reason = match found.kind {
        DifferenceKind::TargetUndefined => Reason::SourceMoreDefined,
        DifferenceKind::DoesNotTerminate => Reason::TargetDoesNotTerminate,
        DifferenceKind::EventsDiffer => Reason::CallMismatch,
        DifferenceKind::EndsDifferently => Reason::ReturnDomain,
        DifferenceKind::MorePoisonous => Reason::TargetMorePoisonous,
        DifferenceKind::MoreUndefined => Reason::TargetMoreUndefined,
        DifferenceKind::ValueDiffers => Reason::ValueMismatch,
        DifferenceKind::MemoryDiffers => Reason::MemoryMismatch,
    };
    Some(Finding {
        verdict: Verdict::Incorrect,
        reason: Some(reason),
        detail: found.sentence,
        line: found.line.map(|line| (Side::Target, line)),
        counterexample: Some(Box::new(found.counterexample)),
        ..Finding::default()
    })
}

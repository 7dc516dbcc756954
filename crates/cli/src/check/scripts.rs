//! `--smt2`: each query as a file.

use super::{Checker, in_parallel};
use crate::{Result, children};
use lockstep_check::host::{Finding, Prepared};
use lockstep_check::{Definition, Diagnostic, Reason};
use lockstep_term::Budget;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

/// Leaves room for the rest of a name within what file systems allow.
const LONGEST_PART: usize = 100;

type Scripts = std::result::Result<Vec<(String, String)>, Finding>;

/// Writes `FUNCTION.QUERY.smt2`, and gives a warning for each function whose time ran out.
/// A function that cannot be encoded has no file, and its verdict says why.
pub fn write(
    checker: &Checker,
    prepared: &Arc<Prepared>,
    directory: &Path,
) -> Result<Vec<Diagnostic>> {
    let failed = |error| {
        Diagnostic::new(
            directory.display().to_string(),
            format!("cannot write scripts there: {error}"),
        )
    };
    std::fs::create_dir_all(directory).map_err(failed)?;
    let (mut uses, mut warnings) = (HashMap::new(), Vec::new());
    let functions: Vec<_> = prepared.plan().functions.iter().enumerate().collect();
    // In batches, so that the scripts of a large module are never all in memory.
    for batch in functions.chunks(checker.jobs) {
        let made = in_parallel(batch, checker.jobs, |(index, _)| make(checker, prepared, *index));
        for ((_, function), scripts) in batch.iter().zip(made) {
            let Definition { file, function, .. } = &function.source;
            if scripts.as_ref().is_err_and(|finding| finding.reason == Some(Reason::Timeout)) {
                let message = format!("time ran out before the scripts for @{function} were made");
                warnings.push(Diagnostic::new(file, message));
            }
            for (query, script) in scripts.unwrap_or_default() {
                let mut name = format!("{}.{}", file_name_part(function), file_name_part(&query));
                let uses =
                    uses.entry(name.to_lowercase()).and_modify(|uses| *uses += 1).or_insert(1);
                if *uses > 1 {
                    name += &format!(".{uses}");
                }
                std::fs::write(directory.join(name + ".smt2"), script).map_err(failed)?;
            }
        }
    }
    Ok(warnings)
}

/// On a thread that is left behind at the time limit, as a solver's is, since printing a formula does not look at the clock.
fn make(checker: &Checker, prepared: &Arc<Prepared>, index: usize) -> Scripts {
    let (start, limit) = (Instant::now(), prepared.plan().options.time_limit_millis());
    let clock = move || start.elapsed().as_secs_f64() * 1000.0;
    let (prepared, cancelled) = (prepared.clone(), checker.cancelled.clone());
    let work = move || {
        prepared.scripts(index, &Budget::new(&clock, limit, &|| cancelled.load(Ordering::Relaxed)))
    };
    children::on_thread(work, &|| clock() > limit || checker.is_cancelled())
        .unwrap_or_else(|| Err(Finding::unknown(Reason::Timeout, "")))
}

/// A function's name may hold anything, a path included.
fn file_name_part(name: &str) -> String {
    name.chars()
        .take(LONGEST_PART)
        .map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' })
        .collect()
}

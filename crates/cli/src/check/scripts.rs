//! `--smt2`: each query as a file.

use crate::Result;
use lockstep_check::Diagnostic;
use lockstep_check::host::Prepared;
use lockstep_term::Budget;
use std::collections::HashMap;
use std::path::Path;
use std::time::Instant;

/// Leaves room for the rest of a name within what file systems allow.
const LONGEST_PART: usize = 100;

/// Writes `FUNCTION.QUERY.smt2`. A function that cannot be encoded has no file, and its verdict says why.
pub fn write(prepared: &Prepared, directory: &Path) -> Result<()> {
    let failed = |error| {
        Diagnostic::new(
            directory.display().to_string(),
            format!("cannot write scripts there: {error}"),
        )
    };
    std::fs::create_dir_all(directory).map_err(failed)?;
    let start = Instant::now();
    let clock = || start.elapsed().as_secs_f64() * 1000.0;
    let mut uses = HashMap::new();
    for (index, function) in prepared.plan().functions.iter().enumerate() {
        let scripts = prepared
            .scripts(index, &Budget::new(&clock, f64::INFINITY, &|| false))
            .unwrap_or_default();
        for (query, script) in scripts {
            let mut name =
                format!("{}.{}", file_name_part(&function.source.function), file_name_part(&query));
            let uses = uses.entry(name.to_lowercase()).and_modify(|uses| *uses += 1).or_insert(1);
            if *uses > 1 {
                name += &format!(".{uses}");
            }
            std::fs::write(directory.join(name + ".smt2"), script).map_err(failed)?;
        }
    }
    Ok(())
}

/// A function's name may hold anything, a path included.
fn file_name_part(name: &str) -> String {
    name.chars()
        .take(LONGEST_PART)
        .map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' })
        .collect()
}

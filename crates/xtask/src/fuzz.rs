//! Runs the fuzz targets in crates/soak/fuzz.

use crate::shell::{Shell, root};
use crate::tools;
use anyhow::{Result, ensure};

const FOLDER: &str = "crates/soak/fuzz";
const TARGETS: [&str; 8] = [
    "ir",
    "pasted",
    "rewrites",
    "annotations",
    "patterns",
    "solver_output",
    "alive_output",
    "share_link",
];

/// Each argument names a target, or is a flag for libFuzzer.
pub fn run(shell: &Shell, arguments: &[&str]) -> Result<()> {
    let shell = tools::CARGO_FUZZ.ensure(shell)?;
    let (flags, named): (Vec<&str>, Vec<&str>) =
        arguments.iter().partition(|argument| argument.starts_with('-'));
    for &target in if named.is_empty() { &TARGETS[..] } else { &named } {
        ensure!(TARGETS.contains(&target), "the targets are {}", TARGETS.join(", "));
        let (corpus, seeds) =
            (format!("{FOLDER}/corpus/{target}"), format!("{FOLDER}/seeds/{target}"));
        std::fs::create_dir_all(root().join(&corpus))?;
        // Sanitizers need a nightly compiler, and would find nothing in safe Rust.
        let mut command = vec!["fuzz", "run", "--fuzz-dir", FOLDER, "--sanitizer=none"];
        command.extend(["--codegen-units=16", target, &corpus]);
        command.extend(if matches!(target, "ir" | "rewrites") {
            vec!["crates/ir/tests/ir", "tests/ir"]
        } else {
            vec![&*seeds]
        });
        command.extend(["--", "-max_total_time=300", "-timeout=10", "-max_len=8192"]);
        shell.run("cargo", &[command, flags.clone()].concat())?;
    }
    Ok(())
}

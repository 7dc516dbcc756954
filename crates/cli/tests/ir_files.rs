//! Runs the self-checking files in `tests/ir`.
//!
//! Each `@src` has a line `; expect: VERDICT [REASON [WORD]]` above it, where the detail must hold the word. The verdict
//! `correct` is a proof, and `correct warning WORD` one with a warning. `bounded` is `correct` up to some number of
//! iterations, and `not-correct` is `incorrect` or `unknown`. `proved-by SOLVER` lets the other solver give a bound.
//! A line `; flags: …` gives further flags for its file. With `--solver=NAME`, the other solver leaves the file out.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

fn meets(expectation: &str, function: &Value) -> bool {
    let text = |field: &str| function[field].as_str().unwrap_or_default();
    let (verdict, is_bounded) = (text("verdict"), !function["bound"].is_null());
    let warnings = function["warnings"].as_array().expect("a list of warnings");
    match expectation.split_whitespace().collect::<Vec<_>>()[..] {
        ["correct"] => verdict == "correct" && !is_bounded && warnings.is_empty(),
        ["correct", "warning", word] => {
            verdict == "correct"
                && warnings.iter().any(|warning| warning.to_string().contains(word))
        }
        ["proved-by", solver] => verdict == "correct" && (!is_bounded || text("solver") != solver),
        ["bounded"] => verdict == "correct" && is_bounded,
        ["not-correct"] => verdict == "incorrect" || verdict == "unknown",
        [expected, ref rest @ ..] => {
            verdict == expected
                && (verdict != "incorrect" || function["counterexample"].is_object())
                && rest.first().is_none_or(|reason| text("reason") == *reason)
                && rest.get(1).is_none_or(|word| text("detail").contains(word))
        }
        [] => false,
    }
}

fn failures_in(file: &Path, solver: &str) -> Vec<String> {
    let text = std::fs::read_to_string(file).expect("a readable file");
    let flags = text.lines().filter_map(|line| line.strip_prefix("; flags: "));
    let (only, flags): (Vec<_>, Vec<_>) =
        flags.flat_map(str::split_whitespace).partition(|flag| flag.starts_with("--solver="));
    if only.iter().any(|flag| *flag != format!("--solver={solver}")) {
        return Vec::new();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_lockstep"));
    let output = command
        .args(["verify", "--json", "--timeout=120", "--solver", solver])
        .args(flags)
        .arg(file)
        .output()
        .expect("lockstep runs");
    let report: Value = serde_json::from_slice(&output.stdout).expect("a JSON report");
    let expectations: Vec<&str> =
        text.lines().filter_map(|line| line.strip_prefix("; expect: ")).collect();
    let functions = report["functions"].as_array().expect("a list of functions");
    assert_eq!(functions.len(), expectations.len(), "{}: {}", file.display(), report["errors"]);
    let unmet = expectations
        .iter()
        .zip(functions)
        .filter(|(expectation, function)| !meets(expectation, function));
    let describe = |(expectation, function): (&&str, &Value)| {
        let [name, verdict, reason, bound, detail] =
            ["function", "verdict", "reason", "bound", "detail"].map(|field| &function[field]);
        format!("{name}: expected {expectation}, got {verdict} {reason}, bound {bound}: {detail}")
    };
    unmet.map(describe).collect()
}

fn check_every_file(solver: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/ir");
    let files: Vec<_> = std::fs::read_dir(folder)
        .expect("tests/ir")
        .map(|entry| entry.expect("an entry").path())
        .collect();
    assert!(!files.is_empty());
    let failures: Vec<String> = files.iter().flat_map(|file| failures_in(file, solver)).collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn the_built_in_solver_gives_every_expected_verdict() {
    check_every_file("builtin");
}

#[test]
fn z3_gives_every_expected_verdict() {
    check_every_file("z3");
}

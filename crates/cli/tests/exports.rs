//! Gives Z3 the scripts that `--smt2` writes for the pairs in `tests/ir`. It needs z3 on PATH.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Z3's own measure of work, so that what it decides does not depend on the machine.
const WORK_LIMIT: &str = "rlimit=2000000";

fn files_in(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().expect("a folder").map(|entry| entry.expect("an entry").path()).collect()
}

fn stated_answer(script: &str) -> Option<&str> {
    script.lines().nth(1)?.strip_prefix("; Expected: ")?.split('.').next()
}

#[test]
fn z3_gives_each_script_its_stated_answer() {
    let out = tempfile::tempdir().expect("a temporary folder");
    // By their text less their name, as many are alike.
    let mut scripts = BTreeMap::new();
    for file in files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/ir")) {
        // Those with flags of their own are too slow for Z3.
        if std::fs::read_to_string(&file).expect("a readable file").contains("\n; flags: ") {
            continue;
        }
        let folder = out.path().join(file.file_stem().expect("a name"));
        Command::new(env!("CARGO_BIN_EXE_lockstep"))
            .args(["verify", "--skip-smt", "--smt2"])
            .args([&folder, &file])
            .output()
            .expect("lockstep runs");
        let written = files_in(&folder);
        assert!(!written.is_empty(), "{}", file.display());
        for path in written {
            let script = std::fs::read_to_string(&path).expect("a script");
            if let Some(stated) = stated_answer(&script) {
                let (_, text) = script.split_once('\n').expect("a heading");
                scripts.insert(text.to_owned(), (path, stated.to_owned()));
            }
        }
    }

    let (mut wrong, mut undecided) = (Vec::new(), Vec::new());
    for (path, stated) in scripts.values() {
        let output = Command::new("z3").arg(WORK_LIMIT).arg(path).output().expect("z3 runs");
        match String::from_utf8_lossy(&output.stdout).trim() {
            answer if answer == stated => {}
            "unknown" => undecided.push(path),
            answer => wrong.push(format!("{}: stated {stated}, got {answer}", path.display())),
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
    assert!(undecided.len() * 10 < scripts.len(), "Z3 leaves too many open: {undecided:?}");
    for answer in ["sat", "unsat"] {
        assert!(scripts.values().any(|(_, stated)| stated == answer), "none is {answer}");
    }
}

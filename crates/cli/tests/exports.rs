//! Gives other solvers the scripts that `--smt2` writes for `tests/ir` and the examples. `cargo xtask test rust` finds them.

use std::collections::BTreeMap;
use std::fs::{File, read_to_string};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Z3's own measure of work, so that what it decides does not depend on the machine.
const WORK_LIMIT: &str = "rlimit=2000000";

struct Script {
    path: PathBuf,
    stated: String,
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().expect("a folder").map(|entry| entry.expect("an entry").path()).collect()
}

fn stated_answer(script: &str) -> Option<&str> {
    script.lines().nth(1)?.strip_prefix("; Expected: ")?.split('.').next()
}

fn exported(out: &Path) -> Vec<Script> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folders = files_in(&root.join("web/examples")).into_iter().chain([root.join("tests/ir")]);
    let files = folders.flat_map(|folder| files_in(&folder));
    // By their text less their name, as many are alike.
    let mut scripts = BTreeMap::new();
    for (file, number) in files.filter(|it| it.extension().is_some_and(|it| it == "ll")).zip(0..) {
        let text = read_to_string(&file).expect("a readable file");
        let flags =
            text.lines().find_map(|line| line.strip_prefix("; flags: ")).unwrap_or_default();
        // These are too slow for Z3.
        if flags.contains("builtin") {
            continue;
        }
        let folder = out.join(format!("{number}-{}", file.file_stem().expect("a name").display()));
        Command::new(env!("CARGO_BIN_EXE_lockstep"))
            .args(["verify", "--skip-smt", "--smt2"])
            .args([&folder, &file])
            .args(flags.split_whitespace())
            .output()
            .expect("lockstep runs");
        let written = files_in(&folder);
        assert!(!written.is_empty(), "{}", file.display());
        for path in written {
            let script = read_to_string(&path).expect("a script");
            if let Some(stated) = stated_answer(&script).map(str::to_owned) {
                let (_, text) = script.split_once('\n').expect("a heading");
                scripts.insert(text.to_owned(), Script { path, stated });
            }
        }
    }
    scripts.into_values().collect()
}

fn ask_z3(scripts: &[Script]) -> Vec<String> {
    let answer = |script: &Script| {
        let output = Command::new("z3").arg(WORK_LIMIT).arg(&script.path).output();
        String::from_utf8_lossy(&output.expect("z3 runs").stdout).trim().to_owned()
    };
    scripts.iter().map(answer).collect()
}

fn ask_bitwuzla(scripts: &[Script], out: &Path) -> Vec<String> {
    let list = out.join("list");
    let paths: Vec<_> = scripts.iter().map(|it| it.path.display().to_string()).collect();
    std::fs::write(&list, paths.join("\n")).expect("a writable folder");
    let output = Command::new(std::env::var_os("BITWUZLA_PYTHON").unwrap_or("python3".into()))
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/ask_bitwuzla.py"))
        .stdin(File::open(list).expect("the list"))
        .output()
        .expect("Python runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).lines().map(str::to_owned).collect()
}

#[test]
fn other_solvers_give_each_script_its_stated_answer() {
    let out = tempfile::tempdir().expect("a temporary folder");
    let scripts = exported(out.path());
    for answer in ["sat", "unsat"] {
        assert!(scripts.iter().any(|it| it.stated == answer), "none is {answer}");
    }
    for (solver, answers) in
        [("Z3", ask_z3(&scripts)), ("Bitwuzla", ask_bitwuzla(&scripts, out.path()))]
    {
        assert_eq!(answers.len(), scripts.len(), "{solver}");
        let others =
            scripts.iter().zip(&answers).filter(|(script, answer)| script.stated != **answer);
        let (open, wrong): (Vec<_>, Vec<_>) =
            others.map(|(script, answer)| (&script.path, answer)).partition(|it| it.1 == "unknown");
        assert!(wrong.is_empty(), "{solver} disagrees: {wrong:#?}");
        assert!(open.len() * 10 < scripts.len(), "{solver} leaves too many open: {open:#?}");
    }
}

//! `--passes` with the real opt, and bitcode.

use crate::support::*;

const REDUNDANT: &str = "
target triple = \"x86_64-unknown-linux-gnu\"
define i32 @twice(i32 noundef %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %a = load i32, ptr %slot
  %b = mul i32 %a, 4
  ret i32 %b
}
define i32 @other(i32 noundef %x) {
  %r = xor i32 %x, -1
  ret i32 %r
}";

/// An opt whose instcombine shifts by one too many.
fn with_broken_opt() -> Dir {
    let dir = Dir::with(&[("a.ll", REDUNDANT)]);
    dir.script("bad-opt", "case \"$*\" in *instcombine*) opt-22 \"$@\" | sed 's/\\(shl i32 %.*\\), 2/\\1, 3/';; *) exec opt-22 \"$@\";; esac");
    dir
}

#[test]
fn finds_a_versioned_opt_and_the_newest() {
    let dir = Dir::with(&[("a.ll", REDUNDANT), ("bin/.keep", "")]);
    dir.script("bin/opt-9", "exit 1");
    dir.script(
        "bin/opt-22",
        &format!("PATH='{}' exec opt-22 \"$@\"", std::env::var("PATH").unwrap()),
    );
    let report = finish(
        dir.command("verify --json --passes mem2reg,instcombine a.ll").env("PATH", dir.path("bin")),
        "",
    )
    .json();
    assert_eq!(verdicts(&report), ["twice correct", "other correct"]);
    let without =
        finish(dir.command("verify --json --passes gvn a.ll").env("PATH", dir.path("nowhere")), "")
            .json();
    assert_has(first_error(&without), &["no opt on PATH"]);
}

#[test]
fn takes_alive2_mcps_command_line() {
    let dir = with_broken_opt();
    assert_eq!(dir.run("-opt opt-22 verify -passes O2 a.ll").status, 0);
    let report = dir
        .run("-opt ./bad-opt verify -json -passes mem2reg,instcombine -function twice a.ll")
        .json();
    assert_eq!(verdicts(&report), ["twice incorrect"]);
}

#[test]
fn each_pass_names_the_first_that_breaks_a_function() {
    let dir = with_broken_opt();
    for passes in [
        "mem2reg,instcombine,gvn",
        "function(sroa,instcombine<no-verify-fixpoint>),globaldce",
        "O1",
    ] {
        let report =
            dir.json(&format!("verify a.ll --opt ./bad-opt --each-pass --passes {passes}"));
        assert_eq!(verdicts(&report), ["twice incorrect", "other correct"], "{passes}");
        assert_eq!(report["functions"][0]["pass"], "instcombine");
    }
    let run = dir.run("verify a.ll --opt ./bad-opt --each-pass --passes mem2reg,instcombine,gvn");
    assert_has(
        &run.stdout,
        &["First pass that breaks it: instcombine", "a.ll after mem2reg (pass 1)", "shl i32 %x, 3"],
    );
}

#[test]
fn a_failing_opt_is_an_error_with_its_message() {
    let dir = Dir::with(&[("a.ll", REDUNDANT)]);
    for each_pass in ["", "--each-pass"] {
        let report = dir
            .json(&format!("verify a.ll --opt opt-22 --passes mem2reg,no-such-pass {each_pass}"));
        assert_has(first_error(&report), &["opt-22 failed", "no-such-pass"]);
        assert!(verdicts(&report).is_empty());
    }
}

#[test]
fn the_documented_bisect_script_tells_good_bad_and_undecided_apart() {
    let manual = include_str!("../../../../docs/ci.md");
    let script = manual.split_once("#!/bin/sh\n").unwrap().1.split_once("```").unwrap().0;
    let dir = with_broken_opt();
    dir.write("repro.ll", REDUNDANT);
    dir.write("tree/build/bin/.keep", "");
    dir.script(
        "bisect.sh",
        &format!("ninja() {{ :; }}\nlockstep() {{ '{BINARY}' \"$@\" --backend local; }}\n{script}"),
    );
    for (opt, status) in [("exec opt-22 \"$@\"", 0), ("exec ../bad-opt \"$@\"", 1), ("exit 1", 125)]
    {
        dir.script("tree/build/bin/opt", opt);
        let mut command = std::process::Command::new(dir.path("bisect.sh"));
        assert_eq!(finish(command.current_dir(dir.path("tree")), "").status, status, "{opt}");
    }
}

#[test]
fn reads_bitcode() {
    let dir = Dir::with(&[("a.ll", &(correct("1") + &incorrect("2")))]);
    dir.tool("llvm-as-22", "a.ll -o a.bc");
    assert_eq!(
        verdicts(&dir.json("verify a.bc --llvm-dis llvm-dis-22")),
        ["src1 correct", "src2 incorrect"]
    );
    dir.write("cut.bc", &std::fs::read(dir.path("a.bc")).unwrap()[..64]);
    assert_has(first_error(&dir.json("verify cut.bc")), &["llvm-dis", "failed"]);
}

#[test]
fn ordinary_c_through_clang_and_opt_raises_no_alarm() {
    let dir = Dir::with(&[("program.c", include_str!("ordinary.c"))]);
    dir.tool("clang-22", "-O0 -Xclang -disable-O0-optnone -S -emit-llvm program.c -o before.ll");
    dir.tool("opt-22", "-passes=mem2reg,instcombine,gvn,dse -S before.ll -o after.ll");
    let verdicts = verdicts(&dir.json("verify before.ll after.ll --timeout 4"));
    let correct = verdicts.iter().filter(|verdict| verdict.ends_with(" correct")).count();
    assert!(
        verdicts
            .iter()
            .all(|verdict| verdict.ends_with(" correct") || verdict.ends_with(" unknown")),
        "{verdicts:?}"
    );
    assert!(verdicts.len() >= 30 && correct * 5 >= verdicts.len() * 4, "{verdicts:?}");
}

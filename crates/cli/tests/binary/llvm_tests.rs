//! LLVM's own test files: RUN lines, and what the report says of the opt that ran.

use crate::support::*;
use serde_json::{Value, json};

/// instcombine changes only `@folds`.
const BODY: &str = "
define i8 @folds(i8 noundef %x) {
  %r = mul i8 %x, 4
  ret i8 %r
}
define i8 @stays(i8 noundef %x) {
  %r = call i8 @llvm.bitreverse.i8(i8 %x)
  ret i8 %r
}
declare i8 @llvm.bitreverse.i8(i8)";

fn unchanged(report: &Value) -> Vec<String> {
    let targets = report["unchanged"].as_array().unwrap().iter();
    targets.map(|it| format!("{} in {}", text(&it["function"]), text(&it["file"]))).collect()
}

#[test]
fn each_run_line_is_run_and_unchanged_functions_are_named() {
    let lines = "; RUN: opt < %s -passes=instcombine -S | FileCheck %s
; RUN: opt < %s -passes=dce -mtriple=x86_64-- \\
; RUN:   -mattr=+avx -S | FileCheck %s
; RUN: opt -S -passes=instcombine %s | FileCheck %s --check-prefix=AGAIN";
    let dir = Dir::with(&[("t.ll", &format!("{lines}{BODY}"))]);
    let report = dir.json("verify t.ll --opt opt-22 --junit t.xml");
    assert_eq!(verdicts(&report), ["folds correct", "stays correct"].repeat(2));
    assert_eq!(
        unchanged(&report),
        [
            "stays in t.ll after RUN line 1",
            "folds in t.ll after RUN line 2",
            "stays in t.ll after RUN line 2"
        ]
    );
    assert_eq!([&report["counts"]["proved"], &report["counts"]["unchanged"]], [1, 3]);
    assert_eq!(report["functions"][2]["source"]["firstLine"], 5);
    assert_has(text(&report["warnings"][0]["message"]), &["RUN line 2 changed none"]);
    assert!(text(&report["opt"]["version"]).starts_with("22."));
    assert_has(&dir.read("t.xml"), &["name=\"folds in t.ll after RUN line 2\""]);
    assert_has(
        &dir.run("verify t.ll --opt opt-22").stdout,
        &[
            "1 proved, 3 unchanged",
            "Unchanged in t.ll after RUN line 1: @stays\n",
            "opt-22 (LLVM 22.",
        ],
    );
}

#[test]
fn a_fold_that_needs_the_run_lines_flags_is_checked() {
    let test =
        "; RUN: opt < %s -passes=instcombine -mtriple=x86_64-unknown-linux-gnu -S | FileCheck %s
declare i32 @bcmp(ptr, ptr, i64)
define i32 @same(ptr %p) {
  %r = call i32 @bcmp(ptr %p, ptr %p, i64 0)
  ret i32 %r
}";
    let dir = Dir::with(&[("t.ll", test)]);
    assert_eq!(dir.json("verify t.ll --opt opt-22")["counts"]["unchanged"], 0);
    let without = dir.json("verify t.ll --opt opt-22 --passes instcombine");
    assert_eq!(without["counts"]["unchanged"], 1);
    let flag = "--opt-arg -mtriple=x86_64-unknown-linux-gnu";
    let with = dir.json(&format!("verify t.ll --opt opt-22 --passes instcombine {flag}"));
    assert_eq!(with["counts"]["unchanged"], 0);
}

#[test]
fn a_wrong_fold_under_a_run_line_is_found_and_a_pair_comes_first() {
    let line = "; RUN: opt -passes=instcombine -S %s | FileCheck %s\n";
    let dir = Dir::with(&[
        ("t.ll", &format!("{line}{BODY}")),
        ("pair.ll", &(line.to_owned() + &correct(""))),
    ]);
    dir.script("bad-opt", "opt-22 \"$@\" | sed 's/\\(shl i8 %.*\\), 2/\\1, 3/'");
    assert_eq!(
        verdicts(&dir.json("verify t.ll --opt ./bad-opt")),
        ["folds incorrect", "stays correct"]
    );
    let report = dir.json("verify pair.ll --opt ./bad-opt");
    assert_eq!((verdicts(&report), report.get("opt")), (vec!["src correct".into()], None));
}

#[test]
fn nothing_but_opt_runs_and_it_writes_nowhere() {
    let dir = Dir::with(&[]);
    let marker = dir.path("marker").display().to_string();
    let lines = format!(
        "; RUN: touch {marker} && opt -passes=dce %s > {marker} | tee {marker}
; RUN: opt -passes=dce %s -o {marker}
; RUN: opt -load-pass-plugin=plugin.so -passes=dce %s
; RUN: not opt -passes=nothing %s"
    );
    dir.write("t.ll", lines + BODY);
    dir.script("messy-opt", "[ $1 = --version ] || touch litter; exec opt-22 \"$@\"");
    let report = dir.json("verify t.ll --opt ./messy-opt");
    assert_eq!(verdicts(&report), ["folds correct", "stays correct"]);
    let lines = |kind: &str| {
        json!(report[kind].as_array().unwrap().iter().map(|it| &it["line"]).collect::<Vec<_>>())
    };
    assert_eq!([lines("errors"), lines("warnings")], [json!([2, 3]), json!([4, null])]);
    assert_has(first_error(&report), &["refused"]);
    assert!(!dir.path("marker").exists() && !dir.path("litter").exists());
}

#[test]
fn a_plain_opt_that_is_too_old_names_the_newer_one() {
    let dir = Dir::with(&[("a.ll", "define ptr @f(ptr %p) {\n  ret ptr %p\n}"), ("bin/.keep", "")]);
    dir.script(
        "bin/opt",
        "[ $1 = --version ] && echo 'LLVM version 14.0.6' || { echo 'expected type' >&2; exit 1; }",
    );
    let error = || {
        let mut command = dir.command("verify --json --passes gvn a.ll");
        first_error(&finish(command.env("PATH", dir.path("bin")), "").json()).to_owned()
    };
    assert_has(&error(), &["bin/opt (LLVM 14.0.6) is too old for `ptr`", "expected type"]);
    dir.script(
        "bin/opt-22",
        &format!("PATH='{}' exec opt-22 \"$@\"", std::env::var("PATH").unwrap()),
    );
    assert_has(&error(), &["(LLVM 14.0.6) is too old", "--opt opt-22"]);
}

#[test]
fn a_versioned_opt_brings_its_llvm_dis() {
    let dir = Dir::with(&[("a.ll", &correct("")), ("bin/.keep", "")]);
    dir.tool("llvm-as-22", "a.ll -o a.bc");
    dir.script("bin/llvm-dis", "exit 1");
    let path = format!("{}:{}", dir.path("bin").display(), std::env::var("PATH").unwrap());
    let run = finish(dir.command("verify --json a.bc --opt opt-22").env("PATH", path), "");
    assert_eq!(run.json()["verdict"], "correct");
}

#[test]
fn a_misbehaving_program_is_stopped_and_blamed() {
    let dir = Dir::with(&[("a.ll", BODY)]);
    dir.tool("llvm-as-22", "a.ll -o a.bc");
    let faults = [
        ("exit 0", "printed nothing"),
        ("cat a.bc", "printed binary data"),
        ("exec cat /dev/zero", "more than 64 MiB"),
        ("exec sleep 600", "stopped after 10 s"),
    ];
    for (index, (script, _)) in faults.iter().enumerate() {
        dir.script(&format!("tool{index}"), script);
    }
    std::thread::scope(|scope| {
        for (index, (_, message)) in faults.into_iter().enumerate() {
            for arguments in ["a.ll --passes gvn --opt", "a.bc --llvm-dis"] {
                let dir = &dir;
                scope.spawn(move || {
                    let report = dir.json(&format!("verify --timeout 1 {arguments} ./tool{index}"));
                    assert_has(first_error(&report), &[&format!("tool{index}"), message]);
                    assert_eq!(report["errors"][0]["file"], "");
                });
            }
        }
    });
}

#[test]
fn check_lines_are_the_target_only_when_asked_for() {
    let test = "; NOTE: Assertions have been autogenerated by utils/update_test_checks.py
; RUN: opt < %s -passes=instcombine -S | FileCheck %s
define i8 @f(i8 %x) {
; CHECK-LABEL: @f(
; CHECK-NEXT:    [[R:%.*]] = shl nsw i8 [[X:%.*]], 2
; CHECK-NEXT:    ret i8 [[R]]
;
  %r = mul i8 %x, 4
  ret i8 %r
}";
    let dir = Dir::with(&[("t.ll", test)]);
    assert_eq!(verdicts(&dir.json("verify t.ll --opt opt-22")), ["f correct"]);
    let bare = |flags| {
        finish(
            dir.command(&format!("verify --json t.ll {flags}")).env("PATH", dir.path("nowhere")),
            "",
        )
        .json()
    };
    assert_eq!(verdicts(&bare("--checks")), ["f incorrect"]);
    assert_has(first_error(&bare("")), &["--checks"]);
}

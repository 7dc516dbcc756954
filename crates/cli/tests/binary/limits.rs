//! The limits on input, time and memory, in a process that the system holds to 2 GiB.

use crate::support::*;
use serde_json::Value;
use std::process::Command;

fn capped(text: &str, flags: &str) -> Value {
    let dir = Dir::with(&[("a.ll", text)]);
    let script =
        format!("ulimit -d 2097152; exec \"$0\" verify --json --solver builtin {flags} a.ll");
    finish(Command::new("sh").args(["-c", &script, BINARY]).current_dir(dir.path("")), "").json()
}

fn on_type(ty: &str, source: &str, target: &str) -> String {
    let define = |name, body| {
        format!(
            "define {ty} @{name}({ty} noundef %x, {ty} noundef %y) {{\n{body}\nret {ty} %r\n}}\n"
        )
    };
    define("src", source) + &define("tgt", target)
}

#[test]
fn too_much_text_or_nesting_is_an_error_that_names_the_limit() {
    assert_has(first_error(&capped(&" ".repeat((64 << 20) + 1), "")), &["64 MiB"]);
    let deep = 100_000;
    let ty = format!("@g = external global {}i8{}", "[1 x ".repeat(deep), "]".repeat(deep));
    let constant = format!("@g = global i8 {}1{}", "add (i8 1, i8 ".repeat(deep), ")".repeat(deep));
    for text in [ty, constant] {
        assert_has(first_error(&capped(&text, "")), &["256"]);
    }
}

#[test]
fn too_wide_a_value_is_unknown() {
    for (ty, limit) in [("i4097", "4096 bits"), ("<1025 x i8>", "1024 lanes")] {
        let report = capped(
            &on_type(ty, &format!("%r = add {ty} %x, %y"), &format!("%r = add {ty} %y, %x")),
            "",
        );
        assert_has(text(&report["functions"][0]["detail"]), &[limit]);
    }
}

#[test]
fn a_huge_circuit_stops_before_memory_runs_out() {
    let quotient = "%a = udiv i4096 %x, %y";
    let source = format!("{quotient}\n%r = udiv i4096 %a, %y");
    let target = format!(
        "{quotient}\n%m = urem i4096 %a, %y\n%e = sub i4096 %a, %m\n%r = udiv i4096 %e, %y"
    );
    let report = capped(&on_type("i4096", &source, &target), "--timeout 600");
    assert_eq!(report["functions"][0]["reason"], "out-of-memory");
}

#[test]
fn the_time_limit_ends_encoding_too() {
    let report = capped(LOOP, "--src-unroll 4000000000 --timeout 0.2");
    assert_eq!(report["functions"][0]["reason"], "timeout");
}

#[test]
fn the_time_limit_ends_the_writing_of_scripts_too() {
    let report = capped(LOOP, "--src-unroll 4000000000 --timeout 0.2 --smt2 out");
    assert_has(
        text(&report["warnings"][0]["message"]),
        &["time ran out before the scripts for @src"],
    );
}

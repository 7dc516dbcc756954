//! Pipelines that are followed pass by pass. A script stands in for opt, and prints the file that is named after its passes.

use crate::support::*;
use serde_json::Value;

fn with_outputs(source: &str, outputs: &[(&str, &str)]) -> Dir {
    let dir = Dir::with(&[&[("source", source)], outputs].concat());
    dir.script("opt", "case $2 in -passes=*) cat \"${2#-passes=}\";; *) cat;; esac");
    // The only solver, which gives up on the first function that it is started for: that across the whole pipeline.
    dir.script(
        "z3",
        "mkdir gave-up 2>/dev/null || exec z3 \"$@\"
        while read line; do case $line in *echo*) echo unknown; echo 'lockstep: end of answer';; esac; done",
    );
    dir
}

fn through_a_and_b(source: &str, [a, b, whole]: [&str; 3], flags: &str) -> Value {
    let dir = with_outputs(source, &[("a", a), ("b", b), ("a,b", whole)]);
    let arguments = "--passes a,b --opt ./opt --solver z3 --z3 ./z3 --func f";
    let report = dir.json(&format!("verify source {arguments} {flags}"));
    let function = report["functions"][0].clone();
    assert_eq!(
        function["verdict"] == "correct",
        text(&function["detail"]).contains("pass by pass"),
        "{function}"
    );
    function
}

/// Each is `%x` modulo 8, but for `WRONG`, which differs at one value. Telling any two apart takes a solver.
const FIRST: &str = "%r = urem i32 %x, 8";
const SECOND: &str = "%s = mul i32 %x, %x\n%t = mul i32 %s, %s\n%z = and i32 %t, 2\n%m = and i32 %x, 7\n%r = or i32 %m, %z";
const THIRD: &str =
    "%s = mul i32 %x, %x\n%z = and i32 %s, 2\n%m = and i32 %x, 7\n%r = or i32 %m, %z";
const WRONG: &str = "%p = mul i32 %x, 77777777\n%c = icmp eq i32 %p, 123456789\n%m = and i32 %x, 7\n%r = select i1 %c, i32 9, i32 %m";

fn define(name: &str, body: &str) -> String {
    format!("define i32 @{name}(i32 noundef %x) {{\n{body}\nret i32 %r\n}}\n")
}

#[test]
fn correct_steps_decide_what_the_whole_did_not() {
    let [first, second, third] = [FIRST, SECOND, THIRD].map(|body| define("f", body));
    let function = through_a_and_b(&first, [&second, &third, &third], "");
    assert_eq!(
        [&function["verdict"], &function["target"]["file"]],
        ["correct", "source after a,b"]
    );
    assert!(function["bound"].is_null() && function["reason"].is_null());
}

#[test]
fn an_incorrect_step_leaves_the_whole_unknown() {
    let [first, wrong, third] = [FIRST, WRONG, THIRD].map(|body| define("f", body));
    let function = through_a_and_b(&first, [&wrong, &third, &third], "");
    assert_eq!([&function["verdict"], &function["pass"]], ["unknown", "a"]);
    assert_has(text(&function["warnings"][0]), &["--each-pass"]);
}

#[test]
fn the_steps_must_end_where_the_whole_pipeline_did() {
    let [first, second, third, wrong] = [FIRST, SECOND, THIRD, WRONG].map(|body| define("f", body));
    assert_eq!(through_a_and_b(&first, [&second, &third, &wrong], "")["verdict"], "unknown");
}

#[test]
fn a_bounded_step_bounds_the_whole() {
    let looping = "br label %loop\nloop:\n%i = phi i32 [ 0, %0 ], [ %j, %loop ]\n%r = and i32 %i, 7
        %j = add i32 %i, 1\n%more = icmp ne i32 %i, %x\nbr i1 %more, label %loop, label %done\ndone:";
    let [first, looping, third] = [FIRST, looping, THIRD].map(|body| define("f", body));
    let function =
        through_a_and_b(&first, [&looping, &third, &third], "--src-unroll 3 --tgt-unroll 3");
    assert_eq!(function["verdict"], "correct");
    assert!(function["bound"].as_u64().is_some_and(|bound| bound <= 3), "{function}");
}

#[test]
fn a_callee_that_was_broken_and_then_inlined_spoils_its_caller() {
    let call = define("f", "%r = call i32 @g(i32 %x)");
    let module = |f: &str, g| f.to_owned() + &define("g", g);
    for (callee, verdict) in [(SECOND, "correct"), (WRONG, "unknown")] {
        let (broken, inlined) = (module(&call, callee), module(&define("f", callee), callee));
        let function = through_a_and_b(&module(&call, FIRST), [&broken, &inlined, &inlined], "");
        assert_eq!(function["verdict"], verdict, "{function}");
    }
}

#[test]
fn each_pass_follows_the_functions_that_a_pass_creates() {
    let f = define("f", FIRST);
    let with_helper = |body| f.clone() + &define("f.cold", body);
    let dir =
        with_outputs(&f, &[("a", &with_helper(FIRST)), ("b", &with_helper("%r = urem i32 %x, 9"))]);
    let arguments = "verify source --passes a,b --opt ./opt --each-pass";
    let report = dir.json(arguments);
    assert_eq!(verdicts(&report), ["f correct", "f.cold incorrect"]);
    assert_eq!([&report["functions"][1]["pass"], &report["unchanged"][0]["function"]], ["b", "f"]);
    let shards =
        ["1/2", "2/2"].map(|shard| verdicts(&dir.json(&format!("{arguments} --shard {shard}"))));
    assert_eq!(shards, [["f correct"], ["f.cold incorrect"]]);
}

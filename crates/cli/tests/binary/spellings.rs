//! What users of alive-tv and alive2-mcp type.

use crate::mock::*;
use crate::support::*;

#[test]
fn alive2_mcps_variables_stand_in_for_ours_and_an_empty_one_is_unset() {
    let dir = Dir::with(&[("a.ll", &function("f", "mul i8 %x, 2")), ("odd.ll", &unsupported(""))]);
    dir.script("bad-opt", "opt-22 \"$@\" | sed 's/shl/lshr/'");
    dir.script("alive-tv", &format!("echo '{SAYS_CORRECT}'"));
    let verdict = |arguments: &str, variables: &[(&str, &str)]| {
        let mut command = dir.command(&format!("verify --json {arguments}"));
        finish(command.env("HOME", dir.path("")).envs(variables.iter().copied()), "").json()["verdict"].clone()
    };
    let passes = "a.ll --passes instcombine";
    assert_eq!(
        verdict(passes, &[("ALIVE2_MCP_OPT", "~/bad-opt"), ("LOCKSTEP_OPT", "")]),
        "incorrect"
    );
    assert_eq!(
        verdict(passes, &[("ALIVE2_MCP_OPT", "./bad-opt"), ("LOCKSTEP_OPT", "opt-22")]),
        "correct"
    );
    assert_eq!(verdict("odd.ll", &[("ALIVE2_MCP_ALIVE_TV", "./alive-tv")]), "correct");
    // The refusal of a malformed link names the server, and sends nothing.
    let mut command = dir.command("get-link --json ???");
    command.env("LOCKSTEP_WEB", "").env("ALIVE2_MCP_WEB", NO_SERVER);
    assert_has(first_error(&finish(&mut command, "").json()), &[NO_SERVER]);
    let empty =
        ["LOCKSTEP_BACKEND", "LOCKSTEP_JOBS", "LOCKSTEP_Z3", "LOCKSTEP_OPT", "ALIVE2_MCP_ALIVE_TV"];
    assert_eq!(verdict("a.ll a.ll", &empty.map(|name| (name, ""))), "correct");
}

#[test]
fn a_target_flag_and_zero_for_no_limit() {
    let dir = Dir::with(&[
        ("a.ll", &function("f", "mul i8 %x, 2")),
        ("b.ll", &function("f", "shl i8 %x, 2")),
    ]);
    assert_eq!(
        verdicts(&dir.json("verify -tgt b.ll -smt-timeout 0 -smt-to=0 a.ll")),
        ["f incorrect"]
    );
}

#[test]
fn the_report_can_go_to_a_file_but_not_over_an_input() {
    let dir = Dir::with(&[("a.ll", &incorrect(""))]);
    for flag in ["-o out.txt", "-o=out.txt", "--o out.txt"] {
        dir.write("out.txt", "");
        let run = dir.run(&format!("verify a.ll {flag} --color always"));
        assert_eq!((run.status, run.stdout.as_str()), (1, ""));
        assert_has(&dir.read("out.txt"), &["\nTransformation doesn't verify!\n", "i8 %x = 127"]);
    }
    assert_has(first_error(&dir.json("verify a.ll -o ./a.ll")), &["overwrite"]);
    assert_eq!(dir.read("a.ll"), incorrect(""));
}

#[test]
fn skipping_the_solver_decides_nothing_and_still_writes_scripts() {
    let dir = Dir::with(&[("a.ll", &incorrect(""))]);
    let report = dir.json("verify a.ll -skip-smt --smt2 out");
    assert_eq!(verdicts(&report), ["src unknown"]);
    assert!(dir.path("out").read_dir().unwrap().count() > 0);
}

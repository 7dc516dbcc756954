//! The race with `z3`, and what becomes of child processes.

use crate::support::*;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

/// A z3 that notes its process id, and so does a child that it starts.
fn with_watched_z3() -> Dir {
    let dir = Dir::with(&[
        ("hard.ll", TOO_HARD),
        ("easy.ll", &correct("")),
        ("unsupported.ll", &unsupported("")),
    ]);
    dir.script(
        "watched-z3",
        "sleep 60 >/dev/null 2>&1 &\necho $$ $! > ids.tmp; mv ids.tmp ids\nexec z3 \"$@\"",
    );
    dir
}

fn wait_for_their_end(dir: &Dir) {
    for id in dir.read("ids").split_whitespace() {
        let state = || std::fs::read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
        wait_until("the child has ended", || state().is_empty() || state().contains(") Z "));
    }
}

#[test]
fn an_interrupt_leaves_no_child() {
    for signal in ["-INT", "-TERM"] {
        let dir = with_watched_z3();
        let mut lockstep =
            dir.command("verify hard.ll --timeout 60 --z3 ./watched-z3").spawn().unwrap();
        wait_until("z3 has joined the race", || dir.path("ids").exists());
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill {signal} {}", lockstep.id())])
                .status()
                .unwrap()
                .success()
        );
        assert_eq!(lockstep.wait().unwrap().code(), Some(130));
        wait_for_their_end(&dir);
    }
}

#[test]
fn a_timeout_leaves_no_child() {
    let dir = with_watched_z3();
    assert_eq!(
        dir.json("verify hard.ll --timeout 1 --z3 ./watched-z3")["functions"][0]["reason"],
        "timeout"
    );
    wait_for_their_end(&dir);
}

#[test]
fn z3_is_not_started_for_an_unsupported_construct() {
    let dir = with_watched_z3();
    assert_eq!(
        dir.json("verify unsupported.ll --z3 ./watched-z3")["functions"][0]["reason"],
        "unsupported"
    );
    assert!(!dir.path("ids").exists());
}

#[test]
fn a_broken_z3_gives_no_verdict() {
    let dir = Dir::with(&[("a.ll", TOO_HARD)]);
    let repeat = "while read line; do case $line in *echo*) echo \"$REPLY\"; echo 'lockstep: end of answer';; esac; done";
    let faults = [
        "exit 3".into(),
        "exec sleep 60".into(),
        format!("REPLY='(error \"x\")\nunsat'\n{repeat}"),
        format!("REPLY='sat'\n{repeat}"),
    ];
    for fault in faults {
        dir.script("broken-z3", &fault);
        assert_eq!(
            dir.json("verify a.ll --solver z3 --timeout 0.5 --z3 ./broken-z3")["verdict"],
            "unknown",
            "{fault}"
        );
    }
}

#[test]
fn results_come_as_they_finish() {
    let dir = Dir::with(&[("a.ll", &(TOO_HARD.to_owned() + "\n" + &correct("2")))]);
    let mut lockstep = dir
        .command("verify a.ll --jobs 2 --timeout 600 --solver builtin")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(lockstep.stdout.take().unwrap()).lines().map(Result::unwrap);
    let first = lines.find(|line| line.starts_with('@')).unwrap();
    let still_running = lockstep.try_wait().unwrap().is_none();
    lockstep.kill().unwrap();
    lockstep.wait().unwrap();
    assert!(first.starts_with("@src2 ") && still_running, "{first}");
}

#[test]
fn a_terminal_gets_a_progress_bar_on_a_long_run() {
    let dir = Dir::with(&[("a.ll", TOO_HARD)]);
    let in_a_terminal = format!(
        "stty cols 100 rows 30; {BINARY} verify a.ll --timeout 1.5 --solver builtin --backend local"
    );
    let run = finish(
        Command::new("script")
            .args(["-qec", &in_a_terminal, "/dev/null"])
            .current_dir(dir.path(""))
            .env("TERM", "xterm"),
        "",
    );
    assert_has(&run.stdout, &["0/1 functions", "ERROR: Timeout"]);
}

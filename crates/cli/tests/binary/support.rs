//! A scratch directory to run the binary in, and inputs that several tests use.

use serde_json::Value;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub const BINARY: &str = env!("CARGO_BIN_EXE_lockstep");
/// No test may fall back on the real site. Nothing can listen on port 0.
pub const NO_SERVER: &str = "http://127.0.0.1:0/ce";

pub fn function(name: &str, body: &str) -> String {
    format!("define i8 @{name}(i8 %x) {{\n  %r = {body}\n  ret i8 %r\n}}\n")
}

pub fn pair(suffix: &str, source: &str, target: &str) -> String {
    function(&format!("src{suffix}"), source) + &function(&format!("tgt{suffix}"), target)
}

pub fn correct(suffix: &str) -> String {
    pair(suffix, "mul i8 %x, 2", "shl i8 %x, 1")
}

/// Only 127 breaks it.
pub fn incorrect(suffix: &str) -> String {
    pair(suffix, "add i8 %x, 1", "add nsw i8 %x, 1")
}

/// `ppc_fp128` is not modelled.
pub fn unsupported(suffix: &str) -> String {
    pair(suffix, "fptoui ppc_fp128 zeroinitializer to i8", "add i8 %x, 1")
}

/// Incorrect only at the factors of a 128-bit product of two primes, which no solver finds.
pub const TOO_HARD: &str = "
define i1 @src(i64 noundef %a, i64 noundef %b) {
  %x = zext i64 %a to i128
  %y = zext i64 %b to i128
  %p = mul i128 %x, %y
  %r = icmp eq i128 %p, 156362903925651183804909960739172884597
  ret i1 %r
}
define i1 @tgt(i64 noundef %a, i64 noundef %b) {
  ret i1 false
}";

/// Right for every number of iterations, though only an invariant shows it.
pub const LOOP: &str = "
define i32 @src(i32 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %more = add i32 %sum, 3
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}
define i32 @tgt(i32 noundef %n) {
  %r = mul i32 %n, 3
  ret i32 %r
}";

pub struct Dir(tempfile::TempDir);

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Dir {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let dir = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| dir.write(name, text));
        dir
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// A child process writes it, since a program that any of our threads' forks holds open cannot be run.
    pub fn script(&self, name: &str, body: &str) {
        self.write("script.txt", format!("#!/bin/sh\n{body}\n"));
        self.tool("cp", &format!("script.txt {name}"));
        std::fs::set_permissions(self.path(name), std::fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Runs another program, which must succeed, and returns what it printed.
    pub fn tool(&self, program: &str, arguments: &str) -> String {
        let output = Command::new(program)
            .args(arguments.split_whitespace())
            .current_dir(self.0.path())
            .output();
        let output = output.unwrap_or_else(|error| panic!("{program} must be on PATH: {error}"));
        assert!(output.status.success(), "{program}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("LOCKSTEP_WEB", NO_SERVER);
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        finish(&mut self.command(arguments), "")
    }

    /// The JSON report, which must agree with the exit status.
    pub fn json(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --json")).json()
    }
}

pub fn finish(command: &mut Command, stdin: &str) -> Run {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run {
        status: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

impl Run {
    pub fn json(&self) -> Value {
        let report: Value =
            serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"));
        let status = match report["verdict"].as_str() {
            Some("correct") | None => 0,
            Some("incorrect" | "unknown") => 1,
            Some(_) => 2,
        };
        assert_eq!(self.status, status, "{self:?}");
        report
    }
}

/// "src1 correct", for each function.
pub fn verdicts(report: &Value) -> Vec<String> {
    let describe = |function: &Value| {
        format!("{} {}", text(&function["function"]), text(&function["verdict"]))
    };
    report["functions"].as_array().unwrap().iter().map(describe).collect()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not a string: {value}"))
}

pub fn first_error(report: &Value) -> &str {
    report["errors"][0]["message"].as_str().unwrap_or_else(|| panic!("no error in {report}"))
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(30), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

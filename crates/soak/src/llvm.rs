//! LLVM's own tools.

use anyhow::{Context, Result};
use std::io::Write;
use std::process::{Command, Stdio};

/// What version 22 of the tool prints for this input, or its complaint. It is an error if the tool cannot be run.
pub fn run(tool: &str, arguments: &[&str], input: &str) -> Result<Result<String, String>> {
    let spawn = |program: &str| {
        let mut command = Command::new(program);
        command.args(arguments).env("LLVM_DISABLE_SYMBOLIZATION", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
    };
    let child = spawn(&format!("{tool}-22")).or_else(|_| spawn(tool));
    let mut child = child.with_context(|| format!("cannot run {tool}"))?;
    // These tools read all of their input before they print.
    child.stdin.take().expect("a pipe").write_all(input.as_bytes())?;
    let output = child.wait_with_output()?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) })
}

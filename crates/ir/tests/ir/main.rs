//! The crate's behaviour through its public interface.

mod analyses;
mod damage;
mod errors;
mod forms;
mod meaning;
mod newer;
mod pasted;
mod printing;
mod processors;
mod sameness;

use lockstep_ir::{Function, Module, parse};

const TOUR: &str = include_str!("tour.ll");

fn module(text: &str) -> Module {
    parse(text).unwrap_or_else(|errors| panic!("{}\n{text}", errors[0]))
}

fn function<'a>(module: &'a Module, name: &str) -> &'a Function {
    module.function(module.find_function(name).unwrap())
}

/// The first error, as `line:column: message`.
fn error(text: &str) -> String {
    parse(text).map(|_| ()).expect_err(text)[0].to_string()
}

/// The module as LLVM prints it, or `None` if LLVM refuses it.
fn through_llvm(text: &str) -> Option<String> {
    use std::io::Write;
    use std::process::{Command, Stdio};
    let mut opt = Command::new("opt-22");
    let mut child = opt
        .arg("-S")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .expect("opt-22 is on PATH");
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
}

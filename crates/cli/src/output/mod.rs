//! Reports for people and for programs.

mod console;
mod counterexample;
mod function;
pub mod junit;
pub mod sarif;
mod style;

pub use console::Console;
#[cfg(any(feature = "mcp", feature = "verify-docs"))]
pub use function::explanation;
pub use style::printable;

use lockstep_check::{Diagnostic, Report, Request};
use std::io::Write;

/// The result for one file, or for one pair of files.
pub struct FileReport {
    pub source: String,
    pub target: Option<String>,
    pub report: Report,
}

/// Writes to standard output, without colour where that is not wanted. A reader that has gone does not change the exit status.
pub fn print(text: &str) {
    let mut out = anstream::stdout().lock();
    let _ = out.write_all(text.as_bytes()).and_then(|()| out.flush());
}

fn print_to_stderr(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

pub fn print_json(value: &impl serde::Serialize) {
    let mut json = serde_json::to_vec(value).unwrap_or_default();
    json.push(b'\n');
    let _ = std::io::stdout().write_all(&json);
}

pub fn print_failure(failure: Diagnostic, json: bool) {
    if json {
        print_json(&Report::from_error(failure));
    } else {
        print_to_stderr(&console::diagnostic(
            &Request::default(),
            &failure,
            annotate_snippets::Level::ERROR,
        ));
    }
}

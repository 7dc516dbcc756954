//! Reports for people and for programs.

mod console;
mod counterexample;
mod function;
pub mod junit;
pub mod sarif;
mod style;
mod suggestions;

pub use console::Console;
#[cfg(any(feature = "mcp", feature = "verify-docs"))]
pub use function::explanation;
pub use style::printable;

use crate::Result;
use crate::check::Outcome;
use lockstep_check::{Diagnostic, Input, Request};
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::OnceLock;

/// The file that stands in for standard output.
static REDIRECTED: OnceLock<File> = OnceLock::new();
/// Why the report is incomplete.
static WRITE_FAULT: OnceLock<std::io::Error> = OnceLock::new();

/// The result for one file, or for one pair of files.
pub struct FileReport {
    pub source: String,
    /// The files as they were read, if a report needs them.
    pub inputs: Vec<Input>,
    pub outcome: Outcome,
}

pub fn redirect(path: &Path) -> Result<()> {
    let file = File::create(path).map_err(|error| cannot_write(path, &error))?;
    REDIRECTED.get_or_init(|| file);
    Ok(())
}

pub fn cannot_write(path: &Path, error: &std::io::Error) -> Diagnostic {
    Diagnostic::new(path.display().to_string(), format!("cannot write it: {error}"))
}

/// Writes to standard output, without colour where that is not wanted.
pub fn print(text: &str) {
    let written = match REDIRECTED.get() {
        Some(mut file) => file.write_all(anstream::adapter::strip_str(text).to_string().as_bytes()),
        None => {
            let mut out = anstream::stdout().lock();
            out.write_all(text.as_bytes()).and_then(|()| out.flush())
        }
    };
    // A reader that has gone, as `head` does, wanted no more.
    if let Some(error) = written.err().filter(|it| it.kind() != std::io::ErrorKind::BrokenPipe) {
        WRITE_FAULT.get_or_init(|| error);
    }
}

/// Whether all that was printed has arrived. If not, this says why.
pub fn was_written() -> bool {
    let Some(error) = WRITE_FAULT.get() else { return true };
    print_failure(crate::failure(format!("cannot write the output: {error}")), false);
    false
}

fn print_to_stderr(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

pub fn print_json(value: &impl serde::Serialize) {
    print(&(style::printable_json(&serde_json::to_string(value).unwrap_or_default()) + "\n"));
}

pub fn print_failure(failure: Diagnostic, json: bool) {
    if json {
        print_json(&Outcome::from(failure));
    } else {
        print_to_stderr(&console::diagnostic(
            &Request::default(),
            &failure,
            annotate_snippets::Level::ERROR,
        ));
    }
}

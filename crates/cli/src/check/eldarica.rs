//! Eldarica, a Horn solver that runs as the program `eld`.

use crate::{children, llvm};
use lockstep_term::{Answer, Budget, Query, Solver, Terms, Unknown};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Eldarica {
    program: PathBuf,
}

impl Eldarica {
    pub fn on_path() -> Option<Self> {
        llvm::locate(Path::new("eld")).map(|program| Self { program })
    }
}

impl Solver for Eldarica {
    fn name(&self) -> &'static str {
        "eldarica"
    }

    fn solve(&mut self, _: &Terms, _: &Query, _: &Budget) -> Answer {
        Answer::Unknown(Unknown::Unsupported("anything but Horn clauses".into()))
    }

    fn run_script(&mut self, script: &str, budget: &Budget) -> Result<String, Unknown> {
        budget.check()?;
        // `-ssol` prints the solution, so it need not be asked for.
        let script = script.trim_end().trim_end_matches("(get-model)");
        let written = tempfile::Builder::new().suffix(".smt2").tempfile().and_then(|mut file| {
            file.write_all(script.as_bytes())?;
            Ok(file)
        });
        let file = written
            .map_err(|error| Unknown::Failure(format!("cannot write a file for eld: {error}")))?;
        let mut command = Command::new(&self.program);
        let output = children::run(command.args(["-hsmt", "-ssol"]).arg(file.path()), &[], &|_| {
            budget.check().is_err()
        });
        let output =
            output.map_err(|failure| Unknown::Failure(failure.message))?.ok_or(Unknown::Time)?;
        Ok(if output.stdout.is_empty() {
            output.stderr
        } else {
            String::from_utf8_lossy(&output.stdout).into_owned()
        })
    }
}

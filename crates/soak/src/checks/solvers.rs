//! The built-in solver against Z3, on each query of a check.

use super::Batch;
use crate::case::Case;
use crate::mutate::mutant;
use anyhow::{Context, Result};
use lockstep_check::{BuiltinSolver, Options};
use lockstep_term::{Answer, Budget, Query, Solver, Terms, Transport, Unknown, Z3Solver};
use std::io::Write;
use std::process::{Command, Stdio};

const Z3_EFFORT: u64 = 100_000;

impl Batch {
    pub(super) fn solvers(&mut self) -> Result<()> {
        Command::new("z3").arg("--version").output().context("cannot run z3")?;
        for _ in 0..self.size {
            let source = self.module(|features| features);
            let Some(target) = mutant(&source, "f", &mut self.rng) else { continue };
            let case = Case::new("f", &source, &target, Options::default());
            let mut both = Both::default();
            case.finding(&mut both);
            for (builtin, z3) in both.satisfiable {
                self.tally.count(if z3 { "sat" } else { "unsat" });
                if builtin != z3 {
                    let why =
                        format!("satisfiable: {builtin} for the built-in solver, {z3} for Z3");
                    self.tally.disagree(&why, &case.request);
                }
            }
        }
        Ok(())
    }
}

/// Answers as the built-in solver, and notes what both say.
#[derive(Default)]
struct Both {
    builtin: BuiltinSolver,
    satisfiable: Vec<(bool, bool)>,
}

impl Solver for Both {
    fn name(&self) -> &'static str {
        self.builtin.name()
    }

    fn solve(&mut self, terms: &Terms, query: &Query, budget: &Budget) -> Answer {
        let is_sat = |answer: &Answer| match answer {
            Answer::Unknown(_) => None,
            answer => Some(matches!(answer, Answer::Sat(_))),
        };
        let answer = self.builtin.solve(terms, query, budget);
        if let Some(builtin) = is_sat(&answer).filter(|_| terms.as_bool(query.formula).is_none()) {
            let budget = Budget::unlimited().with_effort(Z3_EFFORT);
            let z3 = is_sat(&Z3Solver::new(OneShot).solve(terms, query, &budget));
            self.satisfiable.extend(z3.map(|z3| (builtin, z3)));
        }
        answer
    }
}

/// A process for each script, which ends by itself.
struct OneShot;

impl Transport for OneShot {
    fn run(&mut self, script: &str, _: &Budget) -> Result<String, Unknown> {
        let run = || {
            let mut z3 = Command::new("z3");
            let mut child =
                z3.args(["-in", "-T:2"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
            child.stdin.take().expect("a pipe").write_all(script.as_bytes())?;
            child.wait_with_output()
        };
        let output = run().map_err(|error| Unknown::Failure(error.to_string()))?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

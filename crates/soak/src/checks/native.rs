//! C through real pipelines, judged by native runs, which share no blind spot with the encoder and the interpreter.

use super::Batch;
use crate::case::Case;
use crate::generate::{c, pick};
use crate::llvm;
use crate::mutate::mutant;
use anyhow::{Context, Result, anyhow};
use lockstep_check::{Options, Verdict};

const PIPELINES: &[&str] = &[
    "default<O1>",
    "default<O2>",
    "default<O2>",
    "default<O3>",
    "function(sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,gvn,memcpyopt,dse,tailcallelim)",
    "cgscc(inline,function-attrs),function(sroa,loop-mssa(loop-rotate,licm),loop(indvars,loop-idiom,loop-deletion))",
];
const MUTANTS: usize = 3;

impl Batch {
    pub(super) fn native(&mut self) -> Result<()> {
        let driver = tempfile::Builder::new().suffix(".ll").tempfile()?;
        std::fs::write(&driver, compile(c::DRIVER)?)?;
        let driver = driver.path().to_str().context("the name of a temporary file")?;
        let run = |module: &str| {
            llvm::run("lli", &["-O0", "--extra-module", driver, "-"], module).map(Result::ok)
        };
        for _ in 0..self.size {
            self.tally.count("programs");
            let program = c::program(&mut self.rng);
            let (source, passes) =
                (compile(&program)?, format!("-passes={}", pick(&mut self.rng, PIPELINES)));
            let expected =
                run(&source)?.with_context(|| format!("this does not run:\n{program}"))?;
            let target =
                llvm::run("opt", &["-S", &passes], &source)?.map_err(|why| anyhow!(why))?;
            let case = Case::new("f", &source, &target, Options::default());
            let finding = case.verdict(&mut self.tally);
            if finding.verdict == Verdict::Incorrect {
                match run(&target)?.as_ref() == Some(&expected) {
                    true => self.tally.disagree(
                        &format!("opt is said to be wrong: {}", finding.detail),
                        &case.request,
                    ),
                    false => self.tally.count("faults of LLVM"),
                }
                continue;
            }
            for _ in 0..MUTANTS {
                let Some(mutant) = mutant(&target, "f", &mut self.rng) else { continue };
                // Our parser lets through some text that LLVM's does not.
                if llvm::run("llvm-as", &["-disable-output"], &mutant)?.is_err()
                    || run(&mutant)?.as_ref() == Some(&expected)
                {
                    continue;
                }
                self.tally.count("mutants that differ natively");
                // A mutant of a function is much easier to mistake for that function than for the source.
                for original in [&source, &target] {
                    let case = Case::new("f", original, &mutant, Options::default());
                    let finding = case.verdict(&mut self.tally);
                    if finding.verdict == Verdict::Correct && finding.bound.is_none() {
                        self.tally.disagree("proved, but the native runs differ", &case.request);
                    }
                }
            }
        }
        Ok(())
    }
}

/// What clang hands to its optimiser.
fn compile(program: &str) -> Result<String> {
    let arguments =
        ["-O2", "-Xclang", "-disable-llvm-passes", "-w", "-S", "-emit-llvm", "-xc", "-", "-o", "-"];
    llvm::run("clang", &arguments, program)?.map_err(|why| anyhow!("{why}\n{program}"))
}

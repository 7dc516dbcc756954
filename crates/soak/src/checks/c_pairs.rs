//! Verdicts on C pairs, against native runs under sanitizers.

use std::process::Command;

use anyhow::{Result, anyhow};
use lockstep_check::host::CLANG_ARGUMENTS;
use lockstep_check::{Input, Language, Options, Request, Verdict};

use super::Batch;
use crate::case::Case;
use crate::generate::refactoring;
use crate::llvm;

const ADDRESSES: &[&str] = &["-fsanitize=address,undefined", "-fno-sanitize=shift-base"];
const UNINITIALISED: &[&str] = &["-fsanitize=memory", "-DUNINITIALISED"];
/// The status with which a sanitizer ends a run.
const STOPPED: &str = "99";

impl Batch {
    pub(super) fn c_pairs(&mut self) -> Result<()> {
        for _ in 0..self.size {
            self.tally.count("programs");
            let [source, target] = refactoring::pair(&mut self.rng);
            let options = Options { functions: vec!["f".into()], ..Options::default() };
            let request = Request {
                language: Language::C,
                source: input("a.c", &source)?,
                target: Some(input("b.c", &target)?),
                options,
            };
            let case = Case::of(request);
            let finding = case.verdict(&mut self.tally);
            let objection = match (finding.verdict, finding.test) {
                (Verdict::Correct, _) if finding.unproved.is_empty() && source != target => {
                    self.tally.count("proofs run natively");
                    native_difference(&source, &target)?
                        .map(|line| format!("proved, but the target gives {line}"))
                }
                (Verdict::Incorrect, test) => {
                    let test = test.unwrap_or_default();
                    let is_shown = shows_difference(&test, ADDRESSES)?
                        || shows_difference(&test, UNINITIALISED)?;
                    (!is_shown).then(|| format!("its test does not show this: {}", finding.detail))
                }
                _ => None,
            };
            objection.inspect(|why| self.tally.disagree(why, &case.request));
        }
        Ok(())
    }
}

fn input(name: &str, text: &str) -> Result<Input> {
    let arguments = [CLANG_ARGUMENTS, &["-w", "-xc", "-", "-o", "-"]].concat();
    let ir = llvm::run("clang", &arguments, text)?.map_err(|why| anyhow!("{why}\n{text}"))?;
    Ok(Input { ir: Some(ir), ..Input::new(name, text) })
}

/// What the program prints, and then its exit status.
fn run(program: &str, flags: &[&str]) -> Result<String> {
    let directory = tempfile::tempdir()?;
    let binary = directory.path().join("test").display().to_string();
    let common = ["-w", "-fno-builtin", "-fno-sanitize-recover=all", "-xc", "-", "-o", &binary];
    llvm::run("clang", &[flags, &common].concat(), program)?
        .map_err(|why| anyhow!("{why}\n{program}"))?;
    let settings = format!("exitcode={STOPPED}:symbolize=0:detect_leaks=0");
    let output = Command::new(&binary)
        .envs(["ASAN_OPTIONS", "UBSAN_OPTIONS", "MSAN_OPTIONS"].map(|name| (name, &settings)))
        .output()?;
    let status = output.status.code().map_or("a signal".into(), |code| code.to_string());
    Ok(format!("{} ends with {status}", String::from_utf8_lossy(&output.stdout)))
}

fn is_stopped(outcome: &str) -> bool {
    outcome.ends_with(&format!(" ends with {STOPPED}"))
}

/// The target's outcome on the first input on which the source is defined and has another.
fn native_difference(source: &str, target: &str) -> Result<Option<String>> {
    let [source, target] =
        [source, target].map(|text| run(&format!("{text}{}", refactoring::DRIVER), ADDRESSES));
    let (source, target) = (source?, target?);
    let mut outcomes = source.split('\x0c').zip(target.split('\x0c'));
    Ok(outcomes
        .find(|(first, second)| !is_stopped(first) && first != second)
        .map(|it| it.1.to_owned()))
}

fn shows_difference(test: &str, sanitizer: &[&str]) -> Result<bool> {
    let source = run(test, sanitizer)?;
    Ok(!is_stopped(&source) && source != run(test, &[sanitizer, &["-DTARGET"]].concat())?)
}

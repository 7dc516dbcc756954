//! `lockstep verify`.

use crate::args::{Subject, Verify};
use crate::check::{Checker, Listener, Outcome, Task, in_parallel};
use crate::output::{self, Console, FileReport, junit, sarif};
use crate::{Result, clang, failure, input};
use lockstep_check::{Diagnostic, FunctionReport, Language, Options, Request, Verdict};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

const EXTENSIONS: &[&str] = &["ll", "bc"];

/// The files of one check.
struct Case {
    source: PathBuf,
    target: Option<PathBuf>,
    /// The source's path within its directory, where the arguments are directories.
    relative: Option<PathBuf>,
}

pub fn run(mut checker: Checker, arguments: &Verify, json: bool) -> Result<Verdict> {
    let subject = &arguments.subject;
    let is_input = |path: &PathBuf| {
        let mut inputs = [&subject.source].into_iter().chain(subject.target());
        inputs.any(|input| {
            input.canonicalize().is_ok_and(|it| path.canonicalize().is_ok_and(|path| path == it))
        })
    };
    if arguments.emit_test.as_ref().is_some_and(is_input) {
        return Err(failure(
            "the test would overwrite an input; name another file with --emit-test",
        ));
    }
    if let Some(path) = arguments.output.as_ref().filter(|&path| path != Path::new("-")) {
        if is_input(path) {
            return Err(failure("the report would overwrite an input; name another file with -o"));
        }
        output::redirect(path)?;
    }
    checker.skips_solvers = arguments.skip_smt;
    let console = Console::new(json, arguments.quiet);
    let (files, warnings) = match cases(arguments) {
        Ok((cases, warnings)) => {
            console.diagnosed(&Request::default(), &[], &warnings);
            (check_cases(checker, arguments, &cases, &console), warnings)
        }
        // CI looks for the report files after this too.
        Err(failure) => {
            let case = Case { source: subject.source.clone(), target: None, relative: None };
            (vec![case.failed(failure, &console)], Vec::new())
        }
    };
    let junit =
        arguments.junit.iter().map(|path| (path, junit::document(&files, console.elapsed())));
    let sarif = arguments.sarif.iter().map(|path| (path, Ok(sarif::document(&files))));
    let mut functions = files.iter().flat_map(|file| &file.outcome.report.functions);
    let test = functions.find_map(|function| function.test.clone());
    let test = arguments.emit_test.as_ref().zip(test.map(Ok));
    let unwritten = junit.chain(sarif).chain(test).filter_map(|(path, document)| {
        let error = document.and_then(|text| std::fs::write(path, text)).err()?;
        Some(output::cannot_write(path, &error))
    });
    let unwritten: Vec<_> = unwritten.collect();
    console.diagnosed(&Request::default(), &unwritten, &[]);
    let parts = files.into_iter().map(|file| file.outcome);
    let outcome =
        Outcome::join([Outcome::of_diagnostics(unwritten, warnings)].into_iter().chain(parts));
    // alive-tv leaves the summary out for a single pair of @src and @tgt.
    let lone_pair = subject.target().is_none()
        && subject.passes.is_none()
        && outcome.opt.is_none()
        && outcome.report.functions.len() == 1;
    console.finish(&outcome, !lone_pair);
    if json {
        output::print_json(&outcome);
    }
    Ok(outcome.report.verdict)
}

fn check_cases(
    mut checker: Checker,
    arguments: &Verify,
    cases: &[Case],
    console: &Console,
) -> Vec<FileReport> {
    let files_at_once = checker.jobs.min(cases.len()).max(1);
    checker.jobs = checker.jobs.div_ceil(files_at_once);
    console.expect_files(cases.len());
    let listener = &StopAtFailure { console, checker: arguments.exit_on_error.then_some(&checker) };
    let files = in_parallel(cases, files_at_once, |case| {
        (!checker.is_cancelled()).then(|| case.check(&checker, arguments, listener))
    });
    files.into_iter().flatten().collect()
}

/// The task that `link` and `share` work on.
pub fn task_of(subject: &Subject, checker: &Checker) -> Result<Task> {
    read_task(subject, &subject.source, subject.target().map(PathBuf::as_path), checker)
}

fn read_task(
    subject: &Subject,
    source: &Path,
    target: Option<&Path>,
    checker: &Checker,
) -> Result<Task> {
    if source == Path::new("-") && target == Some(source) {
        return Err(failure("only one of the two files can be standard input"));
    }
    let languages = [Some(source), target]
        .into_iter()
        .flatten()
        .filter(|&path| path != Path::new("-"))
        .map(clang::is_c);
    let language = match languages.collect::<Vec<_>>()[..] {
        [first, second] if first != second => {
            return Err(failure("a C file can be compared only with another C file"));
        }
        [true, ..] => Language::C,
        _ => Language::Llvm,
    };
    let options = subject.options();
    let read = |path| input::read(path, checker, &options);
    let (source, target) = (read(source)?, target.map(read).transpose()?);
    let patterns = subject.patterns.as_deref().map(read).transpose()?;
    let options = Options { patterns: patterns.map(|input| input.text), ..options };
    let request = Request { language, source, target, options };
    Ok(Task {
        request,
        passes: subject.passes.clone(),
        clang_options: subject.clang_options(),
        ..Task::default()
    })
}

impl Case {
    fn check(&self, checker: &Checker, arguments: &Verify, listener: &dyn Listener) -> FileReport {
        let task =
            match read_task(&arguments.subject, &self.source, self.target.as_deref(), checker) {
                Ok(task) => task,
                Err(failure) => return self.failed(failure, listener),
            };
        let inputs = [Some(&task.request.source), task.request.target.as_ref()];
        let inputs = inputs.into_iter().flatten().filter(|_| arguments.sarif.is_some());
        let inputs = inputs.cloned().collect();
        let within = self.relative.as_deref().unwrap_or(Path::new(""));
        let mut task = Task {
            obeys_run_lines: true,
            each_pass: arguments.each_pass,
            shard: arguments.shard.filter(|_| self.relative.is_none()),
            smt2: arguments.smt2.as_ref().map(|directory| directory.join(within)),
            ..task
        };
        FileReport { inputs, ..self.report(checker.check(&mut task, listener)) }
    }

    fn failed(&self, failure: Diagnostic, listener: &dyn Listener) -> FileReport {
        listener.diagnosed(&Request::default(), std::slice::from_ref(&failure), &[]);
        self.report(failure.into())
    }

    fn report(&self, outcome: Outcome) -> FileReport {
        FileReport { source: self.source.display().to_string(), inputs: Vec::new(), outcome }
    }
}

/// The checks that the arguments stand for, and a warning for each file that only the second directory has.
fn cases(arguments: &Verify) -> Result<(Vec<Case>, Vec<Diagnostic>)> {
    let (source, target) = (&arguments.subject.source, arguments.subject.target());
    if target.as_ref().is_some_and(|target| {
        target.is_dir() != source.is_dir() && source.exists() && target.exists()
    }) {
        return Err(failure("a file cannot be compared with a directory"));
    }
    if !source.is_dir() {
        return Ok((
            vec![Case { source: source.clone(), target: target.cloned(), relative: None }],
            Vec::new(),
        ));
    }
    let files = input::files_under(source, EXTENSIONS)?;
    if files.is_empty() {
        return Err(Diagnostic::new(
            source.display().to_string(),
            "there is no .ll or .bc file in this directory",
        ));
    }
    let mut warnings = Vec::new();
    if let Some(target) = target {
        let known: HashSet<&PathBuf> = files.iter().collect();
        let new = input::files_under(target, EXTENSIONS)?
            .into_iter()
            .filter(|file| !known.contains(file));
        let message = format!("{} has no such file, so it was not checked", source.display());
        warnings.extend(
            new.map(|file| Diagnostic::new(target.join(file).display().to_string(), &message)),
        );
    }
    let ours = files
        .into_iter()
        .enumerate()
        .filter(|(index, _)| arguments.shard.is_none_or(|shard| shard.holds(*index)));
    let case = |(_, file): (usize, PathBuf)| Case {
        source: source.join(&file),
        target: target.as_ref().map(|target| target.join(&file)),
        relative: Some(file),
    };
    Ok((ours.map(case).collect(), warnings))
}

/// Passes results on, and with a checker cancels it at the first that is not correct.
struct StopAtFailure<'a> {
    console: &'a Console,
    checker: Option<&'a Checker>,
}

impl StopAtFailure<'_> {
    fn stop_if(&self, failed: bool) {
        if let Some(checker) = self.checker.filter(|_| failed) {
            checker.cancelled.store(true, Ordering::Relaxed);
        }
    }
}

impl Listener for StopAtFailure<'_> {
    fn planned(&self, functions: usize) {
        self.console.planned(functions);
    }

    fn diagnosed(&self, request: &Request, errors: &[Diagnostic], warnings: &[Diagnostic]) {
        self.console.diagnosed(request, errors, warnings);
        self.stop_if(!errors.is_empty());
    }

    fn finished(&self, request: &Request, function: &FunctionReport) {
        self.console.finished(request, function);
        self.stop_if(function.verdict != Verdict::Correct);
    }
}

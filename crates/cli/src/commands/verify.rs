//! `lockstep verify`.

use crate::args::{Subject, Verify};
use crate::check::{self, Checker, Listener, Task, in_parallel};
use crate::output::{self, Console, FileReport, junit, sarif};
use crate::{Result, clang, failure, input};
use lockstep_check::{Diagnostic, FunctionReport, Language, Options, Report, Request, Verdict};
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
    let (cases, warnings) = cases(arguments)?;
    let console = Console::new(json, arguments.quiet);
    console.diagnosed(&Request::default(), &[], &warnings);
    let files_at_once = checker.jobs.min(cases.len()).max(1);
    checker.jobs = checker.jobs.div_ceil(files_at_once);
    console.expect_files(cases.len());
    let listener =
        &StopAtFailure { console: &console, checker: arguments.exit_on_error.then_some(&checker) };
    let files = in_parallel(&cases, files_at_once, |case| {
        (!checker.is_cancelled()).then(|| check_case(&checker, arguments, case, listener))
    });
    let files: Vec<FileReport> = files.into_iter().flatten().collect();

    let documents = [
        (&arguments.junit, junit::document as fn(&[FileReport]) -> String),
        (&arguments.sarif, sarif::document),
    ];
    let unwritten = documents.into_iter().filter_map(|(path, document)| {
        let path = path.as_ref()?;
        let error = std::fs::write(path, document(&files)).err()?;
        Some(Diagnostic::new(path.display().to_string(), format!("cannot write it: {error}")))
    });
    let (mut functions, mut errors, mut warnings) =
        (Vec::new(), unwritten.collect::<Vec<_>>(), warnings);
    console.diagnosed(&Request::default(), &errors, &[]);
    for FileReport { report, .. } in files {
        functions.extend(report.functions);
        errors.extend(report.errors);
        warnings.extend(report.warnings);
    }
    let report = check::report(functions, errors, warnings);
    let subject = &arguments.subject;
    // alive-tv leaves the summary out for a single pair of @src and @tgt.
    let lone_pair =
        subject.target.is_none() && subject.passes.is_none() && report.functions.len() == 1;
    console.finish(&report, !lone_pair);
    if json {
        output::print_json(&report);
    }
    Ok(report.verdict)
}

/// The task that `link` and `share` work on.
pub fn task_of(subject: &Subject, checker: &Checker) -> Result<Task> {
    read_task(subject, &subject.source, subject.target.as_deref(), checker)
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
    let source = input::read(source, checker)?;
    let target = target.map(|path| input::read(path, checker)).transpose()?;
    let patterns =
        subject.patterns.as_deref().map(|path| input::read(path, checker)).transpose()?;
    let options = Options { patterns: patterns.map(|input| input.text), ..subject.options() };
    let request = Request { language, source, target, options };
    Ok(Task {
        request,
        passes: subject.passes.clone(),
        clang_options: subject.clang_options(),
        ..Task::default()
    })
}

fn check_case(
    checker: &Checker,
    arguments: &Verify,
    case: &Case,
    listener: &dyn Listener,
) -> FileReport {
    let report = match read_task(&arguments.subject, &case.source, case.target.as_deref(), checker)
    {
        Ok(task) => {
            let smt2 = arguments
                .smt2
                .as_ref()
                .map(|directory| directory.join(case.relative.as_deref().unwrap_or(Path::new(""))));
            let shard = arguments.shard.filter(|_| case.relative.is_none());
            checker
                .check(&mut Task { each_pass: arguments.each_pass, shard, smt2, ..task }, listener)
        }
        Err(failure) => {
            listener.diagnosed(&Request::default(), std::slice::from_ref(&failure), &[]);
            Report::from_error(failure)
        }
    };
    let name = |path: &PathBuf| path.display().to_string();
    FileReport { source: name(&case.source), target: case.target.as_ref().map(name), report }
}

/// The checks that the arguments stand for, and a warning for each file that only the second directory has.
fn cases(arguments: &Verify) -> Result<(Vec<Case>, Vec<Diagnostic>)> {
    let Subject { source, target, .. } = &arguments.subject;
    if target.as_ref().is_some_and(|target| {
        target.is_dir() != source.is_dir() && source.exists() && target.exists()
    }) {
        return Err(failure("a file cannot be compared with a directory"));
    }
    if !source.is_dir() {
        return Ok((
            vec![Case { source: source.clone(), target: target.clone(), relative: None }],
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

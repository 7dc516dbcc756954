//! Turns a task into a report, with whichever solvers, programs and servers the user has allowed.

mod alive2;
mod each_pass;
mod eldarica;
mod passes;
mod pipeline;
mod race;
mod scripts;
mod shard;
mod z3;

pub use pipeline::refuse_untrusted;
pub use shard::Shard;

use crate::args::{Backend, Tools};
use crate::web::Web;
use crate::{Result, children, clang, failure};
use lockstep_check::host::{Prepared, prepare};
use lockstep_check::{Diagnostic, FunctionReport, Language, Report, Request, Verdict};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

#[derive(Clone)]
pub struct Checker {
    pub backend: Backend,
    pub web: Arc<Web>,
    pub opt: Option<PathBuf>,
    pub llvm_dis: Option<PathBuf>,
    pub clang: Option<PathBuf>,
    alive_tv: Option<PathBuf>,
    z3: PathBuf,
    pub jobs: usize,
    /// Once this is set, what is left of a check comes back as cancelled.
    pub cancelled: Arc<AtomicBool>,
}

#[derive(Clone, Default)]
pub struct Task {
    pub request: Request,
    /// The pipeline that makes the target from the source.
    pub passes: Option<String>,
    /// The `-I` and `-D` for C.
    pub clang_options: Vec<OsString>,
    pub each_pass: bool,
    pub shard: Option<Shard>,
    pub smt2: Option<PathBuf>,
}

/// Hears results as they come. Each comes with the request whose texts its lines refer to.
pub trait Listener: Sync {
    /// This many more functions will be checked.
    fn planned(&self, _functions: usize) {}
    fn diagnosed(&self, _request: &Request, _errors: &[Diagnostic], _warnings: &[Diagnostic]) {}
    fn finished(&self, _request: &Request, _function: &FunctionReport) {}
}

pub struct Deaf;

impl Listener for Deaf {}

impl Checker {
    pub fn new(tools: &Tools) -> Result<Self> {
        Ok(Self {
            backend: tools.backend,
            web: Arc::new(Web::new(&tools.web)?),
            opt: tools.opt.clone(),
            llvm_dis: tools.llvm_dis.clone(),
            clang: tools.clang.clone(),
            alive_tv: tools.alive_tv.clone(),
            z3: tools.z3.clone(),
            jobs: tools
                .jobs
                .or_else(|| std::thread::available_parallelism().ok())
                .map_or(1, NonZeroUsize::get),
            cancelled: Arc::default(),
        })
    }

    /// Checks a task. Where its passes run here, their output becomes the request's target.
    pub fn check(&self, task: &mut Task, listener: &dyn Listener) -> Report {
        let report = match task.passes.clone() {
            Some(_) if task.request.language == Language::C => {
                Err(failure("--passes works on LLVM IR, not on C"))
            }
            None if task.request.language == Language::C => {
                clang::compile(self, &mut task.request, &task.clang_options)
                    .and_then(|()| self.check_at_once(task, listener))
            }
            Some(passes) if task.each_pass => self.check_each_pass(task, &passes, listener),
            _ => self.make_target(task).and_then(|()| self.check_at_once(task, listener)),
        };
        report.unwrap_or_else(|failure| {
            listener.diagnosed(&task.request, std::slice::from_ref(&failure), &[]);
            Report::from_error(failure)
        })
    }

    fn check_at_once(&self, task: &Task, listener: &dyn Listener) -> Result<Report> {
        let upstream = task.passes.as_deref().filter(|_| self.runs_passes_upstream());
        let prepared = Arc::new(if upstream.is_some() {
            passes::unchanged(task)
        } else {
            prepare_shard(&task.request, task.shard)
        });
        let plan = prepared.plan();
        listener.diagnosed(&task.request, &plan.errors, &plan.warnings);
        listener.planned(plan.functions.len());
        if let Some(directory) = &task.smt2 {
            scripts::write(&prepared, directory)?;
        }
        let (functions, failure) =
            self.check_prepared(&prepared, &task.request, upstream, listener)?;
        listener.diagnosed(&task.request, failure.as_slice(), &[]);
        Ok(report(
            functions,
            plan.errors.iter().cloned().chain(failure).collect(),
            plan.warnings.clone(),
        ))
    }

    /// The functions' reports, and the failure that kept some of them from being checked at all.
    fn check_prepared(
        &self,
        prepared: &Arc<Prepared>,
        request: &Request,
        upstream: Option<&str>,
        listener: &dyn Listener,
    ) -> Result<(Vec<FunctionReport>, Option<Diagnostic>)> {
        let backend = match (request.language, self.backend) {
            (Language::C, Backend::Local | Backend::Auto) => Backend::Local,
            (Language::C, _) => {
                return Err(failure("Alive2 does not check C; use the local backend"));
            }
            _ if upstream.is_some() => Backend::Web,
            (_, backend) => backend,
        };
        let alive2 = alive2::Alive2::new(self, backend, request, upstream)?;
        let announce = |function: &FunctionReport| {
            if !alive2.wants(function) {
                listener.finished(request, function);
            }
        };
        let functions = match backend {
            Backend::Local | Backend::Auto => race::run(self, prepared, &announce),
            Backend::Web | Backend::AliveTv => race::skip(prepared, &announce),
        };
        Ok(alive2.complete(functions, listener))
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// What the tool prints for this input.
    pub fn run_llvm_tool(&self, command: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
        let output = children::run(command, input, &|_| self.is_cancelled())?
            .ok_or_else(|| failure("cancelled"))?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        // A crash goes on with a long stack trace.
        let message = output.stderr.lines().take(8).collect::<Vec<_>>().join("\n");
        Err(failure(format!(
            "{} failed ({}): {message}",
            command.get_program().display(),
            output.status
        )))
    }
}

fn prepare_shard(request: &Request, shard: Option<Shard>) -> Prepared {
    let mut prepared = prepare(request);
    if let Some(shard) = shard {
        prepared.retain_functions(|index, _| shard.holds(index));
    }
    prepared
}

/// With no function and no error, a shard was empty, and that must not fail a CI job.
pub fn report(
    functions: Vec<FunctionReport>,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
) -> Report {
    let empty = functions.is_empty() && errors.is_empty();
    let report = Report::new(functions, errors, warnings);
    Report { verdict: if empty { Verdict::Correct } else { report.verdict }, ..report }
}

/// `work` on each item, on up to `threads` threads, with the results in the items' order.
pub fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    threads: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.map_while(|index| Some((index, work(items.get(index)?)))).collect::<Vec<_>>()
    };
    let mut results = std::thread::scope(|scope| {
        let spawn = |_| {
            std::thread::Builder::new()
                .stack_size(race::STACK_BYTES)
                .spawn_scoped(scope, worker)
                .ok()
        };
        let others: Vec<_> = (1..threads.min(items.len())).filter_map(spawn).collect();
        let mut results = worker();
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

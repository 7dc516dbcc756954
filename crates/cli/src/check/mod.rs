//! Turns a task into a report, with whichever solvers, programs and servers the user has allowed.

mod alive2;
mod chain;
mod each_pass;
mod eldarica;
mod opt;
mod outcome;
mod passes;
mod pipeline;
mod race;
mod run_lines;
mod scripts;

mod z3;

pub use outcome::{Outcome, is_bounded};
pub use pipeline::refuse_untrusted;

use crate::args::{Backend, Shard, Tools};
use crate::slots::{Queue, Slots};
use crate::web::Web;
use crate::{Result, children, clang, failure};
use lockstep_check::host::{Prepared, prepare};
use lockstep_check::{Diagnostic, FunctionReport, Language, Report, Request};
use lockstep_remote::HttpRequest;
use std::collections::HashSet;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

#[derive(Clone)]
pub struct Checker {
    /// None if the user named none. Choosing `local` is a promise that nothing is sent.
    pub chosen_backend: Option<Backend>,
    pub web: Arc<Web>,
    pub opt: Option<PathBuf>,
    pub opt_arguments: Vec<String>,
    pub llvm_dis: Option<PathBuf>,
    pub clang: Option<PathBuf>,
    alive_tv: Option<PathBuf>,
    z3: PathBuf,
    /// How many functions one check works on at once.
    pub jobs: usize,
    /// `--jobs` of them, shared by every check of the process.
    pub cores: Arc<Slots>,
    /// Whatever needs a solver is unknown.
    pub skips_solvers: bool,
    /// Once this is set, what is left of a check comes back as cancelled.
    pub cancelled: Arc<AtomicBool>,
}

#[derive(Clone, Default)]
pub struct Task {
    pub request: Request,
    /// The pipeline that makes the target from the source.
    pub passes: Option<String>,
    /// A lone text with no pair has its RUN lines run. Only for a text that the user chose on this machine.
    pub obeys_run_lines: bool,
    /// The `-I` and `-D` for C.
    pub clang_options: Vec<OsString>,
    pub each_pass: bool,
    pub shard: Option<Shard>,
    pub smt2: Option<PathBuf>,
}

/// Where the target comes from.
enum Origin<'a> {
    Given,
    /// The site makes it with these passes, and never shows it.
    Site(&'a str),
    Opt {
        opt: &'a opt::Opt<'a>,
        recipe: &'a opt::Recipe,
        untouched: HashSet<String>,
    },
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
        let jobs = tools.jobs.or_else(|| std::thread::available_parallelism().ok());
        let jobs = jobs.map_or(1, NonZeroUsize::get);
        Ok(Self {
            chosen_backend: tools.backend,
            web: Arc::new(Web::new(&tools.web)?),
            opt: tools.opt.clone(),
            opt_arguments: tools.opt_arguments.clone(),
            llvm_dis: tools.llvm_dis.clone(),
            clang: tools.clang.clone(),
            alive_tv: tools.alive_tv.clone(),
            z3: tools.z3.clone(),
            jobs,
            cores: Arc::new(Slots::new(jobs)),
            skips_solvers: false,
            cancelled: Arc::default(),
        })
    }

    pub fn backend(&self) -> Backend {
        self.chosen_backend.unwrap_or(Backend::Local)
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    pub fn queue(&self) -> Queue<'_> {
        Queue { cores: &self.cores, cancelled: &self.cancelled }
    }

    /// The status and body of the site's reply.
    pub fn send(&self, request: &HttpRequest) -> Result<(u16, String)> {
        self.web.send(request, &|| self.is_cancelled())
    }

    /// Checks a task. Where opt runs here, its output becomes the request's target.
    pub fn check(&self, task: &mut Task, listener: &dyn Listener) -> Outcome {
        let outcome = match (task.request.language, task.passes.clone()) {
            (Language::C, Some(_)) => Err(failure("--passes works on LLVM IR, not on C")),
            (_, Some(passes)) => self.check_passes(task, &passes, listener),
            (_, None) => self.check_texts(task, listener),
        };
        outcome.unwrap_or_else(|failure| failed(failure, &task.request, listener))
    }

    fn check_texts(&self, task: &mut Task, listener: &dyn Listener) -> Result<Outcome> {
        clang::compile(
            self.clang.as_deref(),
            self.queue(),
            &mut task.request,
            &task.clang_options,
        )?;
        let (request, prepared) = (&task.request, prepare(&task.request));
        let (plan, options) = (prepared.plan(), &request.options);
        let may_be_a_test = task.obeys_run_lines
            && (request.language, &request.target) == (Language::Llvm, &None)
            && (&options.src_fn, &options.tgt_fn, options.checks) == (&None, &None, false)
            && (plan.is_from_checks || plan.functions.iter().all(|it| it.target.is_none()));
        let lines = if may_be_a_test { run_lines::read(&request.source.text) } else { Vec::new() };
        // A diff of a test has RUN lines too.
        if !lines.is_empty() && lockstep_ir::parse_tolerantly(&request.source.text).is_ok() {
            return self.check_run_lines(task, lines, listener);
        }
        self.compare(task, prepared, Origin::Given, listener)
    }

    fn compare(
        &self,
        task: &Task,
        mut prepared: Prepared,
        origin: Origin,
        listener: &dyn Listener,
    ) -> Result<Outcome> {
        prepared.retain_functions(|index, _| task.shard.is_none_or(|shard| shard.holds(index)));
        let (request, prepared) = (&task.request, Arc::new(prepared));
        let plan = prepared.plan();
        listener.diagnosed(request, &plan.errors, &plan.warnings);
        listener.planned(plan.functions.len());
        let unwritten = task.smt2.as_ref().map(|path| scripts::write(self, &prepared, path));
        let mut warnings = unwritten.transpose()?.unwrap_or_default();
        let found = self.decide(&prepared, request, &origin, listener)?;
        warnings.extend(found.warnings);
        listener.diagnosed(request, &found.errors, &warnings);
        let same = plan.functions.iter().enumerate().filter(|&(index, function)| match &origin {
            Origin::Given => prepared.is_unchanged(index),
            Origin::Site(_) => false,
            Origin::Opt { untouched, .. } => {
                untouched.contains(&function.source.function) || prepared.is_unchanged(index)
            }
        });
        let same: HashSet<_> =
            same.map(|(_, it)| (&it.source.function, it.source.first_line, &it.pass)).collect();
        let report = Report::new(
            found.functions,
            [plan.errors.clone(), found.errors].concat(),
            [plan.warnings.clone(), warnings].concat(),
        );
        Ok(Outcome::new(report, |it| {
            same.contains(&(&it.source.function, it.source.first_line, &it.pass))
        }))
    }

    /// The functions' reports, and only such errors and warnings as the plan does not have.
    fn decide(
        &self,
        prepared: &Arc<Prepared>,
        request: &Request,
        origin: &Origin,
        listener: &dyn Listener,
    ) -> Result<Report> {
        let finish = |function: &FunctionReport| listener.finished(request, function);
        if self.skips_solvers {
            let functions =
                race::skip(prepared, "No solver was asked, because of --skip-smt.", &finish);
            return Ok(Report::new(functions, Vec::new(), Vec::new()));
        }
        let upstream = if let Origin::Site(passes) = origin { Some(*passes) } else { None };
        let is_fold = request.is_rules() || request.options.all_widths;
        let backend = match (request.language, self.backend()) {
            (Language::C, Backend::Local | Backend::Auto) => Backend::Local,
            (Language::C, _) => {
                return Err(failure("Alive2 does not check C; use the local backend"));
            }
            (_, Backend::Local | Backend::Auto) if is_fold && upstream.is_none() => Backend::Local,
            _ if is_fold => {
                return Err(failure(
                    "Alive2's site checks neither rules nor all widths; use the local backend",
                ));
            }
            _ if upstream.is_some() => Backend::Web,
            (_, backend) => backend,
        };
        let alive2 = alive2::Alive2::new(self, backend, request, upstream)?;
        let announce = |function: &FunctionReport| {
            if !alive2.wants(function) {
                finish(function);
            }
        };
        let functions = match (backend, origin) {
            (Backend::Web | Backend::AliveTv, _) => {
                let why = "Only Alive2 was asked, and it gave no answer that counts.";
                race::skip(prepared, why, &announce)
            }
            (_, Origin::Opt { opt, recipe, .. }) if !is_fold => {
                let mut functions = race::run(self, prepared, &|function| {
                    if !chain::wants(function) {
                        announce(function);
                    }
                });
                let held: Vec<bool> = functions.iter().map(chain::wants).collect();
                chain::retry(self, opt, recipe, request, &mut functions);
                functions
                    .iter()
                    .zip(held)
                    .filter(|(_, held)| *held)
                    .for_each(|(it, _)| announce(it));
                functions
            }
            _ => race::run(self, prepared, &announce),
        };
        Ok(alive2.complete(functions, listener))
    }
}

fn failed(failure: Diagnostic, request: &Request, listener: &dyn Listener) -> Outcome {
    listener.diagnosed(request, std::slice::from_ref(&failure), &[]);
    failure.into()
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
                .stack_size(children::STACK_BYTES)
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

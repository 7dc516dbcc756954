//! Obeys the scheduler with a thread for each job.

use super::eldarica::Eldarica;
use super::z3::Z3Process;
use super::{Checker, in_parallel};
use crate::children::STACK_BYTES;
use lockstep_blast::BuiltinSolver;
use lockstep_check::host::{
    Capacity, Command, Finding, Job, JobId, Prepared, Progress, Scheduler, Strategy,
};
use lockstep_check::{FunctionReport, Reason, Relation, SolverChoice};
use lockstep_term::{Budget, Z3Solver};
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

/// Z3 takes about as long to start and read a query.
const HEAD_START_MILLIS: f64 = 100.0;
/// How long a cancellation can go unnoticed.
const LONGEST_WAIT_MILLIS: f64 = 100.0;

enum Event {
    Progress(Progress),
    Finished(Finding),
}

/// Every function's report, each of which `announce` hears as soon as it is known.
pub fn run(
    checker: &Checker,
    prepared: &Arc<Prepared>,
    announce: &dyn Fn(&FunctionReport),
) -> Vec<FunctionReport> {
    // Other checks of this process share the cores. No clock runs while this one waits for its turn.
    let open = prepared.plan().functions.iter().filter(|function| function.finding.is_none());
    let turn = checker.cores.take(open.count().min(checker.jobs), &|| checker.is_cancelled());
    let cores = turn.as_ref().map_or(0, |turn| turn.count + turn.spare).clamp(1, checker.jobs);
    let capacity = Capacity { cores, z3: cores, head_start_millis: HEAD_START_MILLIS };
    let mut scheduler = Scheduler::new(prepared.plan().clone(), capacity);
    if prepared.plan().relation == Relation::Equivalence && Eldarica::on_path().is_some() {
        scheduler.add_eldarica();
    }
    let start = Instant::now();
    let (sender, events) = mpsc::channel();
    // What follows a verdict takes time, so it is done once the race is over.
    let mut to_follow_up = Vec::new();
    let mut stop_flags: HashMap<JobId, Arc<AtomicBool>> = HashMap::new();
    loop {
        let now = millis_since(start);
        for command in
            if checker.is_cancelled() { scheduler.cancel(now) } else { scheduler.advance(now) }
        {
            match command {
                Command::Start(job) => {
                    let stopped = stop_flags.entry(job.id).or_default().clone();
                    spawn(
                        job,
                        prepared.clone(),
                        checker.z3.as_path().into(),
                        stopped,
                        sender.clone(),
                    );
                }
                Command::Stop(id) => stop_flags
                    .remove(&id)
                    .iter()
                    .for_each(|flag| flag.store(true, Ordering::Relaxed)),
                Command::Finished(index) => match scheduler.function(index) {
                    Some(report) if prepared.plan().wants_follow_up(report) => {
                        to_follow_up.push(index)
                    }
                    report => report.into_iter().for_each(announce),
                },
            }
        }
        if scheduler.is_done() {
            let functions = scheduler.report().map(|report| report.functions).unwrap_or_default();
            return follow_up(checker, cores, prepared, functions, &to_follow_up, announce);
        }
        let wait = scheduler.wake_at().map_or(f64::INFINITY, |moment| moment - millis_since(start));
        let first = events
            .recv_timeout(Duration::from_secs_f64(wait.clamp(0.0, LONGEST_WAIT_MILLIS) / 1000.0));
        for (id, event) in first.into_iter().chain(events.try_iter()) {
            match event {
                Event::Progress(progress) => scheduler.progress(id, progress, millis_since(start)),
                Event::Finished(finding) => {
                    stop_flags.remove(&id);
                    scheduler.finish(id, finding, millis_since(start));
                }
            }
        }
    }
}

fn follow_up(
    checker: &Checker,
    cores: usize,
    prepared: &Prepared,
    mut functions: Vec<FunctionReport>,
    indices: &[usize],
    announce: &dyn Fn(&FunctionReport),
) -> Vec<FunctionReport> {
    for indices in indices.chunks(cores) {
        let reports = in_parallel(indices, cores, |&index| {
            let (start, mut report) = (Instant::now(), functions[index].clone());
            let (clock, cancelled) = (|| millis_since(start), || checker.is_cancelled());
            let budget = Budget::new(&clock, f64::INFINITY, &cancelled);
            prepared.follow_up(index, &mut report, &mut BuiltinSolver::default(), &budget);
            report
        });
        for (&index, report) in indices.iter().zip(reports) {
            announce(&report);
            functions[index] = report;
        }
    }
    functions
}

/// Every function's report as it stands when no solver of ours is asked, and `why` not.
pub fn skip(
    prepared: &Prepared,
    why: &str,
    announce: &dyn Fn(&FunctionReport),
) -> Vec<FunctionReport> {
    let mut scheduler = Scheduler::new(
        prepared.plan().clone(),
        Capacity { cores: 1, z3: 0, head_start_millis: 0.0 },
    );
    scheduler.cancel(0.0);
    let mut functions = scheduler.report().map(|report| report.functions).unwrap_or_default();
    for function in &mut functions {
        if function.reason == Some(Reason::Cancelled) {
            (function.reason, function.detail) = (None, why.into());
        }
        announce(function);
    }
    functions
}

fn millis_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1000.0
}

fn spawn(
    job: Job,
    prepared: Arc<Prepared>,
    z3: Box<Path>,
    stopped: Arc<AtomicBool>,
    sender: mpsc::Sender<(JobId, Event)>,
) {
    let id = job.id;
    // Once the race is over nobody listens, and that is no fault.
    let send = move |event| drop(sender.send((id, event)));
    let send_failure = send.clone();
    let spawned = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let work = AssertUnwindSafe(|| work(&job, &prepared, &z3, &stopped, &send));
        if catch_unwind(work).is_err() {
            send(Event::Finished(Finding::internal_error("a solver could not be set up")));
        }
    });
    if let Err(error) = spawned {
        send_failure(Event::Finished(Finding::unknown(
            Reason::OutOfMemory,
            format!("Cannot start a thread: {error}."),
        )));
    }
}

/// The finding is sent before the solver is dropped, which can take a while.
fn work(job: &Job, prepared: &Prepared, z3: &Path, stopped: &AtomicBool, send: &dyn Fn(Event)) {
    let start = Instant::now();
    let (clock, cancelled) = (|| millis_since(start), || stopped.load(Ordering::Relaxed));
    let budget = Budget::new(&clock, job.millis, &cancelled);
    // Each stage would wake the scheduler's thread, which needs only the first, to start the job's clock.
    let mut is_first = true;
    let progress = &mut |progress| {
        if std::mem::take(&mut is_first) || !matches!(progress, Progress::Stage(_)) {
            send(Event::Progress(progress));
        }
    };
    match job.strategy {
        Strategy::Builtin => send(Event::Finished(prepared.run(
            job,
            &mut BuiltinSolver::default(),
            &budget,
            progress,
        ))),
        Strategy::Eldarica => send(Event::Finished(match Eldarica::on_path() {
            Some(mut eldarica) => prepared.run(job, &mut eldarica, &budget, progress),
            None => Finding::unknown(Reason::SolverUnavailable, "There is no `eld` on PATH."),
        })),
        Strategy::Z3 | Strategy::Spacer => {
            let chosen =
                matches!(prepared.plan().options.solver, SolverChoice::Z3 | SolverChoice::Spacer);
            match Z3Process::start(z3, chosen, &budget) {
                Ok(process) => send(Event::Finished(prepared.run(
                    job,
                    &mut Z3Solver::new(process),
                    &budget,
                    progress,
                ))),
                Err(finding) => send(Event::Finished(finding)),
            }
        }
    }
}

//! The race, with the test playing the host and the jobs.

use lockstep_check::host::*;
use lockstep_check::{FunctionReport, Options, Reason, SolverChoice, Verdict};

const HEAD_START: f64 = 100.0;

fn scheduler(functions: usize, cores: usize, options: Options) -> Scheduler {
    let plan =
        Plan { options, functions: vec![PlannedFunction::default(); functions], ..Plan::default() };
    Scheduler::new(plan, Capacity { cores, z3: 1, head_start_millis: HEAD_START })
}

/// The jobs that start now, each of which begins at once.
fn start(scheduler: &mut Scheduler, now: f64) -> Vec<Job> {
    let started = scheduler
        .advance(now)
        .into_iter()
        .filter_map(|command| if let Command::Start(job) = command { Some(job) } else { None });
    started
        .inspect(|job| scheduler.progress(job.id, Progress::Stage(Stage::Encoding), now))
        .collect()
}

fn start_one(scheduler: &mut Scheduler, now: f64) -> Job {
    let [job] = start(scheduler, now).try_into().unwrap();
    job
}

fn bound(bound: u32) -> Progress {
    Progress::Bound { bound, assumptions: vec!["an assumption".into()], warnings: Vec::new() }
}

fn only_report(scheduler: &Scheduler) -> FunctionReport {
    scheduler.report().expect("the race is over").functions.remove(0)
}

fn incorrect() -> Finding {
    Finding {
        verdict: Verdict::Incorrect,
        reason: Some(Reason::ValueMismatch),
        ..Finding::default()
    }
}

#[test]
fn z3_joins_after_the_head_start_knowing_what_is_settled_and_the_winner_stops_the_loser() {
    let mut scheduler = scheduler(1, 2, Options::default());
    let builtin = start_one(&mut scheduler, 1000.0);
    scheduler.progress(builtin.id, Progress::Query("poison".into()), 1010.0);
    scheduler.progress(builtin.id, bound(2), 1020.0);
    assert_eq!(
        (start(&mut scheduler, 1050.0), scheduler.wake_at()),
        (vec![], Some(1000.0 + HEAD_START))
    );
    let z3 = start_one(&mut scheduler, 1100.0);
    assert_eq!(
        (builtin.strategy, z3.strategy, z3.millis),
        (Strategy::Builtin, Strategy::Z3, 9900.0)
    );
    assert_eq!(z3.settled, Settled { queries: ["poison".to_owned()].into(), bound: Some(2) });
    scheduler.finish(z3.id, incorrect(), 1300.0);
    assert_eq!(scheduler.advance(1300.0), [Command::Stop(builtin.id), Command::Finished(0)]);
    scheduler.finish(builtin.id, Finding::correct(None), 1301.0);
    let report = only_report(&scheduler);
    assert_eq!(
        (report.verdict, report.solver.as_deref(), report.millis),
        (Verdict::Incorrect, Some("z3"), 300)
    );
}

#[test]
fn z3_takes_over_only_where_the_solver_was_at_fault() {
    for (reason, takes_over) in
        [(Reason::SolverGaveUp, true), (Reason::OutOfMemory, true), (Reason::Unsupported, false)]
    {
        let mut scheduler = scheduler(1, 1, Options::default());
        let builtin = start_one(&mut scheduler, 0.0);
        scheduler.finish(builtin.id, Finding::unknown(reason, ""), 5.0);
        assert_eq!(start(&mut scheduler, 5.0).len(), usize::from(takes_over), "{reason:?}");
        assert_eq!(scheduler.is_done(), !takes_over);
    }
}

#[test]
fn fresh_functions_come_before_second_strategies_until_those_are_overdue() {
    let mut scheduler = scheduler(3, 2, Options::default());
    let first = start(&mut scheduler, 0.0);
    scheduler.finish(first[1].id, Finding::correct(None), 500.0);
    let third = start_one(&mut scheduler, 500.0);
    assert_eq!(
        (third.function, third.strategy, scheduler.wake_at()),
        (2, Strategy::Builtin, Some(600.0))
    );
    assert_eq!(start(&mut scheduler, 600.0), []);
    let overdue = start_one(&mut scheduler, 1000.0);
    assert_eq!((overdue.function, overdue.strategy), (0, Strategy::Z3));
    assert_eq!(start(&mut scheduler, 5000.0), [], "there is room for only one Z3");
}

#[test]
fn a_job_that_overruns_is_stopped_and_its_bound_kept() {
    let mut scheduler = scheduler(
        1,
        1,
        Options { solver: SolverChoice::Builtin, timeout: Some(1.0), ..Options::default() },
    );
    let job = start_one(&mut scheduler, 0.0);
    scheduler.progress(job.id, bound(4), 10.0);
    assert_eq!(
        scheduler.advance(scheduler.wake_at().unwrap()),
        [Command::Stop(job.id), Command::Finished(0)]
    );
    let report = only_report(&scheduler);
    assert_eq!(
        (report.headline().as_str(), report.assumptions.len()),
        ("Correct up to 4 iterations", 1)
    );
}

#[test]
fn a_doubt_is_not_hidden_by_a_shallower_result() {
    let mut scheduler = scheduler(1, 1, Options::default());
    let job = start_one(&mut scheduler, 0.0);
    scheduler.progress(job.id, bound(1), 1.0);
    scheduler.finish(job.id, Finding::unknown(Reason::Approximation, ""), 2.0);
    scheduler.advance(2.0);
    assert_eq!(only_report(&scheduler).verdict, Verdict::Unknown);
}

#[test]
fn loading_a_solver_takes_none_of_the_time() {
    let mut scheduler = scheduler(1, 1, Options { solver: SolverChoice::Z3, ..Options::default() });
    let [Command::Start(job)] = &scheduler.advance(0.0)[..] else { panic!("one job starts") };
    assert_eq!((scheduler.advance(60_000.0), scheduler.wake_at()), (vec![], None));
    scheduler.progress(job.id, Progress::Stage(Stage::Encoding), 60_000.0);
    assert!(scheduler.wake_at().unwrap() >= 70_000.0);
}

#[test]
fn a_missing_z3_is_tried_once_and_hides_no_better_reason() {
    let mut scheduler = scheduler(2, 2, Options::default());
    for job in start(&mut scheduler, 0.0) {
        scheduler.finish(job.id, Finding::unknown(Reason::SolverGaveUp, ""), 1.0);
    }
    let z3 = start_one(&mut scheduler, 1.0);
    scheduler.finish(z3.id, Finding::unknown(Reason::SolverUnavailable, ""), 2.0);
    assert_eq!(start(&mut scheduler, 2.0), []);
    assert!(
        scheduler
            .report()
            .unwrap()
            .functions
            .iter()
            .all(|function| function.reason == Some(Reason::SolverGaveUp))
    );
}

#[test]
fn both_directions_give_the_worse_result() {
    let cases = [
        (Finding::correct(None), Finding::correct(None), "Correct in both directions"),
        (
            Finding::correct(None),
            Finding::correct(Some(1)),
            "Correct in both directions up to 1 iteration",
        ),
        (Finding::correct(None), incorrect(), "Incorrect in reverse: the return values differ"),
        (
            Finding::unknown(Reason::Unsupported, ""),
            Finding::correct(None),
            "Unknown: unsupported construct",
        ),
    ];
    for (forward, reverse, headline) in cases {
        let mut scheduler = scheduler(1, 1, Options { bidirectional: true, ..Options::default() });
        for (finding, direction) in [(forward, Direction::Forward), (reverse, Direction::Reverse)] {
            let job = start_one(&mut scheduler, 0.0);
            assert_eq!(job.direction, direction);
            scheduler.finish(job.id, finding, 0.0);
        }
        scheduler.advance(0.0);
        assert_eq!(only_report(&scheduler).headline(), headline);
    }
}

#[test]
fn cancelling_ends_everything_and_claims_nothing_for_an_unchecked_direction() {
    let mut scheduler = scheduler(2, 1, Options { bidirectional: true, ..Options::default() });
    let job = start_one(&mut scheduler, 0.0);
    scheduler.progress(job.id, bound(3), 1.0);
    assert_eq!(
        scheduler.cancel(2.0),
        [Command::Stop(job.id), Command::Finished(0), Command::Finished(1)]
    );
    assert!(
        scheduler
            .report()
            .unwrap()
            .functions
            .iter()
            .all(|function| function.reason == Some(Reason::Cancelled))
    );
}

//! A whole check on the calling thread.

use crate::host::{Capacity, Command, Plan, Scheduler, prepare};
use crate::report::{Diagnostic, Report};
use crate::request::{Request, SolverChoice};
use lockstep_term::{Budget, Solver};

/// Checks each function in turn with `solver`, whatever `options.solver` says. `clock` gives milliseconds.
///
/// ```
/// use lockstep_check::{BuiltinSolver, Input, Request, Verdict, verify};
///
/// let text = "define i8 @src(i8 %x) {\n  ret i8 %x\n}\ndefine i16 @tgt(i16 %x) {\n  ret i16 %x\n}";
/// let request = Request { source: Input::new("widen.ll", text), ..Request::default() };
/// let start = std::time::Instant::now();
/// let report = verify(&request, &mut BuiltinSolver::default(), &|| start.elapsed().as_secs_f64() * 1000.0);
/// assert_eq!(report.verdict, Verdict::Error);
/// assert_eq!(report.headline(), "Error: the signatures differ");
/// ```
pub fn verify(request: &Request, solver: &mut dyn Solver, clock: &dyn Fn() -> f64) -> Report {
    let prepared = prepare(request);
    let mut plan: Plan = prepared.plan().clone();
    plan.options.solver = SolverChoice::Builtin;
    let mut scheduler = Scheduler::new(plan, Capacity { cores: 1, z3: 0, head_start_millis: 0.0 });
    let budget = Budget::new(clock, f64::INFINITY, &|| false);
    while !scheduler.is_done() {
        for command in scheduler.advance(clock()) {
            let Command::Start(job) = command else { continue };
            let finding = prepared.run(&job, solver, &budget, &mut |event| {
                scheduler.progress(job.id, event, clock())
            });
            scheduler.finish(job.id, finding, clock());
        }
    }
    let mut report = scheduler
        .report()
        .unwrap_or_else(|| Report::from_error(Diagnostic::new("", "internal error")));
    for (index, function) in report.functions.iter_mut().enumerate() {
        prepared.follow_up(index, function, solver, &budget);
    }
    for name in report.functions.iter_mut().filter_map(|function| function.solver.as_mut()) {
        solver.name().clone_into(name);
    }
    report
}

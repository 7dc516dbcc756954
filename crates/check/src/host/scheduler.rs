//! Decides which jobs run when. It does nothing itself: the host feeds it events and the time, and obeys its commands.

use super::conclude::function_report;
use super::plan::Plan;
use super::race::{Outcome, Race};
use crate::finding::Finding;
use crate::job::{Direction, Job, JobId, Progress, Strategy};
use crate::report::{FunctionReport, Reason, Report, Verdict};
use crate::request::{Relation, SolverChoice};
use std::collections::BTreeMap;

/// How long past its limit a job may take to hand in what it has, before it is stopped.
const GRACE_MILLIS: f64 = 200.0;
/// After this long, or a quarter of the limit, a second strategy starts even if it has to share a core.
const PATIENCE_MILLIS: f64 = 1000.0;

/// What the host can run.
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    /// Jobs at once. A second strategy that is overdue runs beyond this, so there can be `cores + z3` jobs.
    pub cores: usize,
    /// Z3 jobs at once.
    pub z3: usize,
    /// How long the built-in solver works alone.
    pub head_start_millis: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Start(Job),
    /// End this job now. Whatever it still sends is ignored.
    Stop(JobId),
    /// The function with this index has its result: see [`Scheduler::function`].
    Finished(usize),
}

/// Call [`advance`](Self::advance) at the start, after each event and at [`wake_at`](Self::wake_at), until
/// [`is_done`](Self::is_done). Times are milliseconds on any one clock.
#[derive(Debug)]
pub struct Scheduler {
    plan: Plan,
    capacity: Capacity,
    strategies: Vec<Strategy>,
    /// Functions from this index on have not been looked at.
    fresh: usize,
    open: BTreeMap<usize, OpenFunction>,
    reports: Vec<Option<FunctionReport>>,
    next_id: u32,
    now: f64,
}

#[derive(Debug)]
struct OpenFunction {
    race: Race,
    jobs: Vec<RunningJob>,
    /// The forward direction's result and time, once the race is about the reverse.
    forward: Option<(Outcome, f64)>,
}

#[derive(Debug)]
struct RunningJob {
    id: JobId,
    strategy: Strategy,
    begun: bool,
}

impl OpenFunction {
    fn is_at_work(&self) -> bool {
        self.jobs.iter().any(|job| job.begun)
    }

    fn patience_millis(&self) -> f64 {
        PATIENCE_MILLIS.min(self.race.limit_millis / 4.0)
    }
}

impl Scheduler {
    pub fn new(plan: Plan, capacity: Capacity) -> Self {
        let mut strategies = match (plan.options.solver, plan.relation) {
            (SolverChoice::Race, Relation::Equivalence) => {
                vec![Strategy::Builtin, Strategy::Z3, Strategy::Spacer]
            }
            (SolverChoice::Spacer, Relation::Equivalence) => vec![Strategy::Spacer],
            (SolverChoice::Eldarica, Relation::Equivalence) => vec![Strategy::Eldarica],
            (SolverChoice::Race | SolverChoice::Dynamic, _) => {
                vec![Strategy::Builtin, Strategy::Z3]
            }
            (SolverChoice::Builtin | SolverChoice::Eldarica, _) => vec![Strategy::Builtin],
            (SolverChoice::Z3 | SolverChoice::Spacer, _) => vec![Strategy::Z3],
        };
        strategies.retain(|strategy| capacity.z3 > 0 || !strategy.needs_z3());
        let capacity = Capacity { cores: capacity.cores.max(1), ..capacity };
        let reports = vec![None; plan.functions.len()];
        Self {
            plan,
            capacity,
            strategies,
            fresh: 0,
            open: BTreeMap::new(),
            reports,
            next_id: 0,
            now: 0.0,
        }
    }

    /// Lets Eldarica join a race about equivalence, for a host that has it.
    pub fn add_eldarica(&mut self) {
        if self.plan.options.solver == SolverChoice::Race
            && self.plan.relation == Relation::Equivalence
        {
            self.strategies.push(Strategy::Eldarica);
        }
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn progress(&mut self, id: JobId, progress: Progress, now: f64) {
        self.set_time(now);
        if let Some((function, position)) = self.find(id) {
            function.jobs[position].begun = true;
            function.race.note(function.jobs[position].strategy, progress);
        }
    }

    /// A job has ended. For a worker that died pass [`Finding::internal_error`], and for a solver that could not start
    /// an `unknown` with [`Reason::SolverUnavailable`], after which no other function waits for that solver.
    pub fn finish(&mut self, id: JobId, finding: Finding, now: f64) {
        self.set_time(now);
        let Some((function, position)) = self.find(id) else { return };
        let strategy = function.jobs.remove(position).strategy;
        let unavailable = finding.reason == Some(Reason::SolverUnavailable);
        function.race.conclude(strategy, finding);
        if unavailable && self.strategies.len() > 1 {
            self.strategies.retain(|&other| other != strategy);
            self.open
                .values_mut()
                .for_each(|function| function.race.waiting.retain(|&other| other != strategy));
        }
    }

    /// What the host must do now, in order.
    pub fn advance(&mut self, now: f64) -> Vec<Command> {
        self.set_time(now);
        let mut commands = Vec::new();
        for index in self.open.keys().copied().collect::<Vec<_>>() {
            self.close_if_over(index, &mut commands);
        }
        self.start_waiting(&mut commands, |function| {
            function.race.spent_millis == 0.0 && function.jobs.is_empty()
        });
        while self.fresh < self.reports.len() && self.has_room_for_fresh() {
            self.open_fresh(&mut commands);
        }
        let head_start = self.capacity.head_start_millis;
        self.start_waiting(&mut commands, |function| function.jobs.is_empty());
        self.start_waiting(&mut commands, |function| function.race.spent_millis >= head_start);
        commands
    }

    /// When `advance` must next be called if no event comes first.
    pub fn wake_at(&self) -> Option<f64> {
        let at_work = self.open.values().filter(|function| function.is_at_work());
        let waits = at_work.flat_map(|function| {
            let race = &function.race;
            let starts = [self.capacity.head_start_millis, function.patience_millis()];
            let starts = starts
                .into_iter()
                .filter(|&start| !race.waiting.is_empty() && start > race.spent_millis);
            starts
                .chain([race.limit_millis + GRACE_MILLIS])
                .map(|moment| moment - race.spent_millis)
        });
        waits.min_by(f64::total_cmp).map(|wait| self.now + wait.max(0.0))
    }

    /// Stops everything. Each function keeps what has been shown so far.
    pub fn cancel(&mut self, now: f64) -> Vec<Command> {
        self.set_time(now);
        let cancelled = || Finding::unknown(Reason::Cancelled, "The check was cancelled.");
        let mut commands = Vec::new();
        while let Some(index) = self.open.keys().next().copied() {
            self.close(index, Some(cancelled()), &mut commands);
        }
        for index in std::mem::replace(&mut self.fresh, self.reports.len())..self.reports.len() {
            let finding = self.plan.functions[index].finding.clone().unwrap_or_else(cancelled);
            self.record(index, Outcome { finding, strategy: None }, None, 0.0, &mut commands);
        }
        commands
    }

    pub fn is_done(&self) -> bool {
        self.fresh == self.reports.len() && self.open.is_empty()
    }

    pub fn function(&self, index: usize) -> Option<&FunctionReport> {
        self.reports.get(index)?.as_ref()
    }

    /// The report, once every function has its result.
    pub fn report(&self) -> Option<Report> {
        let functions = self.reports.iter().cloned().collect::<Option<_>>()?;
        Some(Report::new(functions, self.plan.errors.clone(), self.plan.warnings.clone()))
    }

    fn set_time(&mut self, now: f64) {
        let elapsed = (now - self.now).max(0.0);
        self.now = now;
        for function in self.open.values_mut().filter(|function| function.is_at_work()) {
            function.race.spent_millis += elapsed;
        }
    }

    fn find(&mut self, id: JobId) -> Option<(&mut OpenFunction, usize)> {
        self.open.values_mut().find_map(|function| {
            let position = function.jobs.iter().position(|job| job.id == id)?;
            Some((function, position))
        })
    }

    fn jobs(&self) -> impl Iterator<Item = &RunningJob> {
        self.open.values().flat_map(|function| &function.jobs)
    }

    fn has_free_core(&self) -> bool {
        self.jobs().count() < self.capacity.cores
    }

    fn has_solver_for(&self, strategy: Strategy) -> bool {
        !strategy.needs_z3()
            || self.jobs().filter(|job| job.strategy.needs_z3()).count() < self.capacity.z3
    }

    /// A second strategy that shares its function with the first does not keep a fresh function waiting.
    fn has_room_for_fresh(&self) -> bool {
        let busy = self.open.values().filter(|function| !function.jobs.is_empty()).count();
        busy < self.capacity.cores
            && self.strategies.first().is_none_or(|&first| self.has_solver_for(first))
    }

    fn open_fresh(&mut self, commands: &mut Vec<Command>) {
        let index = self.fresh;
        self.fresh += 1;
        if let Some(finding) = self.plan.functions[index].finding.clone() {
            return self.record(index, Outcome { finding, strategy: None }, None, 0.0, commands);
        }
        let directions = if self.plan.options.bidirectional { 2.0 } else { 1.0 };
        let race = Race::new(
            Direction::Forward,
            &self.strategies,
            self.plan.options.time_limit_millis() / directions,
        );
        self.open.insert(index, OpenFunction { race, jobs: Vec::new(), forward: None });
        if self.strategies.is_empty() {
            self.close(index, None, commands)
        } else {
            self.start_next(index, commands)
        }
    }

    /// Starts the next strategy of each function that is `ready` while cores are free, and of any that is overdue.
    fn start_waiting(
        &mut self,
        commands: &mut Vec<Command>,
        ready: impl Fn(&OpenFunction) -> bool,
    ) {
        for index in self.open.keys().copied().collect::<Vec<_>>() {
            let function = &self.open[&index];
            let Some(&strategy) = function.race.waiting.first() else { continue };
            let overdue = !function.jobs.is_empty()
                && function.race.spent_millis >= function.patience_millis();
            let has_time = function.race.millis_left() > 0.0;
            if (overdue || (ready(function) && self.has_free_core()))
                && has_time
                && self.has_solver_for(strategy)
            {
                self.start_next(index, commands);
            }
        }
    }

    fn start_next(&mut self, index: usize, commands: &mut Vec<Command>) {
        let Some(OpenFunction { race, jobs, .. }) = self.open.get_mut(&index) else { return };
        let (id, strategy) = (JobId(self.next_id), race.waiting.remove(0));
        self.next_id += 1;
        jobs.push(RunningJob { id, strategy, begun: false });
        let (direction, millis, settled) =
            (race.direction, race.millis_left(), race.settled.clone());
        commands.push(Command::Start(Job {
            id,
            function: index,
            direction,
            strategy,
            millis,
            settled,
        }));
    }

    fn close_if_over(&mut self, index: usize, commands: &mut Vec<Command>) {
        let function = &self.open[&index];
        let race = &function.race;
        let allowance = if function.is_at_work() { GRACE_MILLIS } else { 0.0 };
        if race.is_decided() || (function.jobs.is_empty() && race.waiting.is_empty()) {
            self.close(index, None, commands);
        } else if race.millis_left() + allowance <= 0.0 {
            let detail =
                format!("No answer within {} s.", self.plan.options.time_limit_millis() / 1000.0);
            self.close(index, Some(Finding::unknown(Reason::Timeout, detail)), commands);
        }
    }

    /// Ends the function's race, and opens the one for the reverse direction if that is still to come.
    fn close(&mut self, index: usize, cut_short: Option<Finding>, commands: &mut Vec<Command>) {
        let Some(OpenFunction { race, jobs, forward }) = self.open.remove(&index) else { return };
        commands.extend(jobs.iter().map(|job| Command::Stop(job.id)));
        let (millis, forward_limit) = (race.spent_millis, race.limit_millis);
        let outcome = race.into_outcome(cut_short);
        match forward {
            Some((forward, earlier)) => {
                self.record(index, forward, Some(outcome), earlier + millis, commands)
            }
            None if self.plan.options.bidirectional
                && outcome.finding.verdict <= Verdict::Unknown =>
            {
                let limit = self.plan.options.time_limit_millis() - millis.min(forward_limit);
                let race = Race::new(Direction::Reverse, &self.strategies, limit);
                self.open.insert(
                    index,
                    OpenFunction { race, jobs: Vec::new(), forward: Some((outcome, millis)) },
                );
                if self.strategies.is_empty() {
                    self.close(index, None, commands);
                }
            }
            None => self.record(index, outcome, None, millis, commands),
        }
    }

    fn record(
        &mut self,
        index: usize,
        forward: Outcome,
        reverse: Option<Outcome>,
        millis: f64,
        out: &mut Vec<Command>,
    ) {
        self.reports[index] = Some(function_report(
            &self.plan,
            &self.plan.functions[index],
            forward,
            reverse,
            millis,
        ));
        out.push(Command::Finished(index));
    }
}

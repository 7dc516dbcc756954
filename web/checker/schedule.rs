//! The scheduler, with JSON in and out.

use lockstep_check::host::{self, Capacity, Finding, Job, JobId, Scheduler};
use lockstep_check::{FunctionReport, Reason};
use lockstep_web::json;
use serde::Serialize;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct Schedule(Scheduler);

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
enum Command<'a> {
    Start { job: Job },
    Stop { id: JobId },
    Finished { index: usize, report: Option<&'a FunctionReport> },
}

#[wasm_bindgen]
impl Schedule {
    #[wasm_bindgen(constructor)]
    pub fn new(
        plan: &str,
        cores: usize,
        z3: usize,
        head_start_millis: f64,
    ) -> Result<Self, JsError> {
        let capacity = Capacity { cores, z3, head_start_millis };
        Ok(Self(Scheduler::new(serde_json::from_str(plan)?, capacity)))
    }

    pub fn progress(&mut self, job: u32, progress: &str, now: f64) -> Result<(), JsError> {
        self.0.progress(JobId(job), serde_json::from_str(progress)?, now);
        Ok(())
    }

    pub fn finish(&mut self, job: u32, finding: &str, now: f64) {
        let finding = serde_json::from_str(finding)
            .unwrap_or_else(|error| Finding::internal_error(&error.to_string()));
        self.0.finish(JobId(job), finding, now);
    }

    /// The job's worker died, or never started.
    pub fn fail(&mut self, job: u32, failure: &str, message: &str, now: f64) {
        let finding = match failure {
            "out-of-memory" => {
                Finding::unknown(Reason::OutOfMemory, "The check needs more than 2 GiB of memory.")
            }
            "solver-unavailable" => {
                Finding::unknown(Reason::SolverUnavailable, format!("{message}."))
            }
            _ => Finding::internal_error(message),
        };
        self.0.finish(JobId(job), finding, now);
    }

    pub fn advance(&mut self, now: f64) -> String {
        let commands = self.0.advance(now);
        self.describe(commands)
    }

    pub fn cancel(&mut self, now: f64) -> String {
        let commands = self.0.cancel(now);
        self.describe(commands)
    }

    pub fn wake_at(&self) -> Option<f64> {
        self.0.wake_at()
    }

    pub fn report(&self) -> Option<String> {
        self.0.is_done().then(|| json(&self.0.report()))
    }

    fn describe(&self, commands: Vec<host::Command>) -> String {
        let describe = |command| match command {
            host::Command::Start(job) => Command::Start { job },
            host::Command::Stop(id) => Command::Stop { id },
            host::Command::Finished(index) => {
                Command::Finished { index, report: self.0.function(index) }
            }
        };
        json(&commands.into_iter().map(describe).collect::<Vec<_>>())
    }
}

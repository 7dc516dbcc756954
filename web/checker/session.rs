//! A parsed request, on which a worker performs tasks.

use crate::IS_FULL;
use js_sys::Function;
use lockstep_blast::BuiltinSolver;
use lockstep_check::host::{Finding, Job, Plan, Prepared, clang_errors};
use lockstep_check::{Diagnostic, FunctionReport, Request, Side};
use lockstep_remote::links::Link;
use lockstep_remote::{Error, Server, Submission};
use lockstep_term::{Budget, Solver, Transport, Unknown, Z3Solver};
use lockstep_web::{Answer, Http, Listing, Question, Task, json};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;
}

/// The message reaches the report as an internal error.
pub fn throw_on_panic() {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
}

/// The tasks that the small build has. Reading just these keeps the readers of the others out of it.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum FirstTask {
    Plan,
    Run(Job),
}

impl From<FirstTask> for Task {
    fn from(task: FirstTask) -> Task {
        match task {
            FirstTask::Plan => Task::Plan,
            FirstTask::Run(job) => Task::Run(job),
        }
    }
}

#[wasm_bindgen]
pub struct Session {
    request: Request,
    prepared: Prepared<IS_FULL>,
}

#[wasm_bindgen]
impl Session {
    #[wasm_bindgen(constructor)]
    pub fn new(request: &str) -> Result<Self, JsError> {
        let malformed = |why: String| JsError::new(&format!("malformed request: {why}"));
        // A misspelt option would otherwise be dropped, and the verdict be about another question.
        let mut unknown = None;
        let mut reader = serde_json::Deserializer::from_str(request);
        let request =
            serde_ignored::deserialize(&mut reader, |path| unknown = Some(path.to_string()))
                .map_err(|error| malformed(error.to_string()))?;
        if let Some(path) = unknown {
            return Err(malformed(format!("there is no `{path}`")));
        }
        Ok(Self { prepared: Prepared::new(&request), request })
    }

    /// `z3` is given in the worker that has one, which gets only the jobs that need it.
    pub fn perform(
        &self,
        task: &str,
        progress: &Function,
        z3: Option<Function>,
    ) -> Result<String, JsError> {
        let budget = Budget::new(&now, f64::INFINITY, &|| false);
        let task = if IS_FULL {
            serde_json::from_str(task)?
        } else {
            serde_json::from_str::<FirstTask>(task)?.into()
        };
        Ok(match task {
            Task::Plan => json(self.prepared.plan()),
            Task::Run(job) => json(&self.run(&job, &budget, progress, z3)),
            _ if !IS_FULL => unreachable!("no first task"),
            Task::Refused(outputs) => json(&self.refusal(outputs)),
            Task::Rerun { function, direction, witness, arguments } => {
                let rerun = self.prepared.rerun(function, direction, &witness, &arguments);
                json(&rerun.map_err(|error| error.message))
            }
            Task::FollowUp { function, mut report } => {
                let solver = &mut BuiltinSolver::default();
                self.prepared.follow_up(function, &mut report, solver, &budget);
                json(&Answer::Ok(report))
            }
            Task::Scripts { function } => json(&listings(self.prepared.scripts(function, &budget))),
            Task::Printed { function } => {
                let named =
                    |texts| ["Source", "Target"].map(String::from).into_iter().zip(texts).collect();
                json(&listings(self.prepared.printed(function).map(named)))
            }
            Task::Alive2Url { function, server } => json(&with_server(&server, |server| {
                Link::of_request(&self.request, function.as_deref())?.open_url(server)
            })),
            Task::Submit { question, server } => json(&with_server(&server, |server| {
                Ok(Http::from(self.submission(&question)?.request(server)))
            })),
            Task::ReadReply { question, server, status, body } => {
                json(&with_server(&server, |server| {
                    self.read_reply(question, server, status, &body)
                }))
            }
        })
    }

    fn refusal(&self, outputs: [Option<String>; 2]) -> Plan {
        let inputs =
            [(&self.request.source, Side::Source), (self.request.target_input(), Side::Target)];
        let mut errors = Vec::new();
        for ((input, side), output) in inputs.into_iter().zip(outputs) {
            let Some(output) = output else { continue };
            let found = clang_errors(input, side, &output);
            if found.is_empty() {
                let said = output.lines().next().unwrap_or_default();
                errors.push(Diagnostic::new(&input.name, format!("clang failed: {said}")));
            }
            errors.extend(found);
        }
        Plan { errors, ..Plan::default() }
    }

    fn run(
        &self,
        job: &Job,
        budget: &Budget,
        progress: &Function,
        z3: Option<Function>,
    ) -> Finding {
        let mut solver: Box<dyn Solver> = match z3 {
            Some(z3) if IS_FULL => Box::new(Z3Solver::new(WasmZ3(z3))),
            _ => Box::new(BuiltinSolver::default()),
        };
        let mut tell = |event| drop(progress.call1(&JsValue::NULL, &json(&event).into()));
        self.prepared.run(job, &mut *solver, budget, &mut tell)
    }

    fn submission(&self, question: &Question) -> Result<Submission, Error> {
        match question {
            Question::Pair(report) => Submission::new(&self.request, report),
            Question::Passes { function, passes } => {
                Submission::with_passes(&self.request, function, passes)
            }
        }
    }

    fn read_reply(
        &self,
        question: Question,
        server: &Server,
        status: u16,
        body: &str,
    ) -> Result<FunctionReport, Error> {
        let submission = self.submission(&question)?;
        let answer = submission.read_reply(server, status, body)?;
        let mut report = match question {
            Question::Pair(report) => *report,
            Question::Passes { function, .. } => {
                FunctionReport { function, ..FunctionReport::default() }
            }
        };
        submission.merge(&mut report, answer);
        Ok(report)
    }
}

fn with_server<T>(address: &str, work: impl FnOnce(&Server) -> Result<T, Error>) -> Answer<T> {
    Server::parse(address).and_then(|server| work(&server)).map_err(|error| error.to_string())
}

fn listings(texts: Result<Vec<(String, String)>, Finding>) -> Answer<Vec<Listing>> {
    let texts = texts.map_err(|finding| finding.detail)?;
    Ok(texts.into_iter().map(|(name, text)| Listing { name, text }).collect())
}

/// Z3 cannot always keep time without a thread, so the scheduler enforces the budget, by ending the worker.
struct WasmZ3(Function);

impl Transport for WasmZ3 {
    fn run(&mut self, script: &str, budget: &Budget) -> Result<String, Unknown> {
        match self.0.call2(&JsValue::NULL, &script.into(), &budget.remaining_millis().into()) {
            // What Z3 prints after an interruption is not to be trusted.
            Ok(output) => budget.check().map(|()| output.as_string().unwrap_or_default()),
            // Z3 has aborted and cannot be used again, so the worker must fail and be replaced.
            Err(error) => wasm_bindgen::throw_val(error),
        }
    }
}

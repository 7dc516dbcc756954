//! What the tools do.

use super::inputs::{Detail, GetLink, Local, Subject, Verify};
use super::progress::Event;
use crate::args::Backend;
use crate::check::{Checker, Listener, Outcome, Task, refuse_untrusted};
use crate::commands::links::{fetch, publish};
use crate::output::explanation;
use crate::{Result, clang, failure, input};
use lockstep_check::{Counterexample, FunctionReport, Input, Language, Options, Request};
use rmcp::model::{JsonObject, Tool};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use tokio::sync::mpsc::UnboundedSender;

#[derive(Clone)]
pub struct Tools {
    pub checker: Checker,
    pub client: Client,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Client {
    /// It started this process, so it may name files and programs.
    Stdio,
    Http,
}

#[derive(Serialize, schemars::JsonSchema)]
pub struct Verified {
    #[serde(flatten)]
    outcome: Outcome,
    backend: Backend,
    tgt_source: TargetSource,
    /// With `include_tgt`.
    #[serde(skip_serializing_if = "Option::is_none")]
    tgt: Option<String>,
}

#[derive(Serialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum TargetSource {
    Given,
    Opt,
    Upstream,
}

impl Tools {
    pub fn call(
        mut self,
        tool: &Tool,
        arguments: JsonObject,
        progress: UnboundedSender<Event>,
    ) -> Result<Value> {
        let details = |detail: &Detail| Details {
            most_lines: detail.most_lines(),
            texts: Mutex::default(),
            progress: progress.clone(),
        };
        match &*tool.name {
            "verify" => {
                let inputs: Verify = read(tool, arguments)?;
                Ok(json!(self.verify(&inputs, &details(&inputs.subject.detail))?))
            }
            "create_link" => {
                let subject: Subject = read(tool, arguments)?;
                let (task, details) = (self.set_up(&subject, None)?, details(&subject.detail));
                let mut published = publish(&self.checker, task, &details)?;
                details.put_into(&mut published.outcome);
                Ok(json!(published))
            }
            _ => {
                let inputs: GetLink = read(tool, arguments)?;
                let (mut fetched, task) = fetch(&self.checker, &inputs.link)?;
                if inputs.verify {
                    let details = details(&inputs.detail);
                    let outcome = self.checker.check(&mut task?, &details);
                    details.put_into(fetched.outcome.insert(outcome));
                }
                Ok(json!(fetched))
            }
        }
    }

    fn verify(&mut self, inputs: &Verify, details: &Details) -> Result<Verified> {
        if inputs.each_pass && inputs.subject.passes.is_none() {
            return Err(failure("`each_pass` needs `passes`"));
        }
        let mut task = Task {
            each_pass: inputs.each_pass,
            obeys_run_lines: inputs.subject.local.src_file.is_some(),
            ..self.set_up(&inputs.subject, inputs.language)?
        };
        let mut outcome = self.checker.check(&mut task, details);
        details.put_into(&mut outcome);
        let (backend, tgt_source) = match task.passes {
            Some(_) if self.checker.runs_passes_upstream() => {
                (Backend::Web, TargetSource::Upstream)
            }
            None if outcome.opt.is_none() => (self.checker.backend(), TargetSource::Given),
            _ => (self.checker.backend(), TargetSource::Opt),
        };
        let tgt = task.request.target.filter(|_| inputs.include_tgt).map(|target| target.text);
        Ok(Verified { outcome, backend, tgt_source, tgt })
    }

    /// Gives the checker the call's choice of backend and opt, and reads its texts.
    fn set_up(&mut self, subject: &Subject, language: Option<Language>) -> Result<Task> {
        if self.client == Client::Http {
            refuse_over_http(subject, language)?;
        }
        let (checker, Local { src_file, tgt_file, opt_args }) = (&mut self.checker, &subject.local);
        checker.chosen_backend = subject.backend.or(checker.chosen_backend);
        checker.opt = subject.opt.clone().map(crate::args::from_home).or(checker.opt.take());
        checker.opt_arguments.extend_from_slice(opt_args);
        let options = subject.options();
        let source = self.text("src", &subject.src, src_file, &options)?;
        let source = source.ok_or_else(|| failure("give `src` or `src_file`"))?;
        let target = self.text("tgt", &subject.tgt, tgt_file, &options)?;
        if target.is_some() && subject.passes.is_some() {
            return Err(failure("give a target or `passes`, not both"));
        }
        if subject.checks && (target.is_some() || subject.passes.is_some()) {
            return Err(failure("`checks` makes the target, so give no other"));
        }
        let is_c = src_file.as_deref().is_some_and(clang::is_c);
        let language = language.unwrap_or(if is_c { Language::C } else { Language::Llvm });
        let request = Request { language, source, target, options };
        Ok(Task { request, passes: subject.passes.clone(), ..Task::default() })
    }

    fn text(
        &self,
        name: &str,
        text: &Option<String>,
        path: &Option<PathBuf>,
        options: &Options,
    ) -> Result<Option<Input>> {
        match (text, path.clone().map(crate::args::from_home)) {
            (Some(_), Some(_)) => Err(failure(format!("give `{name}` or `{name}_file`, not both"))),
            (Some(text), None) => Ok(Some(Input::new(name, text))),
            // Reading a pipe or a device could swallow the protocol's own stream.
            (None, Some(path)) if path == Path::new("-") || !path.is_file() => {
                Err(failure(format!("there is no file {}", path.display())))
            }
            (None, Some(path)) => input::read(&path, &self.checker, options).map(Some),
            (None, None) => Ok(None),
        }
    }
}

fn read<T: DeserializeOwned>(tool: &Tool, mut arguments: JsonObject) -> Result<T> {
    // Clients of alive2-mcp may send an empty string for an input that they leave out.
    arguments.retain(|_, value| !value.is_null() && value != "");
    let known = &tool.input_schema["properties"];
    if let Some(name) = arguments.keys().find(|name| known.get(name).is_none()) {
        return Err(failure(format!("{} has no input named `{name}`", tool.name)));
    }
    serde_json::from_value(arguments.into()).map_err(|error| failure(format!("bad input: {error}")))
}

fn refuse_over_http(subject: &Subject, language: Option<Language>) -> Result<()> {
    if subject.local != Local::default() {
        Err(failure(
            "for HTTP clients this server reads no files and takes no flags for opt; send the text in `src` and `tgt`",
        ))
    } else if language == Some(Language::C) {
        Err(failure(
            "HTTP clients can send only LLVM IR, since `#include` would read the server's files",
        ))
    } else if subject.opt.as_ref().is_some_and(|opt| opt.as_os_str() != "upstream") {
        Err(failure("HTTP clients cannot choose programs; leave `opt` out to use the server's"))
    } else {
        subject.passes.as_deref().map_or(Ok(()), refuse_untrusted)
    }
}

/// Collects each function's explanation while the texts that it quotes are at hand.
struct Details {
    most_lines: usize,
    texts: Mutex<HashMap<Key, String>>,
    /// Nobody listens unless the client asked for progress.
    progress: UnboundedSender<Event>,
}

/// A function comes once for each RUN line, with another target, or for each step of a dump.
type Key = (String, Option<(String, u32)>, Option<String>);

fn key(function: &FunctionReport) -> Key {
    (
        function.function.clone(),
        function.target.as_ref().map(|it| (it.file.clone(), it.first_line)),
        function.pass.clone(),
    )
}

impl Listener for Details {
    fn planned(&self, functions: usize) {
        let _ = self.progress.send(Event::Planned(functions));
    }

    fn finished(&self, request: &Request, function: &FunctionReport) {
        let news = format!("@{}: {}", function.function, function.headline());
        let _ = self.progress.send(Event::Finished(news));
        let text = format!("{}\n{}", function.headline(), explanation(request, function));
        let mut lines = text.lines();
        let mut shown: Vec<String> = lines.by_ref().take(self.most_lines).map(Into::into).collect();
        shown.extend(
            Some(lines.count())
                .filter(|&more| more > 0)
                .map(|more| format!("... {more} more lines")),
        );
        self.texts
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(key(function), shown.join("\n"));
    }
}

impl Details {
    /// The runs are in `detail` as text, so their much longer data is left out of an agent's context.
    fn put_into(&self, outcome: &mut Outcome) {
        let mut texts = self.texts.lock().unwrap_or_else(PoisonError::into_inner);
        for function in &mut outcome.report.functions {
            function.detail =
                texts.remove(&key(function)).unwrap_or_else(|| function.detail.clone());
            function.counterexample = function.counterexample.take().map(
                |Counterexample { arguments, difference, cause, hints, .. }| Counterexample {
                    arguments,
                    difference,
                    cause,
                    hints,
                    ..Counterexample::default()
                },
            );
            if let Some(remote) = &mut function.remote {
                (remote.output, remote.counterexample) = (String::new(), None);
            }
        }
    }
}

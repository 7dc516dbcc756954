//! What the tools do.

use super::schema::FILES;
use crate::args::Backend;
use crate::check::{Checker, Listener, Task, refuse_untrusted};
use crate::commands::links::{fetch, publish};
use crate::output::explanation;
use crate::{Result, clang, failure, input};
use lockstep_check::{
    Counterexample, FunctionReport, Input, Language, Options, Relation, Report, Request,
    SolverChoice,
};
use rmcp::model::{JsonObject, Tool};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

const DEFAULT_DETAIL_LINES: usize = 40;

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

/// The inputs of all three tools. Each tool's schema says which of them it takes.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Inputs {
    language: Option<Language>,
    src: Option<String>,
    src_file: Option<String>,
    tgt: Option<String>,
    tgt_file: Option<String>,
    passes: Option<String>,
    opt: Option<String>,
    function: Option<String>,
    src_fn: Option<String>,
    tgt_fn: Option<String>,
    src_unroll: Option<u32>,
    tgt_unroll: Option<u32>,
    disable_undef_input: bool,
    disable_poison_input: bool,
    bidirectional: bool,
    require_proof: bool,
    relation: Option<Relation>,
    solver: SolverChoice,
    smt_timeout: Option<f64>,
    backend: Option<Backend>,
    max_detail_lines: Option<usize>,
    each_pass: bool,
    include_tgt: bool,
    link: Option<String>,
    verify: bool,
}

impl Tools {
    pub fn call(mut self, tool: &Tool, mut arguments: JsonObject) -> Result<Value> {
        // Clients of alive2-mcp may send an empty string for an input that they leave out.
        arguments.retain(|_, value| !value.is_null() && value != "");
        self.refuse_forbidden(tool, &arguments)?;
        let inputs: Inputs = serde_json::from_value(arguments.into())
            .map_err(|error| failure(format!("bad input: {error}")))?;
        self.checker.backend = inputs.backend.unwrap_or(self.checker.backend);
        self.checker.opt = inputs.opt.as_ref().map(Into::into).or(self.checker.opt);
        let details = Details {
            most_lines: inputs.max_detail_lines.unwrap_or(DEFAULT_DETAIL_LINES),
            texts: Mutex::default(),
        };
        match &*tool.name {
            "verify" => self.verify(&inputs, &details),
            "create_link" => {
                let mut published = publish(&self.checker, self.task(&inputs)?, &details)?;
                details.put_into(&mut published.report);
                Ok(json!(published))
            }
            _ => {
                let (mut fetched, task) = fetch(
                    &self.checker,
                    inputs.link.as_deref().ok_or_else(|| failure("give `link`"))?,
                )?;
                if inputs.verify {
                    details
                        .put_into(fetched.report.insert(self.checker.check(&mut task?, &details)));
                }
                Ok(json!(fetched))
            }
        }
    }

    fn refuse_forbidden(&self, tool: &Tool, arguments: &JsonObject) -> Result<()> {
        if let Some(name) =
            arguments.keys().find(|name| tool.input_schema["properties"].get(name).is_none())
        {
            return Err(failure(format!("{} has no input named `{name}`", tool.name)));
        }
        if self.client == Client::Stdio {
            Ok(())
        } else if FILES.iter().any(|(name, ..)| arguments.contains_key(*name)) {
            Err(failure(
                "this server reads no files for HTTP clients; send the text in `src` and `tgt`",
            ))
        } else if arguments.get("language").is_some_and(|language| language != "llvm") {
            Err(failure(
                "HTTP clients can send only LLVM IR, since `#include` would read the server's files",
            ))
        } else if arguments.get("opt").is_some_and(|opt| opt != "upstream") {
            Err(failure("HTTP clients cannot choose programs; leave `opt` out to use the server's"))
        } else {
            arguments.get("passes").and_then(Value::as_str).map_or(Ok(()), refuse_untrusted)
        }
    }

    fn verify(&self, inputs: &Inputs, details: &Details) -> Result<Value> {
        let mut task = self.task(inputs)?;
        let mut report = self.checker.check(&mut task, details);
        details.put_into(&mut report);
        let upstream = task.passes.is_some() && self.checker.runs_passes_upstream();
        let mut result = json!(report);
        result["backend"] = json!(if upstream { Backend::Web } else { self.checker.backend });
        result["tgt_source"] = json!(match task.passes {
            None => "given",
            Some(_) if upstream => "upstream",
            Some(_) => "opt",
        });
        if let Some(target) = task.request.target.filter(|_| inputs.include_tgt) {
            result["tgt"] = target.text.into();
        }
        Ok(result)
    }

    fn task(&self, inputs: &Inputs) -> Result<Task> {
        let source = self
            .text("src", &inputs.src, &inputs.src_file)?
            .ok_or_else(|| failure("give `src` or `src_file`"))?;
        let target = self.text("tgt", &inputs.tgt, &inputs.tgt_file)?;
        if target.is_some() && inputs.passes.is_some() {
            return Err(failure("give a target or `passes`, not both"));
        } else if inputs.each_pass && inputs.passes.is_none() {
            return Err(failure("`each_pass` needs `passes`"));
        }
        let options = Options {
            timeout: inputs.smt_timeout,
            functions: inputs.function.iter().cloned().collect(),
            solver: inputs.solver,
            relation: inputs.relation,
            bidirectional: inputs.bidirectional,
            require_proof: inputs.require_proof,
            src_unroll: inputs.src_unroll,
            tgt_unroll: inputs.tgt_unroll,
            disable_undef_input: inputs.disable_undef_input,
            disable_poison_input: inputs.disable_poison_input,
            src_fn: inputs.src_fn.clone(),
            tgt_fn: inputs.tgt_fn.clone(),
            ..Options::default()
        };
        let is_c = inputs.src_file.as_ref().is_some_and(|path| clang::is_c(Path::new(path)));
        let language = inputs.language.unwrap_or(if is_c { Language::C } else { Language::Llvm });
        let request = Request { language, source, target, options };
        Ok(Task {
            request,
            passes: inputs.passes.clone(),
            each_pass: inputs.each_pass,
            ..Task::default()
        })
    }

    fn text(
        &self,
        name: &str,
        text: &Option<String>,
        path: &Option<String>,
    ) -> Result<Option<Input>> {
        match (text, path.as_deref()) {
            (Some(_), Some(_)) => Err(failure(format!("give `{name}` or `{name}_file`, not both"))),
            (Some(text), None) => Ok(Some(Input::new(name, text))),
            // Reading a pipe or a device could swallow the protocol's own stream.
            (None, Some(path)) if path == "-" || !Path::new(path).is_file() => {
                Err(failure(format!("there is no file {path}")))
            }
            (None, Some(path)) => input::read(Path::new(path), &self.checker).map(Some),
            (None, None) => Ok(None),
        }
    }
}

/// Collects each function's explanation while the texts that it quotes are at hand.
struct Details {
    most_lines: usize,
    texts: Mutex<HashMap<String, String>>,
}

impl Listener for Details {
    fn finished(&self, request: &Request, function: &FunctionReport) {
        let text = format!("{}\n{}", function.headline(), explanation(request, function));
        let mut lines = text.lines();
        let mut shown: Vec<String> =
            lines.by_ref().take(self.most_lines.max(1)).map(Into::into).collect();
        shown.extend(
            Some(lines.count())
                .filter(|&more| more > 0)
                .map(|more| format!("... {more} more lines")),
        );
        self.texts
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(function.function.clone(), shown.join("\n"));
    }
}

impl Details {
    /// The runs are in `detail` as text, so their much longer data is left out of an agent's context.
    fn put_into(&self, report: &mut Report) {
        let mut texts = self.texts.lock().unwrap_or_else(PoisonError::into_inner);
        for function in &mut report.functions {
            function.detail =
                texts.remove(&function.function).unwrap_or_else(|| function.detail.clone());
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

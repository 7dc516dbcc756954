//! `--each-pass`: checks every step of a pipeline against the step before.

use super::{Checker, Deaf, Listener, Task, passes, pipeline, report};
use crate::{Result, failure};
use lockstep_check::host::prepare;
use lockstep_check::{Diagnostic, FunctionReport, Options, Report, Request, Verdict};
use std::collections::HashMap;
use std::process::Command;
use std::sync::Arc;

/// The worst that any step so far has done to a function, and that step's texts.
type Worst = Option<(FunctionReport, Arc<Request>)>;

impl Checker {
    pub(super) fn check_each_pass(
        &self,
        task: &Task,
        passes: &str,
        listener: &dyn Listener,
    ) -> Result<Report> {
        if self.runs_passes_upstream() {
            return Err(failure(
                "--each-pass needs an opt on this machine, as the site does not return a pass's output",
            ));
        }
        let opt = self.find_opt()?;
        let mut pipeline = pipeline::for_opt(passes);
        if pipeline::has_alias(&pipeline) {
            let arguments =
                ["-disable-output", "-print-pipeline-passes", &format!("-passes={pipeline}")];
            pipeline = String::from_utf8_lossy(
                &self.run_llvm_tool(Command::new(&opt).args(arguments), &[])?,
            )
            .into_owned();
        }
        let steps = pipeline::steps(&pipeline);
        if steps.is_empty() {
            return Err(failure(format!("the pipeline `{passes}` has no pass to check")));
        }
        let plan = passes::unchanged(task).plan().clone();
        let mut errors = plan.errors;
        listener.diagnosed(&task.request, &errors, &[]);
        listener.planned(plan.functions.len());
        let mut worst: HashMap<&str, Worst> =
            plan.functions.iter().map(|pair| (pair.source.function.as_str(), None)).collect();
        let is_broken = |worst: &Worst| {
            worst.as_ref().is_some_and(|(function, _)| function.verdict == Verdict::Incorrect)
        };
        let mut current = task.request.source.clone();
        for (index, step) in steps.iter().enumerate() {
            if self.is_cancelled() || worst.values().all(is_broken) {
                break;
            }
            let name =
                format!("{} after {} (pass {})", task.request.source.name, step.name, index + 1);
            let (source, target) = match self.run_passes(&opt, &current, &step.pipeline, name) {
                Ok((source, target)) if source.text != target.text || index == 0 => {
                    (source, target)
                }
                Ok(_) => continue,
                Err(mut failure) => {
                    failure.message = format!("in {}: {}", step.name, failure.message);
                    listener.diagnosed(&task.request, std::slice::from_ref(&failure), &[]);
                    errors.push(failure);
                    break;
                }
            };
            current = target.clone();
            // A pass may delete a function that the user chose, so the choice is applied to the plan.
            let options = Options { functions: Vec::new(), ..task.request.options.clone() };
            let request =
                Arc::new(Request { source, target: Some(target), options, ..Request::default() });
            let mut prepared = prepare(&request);
            prepared.retain_functions(|_, pair| {
                worst.get(pair.source.function.as_str()).is_some_and(|worst| !is_broken(worst))
            });
            let mut faults = prepared.plan().errors.clone();
            let (functions, failure) =
                self.check_prepared(&Arc::new(prepared), &request, None, &Deaf)?;
            for function in functions {
                let Some(worst) = worst.get_mut(function.function.as_str()) else { continue };
                let (function, _) =
                    worst.insert(combine(worst.clone(), function, &step.name, &request));
                if function.verdict == Verdict::Incorrect {
                    listener.finished(&request, function);
                }
            }
            faults.extend(failure);
            if !faults.is_empty() {
                listener.diagnosed(&request, &faults, &[]);
                errors.extend(faults);
                break;
            }
        }
        // What was correct for the passes that ran is not thereby correct for the pipeline.
        let complete = errors.is_empty() && !self.is_cancelled();
        let unchecked = plan
            .functions
            .iter()
            .filter(|pair| complete && matches!(worst.get(&*pair.source.function), Some(None)));
        let message = |name| format!("the first pass removed @{name}, so it was not checked");
        let warnings: Vec<_> = unchecked
            .map(|pair| Diagnostic::new(&pair.source.file, message(&pair.source.function)))
            .collect();
        listener.diagnosed(&task.request, &[], &warnings);
        let results =
            plan.functions.iter().filter_map(|pair| worst.remove(pair.source.function.as_str())?);
        let results: Vec<_> = results
            .filter(|(function, _)| complete || function.verdict != Verdict::Correct)
            .collect();
        for (function, request) in
            results.iter().filter(|(function, _)| function.verdict != Verdict::Incorrect)
        {
            listener.finished(request, function);
        }
        Ok(report(results.into_iter().map(|(function, _)| function).collect(), errors, warnings))
    }
}

/// The first of the worst verdicts. A correct function keeps the smallest bound and every assumption.
fn combine(
    earlier: Worst,
    mut function: FunctionReport,
    pass: &str,
    request: &Arc<Request>,
) -> (FunctionReport, Arc<Request>) {
    if function.verdict != Verdict::Correct {
        function.pass = Some(pass.into());
    }
    let latest = (function, request.clone());
    let Some(earlier) = earlier else { return latest };
    let badness =
        |function: &FunctionReport| (function.verdict, function.bound.map(std::cmp::Reverse));
    let ((mut worst, request), (other, _)) = if badness(&latest.0) > badness(&earlier.0) {
        (latest, earlier)
    } else {
        (earlier, latest)
    };
    worst.millis += other.millis;
    if worst.verdict == Verdict::Correct {
        for (kept, more) in
            [(&mut worst.assumptions, other.assumptions), (&mut worst.warnings, other.warnings)]
        {
            kept.extend(more.into_iter().filter(|line| !kept.contains(line)).collect::<Vec<_>>());
        }
    }
    (worst, request)
}

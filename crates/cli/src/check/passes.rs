//! Checks what `opt` makes of a source: with `--passes`, or as the file's own RUN lines say.

use super::opt::{Opt, Recipe};
use super::run_lines::RunLine;
use super::{Checker, Listener, Origin, Outcome, Task};
use crate::args::Backend;
use crate::{Result, failure};
use lockstep_check::host::prepare;
use lockstep_check::{Diagnostic, Request};
use std::path::Path;

impl Checker {
    pub fn runs_passes_upstream(&self) -> bool {
        self.opt.as_deref() == Some(Path::new("upstream"))
    }

    /// Gives the task's request the target that its passes make, unless they are to run on the site.
    pub fn make_target(&self, task: &mut Task) -> Result<()> {
        if let Some(passes) = task.passes.as_ref().filter(|_| !self.runs_passes_upstream()) {
            let opt = Opt::find(self, &task.request.options)?;
            task.request = opt.apply(&task.request.source, &Recipe::of_passes(passes))?;
        }
        Ok(())
    }

    pub(super) fn check_passes(
        &self,
        task: &mut Task,
        passes: &str,
        listener: &dyn Listener,
    ) -> Result<Outcome> {
        if self.runs_passes_upstream() {
            return self.check_upstream(task, passes, listener);
        }
        let (opt, recipe) = (Opt::find(self, &task.request.options)?, Recipe::of_passes(passes));
        let outcome = match task.each_pass {
            true => self.check_each_pass(task, &opt, &recipe, listener)?,
            false => self.check_recipe(task, &opt, &recipe, listener)?,
        };
        Ok(Outcome { opt: Some(opt.identify()), ..outcome })
    }

    fn check_upstream(
        &self,
        task: &Task,
        passes: &str,
        listener: &dyn Listener,
    ) -> Result<Outcome> {
        if matches!(self.chosen_backend, Some(Backend::Local | Backend::AliveTv)) {
            Err(failure(
                "--opt upstream sends the module to Alive2's site, but the chosen backend keeps everything on this machine; leave out one of the two",
            ))
        } else if task.each_pass {
            Err(failure(
                "--each-pass needs an opt on this machine, as the site does not return a pass's output",
            ))
        } else if !self.opt_arguments.is_empty() {
            Err(failure("--opt-arg needs an opt on this machine"))
        } else {
            self.compare(
                task,
                prepare(&against_itself(&task.request)),
                Origin::Site(passes),
                listener,
            )
        }
    }

    pub(super) fn check_run_lines(
        &self,
        task: &mut Task,
        lines: Vec<RunLine>,
        listener: &dyn Listener,
    ) -> Result<Outcome> {
        if self.runs_passes_upstream() {
            return Err(failure("RUN lines need an opt on this machine; or use --checks"));
        }
        let (mut recipes, mut errors, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        let file = &task.request.source.name;
        for RunLine { line, recipe } in lines {
            let at = |message| Diagnostic {
                line: Some(line),
                column: Some(1),
                ..Diagnostic::new(file, message)
            };
            match recipe {
                Ok(recipe)
                    if recipes.iter().any(|(_, it): &(_, Recipe)| it.runs == recipe.runs) => {}
                Ok(recipe) => recipes.push((line, recipe)),
                Err(obstacle) if obstacle.is_refusal() => errors.push(at(obstacle.to_string())),
                Err(obstacle) => warnings.push(at(obstacle.to_string())),
            }
        }
        if recipes.is_empty() && errors.is_empty() {
            let message = "no RUN line can be run; give --passes, or use --checks";
            errors.push(Diagnostic::new(file, message));
        }
        listener.diagnosed(&task.request, &errors, &warnings);
        let mut parts = vec![Outcome::of_diagnostics(errors, warnings)];
        let opt = Opt::find(self, &task.request.options).map_err(|_| {
            failure("RUN lines need opt, and there is none on PATH; name one with --opt, or take the target from the CHECK lines with --checks")
        })?;
        let original = task.clone();
        for (line, recipe) in &recipes {
            if self.is_cancelled() {
                break;
            }
            let smt2 = original.smt2.as_ref().map(|it| it.join(format!("line-{line}")));
            *task = Task { smt2, ..original.clone() };
            let part = self.check_recipe(task, &opt, recipe, listener);
            parts.push(part.unwrap_or_else(|failure| {
                let message = format!("RUN line {line}: {}", failure.message);
                super::failed(Diagnostic { message, ..failure }, &task.request, listener)
            }));
        }
        Ok(Outcome { opt: (!recipes.is_empty()).then(|| opt.identify()), ..Outcome::join(parts) })
    }

    fn check_recipe(
        &self,
        task: &mut Task,
        opt: &Opt,
        recipe: &Recipe,
        listener: &dyn Listener,
    ) -> Result<Outcome> {
        let original = task.request.source.clone();
        task.request = opt.apply(&original, recipe)?;
        let untouched = opt.untouched(&original, task.request.target_input(), recipe);
        let origin = Origin::Opt { opt, recipe, untouched };
        let outcome = self.compare(task, prepare(&task.request), origin, listener)?;
        Ok(warn_if_idle(outcome, task, recipe, listener))
    }
}

/// A `correct` says nothing about a pass that did not fire.
pub(super) fn warn_if_idle(
    mut outcome: Outcome,
    task: &Task,
    recipe: &Recipe,
    listener: &dyn Listener,
) -> Outcome {
    if outcome.counts.unchanged == outcome.report.functions.len().max(1) {
        let source = &task.request.source;
        let optnone =
            lockstep_ir::items(&source.text).iter().flatten().any(|it| it.text == "optnone");
        let cause = if optnone { "; passes leave `optnone` functions alone" } else { "" };
        let message = format!("{} changed none of the functions checked{cause}", recipe.name);
        let warning = Diagnostic::new(&source.name, message);
        listener.diagnosed(&task.request, &[], std::slice::from_ref(&warning));
        outcome.report.warnings.push(warning);
    }
    outcome
}

/// The source paired with itself, which lists the functions that passes will be run on.
pub(super) fn against_itself(request: &Request) -> Request {
    Request { target: Some(request.source.clone()), ..request.clone() }
}

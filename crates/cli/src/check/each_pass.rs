//! `--each-pass`: checks every step of a pipeline against the step before.

use super::opt::{Link, Opt, Recipe};
use super::{Checker, Deaf, Listener, Origin, Outcome, Task, chain, passes};
use crate::{Result, failure};
use lockstep_check::host::{Prepared, prepare};
use lockstep_check::{Diagnostic, FunctionReport, Options, Report, Request, Verdict};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// The worst that any step so far has done to a function, and that step's texts.
type Worst = Option<(FunctionReport, Arc<Request>)>;

/// The functions that are followed through the pipeline.
struct Followed<'a> {
    task: &'a Task,
    /// In the order of their appearance, whichever shard has them.
    seen: Vec<String>,
    worst: HashMap<String, Worst>,
}

impl Followed<'_> {
    /// Takes on those of the plan's functions that are new, and says how many.
    fn admit(&mut self, prepared: &Prepared) -> usize {
        let before = self.worst.len();
        for name in prepared.plan().functions.iter().map(|pair| &pair.source.function) {
            if !self.seen.contains(name) {
                if self.task.shard.is_none_or(|shard| shard.holds(self.seen.len())) {
                    self.worst.insert(name.clone(), None);
                }
                self.seen.push(name.clone());
            }
        }
        self.worst.len() - before
    }

    fn is_open(&self, name: &str) -> bool {
        let is_broken =
            |(function, _): &(FunctionReport, _)| function.verdict == Verdict::Incorrect;
        self.worst.get(name).is_some_and(|worst| !worst.as_ref().is_some_and(is_broken))
    }
}

impl Checker {
    pub(super) fn check_each_pass(
        &self,
        task: &Task,
        opt: &Opt,
        recipe: &Recipe,
        listener: &dyn Listener,
    ) -> Result<Outcome> {
        if task.request.options.all_widths {
            return Err(failure("--all-widths checks one pair, so it cannot go with --each-pass"));
        }
        let steps = opt.steps(recipe)?;
        if steps.is_empty() {
            return Err(failure(format!("the pipeline `{}` has no pass to check", recipe.name)));
        }
        let source = &task.request.source;
        let start = prepare(&passes::against_itself(&task.request));
        let mut errors = start.plan().errors.clone();
        listener.diagnosed(&task.request, &errors, &[]);
        let mut followed = Followed { task, seen: Vec::new(), worst: HashMap::new() };
        listener.planned(followed.admit(&start));
        let follows_new = task.request.options.functions.is_empty();
        let mut untouched: Option<HashSet<String>> = None;
        let mut links = opt.links(source, recipe, &steps);
        while errors.is_empty()
            && !self.is_cancelled()
            && (follows_new || followed.seen.iter().any(|name| followed.is_open(name)))
        {
            let Link { pass, request } = match links.next() {
                Some(Ok(link)) => link,
                Some(Err(failure)) => {
                    errors.push(failure);
                    listener.diagnosed(&task.request, &errors, &[]);
                    break;
                }
                None => break,
            };
            // A pass may delete a function that the user chose, so the choice is applied to the plan.
            let options = Options { functions: Vec::new(), ..request.options.clone() };
            let request = Arc::new(Request { options, ..request });
            let mut prepared = prepare(&request);
            if follows_new && let new @ 1.. = followed.admit(&prepared) {
                listener.planned(new);
            }
            prepared.retain_functions(|_, pair| followed.is_open(&pair.source.function));
            match &mut untouched {
                None => untouched = Some(opt.untouched(source, request.target_input(), recipe)),
                Some(untouched) => {
                    let pairs = prepared.plan().functions.iter().enumerate();
                    for (_, pair) in pairs.filter(|&(index, _)| !prepared.is_unchanged(index)) {
                        untouched.remove(&pair.source.function);
                    }
                }
            }
            errors = prepared.plan().errors.clone();
            let found = self.decide(&Arc::new(prepared), &request, &Origin::Given, &Deaf)?;
            for function in found.functions {
                let Some(worst) = followed.worst.get_mut(&function.function) else { continue };
                let earlier = worst.take();
                let (function, _) = worst.insert(combine(earlier, function, &pass, &request));
                if function.verdict == Verdict::Incorrect {
                    listener.finished(&request, function);
                }
            }
            errors.extend(found.errors);
            listener.diagnosed(&request, &errors, &[]);
        }
        // What was correct for the passes that ran is not thereby correct for the pipeline.
        let complete = errors.is_empty() && !self.is_cancelled();
        let (mut functions, mut warnings) = (Vec::new(), Vec::new());
        for name in &followed.seen {
            match followed.worst.remove(name) {
                Some(None) if complete => {
                    let message = format!("the first pass removed @{name}, so it was not checked");
                    warnings.push(Diagnostic::new(&source.name, message));
                }
                Some(Some((function, request)))
                    if complete || function.verdict != Verdict::Correct =>
                {
                    if function.verdict != Verdict::Incorrect {
                        listener.finished(&request, &function);
                    }
                    functions.push(function);
                }
                _ => {}
            }
        }
        listener.diagnosed(&task.request, &[], &warnings);
        let untouched = untouched.unwrap_or_default();
        let report = Report::new(functions, errors, warnings);
        let outcome = Outcome::new(report, |function| untouched.contains(&function.function));
        Ok(passes::warn_if_idle(outcome, task, recipe, listener))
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
        chain::add_new(&mut worst.assumptions, &other.assumptions);
        chain::add_new(&mut worst.warnings, &other.warnings);
    }
    (worst, request)
}

//! Tries pass by pass what is unknown across a whole pipeline. Refinement is transitive, so correct steps make a correct whole.
//!
//! The converse fails: a later pass may remove what an earlier one broke. So no step makes the whole incorrect.

use super::opt::{Link, Opt, Recipe};
use super::{Checker, race};
use lockstep_check::host::prepare;
use lockstep_check::{FunctionReport, Options, Reason, Relation, Request, Verdict};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// A function's steps are given up once together they have taken this many times its limit.
const TIME_LIMITS_FOR_A_CHAIN: f64 = 3.0;

/// Whether smaller steps might decide it.
pub fn wants(function: &FunctionReport) -> bool {
    use Reason::{Cancelled, MissingTarget, SolverUnavailable, SourceAlwaysUndefined};
    function.verdict == Verdict::Unknown
        && function.relation == Relation::Refinement
        && !matches!(
            function.reason,
            Some(Cancelled | MissingTarget | SolverUnavailable | SourceAlwaysUndefined)
        )
}

/// What the steps so far have shown of one function.
#[derive(Clone, Default)]
struct Standing {
    broken: bool,
    changes: usize,
    bound: Option<u32>,
    assumptions: Vec<String>,
    warnings: Vec<String>,
    millis: u64,
    solver: Option<String>,
}

impl Standing {
    fn rest_on(&mut self, broken: bool, bound: Option<u32>, assumptions: &[String]) {
        self.broken |= broken;
        self.bound = self.bound.into_iter().chain(bound).min();
        add_new(&mut self.assumptions, assumptions);
    }
}

pub(super) fn add_new(lines: &mut Vec<String>, more: &[String]) {
    for line in more {
        if !lines.contains(line) {
            lines.push(line.clone());
        }
    }
}

/// Improves the reports that it [`wants`]. Whatever goes wrong on the way leaves them unknown.
pub fn retry(
    checker: &Checker,
    opt: &Opt,
    recipe: &Recipe,
    request: &Request,
    functions: &mut [FunctionReport],
) {
    let mut open: Vec<_> = functions.iter_mut().filter(|function| wants(function)).collect();
    if open.is_empty() {
        return;
    }
    let Some(steps) = opt.steps(recipe).ok().filter(|steps| steps.len() > 1) else { return };
    let options = Options { functions: Vec::new(), suggest: false, ..request.options.clone() };
    let mut chain = Chain { checker, options, standings: HashMap::new() };
    let mut last = request.source.clone();
    for link in opt.links(&request.source, recipe, &steps) {
        let Ok(Link { pass, request }) = link else { return };
        last = request.target_input().clone();
        chain.follow(request, Some(&pass), &mut open);
        if open.is_empty() {
            return;
        }
    }
    // Passes that share analyses can end elsewhere than passes that ran apart, and that end is what was asked about.
    if last.text != request.target_input().text {
        chain.follow(Request { source: last, ..request.clone() }, None, &mut open);
    }
    for function in open {
        adopt(function, chain.standings.remove(&function.function).unwrap_or_default());
    }
}

struct Chain<'a> {
    checker: &'a Checker,
    options: Options,
    standings: HashMap<String, Standing>,
}

impl Chain<'_> {
    /// Checks one step, and keeps in `open` the functions that still hold.
    fn follow(
        &mut self,
        request: Request,
        pass: Option<&str>,
        open: &mut Vec<&mut FunctionReport>,
    ) {
        let request = Request { options: self.options.clone(), ..request };
        let mut prepared = prepare(&request);
        if !prepared.plan().errors.is_empty() {
            return open.clear();
        }
        let mentions = Mentions::in_text(&request.source.text);
        let needed = mentions.reached_from(open.iter().map(|function| function.function.as_str()));
        prepared.retain_functions(|_, pair| {
            let name = pair.source.function.as_str();
            needed.contains(name) && !self.standings.get(name).is_some_and(|it| it.broken)
        });
        let prepared = Arc::new(prepared);
        let steps = race::run(self.checker, &prepared, &|_| {});
        let mut changed = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            let is_changed = !prepared.is_unchanged(index);
            changed.extend(is_changed.then_some(step.function.as_str()));
            self.note(step, is_changed);
        }
        self.inherit(&mentions, &changed);
        open.retain_mut(|function| {
            let Some(step) = steps.iter().find(|step| step.function == function.function) else {
                return false;
            };
            function.millis += step.millis;
            if let Some(pass) = pass.filter(|_| step.verdict != Verdict::Correct) {
                function.pass = Some(pass.into());
                function.warnings.extend((step.verdict == Verdict::Incorrect).then(|| {
                    format!("By itself {pass} is incorrect here, though a later pass may hide that. --each-pass shows the counterexample.")
                }));
            }
            !self.standings[&step.function].broken
        });
    }

    fn note(&mut self, step: &FunctionReport, is_changed: bool) {
        let standing = self.standings.entry(step.function.clone()).or_default();
        standing.millis += step.millis;
        let overdue =
            standing.millis as f64 > self.options.time_limit_millis() * TIME_LIMITS_FOR_A_CHAIN;
        standing.rest_on(
            overdue || step.verdict != Verdict::Correct,
            step.bound,
            &step.assumptions,
        );
        add_new(&mut standing.warnings, &step.warnings);
        standing.changes += usize::from(is_changed);
        if is_changed || standing.solver.is_none() {
            standing.solver.clone_from(&step.solver);
        }
    }

    /// A step may inline a callee as an earlier step left it, so what it changes rests on its callees' steps too.
    fn inherit(&mut self, mentions: &Mentions, changed: &[&str]) {
        let before = self.standings.clone();
        // A caller may pass the undef or poison that a callee's own check left out.
        let narrowed = self.options.disable_undef_input || self.options.disable_poison_input;
        for &name in changed {
            let Some(standing) = self.standings.get_mut(name) else { continue };
            let callees =
                mentions.reached_from([name]).into_iter().filter(|callee| *callee != name);
            for callee in callees.filter_map(|callee| before.get(callee)) {
                let broken = callee.broken || (narrowed && callee.changes > 0);
                standing.rest_on(broken, callee.bound, &callee.assumptions);
            }
        }
    }
}

/// The functions and globals that each function or global names.
struct Mentions(HashMap<String, Vec<String>>);

impl Mentions {
    fn in_text(text: &str) -> Self {
        let items = lockstep_ir::items(text);
        let entries =
            items.iter().filter(|item| item[0].text == "define" || item[0].text.starts_with('@'));
        let entries = entries.filter_map(|item| {
            let globals = item.iter().filter(|word| word.text.starts_with('@'));
            let mut names = globals.map(|word| word.name().into_owned());
            Some((names.next()?, names.collect()))
        });
        Self(entries.collect())
    }

    /// These, and all that they lead to.
    fn reached_from<'a>(&'a self, names: impl IntoIterator<Item = &'a str>) -> HashSet<&'a str> {
        let (mut pending, mut reached) = (Vec::from_iter(names), HashSet::new());
        while let Some(name) = pending.pop() {
            if reached.insert(name) {
                pending.extend(self.0.get(name).into_iter().flatten().map(String::as_str));
            }
        }
        reached
    }
}

fn adopt(function: &mut FunctionReport, standing: Standing) {
    let steps = format!("each step of the pipeline that changes it ({})", standing.changes);
    *function = FunctionReport {
        verdict: Verdict::Correct,
        reason: None,
        detail: match standing.bound {
            Some(_) => format!(
                "Checked pass by pass: {steps} refines the one before within the bound; longer runs were not checked."
            ),
            None => format!("Checked pass by pass: {steps} refines the one before."),
        },
        bound: standing.bound,
        solver: standing.solver,
        assumptions: standing.assumptions,
        warnings: standing.warnings,
        invariants: Vec::new(),
        invariant_parts: Vec::new(),
        counterexample: None,
        line: None,
        side: None,
        reversed: false,
        ..std::mem::take(function)
    };
}

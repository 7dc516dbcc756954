//! One ordinary request that stands for a part of a rule, or for a pair at some width.

use crate::explain::{Counterexample, Side};
use crate::finding::Finding;
use crate::host::{Direction, Job, JobId, Prepared, Settled, Strategy, prepare};
use crate::report::Reason;
use crate::request::{Input, Options, Request};
use lockstep_rules::{Lowered, Texts};
use lockstep_term::{Budget, Solver};

pub(crate) struct Instance {
    pub prepared: Prepared,
    /// Some literal fits only as an unsigned number, so the rule makes no claim here.
    pub is_marginal: bool,
    /// It is the first of its typing, whose warnings are about the rule as it was written.
    pub is_root: bool,
    /// For a rule, how the IR's values are called in it.
    pub lowered: Option<Lowered>,
}

impl Instance {
    /// `options` are those of the request that this is a part of.
    pub fn new(Texts { source, target }: Texts, options: &Options) -> Self {
        let request = Request {
            source: Input::new("source", source),
            target: target.map(|text| Input::new("target", text)),
            options: Options {
                all_widths: false,
                suggest: false,
                checks: false,
                ..options.clone()
            },
            ..Request::default()
        };
        Self { prepared: prepare(&request), is_marginal: false, is_root: true, lowered: None }
    }

    pub fn of_rule(lowered: Lowered, options: &Options) -> Self {
        let texts = Texts { source: lowered.on_own_lines(), target: None };
        let options =
            Options { functions: Vec::new(), src_fn: None, tgt_fn: None, ..options.clone() };
        Self { lowered: Some(lowered), ..Self::new(texts, &options) }
    }

    pub fn is_valid(&self) -> bool {
        let plan = self.prepared.plan();
        plan.errors.is_empty() && !plan.functions.is_empty()
    }

    pub fn check(
        &self,
        direction: Direction,
        strategy: Strategy,
        solver: &mut dyn Solver,
        budget: &Budget,
    ) -> Finding {
        if let Some(error) = self.prepared.plan().errors.first() {
            let detail = format!("This does not make valid IR: {}.", error.message);
            let line = error.line.map(|line| (Side::Source, line));
            return Finding { line, ..Finding::unknown(Reason::Unsupported, detail) };
        }
        let (millis, settled) = (budget.remaining_millis(), Settled::default());
        let job = Job { id: JobId(0), function: 0, direction, strategy, millis, settled };
        self.prepared.run(&job, solver, budget, &mut |_| {})
    }

    /// Gives the values their names in the rule, and leaves out the steps that the rule does not show.
    pub fn restore_names(&self, example: &mut Counterexample) {
        let Some(Lowered { names, .. }) = &self.lowered else { return };
        let restore = |name: &mut String| {
            let found = names.iter().find(|(ours, _)| ours == name);
            found.map(|(_, theirs)| name.clone_from(theirs)).is_some()
        };
        example.arguments.iter_mut().for_each(|argument| _ = restore(&mut argument.name));
        for run in [&mut example.source, &mut example.target] {
            run.path.clear();
            run.steps.retain_mut(|step| {
                if !step.name.starts_with('%') {
                    return step.note.is_some();
                }
                let (is_named, is_statement) =
                    (restore(&mut step.name), step.name.starts_with('%'));
                if is_named && !is_statement {
                    example.hints.push(format!("Here {} is {}.", step.name, step.value));
                }
                is_named && is_statement
            });
        }
        example.hints.dedup();
    }
}

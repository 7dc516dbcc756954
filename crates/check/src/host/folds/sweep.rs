//! Checks a family width by width, narrowest first, for as long as that can tell more.

use super::family::Family;
use super::instance::Instance;
use crate::explain::{Rerun, RerunError};
use crate::finding::Finding;
use crate::host::{Progress, Stage, Strategy};
use crate::report::{Reason, Verdict};
use crate::widths::{Coverage, Widths};
use lockstep_term::{Budget, Solver};

/// A counterexample reads well from this width on. One is sought up to twice as wide.
const READABLE_WIDTH: u32 = 4;
/// For a proof for every width, in units of about a microsecond.
const PROOF_EFFORT: u64 = 1_000_000;

const LITERALS_FIT: &str = "Each literal fits its type as a signed number.";
const SAMPLED: &str = "The rule has several open types, and at the larger widths only a sample of their combinations was checked.";

pub(crate) struct Sweep<'s, 'a> {
    family: &'s Family<'a>,
    strategy: Strategy,
    solver: &'s mut dyn Solver,
    held: Vec<u32>,
    failing: Vec<u32>,
    /// The widths at which it fails but makes no claim.
    excused: Vec<u32>,
    bound: Option<u32>,
    assumptions: Vec<String>,
    /// Those that every typing gave, or `None` before the first.
    common_warnings: Option<Vec<String>>,
    own_warnings: Vec<String>,
    is_sample: bool,
}

fn add(list: &mut Vec<String>, text: &str) {
    if !list.iter().any(|known| known == text) {
        list.push(text.into());
    }
}

impl<'s, 'a> Sweep<'s, 'a> {
    pub fn new(family: &'s Family<'a>, strategy: Strategy, solver: &'s mut dyn Solver) -> Self {
        Self {
            family,
            strategy,
            solver,
            held: Vec::new(),
            failing: Vec::new(),
            excused: Vec::new(),
            bound: None,
            assumptions: family.assumptions(),
            common_warnings: None,
            own_warnings: Vec::new(),
            is_sample: false,
        }
    }

    pub fn run(mut self, budget: &Budget, progress: &mut dyn FnMut(Progress)) -> Finding {
        progress(Progress::Stage(Stage::Solving("every width".into())));
        let for_proof =
            budget.within_millis(budget.remaining_millis() / 3.0).with_effort(PROOF_EFFORT);
        let proof = self.family.prove(&for_proof);
        let (mut failure, mut doubt) = (None::<Finding>, None);
        // Time may run out before the sweep comes to the width at which a pair is written.
        let as_written = self.family.own_width().filter(|_| proof.is_none()).and_then(|width| {
            let budget = budget.within_millis(budget.remaining_millis() / 4.0);
            let found = Sweep::new(self.family, self.strategy, self.solver)
                .check_width(width, &budget)
                .err()?;
            (found.verdict == Verdict::Incorrect).then_some((width, found))
        });
        for width in self.family.widths() {
            let is_covered =
                proof.as_ref().is_some_and(|proof| width >= proof.from) && !self.held.is_empty();
            // A proof is still held against the narrowest widths, which costs little and brings the warnings. One of
            // those, such as that a shift by 7 is always poison, may end at a larger width.
            let is_warned = self.common_warnings.iter().flatten().next().is_some();
            match failure {
                None if is_covered && width > READABLE_WIDTH && !is_warned => break,
                Some(_)
                    if width > 2 * READABLE_WIDTH
                        || self.failing.last() >= Some(&READABLE_WIDTH) =>
                {
                    break;
                }
                _ => progress(Progress::Stage(Stage::Solving(format!("width {width}")))),
            }
            match self.check_width(width, budget) {
                Ok(()) if failure.is_none() && !self.held.is_empty() => {
                    progress(Progress::Widths(Box::new(self.so_far())))
                }
                Ok(()) => {}
                Err(finding) if finding.verdict == Verdict::Incorrect => {
                    self.failing.push(width);
                    // It must not be lost if the search for a wider one is stopped.
                    let widths = Some(self.coverage().into());
                    progress(Progress::Widths(Box::new(Finding { widths, ..finding.clone() })));
                    failure = Some(finding);
                }
                Err(finding) => {
                    doubt = Some(finding)
                        .filter(|finding| !(is_covered && finding.another_solver_may_help()));
                    break;
                }
            }
        }
        if let (None, Some((width, found))) = (&failure, as_written) {
            self.failing.push(width);
            failure = Some(found);
        }
        let held = self.coverage();
        match (failure, doubt) {
            (Some(mut failure), _) => {
                if let [first, _, ..] = self.failing[..] {
                    failure.detail += &format!(" The narrowest width that fails is {first}.");
                }
                Finding { widths: Some(held.into()), ..failure }
            }
            (_, Some(doubt))
                if doubt.another_solver_may_help()
                    && doubt.reason != Some(Reason::InternalError)
                    && !self.held.is_empty() =>
            {
                Finding { reason: doubt.reason, ..self.so_far() }
            }
            (_, Some(doubt)) => Finding { widths: Some(held.into()), ..doubt },
            _ if self.held.is_empty() => Finding::unknown(
                Reason::Unsupported,
                "There is no width at which this can be checked.",
            ),
            _ => {
                if proof.as_ref().is_some_and(|proof| proof.skips_marginal) {
                    add(&mut self.assumptions, LITERALS_FIT);
                }

                let is_partial = proof.is_none() && (self.is_sample || !self.family.is_finite());
                let held = if proof.is_some() { Widths::All } else { held.held };
                Finding {
                    widths: Some(
                        Coverage { held, failing: self.excused.clone(), is_partial }.into(),
                    ),
                    ..self.so_far()
                }
            }
        }
    }

    /// The widths below `limit` at which the family holds, up to the first at which it is not seen to.
    pub(super) fn holding_below(mut self, limit: u32, budget: &Budget) -> Vec<u32> {
        for width in self.family.widths().into_iter().filter(|&width| width < limit) {
            // The narrowest widths often fail for reasons of their own.
            if self.check_width(width, budget).is_err_and(|finding| {
                finding.verdict != Verdict::Incorrect || width >= READABLE_WIDTH
            }) {
                break;
            }
        }
        self.held
    }

    fn coverage(&self) -> Coverage {
        Coverage { failing: self.failing.clone(), ..Coverage::partial(self.held.clone()) }
    }

    fn so_far(&self) -> Finding {
        let common = self.common_warnings.iter().flatten();
        Finding {
            assumptions: self.assumptions.clone(),
            warnings: common.chain(&self.own_warnings).cloned().collect(),
            widths: Some(self.coverage().into()),
            ..Finding::correct(self.bound)
        }
    }

    fn check(&mut self, instance: &Instance, budget: &Budget) -> Finding {
        instance.check(self.family.direction, self.strategy, self.solver, budget)
    }

    fn check_width(&mut self, width: u32, budget: &Budget) -> Result<(), Finding> {
        let level = self.family.at(width);
        let (mut has_claim, mut marginal_holds) = (false, None);
        for (index, instance) in level.instances.enumerate() {
            let mut finding = match budget.check() {
                Ok(()) => self.check(&instance, budget),
                Err(_) => Finding::unknown(Reason::Timeout, "Time ran out."),
            };
            let holds = finding.verdict == Verdict::Correct;
            if instance.is_marginal && (holds || !finding.another_solver_may_help()) {
                marginal_holds = Some(holds && marginal_holds != Some(false));
                if !holds {
                    add(&mut self.assumptions, LITERALS_FIT);
                }
                if finding.verdict == Verdict::Incorrect && !self.excused.contains(&width) {
                    self.excused.push(width);
                    self.own_warnings.push(format!(
                        "The rule fails at width {width}, where a literal of it becomes negative."
                    ));
                }
                continue;
            }
            if !holds {
                let subject =
                    instance.lowered.as_ref().map(|lowered| format!(", for {}", lowered.subject));
                finding.detail =
                    format!("At width {width}{}: {}", subject.unwrap_or_default(), finding.detail);
                if let Some(example) = &mut finding.counterexample {
                    instance.restore_names(example);
                    example.witness = serde_json::to_string(&(width, index, &example.witness))
                        .unwrap_or_default();
                }
                return Err(finding);
            }
            has_claim = true;
            self.bound = self.bound.into_iter().chain(finding.bound).min();
            finding
                .assumptions
                .iter()
                .for_each(|assumption| add(&mut self.assumptions, assumption));
            if instance.is_root {
                self.common_warnings
                    .get_or_insert_with(|| finding.warnings.clone())
                    .retain(|known| finding.warnings.contains(known));
            }
        }
        if has_claim || marginal_holds == Some(true) {
            self.held.push(width);
        }
        if level.is_sample && !std::mem::replace(&mut self.is_sample, true) {
            self.own_warnings.push(SAMPLED.into());
        }
        Ok(())
    }
}

/// Runs the instance from which a sweep's counterexample came, with other arguments.
pub(crate) fn rerun(
    family: &Family,
    witness: &str,
    arguments: &[String],
) -> Result<Rerun, RerunError> {
    let damaged = || RerunError::new("The counterexample is damaged. Check the rule again.");
    let (width, index, witness): (u32, usize, String) =
        serde_json::from_str(witness).map_err(|_| damaged())?;
    let instance = family.widths().contains(&width).then(|| family.at(width).instances.nth(index));
    let instance = instance.flatten().ok_or_else(damaged)?;
    let mut rerun = instance.prepared.rerun(0, family.direction, &witness, arguments)?;
    let example = &mut rerun.counterexample;
    instance.restore_names(example);
    example.witness = serde_json::to_string(&(width, index, &example.witness)).unwrap_or_default();
    Ok(rerun)
}

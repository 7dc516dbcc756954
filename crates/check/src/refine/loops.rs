//! Checks a pair with its loops unrolled, deeper and deeper.

use lockstep_encode::{Guess, Loops};
use lockstep_term::{Query, Term, Terms};

use super::prover::Prover;
use super::queries::{Choices, Layout, Problem};
use crate::finding::Finding;
use crate::host::{Progress, Stage};
use crate::report::{Reason, Verdict};
use crate::wording::SOURCE_ALWAYS_UNDEFINED;

const ASSUMPTIONS_CONTRADICT: &str =
    "The source's assumptions contradict each other, so any target refines it.";

/// What a query that only gives a warning may cost.
const WARNING_EFFORT: u64 = 5_000;
/// What a query may cost once some bound is settled, and the share of the time left that such a bound may take.
const DEEPENING_EFFORT: u64 = 30_000;
const DEEPENING_SHARE: f64 = 0.1;
/// Deepening stops at this bound, or at a formula of this many terms.
const LAST_BOUND: u32 = 64;
const LAST_SIZE: usize = 4_000;
/// While no run of the source ends, or the target outlasts it, unrolling goes on up to this bound.
const LAST_NEEDED_BOUND: u32 = 4096;
const SEARCH_RUNS: u32 = 200;

/// The result of unrolling to one pair of bounds.
enum Depth {
    /// Correct, for these bounds or for all. With the number of terms that it took.
    Correct(Finding, usize),
    /// No run of the source ends within its bound.
    SourceNeverEnds,
    /// Some run of the source ends while the target is still looping.
    TargetOutlasts,
}

impl Prover<'_> {
    pub fn decide(&mut self) -> Finding {
        let options = self.task.options;
        let is_given = options.src_unroll.is_some() || options.tgt_unroll.is_some();
        let first = options.src_unroll.or(options.tgt_unroll).unwrap_or(1);
        if !self.task.has_loops() {
            return self.settle_from(first).map_or_else(|finding| finding, |(finding, _)| finding);
        }
        // A loop that is hard to unroll may be easy by induction, so the first bound is not pressed.
        let shallow = self.briefly(DEEPENING_EFFORT, 0.2, |this| {
            this.unroll(first, options.tgt_unroll.unwrap_or(first))
        });
        let warnings = match &shallow {
            Ok(Depth::Correct(finding, _)) if finding.bound.is_none() => return finding.clone(),
            Ok(Depth::Correct(finding, _)) => finding.warnings.clone(),
            Err(finding) if !finding.another_solver_may_help() => return finding.clone(),
            _ => Vec::new(),
        };
        if let Ok(Depth::Correct(finding, _)) = &shallow {
            self.report_bound(finding);
        }
        if let Some(proof) = self.prove_by_induction() {
            return Finding { warnings, ..proof };
        }
        if !is_given
            && self.runs_are_evidence()
            && let Some(counterexample) =
                self.briefly(u64::MAX, 0.2, |this| this.search(SEARCH_RUNS))
        {
            self.found_by_running = true;
            return counterexample;
        }
        let settled = match shallow {
            Ok(Depth::Correct(finding, size)) => Ok((finding, size)),
            _ => self.settle_from(first),
        };
        match settled {
            Ok((finding, size)) if !is_given => self.deepen(finding, size),
            Ok((finding, _)) | Err(finding) => finding,
        }
    }

    fn deepen(&mut self, mut best: Finding, mut size: usize) -> Finding {
        while let Some(bound) = best.bound.filter(|&bound| bound < LAST_BOUND && size < LAST_SIZE) {
            self.report_bound(&best);
            match self
                .briefly(DEEPENING_EFFORT, DEEPENING_SHARE, |this| this.settle_from(bound * 2))
            {
                Ok(deeper) => (best, size) = deeper,
                Err(finding) if finding.verdict == Verdict::Incorrect => return finding,
                // A difference that could not be confirmed must not hide behind a smaller bound.
                Err(finding)
                    if matches!(
                        finding.reason,
                        Some(Reason::Approximation | Reason::InternalError)
                    ) =>
                {
                    return finding;
                }
                Err(_) => break,
            }
        }
        best
    }

    fn report_bound(&mut self, finding: &Finding) {
        if let Some(bound) = finding.bound {
            self.report(Progress::Bound {
                bound,
                assumptions: finding.assumptions.clone(),
                warnings: finding.warnings.clone(),
            });
        }
    }

    /// Unrolls at least `bound` times, and as much more as it takes to compare some runs to their ends.
    fn settle_from(&mut self, bound: u32) -> Result<(Finding, usize), Finding> {
        let options = self.task.options;
        let (mut source, mut target) = (bound, options.tgt_unroll.unwrap_or(bound));
        loop {
            let detail = match self.unroll(source, target)? {
                Depth::Correct(finding, size) => return Ok((finding, size)),
                Depth::SourceNeverEnds
                    if options.src_unroll.is_none()
                        && self.task.source_may_end()
                        && source < LAST_NEEDED_BOUND =>
                {
                    source = source.max(1) * 2;
                    target = options.tgt_unroll.unwrap_or(source);
                    continue;
                }
                Depth::TargetOutlasts
                    if target < LAST_NEEDED_BOUND.min(8 * source + LAST_BOUND) =>
                {
                    target = target.max(1) * 2;
                    continue;
                }
                Depth::SourceNeverEnds => {
                    format!("No run of the source ends within {source} iterations.")
                }
                Depth::TargetOutlasts => format!(
                    "The target may still be looping after {target} iterations where the source has ended."
                ),
            };
            return Err(Finding::unknown(Reason::BoundTooSmall, detail));
        }
    }

    /// Plain inputs come first: their queries are easier, and their counterexamples easier to read.
    fn unroll(&mut self, source: u32, target: u32) -> Result<Depth, Finding> {
        let undef_arguments = self.task.undef_arguments();
        let mut scope =
            if self.task.has_loops() { format!("-{source}-{target}") } else { String::new() };
        scope += if self.task.inline_callees { "-inlined" } else { "" };
        let (mut finding, mut size) = (Finding::correct(None), 0);
        for with_undef in
            [false, true].into_iter().take(1 + usize::from(!undef_arguments.is_empty()))
        {
            self.start(Stage::Encoding);
            let terms = Terms::new();
            let arguments = if with_undef { undef_arguments.clone() } else { Vec::new() };
            let scope = if with_undef { format!("{scope}-with-undef") } else { scope.clone() };
            let encoding = self
                .task
                .encode(&terms, Loops::Unrolled { source, target }, arguments, &self.budget)
                .map_err(|finding| blame_undef(finding, with_undef))?;
            for run in [&encoding.source, &encoding.target] {
                self.depends_on_practice |= run.depends_on_practice;
            }
            self.depends_on_reading |=
                encoding.source.depends_on_reading || encoding.target.depends_on_reading;
            let problem = Problem::new(&encoding, &self.budget)?;
            size = size.max(terms.len());
            let may_be_cut = encoding.source.cut_off != Term::FALSE;
            if !with_undef
                && may_be_cut
                && !self.is_possible(&problem, encoding.source_completes())?
                && self.is_possible(&problem, terms.not(encoding.source.undefined))?
            {
                return Ok(Depth::SourceNeverEnds);
            }
            self.prove(&problem, &scope).map_err(|finding| blame_undef(finding, with_undef))?;
            let outlasts = terms.and(encoding.source_completes(), encoding.target.cut_off);
            if self.task.options.tgt_unroll.is_none()
                && let Some(model) = self.find_model(&problem, outlasts, Choices::Likeliest)?
            {
                return self
                    .proved_by_one_run(&problem, outlasts, &model)
                    .map_or(Ok(Depth::TargetOutlasts), Err);
            }
            let is_cut = terms.and(
                terms.not(encoding.source.undefined),
                terms.or(encoding.source.cut_off, encoding.target.cut_off),
            );
            if finding.bound.is_none() && self.is_possible(&problem, is_cut) != Ok(false) {
                finding.bound = Some(source.min(target));
            }
            if !with_undef {
                finding.assumptions = assumptions(&encoding);
                finding.warnings.extend(
                    self.briefly(WARNING_EFFORT, 0.1, |this| this.vacuity(&problem))
                        .map(str::to_owned),
                );
            }
        }
        Ok(Depth::Correct(finding, size))
    }

    fn is_possible(
        &mut self,
        problem: &Problem,
        formula: Term,
    ) -> Result<bool, lockstep_term::Unknown> {
        Ok(self
            .solve(
                problem.encoding.world.terms,
                &problem.query(formula, Layout::Loose, Choices::Likeliest),
            )?
            .is_some())
    }

    /// A warning, if the source is undefined on every input.
    fn vacuity(&mut self, problem: &Problem) -> Option<&'static str> {
        let (encoding, t) = (problem.encoding, problem.encoding.world.terms);
        let mut is_certain = |condition: Term| {
            let choices =
                encoding.instantiation(&problem.obligations, &[condition], &[], Guess::Contrary);
            let avoided = t.not(t.substitute(condition, &choices));
            condition != Term::FALSE
                && matches!(
                    self.solve(
                        t,
                        &Query::exists(t.and(avoided, encoding.placement(&[avoided]).basic))
                    ),
                    Ok(None)
                )
        };
        is_certain(encoding.source.undefined).then(|| {
            if is_certain(encoding.source.assumption_fails) {
                ASSUMPTIONS_CONTRADICT
            } else {
                SOURCE_ALWAYS_UNDEFINED
            }
        })
    }
}

pub(super) fn assumptions(encoding: &lockstep_encode::Encoding) -> Vec<String> {
    let mut assumptions = encoding.source.assumptions.clone();
    assumptions.extend(
        encoding
            .target
            .assumptions
            .iter()
            .filter(|assumption| !encoding.source.assumptions.contains(assumption))
            .cloned(),
    );
    assumptions
}

/// Says so where only undef inputs stand in the way of an answer.
fn blame_undef(mut finding: Finding, with_undef: bool) -> Finding {
    if with_undef
        && matches!(
            finding.reason,
            Some(Reason::Timeout | Reason::TooLarge | Reason::OutOfMemory | Reason::SolverGaveUp)
        )
    {
        finding.detail += " The pair is correct for inputs that are not undef: mark the parameters `noundef`, or disable undef inputs.";
    }
    finding
}

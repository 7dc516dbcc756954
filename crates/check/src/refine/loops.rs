//! Checks a pair with its loops unrolled, deeper and deeper.

use lockstep_encode::{Callees, Unrolled};
use lockstep_model::Caveat;
use lockstep_prove::{Encoding, Guess};
use lockstep_term::{Query, Term, Terms};

use super::prover::Prover;
use super::queries::{Choices, Layout, Problem};
use crate::finding::Finding;
use crate::job::{Progress, Stage};
use crate::report::{Reason, Verdict};
use crate::wording::{SOURCE_ALWAYS_POISON, SOURCE_ALWAYS_UNDEFINED};

const ASSUMPTIONS_CONTRADICT: &str =
    "The source's assumptions contradict each other, so any target refines it.";

/// What a query that only gives a warning may cost.
const WARNING_EFFORT: u64 = 5_000;
/// What a query may cost once some bound is settled, and the share of the time left that such a bound may take.
pub(super) const DEEPENING_EFFORT: u64 = 30_000;
const DEEPENING_SHARE: f64 = 0.1;
const COVERING_EFFORT: u64 = 300_000;
const COVERING_SHARE: f64 = 0.4;
/// Deepening stops at this bound, or at a formula of this many terms.
const LAST_BOUND: u32 = 64;
const LAST_SIZE: usize = 4_000;
/// While no run of the source ends, or the target outlasts it, unrolling goes on up to this bound.
const LAST_NEEDED_BOUND: u32 = 4096;
const STRICT_SHARE: f64 = 0.1;
const SEARCH_RUNS: u32 = 200;
/// How many inputs the interpreter tries on a pair that has been proved.
pub(super) const NET_RUNS: u32 = 8;
/// A pair with more instructions than this is tried for a proof before it is unrolled.
const SMALL: usize = 60;
/// In a larger pair, no effort goes into ruling out undef arguments beforehand.
const MOST_SIFTED: usize = 300;
/// Ends the names of the queries in which inputs may be undef.
pub(super) const WITH_UNDEF: &str = "-with-undef";

/// The result of unrolling to one pair of bounds.
enum Depth {
    /// Correct, for these bounds or for all.
    Correct(Bounded),
    /// No run of the source ends within its bound.
    SourceNeverEnds,
    /// Some run of the source ends while the target is still looping.
    TargetOutlasts,
}

pub(super) struct Bounded {
    pub finding: Finding,
    /// The number of terms that it took.
    pub size: usize,
    /// What no run within the bounds reaches, in words.
    pub unreached: Option<String>,
}

impl Prover<'_> {
    pub fn decide(&mut self) -> Finding {
        if self.task.has_loops() && self.task.size() <= MOST_SIFTED && self.evidence.is_none() {
            let found = self.briefly(WARNING_EFFORT, 0.05, Self::arguments_that_cannot_be_undef);
            self.task.never_undef.extend(found.into_iter().flatten());
        }
        let shallow = match self.decide_in_shadow() {
            Some(finding) if finding.bound.is_none() => return finding,
            bounded => bounded,
        };
        shallow.iter().for_each(|finding| self.report_finding(finding.clone()));
        let evidence = self.evidence.clone();
        let finding = if self.task.has_loops() {
            self.decide_loops()
        } else {
            self.settle_from(1).map_or_else(|finding| finding, |it| it.finding)
        };
        if let Some(shallow) =
            shallow.filter(|it| finding.another_solver_may_help() && finding.bound <= it.bound)
        {
            self.evidence = evidence;
            return shallow;
        }
        let calls = [self.task.source, self.task.target]
            .iter()
            .flat_map(|it| &it.function().instructions)
            .any(|it| it.opcode.call().is_some_and(|call| call.intrinsic.is_none()));
        // No difference that a run can show is hidden, whether behind a proof or behind an approximation.
        let runs = match (finding.verdict, finding.bound) {
            (Verdict::Correct, None) if calls || self.task.has_loops() => NET_RUNS,
            (Verdict::Unknown, _)
                if !self.task.has_loops()
                    && (finding.reason != Some(Reason::Unsupported)
                        || self.task.has_x87_arithmetic()) =>
            {
                SEARCH_RUNS
            }
            _ => return finding,
        };
        self.search(runs).unwrap_or(finding)
    }

    /// Undef parts the two sides at each load that may be of uninitialised memory, so a large pair is first checked with
    /// that as poison. The proof without that assumption then gets a share of the time.
    fn decide_in_shadow(&mut self) -> Option<Finding> {
        let point = Caveat::UninitialisedPoison;
        if !self.task.has_stack_memory() || self.task.relaxed.contains(&Caveat::Uninitialised) {
            return self.try_shadow();
        }
        let Some(lenient) = self.with_relaxed([point].into(), Self::try_shadow) else {
            return self.briefly(u64::MAX, 0.5, Self::try_shadow);
        };
        if lenient.verdict != Verdict::Correct
            || !lenient.assumptions.iter().any(|it| it == point.wording())
        {
            return Some(lenient);
        }
        let evidence = self.evidence.clone();
        match self.briefly(u64::MAX, STRICT_SHARE, Self::try_shadow) {
            Some(strict) if strict.bound.is_none() || lenient.bound.is_some() => Some(strict),
            _ => {
                self.evidence = evidence;
                Some(lenient)
            }
        }
    }

    /// Those on which the source can be undefined within two iterations of each loop, whatever the other inputs.
    fn arguments_that_cannot_be_undef(&mut self) -> Option<Vec<u32>> {
        let (t, budget) = (&Terms::new(), self.budget);
        let mut arguments = Some(self.task.undef_arguments()).filter(|it| !it.is_empty())?;
        let task = lockstep_prove::Problem {
            target: self.task.source,
            ..self.task.problem(arguments.clone())
        };
        let oracle = &mut super::proof::Asker { prover: self, effort: u64::MAX };
        let encoding = Encoding::new(t, &task, [&Unrolled(1); 2], oracle, &budget).ok()?;
        let problem = Problem::new(&encoding, &budget).ok()?;
        arguments.retain(|&at| {
            let is_spared = t.and(
                encoding.world.arguments[at as usize].is_undef,
                t.not(encoding.source.undefined),
            );
            self.is_possible(&problem, is_spared) == Ok(false)
        });
        self.task.needs_whole_undef |= !arguments.is_empty()
            && encoding.notes().any(|it| it.remark.caveat == Caveat::WhollyUndef);
        Some(arguments)
    }

    fn try_shadow(&mut self) -> Option<Finding> {
        let options = self.task.options;
        let is_unrolled =
            self.task.has_loops() && options.src_unroll.or(options.tgt_unroll).is_some();
        if self.task.size() <= SMALL
            || is_unrolled
            || options.fail_src_ub
            || !self.solves_in_process()
        {
            return None;
        }
        let search = |this: &mut Self, runs| this.briefly(u64::MAX, 0.3, |this| this.search(runs));
        if let Some(counterexample) = search(self, NET_RUNS) {
            return Some(counterexample);
        }
        if !self.task.has_loops() {
            return Some(self.in_shadow(0.7, |this| this.compare_shadowed(1))?.finding);
        }
        if let Some(finding) =
            self.in_shadow(0.75, Self::prove_loops).or_else(|| search(self, SEARCH_RUNS))
        {
            return Some(finding);
        }
        let mut best = None;
        for (bound, share) in [(1, 0.7), (2, 0.4)] {
            let evidence = self.evidence.clone();
            match self.in_shadow(share, |this| this.compare_shadowed(bound)) {
                Some(settled) if settled.finding.bound.is_none() => return Some(settled.finding),
                Some(bounded) => {
                    self.report_bound(&bounded);
                    best = Some(bounded.qualified());
                }
                None => self.evidence = evidence,
            }
        }
        best
    }

    fn decide_loops(&mut self) -> Finding {
        let options = self.task.options;
        let is_given = options.src_unroll.is_some() || options.tgt_unroll.is_some();
        let first = options.src_unroll.or(options.tgt_unroll).unwrap_or(1);
        let size = self.task.size();
        // Unrolling settles a small pair at once if it is wrong or its trip count is fixed. It is not pressed.
        let shallow = (size <= SMALL || is_given).then(|| {
            self.briefly(DEEPENING_EFFORT, 0.2, |this| {
                this.unroll(first, options.tgt_unroll.unwrap_or(first))
            })
        });
        let mut warnings = Vec::new();
        match &shallow {
            Some(Ok(Depth::Correct(it))) if it.finding.bound.is_none() => {
                return it.finding.clone();
            }
            Some(Ok(Depth::Correct(it))) => {
                warnings.clone_from(&it.finding.warnings);
                self.report_bound(it);
            }
            Some(Err(finding)) if !finding.another_solver_may_help() => return finding.clone(),
            _ => {}
        }
        let search = |this: &mut Self, runs| {
            if is_given { None } else { this.briefly(u64::MAX, 0.2, |this| this.search(runs)) }
        };
        if let Some(counterexample) = search(self, SEARCH_RUNS / 8) {
            return counterexample;
        }
        let evidence = self.evidence.clone();
        if let Some(proof) = self.prove_loops() {
            return Finding { warnings, ..proof };
        }
        self.evidence = evidence;
        if let Some(counterexample) = search(self, SEARCH_RUNS) {
            return counterexample;
        }
        let settled = match shallow {
            Some(Ok(Depth::Correct(bounded))) => Ok(bounded),
            _ => self.settle_from(first),
        };
        match settled {
            Ok(bounded) if is_given => bounded.qualified(),
            Ok(bounded) => self.deepen(bounded),
            Err(finding) => finding,
        }
    }

    fn deepen(&mut self, mut best: Bounded) -> Finding {
        while let Some(bound) = best.finding.bound.filter(|&bound| bound < LAST_BOUND) {
            // A bound under which some block never runs is worth more effort to pass.
            let (effort, share) = match best.unreached {
                Some(_) => (COVERING_EFFORT, COVERING_SHARE),
                None if best.size < LAST_SIZE => (DEEPENING_EFFORT, DEEPENING_SHARE),
                None => break,
            };
            self.report_bound(&best);
            let evidence = self.evidence.clone();
            match self.briefly(effort, share, |this| this.settle_from(bound * 2)) {
                Ok(deeper) => best = deeper,
                // A difference that could not be confirmed must not hide behind a smaller bound.
                Err(finding)
                    if finding.verdict == Verdict::Incorrect
                        || matches!(
                            finding.reason,
                            Some(Reason::Approximation | Reason::InternalError)
                        ) =>
                {
                    return finding;
                }
                Err(_) => {
                    self.evidence = evidence;
                    break;
                }
            }
        }
        best.qualified()
    }

    fn report_bound(&mut self, bounded: &Bounded) {
        self.report_finding(bounded.qualified());
    }

    fn report_finding(&mut self, finding: Finding) {
        if let Some(bound) = finding.bound {
            self.report(Progress::Bound {
                bound,
                assumptions: finding.assumptions.clone(),
                warnings: finding.warnings.clone(),
            });
        }
    }

    /// Unrolls at least `bound` times, and as much more as it takes to compare some runs to their ends.
    fn settle_from(&mut self, bound: u32) -> Result<Bounded, Finding> {
        let options = self.task.options;
        let (mut source, mut target) = (bound, options.tgt_unroll.unwrap_or(bound));
        loop {
            let detail = match self.unroll(source, target)? {
                Depth::Correct(bounded) => return Ok(bounded),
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
        scope += match self.task.callees {
            Callees::Unknown => "",
            _ if self.task.opaque.is_empty() => "-inlined",
            _ => "-partly-inlined",
        };
        self.evidence.iter_mut().for_each(|it| it.scripts.clear());
        let (mut finding, mut size, mut unreached) = (Finding::correct(None), 0, None);
        for with_undef in
            [false, true].into_iter().take(1 + usize::from(!undef_arguments.is_empty()))
        {
            self.start(Stage::Encoding);
            let terms = Terms::new();
            let arguments = if with_undef { undef_arguments.clone() } else { Vec::new() };
            let scope = if with_undef { format!("{scope}{WITH_UNDEF}") } else { scope.clone() };
            let loops: [&dyn lockstep_encode::Loops; 2] = [&Unrolled(source), &Unrolled(target)];
            let (task, budget) = (self.task.problem(arguments), self.budget);
            let encoding = Encoding::new(
                &terms,
                &task,
                loops,
                &mut super::proof::Asker { prover: self, effort: u64::MAX },
                &budget,
            )
            .map_err(|stop| blame_undef(stop.into(), with_undef))?;
            self.met.extend(encoding.notes().map(|note| note.remark.caveat));
            self.met.extend(
                (!encoding.target.accesses.load_clashes.is_empty()).then_some(Caveat::AddedLoad),
            );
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
            self.needed_all_choices = false;
            self.prove(&problem, &scope).map_err(|finding| blame_undef(finding, with_undef))?;
            // A choice that runs past the bound matches nothing, and so excuses nothing.
            if self.needed_all_choices && may_be_cut && self.fails_unless_cut_off(&problem)? {
                return Ok(Depth::SourceNeverEnds);
            }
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
            let mut assumed = self.task.assumptions(&encoding);
            // The source has had to choose values that the target has not seen.
            let whole = Caveat::WhollyUndef.wording().to_owned();
            assumed.extend(
                (with_undef && self.needed_all_choices && !assumed.contains(&whole))
                    .then_some(whole),
            );
            let assumed = assumed.into_iter();
            let new: Vec<String> = assumed.filter(|it| !finding.assumptions.contains(it)).collect();
            finding.assumptions.extend(new);
            if !with_undef {
                if finding.bound.is_some() {
                    unreached =
                        self.briefly(DEEPENING_EFFORT, 0.2, |this| this.unreached_block(&problem));
                }
                finding.warnings.extend(
                    self.briefly(WARNING_EFFORT, 0.1, |this| this.vacuity(&problem))
                        .map(str::to_owned),
                );
            }
        }
        Ok(Depth::Correct(Bounded { finding, size, unreached }))
    }

    pub(super) fn is_possible(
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

    /// A warning, if the source is undefined on every input, or never returns anything but poison.
    fn vacuity(&mut self, problem: &Problem) -> Option<&'static str> {
        let (encoding, t) = (problem.encoding, problem.encoding.world.terms);
        let mut is_certain = |condition: Term| {
            let choices =
                encoding.instantiation(&problem.obligations, &[condition], Guess::Contrary);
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
        let source = &encoding.source;
        let poison = source.result.iter().map(|lane| lane.poison).reduce(|a, b| t.and(a, b));
        let poison = t.and(source.returns(), poison.unwrap_or(Term::FALSE));
        // A call that never returns, or that unwinds, gives no value either.
        let no_value = t.or(source.undefined, t.not(t.or(source.returns(), source.cut_off)));
        if poison != Term::FALSE
            && no_value != source.undefined
            && is_certain(t.or(no_value, poison))
            && !is_certain(no_value)
        {
            return Some(SOURCE_ALWAYS_POISON);
        }
        is_certain(t.or(source.undefined, poison)).then(|| {
            if poison != Term::FALSE && !is_certain(source.undefined) {
                SOURCE_ALWAYS_POISON
            } else if is_certain(source.assumption_fails) {
                ASSUMPTIONS_CONTRADICT
            } else {
                SOURCE_ALWAYS_UNDEFINED
            }
        })
    }
}

impl Bounded {
    /// The finding, which says so if its bound leaves a block out.
    fn qualified(&self) -> Finding {
        let mut finding = self.finding.clone();
        finding.warnings.extend(
            self.unreached.iter().map(|block| format!("No run that was checked reaches {block}.")),
        );
        finding
    }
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

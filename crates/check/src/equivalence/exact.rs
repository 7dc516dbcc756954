//! Equivalence as refinement between the functions that `lockstep-c` writes.

use std::collections::BTreeSet;

use lockstep_c::annotations::Annotations;
use lockstep_c::present::{Presenter, Shown};
use lockstep_c::{
    Check, HazardKind, Lowered, Obstacle, Settings, Statics, Strings, Subject, lower,
};
use lockstep_interp::witness::{Argument, Block, BlockName, Lane, Provenance};
use lockstep_interp::{DifferenceKind, Outcome, Witness, replay};
use lockstep_ir::{FunctionId, Type};
use lockstep_model::Caveat;
use lockstep_term::{Budget, Solver};

use super::{Guidance, share, subjects};
use crate::explain::{self, Rerun, RerunError, Side};
use crate::finding::Finding;
use crate::job::{Progress, Settled};
use crate::pair::{self, Pair};
use crate::refine;
use crate::report::{Reason, Verdict};
use crate::request::{Options, Relation};

/// Counts at which a narrow variable gives out, and that a random input hardly ever has.
const LONG_COUNTS: [u64; 3] = [300, 33_000, 66_000];

const BUFFER_BYTES: u64 = 1 << 20;

/// Which programs are taken to have no hazard.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    SourceOnly,
    Target,
}

pub(super) struct Exact<'a> {
    pub subjects: [Subject<'a>; 2],
    pub annotations: &'a Annotations,
    pub guidance: &'a Guidance,
    options: &'a Options,
    settings: Settings,
    pub lowered: Lowered,
    /// How many iterations are searched before a proof is tried, if not the engine's own number.
    unroll: Option<u32>,
}

/// The solver, and what else each attempt is given.
struct Means<'m> {
    trust: Trust,
    solver: &'m mut dyn Solver,
    progress: &'m mut dyn FnMut(Progress),
    /// The pairs whose proofs are under way, on which those of their companions may rest.
    pending: BTreeSet<[FunctionId; 2]>,
}

fn unsupported(Obstacle { what, side, line }: Obstacle) -> Finding {
    let side = Side::BOTH[side];
    let detail = format!("Line {line} of the {side} has {what}, which is not supported.");
    Finding { line: Some((side, line)), ..Finding::unknown(Reason::Unsupported, detail) }
}

pub(super) fn vacuous() -> Finding {
    Finding::unknown(
        Reason::Vacuous,
        "The programs never differ, but no input was found that meets the precondition and on which both end and are defined.",
    )
}

fn unmatched(name: &str) -> Finding {
    Finding::unknown(
        Reason::GlobalMismatch,
        format!(
            "No difference was found, but the other file has no static variable with the type and initial value of {name}."
        ),
    )
}

/// An invariant without what only the IR has.
fn in_c(invariant: &mut lockstep_model::Invariant) {
    let facts: Vec<&str> =
        invariant.formula.split(" ∧ ").filter(|it| !it.ends_with("poison")).collect();
    invariant.formula = facts.join(" ∧ ").replace('%', "").replace(".-2", "′").replace(".-", "′");
}

fn pair(lowered: &Lowered) -> Pair<'_> {
    let [source, target] = [0, 1].map(|side| pair::Side {
        module: &lowered.modules[side],
        function: lowered.functions[side],
    });
    Pair { source, target }
}

impl<'a> Exact<'a> {
    pub fn new(
        subjects: [Subject<'a>; 2],
        annotations: &'a Annotations,
        guidance: &'a Guidance,
        options: &'a Options,
    ) -> Result<Self, Finding> {
        let settings = Settings::default();
        let lowered = lower(subjects, annotations, &settings).map_err(unsupported)?;
        Ok(Self { subjects, annotations, guidance, options, settings, lowered, unroll: None })
    }

    fn with(&self, settings: Settings) -> Result<Self, Finding> {
        let lowered = lower(self.subjects, self.annotations, &settings).map_err(unsupported)?;
        Ok(Self { settings, lowered, ..*self })
    }

    /// The same, for a pair that may yet have a hazard. That often takes a second or third iteration.
    pub fn deeper(&self) -> Result<Self, Finding> {
        Ok(Self { unroll: Some(2), ..self.with(self.settings.clone())? })
    }

    /// Whether either side has a loop or a recursion.
    pub fn repeats(&self) -> bool {
        (0..2).any(|side| self.lowered.first_repetition(side).is_some())
    }

    /// Whether the IR says just what the annotations do.
    pub fn says_it_all(&self) -> bool {
        self.annotations.conditions.is_empty()
            || (self.lowered.can_prove
                && self.lowered.can_refute
                && !self.lowered.has_own_postcondition)
    }

    fn options(&self, trust: Trust) -> Options {
        Options {
            relation: Some(Relation::Equivalence),
            assume_target_safe: trust == Trust::Target,
            disable_undef_input: true,
            disable_poison_input: true,
            smt_to: self.options.smt_to,
            src_unroll: self.unroll,
            // This makes sure of the warning about a source that is never defined, but rules out the quickest loop proofs.
            fail_src_ub: !self.repeats() || !self.annotations.conditions.is_empty(),
            ..Options::default()
        }
    }

    pub fn scripts(&self, budget: &Budget) -> Result<Vec<(String, String)>, Finding> {
        let trust = if self.options.assume_target_safe { Trust::Target } else { Trust::SourceOnly };
        refine::scripts(&pair(&self.lowered), &self.options(trust), budget)
    }

    /// A `correct` is never bounded.
    pub fn decide(
        &self,
        trust: Trust,
        solver: &mut dyn Solver,
        budget: &Budget,
        progress: &mut dyn FnMut(Progress),
    ) -> Finding {
        let is_plain =
            self.annotations.conditions.len() == self.annotations.about_calls().conditions.len();
        let pending = is_plain.then(|| self.subjects.map(|it| it.function)).into_iter().collect();
        self.either_way(&mut Means { trust, solver, progress, pending }, budget)
    }

    /// With the library's string functions as calls, and then as loops.
    fn either_way(&self, means: &mut Means, budget: &Budget) -> Finding {
        if !self.lowered.calls_string_functions {
            return self.attempt(means, budget);
        }
        let called = self.attempt(means, &share(budget, 0.4));
        let may_be_cut_short =
            self.lowered.source_writes_strings && called.reason == Some(Reason::SourceMoreDefined);
        if (called.verdict != Verdict::Unknown && !may_be_cut_short)
            || called.reason == Some(Reason::Vacuous)
        {
            return called;
        }
        let spelt = self.with(Settings { strings: Strings::SpeltOut, ..self.settings.clone() });
        spelt.map_or(called, |spelt| spelt.attempt(means, budget))
    }

    fn attempt(&self, means: &mut Means, budget: &Budget) -> Finding {
        let lowered = &self.lowered;
        let own = share(
            budget,
            if lowered.companions.is_empty() && lowered.statics.is_empty() { 0.85 } else { 0.6 },
        );
        let mut stages = |event| {
            if let Progress::Stage(_) = event {
                (means.progress)(event);
            }
        };
        let finding = refine::check(
            &pair(lowered),
            &self.options(means.trust),
            &Settled::default(),
            means.solver,
            &own,
            &mut stages,
        );
        let is_about_recursion = finding.reason == Some(Reason::Approximation)
            && !lowered.companions.is_empty()
            && self.repeats();
        match (finding.verdict, finding.bound) {
            (Verdict::Incorrect, _) => self.weigh(&finding, means, budget),
            (Verdict::Correct, None)
                if !finding.warnings.is_empty() || !lowered.source_may_end() =>
            {
                vacuous()
            }
            (Verdict::Correct, None) if lowered.can_prove => self.complete(finding, means, budget),
            (Verdict::Correct, None) if let Some(name) = lowered.unmatched_statics.first() => {
                unmatched(name)
            }
            (Verdict::Correct, None) => Finding::unknown(
                Reason::NoProof,
                "No difference was found, and no proof for these annotations.",
            ),
            (Verdict::Unknown, _)
                if !finding.another_solver_may_help()
                    && finding.reason != Some(Reason::BoundTooSmall)
                    && !is_about_recursion =>
            {
                let detail = finding
                    .detail
                    .replace(", which LLVM may know more about", ", whose meaning is not modelled");
                Finding { detail: detail.replace(['`', '@'], ""), ..finding }
            }
            (Verdict::Unknown, _) if finding.reason == Some(Reason::InternalError) => finding,
            _ => {
                let found = self.try_long_runs(means.trust, budget);
                let reason = finding.reason.filter(|_| {
                    finding.verdict == Verdict::Unknown && finding.another_solver_may_help()
                });
                found.unwrap_or_else(|| Finding {
                    reason: reason.or(Some(Reason::NoProof)),
                    ..self.unproved(finding.bound)
                })
            }
        }
    }

    /// The `unknown` that names what stood in the way. No run of up to `bound` iterations differs.
    pub fn unproved(&self, bound: Option<u32>) -> Finding {
        let place = [Side::Target, Side::Source]
            .into_iter()
            .find_map(|side| Some((side, self.lowered.first_repetition(side as usize)?)));
        let about = place.map_or(String::new(), |(side, line)| {
            format!(" for what repeats on line {line} of the {side}")
        });
        let within =
            bound.map_or(String::new(), |bound| format!(" in {}", crate::wording::up_to(bound)));
        let detail = format!(
            "No proof was found{about}, and no input on which the programs differ{within}."
        );
        Finding { line: place, ..Finding::unknown(Reason::NoProof, detail) }
    }

    pub fn assumptions(&self, trust: Trust) -> Vec<String> {
        let hazards = if trust == Trust::Target { self.lowered.hazards() } else { Vec::new() };
        let of_target = [
            (HazardKind::Overflow, "The target does not overflow a signed +, - or *."),
            (
                HazardKind::Bounds,
                "The target accesses only objects that are alive, and its pointers stay within their bounds.",
            ),
            (HazardKind::Termination, "The target terminates."),
        ];
        let of_target = of_target
            .into_iter()
            .filter(|it| hazards.iter().any(|hazard| hazard.kind == it.0))
            .map(|it| it.1);
        of_target
            .chain(self.lowered.assumptions.iter().map(|it| it.wording()))
            .map(Into::into)
            .collect()
    }

    /// A proof takes it that the functions that are not inlined agree, so each of those needs its own.
    fn complete(&self, mut proof: Finding, means: &mut Means, budget: &Budget) -> Finding {
        proof.assumptions.retain(|it| it != Caveat::CalleesAgree.wording());
        proof.assumptions.splice(..0, self.assumptions(means.trust));
        proof.invariants.iter_mut().for_each(in_c);
        proof.invariants =
            proof.invariants.into_iter().filter(|it| !it.formula.is_empty()).collect();
        let annotations = self.annotations.about_calls();
        for &ids in &self.lowered.companions {
            let side = usize::from(ids[0].is_none());
            let own = self.lowered.modules[side]
                .function(ids[side].unwrap_or(self.lowered.functions[side]));
            let failure = |reason, why: &str| Finding {
                line: Some((Side::BOTH[side], own.line.max(1))),
                ..Finding::unknown(
                    reason,
                    format!("The rest agrees if the two versions of {} do. {why}", own.name),
                )
            };
            let defined = [0, 1].map(|side| {
                let module = self.subjects[side].module;
                ids[side]
                    .filter(|id| {
                        module.functions.get(id.index()).is_some_and(|it| !it.is_declaration())
                    })
                    .map(|function| Subject { module, function })
            });
            let [source, target] = match defined {
                // The library's own function, on both sides.
                [None, None] if ids.iter().all(Option::is_some) => continue,
                [Some(a), Some(b)]
                    if a.module.function(a.function).ty == b.module.function(b.function).ty =>
                {
                    [a, b]
                }
                _ => {
                    return failure(
                        Reason::NoProof,
                        "The other file has no such function with the same parameters.",
                    );
                }
            };
            if !means.pending.insert([source.function, target.function])
                || lockstep_c::is_unchanged([source, target])
            {
                continue;
            }
            let exact = Exact::new([source, target], &annotations, self.guidance, self.options);
            let finding =
                exact.map_or_else(|finding| finding, |exact| exact.either_way(means, budget));
            if finding.verdict != Verdict::Correct {
                means.pending.remove(&[source.function, target.function]);
                return failure(Reason::NoProof, &finding.detail);
            }
            let new: Vec<String> = finding
                .assumptions
                .into_iter()
                .filter(|it| !proof.assumptions.contains(it))
                .collect();
            proof.assumptions.extend(new);
        }
        proof
    }

    fn present(&self, finding: &Finding) -> Option<Shown> {
        let texts = self.guidance.texts.as_ref().map(|[source, target]| [&**source, &**target]);
        let presenter = Presenter::new(&self.lowered, self.subjects.map(|it| it.module));
        presenter.present(&finding.counterexample.as_ref()?.witness, texts)
    }

    /// Why a difference between the lowered functions may be none between the programs.
    fn doubt(&self, shown: &Shown) -> Option<&'static str> {
        let lowered = &self.lowered;
        let is_fault = matches!(
            shown.kind,
            DifferenceKind::TargetUndefined | DifferenceKind::DoesNotTerminate
        );
        let has_strangers = lowered.companions.iter().any(|ids| ids.contains(&None));
        Some(match shown.kind {
            _ if !lowered.can_refute && !lowered.unmatched_statics.is_empty() => {
                "the static variables of the two files may stand for each other"
            }
            _ if !lowered.can_refute => {
                "whether the annotations allow that input cannot be evaluated"
            }
            _ if lowered.has_own_postcondition && !is_fault => "the postcondition may allow that",
            _ if shown.is_leak && !lowered.companions.is_empty() => {
                "a function that is not inlined may make up for that"
            }
            _ if let Some(doubt) = shown.doubt => doubt,
            DifferenceKind::EventsDiffer | DifferenceKind::MemoryDiffers
                if lowered.formats_differ && !shown.is_leak =>
            {
                "the two may write the same text"
            }
            DifferenceKind::EventsDiffer | DifferenceKind::MemoryDiffers
                if has_strangers && lowered.passes_functions() =>
            {
                "functions with different names may do the same"
            }
            _ => return None,
        })
    }

    /// The verdict on a counterexample about the lowered functions.
    fn weigh(&self, found: &Finding, means: &mut Means, budget: &Budget) -> Finding {
        let Some(shown) = self.present(found) else {
            return Finding::internal_error("a counterexample could not be put in C's terms");
        };
        let settings = self.settings.clone();
        let mut retry = |settings| {
            self.with(settings).map_or_else(|finding| finding, |exact| exact.attempt(means, budget))
        };
        if shown.stays_in_call && !settings.calls_return && self.lowered.calls_same_externals() {
            let returning = retry(Settings { calls_return: true, ..settings.clone() });
            if returning.verdict != Verdict::Unknown {
                return returning;
            }
        }
        if self.needs_history() {
            let reached = retry(Settings { statics: Statics::Reached, ..settings });
            if reached.verdict == Verdict::Incorrect {
                return reached;
            }
            return match self.lowered.unmatched_statics.first() {
                Some(name) => unmatched(name),
                None => Finding::unknown(
                    Reason::NoProof,
                    format!(
                        "{} No earlier calls were found that leave the static variables so.",
                        shown.sentence
                    ),
                ),
            };
        }
        self.finding(found, shown)
    }

    /// Whether a counterexample must first show how the `static` variables came by their values.
    fn needs_history(&self) -> bool {
        self.settings.statics == Statics::Arbitrary && !self.lowered.statics.is_empty()
    }

    fn finding(&self, found: &Finding, mut shown: Shown) -> Finding {
        if let Some(doubt) = self.doubt(&shown) {
            return Finding::unknown(
                Reason::Approximation,
                format!("{} But {doubt}.", shown.sentence),
            );
        }
        let reason = match (shown.check, shown.kind) {
            (Some(Check::Postcondition), _) => Some(Reason::PostconditionFails),
            _ if shown.is_leak => Some(Reason::Leak),
            (_, DifferenceKind::MorePoisonous | DifferenceKind::MoreUndefined) => {
                Some(Reason::SourceMoreDefined)
            }
            (_, DifferenceKind::EventsDiffer) => Some(Reason::CallMismatch),
            _ => found.reason,
        };
        let example = &mut shown.counterexample;
        if reason != Some(Reason::SourceMoreDefined) {
            example.cause = None;
        }
        if !example.witness.is_empty() {
            example.witness.insert_str(0, &spell(&self.settings));
        }
        let line = example
            .difference
            .as_ref()
            .and_then(|it| it.target.line)
            .map(|line| (Side::Target, line));
        Finding {
            verdict: Verdict::Incorrect,
            reason,
            detail: shown.sentence,
            line,
            counterexample: Some(Box::new(shown.counterexample)),
            test: shown.test.map(Into::into),
            ..Finding::default()
        }
    }

    pub fn try_long_runs(&self, trust: Trust, budget: &Budget) -> Option<Finding> {
        let parameters = pair(&self.lowered).runnable().source.function.parameters.len();
        let mut counts = LONG_COUNTS.iter().take_while(|_| budget.check().is_ok());
        counts.find_map(|&count| self.try_input(&vec![count; parameters], trust, budget))
    }

    /// The counterexample, if the functions differ on these integers, with a large buffer of zeros behind each pointer.
    pub fn try_input(&self, values: &[u64], trust: Trust, budget: &Budget) -> Option<Finding> {
        let pair = pair(&self.lowered).runnable();
        let parameters = &pair.source.function.parameters;
        let mut witness = Witness::default();
        for ((parameter, &value), number) in parameters.iter().zip(values).zip(1..) {
            let lane = match parameter.ty {
                Type::Int(width @ ..=64) => Lane::Bits((value & (u64::MAX >> (64 - width))).into()),
                Type::Ptr(_) => {
                    let (name, address) = (BlockName::Outside(number), u64::from(number) << 32);
                    witness.blocks.insert(
                        name.clone(),
                        Block { address, size: BUFFER_BYTES, ..Block::default() },
                    );
                    Lane::Pointer { address, provenance: Provenance::Block(name) }
                }
                _ => return None,
            };
            witness.arguments.push(Argument::Lanes(vec![lane]));
        }
        let options = lockstep_interp::Options { run_callees: true, ..Default::default() };
        let counts = |kind| {
            trust == Trust::SourceOnly
                || !matches!(
                    kind,
                    DifferenceKind::TargetUndefined | DifferenceKind::DoesNotTerminate
                )
        };
        if values.len() != parameters.len()
            || self.needs_history()
            || !matches!(replay(&pair, &witness, &options).outcome, Outcome::Differs(it) if it.is_proof() && counts(it.kind))
        {
            return None;
        }
        let simplifying = share(budget, 0.3);
        let found = explain::explain(
            &pair,
            &explain::simplify(&pair, witness, &|| simplifying.check().is_err()),
        )?;
        Some(self.finding(&found, self.present(&found)?))
            .filter(|it| it.verdict == Verdict::Incorrect)
    }
}

/// How a witness starts, since it belongs to the functions that these settings give.
fn spell(settings: &Settings) -> String {
    let flags = [
        settings.strings == Strings::SpeltOut,
        settings.statics == Statics::Reached,
        settings.calls_return,
    ];
    format!("c{}:", flags.map(|flag| u8::from(flag).to_string()).concat())
}

pub(crate) fn rerun(
    pair: &Pair,
    guidance: &Guidance,
    witness: &str,
    arguments: &[String],
) -> Result<Result<Rerun, RerunError>, Finding> {
    let is_set = |at: usize| witness.as_bytes().get(at) == Some(&b'1');
    let settings = Settings {
        strings: if is_set(1) { Strings::SpeltOut } else { Strings::Called },
        statics: if is_set(2) { Statics::Reached } else { Statics::Arbitrary },
        calls_return: is_set(3),
    };
    let (subjects, prefix) = (subjects(pair), spell(&settings));
    let lowered =
        lower(subjects, &guidance.annotations_of(pair), &settings).map_err(unsupported)?;
    let presenter = Presenter::new(&lowered, subjects.map(|it| it.module));
    let mut again = presenter.rerun(witness.strip_prefix(&prefix).unwrap_or_default(), arguments);
    if let Ok(again) = &mut again {
        again.counterexample.witness.insert_str(0, &prefix);
    }
    Ok(again)
}

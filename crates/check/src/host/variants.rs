//! Checks a pair through the rewrites of `lockstep-ir`: once for each vscale, and with its intrinsics defined as plain IR.

use lockstep_ir::Stance;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, PoisonError};

use lockstep_ir::{Lowered, Lowering, Module, ObstacleKind, Symbol, same_function};
use lockstep_term::{Budget, Solver};
use rustc_hash::FxHashMap;

use crate::explain::{Counterexample, Side, Step};
use crate::finding::Finding;
use crate::job::{Progress, Settled};
use crate::pair::{self, Pair};
use crate::refine;
use crate::report::{Reason, Verdict};
use crate::request::Options;
use crate::wording::{SOURCE_ALWAYS_POISON, SOURCE_ALWAYS_UNDEFINED};

/// Where `vscale_range` sets no bound, the powers of two up to this are checked.
const USUAL_VSCALE: u32 = 16;
/// A greater vscale is checked only while no vector has more lanes than this.
const MOST_LANES: u32 = 256;

/// What the functions of one module hold or reach.
#[derive(Default)]
struct Needs {
    scalable: FxHashMap<Symbol, ()>,
    lowerable: FxHashMap<Symbol, ()>,
    opaque: FxHashMap<Symbol, ()>,
}

/// The rewritten modules of a request, each made when a job first needs it.
#[derive(Default)]
pub(super) struct Variants {
    /// By the address of the module, which stays in its vector.
    needs: FxHashMap<usize, Needs>,
    made: Mutex<FxHashMap<(usize, Lowering), Arc<Lowered>>>,
}

fn key(module: &Module) -> usize {
    std::ptr::from_ref(module) as usize
}

/// A pair in rewritten modules.
pub(super) struct Variant {
    lowering: Lowering,
    sides: [(Arc<Lowered>, lockstep_ir::FunctionId); 2],
}

impl Variant {
    pub fn pair(&self) -> Pair<'_> {
        let [source, target] = (self.sides.each_ref())
            .map(|(lowered, function)| pair::Side { module: &lowered.module, function: *function });
        Pair { source, target }
    }

    /// What starts the names of its queries and its witnesses.
    fn tag(&self) -> String {
        let vscale = self.lowering.vscale.map(|vscale| format!("vscale{vscale}-"));
        let plain = if self.lowering.has_plain_inputs { "plain-" } else { "" };
        let alone = if self.lowering.stance == Some(Stance::OneThread) { "alone-" } else { "" };
        vscale.unwrap_or_default() + plain + alone
    }

    /// Leaves out the steps within definitions, and makes the witness say which variant it is of.
    pub fn present(&self, counterexample: &mut Counterexample) {
        counterexample.witness.insert_str(0, &self.tag());
        let runs = [&mut counterexample.source, &mut counterexample.target];
        for (run, (lowered, _)) in runs.into_iter().zip(&self.sides) {
            // The last step may be the one that is undefined.
            let (last, mut skipped) = (run.steps.pop(), 0);
            run.steps.retain_mut(|step| {
                step.skipped_before += std::mem::take(&mut skipped);
                let is_shown =
                    !lowered.intermediates.contains(&(step.line, step.name.as_str().into()));
                skipped = if is_shown { 0 } else { step.skipped_before };
                is_shown
            });
            run.steps.extend(
                last.map(|last| Step { skipped_before: last.skipped_before + skipped, ..last }),
            );
        }
    }

    /// The first obstacle that `describe` has words for, as a finding.
    fn obstacle(&self, describe: fn(&Module, ObstacleKind) -> Option<String>) -> Option<Finding> {
        self.sides.iter().zip([Side::Source, Side::Target]).find_map(|((lowered, id), side)| {
            let obstacle = lowered.obstacles.get(&Symbol::Function(*id))?;
            let finding =
                Finding::unknown(Reason::Unsupported, describe(&lowered.module, obstacle.kind)?);
            Some(Finding { line: Some((side, obstacle.line)), ..finding })
        })
    }

    fn bad_layout(&self) -> Option<Finding> {
        self.obstacle(|_, kind| {
            let detail =
                "This scalable vector is too long, or lies in memory as no fixed vector does.";
            (kind == ObstacleKind::ScalableLayout).then(|| detail.into())
        })
    }

    fn maybe_undef(&self) -> Option<Finding> {
        self.obstacle(|module, kind| {
            let ObstacleKind::MaybeUndef(callee) = kind else { return None };
            Some(format!(
                "`{}` is modelled only where its operands cannot be undef.",
                module.function(callee).name
            ))
        })
    }
}

/// One job's means.
pub(super) struct Means<'a, 'b> {
    pub options: &'a Options,
    pub settled: &'a Settled,
    pub solver: &'a mut dyn Solver,
    pub budget: Budget<'b>,
    pub progress: &'a mut dyn FnMut(Progress),
}

impl Variants {
    pub fn of(modules: &[Module]) -> Self {
        let needs = |module: &Module| Needs {
            scalable: module.scalable_functions(),
            lowerable: module.lowerable_functions(),
            opaque: module.opaque_functions(),
        };
        Variants {
            needs: modules.iter().map(|module| (key(module), needs(module))).collect(),
            ..Self::default()
        }
    }

    fn either(&self, pair: &Pair, set: fn(&Needs) -> &FxHashMap<Symbol, ()>) -> bool {
        [pair.source, pair.target].iter().any(|side| {
            self.needs
                .get(&key(side.module))
                .is_some_and(|needs| set(needs).contains_key(&Symbol::Function(side.function)))
        })
    }

    fn is_scalable(&self, pair: &Pair) -> bool {
        self.either(pair, |needs| &needs.scalable)
    }

    pub fn concern(&self, pair: &Pair) -> bool {
        self.is_scalable(pair)
            || self.either(pair, |needs| &needs.lowerable)
            || self.either(pair, |needs| &needs.opaque)
    }

    fn variant(&self, pair: &Pair, lowering: Lowering) -> Variant {
        let mut made = self.made.lock().unwrap_or_else(PoisonError::into_inner);
        let sides = [pair.source, pair.target].map(|pair::Side { module, function }| {
            let entry = made.entry((key(module), lowering));
            (entry.or_insert_with(|| Arc::new(module.lowered(lowering))).clone(), function)
        });
        Variant { lowering, sides }
    }

    /// One lowering for each vscale that is to be checked.
    fn lowerings(&self, pair: &Pair, options: &Options) -> Vec<Lowering> {
        let stance = self.either(pair, |needs| &needs.opaque).then_some(Stance::Opaque);
        let lowering =
            |vscale| Lowering { vscale, has_plain_inputs: options.disable_undef_input, stance };
        if self.is_scalable(pair) {
            vscales(pair).into_iter().map(Some).map(lowering).collect()
        } else {
            vec![lowering(None)]
        }
    }

    /// The worst finding of any variant.
    pub fn check(&self, pair: &Pair, mut means: Means) -> Finding {
        let Pair { source, target } = pair;
        let is_unchanged = !std::ptr::eq(source.module, target.module)
            && !means.options.fail_src_ub
            && same_function(source.module, source.function, target.module, target.function);
        if is_unchanged {
            return refine::check(
                pair,
                means.options,
                means.settled,
                means.solver,
                &means.budget,
                means.progress,
            );
        }
        if let Some(finding) = narrower_range(pair).filter(|_| self.is_scalable(pair)) {
            return finding;
        }
        let (lowerings, whole) = (self.lowerings(pair, means.options), means.budget);
        let mut all = Finding::correct(None);
        all.assumptions.extend(self.is_scalable(pair).then(|| vscale_assumption(pair)));
        let is_partial = self.is_scalable(pair) && !covers_range(pair);
        let refuses_partial = is_partial && means.options.require_proof;
        let mut unknown = None;
        for (position, lowering) in lowerings.iter().enumerate() {
            let left = lowerings.len() - position;
            let shares = if may_loop(pair) { left } else { 1 };
            means.budget = whole.within_millis(whole.remaining_millis() / shares as f64);
            // A bound is the pair's only once it holds of every variant.
            let earlier = (left == 1 && unknown.is_none() && !refuses_partial).then_some(&all);
            let mut finding = self.check_stances(pair, *lowering, earlier, &mut means);
            if let (Some(vscale), false) = (lowering.vscale, finding.verdict == Verdict::Correct) {
                finding.detail = format!("With vscale {vscale}: {}", finding.detail);
            }
            match finding.verdict {
                Verdict::Correct => {
                    // What is said of the source always must be so in every variant.
                    let is_lacking = |warning: &&str| {
                        let has = |it: &Finding| it.warnings.iter().any(|found| found == warning);
                        !has(&finding) || position > 0 && !has(&all)
                    };
                    let lacking: Vec<_> = [SOURCE_ALWAYS_POISON, SOURCE_ALWAYS_UNDEFINED]
                        .into_iter()
                        .filter(is_lacking)
                        .collect();
                    all = both_correct(all, finding);
                    all.warnings.retain(|warning| !lacking.contains(&warning.as_str()));
                }
                Verdict::Unknown => _ = unknown.get_or_insert(finding),
                Verdict::Error | Verdict::Incorrect => return finding,
            }
        }
        let unproved = || {
            Finding::unknown(
                Reason::ProofRequired,
                format!("Correct where vscale is {}, but a proof was required.", listed(pair)),
            )
        };
        unknown.or(refuses_partial.then(unproved)).unwrap_or(all)
    }

    /// Each stance is good for one verdict only.
    fn check_stances(
        &self,
        pair: &Pair,
        lowering: Lowering,
        earlier: Option<&Finding>,
        means: &mut Means,
    ) -> Finding {
        let first = self.check_lowering(pair, lowering, earlier, means);
        if lowering.stance.is_none() || first.verdict == Verdict::Correct {
            return first;
        }
        // LLVM expands atomics into loops that branch on memory, as if that never held poison.
        let options = &Options {
            disable_poison_input: true,
            disable_undef_input: true,
            ..means.options.clone()
        };
        let alone = self.variant(pair, on_one_thread(lowering));
        let [source, target] =
            [pair.source, pair.target].map(|side| side.module.function(side.function));
        let must_progress = target.attributes.function.mustprogress
            || target.instructions.iter().any(|it| it.metadata.loop_mustprogress);
        // On one thread, a loop that waits for another makes no progress, and nothing synchronises.
        let counts = |it: &Finding| {
            let may_wait =
                must_progress && may_loop(pair) && it.reason == Some(Reason::SourceMoreDefined);
            !may_wait && !source.attributes.function.nosync && has_same_assembly(pair)
        };
        match alone.bad_layout().unwrap_or_else(|| check_variant(&alone, options, None, means)) {
            second if second.verdict == Verdict::Incorrect && counts(&second) => second,
            _ if first.verdict == Verdict::Incorrect
                || first.detail.contains(lockstep_ir::OPAQUE) =>
            {
                let detail = "No difference could be shown. But a proof needs both sides to have the same atomic operations, \
operand bundles, funclets, strict or `x86_fp80` arithmetic and target intrinsics with effects, on the same values and memory.";
                Finding { line: first.line, ..Finding::unknown(Reason::Approximation, detail) }
            }
            _ => first,
        }
    }

    fn check_lowering(
        &self,
        pair: &Pair,
        lowering: Lowering,
        earlier: Option<&Finding>,
        means: &mut Means,
    ) -> Finding {
        let variant = self.variant(pair, lowering);
        if let Some(finding) = variant.bad_layout() {
            return finding;
        }
        let finding = check_variant(&variant, means.options, earlier, means);
        let is_unmodelled =
            matches!(finding.reason, Some(Reason::Unsupported | Reason::Approximation));
        let Some(mut blocked) = variant.maybe_undef().filter(|_| is_unmodelled) else {
            return finding;
        };
        if !lowering.has_plain_inputs {
            // A counterexample with no undef among its inputs is one all the same.
            let options = Options { disable_undef_input: true, ..means.options.clone() };
            let plain = self.variant(pair, Lowering { has_plain_inputs: true, ..lowering });
            match check_variant(&plain, &options, None, means) {
                finding if finding.verdict == Verdict::Incorrect => return finding,
                finding if finding.verdict == Verdict::Correct && finding.bound.is_none() => {
                    blocked.detail += " The pair is correct if no input is undef, as with `noundef` or `--disable-undef-input`.";
                }
                finding if finding.another_solver_may_help() => return finding,
                _ => {}
            }
        }
        blocked
    }

    /// The queries of each variant.
    pub fn scripts(
        &self,
        pair: &Pair,
        options: &Options,
        budget: &Budget,
    ) -> Result<Vec<(String, String)>, Finding> {
        let mut all = Vec::new();
        for lowering in self.lowerings(pair, options) {
            let variant = self.variant(pair, lowering);
            variant.bad_layout().map_or(Ok(()), Err)?;
            let scripts = refine::scripts(&variant.pair(), options, budget)?;
            all.extend(scripts.into_iter().map(|(name, script)| (variant.tag() + &name, script)));
        }
        Ok(all)
    }

    /// The variant of the least vscale, if it can be run.
    pub fn first(&self, pair: &Pair, options: &Options) -> Option<Variant> {
        let variant = self.variant(pair, on_one_thread(*self.lowerings(pair, options).first()?));
        variant.bad_layout().is_none().then_some(variant)
    }

    /// The variant in which a counterexample was found, and its witness without the tag that says so.
    pub fn of_witness<'w>(&self, pair: &Pair, witness: &'w str) -> (Variant, &'w str) {
        let scaled = witness.strip_prefix("vscale").and_then(|rest| rest.split_once('-'));
        let vscale = scaled
            .and_then(|(digits, _)| digits.parse().ok())
            .filter(|vscale| vscales(pair).contains(vscale));
        let rest = scaled.map_or(witness, |(_, rest)| rest);
        let plain = rest.strip_prefix("plain-");
        let rest = plain.unwrap_or(rest);
        let alone = rest.strip_prefix("alone-");
        let lowering = Lowering {
            vscale,
            has_plain_inputs: plain.is_some(),
            stance: alone.map(|_| Stance::OneThread),
        };
        (self.variant(pair, lowering), alone.unwrap_or(rest))
    }
}

/// Other assembly, or none, may do the same.
fn has_same_assembly(pair: &Pair) -> bool {
    let [ours, theirs] = [pair.source, pair.target].map(|pair::Side { module, function }| {
        let bodies = module.with_callees(function).into_iter();
        let all = bodies.flat_map(|id| &module.function(id).instructions);
        all.filter_map(|it| it.assembly()).collect::<Vec<_>>()
    });
    ours.iter().all(|it| theirs.contains(it)) && theirs.iter().all(|it| ours.contains(it))
}

fn on_one_thread(lowering: Lowering) -> Lowering {
    Lowering { stance: lowering.stance.and(Some(Stance::OneThread)), ..lowering }
}

/// `earlier` is what holds of all the other variants, if this one is the last and they are correct.
fn check_variant(
    variant: &Variant,
    options: &Options,
    earlier: Option<&Finding>,
    means: &mut Means,
) -> Finding {
    let tag = variant.tag();
    let own = means.settled.queries.iter().filter_map(|name| name.strip_prefix(&tag));
    let settled = Settled { queries: own.map(str::to_owned).collect(), bound: means.settled.bound };
    let mut progress = |event| match (event, earlier) {
        (Progress::Query(name), _) => (means.progress)(Progress::Query(format!("{tag}{name}"))),
        (Progress::Bound { bound, assumptions, warnings }, Some(earlier)) => {
            let all = both_correct(
                earlier.clone(),
                Finding { assumptions, warnings, ..Finding::correct(Some(bound)) },
            );
            let Finding { bound: least, assumptions, warnings, .. } = all;
            (means.progress)(Progress::Bound {
                bound: least.unwrap_or(bound),
                assumptions,
                warnings,
            });
        }
        (Progress::Bound { .. }, None) => {}
        (event, _) => (means.progress)(event),
    };
    let mut finding = refine::check(
        &variant.pair(),
        options,
        &settled,
        means.solver,
        &means.budget,
        &mut progress,
    );
    if let Some(counterexample) = &mut finding.counterexample {
        variant.present(counterexample);
    }
    finding
}

fn both_correct(first: Finding, mut second: Finding) -> Finding {
    for (all, earlier) in
        [(&mut second.assumptions, first.assumptions), (&mut second.warnings, first.warnings)]
    {
        all.retain(|text| !earlier.contains(text));
        all.splice(..0, earlier);
    }
    let bound = first.bound.into_iter().chain(second.bound).min();
    // A sentence about one variant may not hold of another.
    let detail = if bound == second.bound { second.detail } else { String::new() };
    Finding { bound, reason: first.reason.or(second.reason), detail, ..second }
}

/// A bounded check goes as deep as its time allows, and so must be given only its share.
pub(super) fn may_loop(pair: &Pair) -> bool {
    [pair.source, pair.target].iter().any(|pair::Side { module, function }| {
        module.function(*function).instructions.iter().any(|instruction| {
            instruction.opcode.successors().iter().any(|next| *next <= instruction.block)
                || instruction
                    .called_function()
                    .is_some_and(|callee| !module.function(callee).is_declaration())
        })
    })
}

fn range_of(side: &pair::Side) -> Option<RangeInclusive<u32>> {
    side.module.function(side.function).vscale_range()
}

/// Never empty.
fn vscales(pair: &Pair) -> Vec<u32> {
    let range =
        range_of(&pair.source).filter(|range| range.start().is_power_of_two() && !range.is_empty());
    let (least, greatest) = range.map_or((1, u32::MAX), RangeInclusive::into_inner);
    let lanes =
        [pair.source, pair.target].map(|side| side.module.function(side.function).scalable_lanes());
    let affordable = if greatest == u32::MAX {
        0
    } else {
        MOST_LANES.checked_div(lanes[0].max(lanes[1])).unwrap_or(greatest)
    };
    let last = greatest.min(affordable.max(USUAL_VSCALE)).max(least);
    std::iter::successors(Some(least), |vscale| vscale.checked_mul(2))
        .take_while(|vscale| *vscale <= last)
        .collect()
}

fn covers_range(pair: &Pair) -> bool {
    range_of(&pair.source).is_some_and(|range| vscales(pair).last() == Some(range.end()))
}

fn listed(pair: &Pair) -> String {
    let mut numbers: Vec<String> = vscales(pair).iter().map(u32::to_string).collect();
    let last = numbers.pop().unwrap_or_default();
    if numbers.is_empty() { last } else { format!("{} or {last}", numbers.join(", ")) }
}

fn vscale_assumption(pair: &Pair) -> String {
    let rest = if covers_range(pair) {
        ", as `vscale_range` says"
    } else {
        "; other values were not checked"
    };
    format!("vscale is {}{rest}.", listed(pair))
}

fn narrower_range(pair: &Pair) -> Option<Finding> {
    let target = range_of(&pair.target)?;
    let is_kept = range_of(&pair.source)
        .is_some_and(|source| target.contains(source.start()) && target.contains(source.end()));
    let finding = Finding::unknown(
        Reason::Unsupported,
        "The target's `vscale_range` promises more than the source's.",
    );
    let line = pair.target.module.function(pair.target.function).line;
    (!is_kept).then_some(Finding { line: Some((Side::Target, line)), ..finding })
}

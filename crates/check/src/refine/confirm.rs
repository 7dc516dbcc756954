//! Replays a solver's model before it counts as a counterexample.

use lockstep_encode::ledger::Ground;
use lockstep_interp::witness::Witness;
use lockstep_interp::{self as interp, DifferenceKind, Inconclusive, Outcome, Replay, replay};
use lockstep_model::{Caveat, Effect, Remark, Side};
use lockstep_prove::Check;
use lockstep_term::{Model, Term};

use super::prover::{Prover, at_line};
use super::queries::Problem;
use super::witness::witness;
use crate::explain::{self, Search};
use crate::finding::Finding;
use crate::job::Stage;
use crate::report::Reason;

impl Problem<'_, '_> {
    /// Gives the source its likeliest choices. A model of a query over all choices holds for those too.
    pub fn settle_choices(&self, model: &mut Model) {
        let t = self.encoding.world.terms;
        let values: Vec<_> =
            self.likeliest.iter().map(|&(choice, term)| (choice, model.eval(t, term))).collect();
        values.into_iter().for_each(|(choice, value)| model.set(choice, value));
    }

    /// Why the difference in this model may be the encoding's fault.
    pub fn doubt_in(&self, model: &mut Model) -> Option<Finding> {
        self.settle_choices(model);
        let t = self.encoding.world.terms;
        let doubt =
            self.obligations.doubts.iter().find(|doubt| model.eval_bool(t, doubt.arises))?;
        Some(rests_on(&doubt.remark))
    }

    /// The caveats with this effect that apply to the runs in the model.
    fn remarks<'p>(&'p self, model: &'p Model, effect: Effect) -> impl Iterator<Item = &'p Remark> {
        let t = self.encoding.world.terms;
        let notes = self.encoding.notes().filter(move |note| note.remark.caveat.effect() == effect);
        notes.filter(move |note| model.eval_bool(t, note.arises)).map(|note| &note.remark)
    }

    /// A risk that only the target runs in this model.
    fn concern_in(&self, model: &Model) -> Option<Finding> {
        let t = self.encoding.world.terms;
        let concern = self.obligations.concerns.iter().find(|it| model.eval_bool(t, it.arises))?;
        Some(match &concern.ground {
            Ground::Caveat(remark) => rests_on(remark),
            Ground::Promise(claim) => {
                at_line(Side::Target, concern.line, Reason::Approximation, |place| {
                    format!(
                        "The target promises more than the source, and that cannot be checked: {} ({place}).",
                        claim.promise
                    )
                })
            }
        })
    }
}

pub(super) fn rests_on(remark: &Remark) -> Finding {
    at_line(remark.side, remark.line, Reason::Approximation, |place| {
        format!("The only difference found rests on {remark} ({place}).")
    })
}

impl Prover<'_> {
    fn replay(&self, witness: &Witness) -> Replay {
        let options = interp::Options { run_callees: true, ..interp::Options::default() };
        replay(&self.task.pair.runnable(), witness, &options)
    }

    /// The interpreter takes the strict reading, so its run says nothing of a point that is read leniently.
    fn is_evidence(&self, replayed: &Replay) -> bool {
        replayed.unsettled.is_disjoint(&self.task.relaxed)
    }

    /// The counterexample, if the model shows a difference that no choice of the source's could mend.
    pub fn proved_by_one_run(
        &mut self,
        problem: &Problem,
        formula: Term,
        model: &Model,
    ) -> Option<Finding> {
        let mut model = model.clone();
        if problem.doubt_in(&mut model).is_some() {
            return None;
        }
        self.present_if_proof(witness(problem, formula, &model))
    }

    fn present_if_proof(&mut self, witness: Witness) -> Option<Finding> {
        let replayed = self.replay(&witness);
        let is_proof = matches!(&replayed.outcome, Outcome::Differs(it) if it.is_proof());
        (is_proof && self.is_evidence(&replayed)).then(|| self.present(witness)).flatten()
    }

    /// The verdict on a model that holds for all of the source's choices.
    pub fn confirm(&mut self, problem: &Problem, formula: Term, mut model: Model) -> Finding {
        problem.settle_choices(&mut model);
        let witness = witness(problem, formula, &model);
        let encoding = problem.encoding;
        let calls_definition =
            encoding.source.calls_definitions || encoding.target.calls_definitions;
        let concern = problem.concern_in(&model);
        let unconfirmed = |reason, why: Inconclusive| {
            Finding::unknown(
                reason,
                format!("A difference was found but cannot be confirmed: {why}."),
            )
        };
        let replayed = self.replay(&witness);
        // Where one run shows too little, the solver may have seen another difference, which is none.
        let meets =
            |caveat| problem.remarks(&model, Effect::Approximation).any(|it| it.caveat == caveat);
        let may_be_another = |it: &interp::Difference| match it.kind {
            DifferenceKind::EventsDiffer => {
                it.rests_on_source_choice && meets(Caveat::ExposedPointer)
            }
            DifferenceKind::MemoryDiffers | DifferenceKind::MorePoisonous => {
                !self.is_evidence(&replayed) && meets(Caveat::AttributeInPart)
            }
            // The replay pairs locals as it meets them, and so may get past what the solver saw.
            DifferenceKind::ValueDiffers
            | DifferenceKind::EndsDifferently
            | DifferenceKind::TargetUndefined => {
                let fails = |&(check, failure): &(Check, Term)| {
                    matches!(check, Check::Calls | Check::Memory)
                        && model.eval_bool(encoding.world.terms, failure)
                };
                it.rests_on_source_choice
                    && meets(Caveat::LocalPairing)
                    && problem.obligations.failures.iter().any(fails)
            }
            _ => false,
        };
        let disagreement = match replayed.outcome.clone() {
            Outcome::Differs(difference) => match difference.doubt {
                Some(doubt) => return concern.unwrap_or_else(|| rests_on(&doubt)),
                // The solver knew nothing of the callees' choices, and a risk is not a difference that it has shown.
                None if may_be_another(&difference) => "the encoding is not exact".to_owned(),
                None if difference.rests_on_source_choice
                    && (calls_definition || concern.is_some()) =>
                {
                    "the difference rests on a choice of the source's".to_owned()
                }
                None => {
                    let finding = self.present(witness);
                    if difference.rests_on_source_choice {
                        // Another choice may lead past a point that this run did not meet.
                        let met = self.met.iter().filter(|it| {
                            matches!(it.effect(), Effect::Unsettled | Effect::Practice)
                        });
                        self.counterexample_meets.extend(met);
                    }
                    return finding.unwrap_or_else(|| {
                        Finding::internal_error("a counterexample could not be explained")
                    });
                }
            },
            Outcome::Refines => "the two runs agree".to_owned(),
            Outcome::Inconclusive(why @ Inconclusive::Unsupported(..)) => {
                return concern.unwrap_or_else(|| unconfirmed(Reason::Unsupported, why));
            }
            Outcome::Inconclusive(why @ Inconclusive::OutOfFuel(_)) if !calls_definition => {
                return unconfirmed(Reason::TooLarge, why);
            }
            Outcome::Inconclusive(why) => why.to_string(),
        };
        self.needs_callees |= calls_definition;
        if let Some(concern) = concern {
            return concern;
        }
        let whole_source =
            |caveat: Caveat| rests_on(&caveat.at(Side::Source, self.task.source.function().line));
        if calls_definition {
            return whole_source(Caveat::DefinedCallees);
        }
        if let Some(remark) = problem.remarks(&model, Effect::Approximation).next() {
            return rests_on(remark);
        }
        if problem.obligations.looks_twice() {
            return whole_source(Caveat::SecondLook);
        }
        if !self.task.relaxed.is_empty() {
            return Finding::unknown(
                Reason::Approximation,
                "The only difference found on the lenient reading cannot be replayed.",
            );
        }
        Finding::internal_error(&format!(
            "the solver's counterexample does not replay: {disagreement}"
        ))
    }

    /// Looks for a counterexample by running both sides, which reaches iterations that unrolling does not.
    pub fn search(&mut self, runs: u32) -> Option<Finding> {
        let (options, budget) = (self.task.options, self.budget);
        let search = Search {
            runs,
            seed: 1,
            undef_inputs: !options.disable_undef_input,
            poison_inputs: !options.disable_poison_input,
        };
        let witness =
            explain::search(&self.task.pair.runnable(), &search, &|| budget.check().is_err())?;
        let mut witness = witness;
        if self.task.is_equivalence() {
            witness.blocks.values_mut().for_each(|block| block.read_only = false);
        }
        let replayed = self.replay(&witness);
        // A run does not say whether undefined behaviour is a hazard, so that is left to the solver.
        let counts = matches!(&replayed.outcome, Outcome::Differs(it) if !self.task.trusts_target()
            || !matches!(it.kind, DifferenceKind::TargetUndefined | DifferenceKind::DoesNotTerminate));
        (counts && self.is_evidence(&replayed)).then(|| self.present(witness)).flatten()
    }

    fn present(&mut self, mut witness: Witness) -> Option<Finding> {
        let (pair, budget) = (self.task.pair.runnable(), self.budget);
        self.start(Stage::Explaining);
        let mut met = self.replay(&witness).unsettled;
        // The solver is free to mix provenances where that changes nothing, which would cost a second check.
        if met.contains(&Caveat::MixedProvenance) {
            let word = self.task.source.module.data_layout.pointer_bits(0).div_ceil(8);
            let whole = witness.clone().with_whole_pointers(word.into());
            let replayed = self.replay(&whole);
            if matches!(&replayed.outcome, Outcome::Differs(it) if it.is_proof())
                && replayed.unsettled.is_subset(&met)
            {
                (witness, met) = (whole, replayed.unsettled);
            }
        }
        let simple = explain::simplify(&pair, witness.clone(), &|| budget.check().is_err());
        // A simpler run is no better if it is less sure.
        let still_met = self.replay(&simple).unsettled;
        let (shown, met) =
            if still_met.is_subset(&met) { (simple, still_met) } else { (witness, met) };
        self.counterexample_meets = met;
        explain::explain(&pair, &shown)
    }
}

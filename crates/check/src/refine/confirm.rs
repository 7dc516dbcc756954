//! Replays a solver's model before it counts as a counterexample.

use lockstep_encode::{Reading, Side};
use lockstep_interp::witness::Witness;
use lockstep_interp::{self as interp, Outcome, replay};
use lockstep_term::{Model, Term};

use super::prover::{Prover, at_line};
use super::queries::Problem;
use super::witness::witness;
use crate::explain::{self, Search};
use crate::finding::Finding;
use crate::host::Stage;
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
        let (side, doubt) = self
            .obligations
            .doubts
            .iter()
            .find(|(_, doubt)| model.eval_bool(self.encoding.world.terms, doubt.arises))?;
        Some(rests_on(*side, doubt.line, &doubt.subject))
    }
}

fn rests_on(side: Side, line: u32, subject: &str) -> Finding {
    at_line(side, line, Reason::Approximation, |place| {
        format!("The only difference found rests on {subject} ({place}).")
    })
}

impl Prover<'_> {
    /// The interpreter knows only the strict reading.
    pub fn runs_are_evidence(&self) -> bool {
        self.task.reading != Reading::Lenient
    }

    /// The counterexample, if the model shows a difference that no choice of the source's could mend.
    pub fn proved_by_one_run(
        &mut self,
        problem: &Problem,
        formula: Term,
        model: &Model,
    ) -> Option<Finding> {
        let mut model = model.clone();
        if !self.runs_are_evidence() || problem.doubt_in(&mut model).is_some() {
            return None;
        }
        let witness = witness(problem, formula, &model);
        let options = interp::Options { run_callees: true, ..interp::Options::default() };
        let is_proof = matches!(replay(&self.task.pair.runnable(), &witness, &options).outcome, Outcome::Differs(difference) if difference.is_proof());
        is_proof.then(|| self.present(witness)).flatten()
    }

    /// The verdict on a model that holds for all of the source's choices.
    pub fn confirm(&mut self, problem: &Problem, formula: Term, mut model: Model) -> Finding {
        problem.settle_choices(&mut model);
        let (pair, witness) = (self.task.pair.runnable(), witness(problem, formula, &model));
        let replayed = replay(
            &pair,
            &witness,
            &interp::Options { run_callees: true, ..interp::Options::default() },
        );
        let calls_definition =
            problem.encoding.source.calls_definitions || problem.encoding.target.calls_definitions;
        let disagreement = match replayed.outcome {
            // The solver knew nothing of the callees' choices.
            Outcome::Differs(difference)
                if calls_definition && difference.rests_on_source_choice =>
            {
                None
            }
            Outcome::Differs(difference) => match difference.doubt {
                Some(doubt) => {
                    let side = if doubt.side == lockstep_model::Side::Source {
                        Side::Source
                    } else {
                        Side::Target
                    };
                    return rests_on(side, doubt.line, &doubt.to_string());
                }
                None => {
                    return self.present(witness).unwrap_or_else(|| {
                        Finding::internal_error("a counterexample could not be explained")
                    });
                }
            },
            Outcome::Refines => Some("the two runs agree".to_owned()),
            Outcome::Inconclusive(why @ interp::Inconclusive::Unsupported(..)) => {
                return Finding::unknown(
                    Reason::Unsupported,
                    format!("A difference was found but cannot be confirmed: {why}."),
                );
            }
            Outcome::Inconclusive(why @ interp::Inconclusive::OutOfFuel(_))
                if !calls_definition =>
            {
                return Finding::unknown(
                    Reason::TooLarge,
                    format!("A difference was found but cannot be confirmed: {why}."),
                );
            }
            Outcome::Inconclusive(why) => Some(why.to_string()),
        };
        let t = problem.encoding.world.terms;
        if let Some(promise) = problem
            .obligations
            .new_promises
            .iter()
            .find(|promise| model.eval_bool(t, promise.arises))
        {
            let sentence = |place: &str| {
                format!(
                    "The target promises more than the source, and that cannot be checked: {} ({place}).",
                    promise.subject
                )
            };
            return at_line(Side::Target, promise.line, Reason::Approximation, sentence);
        }
        for (side, run) in
            [(Side::Source, &problem.encoding.source), (Side::Target, &problem.encoding.target)]
        {
            if let Some(doubt) = run
                .approximations
                .iter()
                .find(|doubt| model.eval_bool(t, doubt.arises))
                .filter(|_| !calls_definition)
            {
                return rests_on(side, doubt.line, &doubt.subject);
            }
        }
        match disagreement.filter(|_| !calls_definition) {
            Some(_) if problem.obligations.looks_twice() => Finding::unknown(
                Reason::Approximation,
                "The only difference found is undef in an argument or in memory where the source has a frozen value, which one run cannot show.",
            ),
            Some(why) => Finding::internal_error(&format!(
                "the solver's counterexample does not replay: {why}"
            )),
            None => {
                self.needs_callees = !self.task.inline_callees;
                Finding::unknown(
                    Reason::Approximation,
                    "The only difference found vanishes when the functions that the module defines are run.",
                )
            }
        }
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
        self.present(witness)
    }

    fn present(&mut self, witness: Witness) -> Option<Finding> {
        let (pair, budget) = (self.task.pair.runnable(), self.budget);
        self.start(Stage::Explaining);
        explain::explain(&pair, &explain::simplify(&pair, witness, &|| budget.check().is_err()))
    }
}

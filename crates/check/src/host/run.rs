//! Runs jobs on a prepared request.

use super::folds::{self, Sweep};
use super::prepare::Prepared;
use super::variants::{Means, Variant};
use crate::equivalence::{self, Guidance};
use crate::explain::{self, Rerun, RerunError};
use crate::finding::Finding;
use crate::job::{Direction, Job, Progress, Stage};
use crate::pair::{Pair, Side};
use crate::refine;
use crate::report::FunctionReport;
use crate::request::{Language, Options, Relation};
use lockstep_term::{Budget, Solver};
use std::panic::{AssertUnwindSafe, catch_unwind};

impl<const EQUIVALENCE: bool> Prepared<EQUIVALENCE> {
    /// Runs a job with the solver of its strategy, for `job.millis` or as much of that as `budget` leaves.
    pub fn run(
        &self,
        job: &Job,
        solver: &mut dyn Solver,
        budget: &Budget,
        progress: &mut dyn FnMut(Progress),
    ) -> Finding {
        let budget = budget.within_millis(job.millis);
        progress(Progress::Stage(Stage::Encoding));
        if EQUIVALENCE && let Some(family) = folds::family(self, job.function, job.direction) {
            let sweep = || Ok(Sweep::new(&family, job.strategy, solver).run(&budget, progress));
            return without_panic(sweep).unwrap_or_else(|finding| finding);
        }
        let finding = self.with_pair(job.function, job.direction, |pair, options| {
            if EQUIVALENCE && let Some(guidance) = self.guidance(job.direction) {
                let judge = equivalence::Judge {
                    pair,
                    options,
                    guidance: &guidance,
                    strategy: job.strategy,
                    solver,
                    progress,
                };
                return Ok(judge.check(&budget));
            }
            let settled = &job.settled;
            let finding = if self.is_rewritten(pair) {
                self.variants.check(pair, Means { options, settled, solver, budget, progress })
            } else if EQUIVALENCE {
                refine::check(pair, options, settled, solver, &budget, progress)
            } else {
                refine::check_loop_free(pair, options, settled, solver, &budget, progress)
            };
            Ok(if EQUIVALENCE && self.language == Language::C {
                equivalence::to_c_lines(pair, finding)
            } else {
                finding
            })
        });
        let finding = finding.unwrap_or_else(|finding| finding);
        if EQUIVALENCE && self.plan().options.all_widths {
            folds::unscaled(self, job.function, finding)
        } else {
            finding
        }
    }

    /// Adds to a function's report what can be said once its verdict is known: suggestions, if the options ask for
    /// them, and after a timeout the narrower widths at which the pair holds. It does nothing without `EQUIVALENCE`.
    pub fn follow_up(
        &self,
        function: usize,
        report: &mut FunctionReport,
        solver: &mut dyn Solver,
        budget: &Budget,
    ) {
        if EQUIVALENCE {
            let work = || {
                folds::follow_up(self, function, report, solver, budget);
                Ok(())
            };
            let failure = without_panic(work).err();
            report.warnings.extend(failure.map(|failure| failure.detail));
        }
    }

    /// The name and SMT-LIB script of each query about a function. `sat` means that there is a counterexample,
    /// except for Horn clauses, where it is the proof.
    pub fn scripts(
        &self,
        function: usize,
        budget: &Budget,
    ) -> Result<Vec<(String, String)>, Finding> {
        if EQUIVALENCE && let Some(sample) = folds::sample(self, function) {
            return sample.scripts(0, budget);
        }
        let options = &self.plan().options;
        let budget = budget.within_millis(options.time_limit_millis());
        let scripts = |direction| {
            self.with_pair(function, direction, |pair, options| match self.guidance(direction) {
                Some(guidance) if EQUIVALENCE => {
                    equivalence::scripts(pair, options, &guidance, &budget)
                }
                _ if self.is_rewritten(pair) => self.variants.scripts(pair, options, &budget),
                _ => refine::scripts(pair, options, &budget),
            })
        };
        let mut all = scripts(Direction::Forward)?;
        if options.bidirectional {
            all.extend(
                scripts(Direction::Reverse)?
                    .into_iter()
                    .map(|(name, script)| (format!("reverse-{name}"), script)),
            );
        }
        Ok(all)
    }

    /// Whether the target's function is the source's, but for local names.
    pub fn is_unchanged(&self, function: usize) -> bool {
        self.pair(function).is_ok_and(|Pair { source, target }| {
            lockstep_ir::same_function(
                source.module,
                source.function,
                target.module,
                target.function,
            )
        })
    }

    /// The source's and the target's function, printed as they were parsed. In C, callees are part of the program.
    pub fn printed(&self, function: usize) -> Result<[String; 2], Finding> {
        if EQUIVALENCE && let Some(sample) = folds::sample(self, function) {
            return sample.printed(0);
        }
        let Pair { source, target } = self.pair(function)?;
        Ok([source, target].map(|Side { module, function }| {
            let others = module.definitions().map(|(id, _)| id);
            let others = others.filter(|&id| {
                EQUIVALENCE
                    && self.language == Language::C
                    && id != function
                    && !lockstep_c::is_from_header(module, module.function(id))
            });
            let texts = [function].into_iter().chain(others);
            texts.map(|id| module.display_function(id).to_string()).collect::<Vec<_>>().join("\n")
        }))
    }

    /// Runs both sides on the `witness` of a counterexample, with other arguments. The interpreter's fuel bounds the time.
    pub fn rerun(
        &self,
        function: usize,
        direction: Direction,
        witness: &str,
        arguments: &[String],
    ) -> Result<Rerun, RerunError> {
        if EQUIVALENCE && let Some(family) = folds::family(self, function, direction) {
            return folds::rerun(&family, witness, arguments);
        }
        self.with_pair(function, direction, |pair, _| {
            if EQUIVALENCE && let Some(guidance) = self.guidance(direction) {
                return equivalence::rerun(pair, &guidance, witness, arguments);
            }
            if self.is_rewritten(pair) {
                let (variant, witness) = self.variants.of_witness(pair, witness);
                let rerun = explain::rerun(&variant.pair().runnable(), witness, arguments);
                return Ok(rerun.map(|mut rerun| {
                    variant.present(&mut rerun.counterexample);
                    rerun
                }));
            }
            Ok(explain::rerun(&pair.runnable(), witness, arguments))
        })
        .unwrap_or_else(|finding| Err(RerunError::new(finding.detail)))
    }

    /// Looks for a counterexample with the interpreter alone, on this many generated inputs. It serves to test proofs.
    pub fn search(&self, function: usize, runs: u32) -> Option<Finding> {
        let (pair, options) = (self.pair(function).ok()?, &self.plan().options);
        let variant =
            self.is_rewritten(&pair).then(|| self.variants.first(&pair, options)).flatten();
        let pair = variant.as_ref().map_or(pair, Variant::pair).runnable();
        // A check runs the inputs of seed 1 by itself.
        let search = explain::Search {
            runs,
            seed: 2,
            undef_inputs: !options.disable_undef_input,
            poison_inputs: !options.disable_poison_input,
        };
        explain::explain(&pair, &explain::search(&pair, &search, &|| false)?)
    }

    fn is_rewritten(&self, pair: &Pair) -> bool {
        EQUIVALENCE && self.plan().relation == Relation::Refinement && self.variants.concern(pair)
    }

    /// The annotations and patterns for one direction, if the relation is equivalence.
    fn guidance(&self, direction: Direction) -> Option<Guidance> {
        let mut guidance =
            (self.plan().relation == Relation::Equivalence).then(|| self.guidance.clone())?;
        if direction == Direction::Reverse {
            guidance.annotations.swap_sides();
            guidance.texts.iter_mut().for_each(|texts| texts.reverse());
        }
        Some(guidance)
    }

    /// Calls `work` with the sides in their roles for this direction. A panic in it loses only this result.
    fn with_pair<T>(
        &self,
        function: usize,
        direction: Direction,
        work: impl FnOnce(&Pair, &Options) -> Result<T, Finding>,
    ) -> Result<T, Finding> {
        let (mut pair, mut options) = (self.pair(function)?, self.plan().options.clone());
        if direction == Direction::Reverse {
            std::mem::swap(&mut pair.source, &mut pair.target);
            std::mem::swap(&mut options.src_unroll, &mut options.tgt_unroll);
        }
        without_panic(|| work(&pair, &options))
    }
}

fn without_panic<T>(work: impl FnOnce() -> Result<T, Finding>) -> Result<T, Finding> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic
            .downcast_ref::<&str>()
            .copied()
            .or(panic.downcast_ref::<String>().map(String::as_str));
        Err(Finding::internal_error(message.unwrap_or("a panic")))
    })
}

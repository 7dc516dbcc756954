//! The order of work: tests, short runs, proofs, and then longer runs for as long as there is time.

use lockstep_model::Invariant;
use std::ops::ControlFlow::{Break, Continue};
use std::ops::Range;

use lockstep_term::{Budget, Query, Solver, Unknown, smtlib};

use crate::align::alignments;
use crate::bounded::Coverage;
use crate::engine::{self, Ranges, SPACER_OPTIONS};
use crate::horn::{Horn, Solution};
use crate::infer::{Patterns, infer};
use crate::prover::Prover;
use crate::run::Breach;
use crate::search::{Evidence, Found, QUICK_TESTS};
use crate::trial::{Mismatch, Trial};
use crate::{Problem, product, summary};

const FIRST_TESTS: u64 = 64;
const ALL_TESTS: u64 = 3000;
/// The lengths of the runs that are searched, in segments.
const LENGTHS: [u32; 11] = [1, 2, 4, 6, 10, 18, 34, 66, 130, 260, 520];
const DEEPEST_UNFOLDING: u32 = 3;
/// For work that must not hold up an easy proof.
const BRIEF_MILLIS: f64 = 150.0;
const PAUSE_MILLIS: f64 = 1500.0;

/// Where invariants come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// From traces, with the built-in solver alone.
    Dynamic,
    /// From traces, with Z3 for the harder queries.
    DynamicWithZ3,
    /// From Z3's Horn solver.
    Spacer,
    /// From a Horn solver that answers scripts and nothing else.
    Eldarica,
}

pub struct Tools<'a> {
    pub method: Method,
    pub builtin: &'a mut dyn Solver,
    /// Z3 or Eldarica, as the method needs.
    pub external: &'a mut dyn Solver,
    pub patterns: &'a Patterns,
}

pub enum Conclusion {
    Proved {
        invariants: Vec<Invariant>,
        /// Inputs on which only the second program breaks an assumption.
        breaches: Vec<(Breach, Trial)>,
    },
    /// The programs differ on this input, which has been run.
    Refuted(Box<(Trial, Mismatch)>),
    /// There is a proof, but no input is known to which it applies.
    Vacuous,
    Open {
        doubt: Option<Doubt>,
        /// Why a solver had no answer, if that is what kept a proof from being found.
        obstacle: Option<Unknown>,
    },
}

/// Why a difference that was found is not a counterexample.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// An annotation could not be evaluated on the input.
    Annotation,
    /// The solver's input did not show the difference when it was run.
    Unconfirmed,
}

struct Attempt<'a> {
    problem: &'a Problem,
    method: Method,
    patterns: &'a Patterns,
    prover: Prover<'a>,
    evidence: Evidence,
    obstacle: Option<Unknown>,
}

fn share<'a>(budget: &Budget<'a>, share: f64) -> Budget<'a> {
    budget.within_millis(budget.remaining_millis() * share)
}

impl Problem {
    pub fn decide(&self, tools: Tools, budget: &Budget) -> Conclusion {
        let Tools { method, builtin, external, patterns } = tools;
        let prover = Prover::new(
            builtin,
            external,
            matches!(method, Method::DynamicWithZ3 | Method::Spacer),
        );
        let mut attempt = Attempt {
            problem: self,
            method,
            patterns,
            prover,
            evidence: Evidence::default(),
            obstacle: None,
        };
        let concluded = match attempt.search(budget) {
            Continue(Some(invariants)) => attempt.qualify(invariants, budget),
            Continue(None) => Continue(Conclusion::Open {
                doubt: attempt.evidence.doubt,
                obstacle: attempt.obstacle,
            }),
            Break(found) => Break(found),
        };
        match concluded {
            Continue(conclusion) => conclusion,
            Break(found) => Conclusion::Refuted(found),
        }
    }

    /// The name and SMT-LIB script of the first question that a proof asks.
    pub fn script(
        &self,
        builtin: &mut dyn Solver,
        budget: &Budget,
    ) -> Result<(&'static str, String), Unknown> {
        let t = &self.t;
        if self.is_straight() {
            let difference = self.unroll(1, budget)?.difference(t);
            return Ok((
                "equivalence",
                smtlib::script(t, &Query::exists(t.and(difference, t.ranges(&[difference])))),
            ));
        }
        let mut evidence = Evidence::default();
        // The tests serve only to align the loops here.
        let _: Found = self.test(0..QUICK_TESTS, &mut evidence, &share(budget, 0.2));
        let horn = self.clause_sets(&evidence.trials).next().ok_or(Unknown::Memory)?(budget)?;
        let clauses =
            engine::script(t, &horn, Ranges::Stated, &mut Prover::alone(builtin), budget)?;
        Ok((
            "horn",
            format!(
                "; `sat` is a proof, and the model holds the invariants.\n{SPACER_OPTIONS}{clauses}"
            ),
        ))
    }

    /// The ways to state the problem as Horn clauses, the most promising first. Each is built when it is called.
    fn clause_sets<'a>(
        &'a self,
        trials: &'a [Trial],
    ) -> impl Iterator<Item = impl Fn(&Budget) -> Result<Horn, Unknown> + 'a> {
        let ways: Vec<_> = if self.programs.is_recursive() {
            (0..=DEEPEST_UNFOLDING).map(|depth| (None, depth)).collect()
        } else {
            alignments([0, 1].map(|side| self.programs.main(side)), trials)
                .into_iter()
                .map(|each| (Some(each), 0))
                .collect()
        };
        ways.into_iter().map(move |(alignment, depth)| {
            move |budget: &Budget| match &alignment {
                Some(alignment) => product::clauses(self, alignment, trials, budget),
                None => summary::clauses(self, depth, trials, budget),
            }
        })
    }
}

impl Attempt<'_> {
    /// Goes on to the invariants of a proof, if one is found.
    fn search(&mut self, budget: &Budget) -> Found<Option<Vec<Invariant>>> {
        let problem = self.problem;
        let brief = || share(budget, 0.1).within_millis(BRIEF_MILLIS);
        problem.test(0..FIRST_TESTS, &mut self.evidence, &share(budget, 0.1))?;
        problem.test(FIRST_TESTS..QUICK_TESTS, &mut self.evidence, &brief())?;
        if problem.is_straight() {
            return Continue(self.covers(&[1], budget)?.then(Vec::new));
        }
        if self.covers(&LENGTHS[1..3], &brief())? {
            return Continue(Some(Vec::new()));
        }
        let (trials, proving) = (std::mem::take(&mut self.evidence.trials), share(budget, 0.7));
        let mut obstacle = None;
        for (attempt, build) in problem.clause_sets(&trials).enumerate() {
            match build(&proving).and_then(|horn| self.prove(&horn, &proving)) {
                Ok(Some(invariants)) => return Continue(Some(invariants)),
                Ok(None) => {}
                Err(why) => _ = obstacle.get_or_insert(why),
            }
            // Most proofs succeed at once, so a difference has now become the likelier answer.
            let pause = share(&proving, 0.2).within_millis(PAUSE_MILLIS);
            if attempt == 0 && self.search_longer(QUICK_TESTS..2 * QUICK_TESTS, &pause)? {
                return Continue(Some(Vec::new()));
            }
        }
        let covered = self.search_longer(2 * QUICK_TESTS..ALL_TESTS, &share(budget, 0.9))?;
        self.obstacle = obstacle;
        Continue(covered.then(Vec::new))
    }

    fn search_longer(&mut self, tests: Range<u64>, budget: &Budget) -> Found<bool> {
        self.problem.test(tests, &mut self.evidence, &share(budget, 0.3))?;
        self.covers(&LENGTHS[1..], budget)
    }

    /// Searches the runs of each length in turn. Says whether those were all the runs that there are.
    fn covers(&mut self, lengths: &[u32], budget: &Budget) -> Found<bool> {
        for &length in lengths {
            match self.problem.search_bounded(
                length,
                &mut self.prover,
                &mut self.evidence,
                budget,
            )? {
                Coverage::Complete => return Continue(true),
                Coverage::Partial => continue,
                Coverage::Unconfirmed => _ = self.evidence.doubt.get_or_insert(Doubt::Unconfirmed),
                Coverage::Undecided(why) => self.obstacle = Some(why),
            }
            break;
        }
        Continue(false)
    }

    fn prove(&mut self, horn: &Horn, budget: &Budget) -> Result<Option<Vec<Invariant>>, Unknown> {
        let t = &self.problem.t;
        let Some(mut solution) = self.propose(horn, &share(budget, 0.5))? else { return Ok(None) };
        if !horn.is_solved_by(t, &solution, &mut self.prover, budget)? {
            return Ok(None);
        }
        horn.prune(
            t,
            &mut solution,
            &mut self.prover,
            &share(budget, 0.1).within_millis(BRIEF_MILLIS),
        );
        Ok(Some(self.problem.show(horn, &solution)))
    }

    fn propose(&mut self, horn: &Horn, budget: &Budget) -> Result<Option<Solution>, Unknown> {
        let t = &self.problem.t;
        let options = match self.method {
            Method::Dynamic | Method::DynamicWithZ3 => {
                return infer(self.problem, horn, self.patterns, &mut self.prover, budget);
            }
            _ if !engine::is_arithmetic(t, horn) => {
                return Err(Unknown::Unsupported(
                    "bitwise or floating-point operations in Horn clauses".into(),
                ));
            }
            Method::Spacer => SPACER_OPTIONS,
            Method::Eldarica => "",
        };
        let mut ask = |ranges, budget: &Budget| {
            let script =
                format!("{options}{}", engine::script(t, horn, ranges, &mut self.prover, budget)?);
            engine::read(t, horn, &self.prover.run_script(&script, budget)?)
        };
        match ask(Ranges::Omitted, budget)? {
            None => ask(Ranges::Stated, budget),
            found => Ok(found),
        }
    }

    /// A proof counts once some input is known to which it applies.
    fn qualify(&mut self, invariants: Vec<Invariant>, budget: &Budget) -> Found<Conclusion> {
        for length in LENGTHS {
            if !self.evidence.witnessed {
                self.problem.search_witness(
                    length,
                    &mut self.prover,
                    &mut self.evidence,
                    &share(budget, 0.5),
                )?;
            }
        }
        let breaches = std::mem::take(&mut self.evidence.breaches).into_iter().collect();
        Continue(if self.evidence.witnessed {
            Conclusion::Proved { invariants, breaches }
        } else {
            Conclusion::Vacuous
        })
    }
}

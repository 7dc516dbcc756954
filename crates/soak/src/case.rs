//! One pair, its verdict, and the oracles that may contradict it.

use crate::brute::{self, Question, Truth};
use crate::tally::Tally;
use lockstep_check::host::{Direction, Finding, Job, JobId, Prepared, Settled, Strategy, prepare};
use lockstep_check::{BuiltinSolver, Input, Options, Reason, Relation, Request, Verdict};
use lockstep_term::{Budget, Solver};
use std::time::Instant;

/// Counted work limits each query, so that a seed gives the same verdicts everywhere. The clock is only a backstop.
const EFFORT: u64 = 15_000;
const MILLIS: f64 = 400.0;
const RUNS: u32 = 32;

/// Two modules that both define the function that `options` names.
pub struct Case {
    pub request: Request,
    prepared: Prepared,
}

impl Case {
    pub fn new(name: &str, source: &str, target: &str, options: Options) -> Case {
        let request = Request {
            source: Input::new("source.ll", source),
            target: Some(Input::new("target.ll", target)),
            options: Options { functions: vec![name.to_owned()], ..options },
            ..Request::default()
        };
        Case::of(request)
    }

    pub fn of(request: Request) -> Case {
        Case { prepared: prepare(&request), request }
    }

    pub fn finding(&self, solver: &mut dyn Solver) -> Finding {
        if let Some(error) = self.prepared.plan().errors.first() {
            return Finding::internal_error(&format!("the pair was refused: {error}"));
        }
        let job = Job {
            id: JobId(0),
            function: 0,
            direction: Direction::Forward,
            strategy: Strategy::Builtin,
            millis: MILLIS,
            settled: Settled::default(),
        };
        let start = Instant::now();
        let clock = || start.elapsed().as_secs_f64() * 1000.0;
        let budget = Budget::new(&clock, f64::INFINITY, &|| false).with_effort(EFFORT);
        self.prepared.run(&job, solver, &budget, &mut |_| {})
    }

    /// The verdict of the built-in solver. An internal error, such as a counterexample that does not replay, is a disagreement.
    pub fn verdict(&self, tally: &mut Tally) -> Finding {
        let finding = self.finding(&mut BuiltinSolver::default());
        tally.count(match (finding.verdict, finding.bound) {
            (Verdict::Correct, None) => "proved",
            (Verdict::Correct, Some(_)) => "bounded",
            (verdict, _) => verdict.name(),
        });
        if finding.reason == Some(Reason::InternalError) {
            tally.disagree(&finding.detail, &self.request);
        }
        finding
    }

    /// Holds the verdict against brute force and against runs of the interpreter. Says whether brute force confirmed it.
    pub fn judge(&self, tally: &mut Tally) -> (Finding, bool) {
        let finding = self.verdict(tally);
        if finding.verdict == Verdict::Unknown || finding.verdict == Verdict::Error {
            return (finding, false);
        }
        let truth = self.truth();
        let is_decided = !matches!(truth, Truth::Undecided);
        let is_proof = finding.verdict == Verdict::Correct && finding.bound.is_none();
        let objection = match truth {
            Truth::Refines if finding.verdict == Verdict::Incorrect => {
                Some(format!("brute force finds no difference, but: {}", finding.detail))
            }
            Truth::Differs { input, visits } => (is_proof || finding.bound >= Some(visits))
                .then(|| format!("correct with bound {:?}, but {input}", finding.bound)),
            _ if is_proof && self.is_refinement() => {
                let difference = self.prepared.search(0, RUNS);
                difference.map(|found| format!("proved, but a run differs: {}", found.detail))
            }
            _ => None,
        };
        if is_decided {
            tally.count("brute-forced");
        }
        if let Some(objection) = &objection {
            tally.disagree(objection, &self.request);
        }
        (finding, is_decided && objection.is_none())
    }

    fn is_refinement(&self) -> bool {
        self.request.options.relation != Some(Relation::Equivalence)
    }

    fn truth(&self) -> Truth {
        let options = &self.request.options;
        let [source, target] = [&self.request.source, self.request.target_input()]
            .map(|input| lockstep_ir::parse(&input.text).expect("it has a verdict"));
        let [source, target] = [&source, &target].map(|module| {
            module.function(module.find_function(&options.functions[0]).expect("it has a verdict"))
        });
        let question = Question {
            undef_inputs: !options.disable_undef_input && self.is_refinement(),
            numbers_only: !self.is_refinement(),
        };
        brute::decide(source, target, &question)
    }
}

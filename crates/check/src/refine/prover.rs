//! One solver at work on one pair.

use lockstep_encode::{self as encode, Encoding, Loops, Program, Reading, Settings, Stop};
use lockstep_ir::{Cfg, Dominators, LoopForest, Opcode, same_function};
use lockstep_term::{Answer, Budget, Model, Query, Solver, Term, Terms, Unknown};

use crate::explain::Side;
use crate::finding::Finding;
use crate::host::{Progress, Settled, Stage};
use crate::pair::Pair;
use crate::report::Reason;
use crate::request::Options;

/// What to check, and how to encode it.
#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub source: Program<'a>,
    pub target: Program<'a>,
    pub pair: Pair<'a>,
    pub options: &'a Options,
    pub inline_callees: bool,
    pub reading: Reading,
}

impl<'a> Task<'a> {
    pub fn new(pair: &Pair<'a>, options: &'a Options) -> Self {
        let [source, target] = [pair.source, pair.target]
            .map(|side| Program { module: side.module, id: side.function });
        Task {
            source,
            target,
            pair: *pair,
            options,
            inline_callees: false,
            reading: Reading::Reference,
        }
    }

    /// The verdict, if the two sides are the same but for local names.
    pub fn unchanged(self) -> Option<Finding> {
        let (source, target) = (self.source, self.target);
        let calls_definition = || {
            let mut callees = source
                .function()
                .instructions
                .iter()
                .filter_map(|instruction| instruction.called_function());
            callees.any(|callee| {
                callee != source.id && !source.module.function(callee).is_declaration()
            })
        };
        same_function(source.module, source.id, target.module, target.id).then(|| Finding {
            assumptions: calls_definition()
                .then(|| encode::CALLEES_AGREE.to_owned())
                .into_iter()
                .collect(),
            ..Finding::correct(None)
        })
    }

    /// Whether either side has a loop, or may get one from a callee.
    pub fn has_loops(self) -> bool {
        let has_loop = |program: Program| {
            let cfg = Cfg::new(program.function());
            !LoopForest::new(program.function(), &cfg, &Dominators::new(&cfg)).loops.is_empty()
        };
        self.inline_callees || has_loop(self.source) || has_loop(self.target)
    }

    /// Whether the source has any way to end.
    pub fn source_may_end(self) -> bool {
        self.source.function().instructions.iter().any(|instruction| {
            instruction.opcode == Opcode::Ret || instruction.opcode.call().is_some()
        })
    }

    pub fn undef_arguments(self) -> Vec<u32> {
        if self.options.disable_undef_input {
            Vec::new()
        } else {
            encode::arguments_where_undef_matters(self.source, self.target)
        }
    }

    pub fn encode<'t>(
        self,
        terms: &'t Terms,
        loops: Loops,
        undef_arguments: Vec<u32>,
        budget: &Budget,
    ) -> Result<Encoding<'t>, Finding>
    where
        'a: 't,
    {
        let poison_inputs = !self.options.disable_poison_input;
        let settings = Settings {
            loops,
            undef_arguments,
            poison_inputs,
            inline_callees: self.inline_callees,
            reading: self.reading,
        };
        Ok(encode::encode(terms, self.source, self.target, settings, budget)?)
    }
}

pub(super) struct Prover<'a> {
    pub task: Task<'a>,
    pub settled: &'a Settled,
    pub budget: Budget<'a>,
    solver: &'a mut dyn Solver,
    progress: &'a mut dyn FnMut(Progress),
    /// A difference vanished when the module's own callees were run.
    pub needs_callees: bool,
    /// The counterexample comes from the interpreter, so it may lie beyond every bound.
    pub found_by_running: bool,
    pub depends_on_reading: bool,
    pub depends_on_practice: bool,
}

impl<'a> Prover<'a> {
    pub fn new(
        task: Task<'a>,
        settled: &'a Settled,
        solver: &'a mut dyn Solver,
        budget: Budget<'a>,
        progress: &'a mut dyn FnMut(Progress),
    ) -> Self {
        Prover {
            task,
            settled,
            budget,
            solver,
            progress,
            needs_callees: false,
            found_by_running: false,
            depends_on_reading: false,
            depends_on_practice: false,
        }
    }

    pub fn report(&mut self, progress: Progress) {
        // Another solver cannot build on what holds under another reading.
        if self.task.reading == Reading::Reference || matches!(progress, Progress::Stage(_)) {
            (self.progress)(progress);
        }
    }

    pub fn start(&mut self, stage: Stage) {
        self.report(Progress::Stage(stage));
    }

    /// A model of the query, or `None` if it has none.
    pub fn solve(&mut self, terms: &Terms, query: &Query) -> Result<Option<Model>, Unknown> {
        if query.formula == Term::FALSE {
            return Ok(None);
        }
        let budget = self
            .task
            .options
            .smt_to
            .map_or(self.budget, |millis| self.budget.within_millis(millis.into()));
        match self.solver.solve(terms, query, &budget) {
            Answer::Sat(model) => Ok(Some(model)),
            Answer::Unsat => Ok(None),
            Answer::Unknown(why) => Err(why),
        }
    }

    /// Does some work with at most `effort` for each query, and at most a share of the time that is left.
    pub fn briefly<T>(&mut self, effort: u64, share: f64, work: impl FnOnce(&mut Self) -> T) -> T {
        let whole = self.budget;
        self.budget = whole
            .with_effort(whole.effort().map_or(effort, |limit| limit.min(effort)))
            .within_millis(whole.remaining_millis() * share);
        let result = work(self);
        self.budget = whole;
        result
    }
}

impl From<Unknown> for Finding {
    fn from(why: Unknown) -> Finding {
        let reason = match why {
            Unknown::Time => Reason::Timeout,
            Unknown::Cancelled => Reason::Cancelled,
            Unknown::Memory => Reason::OutOfMemory,
            Unknown::Effort | Unknown::Unsupported(_) | Unknown::Failure(_) => Reason::SolverGaveUp,
        };
        Finding::unknown(reason, format!("No answer: {why}."))
    }
}

impl From<Stop> for Finding {
    fn from(stop: Stop) -> Finding {
        match stop {
            Stop::Unsupported { side, line, construct } => {
                at_line(side, line, Reason::Unsupported, |place| {
                    format!("Not supported: {construct}, at {place}.")
                })
            }
            Stop::TooLarge { side, line, what } => at_line(side, line, Reason::TooLarge, |place| {
                format!("Too large to check: {what}, at {place}.")
            }),
            Stop::GlobalMismatch(name) => Finding::unknown(
                Reason::GlobalMismatch,
                format!("The two sides give @{name} different sizes, initialisers or constness."),
            ),
            Stop::Budget(why) => why.into(),
        }
    }
}

/// An `unknown` about one line. `sentence` is given the words that name it.
pub(super) fn at_line(
    side: encode::Side,
    line: u32,
    reason: Reason,
    sentence: impl FnOnce(&str) -> String,
) -> Finding {
    let (side, name) = if side == encode::Side::Source {
        (Side::Source, "source")
    } else {
        (Side::Target, "target")
    };
    Finding {
        line: Some((side, line)),
        ..Finding::unknown(reason, sentence(&format!("line {line} of the {name}")))
    }
}

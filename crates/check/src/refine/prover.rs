//! One solver at work on one pair.

use std::collections::BTreeSet;
use std::sync::Arc;

use lockstep_encode::{Callees, Program, Settings, Stop};
use lockstep_ir::{Cfg, Opcode, Part, same_function};
use lockstep_model::compact::Gather;
use lockstep_model::{Caveat, Effect, Side};
use lockstep_prove::{Encoding, Problem, arguments_where_undef_matters};
use lockstep_term::{Answer, Budget, Model, Query, Solver, Term, Terms, Unknown};

use crate::finding::Finding;
use crate::job::{Progress, Settled, Stage};
use crate::pair::Pair;
use crate::report::Reason;
use crate::request::{Options, Relation};

/// What to check, and how to encode it.
#[derive(Clone)]
pub(super) struct Task<'a> {
    pub source: Program<'a>,
    pub target: Program<'a>,
    pub pair: Pair<'a>,
    pub options: &'a Options,
    pub callees: Callees,
    pub opaque: BTreeSet<Arc<str>>,
    pub relaxed: BTreeSet<Caveat>,
    /// See [`Settings::shadows`].
    pub shadows: bool,
    /// The arguments that make the source undefined whenever they are undef.
    pub never_undef: Vec<u32>,
    /// That may not be so if they are undef in part.
    pub needs_whole_undef: bool,
    /// It is checked on behalf of another pair, so the host is told nothing of its queries.
    pub is_stand_in: bool,
}

impl<'a> Task<'a> {
    pub fn new(pair: &Pair<'a>, options: &'a Options) -> Self {
        let [source, target] = [pair.source, pair.target]
            .map(|side| Program { module: side.module, id: side.function });
        let [ours, theirs] = [source, target].map(|program| {
            let called =
                program.function().instructions.iter().filter_map(|it| it.called_function());
            let has_body = |name: &str| {
                [source, target].iter().any(|side| {
                    side.module
                        .find_function(name)
                        .is_some_and(|id| !side.module.function(id).is_declaration())
                })
            };
            let defined = called
                .filter(|&id| id != program.id)
                .map(|id| program.module.function(id))
                .filter(|it| has_body(&it.name));
            defined.map(|it| (it.name.clone(), it.ty.to_string())).gather::<BTreeSet<_>>()
        });
        // A callee that only the source has was most likely inlined, and those that the target still calls were not.
        let (callees, opaque) = match ours.is_subset(&theirs) {
            true => (Callees::Unknown, BTreeSet::new()),
            false => {
                let is_same = |name: &str, ty: &String| {
                    source
                        .module
                        .find_function(name)
                        .is_some_and(|id| source.module.function(id).ty.to_string() == *ty)
                };
                (
                    Callees::Inlined,
                    theirs
                        .into_iter()
                        .filter(|(name, ty)| is_same(name, ty))
                        .map(|it| it.0)
                        .gather(),
                )
            }
        };
        Task {
            source,
            target,
            pair: *pair,
            options,
            callees,
            opaque,
            relaxed: BTreeSet::new(),
            shadows: false,
            never_undef: Vec::new(),
            needs_whole_undef: false,
            is_stand_in: false,
        }
    }

    /// The verdict, if the two sides are the same but for local names.
    pub fn unchanged(&self) -> Option<Finding> {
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
                .then(|| Caveat::CalleesAgree.wording().to_owned())
                .into_iter()
                .collect(),
            ..Finding::correct(None)
        })
    }

    /// Whether either side has a loop, or may get one from a callee.
    pub fn has_loops(&self) -> bool {
        let has_loop = |program: Program| {
            let all = if self.callees == Callees::Unknown {
                vec![program.id]
            } else {
                program.module.with_callees(program.id)
            };
            let mut bodies = all
                .into_iter()
                .map(|id| program.module.function(id))
                .filter(|it| !it.is_declaration() && !self.opaque.contains(&it.name));
            bodies.any(|function| {
                let recurses = self.callees != Callees::Unknown
                    && function
                        .instructions
                        .iter()
                        .any(|it| it.called_function() == Some(program.id));
                recurses
                    || Cfg::new(function)
                        .parts(&|first| first)
                        .is_none_or(|parts| parts.iter().any(|it| matches!(it, Part::Region(_))))
            })
        };
        has_loop(self.source) || has_loop(self.target)
    }

    /// Only the interpreter knows it.
    pub fn has_x87_arithmetic(&self) -> bool {
        let mut instructions =
            [self.source, self.target].into_iter().flat_map(|it| &it.function().instructions);
        instructions.any(lockstep_ir::is_x87_arithmetic)
    }

    pub fn has_stack_memory(&self) -> bool {
        let mut instructions = self.source.function().instructions.iter();
        !self.is_equivalence() && instructions.any(|it| matches!(it.opcode, Opcode::Alloca { .. }))
    }

    /// The number of instructions on both sides.
    pub fn size(&self) -> usize {
        [self.source, self.target].iter().map(|it| it.function().instructions.len()).sum()
    }

    /// Whether the source has any way to end.
    pub fn source_may_end(&self) -> bool {
        self.source.function().instructions.iter().any(|instruction| {
            matches!(instruction.opcode, Opcode::Ret | Opcode::Unreachable)
                || matches!(&instruction.opcode, Opcode::Store(access) if access.volatile)
                || instruction.opcode.call().is_some()
        })
    }

    pub fn undef_arguments(&self) -> Vec<u32> {
        if self.options.disable_undef_input {
            Vec::new()
        } else {
            let mut all = arguments_where_undef_matters(self.source, self.target);
            all.retain(|it| !self.never_undef.contains(it));
            all
        }
    }

    /// Whether the pair is what `lockstep-c` has made of another.
    pub fn is_equivalence(&self) -> bool {
        self.options.relation == Some(Relation::Equivalence)
    }

    pub fn trusts_target(&self) -> bool {
        self.is_equivalence() && self.options.assume_target_safe
    }

    pub fn problem(&self, undef_arguments: Vec<u32>) -> Problem<'a> {
        let settings = Settings {
            undef_arguments,
            poison_inputs: !self.options.disable_poison_input,
            plain_world: self.is_equivalence(),
            trusts_target: self.trusts_target(),
            callees: self.callees,
            opaque: self.opaque.clone(),
            relaxed: self.relaxed.clone(),
            shadows: self.shadows,
        };
        Problem { source: self.source, target: self.target, settings }
    }

    /// Whether its queries mean the same to another solver, which starts from the first reading.
    pub fn is_first_reading(&self) -> bool {
        self.relaxed.is_empty() && !self.is_stand_in && !self.shadows
    }

    /// What a proof about this encoding takes for granted.
    pub fn assumptions(&self, encoding: &Encoding) -> Vec<String> {
        let assumed = encoding
            .notes()
            .map(|note| &note.remark)
            .filter(|it| it.caveat.effect() == Effect::Assumption);
        let practice = self
            .relaxed
            .iter()
            .filter(|it| it.effect() == Effect::Practice)
            .filter(|&&it| {
                it != Caveat::UninitialisedPoison
                    || encoding.notes().any(|note| note.remark.caveat == it)
            })
            .map(|it| it.wording().to_owned());
        let mut seen = BTreeSet::new();
        assumed
            .map(ToString::to_string)
            .chain(practice)
            .chain(self.needs_whole_undef.then(|| Caveat::WhollyUndef.wording().to_owned()))
            .chain(encoding.adds_store().then(|| Caveat::AddedStore.wording().to_owned()))
            .filter(|it| seen.insert(it.clone()))
            .collect()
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
    /// The latest checks passed, but not with the likeliest choices of the source.
    pub needed_all_choices: bool,
    /// The caveats that the encodings have met.
    pub met: BTreeSet<Caveat>,
    /// The unsettled points on which the latest counterexample may depend.
    pub counterexample_meets: BTreeSet<Caveat>,
    /// If wanted: the name and script of each query that the latest finding rests on.
    pub evidence: Option<Evidence>,
    /// A pointer, so that a build which is given no loops does not link their prover.
    pub loop_prover: fn(&mut Self) -> Option<Finding>,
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
            needed_all_choices: false,
            met: BTreeSet::new(),
            counterexample_meets: BTreeSet::new(),
            evidence: None,
            loop_prover: |_| None,
        }
    }

    /// Works on another task with the same solver, time and evidence.
    pub fn on_behalf<T>(&mut self, task: Task, work: impl FnOnce(&mut Prover) -> T) -> T {
        let mut prover = Prover::new(task, self.settled, self.solver, self.budget, self.progress);
        prover.loop_prover = Prover::prove_by_induction;
        prover.evidence = self.evidence.take();
        let result = work(&mut prover);
        self.evidence = prover.evidence;
        result
    }

    pub fn report(&mut self, progress: Progress) {
        // Another solver cannot build on what holds under another reading.
        if self.task.is_first_reading() || matches!(progress, Progress::Stage(_)) {
            (self.progress)(progress);
        }
    }

    /// Whether many small queries are cheap.
    pub fn solves_in_process(&self) -> bool {
        self.solver.name() == "builtin"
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

    /// Keeps a query as evidence, in place of any earlier one of that name.
    pub fn exhibit(
        &mut self,
        name: &str,
        terms: &Terms,
        query: impl FnOnce() -> Query,
        expected: &str,
    ) {
        let Some(evidence) = &mut self.evidence else { return };
        let heading = crate::wording::query_heading(name, expected);
        evidence.scripts.retain(|known| known.0 != name);
        evidence.scripts.push((name.to_owned(), heading + &(evidence.write)(terms, &query())));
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
    side: Side,
    line: u32,
    reason: Reason,
    sentence: impl FnOnce(&str) -> String,
) -> Finding {
    Finding {
        line: Some((side, line)),
        ..Finding::unknown(reason, sentence(&format!("line {line} of the {side}")))
    }
}

/// The queries that a check rests on, by name.
#[derive(Clone)]
pub(super) struct Evidence {
    pub scripts: Vec<(String, String)>,
    /// A pointer, so that a build that never asks for evidence links no printer.
    write: fn(&Terms, &Query) -> String,
}

impl Evidence {
    pub fn of(scripts: Vec<(String, String)>) -> Self {
        Evidence { scripts, write: lockstep_term::smtlib::standard_script }
    }
}

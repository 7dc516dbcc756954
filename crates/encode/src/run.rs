//! All that one side does, as terms.

use lockstep_ir::{BlockId, FastMath};
use lockstep_term::Term;

use crate::call::effects::CallRecord;
use crate::choice::{Choice, Choices};
use crate::flow::summary::LoopSummary;
use crate::memory::aliasing::{AccessRecord, LoadClash};
use crate::memory::{Memory, Snapshot};
use crate::value::Lane;

pub struct Run<'a> {
    pub undefined: Term,
    /// A loop would go on past its bound.
    pub cut_off: Term,
    /// The run has come round a loop to a state that it had before, with no event in between.
    pub spins: Term,
    /// Some `llvm.assume` fails.
    pub assumption_fails: Term,
    /// The blocks of the unrolled function, in an order that every execution follows.
    pub visits: Vec<Visit>,
    pub(crate) loops: Vec<LoopSummary>,
    pub doubts: Vec<Doubt>,
    /// Where the encoding allows more than a replay does, so that a difference may fail to replay.
    pub approximations: Vec<Doubt>,
    /// What a proof about this run takes for granted.
    pub assumptions: Vec<String>,
    /// The lenient reading would change this run.
    pub depends_on_reading: bool,
    /// So would the reading of practice.
    pub depends_on_practice: bool,
    /// A function that the module defines was treated as unknown.
    pub calls_definitions: bool,
    pub(crate) returned: Option<Exit>,
    pub(crate) unwound: Option<Exit>,
    pub(crate) result: Vec<Lane>,
    pub(crate) result_again: Vec<Lane>,
    /// The number of events when the run ends.
    pub(crate) event_count: Term,
    pub(crate) events: Vec<CallRecord>,
    pub(crate) functional_calls: Vec<CallRecord>,
    pub(crate) accesses: Vec<AccessRecord<'a>>,
    pub(crate) load_clashes: Vec<LoadClash>,
    pub(crate) risks: Vec<Risk>,
    /// Each float operation's exact result, the flags that allow another, and its line.
    pub(crate) float_operations: Vec<(Term, FastMath, u32)>,
    /// The undef choices in call arguments and stored values.
    pub(crate) observed_undefs: Vec<Term>,
    /// Some `freeze` fixes a value, which an undef of the target must not stand in for.
    pub(crate) freezes_undef: bool,
    pub(crate) memory: Memory,
    pub(crate) choices: Choices,
}

pub struct Visit {
    /// `None` in an inlined callee.
    pub block: Option<BlockId>,
    pub reached: Term,
}

/// One way to leave the function.
#[derive(Clone)]
pub(crate) struct Exit {
    pub taken: Term,
    pub memory: Snapshot,
    /// What unwinds, if either side has a landing pad to tell.
    pub exception: Vec<Lane>,
}

/// A circumstance in which a difference may be the model's fault.
#[derive(Clone, Debug)]
pub struct Doubt {
    pub arises: Term,
    pub line: u32,
    /// Completes "The only difference found rests on …".
    pub subject: String,
}

/// A promise that may be broken, where the model cannot tell whether it is. The target may run only the source's risks.
pub(crate) struct Risk {
    pub promise: &'static str,
    /// The address or parameter that the promise is about.
    pub subject: Option<Term>,
    pub arises: Term,
    pub line: u32,
}

impl Run<'_> {
    pub(crate) fn new(event_count: Term) -> Self {
        Run {
            undefined: Term::FALSE,
            cut_off: Term::FALSE,
            spins: Term::FALSE,
            assumption_fails: Term::FALSE,
            visits: Vec::new(),
            loops: Vec::new(),
            doubts: Vec::new(),
            approximations: Vec::new(),
            assumptions: Vec::new(),
            depends_on_reading: false,
            depends_on_practice: false,
            calls_definitions: false,
            returned: None,
            unwound: None,
            result: Vec::new(),
            result_again: Vec::new(),
            event_count,
            events: Vec::new(),
            functional_calls: Vec::new(),
            accesses: Vec::new(),
            load_clashes: Vec::new(),
            risks: Vec::new(),
            float_operations: Vec::new(),
            observed_undefs: Vec::new(),
            freezes_undef: false,
            memory: Memory::default(),
            choices: Choices::default(),
        }
    }

    pub fn returns(&self) -> Term {
        self.returned.as_ref().map_or(Term::FALSE, |exit| exit.taken)
    }

    pub fn unwinds(&self) -> Term {
        self.unwound.as_ref().map_or(Term::FALSE, |exit| exit.taken)
    }

    pub fn choice_variables(&self) -> impl Iterator<Item = Term> {
        self.choices.variables()
    }

    /// The choices whose variable is wanted, under every key by which a replay may ask for them.
    pub fn keyed_choices(&self, wanted: impl Fn(Term) -> bool) -> Vec<Choice> {
        self.choices.keyed(wanted)
    }

    pub fn locals(&self) -> &[crate::Local] {
        &self.memory.locals
    }

    /// The events, then the functional calls.
    pub fn calls(&self) -> impl Iterator<Item = &CallRecord> {
        self.events.iter().chain(&self.functional_calls)
    }
}

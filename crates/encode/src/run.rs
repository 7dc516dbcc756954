//! All that one side does, as terms.

use crate::memory::history::Write;
use lockstep_ir::BlockId;
use lockstep_term::Term;

use crate::call::effects::CallRecord;
use crate::choice::{Choice, Choices};
use crate::ledger::Ledger;
use crate::memory::aliasing::Accesses;
use crate::memory::{Memory, Snapshot};
use crate::value::Lane;

pub struct Run<'a> {
    pub undefined: Term,
    pub ledger: Ledger,
    /// The bits that it takes to the head of a loop, where that is cut.
    pub carried: Vec<Term>,
    /// A loop would go on past its bound.
    pub cut_off: Term,
    /// The run has come round a loop to a state that it had before, with no event in between.
    pub spins: Term,
    /// Some `llvm.assume` fails.
    pub assumption_fails: Term,
    /// The blocks of the unrolled function, in an order that every execution follows.
    pub visits: Vec<Visit>,

    /// A function that the module defines was treated as unknown.
    pub calls_definitions: bool,
    pub returned: Option<Exit>,
    pub unwound: Option<Exit>,
    pub result: Vec<Lane>,
    pub result_again: Vec<Lane>,
    /// The number of events when the run ends.
    pub event_count: Term,
    pub events: Vec<CallRecord>,
    pub functional_calls: Vec<CallRecord>,
    pub accesses: Accesses<'a>,
    /// The undef choices in call arguments and stored values.
    pub observed_undefs: Vec<Term>,
    /// Some `freeze` fixes a value, which an undef of the target must not stand in for.
    pub freezes_undef: bool,
    pub memory: Memory,
    pub choices: Choices,
    pub marks: crate::shadow::Marks,
    pub regroupings: crate::ops::regrouping::Regroupings,
    /// In a shadowed encoding: some call so far has ended the run.
    pub has_stopped: Term,
}

pub struct Visit {
    /// `None` in an inlined callee.
    pub block: Option<BlockId>,
    pub reached: Term,
}

/// One way to leave the function.
#[derive(Clone)]
pub struct Exit {
    pub taken: Term,
    pub memory: Snapshot,
    /// What unwinds, if either side has a landing pad to tell.
    pub exception: Vec<Lane>,
}

impl Run<'_> {
    pub fn new(event_count: Term) -> Self {
        Run {
            undefined: Term::FALSE,
            cut_off: Term::FALSE,
            spins: Term::FALSE,
            assumption_fails: Term::FALSE,
            visits: Vec::new(),
            ledger: Ledger::default(),
            carried: Vec::new(),
            calls_definitions: false,
            returned: None,
            unwound: None,
            result: Vec::new(),
            result_again: Vec::new(),
            event_count,
            events: Vec::new(),
            functional_calls: Vec::new(),
            accesses: Accesses::default(),
            observed_undefs: Vec::new(),
            freezes_undef: false,
            memory: Memory::default(),
            choices: Choices::default(),
            marks: Default::default(),
            regroupings: Default::default(),
            has_stopped: Term::FALSE,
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

    /// The bits that it lets others see: the result at each of two looks, the arguments of calls, and what it stores,
    /// last first.
    pub fn shown(&self) -> [Vec<Term>; 4] {
        let bits = |lanes: &[Lane]| lanes.iter().map(|lane| lane.bits).collect::<Vec<_>>();
        let stores = self.memory.history.all_writes().filter_map(|(_, write)| match write {
            Write::Bytes(_, bytes) => {
                Some(bytes.iter().filter(|it| it.index == 0).map(|it| it.word))
            }
            _ => None,
        });
        let mut stored: Vec<Term> = stores.flatten().collect();
        stored.reverse();
        let arguments = self.calls().flat_map(|call| bits(&call.arguments)).collect();
        [bits(&self.result), bits(&self.result_again), arguments, stored]
    }

    /// The events, then the functional calls.
    pub fn calls(&self) -> impl Iterator<Item = &CallRecord> {
        self.events.iter().chain(&self.functional_calls)
    }
}

//! All that one side does, as terms.

use lockstep_ir::BlockId;
use lockstep_model::Side;
use lockstep_term::{Meter, Term};

use crate::bytes::Byte;
use crate::choice::{Choice, Choices, Site};
use crate::claims::Promises;
use crate::cuts::Cuts;
use crate::ledger::Ledger;
use crate::marks::Marks;
use crate::memory::aliasing::Accesses;
use crate::memory::history::Write;
use crate::memory::{Local, Memory, Reach, Snapshot, StandIn};
use crate::polynomial::Regroupings;
use crate::settings::Result;
use crate::value::Lane;
use crate::world::World;

/// The values of [`CallRecord::ending`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallEnding {
    Returns,
    NeverReturns,
    Unwinds,
    Undefined,
}

impl CallEnding {
    pub const ALL: [CallEnding; 4] =
        [Self::Returns, Self::NeverReturns, Self::Unwinds, Self::Undefined];
}

/// An unknown call or a volatile access.
pub struct CallRecord {
    pub site: Site,
    pub taken: Term,
    pub key: Term,
    /// For an event, how many came before it.
    pub index: Option<Term>,
    /// The position in [`CallEnding::ALL`] of how it ends.
    pub ending: Term,
    pub result: Vec<Lane>,
    /// The block behind a `noalias` result.
    pub allocation: Option<Term>,
    /// The least and the greatest that `index` can be.
    pub index_range: (u32, u32),
    pub line: u32,
    /// The name of an intrinsic or a kind of access, and the types: whatever must simply be equal.
    pub signature: String,
    pub callee: Option<Lane>,
    pub arguments: Vec<Lane>,
    /// The contents of the `byval` arguments.
    pub copied: Vec<Byte>,
    /// If it may read inaccessible memory: the key of the last event that may have written that.
    pub inaccessible: Option<Term>,
    pub stand_ins: Vec<StandIn>,
    pub is_volatile: bool,
    pub is_convergent: bool,
    /// The cuts that came before it.
    pub cuts: Cuts,
    pub reads: Reach,
    /// What it may write, if it may not read all of that.
    pub blind_writes: Option<Reach>,
    pub promises: Promises,
    /// Those of the call alone, if the rest are in a declaration that the source has too.
    pub promises_at_site: Option<Promises>,
}

impl Run<'_> {
    /// Records the target's clashes in a shadowed encoding, but for those that the source has too.
    pub fn record_own_clashes(&mut self, world: &World, source: &Run, meter: &Meter) -> Result<()> {
        for (position, access) in source.accesses.all.iter().enumerate() {
            access.twin.into_iter().for_each(|twin| self.accesses.all[twin].twin = Some(position));
        }
        (0..self.accesses.all.len()).try_for_each(|end| {
            self.accesses.record_clashes(world, Side::Target, end, &mut self.ledger, meter)
        })
    }
}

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
    pub marks: Marks,
    pub regroupings: Regroupings,
}

pub struct Visit {
    /// `None` in an inlined callee.
    pub block: Option<BlockId>,
    pub reached: Term,
    /// See [`crate::State::epoch`].
    pub epoch: u32,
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

    pub fn locals(&self) -> &[Local] {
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

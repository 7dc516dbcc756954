//! The ways in which a target can fail to refine its source.

use lockstep_encode::ledger::Note;
use lockstep_encode::memory::flag;
use lockstep_encode::refinement::{Moment, Sides};
use lockstep_encode::region::Spot;
use lockstep_encode::{Exit, Lane, Local, Result, Run};
use lockstep_model::{Caveat, Effect, Side};
use lockstep_term::{Budget, Meter, Substitution, Term};
use rustc_hash::FxHashSet;

use crate::{Concern, Encoding};

/// The kinds of failure, in the order in which they are looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    Undefined,
    Termination,
    Calls,
    Ending,
    Poison,
    Value,
    Undef,
    Memory,
    /// The target makes a promise that the source does not, and the model cannot tell whether it is kept.
    Promises,
}

impl Check {
    pub fn name(self) -> &'static str {
        match self {
            Check::Undefined => "undefined-behaviour",
            Check::Termination => "termination",
            Check::Calls => "calls",
            Check::Ending => "ending",
            Check::Poison => "poison",
            Check::Value => "value",
            Check::Undef => "undef",
            Check::Memory => "memory",
            Check::Promises => "promises",
        }
    }
}

pub struct Obligations {
    /// Each check with the condition under which it fails, given that the source is defined and ends.
    pub failures: Vec<(Check, Term)>,
    /// The parts of [`Check::Promises`].
    pub concerns: Vec<Concern>,
    /// The circumstances in which a failure may be the model's fault.
    pub doubts: Vec<Note>,
    /// Some memory is compared at one byte of the solver's choosing, so a proof must fix the source's choices beforehand.
    pub samples_memory: bool,
    /// The source's choices, those of its second looks at calls and memory included.
    pub source_choices: Vec<Term>,
    /// Pairs each choice that calls and memory show with that of the second look.
    pub(crate) second_looks: Vec<(Term, Term)>,
}

impl Obligations {
    /// The choice that this one is the second look at, or else itself.
    pub(crate) fn first_look(&self, choice: Term) -> Term {
        self.second_looks.iter().find(|pair| pair.1 == choice).map_or(choice, |pair| pair.0)
    }

    /// Calls and memory are compared twice, to tell undef from a frozen value. A replay looks only once.
    pub fn looks_twice(&self) -> bool {
        !self.second_looks.is_empty()
    }
}

impl<'a> Encoding<'a> {
    /// The source is defined, and ends within its bound.
    pub fn source_completes(&self) -> Term {
        let t = self.world.terms;
        t.and(self.source_is_defined(), t.not(self.source.cut_off))
    }

    /// This also holds the target's loads to being spoiled only where they break an aliasing rule.
    pub fn source_is_defined(&self) -> Term {
        let t = self.world.terms;
        t.and(t.not(self.source.undefined), self.only_clashes_spoil(|_| Term::FALSE))
    }

    /// `may_clash` says when the load at some position may have a clash that is not recorded.
    pub(crate) fn only_clashes_spoil(&self, may_clash: impl Fn(usize) -> Term) -> Term {
        let (t, accesses) = (self.world.terms, &self.target.accesses);
        t.and_all(accesses.all.iter().enumerate().filter_map(|(position, access)| {
            let clashes = accesses.load_clashes.iter().filter(|clash| clash.load == position);
            Some(t.implies(
                access.spoiled?,
                t.or(may_clash(position), t.or_all(clashes.map(|clash| clash.arises))),
            ))
        }))
    }

    /// Whether the source has a choice that is made once, and that some undef of the target's could pass for.
    pub(crate) fn source_fixes_values(&self) -> bool {
        let Run { freezes_undef, choices, memory, .. } = &self.source;
        let chooses = !choices.at_sites.is_empty()
            || memory.locals.iter().any(|it| it.choice.is_some() && it.is_inspected);
        // An undef argument makes the source's value a set as well.
        *freezes_undef || (chooses && self.target.choices.has_own_undef())
    }

    /// The ways in which the target is undefined, less those that are the source's too.
    fn target_is_undefined(&self, doubts: &mut Vec<Note>) -> Term {
        let (t, accesses) = (self.world.terms, &self.target.accesses);
        let shared: FxHashSet<Term> = self.source.ledger.undefined.iter().copied().collect();
        let mut ways: Vec<Term> = self
            .target
            .ledger
            .undefined
            .iter()
            .copied()
            .filter(|it| !shared.contains(it))
            .collect();
        for clash in accesses.load_clashes.iter().filter(|clash| !shared.contains(&clash.arises)) {
            let load = &accesses.all[clash.load];
            let originals = self.source.accesses.all.iter().filter(|access| !access.writes);
            let is_original = t.or_all(originals.map(|other| {
                let (a, b) = (other.region, load.region);
                t.and_all([other.taken, t.eq(a.block, b.block), t.eq(a.offset, b.offset)])
            }));
            let arises = load.spoiled.unwrap_or_else(|| t.and(clash.arises, t.not(is_original)));
            doubts
                .push(Note { remark: Caveat::SpeculatedLoad.at(Side::Target, load.line), arises });
            ways.push(
                t.and(clash.arises, if load.spoiled.is_some() { is_original } else { Term::TRUE }),
            );
        }
        t.or_all(ways)
    }

    pub fn obligations(&self, budget: &Budget) -> Result<Obligations> {
        let (t, source, target) = (self.world.terms, &self.source, &self.target);
        let meter = Meter::new(budget);
        let sides = Sides::new(self.view(Side::Source), self.view(Side::Target), &meter);
        let ends = t.not(target.cut_off);
        let both_return = t.and(source.returns(), target.returns());
        let is_doubt = |note: &&Note| note.remark.caveat.effect() == Effect::Doubt;
        let mut doubts: Vec<Note> =
            self.notes().filter(is_doubt).cloned().chain(self.null_in_other_space()).collect();
        let mut concerns = self.concerns(&meter)?;

        let calls = t.or(
            self.events_differ(&sides, &mut concerns, &mut doubts)?,
            t.and_all([
                ends,
                t.bool(source.events.len() + target.events.len() > 0),
                t.ne(source.event_count, target.event_count),
            ]),
        );
        let ending = t.and(
            ends,
            t.or(
                t.ne(source.returns(), target.returns()),
                t.ne(source.unwinds(), target.unwinds()),
            ),
        );
        let other_exception =
            source.unwound.as_ref().zip(target.unwound.as_ref()).map_or(Term::FALSE, |(a, b)| {
                t.and_all([
                    a.taken,
                    b.taken,
                    t.not(sides.lanes_are_refined(&a.exception, &b.exception)),
                ])
            });
        let lanes = || source.result.iter().zip(&target.result);
        let poison = t.or_all(lanes().map(|(a, b)| t.and(t.not(a.poison), b.poison)));
        let differs = |(&a, &b): (&Lane, &Lane)| {
            t.not(t.or_all([a.poison, sides.both_point_to_stack(a, b), sides.same_value(a, b)]))
        };
        let value = t.or_all(lanes().map(differs));
        let memory = t.or(
            self.final_memory_differs(&sides, Moment::Return, &source.returned, &target.returned)?,
            self.final_memory_differs(&sides, Moment::Unwind, &source.unwound, &target.unwound)?,
        );

        // One look cannot tell undef from a frozen value, and nothing else tells them apart.
        let (mut undef, mut second_looks) = (Term::FALSE, Vec::new());
        if self.source_fixes_values() {
            if target.result != target.result_again {
                let again = source.result_again.iter().zip(&target.result_again);
                undef = t.and(
                    both_return,
                    t.or_all(
                        again.map(|(a, b)| t.or(t.and(t.not(a.poison), b.poison), differs((a, b)))),
                    ),
                );
            }
            if !target.observed_undefs.is_empty() {
                let observed = source.observed_undefs.iter().chain(&target.observed_undefs);
                second_looks = observed
                    .map(|&variable| (variable, t.var("undef", t.sort(variable))))
                    .collect();
                undef = t.or(
                    undef,
                    Substitution::new(second_looks.iter().copied()).apply_within(
                        t,
                        t.or_all([calls, memory, other_exception]),
                        &meter,
                    )?,
                );
            }
        }
        let arises = t.or_all(sides.provenance_losses.take());
        doubts.push(Note {
            remark: Caveat::LostProvenance.at(Side::Target, self.world.target.function().line),
            arises,
        });
        let failures = vec![
            (Check::Undefined, self.target_is_undefined(&mut doubts)),
            (Check::Termination, target.spins),
            (Check::Calls, calls),
            (Check::Ending, t.or(ending, other_exception)),
            (Check::Poison, t.and(both_return, poison)),
            (Check::Value, t.and(both_return, value)),
            (Check::Undef, undef),
            (Check::Memory, memory),
            (Check::Promises, t.or_all(concerns.iter().map(|concern| concern.arises))),
        ];
        let addresses = source.locals().iter().filter_map(|local| Some(local.choice?.0));
        let again = second_looks.iter().take(source.observed_undefs.len()).map(|&(_, again)| again);
        let mut source_choices: Vec<Term> =
            source.choice_variables().chain(addresses).chain(again).collect();
        let shared: FxHashSet<Term> = target.choice_variables().collect();
        source_choices.retain(|it| !shared.contains(it));
        source_choices.sort_unstable();
        source_choices.dedup();
        Ok(Obligations {
            failures,
            concerns,
            doubts,
            samples_memory: sides.sampled.get(),
            source_choices,
            second_looks,
        })
    }

    fn final_memory_differs(
        &self,
        sides: &Sides,
        moment: Moment,
        source: &Option<Exit>,
        target: &Option<Exit>,
    ) -> Result<Term> {
        let (t, Some(source), Some(target)) = (self.world.terms, source, target) else {
            return Ok(Term::FALSE);
        };
        let outlives = |spot: Spot| {
            let of_local = |position, local: &Local| {
                t.and(t.bool(local.on_heap), flag(&source.memory.escaped, position))
            };
            sides.source.per_block(spot.block, of_local, |_| Term::TRUE)
        };
        let refined = sides.memory_is_refined(&source.memory, &target.memory, moment, outlives)?;
        Ok(t.and_all([source.taken, target.taken, t.not(refined)]))
    }
}

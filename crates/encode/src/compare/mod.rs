//! The ways in which a target can fail to refine its source.

pub(crate) mod induction;
mod invariant;
pub(crate) mod refinement;

use lockstep_ir::FastMath;
use lockstep_term::{Budget, Meter, Substitution, Term};

use crate::Encoding;
use crate::memory::View;
use crate::run::{Doubt, Exit};
use crate::settings::{Result, Side};
use crate::value::Lane;
use refinement::Sides;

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
    pub new_promises: Vec<Doubt>,
    /// The circumstances in which a failure may be the model's fault, by the side that their line is on.
    pub doubts: Vec<(Side, Doubt)>,
    /// Some memory is compared at one byte of the solver's choosing, so a proof must fix the source's choices beforehand.
    pub samples_memory: bool,
    /// The source's choices, those of its second looks at calls and memory included.
    pub source_choices: Vec<Term>,
    /// Pairs each choice that calls and memory show with that of the second look.
    pub(crate) second_looks: Vec<(Term, Term)>,
}

impl Obligations {
    /// Calls and memory are compared twice, to tell undef from a frozen value. A replay looks only once.
    pub fn looks_twice(&self) -> bool {
        !self.second_looks.is_empty()
    }
}

impl<'a> Encoding<'a> {
    pub(crate) fn view(&self, side: Side) -> View<'_, 'a> {
        View {
            world: &self.world,
            side,
            memory: if side == Side::Source { &self.source.memory } else { &self.target.memory },
        }
    }

    /// The source is defined, and ends within its bound.
    pub fn source_completes(&self) -> Term {
        let t = self.world.terms;
        t.and(self.source_is_defined(), t.not(self.source.cut_off))
    }

    /// This also holds the target's loads to being spoiled only where they break an aliasing rule.
    pub(crate) fn source_is_defined(&self) -> Term {
        self.world.terms.and(self.world.terms.not(self.source.undefined), self.only_clashes_spoil())
    }

    pub(crate) fn only_clashes_spoil(&self) -> Term {
        let (t, target) = (self.world.terms, &self.target);
        t.and_all(target.accesses.iter().filter_map(|access| access.spoiled).map(|spoiled| {
            t.implies(
                spoiled,
                t.or_all(
                    target
                        .load_clashes
                        .iter()
                        .filter(|clash| clash.spoiled == spoiled)
                        .map(|clash| clash.arises),
                ),
            )
        }))
    }

    /// The target breaks an aliasing rule with a load that the source makes too.
    fn shared_load_clashes(&self, doubts: &mut Vec<(Side, Doubt)>) -> Term {
        let t = self.world.terms;
        t.or_all(self.target.load_clashes.iter().map(|clash| {
            let subject = "a load that the target adds, and that breaks an aliasing rule".into();
            doubts.push((Side::Target, Doubt { arises: clash.spoiled, line: clash.line, subject }));
            let loads = self.source.accesses.iter().filter(|access| !access.writes).map(|load| {
                t.and_all([
                    load.taken,
                    t.eq(load.region.block, clash.region.block),
                    t.eq(load.region.offset, clash.region.offset),
                ])
            });
            t.and(clash.arises, t.or_all(loads))
        }))
    }

    pub fn obligations(&self, budget: &Budget) -> Result<Obligations> {
        let (t, source, target) = (self.world.terms, &self.source, &self.target);
        let meter = Meter::new(budget);
        let sides = Sides::new(self.view(Side::Source), self.view(Side::Target), &meter);
        let ends = t.not(target.cut_off);
        let both_return = t.and(source.returns(), target.returns());
        let mut doubts: Vec<_> = [(Side::Source, source), (Side::Target, target)]
            .iter()
            .flat_map(|(side, run)| run.doubts.iter().map(|doubt| (*side, doubt.clone())))
            .collect();
        let mut new_promises = self.new_promises();

        let calls = t.or(
            self.events_differ(&sides, &mut new_promises, &mut doubts)?,
            t.and(ends, t.ne(source.event_count, target.event_count)),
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
            self.final_memory_differs(&sides, &source.returned, &target.returned)?,
            self.final_memory_differs(&sides, &source.unwound, &target.unwound)?,
        );

        // One look cannot tell undef from a frozen value, and nothing else tells them apart.
        let (mut undef, mut second_looks) = (Term::FALSE, Vec::new());
        if source.freezes_undef {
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
                        t.or(calls, memory),
                        &meter,
                    )?,
                );
            }
        }
        let arises = t.or_all(sides.provenance_losses.take());
        doubts.push((
            Side::Target,
            Doubt {
                arises,
                line: self.world.target.function().line,
                subject: "a pointer that is copied as an integer, and so may lose its provenance"
                    .into(),
            },
        ));
        let failures = vec![
            (Check::Undefined, t.or(target.undefined, self.shared_load_clashes(&mut doubts))),
            (Check::Termination, target.spins),
            (Check::Calls, calls),
            (Check::Ending, t.or(ending, other_exception)),
            (Check::Poison, t.and(both_return, poison)),
            (Check::Value, t.and(both_return, value)),
            (Check::Undef, undef),
            (Check::Memory, memory),
            (Check::Promises, t.or_all(new_promises.iter().map(|promise| promise.arises))),
        ];
        let addresses = source.locals().iter().filter_map(|local| Some(local.choice?.0));
        let again = second_looks.iter().take(source.observed_undefs.len()).map(|&(_, again)| again);
        let mut source_choices: Vec<Term> =
            source.choice_variables().chain(addresses).chain(again).collect();
        source_choices.sort_unstable();
        source_choices.dedup();
        Ok(Obligations {
            failures,
            new_promises,
            doubts,
            samples_memory: sides.sampled.get(),
            source_choices,
            second_looks,
        })
    }

    fn events_differ(
        &self,
        sides: &Sides,
        new_promises: &mut Vec<Doubt>,
        doubts: &mut Vec<(Side, Doubt)>,
    ) -> Result<Term> {
        let t = self.world.terms;
        let mut mismatches = Vec::new();
        for source in self.source.calls() {
            for target in self.target.calls() {
                let may_meet = source.index_range.0 <= target.index_range.1
                    && target.index_range.0 <= source.index_range.1;
                let names_differ = source
                    .callee
                    .zip(target.callee)
                    .is_some_and(|(a, b)| t.eq(a.place().block, b.place().block) == Term::FALSE);
                let same_callee = source.signature == target.signature && !names_differ;
                let both = || t.and(source.taken, target.taken);
                let doubt = |arises, subject: &str| Doubt {
                    arises,
                    line: target.line,
                    subject: subject.into(),
                };
                if same_callee && !target.promises.include(&source.promises) {
                    doubts.push((
                        Side::Target,
                        doubt(
                            both(),
                            "a call that promises less than the source's call of the same function",
                        ),
                    ));
                }
                if source.index.is_some() != target.index.is_some() || !may_meet {
                    continue;
                }
                let correspond = t.and(both(), t.eq(source.key, target.key));
                let is_kept = [Some(&target.promises), target.promises_at_site.as_ref()]
                    .into_iter()
                    .flatten()
                    .any(|promises| source.promises.include(promises));
                if same_callee && !is_kept {
                    let subject = "the attributes of this call";
                    new_promises.push(doubt(correspond, subject));
                    if source.index.is_none() {
                        doubts
                            .push((Side::Target, doubt(t.and(both(), t.not(correspond)), subject)));
                    }
                }
                if source.index.is_some() && correspond != Term::FALSE {
                    let mismatch = t.and(correspond, t.not(sides.call_is_refined(source, target)?));
                    mismatches.push(mismatch);
                    if same_callee && source.signature.starts_with("volatile") {
                        let arguments = || source.arguments.iter().zip(&target.arguments);
                        let on_stack = |(&a, &b): (&Lane, &Lane)| sides.both_point_to_stack(a, b);
                        // Another choice of the source's might make the values agree.
                        let chooses = t.bool(self.source.choice_variables().next().is_some());
                        let agree = t.and_all(arguments().map(|(a, b)| {
                            t.or_all([
                                on_stack((a, b)),
                                chooses,
                                sides.lanes_are_refined(&[*a], &[*b]),
                            ])
                        }));
                        let agree = t.and(agree, t.or_all(arguments().map(on_stack)));
                        let subject =
                            "the place of a volatile access on the stack, which LLVM may rearrange";
                        doubts.push((Side::Target, doubt(t.and(mismatch, agree), subject)));
                    }
                    if !same_callee
                        && (source.promises.restrict_memory() || target.promises.restrict_memory())
                        && source.callee.is_some()
                        && target.callee.is_some()
                    {
                        doubts.push((Side::Target, doubt(correspond, "the order of calls whose effects are limited, and may be independent")));
                    }
                }
            }
        }
        // Writing the same thing twice over is no different from writing it once.
        for (earlier, later) in self.source.events.iter().zip(self.source.events.iter().skip(1)) {
            if earlier.promises.writes_blindly()
                && earlier.callee == later.callee
                && earlier.arguments == later.arguments
            {
                let subject = "a repeated call that does not read what it writes".into();
                doubts.push((
                    Side::Source,
                    Doubt {
                        arises: t.and(
                            later.taken,
                            t.ne(self.source.event_count, self.target.event_count),
                        ),
                        line: later.line,
                        subject,
                    },
                ));
            }
        }
        Ok(t.or_all(mismatches))
    }

    fn final_memory_differs(
        &self,
        sides: &Sides,
        source: &Option<Exit>,
        target: &Option<Exit>,
    ) -> Result<Term> {
        let (t, Some(source), Some(target)) = (self.world.terms, source, target) else {
            return Ok(Term::FALSE);
        };
        let outlives = |spot: crate::memory::history::Spot| {
            let of_local = |position, local: &crate::Local| {
                t.and(t.bool(local.on_heap), crate::memory::flag(&source.memory.escaped, position))
            };
            sides.source.per_block(spot.block, of_local, |_| Term::TRUE)
        };
        let refined = sides.memory_is_refined(&source.memory, &target.memory, true, outlives)?;
        Ok(t.and_all([source.taken, target.taken, t.not(refined)]))
    }

    /// The target's risks that the source does not run, and the fast-math flags that it does not justify.
    fn new_promises(&self) -> Vec<Doubt> {
        let t = self.world.terms;
        let risks =
            self.target.risks.iter().filter(|risk| risk.arises != Term::FALSE).map(|risk| {
                let shared = self
                    .source
                    .risks
                    .iter()
                    .filter(|other| other.promise == risk.promise)
                    .map(|other| {
                        t.and(
                            other.arises,
                            other.subject.zip(risk.subject).map_or(Term::TRUE, |(a, b)| t.eq(a, b)),
                        )
                    });
                Doubt {
                    arises: t.and(risk.arises, t.not(t.or_all(shared))),
                    line: risk.line,
                    subject: risk.promise.into(),
                }
            });
        let rewrites = |flags: FastMath| [flags.reassoc, flags.arcp, flags.contract, flags.afn];
        let allows = |theirs: FastMath, ours: FastMath| {
            rewrites(theirs).into_iter().zip(rewrites(ours)).all(|(theirs, ours)| theirs || !ours)
        };
        let unjustified = self.target.float_operations.iter().filter(|&&(result, flags, _)| {
            let originals = &self.source.float_operations;
            let is_kept = originals.iter().any(|&(other, ..)| other == result);
            rewrites(flags).contains(&true)
                && !originals.iter().any(|&(other, theirs, _)| {
                    (!is_kept || other == result) && allows(theirs, flags)
                })
        });
        let subject = "a fast-math flag that allows another result";
        risks
            .chain(unjustified.map(|&(.., line)| Doubt {
                arises: Term::TRUE,
                line,
                subject: subject.into(),
            }))
            .collect()
    }
}

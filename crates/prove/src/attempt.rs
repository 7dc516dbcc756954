//! The checker of proofs.
//!
//! Take any run of the target, and let the source follow it by the proof's scripts and by its choices. If no
//! [`Condition`] can arise, then by induction over the meetings the two come to each cut together, with the facts true,
//! or else the source is undefined. The stretches between meetings are all paths of the encoding, and the obligations
//! hold on those. So the whole run is refined.
//!
//! For that induction to stand, a condition assumes only what comes before it in the source's run, and a choice of the
//! source's never depends on an iteration that has not begun.

use lockstep_encode::memory::history::Write;
use lockstep_encode::{LoopKey, Result, Stop, World};
use std::cell::RefCell;

use lockstep_model::{Caveat, Promise, Remark, Side};
use lockstep_term::{Budget, Model, Op, Query, Substitution, Term, Terms, Unknown};
use rustc_hash::FxHashSet;

use crate::distant_clashes::DistantClashes;
use crate::product::{Arrival, Cut, Follower, Leader, Outcome};
use crate::{Check, Encoding, Guess, Obligations, Problem, Proof, Shapes};

/// How often an encoding may find that its loops change more than it had allowed for.
const MAX_WIDENINGS: u32 = 12;

pub trait Oracle {
    /// A model of the query, or `None` if it has none.
    fn solve(
        &mut self,
        terms: &Terms,
        query: &Query,
    ) -> std::result::Result<Option<Model>, Unknown>;

    /// The same for one of many small queries, on which it should soon give up.
    fn solve_briefly(
        &mut self,
        terms: &Terms,
        query: &Query,
    ) -> std::result::Result<Option<Model>, Unknown>;
}

/// Whether `failure` can arise where `given` holds.
#[derive(Clone, Copy)]
pub struct Question {
    pub given: Term,
    pub failure: Term,
}

/// What the encoding has made of a fact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It gives the source a value, so the proof cannot do without it.
    Value,
    Invariant,
    Measure,
    /// Nothing rests on it.
    Spare,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Entry,
    Back,
}

/// Something that must not arise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// A fact of this phase does not hold there.
    Facts(usize, Edge),
    /// The sides do not come to the cuts of this phase together, with the same events and refined memory.
    Step(usize, Edge),
    /// The target may run for ever where that is undefined, or the source may where the target goes on.
    Termination(usize),
    /// A side is in a loop that the proof says nothing more about.
    Coverage(usize),
    /// The target makes an access that may clash with one of another iteration.
    Aliasing,
    Refinement(Check),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Rejection {
    Arises(Condition),
    Undecided(Unknown),
}

/// Two sides encoded as a proof says.
pub struct Attempt<'a> {
    pub encoding: Encoding<'a>,
    /// By phase and fact: whether the proof uses it. Facts that give values are used whatever this says.
    pub standing: Vec<Vec<bool>>,
    obligations: Obligations,
    outcome: Outcome,
    /// By round of the target: its line, and when it is entered.
    rounds: Vec<(u32, Term)>,
    clashes: DistantClashes,
    only_clashes_spoil: Term,
    choices: RefCell<Substitution>,
    refuted: RefCell<FxHashSet<Term>>,
}

impl<'a> Attempt<'a> {
    pub fn new(
        terms: &'a Terms,
        problem: &Problem<'a>,
        proof: &Proof,
        shapes: &RefCell<Shapes>,
        oracle: &mut dyn Oracle,
        budget: &Budget,
    ) -> Result<Self> {
        for _ in 0..MAX_WIDENINGS {
            let assumed = shapes.borrow().clone();
            let world =
                World::new(terms, problem.source, problem.target, problem.settings.clone())?;
            let leader = Leader::new(proof, shapes);
            let mut target = lockstep_encode::run(&world, Side::Target, None, &leader, budget)?;
            if *shapes.borrow() != assumed {
                continue;
            }
            let (rounds, source_start) = (leader.rounds.into_inner(), terms.len());
            let follower = Follower::new(proof, shapes, &target, &rounds, budget);
            let (source, local) = crate::follow(&world, &target, &follower, oracle, budget)?;
            let outcome = follower.outcome.into_inner();
            if *shapes.borrow() != assumed {
                continue;
            }
            // A later iteration may yet excuse what the target did before such a loop, which has a measure and so has a last one.
            for (cut, round) in
                outcome.cuts.iter().filter(|it| it.lags).filter_map(|it| Some((it, it.round?)))
            {
                for fault in &mut target.ledger.undefined[..rounds[round].earlier_faults] {
                    *fault = terms.and(*fault, terms.not(cut.back.together));
                }
            }
            let encoding = Encoding::of_runs(world, [source, target], local, budget)?;
            let first_access = rounds.first().map_or(usize::MAX, |round| round.first_access);
            let clashes = DistantClashes::new(&encoding, first_access);
            let attempt = Attempt {
                obligations: encoding.obligations(budget)?,
                only_clashes_spoil: encoding
                    .only_clashes_spoil(|position| clashes.of_accesses[position]),
                encoding,
                standing: proof.phases.iter().map(|phase| vec![true; phase.facts.len()]).collect(),
                outcome,
                rounds: rounds.iter().map(|round| (round.line, round.entry.taken)).collect(),
                clashes,
                choices: RefCell::default(),
                refuted: RefCell::default(),
            };
            attempt.require_inductive_promises()?;
            let starts: Vec<usize> = rounds.iter().map(|round| round.first_term).collect();
            attempt.choices.replace(attempt.strategy(&starts, source_start));
            return Ok(attempt);
        }
        Err(Stop::TooLarge {
            side: Side::Target,
            line: problem.target.function().line,
            what: "what its loops change".into(),
        })
    }

    /// Whether the standing facts make a proof.
    pub fn check(&self, oracle: &mut dyn Oracle) -> std::result::Result<(), Rejection> {
        for (condition, question) in self.conditions() {
            let found = self.encoding.find(question, oracle, |formula, oracle| {
                match self.find_model(formula, false, oracle)? {
                    Some(_) => self.find_model(formula, true, oracle),
                    None => Ok(None),
                }
            });
            if found.map_err(Rejection::Undecided)?.is_some() {
                return Err(Rejection::Arises(condition));
            }
        }
        Ok(())
    }

    /// All that must not arise, with the source's choices made.
    pub fn conditions(&self) -> Vec<(Condition, Question)> {
        let (t, encoding) = (self.encoding.world.terms, &self.encoding);
        let mut conditions = Vec::new();
        // These come first, as an inner loop that overruns makes the step of the outer one fail too.
        for (position, (_, overrun)) in self.outcome.overruns.iter().enumerate() {
            conditions.push((Condition::Coverage(position + 1), self.at(overrun, overrun.apart)));
        }
        for cut in &self.outcome.cuts {
            let used = || (0..cut.facts.len()).filter(|&fact| self.is_used(cut, fact));
            for edge in [Edge::Entry, Edge::Back] {
                let arrival = cut.arrival(edge);

                conditions
                    .push((Condition::Step(cut.phase, edge), self.at(arrival, arrival.apart)));
                conditions
                    .push((Condition::Facts(cut.phase, edge), self.some_fact_fails(cut, arrival)));
            }
            let is_endless =
                cut.needs_measure && !used().any(|fact| cut.facts[fact].0 == Role::Measure);
            conditions.push((
                Condition::Termination(cut.phase),
                self.at(&cut.back, t.and(t.bool(is_endless), cut.back.together)),
            ));
        }
        let is_followed = |round| self.outcome.cuts.iter().any(|cut| cut.round == Some(round));
        let strays = self.rounds.iter().enumerate().filter(|&(round, _)| !is_followed(round));
        let unforgiven = self
            .clashes
            .of_accesses
            .iter()
            .zip(&encoding.target.accesses.all)
            .filter(|(_, it)| it.spoiled.is_none());
        let last = [
            (Condition::Coverage(0), t.or_all(strays.map(|(_, &(_, entered))| entered))),
            (
                Condition::Aliasing,
                t.or(self.clashes.of_scopes, t.or_all(unforgiven.map(|(&clashes, _)| clashes))),
            ),
        ];
        let refinement = self
            .obligations
            .failures
            .iter()
            .map(|&(check, fails)| (Condition::Refinement(check), fails));
        let is_real = t.not(t.or(encoding.source.undefined, encoding.source.cut_off));
        let end = Arrival {
            is_real,
            cuts: self.outcome.cuts.len(),
            together: Term::TRUE,
            apart: Term::FALSE,
            holds: Vec::new(),
        };
        // That the sides end alike is hard to see, and the rest may assume it.
        let (ending, rest): (Vec<_>, Vec<_>) = last.into_iter().chain(refinement).partition(|it| {
            matches!(it.0, Condition::Coverage(_) | Condition::Refinement(Check::Ending))
        });
        let ends_alike = t.not(t.or_all(ending.iter().map(|it| it.1)));
        conditions
            .extend(ending.into_iter().map(|(condition, fails)| (condition, self.at(&end, fails))));
        let end = Arrival { is_real: t.and(is_real, ends_alike), ..end };
        conditions
            .extend(rest.into_iter().map(|(condition, fails)| (condition, self.at(&end, fails))));
        conditions
    }

    fn some_fact_fails(&self, cut: &Cut, arrival: &Arrival) -> Question {
        let t = self.encoding.world.terms;
        let used = (0..cut.facts.len()).filter(|&fact| self.is_used(cut, fact));
        self.at(
            arrival,
            t.and(arrival.together, t.not(t.and_all(used.map(|fact| arrival.holds[fact])))),
        )
    }

    /// The formula, with all that may be assumed at an arrival.
    fn at(&self, arrival: &Arrival, formula: Term) -> Question {
        let (t, mut choices) = (self.encoding.world.terms, self.choices.borrow_mut());
        let formula = choices.apply(t, formula);
        if formula == Term::FALSE {
            return Question { given: Term::TRUE, failure: formula };
        }
        let invariants = self.outcome.cuts[..arrival.cuts].iter().map(|cut| {
            let assumed = cut
                .facts
                .iter()
                .enumerate()
                .filter(|&(at, fact)| fact.0 == Role::Invariant && self.is_used(cut, at));
            t.and_all(assumed.map(|(_, fact)| t.implies(cut.entry.together, fact.1)))
        });
        let context = t.and_all([arrival.is_real, self.only_clashes_spoil, t.and_all(invariants)]);
        Question { given: choices.apply(t, context), failure: formula }
    }

    fn is_used(&self, cut: &Cut, fact: usize) -> bool {
        match cut.facts[fact].0 {
            Role::Value => true,
            Role::Spare => false,
            Role::Invariant | Role::Measure => self.standing[cut.phase][fact],
        }
    }

    /// The formula with what holds of its blocks, and perhaps that they lie `apart`.
    pub fn placed(&self, formula: Term, apart: bool) -> Term {
        let (t, placement) = (self.encoding.world.terms, self.encoding.placement(&[formula]));
        let facts = if apart { t.and(placement.basic, placement.apart) } else { placement.basic };
        t.and(formula, self.choices.borrow_mut().apply(t, facts))
    }

    /// A model of a formula in which blocks may overlap, or else lie `apart`.
    fn find_model(
        &self,
        formula: Term,
        apart: bool,
        oracle: &mut dyn Oracle,
    ) -> std::result::Result<Option<Model>, Unknown> {
        let (t, formula) = (self.encoding.world.terms, self.placed(formula, apart));
        let is_known = formula == Term::FALSE || self.refuted.borrow().contains(&formula);
        let model = if is_known { None } else { oracle.solve(t, &Query::exists(formula))? };
        self.refuted.borrow_mut().extend(model.is_none().then_some(formula));
        Ok(model)
    }

    /// The source's choices, as terms over what has happened by the time that each is made. `starts` has the first term of
    /// each round of the target, and `source_start` the first of the source.
    fn strategy(&self, starts: &[usize], source_start: usize) -> Substitution {
        let (t, encoding) = (self.encoding.world.terms, &self.encoding);
        let arrivals = self
            .outcome
            .cuts
            .iter()
            .flat_map(|cut| [&cut.entry, &cut.back])
            .chain(self.outcome.overruns.iter().map(|it| &it.1));
        let at_cuts =
            arrivals.flat_map(|it| it.holds.iter().copied().chain([it.apart, it.together]));
        let failures = self
            .obligations
            .failures
            .iter()
            .map(|&(_, fails)| fails)
            .chain(self.clashes.of_accesses.iter().copied());
        let formulas: Vec<Term> = at_cuts
            .chain(failures)
            .chain([encoding.source.undefined, encoding.source.cut_off])
            .collect();
        let addresses: FxHashSet<Term> =
            encoding.source.locals().iter().filter_map(|it| Some(it.choice?.0)).collect();
        let choices = encoding
            .instantiation(&self.obligations, &formulas, Guess::Likeliest)
            .into_iter()
            .map(|(choice, term)| {
                let made = self.obligations.first_look(choice).index();
                let later = || self.outcome.cuts.iter().filter(|cut| cut.first_term > made);
                let Some(own_end) = later().map(|cut| cut.first_term).min() else {
                    return (choice, term);
                };
                let their_end = later()
                    .filter_map(|cut| Some(starts[cut.round?]))
                    .min()
                    .unwrap_or(source_start);
                let is_past = |part: Term| {
                    let at = self.obligations.first_look(part).index();
                    !matches!(t.op(part), Op::Var(_) | Op::Apply(_))
                        || at < their_end
                        || (source_start..own_end).contains(&at)
                };
                // An address is free whenever the target chooses it.
                let is_allowed =
                    addresses.contains(&choice) || t.reachable(&[term]).into_iter().all(is_past);
                (choice, if is_allowed { term } else { t.zero(t.width(choice)) })
            });
        Substitution::new(choices)
    }

    /// Stops at what the target promises of all iterations together, unless the source promises it too.
    fn require_inductive_promises(&self) -> Result<()> {
        let [source, target] = Side::BOTH.map(|side| self.encoding.world.program(side).function());
        let refuse = |construct: String| {
            Err(Stop::Unsupported { side: Side::Target, line: target.line, construct })
        };
        for (old, new) in source.attributes.parameters.iter().zip(&target.attributes.parameters) {
            let (old, new) = (old.claims().unwrap_or_default(), new.claims().unwrap_or_default());
            let spans = |promise| {
                matches!(promise, Promise::NoAlias | Promise::DeadOnReturn | Promise::DeadOnUnwind)
            };
            if let Some(claim) = new
                .iter()
                .find(|it| spans(it.promise) && !it.is_covered_by(&old) && !self.rounds.is_empty())
            {
                return refuse(format!("adding {} to a function that has a loop", claim.promise));
            }
        }
        if self.encoding.source_fixes_values() && self.stores_undef() {
            return refuse(
                "undef in memory that a loop changes, where the source freezes some".into(),
            );
        }
        Ok(())
    }

    fn stores_undef(&self) -> bool {
        !self.encoding.target.observed_undefs.is_empty()
            && self.outcome.cuts.iter().any(|cut| cut.shares_memory)
    }

    /// What the proof takes for granted beyond what the encoding notes.
    pub fn assumptions(&self) -> Vec<Remark> {
        let (t, target) = (self.encoding.world.terms, &self.encoding.target);
        let carries_undef = target
            .choices
            .undefs()
            .iter()
            .any(|(_, leaf, _)| leaf.input.is_some_and(|it| it.0 == u32::MAX));
        let is_local = |block| lockstep_encode::blocks::is_local(t, block);
        let leaves_undef = target.memory.history.all_writes().any(|(_, write)| match write {
            Write::Copy { to, from } => {
                is_local(to.block) != Term::TRUE && is_local(from.block) != Term::FALSE
            }
            Write::Fill(to, byte) => {
                is_local(to.block) != Term::TRUE && byte.uninitialised != Term::FALSE
            }
            Write::Bytes(to, bytes) => {
                is_local(to.block) != Term::TRUE
                    && bytes.iter().any(|it| it.uninitialised != Term::FALSE)
            }
            _ => false,
        });
        let in_memory = self.stores_undef()
            || ((leaves_undef || target.memory.history.holds_undef)
                && self.outcome.cuts.iter().any(|cut| cut.shares_memory));
        let line = self.rounds.first().map_or(0, |round| round.0);
        let caveats =
            [(Caveat::UndefInLoop, carries_undef), (Caveat::UndefAcrossIterations, in_memory)];
        caveats.into_iter().filter(|it| it.1).map(|it| it.0.at(Side::Target, line)).collect()
    }

    /// The phases that have run, each with the lines of its loops in the source and the target.
    pub fn phases(&self) -> impl Iterator<Item = (usize, u32, Option<u32>)> {
        self.outcome
            .cuts
            .iter()
            .map(|cut| (cut.phase, cut.line, cut.round.map(|round| self.rounds[round].0)))
    }

    fn cut(&self, phase: usize) -> Option<&Cut> {
        self.outcome.cuts.iter().find(|cut| cut.phase == phase)
    }

    pub fn role(&self, phase: usize, fact: usize) -> Role {
        self.cut(phase).map_or(Role::Spare, |cut| cut.facts[fact].0)
    }

    pub fn needs_measure(&self, phase: usize) -> bool {
        self.cut(phase).is_some_and(|cut| cut.needs_measure)
    }

    /// For each fact of a phase, when it fails on this edge. This and the next serve a guesser.
    pub fn failures(&self, phase: usize, edge: Edge) -> Vec<Term> {
        let (t, mut choices) = (self.encoding.world.terms, self.choices.borrow_mut());
        let holds = self.cut(phase).map_or(&[][..], |cut| &cut.arrival(edge).holds);
        holds.iter().map(|&holds| choices.apply(t, t.not(holds))).collect()
    }

    /// Some of these facts that may fail on this edge. There are none only if none can.
    pub fn failing(
        &self,
        (phase, edge): (usize, Edge),
        facts: &[usize],
        oracle: &mut dyn Oracle,
    ) -> std::result::Result<Vec<usize>, Unknown> {
        let (t, Some(cut)) = (self.encoding.world.terms, self.cut(phase)) else {
            return Ok(Vec::new());
        };
        let (arrival, all) = (cut.arrival(edge), self.failures(phase, edge));
        let facts: Vec<usize> =
            facts.iter().copied().filter(|&at| all[at] != Term::FALSE).collect();
        let failures: Vec<Term> = facts.iter().map(|&at| all[at]).collect();
        let Question { given, failure: together } = self.at(arrival, arrival.together);
        let whole = t.and_all([given, together, t.or_all(failures.iter().copied())]);
        let found = if failures.is_empty() {
            Vec::new()
        } else if self.encoding.is_asked_locally(whole) {
            self.encoding.local.suspects(
                &self.encoding.world,
                together,
                &failures,
                &self.encoding.excluded_by(given),
                oracle,
            )?
        } else {
            let model = self.find_model(whole, false, oracle)?;
            (0..facts.len())
                .filter(|&at| model.as_ref().is_some_and(|it| it.eval_bool(t, failures[at])))
                .collect()
        };
        Ok(found.into_iter().map(|at| facts[at]).collect())
    }

    /// The source's loop that a [`Condition::Coverage`] is about.
    pub fn overrun(&self, position: usize) -> Option<&LoopKey> {
        Some(&self.outcome.overruns.get(position.checked_sub(1)?)?.0)
    }

    /// A name that is fit for a file.
    pub fn name(&self, condition: Condition) -> String {
        let edge = |edge| if edge == Edge::Entry { "entry" } else { "preservation" };
        match condition {
            Condition::Facts(phase, at) => format!("loop{}-invariant-{}", phase + 1, edge(at)),
            Condition::Step(phase, at) => format!("loop{}-step-{}", phase + 1, edge(at)),
            Condition::Termination(phase) => format!("loop{}-termination", phase + 1),
            Condition::Coverage(position) => format!("coverage{position}"),
            Condition::Aliasing => "aliasing".to_owned(),
            Condition::Refinement(check) => check.name().to_owned(),
        }
    }
}

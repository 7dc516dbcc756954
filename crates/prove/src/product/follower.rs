//! The source, which follows the target as its scripts say.

use lockstep_encode::bytes::Byte;
use lockstep_encode::memory::View;
use lockstep_encode::memory::history::{Forgotten, Write};
use lockstep_encode::refinement::{Moment, Sides};
use lockstep_encode::region::{Region, Spot};
use lockstep_encode::{Input, Lane, LoopKey, Loops, Result, Run, State, Turn};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use lockstep_ir::{BlockId, InstructionId, Operand};
use lockstep_model::Side;
use lockstep_term::{Budget, Meter, Term};

use super::fill::Fill;
use super::head::Settled;
use super::leader::{Round, outer_values};
use super::{Point, Progress, Shapes};
use crate::expression::{Evaluator, Scope, compare, have_one_type, refine};
use crate::{Comparison, Expr, Fact, Phase, Proof, Role, Step};

pub(crate) struct Follower<'p, 'a> {
    proof: &'p Proof,
    shapes: &'p RefCell<Shapes>,
    target: &'p Run<'a>,
    rounds: &'p [Round],
    meter: Meter<'p>,
    /// The position of the first access of the latest iteration.
    last_iteration: Cell<usize>,
    pub outcome: RefCell<Outcome>,
}

#[derive(Default)]
pub(crate) struct Outcome {
    /// In the order in which they begin.
    pub cuts: Vec<Cut>,
    /// The places at which the source is still in a loop when its script has ended.
    pub overruns: Vec<(LoopKey, Arrival)>,
}

/// A phase that has run.
pub(crate) struct Cut {
    pub phase: usize,
    /// The position of the target's round.
    pub round: Option<usize>,
    pub line: u32,
    /// The terms from this position on may belong to the iteration.
    pub first_term: usize,
    pub entry: Arrival,
    pub back: Arrival,
    /// For each fact: what it is for, and whether it holds at the start of the arbitrary iteration.
    pub facts: Vec<(Role, Term)>,
    /// Some [`Fact::Advances`] must hold.
    pub needs_measure: bool,
    /// The source is still filling what the target has filled before its loop.
    pub lags: bool,
    pub shares_memory: bool,
}

impl Cut {
    pub fn arrival(&self, edge: crate::Edge) -> &Arrival {
        if edge == crate::Edge::Entry { &self.entry } else { &self.back }
    }
}

/// The two sides come to their cuts.
#[derive(Clone)]
pub(crate) struct Arrival {
    /// The source has been defined so far, and is not going round a loop by itself.
    pub is_real: Term,
    /// How many cuts have begun.
    pub cuts: usize,
    pub together: Term,
    /// Only one side comes, or they differ in their events or in the memory that they go on to share.
    pub apart: Term,
    /// For each fact, whether it holds.
    pub holds: Vec<Term>,
}

/// What stays the same at all meetings of one phase.
struct Setting<'s> {
    phase: &'s Phase,
    round: Option<&'s Round>,
    outer: Vec<(Side, Operand, Vec<Lane>)>,
    entry: Scope,
    /// By fact.
    places: Vec<Option<Region>>,
    fill: Option<Fill>,
    forgotten: Forgotten,
}

/// The source's state with the values that the facts give it.
struct Meeting {
    scope: Scope,
    holds: Vec<Term>,
    roles: Vec<Role>,
    count: Option<Lane>,
}

impl<'p, 'a> Follower<'p, 'a> {
    pub fn new(
        proof: &'p Proof,
        shapes: &'p RefCell<Shapes>,
        target: &'p Run<'a>,
        rounds: &'p [Round],
        budget: &Budget<'p>,
    ) -> Self {
        Follower {
            proof,
            shapes,
            target,
            rounds,
            meter: Meter::new(budget),
            last_iteration: Cell::new(0),
            outcome: RefCell::default(),
        }
    }

    /// Gives the state at the head after the steps, and the condition that they include an iteration. If they are
    /// `last`, nothing will run that state further.
    fn run(
        &self,
        turn: &mut Turn,
        steps: &[Step],
        mut state: Option<State>,
        last: bool,
    ) -> Result<(Option<State>, Term)> {
        let (t, mut has_moved) = (turn.terms(), Term::FALSE);
        for (position, step) in steps.iter().enumerate() {
            let Some(now) = state.take() else { break };
            match *step {
                Step::Iterate(count) => {
                    state = self.iterate(turn, now, count)?;
                    has_moved = t.or(has_moved, t.bool(count > 0));
                }
                Step::Phase(phase) => {
                    let (after, moves) =
                        self.phase(turn, phase, now, last && position + 1 == steps.len())?;
                    (state, has_moved) = (after, t.or(has_moved, moves));
                }
            }
        }
        Ok((state, has_moved))
    }

    fn iterate(&self, turn: &mut Turn, mut state: State, count: u32) -> Result<Option<State>> {
        for _ in 0..count {
            self.last_iteration.set(turn.access_records().len());
            let Some(next) = turn.iterate(state)? else { return Ok(None) };
            state = next;
        }
        Ok(Some(state))
    }

    fn phase(
        &self,
        turn: &mut Turn,
        index: usize,
        state: State,
        last: bool,
    ) -> Result<(Option<State>, Term)> {
        let (t, phase) = (turn.terms(), &self.proof.phases[index]);
        let number = phase
            .partner
            .as_ref()
            .map(|key| self.rounds.iter().position(|round| round.key == *key));
        let is_spent = |cut: &Cut| {
            cut.phase == index || (cut.round.is_some() && cut.round == number.flatten())
        };
        if number == Some(None) || self.outcome.borrow().cuts.iter().any(is_spent) {
            return Ok((Some(state), Term::FALSE));
        }
        let (number, round) =
            (number.flatten(), number.flatten().map(|number| &self.rounds[number]));
        // Where the source has something else to do, it goes round only as long as the target does.
        let split = |state: State, condition: Option<Term>| match condition.filter(|_| !last) {
            Some(condition) => (state.decide(t, condition), state.decide(t, t.not(condition))),
            None => (Some(state), None),
        };
        let (entering, waiting) = split(state, round.map(|round| round.entry.taken));
        let Some(state) =
            entering.map(|state| self.catch_up(turn, phase, round, state)).transpose()?.flatten()
        else {
            return Ok((waiting, Term::FALSE));
        };
        let (cut, setting, head, start, state) = self.enter(turn, index, number, state)?;
        let (events, first_access) = (turn.event_count(), turn.access_records().len());
        let (first_risk, synchronising_calls) =
            (turn.ledger().risks.len(), turn.ledger().synchronising_calls);
        let entered = state.taken(t);

        // Iterations that the target has merged are seldom alike step by step.
        let mut tried = turn.try_lemmas(false);
        turn.try_lemmas(tried && !matches!(phase.body[..], [Step::Iterate(2..)]));
        let (back, has_moved) = self.run(turn, &phase.body, Some(state), false)?;

        let theirs = round.and_then(|round| round.back.as_ref());
        let repeats = theirs.map_or(Term::FALSE, |point| point.taken);
        let (repeating, leaving) =
            back.map_or((None, None), |back| split(back, round.map(|_| repeats)));
        let is_silent = turn.event_count() == events
            && turn.ledger().synchronising_calls == synchronising_calls;
        let mirrored =
            turn.ledger().risks[first_risk..].iter().filter(|it| it.ground.is_mirrored());
        let is_observed =
            t.or(t.bool(turn.event_count() != events), t.or_all(mirrored.map(|it| it.arises)));
        let mut arrival =
            self.arrival(turn, Term::FALSE, repeats, vec![Term::TRUE; phase.facts.len()]);
        if let Some(mut state) = repeating {
            let own = Point::new(turn, &mut state)?;
            let settled = Settled {
                variables: defined(phase, &start.roles),
                places: setting.places.iter().flatten().copied().collect(),
                memory: start.count.is_some(),
            };
            let assumed = self.shapes.borrow().clone();
            let unrepresented =
                self.shapes.borrow_mut().end(turn, &head, (&mut state, &own), &settled)?;
            // This encoding will not count, so lemmas would be wasted on it.
            tried &= *self.shapes.borrow() == assumed;
            let meeting = self.meet(
                turn,
                &setting,
                &mut state.clone(),
                (&own, theirs),
                Some((&start, first_access)),
            )?;
            let gaps = [
                unrepresented,
                round.map_or(Term::FALSE, |it| it.unrepresented),
                t.not(has_moved),
                t.and(t.bool(round.is_none()), is_observed),
            ];
            arrival = self.compare(turn, &setting, (&own, theirs), meeting.holds)?;
            arrival.apart = t.or(arrival.apart, t.and(arrival.together, t.or_all(gaps)));
            if round.is_some() { turn.stop(&mut state) } else { turn.cut_off(&state) }
        } else {
            self.shapes.borrow_mut().admit(turn, &head, None)?;
        }
        turn.try_lemmas(tried);
        // An endless run of the source is undefined wherever the target's is, or else there must be none.
        let promised = match Progress::of(turn)[0] {
            Progress::Silent if is_silent => Progress::All,
            promised => promised,
        };
        let cut = &mut self.outcome.borrow_mut().cuts[cut];
        cut.needs_measure = arrival.together != Term::FALSE
            && ((cut.lags && round.is_some())
                || promised < round.map_or(Progress::All, |round| round.progress));
        cut.back = arrival;
        Ok((turn.join(waiting.into_iter().chain(leaving)), t.and(entered, has_moved)))
    }

    fn catch_up(
        &self,
        turn: &mut Turn,
        phase: &Phase,
        round: Option<&Round>,
        mut state: State,
    ) -> Result<Option<State>> {
        let t = turn.terms();
        for _ in 0..phase.catch_up {
            let own = Point::new(turn, &mut state)?;
            let setting = self.setting(turn, phase, round, &mut state, &own);
            let meeting = self.meet(
                turn,
                &setting,
                &mut state.clone(),
                (&own, round.map(|it| &it.entry)),
                None,
            )?;
            let is_level = meeting.holds.first().copied().unwrap_or(Term::TRUE);
            let behind = state
                .decide(t, t.not(is_level))
                .map(|state| self.iterate(turn, state, 1))
                .transpose()?;
            let Some(next) =
                turn.join(state.decide(t, is_level).into_iter().chain(behind.flatten()))
            else {
                return Ok(None);
            };
            state = next;
        }
        Ok(Some(state))
    }

    fn setting<'s>(
        &self,
        turn: &mut Turn,
        phase: &'s Phase,
        round: Option<&'s Round>,
        state: &mut State,
        own: &Point,
    ) -> Setting<'s> {
        let mut outer = outer_values(turn, state, phase.facts.iter().flat_map(Fact::expressions));
        outer.extend(round.into_iter().flat_map(|round| round.outer.iter().cloned()));
        let mut entry = scope(own, round.map(|round| &round.entry));
        self.load(turn, phase, state, None, &mut entry);
        let mut places: Vec<Option<Region>> = Vec::new();
        for (position, fact) in phase.facts.iter().enumerate() {
            let is_first = |access| {
                !phase.facts[..position]
                    .iter()
                    .any(|it| matches!(it, Fact::Stores { access: other, .. } if *other == access))
            };
            places.push(match *fact {
                Fact::Stores { access, .. } if is_first(access) && !uses_undef(fact, round) => {
                    turn.place_of(state, access)
                }
                _ => None,
            });
        }
        let forgotten = self.shapes.borrow().forgotten(&leader(turn, round));
        let keeps_own_memory = round.is_none() || forgotten == Forgotten::default();
        let fills =
            keeps_own_memory && phase.facts.iter().any(|fact| matches!(fact, Fact::Fills { .. }));
        let fill = Fill::new(turn, state, self.last_iteration.get()).filter(|_| fills);
        Setting { phase, round, outer, entry, places, fill, forgotten }
    }

    /// Records the arrival, and starts the arbitrary iteration.
    fn enter(
        &self,
        turn: &mut Turn,
        index: usize,
        number: Option<usize>,
        mut state: State,
    ) -> Result<(usize, Setting<'p>, super::head::Head, Meeting, State)> {
        let (phase, round) = (&self.proof.phases[index], number.map(|number| &self.rounds[number]));
        let theirs = round.map(|round| &round.entry);
        let own = Point::new(turn, &mut state)?;
        let setting = self.setting(turn, phase, round, &mut state, &own);
        let meeting = self.meet(turn, &setting, &mut state.clone(), (&own, theirs), None)?;
        let entry = self.compare(turn, &setting, (&own, theirs), meeting.holds)?;

        let (position, first_term) = (entry.cuts, turn.terms().len());
        let counts = (state.events, state.event_range);
        let unique = number.unwrap_or(self.rounds.len() + position) as u32;
        let mut head =
            self.shapes.borrow().begin(turn, &mut state, &own, leader(turn, round), unique)?;
        if round.is_none() {
            (state.events, state.event_range) = counts;
        }
        let plain =
            |input: &Input| lockstep_encode::Seen { lanes: input.lanes.clone(), again: None };
        let at_head = |point: &Point, inputs: &std::collections::BTreeMap<_, Input>| Point {
            values: inputs.iter().map(|(&id, input)| (id, plain(input))).collect(),
            is_arrival: false,
            ..point.clone()
        };
        let points =
            (at_head(&own, &head.inputs), round.map(|round| at_head(&round.entry, &round.inputs)));
        let start = self.settle(turn, &setting, &mut state, (&points.0, points.1.as_ref()))?;
        if let Some((fill, count)) = setting.fill.as_ref().zip(start.count) {
            fill.apply(turn, &mut state, count)?;
        }
        head.restart(&state);
        self.outcome.borrow_mut().cuts.push(Cut {
            phase: index,
            round: number,
            line: turn.function().block(turn.region.first).line,
            first_term,
            back: entry.clone(),
            entry,
            facts: start.roles.iter().copied().zip(start.holds.iter().copied()).collect(),
            needs_measure: true,
            lags: start.count.is_some(),
            shares_memory: round.is_some()
                && (setting.forgotten.outside || !setting.forgotten.locals.is_empty()),
        });
        Ok((position, setting, head, start, state))
    }

    /// Gives the state the values that the facts say, and finds whether those refine its own and the other facts hold.
    fn settle(
        &self,
        turn: &mut Turn,
        setting: &Setting,
        state: &mut State,
        (own, theirs): (&Point, Option<&Point>),
    ) -> Result<Meeting> {
        let (t, facts) = (turn.terms(), &setting.phase.facts);
        let evaluator = Evaluator { t, outer: &setting.outer, entry: &setting.entry };
        // A value may not depend on a variable that is given one, as the arbitrary iteration does not have its own.
        let mut free = scope(own, theirs);
        let mut scope = free.clone();
        for fact in facts {
            if let Fact::Defines { variable, .. } = fact {
                free.variables.remove(&(Side::Source, *variable));
            }
        }
        let mut meeting = Meeting {
            scope: Scope::default(),
            holds: vec![Term::FALSE; facts.len()],
            roles: vec![Role::Spare; facts.len()],
            count: None,
        };
        let mut given = BTreeSet::new();
        for (position, fact) in facts.iter().enumerate() {
            match fact {
                Fact::Defines { variable, value } => {
                    let Some((seen, lanes)) =
                        own.values.get(variable).zip(evaluator.lanes(value, &free))
                    else {
                        continue;
                    };
                    if !have_one_type(t, &seen.lanes, &lanes) {
                        continue;
                    }
                    let (mut is_undef, mut again) = (Term::FALSE, Term::TRUE);
                    if let (Expr::Variable(Side::Target, other), Some((round, theirs))) =
                        (value, setting.round.zip(theirs))
                    {
                        is_undef = round.inputs[other].is_undef;
                        let second = theirs.values[other].again.as_ref();
                        again = second.map_or(Term::TRUE, |it| {
                            refine(t, seen.again.as_ref().unwrap_or(&seen.lanes), it)
                        });
                    } else if uses_undef(fact, setting.round) {
                        continue;
                    }
                    meeting.holds[position] = t.and(refine(t, &seen.lanes, &lanes), again);
                    if given.insert(*variable) {
                        meeting.roles[position] = Role::Value;
                        scope.variables.insert((Side::Source, *variable), lanes.clone());
                        turn.assign(state, *variable, &Input { lanes, is_undef });
                    }
                }
                Fact::Stores { access, value, loosely }
                    if let Some(place) = setting.places[position] =>
                {
                    // Nothing else compares this place, so a fact that does not fit it must fail.
                    meeting.roles[position] = Role::Value;
                    let Some(lanes) = evaluator.lanes(value, &free) else { continue };
                    if let Some(holds) =
                        self.store(turn, state, (*access, place, *loosely), &lanes, &own.memory)?
                    {
                        meeting.holds[position] = holds;
                    }
                }
                Fact::Fills { count } if setting.fill.is_some() && meeting.count.is_none() => {
                    meeting.count = evaluator.scalar(count, &free);
                    meeting.roles[position] =
                        if meeting.count.is_some() { Role::Value } else { Role::Spare };
                }
                _ => {}
            }
        }
        self.load(turn, setting.phase, state, theirs.map(|it| (it, setting)), &mut scope);
        for (position, fact) in
            facts.iter().enumerate().filter(|(_, fact)| !uses_undef(fact, setting.round))
        {
            let (role, holds) = match fact {
                Fact::Holds(left, comparison, right) => {
                    (Role::Invariant, evaluator.holds(left, *comparison, right, &scope))
                }
                Fact::IsNotPoison(of) => (
                    Role::Invariant,
                    evaluator
                        .lanes(of, &scope)
                        .map(|it| t.and_all(it.iter().map(|lane| t.not(lane.poison)))),
                ),
                Fact::Advances(_, Comparison::Less { .. } | Comparison::Greater { .. }) => {
                    (Role::Measure, Some(Term::TRUE))
                }
                _ => continue,
            };
            // An arbitrary iteration finds no undef in the caller's memory, so a fact about some could hold of none.
            let loads = fact.expressions().into_iter().filter_map(|it| {
                if let Expr::Loaded(id) = it { scope.loaded.get(id) } else { None }
            });
            let holds = t.and(holds.unwrap_or(Term::FALSE), t.and_all(loads.map(|it| it.1)));
            (meeting.roles[position], meeting.holds[position]) = (role, holds);
        }
        Ok(Meeting { scope, ..meeting })
    }

    /// Settles a state that has arrived. `last` is the start of the iteration that has led here, with the position of
    /// its first access.
    fn meet(
        &self,
        turn: &mut Turn,
        setting: &Setting,
        state: &mut State,
        points: (&Point, Option<&Point>),
        last: Option<(&Meeting, usize)>,
    ) -> Result<Meeting> {
        let t = turn.terms();
        let mut meeting = self.settle(turn, setting, state, points)?;
        let evaluator = Evaluator { t, outer: &setting.outer, entry: &setting.entry };
        for (position, fact) in setting.phase.facts.iter().enumerate() {
            match (fact, meeting.roles[position], setting.fill.as_ref().zip(meeting.count)) {
                (Fact::Fills { .. }, Role::Value, Some((fill, count))) => {
                    let last = last.and_then(|(start, access)| Some((start.count?, access)));
                    meeting.holds[position] = fill.holds(turn, state, count, last, &self.meter)?;
                }
                (Fact::Advances(of, order), Role::Measure, _) if let Some((start, _)) = last => {
                    let [before, after] =
                        [start, &meeting].map(|it| evaluator.scalar(of, &it.scope));
                    // The bits of a poison value are open, so they would not be the next iteration's.
                    let advances = |(a, b): (Lane, Lane)| {
                        t.and(t.not(b.poison), t.or(a.poison, compare(t, a.bits, *order, b.bits)))
                    };
                    meeting.holds[position] = before.zip(after).map_or(Term::FALSE, advances);
                }
                _ => {}
            }
        }
        Ok(meeting)
    }

    /// Writes a value to a place, and gives whether that refines what `before` has there. `None` if it does not fit.
    fn store(
        &self,
        turn: &mut Turn,
        state: &mut State,
        (access, place, loosely): (InstructionId, Region, bool),
        lanes: &[Lane],
        before: &lockstep_encode::memory::Snapshot,
    ) -> Result<Option<Term>> {
        let t = turn.terms();
        let Some(ty) = turn.accessed_type(access).filter(|ty| turn.has_type(lanes, ty)) else {
            return Ok(None);
        };
        let mut bytes = turn.bytes_of(ty, lanes)?;
        let (view, sides) = (turn.view(), Sides::new(turn.view(), turn.view(), &self.meter));
        let read = |at| view.read(before.contents, place.spot(t, at as u64));
        let own: Vec<Byte> = (0..bytes.len()).map(read).collect();
        let mut holds = t
            .and_all(own.iter().zip(&bytes).map(|(a, b)| sides.byte_is_refined(a, b, Moment::Cut)));
        if loosely && let [Lane { poison, .. }] = *lanes {
            holds = t.ite(poison, t.or_all(own.iter().map(|it| it.poison)), holds);
            let key = view.world.effects.fresh_functional_key();
            let mut any: Vec<Byte> = (0..bytes.len())
                .map(|at| view.any_byte(key, place.spot(t, at as u64), &state.memory))
                .collect();
            any[0].poison = t.or(any[0].poison, t.not(t.or_all(any.iter().map(|it| it.poison))));
            bytes = any.iter().zip(&bytes).map(|(a, b)| Byte::select(t, poison, a, b)).collect();
        }
        turn.write(state, Write::Bytes(place, bytes));
        Ok(Some(holds))
    }

    /// Adds to the scope what the loads that facts name would read. Memory that the two sides go on to share has the
    /// target's contents, which may be better defined.
    fn load(
        &self,
        turn: &mut Turn,
        phase: &Phase,
        state: &mut State,
        shared: Option<(&Point, &Setting)>,
        scope: &mut Scope,
    ) {
        let t = turn.terms();
        for expression in phase.facts.iter().flat_map(Fact::expressions) {
            let &Expr::Loaded(access) = expression else { continue };
            let Some((place, ty)) = turn.place_of(state, access).zip(turn.accessed_type(access))
            else {
                continue;
            };
            let Some(own) = turn.view().load(&state.memory, place, ty) else { continue };
            let theirs =
                shared.filter(|(point, _)| point.is_arrival).and_then(|(point, setting)| {
                    let is_shared = self.is_shared(turn, setting, place.spot(t, 0));
                    let is_whole = (1..t.as_u64(place.size)?).map(|byte| {
                        t.eq(is_shared, self.is_shared(turn, setting, place.spot(t, byte)))
                    });
                    Some((
                        is_shared,
                        t.and_all(is_whole),
                        self.target_view(turn).load(&point.memory, place, ty)?,
                    ))
                });
            let lanes = match theirs {
                Some((is_shared, is_whole, theirs)) => (
                    theirs
                        .0
                        .into_iter()
                        .zip(own.0)
                        .map(|(a, b)| Lane::select(t, is_shared, a, b))
                        .collect(),
                    t.and(is_whole, t.ite(is_shared, theirs.1, own.1)),
                ),
                None => own,
            };
            scope.loaded.insert(access, lanes);
        }
    }

    fn target_view<'v>(&'v self, turn: &'v Turn) -> View<'v, 'v> {
        View {
            world: turn.view().world,
            side: Side::Target,
            memory: &self.target.memory,
            leader: None,
        }
    }

    /// Whether both sides start the arbitrary iteration with the same unknown contents in this byte.
    fn is_shared(&self, turn: &Turn, setting: &Setting, spot: Spot) -> Term {
        let t = turn.terms();
        let is_own = t.or_all(setting.places.iter().flatten().map(|place| place.holds(t, spot)));
        t.and(setting.forgotten.includes(turn.view(), spot.block), t.not(is_own))
    }

    fn compare(
        &self,
        turn: &Turn,
        setting: &Setting,
        (own, theirs): (&Point, Option<&Point>),
        holds: Vec<Term>,
    ) -> Result<Arrival> {
        let t = turn.terms();
        let Some(theirs) = theirs else {
            return Ok(self.arrival(
                turn,
                own.taken,
                if setting.round.is_some() { Term::FALSE } else { own.taken },
                holds,
            ));
        };
        let sides = Sides::new(turn.view(), self.target_view(turn), &self.meter);
        let Forgotten { outside, locals, frees, inaccessible, .. } = &setting.forgotten;
        let mut agree = vec![t.eq(own.events, theirs.events)];
        agree.extend(inaccessible.then(|| t.eq(own.inaccessible, theirs.inaccessible)));
        if *outside || !locals.is_empty() {
            agree.push(sides.contents_are_refined(
                &own.memory,
                &theirs.memory,
                Moment::Cut,
                |spot| self.is_shared(turn, setting, spot),
            )?);
        }
        agree.extend(frees.then(|| {
            sides
                .lives_agree(&own.memory, &theirs.memory, |spot| turn.view().is_on_heap(spot.block))
        }));
        if let Some(round) = setting.round {
            let [first, own, theirs] =
                [&round.entry, own, theirs].map(|it| &it.memory.escaped_parameters);
            agree.extend(
                turn.world()
                    .watched
                    .iter()
                    .map(|&at| t.implies(theirs[at], t.or(first[at], own[at]))),
            );
        }
        let arrival = self.arrival(turn, own.taken, theirs.taken, holds);
        Ok(Arrival {
            apart: t.or(arrival.apart, t.and(arrival.together, t.not(t.and_all(agree)))),
            ..arrival
        })
    }

    fn arrival(&self, turn: &Turn, own: Term, theirs: Term, holds: Vec<Term>) -> Arrival {
        let (t, is_real) = (turn.terms(), turn.is_real());
        let cuts = self.outcome.borrow().cuts.len();
        Arrival { is_real, cuts, together: t.and(own, theirs), apart: t.ne(own, theirs), holds }
    }
}

fn leader(turn: &Turn, round: Option<&Round>) -> (Side, LoopKey) {
    round.map_or_else(|| (Side::Source, turn.key()), |round| (Side::Target, round.key.clone()))
}

fn scope(own: &Point, theirs: Option<&Point>) -> Scope {
    let sides = [(Side::Source, own)].into_iter().chain(theirs.map(|point| (Side::Target, point)));
    let variables = sides.flat_map(|(side, point)| {
        point.values.iter().map(move |(&id, seen)| ((side, id), seen.lanes.clone()))
    });
    Scope { variables: variables.collect(), ..Scope::default() }
}

fn defined(phase: &Phase, roles: &[Role]) -> BTreeSet<InstructionId> {
    let used = phase.facts.iter().zip(roles).filter(|(_, role)| **role == Role::Value);
    used.filter_map(
        |(fact, _)| if let Fact::Defines { variable, .. } = fact { Some(*variable) } else { None },
    )
    .collect()
}

/// Whether the fact names a variable of the target that may be undef, and so has no one value.
fn uses_undef(fact: &Fact, round: Option<&Round>) -> bool {
    fact.expressions().into_iter().any(|expression| match (expression, round) {
        (Expr::Variable(Side::Target, id), Some(round)) => {
            round.inputs.get(id).is_some_and(|it| it.is_undef != Term::FALSE)
        }
        _ => false,
    })
}

impl Loops for Follower<'_, '_> {
    fn head(&self, key: &LoopKey) -> BlockId {
        self.proof.scripts.get(key).map_or(key.first, |script| script.head)
    }

    fn drive(&self, turn: &mut Turn, entry: State) -> Result<()> {
        let steps = self.proof.scripts.get(&turn.key()).map_or(&[][..], |script| &script.steps);
        if let (Some(state), _) = self.run(turn, steps, Some(entry), true)? {
            let overrun = self.arrival(turn, state.taken(turn.terms()), Term::FALSE, Vec::new());
            self.outcome.borrow_mut().overruns.push((turn.key(), overrun));
            turn.cut_off(&state);
        }
        Ok(())
    }
}

//! The start of an arbitrary iteration.
//!
//! It must stand for every state that comes to the head. At first it keeps all that it can of the state on entry, and
//! each thing that an iteration turns out to change is added to its shape. An encoding counts only if it added nothing.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_encode::blocks::{self, BLOCK_BITS, WILDCARD, cases};
use lockstep_encode::memory::flag;
use lockstep_encode::memory::history::ANY_ROUTE;
use lockstep_encode::memory::history::{Forgotten, Write};
use lockstep_encode::region::Region;
use lockstep_encode::{Input, Lane, LoopKey, Origin, Result, State, Stop, Turn};
use lockstep_ir::InstructionId;
use lockstep_model::Side;
use lockstep_term::{Sort, Term, Terms};

use super::Point;

/// What is known to change in each loop. It only grows, and may be kept from one attempt to the next.
#[derive(Clone, Default)]
pub struct Shapes {
    loops: BTreeMap<(Side, LoopKey), Shape>,
    /// By the loop that leads a phase, for both sides.
    memory: BTreeMap<(Side, LoopKey), Forgotten>,
}

#[derive(Clone, Default, PartialEq)]
struct Shape {
    /// By variable and lane: the blocks, and the parameters that it is based on, where those change.
    pointers: BTreeMap<(InstructionId, usize), [Option<Cases>; 2]>,
    undefs: BTreeSet<InstructionId>,
    /// Positions among the parameters.
    escapes: BTreeSet<usize>,
}

/// Some numbers, and whether others are possible.
#[derive(Clone, Default, PartialEq)]
struct Cases {
    numbers: BTreeSet<u64>,
    is_open: bool,
}

impl Cases {
    fn add(&mut self, t: &Terms, term: Term) {
        for case in cases(t, term) {
            match t.as_u64(case) {
                Some(number) => drop(self.numbers.insert(number)),
                None => self.is_open = true,
            }
        }
    }

    fn any(&self, t: &Terms, open: Term) -> Term {
        let numbers = self.numbers.iter().map(|&number| t.bv(t.width(open), number.into()));
        let all = self.is_open.then_some(open).into_iter().chain(numbers);
        all.reduce(|rest, case| t.ite(t.var("case", Sort::Bool), case, rest)).unwrap_or(open)
    }
}

/// An arbitrary iteration that has begun.
pub(super) struct Head {
    pub inputs: BTreeMap<InstructionId, Input>,
    leader: (Side, LoopKey),
    entry: Point,
    start: State,
    /// How many locals and holdings there were.
    counts: [usize; 2],
}

impl Head {
    /// Takes this as the start, after facts have given it their values.
    pub fn restart(&mut self, state: &State) {
        self.start = state.clone();
    }
}

/// An entry that says nothing is as good as none.
impl PartialEq for Shapes {
    fn eq(&self, other: &Shapes) -> bool {
        fn same<K: Ord, V: Default + PartialEq>(a: &BTreeMap<K, V>, b: &BTreeMap<K, V>) -> bool {
            let is_telling = |it: &(&K, &V)| *it.1 != V::default();
            a.iter().filter(is_telling).eq(b.iter().filter(is_telling))
        }
        same(&self.loops, &other.loops) && same(&self.memory, &other.memory)
    }
}

impl Shapes {
    pub(super) fn forgotten(&self, leader: &(Side, LoopKey)) -> Forgotten {
        self.memory.get(leader).cloned().unwrap_or_default()
    }

    pub(super) fn forget_all(&mut self, turn: &Turn, leader: (Side, LoopKey)) {
        let locals = turn.memory().locals.iter().map(|local| local.number).collect();
        self.memory.insert(
            leader,
            Forgotten { outside: true, routes: [ANY_ROUTE].into(), locals, ..Forgotten::default() },
        );
    }

    /// Turns the state on entry into an arbitrary one.
    pub(super) fn begin(
        &self,
        turn: &mut Turn,
        state: &mut State,
        entry: &Point,
        leader: (Side, LoopKey),
        number: u32,
    ) -> Result<Head> {
        let (t, world) = (turn.terms(), turn.world());
        let shape = self.loops.get(&(turn.side(), turn.key())).cloned().unwrap_or_default();
        let forgotten = self.forgotten(&leader);
        let mut inputs = BTreeMap::new();
        for (id, ty) in turn.variables() {
            let name = format!("{}.{}", turn.function().instruction(id).name, turn.side());
            let mut input = world.input(&name, &ty, true, shape.undefs.contains(&id));
            for (index, (lane, first)) in
                input.lanes.iter_mut().zip(&entry.values[&id].lanes).enumerate()
            {
                let Some((open, kept)) = lane.origin.zip(first.origin) else { continue };
                let [blocks, tags] = shape.pointers.get(&(id, index)).cloned().unwrap_or_default();
                let block = blocks.map_or(kept.block, |it| it.any(t, open.block));
                let based_on = tags.map_or(kept.based_on, |it| {
                    it.any(t, t.var("based_on", t.sort(kept.based_on)))
                });
                let address = t.add(turn.view().base(block), open.offset);
                *lane = Lane::pointer(address, lane.poison, Origin { block, based_on, ..open });
            }
            inputs.insert(id, input);
        }
        inputs.iter().for_each(|(&id, input)| turn.assign(state, id, input));
        turn.release_holdings(state, usize::MAX, &forgotten);
        let memory = &mut state.memory;
        for (at, local) in turn.memory().locals.iter().enumerate().take(memory.escaped.len()) {
            if forgotten.escapes.contains(&local.number) {
                (memory.escaped[at], memory.writable[at]) = (Term::TRUE, Term::TRUE);
            }
        }
        // The source's loop most likely lets the same escape, which saves an encoding.
        let led = self.loops.get(&leader).map(|it| &it.escapes).into_iter().flatten();
        for &at in shape.escapes.iter().chain(led) {
            // Both sides get the source's flag, which must cover the target's, since the source's risks excuse the target's.
            let key = [t.bv(32, number.into()), t.bv(32, at as u128)];
            let has_escaped = t.bit(world.effects.uninterpreted("escaped", &key, 1), 0);
            memory.escaped_parameters[at] = t.or(memory.escaped_parameters[at], has_escaped);
        }
        turn.forget(state, number, &forgotten)?;
        let counts = [state.memory.alive.len(), turn.memory().holdings.len()];
        Ok(Head { inputs, leader, entry: entry.clone(), start: state.clone(), counts })
    }

    /// Adds what arrives at the head. What does on entry counts even if the loop never repeats.
    pub(super) fn admit(&mut self, turn: &Turn, head: &Head, back: Option<&Point>) -> Result<()> {
        // The source may take any one of the values that an undef allows.
        if turn.side() == Side::Target {
            let is_undef = |id: &&InstructionId| {
                back.into_iter().chain([&head.entry]).any(|it| it.values[*id].again.is_some())
            };
            let shape = self.loops.entry((turn.side(), turn.key())).or_default();
            shape.undefs.extend(head.inputs.keys().filter(is_undef));
        }
        // An arbitrary iteration takes each pointer's address from its block and offset.
        let has_pointers =
            head.inputs.values().flat_map(|it| &it.lanes).any(|it| it.origin.is_some());
        if let Some(cast) = turn
            .ledger()
            .notes
            .iter()
            .find(|it| has_pointers && it.remark.caveat == lockstep_model::Caveat::CastAddress)
        {
            let construct = "an `addrspacecast` beside a loop that moves a pointer".into();
            return Err(Stop::Unsupported { side: turn.side(), line: cast.remark.line, construct });
        }
        Ok(())
    }

    /// Adds what the iteration has changed, apart from the variables and places that facts give a value. Gives the
    /// condition under which it has changed something that no shape can stand for.
    pub(super) fn end(
        &mut self,
        turn: &mut Turn,
        head: &Head,
        (state, back): (&mut State, &Point),
        settled: &Settled,
    ) -> Result<Term> {
        self.admit(turn, head, Some(back))?;
        let t = turn.terms();
        turn.release_holdings(state, head.counts[1], &Forgotten::default());
        let shape = self.loops.entry((turn.side(), turn.key())).or_default();
        let locals = &turn.memory().locals[..head.counts[0]];
        for (id, input) in head.inputs.iter().filter(|(id, _)| !settled.variables.contains(id)) {
            let arrivals = [&head.entry, back].map(|point| &point.values[id]);
            for (index, lane) in
                input.lanes.iter().enumerate().filter(|(_, lane)| lane.origin.is_some())
            {
                let known = shape.pointers.entry((*id, index)).or_default();
                let parts = |lane: &Lane| [lane.place().block, lane.place().based_on];
                let [first, last] = arrivals.map(|it| parts(&it.lanes[index]));
                for (at, known) in known.iter_mut().enumerate() {
                    if known.is_some() || last[at] != parts(lane)[at] {
                        [first[at], last[at]]
                            .into_iter()
                            .for_each(|term| known.get_or_insert_default().add(t, term));
                    }
                }
                let is_known = |case| match t.as_u64(case) {
                    Some(number) => {
                        number <= WILDCARD || locals.iter().any(|it| it.number == number)
                    }
                    None => {
                        t.as_u64(t.extract(case, BLOCK_BITS - 1, blocks::NON_LOCAL_BITS)) == Some(0)
                    }
                };
                let has_blocks = known[0].is_some();
                shape.pointers.retain(|_, known| *known != [None, None]);
                if has_blocks
                    && ![first[0], last[0]].into_iter().flat_map(|it| cases(t, it)).all(is_known)
                {
                    let (side, line) = (turn.side(), turn.function().instruction(*id).line);
                    return Err(Stop::Unsupported {
                        side,
                        line,
                        construct: "a pointer to a local of an earlier iteration".into(),
                    });
                }
            }
        }
        let (before, after) = (&head.start.memory, &state.memory);
        let memory = self.memory.entry(head.leader.clone()).or_default();
        for (at, local) in locals.iter().enumerate() {
            if (before.escaped[at], before.writable[at]) != (after.escaped[at], after.writable[at])
            {
                memory.escapes.insert(local.number);
            }
        }
        let parameters =
            before.escaped_parameters.iter().zip(&after.escaped_parameters).enumerate();
        shape.escapes.extend(parameters.filter(|(_, (old, new))| old != new).map(|(at, _)| at));

        memory.inaccessible |= head.start.inaccessible != state.inaccessible;
        memory.frees |= before.frees != after.frees;
        memory.calls_free |= before.freed_by != after.freed_by;
        for (_, write) in turn
            .memory()
            .history
            .writes(before.contents, after.contents)
            .filter(|_| !settled.memory)
        {
            let is_place = |region: Region| {
                settled.places.iter().any(|it| {
                    (it.block, it.offset, it.size) == (region.block, region.offset, region.size)
                })
            };
            if !write.region().is_some_and(is_place) {
                add_write(turn, memory, write);
            }
        }
        let mut unrepresented = Vec::new();
        for (at, local) in turn.memory().locals.iter().enumerate() {
            let (was, is) = (flag(&before.alive, at), flag(&after.alive, at));
            if local.on_heap && at < locals.len() {
                memory.frees |= was != is;
            } else {
                unrepresented.push(t.ne(was, is));
            }
        }
        Ok(t.or_all(unrepresented))
    }
}

/// What facts give a value, so that no shape need stand for it.
#[derive(Default)]
pub(super) struct Settled {
    pub variables: BTreeSet<InstructionId>,
    pub places: Vec<Region>,
    pub memory: bool,
}

fn add_write(turn: &Turn, memory: &mut Forgotten, write: &Write) {
    let t = turn.terms();
    let route = write.region().map_or(ANY_ROUTE, |it| it.route(t));
    let blocks = match write {
        Write::Forget { what, .. } => {
            memory.outside |= what.outside;
            memory.routes.extend(&what.routes);
            return memory.locals.extend(&what.locals);
        }
        Write::ByCall { reach, .. } => {
            if reach.everywhere != Term::FALSE {
                memory.outside = true;
                memory.routes.insert(route);
            }
            let locals = turn.memory().locals.iter().map(|local| local.block);
            let reached = locals.filter(|&block| turn.view().reaches(reach, block) != Term::FALSE);
            reached.chain(reach.blocks.iter().copied()).collect()
        }
        Write::ByCallInstead { stand_in, .. } => vec![stand_in.own.block, stand_in.theirs.block],
        _ => Vec::from_iter(write.region().map(|region| region.block)),
    };
    for case in blocks.into_iter().flat_map(|block| cases(t, block)) {
        if blocks::is_local(t, case) != Term::TRUE {
            memory.outside = true;
            memory.routes.insert(route);
        }
        let locals = turn
            .memory()
            .locals
            .iter()
            .filter(|local| blocks::same(t, case, local.block) != Term::FALSE);
        memory.locals.extend(locals.map(|local| local.number));
    }
}

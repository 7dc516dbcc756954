//! Control flow: blocks in order, with the loops left to [`turn::Loops`].

mod activity;
mod entry;
mod inline;
mod instruction;
mod processor;
mod sharing;
pub mod turn;

use lockstep_ir::{BlockId, Instruction, InstructionId, Opcode, Part, Type};
use lockstep_model::Side;
use lockstep_term::{Budget, Bv, Term, Terms};
use rustc_hash::FxHashMap;
use turn::{LoopKey, Loops, Turn};

use crate::access::Accessor;
use crate::call::Caller;
use crate::choice::Site;
use crate::cursor::{Cursor, Lemmas};
use crate::marks::StateMark;
use crate::ops::Evaluator;
use crate::plan::Plan;
use crate::run::{Run, Visit};
use crate::settings::Result;
use crate::state::{Edge, State};
use crate::value::Value;
use crate::world::World;

/// The target's run, as the source gets it.
#[derive(Clone, Copy)]
pub struct Leader<'e, 'a> {
    pub run: &'e Run<'a>,
    /// They are asked only if the settings say that the source shadows the target.
    pub lemmas: &'e dyn Lemmas,
}

/// The progress of one activation through its blocks.
struct Walk {
    /// By block, the edges into it since it last ran.
    pending: Vec<Vec<Edge>>,
    returns: Vec<Edge>,
    /// The position of each predecessor.
    long_phis: FxHashMap<InstructionId, FxHashMap<BlockId, usize>>,
}

/// Runs one side. The source is given the target's run, from which it takes the effects of calls that have no place
/// in the order of events, and the addresses of the locals that callees see.
pub fn run<'a>(
    world: &World<'a>,
    side: Side,
    leader: Option<Leader<'_, 'a>>,
    loops: &dyn Loops,
    budget: &Budget,
) -> Result<Run<'a>> {
    let plan = Plan::new(world.program(side), side, &|first| {
        loops.head(&LoopKey { calls: Vec::new(), first })
    })?;
    let cursor = Cursor::new(world, side, plan, leader.map(|it| (it.run, it.lemmas)), budget);
    let mut executor = Executor {
        candidates: cursor
            .shadowed()
            .map(|it| crate::shadow::states::Candidates::new(&it.marks.states)),
        caller: Caller::new(Evaluator::new(Accessor::new(cursor))),
        loops,
        visits: Vec::new(),
        cut_off: Term::FALSE,
        spins: Term::FALSE,
        carried: Vec::new(),
        marks: Vec::new(),
    };
    executor.enter()?;
    let returns = executor.run_body()?;
    let (returned, [result, result_again]) = executor.leave(returns);
    let Executor { caller, visits, cut_off, spins, carried, marks, .. } = executor;
    let mut run =
        Run { returned, result, result_again, visits, cut_off, spins, carried, ..caller.finish() };
    run.marks.states = marks;
    Ok(run)
}

impl Walk {
    fn position_in_phi(
        &mut self,
        phi: InstructionId,
        incoming: &[BlockId],
        from: BlockId,
    ) -> usize {
        const MOST_SEARCHED: usize = 64;
        let position = if incoming.len() <= MOST_SEARCHED {
            incoming.iter().position(|&block| block == from)
        } else {
            let index = || incoming.iter().copied().zip(0..).collect();
            self.long_phis.entry(phi).or_insert_with(index).get(&from).copied()
        };
        position.expect("the verifier matches phis with predecessors")
    }
}

/// The decisions that lead to each block, given exclusive conditions. Many are decided by halves, which keeps paths short.
fn decisions(
    t: &Terms,
    mut cases: Vec<(Term, BlockId)>,
    default: Option<BlockId>,
) -> Vec<(Vec<Term>, BlockId)> {
    const MOST_IN_A_ROW: usize = 16;
    if cases.len() > MOST_IN_A_ROW {
        let later = cases.split_off(cases.len() / 2);
        let is_early = t.or_all(cases.iter().map(|it| it.0));
        let last = cases.pop().map(|it| it.1);
        let halves = [(is_early, cases, last), (t.not(is_early), later, default)];
        let paths = halves.into_iter().flat_map(|(first, cases, default)| {
            let rest = decisions(t, cases, default).into_iter();
            rest.map(move |(path, block)| ([&[first], &path[..]].concat(), block))
        });
        return paths.collect();
    }
    let (mut paths, mut earlier) = (Vec::new(), vec![Term::TRUE]);
    for (condition, block) in cases {
        paths.push(([&earlier[..], &[condition]].concat(), block));
        earlier.push(t.not(condition));
    }
    paths.extend(default.map(|block| (earlier, block)));
    paths
}

/// The part of a run that follows its control flow.
struct Executor<'e, 'a> {
    caller: Caller<'e, 'a>,
    loops: &'e dyn Loops,
    visits: Vec<Visit>,
    cut_off: Term,
    spins: Term,
    carried: Vec<Term>,
    marks: Vec<StateMark>,
    /// The target's states, if this is the source in its shadow.
    candidates: Option<crate::shadow::states::Candidates<'e>>,
}

crate::cursor::builds_on!(Executor, caller: Caller);

impl<'a> Executor<'_, 'a> {
    /// Runs the current frame's function, and gives its returns.
    pub fn run_body(&mut self) -> Result<Vec<Edge>> {
        let function = self.frame.function;
        if function.may_change_float_environment()
            || (!self.frame.is_outermost() && function.attributes.function.strictfp)
        {
            return Err(self.unsupported("`strictfp` in a function that makes calls"));
        }
        let pending = function.blocks.iter().map(|_| Vec::new()).collect();
        let mut walk = Walk { pending, returns: Vec::new(), long_phis: Default::default() };
        walk.pending[0].push(Edge { state: self.state.clone(), values: Vec::new() });
        self.run_parts(&mut walk, &self.frame.plan.clone().parts)?;
        Ok(walk.returns)
    }

    fn run_parts(&mut self, walk: &mut Walk, parts: &[Part]) -> Result<()> {
        for part in parts {
            match part {
                Part::Block(block) => {
                    if let Some(state) = self.take_edges(walk, *block) {
                        self.run_block(walk, *block, state)?;
                    }
                }
                Part::Region(region) => {
                    if region.blocks.iter().all(|block| walk.pending[block.index()].is_empty()) {
                        continue;
                    }
                    // What enters the region elsewhere runs until it leaves or comes to the head.
                    self.side_entries += 1;
                    self.run_parts(walk, &region.body)?;
                    self.side_entries -= 1;
                    if let Some(state) = self.take_edges(walk, region.head) {
                        let loops = self.loops;
                        loops.drive(&mut Turn::new(self, walk, region), state)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn take_edges(&mut self, walk: &mut Walk, block: BlockId) -> Option<State> {
        let edges = std::mem::take(&mut walk.pending[block.index()]);
        self.join(edges).map(|edge| edge.state)
    }

    fn run_block(&mut self, walk: &mut Walk, block: BlockId, state: State) -> Result<()> {
        for (condition, target) in self.run_instructions(walk, block, state)? {
            let Some(state) = condition
                .iter()
                .try_fold(self.state.clone(), |state, &condition| state.decide(self.t, condition))
            else {
                continue;
            };
            self.follow(walk, block, target, state)?;
        }
        Ok(())
    }

    /// Gives each block that may come next, with the decisions that lead there.
    fn run_instructions(
        &mut self,
        walk: &mut Walk,
        block: BlockId,
        state: State,
    ) -> Result<Vec<(Vec<Term>, BlockId)>> {
        let function = self.frame.function;
        self.state = state;
        self.share_block(block)?;
        self.frame.visit = self.visits.len() as u32;
        self.visits.push(Visit {
            block: self.frame.is_outermost().then_some(block),
            reached: self.state.reached,
            epoch: self.state.epoch(),
        });
        let instructions = &function.block(block).instructions;
        let is_phi = |&id: &_| matches!(function.instruction(id).opcode, Opcode::Phi { .. });
        let (phis, rest) = instructions.split_at(instructions.partition_point(is_phi));
        for &id in phis {
            let phi = self.begin(id)?;
            if let Some(held) =
                self.state.registers.get(&id).filter(|_| phi.flags != Default::default())
            {
                let value = held.value.clone();
                let lanes = self.apply_result_flags(&phi.ty, phi.flags.fast_math, value.lanes)?;
                self.state.set(id, Value { lanes, ..value });
            }
            if let Some(held) =
                self.state.registers.get(&id).filter(|_| self.world.settings.shadows)
            {
                let value = held.value.clone();
                self.define(id, value);
            }
        }
        let Some((&terminator, body)) = rest.split_last() else { return Ok(Vec::new()) };
        for &id in body {
            self.execute(id)?;
        }
        let terminator = self.begin(terminator)?;
        self.successors(walk, terminator)
    }

    fn successors(
        &mut self,
        walk: &mut Walk,
        terminator: &'a Instruction,
    ) -> Result<Vec<(Vec<Term>, BlockId)>> {
        let t = self.t;
        Ok(match &terminator.opcode {
            Opcode::Jump(target) => vec![(vec![Term::TRUE], *target)],
            Opcode::Branch { if_true, if_false } => {
                let condition = t.bit(self.defined_operand(terminator, 0)?.bits, 0);
                vec![(vec![condition], *if_true), (vec![t.not(condition)], *if_false)]
            }
            Opcode::Switch { default, cases } => {
                let value = self.defined_operand(terminator, 0)?.bits;
                let mut by_target = std::collections::BTreeMap::<BlockId, Vec<Term>>::new();
                for (case, target) in cases.iter().filter(|(_, target)| target != default) {
                    by_target
                        .entry(*target)
                        .or_default()
                        .push(t.eq(value, t.constant(Bv::from_biguint(t.width(value), case))));
                }
                let cases = by_target.into_iter().map(|(target, all)| (t.or_all(all), target));
                decisions(t, cases.collect(), Some(*default))
            }
            Opcode::IndirectBr { targets } => {
                let pointer = self.defined_operand(terminator, 0)?;
                self.inspect_address(pointer);
                let address = pointer.bits;
                let targets = std::collections::BTreeSet::from_iter(targets.iter().copied());
                let is_at = |target| {
                    let label =
                        self.label(self.frame.function, &self.frame.function.block(target).name);
                    (t.eq(address, label.bits), target)
                };
                let cases: Vec<_> = targets.into_iter().map(is_at).collect();
                self.undefined_if(t.not(t.or_all(cases.iter().map(|it| it.0))));
                decisions(t, cases, None)
            }
            Opcode::Ret => {
                let values = if self.frame.is_outermost() {
                    self.return_from_function(terminator)?
                } else {
                    self.definitions(terminator)?
                };
                walk.returns.push(Edge { state: self.state.clone(), values });
                Vec::new()
            }
            Opcode::Invoke { call, normal, unwind } => {
                let (result, caught) = self.invoke(terminator, call)?;
                let Site::Instruction { id, .. } = self.site else {
                    unreachable!("a terminator is an instruction")
                };
                self.define(id, result);
                let returns = caught.as_ref().map_or(Term::TRUE, |caught| caught.returns);
                if let Some(state) = caught.and_then(|caught| caught.state) {
                    self.follow(walk, terminator.block, *unwind, state)?;
                }
                vec![(vec![returns], *normal)]
            }
            Opcode::CallBr { call, fallthrough, targets } => {
                let (result, Site::Instruction { id, .. }) =
                    (self.call(terminator, call)?, self.site)
                else {
                    unreachable!("a terminator is an instruction")
                };
                self.define(id, result);
                let record = self.calls().find(|it| it.site == self.site);
                let key = record.ok_or_else(|| self.unsupported("this `callbr`"))?.key;
                let way = self.world.effects.uninterpreted("way_on", &[key], 16);
                let taken = |position| t.eq(way, t.bv(16, position));
                let stays = t.not(t.or_all((0..targets.len() as u128).map(taken)));
                targets
                    .iter()
                    .zip(0..)
                    .map(|(&target, at)| (vec![taken(at)], target))
                    .chain([(vec![stays], *fallthrough)])
                    .collect()
            }
            Opcode::Resume => self.resume(terminator).map(|()| Vec::new())?,
            Opcode::Unreachable => {
                self.undefined_if(Term::TRUE);
                Vec::new()
            }
            opcode => return Err(self.unsupported(format!("`{}`", opcode.keyword()))),
        })
    }

    fn definitions(&mut self, instruction: &Instruction) -> Result<Vec<Value>> {
        instruction.operands().iter().map(|operand| self.definition(operand)).collect()
    }

    fn follow(
        &mut self,
        walk: &mut Walk,
        from: BlockId,
        to: BlockId,
        mut state: State,
    ) -> Result<()> {
        self.meter.spend((state.decisions.len() + state.registers.len()) as u64)?;
        let (function, plan) = (self.frame.function, self.frame.plan.clone());
        state.registers.retain(|&id, _| plan.is_live(to, id));
        for &id in &function.block(to).instructions {
            let phi = function.instruction(id);
            let Opcode::Phi { incoming } = &phi.opcode else { break };
            let position = walk.position_in_phi(id, incoming, from);
            self.line = phi.line;
            let value = self.definition(&phi.operands[position])?;
            if plan.is_live(to, id) {
                state.set(id, value);
            }
        }
        walk.pending[to.index()].push(Edge { state, values: Vec::new() });
        Ok(())
    }

    /// Goes on after an inlined call, and gives its result.
    pub fn join_returns(&mut self, returns: Vec<Edge>, ty: &Type) -> Value {
        let Some(edge) = self.join(returns) else {
            self.state.running = Term::FALSE;
            return Value::plain(ty.lane_types().iter().map(|ty| self.poison_lane(ty)).collect());
        };
        self.state = edge.state;
        edge.values.into_iter().next().unwrap_or_default()
    }
}

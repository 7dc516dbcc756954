//! Control flow: blocks in order, with each loop unrolled or summarised.

mod loop_facts;
mod rotation;
pub(crate) mod state;
pub(crate) mod summary;

use lockstep_ir::{
    self as ir, BlockId, Cfg, Dominators, Function, Instruction, InstructionId, LoopForest, LoopId,
    Opcode, Type,
};
use lockstep_term::{Bv, Term};

use crate::choice::Site;
use crate::executor::Executor;
use crate::run::Visit;
use crate::settings::{Loops, Result, Side};
use crate::value::Value;
use state::{Edge, State, join};

const MAX_LOOP_DEPTH: u32 = 64;

/// The analyses of a function's control flow.
pub(crate) struct Shape {
    cfg: Cfg,
    dominators: Dominators,
    pub forest: LoopForest,
}

impl Shape {
    pub fn new(function: &Function) -> Shape {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        Shape { forest: LoopForest::new(function, &cfg, &dominators), cfg, dominators }
    }

    pub fn reverse_post_order(&self) -> &[BlockId] {
        self.cfg.reverse_post_order()
    }
}

/// What a value was at each exit so far, with the decisions that lead there.
type AtExits = Vec<(Vec<Term>, Value)>;

/// The progress of one activation through its blocks.
struct Walk<'s> {
    shape: &'s Shape,
    /// By block, the edges into it since it last ran.
    pending: Vec<Vec<Edge>>,
    /// By loop, the values that are used after it.
    live_out: Vec<Vec<(InstructionId, AtExits)>>,
    returns: Vec<Edge>,
}

impl<'a> Executor<'_, 'a> {
    /// Runs the current frame's function, and gives its returns.
    pub fn run_body(&mut self) -> Result<Vec<Edge>> {
        let function = self.frame.function;
        let shape = Shape::new(function);
        if let Some((from, _)) = shape.forest.irreducible_edge {
            self.line = function.terminator(from).line;
            return Err(self.unsupported("a loop with more than one entry"));
        }
        if function.may_change_float_environment()
            || (self.frame.depth > 0 && function.attributes.function.strictfp)
        {
            return Err(self.unsupported("`strictfp` in a function that makes calls"));
        }
        let pending = function.blocks.iter().map(|_| Vec::new()).collect();
        let mut walk = Walk {
            shape: &shape,
            pending,
            live_out: live_out(function, &shape.forest),
            returns: Vec::new(),
        };
        walk.pending[0].push(Edge { state: self.state.clone(), values: Vec::new() });
        self.run_blocks(&mut walk, shape.cfg.reverse_post_order(), None)?;
        Ok(walk.returns)
    }

    /// Runs the blocks that are directly in a loop, or in none, and the loops directly in that.
    fn run_blocks(
        &mut self,
        walk: &mut Walk,
        blocks: &[BlockId],
        within: Option<LoopId>,
    ) -> Result<()> {
        let forest = &walk.shape.forest;
        for &block in blocks {
            let inner = forest.headed_by(block).filter(|&id| forest.get(id).parent == within);
            if inner.is_none() && forest.innermost(block) != within {
                continue;
            }
            match (self.take_edges(walk, block), inner) {
                (Some(edge), Some(id)) => self.run_loop(walk, id, edge)?,
                (Some(edge), None) => self.run_block(walk, block, edge)?,
                (None, _) => {}
            }
        }
        Ok(())
    }

    fn take_edges(&mut self, walk: &mut Walk, block: BlockId) -> Option<Edge> {
        Edge::join(
            self.t,
            &mut self.run.memory.history,
            std::mem::take(&mut walk.pending[block.index()]),
        )
    }

    fn run_loop(&mut self, walk: &mut Walk, id: LoopId, entry: Edge) -> Result<()> {
        if self.loop_depth >= MAX_LOOP_DEPTH {
            return Err(self.too_large("the nesting of loops"));
        }
        self.loop_depth += 1;
        match self.world.settings.loops {
            Loops::Unrolled { source, target } => self.unroll(
                walk,
                id,
                entry,
                if self.side == Side::Source { source } else { target },
            )?,
            Loops::Summarised { .. }
                if let Some(first) = self.start_when_rotated(walk.shape, id) =>
            {
                self.summarise_rotated(walk, id, first, entry)?
            }
            Loops::Summarised { .. } => {
                let (summary, head) = self.begin_summary(walk.shape, id, entry)?;
                let back = self.run_iteration(walk, id, head)?;
                self.end_summary(summary, back)?;
            }
        }
        self.loop_depth -= 1;
        for (value, exits) in &mut walk.live_out[id.index()] {
            let select = |condition, then: Value, otherwise: Value| {
                Value::select(self.t, condition, &then, &otherwise)
            };
            if let Some((_, joined)) = join(self.t, std::mem::take(exits), select) {
                self.frame.values[value.index()] = joined;
            }
        }
        Ok(())
    }

    fn unroll(&mut self, walk: &mut Walk, id: LoopId, mut head: Edge, bound: u32) -> Result<()> {
        let t = self.t;
        for iteration in 0..=bound {
            let (values, contents, events) =
                (head.values.clone(), head.state.memory.contents, head.state.events);
            let Some(back) = self.run_iteration(walk, id, head)? else { break };
            let taken = t.and(back.state.reached, back.state.running);
            if iteration == 0
                && (back.state.memory.contents, back.state.events) == (contents, events)
            {
                let lanes =
                    values.iter().zip(&back.values).flat_map(|(a, b)| a.lanes.iter().zip(&b.lanes));
                let unchanged = t.and_all(
                    lanes.flat_map(|(a, b)| a.terms().zip(b.terms())).map(|(a, b)| t.eq(a, b)),
                );
                self.run.spins = t.or(self.run.spins, t.and(taken, unchanged));
            }
            if iteration == bound {
                self.run.cut_off = t.or(self.run.cut_off, taken);
            }
            head = back;
        }
        Ok(())
    }

    /// Runs a loop's blocks once, and gives the way back to its header.
    fn run_iteration(&mut self, walk: &mut Walk, id: LoopId, head: Edge) -> Result<Option<Edge>> {
        let body = walk.shape.forest.get(id);
        self.run_block(walk, body.header, head)?;
        self.run_blocks(walk, &body.blocks[1..], Some(id))?;
        Ok(self.take_edges(walk, body.header))
    }

    fn run_block(&mut self, walk: &mut Walk, block: BlockId, edge: Edge) -> Result<()> {
        for (condition, target) in self.run_instructions(walk, block, edge)? {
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
        edge: Edge,
    ) -> Result<Vec<(Vec<Term>, BlockId)>> {
        self.state = edge.state;
        self.frame.visit = self.run.visits.len() as u32;
        self.run.visits.push(Visit {
            block: (self.frame.depth == 0).then_some(block),
            reached: self.state.reached,
        });
        let instructions = &self.frame.function.block(block).instructions;
        let (phis, rest) = instructions.split_at(edge.values.len());
        for (&id, value) in phis.iter().zip(edge.values) {
            let phi = self.begin(id)?;
            let lanes = self.apply_result_flags(&phi.ty, phi.flags.fast_math, value.lanes)?;
            self.frame.values[id.index()] = Value { lanes, ..value };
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
                let (mut successors, mut earlier) = (Vec::new(), vec![Term::TRUE]);
                for (target, matches) in by_target {
                    self.meter.spend(earlier.len() as u64)?;
                    let condition = t.or_all(matches);
                    successors.push(([&earlier[..], &[condition]].concat(), target));
                    earlier.push(t.not(condition));
                }
                successors.push((earlier, *default));
                successors
            }
            Opcode::Ret => {
                let values = if self.frame.depth == 0 {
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
                self.frame.values[id.index()] = result;
                let unwinds = caught.as_ref().map_or(Term::FALSE, |caught| caught.unwinds);
                if let Some(state) = caught.and_then(|caught| caught.state.decide(t, unwinds)) {
                    self.follow(walk, terminator.block, *unwind, state)?;
                }
                vec![(vec![t.not(unwinds)], *normal)]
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

    fn follow(&mut self, walk: &mut Walk, from: BlockId, to: BlockId, state: State) -> Result<()> {
        self.meter.spend(state.decisions.len() as u64)?;
        let (function, shape) = (self.frame.function, walk.shape);
        let mut values = Vec::new();
        for phi in function.block(to).instructions.iter().map(|&id| function.instruction(id)) {
            let Opcode::Phi { incoming } = &phi.opcode else { break };
            let position = incoming
                .iter()
                .position(|&block| block == from)
                .expect("the verifier matches phis with predecessors");
            self.line = phi.line;
            values.push(self.definition(&phi.operands[position])?);
        }
        for left in shape.forest.enclosing(from).filter(|&id| !shape.forest.contains(id, to)) {
            for (value, exits) in &mut walk.live_out[left.index()] {
                if shape.dominators.dominates(function.instruction(*value).block, from) {
                    exits.push((state.decisions.clone(), self.frame.values[value.index()].clone()));
                }
            }
        }
        walk.pending[to.index()].push(Edge { state, values });
        Ok(())
    }

    /// Goes on after an inlined call, and gives its result.
    pub fn join_returns(&mut self, returns: Vec<Edge>, ty: &Type) -> Value {
        let Some(edge) = Edge::join(self.t, &mut self.run.memory.history, returns) else {
            self.state.running = Term::FALSE;
            return Value::plain(ty.lane_types().iter().map(|ty| self.poison_lane(ty)).collect());
        };
        self.state = edge.state;
        edge.values.into_iter().next().unwrap_or_default()
    }
}

/// By loop, the values that it defines and that are used outside it. A phi uses its value where the edge starts.
fn live_out(function: &Function, forest: &LoopForest) -> Vec<Vec<(InstructionId, AtExits)>> {
    let mut escaping = vec![std::collections::BTreeSet::new(); forest.loops.len()];
    for user in function.instructions.iter().filter(|_| !forest.loops.is_empty()) {
        for (position, operand) in user.operands().iter().enumerate() {
            let ir::Value::Instruction(id) = operand.value else { continue };
            let used_in = if let Opcode::Phi { incoming } = &user.opcode {
                incoming[position]
            } else {
                user.block
            };
            for around in forest
                .enclosing(function.instruction(id).block)
                .filter(|&around| !forest.contains(around, used_in))
            {
                escaping[around.index()].insert(id);
            }
        }
    }
    escaping
        .into_iter()
        .map(|values| values.into_iter().map(|id| (id, Vec::new())).collect())
        .collect()
}

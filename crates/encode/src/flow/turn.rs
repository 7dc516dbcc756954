//! The segments of a loop, for whoever decides how to go round it.

use crate::call::intrinsic::declared_scope;
use crate::memory::Memory;
use crate::region::Region as Place;
use std::collections::BTreeSet;

use lockstep_ir::{
    self as ir, BinaryOp, BlockId, Function, InstructionId, Opcode, Operand, Region, SlotUse, Type,
};
use lockstep_model::Side;
use lockstep_term::{Term, Terms};

use super::Executor;
use crate::access::checks::{Touch, TouchKind};
use crate::bytes::Byte;
use crate::choice::{Position, Site};
use crate::cuts::MAX_CUTS;
use crate::ledger::Ledger;
use crate::memory::View;
use crate::memory::aliasing::AccessRecord;
use crate::memory::history::{Forgotten, Write};

use super::Walk;
use crate::settings::Result;
use crate::state::{EVENTS_PER_CUT, Edge, State};
use crate::value::{Lane, Value};
use crate::world::common::kind;
use crate::world::effects::{KEY_BITS, KeyKind};
use crate::world::{Input, World, accessed_type};

/// One loop of one activation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LoopKey {
    /// The inlined calls that lead to it.
    pub calls: Vec<InstructionId>,
    pub first: BlockId,
}

pub trait Loops {
    /// The block at which the loop is cut.
    fn head(&self, key: &LoopKey) -> BlockId {
        key.first
    }

    /// Takes a state at the head round the loop. The paths that leave go on by themselves. A state at the head that
    /// is not run further must be stopped or cut off.
    fn drive(&self, turn: &mut Turn, entry: State) -> Result<()>;

    /// How often a function may call itself before the run is cut off, if that is allowed.
    fn recursion_bound(&self) -> Option<u32> {
        None
    }
}

/// Follows each loop's back edges at most this often for each entry.
pub struct Unrolled(pub u32);

impl Loops for Unrolled {
    fn drive(&self, turn: &mut Turn, mut head: State) -> Result<()> {
        for iteration in 0..=self.0 {
            let choices = |turn: &Turn| turn.executor.choices.variables().count();
            let before = (iteration == 0).then(|| (head.clone(), choices(turn)));
            let Some(back) = turn.iterate(head)? else { return Ok(()) };
            if let Some((before, _)) = before.filter(|it| it.1 == choices(turn)) {
                turn.note_spinning(&before, &back);
            }
            head = back;
        }
        turn.cut_off(&head);
        Ok(())
    }

    fn recursion_bound(&self) -> Option<u32> {
        Some(self.0)
    }
}

/// Two uses of a value.
#[derive(Clone)]
pub struct Seen {
    pub lanes: Vec<Lane>,
    /// The second, if it may differ from the first.
    pub again: Option<Vec<Lane>>,
}

/// A run that has come to the head of a loop.
pub struct Turn<'t, 'e, 'a> {
    executor: &'t mut Executor<'e, 'a>,
    walk: &'t mut Walk,
    pub region: &'t Region,
}

impl<'t, 'e, 'a> Turn<'t, 'e, 'a> {
    pub(super) fn new(
        executor: &'t mut Executor<'e, 'a>,
        walk: &'t mut Walk,
        region: &'t Region,
    ) -> Self {
        Turn { executor, walk, region }
    }

    pub fn key(&self) -> LoopKey {
        LoopKey { calls: self.executor.frame.calls.clone(), first: self.region.first }
    }

    pub fn terms(&self) -> &'a Terms {
        self.executor.t
    }

    pub fn side(&self) -> Side {
        self.executor.side
    }

    pub fn function(&self) -> &'a Function {
        self.executor.frame.function
    }

    pub fn memory(&self) -> &Memory {
        self.executor.memory()
    }

    /// The accesses that the side has made so far.
    pub fn access_records(&self) -> &[AccessRecord<'a>] {
        &self.executor.accesses().all
    }

    pub fn ledger(&self) -> &Ledger {
        &self.executor.ledger
    }

    pub fn event_count(&self) -> usize {
        self.executor.events().len()
    }

    /// That the run has been defined so far, and has not been cut off.
    pub fn is_real(&self) -> Term {
        let (t, executor) = (self.terms(), &self.executor);
        t.not(t.or(executor.cut_off, t.or_all(executor.ledger.undefined.iter().copied())))
    }

    pub fn world(&self) -> &'e World<'a> {
        self.executor.world
    }

    pub fn view(&self) -> View<'_, 'a> {
        self.executor.view()
    }

    /// The registers that an iteration may change and the next may need, with their types.
    pub fn variables(&self) -> Vec<(InstructionId, Type)> {
        let (function, plan) = (self.function(), &self.executor.frame.plan);
        let typed =
            |id| (id, plan.slots.type_of(id).unwrap_or(&function.instruction(id).ty).clone());
        plan.variables(function, self.region).into_iter().map(typed).collect()
    }

    /// Whether the instruction is about a slot, and so not about memory.
    pub fn slot_use(&self, id: InstructionId) -> Option<(InstructionId, SlotUse)> {
        self.executor.frame.plan.slots.use_by(self.function(), id)
    }

    /// Runs from the head until the head is reached again, and gives the state there.
    pub fn iterate(&mut self, head: State) -> Result<Option<State>> {
        self.executor.loop_depth += 1;

        self.executor.run_block(self.walk, self.region.head, head)?;
        self.executor.run_parts(self.walk, &self.region.body)?;
        self.executor.loop_depth -= 1;

        Ok(self.executor.take_edges(self.walk, self.region.head))
    }

    /// One state for exclusive ones.
    pub fn join(&mut self, states: impl IntoIterator<Item = State>) -> Option<State> {
        let edges = states.into_iter().map(|state| Edge { state, values: Vec::new() }).collect();
        self.executor.join(edges).map(|edge| edge.state)
    }

    /// Leaves out the runs that come to this state.
    pub fn cut_off(&mut self, state: &State) {
        let t = self.terms();
        self.executor.cut_off = t.or(self.executor.cut_off, state.taken(t));
    }

    /// Ends the runs that come to this state, with their events counted.
    pub fn stop(&mut self, state: &mut State) {
        self.at(state, |executor| executor.stop_if(Term::TRUE));
    }

    fn note_spinning(&mut self, before: &State, after: &State) {
        let t = self.terms();
        if (before.memory.contents, before.events) != (after.memory.contents, after.events) {
            return;
        }
        let unchanged = before.registers.iter().map(|(id, old)| {
            let Some(new) = after.registers.get(id) else { return Term::FALSE };
            let lanes = old.value.lanes.iter().zip(&new.value.lanes);
            let terms = lanes.flat_map(|(a, b)| a.terms().zip(b.terms()));
            t.and_all(
                terms.chain([(old.uninitialised, new.uninitialised)]).map(|(a, b)| t.eq(a, b)),
            )
        });
        let spins = t.and(after.taken(t), t.and_all(unchanged));
        self.executor.spins = t.or(self.executor.spins, spins);
        if self.executor.is_trusted() {
            self.executor.ledger.hazards.push(spins);
        }
    }

    /// Does some work at the head, in this state.
    fn at<T>(&mut self, state: &mut State, work: impl FnOnce(&mut Executor<'e, 'a>) -> T) -> T {
        let head = self.function().block(self.region.head);
        let executor = &mut *self.executor;
        (executor.site, executor.line) = (Site::Entry, head.line);
        std::mem::swap(&mut executor.state, state);
        let result = work(executor);
        std::mem::swap(&mut executor.state, state);
        result
    }

    /// Says whether the source tries lemmas from now on, and gives whether it did.
    pub fn try_lemmas(&mut self, tries: bool) -> bool {
        let shadows = self.executor.shadowed().is_some();
        std::mem::replace(&mut self.executor.tries_lemmas, tries && shadows)
    }

    /// Lets the source take over the state in which the target comes to a head.
    pub fn share(&mut self, state: &mut State) -> Result<()> {
        self.at(state, |executor| executor.share_state(vec![kind("head")]))
    }

    /// What a use of one of the variables sees.
    pub fn observe(&mut self, state: &mut State, id: InstructionId, ty: &Type) -> Result<Seen> {
        self.at(state, |executor| {
            executor.require_type(ty)?;
            let held = executor.state.registers[&id].clone();
            executor.site = Site::Instruction { id, visit: executor.frame.visit };
            let value = executor.read_register(&held, ty)?;
            let first = executor.look(&value, Position::Operand(0), false)?;
            let second = executor.look(&value, Position::Operand(0), true)?;
            executor.carried.extend(first.lanes.iter().map(|lane| lane.bits));
            Ok(Seen {
                again: (!first.undefs.is_empty()).then_some(second.lanes),
                lanes: first.lanes,
            })
        })
    }

    /// Gives a variable a value. Whoever has the same `input` has the same undef choices to make.
    pub fn assign(&mut self, state: &mut State, id: InstructionId, input: &Input) {
        state.set(id, self.executor.input_value(input, u32::MAX));
    }

    /// What an operand would be in this state, if that follows from the registers by arithmetic alone and has no undef.
    pub fn evaluate(&mut self, state: &mut State, operand: &Operand) -> Option<Vec<Lane>> {
        const MAX_DEPTH: u32 = 10;
        let region = self.region;
        self.at(state, |executor| Some(evaluate(executor, region, operand, MAX_DEPTH)?.lanes))
    }

    /// The bytes that a load or store would touch in this state, if its pointer can be evaluated.
    pub fn place_of(&mut self, state: &mut State, access: InstructionId) -> Option<Place> {
        let instruction = self.function().instruction(access);
        let size = self.executor.pieces(accessed_type(instruction)?).ok()?.1 as u64;
        let pointer = *self.evaluate(state, instruction.operands.last()?)?.first()?;
        pointer.origin?;
        let (view, size) = (self.view(), self.executor.world.blocks.offset(size));
        let place = view.resolve(&state.memory, pointer);
        Some(Place::new(place.block, place.offset, size))
    }

    /// The type that a load or a store moves.
    pub fn accessed_type(&self, access: InstructionId) -> Option<&'a Type> {
        accessed_type(self.function().instructions.get(access.index())?)
    }

    pub fn has_type(&self, lanes: &[Lane], ty: &Type) -> bool {
        let kind = |ty: Type| (self.executor.world.width(&ty), ty.address_space().is_some());
        let own = lanes.iter().map(|lane| (self.terms().width(lane.bits), lane.origin.is_some()));
        self.executor.require_type(ty).is_ok() && own.eq(ty.lane_types().into_iter().map(kind))
    }

    pub fn bytes_of(&mut self, ty: &Type, lanes: &[Lane]) -> Result<Vec<Byte>> {
        self.executor.bytes_of(ty, &Value::plain(lanes.to_vec()))
    }

    pub fn write(&mut self, state: &mut State, write: Write) {
        self.at(state, |executor| executor.write(write, Term::TRUE));
    }

    /// Lets the pointers escape that were stored since there were this many, or that `forgotten` memory holds.
    pub fn release_holdings(&mut self, state: &mut State, since: usize, forgotten: &Forgotten) {
        self.at(state, |executor| executor.release_holdings(since, forgotten));
    }

    /// Records that the access at this position has been followed by more of its kind, over `size` bytes in all.
    pub fn extend_access(&mut self, state: &mut State, position: usize, size: Term) -> Result<()> {
        let AccessRecord { region, based_on, writes, metadata, .. } =
            self.access_records()[position];
        let (pointer, kind) = (Lane::defined(Term::TRUE), TouchKind::Bulk);
        let touch =
            Touch { pointer, size, align: 1, writes, condition: Term::TRUE, metadata, kind };
        self.at(state, |executor| executor.record_access(Place { size, ..region }, based_on, touch))
    }

    /// Starts an arbitrary iteration: events are counted afresh, and some memory gets unknown contents. Sides that use
    /// the same `number` get the same counts and contents.
    pub fn forget(&mut self, state: &mut State, number: u32, memory: &Forgotten) -> Result<()> {
        let t = self.terms();
        let first_event = (number + 1) * EVENTS_PER_CUT;
        // Counts that started elsewhere must not run into these.
        let events = self.event_count() as u32;
        if number >= MAX_CUTS || events >= EVENTS_PER_CUT {
            return Err(self.executor.too_large("the number of loops and calls"));
        }
        let (function, module) = (self.function(), self.executor.module);
        let instructions = |block: BlockId| {
            function.block(block).instructions.iter().map(|&id| function.instruction(id))
        };
        if instructions(self.region.head).any(|it| matches!(it.opcode, Opcode::LandingPad { .. })) {
            return Err(self.executor.unsupported("a loop that starts with a landing pad"));
        }
        // Earlier iterations may have started the source's scopes afresh.
        let mut renewed = Vec::new();
        if self.executor.side == Side::Source {
            let own = || self.region.blocks.iter().flat_map(|&block| instructions(block));
            let mut callees = BTreeSet::new();
            callees.extend(
                own().filter_map(|it| it.called_function()).flat_map(|id| module.with_callees(id)),
            );
            let inner: Vec<_> =
                callees.into_iter().flat_map(|id| &module.function(id).instructions).collect();
            let declarations = own().chain(inner.iter().copied()).filter(|it| {
                it.opcode.call().and_then(|call| call.intrinsic)
                    == Some(ir::Intrinsic::NoAliasScopeDecl)
            });
            renewed.extend(declarations.filter_map(|it| declared_scope(module, it)));
            renewed
                .extend(inner.iter().flat_map(|it| &it.metadata.alias_scopes).map(|it| it.scope));
        }
        for call in self.region.blocks.iter().flat_map(|&block| instructions(block)) {
            if call.opcode.call().is_some_and(|it| it.intrinsic.is_none())
                && module.library_function(function, call).is_none()
            {
                let is_defined =
                    call.called_function().is_some_and(|id| !module.function(id).is_declaration());
                let ledger = &mut self.executor.ledger;
                ledger.has_called_unknown = true;
                ledger.has_earlier_results |= is_defined || crate::world::holds_pointer(&call.ty);
            }
        }
        let key = self.executor.world.effects.numbered_key(KeyKind::Loop, number);
        (state.events, state.event_range) =
            (t.bv(KEY_BITS, first_event.into()), (first_event, first_event));
        state.cuts.insert(number);
        if memory.inaccessible {
            state.inaccessible = key;
        }
        self.at(state, |executor| {
            renewed.into_iter().for_each(|scope| executor.declare_scope(scope, true));
            if memory.outside || !memory.locals.is_empty() {
                let at = executor.state.memory.clone();
                executor.write(Write::Forget { key, what: memory.clone(), at }, Term::TRUE);
            }
            executor.forget_frees(key, memory);
        });
        Ok(())
    }

    /// The loads and stores of memory in the loop.
    pub fn accesses(&self) -> BTreeSet<InstructionId> {
        let function = self.function();
        let all = self.region.blocks.iter().flat_map(|&block| &function.block(block).instructions);
        let is_access = |&id: &InstructionId| {
            matches!(function.instruction(id).opcode, Opcode::Load(_) | Opcode::Store(_))
                && self.slot_use(id).is_none()
        };
        all.copied().filter(is_access).collect()
    }
}

fn evaluate(
    executor: &mut Executor,
    region: &Region,
    operand: &Operand,
    depth: u32,
) -> Option<Value> {
    use BinaryOp::{SDiv, SRem, UDiv, URem};
    let function = executor.frame.function;
    let value = match operand.value {
        ir::Value::Instruction(id)
            if !executor.state.registers.contains_key(&id)
                && region.contains(function.instruction(id).block) =>
        {
            let instruction = function.instruction(id);
            match (&instruction.opcode, executor.frame.plan.slots.use_by(function, id)) {
                (_, Some((slot, _))) => executor.state.registers.get(&slot)?.value.clone(),
                (Opcode::Binary(SDiv | SRem | UDiv | URem), _) => return None,
                (
                    Opcode::Binary(_)
                    | Opcode::GetElementPtr { .. }
                    | Opcode::Cast(ir::CastOp::SExt | ir::CastOp::ZExt | ir::CastOp::Trunc),
                    _,
                ) => {
                    let (operands, depth) = (instruction.operands(), depth.checked_sub(1)?);
                    let values =
                        operands.iter().map(|inner| evaluate(executor, region, inner, depth));
                    let values: Vec<Value> = values.collect::<Option<_>>()?;
                    let (opcode, flags) = (&instruction.opcode, instruction.flags);
                    executor.compute(opcode, &instruction.ty, flags, operands, &values).ok()?
                }
                _ => return None,
            }
        }
        _ => executor.definition(operand).ok()?,
    };
    // Where an input is undef, some other guess will have to do.
    let t = executor.t;
    let plain: Vec<_> =
        executor.choices.inputs_of(&value).map(|(_, flag)| (flag, Term::FALSE)).collect();
    let lanes = value.lanes.iter().map(|lane| lane.map(|term| t.substitute(term, &plain)));
    (!value.lanes.is_empty() && plain.len() == value.undefs.len())
        .then(|| Value::plain(lanes.collect()))
}

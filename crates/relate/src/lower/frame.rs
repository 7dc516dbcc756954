//! The blocks and variables of one function body, whether it is a procedure of its own or inlined.

use lockstep_ir::{
    BlockId, Cfg, Constant, DebugRecordKind, Function, Instruction, InstructionId, IntPredicate,
    Module, Opcode, Type, Value,
};
use rustc_hash::FxHashMap;

use super::debug::{self, Declaration};
use super::{Builder, MOST_REGISTERS, Refusal};
use crate::program::{Action, End, Fault, Kind, Operand, Operation, Reg};

pub(super) struct Frame<'m> {
    pub module: &'m Module,
    pub function: &'m Function,
    arguments: Vec<Operand>,
    /// For an inlined body.
    pub continuation: Option<Continuation>,
    blocks: Vec<usize>,
    pub values: FxHashMap<InstructionId, Operand>,
    /// By their `alloca`.
    pub variables: FxHashMap<InstructionId, Variable>,
    pub declarations: FxHashMap<InstructionId, Declaration>,
    /// For each instruction, those that use it and at which operand.
    users: Vec<Vec<(InstructionId, usize)>>,
}

#[derive(Clone, Copy)]
pub(super) struct Continuation {
    pub block: usize,
    /// `None` if the caller ignores the result.
    pub result: Option<Reg>,
}

#[derive(Clone, Copy)]
pub(super) enum Variable {
    Promoted { value: Reg, initialised: Reg },
    InMemory(Reg),
}

impl<'m> Frame<'m> {
    pub fn new(
        module: &'m Module,
        function: &'m Function,
        arguments: Vec<Operand>,
        continuation: Option<Continuation>,
    ) -> Self {
        let mut users = vec![Vec::new(); function.instructions.len()];
        for (user, instruction) in function.instructions.iter().enumerate() {
            for (position, operand) in instruction.operands.iter().enumerate() {
                if let Value::Instruction(used) = operand.value {
                    users[used.index()].push((InstructionId::new(user), position));
                }
            }
        }
        let declarations = declared(function)
            .filter_map(|(id, record)| Some((id, debug::declaration(module, record)?)))
            .collect();
        Self {
            module,
            function,
            arguments,
            continuation,
            blocks: Vec::new(),
            values: FxHashMap::default(),
            variables: FxHashMap::default(),
            declarations,
            users,
        }
    }

    pub fn users(&self, id: InstructionId) -> impl Iterator<Item = (&'m Instruction, usize)> {
        self.users[id.index()].iter().map(|&(user, at)| (self.function.instruction(user), at))
    }

    pub fn user_ids(&self, id: InstructionId) -> &[(InstructionId, usize)] {
        &self.users[id.index()]
    }

    pub fn definition(&self, operand: &lockstep_ir::Operand) -> Option<&'m Instruction> {
        let Value::Instruction(id) = operand.value else { return None };
        Some(self.function.instruction(id))
    }

    pub fn variable(&self, pointer: &lockstep_ir::Operand) -> Option<Variable> {
        let Value::Instruction(id) = pointer.value else { return None };
        self.variables.get(&id).copied()
    }
}

fn declared(
    function: &Function,
) -> impl Iterator<Item = (InstructionId, &lockstep_ir::DebugRecord)> {
    let records = function.debug_records.iter();
    records.filter(|record| record.kind == DebugRecordKind::Declare).filter_map(|record| {
        if let Value::Instruction(id) = record.operand()?.value { Some((id, record)) } else { None }
    })
}

impl<'m> Builder<'_, 'm> {
    /// Continues the current block with a whole function body.
    pub(super) fn body(&mut self, mut frame: Frame<'m>) -> Result<(), Refusal> {
        let function = frame.function;
        self.check_signature(function)?;
        frame.blocks = function.block_ids().map(|_| self.new_block()).collect();
        self.end(End::Jump(frame.blocks[0]));
        for (index, instruction) in function.instructions.iter().enumerate() {
            if let Opcode::Phi { .. } = instruction.opcode {
                let name = instruction.name.trim_start_matches('%');
                let name = self.is_library(&frame).then(|| format!("{}.{name}", function.name));
                let register = self.register(self.kind(&instruction.ty, true)?, name);
                frame.values.insert(InstructionId::new(index), Operand::Reg(register));
            }
        }
        let mut declared_before: FxHashMap<InstructionId, Vec<InstructionId>> =
            FxHashMap::default();
        for (variable, record) in declared(function) {
            if frame.declarations.get(&variable).is_some_and(|found| !found.is_parameter) {
                declared_before.entry(record.before).or_default().push(variable);
            }
        }
        for &block in Cfg::new(function).reverse_post_order() {
            self.block = frame.blocks[block.index()];
            for &id in &function.block(block).instructions {
                let instruction = function.instruction(id);
                if !self.is_library(&frame) {
                    let in_ir = function.attachments.is_empty().then_some(instruction.line);
                    self.line = frame.module.debug_line(instruction).or(in_ir).unwrap_or(self.line);
                }
                for variable in declared_before.get(&id).into_iter().flatten() {
                    frame.variables.get(variable).inspect(|&&variable| self.forget(variable));
                }
                if self.procedure.registers.len() > MOST_REGISTERS {
                    return self.refuse("a function this large");
                }
                if instruction.opcode.is_terminator() {
                    self.terminator(&frame, instruction)?;
                } else if let Some(value) = self.instruction(&mut frame, id)? {
                    frame.values.insert(id, value);
                }
            }
        }
        Ok(())
    }

    pub(super) fn is_library(&self, frame: &Frame) -> bool {
        std::ptr::eq(frame.module, self.library)
    }

    fn check_signature(&mut self, function: &Function) -> Result<(), Refusal> {
        let attributes = &function.attributes;
        if function.ty.variadic {
            return self.refuse(format!("the variadic function {}", function.name));
        }
        for value in attributes.parameters.iter().chain([&attributes.result]) {
            self.procedure.restricted |= value.noalias;
            if value.byval.is_some() {
                return self.refuse("a large struct that is passed by value");
            }
            let promises = value.nonnull || value.dereferenceable > 0 || value.nofpclass != 0;
            if promises || !value.ranges.is_empty() || !value.other.is_empty() {
                return self.refuse(format!("an attribute such as nonnull on {}", function.name));
            }
        }
        Ok(())
    }

    pub(super) fn operand(
        &mut self,
        frame: &Frame,
        operand: &lockstep_ir::Operand,
    ) -> Result<Operand, Refusal> {
        let value = self.operand_unread(frame, operand)?;
        if let Operand::Const(Kind::Pointer, address) = value {
            self.globals.note_read(address);
        }
        Ok(value)
    }

    /// An operand through which the program itself reads nothing.
    pub(super) fn operand_unread(
        &mut self,
        frame: &Frame,
        operand: &lockstep_ir::Operand,
    ) -> Result<Operand, Refusal> {
        let kind = self.kind(&operand.ty, true)?;
        match &operand.value {
            Value::Argument(index) => Ok(frame.arguments[*index as usize]),
            Value::Instruction(id) if frame.values.contains_key(id) => Ok(frame.values[id]),
            Value::Constant(Constant::Poison | Constant::Undef) => {
                self.refuse("a constant expression whose value is undefined")
            }
            _ => match self.globals.scalar(self.side, operand) {
                Ok(bits) => Ok(Operand::Const(kind, bits)),
                Err(what) => self.refuse(what),
            },
        }
    }

    fn terminator(&mut self, frame: &Frame, instruction: &Instruction) -> Result<(), Refusal> {
        let from = instruction.block;
        let first = instruction.operands.first();
        let end = match (&instruction.opcode, first) {
            (&Opcode::Jump(target), _) => End::Jump(self.edge(frame, from, target)?),
            (&Opcode::Branch { if_true, if_false }, Some(condition)) => End::Branch(
                self.operand(frame, condition)?,
                self.edge(frame, from, if_true)?,
                self.edge(frame, from, if_false)?,
            ),
            (Opcode::Switch { default, cases }, Some(selector)) => {
                let selector = self.operand(frame, selector)?;
                for (value, target) in cases {
                    let value = value.try_into().unwrap_or_default();
                    let case = Operand::Const(self.procedure.kind(selector), value);
                    let taken = self.compare(IntPredicate::Eq, selector, case);
                    let (target, next) = (self.edge(frame, from, *target)?, self.new_block());
                    self.end(End::Branch(taken, target, next));
                    self.block = next;
                }
                End::Jump(self.edge(frame, from, *default)?)
            }
            (Opcode::Ret, value) => {
                let value = value.map(|value| self.operand(frame, value)).transpose()?;
                match frame.continuation {
                    None => End::Return(value),
                    Some(Continuation { block, result }) => {
                        result.zip(value).inspect(|&(to, value)| self.copy(to, value));
                        End::Jump(block)
                    }
                }
            }
            (Opcode::Unreachable, _) => {
                self.emit(Action::Require(Operand::Const(Kind::BOOL, 0), Fault::Unreachable));
                End::Halt
            }
            (opcode, _) => return self.refuse(format!("the instruction {}", opcode.keyword())),
        };
        self.end(end);
        Ok(())
    }

    /// The block to go to for an edge, which gives the target's phis their values.
    fn edge(&mut self, frame: &Frame, from: BlockId, to: BlockId) -> Result<usize, Refusal> {
        let mut moves = Vec::new();
        for id in &frame.function.block(to).instructions {
            let phi = frame.function.instruction(*id);
            let (Opcode::Phi { incoming }, Some(&Operand::Reg(register))) =
                (&phi.opcode, frame.values.get(id))
            else {
                break;
            };
            let position = incoming.iter().position(|&block| block == from).unwrap_or_default();
            moves.push((register, self.operand(frame, &phi.operands[position])?));
        }
        if moves.is_empty() {
            return Ok(frame.blocks[to.index()]);
        }
        let (before, edge) = (self.block, self.new_block());
        self.block = edge;
        for (_, value) in &mut moves {
            *value = self.compute(self.procedure.kind(*value), Operation::Copy, &[*value]);
        }
        moves.into_iter().for_each(|(to, value)| self.copy(to, value));
        self.end(End::Jump(frame.blocks[to.index()]));
        self.block = before;
        Ok(edge)
    }

    /// Whether all uses of an `alloca` are plain loads and stores of its whole value.
    pub(super) fn is_promotable(&self, frame: &Frame, id: InstructionId, ty: &Type) -> bool {
        self.kind(ty, true).is_ok()
            && frame.users(id).all(|(user, position)| match &user.opcode {
                Opcode::Load(_) => user.ty == *ty,
                Opcode::Store(_) => position == 1 && user.operands[0].ty == *ty,
                _ => false,
            })
    }
}

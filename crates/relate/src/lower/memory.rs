//! Variables, accesses and pointer arithmetic.

use lockstep_ir::{Instruction, InstructionId, IntPredicate, Opcode, Type, Value};

use super::frame::{Frame, Variable};
use super::{Builder, Refusal};
use crate::program::{
    Access, Action, Fault, HEAP, Kind, LOCALS, Local, OBJECT_STRIDE, Operand, Operation,
    local_address,
};

/// The most accesses that a `memcpy` or `memset` of constant size is spelt out into.
const LONGEST_EXPANSION: u64 = 64;

impl Builder<'_, '_> {
    pub(super) fn alloca(
        &mut self,
        frame: &mut Frame,
        id: InstructionId,
        ty: &Type,
    ) -> Result<Option<Operand>, Refusal> {
        let instruction = frame.function.instruction(id);
        let size = self.module.data_layout.alloc_size(ty).filter(|&size| size < OBJECT_STRIDE / 2);
        let (Some(size), Some(1), 0) =
            (size, instruction.operands[0].as_u64(), instruction.block.index())
        else {
            return self.refuse("an array of variable or huge length");
        };
        let declaration = frame.declarations.get(&id);
        let name = declaration.map(|declaration| match frame.continuation {
            Some(_) => format!("{}.{}", frame.function.name, declaration.name),
            None => declaration.name.clone(),
        });
        let variable = if self.is_promotable(frame, id, ty) {
            let kind = self.kind(ty, declaration.is_none_or(|declaration| declaration.signed))?;
            let flag = name.as_ref().map(|name| format!("{name}.initialised"));
            let value = self.register(kind, name);
            Variable::Promoted { value, initialised: self.register(Kind::BOOL, flag) }
        } else {
            let mut element = ty;
            while let Type::Array { element: inner, .. } = element {
                element = inner;
            }
            let local = Local { size, cell: 8, strict: !element.is_aggregate() };
            Variable::InMemory(self.register(Kind::Local(local), name))
        };
        frame.variables.insert(id, variable);
        self.forget(variable);
        let Variable::InMemory(local) = variable else { return Ok(None) };
        Ok(Some(Operand::Const(Kind::Pointer, local_address(local))))
    }

    /// Makes a variable uninitialised.
    pub(super) fn forget(&mut self, variable: Variable) {
        match variable {
            Variable::Promoted { value, initialised } => {
                self.copy(value, Operand::Const(self.procedure.registers[value].kind, 0));
                self.copy(initialised, Operand::Const(Kind::BOOL, 0));
            }
            Variable::InMemory(local) => self.emit(Action::Reset { local, zeroed: false }),
        }
    }

    pub(super) fn load(
        &mut self,
        frame: &Frame,
        id: InstructionId,
        access: &lockstep_ir::Access,
    ) -> Result<Operand, Refusal> {
        let instruction = frame.function.instruction(id);
        let pointer = &instruction.operands[0];
        self.check_plain(access)?;
        if let Some(Variable::Promoted { value, initialised }) = frame.variable(pointer) {
            let is_result = self.procedure.registers[value].name.is_none()
                && frame.users(id).all(|(user, _)| user.opcode == Opcode::Ret);
            let ignored = frame.continuation.is_some_and(|then| then.result.is_none());
            if !(is_result && ignored) {
                let fault = if is_result { Fault::MissingResult } else { Fault::Uninitialised };
                self.emit(Action::Require(Operand::Reg(initialised), fault));
            }
            let kind = self.procedure.registers[value].kind;
            return Ok(self.compute(kind, Operation::Copy, &[Operand::Reg(value)]));
        }
        let kind = self.stored_kind(&instruction.ty)?;
        let access = self.access(frame, pointer, access.align)?;
        let to = self.register(kind, None);
        self.emit(Action::Load { to, access });
        Ok(Operand::Reg(to))
    }

    pub(super) fn store(
        &mut self,
        frame: &Frame,
        instruction: &Instruction,
        access: &lockstep_ir::Access,
    ) -> Result<(), Refusal> {
        self.check_plain(access)?;
        let (stored, pointer) = (&instruction.operands[0], &instruction.operands[1]);
        let value = self.operand(frame, stored)?;
        if let Some(Variable::Promoted { value: to, initialised }) = frame.variable(pointer) {
            self.copy(to, value);
            self.copy(initialised, Operand::Const(Kind::BOOL, 1));
        } else {
            self.stored_kind(&stored.ty)?;
            let access = self.access(frame, pointer, access.align)?;
            self.emit(Action::Store { value, access });
        }
        Ok(())
    }

    fn check_plain(&self, access: &lockstep_ir::Access) -> Result<(), Refusal> {
        if access.volatile || access.ordering.is_some() {
            return self.refuse("a volatile or atomic access");
        }
        Ok(())
    }

    fn stored_kind(&self, ty: &Type) -> Result<Kind, Refusal> {
        let kind = self.kind(ty, true)?;
        if !matches!(kind.bits(), 8 | 16 | 32 | 64) {
            return self.refuse(format!("an access to memory of type {ty}"));
        }
        Ok(kind)
    }

    fn access(
        &mut self,
        frame: &Frame,
        pointer: &lockstep_ir::Operand,
        align: u64,
    ) -> Result<Access, Refusal> {
        let address = self.operand(frame, pointer)?;
        if !matches!(pointer.value, Value::Instruction(id) if is_only_accessed(frame, id)) {
            self.emit(Action::Require(address, Fault::NullDereference));
        }
        let copies = self.is_library(frame) && &*frame.function.name == "memcpy";
        Ok(Access { address, align: align.min(8) as u32, memory: HEAP, copies })
    }

    pub(super) fn element_pointer(
        &mut self,
        frame: &Frame,
        id: InstructionId,
        source: &Type,
    ) -> Result<Operand, Refusal> {
        let operands = &frame.function.instruction(id).operands;
        let layout = &self.module.data_layout;
        let mut pointer = self.operand(frame, &operands[0])?;
        // In `p->next` or `p[i]` a null `p` is dereferenced, which is worse than arithmetic out of bounds.
        if is_only_accessed(frame, id) {
            self.emit(Action::Require(pointer, Fault::NullDereference));
        }
        let mut ty = source;
        for (position, index) in operands[1..].iter().enumerate() {
            let step = match (ty, index.as_u64()) {
                _ if position == 0 => layout.alloc_size(ty).map(|size| (None, size, ty)),
                (Type::Array { element, .. }, _) => {
                    layout.alloc_size(element).map(|size| (None, size, &**element))
                }
                (Type::Struct(_), Some(field)) => layout
                    .member_offset(ty, field)
                    .zip(ty.member(field))
                    .map(|(offset, member)| (Some(offset), 1, member)),
                _ => None,
            };
            let Some((offset, scale, inner)) = step.filter(|step| step.1 < OBJECT_STRIDE) else {
                return self.refuse(format!("an index into the type {ty}"));
            };
            let index = match offset {
                Some(offset) => Operand::Const(Kind::LONG, offset),
                None => self.operand(frame, index)?,
            };
            (pointer, ty) = (self.offset(pointer, index, scale), inner);
        }
        Ok(pointer)
    }

    fn offset(&mut self, pointer: Operand, index: Operand, scale: u64) -> Operand {
        if let Operand::Const(_, 0) = index {
            return pointer;
        }
        self.compute(Kind::Pointer, Operation::Offset(scale), &[pointer, index])
    }

    /// Requires that two stretches of `size` bytes are apart, or the same if `may_coincide`.
    pub(super) fn require_apart(&mut self, [to, from, size]: [Operand; 3], may_coincide: bool) {
        let [forward, backward] = [[to, from], [from, to]].map(|pointers| {
            let distance = self.compute(Kind::LONG, Operation::Distance, &pointers);
            self.compare(IntPredicate::Sge, distance, size)
        });
        let mut apart = self.either(forward, backward);
        if may_coincide {
            let same = self.compare(IntPredicate::Eq, to, from);
            apart = self.either(apart, same);
        }
        self.emit(Action::Require(apart, Fault::Overlap));
    }

    /// The accesses that cover a constant `size` at a pointer, unless they are too many.
    fn pieces(
        &mut self,
        pointer: Operand,
        size: Operand,
        align: u64,
    ) -> Option<Vec<(Access, Kind)>> {
        let Operand::Const(_, size) = size else { return None };
        let piece = 1 << (size | align | 8).trailing_zeros();
        if size / piece > LONGEST_EXPANSION {
            return None;
        }
        self.emit(Action::Require(pointer, Fault::NullDereference));
        let kind = Kind::Int { bits: piece as u32 * 8, signed: true };
        let access = |index| {
            let address = self.offset(pointer, Operand::Const(Kind::LONG, index), piece);
            (Access { address, align: piece as u32, memory: HEAP, copies: true }, kind)
        };
        Some((0..size / piece).map(access).collect())
    }

    /// Spells out a short copy. Says whether it did.
    pub(super) fn expand_copy(&mut self, [to, from, size]: [Operand; 3], align: u64) -> bool {
        let (Some(reads), Some(writes)) =
            (self.pieces(from, size, align), self.pieces(to, size, align))
        else {
            return false;
        };
        let mut stores = Vec::new();
        for ((read, kind), (access, _)) in reads.into_iter().zip(writes) {
            let to = self.register(kind, None);
            self.emit(Action::Load { to, access: read });
            stores.push(Action::Store { value: Operand::Reg(to), access });
        }
        stores.into_iter().for_each(|store| self.emit(store));
        true
    }

    /// Spells out the filling of a whole local with zeros, or of a short stretch with a constant. Says whether it did.
    pub(super) fn expand_fill(&mut self, [to, byte, size]: [Operand; 3], align: u64) -> bool {
        let Operand::Const(_, byte) = byte else { return false };
        if let (Operand::Const(_, address @ LOCALS..), Operand::Const(_, size), 0) =
            (to, size, byte)
        {
            let local = ((address - LOCALS) / OBJECT_STRIDE) as usize;
            if matches!(self.procedure.registers[local].kind, Kind::Local(whole) if whole.size == size)
            {
                self.emit(Action::Reset { local, zeroed: true });
                return true;
            }
        }
        let Some(pieces) = self.pieces(to, size, align) else { return false };
        for (access, kind) in pieces {
            let repeated = u64::from_le_bytes([byte as u8; 8]);
            let value = Operand::Const(kind, kind.wrap(repeated.into()));
            self.emit(Action::Store { value, access });
        }
        true
    }
}

/// Whether an instruction is a `getelementptr` that serves only for loads and stores.
fn is_only_accessed(frame: &Frame, start: InstructionId) -> bool {
    let mut pending = vec![start];
    while let Some(id) = pending.pop() {
        let is_address =
            matches!(frame.function.instruction(id).opcode, Opcode::GetElementPtr { .. });
        if !is_address || frame.user_ids(id).is_empty() {
            return false;
        }
        for &(user, position) in frame.user_ids(id) {
            match (&frame.function.instruction(user).opcode, position) {
                (Opcode::Load(_), _) | (Opcode::Store(_), 1) => {}
                _ => pending.push(user),
            }
        }
    }
    true
}

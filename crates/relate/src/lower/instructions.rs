//! Instructions that compute a value.

use lockstep_ir::{BinaryOp, CastOp, Flags, Instruction, InstructionId, IntPredicate, Opcode};

use super::frame::Frame;
use super::{Builder, Refusal};
use crate::program::{Action, Fault, Kind, Operand, Operation};

impl<'m> Builder<'_, 'm> {
    pub(super) fn instruction(
        &mut self,
        frame: &mut Frame<'m>,
        id: InstructionId,
    ) -> Result<Option<Operand>, Refusal> {
        let instruction = frame.function.instruction(id);
        self.check_flags(frame, instruction)?;
        match &instruction.opcode {
            Opcode::Phi { .. } => Ok(None),
            Opcode::Alloca { allocated, .. } => self.alloca(frame, id, allocated),
            Opcode::Load(access) => self.load(frame, id, access).map(Some),
            Opcode::Store(access) => self.store(frame, instruction, access).map(|()| None),
            Opcode::GetElementPtr { source } => self.element_pointer(frame, id, source).map(Some),
            Opcode::Call(call) => self.call(frame, id, call),
            Opcode::Cast(CastOp::PtrToInt) => {
                // Addresses are a fiction, so nothing but the distance between two may be seen.
                if !frame.users(id).all(|(user, _)| is_distance(frame, user)) {
                    return self.refuse("a cast from a pointer to an integer");
                }
                self.operand(frame, &instruction.operands[0]).map(Some)
            }
            _ => self.value(frame, instruction).map(Some),
        }
    }

    /// C gives rise to few flags, and this relation has no poison to give the others a meaning.
    fn check_flags(&self, frame: &Frame, instruction: &Instruction) -> Result<(), Refusal> {
        use BinaryOp::{Add, Mul, SDiv, Sub};
        let mut rest = instruction.flags;
        match instruction.opcode {
            Opcode::Binary(Add | Sub | Mul) => rest.nsw = false,
            Opcode::Binary(SDiv) => {
                let dividend = frame.definition(&instruction.operands[0]);
                rest.exact &= !dividend.is_some_and(|dividend| is_distance(frame, dividend));
            }
            Opcode::GetElementPtr { .. } => rest = Flags::default(),
            // Clang reads a `_Bool` so.
            Opcode::Cast(CastOp::Trunc) if instruction.ty.int_width() == Some(1) => {
                rest.nuw = false
            }
            _ => {}
        }
        let metadata = &instruction.metadata;
        if rest != Flags::default() || metadata.range.is_some() || metadata.nonnull {
            let opcode = instruction.opcode.keyword();
            return self
                .refuse(format!("{opcode} with flags or metadata that plain C does not give it"));
        }
        Ok(())
    }

    fn value(&mut self, frame: &Frame, instruction: &Instruction) -> Result<Operand, Refusal> {
        let kind = self.kind(&instruction.ty, true)?;
        let operands = instruction.operands.iter().map(|operand| self.operand(frame, operand));
        let operands = operands.collect::<Result<Vec<_>, _>>()?;
        let from = operands.first().map_or(kind, |&first| self.procedure.kind(first));
        let operation = match (&instruction.opcode, from, kind) {
            _ if is_distance(frame, instruction) => Operation::Distance,
            (&Opcode::Binary(op), ..) if instruction.flags.nsw => Operation::Exact(op),
            (&Opcode::Binary(op), ..) => {
                self.require_defined(op, operands[0], operands[1]);
                Operation::Binary(op)
            }
            (&Opcode::ICmp(predicate), ..) => Operation::Compare(predicate),
            (Opcode::Select, ..) => Operation::Select,
            (Opcode::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::BitCast), ..) => Operation::Copy,
            (Opcode::Cast(CastOp::SExt), ..) => Operation::SignExtend,

            (Opcode::Cast(CastOp::IntToPtr), ..) => {
                return self.refuse("a cast from an integer to a pointer");
            }
            (opcode, ..) => return self.refuse(format!("the instruction {}", opcode.keyword())),
        };
        Ok(self.compute(kind, operation, &operands))
    }

    pub(super) fn compare(&mut self, predicate: IntPredicate, a: Operand, b: Operand) -> Operand {
        self.compute(Kind::BOOL, Operation::Compare(predicate), &[a, b])
    }

    pub(super) fn either(&mut self, a: Operand, b: Operand) -> Operand {
        self.compute(Kind::BOOL, Operation::Binary(BinaryOp::Or), &[a, b])
    }

    fn require_defined(&mut self, op: BinaryOp, left: Operand, right: Operand) {
        use BinaryOp::{AShr, LShr, SDiv, SRem, Shl, UDiv, URem};
        let kind = self.procedure.kind(right);
        let constant = |number: i128| Operand::Const(kind, kind.wrap(number));
        if matches!(op, Shl | LShr | AShr) {
            let narrow = self.compare(IntPredicate::Ult, right, constant(kind.bits().into()));
            self.emit(Action::Require(narrow, Fault::WideShift));
        }
        if matches!(op, UDiv | URem | SDiv | SRem) {
            self.emit(Action::Require(right, Fault::DivisionByZero));
        }
        if matches!(op, SDiv | SRem) {
            let not_least = self.compare(IntPredicate::Ne, left, constant(1 << (kind.bits() - 1)));
            let not_minus_one = self.compare(IntPredicate::Ne, right, constant(-1));
            let fits = self.either(not_least, not_minus_one);
            self.emit(Action::Require(fits, Fault::DivisionOverflow));
        }
    }
}

fn is_distance(frame: &Frame, instruction: &Instruction) -> bool {
    let is_address = |operand| {
        frame.definition(operand).is_some_and(|cast| cast.opcode == Opcode::Cast(CastOp::PtrToInt))
    };
    instruction.opcode == Opcode::Binary(BinaryOp::Sub)
        && instruction.ty.int_width() == Some(64)
        && instruction.operands.iter().all(is_address)
}

//! Byte types. A value of one is raw memory, so it becomes a stack slot that `memcpy` fills and empties.

use std::sync::Arc;

use super::builder::{Builder, V};
use crate::{
    Access, CastOp, DataLayout, Flags, Function, Instruction, Opcode, Operand, Type, Value,
};

fn is_byte(ty: &Type) -> bool {
    ty.byte_type_bits().is_some()
}

pub(super) fn concerns(instruction: &Instruction) -> bool {
    is_byte(&instruction.ty) || instruction.operands.iter().any(|operand| is_byte(&operand.ty))
}

pub(super) fn has_bytes(function: &Function) -> bool {
    function.instructions.iter().any(concerns)
}

/// Whether all of its bytes are only loaded, stored, and cast to and from scalars. The rules for anything else are not settled.
pub(super) fn can_be_rewritten(function: &Function, layout: &DataLayout) -> bool {
    let bits = |ty: &Type| match ty {
        Type::Int(_) | Type::Float(_) | Type::Ptr(_) => layout.size_in_bits(ty),
        _ => ty.byte_type_bits().map(u64::from),
    };
    function.instructions.iter().filter(|instruction| concerns(instruction)).all(|instruction| {
        let Instruction { opcode, operands, ty, .. } = instruction;
        let is_of_a_slot = |operand: &Operand| {
            !is_byte(&operand.ty) || matches!(operand.value, Value::Instruction(_))
        };
        let size = match opcode {
            Opcode::Load(Access { volatile: false, ordering: None, .. }) => bits(ty),
            Opcode::Store(Access { volatile: false, ordering: None, .. }) => bits(&operands[0].ty),
            Opcode::Cast(CastOp::BitCast) => {
                bits(ty).filter(|size| bits(&operands[0].ty) == Some(*size))
            }
            _ => None,
        };
        size.is_some_and(|bits| bits % 8 == 0)
            && operands.iter().all(is_of_a_slot)
            && instruction.metadata == Arc::default()
    })
}

pub(super) fn expand<'b, 'a>(b: &'b Builder<'a>) -> V<'b, 'a> {
    let Instruction { opcode, operands, ty, .. } = b.original;
    let pointer = Type::Ptr(b.layout.alloca_address_space);
    let operand = |position: usize| {
        let Operand { ty, value } = operands[position].clone();
        b.operand(Operand { ty: if is_byte(&ty) { pointer.clone() } else { ty }, value })
    };
    let size = ty.byte_type_bits().or(operands[0].ty.byte_type_bits()).unwrap_or(0) / 8;
    let new_slot = || {
        let opcode = Opcode::Alloca {
            allocated: Type::array(size.into(), Type::Int(8)),
            align: 1,
            marker: None,
        };
        b.emit(opcode, Flags::default(), &[b.int(&Type::Int(32), 1)], Some(pointer.clone()))
    };
    let copy = |to, from, aligns: [u64; 2]| {
        let arguments = [to, from, b.int(&Type::Int(32), size), b.int(&Type::BOOL, 0)];
        b.call_with("memcpy", &Type::Void, &arguments, Flags::default(), |attributes| {
            for (parameter, align) in attributes.parameters.iter_mut().zip(aligns) {
                Arc::make_mut(parameter).align = (align > 1).then_some(align);
            }
        })
    };
    let unaligned = Access { align: 1, volatile: false, ordering: None, sync_scope: None };
    match opcode {
        Opcode::Store(access) => copy(operand(1), operand(0), [access.align, 1]),
        _ if !is_byte(ty) => {
            b.emit(Opcode::Load(unaligned), Flags::default(), &[operand(0)], Some(ty.clone()))
        }
        _ => {
            let slot = new_slot();
            match opcode {
                Opcode::Load(access) => copy(slot, operand(0), [1, access.align]),
                _ if is_byte(&operands[0].ty) => copy(slot, operand(0), [1, 1]),
                _ => b.emit(Opcode::Store(unaligned), Flags::default(), &[operand(0), slot], None),
            };
            slot
        }
    }
}

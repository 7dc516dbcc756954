//! What the text of a loop shows about it.

use lockstep_ir::{
    self as ir, Function, Instruction, InstructionId, Loop, LoopId, Module, Opcode, Operand,
};

use super::Shape;
use crate::settings::Program;

/// The other side's loop with the same header name if all have one, or else that in the same position.
pub(super) fn partner(
    function: &Function,
    shape: &Shape,
    id: LoopId,
    other: &Function,
    other_shape: &Shape,
) -> Option<LoopId> {
    let (loops, other_loops) = (&shape.forest.loops, &other_shape.forest.loops);
    let namesake = |body: &Loop| {
        other_loops.iter().position(|candidate| {
            other.block(candidate.header).name == function.block(body.header).name
        })
    };
    let by_name = namesake(shape.forest.get(id)).map(LoopId::new);
    if loops.len() != other_loops.len() || loops.iter().all(|body| namesake(body).is_some()) {
        by_name
    } else {
        Some(id)
    }
}

pub(super) fn instructions<'f>(
    function: &'f Function,
    body: &Loop,
) -> impl Iterator<Item = &'f Instruction> {
    body.blocks
        .iter()
        .flat_map(|&block| &function.block(block).instructions)
        .map(|&id| function.instruction(id))
}

pub(super) fn defined_in<'f>(
    function: &'f Function,
    operand: &Operand,
    body: &Loop,
) -> Option<&'f Instruction> {
    let ir::Value::Instruction(id) = operand.value else { return None };
    Some(function.instruction(id)).filter(|instruction| body.blocks.contains(&instruction.block))
}

/// Whether the operand comes from outside the loop, or is an address computed from such.
pub(super) fn is_fixed(function: &Function, operand: &Operand, body: &Loop, depth: u32) -> bool {
    const MAX_DEPTH: u32 = 4;
    defined_in(function, operand, body).is_none_or(|inner| {
        depth < MAX_DEPTH
            && matches!(
                inner.opcode,
                Opcode::GetElementPtr { .. }
                    | Opcode::Cast(ir::CastOp::SExt | ir::CastOp::ZExt | ir::CastOp::BitCast)
            )
            && inner.operands().iter().all(|operand| is_fixed(function, operand, body, depth + 1))
    })
}

pub(super) fn is_writing_call(module: &Module, instruction: &Instruction) -> bool {
    use ir::Intrinsic::*;
    match instruction.opcode.call().map(|call| call.intrinsic) {
        Some(Some(intrinsic)) => matches!(
            intrinsic,
            Memcpy
                | MemcpyInline
                | Memmove
                | Memset
                | MemsetInline
                | MemcpyAtomic
                | MemmoveAtomic
                | MemsetAtomic
                | MaskedStore
                | MaskedScatter
                | LifetimeStart
        ),
        Some(None) => {
            let memory = module.call_attributes(instruction).function.memory;
            memory.any().write
        }
        None => false,
    }
}

pub(super) fn writes_anywhere(program: Program, body: &Loop) -> bool {
    let function = program.function();
    instructions(function, body).any(|instruction| match instruction.opcode {
        Opcode::Store(_) => !is_fixed(function, &instruction.operands[1], body, 0),
        _ => is_writing_call(program.module, instruction),
    })
}

/// Whether every next value of a pointer phi is an offset from the phi itself.
pub(super) fn stays_in_its_block(function: &Function, id: InstructionId, body: &Loop) -> bool {
    let phi = function.instruction(id);
    let Opcode::Phi { incoming } = &phi.opcode else { return false };
    let mut pending: Vec<&Operand> = phi
        .operands()
        .iter()
        .zip(incoming)
        .filter(|(_, from)| body.blocks.contains(from))
        .map(|(operand, _)| operand)
        .collect();
    let mut seen = vec![id];
    while let Some(operand) = pending.pop() {
        let (ir::Value::Instruction(next), Some(inner)) =
            (&operand.value, defined_in(function, operand, body))
        else {
            return false;
        };
        if !seen.contains(next) {
            seen.push(*next);
            match inner.opcode {
                Opcode::GetElementPtr { .. } => pending.push(&inner.operands[0]),
                Opcode::Phi { .. } => pending.extend(inner.operands()),
                Opcode::Select => pending.extend(&inner.operands[1..]),
                _ => return false,
            }
        }
    }
    true
}

//! Turns a recursion into a loop, where the result of each call is returned at once.

use lockstep_ir::*;

use super::tidy::map_blocks;
use super::{ASSIGNS, Editor, placed, promote, tag, value};

pub(crate) fn make_loop(module: &mut Module, id: FunctionId) {
    let function = module.function(id);
    let mut calls = placed(function);
    calls.retain(|&call| function.instruction(call).called_function() == Some(id));
    // The locals of one call may be in use during the next.
    let has_locals =
        function.instructions.iter().any(|it| matches!(it.opcode, Opcode::Alloca { .. }))
            || function.attributes.parameters.iter().any(|it| it.byval.is_some());
    let fits = |&call: &InstructionId| {
        function.instruction(call).opcode.call().is_some_and(|it| it.ty == function.ty)
            && is_last(function, call)
    };
    if calls.is_empty()
        || has_locals
        || function.ty.variadic
        || function.linkage.is_interposable()
        || !calls.iter().all(fits)
    {
        return;
    }
    let mut editor = Editor::new(module, id);
    let (head, parameters) = (editor.new_block("again"), editor.function.parameters.clone());
    let body = std::mem::take(&mut editor.function.blocks[0].instructions);
    let moved = |block| if block == Function::ENTRY { head } else { block };
    let own = editor.function.instructions.len();
    let slots: Vec<Operand> =
        parameters.iter().map(|it| editor.alloca(&it.name[1..], it.ty.clone(), 8)).collect();
    for (slot, (parameter, position)) in slots.iter().zip(parameters.iter().zip(0..)) {
        editor.store(
            Operand { ty: parameter.ty.clone(), value: Value::Argument(position) },
            slot.clone(),
        );
    }
    editor.end(Opcode::Jump(head), None);
    editor.block = head;
    let current: Vec<Operand> =
        slots.iter().zip(parameters).map(|(slot, it)| editor.load(it.ty, slot.clone())).collect();
    editor.function.blocks[head.index()].instructions.extend(body);
    for instruction in &mut editor.function.instructions[..own] {
        instruction.block = moved(instruction.block);
        map_blocks(&mut instruction.opcode, moved);
        for operand in &mut instruction.operands {
            if let Value::Argument(position) = operand.value {
                *operand = current[position as usize].clone();
            }
        }
    }
    for call in calls {
        let site = editor.get(call).clone();
        (editor.block, editor.line) = (site.block, site.line);
        let own = &mut editor.function.blocks[site.block.index()].instructions;
        own.truncate(own.iter().position(|&it| it == call).unwrap_or(0));
        for (argument, slot) in site.arguments().iter().zip(&slots) {
            editor.store(argument.clone(), slot.clone());
        }
        editor.end(Opcode::Jump(head), None);
    }
    editor.finish();
    promote(module, id);
}

/// Whether nothing follows the call but the return of its result.
fn is_last(function: &Function, call: InstructionId) -> bool {
    let (mut block, mut result) = (function.instruction(call).block, value(function, call));
    let (mut from, mut skipped) = (
        block,
        function.block(block).instructions.iter().take_while(|&&it| it != call).count() + 1,
    );
    for _ in 0..function.blocks.len() {
        for &id in &function.block(block).instructions[std::mem::take(&mut skipped)..] {
            let next = function.instruction(id);
            match &next.opcode {
                Opcode::Ret => return next.operands.iter().all(|it| *it == result),
                &Opcode::Jump(target) => (from, block) = (block, target),
                Opcode::Phi { incoming }
                    if incoming.iter().zip(&next.operands).any(|edge| edge == (&from, &result)) =>
                {
                    result = value(function, id);
                }
                Opcode::Phi { .. } => {}
                _ if tag(next, ASSIGNS).is_some() => {}
                _ => return false,
            }
        }
    }
    false
}

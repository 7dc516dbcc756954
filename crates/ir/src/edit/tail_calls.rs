//! Turns a recursion into a loop, where the result of each call is returned at once.

use crate::*;

use super::tidy::map_blocks;
use super::{ASSIGNS, Editor, has_plain_control_flow, placed, tag, value};

fn own_calls(function: &Function, id: FunctionId) -> Vec<InstructionId> {
    let mut calls = placed(function);
    calls.retain(|&call| function.instruction(call).called_function() == Some(id));
    calls
}

/// Whether the function calls itself, and [`make_loop`] can do away with that.
pub fn only_calls_itself_last(module: &Module, id: FunctionId) -> bool {
    let function = module.function(id);
    let calls = own_calls(function, id);
    if calls.is_empty()
        || function.ty.variadic
        || function.is_interposable()
        || !has_plain_control_flow(function)
    {
        return false;
    }
    // Any other local of one call may be in use during the next, or stay dead in it.
    let slots = Slots::new(function, &module.data_layout, &Cfg::new(function));
    let is_in_memory = |id| {
        matches!(function.instruction(id).opcode, Opcode::Alloca { .. })
            && (slots.type_of(id).is_none()
                || (has_marker(function, &slots, id, SlotUse::End)
                    && !has_marker(function, &slots, id, SlotUse::Start)))
    };
    let fits = |&call: &InstructionId| {
        function
            .instruction(call)
            .opcode
            .call()
            .is_some_and(|it| it.ty == function.ty && it.bundles.is_empty())
            && is_last(function, &slots, call)
    };
    !placed(function).into_iter().any(is_in_memory)
        && function.attributes.parameters.iter().all(|it| it.byval.is_none())
        && calls.iter().all(fits)
}

/// The result refines the function: it lacks what the calls promised, and a variable that was unset is zero.
pub fn make_loop(module: &mut Module, id: FunctionId) {
    let calls = own_calls(module.function(id), id);
    let unmarked = variables_without_markers(module, id);
    let mut editor = Editor::new(module, id);
    let (head, parameters) = (editor.new_block("again"), editor.function.parameters.clone());
    let entry = std::mem::take(&mut editor.function.blocks[0].instructions);
    let (locals, body): (Vec<_>, Vec<_>) =
        entry.into_iter().partition(|&id| matches!(editor.get(id).opcode, Opcode::Alloca { .. }));
    editor.function.blocks[0].instructions = locals;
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
        // Each call has alias scopes of its own, which the iterations of a loop would share.
        let metadata = std::sync::Arc::make_mut(&mut instruction.metadata);
        (metadata.alias_scopes, metadata.noalias_scopes) = Default::default();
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
        for (variable, zero) in &unmarked {
            editor.store(zero.clone(), variable.clone());
        }
        editor.end(Opcode::Jump(head), None);
    }
    editor.finish();
}

fn has_marker(function: &Function, slots: &Slots, slot: InstructionId, kind: SlotUse) -> bool {
    placed(function)
        .into_iter()
        .any(|id| id != slot && slots.use_by(function, id) == Some((slot, kind)))
}

/// The variables that no `llvm.lifetime.start` resets, each with a zero of its type.
fn variables_without_markers(module: &Module, id: FunctionId) -> Vec<(Operand, Operand)> {
    let function = module.function(id);
    let (slots, all) =
        (Slots::new(function, &module.data_layout, &Cfg::new(function)), placed(function));

    let with_zero = |&slot: &InstructionId| {
        let ty =
            slots.type_of(slot).filter(|_| !has_marker(function, &slots, slot, SlotUse::Start))?;
        let zero = match ty {
            Type::Int(_) => Constant::Int(0u8.into()),
            Type::Float(_) => Constant::Float(0),
            Type::Ptr(_) => Constant::Null,
            _ => Constant::Zero,
        };
        Some((value(function, slot), Operand::constant(ty.clone(), zero)))
    };
    all.iter().filter_map(with_zero).collect()
}

/// Whether nothing follows the call but the return of its result.
fn is_last(function: &Function, slots: &Slots, call: InstructionId) -> bool {
    // The values and the variables that hold it.
    let (mut block, mut holders) = (function.instruction(call).block, vec![value(function, call)]);
    let (mut from, mut skipped) = (
        block,
        function.block(block).instructions.iter().take_while(|&&it| it != call).count() + 1,
    );
    for _ in 0..function.blocks.len() {
        for &id in &function.block(block).instructions[std::mem::take(&mut skipped)..] {
            let next = function.instruction(id);
            match (&next.opcode, slots.use_by(function, id)) {
                (Opcode::Ret, _) => return next.operands.iter().all(|it| holders.contains(it)),
                (&Opcode::Jump(target), _) => (from, block) = (block, target),
                (Opcode::Phi { incoming }, _) => {
                    let mut edges = incoming.iter().zip(&next.operands);
                    let takes_it = edges.any(|edge| *edge.0 == from && holders.contains(edge.1));
                    holders.retain(|it| *it != value(function, id));
                    holders.extend(takes_it.then(|| value(function, id)));
                }
                (_, Some((slot, kind))) => {
                    let (changed, given) = match kind {
                        SlotUse::Load => (id, next.operands.first()),
                        SlotUse::Store => (slot, next.operands.first()),
                        SlotUse::Start | SlotUse::End => (slot, None),
                    };
                    let takes_it = given.is_some_and(|it| holders.contains(it));
                    holders.retain(|it| *it != value(function, changed));
                    holders.extend(takes_it.then(|| value(function, changed)));
                }
                _ if tag(next, ASSIGNS).is_some() => {}
                _ => return false,
            }
        }
    }
    false
}

//! Turns clang's stack slots into values, and its lines into C's.

use std::sync::Arc;

use lockstep_ir::*;

use super::editable_functions;
use crate::edit::{Editor, VARIABLE, add_tag, definition, id_of, int, promote, tag, users};
use crate::types::first_line;

/// Replaces each call of one of llrêve's marks by its value.
pub fn erase_marks(module: &mut Module) {
    let marks = ["__mark", "__splitmark"].map(|name| module.find_function(name));
    let inline_call = module.find_function("__inlineCall");
    for instruction in module.functions.iter_mut().flat_map(|function| &mut function.instructions) {
        let callee = instruction.called_function();
        let value = match instruction.arguments() {
            _ if callee.is_none() => continue,
            _ if marks.contains(&callee) => {
                int(&Type::Int(instruction.ty.int_width().unwrap_or(1)), -1)
            }
            [value] if callee == inline_call && value.ty == instruction.ty => value.clone(),
            _ => continue,
        };
        (instruction.opcode, instruction.ty) = (Opcode::Cast(CastOp::BitCast), value.ty.clone());
        instruction.operands = vec![value];
    }
}

pub(super) fn make_values(module: &mut Module) {
    erase_marks(module);
    for id in editable_functions(module) {
        take_c_lines(module, id);
        name_variables(module, id);
        super::lifetimes::mark(module, id);
        super::undefined::check_assigned_constants(module, id);
        promote(module, id);
        require_initialised_memory(&mut module.functions[id.index()]);
        if crate::edit::only_calls_itself_last(module, id) {
            crate::edit::make_loop(module, id);
            promote(module, id);
        }
    }
}

fn take_c_lines(module: &mut Module, id: FunctionId) {
    let function = module.function(id);
    if function.attachments.is_empty() {
        return;
    }
    let first = first_line(module, function);
    let lines: Vec<_> = function.instructions.iter().map(|it| module.debug_line(it)).collect();
    let (function, mut latest) = (&mut module.functions[id.index()], first);
    function.line = first;
    for (instruction, line) in function.instructions.iter_mut().zip(lines) {
        latest = line.unwrap_or(latest);
        instruction.line = latest;
    }
    for block in &mut function.blocks {
        block.line =
            function.instructions[block.instructions[block.instructions.len() - 1].index()].line;
    }
}

/// A variable loses its value each time that its declaration is reached, and must have one when it is read.
fn name_variables(module: &mut Module, id: FunctionId) {
    let function = module.function(id);
    let slots = Slots::new(function, &module.data_layout, &Cfg::new(function));
    let users = users(function);
    let mut editor = Editor::new(module, id);
    let mut declarations = rustc_hash::FxHashMap::<_, Vec<Operand>>::default();
    for record in std::mem::take(&mut editor.function.debug_records) {
        let (Some(address), Some(&Metadata::Node(variable))) =
            (record.operand(), record.arguments.get(1))
        else {
            continue;
        };
        let Some(slot) = id_of(address).filter(|_| record.kind == DebugRecordKind::Declare) else {
            continue;
        };
        add_tag(editor.get_mut(slot), VARIABLE, variable);
        let variable = editor.module.node(variable);
        if variable.field("arg").is_none() && variable.field("flags").is_none() {
            declarations.entry(record.before).or_default().push(address.clone());
        }
    }
    editor.rewrite(|editor, id| {
        for address in declarations.remove(&id).unwrap_or_default() {
            if let Some((slot, ty)) = id_of(&address).and_then(|it| Some((it, slots.type_of(it)?))) {
                editor.store(crate::edit::blank(editor.get(slot), ty), address);
            }
        }
        let instruction = editor.get(id);
        // `(void)x` reads nothing.
let reads_variable = matches!(instruction.opcode, Opcode::Load(_)) && !users[id.index()].is_empty() && id_of(&instruction.operands[0]).is_some_and(|slot| {
                let is_scalar = |ty: &Type| matches!(&editor.get(slot).opcode, Opcode::Alloca { allocated, .. } if allocated == ty);
                slots.type_of(slot).is_some_and(is_scalar) && tag(editor.get(slot), VARIABLE).is_some()
            });
        if reads_variable {
            Arc::make_mut(&mut editor.get_mut(id).metadata).noundef = true;
        }
        editor.keep(id);
    });
    editor.finish();
}

/// The loads that may see padding are left alone: those of bit-fields, of a struct as an integer, and of a byte that is
/// only copied.
fn require_initialised_memory(function: &mut Function) {
    let users = users(function);
    let is_value = |index: usize| {
        let load = &function.instructions[index];
        let only_moves = |&(user, position): &(InstructionId, usize)| {
            let user = function.instruction(user);
            match &user.opcode {
                Opcode::Ret => !function.attributes.result.noundef && is_of_record(function, load),
                Opcode::Call(call) => {
                    call.attributes.parameters.get(position).is_some_and(|it| !it.noundef)
                }
                Opcode::Store(_) => position == 0 && load.ty == Type::Int(8),
                _ => false,
            }
        };
        matches!(load.opcode, Opcode::Load(_))
            && !load.ty.is_aggregate()
            && !load.name.starts_with("%bf.load")
            && !users[index].iter().all(only_moves)
    };
    for index in (0..users.len()).filter(|&index| is_value(index)).collect::<Vec<_>>() {
        Arc::make_mut(&mut function.instructions[index].metadata).noundef = true;
    }
}

/// Whether it reads the slot in which clang builds a function's result.
fn is_of_record(function: &Function, load: &Instruction) -> bool {
    definition(function, &load.operands[0]).is_some_and(|address| {
        address.name.starts_with("%retval") || address.name.starts_with("%coerce")
    })
}

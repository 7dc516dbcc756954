//! Puts a callee's body in the place of a call.

use crate::*;

use super::tidy::map_blocks;
use super::{Editor, id_of, placed};

/// The call must have the callee's parameters. What the callee has on no line gets the line of the call.
pub fn inline(editor: &mut Editor, call: InstructionId, callee: &Function) {
    let (site, block) = (editor.get(call).clone(), editor.get(call).block);
    let own = &mut editor.function.blocks[block.index()].instructions;
    let position = own.iter().position(|&id| id == call).expect("a call stands in its block");
    let rest = own.split_off(position).split_off(1);
    (editor.block, editor.line) = (block, site.line);
    let (mut arguments, mut locals) = (site.arguments().to_vec(), Vec::new());
    let mut copies = Vec::new();
    for (position, attributes) in callee.attributes.parameters.iter().enumerate() {
        let Some(ty) = &attributes.byval else { continue };
        let name = callee.parameters[position].name.trim_matches(['%', '"']);
        let align = editor.module.data_layout.abi_align(ty).max(attributes.align.unwrap_or(1));
        let copy = editor.alloca(name, ty.clone(), align);
        editor.function.blocks[block.index()].instructions.pop();
        let size = editor.module.data_layout.alloc_size(ty).unwrap_or(0);
        copies.push((
            copy.clone(),
            std::mem::replace(&mut arguments[position], copy.clone()),
            size,
        ));
        locals.push(copy);
    }

    let (first_id, first_block) =
        (editor.function.instructions.len(), editor.function.blocks.len());
    let new_id = |id: InstructionId| InstructionId::new(first_id + id.index());
    let new_block = |id: BlockId| BlockId::new(first_block + id.index());
    let after = BlockId::new(first_block + callee.blocks.len());
    let line = |own: u32| if own == 0 { site.line } else { own };
    let (mut incoming, mut results) = (Vec::new(), Vec::new());
    for original in &callee.instructions {
        let mut copy = Instruction {
            block: new_block(original.block),
            line: line(original.line),
            ..original.clone()
        };
        map_blocks(&mut copy.opcode, new_block);
        for operand in &mut copy.operands {
            match operand.value {
                Value::Argument(position) => *operand = arguments[position as usize].clone(),
                Value::Instruction(id) => operand.value = Value::Instruction(new_id(id)),
                _ => {}
            }
        }
        if copy.opcode == Opcode::Ret {
            copy.opcode = Opcode::Jump(after);
            incoming.push(copy.block);
            results.append(&mut copy.operands);
        }
        editor.function.instructions.push(copy);
    }
    let is_fixed_local = |id: InstructionId| {
        let it = callee.instruction(id);
        matches!(it.opcode, Opcode::Alloca { .. })
            && it.block == Function::ENTRY
            && it.operands[0].as_u64().is_some()
    };
    for original in &callee.blocks {
        let kept = original.instructions.iter().copied().filter(|&id| !is_fixed_local(id));
        let (instructions, line) = (kept.map(new_id).collect(), line(original.line));
        editor.function.blocks.push(Block { name: original.name.clone(), instructions, line });
    }
    let fixed = placed(callee).into_iter().filter(|&id| is_fixed_local(id));
    locals.extend(fixed.map(|id| super::value(&editor.function, new_id(id))));

    for local in &locals {
        editor.call_named("llvm.lifetime.start.p0", Type::Void, vec![local.clone()]);
    }
    copies.into_iter().for_each(|(to, from, size)| editor.copy_bytes(to, from, size));
    editor.end(Opcode::Jump(new_block(Function::ENTRY)), None);
    editor.function.blocks[0].instructions.splice(..0, locals.iter().filter_map(id_of));

    editor.block = editor.new_block("returned");
    if site.ty != Type::Void {
        let result = match &results[..] {
            [] => Operand::constant(site.ty.clone(), Constant::Poison),
            [only] => only.clone(),
            _ => editor.emit(Opcode::Phi { incoming }, site.ty.clone(), results),
        };
        editor.replace(call, result);
    }
    for local in locals {
        editor.call_named("llvm.lifetime.end.p0", Type::Void, vec![local]);
    }
    for id in rest {
        editor.get_mut(id).block = after;
        editor.keep(id);
    }
    for next in editor.function.terminator(after).opcode.successors() {
        for id in editor.function.block(next).instructions.clone() {
            if let opcode @ Opcode::Phi { .. } = &mut editor.get_mut(id).opcode {
                map_blocks(opcode, |from| if from == block { after } else { from });
            }
        }
    }
}

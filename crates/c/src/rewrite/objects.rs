//! What the source's use of a pointer shows about the object behind it.

use lockstep_ir::*;

use super::undefined::{origins, steps_to, steps_to_access};
use crate::Subject;
use crate::edit::{Editor, int};
use crate::types::{CType, Shape};

pub(super) struct Objects {
    packed: Vec<Type>,
}

impl Objects {
    pub fn of(module: &Module) -> Self {
        Objects { packed: packed_structs(module) }
    }

    /// Assumes what the instruction shows. `declared` is its function as clang made it.
    pub fn assume_at(&self, editor: &mut Editor, id: InstructionId, declared: Subject) {
        let steps = [
            steps_to_access(&editor.function, editor.get(id)),
            steps_to_blocks(editor, editor.get(id)),
        ];
        steps.concat().into_iter().for_each(|step| assume_whole_struct(editor, step, &self.packed));
        assume_struct_of_bit_field(editor, id, declared);
        if self.packed.is_empty() {
            assume_aligned_parameters(editor, id, declared);
        }
    }
}

/// Whether it fills, copies or compares blocks of memory.
fn is_bulk(editor: &Editor, call: &Instruction) -> bool {
    let callee = call.called_function().map(|id| editor.module.function(id));
    callee.filter(|it| it.is_declaration()).is_some_and(|it| {
        let name =
            it.name.strip_prefix("llvm.").and_then(|it| it.split('.').next()).unwrap_or(&it.name);
        matches!(name, "memcmp" | "memcpy" | "memmove" | "memset")
    })
}

fn steps_to_blocks(editor: &Editor, call: &Instruction) -> Vec<InstructionId> {
    let pointers = if is_bulk(editor, call) { call.arguments() } else { &[] };
    pointers.iter().flat_map(|it| steps_to(&editor.function, it)).collect()
}

/// The structs of which a member is accessed with less than its alignment. Their IR types need not show that.
fn packed_structs(module: &Module) -> Vec<Type> {
    let mut found = Vec::new();
    for (function, access) in module
        .functions
        .iter()
        .flat_map(|it| it.instructions.iter().map(move |access| (it, access)))
    {
        let (align, ty) = match &access.opcode {
            Opcode::Load(how) => (how.align, &access.ty),
            Opcode::Store(how) => (how.align, &access.operands[0].ty),
            _ => continue,
        };
        if align < module.data_layout.abi_align(ty) {
            for step in steps_to_access(function, access) {
                if let Opcode::GetElementPtr { source } = &function.instruction(step).opcode
                    && !found.contains(source)
                {
                    found.push(source.clone());
                }
            }
        }
    }
    found
}

/// What a pointer is declared to point to, if it is a parameter.
fn pointee<'m>(editor: &Editor, pointer: &Operand, declared: Subject<'m>) -> Option<CType<'m>> {
    let lockstep_ir::Value::Argument(position) = pointer.value else { return None };
    let name = editor.function.parameters[position as usize].name.trim_start_matches('%');
    let function = declared.module.function(declared.function);
    match crate::types::parameter(declared.module, function, name)?.ty().shape() {
        Shape::Pointer(to) => Some(to),
        _ => None,
    }
}

/// Clang takes no step to a bit-field at the start of a struct, so only the parameter's type shows the whole.
fn assume_struct_of_bit_field(editor: &mut Editor, id: InstructionId, declared: Subject) {
    let load = editor.get(id);
    if !load.name.starts_with("%bf.load") || !matches!(load.opcode, Opcode::Load(_)) {
        return;
    }
    let pointer = load.operands[0].clone();
    let fits = |whole: &CType| {
        let members = whole.members();
        matches!(whole.shape(), Shape::Struct)
            && members.first().is_some_and(|first| first.is_bit_field())
            && members.last().is_some_and(|last| !matches!(last.ty.shape(), Shape::Array(_, 0 | 1)))
    };
    if let Some(whole) = pointee(editor, &pointer, declared).filter(fits) {
        editor.assume_that("dereferenceable", vec![pointer, int(&Type::Int(64), whole.bits() / 8)]);
    }
}

/// To fill, copy or compare through a parameter shows that it points to an object of its type.
fn assume_aligned_parameters(editor: &mut Editor, id: InstructionId, declared: Subject) {
    let call = editor.get(id);
    if !is_bulk(editor, call) {
        return;
    }
    let alignment = |pointer: &Operand| {
        let to = pointee(editor, pointer, declared)?;
        let leaves = to.leaves()?;
        let is_natural = leaves
            .iter()
            .all(|it| it.width.is_power_of_two() && it.offset.is_multiple_of(it.width));
        let widest = leaves
            .iter()
            .map(|it| it.width)
            .max()
            .filter(|it| is_natural && to.bits().is_multiple_of(*it))?;
        Some((pointer.clone(), (widest / 8).clamp(1, 8)))
    };
    for (pointer, align) in call.arguments().iter().filter_map(alignment).collect::<Vec<_>>() {
        editor.assume_that("align", vec![pointer, int(&Type::Int(64), align)]);
    }
}

/// `p->member` shows that there is a whole struct at `p`.
fn assume_whole_struct(editor: &mut Editor, id: InstructionId, packed: &[Type]) {
    let member = editor.get(id);
    let Opcode::GetElementPtr { source: whole @ Type::Struct(body) } = &member.opcode else {
        return;
    };
    let base = member.operands[0].clone();

    // An array of one element at the end often stands for one of any length.
    let is_known = base.as_constant().is_some()
        || is_made_here(editor.module, &editor.function, &base)
        || matches!(body.fields.last(), Some(Type::Array { len: 1, .. }));
    if let Some(size) = editor.module.data_layout.alloc_size(whole)
        && !is_known
        && body.name.is_some()
        && member.operands[1].as_u64() == Some(0)
    {
        let layout = &editor.module.data_layout;
        let align = if packed.contains(whole) { 1 } else { layout.abi_align(whole) };
        // A block may end where a flexible member starts, before the struct's padding.
        let flexible = body.fields.iter().position(|it| matches!(it, Type::Array { len: 0, .. }));
        let size = flexible.and_then(|at| layout.member_offset(whole, at as u64)).unwrap_or(size);
        editor.assume_that("dereferenceable", vec![base.clone(), int(&Type::Int(64), size)]);
        // A member of a packed struct may lie anywhere.
        let is_member = |&id: &InstructionId| {
            matches!(editor.get(id).opcode, Opcode::GetElementPtr { source: Type::Struct(_) })
        };
        if !origins(&editor.function, &base).iter().any(is_member) {
            editor.assume_that("align", vec![base, int(&Type::Int(64), align)]);
        }
    }
}

/// Whether the pointer may be into a block that the function allocates.
pub(super) fn is_made_here(module: &Module, function: &Function, pointer: &Operand) -> bool {
    origins(function, pointer).into_iter().map(|id| function.instruction(id)).any(|maker| {
        matches!(maker.opcode, Opcode::Alloca { .. })
            || module.library_function(function, maker).is_some()
    })
}

/// Takes back [`assume_whole_struct`] where inlining has shown the block, which may be smaller.
pub(super) fn forget_sizes_of_own_blocks(module: &mut Module, id: FunctionId) {
    let function = module.function(id);
    let is_about_own = |instruction: &Instruction| {
        let mut bundles = instruction.opcode.call().into_iter().flat_map(|it| &it.bundles);
        bundles.any(|it| {
            matches!(&*it.tag, "dereferenceable" | "align")
                && is_made_here(module, function, &instruction.operands[it.operands.start])
        })
    };
    let dropped: Vec<bool> = function.instructions.iter().map(is_about_own).collect();
    for block in &mut module.functions[id.index()].blocks {
        block.instructions.retain(|id| !dropped[id.index()]);
    }
}

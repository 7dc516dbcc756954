//! The target may not end with more blocks allocated than the source.

use lockstep_ir::*;

use super::{Input, SOURCE, TARGET, declared_callee};
use crate::edit::{Editor, int, null, placed, promote};

const COUNT: Type = Type::Int(32);

/// The global in which a function says whether it has left too many blocks.
pub(crate) const FLAG: &str = ".leaks";

/// Gives both functions a last parameter, if the target allocates. The target sets the flag if its count exceeds that, and
/// the source allows it to only if its own does.
pub(super) fn compare(modules: &mut [Module; 2], functions: [FunctionId; 2]) -> Option<Input> {
    let allocates = |call: &Instruction| {
        matches!(
            declared_callee(&modules[TARGET], call).as_deref(),
            Some("malloc" | "calloc" | "realloc" | "aligned_alloc")
        )
    };
    let line = modules[TARGET]
        .function(functions[TARGET])
        .instructions
        .iter()
        .find(|it| allocates(it))?
        .line;
    let are_reordered = are_reordered(modules, functions);
    for (side, module) in modules.iter_mut().enumerate() {
        let mut own = parse(&format!("@{FLAG} = global i8 0")).expect("this is valid IR");
        let flag = module.add_global(own.globals.remove(0));
        let mut editor = Editor::new(module, functions[side]);
        let limit = editor.add_parameter("blocks", COUNT);
        let mut count = None;
        editor.rewrite(|editor, id| {
            let count = count.get_or_insert_with(|| {
                let count = editor.alloca("blocks", COUNT, 4);
                editor.store(int(&COUNT, 0), count.clone());
                count
            });
            if editor.get(id).opcode == Opcode::Ret {
                editor.line = if side == TARGET { line } else { editor.line };
                let left = editor.load(COUNT, count.clone());
                let exceeds = editor.compare(IntPredicate::Sgt, left, limit.clone());
                let yes = if side == SOURCE {
                    Operand::constant(Type::Int(8), Constant::Poison)
                } else {
                    int(&Type::Int(8), 1)
                };
                let value = editor.select(exceeds, yes, int(&Type::Int(8), 0));
                editor.store(value, Operand::constant(Type::PTR, Constant::Global(flag)));
            }
            let result = editor.keep(id);
            if result.ty == Type::PTR
                && editor.module.library_function(&editor.function, editor.get(id)).is_some()
            {
                // The engine pairs blocks by name before it does by order, and clang's names say nothing.
                let size = fixed_size(editor.module, editor.get(id)).filter(|_| are_reordered);
                editor.get_mut(id).name = format!("%allocation#{}", size.unwrap_or(0)).into();
            }
            if let Some(change) = change(editor, id, result) {
                let before = editor.load(COUNT, count.clone());
                let after = editor.binary(BinaryOp::Add, before, change);
                editor.store(after, count.clone());
            }
        });
        editor.finish();
        promote(module, functions[side]);
    }
    Some(Input::hidden(COUNT))
}

/// Whether the two sides ask for the same sizes in another order.
pub(super) fn are_reordered(modules: &[Module; 2], functions: [FunctionId; 2]) -> bool {
    let mut sizes = [SOURCE, TARGET].map(|side| {
        let function = modules[side].function(functions[side]);
        let calls = placed(function).into_iter().map(|id| function.instruction(id));
        calls.filter_map(|it| fixed_size(&modules[side], it)).collect::<Vec<_>>()
    });
    let are_in_order = sizes[SOURCE] == sizes[TARGET];
    sizes.iter_mut().for_each(|it| it.sort_unstable());
    !are_in_order && sizes[SOURCE] == sizes[TARGET]
}

fn fixed_size(module: &Module, call: &Instruction) -> Option<u64> {
    declared_callee(module, call).filter(|name| &**name == "malloc")?;
    call.arguments().first()?.as_u64()
}

/// How many more blocks there are after a call.
fn change(editor: &mut Editor, id: InstructionId, result: Operand) -> Option<Operand> {
    let function = editor.module.library_function(&editor.function, editor.get(id))?;
    let first = editor.get(id).operands[0].clone();
    let mut count = |pointer: Operand| {
        let is_block = editor.compare(IntPredicate::Ne, pointer, null());
        editor.resize(is_block, 32, false)
    };
    Some(match function {
        LibraryFunction::Malloc | LibraryFunction::Calloc | LibraryFunction::AlignedAlloc => {
            count(result)
        }
        LibraryFunction::Free => {
            let freed = count(first);
            editor.binary(BinaryOp::Sub, int(&COUNT, 0), freed)
        }
        LibraryFunction::Realloc => {
            let (new, old) = (count(result), count(first));
            let replaced = editor.binary(BinaryOp::And, new.clone(), old);
            editor.binary(BinaryOp::Sub, new, replaced)
        }
        _ => return None,
    })
}

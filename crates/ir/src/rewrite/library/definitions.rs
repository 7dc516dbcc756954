//! Puts the definitions in `definitions.ll` in the place of calls.

use crate::edit::{self, Editor};
use crate::{Constant, InstructionId, Linkage, Metadata, Module, Value};

/// The definitions for this module's `size_t` and `wchar_t`.
pub(super) fn parse(module: &Module) -> Option<Module> {
    let size = module.data_layout.index_bits(0);
    let flags = module.named_metadata.iter().filter(|it| it.0.ends_with("llvm.module.flags"));
    let wide = flags.flat_map(|it| &it.1).find_map(|&id| {
        match (module.node(id).get(1)?, module.node(id).get(2)?) {
            (Metadata::String(key), Metadata::Value(bytes)) if **key == *b"wchar_size" => {
                bytes.as_u64().filter(|it| *it <= 4)
            }
            _ => None,
        }
    });
    let text = include_str!("definitions.ll").replace("SIZE", &format!("i{size}"));
    let text = match wide {
        Some(bytes) => text.replace("WIDE", &format!("i{}", 8 * bytes)),
        None => text.replace("@wcslen", "@unused").replace("WIDE", "i8"),
    };
    let mut library = crate::parse(&text).ok()?;
    // Each calls only those before it.
    for id in library.definitions().map(|it| it.0).collect::<Vec<_>>() {
        let mut editor = Editor::new(&mut library, id);
        for call in edit::placed(&editor.function) {
            let callee = editor.get(call).called_function().map(|id| editor.module.function(id));
            if let Some(callee) = callee.filter(|it| !it.is_declaration()).cloned() {
                edit::inline(&mut editor, call, &callee);
            }
        }
        editor.finish();
    }
    Some(library)
}

/// Does nothing unless the library defines a function of this name and the call's type.
pub(super) fn inline(
    editor: &mut Editor,
    library: &Module,
    call: InstructionId,
    name: &str,
) -> Option<()> {
    let mut body = library.function(library.find_function(name)?).clone();
    if body.is_declaration() || body.ty != editor.get(call).opcode.call()?.ty {
        return None;
    }
    // With no lines of its own, it gets that of the call.
    body.blocks.iter_mut().for_each(|it| it.line = 0);
    for instruction in &mut body.instructions {
        instruction.line = 0;
        for operand in &mut instruction.operands {
            if let Value::Constant(Constant::Function(id)) = &mut operand.value {
                let wanted = library.function(*id);
                *id = edit::declare(editor.module, &wanted.name, (*wanted.ty).clone());
                let found = editor.module.function(*id);
                if found.ty != wanted.ty
                    || !found.is_declaration()
                    || found.linkage != Linkage::External
                    || found.convention.is_some()
                {
                    return None;
                }
            }
        }
    }
    edit::inline(editor, call, &body);
    Some(())
}

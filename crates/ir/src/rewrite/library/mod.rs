//! Spells out the calls of the C library that the target has got rid of.
//!
//! The new source refines the old, and the old target the new. So a proof about the new pair counts, and nothing else does.

mod definitions;
mod text;

use lockstep_model::Side;

use crate::edit::{self, Editor};
use crate::{FunctionId, InstructionId, Module, Opcode, Type};

/// The functions that `definitions.ll` or `text.rs` can spell out.
const KNOWN: &str = "atoi atol atoll bcopy bzero fprintf fputc fputs fread fwrite memccpy mempcpy memrchr printf putc putchar puts \
    snprintf sprintf strcspn strlcpy strpbrk strrchr strspn strstr strtol strtoll wcslen";

/// The function's plain calls of those, each with its callee's name.
fn known_calls((module, id): (&Module, FunctionId)) -> impl Iterator<Item = (InstructionId, &str)> {
    let function = module.function(id);
    function.instructions.iter().enumerate().filter_map(move |(at, instruction)| {
        let (Opcode::Call(call), name) =
            (&instruction.opcode, module.library_name(function, instruction)?)
        else {
            return None;
        };
        let size = Type::Int(module.data_layout.index_bits(0));
        let is_of_c = |ty: &Type| matches!(ty, Type::Ptr(0) | Type::Int(32 | 64) | Type::Void);
        let has_its_type = is_of_c(&instruction.ty)
            && call.ty.parameters.iter().all(is_of_c)
            && call.ty.variadic == name.ends_with("printf")
            && (!matches!(name, "fread" | "fwrite")
                || call.ty.parameters.iter().skip(1).take(2).all(|it| *it == size));
        let is_plain = has_its_type
            && call.bundles.is_empty()
            && call.convention.is_none()
            && module.function(instruction.called_function()?).convention.is_none()
            && call.tail != Some(crate::TailKind::MustTail);
        (is_plain && KNOWN.split(' ').any(|it| it == name))
            .then_some((InstructionId::new(at), name))
    })
}

/// The functions that can be spelt out, and that the source calls more often than the target.
pub fn dropped_library_calls<'m>(
    source: (&'m Module, FunctionId),
    target: (&Module, FunctionId),
) -> Vec<&'m str> {
    let count = |side, name| known_calls(side).filter(|it| it.1 == name).count();
    let mut names = Vec::new();
    for (_, name) in known_calls(source) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names.retain(|&name| count(source, name) > count(target, name));
    names
}

/// The source's module and the target's, if the target has dropped such a call. Functions keep their ids.
pub fn with_library_spelt_out(
    source: (&Module, FunctionId),
    target: (&Module, FunctionId),
) -> Option<[Module; 2]> {
    let dropped = dropped_library_calls(source, target);
    let is_plain =
        |(module, id): (&Module, FunctionId)| edit::has_plain_control_flow(module.function(id));
    // The definitions call this where they give up, so the module must not say what it does.
    let has_placeholder = source.0.find_function("llvm.not.spelt.out").is_some();
    if dropped.is_empty() || has_placeholder || !is_plain(source) || !is_plain(target) {
        return None;
    }
    let [mut old, mut new] = [source.0.clone(), target.0.clone()];
    text::unify_output(source, Side::Source, &mut old);
    text::unify_output(target, Side::Target, &mut new);
    let calls: Vec<_> = (known_calls((&old, source.1)))
        .filter_map(|(call, name)| Some((call, *dropped.iter().find(|it| **it == name)?)))
        .collect();
    let library = definitions::parse(&old)?;
    let mut editor = Editor::new(&mut old, source.1);
    for &(call, name) in &calls {
        definitions::inline(&mut editor, &library, call, name);
    }
    editor.rewrite(|editor, id| {
        let name = calls.iter().find(|it| it.0 == id).map(|it| it.1);
        if name.and_then(|name| text::write_to_memory(editor, id, name)).is_none() {
            editor.keep(id);
        }
    });
    editor.finish();
    Some([old, new])
}

//! Output in one form, so that `puts("a")` and `printf("a\n")` are the same calls.

use std::collections::BTreeSet;

use lockstep_ir::edit::output::{Output, Piece, constant_text};
use lockstep_ir::*;

use super::{SOURCE, Strings, declared_callee, reach};
use crate::edit::{Editor, declare, definition, int, users};

/// Takes the calls apart, unless both sides make them in the same ways. Says whether they differ in their ways even so.
pub(super) fn unify(modules: &mut [Module; 2], roots: [FunctionId; 2], strings: Strings) -> bool {
    let ways = |modules: &[Module; 2]| [0, 1].map(|side| spellings(&modules[side], roots[side]));
    let [ours, theirs] = ways(modules);
    if ours == theirs && strings == Strings::Called {
        return false;
    }
    for (side, (module, root)) in modules.iter_mut().zip(roots).enumerate() {
        for id in reach::bodies(module, root) {
            let mut editor = Editor::new(module, id);
            let users = users(&editor.function);
            editor.rewrite(|editor, id| {
                match read(editor, id).filter(|_| users[id.index()].is_empty()) {
                    Some(output) => {
                        // The source needs its stream even if it turns out to write nothing.
                        if let Some(stream) = output.stream.clone().filter(|_| side == SOURCE) {
                            super::library::assume_stream(editor, stream);
                        }
                        write(editor, output, strings)
                    }
                    None => _ = editor.keep(id),
                }
            });
            editor.finish();
        }
    }
    let [ours, theirs] = ways(modules);
    !ours.is_empty() && !theirs.is_empty() && ours != theirs
}

/// Whether it writes a string that is not a constant, and so shows more of a buffer than the call does.
pub(super) fn writes_strings(module: &Module, root: FunctionId) -> bool {
    let output =
        |call: &Instruction| Output::of(module, &declared_callee(module, call)?, call.arguments());
    let mut pieces = reach::instructions(module, root).filter_map(output).flat_map(|it| it.pieces);
    pieces.any(|piece| matches!(piece, Piece::String(_)))
}

/// Each function that writes text, with each constant text that it is given.
fn spellings(module: &Module, root: FunctionId) -> BTreeSet<(String, Option<Vec<u8>>)> {
    let spelling = |call: &Instruction| {
        let name = declared_callee(module, call)?;
        let text = call.arguments().iter().find_map(|it| constant_text(module, it));
        let writes = ["printf", "fprintf", "puts", "fputs", "putchar", "fputc", "putc", "fwrite"]
            .contains(&&*name);
        writes.then(|| (name.to_string(), text.map(<[u8]>::to_vec)))
    };
    reach::instructions(module, root).filter_map(spelling).collect()
}

fn read(editor: &Editor, id: InstructionId) -> Option<Output> {
    let (module, call) = (&*editor.module, editor.get(id));
    let Output { stream, pieces } =
        Output::of(module, &declared_callee(module, call)?, call.arguments())?;
    let is_standard = |stream: &Operand| {
        let stdout = module.find_global("stdout").map(Constant::Global);
        let may_change_it = |it: &Instruction| {
            !matches!(it.opcode, Opcode::Load(_))
                && it.operands.iter().any(|it| it.as_constant() == stdout.as_ref())
        };
        let is_fixed =
            || !module.functions.iter().flat_map(|it| &it.instructions).any(may_change_it);
        definition(&editor.function, stream).is_some_and(|load| {
            matches!(load.opcode, Opcode::Load(_))
                && stdout.is_some()
                && load.operands[0].as_constant() == stdout.as_ref()
                && is_fixed()
        })
    };
    // A call that writes nothing still needs its stream.
    (!pieces.is_empty() || stream.as_ref().is_none_or(is_standard))
        .then(|| Output { stream: stream.filter(|it| !is_standard(it)), pieces })
}

fn write(editor: &mut Editor, Output { stream, pieces }: Output, strings: Strings) {
    let int32 = Type::Int(32);
    for piece in pieces {
        let (conversion, argument) = match piece {
            Piece::Byte(byte) => {
                let byte = editor.binary(BinaryOp::And, byte, int(&int32, 255));
                let name = if stream.is_some() { "fputc" } else { "putchar" };
                editor.call_named(
                    name,
                    int32.clone(),
                    [byte].into_iter().chain(stream.clone()).collect(),
                );
                continue;
            }
            Piece::String(text) if strings == Strings::SpeltOut => {
                let name = if stream.is_some() { "fput.string" } else { "put.string" };
                editor.call_named(
                    name,
                    Type::Void,
                    [text].into_iter().chain(stream.clone()).collect(),
                );
                continue;
            }
            Piece::String(text) => ("%s".into(), text),
            Piece::Conversion(conversion, argument) => (conversion, argument),
        };
        let fixed: Vec<Operand> =
            stream.iter().cloned().chain([text_constant(editor.module, &conversion)]).collect();
        let ty = FunctionType {
            result: int32.clone(),
            parameters: vec![Type::PTR; fixed.len()],
            variadic: true,
        };
        let callee =
            declare(editor.module, if stream.is_some() { "fprintf" } else { "printf" }, ty);
        editor.call(callee, fixed.into_iter().chain([argument]).collect());
    }
}

fn text_constant(module: &mut Module, text: &str) -> Operand {
    let name =
        format!(".format{}", text.bytes().map(|byte| format!("{byte:02x}")).collect::<String>());
    let id = module.find_global(&name).unwrap_or_else(|| {
        let mut own =
            parse("@0 = private unnamed_addr constant i8 0, align 1").expect("this is valid IR");
        let ty = Type::array(text.len() as u64 + 1, Type::Int(8));
        let initializer =
            Operand::constant(ty.clone(), Constant::Bytes(format!("{text}\0").as_bytes().into()));
        module.add_global(Global {
            name: name.into(),
            ty,
            initializer: Some(initializer),
            ..own.globals.remove(0)
        })
    });
    Operand::constant(Type::PTR, Constant::Global(id))
}

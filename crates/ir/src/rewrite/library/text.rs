//! Calls that write text. Output becomes one event for each byte or string, whichever function was asked for it.

use std::sync::Arc;

use lockstep_model::{Promise, Side};

use crate::edit::output::{Output, Piece, formatted};
use crate::edit::{self, Editor, int};
use crate::*;

/// `module` starts as a copy of the side's.
pub(super) fn unify_output(side: (&Module, FunctionId), role: Side, module: &mut Module) {
    let calls: Vec<_> = super::known_calls(side).collect();
    let (original, users) = (side.0.function(side.1), edit::users(side.0.function(side.1)));
    let mut editor = Editor::new(module, side.1);
    editor.rewrite(|editor, id| {
        let call = original.instruction(id);
        let attributes = side.0.call_attributes(call);
        let name = calls.iter().find(|it| it.0 == id).map(|it| it.1);
        let tail = call.opcode.call().and_then(|it| it.tail).filter(|it| *it == TailKind::Tail);
        let name = name.filter(|name| keeps_contract(name, &attributes) && *call.metadata == Default::default());
        let is_empty = matches!((name, call.arguments()), (Some("fread" | "fwrite"), [_, size, count, _])
            if call.ty == size.ty && [size, count].iter().any(|it| it.as_u64() == Some(0)));
        let output = name.filter(|_| users[id.index()].is_empty()).and_then(|name| Output::of(side.0, name, call.arguments()));
        let output = output.filter(|it| !it.pieces.iter().any(|it| matches!(it, Piece::Conversion(..))));
        // A call that writes nothing still needs its stream, so only the source may lose it.
        let is_idle = is_empty || output.as_ref().is_some_and(|it| it.stream.is_some() && it.pieces.is_empty());
        if if is_idle { role == Side::Target } else { output.is_none() } {
            editor.keep(id);
            return;
        }
        for (argument, attributes) in call.arguments().iter().zip(&attributes.parameters) {
            require(editor, argument, attributes);
        }
        match output {
            Some(output) if !is_empty => write(editor, output, tail),
            _ => editor.replace(id, int(&call.ty, 0)),
        }
    });
    editor.finish();
}

/// Whether the call promises only what every function that writes text does, or what [`require`] checks.
fn keeps_contract(name: &str, attributes: &CallAttributes) -> bool {
    let stream = match name {
        "fprintf" => 0,
        "fputc" | "fputs" | "putc" => 1,
        "fread" | "fwrite" => 3,
        _ => usize::MAX,
    };
    attributes.claims().enumerate().all(|(slot, claims)| {
        let parameter = slot.checked_sub(2).map(|at| (at, &attributes.parameters[at]));
        claims.is_ok_and(|all| {
            all.iter().all(|claim| match (claim.promise, parameter) {
                (
                    Promise::NoUnwind | Promise::NoFree | Promise::Processor | Promise::NoUndef,
                    _,
                ) => true,
                (Promise::Captures | Promise::Dereferenceable, Some(_)) => true,
                (Promise::NonNull, Some((_, own))) => own.noundef || own.dereferenceable > 0,
                (Promise::Access, Some((at, own))) => {
                    own.access.read && at != stream && name != "fread"
                }
                _ => false,
            })
        })
    })
}

fn require(editor: &mut Editor, argument: &Operand, attributes: &ValueAttributes) {
    let ValueAttributes { noundef, nonnull, dereferenceable, .. } = *attributes;
    if noundef || dereferenceable > 0 {
        editor.require_defined(argument.clone());
        if let Opcode::Call(call) = &mut editor.last().opcode {
            call.attributes.parameters[0] =
                ValueAttributes { noundef, nonnull, dereferenceable, ..Default::default() }.into();
        }
    }
}

fn write(editor: &mut Editor, Output { stream, pieces }: Output, tail: Option<TailKind>) {
    let plain = ValueAttributes::default();
    let unkept = ValueAttributes { captures: Captures::NONE, noundef: true, ..plain.clone() };
    let string = ValueAttributes { dereferenceable: 1, access: ModRef::READ, ..unkept.clone() };
    for piece in pieces {
        let (kind, argument, attributes) = match piece {
            Piece::Byte(byte) => ("byte", editor.resize(byte, 8, false), &plain),
            Piece::String(text) | Piece::Conversion(_, text) => ("string", text, &string),
        };
        let name = format!("{OPAQUE}{}.{kind}", if stream.is_some() { "write" } else { "print" });
        editor.call_named(
            &name,
            Type::Void,
            [argument].into_iter().chain(stream.clone()).collect(),
        );
        if let Opcode::Call(call) = &mut editor.last().opcode {
            call.tail = tail.filter(|_| stream.is_some() || kind == "string");
            call.attributes.function =
                FunctionAttributes { nounwind: true, nofree: true, ..Default::default() }.into();
            for (own, wanted) in call.attributes.parameters.iter_mut().zip([attributes, &unkept]) {
                *own = Arc::new(wanted.clone());
            }
        }
    }
}

/// `sprintf` or `snprintf` as stores, if its text has a fixed length. Otherwise it does nothing.
pub(super) fn write_to_memory(editor: &mut Editor, id: InstructionId, name: &str) -> Option<()> {
    let call = editor.get(id).clone();
    let (start, room, format, rest) = match (name, call.arguments()) {
        ("sprintf", [start, format, rest @ ..]) => (start, u64::MAX, format, rest),
        ("snprintf", [start, room, format, rest @ ..]) => {
            (start, room.as_u64().filter(|it| *it < 1 << 31)?, format, rest)
        }
        _ => return None,
    };
    let byte = |piece| if let Piece::Byte(byte) = piece { Some(byte) } else { None };
    let bytes: Vec<Operand> =
        formatted(editor.module, format, rest)?.into_iter().map(byte).collect::<Option<_>>()?;
    if call.ty != Type::Int(32) || start.ty != Type::PTR {
        return None;
    }
    editor.replace(id, int(&call.ty, bytes.len()));
    let kept = bytes.into_iter().zip(1..room).map(|it| it.0);
    for (byte, offset) in kept.chain((room > 0).then(|| int(&call.ty, 0))).zip(0..) {
        let (byte, place) = (editor.resize(byte, 8, false), editor.advance(start.clone(), offset));
        editor.store(byte, place);
    }
    Some(())
}

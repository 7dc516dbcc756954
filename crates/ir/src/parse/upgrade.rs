//! Older forms of intrinsics, brought up to LLVM 22's.

use std::sync::Arc;

use crate::{
    Constant, DataLayout, DebugRecordKind, Function, FunctionType, Intrinsic, Metadata, Operand,
    Type, Value, ValueAttributes,
};

pub(super) type Argument = (Operand, Arc<ValueAttributes>);

pub(super) fn upgrade_arguments(
    intrinsic: Intrinsic,
    ty: &mut Arc<FunctionType>,
    arguments: &mut Vec<Argument>,
    layout: &DataLayout,
) {
    use Intrinsic::*;
    let count = arguments.len();
    let no = || (Operand::constant(Type::BOOL, Constant::Int(0u8.into())), Arc::default());
    match (intrinsic, count) {
        (LifetimeStart | LifetimeEnd, 2) if arguments[0].0.ty == Type::Int(64) => {
            _ = arguments.remove(0)
        }
        (Ctlz | Cttz, 1) => arguments.push(no()),
        (ObjectSize, 2 | 3) => arguments.resize_with(4, no),
        (Memcpy | Memmove, 5) => move_alignment(arguments, 3, &[0, 1], 1),
        (Memset, 5) => move_alignment(arguments, 3, &[0], 1),
        (MaskedLoad | MaskedGather, 4) => {
            move_alignment(arguments, 1, &[0], layout.abi_align(ty.result.scalar()))
        }
        (MaskedStore | MaskedScatter, 4) => {
            let natural = layout.abi_align(arguments[0].0.ty.scalar());
            move_alignment(arguments, 2, &[1], natural);
        }
        _ => {}
    }
    if arguments.len() != count {
        Arc::make_mut(ty).parameters =
            arguments.iter().map(|argument| argument.0.ty.clone()).collect();
    }
}

/// Turns an alignment operand into attributes of the pointers. An operand of 0 stands for `if_zero`.
fn move_alignment(
    arguments: &mut Vec<Argument>,
    position: usize,
    pointers: &[usize],
    if_zero: u64,
) {
    let Some(written) = arguments[position].0.as_u64().filter(|align| align.count_ones() <= 1)
    else {
        return;
    };
    arguments.remove(position);
    for &pointer in pointers {
        Arc::make_mut(&mut arguments[pointer].1).align =
            Some(if written == 0 { if_zero } else { written });
    }
}

/// Gives the declaration of a known intrinsic today's signature. Its attributes go, as in LLVM: the name fixes its meaning.
pub(super) fn upgrade_declaration(function: &mut Function, layout: &DataLayout) {
    let Some(intrinsic) =
        Intrinsic::from_name(&function.name).filter(|known| *known != Intrinsic::Other)
    else {
        return;
    };
    let placeholder = |ty: &Type| (Operand::constant(ty.clone(), Constant::Zero), Arc::default());
    let mut ty = function.ty.clone();
    upgrade_arguments(
        intrinsic,
        &mut ty,
        &mut function.ty.parameters.iter().map(placeholder).collect(),
        layout,
    );
    let fresh = Function::declaration(function.name.clone(), ty);
    (function.ty, function.parameters, function.attributes) =
        (fresh.ty, fresh.parameters, fresh.attributes);
}

/// The record that a call of `llvm.dbg.*` stands for.
pub(super) fn debug_call(
    callee: &str,
    arguments: &[Operand],
) -> Option<(DebugRecordKind, Vec<Metadata>)> {
    let kind = match callee.strip_prefix("llvm.dbg.")? {
        "addr" => DebugRecordKind::Declare,
        name => DebugRecordKind::from_keyword(name)?,
    };
    let metadata = |operand: &Operand| {
        if let Value::Metadata(inner) = &operand.value { Some((**inner).clone()) } else { None }
    };
    Some((kind, arguments.iter().filter_map(metadata).collect()))
}

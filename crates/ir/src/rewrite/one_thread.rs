//! Ordered atomics as they behave while no other thread runs. A difference there is a real one.

use super::builder::{Builder, V};
use crate::{Access, AtomicOp, BinaryOp, Flags, FloatOp, IntPredicate, Opcode, Type};

pub(super) fn expand<'b, 'a>(b: &'b Builder<'a>) -> V<'b, 'a> {
    let original = b.original;
    let emit = |opcode, operands: &[V<'b, 'a>], ty| b.emit(opcode, Flags::default(), operands, ty);
    // Each call is a use of its own.
    let operand = |position: usize| b.operand(original.operands[position].clone());
    let plain = |access: &Access| Access { ordering: None, sync_scope: None, ..access.clone() };
    let load =
        |access, ty: &Type| emit(Opcode::Load(plain(access)), &[operand(0)], Some(ty.clone()));
    let store = |access, value| emit(Opcode::Store(plain(access)), &[value, operand(0)], None);
    let result = match &original.opcode {
        Opcode::Load(access) => load(access, &original.ty),
        Opcode::Store(access) => {
            emit(Opcode::Store(plain(access)), &[operand(0), operand(1)], None)
        }
        Opcode::Fence { .. } => b.call("donothing", &Type::Void, &[]),
        Opcode::AtomicRmw { op, access } if !access.volatile => {
            let result = load(access, &original.ty);
            store(access, update(b, *op, load(access, &original.ty), operand(1)));
            result
        }
        // A weak one may fail for no reason.
        Opcode::CmpXchg { access, weak: false, .. } if !access.volatile => {
            let old = || load(access, &original.operands[1].ty);
            let matches = || emit(Opcode::ICmp(IntPredicate::Eq), &[old(), operand(1)], None);
            let insert = |pair, member, value| {
                emit(Opcode::InsertValue { path: vec![member] }, &[pair, value], None)
            };
            let result = insert(insert(b.poison(&original.ty), 0, old()), 1, matches());
            store(access, emit(Opcode::Select, &[matches(), operand(2), old()], None));
            result
        }
        _ => b.refuse(),
    };
    if matches!(original.opcode, Opcode::Load(_) | Opcode::Store(_)) {
        b.amend(result, |it| {
            (it.metadata, it.attachments) =
                (original.metadata.clone(), original.attachments.clone())
        });
    } else if *original.metadata != Default::default() {
        return b.refuse();
    }
    result
}

fn update<'b, 'a>(b: &'b Builder<'a>, op: AtomicOp, old: V<'b, 'a>, value: V<'b, 'a>) -> V<'b, 'a> {
    let emit = |opcode| b.emit(opcode, Flags::default(), &[old, value], None);
    let call = |name| b.call(name, &old.ty(), &[old, value]);
    match op.keyword() {
        "xchg" => value,
        "add" => emit(Opcode::Binary(BinaryOp::Add)),
        "sub" => emit(Opcode::Binary(BinaryOp::Sub)),
        "and" => emit(Opcode::Binary(BinaryOp::And)),
        "or" => emit(Opcode::Binary(BinaryOp::Or)),
        "xor" => emit(Opcode::Binary(BinaryOp::Xor)),
        "max" => call("smax"),
        "min" => call("smin"),
        "umax" => call("umax"),
        "umin" => call("umin"),
        "usub_sat" => call("usub.sat"),
        "fadd" => emit(Opcode::FloatBinary(FloatOp::FAdd)),
        "fsub" => emit(Opcode::FloatBinary(FloatOp::FSub)),
        _ => b.refuse(),
    }
}

//! Ordered atomics as they behave while no other thread runs, and inline assembly as some function that it may be.
//! A difference there is a real one.

use super::builder::{Builder, V};
use crate::{
    Access, AtomicOp, BinaryOp, Call, Flags, FloatOp, InlineAsm, Instruction, IntPredicate, Opcode,
    Type, Value,
};

impl Instruction {
    /// The inline assembly that it calls.
    pub fn assembly(&self) -> Option<&InlineAsm> {
        if let Value::InlineAsm(assembly) = &self.callee()?.value { Some(assembly) } else { None }
    }
}

pub(super) fn concerns(instruction: &Instruction) -> bool {
    super::opaque::is_ordered(instruction) || instruction.assembly().is_some()
}

pub(super) fn expand<'b, 'a>(b: &'b Builder<'a>) -> V<'b, 'a> {
    let original = b.original;
    if let (Some(call), Some(assembly)) = (original.opcode.call(), original.assembly()) {
        return assembly_as_call(b, call, assembly);
    }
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

fn assembly_as_call<'b, 'a>(b: &'b Builder<'a>, call: &Call, assembly: &InlineAsm) -> V<'b, 'a> {
    let original = b.original;
    if !call.bundles.is_empty() || matches!(original.opcode, Opcode::Invoke { .. }) {
        return b.refuse();
    }
    let [text, constraints] =
        [&assembly.text, &assembly.constraints].map(|it| String::from_utf8_lossy(it));
    let name = format!("asm {text} : {constraints}");
    let arguments: Vec<V> = original.arguments().iter().map(|it| b.operand(it.clone())).collect();
    let result = b.call_named(name.clone(), &original.ty, &arguments, |it| {
        *it = call.attributes.clone();
        std::sync::Arc::make_mut(&mut it.function).nounwind |=
            !assembly.options.iter().any(|it| it == "unwind");
    });
    b.amend(result, |it| it.metadata = original.metadata.clone());
    if let Opcode::CallBr { fallthrough, targets, .. } = &original.opcode {
        let way = b.call_named(format!("label of {name}"), &Type::Int(32), &[], |it| {
            it.function = super::opaque::pure().into();
            std::sync::Arc::make_mut(&mut it.result).noundef = true;
        });
        let cases = (1u32..).map(Into::into).zip(targets.iter().copied()).collect();
        b.emit(Opcode::Switch { default: *fallthrough, cases }, Flags::default(), &[way], None);
    }
    result
}

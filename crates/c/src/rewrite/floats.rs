//! The bits of a NaN, which LLVM leaves open and a C program may look at.

use super::{Assumption, SOURCE};
use lockstep_ir::*;

use super::reach;
use crate::edit::{Editor, definition, int};

/// A source that may give any NaN would excuse a target that depends on which. So where either side looks at the bits of a
/// float, arithmetic gives the NaN that x86-64 does.
pub(super) fn fix_nans(
    modules: &mut [Module; 2],
    roots: [FunctionId; 2],
    assumptions: &mut std::collections::BTreeSet<Assumption>,
) {
    let looks_at_bits = |it: &Instruction| match &it.opcode {
        Opcode::Cast(CastOp::BitCast) => {
            it.operands[0].ty.float_kind().is_some() && it.ty.int_width().is_some()
        }
        Opcode::Call(call) => call.intrinsic == Some(Intrinsic::CopySign),
        _ => false,
    };
    let is_seen = (0..2).any(|side| {
        let module = &modules[side];
        let is_copysign = |it: &Instruction| {
            super::declared_callee(module, it).is_some_and(|name| name.starts_with("copysign"))
        };
        reach::instructions(module, roots[side]).any(|it| looks_at_bits(it) || is_copysign(it))
    });
    let in_source = || reach::instructions(&modules[SOURCE], roots[SOURCE]);
    let chooses = |it: &Instruction| {
        it.ty.float_kind().is_some()
            && match it.opcode {
                Opcode::FloatBinary(_) => !is_seen,
                Opcode::Cast(op) => matches!(op, CastOp::FpExt | CastOp::FpTrunc),
                Opcode::Call(ref call) => {
                    !matches!(call.intrinsic, Some(Intrinsic::SsaCopy | Intrinsic::CopySign))
                }
                _ => false,
            }
    };
    let shows = |it: &Instruction| {
        let leaves = matches!(it.opcode, Opcode::Store(_))
            || it.opcode.call().is_some_and(|it| it.intrinsic.is_none());
        leaves && it.operands.iter().any(|it| it.ty.float_kind().is_some())
    };
    let is_shown =
        is_seen || (0..2).any(|side| reach::instructions(&modules[side], roots[side]).any(shows));
    assumptions.extend((is_shown && in_source().any(chooses)).then_some(Assumption::AnyNan));
    for (module, root) in modules.iter_mut().zip(roots) {
        for id in reach::bodies(module, root) {
            let mut editor = Editor::new(module, id);
            editor.rewrite(|editor, id| {
                let own = editor.get(id).clone();
                let widened = own.operands.first().and_then(|it| definition(&editor.function, it));
                match (&own.opcode, widened) {
                    (Opcode::Cast(CastOp::FpTrunc), Some(wide))
                        if wide.opcode == Opcode::Cast(CastOp::FpExt)
                            && wide.operands[0].ty == own.ty =>
                    {
                        editor.replace(id, wide.operands[0].clone());
                    }
                    (Opcode::FloatBinary(_), _)
                        if is_seen
                            && matches!(
                                own.ty,
                                Type::Float(FloatKind::Float | FloatKind::Double)
                            ) =>
                    {
                        let result = with_fixed_nan(editor, &own);
                        editor.replace(id, result);
                    }
                    _ => _ = editor.keep(id),
                }
            });
            editor.finish();
        }
    }
}

/// The first operand that is a NaN, made quiet, or else the negative one.
fn with_fixed_nan(editor: &mut Editor, operation: &Instruction) -> Operand {
    let ty = &operation.ty;
    let (width, default): (u32, u64) =
        if *ty == Type::Float(FloatKind::Float) { (32, 0xffc << 20) } else { (64, 0xfff8 << 48) };
    let is_nan = |editor: &mut Editor, value: &Operand| {
        editor.emit(Opcode::FCmp(FloatPredicate::Uno), Type::BOOL, vec![value.clone(); 2])
    };
    let mut bits = int(&Type::Int(width), default);
    for operand in operation.operands.iter().rev() {
        let own = editor.cast(CastOp::BitCast, operand.clone(), Type::Int(width));
        let quiet =
            editor.binary(BinaryOp::Or, own, int(&Type::Int(width), default & !(1 << (width - 1))));
        let is_chosen = is_nan(editor, operand);
        bits = editor.select(is_chosen, quiet, bits);
    }
    let nan = editor.cast(CastOp::BitCast, bits, ty.clone());
    let result = editor.emit(operation.opcode.clone(), ty.clone(), operation.operands.clone());
    let fails = is_nan(editor, &result);
    editor.select(fails, nan, result)
}

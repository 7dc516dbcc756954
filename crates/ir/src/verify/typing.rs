//! The types that each opcode takes and gives, for instructions and constant expressions alike.

use crate::error::{Fault, ensure};
use crate::{
    AtomicOp, AtomicOrdering, BinaryOp, CastOp, FastMath, Flags, Opcode, Operand, Span, Type,
};

/// Checks operands and flags, and gives the type of the result. `stated` is that type where the text spells it out.
pub(crate) fn result_type(
    opcode: &Opcode,
    flags: Flags,
    operands: &[Operand],
    stated: Option<Type>,
    span: Span,
) -> Result<Type, Fault> {
    let word = opcode.keyword();
    let ty = infer(opcode, operands, stated.as_ref())
        .filter(|ty| !matches!(ty, Type::Label | Type::Metadata));
    let Some(ty) = ty else {
        let given: Vec<String> =
            operands.iter().map(|operand| format!("{:#}", operand.ty)).collect();
        let result = stated.map(|ty| format!(" to {ty:#}")).unwrap_or_default();
        return Err(Fault::new(
            span,
            format!("`{word}` needs {}, but has {}{result}", needs(opcode), given.join(", ")),
        ));
    };
    if let Some(flag) = flags.keywords().find(|flag| !allowed_flags(opcode).contains(flag)) {
        return Err(Fault::new(span, format!("`{word}` cannot have the flag `{flag}`")));
    }
    let fast_math_fits = flags.fast_math == FastMath::default() || allows_fast_math(opcode, &ty);
    ensure!(fast_math_fits, span, "`{word}` of type {ty:#} cannot have fast-math flags");
    ensure!(ordering_fits(opcode), span, "`{word}` cannot have this atomic ordering");
    Ok(ty)
}

fn infer(opcode: &Opcode, operands: &[Operand], stated: Option<&Type>) -> Option<Type> {
    let when = |condition: bool, ty: &Type| condition.then(|| ty.clone());
    let is_pointer = |operand: &Operand| matches!(operand.ty, Type::Ptr(_));
    let is_integer = |operand: &Operand| matches!(operand.ty, Type::Int(_));
    let truth = |operand: &Operand| operand.ty.with_scalar(Type::BOOL);
    match (opcode, operands) {
        (Opcode::Binary(_), [a, b]) => when(a.ty == b.ty && a.ty.int_width().is_some(), &a.ty),
        (Opcode::FloatBinary(_), [a, b]) => {
            when(a.ty == b.ty && a.ty.float_kind().is_some(), &a.ty)
        }
        (Opcode::FNeg, [a]) => when(a.ty.float_kind().is_some(), &a.ty),
        (Opcode::Cast(op), [a]) => when(can_cast(*op, &a.ty, stated?), stated?),
        (Opcode::ICmp(_), [a, b]) => {
            when(a.ty == b.ty && matches!(a.ty.scalar(), Type::Int(_) | Type::Ptr(_)), &truth(a))
        }
        (Opcode::FCmp(_), [a, b]) => when(a.ty == b.ty && a.ty.float_kind().is_some(), &truth(a)),
        (Opcode::Select, [condition, a, b]) => when(
            a.ty == b.ty
                && a.ty != Type::Token
                && (condition.ty == Type::BOOL || condition.ty == truth(a)),
            &a.ty,
        ),
        (Opcode::Freeze, [a]) => when(a.ty != Type::Token, &a.ty),
        (Opcode::Phi { .. }, _) => when(*stated? != Type::Token, stated?),
        (Opcode::ExtractElement, [vector, index]) => {
            when(vector.ty.is_vector() && is_integer(index), vector.ty.scalar())
        }
        (Opcode::InsertElement, [vector, element, index]) => when(
            vector.ty.is_vector() && *vector.ty.scalar() == element.ty && is_integer(index),
            &vector.ty,
        ),
        (Opcode::ShuffleVector { mask }, [a, b]) if a.ty == b.ty => shuffled(&a.ty, mask),
        (Opcode::ExtractValue { path }, [aggregate]) => member_at(&aggregate.ty, path).cloned(),
        (Opcode::InsertValue { path }, [aggregate, member]) => {
            when(*member_at(&aggregate.ty, path)? == member.ty, &aggregate.ty)
        }
        (Opcode::Alloca { allocated, .. }, [count]) => {
            when(allocated.is_sized() && is_integer(count), stated?)
        }
        (Opcode::Load(access), [pointer]) => {
            when(is_pointer(pointer) && storable(stated?, access.ordering.is_some()), stated?)
        }
        (Opcode::Store(access), [value, pointer]) => {
            when(is_pointer(pointer) && storable(&value.ty, access.ordering.is_some()), &Type::Void)
        }
        (Opcode::GetElementPtr { source }, [base, indices @ ..]) => {
            element_pointer(source, &base.ty, indices)
        }
        (Opcode::CmpXchg { .. }, [pointer, old, new]) => {
            let fits = is_pointer(pointer)
                && old.ty == new.ty
                && (is_integer(old) || is_pointer(old))
                && storable(&old.ty, true);
            fits.then(|| Type::structure(vec![old.ty.clone(), Type::BOOL]))
        }
        (Opcode::AtomicRmw { op, .. }, [pointer, value]) => {
            let is_float = op.keyword().starts_with('f');
            let fits = *op == AtomicOp::Xchg
                || if is_float { value.ty.float_kind().is_some() } else { is_integer(value) };
            when(is_pointer(pointer) && fits && storable(&value.ty, true), &value.ty)
        }
        (Opcode::Call(call) | Opcode::Invoke { call, .. } | Opcode::CallBr { call, .. }, _) => {
            Some(call.ty.result.clone())
        }
        (Opcode::VaArg, _) => stated.cloned(),
        (Opcode::LandingPad { cleanup }, clauses) => when(*cleanup || !clauses.is_empty(), stated?),
        (Opcode::CatchPad | Opcode::CleanupPad | Opcode::CatchSwitch { .. }, _) => {
            Some(Type::Token)
        }
        (Opcode::Branch { .. }, [condition]) => when(condition.ty == Type::BOOL, &Type::Void),
        (Opcode::Switch { cases, .. }, [condition]) => {
            let distinct: rustc_hash::FxHashSet<_> = cases.iter().map(|case| &case.0).collect();
            when(is_integer(condition) && distinct.len() == cases.len(), &Type::Void)
        }
        (Opcode::IndirectBr { .. }, [address]) => when(is_pointer(address), &Type::Void),
        _ => when(opcode.is_terminator() || matches!(opcode, Opcode::Fence { .. }), &Type::Void),
    }
}

fn needs(opcode: &Opcode) -> &'static str {
    match opcode {
        Opcode::Binary(_) => "two integers of one type",
        Opcode::FloatBinary(_) | Opcode::FCmp(_) => "two floats of one type",
        Opcode::FNeg => "one float",
        Opcode::ICmp(_) => "two integers or pointers of one type",
        Opcode::Cast(CastOp::Trunc) => "an integer and a narrower integer type of the same shape",
        Opcode::Cast(CastOp::ZExt | CastOp::SExt) => {
            "an integer and a wider integer type of the same shape"
        }
        Opcode::Cast(CastOp::FpTrunc) => "a float and a narrower float type of the same shape",
        Opcode::Cast(CastOp::FpExt) => "a float and a wider float type of the same shape",
        Opcode::Cast(CastOp::BitCast) => {
            "types of one size that are no aggregates, and both or neither pointers"
        }
        Opcode::Cast(_) => "the kinds of type that its name says, of the same shape",
        Opcode::Select => "a condition of i1 and two values of one type",
        Opcode::ExtractElement => "a vector and an integer index",
        Opcode::InsertElement => "a vector, one of its elements and an integer index",
        Opcode::ShuffleVector { .. } => "two vectors of one type and a mask that stays within them",
        Opcode::ExtractValue { .. } => "an aggregate and indices within it",
        Opcode::InsertValue { .. } => {
            "an aggregate, a value and the indices of a member of that type"
        }
        Opcode::Alloca { .. } => "a type with a size and an integer count",
        Opcode::Load(_) | Opcode::Store(_) => {
            "a pointer and a type with a size, which is a power of two if it is atomic"
        }
        Opcode::GetElementPtr { .. } => {
            "a pointer and integer indices that fit its type, with i32 constants for struct fields"
        }
        Opcode::CmpXchg { .. } | Opcode::AtomicRmw { .. } => {
            "a pointer and values of a type that it can update atomically"
        }
        Opcode::LandingPad { .. } => "`cleanup` or a clause",
        Opcode::Branch { .. } => "a condition of i1",
        Opcode::Switch { .. } => "an integer and cases that all differ",
        Opcode::IndirectBr { .. } => "a pointer",
        _ => "an ordinary value",
    }
}

fn storable(ty: &Type, atomic: bool) -> bool {
    let whole = |bits: u64| bits >= 8 && bits.is_power_of_two();
    if atomic {
        ty.address_space().is_some() || primitive_bits(ty).is_some_and(|(bits, _)| whole(bits))
    } else {
        ty.is_sized()
    }
}

/// The width of an integer, a float or a vector of them, and whether it is scalable.
fn primitive_bits(ty: &Type) -> Option<(u64, bool)> {
    let lane = u64::from(ty.int_width().or(ty.float_kind().map(|kind| kind.bits()))?);
    Some(match ty {
        Type::Vector { len, .. } => (lane * u64::from(*len), false),
        Type::ScalableVector { len, .. } => (lane * u64::from(*len), true),
        _ => (lane, false),
    })
}

fn can_cast(op: CastOp, from: &Type, to: &Type) -> bool {
    let same_shape = from.with_scalar(Type::BOOL) == to.with_scalar(Type::BOOL);
    match (op, from.scalar(), to.scalar()) {
        (CastOp::BitCast, Type::Ptr(a), Type::Ptr(b)) => {
            let single = |ty: &Type| matches!(ty, Type::Ptr(_) | Type::Vector { len: 1, .. });
            a == b && (same_shape || single(from) && single(to))
        }
        (CastOp::BitCast, Type::Target(_), _) | (CastOp::BitCast, _, Type::Target(_)) => true,
        (CastOp::BitCast, ..) => {
            primitive_bits(from).is_some() && primitive_bits(from) == primitive_bits(to)
        }
        _ if !same_shape => false,
        (CastOp::Trunc, Type::Int(a), Type::Int(b)) => a > b,
        (CastOp::ZExt | CastOp::SExt, Type::Int(a), Type::Int(b)) => a < b,
        (CastOp::FpTrunc, Type::Float(a), Type::Float(b)) => a.bits() > b.bits(),
        (CastOp::FpExt, Type::Float(a), Type::Float(b)) => a.bits() < b.bits(),
        (CastOp::AddrSpaceCast, Type::Ptr(a), Type::Ptr(b)) => a != b,
        (CastOp::FpToUi | CastOp::FpToSi, Type::Float(_), Type::Int(_))
        | (CastOp::UiToFp | CastOp::SiToFp, Type::Int(_), Type::Float(_))
        | (CastOp::PtrToInt | CastOp::PtrToAddr, Type::Ptr(_), Type::Int(_))
        | (CastOp::IntToPtr, Type::Int(_), Type::Ptr(_)) => true,
        _ => false,
    }
}

fn shuffled(ty: &Type, mask: &[Option<u32>]) -> Option<Type> {
    let below = |bound: u64| mask.iter().flatten().all(|index| u64::from(*index) < bound);
    let result_len = mask.len() as u32;
    match ty.clone() {
        Type::Vector { len, element } if below(2 * u64::from(len)) => {
            Some(Type::Vector { len: result_len, element })
        }
        Type::ScalableVector { element, .. } if below(1) => {
            Some(Type::ScalableVector { len: result_len, element })
        }
        _ => None,
    }
}

fn member_at<'a>(aggregate: &'a Type, path: &[u32]) -> Option<&'a Type> {
    path.first()?;
    path.iter()
        .try_fold(aggregate, |ty, index| ty.member((*index).into()).filter(|_| ty.is_aggregate()))
}

fn element_pointer(source: &Type, base: &Type, indices: &[Operand]) -> Option<Type> {
    base.address_space().filter(|_| indices.is_empty() || source.is_sized())?;
    let (mut result, mut pointee) = (base.clone(), source);
    for (position, index) in indices.iter().enumerate() {
        let width = index.ty.int_width()?;
        if index.ty.is_vector() {
            let widened = index.ty.with_scalar(base.scalar().clone());
            result = Some(widened).filter(|widened| !result.is_vector() || result == *widened)?;
        }
        pointee = match pointee {
            _ if position == 0 => pointee,
            Type::Struct(_) if width == 32 => pointee.member(index.as_u64()?)?,
            Type::Array { element, .. }
            | Type::Vector { element, .. }
            | Type::ScalableVector { element, .. } => element,
            _ => return None,
        };
    }
    Some(result)
}

fn allowed_flags(opcode: &Opcode) -> &'static [&'static str] {
    match opcode {
        Opcode::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl)
        | Opcode::Cast(CastOp::Trunc) => &["nuw", "nsw"],
        Opcode::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::LShr | BinaryOp::AShr) => {
            &["exact"]
        }
        Opcode::Binary(BinaryOp::Or) => &["disjoint"],
        Opcode::Cast(CastOp::ZExt | CastOp::UiToFp) => &["nneg"],
        Opcode::ICmp(_) => &["samesign"],
        Opcode::GetElementPtr { .. } => &["inbounds", "nusw", "nuw"],
        _ => &[],
    }
}

fn allows_fast_math(opcode: &Opcode, result: &Type) -> bool {
    match opcode {
        Opcode::FloatBinary(_)
        | Opcode::FNeg
        | Opcode::FCmp(_)
        | Opcode::Cast(CastOp::FpTrunc | CastOp::FpExt) => true,
        Opcode::Select | Opcode::Phi { .. } | Opcode::Call(_) => holds_only_floats(result),
        _ => false,
    }
}

/// A float, a vector of floats, nested arrays of those, or a struct with fields of one such type.
pub(super) fn holds_only_floats(mut ty: &Type) -> bool {
    if let Type::Struct(body) = ty {
        return body.fields.first().is_some_and(|first| {
            first.float_kind().is_some() && body.fields.iter().all(|field| field == first)
        });
    }
    while let Type::Array { element, .. } = ty {
        ty = element;
    }
    ty.float_kind().is_some()
}

fn ordering_fits(opcode: &Opcode) -> bool {
    use AtomicOrdering::*;
    match opcode {
        Opcode::Load(access) => !matches!(access.ordering, Some(Release | AcqRel)),
        Opcode::Store(access) => !matches!(access.ordering, Some(Acquire | AcqRel)),
        Opcode::Fence { ordering, .. } => *ordering > Monotonic,
        Opcode::AtomicRmw { access, .. } => access.ordering != Some(Unordered),
        Opcode::CmpXchg { access, failure, .. } => {
            access.ordering != Some(Unordered) && matches!(failure, Monotonic | Acquire | SeqCst)
        }
        _ => true,
    }
}

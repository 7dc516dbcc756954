//! Calls of intrinsics against the signatures in their table.

use crate::error::{Fault, ensure};
use crate::{
    Call, Constant, FloatKind, Function, FunctionType, Instruction, Intrinsic, Module, Type,
};

pub(super) fn check_intrinsic_call(
    module: &Module,
    call: &Call,
    instruction: &Instruction,
) -> Result<(), Fault> {
    let (Some(intrinsic), Some(callee)) = (call.intrinsic, instruction.called_function()) else {
        return Ok(());
    };
    let (Function { name, ty, .. }, span) = (module.function(callee), instruction.span);
    ensure!(*ty == call.ty, span, "@{name} is declared as {ty:#}, but is called as {:#}", call.ty);
    let Some((result, parameters)) =
        intrinsic.signature().and_then(|signature| signature.split_once(':'))
    else {
        return Ok(());
    };
    let patterns: Vec<&str> = parameters.split_whitespace().collect();
    ensure!(fits(result, &patterns, ty), span, "@{name} cannot have the signature {ty:#}");
    let arguments = instruction.arguments();
    for (position, _) in patterns.iter().enumerate().filter(|(_, pattern)| pattern.starts_with('#'))
    {
        let is_literal = matches!(arguments[position].as_constant(), Some(Constant::Int(_)));
        ensure!(
            is_literal,
            span,
            "argument {} of @{name} must be an integer constant",
            position + 1
        );
    }
    let width = ty.result.int_width().unwrap_or(0);
    let last = arguments.last().and_then(|argument| argument.as_u64()).unwrap_or(0);
    let (holds, rule) = match intrinsic {
        Intrinsic::Bswap => (width % 16 == 0, "an even number of bytes"),
        Intrinsic::SCmp | Intrinsic::UCmp => (width >= 2, "a result of at least two bits"),
        Intrinsic::IsFpClass => (last < 1024, "a mask of ten bits"),
        Intrinsic::SMulFix | Intrinsic::SMulFixSat => {
            (last < width.into(), "a scale below its width")
        }
        Intrinsic::UMulFix | Intrinsic::UMulFixSat => {
            (last <= width.into(), "a scale of at most its width")
        }
        Intrinsic::PtrMask => {
            let index_bits =
                ty.result.address_space().map(|space| module.data_layout.index_bits(space));
            (ty.parameters[1].int_width() == index_bits, "a mask as wide as the pointer's index")
        }
        _ => (true, ""),
    };
    ensure!(holds, span, "@{name} needs {rule}");
    Ok(())
}

/// Whether an intrinsic is a known one that may have this type.
pub(crate) fn fits_signature(intrinsic: Intrinsic, ty: &FunctionType) -> bool {
    let signature = intrinsic.signature().and_then(|signature| signature.split_once(':'));
    signature.is_some_and(|(result, parameters)| {
        fits(result, &parameters.split_whitespace().collect::<Vec<_>>(), ty)
    })
}

fn fits(result: &str, parameters: &[&str], ty: &FunctionType) -> bool {
    let pairs = || parameters.iter().copied().zip(&ty.parameters).chain([(result, &ty.result)]);
    let overloaded = pairs()
        .find(|(pattern, _)| pattern.starts_with(char::is_uppercase))
        .map_or(&Type::Void, |pair| pair.1);
    !ty.variadic
        && parameters.len() == ty.parameters.len()
        && pairs().all(|(pattern, ty)| matches(pattern, ty, overloaded))
}

fn matches(pattern: &str, ty: &Type, overloaded: &Type) -> bool {
    let shaped = *ty == overloaded.with_scalar(ty.scalar().clone());
    let (same, integers, floats) =
        (ty == overloaded, ty.int_width().is_some(), ty.float_kind().is_some());
    match pattern.trim_start_matches('#') {
        "T" => same,
        "I" => same && integers,
        "F" => same && floats,
        "P" => same && ty.address_space().is_some(),
        "V" => same && ty.is_vector(),
        "VI" => same && ty.is_vector() && integers,
        "VF" => same && ty.is_vector() && floats,
        "elem" => ty == overloaded.scalar(),
        "bool" => shaped && ty.int_width() == Some(1),
        "ints" => shaped && integers,
        "ptrs" => shaped && ty.address_space().is_some(),
        "int" => matches!(ty, Type::Int(_)),
        "ptr" => matches!(ty, Type::Ptr(_)),
        "any" => *ty != Type::Metadata,
        "void" => *ty == Type::Void,
        "metadata" => *ty == Type::Metadata,
        "double" => *ty == Type::Float(FloatKind::Double),
        pair if let Some((first, second)) = pair.trim_matches(['{', '}']).split_once(',') => {
            matches!(ty, Type::Struct(body) if !body.packed && body.fields.len() == 2
                && matches(first, &body.fields[0], overloaded) && matches(second, &body.fields[1], overloaded))
        }
        integer => matches!(ty, Type::Int(bits) if integer[1..].parse() == Ok(*bits)),
    }
}

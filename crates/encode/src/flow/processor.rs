//! When the processor that a function is compiled for decides how its values are passed.

use lockstep_ir::{Function, FunctionType, Type};
use lockstep_model::{Claim, Promise};

use crate::settings::Program;

/// Features that take registers away from the calling convention.
const NARROWING: [&str; 7] = ["soft", "-sse", "-x87", "-fp", "-neon", "+e,", "+e\""];

pub(super) fn named(function: &Function) -> Vec<Claim> {
    let claims = function.attributes.function.claims().unwrap_or_default().into_iter();
    claims.filter(|it| it.promise == Promise::Processor).collect()
}

/// Whether the function and its calls pass their values alike on the processors that the two sides name.
pub(super) fn passes_alike(source: Program, target: Program) -> bool {
    let mut written =
        [source, target].into_iter().flat_map(|it| &it.function().attributes.function.other);
    let is_narrowed = written.any(|it| {
        it.starts_with("\"target-features\"") && NARROWING.iter().any(|word| it.contains(word))
    });
    let triple = target.module.triple.as_deref().unwrap_or("x86_64");
    // These have floats and short vectors in their base ABI.
    let has_vectors = ["x86_64", "aarch64", "arm64"].iter().any(|it| triple.starts_with(it));
    let is_fixed = |ty: &Type| match ty {
        Type::Void | Type::Int(_) | Type::Ptr(_) => true,
        Type::Float(_) => has_vectors,
        Type::Vector { element, .. } => {
            let bits = target.module.data_layout.size_in_bits(ty);
            has_vectors
                && bits == Some(128)
                && element.int_width().is_none_or(|it| matches!(it, 8 | 16 | 32 | 64))
        }
        _ => false,
    };
    let is_plain = |ty: &FunctionType| ty.parameters.iter().chain([&ty.result]).all(is_fixed);
    let own = target.function();
    let calls = own
        .instructions
        .iter()
        .filter(|it| it.opcode.call().is_some_and(|it| it.intrinsic.is_none()));
    let mut passed = calls.flat_map(|it| it.arguments().iter().map(|it| &it.ty).chain([&it.ty]));
    !is_narrowed && !own.ty.variadic && is_plain(&own.ty) && passed.all(is_fixed)
}

//! A call of an intrinsic as its definition, with the call's attributes and metadata still in force.

use std::sync::Arc;

use super::builder::{Builder, V};
use super::edit::Edits;
use super::{neon, numbers, predicated, sve, vectors, x86};
use crate::intrinsic::without_type_suffixes;
use crate::{
    CastOp, Constant, Flags, FunctionAttributes, Instruction, Opcode, Operand, TailKind, Type,
    ValueAttributes,
};

/// Larger values are beyond the checker in any case.
const MAX_LANES: u64 = 1024;
const MAX_WIDTH: u32 = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    Vectors,
    Predicated,
    Numbers,
    X86,
    Neon,
    Sve,
}

/// The name of an intrinsic without `llvm.`, `experimental.` and its types.
fn base_name(name: &str) -> Option<&str> {
    let name = name.strip_prefix("llvm.")?;
    Some(without_type_suffixes(name.strip_prefix("experimental.").unwrap_or(name)))
}

impl Family {
    /// The family that may define the function with this name.
    pub fn of(name: &str) -> Option<Family> {
        let name = base_name(name)?;
        Some(match name.split_once('.').unwrap_or((name, "")) {
            ("x86", _) => Family::X86,
            ("aarch64", rest) if rest.starts_with("neon.") => Family::Neon,
            ("aarch64", rest) if rest.starts_with("sve.") => Family::Sve,
            ("vp", _) => Family::Predicated,
            ("vector", rest) if !rest.starts_with("re") => Family::Vectors,
            ("vscale" | "stepvector", "")
            | ("get", "active.lane.mask" | "vector.length")
            | ("cttz", "elts") => Family::Vectors,
            ("masked", "expandload" | "compressstore") => Family::Vectors,
            (_, "fix" | "fix.sat") | ("frexp" | "modf" | "sincos", "") => Family::Numbers,
            _ => return None,
        })
    }
}

/// Whether the definition of the function with this name may give undef for operands that are not.
pub(super) fn yields_undef(name: &str) -> bool {
    base_name(name).is_some_and(sve::yields_undef)
}

pub(super) struct Site<'a> {
    pub name: &'a str,
    /// The call before `vscale` was fixed.
    pub written: &'a Instruction,
    pub caller: &'a FunctionAttributes,
    pub vscale: Option<u32>,
    /// Those made before this call.
    pub edits: &'a Edits,
}

impl Site<'_> {
    /// The `align` attribute of an argument.
    pub fn align(&self, position: usize) -> Option<u64> {
        self.written.opcode.call()?.attributes.parameters.get(position)?.align
    }
}

/// `None` if the intrinsic has no definition, or the call has something that the definition cannot keep.
pub(super) fn expand<'b, 'a>(b: &'b Builder<'a>, family: Family, site: &Site) -> Option<V<'b, 'a>> {
    let original = b.original;
    let Opcode::Call(call) = &original.opcode else { return None };
    let types = || call.ty.parameters.iter().chain([&call.ty.result]);
    let is_modest = |ty: &Type| {
        ty.lane_count() <= MAX_LANES
            && ty.int_width().is_none_or(|width| width <= MAX_WIDTH)
            && !matches!(ty, Type::ScalableVector { .. })
    };
    let is_plain = call.bundles.is_empty()
        && call.convention.is_none()
        && call.tail != Some(TailKind::MustTail);
    // LLVM folds an undef lane of a target's index or count as if it were poison, and nothing says which is right.
    let has_undef_lane = |operand: &Operand| {
        operand.parts().iter().any(|lane| lane.as_constant() == Some(&Constant::Undef))
    };
    let is_of_target = matches!(family, Family::X86 | Family::Neon | Family::Sve);
    if is_of_target && (b.layout.big_endian || original.arguments().iter().any(has_undef_lane)) {
        return None;
    }
    if !is_plain || !types().all(is_modest) {
        return None;
    }
    let arguments = original.arguments().iter().zip(&call.attributes.parameters);
    let arguments: Vec<V> = arguments
        .map(|(operand, attributes)| argument(b, site.edits.folded(operand), attributes))
        .collect::<Option<_>>()?;
    let name = base_name(site.name)?;
    let result = match family {
        Family::Vectors => vectors::define(b, name, &arguments, site),
        Family::Predicated => predicated::define(b, name.strip_prefix("vp.")?, &arguments, site),
        Family::Numbers => numbers::define(name, &arguments, site),
        Family::X86 => x86::define(name.strip_prefix("x86.")?, &arguments),
        Family::Neon => neon::define(name.strip_prefix("aarch64.neon.")?, &arguments),
        Family::Sve => sve::define(name.strip_prefix("aarch64.sve.")?, &arguments),
    };
    let mut result = result.filter(|result| result.ty() == original.ty)?;
    // The definition of one that accesses memory ends in the access, which takes the call's place. Otherwise a copy does.
    let accesses_memory = ends_in_access(result);
    let has_promises = call.attributes.function != Arc::default()
        || call.attributes.result != Arc::default()
        || original.metadata != Arc::default();
    if !accesses_memory && has_promises {
        result = copy(result, |attributes| attributes.result = call.attributes.result.clone());
    } else if !b.is_new(result) {
        result =
            b.emit(Opcode::Cast(CastOp::BitCast), Flags::default(), &[result], Some(result.ty()));
    }
    b.amend(result, |carrier| {
        if let (Opcode::Call(own), true) = (&mut carrier.opcode, accesses_memory || has_promises) {
            own.attributes.function = call.attributes.function.clone();
            own.attributes.result = call.attributes.result.clone();
            own.tail = call.tail.filter(|_| accesses_memory);
            (carrier.metadata, carrier.attachments) =
                (original.metadata.clone(), original.attachments.clone());
        }
    });
    Some(result)
}

fn ends_in_access(result: V) -> bool {
    use crate::Intrinsic::{MaskedGather, MaskedLoad, MaskedScatter, MaskedStore};
    let mut intrinsic = None;
    result
        .builder
        .amend(result, |last| intrinsic = last.opcode.call().and_then(|call| call.intrinsic));
    matches!(intrinsic, Some(MaskedLoad | MaskedStore | MaskedGather | MaskedScatter))
}

fn copy<'b, 'a>(
    value: V<'b, 'a>,
    set_attributes: impl FnOnce(&mut crate::CallAttributes),
) -> V<'b, 'a> {
    value.builder.call_with("ssa.copy", &value.ty(), &[value], Flags::default(), set_attributes)
}

/// An argument as the callee gets it. Only attributes that are about its value can be kept.
fn argument<'b, 'a>(
    b: &'b Builder<'a>,
    operand: &Operand,
    attributes: &Arc<ValueAttributes>,
) -> Option<V<'b, 'a>> {
    let ValueAttributes { noundef, nonnull, align, nofpclass, .. } = **attributes;
    let of_value = ValueAttributes {
        noundef,
        nonnull,
        align,
        nofpclass,
        ranges: attributes.ranges.clone(),
        ..Default::default()
    };
    let value = b.operand(operand.clone());
    match () {
        () if **attributes == ValueAttributes::default() => Some(value),
        () if **attributes == of_value => {
            Some(copy(value, |own| own.parameters[0] = attributes.clone()))
        }
        () => None,
    }
}

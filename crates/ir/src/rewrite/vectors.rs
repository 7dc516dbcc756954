//! The intrinsics that rearrange, count and mask the lanes of any vector.

use std::sync::Arc;

use super::builder::{Builder, V};
use super::calls::Site;
use super::values::Sign::Unsigned;
use crate::{Flags, IntPredicate, Type};

pub(super) fn define<'b, 'a>(
    b: &'b Builder<'a>,
    name: &str,
    arguments: &[V<'b, 'a>],
    site: &Site,
) -> Option<V<'b, 'a>> {
    let ty = &b.original.ty;
    let count = ty.lane_count() as u32;
    // The index of a scalable part counts in multiples of vscale.
    let start = |index: V, part: &Type| {
        let scale = if matches!(part, Type::ScalableVector { .. }) { site.vscale? } else { 1 };
        Some(index.as_u64()?.saturating_mul(scale.into()).min(1 << 20) as u32)
    };
    Some(match (name, arguments) {
        ("vscale", []) => {
            let (vscale, width) = (site.vscale?, ty.int_width()?);
            b.lanes(ty, |_| (vscale.ilog2() < width).then_some(vscale))
        }
        ("stepvector", []) => b.lanes(ty, Some),
        ("get.active.lane.mask", &[base, end]) => active_lanes(base, end, count),
        ("get.vector.length", &[wanted, factor, is_scalable]) => {
            let scale = if is_scalable.as_u64()? == 1 { site.vscale? } else { 1 };
            vector_length(
                wanted,
                factor
                    .as_u64()?
                    .checked_mul(scale.into())
                    .filter(|it| (1..1 << 16).contains(it))?,
            )
            .filter(|it| it.ty() == *ty)?
        }
        ("cttz.elts", &[vector, zero_is_poison]) => {
            first_true(vector.is(IntPredicate::Ne, 0), ty, zero_is_poison.as_u64()? == 1)?
        }
        ("vector.extract", &[vector, index]) => match start(index, &site.written.ty)? {
            start if start + count <= vector.count() => vector.pick(count, |lane| start + lane),
            _ => b.poison(ty),
        },
        ("vector.insert", &[vector, part, index]) => {
            let start = start(index, &site.written.operands[1].ty)?;
            let replaced = start..start + part.count();
            let source =
                |lane| Some(if replaced.contains(&lane) { count + lane - start } else { lane });
            if replaced.end <= count {
                vector.shuffle(part.lengthened(count), count, source)
            } else {
                b.poison(ty)
            }
        }
        (
            "vector.splice" | "vector.splice.left" | "vector.splice.right",
            &[first, second, amount],
        ) => {
            let start = match (name, i64::from(amount.as_u64()? as i32)) {
                ("vector.splice.right", amount @ 0..) => i64::from(count) - amount,
                ("vector.splice", amount @ ..0) => i64::from(count) + amount,
                (_, amount) => amount,
            };
            let start = u32::try_from(start).ok().filter(|start| *start <= count)?;
            first.shuffle(second, count, |lane| Some(start + lane))
        }
        (_, &[first, ref others @ ..])
            if factor(name, "vector.interleave") == Some(arguments.len() as u32) =>
        {
            let factor = arguments.len() as u32;
            let all = others.iter().fold(first, |all, next| all.concat(*next));
            all.pick(all.count(), |lane| lane % factor * first.count() + lane / factor)
        }
        (_, &[vector]) if let Some(factor) = factor(name, "vector.deinterleave") => {
            let part = |offset| vector.pick(vector.count() / factor, |lane| lane * factor + offset);
            part(0).with_members(&(1..factor).map(part).collect::<Vec<_>>())
        }
        ("vector.compress", &[vector, mask, rest]) => compress(vector, mask, rest),
        ("masked.expandload", &[pointer, mask, rest]) => {
            let (pointers, align) = packed_pointers(pointer, mask, ty.scalar(), site.align(0))?;
            access("masked.gather", ty, &[pointers, mask, rest], 0, align)
        }
        ("masked.compressstore", &[vector, pointer, mask]) => {
            let (pointers, align) =
                packed_pointers(pointer, mask, vector.ty().scalar(), site.align(1))?;
            access("masked.scatter", ty, &[vector, pointers, mask], 1, align)
        }
        _ => return None,
    })
}

fn factor(name: &str, stem: &str) -> Option<u32> {
    name.strip_prefix(stem)?.parse().ok().filter(|factor| (2..=8).contains(factor))
}

/// Whether `base + lane < end`, with no wrapping.
pub(super) fn active_lanes<'b, 'a>(base: V<'b, 'a>, end: V<'b, 'a>, count: u32) -> V<'b, 'a> {
    let wide = |value: V<'b, 'a>| {
        value.resize(Unsigned, value.width().max(count.max(1).ilog2() + 1) + 1).splat(count)
    };
    let base = wide(base);
    (base + base.like_each(|lane| lane)).compare(IntPredicate::Ult, wide(end))
}

/// A masked access, whose pointer is the argument at `position`.
pub(super) fn access<'b, 'a>(
    name: &str,
    result: &Type,
    arguments: &[V<'b, 'a>],
    position: usize,
    align: u64,
) -> V<'b, 'a> {
    arguments[0].builder.call_with(name, result, arguments, Flags::default(), |attributes| {
        Arc::make_mut(&mut attributes.parameters[position]).align = Some(align);
    })
}

/// The index of the first true lane, or else the number of lanes or poison.
pub(super) fn first_true<'b, 'a>(
    truths: V<'b, 'a>,
    ty: &Type,
    none_is_poison: bool,
) -> Option<V<'b, 'a>> {
    let (b, count) = (truths.builder, truths.count());
    ty.int_width().filter(|width| count.ilog2() < *width)?;
    let steps = b.lanes(&Type::vector(count, ty.scalar().clone()), Some);
    let first = truths.select(steps, steps.like(count)).reduce("umin");
    if !none_is_poison {
        return Some(first);
    }
    let wraps_at_count = Flags { nuw: true, ..Flags::default() };
    let opcode = crate::Opcode::Binary(crate::BinaryOp::Add);
    Some(b.emit(opcode, wraps_at_count, &[first, first.like(-i64::from(count))], None).plus(count))
}

/// For each lane, how many of those before it are true.
pub(super) fn trues_before<'b, 'a>(mask: V<'b, 'a>) -> V<'b, 'a> {
    let count = mask.count();
    let moved_up = |sums: V<'b, 'a>, by: u32| {
        sums.shuffle(sums.like(0), count, |lane| Some(lane.checked_sub(by).unwrap_or(count)))
    };
    let distances = (0..).map(|exponent| 1 << exponent).take_while(|distance| *distance < count);
    distances.fold(moved_up(mask.resize(Unsigned, 16), 1), |sums, distance| {
        sums + moved_up(sums, distance)
    })
}

/// The chosen lanes, moved to the front of `rest`.
pub(super) fn compress<'b, 'a>(vector: V<'b, 'a>, mask: V<'b, 'a>, rest: V<'b, 'a>) -> V<'b, 'a> {
    let count = vector.count();
    let places = trues_before(mask);
    // The others go to one further lane.
    let places = mask.select(places, places.like(count));
    let put = |all: V<'b, 'a>, lane| all.with_lane(places.lane(lane), vector.lane(lane));
    (0..count).fold(rest.lengthened(count + 1), put).pick(count, |lane| lane)
}

/// Where each chosen lane lies if they follow one another in memory, and the alignment that they share.
fn packed_pointers<'b, 'a>(
    pointer: V<'b, 'a>,
    mask: V<'b, 'a>,
    element: &Type,
    align: Option<u64>,
) -> Option<(V<'b, 'a>, u64)> {
    let layout = pointer.builder.layout;
    let size = layout
        .alloc_size(element)
        .filter(|size| *size > 0 && layout.size_in_bits(element) == Some(size * 8))?;
    Some((
        pointer.offset(element, trues_before(mask)),
        align.unwrap_or(1).min(1 << size.trailing_zeros()),
    ))
}

/// The processor may share the last two rounds out between them, as some function of what is left.
fn vector_length<'b, 'a>(wanted: V<'b, 'a>, most: u64) -> Option<V<'b, 'a>> {
    let wanted =
        wanted.resize(Unsigned, wanted.ty().int_width().filter(|it| *it <= 64).map(|_| 128)?);
    let pure = super::opaque::pure();
    let chosen =
        wanted.builder.call_unknown(&format!("length{most}"), &wanted.ty(), &[wanted], |it| {
            it.function = pure.into()
        });
    let divide_up = |dividend: V<'b, 'a>, divisor: V<'b, 'a>| {
        (dividend + divisor).plus(-1).binary(crate::BinaryOp::UDiv, divisor)
    };
    let rounds = divide_up(wanted, wanted.like(most)).apply("umax", &[wanted.like(1)]);
    let least = divide_up(wanted, rounds.freeze().apply("umax", &[wanted.like(1)]));
    Some(
        chosen
            .freeze()
            .apply("umax", &[least])
            .apply("umin", &[wanted.at_most(most)])
            .resize(Unsigned, 32),
    )
}

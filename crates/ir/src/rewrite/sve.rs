//! The common intrinsics of AArch64's SVE, once vscale is fixed.

use super::builder::V;
use super::values::Sign::{Signed, Unsigned};
use super::vectors::active_lanes;
use crate::{Constant, IntPredicate, Type};

/// Whether the intrinsic with this base name leaves its inactive lanes undef.
pub(super) fn yields_undef(name: &str) -> bool {
    name.starts_with("aarch64.sve.") && name.ends_with(".u")
}

/// `name` follows `llvm.aarch64.sve.`.
pub(super) fn define<'b, 'a>(name: &str, arguments: &[V<'b, 'a>]) -> Option<V<'b, 'a>> {
    rearrangement(name, arguments).or_else(|| predicated(name, arguments))
}

fn rearrangement<'b, 'a>(name: &str, arguments: &[V<'b, 'a>]) -> Option<V<'b, 'a>> {
    let b = arguments.first()?.builder;
    let (ty, count) = (&b.original.ty, b.original.ty.lane_count() as u32);
    let zero = |x: V| b.constant(&x.ty(), Constant::Zero);
    let second = u32::from(name.ends_with('2') || name.ends_with("hi"));
    Some(match (name, arguments) {
        _ if !matches!(ty, Type::Vector { .. }) => return None,
        ("ptrue", &[pattern]) => {
            let wanted = match u32::try_from(pattern.as_u64()?).ok()? {
                0 => 1 << count.ilog2(),
                length @ 1..=8 => length,
                exponent @ 9..=13 => 1 << (exponent - 5),
                29 => count - count % 4,
                30 => count - count % 3,
                31 => count,
                _ => 0,
            };
            b.lanes(ty, |lane| Some(u8::from(lane < wanted && wanted <= count)))
        }
        ("whilelo", &[base, end]) => active_lanes(base, end, count),
        ("convert.to.svbool", &[x]) => {
            let step = Some(count / x.count()).filter(|step| *step > 0)?;
            x.shuffle(zero(x), count, |lane| {
                Some(if lane % step == 0 { lane / step } else { x.count() })
            })
        }
        ("convert.from.svbool", &[x]) => x.pick(count, |lane| lane * (x.count() / count)),
        ("dup.x", &[x]) => x.splat(count),
        ("dup", &[inactive, on, x]) => on.select(x.splat(count), inactive),
        ("sel", &[on, a, b]) => on.select(a, b),
        ("index", &[base, step]) => base.splat(count) + step.splat(count) * b.lanes(ty, Some),
        ("insr", &[vector, x]) => {
            vector.pick(count, |lane| lane.saturating_sub(1)).with_lane(b.int(&Type::Int(32), 0), x)
        }
        ("zip1" | "zip2", &[a, b]) => {
            a.shuffle(b, count, |lane| Some(second * count / 2 + lane / 2 + lane % 2 * count))
        }
        ("uzp1" | "uzp2", &[a, b]) => a.shuffle(b, count, |lane| Some(2 * lane + second)),
        ("trn1" | "trn2", &[a, b]) => {
            a.shuffle(b, count, |lane| Some(lane / 2 * 2 + second + lane % 2 * count))
        }
        ("sunpklo" | "sunpkhi", &[x]) => {
            x.pick(count, |lane| second * count + lane).doubled(Signed)
        }
        ("uunpklo" | "uunpkhi", &[x]) => {
            x.pick(count, |lane| second * count + lane).doubled(Unsigned)
        }
        ("tbl", &[table, indices]) => table
            .shuffle(zero(table), count + 1, Some)
            .permute(indices.resize(Unsigned, 64).at_most(count)),
        _ => return None,
    })
}

fn predicated<'b, 'a>(name: &str, arguments: &[V<'b, 'a>]) -> Option<V<'b, 'a>> {
    use IntPredicate::{Eq, Ne, Sge, Sgt, Uge, Ugt};
    let comparisons = [
        ("cmpeq", Eq),
        ("cmpne", Ne),
        ("cmpge", Sge),
        ("cmpgt", Sgt),
        ("cmphs", Uge),
        ("cmphi", Ugt),
    ];
    Some(match (name, arguments) {
        (_, &[on, a, b])
            if let Some((_, predicate)) = comparisons.iter().find(|row| row.0 == name) =>
        {
            on.select(a.compare(*predicate, b), on.like(0))
        }
        ("ptest.any", &[on, x]) => on.select(x, x.like(0)).reduce("or"),
        (_, &[on, a, ref rest @ ..]) if let Some(operation) = name.strip_suffix(".z") => {
            on.select(merged(operation, on.like(1), a, rest)?, a.like(0))
        }
        (_, &[on, a, ref rest @ ..]) if let Some(operation) = name.strip_suffix(".u") => on.select(
            merged(operation, on.like(1), a, rest)?,
            on.builder.constant(&a.ty(), Constant::Undef),
        ),
        (_, &[inactive, on, x]) if let Some(result) = unary(name, x) => on.select(result, inactive),
        (_, &[on, a, ref rest @ ..]) => merged(name, on, a, rest)?,
        _ => return None,
    })
}

fn unary<'b, 'a>(name: &str, x: V<'b, 'a>) -> Option<V<'b, 'a>> {
    let extended = |sign, width| x.resize(sign, width).resize(sign, x.width());
    Some(match name {
        "abs" => x.abs(),
        "neg" => x.like(0) - x,
        "not" => x.not(),
        "cnt" => x.apply("ctpop", &[]),
        "clz" => x.apply("ctlz", &[x.builder.int(&Type::BOOL, 0)]),
        "sxtb" => extended(Signed, 8),
        "sxth" => extended(Signed, 16),
        "sxtw" => extended(Signed, 32),
        "uxtb" => extended(Unsigned, 8),
        "uxth" => extended(Unsigned, 16),
        "uxtw" => extended(Unsigned, 32),
        _ => return None,
    })
}

/// An operation whose inactive lanes keep `a`. They get its neutral operand, so that `a` is used once.
fn merged<'b, 'a>(
    name: &str,
    on: V<'b, 'a>,
    a: V<'b, 'a>,
    rest: &[V<'b, 'a>],
) -> Option<V<'b, 'a>> {
    let width = a.ty().int_width()?;
    let or_zero = |x: V<'b, 'a>| on.select(x, x.like(0));
    let or_ones = |x: V<'b, 'a>| on.select(x, x.like(-1));
    let amount = |x: V<'b, 'a>| or_zero(x).at_most(width).resize(Unsigned, width + 1);
    Some(match (name, rest) {
        ("add", &[b]) => a + or_zero(b),
        ("sub", &[b]) => a - or_zero(b),
        ("mul", &[b]) => a * on.select(b, b.like(1)),
        ("and", &[b]) => a & or_ones(b),
        ("orr", &[b]) => a | or_zero(b),
        ("eor", &[b]) => a ^ or_zero(b),
        ("bic", &[b]) => a & or_zero(b).not(),
        ("umax", &[b]) => a.apply(name, &[or_zero(b)]),
        ("umin", &[b]) => a.apply(name, &[or_ones(b)]),
        ("smax", &[b]) => a.apply(name, &[on.select(b, b.like(Signed.bounds(width).0))]),
        ("smin", &[b]) => a.apply(name, &[on.select(b, b.like(Signed.bounds(width).1))]),
        ("lsl", &[b]) => (a.resize(Unsigned, width + 1) << amount(b)).resize(Unsigned, width),
        ("lsr", &[b]) => {
            a.resize(Unsigned, width + 1).shift_right(Unsigned, amount(b)).resize(Unsigned, width)
        }
        ("asr", &[b]) => {
            a.resize(Signed, width + 1).shift_right(Signed, amount(b)).resize(Signed, width)
        }
        ("mla", &[b, c]) => a + or_zero(b * c),
        ("mls", &[b, c]) => a - or_zero(b * c),
        _ => return None,
    })
}

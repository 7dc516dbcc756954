//! The `llvm.vp.` intrinsics: an operation on the lanes that a mask and an explicit length enable.

use super::builder::{Builder, V};
use super::calls::Site;
use super::values::Sign::{Signed, Unsigned};
use super::vectors::{access, first_true};
use crate::{
    BinaryOp, CastOp, Constant, FloatOp, FloatPredicate, IntPredicate, Intrinsic, Metadata, Opcode,
    Type, Value,
};

pub(super) fn define<'b, 'a>(
    b: &'b Builder<'a>,
    name: &str,
    arguments: &[V<'b, 'a>],
    site: &Site,
) -> Option<V<'b, 'a>> {
    let ty = &b.original.ty;
    let select = |condition, if_true, if_false| {
        b.emit(Opcode::Select, b.take_fast_math(), &[condition, if_true, if_false], None)
    };
    match (name, arguments) {
        ("merge", &[condition, if_true, if_false, pivot]) => {
            return Some(select(below(pivot, condition), if_true, if_false));
        }
        ("select", &[condition, if_true, if_false, length]) => {
            return Some(
                enabled(condition.like(1), length)
                    .select(select(condition, if_true, if_false), b.poison(ty)),
            );
        }
        _ => {}
    }
    let &[ref operands @ .., mask, length] = arguments else { return None };
    let (on, count) = (enabled(mask, length), mask.count());
    // The default alignment is that of the type as written, whatever vscale is.
    let align =
        |position, ty: &Type| site.align(position).unwrap_or_else(|| b.layout.abi_align(ty));
    let strided = |pointer: V<'b, 'a>, stride: V<'b, 'a>, align: u64, lane: &Type| {
        // It is open whether more alignment than a lane needs is promised of the first lane or of all.
        if align > b.layout.abi_align(lane).max(b.layout.store_size(lane)?)
            && stride.as_u64().is_none_or(|it| it % align != 0)
        {
            return None;
        }
        let strides =
            stride.resize(Signed, b.layout.index_bits(pointer.ty().address_space()?)).splat(count);
        Some(pointer.offset(&Type::Int(8), strides * strides.like_each(|lane| lane)))
    };
    let lanes = match (name, operands) {
        ("load", &[pointer]) => {
            return Some(access(
                "masked.load",
                ty,
                &[pointer, on, b.poison(ty)],
                0,
                align(0, &site.written.ty),
            ));
        }
        ("gather", &[pointers]) => {
            return Some(access(
                "masked.gather",
                ty,
                &[pointers, on, b.poison(ty)],
                0,
                align(0, ty.scalar()),
            ));
        }
        ("strided.load", &[pointer, stride]) => {
            return Some(access(
                "masked.gather",
                ty,
                &[strided(pointer, stride, align(0, ty.scalar()), ty.scalar())?, on, b.poison(ty)],
                0,
                align(0, ty.scalar()),
            ));
        }
        ("store", &[data, pointer]) => {
            return Some(access(
                "masked.store",
                ty,
                &[data, pointer, on],
                1,
                align(1, &site.written.operands[0].ty),
            ));
        }
        ("scatter", &[data, pointers]) => {
            return Some(access(
                "masked.scatter",
                ty,
                &[data, pointers, on],
                1,
                align(1, data.ty().scalar()),
            ));
        }
        ("strided.store", &[data, pointer, stride]) => {
            return Some(access(
                "masked.scatter",
                ty,
                &[
                    data,
                    strided(pointer, stride, align(1, data.ty().scalar()), data.ty().scalar())?,
                    on,
                ],
                1,
                align(1, data.ty().scalar()),
            ));
        }
        ("cttz.elts", &[vector, zero_is_poison]) => {
            let hits = on.select(vector.is(IntPredicate::Ne, 0), mask.like(0));
            let first = first_true(hits, ty, zero_is_poison.as_u64()? == 1)?;
            return Some(first.apply("umin", &[length.resize(Unsigned, first.width())]));
        }
        (_, &[start, vector]) if let Some(operation) = name.strip_prefix("reduce.") => {
            return reduce(operation, start, vector, on);
        }
        ("reverse", &[vector]) => {
            let lengths = length.splat(count);
            vector.permute(lengths - lengths.like_each(|lane| lane + 1))
        }
        ("sdiv" | "udiv" | "srem" | "urem", &[dividend, divisor]) => {
            // In one bit, 1 is also −1.
            let dividend = if dividend.ty().int_width() == Some(1) {
                on.select(dividend, dividend.like(0))
            } else {
                dividend
            };
            dividend.binary(BinaryOp::from_keyword(name)?, on.select(divisor, divisor.like(1)))
        }
        ("icmp" | "fcmp", &[left, right, predicate]) => {
            let Value::Metadata(metadata) = predicate.operand().value else { return None };
            let Metadata::String(word) = &*metadata else { return None };
            let word = str::from_utf8(word).ok()?;
            let opcode = match name {
                "icmp" => Opcode::ICmp(IntPredicate::from_keyword(word)?),
                _ => Opcode::FCmp(FloatPredicate::from_keyword(word)?),
            };
            b.emit(opcode, b.take_fast_math(), &[left, right], None)
        }
        _ => lane_by_lane(b, name, operands)?,
    };
    Some(on.select(lanes, b.poison(ty)))
}

/// The lanes of a mask that lie below `length`.
fn below<'b, 'a>(length: V<'b, 'a>, mask: V<'b, 'a>) -> V<'b, 'a> {
    let lengths = length.splat(mask.count());
    lengths.like_each(|lane| lane).compare(IntPredicate::Ult, lengths).select(mask, mask.like(0))
}

/// As `below`, where a length beyond the vector is undefined behaviour.
fn enabled<'b, 'a>(mask: V<'b, 'a>, length: V<'b, 'a>) -> V<'b, 'a> {
    length.for_a_check().is(IntPredicate::Ule, mask.count()).assume();
    below(length, mask)
}

/// The instruction or intrinsic of the same name.
fn lane_by_lane<'b, 'a>(
    b: &'b Builder<'a>,
    name: &str,
    operands: &[V<'b, 'a>],
) -> Option<V<'b, 'a>> {
    let ty = &b.original.ty;
    let opcode = (BinaryOp::from_keyword(name).map(Opcode::Binary))
        .or(FloatOp::from_keyword(name).map(Opcode::FloatBinary))
        .or(CastOp::from_keyword(name).map(Opcode::Cast))
        .or((name == "fneg").then_some(Opcode::FNeg));
    if let Some(opcode) = opcode {
        return Some(b.emit(opcode, b.take_fast_math(), operands, Some(ty.clone())));
    }
    let name = if name == "roundtozero" { "trunc" } else { name };
    let signature = Intrinsic::from_name(&format!("llvm.{name}"))?.signature()?;
    let is_by_lane =
        ["I: I", "F: F", "ints: F", "bool: F"].iter().any(|start| signature.starts_with(start));
    let has_whole_bytes = name != "bswap" || ty.int_width()? % 16 == 0;
    (is_by_lane && has_whole_bytes)
        .then(|| b.call_with(name, ty, operands, b.take_fast_math(), |_| {}))
}

fn reduce<'b, 'a>(
    operation: &str,
    start: V<'b, 'a>,
    vector: V<'b, 'a>,
    on: V<'b, 'a>,
) -> Option<V<'b, 'a>> {
    let (b, width) = (start.builder, start.width());
    if let Some(kind) = start.ty().float_kind() {
        let (exponent, fraction) = kind.ieee_layout()?;
        let (sign, infinity) = (1u128 << (width - 1), ((1u128 << exponent) - 1) << fraction);
        let (neutral, combine) = match operation {
            "fadd" => (sign, None),
            "fmul" => (infinity >> (fraction + 1) << fraction, None),
            "fmax" => (infinity | 1 << (fraction - 1), Some("maxnum")),
            "fmin" => (infinity | 1 << (fraction - 1), Some("minnum")),
            "fmaximum" => (sign | infinity, Some("maximum")),
            "fminimum" => (infinity, Some("minimum")),
            _ => return None,
        };
        let lanes = on.select(
            vector,
            b.constant(&start.ty(), Constant::Float(neutral)).splat(vector.count()),
        );
        // Flags would make poison of the neutral values of the others, so those take none.
        return Some(match combine {
            None => b.call_with(
                &format!("vector.reduce.{operation}"),
                &start.ty(),
                &[start, lanes],
                b.take_fast_math(),
                |_| {},
            ),
            Some(combine) => start.apply(combine, &[lanes.reduce(operation)]),
        });
    }
    let neutral = match operation {
        "add" | "or" | "xor" | "umax" => 0.into(),
        "mul" => 1.into(),
        "and" | "umin" => (-1).into(),
        "smax" => Signed.bounds(width).0,
        "smin" => Signed.bounds(width).1,
        _ => return None,
    };
    let reduced = on.select(vector, vector.like(neutral)).reduce(operation);
    Some(
        BinaryOp::from_keyword(operation)
            .map_or_else(|| start.apply(operation, &[reduced]), |op| start.binary(op, reduced)),
    )
}

//! Fixed-point arithmetic, and the intrinsics that take a float apart.

use super::builder::V;
use super::calls::Site;
use super::values::Sign::{Signed, Unsigned};
use super::values::power;
use crate::{BinaryOp, Denormal, FloatOp, IntPredicate, Type};

pub(super) fn define<'b, 'a>(
    name: &str,
    arguments: &[V<'b, 'a>],
    site: &Site,
) -> Option<V<'b, 'a>> {
    if let &[left, right, scale] = arguments {
        return fixed_point(name, left, right, u32::try_from(scale.as_u64()?).ok()?);
    }
    let &[x] = arguments else { return None };
    let kind = x.ty().float_kind()?;
    let mode = site.caller.denormal_mode(kind);
    if (mode.input, mode.output) != (Denormal::Ieee, Denormal::Ieee) {
        return None;
    }
    match name {
        "frexp" => frexp(x, kind.ieee_layout()?, x.builder.original.ty.member(1)?),
        "modf" => Some(modf(x, kind.ieee_layout()?)),
        "sincos" => Some(x.apply("sin", &[]).with_members(&[x.apply("cos", &[])])),
        _ => None,
    }
}

fn fixed_point<'b, 'a>(
    name: &str,
    left: V<'b, 'a>,
    right: V<'b, 'a>,
    scale: u32,
) -> Option<V<'b, 'a>> {
    let (operation, width) =
        (name.split_once('.')?.0, left.ty().int_width().filter(|width| scale <= *width)?);
    let sign = if operation.starts_with('s') { Signed } else { Unsigned };
    let compute = match operation {
        "smul" | "umul" => product,
        "sdiv" | "udiv" => quotient,
        _ => return None,
    };
    // The direction of rounding is unspecified.
    let rounds_otherwise = left.builder.poison(&left.ty().with_scalar(Type::BOOL)).freeze();
    let exact = |left: V<'b, 'a>, right: V<'b, 'a>| {
        let wide = |value: V<'b, 'a>| value.resize(sign, 2 * width + 2);
        compute(wide(left), wide(right), scale, rounds_otherwise)
    };
    if name.ends_with(".sat") {
        if operation.ends_with("mul") {
            return Some(exact(left, right).saturate(sign, width));
        }
        // A poison dividend must not make the wide division overflow.
        let poison_of_left = left.masked(0u8);
        return Some(exact(left.freeze(), right).saturate(sign, width) + poison_of_left);
    }
    // As in a division, poison is undefined behaviour if a value that it may stand for is.
    let checked = exact(left.for_a_check().freeze(), right.for_a_check().freeze());
    checked.compare(IntPredicate::Eq, checked.clamp(sign.bounds(width))).assume();
    Some(exact(left, right).resize(sign, width))
}

fn product<'b, 'a>(
    left: V<'b, 'a>,
    right: V<'b, 'a>,
    scale: u32,
    rounds_up: V<'b, 'a>,
) -> V<'b, 'a> {
    (left * right + rounds_up.select(left.like(power(scale) - 1), left.like(0)))
        .shift_right_by(Signed, scale)
}

fn quotient<'b, 'a>(
    left: V<'b, 'a>,
    right: V<'b, 'a>,
    scale: u32,
    rounds_away: V<'b, 'a>,
) -> V<'b, 'a> {
    let dividend = left << left.like(scale);
    let is_inexact = dividend.binary(BinaryOp::SRem, right).is(IntPredicate::Ne, 0);
    let away = (left ^ right).top_bits().select(left.like(-1), left.like(1));
    dividend.binary(BinaryOp::SDiv, right) + (rounds_away & is_inexact).select(away, left.like(0))
}

fn frexp<'b, 'a>(
    x: V<'b, 'a>,
    (exponent_bits, fraction_bits): (u32, u32),
    exponent_type: &Type,
) -> Option<V<'b, 'a>> {
    let exponent_width = exponent_type.int_width().filter(|width| *width > exponent_bits)?;
    let (b, bits) = (x.builder, x.as_integers(x.width()));
    let magnitude = bits.masked(power(x.width() - 1) - 1);
    let is_finite = magnitude.is(IntPredicate::Ult, (power(exponent_bits) - 1) << fraction_bits);
    let is_zero = magnitude.is(IntPredicate::Eq, 0);
    // How far a denormal must move to have a leading one.
    let shift = magnitude
        .apply("ctlz", &[b.int(&Type::BOOL, 0)])
        .apply("usub.sat", &[bits.like(exponent_bits)]);
    let normal = magnitude << shift;
    let biased_half = power(exponent_bits - 1) - 2u8;
    let exponent =
        normal.shift_right_by(Unsigned, fraction_bits) - shift - bits.like(biased_half.clone());
    let fraction = normal.masked(power(fraction_bits) - 1)
        | (bits ^ magnitude)
        | bits.like(biased_half << fraction_bits);
    // Zeros and infinities are their own doubles, and that of a NaN is any NaN that an operation may give.
    let fraction =
        (is_finite & is_zero.not()).select(fraction.bitcast(x.ty()), x.float(FloatOp::FAdd, x));
    let exponent = is_zero.select(bits.like(0), exponent).resize(Signed, exponent_width);
    Some(fraction.with_members(&[is_finite.select(exponent, b.poison(exponent_type).freeze())]))
}

fn modf<'b, 'a>(x: V<'b, 'a>, (exponent_bits, fraction_bits): (u32, u32)) -> V<'b, 'a> {
    let bits = x.as_integers(x.width());
    let (magnitude, infinity) = (
        bits.masked(power(x.width() - 1) - 1),
        bits.like((power(exponent_bits) - 1) << fraction_bits),
    );
    let whole = x.apply("trunc", &[]);
    let rest = x.float(FloatOp::FSub, whole);
    let signed = magnitude
        .compare(IntPredicate::Eq, infinity)
        .select(bits.like(0).bitcast(x.ty()), rest)
        .apply("copysign", &[x]);
    magnitude.compare(IntPredicate::Ugt, infinity).select(rest, signed).with_members(&[whole])
}

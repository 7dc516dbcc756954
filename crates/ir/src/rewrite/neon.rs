//! The common integer intrinsics of AArch64's NEON. Each works on numbers wide enough to be exact, and then narrows them.

use std::ops::Add;

use super::builder::V;
use super::values::Sign::{self, Signed, Unsigned};
use super::values::power;
use crate::Type;

/// `name` follows `llvm.aarch64.neon.`.
pub(super) fn define<'b, 'a>(name: &str, arguments: &[V<'b, 'a>]) -> Option<V<'b, 'a>> {
    let first = *arguments.first()?;
    let (width, result) = (first.ty().int_width()?, first.builder.original.ty.int_width()?);
    let exact = |x: V<'b, 'a>, sign| x.resize(sign, width + 2);
    let doubled_product = |a: V<'b, 'a>, b: V<'b, 'a>| {
        let product = (a.doubled(Signed) * b.doubled(Signed)).resize(Signed, 2 * width + 2);
        product << product.like(1)
    };
    Some(match (name, arguments) {
        ("abs", &[x]) => x.abs(),
        ("sqabs", &[x]) => exact(x, Signed).abs().saturate(Signed, width),
        ("sqneg", &[x]) => x.like(0).apply("ssub.sat", &[x]),
        ("cls", &[x]) => (x ^ x.shift_right_by(Signed, width - 1))
            .apply("ctlz", &[x.builder.int(&Type::BOOL, 0)])
            .plus(-1),
        ("sqxtun", &[x]) => x.saturate(Unsigned, result),
        ("suqadd", &[a, b]) => (exact(a, Signed) + exact(b, Unsigned)).saturate(Signed, width),
        ("usqadd", &[a, b]) => (exact(a, Unsigned) + exact(b, Signed)).saturate(Unsigned, width),
        ("addp", &[a, b]) => a.concat(b).fold_groups(2, V::add),
        ("raddhn", &[a, b]) => rounded_down(a + b, Unsigned, result, true).resize(Unsigned, result),
        ("rsubhn", &[a, b]) => rounded_down(a - b, Unsigned, result, true).resize(Unsigned, result),
        ("pmul", &[a, b]) => a.apply("clmul", &[b]),
        ("pmull", &[a, b]) => a.doubled(Unsigned).apply("clmul", &[b.doubled(Unsigned)]),
        ("sqdmull", &[a, b]) => doubled_product(a, b).saturate(Signed, result),
        ("sqdmulh" | "sqrdmulh", &[a, b]) => {
            rounded_down(doubled_product(a, b), Signed, width, name == "sqrdmulh")
                .saturate(Signed, width)
        }
        (
            "rshrn" | "sqshrn" | "uqshrn" | "sqshrun" | "sqrshrn" | "uqrshrn" | "sqrshrun",
            &[x, amount],
        ) => {
            let amount = u32::try_from(amount.as_u64()?)
                .ok()
                .filter(|amount| (1..=result.min(width)).contains(amount))?;
            let from = if name.starts_with('s') { Signed } else { Unsigned };
            let shifted = rounded_down(exact(x, from), Signed, amount, name.contains("rsh"));
            if name == "rshrn" {
                shifted.resize(from, result)
            } else {
                shifted.saturate(if name.ends_with("un") { Unsigned } else { from }, result)
            }
        }
        ("tbl1" | "tbl2" | "tbl3" | "tbl4", &[first, ref others @ .., indices]) => {
            // An index beyond the tables gives 0.
            let table = others.iter().fold(first, |table, next| table.concat(*next));
            let length = Some(table.count()).filter(|length| *length < 256)?;
            table.shuffle(table.like(0), length + 1, Some).permute(indices.at_most(length))
        }
        _ => match name.split_at_checked(1)? {
            ("s", operation) => of_either_sign(operation, Signed, arguments, result)?,
            ("u", operation) => of_either_sign(operation, Unsigned, arguments, result)?,
            _ => return None,
        },
    })
}

/// Shifted right, and if `to_nearest` rounded with ties going up.
fn rounded_down<'b, 'a>(x: V<'b, 'a>, sign: Sign, amount: u32, to_nearest: bool) -> V<'b, 'a> {
    if to_nearest { x.plus(power(amount - 1)) } else { x }.shift_right_by(sign, amount)
}

fn of_either_sign<'b, 'a>(
    operation: &str,
    sign: Sign,
    arguments: &[V<'b, 'a>],
    result: u32,
) -> Option<V<'b, 'a>> {
    let width = arguments[0].width();
    let exact = |x: V<'b, 'a>| x.resize(sign, width + 2);
    let named = |stem: &str| format!("{}{stem}", sign.pick('s', 'u'));
    Some(match (operation, arguments) {
        ("max" | "min", &[a, b]) => a.apply(&named(operation), &[b]),
        ("qadd" | "qsub", &[a, b]) => a.apply(&named(&format!("{}.sat", &operation[1..])), &[b]),
        ("hadd" | "rhadd", &[a, b]) => {
            rounded_down(exact(a) + exact(b), Signed, 1, operation == "rhadd").resize(sign, width)
        }
        ("hsub", &[a, b]) => (exact(a) - exact(b)).shift_right_by(Signed, 1).resize(sign, width),
        ("abd", &[a, b]) => (exact(a) - exact(b)).abs().resize(sign, width),
        ("mull", &[a, b]) => a.doubled(sign) * b.doubled(sign),
        ("qxtn", &[x]) => exact(x).saturate(sign, result),
        ("maxp" | "minp", &[a, b]) => {
            a.concat(b).fold_groups(2, |x, y| x.apply(&named(&operation[..3]), &[y]))
        }
        ("addlp", &[x]) => x.doubled(sign).fold_groups(2, V::add),
        ("dot", &[sum, a, b]) => {
            sum + (a.doubled(sign) * b.doubled(sign)).resize(sign, width).fold_groups(4, V::add)
        }
        ("addv", &[x]) => with_any_high_bits(x.reduce("add"), result),
        ("maxv" | "minv", &[x]) if sign == Unsigned => {
            x.reduce(&named(&operation[..3])).resize(sign, result)
        }
        ("maxv" | "minv", &[x]) => with_any_high_bits(x.reduce(&named(&operation[..3])), result),
        ("addlv", &[x]) if sign == Unsigned => x.doubled(sign).reduce("add").resize(sign, result),
        ("addlv", &[x]) => with_any_high_bits(x.doubled(sign).reduce("add"), result),
        ("shl" | "rshl" | "qshl" | "qrshl", &[x, amount]) => {
            // The low byte of the amount is signed. Any shift is one to the left and then a fixed one to the right.
            let (right, wide) = (width + 1, 3 * width + 3);
            let left = amount
                .resize(Signed, 8)
                .resize(Signed, 16)
                .clamp((-power(0) * right, width.into()))
                .plus(right);
            let shifted = rounded_down(
                x.resize(sign, wide) << left.resize(Unsigned, wide),
                Signed,
                right,
                operation.contains('r'),
            );
            if operation.starts_with('q') {
                shifted.saturate(sign, width)
            } else {
                shifted.resize(sign, width)
            }
        }
        _ => return None,
    })
}

/// A reduction to 8 or 16 bits is given as an `i32`, of whose other bits LLVM promises nothing.
fn with_any_high_bits<'b, 'a>(x: V<'b, 'a>, width: u32) -> V<'b, 'a> {
    let wide = x.resize(Unsigned, width);
    if width <= x.width() {
        wide
    } else {
        wide | x.builder.poison(&wide.ty()).freeze().masked(-power(x.width()))
    }
}

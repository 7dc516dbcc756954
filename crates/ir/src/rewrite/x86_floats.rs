//! The float intrinsics of x86, as far as they are LLVM's own operations or only move lanes.
//!
//! One that computes on the lowest lane alone stays an unknown function, but of that lane alone.

use super::builder::V;
use crate::{Constant, FloatOp};

/// The rounding operand that stands for the current mode.
const CURRENT_ROUNDING: u64 = 4;

/// `words` are those of the name after the extension's.
pub(super) fn define<'b, 'a>(words: &[&str], arguments: &[V<'b, 'a>]) -> Option<V<'b, 'a>> {
    let first = *arguments.first().filter(|first| first.ty().is_vector())?;
    let (b, count) = (first.builder, first.count());
    first.ty().float_kind()?;
    let lowest = |x: &V<'b, 'a>| match x.ty().is_vector() {
        true => x.shuffle(b.constant(&x.ty(), Constant::Zero), x.count(), |lane| {
            Some(if lane == 0 { 0 } else { x.count() })
        }),
        false => *x,
    };
    let of_lowest_lanes = || b.call_original(&arguments.iter().map(lowest).collect::<Vec<_>>());
    let above_first = |low: V<'b, 'a>| {
        first.shuffle(low, count, |lane| Some(if lane == 0 { count } else { lane }))
    };
    Some(match (words, arguments) {
        (["addsub", _], &[x, y]) if y.width() <= 64 => {
            // To add the negated number is to subtract, and this way each operand is used once.
            let bits = y.as_integers(y.width());
            let signs = bits.like_each(|lane| u64::from(lane % 2 == 0) << (y.width() - 1));
            x.float(FloatOp::FAdd, (bits ^ signs).bitcast(y.ty()))
        }
        ([name @ ("add" | "sub" | "mul" | "div"), "ps" | "pd"], &[x, y, rounding])
            if rounding.as_u64()? == CURRENT_ROUNDING =>
        {
            x.float(FloatOp::from_keyword(&format!("f{name}"))?, y)
        }
        (["insertps"], &[x, y, control]) => {
            let control = control.as_u64()? as u32;
            let merged = x.shuffle(y, 4, |lane| {
                Some(if lane == control >> 4 & 3 { 4 + (control >> 6 & 3) } else { lane })
            });
            merged.shuffle(b.constant(&x.ty(), Constant::Zero), 4, |lane| {
                Some(lane + 4 * (control >> lane & 1))
            })
        }
        (["round", "ss" | "sd"], &[x, y, mode]) => {
            above_first(b.call_original(&[b.constant(&x.ty(), Constant::Zero), lowest(&y), mode]))
        }
        (["min" | "max" | "cmp" | "rcp" | "rsqrt", "ss" | "sd"], _) => {
            above_first(of_lowest_lanes())
        }
        (["mask", "add" | "sub" | "mul" | "div" | "min" | "max", "ss" | "sd", "round"], _) => {
            above_first(of_lowest_lanes())
        }
        ([name, "ss" | "sd"], _) if name.contains("comi") => of_lowest_lanes(),
        ([name], _)
            if ["ss2si", "sd2si", "ss2usi", "sd2usi"].iter().any(|kind| name.contains(kind)) =>
        {
            of_lowest_lanes()
        }
        _ => return None,
    })
}

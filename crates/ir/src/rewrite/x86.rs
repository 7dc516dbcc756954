//! The integer intrinsics of x86, from SSE2 to AVX-512, and BMI. Each is defined for vectors of any length.

use std::ops::{Add, Sub};

use super::builder::V;
use super::values::Sign::{self, Signed, Unsigned};
use super::values::power;
use super::vectors::{access, compress, trues_before};
use crate::{Constant, IntPredicate, Type};

/// `name` follows `llvm.x86.`.
pub(super) fn define<'b, 'a>(name: &str, arguments: &[V<'b, 'a>]) -> Option<V<'b, 'a>> {
    let mut words: Vec<&str> =
        name.split('.').filter(|word| !crate::names::is_number(word)).collect();
    let extension = if words.len() > 1 { words.remove(0) } else { "" };
    let is_whole_register = |argument: &V| {
        (argument.count() * argument.width()).is_multiple_of(128) && argument.width() <= 64
    };
    if !arguments.iter().any(|argument| argument.ty().is_vector()) {
        return scalar(extension, words.first()?, arguments);
    }
    match (extension, &words[..], arguments) {
        ("mmx", ["pmovmskb"], &[mask]) => return masks(&words, &[mask.as_integers(8)]),
        ("sse4a", [name], _) => return bit_field(name, arguments),
        _ => {}
    }
    // MMX shares some names, but gives all its operands the type `<1 x i64>`.
    let first = arguments
        .iter()
        .find(|argument| argument.ty().address_space().is_none())
        .filter(|first| is_whole_register(first))?;
    let is_known = matches!(
        extension,
        "" | "sse" | "sse2" | "sse3" | "ssse3" | "sse41" | "avx" | "avx2" | "avx512"
    );
    if !is_known || !first.width().is_power_of_two() || first.width() < 8 {
        return None;
    }
    shift(&words, arguments)
        .or_else(|| arithmetic(&words, arguments))
        .or_else(|| rearrangement(&words, arguments))
        .or_else(|| masks(&words, arguments))
        .or_else(|| super::x86_floats::define(&words, arguments))
}

/// A count beyond the width shifts everything out.
fn shift<'b, 'a>(words: &[&str], arguments: &[V<'b, 'a>]) -> Option<V<'b, 'a>> {
    // The `dq` forms shift the whole register.
    let name = words.first().filter(|_| !words.contains(&"dq"))?;
    let &[x, count] = arguments else { return None };
    let (operation, form) =
        name.split_at_checked(4).filter(|(start, _)| ["psll", "psrl", "psra"].contains(start))?;
    let width = x.width();
    let limited = |count: V<'b, 'a>| count.at_most(width).resize(Unsigned, width + 1);
    let counts = match form {
        "v" => limited(count),
        "i" => limited(count).splat(x.count()),
        "" => limited(count.pick(64 / width, |lane| lane).joined()).splat(x.count()),
        _ => return None,
    };
    let sign = if operation == "psra" { Signed } else { Unsigned };
    let wide = x.resize(sign, width + 1);
    Some(
        if operation == "psll" { wide << counts } else { wide.shift_right(sign, counts) }
            .resize(sign, width),
    )
}

/// Each 128 bits of `a`, then those of `b`.
fn side_by_side<'b, 'a>(a: V<'b, 'a>, b: V<'b, 'a>) -> V<'b, 'a> {
    let (count, block) = (a.count(), 128 / a.width());
    a.shuffle(b, 2 * count, |lane| {
        Some(lane / (2 * block) * block + lane % block + lane / block % 2 * count)
    })
}

/// The sum of each `size` neighbouring products, in lanes of `width` bits.
fn dot<'b, 'a>(a: V<'b, 'a>, sign: Sign, b: V<'b, 'a>, size: u32, width: u32) -> V<'b, 'a> {
    let product = a.resize(sign, 2 * a.width()) * b.doubled(Signed);
    product.resize(Signed, width).fold_groups(size, V::add)
}

fn arithmetic<'b, 'a>(words: &[&str], arguments: &[V<'b, 'a>]) -> Option<V<'b, 'a>> {
    let width = arguments[0].width();
    Some(match (words, arguments) {
        (["packsswb" | "packssdw"], &[a, b]) => side_by_side(a, b).saturate(Signed, width / 2),
        (["packuswb" | "packusdw"], &[a, b]) => side_by_side(a, b).saturate(Unsigned, width / 2),
        (["pavg", _], &[a, b]) => (a.resize(Unsigned, width + 1) + b.resize(Unsigned, width + 1))
            .plus(1)
            .shift_right_by(Unsigned, 1)
            .resize(Unsigned, width),
        ([name @ ("pmulh" | "pmulhu"), "w"], &[a, b]) => {
            let sign = if *name == "pmulh" { Signed } else { Unsigned };
            (a.doubled(sign) * b.doubled(sign)).shift_right_by(Unsigned, width).resize(sign, width)
        }
        (["pmul", "hr", "sw"], &[a, b]) => (a.doubled(Signed) * b.doubled(Signed))
            .plus(1 << 14)
            .shift_right_by(Unsigned, 15)
            .resize(Signed, width),
        (["pmadd", "wd"] | ["pmaddw", "d"], &[a, b]) => dot(a, Signed, b, 2, 32),
        (["pmadd", "ub", "sw"] | ["pmaddubs", "w"], &[a, b]) => {
            dot(a, Unsigned, b, 2, 17).saturate(Signed, 16)
        }
        (["vpdpbusd"], &[sum, a, b]) => {
            sum + dot(a.as_integers(8), Unsigned, b.as_integers(8), 4, 32)
        }
        (["vpdpwssd"], &[sum, a, b]) => {
            sum + dot(a.as_integers(16), Signed, b.as_integers(16), 2, 32)
        }
        (["vpdpbusds"], &[sum, a, b]) => {
            sum.apply("sadd.sat", &[dot(a.as_integers(8), Unsigned, b.as_integers(8), 4, 32)])
        }
        (["vpdpwssds"], &[sum, a, b]) => (sum.resize(Signed, 34)
            + dot(a.as_integers(16), Signed, b.as_integers(16), 2, 34))
        .saturate(Signed, 32),
        ([name @ ("vpmadd52l" | "vpmadd52h"), "uq"], &[sum, a, b]) => {
            let product =
                a.resize(Unsigned, 52).doubled(Unsigned) * b.resize(Unsigned, 52).doubled(Unsigned);
            let half = product.shift_right_by(Unsigned, if *name == "vpmadd52h" { 52 } else { 0 });
            sum + half.resize(Unsigned, 52).resize(Unsigned, 64)
        }
        (["psad", "bw"], &[a, b]) => (a.doubled(Unsigned) - b.doubled(Unsigned))
            .abs()
            .fold_groups(8, V::add)
            .resize(Unsigned, 64),
        (["phadd", "w" | "d"], &[a, b]) => side_by_side(a, b).fold_groups(2, V::add),
        (["phsub", "w" | "d"], &[a, b]) => side_by_side(a, b).fold_groups(2, V::sub),
        (["phadd", "sw"], &[a, b]) => {
            side_by_side(a, b).fold_groups(2, |x, y| x.apply("sadd.sat", &[y]))
        }
        (["phsub", "sw"], &[a, b]) => {
            side_by_side(a, b).fold_groups(2, |x, y| x.apply("ssub.sat", &[y]))
        }
        (["psign", _], &[a, b]) => a * b.clamp(((-1).into(), 1.into())),
        (["phminposuw"], &[a]) => {
            let wide = a.resize(Unsigned, 32);
            let least = ((wide << wide.like(16)) | wide.like_each(|lane| lane))
                .reduce("umin")
                .as_integers(16);
            least.shuffle(least.like(0), 8, |lane| Some(if lane < 2 { 1 - lane } else { 2 }))
        }
        (["pclmulqdq"], &[a, b, choice]) => {
            let choice = choice.as_u64()? as u32;
            let half = |x: V<'b, 'a>, high: u32| {
                x.pick(x.count() / 2, |block| 2 * block + (high & 1)).doubled(Unsigned)
            };
            half(a, choice).apply("clmul", &[half(b, choice >> 4)]).as_integers(64)
        }
        (["pternlog", _], &[a, b, c, table]) => {
            let bits = |x: V<'b, 'a>| x.as_integers(1).resize(Unsigned, 8);
            let row = |high: V<'b, 'a>, low| (high << high.like(1)) | bits(low);
            let row = row(row(bits(a), b), c);
            row.like(table.as_u64()?).shift_right(Unsigned, row).resize(Unsigned, 1).bitcast(a.ty())
        }
        _ => return None,
    })
}

fn rearrangement<'b, 'a>(words: &[&str], arguments: &[V<'b, 'a>]) -> Option<V<'b, 'a>> {
    let (count, width) = (arguments[0].count(), arguments[0].width());
    Some(match (words, arguments) {
        (["pshuf", "b"], &[table, indices]) => {
            // A zero after each block stands for the indices with their top bit set.
            let source =
                |lane| Some(if lane % 17 == 16 { count } else { lane / 17 * 16 + lane % 17 });
            let padded = table.shuffle(table.like(0), count / 16 * 17, source);
            padded.permute(
                indices.masked(0x8f).at_most(16) + indices.like_each(|lane| lane / 16 * 17),
            )
        }
        (["vpermilvar", _], &[table, indices]) => {
            let block = 128 / width;
            let within = indices.shift_right_by(Unsigned, u32::from(width == 64)).masked(block - 1);
            table.permute(within + indices.like_each(|lane| lane / block * block))
        }
        (["permd" | "permps"] | ["permvar", _], &[table, indices]) => {
            table.permute(indices.masked(count - 1))
        }
        (["vpermi2var", _], &[first, indices, second]) => {
            first.concat(second).permute(indices.masked(2 * count - 1))
        }
        (["pmultishift", "qb"], &[starts, data]) => {
            let words = data.as_integers(64).pick(count, |lane| lane / 8);
            words.apply("fshr", &[words, starts.resize(Unsigned, 64)]).resize(Unsigned, 8)
        }
        (["mask", "compress"], &[vector, rest, mask]) => compress(vector, mask, rest),
        (["mask", "expand"], &[vector, rest, mask]) => {
            mask.select(vector.permute(trues_before(mask)), rest)
        }
        (["mask", kind @ ("pmov" | "pmovs" | "pmovus"), _], &[vector, rest, mask]) => {
            let narrow = match *kind {
                "pmovs" => vector.saturate(Signed, rest.width()),
                "pmovus" => vector.at_most(power(rest.width()) - 1).resize(Unsigned, rest.width()),
                _ => vector.resize(Unsigned, rest.width()),
            };
            let low = |x: V<'b, 'a>| x.pick(count, |lane| lane);
            let merged = low(mask.as_integers(1)).select(narrow, low(rest));
            merged.shuffle(merged.like(0), rest.count(), |lane| Some(lane.min(count)))
        }
        _ => return None,
    })
}

/// Those that look at the top bit of each lane, or test bits.
fn masks<'b, 'a>(words: &[&str], arguments: &[V<'b, 'a>]) -> Option<V<'b, 'a>> {
    let (builder, ty) = (arguments[0].builder, &arguments[0].builder.original.ty);
    Some(match (words, arguments) {
        (["pblendvb" | "blendvps" | "blendvpd"] | ["blendv", _], &[a, b, mask]) => {
            mask.top_bits().select(b, a)
        }
        (["pmovmskb"] | ["movmsk", _], &[mask]) => mask.top_bits().joined().resize(Unsigned, 32),
        (["maskload", _], &[pointer, mask]) => access(
            "masked.load",
            ty,
            &[pointer, mask.top_bits(), builder.constant(ty, Constant::Zero)],
            0,
            1,
        ),
        (["maskstore", _], &[pointer, mask, data]) => {
            access("masked.store", ty, &[data, pointer, mask.top_bits()], 1, 1)
        }
        (["ptestz" | "ptestc" | "ptestnzc"], &[a, b]) => test(&words[0][5..], a, b),
        (["vtestz" | "vtestc" | "vtestnzc", _], &[a, b]) => {
            test(&words[0][5..], a.top_bits(), b.top_bits())
        }
        _ => return None,
    })
}

/// SSE4A leaves the upper half undefined, which LLVM takes for poison.
fn bit_field<'b, 'a>(name: &str, arguments: &[V<'b, 'a>]) -> Option<V<'b, 'a>> {
    let [.., length, start] = arguments else { return None };
    let (length, start) = ((length.as_u64()? + 63) % 64 + 1, start.as_u64()? % 64);
    let mask = Some(u64::MAX >> (64 - length)).filter(|_| start + length <= 64)?;
    let low = match (name, arguments) {
        ("extrqi", &[x, _, _]) => x.lane(0).shift_right_by(Unsigned, start as u32).masked(mask),
        ("insertqi", &[x, field, _, _]) => {
            let field = field.lane(0).masked(mask);
            let kept =
                if length == 64 { field.like(0) } else { x.lane(0).masked(!(mask << start)) };
            kept | (field << field.like(start))
        }
        _ => return None,
    };
    Some(low.builder.poison(&arguments[0].ty()).with_lane(low.like(0), low))
}

fn test<'b, 'a>(flag: &str, a: V<'b, 'a>, b: V<'b, 'a>) -> V<'b, 'a> {
    let misses = |a: V<'b, 'a>| (a & b).joined().is(IntPredicate::Eq, 0);
    let holds = match flag {
        "z" => misses(a),
        "c" => misses(a.not()),
        _ => (misses(a) | misses(a.not())).not(),
    };
    holds.resize(Unsigned, 32)
}

fn scalar<'b, 'a>(extension: &str, name: &str, arguments: &[V<'b, 'a>]) -> Option<V<'b, 'a>> {
    let width = arguments.last()?.ty().int_width().filter(|width| *width <= 64)?;
    // One more bit makes room for a shift by the whole width.
    let wide = |x: V<'b, 'a>| x.resize(Unsigned, width + 1);
    let amount = |x: V<'b, 'a>| wide(x.masked(0xff).at_most(width));
    let low_bits = |count: V<'b, 'a>| {
        (count.builder.int(&Type::Int(width + 1), 1) << amount(count))
            .plus(-1)
            .resize(Unsigned, width)
    };
    Some(match (extension, name, arguments) {
        ("bmi", "bzhi", &[x, count]) => x & low_bits(count),
        ("bmi", "bextr", &[x, control]) | ("tbm", "bextri", &[x, control]) => {
            wide(x).shift_right(Unsigned, amount(control)).resize(Unsigned, width)
                & low_bits(control.shift_right_by(Unsigned, 8))
        }
        ("bmi", "pext" | "pdep", &[x, mask]) => {
            // Lane n moves the bit that bit n of the mask is about.
            let masks = mask.splat(width);
            let places = masks.like_each(|lane| lane);
            let ranks = (masks & masks.like_each(|lane| power(lane) - 1)).apply("ctpop", &[]);
            let (from, to) = if name == "pext" { (places, ranks) } else { (ranks, places) };
            ((x.splat(width).shift_right(Unsigned, from)
                & masks.shift_right(Unsigned, places).masked(1))
                << to)
                .reduce("or")
        }
        ("", "addcarry" | "subborrow", &[carry, a, b]) => {
            let second = wide(b) + wide(carry.is(IntPredicate::Ne, 0));
            let all = if name == "addcarry" { wide(a) + second } else { wide(a) - second };
            all.top_bits().resize(Unsigned, 8).with_members(&[all.resize(Unsigned, width)])
        }
        ("sse42", "crc32", &[sum, data]) => {
            const POLYNOMIAL: u32 = 0x82f6_3b78;
            let step = |state: V<'b, 'a>, _| {
                state.shift_right_by(Unsigned, 1)
                    ^ state.resize(Unsigned, 1).select(state.like(POLYNOMIAL), state.like(0))
            };
            let start = sum.resize(Unsigned, 32).resize(Unsigned, width.max(32))
                ^ data.resize(Unsigned, width.max(32));
            (0..width).fold(start, step).resize(Unsigned, sum.width())
        }
        _ => return None,
    })
}

//! The operators, functions and predicates of constant expressions, each as the instructions that it stands for.

use super::graph::Graph;
use super::scanner::{Result, fault};
use crate::rule::{Id, Op};
use crate::types::{Constraint, Scalar};
use lockstep_ir::BinaryOp::{self, *};
use lockstep_ir::CastOp;
use lockstep_ir::IntPredicate::{Eq, Ne, Slt, Ugt, Ule, Ult};
use std::ops::Range;

/// A builtin's number of arguments, which share one integer type, and its instructions.
pub(super) type Builtin = (usize, fn(&mut Graph, &[Id]) -> Id);

/// As on `APInt` and in SMT-LIB: no operator on constants gives poison or has undefined behaviour.
pub(super) fn operator(g: &mut Graph, op: BinaryOp, a: Id, b: Id) -> Id {
    match op {
        Shl | LShr | AShr => {
            let width = g.width(a);
            let in_range = g.compare(Ult, b, width);
            let beyond = match op {
                AShr => {
                    let last = g.with_int(Sub, width, 1);
                    g.binary(AShr, a, last)
                }
                _ => g.int(0, a),
            };
            let shifted = g.binary(op, a, b);
            g.select(in_range, shifted, beyond)
        }
        UDiv | URem => {
            let (is_zero, one) = (g.compare_with(Eq, b, 0), g.int(1, b));
            let divisor = g.select(is_zero, one, b);
            let (result, by_zero) =
                (g.binary(op, a, divisor), if op == UDiv { g.int(-1, a) } else { a });
            g.select(is_zero, by_zero, result)
        }
        SDiv | SRem => {
            let (is_zero, is_minus_one) = (g.compare_with(Eq, b, 0), g.compare_with(Eq, b, -1));
            let (is_special, zero, one) =
                (g.binary(Or, is_zero, is_minus_one), g.int(0, a), g.int(1, a));
            // At one bit, the 1 that stands in for the divisor is -1, so the dividend has a stand-in too.
            let (dividend, divisor) = (g.select(is_special, zero, a), g.select(is_special, one, b));
            let result = g.binary(op, dividend, divisor);
            if op == SRem {
                return g.select(is_zero, a, result);
            }
            let (is_negative, ones) = (g.compare_with(Slt, a, 0), g.int(-1, a));
            let (by_zero, negated) = (g.select(is_negative, one, ones), g.binary(Sub, zero, a));
            let otherwise = g.select(is_minus_one, negated, result);
            g.select(is_zero, by_zero, otherwise)
        }
        _ => g.binary(op, a, b),
    }
}

pub(super) fn function(name: &str) -> Option<Builtin> {
    Some(match name {
        "abs" => (1, |g, a| g.intrinsic("abs", a, Some(0))),
        "max" | "smax" => (2, |g, a| g.intrinsic("smax", a, None)),
        "min" | "smin" => (2, |g, a| g.intrinsic("smin", a, None)),
        "umax" => (2, |g, a| g.intrinsic("umax", a, None)),
        "umin" => (2, |g, a| g.intrinsic("umin", a, None)),
        "shl" => (2, |g, a| operator(g, Shl, a[0], a[1])),
        "lshr" => (2, |g, a| operator(g, LShr, a[0], a[1])),
        "ashr" => (2, |g, a| operator(g, AShr, a[0], a[1])),
        "udiv" => (2, |g, a| operator(g, UDiv, a[0], a[1])),
        "urem" => (2, |g, a| operator(g, URem, a[0], a[1])),
        "sdiv" => (2, |g, a| operator(g, SDiv, a[0], a[1])),
        "srem" => (2, |g, a| operator(g, SRem, a[0], a[1])),
        "countLeadingZeros" | "ctlz" => (1, |g, a| count(g, "ctlz", a[0], Some(0))),
        "countTrailingZeros" | "cttz" => (1, |g, a| count(g, "cttz", a[0], Some(0))),
        "countPopulation" | "popcount" | "ctpop" => (1, |g, a| count(g, "ctpop", a[0], None)),
        "log2" => (1, |g, a| {
            let (nonzero, width) = (g.with_int(Or, a[0], 1), g.width(a[0]));
            let (zeros, last) =
                (g.intrinsic("ctlz", &[nonzero], Some(0)), g.with_int(Sub, width, 1));
            let log = g.binary(Sub, last, zeros);
            resized(g, Op::Resize, log)
        }),
        "zext" => (1, |g, a| resized(g, Op::Cast(CastOp::ZExt), a[0])),
        "sext" => (1, |g, a| resized(g, Op::Cast(CastOp::SExt), a[0])),
        "trunc" => (1, |g, a| resized(g, Op::Cast(CastOp::Trunc), a[0])),
        "ZExtOrTrunc" => (1, |g, a| resized(g, Op::Resize, a[0])),
        "computeKnownZeroBits" => (1, |g, a| known_bits(g, "KnownZero", a[0], a[0])),
        "computeKnownOneBits" => (1, |g, a| {
            let inverse = g.not(a[0]);
            known_bits(g, "KnownOne", a[0], inverse)
        }),
        "ComputeNumSignBits" => (1, |g, a| {
            let (is_negative, inverse) = (g.compare_with(Slt, a[0], 0), g.not(a[0]));
            let magnitude = g.select(is_negative, inverse, a[0]);
            let exact = g.intrinsic("ctlz", &[magnitude], Some(0));
            let found = analysis(g, "SignBits", a[0], exact, |g, found| {
                let (some, few) = (g.compare_with(Ugt, found, 0), g.compare(Ule, found, exact));
                let few = g.node(Op::Noticed, &[few], g.ty(few));
                let width = g.width(a[0]);
                let fits = g.compare(Ule, found, width);
                let some = g.binary(And, some, fits);
                g.binary(And, some, few)
            });
            resized(g, Op::Resize, found)
        }),
        _ => return None,
    })
}

pub(super) fn predicate(name: &str) -> Option<Builtin> {
    Some(match name {
        "isPowerOf2" => (1, |g, a| {
            let (nonzero, sparse) = (g.compare_with(Ne, a[0], 0), shares_no_bit(g, a[0], -1));
            g.binary(And, nonzero, sparse)
        }),
        "isPowerOf2OrZero" => (1, |g, a| shares_no_bit(g, a[0], -1)),
        "isSignBit" | "isSignMask" => (1, |g, a| {
            let (one, width) = (g.int(1, a[0]), g.width(a[0]));
            let last = g.with_int(Sub, width, 1);
            let sign = g.binary(Shl, one, last);
            g.compare(Eq, a[0], sign)
        }),
        "isMask" => (1, |g, a| {
            let (nonzero, low) = (g.compare_with(Ne, a[0], 0), shares_no_bit(g, a[0], 1));
            g.binary(And, nonzero, low)
        }),
        "isShiftedMask" => (1, |g, a| {
            let below = g.with_int(Add, a[0], -1);
            let filled = g.binary(Or, a[0], below);
            let (nonzero, low) = (g.compare_with(Ne, a[0], 0), shares_no_bit(g, filled, 1));
            g.binary(And, nonzero, low)
        }),
        "MaskedValueIsZero" | "haveNoCommonBitsSet" => (2, |g, a| are_disjoint(g, a[0], a[1])),
        "WillNotOverflowSignedAdd" => (2, |g, a| fits(g, "sadd.with.overflow", a)),
        "WillNotOverflowUnsignedAdd" => (2, |g, a| fits(g, "uadd.with.overflow", a)),
        "WillNotOverflowSignedSub" => (2, |g, a| fits(g, "ssub.with.overflow", a)),
        "WillNotOverflowUnsignedSub" => (2, |g, a| fits(g, "usub.with.overflow", a)),
        "WillNotOverflowSignedMul" => (2, |g, a| fits(g, "smul.with.overflow", a)),
        "WillNotOverflowUnsignedMul" => (2, |g, a| fits(g, "umul.with.overflow", a)),
        "WillNotOverflowSignedShl" => (2, |g, a| shifts_back(g, AShr, a)),
        "WillNotOverflowUnsignedShl" => (2, |g, a| shifts_back(g, LShr, a)),
        _ => return None,
    })
}

pub(super) fn apply(
    g: &mut Graph,
    (arity, build): Builtin,
    arguments: &[Id],
    span: Range<usize>,
) -> Result<Id> {
    if arguments.len() != arity {
        return fault(span, format!("this takes {}", ["one argument", "two arguments"][arity - 1]));
    }
    g.alike(arguments, Scalar::AnyInt, span)?;
    Ok(build(g, arguments))
}

fn resized(g: &mut Graph, op: Op, value: Id) -> Id {
    let from = g.ty(value);
    let to = g.rule.types.with_scalar(from, Scalar::AnyInt);
    g.rule.types.constraints.extend(match op {
        Op::Cast(CastOp::Trunc) => Some(Constraint::Narrower(to, from)),
        Op::Cast(_) => Some(Constraint::Narrower(from, to)),
        _ => None,
    });
    g.node(op, &[value], to)
}

fn count(g: &mut Graph, name: &'static str, value: Id, immediate: Option<u32>) -> Id {
    let count = g.intrinsic(name, &[value], immediate);
    resized(g, Op::Resize, count)
}

fn are_disjoint(g: &mut Graph, a: Id, b: Id) -> Id {
    let common = g.binary(And, a, b);
    g.compare_with(Eq, common, 0)
}

fn shares_no_bit(g: &mut Graph, value: Id, step: i32) -> Id {
    let neighbour = g.with_int(Add, value, step);
    are_disjoint(g, value, neighbour)
}

fn fits(g: &mut Graph, name: &'static str, operands: &[Id]) -> Id {
    let both = g.with_overflow(name, operands[0], operands[1]);
    let flag = g.rule.types.members(g.ty(both))[1];
    let overflows = g.node(Op::ExtractValue(1), &[both], flag);
    g.not(overflows)
}

fn shifts_back(g: &mut Graph, back: BinaryOp, operands: &[Id]) -> Id {
    let shifted = operator(g, Shl, operands[0], operands[1]);
    let restored = operator(g, back, shifted, operands[1]);
    let (is_kept, width) = (g.compare(Eq, restored, operands[0]), g.width(operands[0]));
    let is_short = g.compare(Ult, operands[1], width);
    g.binary(And, is_kept, is_short)
}

/// Some of the bits that are clear in `bits`.
fn known_bits(g: &mut Graph, kind: &str, value: Id, bits: Id) -> Id {
    let exact = g.not(bits);
    analysis(g, kind, value, exact, |g, found| {
        let holds = are_disjoint(g, found, bits);
        g.node(Op::Noticed, &[holds], g.ty(holds))
    })
}

/// What an analysis finds: `exact` for a constant, and otherwise any constant that `is_true` of the value.
fn analysis(
    g: &mut Graph,
    kind: &str,
    value: Id,
    exact: Id,
    is_true: impl Fn(&mut Graph, Id) -> Id,
) -> Id {
    if g.is_constant(value) {
        return exact;
    }
    let name = match g.rule.nodes[value].name.strip_prefix('%') {
        Some(name) if !g.rule.target.contains(&value) => format!("{kind}.{name}"),
        _ => format!("{kind}{value}"),
    };
    g.find(&name).unwrap_or_else(|| {
        let found = g.variable(Op::Symbol, &name, g.ty(value));
        let finding = is_true(g, found);
        g.findings.push(finding);
        found
    })
}

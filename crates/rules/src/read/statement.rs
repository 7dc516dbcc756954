//! One line of a rule's source or target.

use super::builtins;
use super::expression::Parser;
use super::scanner::{Result, fault, unsupported};
use crate::rule::{Flag, Id, Op};
use crate::types::{Constraint, Lanes, Scalar, Ty};
use lockstep_ir::{BinaryOp, CastOp, FloatOp, FloatPredicate, IntPredicate};
use num_traits::ToPrimitive;
use std::ops::Range;

/// The name under which the operand of `ret` is compared.
const RETURNED: &str = "the returned value";
const FLAGS: [&str; 6] = ["nuw", "nsw", "exact", "disjoint", "nneg", "samesign"];
const FAST_MATH: [&str; 8] = ["nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc", "fast"];
const UNSUPPORTED: [&str; 17] = [
    "alloca",
    "load",
    "store",
    "getelementptr",
    "gep",
    "ptrtoint",
    "inttoptr",
    "malloc",
    "calloc",
    "free",
    "memcpy",
    "memset",
    "br",
    "phi",
    "switch",
    "ZExtOrTruncPtr",
    "assume_non_poison",
];

#[derive(Clone, Copy)]
enum Shape {
    Ints(usize),
    Floats(usize),
    /// This many integers, and then a literal.
    IntsAndLiteral(usize),
    WithOverflow,
    ReduceInts,
    ReduceFloats,
    ThreeWay,
    FloatClass,
}

/// The word in a rule, LLVM's name, and the operands.
#[rustfmt::skip]
const INTRINSICS: &[(&str, &str, Shape)] = {
    use Shape::*;
    &[
        ("smin", "smin", Ints(2)), ("smax", "smax", Ints(2)), ("umin", "umin", Ints(2)), ("umax", "umax", Ints(2)),
        ("sadd_sat", "sadd.sat", Ints(2)), ("uadd_sat", "uadd.sat", Ints(2)), ("ssub_sat", "ssub.sat", Ints(2)),
        ("usub_sat", "usub.sat", Ints(2)), ("sshl_sat", "sshl.sat", Ints(2)), ("ushl_sat", "ushl.sat", Ints(2)),
        ("fshl", "fshl", Ints(3)), ("fshr", "fshr", Ints(3)), ("clmul", "clmul", Ints(2)),
        ("ctpop", "ctpop", Ints(1)), ("bswap", "bswap", Ints(1)), ("bitreverse", "bitreverse", Ints(1)),
        ("abs", "abs", IntsAndLiteral(1)), ("ctlz", "ctlz", IntsAndLiteral(1)), ("cttz", "cttz", IntsAndLiteral(1)),
        ("smul_fix", "smul.fix", IntsAndLiteral(2)), ("smul_fix_sat", "smul.fix.sat", IntsAndLiteral(2)),
        ("umul_fix", "umul.fix", IntsAndLiteral(2)), ("umul_fix_sat", "umul.fix.sat", IntsAndLiteral(2)),
        ("sadd_overflow", "sadd.with.overflow", WithOverflow), ("uadd_overflow", "uadd.with.overflow", WithOverflow),
        ("ssub_overflow", "ssub.with.overflow", WithOverflow), ("usub_overflow", "usub.with.overflow", WithOverflow),
        ("smul_overflow", "smul.with.overflow", WithOverflow), ("umul_overflow", "umul.with.overflow", WithOverflow),
        ("scmp", "scmp", ThreeWay), ("ucmp", "ucmp", ThreeWay),
        ("reduce_add", "vector.reduce.add", ReduceInts), ("reduce_mul", "vector.reduce.mul", ReduceInts),
        ("reduce_and", "vector.reduce.and", ReduceInts), ("reduce_or", "vector.reduce.or", ReduceInts),
        ("reduce_xor", "vector.reduce.xor", ReduceInts),
        ("reduce_smin", "vector.reduce.smin", ReduceInts), ("reduce_smax", "vector.reduce.smax", ReduceInts),
        ("reduce_umin", "vector.reduce.umin", ReduceInts), ("reduce_umax", "vector.reduce.umax", ReduceInts),
        ("reduce_fmin", "vector.reduce.fmin", ReduceFloats), ("reduce_fmax", "vector.reduce.fmax", ReduceFloats),
        ("reduce_fminimum", "vector.reduce.fminimum", ReduceFloats), ("reduce_fmaximum", "vector.reduce.fmaximum", ReduceFloats),
        ("fmin", "minnum", Floats(2)), ("fmax", "maxnum", Floats(2)),
        ("fminimum", "minimum", Floats(2)), ("fmaximum", "maximum", Floats(2)),
        ("fminimumnum", "minimumnum", Floats(2)), ("fmaximumnum", "maximumnum", Floats(2)),
        ("copysign", "copysign", Floats(2)), ("fma", "fma", Floats(3)), ("fmuladd", "fmuladd", Floats(3)),
        ("fabs", "fabs", Floats(1)), ("sqrt", "sqrt", Floats(1)), ("canonicalize", "canonicalize", Floats(1)),
        ("floor", "floor", Floats(1)), ("ceil", "ceil", Floats(1)), ("ftrunc", "trunc", Floats(1)),
        ("rint", "rint", Floats(1)), ("nearbyint", "nearbyint", Floats(1)),
        ("round", "round", Floats(1)), ("roundeven", "roundeven", Floats(1)),
        ("is_fpclass", "is.fpclass", FloatClass),
    ]
};

/// The word that a rule has for an intrinsic, given LLVM's name without `llvm.` and its types.
pub(crate) fn intrinsic_word(which: lockstep_ir::Intrinsic) -> Option<&'static str> {
    let is_it = |name| matches!(Op::intrinsic(name, None), Op::Intrinsic { which: found, .. } if found == which);
    INTRINSICS.iter().find(|row| is_it(row.1)).map(|row| row.0)
}

/// `%NAME = INSTRUCTION`, `%NAME = OPERAND`, `ret OPERAND`, `assume(OPERAND)`, `call ...`, `unreachable` or `skip`.
pub(super) fn statement(p: &mut Parser) -> Result<()> {
    let (start, word) = (p.s.position(), p.s.word());
    let void = p.g.rule.types.single(Scalar::Void);
    let (name, span, id) = if let Some(name) = p.s.name('%') {
        let span = p.s.since(start);
        p.s.expect("=")?;
        let id = instruction(p)?;
        if *p.g.rule.types.scalar(p.g.ty(id)) == Scalar::Void {
            return fault(span, "a value cannot be void");
        }
        (name, span, id)
    } else if p.s.eat("ret") {
        (RETURNED, p.s.since(start), copy(p)?)
    } else if p.s.eat("assume") || p.s.eat("unreachable") {
        let condition = if word == "assume" {
            p.s.expect("(")?;
            let condition = p.operand()?;
            p.s.expect(")").map(|()| condition)?
        } else {
            p.g.truth(false)
        };
        let truth = p.g.rule.types.single(Scalar::Int(1));
        p.g.unify(p.g.ty(condition), truth, p.s.since(start))?;
        ("", 0..0, p.g.node(Op::Assume, &[condition], void))
    } else if word == "call" || UNSUPPORTED.contains(&word) {
        ("", 0..0, instruction(p)?)
    } else if p.s.eat("skip") {
        return p.s.finish();
    } else {
        return p.s.expected("an instruction, such as `%r = add %x, C`");
    };
    p.s.finish()?;
    p.g.define(id, name, span)
}

fn copy(p: &mut Parser) -> Result<Id> {
    let value = p.operand()?;
    Ok(p.g.node(Op::Copy, &[value], p.g.ty(value)))
}

fn instruction(p: &mut Parser) -> Result<Id> {
    let (word, span) = (p.s.word(), p.s.next_span());
    if UNSUPPORTED.contains(&word) {
        return unsupported(span, &format!("`{word}`"));
    }
    if builtins::function(word).is_some() && p.s.rest()[word.len()..].starts_with('(') {
        return copy(p);
    }
    let before = p.s.clone();
    p.s.take_word();
    let mut flags = Vec::new();
    while let Some(word) = FLAGS.into_iter().chain(FAST_MATH).find(|&flag| flag == p.s.word()) {
        flags.push(Flag { word, span: p.s.next_span() });
        p.s.take_word();
    }
    let Some(id) = operation(p, word, span.clone())? else {
        p.s = before;
        return copy(p);
    };
    let node = &p.g.rule.nodes[id];

    for Flag { word: flag, span } in &flags {
        let takes_fast_math = match node.op {
            Op::FloatBinary(_)
            | Op::FNeg
            | Op::FCmp(_)
            | Op::Cast(CastOp::FpExt | CastOp::FpTrunc) => true,
            Op::Select | Op::Call { .. } | Op::Intrinsic { .. } => p.g.rule.types.is_float(node.ty),
            _ => false,
        };
        if !(node.op.possible_flags().contains(flag) || takes_fast_math && FAST_MATH.contains(flag))
        {
            return fault(span.clone(), format!("this `{word}` cannot be {flag}"));
        }
    }
    let node = &mut p.g.rule.nodes[id];
    (node.flags, node.span) = (flags, span);
    Ok(id)
}

fn operands(p: &mut Parser, count: usize) -> Result<Vec<Id>> {
    (0..count).map(|index| if index == 0 { p.operand() } else { next_operand(p) }).collect()
}

fn next_operand(p: &mut Parser) -> Result<Id> {
    p.s.expect(",")?;
    p.operand()
}

fn alike(p: &mut Parser, count: usize, scalar: Scalar) -> Result<(Vec<Id>, Ty)> {
    let start = p.s.position();
    let ids = operands(p, count)?;
    let ty = p.g.alike(&ids, scalar, p.s.since(start))?;
    Ok((ids, ty))
}

/// What follows the flags. `None` if the word is no opcode.
fn operation(p: &mut Parser, word: &str, span: Range<usize>) -> Result<Option<Id>> {
    if let Some(&(_, name, shape)) = INTRINSICS.iter().find(|row| row.0 == word) {
        return intrinsic(p, name, shape, span).map(Some);
    }
    let (op, (operands, ty)) = if let Some(op) = BinaryOp::from_keyword(word) {
        (Op::Binary(op), alike(p, 2, Scalar::AnyInt)?)
    } else if let Some(op) = FloatOp::from_keyword(word) {
        (Op::FloatBinary(op), alike(p, 2, Scalar::AnyFloat)?)
    } else if let Some(op) = CastOp::from_keyword(word) {
        (Op::Cast(op), cast(p, Some(op), span)?)
    } else {
        match word {
            "ZExtOrTrunc" => (Op::Resize, cast(p, None, span)?),
            "fneg" => (Op::FNeg, alike(p, 1, Scalar::AnyFloat)?),
            "freeze" => (Op::Freeze, alike(p, 1, Scalar::Any)?),
            "icmp" | "fcmp" => comparison(p, word == "icmp")?,
            "select" => (Op::Select, select(p, span)?),
            "extractelement" | "insertelement" | "shufflevector" => on_lanes(p, word, span)?,
            "extractvalue" | "insertvalue" => on_members(p, word == "insertvalue", span)?,
            "call" => call(p)?,
            "ffs" => {
                // One more than the trailing zeros, or 0 for 0. The operand is used once, in case it is undef.
                let (operands, ty) = alike(p, 1, Scalar::AnyInt)?;
                p.g.rule.types.constraints.push(Constraint::AtLeast(ty, 2));
                let (zeros, width) =
                    (p.g.intrinsic("cttz", &operands, Some(0)), p.g.width(operands[0]));
                let more = [zeros, width].map(|count| p.g.with_int(BinaryOp::Add, count, 1));
                (Op::Binary(BinaryOp::URem), (more.into(), ty))
            }
            _ => return Ok(None),
        }
    };
    Ok(Some(p.g.node(op, &operands, ty)))
}

fn comparison(p: &mut Parser, of_integers: bool) -> Result<(Op, (Vec<Id>, Ty))> {
    let (op, scalar) = match of_integers {
        true => (IntPredicate::from_keyword(p.s.word()).map(Op::ICmp), Scalar::AnyInt),
        false => (FloatPredicate::from_keyword(p.s.word()).map(Op::FCmp), Scalar::AnyFloat),
    };
    let Some(op) = op else { return p.s.expected("a predicate, such as `ult`") };
    p.s.take_word();
    let (operands, ty) = alike(p, 2, scalar)?;
    Ok((op, (operands, p.g.rule.types.with_scalar(ty, Scalar::Int(1)))))
}

fn select(p: &mut Parser, span: Range<usize>) -> Result<(Vec<Id>, Ty)> {
    // Alive2 lets the condition be written with the type of the values, so only its lanes are heeded.
    let written = p.optional_type()?;
    let condition = p.value(written)?;
    let truth = p.g.rule.types.with_scalar(written.unwrap_or(p.g.ty(condition)), Scalar::Int(1));
    p.g.unify(p.g.ty(condition), truth, span.clone())?;
    p.s.expect(",")?;
    let (values, ty) = alike(p, 2, Scalar::Any)?;
    if p.g.rule.types.lanes(truth).is_some() {
        let lanewise = p.g.rule.types.with_scalar(truth, Scalar::Any);
        p.g.unify(ty, lanewise, span)?;
    }
    Ok((vec![condition, values[0], values[1]], ty))
}

/// `None` is `ZExtOrTrunc`.
fn cast(p: &mut Parser, op: Option<CastOp>, span: Range<usize>) -> Result<(Vec<Id>, Ty)> {
    use CastOp::*;
    let (from, to) = match op {
        None | Some(Trunc | ZExt | SExt) => (Scalar::AnyInt, Scalar::AnyInt),
        Some(FpTrunc | FpExt) => (Scalar::AnyFloat, Scalar::AnyFloat),
        Some(FpToUi | FpToSi) => (Scalar::AnyFloat, Scalar::AnyInt),
        Some(UiToFp | SiToFp) => (Scalar::AnyInt, Scalar::AnyFloat),
        Some(BitCast) => (Scalar::Any, Scalar::Any),
        Some(_) => return unsupported(span, "A pointer"),
    };
    let (operands, from) = alike(p, 1, from)?;
    let types = &mut p.g.rule.types;
    let to = if op == Some(BitCast) { types.any() } else { types.with_scalar(from, to) };
    types.constraints.extend(match op {
        Some(ZExt | SExt | FpExt) => Some(Constraint::Narrower(from, to)),
        Some(Trunc | FpTrunc) => Some(Constraint::Narrower(to, from)),
        Some(BitCast) => Some(Constraint::SameSize(from, to)),
        _ => None,
    });
    if p.s.eat("to") {
        let start = p.s.position();
        let written = p.ty()?;
        p.g.unify(to, written, p.s.since(start))?;
    }
    Ok((operands, to))
}

/// The type of a lane of a vector whose type is known by now.
fn lane_of(p: &mut Parser, vector: Id, span: Range<usize>) -> Result<(u32, Ty)> {
    let ty = p.g.ty(vector);
    let Some(count) = p.g.rule.types.lanes(ty) else {
        return fault(span, "this needs a vector, with its type, such as `<2 x i8> %v`");
    };
    Ok((count, p.g.rule.types.with_lanes(ty, Lanes::Scalar)))
}

fn on_lanes(p: &mut Parser, word: &str, span: Range<usize>) -> Result<(Op, (Vec<Id>, Ty))> {
    if word == "shufflevector" {
        let (operands, ty) = alike(p, 2, Scalar::Any)?;
        let (count, _) = lane_of(p, operands[0], span.clone())?;
        let mut mask = Vec::new();
        while p.s.eat(",") {
            let is_negative = p.s.eat("-");
            let lane =
                if p.s.eat("poison") || p.s.eat("undef") { None } else { Some(p.s.count()?) };
            mask.push(lane.filter(|&lane| !is_negative && lane < 2 * count));
        }
        if mask.is_empty() {
            return p.s.expected("the lanes to take, such as `, 1, 0`");
        }
        let ty = p.g.rule.types.with_lanes(ty, Lanes::Vector(mask.len() as u32));
        return Ok((Op::Shuffle(mask), (operands, ty)));
    }
    let inserts = word == "insertelement";
    let operands = operands(p, if inserts { 3 } else { 2 })?;
    let (_, lane) = lane_of(p, operands[0], span.clone())?;
    let index = operands[operands.len() - 1];
    let is_literal = matches!(p.g.rule.nodes[index].op, Op::Int(_));
    let is_open = *p.g.rule.types.scalar(p.g.ty(index)) == Scalar::Any;
    let wanted =
        p.g.rule.types.single(if is_literal && is_open { Scalar::Int(32) } else { Scalar::AnyInt });
    p.g.unify(p.g.ty(index), wanted, span.clone())?;
    if !inserts {
        return Ok((Op::ExtractElement, (operands, lane)));
    }
    p.g.unify(p.g.ty(operands[1]), lane, span)?;
    let ty = p.g.ty(operands[0]);
    Ok((Op::InsertElement, (operands, ty)))
}

fn on_members(p: &mut Parser, inserts: bool, span: Range<usize>) -> Result<(Op, (Vec<Id>, Ty))> {
    let operands = operands(p, if inserts { 2 } else { 1 })?;
    p.s.expect(",")?;
    let (place, ty) = (p.s.next_span(), p.g.ty(operands[0]));
    let index = p.s.count()?;
    if p.s.sees(",") {
        return unsupported(place, "A second index");
    }
    let member = match p.g.rule.types.scalar(ty) {
        Scalar::Array(count, element) => (index < *count).then_some(*element),
        Scalar::Struct(fields) => fields.get(index as usize).copied(),
        _ => return fault(span, "this needs an aggregate, with its type, such as `[2 x i8] %a`"),
    };
    let Some(member) = member else { return fault(place, "there is no such member") };
    if !inserts {
        return Ok((Op::ExtractValue(index), (operands, member)));
    }
    p.g.unify(p.g.ty(operands[1]), member, span)?;
    Ok((Op::InsertValue(index), (operands, ty)))
}

/// `[TYPE] @NAME(OPERAND, ...) ATTRIBUTE...`
fn call(p: &mut Parser) -> Result<(Op, (Vec<Id>, Ty))> {
    let ty = p.optional_type()?.unwrap_or_else(|| p.g.rule.types.any());
    let start = p.s.position();
    let Some(callee) = p.s.name('@') else { return p.s.expected("a function, such as `@f`") };
    let span = p.s.since(start);
    if matches!(callee, "@src" | "@tgt") {
        return fault(span, format!("a rule cannot call {callee}"));
    }
    p.s.expect("(")?;
    let operands = p.until(")", Parser::operand)?;
    let start = p.s.position();
    while !p.s.take_word().is_empty() || ["(", ")", ":", ","].iter().any(|sign| p.s.eat(sign)) {}
    let attributes: String = p.s.text(p.s.since(start)).into();
    // They go into the IR as they are, where a word such as `ret` would start an instruction.
    if let Err(errors) = lockstep_ir::parse(&format!("declare void @f() {attributes}")) {
        let message = format!("these are not attributes of a function: {}", errors[0].message);
        return fault(p.s.since(start), message);
    }
    let is_same = |op: &Op| matches!(op, Op::Call { callee: other, .. } if *other == callee[1..]);
    if let Some(earlier) = p.g.rule.nodes.iter().find(|node| is_same(&node.op)).cloned() {
        if earlier.operands.len() != operands.len() {
            return fault(span, format!("{callee} had another number of arguments before"));
        }
        p.g.unify(ty, earlier.ty, span.clone())?;
        for (&ours, theirs) in operands.iter().zip(earlier.operands) {
            p.g.unify(p.g.ty(ours), p.g.ty(theirs), span.clone())?;
        }
    }
    Ok((Op::Call { callee: callee[1..].into(), attributes }, (operands, ty)))
}

fn intrinsic(p: &mut Parser, name: &'static str, shape: Shape, span: Range<usize>) -> Result<Id> {
    let written = if matches!(shape, Shape::ThreeWay) { leading_type(p)? } else { None };
    let (operands, ty) = match shape {
        Shape::Ints(count) | Shape::IntsAndLiteral(count) => alike(p, count, Scalar::AnyInt)?,
        Shape::Floats(count) => alike(p, count, Scalar::AnyFloat)?,
        Shape::WithOverflow | Shape::ThreeWay => alike(p, 2, Scalar::AnyInt)?,
        Shape::ReduceInts => alike(p, 1, Scalar::AnyInt)?,
        Shape::ReduceFloats | Shape::FloatClass => alike(p, 1, Scalar::AnyFloat)?,
    };
    let mut immediate = None;
    if matches!(shape, Shape::IntsAndLiteral(_) | Shape::FloatClass) {
        p.s.expect(",")?;
        p.optional_type()?;
        let start = p.s.position();
        let literal = p.value(None)?;
        let Some(node) =
            p.g.rule.nodes.pop_if(|node| node.operands.is_empty() && node.op != Op::Symbol)
        else {
            return fault(p.s.since(start), "this operand must be a literal");
        };
        immediate = match node.op {
            _ if literal != p.g.rule.nodes.len() => None,
            Op::Int(value) => value.to_u32(),
            Op::Poison if matches!(shape, Shape::IntsAndLiteral(_)) => {
                let poison = p.g.node(Op::Poison, &[], ty);
                return Ok(p.g.node(Op::Copy, &[poison], ty));
            }
            _ => None,
        };
        if immediate.is_none() {
            return fault(p.s.since(start), "this operand must be a small literal");
        }
    }
    let result = match shape {
        Shape::WithOverflow => return Ok(p.g.with_overflow(name, operands[0], operands[1])),
        Shape::ReduceInts | Shape::ReduceFloats => lane_of(p, operands[0], span)?.1,
        Shape::FloatClass => p.g.rule.types.with_scalar(ty, Scalar::Int(1)),
        Shape::ThreeWay => {
            let result = p.g.rule.types.with_scalar(ty, Scalar::AnyInt);
            p.g.rule.types.constraints.push(Constraint::AtLeast(result, 2));
            p.g.unify(result, written.unwrap_or(result), span).map(|()| result)?
        }
        _ => ty,
    };
    // Alive2 lets a signed scale be the whole of a width that is written out, and LLVM does not.
    let has_sign_bit = name.starts_with('s') && *p.g.rule.types.scalar(ty) == Scalar::AnyInt;
    p.g.rule.types.constraints.extend(match (shape, immediate) {
        (Shape::IntsAndLiteral(2), Some(scale)) => {
            Some(Constraint::AtLeast(ty, scale.saturating_add(has_sign_bit.into())))
        }
        _ => (name == "bswap").then_some(Constraint::WholePairsOfBytes(ty)),
    });
    Ok(p.g.node(Op::intrinsic(name, immediate), &operands, result))
}

/// The result's type, if two types come next.
fn leading_type(p: &mut Parser) -> Result<Option<Ty>> {
    let before = p.s.clone();
    let first = p.optional_type()?;
    let between = p.s.clone();
    let has_second = p.optional_type()?.is_some();
    p.s = if has_second { between } else { before };
    Ok(first.filter(|_| has_second))
}

//! What each operation on integers gives, and when it gives poison or has undefined behaviour, at no fixed width.

use super::arithmetic::Arithmetic;
use super::formula::{Atom, Bit, Bitwise, Opaque, Word};
use crate::rule::{Node, Op};
use crate::types::Class;
use lockstep_ir::{BinaryOp, CastOp, IntPredicate, Intrinsic};

/// `None` is `i1`.
pub(super) type Sort = Option<Class>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Datum {
    Bit(Bit),
    Word(Word),
    /// A result and whether it overflowed.
    Checked(Word, Bit),
}

pub(super) struct Outcome {
    /// Anything, where it is poison.
    pub datum: Datum,
    /// Given operands that are not poison.
    pub poison: Bit,
}

/// The flags of `node` whose promise is broken, as one condition.
fn broken(
    m: &mut Arithmetic,
    node: &Node,
    mut breaks: impl FnMut(&mut Arithmetic, &str) -> Bit,
) -> Bit {
    let each: Vec<Bit> = node.flags.iter().map(|flag| breaks(m, flag.word)).collect();
    m.f.any(each)
}

/// For an operation whose result is poison if any operand is. `None` if it is beyond the prover.
pub(super) fn strict(
    m: &mut Arithmetic,
    node: &Node,
    sort: Sort,
    operands: &[Datum],
) -> Option<Outcome> {
    use Datum::{Bit as B, Checked, Word as W};
    let (datum, poison) = match (&node.op, operands, sort) {
        (Op::Copy, &[datum], _) => (datum, Bit::FALSE),
        (Op::ExtractValue(index), &[Checked(word, bit)], _) => {
            (if *index == 0 { W(word) } else { B(bit) }, Bit::FALSE)
        }
        (Op::Binary(op), &[W(a), W(b)], _) => binary(m, node, *op, a, b),
        (Op::Binary(op), &[B(a), B(b)], _) => binary_on_bits(m, node, *op, a, b)?,
        (Op::ICmp(predicate), &[a, b], _) => {
            let signs = [is_negative(m, a)?, is_negative(m, b)?];
            (B(compare(m, *predicate, a, b)?), broken(m, node, |m, _| m.f.xor(signs[0], signs[1])))
        }
        (Op::Resize | Op::Cast(CastOp::ZExt | CastOp::SExt), &[value], _) => {
            let is_negative = is_negative(m, value)?;
            (
                resize(m, value, sort, node.op == Op::Cast(CastOp::SExt))?,
                broken(m, node, |_, _| is_negative),
            )
        }
        (Op::Cast(CastOp::Trunc), &[W(word)], _) => {
            let narrow = resize(m, W(word), sort, false)?;
            let mut loses = |is_signed| {
                let back = resize(m, narrow, Some(m.f.class(word)), is_signed)?;
                compare(m, IntPredicate::Ne, back, W(word))
            };
            let (unsigned, signed) = (loses(false)?, loses(true)?);
            (narrow, broken(m, node, |_, flag| if flag == "nsw" { signed } else { unsigned }))
        }
        (Op::Intrinsic { which, name, immediate }, _, _) => {
            let word = |datum: &Datum| if let W(word) = datum { Some(*word) } else { None };
            let words: Vec<Word> = operands.iter().map(word).collect::<Option<_>>()?;
            intrinsic(m, *which, name, *immediate != Some(0), sort, &words)?
        }
        _ => return None,
    };
    Some(Outcome { datum, poison })
}

pub(super) fn select(m: &mut Arithmetic, condition: Bit, a: Datum, b: Datum) -> Option<Datum> {
    match (a, b) {
        (Datum::Bit(a), Datum::Bit(b)) => Some(Datum::Bit(m.f.choose(condition, a, b))),
        (Datum::Word(a), Datum::Word(b)) => Some(Datum::Word(m.select(condition, a, b))),
        _ => None,
    }
}

fn is_negative(m: &mut Arithmetic, datum: Datum) -> Option<Bit> {
    match datum {
        Datum::Bit(bit) => Some(bit),
        Datum::Word(word) => Some(m.f.is_negative(word)),
        Datum::Checked(..) => None,
    }
}

pub(super) fn compare(
    m: &mut Arithmetic,
    predicate: IntPredicate,
    a: Datum,
    b: Datum,
) -> Option<Bit> {
    use IntPredicate::*;
    Some(match (predicate, a, b) {
        (Ne, ..) => !compare(m, Eq, a, b)?,
        (Ugt, ..) => compare(m, Ult, b, a)?,
        (Sgt, ..) => compare(m, Slt, b, a)?,
        (Uge, ..) => !compare(m, Ult, a, b)?,
        (Sge, ..) => !compare(m, Slt, a, b)?,
        (Ule, ..) => !compare(m, Ult, b, a)?,
        (Sle, ..) => !compare(m, Slt, b, a)?,
        (Eq, Datum::Word(a), Datum::Word(b)) => m.f.equal(a, b),
        (Ult, Datum::Word(a), Datum::Word(b)) => m.less(a, b),
        (Slt, Datum::Word(a), Datum::Word(b)) => m.f.signed_less(a, b),
        (Eq, Datum::Bit(a), Datum::Bit(b)) => !m.f.xor(a, b),
        (Ult, Datum::Bit(a), Datum::Bit(b)) => m.f.and(!a, b),
        (Slt, Datum::Bit(a), Datum::Bit(b)) => m.f.and(a, !b),
        (Eq, Datum::Checked(a, first), Datum::Checked(b, second)) => {
            let (equal, flags_differ) = (m.f.equal(a, b), m.f.xor(first, second));
            m.f.and(equal, !flags_differ)
        }
        _ => return None,
    })
}

fn resize(m: &mut Arithmetic, datum: Datum, to: Sort, is_signed: bool) -> Option<Datum> {
    Some(match (datum, to) {
        (Datum::Bit(_), None) => datum,
        (Datum::Bit(bit), Some(class)) => {
            let (set, zero) =
                (m.f.constant(class, if is_signed { -1 } else { 1 }), m.f.constant(class, 0));
            Datum::Word(m.f.select(bit, set, zero))
        }
        (Datum::Word(word), None) => {
            let one = m.f.constant(m.f.class(word), 1);
            Datum::Bit(!m.share_no_bit(word, one))
        }
        (Datum::Word(word), Some(class)) if class == m.f.class(word) => datum,
        (Datum::Word(word), Some(class)) => {
            Datum::Word(m.f.of_atom(class, Atom::Resized { word, is_signed }))
        }
        (Datum::Checked(..), _) => return None,
    })
}

fn binary(m: &mut Arithmetic, node: &Node, op: BinaryOp, a: Word, b: Word) -> (Datum, Bit) {
    use BinaryOp::*;
    let word = match op {
        Add => m.f.add(a, b),
        Sub => m.f.sub(a, b),
        Mul => m.f.mul(a, b),
        And => m.f.bitwise(Bitwise::And, a, b),
        Or => m.f.bitwise(Bitwise::Or, a, b),
        Xor => m.f.bitwise(Bitwise::Xor, a, b),
        Shl => m.shl(a, b),
        LShr | AShr => m.shr(a, b, op == AShr),
        UDiv | SDiv => m.divide(a, b, op == SDiv).0,
        URem | SRem => m.divide(a, b, op == SRem).1,
    };
    let breaks = broken(m, node, |m, flag| match op {
        Add | Sub => m.add_overflows(a, b, op == Sub, flag == "nsw"),
        Mul => m.mul_overflows(a, b, flag == "nsw"),
        Shl => m.shl_overflows(a, b, flag == "nsw"),
        LShr | AShr => !m.shifts_exactly(a, b),
        UDiv | SDiv => {
            let (_, remainder) = m.divide(a, b, op == SDiv);
            !m.f.is_zero(remainder)
        }
        Or => !m.share_no_bit(a, b),
        And | Xor | URem | SRem => Bit::FALSE,
    });
    let in_range = if matches!(op, Shl | LShr | AShr) { m.in_range(b) } else { Bit::TRUE };
    (Datum::Word(word), m.f.or(!in_range, breaks))
}

fn binary_on_bits(
    m: &mut Arithmetic,
    node: &Node,
    op: BinaryOp,
    a: Bit,
    b: Bit,
) -> Option<(Datum, Bit)> {
    use BinaryOp::*;
    let both = m.f.and(a, b);
    let (bit, poison) = match op {
        And => (both, Bit::FALSE),
        Xor => (m.f.xor(a, b), Bit::FALSE),
        Or => (m.f.or(a, b), broken(m, node, |_, _| both)),
        Add => (m.f.xor(a, b), broken(m, node, |_, _| both)),
        Sub => (m.f.xor(a, b), broken(m, node, |m, _| m.f.and(!a, b))),
        Mul => (both, broken(m, node, |_, flag| if flag == "nsw" { both } else { Bit::FALSE })),
        Shl | LShr | AShr => (a, b),
        UDiv | SDiv | URem | SRem => return None,
    };
    Some((Datum::Bit(bit), poison))
}

/// When a division has undefined behaviour, other than by a divisor that is poison.
pub(super) fn division_traps(
    m: &mut Arithmetic,
    op: BinaryOp,
    a: Word,
    a_is_poison: Bit,
    b: Word,
) -> Bit {
    let by_zero = m.f.is_zero(b);
    if matches!(op, BinaryOp::UDiv | BinaryOp::URem) {
        return by_zero;
    }
    let (least, next) = (m.f.of_atom(m.f.class(a), Atom::SignMask), m.f.plus(b, 1));
    let (is_least, by_minus_one) = (m.f.equal(a, least), m.f.is_zero(next));
    let may_be_least = m.f.or(is_least, a_is_poison);
    let overflows = m.f.and(may_be_least, by_minus_one);
    m.f.or(by_zero, overflows)
}

fn intrinsic(
    m: &mut Arithmetic,
    which: Intrinsic,
    name: &'static str,
    may_poison: bool,
    sort: Sort,
    operands: &[Word],
) -> Option<(Datum, Bit)> {
    use Intrinsic::*;
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    let class = m.f.class(a);
    let is_signed = matches!(
        which,
        SMin | SMax
            | SCmp
            | SAddSat
            | SSubSat
            | SAddWithOverflow
            | SSubWithOverflow
            | SMulWithOverflow
    );
    let subtracts = matches!(which, SSubSat | USubSat | SSubWithOverflow | USubWithOverflow);
    let less =
        |m: &mut Arithmetic, a, b| if is_signed { m.f.signed_less(a, b) } else { m.less(a, b) };
    let sum = if subtracts { m.f.sub(a, b) } else { m.f.add(a, b) };
    let (least, mut poison) = (m.f.of_atom(class, Atom::SignMask), Bit::FALSE);
    let word = match which {
        SMin | UMin | SMax | UMax => {
            let is_less = less(m, a, b);
            m.f.select(if matches!(which, SMin | UMin) { is_less } else { !is_less }, a, b)
        }
        SCmp | UCmp => {
            let (is_less, is_greater) = (less(m, a, b), less(m, b, a));
            let [below, zero, above] =
                [-1, 0, 1].map(|value| m.f.constant(sort.unwrap_or(class), value));
            let otherwise = m.f.select(is_greater, above, zero);
            sort.map(|_| m.f.select(is_less, below, otherwise))?
        }
        Abs => {
            poison = m.f.equal(a, least);
            let (is_negative, negated) = (m.f.is_negative(a), m.f.times(a, -1));
            m.f.select(is_negative, negated, a)
        }
        SAddWithOverflow | UAddWithOverflow | SSubWithOverflow | USubWithOverflow => {
            return Some((
                Datum::Checked(sum, m.add_overflows(a, b, subtracts, is_signed)),
                poison,
            ));
        }
        SMulWithOverflow | UMulWithOverflow => {
            return Some((Datum::Checked(m.f.mul(a, b), m.mul_overflows(a, b, is_signed)), poison));
        }
        SAddSat | UAddSat | SSubSat | USubSat => {
            let limit = if is_signed {
                let (is_negative, greatest) = (m.f.is_negative(a), m.f.plus(least, -1));
                m.f.select(is_negative, least, greatest)
            } else {
                m.f.constant(class, if subtracts { 0 } else { -1 })
            };
            let overflows = m.add_overflows(a, b, subtracts, is_signed);
            m.f.select(overflows, limit, sum)
        }
        Ctlz | Cttz => {
            poison = m.f.is_zero(a);
            m.f.opaque(class, Opaque::Named(name), operands)
        }
        Ctpop | Bswap | BitReverse | Fshl | Fshr | Clmul => {
            m.f.opaque(class, Opaque::Named(name), operands)
        }
        _ => return None,
    };
    Some((Datum::Word(word), if may_poison { poison } else { Bit::FALSE }))
}

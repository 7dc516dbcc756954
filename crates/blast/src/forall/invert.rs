//! Solves for a universal variable by undoing the operators above it.
//!
//! The results are guesses, to be tried by evaluation: an operator without an inverse gets one that is often right.

use lockstep_term::{Bv, FloatOp, Op, Sort, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::abstraction::deciding_operands;

const MOST_STEPS: usize = 2000;
const MOST_GOALS_PER_TERM: u32 = 6;

/// Pairs of a universal variable and a term for it, from the comparisons that give `body` its value.
///
/// A term may mention other universal variables. `holds` gives the values of conditions, and `is_dependent` tells
/// which terms contain a universal variable.
pub(super) fn solutions(
    t: &Terms,
    body: Term,
    holds: impl Fn(Term) -> bool,
    is_dependent: impl Fn(Term) -> bool,
) -> Vec<(Term, Term)> {
    // Each goal is a term and the value it should have.
    let mut goals = std::collections::VecDeque::new();
    let (mut seen, mut stack) = (FxHashSet::default(), std::collections::VecDeque::from([body]));
    let mut inequalities = Vec::new();
    // While the body is still true, each comparison is a chance to change that by coming out the other way.
    let wanted = |term: Term| holds(term) != holds(body);
    while let Some(term) = stack.pop_front() {
        if !is_dependent(term) || !seen.insert(term) {
            continue;
        }
        stack.extend(deciding_operands(t, term, &holds));
        match (t.op(term), &t.args(term)[..]) {
            (Op::Eq, &[a, b]) if wanted(term) => goals.extend([(a, b), (b, a)]),
            (Op::Eq, &[a, b]) if t.sort(a) == Sort::Bool => {
                goals.extend([(a, t.not(b)), (b, t.not(a))])
            }
            (Op::Eq, &[a, b]) => inequalities.extend([(a, t.bv_not(b)), (b, t.bv_not(a))]),
            (Op::Ult | Op::Slt, &[a, b]) => {
                let gap = t.bv(t.width(a), wanted(term).into());
                inequalities.extend([(a, t.sub(b, gap)), (b, t.add(a, gap))]);
            }
            _ => {}
        }
    }
    let (mut found, mut visits) = (Vec::new(), FxHashMap::<Term, u32>::default());
    for _ in 0..MOST_STEPS {
        if goals.is_empty() {
            goals.extend(inequalities.drain(..));
        }
        let Some((term, value)) = goals.pop_front() else { break };
        let count = visits.entry(term).or_default();
        *count += 1;
        if !is_dependent(term) || *count > MOST_GOALS_PER_TERM {
            continue;
        }
        if t.is_var(term) {
            found.push((term, value));
        }
        // Two uses of one operator are equal if their operands are.
        let (own, other) = (t.args(term), t.args(value));
        if t.op(term) == t.op(value)
            && own.iter().map(|&it| t.sort(it)).eq(other.iter().map(|&it| t.sort(it)))
        {
            goals.extend(own.iter().copied().zip(other.iter().copied()));
            if t.op(term).is_commutative() {
                goals.extend(own.iter().copied().zip(other.iter().copied().rev()));
            }
        }
        for (position, &operand) in
            t.args(term).iter().enumerate().filter(|(_, operand)| is_dependent(**operand))
        {
            goals.extend(undo(t, term, position, value, &holds).map(|value| (operand, value)));
        }
    }
    found
}

/// What one operand should be for the term to have the value.
fn undo(
    t: &Terms,
    term: Term,
    position: usize,
    value: Term,
    holds: impl Fn(Term) -> bool,
) -> Option<Term> {
    let args = t.args(term);
    let (own, other) = (args[position], args[args.len() - 1 - position]);
    Some(match (t.op(term), position) {
        (Op::Not, _) => t.not(value),
        (Op::And | Op::BvAnd | Op::BvOr, _) | (Op::URem | Op::SRem, 0) => value,
        (Op::Ite, 1 | 2) if holds(args[0]) == (position == 1) => value,
        (Op::Eq, _) if t.sort(own) == Sort::Bool => t.eq(value, other),
        (Op::Eq, _) => t.ite(value, other, t.bv_not(other)),
        (Op::BvNot, _) => t.bv_not(value),
        (Op::BvXor, _) => t.bv_xor(value, other),
        (Op::Add, _) => t.sub(value, other),
        (Op::Sub, 0) => t.add(value, other),
        (Op::Sub, _) => t.sub(other, value),
        (Op::Mul, _) => match t.as_const(other) {
            Some(factor) => {
                let shift = factor.trailing_zeros();
                let odd_part = t.ashr(value, t.constant(Bv::new(factor.width(), shift.into())));
                t.mul(odd_part, t.constant(factor.ashr_by(shift).inverse()?))
            }
            None => t.udiv(value, other),
        },
        (Op::UDiv | Op::SDiv, 0) => t.mul(value, other),
        (Op::Shl, 0) => t.lshr(value, other),
        (Op::LShr | Op::AShr, 0) => t.shl(value, other),
        (Op::SignExtend(_), _) => t.trunc(value, t.width(own)),
        (Op::Concat, _) => {
            let low: u32 = args[position + 1..].iter().map(|&part| t.width(part)).sum();
            t.extract(value, low + t.width(own) - 1, low)
        }
        (Op::Extract { low, .. }, _) => {
            t.shl(t.zext(value, t.width(own)), t.bv(t.width(own), low.into()))
        }
        (Op::Float(FloatOp::Convert(to), from), _) => t.fconvert(to, from, value),
        (Op::Float(FloatOp::FromInt { signed }, format), _) => {
            t.float_to_int(format, signed, t.width(own), value)
        }
        (Op::Float(FloatOp::ToInt { signed, .. }, format), _) => {
            t.int_to_float(format, signed, value)
        }
        (Op::Float(FloatOp::Round(_), _), _) => value,
        _ => return None,
    })
}

//! The values of a proof's expressions.

use std::collections::BTreeMap;

use lockstep_encode::value::WIDE_BITS;
use lockstep_encode::{Lane, Origin};
use lockstep_ir::{InstructionId, Operand};
use lockstep_model::Side;
use lockstep_term::{Term, Terms};

use crate::{Comparison, Expr, Operator};

/// What the names in an expression stand for at one meeting.
#[derive(Clone, Default)]
pub(crate) struct Scope {
    pub variables: BTreeMap<(Side, InstructionId), Vec<Lane>>,
    /// With whether its bytes are initialised.
    pub loaded: BTreeMap<InstructionId, (Vec<Lane>, Term)>,
}

pub(crate) struct Evaluator<'s> {
    pub t: &'s Terms,
    pub outer: &'s [(Side, Operand, Vec<Lane>)],
    pub entry: &'s Scope,
}

impl Evaluator<'_> {
    /// `None` if it names what is not there, or its types do not fit.
    pub fn lanes(&self, expression: &Expr, now: &Scope) -> Option<Vec<Lane>> {
        let t = self.t;
        let lane = match expression {
            Expr::Variable(side, id) => return now.variables.get(&(*side, *id)).cloned(),
            Expr::Loaded(id) => return Some(now.loaded.get(id)?.0.clone()),
            Expr::Outer(side, operand) => {
                return Some(
                    self.outer.iter().find(|it| (it.0, &it.1) == (*side, operand))?.2.clone(),
                );
            }
            Expr::Entry(of) => return self.lanes(of, self.entry),
            Expr::Constant { width: 0, .. }
            | Expr::Resize { width: 0, .. }
            | Expr::Narrow { width: 0, .. } => return None,
            Expr::Constant { width, value } => Lane::defined(t.bv_signed(*width, *value)),
            Expr::Lane(of, index) => *self.lanes(of, now)?.get(*index)?,
            Expr::Binary(operator, left, right) => {
                self.combine(*operator, self.scalar(left, now)?, self.scalar(right, now)?)?
            }
            Expr::Reduce(operator, parts) => {
                let parts: Vec<Vec<Lane>> =
                    parts.iter().map(|part| self.lanes(part, now)).collect::<Option<_>>()?;
                let mut lanes = parts.into_iter().flatten();
                let first = lanes.next()?;
                lanes.try_fold(first, |all, lane| self.combine(*operator, all, lane))?
            }
            Expr::Resize { of, width, signed } => {
                let lane = self.scalar(of, now)?;
                Lane::new(
                    if *signed { lane.sign_extended(t, *width) } else { t.zext(lane.bits, *width) },
                    lane.poison,
                )
            }
            Expr::Narrow { of, width } => {
                let lane = self.scalar(of, now).filter(|lane| t.width(lane.bits) > *width)?;
                let (bits, wide) = (t.trunc(lane.bits, *width), t.width(lane.bits));
                let poison = t.or(lane.poison, t.ne(t.sext(bits, wide), lane.bits));
                Lane { wide: (wide == WIDE_BITS).then_some(lane.bits), ..Lane::new(bits, poison) }
            }
            Expr::Popcount(of) => {
                self.scalar(of, now).map(|lane| Lane::new(t.popcount(lane.bits), lane.poison))?
            }
        };
        Some(vec![lane])
    }

    pub fn scalar(&self, expression: &Expr, now: &Scope) -> Option<Lane> {
        <[Lane; 1]>::try_from(self.lanes(expression, now)?).ok().map(|[lane]| lane)
    }

    fn combine(&self, operator: Operator, left: Lane, right: Lane) -> Option<Lane> {
        let (t, a, b) = (self.t, left.bits, right.bits);
        if t.sort(a) != t.sort(b) {
            return None;
        }
        let bits = match operator {
            Operator::Add => t.add(a, b),
            Operator::Sub => t.sub(a, b),
            Operator::Mul => t.mul(a, b),
            Operator::And => t.bv_and(a, b),
            Operator::Or => t.bv_or(a, b),
            Operator::Xor => t.bv_xor(a, b),
            Operator::Min { signed } => t.ite(compare(t, a, Comparison::Less { signed }, b), a, b),
            Operator::Max { signed } => t.ite(compare(t, a, Comparison::Less { signed }, b), b, a),
        };
        let poison = t.or(left.poison, right.poison);
        Some(match (operator, left.origin, right.origin) {
            (Operator::Add, Some(origin), None) => {
                Lane::pointer(bits, poison, Origin { offset: t.add(origin.offset, b), ..origin })
            }
            _ => Lane::new(bits, poison),
        })
    }

    pub fn holds(
        &self,
        left: &Expr,
        comparison: Comparison,
        right: &Expr,
        now: &Scope,
    ) -> Option<Term> {
        let (t, left, right) = (self.t, self.lanes(left, now)?, self.lanes(right, now)?);
        if !have_one_type(t, &left, &right) {
            return None;
        }
        Some(match comparison {
            Comparison::Equal => refine(t, &left, &right),
            _ => t.and_all(
                left.iter()
                    .zip(&right)
                    .map(|(a, b)| t.or(a.poison, compare(t, a.bits, comparison, b.bits))),
            ),
        })
    }
}

pub(crate) fn compare(t: &Terms, a: Term, comparison: Comparison, b: Term) -> Term {
    let less = |signed, a, b| if signed { t.slt(a, b) } else { t.ult(a, b) };
    match comparison {
        Comparison::Equal => t.eq(a, b),
        Comparison::Less { signed } => less(signed, a, b),
        Comparison::AtMost { signed } => t.not(less(signed, b, a)),
        Comparison::Greater { signed } => less(signed, b, a),
        Comparison::AtLeast { signed } => t.not(less(signed, a, b)),
    }
}

pub(crate) fn have_one_type(t: &Terms, a: &[Lane], b: &[Lane]) -> bool {
    let kind = |lane: &Lane| (t.sort(lane.bits), lane.origin.is_some());
    a.iter().map(kind).eq(b.iter().map(kind))
}

/// Whether each of the `better` lanes is its `own` in every respect, or that is poison.
pub(crate) fn refine(t: &Terms, own: &[Lane], better: &[Lane]) -> Term {
    t.and_all(own.iter().zip(better).filter(|(a, b)| a != b).map(|(a, b)| {
        let same = match (a.origin.zip(b.origin), b.wide) {
            (Some((from, to)), _) => t.and_all([
                t.eq(from.block, to.block),
                t.eq(from.offset, to.offset),
                t.eq(from.based_on, to.based_on),
                // Each side places its own locals.
                t.implies(lockstep_encode::blocks::is_local(t, from.block), t.eq(a.bits, b.bits)),
            ]),
            (None, Some(wide)) => t.eq(a.sign_extended(t, WIDE_BITS), wide),
            (None, None) => t.eq(a.bits, b.bits),
        };
        t.or(a.poison, t.and(t.not(b.poison), same))
    }))
}

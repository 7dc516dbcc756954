//! Operations across the lanes of a vector.

use lockstep_ir::Intrinsic;
use lockstep_term::{Term, Terms};

use super::integer::extreme;
use crate::value::{Lane, any_poison};

/// Wide enough for an index of any type and for the number of any lane.
fn widened(t: &Terms, index: Lane) -> (Term, u32) {
    let width = t.width(index.bits).max(16);
    (t.zext(index.bits, width), width)
}

fn is_at(t: &Terms, index: Lane, lane: usize) -> Term {
    let (index, width) = widened(t, index);
    t.eq(index, t.bv(width, lane as u128))
}

fn is_invalid(t: &Terms, index: Lane, lanes: usize) -> Term {
    let (bits, width) = widened(t, index);
    t.or(index.poison, t.uge(bits, t.bv(width, lanes as u128)))
}

pub(super) fn extract(t: &Terms, vector: &[Lane], index: Lane) -> Lane {
    let others = vector.iter().enumerate().skip(1);
    let chosen = others
        .fold(vector[0], |chosen, (at, &lane)| Lane::select(t, is_at(t, index, at), lane, chosen));
    chosen.poison_if(t, is_invalid(t, index, vector.len()))
}

pub(super) fn insert(t: &Terms, vector: &[Lane], element: Lane, index: Lane) -> Vec<Lane> {
    let invalid = is_invalid(t, index, vector.len());
    let replace =
        |(at, &lane)| Lane::select(t, is_at(t, index, at), element, lane).poison_if(t, invalid);
    vector.iter().enumerate().map(replace).collect()
}

/// An integer reduction.
pub(super) fn reduce(t: &Terms, intrinsic: Intrinsic, vector: &[Lane]) -> Lane {
    let bits = vector[1..].iter().fold(vector[0].bits, |a, lane| match intrinsic {
        Intrinsic::ReduceAdd => t.add(a, lane.bits),
        Intrinsic::ReduceMul => t.mul(a, lane.bits),
        Intrinsic::ReduceAnd => t.bv_and(a, lane.bits),
        Intrinsic::ReduceOr => t.bv_or(a, lane.bits),
        Intrinsic::ReduceXor => t.bv_xor(a, lane.bits),
        _ => extreme(t, intrinsic, a, lane.bits),
    });
    Lane::new(bits, any_poison(t, vector))
}

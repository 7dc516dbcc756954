//! Splits a formula into cases that are simpler than the whole.

use lockstep_term::{Meter, Op, Term, Terms, Unknown};
use rustc_hash::FxHashMap;

use crate::facts::{Simplified, conjuncts, disjuncts};

const MOST_CONDITIONS_TRIED: usize = 6;

/// At most `room` cases that together cover the formula, if there is a split that pays.
pub fn cases(
    terms: &Terms,
    whole: &Simplified,
    room: usize,
    meter: &Meter,
) -> Result<Option<Vec<Simplified>>, Unknown> {
    if room < 2 {
        return Ok(None);
    }
    let mut parts = conjuncts(terms, whole.formula);
    parts.sort_unstable();
    let cost = cost(terms, whole.formula);
    let narrowed = |rest: Term, alternatives: &[Term]| -> Result<(u64, Vec<Simplified>), Unknown> {
        let cases =
            alternatives.iter().map(|&it| whole.narrowed(terms, terms.and(rest, it), meter));
        let cases = cases.collect::<Result<Vec<_>, _>>()?;
        Ok((cases.iter().map(|case| self::cost(terms, case.formula)).sum(), cases))
    };
    // A case that folds away costs nothing, so some splits leave less to do in all than there was.
    let mut best: Option<(u64, Vec<Simplified>)> = None;
    for condition in conditions(terms, whole.formula) {
        let split = narrowed(whole.formula, &[condition, terms.not(condition)])?;
        if split.0 < best.as_ref().map_or(cost + cost / 8, |best| best.0) {
            best = Some(split);
        }
    }
    if let Some((_, cases)) = best.take_if(|best| best.0 < cost - cost / 4) {
        return Ok(Some(cases));
    }
    // A disjunction that holds most of the formula, such as one over the lanes of a vector.
    let splits = |&part: &Term| {
        (2..=room).contains(&disjuncts(terms, part).len()) && 2 * self::cost(terms, part) > cost
    };
    if let Some(position) = parts.iter().rev().take(8).position(splits) {
        let alternatives = disjuncts(terms, parts.remove(parts.len() - 1 - position));
        let split = narrowed(terms.and_all(parts), &alternatives)?;
        // Cases that are each nearly the whole would only repeat its proof.
        if 4 * split.0 <= cost * (alternatives.len() as u64 + 3) {
            return Ok(Some(split.1));
        }
    }
    Ok(best.map(|best| best.1))
}

/// A rough count of the gates that make a formula hard.
fn cost(terms: &Terms, formula: Term) -> u64 {
    let of_term = |term: Term| {
        let width =
            || terms.args(term).last().and_then(|&arg| terms.sort(arg).bits()).map_or(0, u64::from);
        match terms.op(term) {
            Op::Const(_)
            | Op::Var(_)
            | Op::Not
            | Op::BvNot
            | Op::Concat
            | Op::Extract { .. }
            | Op::SignExtend(_) => 0,
            Op::Mul if terms.is_const(terms.arg(term, 1)) => 4 * width(),
            Op::Mul | Op::UDiv | Op::URem | Op::SDiv | Op::SRem | Op::Float(..) => 30 * width(),
            Op::UMulOverflow | Op::SMulOverflow => 30 * width(),
            Op::Shl | Op::LShr | Op::AShr | Op::Popcount | Op::Clz | Op::Ctz => 6 * width(),
            Op::Add | Op::Sub => 3 * width(),
            _ => width(),
        }
    };
    terms.reachable(&[formula]).into_iter().map(of_term).sum()
}

/// The conditions that choose between the most bits.
fn conditions(terms: &Terms, formula: Term) -> Vec<Term> {
    let mut weights: FxHashMap<Term, u32> = FxHashMap::default();
    for term in terms.reachable(&[formula]) {
        if let Some([condition, ..]) = terms.matches::<3>(term, Op::Ite) {
            *weights.entry(condition).or_default() += terms.sort(term).bits().unwrap_or(0);
        }
    }
    let take_heaviest = |_| {
        let (&condition, _) = weights.iter().max_by_key(|it| (*it.1, std::cmp::Reverse(*it.0)))?;
        weights.remove(&condition).and(Some(condition))
    };
    (0..MOST_CONDITIONS_TRIED).map_while(take_heaviest).collect()
}

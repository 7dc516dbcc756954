//! Lemmas that cancel a common summand from both sides of a comparison, as bounds checks on addresses need.
//!
//! The SAT solver is quick to chain comparisons, but slow to see through the adders under them.

use lockstep_term::{Op, Sort, Term, Terms};
use rustc_hash::FxHashSet;

const NARROWEST: u32 = 24;
const MOST_LEMMAS: usize = 200;
const MOST_EQUATIONS: usize = 8;

/// A lemma for each comparison of a sum from which a summand cancels without the need for a new adder.
pub fn cancellations(t: &Terms, formula: Term) -> Vec<Term> {
    let all = t.reachable(&[formula]);
    let pairs = |op: Op| {
        let is_wide = |[a, _]: &[Term; 2]| matches!(t.sort(*a), Sort::BitVec(NARROWEST..));
        all.iter().filter_map(move |&term| t.matches(term, op)).filter(is_wide)
    };
    let mut comparisons: Vec<[Term; 2]> = pairs(Op::Ult).take(MOST_LEMMAS).collect();
    // A sum may take part under the name of something that it equals.
    let equations = pairs(Op::Eq).flat_map(|[a, b]| [[a, b], [b, a]]);
    for [name, sum] in equations
        .filter(|&[name, sum]| t.op(sum) == Op::Add && !t.is_const(name))
        .take(MOST_EQUATIONS)
    {
        let renamed = |side: Term| {
            if without_offset(t, side) == name { t.add(sum, t.sub(side, name)) } else { side }
        };
        comparisons.extend(
            pairs(Op::Ult).map(|sides| sides.map(renamed)).filter(|sides| !sides.contains(&name)),
        );
    }
    let exists =
        |term: Term| t.is_const(term) || all.binary_search(&without_offset(t, term)).is_ok();
    let (mut lemmas, mut seen) = (Vec::new(), FxHashSet::default());
    for [a, b] in comparisons.into_iter().filter(|&sides| seen.insert(sides)) {
        let summands = |term: Term| t.matches::<2>(term, Op::Add).into_iter().flatten();
        let outer = summands(a).chain(summands(b));
        for common in
            outer.clone().chain(outer.flat_map(summands)).filter(|&summand| !t.is_const(summand))
        {
            if lemmas.len() < MOST_LEMMAS && exists(t.sub(a, common)) && exists(t.sub(b, common)) {
                lemmas.push(cancellation(t, a, b, common));
            }
        }
    }
    lemmas
}

fn without_offset(t: &Terms, term: Term) -> Term {
    t.matches(term, Op::Add)
        .filter(|&[_, offset]| t.is_const(offset))
        .map_or(term, |[base, _]| base)
}

/// Subtracting from both sides keeps their order, unless exactly one wraps around, which reverses it.
pub(super) fn cancellation(t: &Terms, a: Term, b: Term, common: Term) -> Term {
    let (a_wraps, b_wraps) = (t.ult(a, common), t.ult(b, common));
    let (before, after) = (t.ult(a, b), t.ult(t.sub(a, common), t.sub(b, common)));
    t.ite(
        t.eq(a_wraps, b_wraps),
        t.eq(before, after),
        t.and(t.eq(before, a_wraps), t.eq(after, b_wraps)),
    )
}

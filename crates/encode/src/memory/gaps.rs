//! What the overlap checks before a vectorised loop say about its accesses.

use lockstep_term::{Op, Term, Terms};

use super::View;
use crate::region::{Region, Spot};

/// No vector loop covers more bytes in an iteration.
const WIDEST: u64 = 1 << 16;

/// A difference of two addresses that is known to be at least so much.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    difference: Term,
    least: u64,
}

fn gaps(t: &Terms, condition: Term) -> Vec<Gap> {
    let gap = |fact: Term| {
        let (difference, least) = match t.matches(fact, Op::Ult) {
            Some([below, difference]) => (difference, t.as_u64(below)?.checked_add(1)?),
            None => t
                .matches(t.not(fact), Op::Ult)
                .and_then(|[difference, least]| Some((difference, t.as_u64(least)?)))?,
        };
        (least <= WIDEST && matches!(t.op(difference), Op::Add | Op::Sub))
            .then_some(Gap { difference, least })
    };
    t.conjuncts(condition).into_iter().filter_map(gap).collect()
}

impl View<'_, '_> {
    /// Whether the condition under which a region is written shows that it does not hold the spot.
    pub(super) fn lies_in_a_gap(self, taken: Term, region: Region, spot: Spot) -> bool {
        let t = self.world.terms;
        if !self.world.checks_overlap {
            return false;
        }
        let mut known = self.memory.history.gaps.borrow_mut();
        known.entry(taken).or_insert_with(|| gaps(t, taken)).iter().any(|gap| {
            let address = |block, offset| t.add(self.base(block), offset);
            let distance =
                t.sub(address(spot.block, spot.offset), address(region.block, region.offset));
            // If it did, the distance would be less than its size, and the difference this much less that.
            let sum = (t.sort(distance) == t.sort(gap.difference))
                .then(|| t.as_u64(t.add(gap.difference, distance)));
            sum.flatten()
                .zip(t.as_u64(region.size))
                .is_some_and(|(sum, size)| sum < gap.least && size <= sum + 1)
        })
    }
}

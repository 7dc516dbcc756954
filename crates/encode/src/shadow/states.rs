//! Which of the target's states may stand for one of the source's.

use std::cmp::Reverse;

use crate::marks::StateMark;
use crate::state::State;

const MOST_CANDIDATES: usize = 2;

pub(crate) struct Candidates<'e> {
    marks: &'e [StateMark],
    is_claimed: Vec<bool>,
    last_claimed: usize,
}

impl<'e> Candidates<'e> {
    pub fn new(marks: &'e [StateMark]) -> Self {
        Candidates { marks, is_claimed: vec![false; marks.len()], last_claimed: 0 }
    }

    pub fn claim(&mut self, position: usize) {
        (self.is_claimed[position], self.last_claimed) = (true, position);
    }

    /// The likeliest first, each with its position.
    pub fn candidates(&self, kinds: &[u64], own: &State) -> Vec<(usize, &'e State)> {
        let path = |state: &State| (state.reached, state.running);
        let is_known = self.marks.iter().any(|mark| path(&mark.state) == path(own));
        let open = self.marks.iter().enumerate().filter(|(at, mark)| {
            !self.is_claimed[*at]
                && (!is_known || path(&mark.state) == path(own))
                && kinds.iter().any(|it| mark.kinds.contains(it))
        });
        let (same, others): (Vec<_>, Vec<_>) = open.partition(|_| is_known);
        let rank = |&(at, mark): &(usize, &StateMark)| {
            let common = kinds.iter().filter(|it| mark.kinds.contains(it)).count();
            let alike = 8 * common / kinds.len().max(mark.kinds.len());
            let shared =
                mark.state.decisions.iter().filter(|it| own.decisions.contains(it)).count();
            let unshared = mark.state.decisions.len() + own.decisions.len() - 2 * shared;
            (
                mark.state.epoch() != own.epoch(),
                Reverse(alike),
                unshared,
                at.abs_diff(self.last_claimed),
            )
        };
        if let Some(&(at, mark)) =
            same.iter().min_by_key(|(at, mark)| (mark.kinds.first() != kinds.first(), *at))
        {
            return vec![(at, &mark.state)];
        }
        let mut others = others;
        others.sort_by_cached_key(rank);
        others.dedup_by_key(|(_, mark)| path(&mark.state));
        others.into_iter().take(MOST_CANDIDATES).map(|(at, mark)| (at, &mark.state)).collect()
    }
}

//! Which of the target's states may stand for one of the source's.

use std::cmp::Reverse;

use lockstep_model::compact::Arrange;
use lockstep_term::Term;
use rustc_hash::FxHashMap;

use crate::marks::StateMark;
use crate::state::State;

const MOST_CANDIDATES: usize = 2;

pub(crate) struct Candidates<'e> {
    marks: &'e [StateMark],
    /// The positions of the marks, by [`path`].
    by_path: FxHashMap<(Term, Term), Vec<usize>>,
    is_claimed: Vec<bool>,
    last_claimed: usize,
}

impl<'e> Candidates<'e> {
    pub fn new(marks: &'e [StateMark]) -> Self {
        let mut by_path = FxHashMap::<_, Vec<usize>>::default();
        for (at, mark) in marks.iter().enumerate() {
            by_path.entry(path(&mark.state)).or_default().push(at);
        }
        Candidates { marks, by_path, is_claimed: vec![false; marks.len()], last_claimed: 0 }
    }

    pub fn claim(&mut self, position: usize) {
        (self.is_claimed[position], self.last_claimed) = (true, position);
    }

    /// The likeliest first, each with its position.
    pub fn candidates(&self, kinds: &[u64], own: &State) -> Vec<(usize, &'e State)> {
        let is_open = |&(at, mark): &(usize, &StateMark)| {
            !self.is_claimed[at] && kinds.iter().any(|it| mark.kinds.contains(it))
        };
        if let Some(same) = self.by_path.get(&path(own)) {
            let open = same.iter().map(|&at| (at, &self.marks[at])).filter(is_open);
            let best = open.min_by_key(|(at, mark)| (mark.kinds.first() != kinds.first(), *at));
            return Vec::from_iter(best.map(|(at, mark)| (at, &mark.state)));
        }
        let rank = |&(at, mark): &(usize, &StateMark)| {
            let common = kinds.iter().filter(|it| mark.kinds.contains(it)).count();
            let alike = 8 * common / kinds.len().max(mark.kinds.len());
            let shared =
                mark.state.decisions.iter().filter(|it| own.decisions.contains(it)).count();
            let unshared =
                (mark.state.decisions.len() + own.decisions.len()).saturating_sub(2 * shared);
            (
                mark.state.epoch() != own.epoch(),
                Reverse(alike),
                unshared,
                at.abs_diff(self.last_claimed),
            )
        };
        let mut others: Vec<_> = self.marks.iter().enumerate().filter(is_open).collect();
        others.arrange_by_key(rank);
        others.dedup_by_key(|(_, mark)| path(&mark.state));
        others.into_iter().take(MOST_CANDIDATES).map(|(at, mark)| (at, &mark.state)).collect()
    }
}

fn path(state: &State) -> (Term, Term) {
    (state.reached, state.running)
}

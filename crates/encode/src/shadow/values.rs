//! Which of the target's values may stand for one of the source's.

use lockstep_model::compact::Arrange;
use lockstep_term::{Term, Terms};
use rustc_hash::FxHashMap;

use super::samples::Samples;
use crate::marks::ValueMark;
use crate::value::Lane;

const MOST_CANDIDATES: usize = 3;

/// Narrower values agree on samples by chance.
const NARROWEST_SAMPLED: u32 = 8;

pub(crate) struct Candidates<'e, 'a> {
    t: &'a Terms,
    marks: &'e [ValueMark],
    by_lanes: FxHashMap<&'e [Lane], Vec<usize>>,
    by_place: FxHashMap<(u64, Term), Vec<usize>>,
    /// Made when the first value differs.
    by_print: Option<FxHashMap<u64, Vec<usize>>>,
    samples: Samples,
    is_claimed: Vec<bool>,
    last_claimed: usize,
}

impl<'e, 'a> Candidates<'e, 'a> {
    pub fn new(t: &'a Terms, marks: &'e [ValueMark]) -> Self {
        let (mut by_lanes, mut by_place) =
            (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
        for (position, mark) in marks.iter().enumerate() {
            by_lanes.entry(&mark.lanes[..]).or_default().push(position);
            by_place.entry((mark.kind, mark.here)).or_default().push(position);
        }
        let is_claimed = vec![false; marks.len()];
        Candidates {
            t,
            marks,
            by_lanes,
            by_place,
            by_print: None,
            samples: Samples::default(),
            is_claimed,
            last_claimed: 0,
        }
    }

    /// Whether the target has the very same value.
    pub fn claim(&mut self, own: &ValueMark) -> bool {
        let Some(same) = self.by_lanes.get(&own.lanes[..]) else { return false };
        let is_like = |&&at: &&usize| {
            !self.is_claimed[at]
                && (self.marks[at].kind, self.marks[at].here) == (own.kind, own.here)
        };
        if let Some(&at) = same.iter().find(is_like) {
            (self.is_claimed[at], self.last_claimed) = (true, at);
        }
        true
    }

    /// The likeliest first.
    pub fn candidates(&mut self, own: &ValueMark) -> Vec<&'e ValueMark> {
        let (t, marks) = (self.t, self.marks);
        let bits = |mark: &ValueMark| mark.lanes.iter().map(|lane| lane.bits).collect::<Vec<_>>();
        if own.lanes.iter().all(|lane| t.is_const(lane.bits)) {
            return Vec::new();
        }
        let samples = &mut self.samples;
        let by_print = self.by_print.get_or_insert_with(|| {
            let mut all = FxHashMap::<_, Vec<_>>::default();
            for (position, mark) in marks.iter().enumerate() {
                samples
                    .prints(t, &bits(mark))
                    .into_iter()
                    .for_each(|print| all.entry(print).or_default().push(position));
            }
            all
        });
        let prints = samples.prints(t, &bits(own));
        let alike = prints.map(|print| by_print.get(&print).map_or(&[][..], Vec::as_slice));
        let in_place = self.by_place.get(&(own.kind, own.here)).into_iter().flatten();
        let in_place = in_place
            .filter(|&&at| !self.is_claimed[at])
            .min_by_key(|&&at| (at < self.last_claimed, at));
        let shape = |lane: &Lane| (t.sort(lane.bits), lane.origin.is_some());
        let is_narrow = t.width(own.lanes[0].bits) < NARROWEST_SAMPLED;
        let mut found: Vec<usize> = alike.concat();
        found.retain(|&at| {
            let has_same_bits =
                marks[at].lanes.first().map(|it| it.bits) == Some(own.lanes[0].bits);
            !is_narrow || has_same_bits || (!self.is_claimed[at] && marks[at].here == own.here)
        });
        found.extend(in_place.filter(|_| found.is_empty()));
        // What refines poison must not belong to an iteration that has not begun.
        found.retain(|&at| {
            marks[at].is_plain
                && !marks[at].cuts.is_ahead_of(own.cuts)
                && marks[at].lanes.iter().map(shape).eq(own.lanes.iter().map(shape))
        });
        found.arrange_by_key(|&at| {
            let misses = alike.iter().filter(|all| all.binary_search(&at).is_err()).count();
            (misses, marks[at].here != own.here, at.abs_diff(self.last_claimed))
        });
        let mut distinct: Vec<&ValueMark> = Vec::new();
        for mark in found.into_iter().map(|at| &marks[at]) {
            if distinct.len() < MOST_CANDIDATES && distinct.iter().all(|it| it.lanes != mark.lanes)
            {
                distinct.push(mark);
            }
        }
        distinct
    }
}

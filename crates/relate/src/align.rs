//! Which loop of one program runs beside which loop of the other, and how fast. Any choice is sound; a good one has
//! simple invariants.

use std::collections::BTreeMap;

use crate::program::Procedure;
use crate::run::{Outcome, Run};
use crate::symbolic::Place;
use crate::trial::Trial;

/// How many iterations of each side may stand against each other.
const RATIOS: [[u32; 2]; 11] =
    [[1, 1], [2, 1], [1, 2], [3, 1], [1, 3], [4, 1], [1, 4], [8, 1], [1, 8], [3, 2], [2, 3]];
const LONGEST_PEEL: u32 = 4;
/// Misfits are in tenths of an iteration. This one is given to loops that were never seen together.
const UNTESTED: u32 = 6;
/// A pace with a greater misfit explains nothing.
const CLOSE: u32 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Pace {
    /// Iterations in one step of the product.
    steps: [u32; 2],
    /// Iterations before the first such step.
    peel: [u32; 2],
}

const LOCKSTEP: Pace = Pace { steps: [1, 1], peel: [0, 0] };

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Alignment {
    pairs: BTreeMap<[usize; 2], Pace>,
    /// When just one side is about to leave its loop, the other waits for it.
    waits: bool,
    /// The first arrival at a loop has an invariant of its own.
    splits: bool,
}

/// A cut point of the product.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Node {
    pub places: [Place; 2],
    /// No iteration has been made here yet.
    pub first: bool,
}

impl Node {
    pub const ENTRY: Node = Node { places: [Place::Cut(0); 2], first: false };
}

fn is_within(procedure: &Procedure, outer: Place, inner: Place) -> bool {
    matches!((outer, inner), (Place::Cut(outer), Place::Cut(inner)) if procedure.encloses(outer, inner))
}

impl Alignment {
    fn pace(&self, places: [Place; 2]) -> Option<Pace> {
        let [Place::Cut(left), Place::Cut(right)] = places else { return None };
        self.pairs.get(&[left, right]).copied()
    }

    /// How many segments each side runs from a node, stopping early if it reaches another place. A side that has
    /// not ended gets at least one, unless the other does.
    pub fn moves(&self, mains: [&Procedure; 2], node: Node) -> [u32; 2] {
        const ALONE: [[u32; 2]; 2] = [[1, 0], [0, 1]];
        let cuts = match (node.places, self.pace(node.places)) {
            (_, Some(pace)) if node.first && pace.peel != [0, 0] => return pace.peel,
            (_, Some(pace)) => return pace.steps,
            _ if node == Node::ENTRY => return [1, 1],
            ([Place::Cut(left), Place::Cut(right)], _) => [left, right],
            ([Place::Cut(_), _], _) => return ALONE[0],
            _ => return ALONE[1],
        };
        // The loops on `side` that belong with the one where the other side stands.
        let awaited = |side: usize| {
            self.pairs
                .keys()
                .filter(move |pair| pair[1 - side] == cuts[1 - side])
                .map(move |pair| pair[side])
        };
        let reasons: [&dyn Fn(usize) -> bool; 4] = [
            &|side| awaited(1 - side).next().is_none(),
            &|side| awaited(side).any(|cut| mains[side].encloses(cut, cuts[side])),
            &|side| awaited(side).any(|cut| mains[side].encloses(cuts[side], cut)),
            &|side| awaited(side).any(|cut| cut > cuts[side]),
        ];
        ALONE[reasons
            .iter()
            .find_map(|is_behind| (0..2).find(|&side| is_behind(side)))
            .unwrap_or_default()]
    }

    /// Where the product goes when its moves would take the sides to `targets`, and which sides really move.
    pub fn follow(
        &self,
        mains: [&Procedure; 2],
        node: Node,
        targets: [Place; 2],
    ) -> (Node, [bool; 2]) {
        let mut moved = self.moves(mains, node).map(|count| count > 0);
        let leaves = [0, 1].map(|side| !is_within(mains[side], node.places[side], targets[side]));
        if self.waits && moved == [true; 2] && leaves[0] != leaves[1] {
            moved = leaves;
        }
        // A side that goes on to another partner of the same loop, as after an unrolled loop, finds it where it was.
        let hands_over = |side: usize| {
            let mut places = node.places;
            places[side] = targets[side];
            moved == [true; 2]
                && leaves[side]
                && self.pace(node.places).is_some()
                && self.pace(places).is_some()
        };
        if let Some(side) = (0..2).find(|&side| hands_over(side)) {
            moved = [side == 0, side == 1];
        }
        let places = [0, 1].map(|side| if moved[side] { targets[side] } else { node.places[side] });
        let arrives = (0..2)
            .any(|side| moved[side] && !is_within(mains[side], places[side], node.places[side]));
        let is_special = self.splits || self.pace(places).is_some_and(|pace| pace.peel != [0, 0]);
        (Node { places, first: arrives && is_special }, moved)
    }
}

/// How often a run came to the head of a loop for each time that it entered it, if it did.
fn visits_per_entry(procedure: &Procedure, run: &Run, cut: usize) -> Option<f64> {
    let arrivals = run.visits.windows(2).filter(|pair| pair[1].cut == cut);
    let entries = arrivals.clone().filter(|pair| !procedure.encloses(cut, pair[0].cut)).count();
    let is_whole = !run.truncated && matches!(run.outcome, Outcome::Returned(_) | Outcome::Halted);
    (entries > 0 && is_whole).then(|| arrivals.count() as f64 / entries as f64)
}

/// The pace that best explains how often two loops ran, and how far off it is.
fn fit(mains: [&Procedure; 2], trials: &[Trial], cuts: [usize; 2]) -> (u32, Pace) {
    let counts = |trial: &Trial| {
        let [left, right] =
            [0, 1].map(|side| visits_per_entry(mains[side], &trial.runs[side], cuts[side]));
        Some([left? - 1.0, right? - 1.0]).filter(|counts| counts[0] + counts[1] > 0.0)
    };
    let counts: Vec<[f64; 2]> = trials.iter().filter_map(counts).collect();
    if counts.is_empty() {
        return (UNTESTED, LOCKSTEP);
    }
    let paced = |steps: [u32; 2]| {
        let [left, right] = steps.map(f64::from);
        let mut leads: Vec<f64> =
            counts.iter().map(|count| count[0] / left - count[1] / right).collect();
        leads.sort_by(f64::total_cmp);
        let lead = leads[leads.len() / 2];
        let spread = leads.iter().map(|each| (each - lead).abs()).sum::<f64>() / leads.len() as f64;
        // Counted in the iterations of the faster side, lest a high ratio win by making everything small. A lead is
        // suspect too: constant counts fit every ratio.
        let misfit = (spread * left.max(right).sqrt() + lead.abs() / 8.0) * 10.0
            + (left * right - 1.0) / 8.0;
        let peel = [lead * left, -lead * right].map(|ahead| ahead.round().max(0.0) as u32);
        (
            misfit,
            Pace { steps, peel: peel.map(|count| if count > LONGEST_PEEL { 0 } else { count }) },
        )
    };
    let best = RATIOS.into_iter().map(paced).min_by(|a, b| a.0.total_cmp(&b.0));
    best.map_or((UNTESTED, LOCKSTEP), |(misfit, pace)| {
        (misfit as u32, if misfit as u32 > CLOSE { LOCKSTEP } else { pace })
    })
}

/// The alignments to try, the most promising first.
pub(crate) fn alignments(mains: [&Procedure; 2], trials: &[Trial]) -> Vec<Alignment> {
    let counts = mains.map(|main| main.cuts.len());
    let all = (1..counts[0]).flat_map(|left| (1..counts[1]).map(move |right| [left, right]));
    let fits: BTreeMap<[usize; 2], (u32, Pace)> =
        all.map(|cuts| (cuts, fit(mains, trials, cuts))).collect();
    let is_marked = |cuts: [usize; 2]| {
        mains[0].cuts[cuts[0]].marks.iter().any(|mark| mains[1].cuts[cuts[1]].marks.contains(mark))
    };
    // Each loop is paired with the loop of the other side that costs least, and of those the nearest in order.
    let pairing = |cost: &dyn Fn([usize; 2]) -> u32| -> BTreeMap<[usize; 2], Pace> {
        let loops = (0..2).flat_map(|side| (1..counts[side]).map(move |cut| (side, cut)));
        let best = loops.filter_map(|(side, cut)| {
            fits.keys()
                .filter(|cuts| cuts[side] == cut)
                .min_by_key(|cuts| (cost(**cuts), cuts[0].abs_diff(cuts[1])))
        });
        best.map(|cuts| (*cuts, fits[cuts].1)).collect()
    };
    let by_counts = pairing(&|cuts| fits[&cuts].0 / 4);
    let by_marks = pairing(&|cuts| if is_marked(cuts) { 0 } else { 1 + fits[&cuts].0 / 4 });
    let by_order = pairing(&|_| 0);
    let mut close = by_counts.clone();
    close.retain(|cuts, _| fits[cuts].0 <= CLOSE);
    let paced = |pairs: &BTreeMap<[usize; 2], Pace>, change: &dyn Fn(Pace) -> Pace| {
        pairs.iter().map(|(cuts, pace)| (*cuts, change(*pace))).collect()
    };
    let unpeeled = paced(&by_marks, &|pace| Pace { peel: [0, 0], ..pace });
    let (plain, in_order) = (paced(&by_marks, &|_| LOCKSTEP), paced(&by_order, &|_| LOCKSTEP));
    let pairings =
        [by_marks, unpeeled, plain, close, by_counts, in_order, by_order, BTreeMap::new()];
    let mut found = Vec::new();
    for (waits, splits) in [(false, false), (true, false), (false, true), (true, true)] {
        for pairs in &pairings {
            let alignment =
                Alignment { pairs: pairs.clone(), waits: waits && !pairs.is_empty(), splits };
            if !found.contains(&alignment) {
                found.push(alignment);
            }
        }
    }
    found
}

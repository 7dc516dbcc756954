//! The short condition that admits the most examples where a fold is right, and none where it is wrong.

use super::evaluate::Outcome;
use super::examples::{Example, Point, Variable};
use super::grammar::{Atom, Grammar, Language};
use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::collections::BTreeSet;

const MOST_CONJUNCTS: usize = 3;
const MOST_ATOMS: usize = 5;
/// How many unfinished conjunctions of each length are extended, by each of two measures.
const BEAM: usize = 20;

/// Alternatives, each of which is a conjunction.
pub(super) struct Condition {
    /// See [`super::grammar::named`].
    pub text: String,
    /// How many of the examples that are right it admits, and how many there are.
    pub admitted: u32,
    pub right: u32,
}

pub(super) struct Problem<'a> {
    pub language: Language,
    pub variables: &'a [Variable],
    pub literals: &'a [i128],
    /// The condition must admit the first example.
    pub is_anchored: bool,
}

#[derive(Clone)]
struct Conjunction {
    atoms: Vec<usize>,
    cost: u32,
    right: u32,
    wrong: u32,
}

fn common(a: &[u64], b: &[u64]) -> u32 {
    a.iter().zip(b).map(|(a, b)| (a & b).count_ones()).sum()
}

fn narrow(set: &mut [u64], by: &[u64]) {
    set.iter_mut().zip(by).for_each(|(word, other)| *word &= other);
}

pub(super) fn learn(problem: &Problem, examples: &[Example]) -> Option<Condition> {
    // Each outcome gets whole words of its own, and what is moot gets none.
    let with = |outcome: Outcome| {
        examples
            .iter()
            .filter(move |example| example.outcome == outcome)
            .map(|example| &example.point)
    };
    let mut points: Vec<&Point> = with(Outcome::Right).collect();
    let (right, first) = (points.len(), *points.first()?);
    points.resize(right.next_multiple_of(64), first);
    let (split, wrong) = (points.len() / 64, with(Outcome::Wrong).count());
    points.extend(with(Outcome::Wrong));

    let classes: BTreeSet<_> = problem.variables.iter().map(|variable| variable.class).collect();
    let grammar =
        |class| Grammar::new(problem.language, problem.variables, class, problem.literals, &points);
    let mut atoms: Vec<Atom> =
        classes.into_iter().filter_map(grammar).flat_map(|grammar| grammar.atoms()).collect();
    atoms.sort_by_key(|atom| atom.cost);
    let mut seen = FxHashSet::default();
    atoms.retain(|atom| {
        atom.truth[..split].iter().any(|&word| word != 0) && seen.insert(atom.truth.clone())
    });

    let first_of = |count: usize| -> Vec<u64> {
        (0..count.div_ceil(64))
            .map(|word| u64::MAX >> (64 * (word + 1)).saturating_sub(count))
            .collect()
    };
    let (mut left, wrong) = (first_of(right), first_of(wrong));
    let (mut chosen, mut admitted) = (Vec::<Conjunction>::new(), 0_u32);
    // An alternative must earn its place, by much or by making the condition exact.
    let mut worthwhile: (usize, u32) = (0, 0);
    while admitted < right as u32 {
        let room = (MOST_ATOMS - chosen.iter().map(|found| found.atoms.len()).sum::<usize>())
            .min(MOST_CONJUNCTS);
        let is_anchored = problem.is_anchored && chosen.is_empty();
        let Some(best) = best_conjunction(&atoms, [&left, &wrong], room, is_anchored) else {
            break;
        };
        let mut covered = left.clone();
        best.atoms.iter().for_each(|&index| narrow(&mut covered, &atoms[index].truth));
        left.iter_mut().zip(covered).for_each(|(word, covered)| *word &= !covered);
        admitted += best.right;
        let is_much = worthwhile.0 == chosen.len()
            && best.right * 4 >= worthwhile.1 * best.atoms.len() as u32;
        chosen.push(best);
        if is_much || admitted == right as u32 {
            worthwhile = (chosen.len(), admitted);
        }
    }
    let alternatives = chosen[..worthwhile.0].iter().map(|found| {
        let texts: Vec<&str> =
            found.atoms.iter().map(|&index| atoms[index].text.as_str()).collect();
        if worthwhile.0 > 1 && texts.len() > 1 {
            format!("({})", texts.join(" && "))
        } else {
            texts.join(" && ")
        }
    });
    let text = alternatives.collect::<Vec<_>>().join(" || ");
    (!text.is_empty()).then_some(Condition { text, admitted: worthwhile.1, right: right as u32 })
}

/// A beam search for the conjunction that admits the most of `right` and none of `wrong`.
fn best_conjunction(
    atoms: &[Atom],
    [right, wrong]: [&[u64]; 2],
    room: usize,
    is_anchored: bool,
) -> Option<Conjunction> {
    let (split, all) = (right.len(), common(right, right));
    let mut beam = vec![Conjunction { atoms: Vec::new(), cost: 0, right: all, wrong: u32::MAX }];
    let mut best: Option<Conjunction> = None;
    for length in 1..=room {
        // A longer conjunction must admit clearly more than a shorter one, or all.
        let needed = best.as_ref().map_or(1, |best| (best.right + best.right / 16 + 1).min(all));
        let mut open: Vec<Conjunction> = Vec::new();
        for start in &beam {
            let (mut right, mut wrong) = (right.to_vec(), wrong.to_vec());
            for &index in &start.atoms {
                narrow(&mut right, &atoms[index].truth);
                narrow(&mut wrong, &atoms[index].truth[split..]);
            }
            for (index, atom) in
                atoms.iter().enumerate().filter(|(_, atom)| !is_anchored || atom.truth[0] & 1 == 1)
            {
                let right = common(&right, &atom.truth);
                let wrong =
                    if right < needed { u32::MAX } else { common(&wrong, &atom.truth[split..]) };
                if wrong >= start.wrong || (wrong > 0 && length == room) {
                    continue;
                }
                let mut members = [&start.atoms[..], &[index]].concat();
                members.sort_unstable();
                let found =
                    Conjunction { atoms: members, cost: start.cost + atom.cost, right, wrong };
                let worth = |found: &Conjunction| (found.right, Reverse(found.cost));
                if wrong > 0 {
                    open.push(found);
                } else if best.as_ref().is_none_or(|best| worth(&found) > worth(best)) {
                    best = Some(found);
                }
            }
        }
        if best.as_ref().is_some_and(|best| best.right == all) {
            break;
        }
        beam.clear();
        let by_reach =
            |found: &Conjunction| (Reverse(u64::from(found.right)), found.wrong, found.cost);
        let by_purity = |found: &Conjunction| {
            let (right, wrong) = (u64::from(found.right), u64::from(found.wrong));
            (Reverse(1024 * right * right / (right + wrong)), found.wrong, found.cost)
        };
        for measure in [&by_reach as &dyn Fn(&Conjunction) -> _, &by_purity] {
            open.sort_by_cached_key(|found| (measure(found), found.atoms.clone()));
            open.dedup_by(|a, b| a.atoms == b.atoms);
            beam.extend(open.drain(..BEAM.min(open.len())));
        }
    }
    best
}

//! Guesses at what holds whenever two loops start an iteration together.

use lockstep_ir::Type;
use lockstep_term::{Term, Terms};

use super::refinement::Sides;
use crate::flow::summary::{Cell, LoopSummary};
use crate::memory::bytes::{Byte, pieces};
use crate::memory::history::Region;
use crate::memory::{Snapshot, View};
use crate::value::Lane;

const MAX_PLACE_BYTES: u64 = 64;

/// A fact at three moments: on entry, at the head of the arbitrary iteration, and at its end.
pub(super) type Moments<T> = [T; 3];

pub(super) struct Guess {
    pub words: String,
    pub holds: Moments<Term>,
    /// Source variables that may be replaced by the target's while the guess stands.
    pub ties: Vec<(Term, Term)>,
    /// It is about the source's memory, and stands only while that is equal to the target's.
    pub needs_equal_memory: bool,
}

impl Guess {
    pub fn new(words: String, holds: impl Fn(usize) -> Term) -> Guess {
        Guess { words, holds: [0, 1, 2].map(holds), ties: Vec::new(), needs_equal_memory: false }
    }
}

fn moments(cell: &Cell) -> Moments<&[Lane]> {
    [&cell.initial, &cell.current.lanes, &cell.next]
}

/// `freezes_undef` says whether the source tells undef from a fixed value.
pub(super) fn guesses(
    sides: &Sides,
    source: &LoopSummary,
    target: &LoopSummary,
    freezes_undef: bool,
) -> Vec<Guess> {
    let t = sides.source.world.terms;
    let mut guesses = Vec::new();
    for (a, b) in source.cells.iter().flat_map(|a| target.cells.iter().map(move |b| (a, b))) {
        if a.ty == b.ty && !(freezes_undef && b.meets_undef) {
            guesses.push(tie(sides, a, b));
            if matches!(a.ty, Type::Int(_))
                && !a.meets_undef
                && !b.meets_undef
                && a.initial[0].bits != b.initial[0].bits
            {
                guesses.push(same_distance(t, a, b));
            }
        } else if let (Type::Int(narrow), Type::Int(wide), false) =
            (&a.ty, &b.ty, a.meets_undef || b.meets_undef)
            && narrow != wide
        {
            let (short, long) = if narrow < wide { (a, b) } else { (b, a) };
            guesses.extend(
                [("zext", Terms::zext as fn(&Terms, Term, u32) -> Term), ("sext", Terms::sext)]
                    .map(|(word, extend)| {
                        Guess::new(format!("{} = {word} {}", long.name, short.name), |at| {
                            let (a, b, width) =
                                (moments(a)[at][0], moments(b)[at][0], *narrow.max(wide));
                            t.or(
                                a.poison,
                                t.and(
                                    t.not(b.poison),
                                    t.eq(extend(t, a.bits, width), extend(t, b.bits, width)),
                                ),
                            )
                        })
                    }),
            );
        }
    }
    for summary in [source, target] {
        summary
            .cells
            .iter()
            .for_each(|cell| about_one_cell(t, cell, &summary.limits, &mut guesses));
    }
    for (view, summary, is_source) in [(sides.source, source, true), (sides.target, target, false)]
    {
        let snapshots = [&summary.entry.memory, &summary.head, &summary.back.memory];
        for (region, ty, pointer) in
            summary.places.iter().filter(|_| summary.head.contents != summary.entry.memory.contents)
        {
            let [Some(first), Some(head), Some(last)] =
                snapshots.map(|at| load(view, at, *region, ty))
            else {
                continue;
            };
            let values = [first, head, last];
            let mut about_memory = |guess| {
                guesses.push(Guess {
                    needs_equal_memory: is_source && !summary.private.contains(region),
                    ..guess
                })
            };
            about_memory(Guess::new(format!("*{pointer} is initialised"), |at| {
                is_initialised(view, snapshots[at], *region)
            }));
            about_memory(Guess::new(format!("*{pointer} is unchanged"), |at| {
                identical(t, &values[0], &values[at])
            }));
            for cell in target.cells.iter().filter(|cell| cell.ty == *ty && !cell.meets_undef) {
                about_memory(Guess::new(format!("*{pointer} = {}", cell.name), |at| {
                    sides.lanes_are_refined(&values[at], moments(cell)[at])
                }));
            }
        }
    }
    guesses
}

/// The target's phi refines the source's.
fn tie(sides: &Sides, source: &Cell, target: &Cell) -> Guess {
    let t = sides.source.world.terms;
    let mut guess = Guess::new(format!("{} = {}", source.name, target.name), |at| {
        t.and_all(moments(source)[at].iter().zip(moments(target)[at]).map(|(a, b)| {
            t.or(
                a.poison,
                t.and(
                    t.not(b.poison),
                    t.and_all(parts(*a).zip(parts(*b)).map(|(a, b)| t.eq(a, b))),
                ),
            )
        }))
    });
    let lanes = source.current.lanes.iter().zip(&target.current.lanes);
    let own_parts = |lane: Lane| {
        if source.keeps_block
            && let Some(origin) = lane.origin
        {
            vec![origin.offset]
        } else {
            parts(lane).collect()
        }
    };
    let pairs = lanes
        .flat_map(|(&a, &b)| own_parts(a).into_iter().zip(own_parts(b)))
        .chain([(source.current.is_undef, target.current.is_undef)]);
    guess.ties = pairs.filter(|&(own, _)| t.is_var(own)).collect();
    guess
}

fn same_distance(t: &Terms, source: &Cell, target: &Cell) -> Guess {
    let distance = |at: usize| t.sub(moments(source)[at][0].bits, moments(target)[at][0].bits);
    Guess::new(format!("{} − {} is unchanged", source.name, target.name), |at| {
        t.or(moments(source)[at][0].poison, t.eq(distance(at), distance(0)))
    })
}

/// What a lane that is not poison consists of.
fn parts(lane: Lane) -> impl Iterator<Item = Term> {
    lane.origin
        .map_or(vec![lane.bits], |origin| vec![origin.block, origin.offset, origin.based_on])
        .into_iter()
}

fn identical(t: &Terms, a: &[Lane], b: &[Lane]) -> Term {
    t.and_all(a.iter().zip(b).map(|(&a, &b)| {
        t.and(
            t.eq(a.poison, b.poison),
            t.or(a.poison, t.and_all(parts(a).zip(parts(b)).map(|(a, b)| t.eq(a, b)))),
        )
    }))
}

fn about_one_cell(t: &Terms, cell: &Cell, limits: &[(Lane, String)], guesses: &mut Vec<Guess>) {
    let lanes = moments(cell);
    guesses.push(Guess::new(format!("{} is not poison", cell.name), |at| {
        t.and_all(lanes[at].iter().map(|lane| t.not(lane.poison)))
    }));
    if cell.meets_undef {
        return;
    }
    guesses.push(Guess::new(format!("{} is unchanged", cell.name), |at| {
        identical(t, &cell.initial, lanes[at])
    }));
    let ([initial], Type::Int(width)) = (&cell.initial[..], &cell.ty) else { return };
    let mut bounds: Vec<(Term, &str)> = vec![(t.zero(*width), "0")];
    bounds.extend(limits.iter().map(|(lane, name)| (lane.bits, name.as_str())));
    bounds.push((initial.bits, "its first value"));
    bounds.retain(|&(bits, _)| t.width(bits) == *width);
    bounds.sort_by_key(|&(bits, _)| bits);
    bounds.dedup_by_key(|&mut (bits, _)| bits);
    let comparisons = [
        Terms::slt,
        Terms::sle,
        Terms::sgt,
        Terms::sge,
        Terms::ult,
        Terms::ule,
        Terms::ugt,
        Terms::uge,
    ];
    for (bound, name) in bounds {
        for (compare, sign) in
            comparisons.iter().zip(["<ₛ", "≤ₛ", ">ₛ", "≥ₛ", "<ᵤ", "≤ᵤ", ">ᵤ", "≥ᵤ"])
        {
            guesses.push(Guess::new(format!("{} {sign} {name}", cell.name), |at| {
                t.or(lanes[at][0].poison, compare(t, lanes[at][0].bits, bound))
            }));
        }
    }
}

fn is_initialised(view: View, at: &Snapshot, region: Region) -> Term {
    let t = view.world.terms;
    let bytes = 0..t.as_u64(region.size).unwrap_or(0);
    t.not(t.or_all(bytes.map(|byte| view.read(at.contents, region.spot(t, byte)).uninitialised)))
}

/// What a load would give, with uninitialised bytes counted as poison.
fn load(view: View, at: &Snapshot, region: Region, ty: &Type) -> Option<Vec<Lane>> {
    let t = view.world.terms;
    let size = t.as_u64(region.size).filter(|&size| size <= MAX_PLACE_BYTES)?;
    let read = |byte| view.read(at.contents, region.spot(t, byte));
    let bytes: Vec<Byte> = (0..size)
        .map(read)
        .map(|byte| Byte { poison: t.or(byte.poison, byte.uninitialised), ..byte })
        .collect();
    let pieces = pieces(&view.world.program(view.side).module.data_layout, ty)?;
    Some(pieces.iter().flat_map(|piece| view.lanes_of(piece, &bytes[piece.bytes()]).0).collect())
}

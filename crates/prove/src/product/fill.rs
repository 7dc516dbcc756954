//! Memory that a loop fills or copies, one element after another.

use std::ops::Range;

use lockstep_encode::bytes::Byte;
use lockstep_encode::memory::history::Write;
use lockstep_encode::refinement::{Moment, Sides};
use lockstep_encode::region::Region;
use lockstep_encode::{Lane, Result, State, Turn};
use lockstep_term::{Meter, Term};

/// What the iteration before a phase did, which later ones are claimed to repeat further on.
pub(super) struct Fill {
    /// The state after it.
    start: State,
    accesses: Range<usize>,
    written: Region,
    /// Where it read, or else the byte that it wrote.
    from: std::result::Result<Region, Byte>,
}

impl Fill {
    /// `first_access` is the position of that iteration's first access.
    pub fn new(turn: &Turn, start: &State, first_access: usize) -> Option<Fill> {
        let (all, t) = (turn.access_records(), turn.terms());
        let (store, from) = match &all[first_access..] {
            [load, store] if !load.writes && load.region.size == store.region.size => {
                (store, Ok(load.region))
            }
            [store] => match turn.memory().history.all_writes().last()?.1 {
                Write::Bytes(_, bytes) => {
                    (store, Err(Byte::integer(t, bytes.first()?.bits(t), bytes[0].poison)))
                }
                _ => return None,
            },
            _ => return None,
        };
        let accesses = first_access..all.len();
        // Each iteration may be in a scope of its own.
        let has_scopes = all[first_access..].iter().any(|it| it.scopes().next().is_some());
        (store.writes && !has_scopes).then(|| Fill {
            start: start.clone(),
            accesses,
            written: store.region,
            from,
        })
    }

    /// The bytes of the first iteration and of `count` more.
    fn size(&self, turn: &Turn, count: Lane) -> Term {
        let (t, element) = (turn.terms(), self.written.size);
        t.add(element, t.mul(element, t.zext(count.bits, t.width(element))))
    }

    fn write(&self, turn: &mut Turn, state: &mut State, count: Lane) {
        let to = Region { size: self.size(turn, count), ..self.written };
        let write = match &self.from {
            Ok(from) => Write::Copy { to, from: *from },
            Err(byte) => Write::Fill(to, byte.clone()),
        };
        turn.write(state, write);
    }

    /// Gives an arbitrary iteration the memory, and the accesses behind it, that the fact claims.
    pub fn apply(&self, turn: &mut Turn, state: &mut State, count: Lane) -> Result<()> {
        self.write(turn, state, count);
        let size = self.size(turn, count);
        self.accesses.clone().try_for_each(|position| turn.extend_access(state, position, size))
    }

    /// Whether a state has the memory that the fact claims. `last` has the count at the start of the iteration that has
    /// led here, and the position of its first access; it is `None` on entry.
    pub fn holds(
        &self,
        turn: &mut Turn,
        state: &State,
        count: Lane,
        last: Option<(Lane, usize)>,
        meter: &Meter,
    ) -> Result<Term> {
        let t = turn.terms();
        let mut claimed = State { memory: self.start.memory.clone(), ..state.clone() };
        self.write(turn, &mut claimed, count);
        let (view, all) = (turn.view(), turn.access_records());
        let contents = Sides::new(view, view, meter).memory_is_refined(
            &state.memory,
            &claimed.memory,
            Moment::Cut,
            |_| Term::TRUE,
        )?;
        let firsts = &all[self.accesses.clone()];
        let accessed = match last {
            None => t.and(t.is_zero(count.bits), t.and_all(firsts.iter().map(|it| it.taken))),
            Some((before, position)) if all.len() - position == firsts.len() => {
                let covered = self.size(turn, before);
                let follows = firsts.iter().zip(&all[position..]).map(|(first, next)| {
                    let (a, b) = (first.region, next.region);
                    let is_alike = (first.writes, first.metadata, a.size)
                        == (next.writes, next.metadata, b.size);
                    let same = [
                        (a.block, b.block),
                        (t.add(a.offset, covered), b.offset),
                        (first.based_on, next.based_on),
                    ];
                    t.and_all([
                        t.bool(is_alike),
                        next.taken,
                        t.and_all(same.map(|(a, b)| t.eq(a, b))),
                    ])
                });
                t.and(
                    t.eq(self.size(turn, count), t.add(covered, self.written.size)),
                    t.and_all(follows),
                )
            }
            Some(_) => Term::FALSE,
        };
        Ok(t.and(accessed, contents))
    }
}

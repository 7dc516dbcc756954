//! Clashes between accesses that have a cut between them, which one iteration cannot show.
//!
//! From the first loop on, each access that the target's aliasing rules cover must be of bytes that the source accesses
//! too, under rules no weaker. Then the source has any such clash as well. An alias scope serves in that only if it
//! *lasts*: the source never starts it afresh. Any other must be *fresh* wherever the target names it, that is, declared
//! since the last cut. Then no instance of it spans a cut.

use lockstep_encode::memory::aliasing::{AccessRecord, Accesses, Time};
use lockstep_ir::AliasScope;
use lockstep_term::Term;

use crate::Encoding;

/// A longer access must be covered in one piece.
const MOST_BYTES_IN_PIECES: u64 = 256;

pub(crate) struct DistantClashes {
    /// By access of the target: when it may have a clash that the source does not.
    pub of_accesses: Vec<Term>,
    /// When a scope neither lasts nor is fresh.
    pub of_scopes: Term,
}

/// An access or a call that names a scope.
struct Mention<'a> {
    scope: &'a AliasScope,
    taken: Term,
    time: Time,
}

fn mentions<'a>(accesses: &Accesses<'a>) -> Vec<Mention<'a>> {
    let calls = accesses.scoped_calls.iter().map(|it| (it.metadata, it.taken, it.time));
    let all = accesses.all.iter().map(|it| (it.metadata, it.taken, it.time)).chain(calls);
    all.flat_map(|(metadata, taken, time)| {
        metadata.scopes().map(move |scope| Mention { scope, taken, time })
    })
    .collect()
}

impl DistantClashes {
    /// `first` is the position of the target's first access in or after a loop.
    pub fn new(encoding: &Encoding, first: usize) -> Self {
        let (t, theirs) = (encoding.world.terms, &encoding.target.accesses);
        let writes =
            theirs.all.iter().any(|it| it.writes) || theirs.scoped_calls.iter().any(|it| it.writes);
        if !writes {
            return Self {
                of_accesses: vec![Term::FALSE; theirs.all.len()],
                of_scopes: Term::FALSE,
            };
        }
        let (old, new) = (mentions(&encoding.source.accesses), mentions(theirs));
        let lasts = |scope: &AliasScope| lasts(scope, &encoding.source.accesses, &old, &new);
        let is_stale = |it: &Mention| {
            let earlier = theirs.declarations[..it.time.declarations].iter();
            let fresh =
                earlier.filter(|own| own.scope == it.scope.scope && own.cuts == it.time.cuts);
            t.and(it.taken, t.not(t.or_all(fresh.map(|own| own.taken))))
        };
        let passing =
            new.iter().filter(|it| it.time.cuts != Default::default() && !lasts(it.scope));
        let parameters = &encoding.world.target.function().attributes.parameters;
        let has_noalias = parameters.iter().any(|it| it.noalias);
        let of_access = |(position, access): (usize, &AccessRecord)| {
            let needs_scopes = access.scopes().any(lasts);
            let is_bound = has_noalias || needs_scopes || access.metadata.tbaa.is_some();
            // A load before the loop may be spoiled by a clash in an iteration that is long past.
            if (position < first && access.spoiled.is_none()) || access.twin.is_some() || !is_bound
            {
                return Term::FALSE;
            }
            t.and(access.taken, t.not(is_covered(encoding, access, has_noalias, needs_scopes)))
        };
        Self {
            of_accesses: theirs.all.iter().enumerate().map(of_access).collect(),
            of_scopes: t.or_all(passing.map(is_stale)),
        }
    }
}

/// Whether the source has one instance of this scope of the target's, given the mentions on both sides.
fn lasts(scope: &AliasScope, source: &Accesses, old: &[Mention], new: &[Mention]) -> bool {
    let originals = || old.iter().filter(|it| it.scope == scope);
    let Some(original) = originals().next().map(|it| it.scope.scope) else { return false };
    // Each function numbers its scopes by itself, so with inlined callees a number may stand for several.
    let is_one_to_one = originals().all(|it| it.scope.scope == original)
        && new.iter().all(|it| (it.scope == scope) == (it.scope.scope == scope.scope));
    let first_mention = originals().map(|it| it.time.declarations).min().unwrap_or(0);
    let mut declarations =
        source.declarations.iter().enumerate().filter(|it| it.1.scope == original);
    is_one_to_one && declarations.all(|(position, it)| position < first_mention && !it.is_presumed)
}

/// Whether the source accesses the same bytes, by the same route and with the same scopes where those matter.
fn is_covered(
    encoding: &Encoding,
    access: &AccessRecord,
    needs_route: bool,
    needs_scopes: bool,
) -> Term {
    let (t, own, region) = (encoding.world.terms, access.metadata, access.region);
    let has_same_scopes = |it: &AccessRecord| {
        (&own.alias_scopes, &own.noalias_scopes)
            == (&it.metadata.alias_scopes, &it.metadata.noalias_scopes)
    };
    let originals: Vec<&AccessRecord> = (encoding.source.accesses.all.iter())
        .filter(|it| it.writes || !access.writes)
        .filter(|it| own.tbaa.is_none() || own.tbaa == it.metadata.tbaa)
        .filter(|it| !needs_scopes || has_same_scopes(it))
        .filter(|it| t.eq(it.region.block, region.block) != Term::FALSE)
        .collect();
    let covers = |offset: Term, size: Term| {
        let within = |other: &&AccessRecord| {
            let (distance, room) = (t.sub(offset, other.region.offset), other.region.size);
            let same_route = t.or(t.bool(!needs_route), t.eq(other.based_on, access.based_on));
            let fits = t.and(t.ule(size, room), t.ule(distance, t.sub(room, size)));
            (t.and_all([t.eq(other.region.block, region.block), same_route, fits]), other.taken)
        };
        // Those that are plainly in the same place will do, if there are any.
        let all: Vec<(Term, Term)> = originals.iter().map(within).collect();
        let is_plain = all.iter().any(|it| it.0 == Term::TRUE);
        let likeliest = all.into_iter().filter(|it| !is_plain || it.0 == Term::TRUE);
        t.or_all(likeliest.map(|(fits, taken)| t.and(fits, taken)))
    };
    let mut is_covered = covers(region.offset, region.size);
    let sizes = originals.iter().filter_map(|it| t.as_u64(it.region.size));
    let piece = sizes.filter(|&it| it > 0).min().unwrap_or(1);
    let has_pieces =
        |&size: &u64| size > piece && size % piece == 0 && size <= MOST_BYTES_IN_PIECES;
    if let Some(size) = t.as_u64(region.size).filter(has_pieces) {
        let length = encoding.world.blocks.offset(piece);
        let pieces =
            (0..size).step_by(piece as usize).map(|at| covers(region.spot(t, at).offset, length));
        is_covered = t.or(is_covered, t.and_all(pieces));
    }
    // The source's block may be new in each iteration, where the target's is not.
    let afresh = encoding.source.locals().iter().filter(|old| {
        !encoding.target.locals().iter().any(|new| (new.block, new.cuts) == (old.block, old.cuts))
    });
    let is_made_afresh = t.or_all(afresh.map(|it| t.eq(it.block, region.block)));
    // Two runs of an access that excludes its own scope clash, which one original does not show.
    t.and_all([
        is_covered,
        t.bool(own.may_alias(own)),
        t.not(t.and(t.bool(needs_scopes), is_made_afresh)),
    ])
}

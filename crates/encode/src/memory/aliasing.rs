//! Pairs of accesses that `noalias`, `!tbaa` and alias scopes make undefined.

use crate::blocks::{self, overlap};
use crate::ledger::{Ground, Ledger, Note, Risk};
use crate::settings::Result;
use lockstep_ir::{AliasScope, InstructionMetadata, MetadataId};
use lockstep_model::Side;
use lockstep_model::{Caveat, Claim, Promise};
use lockstep_term::Meter;
use lockstep_term::{Term, Terms};

use crate::blocks::based_on;
use crate::cuts::Cuts;
use crate::region::Region;
use crate::value::BASED_ON_BITS;
use crate::world::World;

#[derive(Default)]
pub struct Accesses<'a> {
    /// In the order of execution.
    pub all: Vec<AccessRecord<'a>>,
    pub load_clashes: Vec<LoadClash>,
    pub declarations: Vec<ScopeDeclaration>,
    pub scoped_calls: Vec<ScopedCall<'a>>,
}

pub struct AccessRecord<'a> {
    pub taken: Term,
    pub region: Region,
    pub based_on: Term,
    pub escaped_parameters: Vec<Term>,
    pub writes: bool,
    /// How many events came before it.
    pub events: Term,
    pub time: Time,
    pub line: u32,
    /// Whether it is a load of the target's, whose clashes are kept apart. See [`LoadClash`].
    pub is_forgivable: bool,
    /// The variable that makes its result poison, if such clashes are forgiven.
    pub spoiled: Option<Term>,
    pub metadata: &'a InstructionMetadata,
    /// In a shadowed encoding, the position of the other side's access that is the same.
    pub twin: Option<usize>,
}

/// A load of the target's that breaks an aliasing rule. That is undefined if the source makes the load too. LLVM
/// speculates loads without regard to these rules, so in practice a load of the target's own just gives poison.
pub struct LoadClash {
    pub arises: Term,
    /// The load's position among the accesses.
    pub load: usize,
}

/// When something happens, as far as alias scopes can tell.
#[derive(Clone, Copy)]
pub struct Time {
    /// How many declarations came before it.
    pub declarations: usize,
    pub cuts: Cuts,
}

/// An `llvm.experimental.noalias.scope.decl`. Accesses on different sides of it are not in the same scope.
pub struct ScopeDeclaration {
    pub taken: Term,
    pub scope: MetadataId,
    pub cuts: Cuts,
    /// It stands for those of earlier iterations.
    pub is_presumed: bool,
}

/// An unknown call that has alias scopes, which hold of whatever the callee accesses.
pub struct ScopedCall<'a> {
    pub taken: Term,
    pub key: Term,
    pub writes: bool,
    pub time: Time,
    pub metadata: &'a InstructionMetadata,
}

impl<'a> AccessRecord<'a> {
    pub(crate) fn may_clash(&self, world: &World, side: Side) -> bool {
        self.is_tagged()
            || world.program(side).function().attributes.parameters.iter().any(|it| it.noalias)
    }

    pub fn is_tagged(&self) -> bool {
        self.metadata.tbaa.is_some() || self.scopes().next().is_some()
    }

    pub fn scopes(&self) -> impl Iterator<Item = &'a AliasScope> + use<'a> {
        self.metadata.scopes()
    }

    /// Whether this access is based on the parameter and the other is surely not, and whether the other may be too.
    fn excludes(&self, t: &Terms, other: &AccessRecord, position: usize) -> (Term, Term) {
        let has_tag = |access: &AccessRecord, tag| t.eq(access.based_on, t.bv(BASED_ON_BITS, tag));
        let Some(tag) = based_on(position) else { return (Term::FALSE, Term::TRUE) };
        let is_untracked = |access: &AccessRecord| {
            t.and(blocks::is_untracked(t, access.based_on), access.escaped_parameters[position])
        };
        let is_other = t.not(has_tag(other, tag));
        let sure = t.and_all([has_tag(self, tag), is_other, t.not(is_untracked(other))]);
        let may_differ = t.and(is_other, t.ne(self.based_on, other.based_on));
        (sure, t.and_all([t.or(has_tag(self, tag), is_untracked(self)), may_differ, t.not(sure)]))
    }
}

impl Accesses<'_> {
    /// Records what comes of the clashes of the access at `end` with earlier ones.
    pub(crate) fn record_clashes(
        &mut self,
        world: &World,
        side: Side,
        end: usize,
        ledger: &mut Ledger,
        meter: &Meter,
    ) -> Result<()> {
        let (t, later) = (world.terms, &self.all[end]);
        let parameters = &world.program(side).function().attributes.parameters;
        let exclusive: Vec<usize> =
            world.watched.iter().copied().filter(|&at| parameters[at].noalias).collect();
        let may_clash = later.may_clash(world, side);
        for (position, earlier) in self.all[..end].iter().enumerate().filter(|_| may_clash) {
            // Only where the order has changed does a proof need to know that twins do not clash.
            let is_common =
                earlier.twin.zip(later.twin).is_some_and(|(a, b)| a < b || side == Side::Target);
            let (a, b) = (earlier.region, later.region);
            if is_common
                || (!earlier.writes && !later.writes)
                || blocks::same(t, a.block, b.block) == Term::FALSE
            {
                continue;
            }
            meter.spend_on_term(t)?;
            let by_parameter = exclusive
                .iter()
                .flat_map(|&at| [earlier.excludes(t, later, at), later.excludes(t, earlier, at)]);
            let (sure, unsure): (Vec<_>, Vec<_>) = by_parameter.unzip();
            let by_scopes = self.are_kept_apart(
                t,
                (earlier.metadata, earlier.time),
                (later.metadata, later.time),
            );
            let by_metadata = t.or(by_scopes, t.bool(world.tags.are_apart(a.tag, b.tag)));
            let clash = |forbidden| match forbidden {
                Term::FALSE => Term::FALSE,
                _ => t.and_all([
                    forbidden,
                    earlier.taken,
                    later.taken,
                    blocks::same(t, a.block, b.block),
                    overlap(t, (a.offset, a.size), (b.offset, b.size)),
                ]),
            };
            let (arises, perhaps) =
                (clash(t.or(by_metadata, t.or_all(sure))), clash(t.or_all(unsure)));
            match [(position, earlier), (end, later)].into_iter().find(|(_, it)| it.is_forgivable) {
                _ if arises == Term::FALSE => {}
                Some((load, _)) => self.load_clashes.push(LoadClash { arises, load }),
                None => ledger.undefined.push(arises),
            }
            if perhaps != Term::FALSE {
                let (line, ground) = (later.line, Ground::Promise(Claim::whole(Promise::NoAlias)));
                let remark = Caveat::SourcePromise.at(side, line).about(Promise::NoAlias);
                ledger
                    .notes
                    .extend((side == Side::Source).then_some(Note { remark, arises: perhaps }));
                ledger.risks.push(Risk {
                    ground,
                    subject: vec![
                        b.block,
                        b.offset,
                        t.bv_and(earlier.based_on, later.based_on),
                        t.bv_or(earlier.based_on, later.based_on),
                    ],
                    arises: perhaps,
                    line,
                });
            }
        }
        Ok(())
    }

    /// Whether the scopes of an access or call, and those of a later one, say that the two do not overlap.
    pub(crate) fn are_kept_apart(
        &self,
        t: &Terms,
        (earlier, since): (&InstructionMetadata, Time),
        (later, until): (&InstructionMetadata, Time),
    ) -> Term {
        let between = &self.declarations[since.declarations..until.declarations];
        let lasts = |scope: &AliasScope| {
            t.not(t.or_all(between.iter().filter(|it| it.scope == scope.scope).map(|it| it.taken)))
        };
        t.or_all(earlier.exclusions(later).map(|scopes| t.and_all(scopes.map(lasts))))
    }
}

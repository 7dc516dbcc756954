//! Pairs of accesses that `noalias`, `!tbaa` and alias scopes make undefined.

use lockstep_ir::{AliasScope, InstructionMetadata, MetadataId};
use lockstep_model::{Caveat, Claim, Promise, Side};
use lockstep_term::{Sort, Term, Terms};

use super::blocks::{self, BASED_ON_UNKNOWN, overlap};
use super::history::Region;
use super::{Touch, TouchKind, based_on};
use crate::executor::Executor;
use crate::settings::Result;
use crate::value::BASED_ON_BITS;

#[derive(Default)]
pub struct Accesses<'a> {
    /// In the order of execution.
    pub all: Vec<AccessRecord<'a>>,
    pub load_clashes: Vec<LoadClash>,
    pub declarations: Vec<ScopeDeclaration>,
}

pub struct AccessRecord<'a> {
    pub taken: Term,
    pub region: Region,
    pub based_on: Term,
    pub escaped_parameters: Vec<Term>,
    pub writes: bool,
    pub line: u32,
    /// Whether it is a load of the target's, whose clashes are kept apart. See [`LoadClash`].
    pub is_forgivable: bool,
    /// The variable that makes its result poison, if such clashes are forgiven.
    pub spoiled: Option<Term>,
    pub metadata: &'a InstructionMetadata,
}

/// A load of the target's that breaks an aliasing rule. That is undefined if the source makes the load too. LLVM
/// speculates loads without regard to these rules, so in practice a load of the target's own just gives poison.
pub struct LoadClash {
    pub arises: Term,
    /// The load's position among the accesses.
    pub load: usize,
}

/// An `llvm.experimental.noalias.scope.decl`. Accesses on different sides of it are not in the same scope.
pub struct ScopeDeclaration {
    pub taken: Term,
    pub scope: MetadataId,
    /// How many accesses came before it.
    pub position: usize,
}

impl<'a> AccessRecord<'a> {
    pub fn is_tagged(&self) -> bool {
        self.metadata.tbaa.is_some() || self.scopes().next().is_some()
    }

    pub fn scopes(&self) -> impl Iterator<Item = &'a AliasScope> + use<'a> {
        self.metadata.alias_scopes.iter().chain(&self.metadata.noalias_scopes)
    }

    /// Whether this access is based on the parameter and the other is surely not, and whether the other may be too.
    fn excludes(&self, t: &Terms, other: &AccessRecord, position: usize) -> (Term, Term) {
        let has_tag = |access: &AccessRecord, tag| t.eq(access.based_on, t.bv(BASED_ON_BITS, tag));
        let Some(tag) = based_on(position) else { return (Term::FALSE, Term::TRUE) };
        let is_untracked = |access: &AccessRecord| {
            t.and(has_tag(access, BASED_ON_UNKNOWN), access.escaped_parameters[position])
        };
        let is_other = t.not(has_tag(other, tag));
        let sure = t.and_all([has_tag(self, tag), is_other, t.not(is_untracked(other))]);
        (sure, t.and_all([t.or(has_tag(self, tag), is_untracked(self)), is_other, t.not(sure)]))
    }
}

impl Accesses<'_> {
    /// Whether the metadata of the access at `position` and of a later one say that they do not overlap.
    fn are_kept_apart(&self, t: &Terms, position: usize, later: &AccessRecord) -> Term {
        let earlier = &self.all[position];
        if earlier.metadata.may_alias(later.metadata) {
            return Term::FALSE;
        }
        let between = self.declarations.iter().filter(|it| it.position > position);
        let renewals: Vec<_> =
            between.filter(|it| earlier.scopes().any(|own| own.scope == it.scope)).collect();
        // The metadata without the scopes that are renewed, if every declaration runs.
        let mut lasting = earlier.metadata.clone();
        for scopes in [&mut lasting.alias_scopes, &mut lasting.noalias_scopes] {
            let renewed = |scope: &AliasScope| renewals.iter().any(|it| it.scope == scope.scope);
            let domains: Vec<_> =
                scopes.iter().filter(|it| renewed(it)).map(|it| it.domain).collect();
            scopes.retain(|scope| !domains.contains(&scope.domain));
        }
        t.or(
            t.bool(!lasting.may_alias(later.metadata)),
            t.not(t.or_all(renewals.iter().map(|it| it.taken))),
        )
    }
}

impl<'a> Executor<'_, 'a> {
    /// Records an access, and what comes of its clashes with earlier ones.
    pub fn record_access(
        &mut self,
        region: Region,
        based_on: Term,
        touch: Touch<'a>,
    ) -> Result<()> {
        let t = self.t;
        let exclusive: Vec<usize> = self
            .world
            .watched
            .iter()
            .copied()
            .filter(|&at| self.parameter_attributes(at).noalias)
            .collect();
        let mut later = AccessRecord {
            taken: t.and(self.here(), touch.condition),
            region,
            based_on,
            escaped_parameters: self.state.memory.escaped_parameters.clone(),
            writes: touch.writes,
            line: self.line,
            is_forgivable: self.side == Side::Target
                && !touch.writes
                && touch.kind == TouchKind::Typed,
            spoiled: None,
            metadata: touch.metadata,
        };
        let count = self.run.accesses.all.len();
        let may_clash = !exclusive.is_empty() || later.is_tagged();
        if may_clash
            && later.is_forgivable
            && self.world.settings.relaxed.contains(&Caveat::AddedLoad)
        {
            later.spoiled = Some(t.var("load_is_spoiled", Sort::Bool));
        }
        for position in (0..count).filter(|_| may_clash) {
            let earlier = &self.run.accesses.all[position];
            if !earlier.writes && !later.writes {
                continue;
            }
            self.meter.spend_on_term(t)?;
            let (a, b) = (earlier.region, later.region);
            let by_parameter = exclusive
                .iter()
                .flat_map(|&at| [earlier.excludes(t, &later, at), later.excludes(t, earlier, at)]);
            let (sure, unsure): (Vec<_>, Vec<_>) = by_parameter.unzip();
            let sure = t.or(self.run.accesses.are_kept_apart(t, position, &later), t.or_all(sure));
            let clash = |forbidden| match forbidden {
                Term::FALSE => Term::FALSE,
                _ if blocks::same(t, a.block, b.block) == Term::FALSE => Term::FALSE,
                _ => t.and_all([
                    forbidden,
                    earlier.taken,
                    later.taken,
                    blocks::same(t, a.block, b.block),
                    overlap(t, (a.offset, a.size), (b.offset, b.size)),
                ]),
            };
            let (arises, perhaps) = (clash(sure), clash(t.or_all(unsure)));
            let load =
                [(position, earlier), (count, &later)].into_iter().find(|(_, it)| it.is_forgivable);
            match load.map(|(load, _)| load) {
                _ if arises == Term::FALSE => {}
                Some(load) => self.run.accesses.load_clashes.push(LoadClash { arises, load }),
                None => self.run.ledger.undefined.push(arises),
            }
            self.doubt_source(Promise::NoAlias, perhaps);
            self.may_break(Claim::whole(Promise::NoAlias), &[b.block, b.offset], perhaps);
        }
        self.run.accesses.all.push(later);
        Ok(())
    }

    pub fn declare_scope(&mut self, scope: MetadataId) {
        let (taken, position) = (self.here(), self.run.accesses.all.len());
        self.run.accesses.declarations.push(ScopeDeclaration { taken, scope, position });
    }
}

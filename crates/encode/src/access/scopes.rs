//! Alias scopes. Those of an unknown call concern accesses that cannot be seen, so each possible clash is a risk.

use lockstep_ir::{InstructionMetadata, MetadataId};
use lockstep_model::compact::Arrange;
use lockstep_model::{Caveat, Claim, Promise};
use lockstep_term::Term;

use super::Accessor;
use crate::memory::aliasing::{AccessRecord, ScopeDeclaration, ScopedCall, Time};

impl<'a> Accessor<'_, 'a> {
    pub(super) fn time(&self) -> Time {
        Time { declarations: self.accesses.declarations.len(), cuts: self.state.cuts }
    }

    pub fn declare_scope(&mut self, scope: MetadataId, is_presumed: bool) {
        self.note_about(Caveat::AttributeInPart, "the renewal of an alias scope", Term::TRUE);
        let (taken, cuts) = (self.here(), self.state.cuts);
        self.accesses.declarations.push(ScopeDeclaration { taken, scope, cuts, is_presumed });
    }

    pub fn record_scoped_call(
        &mut self,
        key: Term,
        writes: bool,
        metadata: &'a InstructionMetadata,
    ) {
        let (t, accesses) = (self.t, &self.accesses);
        let call = ScopedCall { taken: self.here(), key, writes, time: self.time(), metadata };
        let mut clashes: Vec<_> = accesses.all.iter().map(|it| self.clash(&call, it)).collect();
        clashes.extend(accesses.scoped_calls.iter().filter(|it| it.writes || writes).map(
            |earlier| {
                let are_apart = accesses.are_kept_apart(
                    t,
                    (earlier.metadata, earlier.time),
                    (metadata, call.time),
                );
                (vec![earlier.key, key], t.and(earlier.taken, are_apart))
            },
        ));
        self.accesses.scoped_calls.push(call);
        self.risk_clashes(clashes);
    }

    pub(super) fn risk_scopes_of_calls(&mut self, access: &AccessRecord) {
        let clashes =
            self.accesses.scoped_calls.iter().map(|call| self.clash(call, access)).collect();
        self.risk_clashes(clashes);
    }

    /// The subject of the risk, and when it is run.
    fn clash(&self, call: &ScopedCall, access: &AccessRecord) -> (Vec<Term>, Term) {
        let (t, region) = (self.t, access.region);
        let mut ends = [(call.metadata, call.time), (access.metadata, access.time)];
        ends.arrange_by_key(|it| it.1.declarations);
        let are_apart = self.accesses.are_kept_apart(t, ends[0], ends[1]);
        if are_apart == Term::FALSE || !(call.writes || access.writes) {
            return (Vec::new(), Term::FALSE);
        }
        let is_contained =
            self.view().per_block(region.block, |_, it| t.bool(it.is_contained), |_| Term::FALSE);
        let subject =
            vec![call.key, region.block, region.offset, region.size, t.bool(access.writes)];
        (subject, t.and_all([are_apart, call.taken, access.taken, t.not(is_contained)]))
    }

    fn risk_clashes(&mut self, clashes: Vec<(Vec<Term>, Term)>) {
        for (subject, arises) in clashes {
            self.may_break(Claim::whole(Promise::AliasScopes), &subject, arises);
        }
    }
}

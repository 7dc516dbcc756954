//! How the target's calls can fail to correspond to the source's.

use lockstep_encode::ledger::{Ground, Note};
use lockstep_encode::refinement::Sides;
use lockstep_encode::{CallRecord, Lane, Result};
use lockstep_model::{Caveat, Claim, Promise, Side};
use lockstep_term::Term;

use crate::{Concern, Encoding};

impl Encoding<'_> {
    /// When some event of the target does not refine the source's event of the same number.
    pub(crate) fn events_differ(
        &self,
        sides: &Sides,
        concerns: &mut Vec<Concern>,
        doubts: &mut Vec<Note>,
    ) -> Result<Term> {
        let t = self.world.terms;
        let mut mismatches = Vec::new();
        for target in self.target.calls() {
            let mut doubt = |caveat: Caveat, arises| {
                doubts.extend(
                    (arises != Term::FALSE)
                        .then(|| Note { remark: caveat.at(Side::Target, target.line), arises }),
                )
            };
            let mut concern = |promise, arises| {
                concerns.push(Concern {
                    ground: Ground::Promise(Claim::whole(promise)),
                    line: target.line,
                    arises,
                })
            };
            let mut partners = Vec::new();
            // Each event has a number of its own, so one that is plainly the partner is the only one.
            let is_partner = |it: &&CallRecord| {
                target.index.is_some() && (it.taken, it.index) == (target.taken, target.index)
            };
            let only = self.source.calls().find(is_partner).filter(|_| self.world.settings.shadows);
            for source in
                self.source.calls().filter(|it| only.is_none_or(|only| std::ptr::eq(only, *it)))
            {
                let may_meet = only.is_some()
                    || source.index.is_some() == target.index.is_some()
                        && source.index_range.0 <= target.index_range.1
                        && target.index_range.0 <= source.index_range.1;
                let same_callee = self.may_have_same_callee(source, target);
                let both = || t.and(source.taken, target.taken);
                if same_callee && source.promises.beyond(&target.promises).is_some() {
                    doubt(Caveat::WeakerCall, both());
                }
                if !may_meet {
                    continue;
                }
                let correspond = t.and(both(), t.eq(source.key, target.key));
                partners.push(correspond);
                if let Some(promise) = added_promise(source, target).filter(|_| same_callee) {
                    concern(promise, correspond);
                    doubt(
                        Caveat::StrongerCall,
                        t.and_all([t.bool(source.index.is_none()), both(), t.not(correspond)]),
                    );
                }
                if source.is_convergent && source.taken != target.taken {
                    doubt(Caveat::ConvergentCall, correspond);
                    concern(Promise::Convergent, correspond);
                }
                if source.index.is_none() || correspond == Term::FALSE {
                    continue;
                }
                let mismatch = t.and(correspond, t.not(sides.call_is_refined(source, target)?));
                mismatches.push(mismatch);
                if same_callee && source.is_volatile {
                    doubt(
                        Caveat::VolatileOnStack,
                        t.and(mismatch, self.differ_only_on_stack(sides, source, target)),
                    );
                }
                let are_limited =
                    source.promises.restrict_memory() || target.promises.restrict_memory();
                if !same_callee && are_limited && source.callee.and(target.callee).is_some() {
                    doubt(Caveat::CallOrder, correspond);
                }
            }
            // A call that the source does not make has only the source's declaration to vouch for it.
            let unvouched = target
                .promises_at_site
                .as_ref()
                .unwrap_or(&target.promises)
                .beyond(&Default::default());
            if let Some(promise) =
                unvouched.filter(|_| target.index.is_none() && target.callee.is_some())
            {
                concern(promise, t.and(target.taken, t.not(t.or_all(partners))));
            }
        }
        self.doubt_repeated_calls(doubts);
        Ok(t.or_all(mismatches))
    }

    fn may_have_same_callee(&self, source: &CallRecord, target: &CallRecord) -> bool {
        let differ = |(a, b): (Lane, Lane)| {
            self.world.terms.eq(a.place().block, b.place().block) == Term::FALSE
        };
        !source.callee.zip(target.callee).is_some_and(differ)
            && source.signature == target.signature
    }

    fn differ_only_on_stack(
        &self,
        sides: &Sides,
        source: &CallRecord,
        target: &CallRecord,
    ) -> Term {
        let t = self.world.terms;
        let arguments = || source.arguments.iter().zip(&target.arguments);
        let on_stack = |(&a, &b): (&Lane, &Lane)| sides.both_point_to_stack(a, b);
        // Another choice of the source's might make the values agree.
        let chooses = t.bool(self.source.choice_variables().next().is_some());
        let agree = arguments().map(|(a, b)| {
            t.or_all([on_stack((a, b)), chooses, sides.lanes_are_refined(&[*a], &[*b])])
        });
        t.and(t.and_all(agree), t.or_all(arguments().map(on_stack)))
    }

    /// Writing the same thing twice over is no different from writing it once.
    fn doubt_repeated_calls(&self, doubts: &mut Vec<Note>) {
        let t = self.world.terms;
        for (earlier, later) in self.source.events.iter().zip(self.source.events.iter().skip(1)) {
            if earlier.promises.writes_blindly()
                && (earlier.callee, &earlier.arguments) == (later.callee, &later.arguments)
            {
                let arises =
                    t.and(later.taken, t.ne(self.source.event_count, self.target.event_count));
                doubts.push(Note {
                    remark: Caveat::RepeatedCall.at(Side::Source, later.line),
                    arises,
                });
            }
        }
    }
}

/// A promise of the target's call that neither the source's call nor the source's declaration of the callee makes.
fn added_promise(source: &CallRecord, target: &CallRecord) -> Option<Promise> {
    let added = target.promises.beyond(&source.promises)?;
    target.promises_at_site.as_ref().map_or(Some(added), |own| own.beyond(&source.promises))
}

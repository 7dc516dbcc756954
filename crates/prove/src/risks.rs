//! What the target may do wrong, where the model cannot tell, and the source does not vouch for it.

use lockstep_encode::ledger::{FloatOperation, Ground, Risk};
use lockstep_encode::{Local, Result};
use lockstep_model::{Amount, Caveat, Claim, Effect, Promise, Side};
use lockstep_term::{Meter, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Encoding;

/// A reason why there is no proof if it arises.
pub struct Concern {
    pub ground: Ground,
    /// In the target, unless the ground is a caveat that says otherwise.
    pub line: u32,
    pub arises: Term,
}

impl Encoding<'_> {
    pub(crate) fn concerns(&self, meter: &Meter) -> Result<Vec<Concern>> {
        let [source, target] = [&self.source, &self.target].map(|run| &run.ledger.risks);
        let is_mirrored = |risk: &&Risk| matches!(&risk.ground, Ground::Caveat(it) if it.caveat.effect() == Effect::Mirrored);
        let mut concerns = self.unshared(target.iter(), source, meter)?;
        concerns.extend(self.unshared(source.iter().filter(is_mirrored), target, meter)?);
        concerns.extend(self.new_inspections().chain(self.newly_shared_addresses()));
        concerns.extend(self.new_rewrites(meter)?);
        concerns.retain(|concern| concern.arises != Term::FALSE);
        Ok(concerns)
    }

    /// Each risk, where none of the `others` is the same.
    fn unshared<'r>(
        &self,
        risks: impl Iterator<Item = &'r Risk>,
        others: &[Risk],
        meter: &Meter,
    ) -> Result<Vec<Concern>> {
        let t = self.world.terms;
        let mut by_subject: FxHashMap<(&[Term], Term), Vec<&Ground>> = FxHashMap::default();
        for other in others {
            by_subject.entry((&other.subject, other.arises)).or_default().push(&other.ground);
        }
        let mut concerns = Vec::new();
        for risk in risks {
            let twins = by_subject.get(&(&risk.subject[..], risk.arises));
            if twins.is_some_and(|twins| twins.iter().any(|twin| twin.covers(&risk.ground))) {
                continue;
            }
            meter.spend(100 * others.len() as u64)?;
            let alike = others.iter().filter(|it| {
                it.subject.len() == risk.subject.len() && it.ground.covers(&risk.ground)
            });
            let shared = alike.map(|other| {
                let parts = other.subject.iter().zip(&risk.subject);
                let same = parts
                    .map(|(&a, &b)| if t.sort(a) == t.sort(b) { t.eq(a, b) } else { Term::FALSE });
                t.and(other.arises, t.and_all(same))
            });
            let arises = t.and(risk.arises, t.not(t.or_all(shared)));
            concerns.push(Concern { ground: risk.ground.clone(), line: risk.line, arises });
        }
        Ok(concerns)
    }

    /// To look at an address captures it only if behaviour depends on it. A target that refines a source which never
    /// looks, and has no choice to make, does not.
    fn new_inspections(&self) -> impl Iterator<Item = Concern> {
        let excluded = |side, position: usize| {
            self.world.program(side).function().attributes.parameters[position]
                .captures
                .other
                .excluded()
        };
        let is_free = self.source.choice_variables().next().is_some()
            || self.source.result.iter().any(|it| it.poison == Term::TRUE);
        self.target.ledger.inspections.iter().filter_map(move |look| {
            let added =
                excluded(Side::Target, look.position) & !excluded(Side::Source, look.position);
            let originals =
                self.source.ledger.inspections.iter().filter(|it| it.position == look.position);
            let seen = originals.fold(if is_free { !0 } else { 0 }, |parts, it| parts | it.parts);
            let ground = Ground::Promise(Claim::whole(Promise::Captures));
            (added & look.parts & seen != 0).then_some(Concern {
                ground,
                line: look.line,
                arises: look.arises,
            })
        })
    }

    /// A proof gives each of the source's locals the address of the target's, which needs them apart where the source does.
    fn newly_shared_addresses(&self) -> Vec<Concern> {
        let t = self.world.terms;
        let (ours, theirs) = (self.source.locals(), self.target.locals());
        let original = |local: &Local| ours.iter().position(|it| it.block == local.block);
        let seen: Vec<(usize, usize)> = (theirs.iter().enumerate())
            .filter(|(_, it)| it.is_inspected)
            .filter_map(|(at, it)| Some((original(it)?, at)))
            .collect();
        let pairs =
            seen.iter().enumerate().flat_map(|(at, &a)| seen[..at].iter().map(move |&b| (a, b)));
        let arises = t.or_all(pairs.map(|(a, b)| {
            let both_exist = t.and(theirs[a.1].exists, theirs[b.1].exists);
            t.and_all([
                both_exist,
                self.coexist(Side::Source, a.0, b.0),
                t.not(self.coexist(Side::Target, a.1, b.1)),
            ])
        }));
        let line = self.world.target.function().line;
        vec![Concern {
            ground: Ground::Caveat(Caveat::SharedAddress.at(Side::Target, line)),
            line,
            arises,
        }]
    }

    /// The operations of the target that may be rewritten, where no operation of the source with that result may.
    fn new_rewrites(&self, meter: &Meter) -> Result<Vec<Concern>> {
        let (t, originals) = (self.world.terms, &self.source.ledger.float_operations);
        let everywhere = originals.iter().map(|it| it.rewrites).reduce(|a, b| a & b).unwrap_or(0);
        let doubtful = || {
            self.target.ledger.float_operations.iter().filter(|it| it.rewrites & !everywhere != 0)
        };
        if doubtful().next().is_none() {
            return Ok(Vec::new());
        }
        // An operation whose result goes nowhere vouches for nothing. Branches, and loops that go round, use results too.
        let decisions =
            self.source.visits.iter().map(|visit| visit.reached).chain([self.source.cut_off]);
        let roots: Vec<Term> = self
            .source
            .shown()
            .concat()
            .into_iter()
            .chain(decisions)
            .chain(self.source.carried.iter().copied())
            .collect();
        let shown: FxHashSet<Term> = t.reachable(&roots).into_iter().collect();
        let originals: Vec<&FloatOperation> = originals
            .iter()
            .filter(|it| shown.contains(&it.exact) || t.is_const(it.exact))
            .collect();
        let mut concerns = Vec::new();
        for operation in doubtful() {
            meter.spend(300 * originals.len() as u64)?;
            let allows = |other: &FloatOperation| operation.rewrites & !other.rewrites == 0;
            let alike =
                || originals.iter().filter(|it| t.sort(it.exact) == t.sort(operation.exact));
            let is_kept = alike().any(|it| it.exact == operation.exact);
            let vouches = alike()
                .filter(|it| allows(it) && (!is_kept || it.exact == operation.exact))
                .map(|it| t.and(it.taken, t.eq(t.fabs(it.exact), t.fabs(operation.exact))));
            // Where the source computes the same without the flags too, the target may have merged the two.
            let objects =
                alike().filter(|it| !allows(it) && it.exact == operation.exact).map(|it| it.taken);
            let is_anywhere = is_kept && objects.clone().next().is_none();
            let is_justified =
                t.or(t.bool(is_anywhere), t.and(t.or_all(vouches), t.not(t.or_all(objects))));
            let claim =
                Claim { promise: Promise::Rewrite, amount: Amount::Excludes(operation.rewrites) };
            let arises = t.and(operation.taken, t.not(is_justified));
            concerns.push(Concern { ground: Ground::Promise(claim), line: operation.line, arises });
        }
        Ok(concerns)
    }
}

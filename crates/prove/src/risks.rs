//! What the target may do wrong, where the model cannot tell, and the source does not vouch for it.

use lockstep_encode::bytes::Byte;
use lockstep_encode::ledger::{FloatOperation, Ground, Risk};
use lockstep_encode::memory::aliasing::AccessRecord;
use lockstep_encode::memory::history::{Node, Write};
use lockstep_encode::region::{Region, Spot};
use lockstep_encode::{Lane, Local, Result, blocks};

use lockstep_model::{Amount, Caveat, Claim, Promise, Side};
use lockstep_term::{Meter, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Encoding;

/// A longer access is not taken byte by byte.
const MOST_LISTED: u64 = 256;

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
        let is_mirrored = |risk: &&Risk| risk.ground.is_mirrored();
        let mut concerns = self.unshared(target.iter(), source, meter)?;
        concerns.extend(self.unshared(source.iter().filter(is_mirrored), target, meter)?);
        concerns.extend(self.new_inspections().chain(self.newly_shared_addresses()));
        concerns.extend(self.new_rewrites(meter)?);
        concerns.extend(self.lost_locals().into_iter().chain(self.new_tags(meter)?));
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

    /// The source chooses the address of a local that the target lacks, but whoever is shown it may also use it.
    fn lost_locals(&self) -> Vec<Concern> {
        let (t, source) = (self.world.terms, &self.source);
        let is_lost = |it: &&Local| {
            !it.is_contained && self.target.locals().iter().all(|other| other.block != it.block)
        };
        let lost: Vec<&Local> = source.locals().iter().filter(is_lost).collect();
        if lost.is_empty() {
            return Vec::new();
        }
        let is_seen = |block| self.view(Side::Source).is_private(block) != Term::TRUE;
        let stored = source.memory.history.all_writes().filter_map(|(_, write)| match write {
            Write::Bytes(region, bytes) if is_seen(region.block) => {
                let is_bare = |it: &&Byte| blocks::is_local(t, it.provenance) != Term::TRUE;
                Some(bytes.iter().filter(is_bare).map(|it| it.word))
            }
            _ => None,
        });
        let is_number = |it: &&Lane| {
            it.origin.is_none_or(|it| blocks::is(t, it.block, blocks::WILDCARD) != Term::FALSE)
        };
        let passed = source.calls().flat_map(|it| &it.arguments).filter(is_number);
        let copied = source.calls().flat_map(|it| &it.copied).map(|it| it.word);
        let integers: Vec<Term> =
            passed.map(|it| it.bits).chain(copied).chain(stored.flatten()).collect();
        let results: Vec<Term> = source.result.iter().filter(is_number).map(|it| it.bits).collect();
        // A comparison tells too little to make a pointer from.
        let numbers_in = |roots: Vec<Term>| {
            let (mut found, mut pending) = (FxHashSet::default(), roots);
            while let Some(term) = pending.pop() {
                if t.sort(term) != lockstep_term::Sort::Bool
                    && found.insert(term)
                    && !matches!(t.op(term), lockstep_term::Op::Apply(_))
                {
                    pending.extend(t.args(term));
                }
            }
            found
        };
        let (shown, returned) = (numbers_in(integers), numbers_in(results));
        let line = self.world.source.function().line;
        let is_shown = |it: &&Local| {
            it.choice.is_some_and(|(address, _)| {
                shown.contains(&address) || (it.on_heap && returned.contains(&address))
            })
        };
        lost.into_iter()
            .filter(is_shown)
            .map(|it| Concern {
                ground: Ground::Caveat(Caveat::LostLocal.at(Side::Source, line)),
                line,
                arises: it.exists,
            })
            .collect()
    }

    /// A `!tbaa` tag binds other functions too, so where the source accesses the same byte it must have one as strong.
    fn new_tags(&self, meter: &Meter) -> Result<Vec<Concern>> {
        let (t, mut concerns) = (self.world.terms, Vec::new());
        let originals = &self.source.accesses.all;
        for access in self.target.accesses.all.iter().filter(|it| it.twin.is_none()) {
            let (Some(tag), region) = (&access.metadata.tbaa, access.region) else { continue };
            let is_strong = |it: &&AccessRecord| {
                let start =
                    t.as_u64(t.sub(region.offset, it.region.offset)).zip(t.as_u64(region.size));
                let field =
                    it.metadata.tbaa_fields.iter().find(|field| Some((field.0, field.1)) == start);
                it.metadata
                    .tbaa
                    .as_ref()
                    .or(field.map(|it| &it.2))
                    .is_some_and(|theirs| theirs.implies(tag))
            };
            let is_private = self.view(Side::Target).is_private(region.block);
            for spot in telling_bytes(t, region, originals) {
                let is_plain = |it: &&AccessRecord| it.region.holds(t, spot) == Term::TRUE;
                meter.spend(300 * originals.len() as u64)?;
                let has_plain = originals.iter().filter(is_strong).any(|it| is_plain(&it));
                let (strong, weak): (Vec<_>, Vec<_>) =
                    originals.iter().filter(|it| !has_plain || is_plain(it)).partition(is_strong);
                if weak.is_empty()
                    || strong.iter().any(|it| it.taken == access.taken && is_plain(it))
                {
                    continue;
                }
                let touches = |all: Vec<&AccessRecord>| {
                    t.or_all(all.into_iter().map(|it| t.and(it.taken, it.region.holds(t, spot))))
                };
                concerns.push(Concern {
                    ground: Ground::Promise(Claim::whole(Promise::Tbaa)),
                    line: access.line,
                    arises: t.and_all([
                        access.taken,
                        region.holds(t, spot),
                        t.not(is_private),
                        touches(weak),
                        t.not(touches(strong)),
                    ]),
                });
            }
        }
        Ok(concerns)
    }

    /// Whether the target may write memory that others see, on a path or between events where the source does not.
    pub fn adds_store(&self) -> bool {
        let t = self.world.terms;
        let stores = |side| {
            let is_seen = move |it: &&AccessRecord| {
                it.writes && self.view(side).is_private(it.region.block) != Term::TRUE
            };
            self.run(side).accesses.all.iter().filter(is_seen)
        };
        let mut old = FxHashMap::<_, Vec<&AccessRecord>>::default();
        stores(Side::Source)
            .for_each(|it| old.entry((it.region.block, it.events)).or_default().push(it));
        stores(Side::Target).filter(|it| it.twin.is_none()).any(|new| {
            let alike = old.get(&(new.region.block, new.events)).map_or(&[][..], Vec::as_slice);
            let alike = || alike.iter().filter(|it| [new.taken, Term::TRUE].contains(&it.taken));
            let Region { offset, size, .. } = new.region;
            let is_written =
                |byte| alike().any(|it| it.region.holds(t, new.region.spot(t, byte)) == Term::TRUE);
            !alike().any(|it| (it.region.offset, it.region.size) == (offset, size))
                && !t.as_u64(size).is_some_and(|it| it <= MOST_LISTED && (0..it).all(is_written))
        })
    }

    /// A proof gives each of the source's locals the address of the target's, which needs them apart where the source does.
    fn newly_shared_addresses(&self) -> Vec<Concern> {
        let t = self.world.terms;
        let (ours, theirs) = (self.source.locals(), self.target.locals());
        let original = |local: &Local| ours.iter().position(|it| it.block == local.block);
        let seen: Vec<(usize, usize)> = (theirs.iter().enumerate())
            .filter(|(_, it)| it.is_inspected || !it.is_contained)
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

    /// Whether another value in the place of this one would change what the target returns, passes or stores.
    fn target_depends_on(&self, value: Term, meter: &Meter) -> Result<Term> {
        let (t, target) = (self.world.terms, &self.target);
        let mut seen: Vec<(Term, Term)> =
            target.result.iter().map(|it| (target.returns(), it.bits)).collect();
        for call in target.calls() {
            seen.extend(call.arguments.iter().map(|it| (call.taken, it.bits)));
        }
        let paths = target.visits.iter().map(|it| it.reached).chain([target.cut_off]);
        seen.extend(paths.chain(target.carried.iter().copied()).map(|it| (Term::TRUE, it)));
        for access in &target.accesses.all {
            seen.extend([access.region.offset, access.region.size].map(|it| (access.taken, it)));
        }
        for (_, node) in target.memory.history.nodes() {
            if let Node::Write { taken, write, .. } = node {
                let bytes = match &**write {
                    Write::Bytes(_, bytes) => &bytes[..],
                    Write::Fill(_, byte) => std::slice::from_ref(byte),
                    _ => &[],
                };
                seen.extend(bytes.iter().filter(|it| it.index == 0).map(|it| (*taken, it.word)));
            }
        }
        meter.spend(3000 * seen.len() as u64)?;
        let mut swap =
            lockstep_term::Substitution::new([(value, t.var("rewritten", t.sort(value)))]);
        Ok(t.or_all(seen.into_iter().map(|(taken, bits)| {
            t.or(t.ne(taken, swap.apply(t, taken)), t.and(taken, t.ne(bits, swap.apply(t, bits))))
        })))
    }

    /// The operations of the target that may be rewritten, where no operation of the source with that result may.
    fn new_rewrites(&self, meter: &Meter) -> Result<Vec<Concern>> {
        let (t, originals) = (self.world.terms, &self.source.ledger.float_operations);
        let is_loose = |it: &&FloatOperation| it.rewrites != 0 || it.error != 0;
        let loose = || self.target.ledger.float_operations.iter().filter(is_loose);
        if loose().next().is_none() {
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
            .filter(|it| {
                if t.is_const(it.exact) { it.is_live_constant } else { shown.contains(&it.exact) }
            })
            .collect();
        let kept: FxHashSet<Term> =
            self.target.ledger.float_operations.iter().map(|it| it.exact).collect();
        let mut concerns = Vec::new();
        for operation in loose() {
            meter.spend(300 * originals.len() as u64)?;
            let allows = |other: &FloatOperation| {
                operation.rewrites & !other.rewrites == 0 && operation.error <= other.error
            };
            let alike = || {
                let comparable =
                    originals.iter().filter(|it| operation.is_sign_only || !it.is_sign_only);
                comparable.filter(|it| t.sort(it.exact) == t.sort(operation.exact))
            };
            let is_kept = alike().any(|it| it.exact == operation.exact);
            let vouches = alike()
                .filter(|it| allows(it) && (!is_kept || it.exact == operation.exact))
                .map(|it| t.and(it.taken, t.eq(t.fabs(it.exact), t.fabs(operation.exact))));
            // Where the source computes the same without the flags too, the target may have merged the two.
            let may_be_merged = |it: &FloatOperation| {
                it.exact == operation.exact || !kept.contains(&it.exact) && !t.is_const(it.exact)
            };
            let objects = alike()
                .filter(|it| !allows(it) && may_be_merged(it))
                .map(|it| t.and(it.taken, t.eq(it.exact, operation.exact)));
            let is_anywhere = is_kept && objects.clone().next().is_none();
            let is_justified = t.and(t.or_all(vouches), t.not(t.or_all(objects)));
            let mut arises = t.and(operation.taken, t.not(is_justified));
            // The target may compute it early, as long as that stays unseen where the source does not.
            if is_anywhere && arises != Term::FALSE {
                arises = t.and(arises, self.target_depends_on(operation.exact, meter)?);
            }
            let claim = match operation.rewrites {
                0 => Claim {
                    promise: Promise::FpMath,
                    amount: Amount::Number(operation.error.into()),
                },
                rewrites => Claim { promise: Promise::Rewrite, amount: Amount::Excludes(rewrites) },
            };
            concerns.push(Concern { ground: Ground::Promise(claim), line: operation.line, arises });
        }
        Ok(concerns)
    }
}

/// The bytes of a region that stand for all: where one of the `others` covers the same, its first will do.
fn telling_bytes(t: &Terms, region: Region, others: &[AccessRecord]) -> Vec<Spot> {
    let size_at = |spot: Spot| {
        let alike = others.iter().map(|it| it.region);
        let alike = alike.filter(move |it| (it.block, it.offset) == (spot.block, spot.offset));
        alike.map(|it| it.size).min_by_key(|&it| t.as_u64(it).unwrap_or(u64::MAX))
    };
    let Some(size) = t.as_u64(region.size).filter(|&it| it <= MOST_LISTED) else {
        let first = region.spot(t, 0);
        let any = Spot::new(region.block, t.var("offset", t.sort(region.offset)));
        return vec![if size_at(first) == Some(region.size) { first } else { any }];
    };
    let next = |&at: &u64| {
        let step = size_at(region.spot(t, at)).and_then(|it| t.as_u64(it));
        at.checked_add(step.unwrap_or(1).max(1))
    };
    let starts = std::iter::successors(Some(0), next).take_while(|&at| at < size);
    starts.map(|at| region.spot(t, at)).collect()
}

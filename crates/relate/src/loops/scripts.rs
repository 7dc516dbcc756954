//! A plan says where each loop of the source is cut and how it keeps up. When it fails, the next likeliest is tried.

use lockstep_prove::Survey;
use std::collections::BTreeMap;

use lockstep_encode::{LoopKey, Result, World};
use lockstep_ir::{BlockId, Operand};
use lockstep_model::Side;
use lockstep_prove::{Phase, Problem, Proof, Script, Step, survey};
use lockstep_term::{Budget, Terms};

use super::pairing::{self, Partner};
use super::profile::{Profile, Samples};
use super::{Culprit, facts};

/// A loop that the target has unrolled in full is followed for this many iterations.
const MOST_UNROLLED: u32 = 65;
const MOST_CATCH_UP: u32 = 3;

/// One way to run a loop of the source.
#[derive(Clone, Copy, PartialEq)]
struct Manner {
    head: BlockId,
    /// How many iterations it may run after its phases. Without a partner, 0 means that it goes round by itself.
    tail: u32,
}

#[derive(Default)]
pub(super) struct Plan {
    /// By loop of the source: the manners that are left, the current one first.
    manners: BTreeMap<LoopKey, Vec<Manner>>,
    /// By loop of the target. `None` once catching up has been tried in vain.
    catch_up: BTreeMap<LoopKey, Option<u32>>,
    target_heads: BTreeMap<LoopKey, BlockId>,
    /// By phase of the latest proof.
    phases: Vec<Origin>,
}

/// The loops that a phase is for.
struct Origin {
    own: LoopKey,
    theirs: Option<LoopKey>,
    /// They are thought to run in step from start to end.
    is_alike: bool,
}

/// The two sides' loops, each surveyed once for each way to cut them.
pub(super) struct Surveys<'a> {
    world: World<'a>,
    known: [Vec<(Heads, Survey<'a>)>; 2],
}

type Heads = BTreeMap<LoopKey, BlockId>;

impl<'a> Surveys<'a> {
    pub fn new(terms: &'a Terms, problem: &Problem<'a>) -> Result<Self> {
        let settings = lockstep_encode::Settings {
            undef_arguments: Vec::new(),
            shadows: true,
            ..problem.settings.clone()
        };
        Ok(Surveys {
            world: World::new(terms, problem.source, problem.target, settings)?,
            known: Default::default(),
        })
    }

    fn profiles(&mut self, heads: [&Heads; 2], budget: &Budget) -> Result<[Vec<Profile<'a>>; 2]> {
        let mut positions = [0; 2];
        for side in Side::BOTH {
            let (known, mut heads) = (&mut self.known[side as usize], heads[side as usize].clone());
            heads.retain(|key, head| key.first != *head);
            positions[side as usize] =
                known.iter().position(|it| it.0 == heads).unwrap_or(known.len());
            if positions[side as usize] == known.len() {
                let found = survey(&self.world, side, &heads, budget)?;
                known.push((heads, found));
            }
        }
        let (t, surveys) =
            (self.world.terms, [0, 1].map(|side| &self.known[side][positions[side]].1));
        let samples = Samples::new(t, &surveys.into_iter().flatten().collect::<Vec<_>>());
        Ok(Side::BOTH.map(|side| {
            surveys[side as usize]
                .iter()
                .map(|it| Profile::new(t, self.world.program(side).module, it, &samples))
                .collect()
        }))
    }
}

impl Plan {
    pub fn new(surveys: &mut Surveys, budget: &Budget) -> Result<Plan> {
        let [source, target] = surveys.profiles([&BTreeMap::new(); 2], budget)?;
        let mut plan = Plan::default();
        for (position, partners) in pairing::pair(&source, &target).iter().enumerate() {
            plan.manners.insert(
                source[position].key.clone(),
                manners(&source, position, &target, partners),
            );
            // Where only the source is rotated, it leaves while the target is on its way to the test.
            if let [Partner { position: theirs, inner: None }] = partners[..]
                && pairing::tests_last(&source[position])
                && !pairing::tests_last(&target[theirs])
            {
                let head = pairing::after_first_test(&target, theirs);
                plan.target_heads.extend(head.map(|head| (target[theirs].key.clone(), head)));
            }
        }
        Ok(plan)
    }

    /// Whether each loop is thought to run in step with one like it.
    pub fn is_lockstep(&self) -> bool {
        self.phases.iter().all(|phase| phase.is_alike)
    }

    pub fn may_catch_up(&self, phase: usize) -> bool {
        let Origin { theirs, is_alike, .. } = &self.phases[phase];
        !is_alike && theirs.as_ref().is_some_and(|key| self.catch_up.get(key) != Some(&None))
    }

    /// Moves on to the next plan, if there is one.
    pub fn revise(&mut self, culprit: Culprit) -> bool {
        let has_more = |key: &LoopKey| self.manners.get(key).is_some_and(|it| it.len() > 1);
        let suspect = match culprit {
            Culprit::Pace(phase) => {
                let count = self
                    .catch_up
                    .entry(self.phases[phase].theirs.clone().expect("it may catch up"))
                    .or_insert(Some(0));
                *count = count.map(|count| 2 * count + 1).filter(|&count| count <= MOST_CATCH_UP);
                return true;
            }
            Culprit::Phase(phase) => Some(self.phases[phase].own.clone()),
            Culprit::Overrun(key) => Some(key),
            Culprit::Unclear => {
                self.phases.iter().filter(|it| !it.is_alike).map(|it| it.own.clone()).find(has_more)
            }
        };
        let Some(manners) = suspect.filter(has_more).and_then(|key| self.manners.get_mut(&key))
        else {
            // Catching up may have levelled a counter that was merely shifted.
            let counts = self.catch_up.values_mut().filter(|count| count.is_some());
            return counts.map(|count| *count = None).count() > 0;
        };
        manners.remove(0);
        true
    }

    pub fn proof(&mut self, surveys: &mut Surveys, budget: &Budget) -> Result<Proof> {
        let heads =
            self.manners.iter().map(|(key, manners)| (key.clone(), manners[0].head)).collect();
        let [source, target] = surveys.profiles([&heads, &self.target_heads], budget)?;
        let mut proof = Proof { target_heads: self.target_heads.clone(), ..Proof::default() };
        self.phases.clear();
        for (own, partners) in source.iter().zip(pairing::pair(&source, &target)) {
            let manner =
                self.manners.get(&own.key).map_or(Manner { head: own.head, tail: 0 }, |it| it[0]);
            let is_alike = partners.len() == 1 && manner.tail == 0;
            let mut steps: Vec<Step> = partners
                .iter()
                .map(|it| self.add_phase(&mut proof, own, &target, it, is_alike))
                .collect();
            if let [Partner { position, .. }] = partners[..]
                && facts::is_emptied(own, &target[position])
            {
                proof.peeled.push(target[position].key.clone());
                steps.insert(0, Step::Iterate(1));
            }
            if partners.is_empty() && manner.tail == 0 {
                let phase = Phase {
                    body: vec![Step::Iterate(1)],
                    facts: facts::of_lone_loop(own),
                    ..Phase::default()
                };
                // The first iteration shows where it writes.
                steps.extend(own.accesses.iter().any(|it| it.writes).then_some(Step::Iterate(1)));
                steps.push(self.push(
                    &mut proof,
                    phase,
                    Origin { own: own.key.clone(), theirs: None, is_alike: false },
                ));
            }
            steps.extend((manner.tail > 0).then_some(Step::Iterate(manner.tail)));
            proof.scripts.insert(own.key.clone(), Script { head: manner.head, steps });
        }
        Ok(proof)
    }

    fn add_phase(
        &mut self,
        proof: &mut Proof,
        own: &Profile,
        target: &[Profile],
        partner: &Partner,
        is_alike: bool,
    ) -> Step {
        let theirs = &target[partner.position];
        let (ratio, body) = match &partner.inner {
            Some(inner) => (1, self.add_phase(proof, own, target, inner, is_alike)),
            None => {
                let ratio = pairing::ratio(own, theirs);
                (ratio, Step::Iterate(ratio))
            }
        };
        let phase = Phase {
            partner: Some(theirs.key.clone()),
            catch_up: self.catch_up.get(&theirs.key).copied().flatten().unwrap_or(0),
            body: vec![body],
            facts: facts::of_pair(own, theirs, ratio),
        };
        let starts_apart = own
            .variables
            .iter()
            .zip(&theirs.variables)
            .any(|(a, b)| a.step.is_some() && a.step == b.step && a.start != b.start);
        let is_alike = is_alike && ratio == 1 && (own.parent.is_some() || !starts_apart);
        self.push(
            proof,
            phase,
            Origin { own: own.key.clone(), theirs: Some(theirs.key.clone()), is_alike },
        )
    }

    fn push(&mut self, proof: &mut Proof, phase: Phase, origin: Origin) -> Step {
        self.phases.push(origin);
        proof.phases.push(phase);
        Step::Phase(proof.phases.len() - 1)
    }
}

/// The ways to run a loop, likeliest first.
fn manners(
    source: &[Profile],
    position: usize,
    target: &[Profile],
    partners: &[Partner],
) -> Vec<Manner> {
    let own = &source[position];
    let (first, rotated) = (own.key.first, pairing::after_first_test(source, position));
    let Some(last) = partners.last() else {
        let is_fixed = |limit: &Operand| limit.as_constant().is_some();
        let is_counted =
            own.variables.iter().any(|it| it.step.is_some()) && own.limits.iter().any(is_fixed);
        let alone = Manner { head: rotated.unwrap_or(first), tail: 0 };
        let unrolled = |tail| Manner { head: first, tail };
        return if is_counted
            && own.limits.iter().all(is_fixed)
            && own.variables.iter().all(|it| it.step.is_none() || it.starts_fixed)
        {
            vec![unrolled(MOST_UNROLLED), alone]
        } else {
            vec![alone, unrolled(2), unrolled(9)]
        };
    };
    let theirs = &target[last.position];
    // The target may have merged a loop with the one that it leads straight to.
    let has_fewer = pairing::children(target, Some(last.position)).len()
        < pairing::children(source, Some(position)).len();
    if let Some(inner) = pairing::wrapped(source, position)
        .filter(|_| has_fewer && pairing::wrapped(target, last.position).is_none())
    {
        return [source[inner].key.first, first].map(|head| Manner { head, tail: 0 }).to_vec();
    }
    let is_rotated = pairing::tests_last(theirs) && !pairing::tests_last(own);
    let mut heads: Vec<BlockId> = [first].into_iter().chain(rotated).collect();
    if is_rotated {
        heads.reverse();
    }
    let ratio =
        partners.iter().map(|it| pairing::ratio(own, &target[it.position])).min().unwrap_or(1);
    let tails = if ratio > 1 { vec![0, 1, ratio] } else { vec![0, 1] };
    let mut manners: Vec<Manner> =
        tails.into_iter().map(|tail| Manner { head: heads[0], tail }).collect();
    manners.extend(heads.get(1).map(|&head| Manner { head, tail: 1 }));
    manners
}

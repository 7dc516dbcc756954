//! Makes a counterexample simple by greedy steps, each of which one run must prove to be a counterexample still.

mod blocks;
mod names;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use lockstep_interp::witness::{Argument, CallEnding, Effect, Lane, Side, SideChoices};
use lockstep_interp::{Detail, DifferenceKind, EffectKey, Options, Outcome, Pair, Witness, replay};
use lockstep_ir::Type;
use lockstep_model::Caveat;
use lockstep_model::compact::Prune;

use super::{options_like, proof, replay_briefly_first};

/// Limits on all the replays of one simplification together.
const MAX_REPLAYS: u32 = 1500;
const MAX_WORK: u64 = 1 << 21;
const MAX_ROUNDS: usize = 3;

/// Where no simpler witness is proved, only the names of the blocks change.
pub fn simplify(pair: &Pair, witness: Witness, stop: &dyn Fn() -> bool) -> Witness {
    let replayed = replay_briefly_first(pair, &witness, Detail::Outcome);
    let Outcome::Differs(difference) = &replayed.outcome else { return witness };
    let options = options_like(&replayed);
    let mut shrinker = Shrinker {
        pair,
        witness,
        kind: difference.kind,
        any_kind: false,
        unsettled: replayed.unsettled.clone(),
        options,
        replays: 0,
        work: 0,
        stop,
    };
    for _ in 0..MAX_ROUNDS {
        let before = shrinker.witness.clone();
        shrinker.define_arguments();
        shrinker.effects();
        shrinker.choices();
        shrinker.blocks();
        shrinker.argument_values();
        names::renumber_blocks(&mut shrinker.witness);
        if shrinker.witness == before {
            break;
        }
    }
    shrinker.witness
}

struct Shrinker<'a> {
    pair: &'a Pair<'a>,
    witness: Witness,
    kind: DifferenceKind,
    /// Whether a step may change the kind of difference. Doing without undef or poison is worth that.
    any_kind: bool,
    /// No step may make the counterexample touch another unsettled point than these.
    unsettled: BTreeSet<Caveat>,
    options: Options,
    replays: u32,
    work: u64,
    stop: &'a dyn Fn() -> bool,
}

impl Shrinker<'_> {
    /// Keeps a change if the result is a proof. A change that changes nothing counts as kept.
    fn attempt(&mut self, change: impl FnOnce(&mut Witness)) -> bool {
        if self.replays >= MAX_REPLAYS || self.work >= MAX_WORK || (self.stop)() {
            return false;
        }
        let mut changed = self.witness.clone();
        change(&mut changed);
        if changed == self.witness {
            return true;
        }
        let replayed = replay(self.pair, &changed, &self.options);
        self.replays += 1;
        self.work += replayed.source.work + replayed.target.work;
        let Some(difference) = proof(self.pair, &changed, &self.options, &replayed)
            .filter(|found| self.any_kind || found.kind == self.kind)
            .filter(|_| replayed.unsettled.is_subset(&self.unsettled))
        else {
            return false;
        };
        (self.kind, self.witness, self.options) =
            (difference.kind, changed, options_like(&replayed));
        true
    }

    /// Replaces undef and poison arguments by values.
    fn define_arguments(&mut self) {
        self.any_kind = true;
        for (position, parameter) in self.pair.source.function.parameters.iter().enumerate() {
            if matches!(self.witness.arguments[position], Argument::Lanes(_)) {
                continue;
            }
            let favourites: Vec<Vec<Lane>> =
                parameter.ty.lane_types().iter().map(values::favourites).collect();
            let nth = |rank: usize| {
                Argument::Lanes(
                    favourites
                        .iter()
                        .map(|lanes| lanes[rank.min(lanes.len() - 1)].clone())
                        .collect(),
                )
            };
            let count = favourites.iter().map(Vec::len).max().unwrap_or(0);
            (0..count)
                .map(nth)
                .chain([Argument::Poison])
                .any(|argument| self.attempt(|witness| witness.arguments[position] = argument));
        }
        self.any_kind = false;
    }

    fn argument_values(&mut self) {
        for (position, parameter) in self.pair.source.function.parameters.iter().enumerate() {
            let types = parameter.ty.lane_types();
            let plain = Argument::Lanes(
                types.iter().map(|ty| values::favourites(ty).swap_remove(0)).collect(),
            );
            if self.attempt(|witness| witness.arguments[position] = plain) {
                continue;
            }
            for (index, ty) in types.iter().enumerate() {
                let current = |witness: &Witness| {
                    if let Argument::Lanes(lanes) = &witness.arguments[position] {
                        Some(lanes[index].clone())
                    } else {
                        None
                    }
                };
                let Some(old) = current(&self.witness) else { break };
                // Two lanes may have to stay equal, so those that are equal first change together.
                let equal = argument_lanes(&mut self.witness).filter(|lane| **lane == old).count();
                if (2..=4).contains(&equal) {
                    let places: Vec<bool> =
                        argument_lanes(&mut self.witness).map(|lane| *lane == old).collect();
                    self.lane(ty, old, &|witness, new| {
                        argument_lanes(witness)
                            .zip(&places)
                            .filter(|each| *each.1)
                            .for_each(|each| *each.0 = new.clone())
                    });
                }
                let Some(old) = current(&self.witness) else { break };
                self.lane(ty, old, &|witness, new| {
                    if let Argument::Lanes(lanes) = &mut witness.arguments[position] {
                        lanes[index] = new;
                    }
                });
            }
        }
    }

    fn effects(&mut self) {
        let emptied = self.attempt(|witness| {
            witness.events.clear();
            witness.source.calls.clear();
            witness.target.calls.clear();
        });
        if emptied {
            return;
        }
        let replayed =
            replay(self.pair, &self.witness, &Options { detail: Detail::Requests, ..self.options });
        let mut calls: Vec<(EffectKey, Type)> = Vec::new();
        for call in replayed.source.calls.into_iter().chain(replayed.target.calls) {
            if call.key.get(&self.witness).is_some()
                && calls.iter().all(|known| known.0 != call.key)
            {
                calls.push((call.key, call.result));
            }
        }
        self.attempt(|witness| {
            let asked = |key| calls.iter().any(|call| call.0 == key);
            witness.events.prune(|index, _| asked(EffectKey::Event(*index)));
            for side in [Side::Source, Side::Target] {
                witness
                    .side_mut(side)
                    .calls
                    .prune(|site, _| asked(EffectKey::Functional(side, *site)));
            }
        });
        for (key, ty) in calls {
            self.effect(key, &ty);
        }
    }

    fn effect(&mut self, key: EffectKey, result: &Type) {
        if self.attempt(|witness| *key.entry(witness) = Effect::default()) {
            return;
        }
        self.attempt(|witness| key.entry(witness).ending = CallEnding::Returns);
        self.attempt(|witness| key.entry(witness).frees.clear());
        let effect = key.entry(&mut self.witness).clone();
        if !self.attempt(|witness| key.entry(witness).writes.clear()) {
            for name in effect.writes.keys() {
                self.attempt(|witness| key.entry(witness).writes.prune(|it, _| it != name));
            }
        }
        for (index, (ty, old)) in result.lane_types().iter().zip(effect.result).enumerate() {
            self.lane(ty, old, &|witness, new| key.entry(witness).result[index] = new);
        }
    }

    fn choices(&mut self) {
        self.attempt(|witness| witness.source.choices.clear());
        if self.attempt(|witness| witness.target.choices.clear()) {
            return;
        }
        let asked =
            replay(self.pair, &self.witness, &Options { detail: Detail::Requests, ..self.options })
                .target
                .choices;
        self.attempt(|witness| {
            witness.target.choices.prune(|key, _| asked.iter().any(|choice| choice.key == *key))
        });
        for choice in asked {
            let Some(old) = self.witness.target.choices.get(&choice.key).cloned() else { continue };
            let ty = if let Type::Ptr(_) = choice.ty { Type::Int(64) } else { choice.ty };
            self.lane(&ty, Lane::Bits(old), &|witness, new| {
                if let Lane::Bits(bits) = new {
                    witness.target.choices.insert(choice.key.clone(), bits);
                }
            });
        }
    }
}

/// Takes the parts of a witness, so that its blocks can be borrowed too.
fn effects<'w>(
    events: &'w mut BTreeMap<usize, Effect>,
    source: &'w mut SideChoices,
    target: &'w mut SideChoices,
) -> impl Iterator<Item = &'w mut Effect> {
    events.values_mut().chain(source.calls.values_mut()).chain(target.calls.values_mut())
}

fn argument_lanes(witness: &mut Witness) -> impl Iterator<Item = &mut Lane> {
    witness.arguments.iter_mut().flat_map(|argument| {
        if let Argument::Lanes(lanes) = argument { &mut lanes[..] } else { &mut [] }
    })
}

//! From a solver's model to the interpreter's inputs.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_encode::{self as encode, BlockClass, CallRecord, Run, non_local_block};
use lockstep_interp::witness::*;
use lockstep_model::compact::Gather;
use lockstep_prove::Encoding;
use lockstep_term::{Bv, Function, Model, Term, Terms, Value};

use super::queries::{Layout, Problem};

pub(super) fn witness(problem: &Problem, formula: Term, model: &Model) -> Witness {
    let (encoding, world) = (problem.encoding, &problem.encoding.world);
    let t = world.terms;
    let mut reader = Reader {
        t,
        encoding,
        model,
        placed: BTreeSet::new(),
        runs: [&encoding.source, &encoding.target].map(|run| run_counts(t, run, model)),
    };
    reader.placed = problem
        .placement(formula, Layout::Apart)
        .blocks
        .iter()
        .map(|&block| reader.number(block))
        .gather();
    let mut witness = Witness {
        arguments: world.arguments.iter().map(|input| reader.argument(input)).collect(),
        blocks: reader.placed.iter().filter_map(|&number| reader.block(number)).gather(),
        rounding: reader.number(world.rounding) as u8,
        ..Witness::default()
    };
    for (side, run) in [(Side::Source, &encoding.source), (Side::Target, &encoding.target)] {
        witness.side_mut(side).choices = reader.choices(side, run);
        for call in run.calls().filter(|call| model.eval_bool(t, call.taken)) {
            match (call.index, reader.site(side, call.site)) {
                (Some(index), _) => {
                    witness
                        .events
                        .entry(reader.number(index) as usize)
                        .or_insert_with(|| reader.effect(call, run));
                }
                (None, Some(site)) => {
                    witness.side_mut(side).calls.insert(site, reader.effect(call, run));
                }
                (None, None) => {}
            }
        }
    }
    witness
}

/// For each visit of a block that happens, how many of that block came before it.
fn run_counts(t: &Terms, run: &Run, model: &Model) -> Vec<Option<u32>> {
    let mut counts = BTreeMap::new();
    let count = |visit: &encode::Visit| {
        let count =
            counts.entry(visit.block.filter(|_| model.eval_bool(t, visit.reached))?).or_insert(0);
        *count += 1;
        Some(*count - 1)
    };
    run.visits.iter().map(count).collect()
}

struct Reader<'r, 'a> {
    t: &'a Terms,
    encoding: &'r Encoding<'a>,
    model: &'r Model,
    /// The numbers of the non-local blocks to which the model gives a place.
    placed: BTreeSet<u64>,
    /// The source's run counts, then the target's.
    runs: [Vec<Option<u32>>; 2],
}

impl Reader<'_, '_> {
    fn number(&self, term: Term) -> u64 {
        self.model.eval_bv(self.t, term).to_u64().unwrap_or(u64::MAX)
    }

    fn holds(&self, term: Term) -> bool {
        self.model.eval_bool(self.t, term)
    }

    fn site(&self, side: Side, site: encode::Site) -> Option<Site> {
        match site {
            encode::Site::Entry => Some(Site::ENTRY),
            encode::Site::Instruction { id, visit } => {
                Some(Site { instruction: id.0, run: self.runs[side as usize][visit as usize]? })
            }
        }
    }

    fn argument(&self, input: &encode::Input) -> Argument {
        let lanes: Vec<Lane> = input.lanes.iter().map(|lane| self.lane(lane)).collect();
        match lanes[..] {
            _ if self.holds(input.is_undef) => Argument::Undef,
            [Lane::Poison] => Argument::Poison,
            _ => Argument::Lanes(lanes),
        }
    }

    fn lane(&self, lane: &encode::Lane) -> Lane {
        match lane.origin {
            _ if self.holds(lane.poison) => Lane::Poison,
            Some(origin) => Lane::Pointer {
                address: self.number(lane.bits),
                provenance: Provenance::Block(self.name(self.number(origin.block))),
            },
            None => Lane::Bits(self.model.eval_bv(self.t, lane.bits).to_biguint()),
        }
    }

    fn name(&self, number: u64) -> BlockName {
        match self.encoding.world.classify(number) {
            BlockClass::Global(name) => BlockName::Global(name.to_owned()),
            BlockClass::Outside if self.placed.contains(&number) => {
                BlockName::Outside(number as u32)
            }
            BlockClass::Local => {
                let name = |side, run: &Run| {
                    let local =
                        run.locals().iter().find(|local| self.number(local.block) == number)?;
                    local
                        .parameter
                        .map(LocalName::ByVal)
                        .or_else(|| self.site(side, local.site).map(LocalName::Site))
                };
                BlockName::Local {
                    source: name(Side::Source, &self.encoding.source),
                    target: name(Side::Target, &self.encoding.target),
                }
            }
            _ => BlockName::Null,
        }
    }

    fn block(&self, number: u64) -> Option<(BlockName, Block)> {
        let (world, name) = (&self.encoding.world, self.name(number));
        let (blocks, block) = (&world.blocks, world.blocks.number(number));
        let described = Block {
            address: self.number(blocks.base(block)),
            size: self.number(blocks.size(block)),
            read_only: self.holds(blocks.is_read_only(block)) && !world.settings.plain_world,
            heap: self.holds(blocks.is_on_heap(block)),
            dead: self.holds(blocks.is_dead(block)),
            bytes: self.bytes(world.effects.initial_key(), block, false),
        };
        (name != BlockName::Null).then_some((name, described))
    }

    /// The offsets for which the model says something about this key and block, and one for which it does not.
    fn offsets(&self, key: Term, block: Term) -> (BTreeSet<u64>, u64) {
        let effects = &self.encoding.world.effects;
        let wanted = [key, block].map(|term| self.model.eval(self.t, term));
        let tables = [
            effects.byte_bits,
            effects.byte_is_poison,
            effects.byte_provenance,
            effects.byte_is_written,
        ]
        .map(|function| self.model.table(function));
        let places = tables
            .into_iter()
            .flatten()
            .flat_map(|table| table.entries.keys())
            .filter(|place| place[..2] == wanted);
        let listed: BTreeSet<u64> = places.filter_map(|place| place[2].bv().to_u64()).gather();
        let other = (0..).find(|offset| !listed.contains(offset)).unwrap_or(0);
        (listed, other)
    }

    fn at(&self, function: Function, key: Term, block: Term, offset: u64) -> Term {
        let offset = self
            .t
            .value(&Value::from(Bv::new(self.encoding.world.blocks.pointer_bits, offset.into())));
        self.t.apply(function, &[key, block, offset])
    }

    fn byte(&self, key: Term, block: Term, offset: u64, from_call: bool) -> Byte {
        let world = &self.encoding.world;
        let at = |function| self.at(function, key, block, offset);
        if self.holds(at(world.effects.byte_is_poison))
            && (from_call || world.settings.poison_inputs)
            && !world.settings.plain_world
        {
            return Byte::Poison;
        }
        let raw = at(world.effects.byte_provenance);
        let provenance = match self.name(self.number(raw)) {
            _ if !world.pointers_in_memory => Provenance::Wildcard,
            local @ BlockName::Local { source: Some(_), .. } if from_call => {
                Provenance::Block(local)
            }
            _ => Provenance::Block(self.name(self.number(non_local_block(self.t, raw)))),
        };
        Byte::Bits(self.number(at(world.effects.byte_bits)) as u8, provenance)
    }

    fn bytes(&self, key: Term, block: Term, from_call: bool) -> Bytes {
        let (listed, other) = self.offsets(key, block);
        let byte = |offset| self.byte(key, block, offset, from_call);
        Bytes {
            at: listed.into_iter().map(|offset| (offset, byte(offset))).gather(),
            default: byte(other),
        }
    }

    fn effect(&self, call: &CallRecord, run: &Run) -> Effect {
        let world = &self.encoding.world;
        let ending = match encode::CallEnding::ALL[self.number(call.ending) as usize] {
            encode::CallEnding::Returns => CallEnding::Returns,
            encode::CallEnding::NeverReturns => CallEnding::NeverReturns,
            encode::CallEnding::Unwinds => CallEnding::Unwinds,
            encode::CallEnding::Undefined => CallEnding::Undefined,
        };
        let allocated = run
            .locals()
            .iter()
            .find(|local| Some(local.block) == call.allocation && self.holds(local.exists));
        let mut effect = Effect {
            ending,
            result: call.result.iter().map(|lane| self.lane(lane)).collect(),
            allocation: allocated.map(|local| Allocation {
                size: self.number(local.size),
                bytes: self.bytes(call.key, local.block, true),
            }),
            ..Effect::default()
        };
        let locals = self
            .encoding
            .source
            .locals()
            .iter()
            .chain(self.encoding.target.locals())
            .map(|local| self.number(local.block));
        for number in self.placed.iter().copied().chain(locals).gather::<BTreeSet<_>>() {
            let (name, block) = (self.name(number), world.blocks.number(number));
            let (listed, _) = self.offsets(call.key, block);
            let written = listed.into_iter().filter(|&offset| {
                world.settings.shadows
                    || self.holds(self.at(world.effects.byte_is_written, call.key, block, offset))
            });
            let at: BTreeMap<_, _> =
                written.map(|offset| (offset, self.byte(call.key, block, offset, true))).gather();
            if self.holds(self.t.apply(world.effects.block_is_freed, &[call.key, block])) {
                effect.frees.push(name.clone());
            }
            if !at.is_empty() {
                effect.writes.insert(name, Writes { at, default: None });
            }
        }
        effect
    }

    fn choices(&self, side: Side, run: &Run) -> BTreeMap<ChoiceKey, num_bigint::BigUint> {
        let value = |term| self.model.eval_bv(self.t, term);
        let step = |step: &encode::Step| {
            let position = match step.position {
                encode::Position::Operand(position) => position,
                encode::Position::Memory => MEMORY,
                encode::Position::Result => RESULT,
            };
            Some(Step {
                site: self.site(side, step.site)?,
                position: position | if step.second_look { SECOND_LOOK } else { 0 },
            })
        };
        let chosen = run
            .keyed_choices(|variable| !value(variable).is_zero())
            .into_iter()
            .filter_map(|choice| {
                let path = choice.path.iter().map(step).collect::<Option<_>>()?;
                Some((
                    ChoiceKey { kind: kind(choice.kind), index: choice.index, path },
                    value(choice.value).to_biguint(),
                ))
            });
        let addresses =
            run.locals().iter().filter(|local| !value(local.address).is_zero()).filter_map(
                |local| {
                    let path = vec![Step {
                        site: self.site(side, local.site)?,
                        position: local.parameter.unwrap_or(0),
                    }];
                    Some((
                        ChoiceKey { kind: ChoiceKind::Address, index: 0, path },
                        value(local.address).to_biguint(),
                    ))
                },
            );
        chosen.chain(addresses).gather()
    }
}

fn kind(kind: encode::ChoiceKind) -> ChoiceKind {
    match kind {
        encode::ChoiceKind::Undef => ChoiceKind::Undef,
        encode::ChoiceKind::Uninitialised => ChoiceKind::Uninitialised,
        encode::ChoiceKind::Freeze => ChoiceKind::Freeze,
        encode::ChoiceKind::Nan => ChoiceKind::Nan,
        encode::ChoiceKind::Zero => ChoiceKind::Zero,
        encode::ChoiceKind::Fuse => ChoiceKind::Fuse,
        encode::ChoiceKind::Flush => ChoiceKind::Flush,
        encode::ChoiceKind::AllocationFails => ChoiceKind::AllocationFails,
        encode::ChoiceKind::Result => ChoiceKind::Result,
    }
}

//! The inputs that have reached something new, and small changes to them.

use std::collections::BTreeSet;

use lockstep_interp::witness::{Argument, Lane};
use lockstep_interp::{EffectKey, Ending, LoadMade, Pair, Replay, Run, Witness};
use lockstep_ir::{Opcode, Type, ValueAttributes};

use super::inputs::{Inputs, Style};

const MAX_ENTRIES: usize = 256;

pub(super) struct Corpus<'a> {
    pair: &'a Pair<'a>,
    entries: Vec<Entry>,
    /// Each instruction of the target's that has run where the source is defined, with the logarithm of how often.
    reached: BTreeSet<(usize, u32)>,
    /// The source's instructions that have run at all.
    approached: BTreeSet<usize>,
}

struct Entry {
    witness: Witness,
    style: Style,
    source: Run,
    /// Those of both sides.
    comparisons: Vec<[u64; 2]>,
}

/// Where an input keeps a value that a run used.
enum Slot<'e> {
    Argument(usize),
    Memory(&'e LoadMade),
    Result(EffectKey),
}

impl<'a> Corpus<'a> {
    pub fn new(pair: &'a Pair<'a>) -> Self {
        Corpus { pair, entries: Vec::new(), reached: BTreeSet::new(), approached: BTreeSet::new() }
    }

    /// Whether some block of the target's, other than a dead end, has not run yet.
    pub fn has_gaps(&self) -> bool {
        let function = self.pair.target.function;
        function.blocks.iter().filter_map(|block| block.instructions.last()).any(|last| {
            function.instruction(*last).opcode != Opcode::Unreachable
                && self.reached.range((last.index(), 0)..(last.index() + 1, 0)).next().is_none()
        })
    }

    /// Keeps an input if it reached something new, and says whether it did.
    pub fn consider(&mut self, witness: Witness, style: Style, replayed: Replay) -> bool {
        let known = self.reached.len() + self.approached.len();
        let ran = |run: &Run| -> Vec<(usize, u32)> {
            let counts = run.visits.iter().enumerate();
            counts
                .filter_map(|(index, count)| Some((index, count.checked_ilog2()?.min(2))))
                .collect()
        };
        self.approached.extend(ran(&replayed.source).into_iter().map(|each| each.0));
        if !matches!(
            replayed.source.ending,
            Ending::Undefined(_) | Ending::OutOfFuel | Ending::Unsupported(_)
        ) {
            self.reached.extend(ran(&replayed.target));
        }
        let is_new = self.reached.len() + self.approached.len() > known;
        if is_new && self.entries.len() < MAX_ENTRIES {
            let comparisons =
                [&replayed.source.comparisons[..], &replayed.target.comparisons].concat();
            self.entries.push(Entry { witness, style, source: replayed.source, comparisons });
        }
        is_new
    }

    /// A kept input, a recent one most likely, with a few of the values changed that its run used.
    pub fn mutant(&self, inputs: &mut Inputs) -> Option<(Witness, Style)> {
        let entry = late(inputs, &self.entries)?;
        inputs.set_style(entry.style);
        let parameters = self.pair.source.function.parameters.iter().enumerate();
        let slots: Vec<(Slot, &Type)> = parameters
            .map(|(position, parameter)| (Slot::Argument(position), &parameter.ty))
            .chain(entry.source.calls.iter().map(|call| (Slot::Result(call.key), &call.result)))
            .chain(entry.source.loads.iter().map(|load| (Slot::Memory(load), &load.ty)))
            .filter(|(_, ty)| **ty != Type::Void)
            .collect();
        let mut witness = entry.witness.clone();
        for _ in 0..=inputs.values.below(3) {
            let steered = inputs.values.one_in(2).then(|| entry.steer(inputs, &slots)).flatten();
            let (slot, lanes) = match steered {
                Some(steered) => steered,
                None => {
                    let (slot, ty) = slots.get(inputs.values.index(slots.len().max(1)))?;
                    let plain = ValueAttributes::default();
                    let attributes = match slot {
                        Slot::Argument(position) => {
                            &self.pair.source.function.attributes.parameters[*position]
                        }
                        _ => &plain,
                    };
                    (slot, inputs.lanes(&mut witness, ty, attributes))
                }
            };
            match slot {
                Slot::Argument(position) => witness.arguments[*position] = Argument::Lanes(lanes),
                Slot::Memory(load) => inputs.store(&mut witness, load, lanes),
                Slot::Result(key) => key.entry(&mut witness).result = lanes,
            }
        }
        Some((witness, entry.style))
    }
}

impl Entry {
    /// A slot that holds one side of a comparison, and a value at or next to the other side.
    fn steer<'s, 'e>(
        &self,
        inputs: &mut Inputs,
        slots: &'s [(Slot<'e>, &Type)],
    ) -> Option<(&'s Slot<'e>, Vec<Lane>)> {
        let mut sides =
            *self.comparisons.get(inputs.values.index(self.comparisons.len().max(1)))?;
        sides.rotate_left(usize::from(inputs.values.one_in(4)));
        let holding: Vec<_> =
            slots.iter().filter(|(slot, _)| self.integer(inputs, slot) == Some(sides[0])).collect();
        let (slot, ty) = late(inputs, &holding)?;
        let wanted = sides[1].wrapping_add_signed(inputs.values.pick(&[0, 0, 1, -1]));
        Some((
            slot,
            vec![Lane::Bits(crate::text::wrap(
                wanted,
                ty.int_width().filter(|_| !ty.is_vector())?,
            ))],
        ))
    }

    fn integer(&self, inputs: &Inputs, slot: &Slot) -> Option<u64> {
        let lanes = match slot {
            Slot::Memory(load) => return inputs.fetch(&self.witness, load),
            Slot::Result(key) => &key.get(&self.witness)?.result,
            Slot::Argument(position) => match &self.witness.arguments[*position] {
                Argument::Lanes(lanes) => lanes,
                _ => return None,
            },
        };
        if let [Lane::Bits(bits)] = &lanes[..] { bits.try_into().ok() } else { None }
    }
}

fn late<'i, T>(inputs: &mut Inputs, items: &'i [T]) -> Option<&'i T> {
    let [a, b] = [(); 2].map(|()| inputs.values.index(items.len().max(1)));
    items.get(a.max(b))
}

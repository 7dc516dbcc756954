//! Random witnesses that mostly keep the source's promises: arguments, buffers, globals, and answers to calls and choices.

use lockstep_interp::witness::{
    Allocation, Argument, Block, BlockName, Byte, Bytes, CallEnding, Effect, Lane, Provenance,
    Writes,
};
use lockstep_interp::{CallMade, EffectKey, LoadMade, Pair, Replay, Witness};
use lockstep_ir::{DataLayout, Opcode, Type, ValueAttributes};
use num_bigint::BigUint;

use super::values::Values;

const MAX_BLOCKS: u32 = 12;
/// How many blocks an input may have if they are made as they are needed, where addresses are wide enough.
const MAX_LAZY_BLOCKS: u32 = 96;
/// The room before the first pointer into such a block.
const HEADROOM: u64 = 4096;
const MAX_GLOBALS: usize = 32;
/// How many bytes of a block get values of their own. The rest repeat one byte.
const FILLED_BYTES: u64 = 48;
const FILLED_BYTES_IN_LONG_RUNS: u64 = 256;

/// What kind of input is made.
#[derive(Clone, Copy, Default)]
pub(super) struct Style {
    /// It has large numbers and buffers, so that loops go round often.
    pub long: bool,
    /// Memory gets a value only where a run loads one, of the type that is loaded, and callees behave tamely.
    pub lazy: bool,
    pub undef: bool,
    pub poison: bool,
}

pub(super) struct Inputs<'a> {
    pair: &'a Pair<'a>,
    layout: &'a DataLayout,
    pub values: Values,
    /// The lane types that either side loads.
    loaded: Vec<Type>,
    /// The distance between outside blocks. Each is at most half as large.
    stride: u64,
    /// The globals whose bytes are inputs. The first few have an address, so that pointers can point to them.
    globals: Vec<(BlockName, u64)>,
    style: Style,
}

impl<'a> Inputs<'a> {
    pub fn new(pair: &'a Pair<'a>, seed: u64) -> Self {
        let layout = &pair.source.module.data_layout;
        let instructions = [pair.source.function, pair.target.function]
            .into_iter()
            .flat_map(|function| &function.instructions);
        let loads = instructions
            .filter(|each| matches!(each.opcode, Opcode::Load(_)))
            .map(|each| each.ty.scalar().clone());
        let mut loaded: Vec<Type> = loads
            .filter(|ty| !ty.is_aggregate() && layout.store_size(ty).is_some_and(|size| size <= 16))
            .collect();
        loaded.push(Type::Int(8));
        let spaces = pair
            .source
            .function
            .parameters
            .iter()
            .filter_map(|parameter| parameter.ty.address_space())
            .chain([0]);
        let narrowest = spaces.map(|space| layout.index_bits(space)).min().unwrap_or(64);
        let stride = 1 << narrowest.saturating_sub(4).clamp(1, 20);
        let mut places = (MAX_BLOCKS + 1..16)
            .map(|number| u64::from(number) * stride)
            .filter(|_| narrowest >= 32);
        let place = |global: &lockstep_ir::Global| {
            let fits = layout
                .alloc_size(&global.ty)
                .is_some_and(|size| size.max(layout.global_align(global)) <= stride / 2);
            (
                BlockName::Global(global.name.to_string()),
                places.next().filter(|_| fits).unwrap_or(0),
            )
        };
        let globals = pair
            .source
            .globals()
            .filter(|global| !global.constant || global.initializer.is_none())
            .take(MAX_GLOBALS)
            .map(place)
            .collect();
        Inputs {
            pair,
            layout,
            globals,
            values: Values::new(pair, seed),
            loaded,
            stride,
            style: Style::default(),
        }
    }

    pub fn reads_memory(&self) -> bool {
        self.loaded.len() > 1
    }

    pub fn set_style(&mut self, style: Style) {
        self.style = style;
        self.values.start_input(style.long, style.lazy);
    }

    pub fn witness(&mut self) -> Witness {
        let Style { undef, poison, .. } = self.style;
        let mut witness = Witness::default();
        let function = self.pair.source.function;
        for (parameter, attributes) in
            function.parameters.iter().zip(&function.attributes.parameters)
        {
            let exotic =
                !attributes.noundef && self.values.one_in(2 * function.parameters.len() as u64 + 2);
            let argument = match (exotic, self.values.one_in(2)) {
                (true, true) if undef => Argument::Undef,
                (true, _) if poison => Argument::Poison,
                _ => Argument::Lanes(self.lanes(&mut witness, &parameter.ty, attributes)),
            };
            witness.arguments.push(argument);
        }
        for (name, address) in self.globals.clone() {
            let bytes = self.bytes(&mut witness, 0);
            witness.blocks.insert(name, Block { address, size: 64, bytes, ..Block::default() });
        }
        witness
    }

    pub fn lanes(
        &mut self,
        witness: &mut Witness,
        ty: &Type,
        attributes: &ValueAttributes,
    ) -> Vec<Lane> {
        let types = ty.lane_types();
        let may_be_poison = self.style.poison && !attributes.noundef && types.len() > 1;
        let mut lane = |ty: &Type| match ty {
            _ if may_be_poison && self.values.one_in(8) => Lane::Poison,
            Type::Ptr(_) => self.pointer(witness, attributes),
            _ => {
                let fits =
                    |bits: &BigUint| attributes.ranges.iter().all(|range| range.contains(bits));
                Lane::Bits((0..16).map(|_| self.values.bits(ty)).find(fits).unwrap_or_default())
            }
        };
        types.iter().map(&mut lane).collect()
    }

    /// Null, a global, a place in an earlier block, or the start or middle of a new one.
    fn pointer(&mut self, witness: &mut Witness, attributes: &ValueAttributes) -> Lane {
        if !attributes.nonnull && attributes.dereferenceable == 0 && self.values.one_in(12) {
            return Lane::Pointer { address: 0, provenance: Provenance::Block(BlockName::Null) };
        }
        let count =
            witness.blocks.keys().filter(|name| matches!(name, BlockName::Outside(_))).count()
                as u32;
        if self.style.lazy && self.stride > 4 * HEADROOM {
            return self.lazy_pointer(witness, count, attributes);
        }
        if let Some((name, address @ 1..)) =
            self.globals.get(self.values.below(12) as usize).cloned()
        {
            return Lane::Pointer { address, provenance: Provenance::Block(name) };
        }
        if count >= MAX_BLOCKS || (count > 0 && !attributes.noalias && self.values.one_in(3)) {
            return self.pointer_into(witness, count);
        }
        let needed = attributes.dereferenceable.max(attributes.dereferenceable_or_null);
        let size = if self.style.long {
            self.stride
        } else {
            self.values.pick(&[needed.max(1), 4, 8, 16, 64, 1024, 1024, self.stride])
        };
        let size = size.max(needed).min(self.stride / 2);
        let offset =
            if size >= needed.saturating_add(1024) && self.values.one_in(3) { 256 } else { 0 };
        let skew = if attributes.align.is_none() && self.stride > 64 && self.values.one_in(8) {
            self.values.pick(&[1, 2, 4, 8])
        } else {
            0
        };
        let (name, address) =
            (BlockName::Outside(count + 1), self.stride * u64::from(count + 1) + skew);
        let block = Block {
            address,
            size,
            read_only: self.values.one_in(16),
            heap: self.values.one_in(2),
            ..Block::default()
        };
        witness.blocks.insert(name.clone(), block.clone());
        let bytes = self.bytes(witness, offset);
        witness.blocks.insert(name.clone(), Block { bytes, ..block });
        Lane::Pointer { address: address + offset, provenance: Provenance::Block(name) }
    }

    /// Mostly into a new block, and otherwise near a recent pointer, as the end of a buffer is near its start.
    fn lazy_pointer(
        &mut self,
        witness: &mut Witness,
        count: u32,
        attributes: &ValueAttributes,
    ) -> Lane {
        let shares =
            count >= MAX_LAZY_BLOCKS || (count > 0 && !attributes.noalias && self.values.one_in(6));
        let number =
            if shares { count - self.values.below(count.min(3).into()) as u32 } else { count + 1 };
        let name = BlockName::Outside(number);
        let block = Block {
            address: self.stride * u64::from(number + 16),
            size: self.stride / 2,
            heap: true,
            ..Block::default()
        };
        let start = witness.blocks.entry(name.clone()).or_insert(block).address + HEADROOM;
        let offset = if shares { self.values.pick(&[0, 4, 16, 32, 64, 1024]) } else { 0 };
        Lane::Pointer { address: start + offset, provenance: Provenance::Block(name) }
    }

    /// A pointer into one of the first `count` outside blocks.
    fn pointer_into(&mut self, witness: &Witness, count: u32) -> Lane {
        let name = BlockName::Outside(1 + self.values.below(count.into()) as u32);
        let address = witness.blocks[&name].address + self.values.pick(&[0, 0, 0, 0, 1, 4, 8, 16]);
        Lane::Pointer { address, provenance: Provenance::Block(name) }
    }

    /// From `start` on, values of the types that the functions load.
    fn bytes(&mut self, witness: &mut Witness, start: u64) -> Bytes {
        if self.style.lazy {
            return Bytes::default();
        }
        let random = self.values.below(256) as u8;
        let mut bytes = Bytes {
            default: Byte::Bits(self.values.pick(&[0, 1, random]), Provenance::Wildcard),
            ..Bytes::default()
        };
        let (mut offset, mut ty) = (start, self.values.pick(&self.loaded));
        let mixed = self.values.one_in(3);
        while offset
            < start + if self.style.long { FILLED_BYTES_IN_LONG_RUNS } else { FILLED_BYTES }
        {
            let size = self.layout.store_size(&ty).unwrap_or(1);
            let count =
                witness.blocks.keys().filter(|name| matches!(name, BlockName::Outside(_))).count()
                    as u32;
            let lane = match ty {
                _ if self.style.poison && self.values.one_in(16) => Lane::Poison,
                Type::Ptr(_) if count < 3 => self.pointer(witness, &ValueAttributes::default()),
                Type::Ptr(_) if self.values.one_in(6) => Lane::Bits(BigUint::ZERO),
                Type::Ptr(_) => self.pointer_into(witness, count),
                _ => Lane::Bits(self.values.bits(&ty)),
            };
            offset = offset.next_multiple_of(size.next_power_of_two());
            bytes.at.extend((offset..).zip(self.encode(lane, size as usize)));
            offset += size;
            if mixed {
                ty = self.values.pick(&self.loaded);
            }
        }
        bytes
    }

    /// Puts a value where a load finds it.
    pub fn store(&self, witness: &mut Witness, load: &LoadMade, lanes: Vec<Lane>) {
        let size = self.layout.store_size(load.ty.scalar()).unwrap_or(1) as usize;
        let bytes = lanes.into_iter().flat_map(|lane| self.encode(lane, size));
        let block = witness
            .blocks
            .entry(load.block.clone())
            .or_insert(Block { size: 64, ..Block::default() });
        block.bytes.at.extend((load.offset..).zip(bytes));
    }

    /// The integer that a load finds at first.
    pub fn fetch(&self, witness: &Witness, load: &LoadMade) -> Option<u64> {
        let (bytes, size) =
            (&witness.blocks.get(&load.block)?.bytes, u64::from(load.ty.int_width()?.div_ceil(8)));
        (0..size.min(8)).try_fold(0, |all, index| {
            let at = load.offset + if self.layout.big_endian { index } else { size - 1 - index };
            match bytes.at.get(&at).unwrap_or(&bytes.default) {
                Byte::Bits(value, _) => Some(all << 8 | u64::from(*value)),
                Byte::Poison => None,
            }
        })
    }

    fn encode(&self, lane: Lane, size: usize) -> Vec<Byte> {
        let (mut values, provenance) = match lane {
            Lane::Poison => return vec![Byte::Poison; size],
            Lane::Bits(bits) => (bits.to_bytes_le(), Provenance::Wildcard),
            Lane::Pointer { address, provenance } => (address.to_le_bytes().to_vec(), provenance),
        };
        values.resize(size, 0);
        if self.layout.big_endian {
            values.reverse();
        }
        values.into_iter().map(|value| Byte::Bits(value, provenance.clone())).collect()
    }

    /// Gives values to the loads, the calls and the target's choices that a run asked for in vain. Says whether there were any.
    pub fn answer(&mut self, witness: &mut Witness, replayed: &Replay) -> bool {
        let mut answered = false;
        for load in replayed.source.loads.iter().filter(|load| !load.ty.is_aggregate()) {
            let is_given = witness
                .blocks
                .get(&load.block)
                .is_some_and(|block| block.bytes.at.contains_key(&load.offset));
            if self.style.lazy && !is_given {
                let lanes = self.lanes(witness, &load.ty, &ValueAttributes::default());
                self.store(witness, load, lanes);
                answered = true;
            }
        }
        for call in replayed.source.calls.iter().chain(&replayed.target.calls) {
            if call.key.get(witness).is_none() {
                let mut effect = self.effect(witness, call);
                if let Some(twin) = replayed.target.calls.iter().find(|twin| twin.key == call.key) {
                    self.write_locals(witness, &mut effect, [call, twin]);
                }
                *call.key.entry(witness) = effect;
                answered = true;
            }
        }
        for choice in &replayed.target.choices {
            witness.target.choices.entry(choice.key.clone()).or_insert_with(|| {
                answered = true;
                self.values.bits(&choice.ty)
            });
        }
        answered
    }

    /// Fills the locals that a callee is handed with words, each a pointer or a small number.
    fn write_locals(
        &mut self,
        witness: &mut Witness,
        effect: &mut Effect,
        [source, target]: [&CallMade; 2],
    ) {
        let size = self.layout.pointer_bits(0).div_ceil(8) as usize;
        for (&source, &target) in source.writable_locals.iter().zip(&target.writable_locals) {
            if source.is_none() || self.values.one_in(6) {
                continue;
            }
            let mut writes = Writes { default: Some(Byte::default()), ..Writes::default() };
            for offset in (0..4 * size as u64).step_by(size) {
                let ty = if self.values.one_in(3) { Type::PTR } else { Type::Int(8 * size as u32) };
                let word = self.lanes(witness, &ty, &ValueAttributes::default()).swap_remove(0);
                writes.at.extend((offset..).zip(self.encode(word, size)));
            }
            effect.writes.insert(BlockName::Local { source, target }, writes);
        }
    }

    fn effect(&mut self, witness: &mut Witness, call: &CallMade) -> Effect {
        let is_tame = self.style.long || (self.style.lazy && !self.values.one_in(4));
        let may_stop = !call.must_return && !is_tame && matches!(call.key, EffectKey::Event(_));
        let ending = match self.values.below(16) {
            _ if !call.may_return => CallEnding::NeverReturns,
            0 | 1 if may_stop => CallEnding::NeverReturns,
            2 if may_stop => CallEnding::Unwinds,
            _ => CallEnding::Returns,
        };
        let mut effect = Effect {
            ending,
            result: self.lanes(witness, &call.result, &ValueAttributes::default()),
            ..Effect::default()
        };
        if self.style.poison && self.values.one_in(12) {
            effect.result.fill(Lane::Poison);
        }
        if call.allocates {
            effect.allocation = Some(Allocation {
                size: call.promised_size.unwrap_or(1024).min(self.stride / 2),
                bytes: self.bytes(witness, 0),
            });
        }
        for name in &call.writable {
            if !is_tame && !self.style.lazy && self.values.one_in(3) {
                effect
                    .writes
                    .insert(name.clone(), Writes { at: self.bytes(witness, 0).at, default: None });
            }
        }
        effect
    }
}

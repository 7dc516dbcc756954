//! Which of the source's local blocks correspond to which of the target's.

use crate::blocks::FIRST_LOCAL;
use std::cell::RefCell;
use std::collections::BTreeMap;

use lockstep_ir::{
    self as ir, CastOp, Cfg, Function, Instruction, Intrinsic, LibraryFunction, Opcode, Operand,
    Slots,
};
use lockstep_model::Side;
use lockstep_model::compact::{Arrange, Gather};

use crate::settings::Program;

/// What makes a local: an instruction or a `byval` parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Maker {
    Parameter(u32),
    Instruction(ir::InstructionId),
    /// A `byval` argument of an inlined call.
    Copy,
}

/// How a local's address is used, as far as the text shows.
#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    /// The first instruction that passes it to a call, and the first that lets it out in any other way.
    passed: Option<usize>,
    pub leaked: Option<usize>,
    pub compared: bool,
    pub has_lifetime: bool,
    pub has_markers: bool,
}

impl Usage {
    pub fn of(module: &ir::Module, function: &Function, maker: Maker) -> Usage {
        match maker {
            Maker::Copy => Usage { passed: Some(0), compared: true, ..Usage::default() },
            _ => usage(module, function, &users(function), maker),
        }
    }

    pub fn escapes(self) -> bool {
        self.passed.or(self.leaked).is_some()
    }
}

/// Gives corresponding locals one block number. Any pairing is sound; a good one is needed for a proof.
pub struct LocalSlots {
    slots: BTreeMap<(Side, Maker), (usize, Usage)>,
    /// By slot and by how many locals the slot has made before.
    numbers: RefCell<BTreeMap<(Option<usize>, usize), u64>>,
}

impl LocalSlots {
    pub fn new(source: Program, target: Program) -> LocalSlots {
        let [source_locals, mut unpaired] = [source, target].map(makers);
        let name = |program: Program<'_>, maker| match maker {
            Maker::Parameter(position) => Some(position.to_string()),
            Maker::Copy => None,
            Maker::Instruction(id) => {
                let made = program.function().instruction(id);
                // A call that has only a number goes by its block.
                let block = made.opcode.call().map(|_| &program.function().block(made.block).name);
                [&made.name]
                    .into_iter()
                    .chain(block)
                    .find(|it| !is_numbered(it))
                    .map(ToString::to_string)
            }
        };
        let mut slots: BTreeMap<_, _> = source_locals
            .iter()
            .enumerate()
            .map(|(slot, &(maker, usage))| ((Side::Source, maker), (slot, usage)))
            .gather();
        let mut open: Vec<usize> = (0..source_locals.len()).collect();
        for by_name in [true, false] {
            open.retain(|&slot| {
                let (maker, usage) = source_locals[slot];
                let fits = |&(other, other_usage): &(Maker, Usage)| {
                    let same_name = || {
                        name(source, maker).is_some() && name(source, maker) == name(target, other)
                    };
                    other_usage.passed.is_some() == usage.passed.is_some()
                        && if by_name {
                            same_name()
                        } else {
                            other_usage.escapes() == usage.escapes()
                        }
                };
                let partner = unpaired.iter().position(fits).map(|at| unpaired.remove(at));
                slots.extend(partner.map(|(maker, usage)| ((Side::Target, maker), (slot, usage))));
                partner.is_none()
            });
        }
        slots.extend(
            unpaired
                .into_iter()
                .zip(source_locals.len()..)
                .map(|((maker, usage), slot)| ((Side::Target, maker), (slot, usage))),
        );
        LocalSlots { slots, numbers: RefCell::default() }
    }

    pub(crate) fn of(&self, side: Side, maker: Maker) -> Option<(usize, Usage)> {
        self.slots.get(&(side, maker)).copied()
    }

    /// The first block number of the slot that this side has not used. A local of an inlined callee has no slot of its
    /// own, and if callees see it, it takes the place of one that only the other side has.
    pub(crate) fn next_block(
        &self,
        side: Side,
        slot: Option<usize>,
        usage: Usage,
        is_free: impl Fn(u64) -> bool,
    ) -> Option<u64> {
        let mut numbers = self.numbers.borrow_mut();

        let is_vacant =
            |slot: &usize| numbers.get(&(Some(*slot), 0)).is_none_or(|&number| is_free(number));
        let slot =
            slot.or_else(|| self.unpaired(side).filter(|_| usage.passed.is_some()).find(is_vacant));
        for copy in 0.. {
            let fresh = FIRST_LOCAL + numbers.len() as u64;
            if fresh >= FIRST_LOCAL + 4096 {
                break;
            }
            let number = *numbers.entry((slot, copy)).or_insert(fresh);
            if is_free(number) {
                return Some(number);
            }
        }
        None
    }

    /// The slots that callees see and that `side` has no maker for, in the order in which they escape.
    fn unpaired(&self, side: Side) -> impl Iterator<Item = usize> {
        let has = |slot| self.slots.iter().any(|(key, value)| key.0 == side && value.0 == slot);
        let mut found: Vec<_> = self
            .slots
            .values()
            .filter(|(slot, usage)| usage.passed.is_some() && !has(*slot))
            .collect();
        found.arrange_by_key(|(_, usage)| usage.passed);
        found.into_iter().map(|&(slot, _)| slot)
    }
}

fn is_numbered(name: &str) -> bool {
    name.chars().skip(1).all(|character| character.is_ascii_digit())
}

/// The function's makers of locals, in the order in which those escape.
fn makers(program: Program) -> Vec<(Maker, Usage)> {
    let function = program.function();
    let by_value = (function.attributes.parameters.iter().zip(0..))
        .filter(|(attributes, _)| attributes.byval.is_some());
    let slots = Slots::new(function, &program.module.data_layout, &Cfg::new(function));
    let allocates = |instruction: &Instruction, id| match instruction.opcode {
        Opcode::Alloca { .. } => slots.type_of(ir::InstructionId(id)).is_none(),
        Opcode::Call(_) | Opcode::Invoke { .. } if instruction.ty.address_space().is_some() => {
            use LibraryFunction::*;
            matches!(
                program.module.library_function(function, instruction),
                Some(Malloc | Calloc | Realloc | AlignedAlloc | New { .. })
            ) || program.module.call_attributes(instruction).result.noalias
        }
        _ => false,
    };
    let instructions = (function.instructions.iter().zip(0..))
        .filter(|&(instruction, id)| allocates(instruction, id));
    let all: Vec<Maker> = (by_value.map(|(_, position)| Maker::Parameter(position)))
        .chain(instructions.map(|(_, id)| Maker::Instruction(ir::InstructionId(id))))
        .collect();
    if all.is_empty() {
        return Vec::new();
    }
    let users = users(function);
    let mut found: Vec<_> = all
        .into_iter()
        .map(|maker| (maker, usage(program.module, function, &users, maker)))
        .collect();
    found.arrange_by_key(|(_, usage)| {
        (usage.passed.unwrap_or(usize::MAX), usage.leaked.unwrap_or(usize::MAX))
    });
    found
}

fn maker_of(operand: &Operand) -> Option<Maker> {
    match operand.value {
        ir::Value::Argument(position) => Some(Maker::Parameter(position)),
        ir::Value::Instruction(id) => Some(Maker::Instruction(id)),
        _ => None,
    }
}

/// For each pointer, the instructions that use it and at which position.
fn users(function: &Function) -> BTreeMap<Maker, Vec<(usize, usize)>> {
    let mut users: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (index, instruction) in function.instructions.iter().enumerate() {
        for (position, operand) in instruction.operands().iter().enumerate() {
            if let Some(maker) = maker_of(operand).filter(|_| operand.ty.address_space().is_some())
            {
                users.entry(maker).or_default().push((index, position));
            }
        }
    }
    users
}

fn usage(
    module: &ir::Module,
    function: &Function,
    users: &BTreeMap<Maker, Vec<(usize, usize)>>,
    maker: Maker,
) -> Usage {
    use Intrinsic::*;
    let (mut usage, mut derived, mut next) = (Usage::default(), vec![maker], 0);
    let first =
        |known: Option<usize>, index: usize| Some(known.map_or(index, |known| known.min(index)));
    while next < derived.len() {
        for &(index, position) in users.get(&derived[next]).into_iter().flatten() {
            let instruction = &function.instructions[index];
            match &instruction.opcode {
                Opcode::Load(_) => {}
                Opcode::Store(_) if position == 1 => {}
                Opcode::ICmp(_) => usage.compared = true,
                Opcode::GetElementPtr { .. }
                | Opcode::Cast(CastOp::BitCast | CastOp::AddrSpaceCast)
                | Opcode::Phi { .. }
                | Opcode::Select
                | Opcode::Freeze => {
                    let result = Maker::Instruction(ir::InstructionId::new(index));
                    if !derived.contains(&result) {
                        derived.push(result);
                    }
                }
                Opcode::Call(call) | Opcode::Invoke { call, .. } => match call.intrinsic {
                    Some(marker @ (LifetimeStart | LifetimeEnd)) => {
                        usage.has_lifetime |= marker == LifetimeStart;
                        usage.has_markers = true;
                    }
                    Some(
                        Memcpy | MemcpyInline | Memmove | Memset | MemsetInline | MemcpyAtomic
                        | MemmoveAtomic | MemsetAtomic | Assume,
                    ) => {}
                    _ if module.library_function(function, instruction)
                        == Some(LibraryFunction::Free) => {}
                    _ => usage.passed = first(usage.passed, index * 64 + position.min(63)),
                },
                _ => usage.leaked = first(usage.leaked, index),
            }
        }
        next += 1;
    }
    usage
}

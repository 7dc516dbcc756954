//! Local blocks, and which of the source's correspond to which of the target's.

use lockstep_model::{Caveat, Side};
use std::cell::RefCell;
use std::collections::BTreeMap;

use lockstep_ir::{
    self as ir, CastOp, Cfg, Function, Instruction, Intrinsic, LibraryFunction, Opcode, Operand,
    Slots,
};
use lockstep_term::{Sort, Term};

use super::blocks::{FIRST_LOCAL, aligned_down};
use crate::choice::Site;
use crate::executor::Executor;
use crate::settings::{Program, Result};
use crate::value::{BASED_ON_BITS, Lane, Origin};

pub struct Local {
    pub block: Term,
    /// The value of `block`.
    pub number: u64,
    pub site: Site,
    /// See [`crate::flow::state::State::epoch`].
    pub epoch: u32,
    /// The position of the `byval` parameter that it is the copy for.
    pub parameter: Option<u32>,
    pub exists: Term,
    pub address: Term,
    pub size: Term,
    pub align: u64,
    pub on_heap: bool,
    /// Its address flows nowhere but into accesses and comparisons.
    pub is_contained: bool,
    /// Its address may be compared, or turned into a number.
    pub is_inspected: bool,
    /// It is on the stack, and its lifetime is marked.
    pub has_markers: bool,
    /// The allocator that made it, if that is known.
    pub family: Option<&'static str>,
    /// Each start of its life: when that happens, and which locals are alive then.
    pub births: Vec<(Term, Vec<Term>)>,
    /// If the source chooses the address: that variable, and an address that is sure to be free.
    pub choice: Option<(Term, Term)>,
}

/// What makes a local: an instruction or a `byval` parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Maker {
    Parameter(u32),
    Instruction(ir::InstructionId),
}

/// How a local's address is used, as far as the text shows.
#[derive(Clone, Copy, Default)]
struct Usage {
    /// The first instruction that passes it to a call, and the first that lets it out in any other way.
    passed: Option<usize>,
    leaked: Option<usize>,
    compared: bool,
    has_lifetime: bool,
    has_markers: bool,
}

impl Usage {
    fn escapes(self) -> bool {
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
            Maker::Instruction(id) => Some(program.function().instruction(id).name.to_string())
                .filter(|name| !is_numbered(name)),
        };
        let mut slots: BTreeMap<_, _> = source_locals
            .iter()
            .enumerate()
            .map(|(slot, &(maker, usage))| ((Side::Source, maker), (slot, usage)))
            .collect();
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

    /// The slots that callees see and that `side` has no maker for, in the order in which they escape.
    fn unpaired(&self, side: Side) -> impl Iterator<Item = usize> {
        let has = |slot| self.slots.iter().any(|(key, value)| key.0 == side && value.0 == slot);
        let mut found: Vec<_> = self
            .slots
            .values()
            .filter(|(slot, usage)| usage.passed.is_some() && !has(*slot))
            .collect();
        found.sort_by_key(|(_, usage)| usage.passed);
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
    found.sort_by_key(|(_, usage)| {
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
                | Opcode::Cast(CastOp::BitCast)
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

impl Executor<'_, '_> {
    /// Makes a local block, and gives a pointer to its start.
    pub fn allocate(
        &mut self,
        maker: Maker,
        size: Term,
        align: u64,
        on_heap: bool,
        succeeds: Term,
    ) -> Result<Lane> {
        let (t, world) = (self.t, self.world);
        let (slot, usage) = match world.slots.slots.get(&(self.side, maker)) {
            Some(&(slot, usage)) if self.frame.is_outermost() => (Some(slot), usage),
            _ => {
                (None, usage(self.module, self.frame.function, &users(self.frame.function), maker))
            }
        };
        let number = self.next_block(slot, usage)?;
        let block = world.blocks.number(number);
        let partner = (self.other.into_iter().flat_map(|other| other.locals()))
            .find(|local| local.block == block && local.align >= align);
        if partner.is_some_and(|it| it.epoch > self.state.epoch())
            && (usage.escapes() || usage.compared)
        {
            return Err(self.unsupported(
                "an allocation that the target makes in or after a loop, and the source before it",
            ));
        }
        let fresh = || t.var("address", Sort::BitVec(world.blocks.pointer_bits));
        let free =
            partner.map_or_else(|| aligned_down(t, fresh(), align), |partner| partner.address);
        // A callee may act on an address that it is given, so the two sides must give it the same one.
        let is_given = partner.is_some() && (usage.escapes() || world.settings.shadows);
        let choice = (self.side == Side::Source && !is_given).then(|| (fresh(), free));
        let address = choice.map_or(free, |(variable, _)| aligned_down(t, variable, align));
        if usage.escapes() {
            self.note(Caveat::LocalPairing, Term::TRUE);
        }
        let position = self.run.memory.locals.len();
        self.run.memory.locals.push(Local {
            block,
            site: self.site,
            epoch: self.state.epoch(),
            parameter: if let Maker::Parameter(position) = maker { Some(position) } else { None },
            exists: t.and(self.here(), succeeds),
            address,
            size,
            align,
            on_heap,
            is_contained: !usage.escapes(),
            number,
            is_inspected: usage.compared || usage.leaked.is_some(),
            has_markers: usage.has_markers && !on_heap,
            family: None,
            births: Vec::new(),
            choice,
        });
        let memory = &mut self.state.memory;
        memory.alive.resize(position, Term::FALSE);
        memory.alive.push(if usage.has_lifetime { Term::FALSE } else { succeeds });
        memory.escaped.resize(position + 1, Term::FALSE);
        memory.writable.resize(position + 1, Term::FALSE);
        if !usage.has_lifetime {
            self.note_birth(position);
        }
        Ok(Lane::pointer(
            address,
            Term::FALSE,
            Origin { block, offset: world.blocks.offset(0), based_on: t.zero(BASED_ON_BITS) },
        ))
    }

    pub(super) fn note_birth(&mut self, position: usize) {
        let birth = (self.here(), self.state.memory.alive.clone());
        self.run.memory.locals[position].births.push(birth);
    }

    /// The first block number of the slot that this side has not used. A local of an inlined callee has no slot of its
    /// own, and if callees see it, it takes the place of one that only the other side has.
    fn next_block(&self, slot: Option<usize>, usage: Usage) -> Result<u64> {
        let slots = &self.world.slots;
        let mut numbers = slots.numbers.borrow_mut();
        let is_free = |number| self.run.memory.locals.iter().all(|local| local.number != number);
        let is_vacant =
            |slot: &usize| numbers.get(&(Some(*slot), 0)).is_none_or(|&number| is_free(number));
        let slot = slot.or_else(|| {
            slots.unpaired(self.side).filter(|_| usage.passed.is_some()).find(is_vacant)
        });
        for copy in 0.. {
            let fresh = FIRST_LOCAL + numbers.len() as u64;
            if fresh >= FIRST_LOCAL + 4096 {
                break;
            }
            let number = *numbers.entry((slot, copy)).or_insert(fresh);
            if is_free(number) {
                return Ok(number);
            }
        }
        Err(self.too_large("the number of allocations"))
    }

    /// The maker that the current instruction is.
    pub fn maker(&self) -> Maker {
        match self.site {
            Site::Instruction { id, .. } => Maker::Instruction(id),
            Site::Entry => unreachable!("only instructions allocate through their site"),
        }
    }
}

//! The `alloca`s that are no more than variables: only loaded and stored whole, as one type, while they are alive.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Cfg, DataLayout, Function, Instruction, InstructionId, Intrinsic, Opcode, Type, Value,
};

/// What an instruction does to a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotUse {
    Load,
    Store,
    /// The `alloca` itself, or the start of its lifetime.
    Start,
    End,
}

/// The slots of a function, each with its type.
#[derive(Clone, Debug, Default)]
pub struct Slots(FxHashMap<InstructionId, Type>);

impl Slots {
    pub fn new(function: &Function, layout: &DataLayout, cfg: &Cfg) -> Slots {
        let mut users: FxHashMap<InstructionId, Vec<InstructionId>> = FxHashMap::default();
        for &id in &function.block(Function::ENTRY).instructions {
            let instruction = function.instruction(id);
            if matches!(&instruction.opcode, Opcode::Call(it) if it.intrinsic == Some(Intrinsic::StackSave))
            {
                // What is allocated from here on may be popped early.
                break;
            }
            if matches!(instruction.opcode, Opcode::Alloca { marker: None, .. })
                && instruction.operands[0].as_u64() == Some(1)
            {
                users.insert(id, Vec::new());
            }
        }
        for (index, instruction) in function.instructions.iter().enumerate() {
            for (position, operand) in instruction.operands.iter().enumerate() {
                let Value::Instruction(id) = operand.value else { continue };
                match users.get_mut(&id) {
                    Some(known) if kind_of(instruction).is_some_and(|it| it.1 == position) => {
                        known.push(InstructionId::new(index))
                    }
                    _ => drop(users.remove(&id)),
                }
            }
        }
        let slot = |(id, users): (InstructionId, Vec<InstructionId>)| {
            let ty = sole_type(function, layout, id, &users)?;
            is_alive_when_used(function, cfg, &users).then_some((id, ty))
        };
        Slots(users.into_iter().filter_map(slot).collect())
    }

    pub fn type_of(&self, alloca: InstructionId) -> Option<&Type> {
        self.0.get(&alloca)
    }

    /// The slot that the instruction is about, and what it does to it.
    pub fn use_by(
        &self,
        function: &Function,
        id: InstructionId,
    ) -> Option<(InstructionId, SlotUse)> {
        if self.0.contains_key(&id) {
            return Some((id, SlotUse::Start));
        }
        let instruction = function.instruction(id);
        let (kind, position) = kind_of(instruction)?;
        let Value::Instruction(slot) = instruction.operands[position].value else { return None };
        self.0.contains_key(&slot).then_some((slot, kind))
    }
}

/// What the instruction could do to a slot, and the position of that among its operands.
fn kind_of(instruction: &Instruction) -> Option<(SlotUse, usize)> {
    match &instruction.opcode {
        Opcode::Load(access) | Opcode::Store(access)
            if access.volatile || access.ordering.is_some() =>
        {
            None
        }
        Opcode::Load(_) => Some((SlotUse::Load, 0)),
        Opcode::Store(_) => Some((SlotUse::Store, 1)),
        Opcode::Call(call)
            if call.bundles.is_empty()
                && !call.attributes.function.noreturn
                && *call.attributes.parameters.first()? == Default::default() =>
        {
            match call.intrinsic? {
                Intrinsic::LifetimeStart => Some((SlotUse::Start, 0)),
                Intrinsic::LifetimeEnd => Some((SlotUse::End, 0)),
                _ => None,
            }
        }
        _ => None,
    }
}

/// The one type that all accesses have, if each fits the `alloca` and none may clash with another.
fn sole_type(
    function: &Function,
    layout: &DataLayout,
    alloca: InstructionId,
    users: &[InstructionId],
) -> Option<Type> {
    let Opcode::Alloca { allocated, align, .. } = &function.instruction(alloca).opcode else {
        return None;
    };
    let (mut sole, mut tag) = (None, None);
    for user in users.iter().map(|&id| function.instruction(id)) {
        let (ty, access) = match &user.opcode {
            Opcode::Load(access) => (&user.ty, access),
            Opcode::Store(access) => (&user.operands[0].ty, access),
            _ => continue,
        };
        let metadata = &*user.metadata;
        let is_plain = metadata.alias_scopes.is_empty()
            && metadata.other.is_empty()
            && !metadata.invariant_load
            && metadata
                .tbaa
                .as_ref()
                .is_none_or(|own| !own.immutable && own == *tag.get_or_insert(own));
        if !is_plain || access.align > *align || *sole.get_or_insert(ty) != ty {
            return None;
        }
    }
    let ty = sole.unwrap_or(&Type::Int(8));
    let fits = sole.is_none() || layout.store_size(ty)? <= layout.alloc_size(allocated)?;
    (fits && !ty.is_aggregate() && layout.size_in_bits(ty.scalar())? % 8 == 0).then(|| ty.clone())
}

fn is_alive_when_used(function: &Function, cfg: &Cfg, users: &[InstructionId]) -> bool {
    let mut by_block: FxHashMap<_, Vec<SlotUse>> = FxHashMap::default();
    for user in users.iter().map(|&id| function.instruction(id)) {
        by_block.entry(user.block).or_default().extend(kind_of(user).map(|it| it.0));
    }
    let kinds = || by_block.values().flatten();
    if !kinds().any(|kind| matches!(kind, SlotUse::Start | SlotUse::End)) {
        return true;
    }
    let starts_dead = kinds().any(|&kind| kind == SlotUse::Start);
    let (mut pending, mut seen) = (vec![(Function::ENTRY, starts_dead)], FxHashSet::default());
    while let Some((block, mut is_dead)) = pending.pop() {
        for kind in by_block.get(&block).into_iter().flatten() {
            match kind {
                SlotUse::Start | SlotUse::End => is_dead = *kind == SlotUse::End,
                _ if is_dead => return false,
                _ => {}
            }
        }
        let next = cfg.successors(block).iter().map(|&next| (next, is_dead));
        pending.extend(next.filter(|&next| seen.insert(next)));
    }
    true
}

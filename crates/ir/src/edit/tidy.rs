//! Restores what the IR promises of a function after it has been edited.

use crate::{
    BinaryOp, BlockId, Cfg, Function, Instruction, InstructionId, Opcode, Operand, Type, Value,
};
use rustc_hash::FxHashMap;

use super::{id_of, placed};

/// Replaces each use of the keys. A replacement may itself be replaced.
pub(super) fn substitute(
    function: &mut Function,
    replacements: &FxHashMap<InstructionId, Operand>,
) {
    for operand in function.instructions.iter_mut().flat_map(|it| &mut it.operands) {
        while let Some(replacement) = id_of(operand).and_then(|id| replacements.get(&id)) {
            *operand = replacement.clone();
        }
    }
}

/// Changes each block that an instruction names.
pub(super) fn map_blocks(opcode: &mut Opcode, map: impl Fn(BlockId) -> BlockId) {
    let blocks: Vec<&mut BlockId> = match opcode {
        Opcode::Phi { incoming } => incoming.iter_mut().collect(),
        Opcode::Jump(target) => vec![target],
        Opcode::Branch { if_true, if_false } => vec![if_true, if_false],
        Opcode::Switch { default, cases } => {
            cases.iter_mut().map(|case| &mut case.1).chain([default]).collect()
        }
        _ => Vec::new(),
    };
    blocks.into_iter().for_each(|block| *block = map(*block));
}

/// Drops the blocks that cannot run and the instructions that stand in none, and numbers the rest in order.
pub fn tidy(function: &mut Function) {
    let cfg = Cfg::new(function);
    let order = cfg.reverse_post_order();
    for (index, block) in function.blocks.iter().enumerate() {
        block
            .instructions
            .iter()
            .for_each(|id| function.instructions[id.index()].block = BlockId::new(index));
    }
    for instruction in &mut function.instructions {
        let own = instruction.block;
        instruction.block = BlockId::new(cfg.position(own).unwrap_or(0));
        if let Opcode::Phi { incoming } = &mut instruction.opcode {
            let edges = incoming.iter().copied().zip(std::mem::take(&mut instruction.operands));
            (*incoming, instruction.operands) = edges
                .filter(|it| cfg.is_reachable(it.0) && cfg.successors(it.0).contains(&own))
                .unzip();
        }
        map_blocks(&mut instruction.opcode, |old| BlockId::new(cfg.position(old).unwrap_or(0)));
    }
    function.blocks = order.iter().map(|&block| function.block(block).clone()).collect();
    function.debug_records.clear();
    renumber(function, &placed(function));
}

fn renumber(function: &mut Function, order: &[InstructionId]) {
    let mut new_ids = vec![InstructionId(u32::MAX); function.instructions.len()];
    order.iter().enumerate().for_each(|(new, old)| new_ids[old.index()] = InstructionId::new(new));
    let mut all: Vec<_> =
        std::mem::take(&mut function.instructions).into_iter().map(Some).collect();
    function.instructions = order.iter().filter_map(|id| all[id.index()].take()).collect();
    for operand in function.instructions.iter_mut().flat_map(|it| &mut it.operands) {
        if let Value::Instruction(id) = &mut operand.value {
            *id = new_ids[id.index()];
        }
    }
    for id in function.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
        *id = new_ids[id.index()];
    }
}

fn has_effect(instruction: &Instruction) -> bool {
    use BinaryOp::{SDiv, SRem, UDiv, URem};
    use Opcode::*;
    match instruction.opcode {
        Binary(op) => matches!(op, SDiv | SRem | UDiv | URem),
        FloatBinary(_) | FNeg | Cast(_) | ICmp(_) | FCmp(_) | Select | Phi { .. } => false,
        GetElementPtr { .. } | ExtractValue { .. } | InsertValue { .. } | Alloca { .. } => false,
        _ => true,
    }
}

/// Gives everything a name of its own, and takes out the instructions that have no effect. Gives the function as it was,
/// in which those that stay have the same ids.
pub fn set_aside_dead_code(function: &mut Function) -> Function {
    let mut is_live: Vec<bool> = function.instructions.iter().map(has_effect).collect();
    let mut pending: Vec<_> =
        placed(function).into_iter().filter(|id| is_live[id.index()]).collect();
    while let Some(id) = pending.pop() {
        let used = function.instruction(id).operands.iter().filter_map(id_of);
        pending.extend(used.filter(|id| !std::mem::replace(&mut is_live[id.index()], true)));
    }
    let (live, dead): (Vec<_>, Vec<_>) =
        placed(function).into_iter().partition(|id| is_live[id.index()]);
    renumber(function, &[&live[..], &dead[..]].concat());
    let mut counts: FxHashMap<_, u32> = FxHashMap::default();
    let results = function.instructions.iter_mut().filter(|it| it.ty != Type::Void);
    let names = (function.parameters.iter_mut().map(|it| &mut it.name))
        .chain(results.map(|it| &mut it.name))
        .chain(function.blocks.iter_mut().map(|it| &mut it.name));
    for name in names {
        let bare = name.trim_matches(['%', '"']);
        let stem = if bare.starts_with(|c: char| c.is_ascii_digit()) { "tmp" } else { bare };
        let count = counts.entry(stem.to_owned()).or_default();
        *count += 1;
        let unique = if *count == 1 { stem.to_owned() } else { format!("{stem}.-{count}") };
        *name = format!("%{}", crate::spell_name(&unique)).into();
    }
    let whole = function.clone();
    function.instructions.truncate(live.len());
    for block in &mut function.blocks {
        block.instructions.retain(|id| id.index() < live.len());
    }
    whole
}

//! Turns the `alloca`s that are only loaded and stored whole into values.

use crate::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{ASSIGNS, Editor, INITIALISED, VARIABLE, add_tag, id_of, placed, tag, tidy, value};

/// Says whether there were any. A variable that has not been given a value is [`blank`].
pub fn promote(module: &mut Module, id: FunctionId) -> bool {
    let function = module.function(id);
    let cfg = Cfg::new(function);
    let slots = Slots::new(function, &module.data_layout, &cfg);

    let uses: FxHashMap<InstructionId, (InstructionId, SlotUse)> = (placed(function).into_iter())
        .filter_map(|id| Some((id, slots.use_by(function, id)?)))
        .collect();
    if uses.is_empty() {
        return false;
    }
    let needed = live_on_entry(function, &cfg, &uses);
    let blanks: FxHashMap<InstructionId, Operand> = (uses.values())
        .filter_map(|&(slot, _)| {
            Some((slot, blank(function.instruction(slot), slots.type_of(slot)?)))
        })
        .collect();
    let poison = |slot| blanks[&slot].clone();
    let mut editor = Editor::new(module, id);
    let mut held: Vec<FxHashMap<InstructionId, Operand>> = vec![Default::default(); needed.len()];
    let (mut phis, mut current) = (Vec::new(), None);
    editor.rewrite(|editor, id| {
        let block = editor.block;
        if current.replace(block) != Some(block) {
            for &slot in &needed[block.index()] {
                let start = match cfg.predecessors(block) {
                    [] => poison(slot),
                    [only] => held[only.index()][&slot].clone(),
                    all => {
                        let opcode = Opcode::Phi { incoming: all.to_vec() };
                        let phi = editor.emit(opcode, poison(slot).ty, Vec::new());
                        let name = editor.get(slot).name.replace(".addr", "");
                        editor.last().name = name.into();
                        phis.extend(id_of(&phi).map(|phi| (phi, slot)));
                        phi
                    }
                };
                held[block.index()].insert(slot, start);
            }
        }
        let held = &mut held[block.index()];
        match uses.get(&id) {
            None => _ = editor.keep(id),
            Some(&(slot, SlotUse::Load)) => {
                if editor.get(id).metadata.noundef {
                    editor.require_defined(held[&slot].clone());
                    add_tag(editor.last(), INITIALISED, MetadataId(0));
                }
                editor.replace(id, held[&slot].clone());
            }
            Some(&(slot, SlotUse::Store)) => {
                let stored = editor.get(id).operands[0].clone();
                show_assignment(editor, slot, &stored);
                held.insert(slot, stored);
            }
            Some(&(slot, SlotUse::Start | SlotUse::End)) => _ = held.insert(slot, poison(slot)),
        }
    });
    for (phi, slot) in phis {
        let Opcode::Phi { incoming } = &editor.get(phi).opcode else { continue };
        let values = incoming.iter().map(|from| held[from.index()][&slot].clone()).collect();
        editor.get_mut(phi).operands = values;
    }
    editor.finish();
    drop_trivial_phis(&mut module.functions[id.index()]);
    drop_needless_checks(&mut module.functions[id.index()]);
    true
}

/// What a slot holds before it is given a value. A struct may be set bit by bit, which poison would not allow.
pub fn blank(slot: &Instruction, ty: &Type) -> Operand {
    let is_record =
        matches!(&slot.opcode, Opcode::Alloca { allocated, .. } if allocated.is_aggregate());
    Operand::constant(ty.clone(), if is_record { Constant::Undef } else { Constant::Poison })
}

fn is_blank(operand: &Operand) -> bool {
    matches!(operand.as_constant(), Some(Constant::Poison | Constant::Undef))
}

/// A copy of an address would keep what it points to from being promoted in its turn, so pointers are not shown.
fn show_assignment(editor: &mut Editor, slot: InstructionId, stored: &Operand) {
    if let Some(variable) = tag(editor.get(slot), VARIABLE)
        && !is_blank(stored)
        && stored.ty != Type::PTR
    {
        editor.cast(CastOp::BitCast, stored.clone(), stored.ty.clone());
        add_tag(editor.last(), ASSIGNS, variable);
    }
}

/// For each block, the slots whose value on entry may be read.
fn live_on_entry(
    function: &Function,
    cfg: &Cfg,
    uses: &FxHashMap<InstructionId, (InstructionId, SlotUse)>,
) -> Vec<std::collections::BTreeSet<InstructionId>> {
    let mut live = vec![std::collections::BTreeSet::new(); function.blocks.len()];
    let (mut written, mut pending) = (FxHashSet::default(), Vec::new());
    for block in function.block_ids() {
        for &(slot, kind) in function.block(block).instructions.iter().filter_map(|id| uses.get(id))
        {
            match kind {
                SlotUse::Load if written.contains(&(block, slot)) => {}
                SlotUse::Load => pending.push((block, slot)),
                _ => _ = written.insert((block, slot)),
            }
        }
    }
    while let Some((block, slot)) = pending.pop() {
        if live[block.index()].insert(slot) {
            let earlier = cfg.predecessors(block).iter().map(|&from| (from, slot));
            pending.extend(earlier.filter(|place| !written.contains(place)));
        }
    }
    live
}

fn drop_trivial_phis(function: &mut Function) {
    loop {
        let mut replacements: FxHashMap<InstructionId, Operand> = FxHashMap::default();
        for id in placed(function) {
            let (phi, own) = (function.instruction(id), value(function, id));
            let Opcode::Phi { .. } = phi.opcode else { continue };
            let resolved = phi.operands.iter().map(|mut operand| {
                while let Some(next) = id_of(operand).and_then(|id| replacements.get(&id)) {
                    operand = next;
                }
                operand
            });
            let mut others = resolved.filter(|&operand| *operand != own);
            if let Some(only) = others.next().filter(|&first| others.all(|it| it == first)) {
                replacements.insert(id, only.clone());
            }
        }
        if replacements.is_empty() {
            return tidy(function);
        }
        tidy::substitute(function, &replacements);
        for block in &mut function.blocks {
            block.instructions.retain(|id| !replacements.contains_key(id));
        }
    }
}

/// Keeps only those checks of initialisation that poison can reach.
pub fn drop_needless_checks(function: &mut Function) {
    let may_be_poison = may_be_poison(function);
    let is_needless = |check: &Instruction| {
        tag(check, INITIALISED).is_some()
            && !is_blank(&check.operands[0])
            && !id_of(&check.operands[0]).is_some_and(|id| may_be_poison[id.index()])
    };
    for block in &mut function.blocks {
        block.instructions.retain(|id| !is_needless(&function.instructions[id.index()]));
    }
    tidy(function);
}

/// For each instruction, whether it is a phi that may pass on the constant poison.
fn may_be_poison(function: &Function) -> Vec<bool> {
    let (mut found, mut changed) = (vec![false; function.instructions.len()], true);
    while std::mem::take(&mut changed) {
        for (index, phi) in function.instructions.iter().enumerate() {
            let is_poison = |operand: &Operand| {
                is_blank(operand) || id_of(operand).is_some_and(|id| found[id.index()])
            };
            if matches!(phi.opcode, Opcode::Phi { .. })
                && !found[index]
                && phi.operands.iter().any(is_poison)
            {
                (found[index], changed) = (true, true);
            }
        }
    }
    found
}

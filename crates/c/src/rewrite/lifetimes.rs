//! A local lives only while execution is in the block that declares it. Clang says so only when it optimises.

use lockstep_ir::*;

use crate::edit::{Editor, VARIABLE, placed, tag, users, value};
use crate::types::{Node, scope_of};

/// Puts lifetime markers wherever the debug information shows that execution enters or leaves such a block.
pub(super) fn mark(module: &mut Module, id: FunctionId) {
    let function = module.function(id);
    let (cfg, users) = (Cfg::new(function), users(function));
    let outermost = Node::attached(module, &function.attachments).map(|it| it.id);
    let mut markers = vec![Vec::new(); function.instructions.len()];
    for &local in &function.block(Function::ENTRY).instructions {
        let alloca = function.instruction(local);
        let scope_of_user =
            |it: &(InstructionId, usize)| scope_of(module, function.instruction(it.0));
        let scope = match tag(alloca, VARIABLE) {
            Some(id) => Node { module, id }.block(),
            None if alloca.name.starts_with("%.compoundliteral") => {
                users[local.index()].iter().find_map(scope_of_user)
            }
            None => None,
        };
        let Some(scope) = scope.filter(|it| Some(it.id) != outermost) else { continue };
        let is_fixed =
            matches!(alloca.opcode, Opcode::Alloca { .. }) && alloca.operands[0].as_u64().is_some();
        let is_inside = inside(module, function, &cfg, scope);
        // Where the scopes contradict the uses, it is safer to let it live on.
        if is_fixed && users[local.index()].iter().all(|it| is_inside[it.0.index()]) {
            for (before, name) in crossings(function, &cfg, &is_inside) {
                markers[before.index()].push((name, value(function, local)));
            }
        }
    }
    if markers.iter().all(Vec::is_empty) {
        return;
    }
    let mut editor = Editor::new(module, id);
    editor.rewrite(|editor, id| {
        for (name, local) in std::mem::take(&mut markers[id.index()]) {
            editor.call_named(name, Type::Void, vec![local]);
        }
        editor.keep(id);
    });
    editor.finish();
}

/// For each instruction, whether it is in the scope. A phi, or one with no place, goes with the next that has one.
fn inside(module: &Module, function: &Function, cfg: &Cfg, scope: Node) -> Vec<bool> {
    let own = |id: InstructionId| {
        let instruction = function.instruction(id);
        scope_of(module, instruction)
            .filter(|_| !matches!(instruction.opcode, Opcode::Phi { .. }))
            .map(|it| it.is_within(scope))
    };
    let mut found = vec![false; function.instructions.len()];
    for &block in cfg.reverse_post_order() {
        let instructions = &function.block(block).instructions;
        let arrives_inside =
            || cfg.predecessors(block).iter().any(|&from| found[last(function, from).index()]);
        let mut next =
            instructions.iter().rev().find_map(|&id| own(id)).unwrap_or_else(arrives_inside);
        for &id in instructions.iter().rev() {
            next = own(id).unwrap_or(next)
                && !matches!(function.instruction(id).opcode, Opcode::Alloca { .. } if block == Function::ENTRY);
            found[id.index()] = next;
        }
    }
    found
}

fn last(function: &Function, block: BlockId) -> InstructionId {
    *function.block(block).instructions.last().expect("a block has a terminator")
}

/// Each marker, with the instruction before which it goes.
fn crossings(
    function: &Function,
    cfg: &Cfg,
    is_inside: &[bool],
) -> Vec<(InstructionId, &'static str)> {
    let starts_inside = |block: &BlockId| is_inside[function.block(*block).instructions[0].index()];
    // A block may have predecessors on both sides, so life starts before the edge.
    let lives_on = |block: BlockId| {
        is_inside[last(function, block).index()] || cfg.successors(block).iter().any(starts_inside)
    };
    let (mut found, mut block, mut is_alive) = (Vec::new(), None, false);
    for id in placed(function) {
        let instruction = function.instruction(id);
        if block.replace(instruction.block) != Some(instruction.block) {
            is_alive = cfg.predecessors(instruction.block).iter().any(|&from| lives_on(from));
        }
        if matches!(instruction.opcode, Opcode::Phi { .. }) {
            continue;
        }
        let is_last = instruction.opcode.is_terminator();
        for wanted in
            [is_inside[id.index()]].into_iter().chain(is_last.then(|| lives_on(instruction.block)))
        {
            if std::mem::replace(&mut is_alive, wanted) != wanted {
                found.push((
                    id,
                    if wanted { "llvm.lifetime.start.p0" } else { "llvm.lifetime.end.p0" },
                ));
            }
        }
    }
    found
}

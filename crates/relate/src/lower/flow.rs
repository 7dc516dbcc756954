//! Analyses of a lowered procedure's control flow: initialisation, loops and liveness.

use std::collections::BTreeSet;

use crate::program::{Action, Cut, End, Fault, HEAP, Kind, Operand, Procedure, Reg, WORLD};

fn reverse_post_order(procedure: &Procedure) -> Vec<usize> {
    let successors = |block: usize| procedure.blocks[block].end.successors();
    let mut seen = vec![false; procedure.blocks.len()];
    let (mut order, mut stack) = (Vec::new(), vec![(0, successors(0))]);
    // The last successor is visited first, which puts the blocks in the order of the C text.
    while let Some((block, pending)) = stack.last_mut() {
        match pending.pop() {
            Some(next) if !std::mem::replace(&mut seen[next], true) => {
                stack.push((next, successors(next)))
            }
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// Removes the checks of variables that are initialised on every path, and so keeps their flags out of the state.
pub(super) fn drop_needless_checks(procedure: &mut Procedure) {
    let order = reverse_post_order(procedure);
    let track = |unset: &mut BTreeSet<Reg>, action: &Action| {
        if let Action::Assign { to, operands, .. } = action
            && let [Operand::Const(Kind::BOOL, value)] = operands[..]
        {
            if value == 0 {
                unset.insert(*to)
            } else {
                unset.remove(to)
            };
        }
    };
    let mut unset_before = vec![BTreeSet::new(); procedure.blocks.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &index in &order {
            let (block, mut unset) = (&procedure.blocks[index], unset_before[index].clone());
            block.actions.iter().for_each(|(action, _)| track(&mut unset, action));
            for next in block.end.successors() {
                changed |= !unset.is_subset(&unset_before[next]);
                unset_before[next].extend(&unset);
            }
        }
    }
    for (block, mut unset) in procedure.blocks.iter_mut().zip(unset_before) {
        block.actions.retain(|(action, _)| {
            track(&mut unset, action);
            match action {
                Action::Require(
                    Operand::Reg(flag),
                    Fault::Uninitialised | Fault::MissingResult,
                ) => unset.contains(flag),
                _ => true,
            }
        });
    }
    procedure.order = order;
}

/// Puts a cut point at the entry and at the target of each edge that goes backwards, so that every cycle has one.
pub(super) fn find_cuts(procedure: &mut Procedure) {
    let count = procedure.blocks.len();
    let (mut position, mut predecessors) = (vec![0; count], vec![Vec::new(); count]);
    for (place, &block) in procedure.order.iter().enumerate() {
        position[block] = place;
        for next in procedure.blocks[block].end.successors() {
            predecessors[next].push(block);
        }
    }
    let mut loops: Vec<(usize, BTreeSet<usize>)> = vec![(0, BTreeSet::new())];
    for &head in &procedure.order {
        let is_later = |block: &usize| position[*block] >= position[head];
        let mut pending: Vec<usize> = predecessors[head].iter().copied().filter(is_later).collect();
        if pending.is_empty() {
            continue;
        }
        let mut body = BTreeSet::from([head]);
        while let Some(block) = pending.pop() {
            if body.insert(block) {
                pending.extend(predecessors[block].iter().copied().filter(is_later));
            }
        }
        loops.push((head, body));
    }
    let cut = |(index, (head, body)): (usize, &(usize, BTreeSet<usize>))| {
        let members: Vec<usize> =
            (1..loops.len()).filter(|&cut| body.contains(&loops[cut].0)).collect();
        let is_inner =
            |block| members.iter().any(|&cut| cut != index && loops[cut].1.contains(block));
        let own = body.iter().filter(|block| !is_inner(block));
        let actions = own.flat_map(|&block| &procedure.blocks[block].actions);
        let marks = actions.filter_map(|(action, _)| match action {
            Action::Mark(number) => Some(*number),
            _ => None,
        });
        let block = &procedure.blocks[*head];
        let line = block.actions.first().map_or(block.end_line, |(_, line)| *line);
        Cut { block: *head, line, marks: marks.collect(), members: members.clone() }
    };
    procedure.cuts = loops.iter().enumerate().map(cut).collect();
}

/// `shared` says whether the heap and the world are part of every state.
pub(super) fn find_live(procedure: &mut Procedure, shared: [bool; 2]) {
    let always = [HEAP, WORLD].into_iter().filter(|&register| shared[register]);
    let mut live = vec![always.collect::<BTreeSet<Reg>>(); procedure.blocks.len()];
    live[0].extend(&procedure.parameters);
    let register =
        |operand| if let Operand::Reg(register) = operand { Some(register) } else { None };
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &index in procedure.order.iter().rev() {
            let block = &procedure.blocks[index];
            let after = block.end.successors().into_iter().flat_map(|next| &live[next]);
            let mut needed: BTreeSet<Reg> = after.copied().collect();
            if let End::Branch(operand, ..) | End::Return(Some(operand)) = block.end {
                needed.extend(register(operand));
            }
            for (action, _) in block.actions.iter().rev() {
                action.target().map(|to| needed.remove(&to));
                needed.extend(action.operands().into_iter().filter_map(register));
            }
            changed |= !needed.is_subset(&live[index]);
            live[index].extend(needed);
        }
    }
    procedure.live = live.into_iter().map(|set| set.into_iter().collect()).collect();
}

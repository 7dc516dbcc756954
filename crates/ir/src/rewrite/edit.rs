//! Puts several instructions in the place of one.

use std::sync::Arc;

use super::builder::Expansion;
use crate::{CastOp, Function, Instruction, InstructionId, Metadata, Opcode, Operand, Value};

/// New instructions have ids after the function's own until the edits are applied.
pub(super) struct Edits {
    own: usize,
    added: Vec<Instruction>,
    /// For each of the function's own: the ids of those that replace it, and which of them has its result.
    replacements: Vec<Option<(std::ops::Range<usize>, InstructionId)>>,
}

impl Edits {
    pub fn of(function: &Function) -> Self {
        let own = function.instructions.len();
        Edits { own, added: Vec::new(), replacements: vec![None; own] }
    }

    pub fn next_id(&self) -> InstructionId {
        InstructionId::new(self.own + self.added.len())
    }

    pub fn replace(&mut self, id: InstructionId, expansion: Expansion) {
        let first = self.next_id().index();
        self.added.extend(expansion.instructions);
        self.replacements[id.index()] = Some((first..self.next_id().index(), expansion.result));
    }

    /// The constant that an operand has turned out to be, or else the operand.
    pub fn folded<'a>(&'a self, operand: &'a Operand) -> &'a Operand {
        let Value::Instruction(id) = operand.value else { return operand };
        let Some((_, result)) = &self.replacements[id.index()] else { return operand };
        let copy = &self.added[result.index() - self.own];
        let is_copy =
            copy.opcode == Opcode::Cast(CastOp::BitCast) && copy.operands[0].ty == copy.ty;
        copy.operands
            .first()
            .filter(|copied| is_copy && copied.as_constant().is_some())
            .unwrap_or(operand)
    }

    /// Afterwards ids follow the order of the instructions again.
    pub fn apply(self, function: &mut Function) {
        if self.added.is_empty() {
            return;
        }
        let in_place_of = |old: usize| {
            self.replacements[old].as_ref().map_or(old..old + 1, |(ids, _)| ids.clone())
        };
        let order: Vec<usize> = (0..self.own).flat_map(in_place_of).collect();
        let mut new_ids = vec![InstructionId(0); self.own + self.added.len()];
        order.iter().enumerate().for_each(|(new, old)| new_ids[*old] = InstructionId::new(new));
        for block in &mut function.blocks {
            let ids = block.instructions.iter().flat_map(|id| in_place_of(id.index()));
            block.instructions = ids.map(|id| new_ids[id]).collect();
        }
        for record in &mut function.debug_records {
            record.before = new_ids[in_place_of(record.before.index()).start];
        }
        for (old, replacement) in self.replacements.iter().enumerate() {
            if let Some((_, result)) = replacement {
                new_ids[old] = new_ids[result.index()];
            }
        }
        let own = std::mem::take(&mut function.instructions);
        let mut all: Vec<_> = own.into_iter().chain(self.added).map(Some).collect();
        function.instructions = order.into_iter().filter_map(|id| all[id].take()).collect();
        let operands =
            function.instructions.iter_mut().flat_map(|instruction| &mut instruction.operands);
        operands.for_each(|operand| renumber(operand, &new_ids));
        let arguments = function.debug_records.iter_mut().flat_map(|record| &mut record.arguments);
        arguments.for_each(|argument| renumber_in(argument, &new_ids));
    }
}

fn renumber(operand: &mut Operand, new_ids: &[InstructionId]) {
    match &mut operand.value {
        Value::Instruction(id) => *id = new_ids[id.index()],
        Value::Metadata(metadata) => renumber_in(Arc::make_mut(metadata), new_ids),
        _ => {}
    }
}

fn renumber_in(metadata: &mut Metadata, new_ids: &[InstructionId]) {
    match metadata {
        Metadata::Value(operand) => renumber(operand, new_ids),
        Metadata::Arguments(operands) => {
            operands.iter_mut().for_each(|operand| renumber(operand, new_ids))
        }
        _ => {}
    }
}

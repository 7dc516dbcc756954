//! The names inside one function. A name may be used before it is defined, so operands and blocks first hold the
//! number of a slot, and `resolve` replaces each with what the slot came to hold.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Parsed;
use crate::error::{Fault, ensure};
use crate::names::{canonical, is_number};
use crate::{BlockId, Function, InstructionId, Metadata, Opcode, Operand, Span, Type, Value};

#[derive(Default)]
pub(super) struct Locals<'a> {
    by_name: FxHashMap<Cow<'a, str>, usize>,
    slots: Vec<Slot>,
    next_number: u64,
}

struct Slot {
    name: Arc<str>,
    ty: Type,
    first_mention: Span,
    definition: Option<Definition>,
}

#[derive(Clone, Copy)]
pub(super) enum Definition {
    Argument(u32),
    Instruction(InstructionId),
    Block(BlockId),
}

impl<'a> Locals<'a> {
    fn slot(&mut self, name: Cow<'a, str>, ty: &Type, span: Span) -> usize {
        *self.by_name.entry(name).or_insert_with_key(|name| {
            let name = ["%", name].concat().into();
            self.slots.push(Slot { name, ty: ty.clone(), first_mention: span, definition: None });
            self.slots.len() - 1
        })
    }

    /// The slot of a name, given without its sigil, that is used with this type.
    pub(super) fn mention(&mut self, spelling: &'a str, ty: &Type, span: Span) -> Parsed<usize> {
        let index = self.slot(canonical(spelling), ty, span);
        let Slot { name, ty: known, .. } = &self.slots[index];
        ensure!(known == ty, span, "{name} has type {known:#}, but is used here as {ty:#}");
        Ok(index)
    }

    /// Defines a name, or else the next number, and gives its printed form.
    pub(super) fn define(
        &mut self,
        spelling: Option<&'a str>,
        ty: &Type,
        what: Definition,
        span: Span,
    ) -> Parsed<Arc<str>> {
        let name = spelling.map_or_else(|| self.next_number.to_string().into(), canonical);
        let number = is_number(&name).then(|| name.parse::<u32>().map(u64::from));
        let index = self.slot(name, ty, span);
        let Slot { name, ty: used, first_mention, definition } = &mut self.slots[index];
        if let Some(number) = number {
            let (least, number) = (
                self.next_number,
                number.map_err(|_| Fault::new(span, "this number is too large"))?,
            );
            let hint = "unnamed parameters, blocks and results take numbers too";
            ensure!(number >= least, span, "{name} must be numbered %{least} or higher: {hint}");
            self.next_number = number + 1;
        }
        ensure!(definition.replace(what).is_none(), span, "{name} is defined twice");
        ensure!(used == ty, *first_mention, "{name} has type {ty:#}, but is used here as {used:#}");
        Ok(name.clone())
    }

    pub(super) fn resolve(&self, function: &mut Function) -> Parsed<()> {
        if let Some(slot) = self.slots.iter().find(|slot| slot.definition.is_none()) {
            return Err(Fault::new(
                slot.first_mention,
                format!("{} is used but never defined", slot.name),
            ));
        }
        for instruction in &mut function.instructions {
            instruction.operands.iter_mut().for_each(|operand| self.resolve_operand(operand));
            for block in blocks_mut(&mut instruction.opcode) {
                if let Some(Definition::Block(id)) = self.slots[block.index()].definition {
                    *block = id;
                }
            }
        }
        let arguments = function.debug_records.iter_mut().flat_map(|record| &mut record.arguments);
        arguments.for_each(|argument| self.resolve_metadata(argument));
        Ok(())
    }

    fn resolve_operand(&self, operand: &mut Operand) {
        match &mut operand.value {
            Value::Instruction(slot) => match self.slots[slot.index()].definition {
                Some(Definition::Argument(position)) => operand.value = Value::Argument(position),
                Some(Definition::Instruction(id)) => *slot = id,
                // No operand has the type `label`.
                Some(Definition::Block(_)) | None => {}
            },
            Value::Metadata(metadata) => self.resolve_metadata(Arc::make_mut(metadata)),
            _ => {}
        }
    }

    fn resolve_metadata(&self, metadata: &mut Metadata) {
        match metadata {
            Metadata::Value(operand) => self.resolve_operand(operand),
            Metadata::Arguments(operands) => {
                operands.iter_mut().for_each(|operand| self.resolve_operand(operand))
            }
            _ => {}
        }
    }
}

fn blocks_mut(opcode: &mut Opcode) -> Vec<&mut BlockId> {
    match opcode {
        Opcode::Jump(target) | Opcode::CatchRet(target) => vec![target],
        Opcode::Branch { if_true: first, if_false: second }
        | Opcode::Invoke { normal: first, unwind: second, .. } => {
            vec![first, second]
        }
        Opcode::Phi { incoming: blocks } | Opcode::IndirectBr { targets: blocks } => {
            blocks.iter_mut().collect()
        }
        Opcode::Switch { default, cases } => {
            cases.iter_mut().map(|case| &mut case.1).chain([default]).collect()
        }
        Opcode::CallBr { fallthrough, targets, .. } => {
            targets.iter_mut().chain([fallthrough]).collect()
        }
        Opcode::CatchSwitch { handlers, unwind } => handlers.iter_mut().chain(unwind).collect(),
        Opcode::CleanupRet { unwind } => unwind.iter_mut().collect(),
        _ => Vec::new(),
    }
}

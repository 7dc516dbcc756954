//! What a function's own attributes mean where it starts and where it ends.

use lockstep_ir::{ModRef, Type, is_c_library_name};
use lockstep_model::Caveat;

use crate::calls::Callee;
use crate::contract::{Contract, Entry};
use crate::machine::Machine;
use crate::memory::promises::Promises;
use crate::op::{Flow, Op};
use crate::program::ignored_attribute;
use crate::show;
use crate::value::{BlockId, Pointer, Slot, Taint, Value, scalar};
use crate::values::sets::{Definition, undef_lanes};
use crate::witness::{Argument, LocalName, SECOND_LOOK};

impl<'p> Machine<'p> {
    pub(super) fn enter(&mut self, entry: Op<'p>) -> Flow<()> {
        if let Some(ignored) = ignored_attribute(&entry.function.attributes) {
            self.journal.doubt_about(entry, Caveat::AttributeInPart, ignored);
        }
        if is_c_library_name(&entry.function.name)
            && entry.function.attributes != self.setting.pair.source.function.attributes
        {
            self.journal.doubt(entry, Caveat::LibraryAttributes);
        }
        self.push_frame(self.setting.program.id, Vec::new(), None)?;
        self.values.memory.contracts.enter(Entry {
            function: entry.function,
            attributes: &entry.function.attributes,
            first_local: BlockId(self.values.memory.blocks.len() as u32),
            off_limits: Vec::new(),
            call_tags: None,
            restricts_aliasing: entry.code.restricts_aliasing,
        });
        for (position, parameter) in (0..).zip(&entry.function.parameters) {
            let slot =
                self.parameter(Op { name: &parameter.name, ty: &parameter.ty, ..entry }, position)?;
            self.values.registers.arguments.push(slot);
        }
        Ok(())
    }

    pub(super) fn enter_callee(&mut self, call: Op<'p>, callee: Callee) -> Flow<()> {
        let Callee { id, mut arguments, copies } = callee;
        let function = self.setting.program.module.function(id);
        let attributes = call.call().map_or(&function.attributes, |call| &call.attributes);
        self.journal.burn(self.values.memory.contracts.running().len() as u64 / 4)?;
        let running = self.values.memory.contracts.running().iter();
        let mut cycle = running.skip_while(|each| !std::ptr::eq(each.function, function));
        if let Some(Contract { function, .. }) =
            cycle.find(|each| each.function.attributes.function.norecurse)
        {
            return call
                .undefined(format!("@{} is in a cycle of calls, and is norecurse", function.name));
        }
        self.values.memory.contracts.enter(Entry {
            function,
            attributes,
            first_local: BlockId(self.values.memory.blocks.len() as u32),
            off_limits: self.values.memory.stack_out_of_reach(call).to_vec(),
            call_tags: call.metadata,
            restricts_aliasing: self.setting.program.code(id).restricts_aliasing,
        });
        for (position, value) in arguments.iter_mut().enumerate() {
            self.values.memory.bind(call, position, value)?;
        }
        self.push_frame(id, arguments.into_iter().map(Slot::Plain).collect(), Some(call))?;
        self.values.memory.contracts.innermost_mut().stack = copies;
        Ok(())
    }

    pub fn parameter(&mut self, op: Op<'p>, position: u32) -> Flow<Slot> {
        let attributes = &*op.function.attributes.parameters[position as usize];
        let promises = Promises::of(attributes);
        let given = match &self.setting.witness.arguments[position as usize] {
            Argument::Undef => {
                let default = self.values.memory.restrict(op, promises, op.ty, undef_lanes(op.ty));
                self.values.define(default, || Definition::Undef {
                    op,
                    ty: op.ty,
                    lanes: undef_lanes(op.ty),
                    attributes: Some(attributes),
                })?
            }
            argument => {
                let birth = self
                    .journal
                    .poison(op, || format!("the argument {} is poison", op.name))
                    .birth()
                    .unwrap_or_default();
                let lane = |(index, ty): (usize, &Type)| {
                    let given = if let Argument::Lanes(lanes) = argument {
                        &lanes[index]
                    } else {
                        &crate::witness::Lane::Poison
                    };
                    self.values.memory.input_lane(op, ty, Some(given), birth)
                };
                Slot::Plain(op.ty.lane_types().iter().enumerate().map(lane).collect())
            }
        };
        if matches!(given, Slot::Set(_)) && !promises.are_binding() {
            return Ok(given);
        }
        let mut value = self.values.promised(
            op,
            promises,
            (op.ty, &given),
            position,
            &format!("the noundef parameter {}", op.name),
        )?;
        if let Some(ty) = &attributes.byval {
            let pointer = self.journal.require_pointer(op, &value[0])?;
            let size = self.setting.layout.alloc_size(ty).unwrap_or(u64::MAX);
            let from = self.values.memory.locate(pointer, size).or_else(|problem| {
                op.undefined(format!("the byval argument {} {problem}", op.name))
            })?;
            // The caller makes the copy, so what the function calls write-only is no matter.
            let written = self.values.memory.contracts.innermost_mut().written.take();
            let copy = self.values.memory.copy_by_value(
                op,
                LocalName::ByVal(position),
                &from,
                attributes.align.unwrap_or(self.setting.layout.abi_align(ty)),
            )?;
            let contract = self.values.memory.contracts.innermost_mut();
            contract.written = written;
            contract.stack.push(copy);
            value = scalar(self.values.memory.start_of(copy));
        }
        self.values.memory.bind(op, position as usize, &mut value)?;
        let shields =
            self.setting.pair.source.function.attributes.parameters[position as usize].noalias;
        if let Some(id) =
            value.first().and_then(|lane| self.values.memory.resolve(lane.as_pointer()?))
        {
            let block = &mut self.values.memory.blocks[id.index()];
            if shields && !block.is_constant() && !block.is_local() && id != BlockId::NULL {
                (block.shielded, block.reach) = (true, ModRef::NONE);
            }
        }
        Ok(Slot::Plain(value))
    }

    /// The two looks at what a `ret` returns.
    pub(super) fn returned_looks(&mut self, op: Op<'p>) -> Flow<[Value; 2]> {
        let attributes = self.values.memory.contracts.innermost().attributes;
        if attributes.function.noreturn {
            return op.undefined("it returns, and the function is noreturn");
        }
        let Some(operand) = op.operands.first() else { return Ok(Default::default()) };
        let (slot, promises) =
            (self.values.operand(op, operand)?, Promises::of(&op.function.attributes.result));
        let first = self.values.promised(
            op,
            promises,
            (&operand.ty, &slot),
            0,
            "the noundef return value",
        )?;
        let second = self.values.promised(
            op,
            promises,
            (&operand.ty, &slot),
            if promises.are_binding() { 0 } else { SECOND_LOOK },
            "the noundef return value",
        )?;
        let local = first
            .first()
            .and_then(|lane| lane.as_pointer()?.block)
            .filter(|id| self.values.memory.contracts.innermost().stack.contains(id));
        if local.is_some() && promises.dereferenceable.max(promises.dereferenceable_or_null) > 0 {
            return op.undefined("the return value is promised to be dereferenceable, but points to a local that ends here");
        }
        if let Some(position) =
            attributes.parameters.iter().position(|parameter| parameter.returned)
        {
            let argument = self.values.registers.arguments[position].clone();
            let expected = self.values.default_of(&argument);
            self.journal.steer((Taint::of(&expected) | Taint::of(&first)).when(argument != slot));
            // The poison that a broken `nonnull` or `range` gives does not break `returned` as well.
            let differs =
                expected.iter().zip(&self.values.default_of(&slot)).any(|(expected, found)| {
                    !expected.is_poison()
                        && (found.is_poison() || expected.number() != found.number())
                });
            if differs && matches!(argument, Slot::Plain(_)) {
                let (found, name) = (
                    show::value(&self.values.memory.blocks, &operand.ty, &first),
                    &op.function.parameters[position].name,
                );
                return op.undefined(format!("it returns {found}, and {name} is marked returned"));
            }
        }
        Ok([first, second])
    }

    /// Checks what the innermost function promised about its ending, and releases what does not outlive it. There is no
    /// result if it unwinds.
    pub(super) fn leave(&mut self, op: Op<'p>, result: Option<&Value>) -> Flow<()> {
        if result.is_none() && self.values.memory.contracts.innermost().attributes.function.nounwind
        {
            return op.undefined("an exception leaves the function, which is nounwind");
        }
        for id in std::mem::take(&mut self.values.memory.contracts.innermost_mut().stack) {
            self.values.memory.blocks[id.index()].expire();
        }
        let parameters = self.pointer_parameters();
        self.values.memory.check_what_outlives(op, result.map_or(&[], |value| value))?;
        self.values.memory.drop_dead_bytes(parameters, result.is_some());
        self.values.memory.contracts.leave();
        Ok(())
    }

    fn pointer_parameters(&self) -> Vec<(usize, Pointer)> {
        let pointer = |(position, slot)| {
            Some((position, self.values.default_of(slot).first()?.as_pointer()?))
        };
        self.values.registers.arguments.iter().enumerate().filter_map(pointer).collect()
    }
}

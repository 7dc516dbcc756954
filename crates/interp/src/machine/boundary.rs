//! What a function's own attributes mean where it starts and where it ends.

use lockstep_ir::{CaptureSet, FunctionId, ModRef, Type, ValueAttributes, is_c_library_name};
use lockstep_model::{Caveat, Promise};

use crate::contract::{Contract, Entry};
use crate::machine::promises::Promises;
use crate::machine::sets::{Definition, Slot, undef_lanes};
use crate::machine::{Flow, Machine, Op};
use crate::memory::access::Place;
use crate::memory::bytes::Byte;
use crate::program::ignored_attribute;
use crate::show;
use crate::value::{BlockId, Content, Lane, Pointer, Taint, Value, scalar};
use crate::witness::{Argument, LocalName, SECOND_LOOK, Side};

impl<'p> Machine<'p> {
    pub fn enter(&mut self, entry: Op<'p>) -> Flow<()> {
        if let Some(ignored) = ignored_attribute(&entry.function.attributes) {
            self.doubt_about(entry, Caveat::AttributeInPart, ignored);
        }
        if is_c_library_name(&entry.function.name)
            && entry.function.attributes != self.pair.source.function.attributes
        {
            self.doubt(entry, Caveat::LibraryAttributes);
        }
        self.push_frame(self.program.id, Vec::new(), None)?;
        self.contracts.enter(Entry {
            function: entry.function,
            attributes: &entry.function.attributes,
            first_local: BlockId(self.blocks.len() as u32),
            off_limits: Vec::new(),
            call_tags: None,
            restricts_aliasing: entry.code.restricts_aliasing,
        });
        for (position, parameter) in (0..).zip(&entry.function.parameters) {
            let slot =
                self.parameter(Op { name: &parameter.name, ty: &parameter.ty, ..entry }, position)?;
            self.frame_mut().arguments.push(slot);
        }
        Ok(())
    }

    /// Starts to run a callee. `copies` are the blocks that were made for its `byval` arguments.
    pub fn enter_callee(
        &mut self,
        call: Op<'p>,
        id: FunctionId,
        mut arguments: Vec<Value>,
        copies: Vec<BlockId>,
    ) -> Flow<()> {
        let function = self.program.module.function(id);
        let attributes = call.call().map_or(&function.attributes, |call| &call.attributes);
        self.burn(self.contracts.running().len() as u64 / 4)?;
        let is_running = |each: &Contract| {
            each.function.attributes.function.norecurse && std::ptr::eq(each.function, function)
        };
        if self.contracts.running().iter().any(is_running) {
            return call.undefined(format!(
                "@{} is called while it runs, and is norecurse",
                function.name
            ));
        }
        self.contracts.enter(Entry {
            function,
            attributes,
            first_local: BlockId(self.blocks.len() as u32),
            off_limits: self.stack_out_of_reach(call).to_vec(),
            call_tags: call.metadata,
            restricts_aliasing: self.program.code(id).restricts_aliasing,
        });
        for (position, value) in arguments.iter_mut().enumerate() {
            self.bind(call, position, value)?;
        }
        self.push_frame(id, arguments.into_iter().map(Slot::Plain).collect(), Some(call))?;
        self.frame_mut().stack = copies;
        Ok(())
    }

    fn parameter(&mut self, op: Op<'p>, position: u32) -> Flow<Slot> {
        let attributes = &*op.function.attributes.parameters[position as usize];
        let promises = Promises::of(attributes);
        let given = match &self.witness.arguments[position as usize] {
            Argument::Undef => {
                let default = self.restrict(op, promises, op.ty, undef_lanes(op.ty));
                self.define(default, || Definition::Undef {
                    op,
                    ty: op.ty,
                    lanes: undef_lanes(op.ty),
                    attributes: Some(attributes),
                })?
            }
            argument => {
                let birth = self
                    .poison(op, |_| format!("the argument {} is poison", op.name))
                    .birth()
                    .unwrap_or_default();
                let lane = |(index, ty): (usize, &Type)| {
                    let given = if let Argument::Lanes(lanes) = argument {
                        &lanes[index]
                    } else {
                        &crate::witness::Lane::Poison
                    };
                    self.input_lane(op, ty, Some(given), birth)
                };
                Slot::Plain(op.ty.lane_types().iter().enumerate().map(lane).collect())
            }
        };
        if matches!(given, Slot::Set(_)) && !promises.are_binding() {
            return Ok(given);
        }
        let mut value = self.promised(
            op,
            promises,
            (op.ty, &given),
            position,
            &format!("the noundef parameter {}", op.name),
        )?;
        if let Some(ty) = &attributes.byval {
            let pointer = self.require_pointer(op, &value[0])?;
            let size = self.layout.alloc_size(ty).unwrap_or(u64::MAX);
            let from = self.locate(pointer, size).or_else(|problem| {
                op.undefined(format!("the byval argument {} {problem}", op.name))
            })?;
            let copy = self.copy_by_value(
                op,
                LocalName::ByVal(position),
                &from,
                attributes.align.unwrap_or(self.layout.abi_align(ty)),
            )?;
            self.frame_mut().stack.push(copy);
            value = scalar(self.start_of(copy));
        }
        self.bind(op, position as usize, &mut value)?;
        let shields = self.pair.source.function.attributes.parameters[position as usize].noalias;
        if let Some(id) = value.first().and_then(|lane| self.resolve(lane.as_pointer()?)) {
            let block = &mut self.blocks[id.index()];
            if shields && !block.is_constant() && !block.is_local() && id != BlockId::NULL {
                (block.shielded, block.reach) = (true, ModRef::NONE);
            }
        }
        Ok(Slot::Plain(value))
    }

    pub fn copy_by_value(
        &mut self,
        op: Op<'p>,
        name: LocalName,
        from: &Place,
        align: u64,
    ) -> Flow<BlockId> {
        let size = from.range.end - from.range.start;
        let block = self.new_local(op, name, size, align)?;
        self.copy(from, &Place { block, range: 0..size, basis: None })?;
        Ok(block)
    }

    /// Bases the pointers in an argument on their parameter of the innermost function.
    fn bind(&mut self, op: Op<'p>, position: usize, value: &mut Value) -> Flow<()> {
        let contract = self.contracts.innermost();
        let (attributes, name) =
            (contract.parameter(position), &contract.function.parameters[position].name);
        for lane in value {
            let Content::Pointer(pointer) = &mut lane.content else { continue };
            let found = self.resolve(*pointer).map(|id| (id, &self.blocks[id.index()]));
            if let Some((_, block)) =
                found.filter(|found| found.1.read_only && promises_writable_bytes(attributes))
            {
                return op.undefined(format!(
                    "{name} is promised to be writable, but {} is read-only",
                    block.label
                ));
            }
            let place = found.map(|(id, block)| (id, pointer.address.wrapping_sub(block.address)));
            pointer.basis = Some(self.contracts.bind(position, pointer.basis, place));
        }
        Ok(())
    }

    /// The two looks at what a `ret` returns.
    pub fn returned_looks(&mut self, op: Op<'p>) -> Flow<[Value; 2]> {
        let attributes = self.contracts.innermost().attributes;
        if attributes.function.noreturn {
            return op.undefined("it returns, and the function is noreturn");
        }
        let Some(operand) = op.operands.first() else { return Ok(Default::default()) };
        let (slot, promises) =
            (self.operand(op, operand)?, Promises::of(&op.function.attributes.result));
        let first =
            self.promised(op, promises, (&operand.ty, &slot), 0, "the noundef return value")?;
        let second = self.promised(
            op,
            promises,
            (&operand.ty, &slot),
            if promises.are_binding() { 0 } else { SECOND_LOOK },
            "the noundef return value",
        )?;
        let local = first
            .first()
            .and_then(|lane| lane.as_pointer()?.block)
            .filter(|id| self.frame().stack.contains(id));
        if local.is_some() && promises.dereferenceable.max(promises.dereferenceable_or_null) > 0 {
            return op.undefined("the return value is promised to be dereferenceable, but points to a local that ends here");
        }
        if let Some(position) =
            attributes.parameters.iter().position(|parameter| parameter.returned)
        {
            let argument = self.frame().arguments[position].clone();
            let expected = self.default_of(&argument);
            self.steer((Taint::of(&expected) | Taint::of(&first)).when(argument != slot));
            // The poison that a broken `nonnull` or `range` gives does not break `returned` as well.
            let differs = expected.iter().zip(&self.default_of(&slot)).any(|(expected, found)| {
                !expected.is_poison() && (found.is_poison() || expected.number() != found.number())
            });
            if differs && matches!(argument, Slot::Plain(_)) {
                let (found, name) = (
                    show::value(&self.blocks, &operand.ty, &first),
                    &op.function.parameters[position].name,
                );
                return op.undefined(format!("it returns {found}, and {name} is marked returned"));
            }
        }
        Ok([first, second])
    }

    /// Checks what the innermost function promised about its ending, and releases what does not outlive it. There is no
    /// result if it unwinds.
    pub fn leave(&mut self, op: Op<'p>, result: Option<&Value>) -> Flow<()> {
        if result.is_none() && self.contracts.innermost().attributes.function.nounwind {
            return op.undefined("an exception leaves the function, which is nounwind");
        }
        for id in std::mem::take(&mut self.frame_mut().stack) {
            self.blocks[id.index()].expire();
        }
        self.drop_dead_bytes(result.is_some());
        self.check_what_outlives(op, result.map_or(&[], |value| value))?;
        self.contracts.leave();
        Ok(())
    }

    /// Carries out `initializes`, `dead_on_return` and `dead_on_unwind`.
    fn drop_dead_bytes(&mut self, returns: bool) {
        let contract = self.contracts.innermost();
        let dies = |position: usize| {
            let attributes = contract.parameter(position);
            attributes.dead_on_return || (attributes.dead_on_unwind && !returns)
        };
        let unwritten =
            contract.unwritten.iter().filter(|_| returns).map(|each| (each, Byte::UNINITIALISED));
        let doomed =
            contract.doomed.iter().filter(|each| dies(each.0.0)).map(|each| (each, Byte::POISON));
        for (((_, id), runs), byte) in unwritten.chain(doomed) {
            let block = &mut self.blocks[id.index()];
            for (range, _) in runs.within(0..block.size).filter(|run| run.1) {
                block.contents_mut().fill(range, byte);
            }
        }
        // The source's caller does not depend on any of the object, so the target may use it as it likes.
        let is_outermost_source = self.side == Side::Source && self.frames.len() == 1;
        for (position, pointer) in self.pointer_parameters() {
            let Some(id) = self.resolve(pointer) else { continue };
            let block = &mut self.blocks[id.index()];
            let start = pointer.address.wrapping_sub(block.address);
            match contract.parameter(position).dead_bytes {
                _ if block.read_only => {}
                _ if is_outermost_source && dies(position) => block.reset(Byte::POISON),
                0 => {}
                count => {
                    block.contents_mut().fill(start..start.saturating_add(count), Byte::POISON)
                }
            }
        }
    }

    fn pointer_parameters(&self) -> Vec<(usize, Pointer)> {
        let pointer =
            |(position, slot)| Some((position, self.default_of(slot).first()?.as_pointer()?));
        self.frame().arguments.iter().enumerate().filter_map(pointer).collect()
    }

    /// The live blocks that the innermost function's caller can reach when it ends.
    fn outliving_blocks(&mut self, result: &[Lane]) -> Flow<Vec<BlockId>> {
        let first_local = self.contracts.innermost().first_local;
        let all = (0..).map(BlockId).zip(&self.blocks);
        let mut pending: Vec<BlockId> = all
            .filter(|(id, block)| *id < first_local || !(block.is_hidden() || block.leaked))
            .map(|each| each.0)
            .chain(result.iter().filter_map(|lane| lane.as_pointer()?.block))
            .collect();
        let (mut found, mut seen) = (Vec::new(), vec![false; self.blocks.len()]);
        while let Some(id) = pending.pop() {
            let block = &self.blocks[id.index()];
            if block.alive && !std::mem::replace(&mut seen[id.index()], true) {
                found.push(id);
                let pointees =
                    block.contents.within(0..block.size).filter_map(|run| run.1.bits()?.block);
                pending.extend(pointees.filter(|to| *to >= first_local));
                self.burn(block.contents.weight() / 8)?;
            }
        }
        Ok(found)
    }

    /// Checks `captures`, and that a function which leaves inaccessible memory alone hands out no new allocation.
    fn check_what_outlives(&mut self, op: Op<'p>, result: &[Lane]) -> Flow<()> {
        for lane in result {
            match lane.as_pointer() {
                Some(pointer) => self.check_capture(op, pointer, true)?,
                None if lane.is_poison() => {}
                None => {
                    let address = lane.number().saturating_u64();
                    let basis = self.basis_of_address(address, lane.taint);
                    self.check_capture(op, Pointer { address, block: None, basis }, false)?;
                    self.doubt_captured_addresses(op, lane.taint);
                }
            }
        }
        let Contract { attributes, first_local, .. } = *self.contracts.innermost();
        let may_allocate = attributes.function.memory.inaccessible.write;
        let limits_captures =
            attributes.parameters.iter().any(|each| each.captures.other != CaptureSet::ALL);
        let has_allocated =
            self.blocks[first_local.index()..].iter().any(|block| block.from_allocator);
        if !(limits_captures && self.has_stored_parameter) && (may_allocate || !has_allocated) {
            return Ok(());
        }
        for id in self.outliving_blocks(result)? {
            let block = self.blocks[id.index()].clone();
            if id >= first_local && block.from_allocator && !may_allocate {
                let why = "it hands out a new allocation, which its memory attribute rules out";
                self.strain(op, Promise::Memory, !self.source_may_write_inaccessible(), why)?;
            }
            for (_, byte) in block.contents.within(0..block.size) {
                if let Some(bits) = byte.bits().filter(|bits| bits.basis.is_some()) {
                    let address = u64::from(bits.block != Some(BlockId::NULL));
                    self.check_capture(
                        op,
                        Pointer { address, block: bits.block, basis: bits.basis },
                        false,
                    )?;
                }
                self.doubt_captured_addresses(op, byte.taint);
            }
        }
        Ok(())
    }

    pub fn source_may_write_inaccessible(&self) -> bool {
        self.pair.source.function.attributes.function.memory.inaccessible.write
    }

    fn check_capture(&self, op: Op<'p>, pointer: Pointer, by_result: bool) -> Flow<()> {
        let Some(position) = self.contracts.innermost_parameter(pointer.basis) else {
            return Ok(());
        };
        let contract = self.contracts.innermost();
        let captures = contract.parameter(position).captures;
        let allowed = if by_result { captures.result } else { captures.other };
        if allowed == CaptureSet::ALL || (pointer.address == 0 && allowed.address_is_null) {
            return Ok(());
        }
        let (name, how) = (
            &contract.function.parameters[position].name,
            if by_result { "is returned" } else { "outlives the call" },
        );
        op.undefined(format!(
            "a pointer based on {name} {how}, which its captures attribute rules out"
        ))
    }

    /// An integer that was computed from an address may or may not tell anything about it.
    fn doubt_captured_addresses(&mut self, op: Op<'p>, taint: Taint) {
        if taint.bases().any(|basis| !self.contracts.capturable(Some(basis)).address) {
            self.doubt_about(op, Caveat::SourcePromise, Promise::Captures);
        }
    }
}

fn promises_writable_bytes(attributes: &ValueAttributes) -> bool {
    attributes.writable
        && (attributes.dereferenceable > 0
            || attributes.dereferenceable_or_null > 0
            || attributes.sret.is_some())
}

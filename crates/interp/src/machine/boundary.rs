//! What a function's own attributes mean where it starts and where it ends.

use std::ops::Range;

use lockstep_ir::{CaptureSet, Type, ValueAttributes, is_c_library_name};

use crate::machine::promises::Promises;
use crate::machine::sets::{Definition, Slot, undef_lanes};
use crate::machine::{Flow, Machine, Op};
use crate::memory::access::Place;
use crate::memory::bytes::{Byte, ByteContent};
use crate::program::ignored_attribute;
use crate::run::{DoubtKind, Ending};
use crate::runs::Runs;
use crate::show;
use crate::value::{Birth, BlockId, Content, Pointer, Taint, Value, scalar};
use crate::witness::{Argument, LocalName, SECOND_LOOK, Side};

impl<'p> Machine<'p> {
    pub fn enter(&mut self, entry: Op<'p>) -> Flow<()> {
        if let Some(ignored) = ignored_attribute(&entry.function.attributes) {
            self.doubt(entry, DoubtKind::Unmodelled, || ignored);
        }
        if is_c_library_name(&entry.function.name)
            && entry.function.attributes != self.pair.source.function.attributes
        {
            self.doubt(entry, DoubtKind::Unmodelled, || {
                format!("the attributes of @{}, whose meaning LLVM may know", entry.function.name)
            });
        }
        self.push_frame(self.program.id, Vec::new(), None)?;
        for (position, parameter) in (0..).zip(&entry.function.parameters) {
            let slot =
                self.parameter(Op { name: &parameter.name, ty: &parameter.ty, ..entry }, position)?;
            self.frame_mut().arguments.push(slot);
        }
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
            value = scalar(self.start_of(copy));
        }
        for lane in &mut value {
            if let Content::Pointer(pointer) = &mut lane.content {
                pointer.parameter = Some(position);
                self.pointer_parameter(op, position, attributes, *pointer)?;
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
        self.copy(from, &Place { block, range: 0..size, parameter: None })?;
        Ok(block)
    }

    fn pointer_parameter(
        &mut self,
        op: Op<'p>,
        position: u32,
        attributes: &ValueAttributes,
        pointer: Pointer,
    ) -> Flow<()> {
        let Some(id) = self.resolve(pointer) else { return Ok(()) };
        let block = &mut self.blocks[id.index()];
        block.hidden |= self.pair.source.function.attributes.parameters[position as usize].noalias
            && !block.is_constant();
        if attributes.writable && block.read_only && attributes.dereferenceable > 0 {
            return op.undefined(format!(
                "{} is promised to be writable, but {} is read-only",
                op.name, block.label
            ));
        }
        for range in initialised_ranges(attributes, pointer.address.wrapping_sub(block.address)) {
            self.unwritten
                .entry((position, id))
                .or_insert_with(|| Runs::new(false))
                .fill(range, true);
        }
        Ok(())
    }

    /// The two looks at what a `ret` returns.
    pub fn returned_looks(&mut self, op: Op<'p>) -> Flow<[Value; 2]> {
        let attributes = &op.function.attributes;
        if attributes.function.noreturn {
            return op.undefined("it returns, and the function is noreturn");
        }
        let Some(operand) = op.operands.first() else { return Ok(Default::default()) };
        let (slot, promises) = (self.operand(op, operand)?, Promises::of(&attributes.result));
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

    /// Checks what the function promised about its ending, and releases what does not outlive it.
    pub fn leave(&mut self, entry: Op<'p>, ending: Ending) -> Ending {
        let (Ending::Returns { line } | Ending::Unwinds { line }) = ending else { return ending };
        let (op, returns) = (Op { line, ..entry }, matches!(ending, Ending::Returns { .. }));
        if let Err(undefined) = self.check_captures(op) {
            return *undefined;
        }
        for ((_, id), unwritten) in
            std::mem::take(&mut self.unwritten).into_iter().filter(|_| returns)
        {
            let block = &mut self.blocks[id.index()];
            for (range, _) in unwritten.within(0..block.size).filter(|run| run.1) {
                block.contents_mut().fill(range, Byte::UNINITIALISED);
            }
        }
        for (argument, attributes) in
            self.frames[0].arguments.clone().iter().zip(&op.function.attributes.parameters)
        {
            let dead = if returns { attributes.dead_on_return } else { attributes.dead_on_unwind };
            let block =
                self.default_of(argument).first().and_then(|lane| self.resolve(lane.as_pointer()?));
            if let Some(id) = block.filter(|_| dead) {
                self.blocks[id.index()].reset(Byte::new(ByteContent::Poison(Birth::default())));
            }
        }
        self.blocks
            .iter_mut()
            .filter(|block| block.is_on_stack())
            .for_each(|block| block.alive = false);
        ending
    }

    /// A pointer outlives the call if it is returned, or left in memory that the caller has.
    fn check_captures(&mut self, op: Op<'p>) -> Flow<()> {
        let outliving = self.blocks.iter().filter(|block| block.alive && !block.is_local());
        let stored = outliving
            .flat_map(|block| block.contents.within(0..block.size))
            .filter_map(|run| run.1.bits()?.parameter);
        let returned = self.returned[0].iter().filter_map(|lane| lane.as_pointer()?.parameter);
        let mut captured: Vec<(u32, bool)> = stored
            .map(|position| (position, false))
            .chain(returned.map(|position| (position, true)))
            .collect();
        captured.dedup();
        for (position, by_result) in captured {
            let captures = op.function.attributes.parameters[position as usize].captures;
            let (allowed, name) = (
                if by_result { captures.result } else { captures.other },
                &op.function.parameters[position as usize].name,
            );
            if allowed == CaptureSet::NONE {
                let how = if by_result { "returned" } else { "left in memory" };
                return op.undefined(format!(
                    "a pointer based on {name} is {how}, which its captures attribute rules out"
                ));
            }
            if allowed != CaptureSet::ALL && self.side == Side::Source {
                self.doubt(op, DoubtKind::Unmodelled, || format!("the partial capture of {name}"));
            }
        }
        Ok(())
    }
}

/// The offsets that `initializes` names for a pointer at `offset`.
pub(crate) fn initialised_ranges(
    attributes: &ValueAttributes,
    offset: u64,
) -> impl Iterator<Item = Range<u64>> {
    attributes.initializes.iter().map(move |(from, to)| {
        offset.saturating_add_signed(*from)..offset.saturating_add_signed(*to)
    })
}

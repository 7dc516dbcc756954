//! Loads and stores, and the checks that every access passes.

use std::ops::Range;

use lockstep_ir::{Access, ModRef, Type};

use crate::calls::CallKind;
use crate::machine::sets::Slot;
use crate::machine::trace::Action;
use crate::machine::{Flow, Machine, Op};
use crate::memory::block::BlockKind;
use crate::memory::bytes::{Byte, ByteContent};
use crate::show;
use crate::value::{Birth, BlockId, Lane, Pointer, Taint, scalar};
use crate::witness::Side;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Read,
    Write,
}

impl Direction {
    pub fn allowed_by(self, access: ModRef) -> bool {
        if self == Direction::Read { access.read } else { access.write }
    }

    pub fn noun(self) -> &'static str {
        if self == Direction::Read { "read" } else { "write" }
    }
}

/// Bytes that may be accessed.
#[derive(Clone)]
pub(crate) struct Place {
    pub block: BlockId,
    pub range: Range<u64>,
    pub parameter: Option<u32>,
}

impl<'p> Machine<'p> {
    pub fn load(&mut self, op: Op<'p>, access: &Access) -> Flow<Slot> {
        let pointer = self.defined_pointer(op, 0)?;
        let place =
            self.access(op, pointer, self.size_of(op, op.ty)?, access.align, Direction::Read)?;
        self.burn((place.range.end - place.range.start) / 4)?;
        let slot = if access.volatile {
            let shown = vec![(op.operands[0].ty.clone(), scalar(Lane::pointer(pointer)))];
            let loaded = self.volatile_event(op, CallKind::VolatileLoad, shown)?;
            Slot::Plain(self.restrict_result(op, loaded))
        } else {
            let mut bytes = self.read(&place);
            if self.side == Side::Source && self.has_set_padding(op.ty, &bytes) {
                let taint = self.approximate(op, "a load of bytes that no store of its type wrote");
                bytes.iter_mut().for_each(|byte| byte.taint |= taint);
            }
            self.loaded(op, bytes)?
        };
        self.promised_result(op, slot)
    }

    pub fn store(&mut self, op: Op<'p>, access: &Access) -> Flow<()> {
        let pointer = self.defined_pointer(op, 1)?;
        let ty = &op.operands[0].ty;
        let place =
            self.access(op, pointer, self.size_of(op, ty)?, access.align, Direction::Write)?;
        let (value, bytes) = self.operand_as_bytes(op, 0)?;
        self.write(&place, &bytes);
        self.trace_step(op, || Action::Store(value.clone(), pointer));
        if access.volatile {
            let shown = vec![
                (ty.clone(), value),
                (op.operands[1].ty.clone(), scalar(Lane::pointer(pointer))),
            ];
            self.volatile_event(op, CallKind::VolatileStore, shown)?;
        }
        Ok(())
    }

    pub fn size_of(&self, op: Op, ty: &Type) -> Flow<u64> {
        self.layout.store_size(ty).map_or_else(|| op.unsupported(format!("the type {ty:#}")), Ok)
    }

    pub fn read(&self, place: &Place) -> Vec<Byte> {
        self.read_runs(place)
            .into_iter()
            .flat_map(|(range, byte)| range.map(move |_| byte))
            .collect()
    }

    pub fn read_runs(&self, place: &Place) -> Vec<(Range<u64>, Byte)> {
        let runs = self.blocks[place.block.index()].contents.within(place.range.clone());
        let Some(unwritten) =
            place.parameter.and_then(|parameter| self.unwritten.get(&(parameter, place.block)))
        else {
            return runs.collect();
        };
        let poison = Byte::new(ByteContent::Poison(Birth::default()));
        runs.flat_map(|(range, byte)| {
            unwritten
                .within(range)
                .map(move |(piece, early)| (piece, if early { poison } else { byte }))
        })
        .collect()
    }

    pub fn write(&mut self, place: &Place, bytes: &[Byte]) {
        for id in bytes.iter().filter_map(|byte| byte.bits()?.block) {
            self.blocks[id.index()].exposed = true;
        }
        self.blocks[place.block.index()].contents_mut().write(place.range.start, bytes);
    }

    /// The block that a pointer may access. A wildcard's is the one that holds its address.
    pub fn resolve(&self, pointer: Pointer) -> Option<BlockId> {
        pointer.block.or_else(|| {
            let holds = |index: &usize| {
                let block = &self.blocks[*index];
                block.exposed && block.alive && block.offset_of(pointer.address, 1).is_some()
            };
            (0..self.blocks.len()).find(holds).map(|index| BlockId(index as u32))
        })
    }

    /// Finds `length` live bytes, or says why there are none.
    pub fn locate(&self, pointer: Pointer, length: u64) -> Result<Place, String> {
        let id =
            self.resolve(pointer).filter(|id| *id != BlockId::NULL).ok_or("points to no object")?;
        let block = &self.blocks[id.index()];
        if !block.alive {
            return Err(if block.is_on_stack() {
                "is outside the object's lifetime"
            } else {
                "is in freed memory"
            }
            .to_owned());
        }
        let offset = (block.offset_of(pointer.address, length)).ok_or_else(|| {
            format!("is out of bounds: {} has {}", block.label, show::bytes(block.size))
        })?;
        Ok(Place { block: id, range: offset..offset + length, parameter: pointer.parameter })
    }

    /// Checks an access and remembers it.
    pub fn access(
        &mut self,
        op: Op<'p>,
        pointer: Pointer,
        length: u64,
        align: u64,
        direction: Direction,
    ) -> Flow<Place> {
        if length == 0 {
            return Ok(Place { block: BlockId::NULL, range: 0..0, parameter: None });
        }
        let checked = self.locate(pointer, length).and_then(|place| {
            let block = &self.blocks[place.block.index()];
            if !pointer.address.is_multiple_of(align) {
                Err(format!(
                    "is not aligned to {}: the address is {:#x}",
                    show::bytes(align),
                    pointer.address
                ))
            } else if block.is_local() && !block.realigned && align > block.align {
                Err(format!(
                    "needs an alignment of {align}, and {} has only {}",
                    block.label, block.align
                ))
            } else {
                self.forbidden(place.block, place.parameter, direction).map_or(Ok(place), Err)
            }
        });
        let conflict = |machine: &mut Self, place| {
            machine.remember_access(op, pointer, &place, direction).map_or(Ok(place), Err)
        };
        let place = match checked.and_then(|place| conflict(self, place)) {
            Ok(place) => place,
            Err(problem) => {
                let at = show::pointer(&self.blocks, pointer);
                return op.undefined(format!(
                    "the {} of {} at {at} {problem}",
                    direction.noun(),
                    show::bytes(length)
                ));
            }
        };
        // Whether a wildcard still reaches a local depends on where the local lies.
        self.steer(
            Taint::CHOICE
                .when(pointer.block.is_none() && self.blocks[place.block.index()].floats()),
        );
        if direction == Direction::Write
            && let Some(unwritten) = place
                .parameter
                .and_then(|parameter| self.unwritten.get_mut(&(parameter, place.block)))
        {
            unwritten.fill(place.range.clone(), false);
        }
        self.trace_touch(
            place.block,
            place.range.clone(),
            (direction == Direction::Write).then_some(op.line),
        );
        Ok(place)
    }

    /// Why the block or the function's attributes rule out an access through a pointer based on `parameter`.
    pub fn forbidden(
        &self,
        id: BlockId,
        parameter: Option<u32>,
        direction: Direction,
    ) -> Option<String> {
        let (block, function) = (&self.blocks[id.index()], self.program.function);
        if direction == Direction::Write && block.read_only {
            return Some("is in read-only memory".to_owned());
        }
        if let Some(position) = parameter.map(|position| position as usize)
            && !direction.allowed_by(function.attributes.parameters[position].access)
        {
            return Some(format!(
                "goes through {}, whose attributes allow no {}",
                function.parameters[position].name,
                direction.noun()
            ));
        }
        let memory = function.attributes.function.memory;
        let allowed = block.is_local()
            || block.is_constant()
            || direction.allowed_by(if parameter.is_some() {
                memory.argument
            } else {
                memory.other
            })
            || (parameter.is_none()
                && block.kind == BlockKind::Outside
                && direction.allowed_by(memory.errno));
        (!allowed).then(|| "is ruled out by the function's memory attribute".to_owned())
    }
}

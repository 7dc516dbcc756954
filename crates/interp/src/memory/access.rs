//! The checks that every access passes.

use std::ops::Range;

use lockstep_model::{Caveat, Promise};

use crate::block::{Direction, Place};
use crate::byte::Byte;
use crate::contract::{Access, Conflict};
use crate::memory::Memory;
use crate::op::{Flow, Op};
use crate::runs::Runs;
use crate::show;
use crate::value::{Basis, BlockId, Pointer, Taint};
use crate::witness::Side;

/// A read of the target's that breaks a promise about memory. LLVM adds such reads, so it counts only if the source makes it too.
pub(crate) struct ContestedRead {
    /// `None` stands for any local.
    block: Option<BlockId>,
    range: Range<u64>,
    parameter: Option<usize>,
}

impl<'p> Memory<'p> {
    pub fn read(&self, place: &Place) -> Vec<Byte> {
        self.read_runs(place)
            .into_iter()
            .flat_map(|(range, byte)| range.map(move |_| byte))
            .collect()
    }

    pub fn unwritten(&self, place: &Place) -> Vec<Range<u64>> {
        self.contracts.unwritten(place, &self.blocks[place.block.index()])
    }

    pub fn read_runs(&self, place: &Place) -> Vec<(Range<u64>, Byte)> {
        let runs = self.blocks[place.block.index()].contents.within(place.range.clone());
        let unwritten = self.unwritten(place);
        if unwritten.is_empty() {
            return runs.collect();
        }
        let mut seen = Runs::new(Byte::POISON);
        runs.for_each(|(range, byte)| seen.fill(range, byte));
        unwritten.into_iter().for_each(|range| seen.fill(range, Byte::POISON));
        seen.within(place.range.clone()).collect()
    }

    /// Lets callees reach a block whose address has become an integer, or has been seen from outside.
    pub fn leak(&mut self, block: Option<BlockId>, basis: Option<Basis>) {
        if let Some(id) = block.filter(|id| self.is_own_pointer(*id, basis)) {
            self.blocks[id.index()].leak();
            self.kept.insert((id, basis));
        }
    }

    /// Whether a pointer gives a callee access to its block. One that only happens to point into the block of a
    /// `noalias` parameter does not.
    pub fn is_own_pointer(&self, id: BlockId, basis: Option<Basis>) -> bool {
        let parameters = &self.setting.pair.source.function.attributes.parameters;
        !self.blocks[id.index()].shielded
            || self.contracts.outermost_parameter(basis).is_some_and(|at| parameters[at].noalias)
    }

    pub fn write(&mut self, place: &Place, bytes: &[Byte]) {
        self.has_stored_parameter |= bytes.iter().any(|byte| byte.bases().next().is_some());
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
        let place = self.locate_readable(pointer, length)?;
        match self.blocks[place.block.index()].alive {
            true => Ok(place),
            false => Err("is outside the object's lifetime".to_owned()),
        }
    }

    /// A stack block may be read outside its lifetime.
    fn locate_readable(&self, pointer: Pointer, length: u64) -> Result<Place, String> {
        let id =
            self.resolve(pointer).filter(|id| *id != BlockId::NULL).ok_or("points to no object")?;
        let block = &self.blocks[id.index()];
        if !block.alive && !block.is_on_stack() {
            return Err("is in freed memory".to_owned());
        }
        let offset = (block.offset_of(pointer.address, length)).ok_or_else(|| {
            format!("is out of bounds: {} has {}", block.label, show::bytes(block.size))
        })?;
        Ok(Place { block: id, range: offset..offset + length, basis: pointer.basis })
    }

    /// Like `access`, but the address need not be that of an object, and the pointer is captured.
    pub fn volatile_access(
        &mut self,
        op: Op<'p>,
        pointer: Pointer,
        length: u64,
        align: u64,
        direction: Direction,
    ) -> Flow<Option<Place>> {
        if self.contracts.capturable(pointer.basis) != lockstep_ir::CaptureSet::ALL {
            return op.undefined(
                "the volatile access captures a parameter, which its captures attribute rules out",
            );
        }
        self.leak(pointer.block, pointer.basis);
        // Only its address counts, so it reaches the caller's memory whatever it is based on.
        let by_address = Pointer { block: None, ..pointer };
        let is_shared = |place: Place| !self.blocks[place.block.index()].is_local();
        if self.locate(pointer, length).is_ok() {
            return self.access(op, pointer, length, align, direction).map(Some);
        } else if self.locate(by_address, length).is_ok_and(is_shared) {
            return self.access(op, by_address, length, align, direction).map(Some);
        }
        self.journal.steer(self.placement(pointer).when(align > 1));
        match misalignment(pointer, align) {
            Some(problem) => op.undefined(format!("the volatile {} {problem}", direction.noun())),
            None => Ok(None),
        }
    }

    pub fn placement(&self, pointer: Pointer) -> Taint {
        Taint::CHOICE.when(pointer.block.is_some_and(|id| self.blocks[id.index()].floats()))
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
            return Ok(Place { block: BlockId::NULL, range: 0..0, basis: None });
        }
        self.journal.burn(self.contracts.running().len() as u64 / 4)?;
        let place =
            self.checked_access(op, pointer, length, align, direction).or_else(|problem| {
                let ends = [pointer, pointer.plus(length - 1)].map(|it| self.resolve(it));
                if ends[0] != ends[1] && !ends.contains(&None) {
                    self.journal.doubt(op, Caveat::SpanningAccess);
                }
                let at = show::pointer(&self.blocks, pointer);
                op.undefined(format!(
                    "the {} of {} at {at} {problem}",
                    direction.noun(),
                    show::bytes(length)
                ))
            })?;
        // Whether a wildcard still reaches a local depends on where the local lies.
        self.journal.steer(
            Taint::CHOICE
                .when(pointer.block.is_none() && self.blocks[place.block.index()].floats()),
        );
        match direction {
            Direction::Read => self.note_read(&place),
            Direction::Write
                if self.setting.side == Side::Source && self.writes_read_only_copy(place.basis) =>
            {
                self.journal.doubt_about(op, Caveat::SourcePromise, Promise::Memory)
            }
            Direction::Write => {}
        }
        self.journal.trace_touch(
            place.block,
            place.range.clone(),
            (direction == Direction::Write).then_some(op.line),
        );
        Ok(place)
    }

    fn checked_access(
        &mut self,
        op: Op<'p>,
        pointer: Pointer,
        length: u64,
        align: u64,
        direction: Direction,
    ) -> Result<Place, String> {
        let place = match direction {
            Direction::Read => self.locate_readable(pointer, length),
            Direction::Write => self.locate(pointer, length),
        }?;
        let block = &self.blocks[place.block.index()];
        misalignment(pointer, align).map_or(Ok(()), Err)?;
        let is_known_by_address = block.is_on_stack() && !block.is_hidden();
        self.journal.steer(Taint::CHOICE.when(is_known_by_address && align > block.align));
        if block.is_local() && !block.realigned && !is_known_by_address && align > block.align {
            return Err(format!(
                "needs an alignment of {align}, and {} has only {}",
                block.label, block.align
            ));
        }
        if let Some(problem) = self.contracts.forbids_own(&place, block, direction) {
            // LLVM speculates loads whatever the function promises, since one whose value is not used is not observed.
            let parameter = self.contracts.outermost_parameter(place.basis);
            let read_through = (direction == Direction::Read).then_some(parameter);
            return Err(self.contest(
                op,
                &place,
                Conflict { problem, wildcard: false, read_through },
            ));
        }
        let wildcard = pointer.block.is_none() && place.basis.is_none();
        let access =
            Access { place: place.clone(), direction, tags: op.metadata, wildcard, line: op.line };
        if let Some(conflict) = self.contracts.conflict(&access) {
            return Err(self.contest(op, &place, conflict));
        }
        self.contracts.record(&access);
        Ok(place)
    }

    /// Notes what a conflict rests on, and gives it in words.
    pub fn contest(&mut self, op: Op<'p>, place: &Place, conflict: Conflict) -> String {
        if conflict.wildcard {
            self.journal.doubt(op, Caveat::IntegerBasis);
        }
        let block = Some(place.block).filter(|id| !self.blocks[id.index()].is_local());
        self.contested = conflict.read_through.map(|parameter| ContestedRead {
            block,
            range: place.range.clone(),
            parameter,
        });
        conflict.problem
    }

    fn note_read(&mut self, place: &Place) {
        let Some(read) = self.contested_by_target else { return };
        self.makes_contested_read |=
            read.block.map_or(self.blocks[place.block.index()].is_local(), |id| id == place.block)
                && read.range.start < place.range.end
                && place.range.start < read.range.end
                && read.parameter == self.contracts.outermost_parameter(place.basis);
    }

    /// LLVM counts a write to a `byval` parameter's copy as a write of argument memory, though no caller sees it.
    pub fn writes_read_only_copy(&self, basis: Option<Basis>) -> bool {
        let contract = self.contracts.innermost();
        !contract.attributes.function.memory.argument.write
            && self
                .contracts
                .innermost_parameter(basis)
                .is_some_and(|at| contract.parameter(at).byval.is_some())
    }

    pub fn copy(&mut self, from: &Place, to: &Place) -> Flow<()> {
        let runs = self.read_runs(from);
        self.journal.burn(runs.len() as u64)?;
        let contents = self.blocks[to.block.index()].contents_mut();
        let moved = |offset: u64| offset - from.range.start + to.range.start;
        for (range, byte) in runs {
            contents.fill(moved(range.start)..moved(range.end), byte);
        }
        Ok(())
    }
}

fn misalignment(pointer: Pointer, align: u64) -> Option<String> {
    (!pointer.address.is_multiple_of(align)).then(|| {
        format!("is not aligned to {}: the address is {:#x}", show::bytes(align), pointer.address)
    })
}

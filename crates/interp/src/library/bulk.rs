//! Operations on many bytes: `memcpy`, `memmove`, `memset` and `memcmp`.

use lockstep_model::{Caveat, Promise};

use crate::block::{Direction, Place};
use crate::byte::Byte;
use crate::library::Library;
use crate::num::Num;
use crate::op::{Flow, Op};
use crate::value::{Lane, Pointer, Taint, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Transfer {
    Copy,
    Move,
    Set,
}

impl<'p> Library<'_, 'p> {
    /// The arguments are the destination, the source or byte, the length, and perhaps whether it is volatile.
    pub(super) fn transfer(
        &mut self,
        op: Op<'p>,
        transfer: Transfer,
        arguments: &[Value],
    ) -> Flow<()> {
        let length = self.values.defined_operand(op, 2, "the length")?[0].number().saturating_u64();
        let volatile = is_volatile(arguments);
        if length > 0 {
            let place = |this: &mut Self, position, direction| {
                let (pointer, align) = this.argument_pointer(op, arguments, position, direction)?;
                match volatile {
                    true => {
                        this.values.memory.volatile_access(op, pointer, length, align, direction)
                    }
                    false => {
                        this.values.memory.access(op, pointer, length, align, direction).map(Some)
                    }
                }
            };
            let from =
                if transfer == Transfer::Set { None } else { place(self, 1, Direction::Read)? };
            // The write counts for `initializes` before the bytes are read.
            if from.as_ref().is_some_and(|from| !self.values.memory.unwritten(from).is_empty()) {
                self.journal.doubt_about(op, Caveat::SourcePromise, Promise::Initializes);
            }
            if let Some(to) = place(self, 0, Direction::Write)? {
                self.fill(op, transfer, from, to)?;
            }
        } else if arguments[..2]
            .iter()
            .any(|value| value[0].is_poison() || value[0].taint.has(Taint::ANY_CHOICE))
        {
            self.journal.touch_in_source(Caveat::EmptyCopy);
        }
        Ok(())
    }

    /// A volatile copy has no place to copy `from` if it reads what is not memory.
    pub fn fill(
        &mut self,
        op: Op<'p>,
        transfer: Transfer,
        from: Option<Place>,
        to: Place,
    ) -> Flow<()> {
        let length = to.range.end - to.range.start;
        if let Some(from) = from {
            let distance = from.range.start.abs_diff(to.range.start);
            if transfer == Transfer::Copy
                && from.block == to.block
                && (1..length).contains(&distance)
            {
                return op.undefined("the source and destination of the memcpy overlap");
            }

            if matches!(length, 2 | 4 | 8)
                && !self.values.memory.read(&from).iter().all(Byte::is_plain)
            {
                self.journal.touch_in_source(Caveat::SmallCopy);
            }
            return self.values.memory.copy(&from, &to);
        }
        let byte = if transfer != Transfer::Set
            || op.operands[1].as_constant() == Some(&lockstep_ir::Constant::Undef)
        {
            Byte::UNINITIALISED
        } else {
            let (_, bytes) = self.values.operand_as_bytes(op, 1)?;
            bytes[if self.setting.layout.big_endian { bytes.len() - 1 } else { 0 }]
        };
        self.values.memory.blocks[to.block.index()].contents_mut().fill(to.range, byte);
        Ok(())
    }

    /// The last argument is the size of the elements, which no other thread sees in part.
    pub(super) fn atomic_transfer(
        &mut self,
        op: Op<'p>,
        transfer: Transfer,
        arguments: &[Value],
    ) -> Flow<()> {
        self.transfer(op, transfer, &arguments[..3])?;
        let [length, element] =
            [2, 3].map(|position| arguments[position][0].number().saturating_u64());
        match length.is_multiple_of(element) {
            true => Ok(()),
            false => op.undefined("the length is not a multiple of the element size"),
        }
    }

    /// Accesses memory through a pointer argument, with the alignment and permissions that its attributes give.
    pub(super) fn argument_place(
        &mut self,
        op: Op<'p>,
        arguments: &[Value],
        position: usize,
        length: u64,
        direction: Direction,
    ) -> Flow<Place> {
        let (pointer, align) = self.argument_pointer(op, arguments, position, direction)?;
        self.values.memory.access(op, pointer, length, align, direction)
    }

    pub(super) fn argument_pointer(
        &mut self,
        op: Op<'p>,
        arguments: &[Value],
        position: usize,
        direction: Direction,
    ) -> Flow<(Pointer, u64)> {
        let pointer = self.values.defined_pointer(op, position)?;
        self.journal.require_defined(op, &arguments[position], "the pointer")?;
        self.require_allowed(op, position, pointer, direction)?;
        Ok((pointer, op.argument_attributes(position).align.unwrap_or(1)))
    }

    /// Holds an access through an argument to the attributes of the call.
    pub(super) fn require_allowed(
        &self,
        op: Op<'p>,
        position: usize,
        pointer: Pointer,
        direction: Direction,
    ) -> Flow<()> {
        let of_call =
            op.call().map(|call| call.attributes.function.memory.argument).unwrap_or_default();
        let allowed = op.argument_attributes(position).access.intersect(of_call);
        if !direction.allowed_by(allowed) {
            let memory = &self.values.memory;
            let is_constant =
                memory.resolve(pointer).is_some_and(|id| memory.blocks[id.index()].read_only);
            if direction == Direction::Read && (allowed.write || is_constant) {
                self.journal.doubt_about(op, Caveat::AttributeInPart, Promise::Access);
            }
            return op.undefined(format!(
                "the attributes of argument {} allow no {}",
                position + 1,
                direction.noun()
            ));
        }
        self.values.memory.check_tail_call(op, pointer)
    }

    /// `memcmp`, or `bcmp` if the sign of the result does not count.
    pub(super) fn compare_bytes(
        &mut self,
        op: Op<'p>,
        arguments: &[Value],
        ordered: bool,
    ) -> Flow<Lane> {
        let length = self.values.defined_operand(op, 2, "the length")?[0].number().saturating_u64();
        if length == 0 {
            return Ok(Lane::bits(Num::ZERO));
        }
        let left = self.argument_place(op, arguments, 0, length, Direction::Read)?;
        let right = self.argument_place(op, arguments, 1, length, Direction::Read)?;
        let mut taint = Taint::NONE;
        for (range, mine) in self.values.memory.read_runs(&left) {
            let moved = |offset: u64| offset - left.range.start + right.range.start;
            for (_, theirs) in self
                .values
                .memory
                .read_runs(&Place { range: moved(range.start)..moved(range.end), ..right.clone() })
            {
                self.journal.burn(1)?;
                let (a, b) = (
                    self.values.memory.byte_as_lane(mine),
                    self.values.memory.byte_as_lane(theirs),
                );
                taint |= a.taint | b.taint;
                // LLVM turns a short comparison into loads, whose undef stays undef.
                if (mine.is_undef() || theirs.is_undef())
                    && self.setting.side == lockstep_model::Side::Source
                {
                    self.journal.doubt_about(op, Caveat::LibraryCall, "memcmp");
                }
                if let Some(birth) = a.birth().or(b.birth()) {
                    return Ok(Lane::poison(birth).tainted(taint));
                }
                if a.number() != b.number() {
                    return Ok(self
                        .journal
                        .nonzero_result(op, a.number() < b.number(), ordered)
                        .tainted(taint));
                }
            }
        }
        Ok(Lane::bits(Num::ZERO).tainted(taint))
    }
}

/// Whether these arguments of a transfer say that it is volatile.
pub(crate) fn is_volatile(arguments: &[Value]) -> bool {
    arguments.get(3).is_some_and(|volatile| !volatile[0].number().is_zero())
}

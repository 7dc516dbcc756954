//! Operations on many bytes: `memcpy`, `memmove`, `memset` and `memcmp`.

use lockstep_model::Caveat;

use crate::calls::CallKind;
use crate::machine::{Flow, Machine, Op};
use crate::memory::access::{Direction, Place};
use crate::memory::bytes::{Byte, ByteContent};
use crate::num::Num;
use crate::value::{Lane, Pointer, Taint, Value};
use crate::witness::ChoiceKind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Transfer {
    Copy,
    Move,
    Set,
}

impl<'p> Machine<'p> {
    /// The arguments are the destination, the source or byte, the length, and perhaps whether it is volatile.
    pub fn transfer(&mut self, op: Op<'p>, transfer: Transfer, arguments: &[Value]) -> Flow<()> {
        let length = self.defined_operand(op, 2, "the length")?[0].number().saturating_u64();
        let volatile = arguments.get(3).is_some_and(|volatile| !volatile[0].number().is_zero());
        if length > 0 {
            let mut place = |position, direction| {
                let (pointer, align) = self.argument_pointer(op, arguments, position, direction)?;
                match volatile {
                    true => self.volatile_access(op, pointer, length, align, direction),
                    false => self.access(op, pointer, length, align, direction).map(Some),
                }
            };
            let from = if transfer == Transfer::Set { None } else { place(1, Direction::Read)? };
            if let Some(to) = place(0, Direction::Write)? {
                self.fill(op, transfer, from, to)?;
            }
        } else if arguments[..2]
            .iter()
            .any(|value| value[0].is_poison() || value[0].taint.has(Taint::ANY_CHOICE))
        {
            self.touch_in_source(Caveat::EmptyCopy);
        }
        if volatile {
            let kind = if transfer == Transfer::Set {
                CallKind::VolatileSet
            } else {
                CallKind::VolatileCopy
            };
            let shown = op
                .operands
                .iter()
                .zip(arguments)
                .take(3)
                .map(|(operand, value)| (operand.ty.clone(), value.clone()));
            self.volatile_event(op, kind, shown.collect())?;
        }
        Ok(())
    }

    /// A volatile copy has no place to copy `from` if it reads what is not memory.
    fn fill(&mut self, op: Op<'p>, transfer: Transfer, from: Option<Place>, to: Place) -> Flow<()> {
        let length = to.range.end - to.range.start;
        if let Some(from) = from {
            let distance = from.range.start.abs_diff(to.range.start);
            if transfer == Transfer::Copy
                && from.block == to.block
                && (1..length).contains(&distance)
            {
                return op.undefined("the source and destination of the memcpy overlap");
            }
            let is_plain = |byte: &Byte| {
                !byte.is_undef() && byte.bits().is_some_and(|bits| bits.block.is_none())
            };
            if matches!(length, 2 | 4 | 8) && !self.read(&from).iter().all(is_plain) {
                self.touch_in_source(Caveat::SmallCopy);
            }
            return self.copy(&from, &to);
        }
        let byte = if transfer != Transfer::Set
            || op.operands[1].as_constant() == Some(&lockstep_ir::Constant::Undef)
        {
            Byte::UNINITIALISED
        } else {
            let (_, bytes) = self.operand_as_bytes(op, 1)?;
            bytes[if self.layout.big_endian { bytes.len() - 1 } else { 0 }]
        };
        self.blocks[to.block.index()].contents_mut().fill(to.range, byte);
        Ok(())
    }

    /// The last argument is the size of the elements, which no other thread sees in part.
    pub fn atomic_transfer(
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
    pub fn argument_place(
        &mut self,
        op: Op<'p>,
        arguments: &[Value],
        position: usize,
        length: u64,
        direction: Direction,
    ) -> Flow<Place> {
        let (pointer, align) = self.argument_pointer(op, arguments, position, direction)?;
        self.access(op, pointer, length, align, direction)
    }

    fn argument_pointer(
        &mut self,
        op: Op<'p>,
        arguments: &[Value],
        position: usize,
        direction: Direction,
    ) -> Flow<(Pointer, u64)> {
        let pointer = self.defined_pointer(op, position)?;
        self.require_defined(op, &arguments[position], "the pointer")?;
        let of_call =
            op.call().map(|call| call.attributes.function.memory.argument).unwrap_or_default();
        if !direction.allowed_by(op.argument_attributes(position).access.intersect(of_call)) {
            return op.undefined(format!(
                "the attributes of argument {} allow no {}",
                position + 1,
                direction.noun()
            ));
        }
        self.check_tail_call(op, pointer)?;
        Ok((pointer, op.argument_attributes(position).align.unwrap_or(1)))
    }

    pub fn copy(&mut self, from: &Place, to: &Place) -> Flow<()> {
        let runs = self.read_runs(from);
        self.burn(runs.len() as u64)?;
        let contents = self.blocks[to.block.index()].contents_mut();
        let moved = |offset: u64| offset - from.range.start + to.range.start;
        for (range, byte) in runs {
            contents.fill(moved(range.start)..moved(range.end), byte);
        }
        Ok(())
    }

    /// `memcmp`, or `bcmp` if the sign of the result does not count.
    pub fn compare_bytes(&mut self, op: Op<'p>, arguments: &[Value], ordered: bool) -> Flow<Lane> {
        let length = self.defined_operand(op, 2, "the length")?[0].number().saturating_u64();
        if length == 0 {
            return Ok(Lane::bits(Num::ZERO));
        }
        let left = self.argument_place(op, arguments, 0, length, Direction::Read)?;
        let right = self.argument_place(op, arguments, 1, length, Direction::Read)?;
        let mut taint = Taint::NONE;
        for (range, mine) in self.read_runs(&left) {
            let moved = |offset: u64| offset - left.range.start + right.range.start;
            for (_, theirs) in self
                .read_runs(&Place { range: moved(range.start)..moved(range.end), ..right.clone() })
            {
                self.burn(1)?;
                let (a, b) = (self.byte_as_lane(mine), self.byte_as_lane(theirs));
                taint |= a.taint | b.taint;
                if let Some(birth) = a.birth().or(b.birth()) {
                    return Ok(Lane::poison(birth).tainted(taint));
                }
                if a.number() != b.number() {
                    return Ok(self
                        .nonzero_result(op, a.number() < b.number(), ordered)
                        .tainted(taint));
                }
            }
        }
        Ok(Lane::bits(Num::ZERO).tainted(taint))
    }

    /// Any number but zero, and of the right sign if that counts.
    pub fn nonzero_result(&mut self, op: Op<'p>, less: bool, ordered: bool) -> Lane {
        let width = self.width(op.ty);
        let chosen = self.choose(op, ChoiceKind::Result, 0, width);
        let fits = !chosen.is_zero() && (!ordered || chosen.bit(width - 1) == less);
        let result = if fits { chosen } else { Num::from(if less { -1 } else { 1 }).wrap(width) };
        Lane::bits(result).tainted(Taint::CHOICE)
    }

    pub fn byte_as_lane(&mut self, byte: Byte) -> Lane {
        if byte.content == ByteContent::Uninitialised {
            self.touch_in_source(Caveat::Uninitialised);
        }
        let lane = match byte.content {
            ByteContent::Poison(birth) => Lane::poison(birth),
            ByteContent::Uninitialised => Lane::bits(0).tainted(Taint::CHOICE),
            ByteContent::Bits(bits) => Lane::bits(bits.value).tainted(
                Taint::CHOICE.when(bits.block.is_some_and(|id| self.blocks[id.index()].floats())),
            ),
        };
        lane.tainted(byte.taint.settle(Taint::UNDEF))
    }
}

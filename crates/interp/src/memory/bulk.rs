//! Operations on many bytes: `memcpy`, `memmove`, `memset` and `memcmp`.

use crate::calls::CallKind;
use crate::machine::{Flow, Machine, Op};
use crate::memory::access::{Direction, Place};
use crate::memory::bytes::{Byte, ByteContent};
use crate::num::Num;
use crate::value::{Lane, Taint, Value};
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
        if length > 0 {
            let from = (transfer != Transfer::Set)
                .then(|| self.argument_place(op, arguments, 1, length, Direction::Read))
                .transpose()?;
            let to = self.argument_place(op, arguments, 0, length, Direction::Write)?;
            if let Some(from) = from {
                let distance = from.range.start.abs_diff(to.range.start);
                if transfer == Transfer::Copy
                    && from.block == to.block
                    && (1..length).contains(&distance)
                {
                    return op.undefined("the source and destination of the memcpy overlap");
                }
                self.copy(&from, &to)?;
            } else if op.operands[1].as_constant() == Some(&lockstep_ir::Constant::Undef) {
                self.blocks[to.block.index()].contents_mut().fill(to.range, Byte::UNINITIALISED);
            } else {
                let (_, bytes) = self.operand_as_bytes(op, 1)?;
                let lowest = bytes[if self.layout.big_endian { bytes.len() - 1 } else { 0 }];
                self.blocks[to.block.index()].contents_mut().fill(to.range, lowest);
            }
        }
        if arguments.get(3).is_some_and(|volatile| !volatile[0].number().is_zero()) {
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
        self.access(
            op,
            pointer,
            length,
            op.argument_attributes(position).align.unwrap_or(1),
            direction,
        )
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

    pub fn byte_as_lane(&self, byte: Byte) -> Lane {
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

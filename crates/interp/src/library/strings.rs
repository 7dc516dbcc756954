//! The C library's functions that read until they meet some byte.

use lockstep_ir::StringFunction;

use crate::block::{Direction, Place};
use crate::byte::Byte;
use crate::library::Library;
use crate::op::{Flow, Op};
use crate::value::{Lane, Value};

impl<'p> Library<'_, 'p> {
    pub(super) fn string_function(
        &mut self,
        op: Op<'p>,
        function: StringFunction,
        arguments: &[Value],
    ) -> Flow<Lane> {
        use StringFunction::*;
        let limit = match function {
            Strnlen => {
                self.values.defined_operand(op, 1, "the length")?[0].number().saturating_u64()
            }
            Memchr | Strncmp | Strncpy | Strncat => {
                self.values.defined_operand(op, 2, "the length")?[0].number().saturating_u64()
            }
            _ => u64::MAX,
        };
        match function {
            Strnlen => self.string_length(op, arguments, 0, limit).map(Lane::bits),
            Memchr | Strchr => {
                let wanted = self.values.defined_operand(op, 1, "the character")?[0]
                    .number()
                    .low_u64() as u8;
                let stops = |byte: &[u8]| byte[0] == wanted || (function == Strchr && byte[0] == 0);
                match self.scan(op, arguments, &[0], limit, stops)? {
                    (index, last) if last == [wanted] => {
                        Ok(Lane::pointer(self.values.defined_pointer(op, 0)?.plus(index)))
                    }
                    _ => Ok(self.setting.zero(op, op.ty)),
                }
            }
            Strcmp | Strncmp => match self
                .scan(op, arguments, &[0, 1], limit, |pair| pair[0] != pair[1] || pair[0] == 0)?
                .1[..]
            {
                [a, b] if a != b => Ok(self.journal.nonzero_result(op, a < b, true)),
                _ => Ok(Lane::bits(0)),
            },
            Strcpy | Stpcpy | Strncpy | Strcat | Strncat => {
                self.copy_string(op, function, arguments, limit)
            }
        }
    }

    fn copy_string(
        &mut self,
        op: Op<'p>,
        function: StringFunction,
        arguments: &[Value],
        limit: u64,
    ) -> Flow<Lane> {
        use StringFunction::*;
        let length = self.string_length(op, arguments, 1, limit)?;
        let start = match function {
            Strcat | Strncat => self.string_length(op, arguments, 0, u64::MAX)?,
            _ => 0,
        };
        let size = if function == Strncpy { limit } else { length + 1 };
        if size > 0 {
            // What the destination already holds is only read.
            let (pointer, align) = self.argument_pointer(op, arguments, 0, Direction::Write)?;
            let align = if start == 0 { align } else { 1 };
            let to = self.values.memory.access(
                op,
                pointer.plus(start),
                size,
                align,
                Direction::Write,
            )?;
            if limit > 0 {
                let from =
                    self.argument_place(op, arguments, 1, limit.min(length + 1), Direction::Read)?;
                if from.block == to.block
                    && from.range.start < to.range.end
                    && to.range.start < from.range.end
                {
                    return op.undefined("the source and destination of the copy overlap");
                }
                self.values.memory.copy(
                    &Place { range: from.range.start..from.range.start + length, ..from },
                    &to,
                )?;
            }
            self.values.memory.blocks[to.block.index()]
                .contents_mut()
                .fill(to.range.start + length..to.range.end, Byte::plain(0));
        }
        match function {
            Stpcpy => Ok(Lane::pointer(self.values.defined_pointer(op, 0)?.plus(length))),
            _ => Ok(arguments[0][0].clone()),
        }
    }

    pub(super) fn string_length(
        &mut self,
        op: Op<'p>,
        arguments: &[Value],
        position: usize,
        limit: u64,
    ) -> Flow<u64> {
        Ok(self.scan(op, arguments, &[position], limit, |byte| byte[0] == 0)?.0)
    }

    /// Reads from these arguments side by side. Gives the index at which it stops and the bytes there, or else the limit and no bytes.
    fn scan(
        &mut self,
        op: Op<'p>,
        arguments: &[Value],
        positions: &[usize],
        limit: u64,
        stops: impl Fn(&[u8]) -> bool,
    ) -> Flow<(u64, Vec<u8>)> {
        if limit == 0 {
            return Ok((0, Vec::new()));
        }
        let starts =
            positions.iter().map(|&at| self.argument_place(op, arguments, at, 1, Direction::Read));
        let starts = starts.collect::<Flow<Vec<Place>>>()?;
        let room = starts
            .iter()
            .map(|start| self.values.memory.blocks[start.block.index()].size - start.range.start);
        let (count, mut index, mut last) = (room.fold(limit, u64::min), 0, Vec::new());
        while index < count {
            let bytes = starts
                .iter()
                .map(|start| self.character(op, start, index))
                .collect::<Flow<Vec<u8>>>()?;
            if stops(&bytes) {
                last = bytes;
                break;
            }
            index += 1;
        }
        for &position in positions {
            self.argument_place(op, arguments, position, limit.min(index + 1), Direction::Read)?;
        }
        Ok((index, last))
    }

    fn character(&mut self, op: Op<'p>, start: &Place, index: u64) -> Flow<u8> {
        self.journal.burn(1)?;
        let offset = start.range.start + index;
        let lane = self.values.memory.byte_as_lane(
            self.values.memory.read(&Place { range: offset..offset + 1, ..*start })[0],
        );
        self.journal.require_defined(
            op,
            std::slice::from_ref(&lane),
            "a character of the string",
        )?;
        self.journal.steer(lane.taint);
        Ok(lane.number().low_u64() as u8)
    }
}

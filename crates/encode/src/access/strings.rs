//! The C library's functions that read until they meet some byte. Each is followed where it reads a bounded number.

use lockstep_ir::{Instruction, StringFunction};
use lockstep_model::Caveat;
use lockstep_term::Term;

use super::Accessor;
use super::bulk::MAX_SCAN_BYTES;
use crate::blocks::{self, greatest_case, overlap};
use crate::bytes::Byte;
use crate::choice::Position;
use crate::memory::history::Write;
use crate::region::Region;
use crate::settings::Result;
use crate::value::{Lane, Value};

/// A call, and the most characters that it looks at.
#[derive(Clone, Copy)]
struct Subject<'s, 'a> {
    instruction: &'a Instruction,
    arguments: &'s [Value],
    limit: Term,
}

pub enum Length {
    Exact(Term),
    Unknown { is_empty: Term },
}

struct Scan {
    /// Where it stopped, or else the limit.
    index: Term,
    stopped: Term,
    /// The byte of each string where it stopped.
    last: Vec<Term>,
    /// The bytes that it read of the first string.
    read: Region,
    start: Lane,
}

impl<'a> Accessor<'_, 'a> {
    /// `None` if it may read too many bytes.
    pub fn string_function(
        &mut self,
        function: StringFunction,
        instruction: &'a Instruction,
        arguments: &[Value],
    ) -> Result<Option<Lane>> {
        use StringFunction::*;
        let (t, width) = (self.t, self.world.width(&instruction.ty));
        let limit = match function {
            Strnlen => self.size_argument(arguments, 1)?,
            Memchr | Strncmp | Strncpy | Strncat => self.size_argument(arguments, 2)?,
            _ => self.no_limit(),
        };
        let subject = Subject { instruction, arguments, limit };
        Ok(match function {
            Strnlen => {
                self.scan_to_end(subject, 0)?.map(|scan| Lane::defined(t.zext(scan.index, width)))
            }
            Memchr | Strchr => {
                let wanted =
                    self.require_defined(&arguments[1], Position::Operand(1), Term::TRUE)?;
                let (wanted, ends) = (t.trunc(wanted[0].bits, 8), t.bool(function == Strchr));
                let stops =
                    |byte: &[Term]| t.or(t.eq(byte[0], wanted), t.and(ends, t.is_zero(byte[0])));
                self.scan(subject, &[0], stops)?.map(|scan| {
                    let is_found = t.and(scan.stopped, t.eq(scan.last[0], wanted));
                    Lane::select(
                        t,
                        is_found,
                        self.skip(scan.start, scan.index),
                        self.zero_lane(&instruction.ty),
                    )
                })
            }
            Strcmp | Strncmp => {
                let stops = |pair: &[Term]| {
                    t.or_all([t.ne(pair[0], pair[1]), t.is_zero(pair[0]), t.is_zero(pair[1])])
                };
                self.scan(subject, &[0, 1], stops)?.map(|Scan { stopped, last, .. }| {
                    let differ = t.and(stopped, t.ne(last[0], last[1]));
                    Lane::defined(self.comparison_result(
                        width,
                        differ,
                        t.ult(last[0], last[1]),
                        true,
                    ))
                })
            }
            Strcpy | Stpcpy | Strncpy | Strcat | Strncat => self.copy_string(function, subject)?,
        })
    }

    /// The length of a string whose block has a small fixed size, or else only whether it is empty.
    pub fn string_length(
        &mut self,
        instruction: &'a Instruction,
        arguments: &[Value],
    ) -> Result<Length> {
        let subject = Subject { instruction, arguments, limit: self.no_limit() };
        if let Some(scan) = self.scan_to_end(subject, 0)? {
            return Ok(Length::Exact(scan.index));
        }
        let first =
            self.scan_to_end(Subject { limit: self.world.blocks.offset(1), ..subject }, 0)?;
        Ok(Length::Unknown { is_empty: first.expect("one byte is few enough").stopped })
    }

    fn copy_string(
        &mut self,
        function: StringFunction,
        subject: Subject<'_, 'a>,
    ) -> Result<Option<Lane>> {
        use StringFunction::*;
        let (t, blocks) = (self.t, &self.world.blocks);
        let Subject { instruction, arguments, limit } = subject;
        let Some(Scan { index: length, read: from, .. }) = self.scan_to_end(subject, 1)? else {
            return Ok(None);
        };
        let start = match function {
            Strcat | Strncat => self
                .scan_to_end(Subject { limit: self.no_limit(), ..subject }, 0)?
                .map(|scan| scan.index),
            _ => Some(blocks.offset(0)),
        };
        let Some(start) = start else {
            // Nothing could be shown of a target that appends to a string of unknown length.
            let target = self.world.program(lockstep_model::Side::Target);
            let appends = |it: &Instruction| {
                matches!(
                    target.module.library_function(target.function(), it),
                    Some(lockstep_ir::LibraryFunction::String(Strcat | Strncat))
                )
            };
            if t.as_u64(length) != Some(0)
                || self.side == lockstep_model::Side::Target
                || target.function().instructions.iter().any(appends)
            {
                return Ok(None);
            }
            // Appending nothing changes nothing, provided that the destination is a string.
            let (destination, _) =
                self.touch_run(instruction, arguments, 0, blocks.offset(1), false)?;
            // The terminator is written again.
            let place = self.view().resolve(&self.state.memory, destination);
            self.keep_promises(place, true, Term::TRUE);
            self.forbid_by_call_attributes(instruction, (0, destination), true, Term::TRUE);
            return Ok(Some(destination));
        };
        let size = if function == Strncpy { limit } else { t.add(length, blocks.offset(1)) };
        // What the destination already holds is only read.
        let mut moved = arguments.to_vec();
        if t.as_u64(start) != Some(0) {
            moved[0].lanes[0] = self.skip(arguments[0].lanes[0], start);
        }
        let (destination, to) = self.touch_run(instruction, &moved, 0, size, true)?;
        let overlaps = overlap(t, (to.offset, to.size), (from.offset, from.size));
        self.undefined_if(t.and_all([
            t.not(t.is_zero(limit)),
            blocks::same(t, to.block, from.block),
            overlaps,
        ]));
        self.write(Write::Fill(to, Byte::integer(t, t.zero(8), Term::FALSE)), Term::TRUE);
        self.write(Write::Copy { to: Region { size: length, ..to }, from }, Term::TRUE);
        Ok(Some(if function == Stpcpy {
            self.skip(destination, length)
        } else {
            arguments[0].lanes[0]
        }))
    }

    /// More than any block holds.
    fn no_limit(&self) -> Term {
        self.t.ones(self.world.blocks.pointer_bits)
    }

    fn skip(&self, pointer: Lane, bytes: Term) -> Lane {
        self.advance(pointer, self.t.trunc(bytes, self.world.blocks.index_bits))
    }

    fn scan_to_end(&mut self, subject: Subject<'_, 'a>, position: usize) -> Result<Option<Scan>> {
        let t = self.t;
        self.scan(subject, &[position], |byte| t.is_zero(byte[0]))
    }

    /// Reads from these arguments side by side until the bytes are such that it `stops`.
    fn scan(
        &mut self,
        subject: Subject<'_, 'a>,
        positions: &[usize],
        stops: impl Fn(&[Term]) -> Term,
    ) -> Result<Option<Scan>> {
        let (t, blocks, Subject { instruction, arguments, limit }) =
            (self.t, &self.world.blocks, subject);
        let first_size = t.ite(t.is_zero(limit), blocks.offset(0), blocks.offset(1));
        let mut starts = Vec::new();
        for &position in positions {
            starts.push(self.touch_run(instruction, arguments, position, first_size, false)?);
        }
        let sizes = starts.iter().filter_map(|(_, region)| self.view().greatest_size(region.block));
        let Some(count) =
            sizes.chain(greatest_case(t, limit)).min().filter(|&count| count <= MAX_SCAN_BYTES)
        else {
            return Ok(None);
        };
        let (mut index, mut stopped, mut last) =
            (blocks.offset(count), Term::FALSE, vec![t.zero(8); starts.len()]);
        for at in 0..count {
            let goes_on = t.and(t.not(stopped), t.ult(blocks.offset(at), limit));
            if goes_on == Term::FALSE {
                break;
            }
            self.meter.spend_on_term(t)?;
            let mut bytes = Vec::new();
            for (_, region) in &starts {
                let byte = self.view().read(self.state.memory.contents, region.spot(t, at));
                self.undefined_if(t.and(goes_on, byte.poison));
                self.expose_bytes(std::slice::from_ref(&byte), goes_on);
                let is_undef = t.and(goes_on, byte.is_undef(t));
                let is_partial = t.and(goes_on, byte.has_spare_bits(t));
                self.risk(Caveat::UninitialisedString, &[], t.or(is_undef, is_partial));
                self.note(Caveat::ReadUndef, is_undef);
                bytes.push(byte.bits(t));
            }
            let stops_here = t.and(goes_on, stops(&bytes));
            index = t.ite(stops_here, blocks.offset(at), index);
            last = bytes
                .iter()
                .zip(last)
                .map(|(&byte, other)| t.ite(stops_here, byte, other))
                .collect();
            stopped = t.or(stopped, stops_here);
        }
        // Where nothing stops it within its block, this is one byte too many.
        let at_most_limit = |number| t.ite(t.ult(number, limit), number, limit);
        let (index, size) = (at_most_limit(index), at_most_limit(t.add(index, blocks.offset(1))));
        for &position in positions {
            self.touch_run(instruction, arguments, position, size, false)?;
        }
        Ok(Some(Scan {
            index,
            stopped,
            last,
            read: Region { size, ..starts[0].1 },
            start: starts[0].0,
        }))
    }
}

//! Operations on runs of bytes: `memcpy`, `memmove`, `memset` and `memcmp`.

use lockstep_ir::{Instruction, TailKind};
use lockstep_model::{Amount, Caveat, Claim, Promise};
use lockstep_term::Term;

use super::Accessor;
use super::checks::{Touch, TouchKind};
use crate::blocks::{self, overlap};
use crate::bytes::Byte;
use crate::choice::{ChoiceKind, Position};
use crate::memory::Local;
use crate::memory::history::Write;
use crate::region::Region;
use crate::settings::Result;
use crate::value::{Lane, Value};

/// The most bytes that `memcmp` and the string functions are followed over.
pub(super) const MAX_SCAN_BYTES: u64 = 512;

/// A volatile copy or fill.
pub struct Moved {
    pub pointers: Vec<Lane>,
    pub to: Region,
    /// There is an object to write to.
    pub is_stored: Term,
    /// What memory holds where it copies from, or the byte that it fills with.
    pub data: Vec<Byte>,
}

pub fn is_volatile(call: &Instruction) -> bool {
    use lockstep_ir::Intrinsic::{Memcpy, MemcpyInline, Memmove, Memset, MemsetInline};
    let intrinsic = call.opcode.call().and_then(|it| it.intrinsic);
    matches!(intrinsic, Some(Memcpy | MemcpyInline | Memmove | Memset | MemsetInline))
        && call.operands[3].as_u64() == Some(1)
}

impl<'a> Accessor<'_, 'a> {
    /// A size operand at the width of a pointer. One that does not fit becomes the greatest, which no block has.
    pub fn size_argument(&mut self, arguments: &[Value], position: usize) -> Result<Term> {
        let (t, width) = (self.t, self.world.blocks.pointer_bits);
        let size = self.require_defined(
            &arguments[position],
            Position::Operand(position as u32),
            Term::TRUE,
        )?[0]
            .bits;
        Ok(blocks::saturated(t, size, width))
    }

    /// Touches `size` bytes through a pointer argument, which need not be valid if there are none.
    pub(super) fn touch_run(
        &mut self,
        instruction: &'a Instruction,
        arguments: &[Value],
        position: usize,
        size: Term,
        writes: bool,
    ) -> Result<(Lane, Region)> {
        let condition = self.t.not(self.t.is_zero(size));
        let required = if condition != Term::TRUE && self.is_relaxed(Caveat::EmptyCopy) {
            Term::TRUE
        } else {
            condition
        };
        let pointer = self.require_defined(
            &arguments[position],
            Position::Operand(position as u32),
            required,
        )?[0];
        self.forbid_by_call_attributes(instruction, (position, pointer), writes, condition);
        self.forbid_stack_in_tail_call(instruction, pointer, condition);
        Ok((
            pointer,
            self.touch(Touch {
                pointer,
                size,
                align: 1,
                writes,
                condition,
                metadata: &instruction.metadata,
                kind: if is_volatile(instruction) { TouchKind::Volatile } else { TouchKind::Bulk },
            })?,
        ))
    }

    pub(super) fn forbid_by_call_attributes(
        &mut self,
        instruction: &Instruction,
        (position, pointer): (usize, Lane),
        writes: bool,
        condition: Term,
    ) {
        let attributes = self.module.call_attributes(instruction);
        let allowed =
            attributes.parameters[position].access.intersect(attributes.function.memory.argument);
        let is_allowed = if writes { allowed.write } else { allowed.read };
        if is_allowed {
            return;
        }
        // A constant may always be read, and write-only memory only gives poison.
        let (t, block) = (self.t, self.view().resolve(&self.state.memory, pointer).block);
        let is_excused = t.or(t.bool(allowed.write), self.view().is_read_only(block));
        let is_excused = t.and(t.bool(!writes), is_excused);
        self.undefined_if(t.and(condition, t.not(is_excused)));
        let is_unsure = t.and(condition, is_excused);
        self.doubt_source(Promise::Access, is_unsure);
        let claim =
            Claim { promise: Promise::Access, amount: Amount::Excludes(allowed.excluded()) };
        self.may_break(claim, &[pointer.bits], is_unsure);
    }

    pub(super) fn forbid_stack_in_tail_call(
        &mut self,
        instruction: &Instruction,
        pointer: Lane,
        condition: Term,
    ) {
        let tail = instruction.opcode.call().and_then(|call| call.tail);
        if !matches!(tail, Some(TailKind::Tail | TailKind::MustTail)) {
            return;
        }
        let (t, view) = (self.t, self.view());
        let block = view.resolve(&self.state.memory, pointer).block;
        let is_own_alloca = |_, local: &Local| {
            t.bool(self.frame.is_outermost() && !local.on_heap && local.parameter.is_none())
        };
        let (is_sure, is_on_stack) =
            (view.per_block(block, is_own_alloca, |_| Term::FALSE), view.is_on_stack(block));
        self.undefined_if(t.and(condition, is_sure));
        let is_unsure = t.and_all([condition, is_on_stack, t.not(is_sure)]);
        self.doubt_source(Promise::Tail, is_unsure);
        self.may_break(Claim::whole(Promise::Tail), &[pointer.bits], is_unsure);
    }

    /// A volatile copy is handed back, and not carried out.
    pub fn copy_bytes(
        &mut self,
        instruction: &'a Instruction,
        arguments: &[Value],
        may_overlap: bool,
    ) -> Result<Option<Moved>> {
        const MOST_VOLATILE_BYTES: u64 = 256;
        let (t, size) = (self.t, self.size_argument(arguments, 2)?);
        let (source, from) = self.touch_run(instruction, arguments, 1, size, false)?;
        let (destination, to) = self.touch_run(instruction, arguments, 0, size, true)?;
        if !may_overlap {
            let in_part = t.and(
                t.ne(to.offset, from.offset),
                overlap(t, (to.offset, size), (from.offset, size)),
            );
            self.undefined_if(t.and(blocks::same(t, to.block, from.block), in_part));
        }
        if is_volatile(instruction) {
            let count =
                t.as_u64(size).filter(|&it| it <= MOST_VOLATILE_BYTES).ok_or_else(|| {
                    self.unsupported("a volatile copy whose length is not small and fixed")
                })?;
            let data = self.read_region(from, count as usize)?;
            self.spread(&[from.block], Term::FALSE, None);
            let is_stored = self.is_writable(destination, to);
            return Ok(Some(Moved { pointers: vec![destination, source], to, is_stored, data }));
        }
        // Any copy may carry uninitialised bytes to where they are compared.
        self.is_relaxed(Caveat::Uninitialised);
        match t.as_u64(size) {
            // LLVM makes a load and a store of such a copy, though one poison byte then spoils the others.
            Some(count @ (2 | 4 | 8)) if self.is_relaxed(Caveat::SmallCopy) => {
                let bytes = self.read_region(from, count as usize)?;
                let poison =
                    t.or_all(bytes.iter().map(|byte| t.or(byte.poison, byte.uninitialised)));
                let spoil = |byte: Byte| Byte {
                    poison,
                    provenance: self.world.blocks.number(blocks::WILDCARD),
                    ..byte
                };
                self.write(Write::Bytes(to, bytes.into_iter().map(spoil).collect()), Term::TRUE);
            }
            _ => self.write(Write::Copy { to, from }, Term::TRUE),
        }
        Ok(None)
    }

    pub fn fill_bytes(
        &mut self,
        instruction: &'a Instruction,
        arguments: &[Value],
    ) -> Result<Option<Moved>> {
        let (t, size) = (self.t, self.size_argument(arguments, 2)?);
        let value = self.look(&arguments[1], Position::Operand(1), false)?;
        let (destination, region) = self.touch_run(instruction, arguments, 0, size, true)?;
        let lane = Lane::new(t.trunc(value.lanes[0].bits, 8), value.lanes[0].poison);
        self.observe(&value);
        let byte = if instruction.operands[1].as_constant() == Some(&lockstep_ir::Constant::Undef) {
            Byte::uninitialised(t)
        } else {
            Byte { undefs: value.undefs.into(), ..Byte::integer(t, lane.bits, lane.poison) }
        };
        let is_volatile = is_volatile(instruction);
        let is_stored =
            if is_volatile { self.is_writable(destination, region) } else { Term::TRUE };
        self.write(Write::Fill(region, byte), is_stored);
        let data = vec![Byte::integer(t, lane.bits, lane.poison)];
        Ok(is_volatile.then(|| Moved { pointers: vec![destination], to: region, is_stored, data }))
    }

    /// `memcmp`, or `bcmp` if not `ordered`. `None` if the length has no small bound.
    pub fn compare_bytes(
        &mut self,
        instruction: &'a Instruction,
        arguments: &[Value],
        ordered: bool,
    ) -> Result<Option<Lane>> {
        let (t, width) = (self.t, self.world.width(&instruction.ty));
        let size = self.size_argument(arguments, 2)?;
        let (_, left) = self.touch_run(instruction, arguments, 0, size, false)?;
        let (_, right) = self.touch_run(instruction, arguments, 1, size, false)?;
        let bounds = [
            t.as_u64(size),
            self.view().greatest_size(left.block),
            self.view().greatest_size(right.block),
        ];
        let Some(count) =
            bounds.into_iter().flatten().min().filter(|&count| count <= MAX_SCAN_BYTES)
        else {
            return Ok((left == right).then(|| Lane::defined(t.zero(width))));
        };
        let (a, b) =
            (self.read_region(left, count as usize)?, self.read_region(right, count as usize)?);
        [&a, &b].into_iter().for_each(|bytes| self.expose_bytes(bytes, Term::TRUE));
        let (mut differ, mut less, mut poison, mut unsettled) =
            (Term::FALSE, Term::FALSE, Term::FALSE, Term::FALSE);
        for (at, (a, b)) in a.iter().zip(&b).enumerate() {
            let counts = t.and(t.ult(self.world.blocks.offset(at as u64), size), t.not(differ));
            poison = t.or(poison, t.and(counts, t.or(a.poison, b.poison)));
            let is_open = [a, b].map(|it| t.or(it.is_undef(t), it.has_spare_bits(t)));
            unsettled = t.or(unsettled, t.and(counts, t.or_all(is_open)));
            less = t.or(less, t.and(counts, t.ult(a.bits(t), b.bits(t))));
            differ = t.or(differ, t.and(counts, t.ne(a.bits(t), b.bits(t))));
        }
        self.risk(Caveat::UninitialisedString, &[], unsettled);
        self.note(Caveat::ReadUndef, unsettled);
        let bits = self.comparison_result(width, differ, less, ordered);
        Ok(Some(Lane::new(bits, poison)))
    }

    /// Zero unless two runs of bytes `differ`, and then any number whose sign says which is `less`, if `ordered`.
    pub fn comparison_result(
        &mut self,
        width: u32,
        differ: Term,
        less: Term,
        ordered: bool,
    ) -> Term {
        let t = self.t;
        self.choose(ChoiceKind::Result, 0, width, differ, |choice| {
            let has_right_sign = t.and(
                t.not(t.is_zero(choice)),
                t.or(t.bool(!ordered), t.eq(t.sign_bit(choice), less)),
            );
            let otherwise = t.ite(less, t.ones(width), t.bv(width, 1));
            t.ite(differ, t.ite(has_right_sign, choice, otherwise), t.zero(width))
        })
    }
}

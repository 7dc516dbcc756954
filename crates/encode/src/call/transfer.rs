//! Loads, stores and copies as instructions. A volatile one is an event.

use lockstep_ir::{Access, CaptureSet, Instruction, Type};
use lockstep_model::{Amount, Caveat, Claim, Promise};
use lockstep_term::Term;

use super::Caller;
use crate::access::checks::Touch;
use crate::blocks::NULL;
use crate::blocks::{self, WILDCARD};
use crate::bytes::Byte;
use crate::choice::Position;
use crate::memory::history::Write;
use crate::ops::constraints::Constraints;
use crate::region::Spot;
use crate::run::CallEnding;
use crate::settings::Result;
use crate::value::{Lane, Value};

impl<'a> Caller<'_, 'a> {
    pub(super) fn copy(
        &mut self,
        instruction: &'a Instruction,
        arguments: &[Value],
        may_overlap: bool,
    ) -> Result<()> {
        let Some(moved) = self.copy_bytes(instruction, arguments, may_overlap)? else {
            return Ok(());
        };
        let (t, size) = (self.t, moved.to.size);
        self.volatile_event("copy", &Type::Void, (&moved.pointers, size), &[], &Type::Void)?;
        let record = self.events.last_mut().expect("an event has just been recorded");
        record.copied.clone_from(&moved.data);
        // It reads as a volatile load does.
        let (key, now) = (record.key, self.state.memory.clone());
        let place = |at| Spot::new(self.world.blocks.number(NULL), self.world.blocks.offset(at));
        let read = |at| self.view().outside_byte(key, place(at as u64), Some(&now));
        let bytes: Vec<Byte> = (0..moved.data.len()).map(read).collect();
        if self.is_relaxed(Caveat::VolatileLoad) {
            for (held, read) in moved.data.iter().zip(&bytes) {
                let differs =
                    t.or(t.ne(held.poison, read.poison), t.ne(held.bits(t), read.bits(t)));
                self.undefined_if(differs);
            }
        }
        self.write(Write::Bytes(moved.to, bytes), moved.is_stored);
        Ok(())
    }

    pub(super) fn fill(&mut self, instruction: &'a Instruction, arguments: &[Value]) -> Result<()> {
        if let Some(moved) = self.fill_bytes(instruction, arguments)? {
            let values = [Lane::new(moved.data[0].bits(self.t), moved.data[0].poison)];
            let touched = (&moved.pointers[..], moved.to.size);
            self.volatile_event("fill", &Type::Void, touched, &values, &Type::Void)?;
        }
        Ok(())
    }

    /// Records a volatile access of `size` bytes at each pointer, and gives what it reads.
    pub fn volatile_event(
        &mut self,
        kind: &str,
        ty: &Type,
        (pointers, size): (&[Lane], Term),
        values: &[Lane],
        result: &Type,
    ) -> Result<Value> {
        let (t, own) = (self.t, &self.world.program(self.side).function().attributes.function);
        // A device sees an address, and no provenance.
        let address = |&pointer: &Lane| match blocks::is_local(t, pointer.place().block) {
            Term::FALSE => self.world.blocks.pointer_without_base(WILDCARD, pointer.bits),
            _ => pointer,
        };
        let spaces: Vec<_> = self
            .current()
            .into_iter()
            .flat_map(|it| &it.operands)
            .filter_map(|it| it.ty.address_space())
            .collect();
        // The target may not make it outside an object, or after the end of its life.
        let is_inside =
            |&pointer: &Lane| Lane::defined(t.bool_to_bv(self.is_dereferenceable(pointer, size)));
        let arguments = pointers
            .iter()
            .map(address)
            .chain(values.iter().copied())
            .chain([Lane::defined(size)])
            .chain(pointers.iter().map(is_inside))
            .collect();
        self.note_about(Caveat::AttributeInPart, "the memory behind a volatile access", Term::TRUE);
        let mut record = self.call_record(format!("volatile {kind} {ty} {spaces:?}"), arguments);
        record.is_volatile = true;
        self.number_event(&mut record, true);
        let (key, excluded) = (record.key, own.memory.inaccessible.excluded() << 2);
        self.doubt_source(Promise::Memory, t.bool(excluded != 0));
        self.may_break(
            Claim { promise: Promise::Memory, amount: Amount::Excludes(excluded) },
            &[key],
            Term::TRUE,
        );
        self.may_break(Claim::whole(Promise::NoSync), &[key], t.bool(own.nosync));
        for &pointer in pointers {
            let is_outside = t.not(blocks::is_local(t, pointer.place().block));
            self.escape(pointer, CaptureSet::ALL, Some(key), is_outside);
            // The Language Reference lets a local escape here, but LLVM's passes do not.
            self.note(Caveat::UnseenVolatile, t.not(is_outside));
            self.doubt_capture(pointer);
        }
        record.result = self.view().effect_result(key, result, &self.state.memory);
        let value = Value::plain(record.result.clone());
        self.events.push(record);
        Ok(value)
    }

    /// The volatile store that was recorded last may be how the program ends.
    pub fn maybe_trap(&mut self) {
        let (t, world, Some(record)) = (self.t, self.world, self.events.last_mut()) else { return };
        let ending = world.effects.uninterpreted("ending", &[record.key], 2);
        let never = t.bv(2, CallEnding::NeverReturns as u128);
        let traps = t.eq(ending, never);
        record.ending = t.ite(traps, never, record.ending);
        let functions = [self.world.program(self.side).function(), self.frame.function];
        self.undefined_if(
            t.and(traps, t.bool(functions.iter().any(|it| it.attributes.function.willreturn))),
        );
        self.stop_if(traps);
        self.state.running = t.and(self.state.running, t.not(traps));
    }

    pub fn load(&mut self, instruction: &'a Instruction, access: &Access) -> Result<Value> {
        let pointer = self.defined_operand(instruction, 0)?;
        let touch = self.typed_touch(instruction, &instruction.ty, pointer, access)?;
        let value = if access.volatile {
            self.load_volatile(touch, &instruction.ty)?
        } else {
            self.load_through(touch, &instruction.ty, 0)?
        };
        self.constrain(
            value,
            &instruction.ty,
            &Constraints::of_metadata(&instruction.metadata),
            Position::Result,
        )
    }

    /// LLVM takes the result for what memory holds, so the lenient reading rules out the runs in which it is not.
    fn load_volatile(&mut self, touch: Touch<'a>, ty: &Type) -> Result<Value> {
        let (t, pointer) = (self.t, touch.pointer);
        let (held, bytes) = if self.is_relaxed(Caveat::VolatileLoad) {
            (self.load_through(touch, ty, 0)?, Vec::new())
        } else {
            // Whatever it gives may depend on what memory holds.
            let (region, size) = (self.touch(touch)?, self.pieces(ty)?.1);

            (Value::default(), self.read_region(region, size)?)
        };
        self.note(Caveat::ReadUndef, t.or_all(bytes.iter().map(|it| it.is_undef(t))));
        let place = self.view().resolve(&self.state.memory, pointer);
        self.spread(&[place.block], Term::FALSE, None);
        let value = self.volatile_event("load", ty, (&[pointer], touch.size), &[], ty)?;
        // The two sides' events must show the same.
        if !self.world.settings.relaxed.contains(&Caveat::VolatileLoad) {
            self.events.last_mut().expect("an event has just been recorded").copied = bytes;
        }
        for (held, read) in held.lanes.iter().zip(&value.lanes) {
            self.undefined_if(t.or(t.ne(held.poison, read.poison), t.ne(held.bits, read.bits)));
        }
        Ok(value)
    }

    pub fn store(&mut self, instruction: &'a Instruction, access: &Access) -> Result<Value> {
        let (value, ty) = (self.operand(instruction, 0)?, &instruction.operands[0].ty);
        let pointer = self.defined_operand(instruction, 1)?;
        let touch = self.typed_touch(instruction, ty, pointer, access)?;
        self.store_through(touch, ty, &value)?;
        if access.volatile {
            value
                .lanes
                .iter()
                .for_each(|&lane| self.escape(lane, CaptureSet::ALL, None, Term::TRUE));
            self.volatile_event(
                "store",
                ty,
                (&[touch.pointer], touch.size),
                &value.lanes,
                &Type::Void,
            )?;
            self.maybe_trap();
        }
        Ok(Value::default())
    }
}

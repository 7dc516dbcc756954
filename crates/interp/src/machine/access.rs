//! `load`, `store` and `alloca`.

use lockstep_ir::Type;
use lockstep_model::Caveat;

use crate::block::Direction;
use crate::byte::{Byte, ByteContent};
use crate::journal::trace::Action;
use crate::machine::Machine;
use crate::num::Num;
use crate::op::{Flow, Op};
use crate::record::CallKind;
use crate::value::{Birth, Lane, Slot, scalar};
use crate::witness::{LocalName, Side};

impl<'p> Machine<'p> {
    pub(super) fn load(&mut self, op: Op<'p>, access: &lockstep_ir::Access) -> Flow<Slot> {
        let (pointer, size) =
            (self.values.defined_pointer(op, 0)?, self.setting.size_of(op, op.ty)?);
        self.journal.burn(size / 4)?;
        let slot = if access.volatile {
            self.values.memory.volatile_access(op, pointer, size, access.align, Direction::Read)?;
            self.journal.touch_in_source(Caveat::VolatileLoad);
            let shown = vec![(op.operands[0].ty.clone(), scalar(Lane::pointer(pointer)))];
            let loaded = self.caller().volatile_event(op, CallKind::VolatileLoad, shown)?;
            Slot::Plain(self.values.memory.restrict_result(op, loaded))
        } else {
            let place =
                self.values.memory.access(op, pointer, size, access.align, Direction::Read)?;
            let block = &self.values.memory.blocks[place.block.index()];
            if !block.is_local() && !block.is_constant() {
                self.journal.trace_load(place.block, place.range.start, op.ty);
            }
            let mut bytes = self.values.memory.read(&place);
            if !self.values.memory.blocks[place.block.index()].alive {
                let poison = self.journal.poison(op, || {
                    format!(
                        "{} is read outside its lifetime",
                        self.values.memory.blocks[place.block.index()].label
                    )
                });
                bytes.fill(Byte::new(ByteContent::Poison(poison.birth().unwrap_or_default())));
            }
            // Poison that no instruction made is blamed on the load that first sees it.
            let mut birth = None;
            for byte in &mut bytes {
                if let ByteContent::Poison(unknown @ Birth(None)) = &mut byte.content {
                    let label = &self.values.memory.blocks[place.block.index()].label;
                    let why = || format!("the load reads poison from {label}");
                    *unknown = *birth.get_or_insert_with(|| {
                        self.journal.poison(op, why).birth().unwrap_or_default()
                    });
                }
            }
            if self.setting.side == Side::Source
                && self.values.memory.has_set_padding(op.ty, &bytes)
            {
                let taint = self.journal.approximate_as(op, Caveat::OddSize, "");
                bytes.iter_mut().for_each(|byte| byte.taint |= taint);
            }
            self.values.loaded(op, bytes)?
        };
        self.values.promised_result(op, slot)
    }

    pub(super) fn store(&mut self, op: Op<'p>, access: &lockstep_ir::Access) -> Flow<()> {
        let (pointer, ty) = (self.values.defined_pointer(op, 1)?, &op.operands[0].ty);
        let size = self.setting.size_of(op, ty)?;
        let place = match access.volatile {
            true => self.values.memory.volatile_access(
                op,
                pointer,
                size,
                access.align,
                Direction::Write,
            )?,
            false => Some(self.values.memory.access(
                op,
                pointer,
                size,
                access.align,
                Direction::Write,
            )?),
        };
        let (value, bytes) = self.values.operand_as_bytes(op, 0)?;
        if let Some(place) = place {
            self.values.memory.write(&place, &bytes);
        }
        self.journal.trace_step(op, || Action::Store(value.clone(), pointer));
        if access.volatile {
            let shown = vec![
                (ty.clone(), value),
                (op.operands[1].ty.clone(), scalar(Lane::pointer(pointer))),
            ];
            self.caller().volatile_event(op, CallKind::VolatileStore, shown)?;
        }
        Ok(())
    }

    pub(super) fn alloca(&mut self, op: Op<'p>, allocated: &Type, align: u64) -> Flow<Lane> {
        let count = self.values.defined_operand(op, 0, "the count of the alloca")?[0].number();
        let Some(size) = self.setting.layout.alloc_size(allocated) else {
            return op.unsupported(format!("the type {allocated:#}"));
        };
        if size == 0 || op.operands[0].as_u64() == Some(0) {
            self.journal.doubt(op, Caveat::EmptyLocal);
        }
        let id = self.values.memory.new_local(
            op,
            LocalName::Site(op.site),
            (count * Num::from(size)).saturating_u64(),
            align,
        )?;
        if op.starts_dead() {
            self.values.memory.blocks[id.index()].expire();
        }
        self.values.memory.contracts.innermost_mut().stack.push(id);
        Ok(self.values.memory.start_of(id))
    }
}

//! Loads and stores.

use lockstep_ir::{Access, Instruction, Intrinsic, Type};
use lockstep_term::{Sort, Term};

use super::Touch;
use super::blocks::{NULL, is_local};
use super::bytes::{Byte, undefs_of, varies_with};
use super::history::{Region, Write};
use crate::call::attributes::Constraints;
use crate::choice::{ChoiceKind, Leaf, Position, Step};
use crate::executor::Executor;
use crate::settings::Result;
use crate::value::{Lane, Value};

impl<'a> Executor<'_, 'a> {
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
        let held = if self.is_read_leniently() {
            self.load_through(touch, ty, 0)?
        } else {
            self.touch(touch);
            Value::default()
        };
        let value = self.volatile_event("load", ty, vec![pointer], ty)?;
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
            self.volatile_event("store", ty, [&[pointer], &value.lanes[..]].concat(), &Type::Void)?;
        }
        Ok(Value::default())
    }

    fn typed_touch(
        &self,
        instruction: &'a Instruction,
        ty: &Type,
        pointer: Lane,
        access: &Access,
    ) -> Result<Touch<'a>> {
        if access.ordering.is_some() && (access.volatile || !instruction.is_unordered_atomic()) {
            return Err(self.unsupported("an atomic access"));
        }
        let size = self.world.blocks.offset(self.pieces(ty)?.1 as u64);
        Ok(Touch {
            pointer,
            size,
            align: access.align,
            writes: false,
            condition: self.t.not(self.t.is_zero(size)),
            metadata: &instruction.metadata,
        })
    }

    pub fn read_region(&self, region: Region, size: usize) -> Result<Vec<Byte>> {
        let read = |byte| {
            self.meter.spend_on_term(self.t)?;
            Ok(self.view().read(self.state.memory.contents, region.spot(self.t, byte)))
        };
        (0..size as u64).map(read).collect()
    }

    /// `first_byte` is where the value starts within all that the instruction loads.
    fn load_through(&mut self, touch: Touch<'a>, ty: &Type, first_byte: usize) -> Result<Value> {
        let t = self.t;
        let (pieces, size) = self.pieces(ty)?;
        let region = self.touch(touch);
        let spoiled = self.spoil_last_load();
        let bytes = self.read_region(region, size)?;
        let (mut lanes, mut uninitialised) = (Vec::new(), Vec::new());
        for piece in &pieces {
            let own = piece.bytes().map(|at| {
                self.choose_uninitialised(&bytes[at], first_byte + at, &mut uninitialised)
            });
            let own: Vec<Byte> = own.collect();
            let (mut read, mistyped) = self.view().lanes_of(piece, &own);
            if read[0].origin.is_some()
                && own.iter().any(|byte| byte.provenance != own[0].provenance)
                && self
                    .is_read_as_in_practice("A pointer whose bytes differ in provenance has none.")
            {
                let is_whole =
                    t.and_all(own.iter().map(|byte| t.eq(byte.provenance, own[0].provenance)));
                let bare =
                    self.lane_without_provenance(read[0].bits, true).poison_if(t, read[0].poison);
                read[0] = Lane::select(t, is_whole, read[0], bare);
            }
            self.doubt(
                "a load of bits that were stored as a type of another size",
                t.and(touch.condition, mistyped),
            );
            if mistyped == Term::TRUE {
                self.assume("Bits that were stored as a type such as `i20` are poison when loaded as another type.");
            }
            lanes.extend(read.into_iter().map(|lane| lane.poison_if(t, spoiled)));
        }
        let mut value = self.look(
            &Value {
                lanes,
                undefs: undefs_of(&bytes),
                varies_with: if pieces.len() == 1 { varies_with(t, &bytes) } else { 0 },
            },
            Position::Memory,
            false,
        )?;
        value.undefs.extend(uninitialised);
        Ok(value)
    }

    /// The byte, with a choice in its place where it is uninitialised.
    fn choose_uninitialised(
        &mut self,
        byte: &Byte,
        index: usize,
        choices: &mut Vec<crate::choice::UseId>,
    ) -> Byte {
        let t = self.t;
        if byte.uninitialised == Term::FALSE {
            return byte.clone();
        }
        if self.is_read_leniently() {
            return Byte { poison: t.or(byte.poison, byte.uninitialised), ..byte.clone() };
        }
        let variable = t.var("uninitialised", Sort::BitVec(8));
        let leaf = Leaf { kind: ChoiceKind::Uninitialised, index: index as u32, input: None };
        let step = Step { site: self.site, position: Position::Memory, second_look: false };
        choices.push(self.run.choices.leaf(variable, leaf, Some(step)));
        let chosen = Byte {
            provenance: self.world.blocks.number(NULL),
            odd_size: byte.odd_size,
            ..Byte::integer(t, variable, Term::FALSE)
        };
        Byte::select(
            t,
            byte.uninitialised,
            &chosen,
            &Byte { uninitialised: Term::FALSE, ..byte.clone() },
        )
    }

    fn store_through(&mut self, touch: Touch<'a>, ty: &Type, value: &Value) -> Result<()> {
        let t = self.t;
        let bytes = self.bytes_of(ty, value)?;
        let region = self.touch(Touch { writes: true, ..touch });
        self.observe(value);
        if value.lanes.iter().any(|lane| lane.origin.is_some()) {
            let leaks = self.view().per_block(
                region.block,
                |_, local| t.bool(!local.is_contained || local.is_copied),
                |block| t.not(is_local(t, block)),
            );
            value.lanes.iter().for_each(|&lane| self.escape(lane, t.and(touch.condition, leaks)));
        }
        self.write(Write::Bytes(region, bytes), touch.condition);
        Ok(())
    }

    /// Notes that the undef choices of this use are there for others to see.
    pub fn observe(&mut self, value: &Value) {
        self.run.choices.pin(value);
        self.run
            .observed_undefs
            .extend(value.undefs.iter().map(|&id| self.run.choices.variable(id)));
    }

    /// `llvm.masked.load`, `store`, `gather` and `scatter`. `arguments` have not been used yet.
    pub fn masked_access(
        &mut self,
        intrinsic: Intrinsic,
        instruction: &'a Instruction,
        arguments: &[Value],
        align: u64,
    ) -> Result<Value> {
        let t = self.t;
        let loads = matches!(intrinsic, Intrinsic::MaskedLoad | Intrinsic::MaskedGather);
        let (pointer_at, mask_at, data_at) = if loads { (0, 1, 2) } else { (1, 2, 0) };
        let element = instruction.operands[data_at].ty.scalar();
        if !self.world.width(element).is_multiple_of(8) {
            return Err(self.unsupported("a masked access whose lanes share bytes"));
        }
        let size = self.pieces(element)?.1;
        let mut looks = Vec::new();
        for (argument, position) in arguments.iter().zip(0..) {
            looks.push(self.look(argument, Position::Operand(position), false)?);
        }
        let (pointers, mask, data) = (&looks[pointer_at], &looks[mask_at], &looks[data_at]);
        // The Language Reference does not say what an undef or poison mask or pointer does here.
        let unsettled =
            t.or(t.bool(!mask.undefs.is_empty()), crate::value::any_poison(t, &mask.lanes));
        self.risk("a mask that is undef or poison", None, unsettled);
        let mut result = Value::derived(Vec::new(), std::slice::from_ref(data));
        for (index, (&enabled, &passed)) in mask.lanes.iter().zip(&data.lanes).enumerate() {
            let (pointer, align) = match intrinsic {
                Intrinsic::MaskedGather | Intrinsic::MaskedScatter => {
                    (pointers.lanes[index], align)
                }
                _ => (self.advance_by(pointers.lanes[0], (index * size) as i128), 1),
            };
            let condition = t.bit(enabled.bits, 0);
            let touch = Touch {
                pointer,
                size: self.world.blocks.offset(size as u64),
                align,
                writes: false,
                condition,
                metadata: &instruction.metadata,
            };
            if loads {
                let loaded = self.load_through(touch, element, index * size)?;
                result.lanes.push(
                    Lane::select(t, condition, loaded.lanes[0], passed)
                        .poison_if(t, enabled.poison),
                );
                result.undefs.extend(loaded.undefs);
            } else {
                self.store_through(touch, element, &Value { lanes: vec![passed], ..data.clone() })?;
            }
        }
        Ok(if loads { result } else { Value::default() })
    }
}

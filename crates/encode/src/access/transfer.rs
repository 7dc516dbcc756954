//! Loads and stores.

use std::rc::Rc;

use lockstep_ir::{Access, Instruction, Intrinsic, Type};
use lockstep_model::Caveat;
use lockstep_term::Term;

use super::Accessor;
use super::checks::{Touch, TouchKind};
use crate::blocks::{self, NULL, STORED_WILDCARD, WILDCARD};
use crate::bytes::{Byte, Piece, pieces, renumber, undefs_of, varies_with};
use crate::choice::{ChoiceKind, Leaf, Position, Step};
use crate::memory::Holding;
use crate::memory::history::Write;
use crate::region::Region;
use crate::settings::Result;
use crate::value::{Lane, UseId, Value, any_poison, regroup};

impl<'a> Accessor<'_, 'a> {
    pub fn pieces(&self, ty: &Type) -> Result<(Vec<Piece>, usize)> {
        const MAX_ACCESS_BYTES: u64 = 1 << 16;
        let size = self.layout().store_size(ty).filter(|&size| size <= MAX_ACCESS_BYTES);
        let found = size.and_then(|size| Some((pieces(self.layout(), ty)?, size as usize)));
        found.ok_or_else(|| self.too_large(format!("an access of type `{ty}`")))
    }

    pub fn bytes_of(&mut self, ty: &Type, value: &Value) -> Result<Vec<Byte>> {
        let (t, big_endian) = (self.t, self.layout().big_endian);
        let (pieces, size) = self.pieces(ty)?;
        let mut bytes = vec![Byte::uninitialised(t); size];
        let undefs: Rc<[UseId]> = value.undefs.as_slice().into();
        let mut lanes = value.lanes.as_slice();
        for piece in pieces {
            let (own, rest) = lanes.split_at(piece.lanes as usize);
            lanes = rest;
            let lane = if let [lane] = own {
                *lane
            } else {
                regroup(t, own, piece.width(), big_endian)[0]
            };
            if own.iter().any(|part| part.poison != lane.poison) {
                self.note(Caveat::PackedPoison, Term::TRUE);
            }
            if !piece.width().is_multiple_of(8) {
                self.note(Caveat::SpareBits, Term::TRUE);
            }
            let count = piece.bytes().len() as u32;
            let mut byte = Byte::integer(t, t.zext(lane.bits, count * 8), lane.poison);
            (byte.odd_size, byte.undefs) = (piece.odd_size(t), undefs.clone());
            if value.lanes.len() == 1 {
                byte.varies_with = value.varies_with;
            }
            if let Some(origin) = lane.origin {
                (byte.provenance, byte.based_on) =
                    (renumber(t, origin.block, WILDCARD, STORED_WILDCARD), origin.based_on);
            }
            for (slot, at) in bytes[piece.bytes()].iter_mut().zip(0..) {
                *slot =
                    Byte { index: if big_endian { count - 1 - at } else { at }, ..byte.clone() };
            }
        }
        Ok(bytes)
    }

    pub fn typed_touch(
        &mut self,
        instruction: &'a Instruction,
        ty: &Type,
        pointer: Lane,
        access: &Access,
    ) -> Result<Touch<'a>> {
        if access.ordering.is_some() && (access.volatile || !instruction.is_unordered_atomic()) {
            return Err(self.unsupported("an atomic access"));
        }
        let size = self.world.blocks.offset(self.pieces(ty)?.1 as u64);

        let pointer = if access.volatile { self.by_address(pointer, size) } else { pointer };
        Ok(Touch {
            pointer,
            size,
            align: access.align,
            writes: false,
            condition: self.t.not(self.t.is_zero(size)),
            kind: if access.volatile { TouchKind::Volatile } else { TouchKind::Typed },
            metadata: &instruction.metadata,
        })
    }

    /// A volatile access outside its pointer's object reaches whatever lies at that address.
    fn by_address(&mut self, pointer: Lane, size: Term) -> Lane {
        let (t, block) = (self.t, pointer.place().block);
        let stays = t.or(blocks::is_local(t, block), self.is_dereferenceable(pointer, size));
        let address = self.world.blocks.pointer_without_base(blocks::WILDCARD, pointer.bits);
        let is_foreign = t.and_all([
            t.not(stays),
            t.not(blocks::is(t, block, blocks::WILDCARD)),
            // A fixed offset from null is one way to write a device's address.
            t.not(t.and(blocks::is(t, block, blocks::NULL), t.bool(t.is_const(pointer.bits)))),
            self.is_dereferenceable(address, self.world.blocks.offset(1)),
        ]);
        self.risk(Caveat::ForeignVolatile, &[pointer.bits, block], is_foreign);
        Lane::select(t, stays, pointer, address.poison_if(t, pointer.poison))
    }

    pub fn read_region(&self, region: Region, size: usize) -> Result<Vec<Byte>> {
        let read = |byte| {
            self.meter.spend_on_term(self.t)?;
            Ok(self.view().read(self.state.memory.contents, region.spot(self.t, byte)))
        };
        (0..size as u64).map(read).collect()
    }

    /// `first_byte` is where the value starts within all that the instruction loads.
    pub fn load_through(
        &mut self,
        touch: Touch<'a>,
        ty: &Type,
        first_byte: usize,
    ) -> Result<Value> {
        let (t, size) = (self.t, self.pieces(ty)?.1);
        let first_risk = self.ledger.risks.len();
        let region = self.touch(touch)?;
        let spoiled = self.accesses.all.last().and_then(|load| load.spoiled).unwrap_or(Term::FALSE);
        let is_dead = match self.has_markers(region.block) {
            Term::FALSE => Term::FALSE,
            has_markers => {
                t.and(has_markers, t.not(self.view().is_alive(&self.state.memory, region.block)))
            }
        };
        let bytes = self.read_region(region, size)?;
        self.tie_risks_to(first_risk, &bytes);
        self.keep_invariants(region, &bytes, touch.condition);
        let mut value = self.value_of(ty, &bytes, first_byte, touch.condition)?;
        value.lanes.iter_mut().for_each(|lane| *lane = lane.poison_if(t, t.or(spoiled, is_dead)));
        Ok(value)
    }

    /// What a load gives that finds these bytes, if `condition` holds.
    pub fn value_of(
        &mut self,
        ty: &Type,
        bytes: &[Byte],
        first_byte: usize,
        condition: Term,
    ) -> Result<Value> {
        let (t, pieces) = (self.t, self.pieces(ty)?.0);
        let (mut lanes, mut uninitialised) = (Vec::new(), Vec::new());
        for piece in &pieces {
            let own = piece.bytes().map(|at| {
                self.choose_uninitialised(&bytes[at], first_byte + at, &mut uninitialised)
            });
            let own: Vec<Byte> = own.collect();
            let (mut read, mistyped) = self.view().lanes_of(piece, &own);
            if read[0].origin.is_none() {
                self.expose_bytes(&bytes[piece.bytes()], condition);
            } else if own.iter().any(|byte| byte.provenance != own[0].provenance)
                && self.is_relaxed(Caveat::MixedProvenance)
            {
                let is_whole =
                    t.and_all(own.iter().map(|byte| t.eq(byte.provenance, own[0].provenance)));
                let bare =
                    self.lane_without_provenance(read[0].bits, true).poison_if(t, read[0].poison);
                read[0] = Lane::select(t, is_whole, read[0], bare);
            }
            if read[0].origin.is_some() {
                self.inspect_strays(&bytes[piece.bytes()], condition);
            }
            self.note(Caveat::OddSize, t.and(condition, mistyped));
            self.note(Caveat::OddSizePoison, t.and(condition, mistyped));
            lanes.extend(read);
        }
        let varies_with = if pieces.len() == 1 { varies_with(t, bytes) } else { 0 };
        let mut value = self.look(
            &Value { lanes, undefs: undefs_of(bytes), varies_with },
            Position::Memory,
            false,
        )?;
        value.undefs.extend(uninitialised);
        Ok(value)
    }

    fn reads_uninitialised_as_poison(&mut self) -> bool {
        let is_practice = self.world.settings.relaxed.contains(&Caveat::UninitialisedPoison);
        (is_practice && self.is_relaxed(Caveat::UninitialisedPoison))
            || self.is_relaxed(Caveat::Uninitialised)
    }

    /// The byte, with a choice in its place where it is uninitialised.
    fn choose_uninitialised(
        &mut self,
        byte: &Byte,
        index: usize,
        choices: &mut Vec<UseId>,
    ) -> Byte {
        let t = self.t;
        if byte.uninitialised == Term::FALSE {
            return byte.clone();
        }
        if self.reads_uninitialised_as_poison() {
            return Byte { poison: t.or(byte.poison, byte.uninitialised), ..byte.clone() };
        }
        let subject = t.and(self.here(), byte.uninitialised);
        let variable = self.choice_variable("uninitialised", index as u32, subject, 8);
        let leaf = Leaf { kind: ChoiceKind::Uninitialised, index: index as u32, input: None };
        let step = Step { site: self.site, position: Position::Memory, second_look: false };
        choices.push(self.choices.leaf(variable, leaf, Some(step)));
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

    /// A volatile write changes memory only where this holds.
    pub(super) fn is_writable(&self, pointer: Lane, region: Region) -> Term {
        let is_read_only = self.view().is_read_only(region.block);
        self.t.and(self.is_dereferenceable(pointer, region.size), self.t.not(is_read_only))
    }

    pub fn store_through(&mut self, touch: Touch<'a>, ty: &Type, value: &Value) -> Result<()> {
        let t = self.t;
        let bytes = self.bytes_of(ty, value)?;
        let first_risk = self.ledger.risks.len();
        let region = self.touch(Touch { writes: true, ..touch })?;
        self.tie_risks_to(first_risk, &bytes);

        let is_stored = match touch.kind {
            TouchKind::Volatile => self.is_writable(touch.pointer, region),
            _ => touch.condition,
        };
        self.keep_invariants(region, &bytes, is_stored);
        self.observe(value);
        let mut lanes = value.lanes.iter();
        for piece in self.pieces(ty)?.0 {
            let Some(&pointer) = lanes.nth(piece.lanes as usize - 1) else { break };
            if pointer.origin.is_some() {
                let spot = Some(region.spot(t, piece.offset as u64));
                self.hold(Holding { pointer, container: region.block, spot }, is_stored);
            }
        }
        self.write(Write::Bytes(region, bytes), is_stored);
        Ok(())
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
        self.note_about(
            Caveat::AttributeInPart,
            "what a masked access is marked with",
            t.bool(instruction.opcode.call().is_some_and(|it| {
                it.tail.is_some()
                    || it.attributes.function.memory != Default::default()
                    || instruction.flags.fast_math != Default::default()
            })),
        );
        let mut looks = Vec::new();
        for (argument, position) in arguments.iter().zip(0..) {
            looks.push(self.look(argument, Position::Operand(position), false)?);
        }
        let (pointers, mask, data) = (&looks[pointer_at], &looks[mask_at], &looks[data_at]);
        // The Language Reference does not say what an undef or poison mask or pointer does here.
        let unsettled = t.or(t.bool(!mask.undefs.is_empty()), any_poison(t, &mask.lanes));
        let places = pointers.lanes.iter().chain(if loads { &[] } else { &data.lanes[..] });
        let enabled =
            mask.lanes.iter().flat_map(|it| [it.poison, t.or(it.poison, t.bit(it.bits, 0))]);
        let subject: Vec<Term> =
            places.map(|it| it.bits).chain(enabled).chain([t.bv(64, size as u128)]).collect();
        self.risk(Caveat::UndefinedMask, &subject, unsettled);
        self.note_about(Caveat::AttributeInPart, Caveat::UndefinedMask.wording(), unsettled);
        let again =
            self.look(&arguments[pointer_at], Position::Operand(pointer_at as u32), true)?;
        self.note_about(
            Caveat::AttributeInPart,
            "an undef pointer in a masked access",
            t.bool(!again.undefs.is_empty()),
        );
        let mut result = Value::derived(Vec::new(), std::slice::from_ref(data));
        for (index, (&enabled, &passed)) in mask.lanes.iter().zip(&data.lanes).enumerate() {
            let (pointer, align) = match intrinsic {
                Intrinsic::MaskedGather | Intrinsic::MaskedScatter => {
                    (pointers.lanes[index], align)
                }
                _ => (self.advance_by(pointers.lanes[0], (index * size) as i128), 1),
            };
            let condition = t.bit(enabled.bits, 0);
            let at = index.min(again.lanes.len() - 1);
            self.undefined_if(
                t.and(condition, t.ne(pointers.lanes[at].bits, again.lanes[at].bits)),
            );
            self.forbid_by_call_attributes(instruction, (pointer_at, pointer), !loads, condition);
            self.forbid_stack_in_tail_call(instruction, pointer, condition);
            let touch = Touch {
                pointer,
                size: self.world.blocks.offset(size as u64),
                align,
                writes: false,
                condition,
                kind: TouchKind::Typed,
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

//! Constants and globals as values, and as the contents of memory.

use lockstep_ir::{Constant, Linkage, Operand, Symbol, Type};
use lockstep_model::{Amount, Caveat, Claim, Promise};
use lockstep_term::{Bv, Term};

use super::Evaluator;
use crate::bytes::Byte;
use crate::choice::{ChoiceKind, Leaf};
use crate::settings::Result;
use crate::value::{BASED_ON_BITS, Lane, Origin, Value};

/// Larger initialisers are left unknown, which loses precision but no soundness.
const MAX_INITIALISER_BYTES: u64 = 1 << 16;

impl Evaluator<'_, '_> {
    pub fn global_pointer(&mut self, name: &str) -> Result<Lane> {
        let (linkage, thread_local, space, attachments) = match self.module.symbol(name) {
            Some(Symbol::Global(id)) => {
                let it = self.module.global(id);
                (it.linkage, it.thread_local.is_some(), it.address_space, &it.attachments)
            }
            Some(Symbol::Function(id)) => {
                let it = self.module.function(id);
                (it.linkage, false, it.address_space, &it.attachments)
            }
            _ => return Err(self.unsupported("an alias")),
        };
        let number =
            self.world.globals.number(self.side, name).filter(|_| {
                linkage != Linkage::ExternWeak || self.module.find_global(name).is_some()
            });
        let Some(number) = number else {
            return Err(self.unsupported(format!("the address of `@{name}`, which may be null")));
        };
        if self
            .module
            .find_global(name)
            .map(|id| self.module.global(id))
            .is_some_and(|it| it.initializer.is_none() || it.is_interposable())
        {
            self.note(Caveat::DeclaredSize, Term::TRUE);
        }
        if attachments.iter().any(|it| &*it.name == "absolute_symbol") {
            return Err(self.unsupported("`!absolute_symbol` metadata"));
        }
        let is_new = (self.world.source.module.symbol(name).is_some()
            || self.module.find_global(name).is_some_and(|id| self.module.global(id).constant))
            && self.world.globals.is_new(number);
        if is_new {
            self.note(Caveat::NewConstant, Term::TRUE);
        }
        let is_elsewhere = self.t.bool(space != 0);
        self.note_about(Caveat::AttributeInPart, "a global in another address space", is_elsewhere);
        if self.side == lockstep_model::Side::Source && self.world.globals.is_merged(name) {
            self.note_about(Caveat::MergedConstant, name, Term::TRUE);
            self.note_about(Caveat::AttributeInPart, "the merging of constants", Term::TRUE);
        }
        if thread_local {
            self.note(Caveat::OneThread, Term::TRUE);
        }
        let blocks = &self.world.blocks;
        let origin = Origin {
            block: blocks.number(number),
            offset: blocks.offset(0),
            based_on: self.t.zero(BASED_ON_BITS),
        };

        let pointer = Lane::pointer(blocks.base(origin.block), Term::FALSE, origin);
        if linkage != Linkage::ExternWeak {
            return Ok(pointer);
        }
        let is_absent =
            self.t.bit(self.world.effects.uninterpreted("is_absent", &[origin.block], 1), 0);
        let null = blocks.pointer_without_base(crate::blocks::NULL, blocks.offset(0));
        self.note_about(Caveat::AttributeInPart, "`extern_weak`", is_absent);
        Ok(Lane::select(self.t, is_absent, null, pointer))
    }

    /// A `blockaddress`. The two sides' blocks correspond by name, and no two have one address.
    pub fn label(&self, function: &lockstep_ir::Function, block: &str) -> Lane {
        const NUMBER_BITS: u32 = 14;
        let (t, blocks) = (self.t, &self.world.blocks);
        let is_checked = std::ptr::eq(function, self.world.program(self.side).function());
        let owner = if is_checked { "" } else { &function.name };
        let number = t.bv(32, self.world.number_label(format!("{owner} {block}")) as u128);
        let rest = self.world.effects.uninterpreted("label", &[number], blocks.pointer_bits);
        // The number is in the middle, where it shows least.
        let low = blocks.pointer_bits.saturating_sub(NUMBER_BITS) / 2;
        let place = |bits| t.shl(t.zext(bits, blocks.pointer_bits), blocks.offset(low.into()));
        let rest = t.bv_and(rest, t.bv_not(place(t.ones(NUMBER_BITS))));
        blocks.pointer_without_base(crate::blocks::NULL, t.bv_or(rest, place(number)))
    }

    /// Encodes the initialisers of the constants that this side refers to.
    pub fn initialise_constants(&mut self) {
        let globals = &self.world.globals;
        for (name, number) in globals.named_by(self.side) {
            let global = self.module.find_global(name).map(|id| self.module.global(id));
            let Some(global) = global.filter(|global| global.constant && !global.is_interposable())
            else {
                continue;
            };
            let size =
                self.layout().alloc_size(&global.ty).filter(|&size| size <= MAX_INITIALISER_BYTES);

            if let (Some(initialiser), Some(size), None) =
                (&global.initializer, size, globals.contents(number))
            {
                let mut bytes = vec![Byte::uninitialised(self.t); size as usize];
                if !global.externally_initialized && self.lay_out(initialiser, &mut bytes).is_some()
                {
                    globals.set_contents(number, bytes);
                }
            }
            if global.initializer.is_some() && globals.contents(number).is_none() {
                self.note_about(Caveat::UnreadConstant, name, Term::TRUE);
            }
        }
    }

    /// Writes a constant at the start of `bytes`. `None` if it cannot be encoded.
    fn lay_out(&mut self, operand: &Operand, bytes: &mut [Byte]) -> Option<()> {
        let (t, size) = (self.t, self.layout().store_size(&operand.ty)? as usize);
        let bytes = bytes.get_mut(..size)?;
        match (operand.as_constant()?, &operand.ty) {
            (Constant::Undef, _) => {}
            (Constant::Zero, Type::Array { .. } | Type::Struct(_))
                if is_of_whole_bytes(&operand.ty) =>
            {
                bytes.fill(Byte::integer(t, t.zero(8), Term::FALSE))
            }
            (Constant::Poison, _) => bytes.fill(Byte::poison(t)),
            (Constant::Bytes(text), _) => {
                bytes.iter_mut().zip(text.iter()).for_each(|(byte, &bits)| {
                    *byte = Byte::integer(t, t.bv(8, bits.into()), Term::FALSE)
                });
            }
            (Constant::Aggregate(members), Type::Array { .. } | Type::Struct(_)) => {
                for (member, index) in members.iter().zip(0..) {
                    let offset = self.layout().member_offset(&operand.ty, index)? as usize;
                    self.lay_out(member, bytes.get_mut(offset..)?)?;
                }
            }
            _ => {
                let value =
                    self.definition(operand).ok().filter(|value| value.undefs.is_empty())?;
                bytes.clone_from_slice(&self.bytes_of(&operand.ty, &value).ok()?);
            }
        }
        Some(())
    }

    /// Recurses no deeper than constants may nest.
    pub(super) fn append_constant(&mut self, operand: &Operand, value: &mut Value) -> Result<()> {
        let (t, ty) = (self.t, &operand.ty);
        let Some(constant) = operand.as_constant() else {
            return Err(self.unsupported("a constant with a part that is not constant"));
        };
        let is_open =
            matches!(constant, Constant::Poison | Constant::Undef) && matches!(ty, Type::Ptr(_));
        if is_open && self.side == lockstep_model::Side::Source && self.world.has_pointer_promises {
            self.note(Caveat::BorrowedPointer, Term::TRUE);
        }
        match constant {
            Constant::Int(bits) => value
                .lanes
                .push(Lane::defined(t.constant(Bv::from_biguint(self.world.width(ty), bits)))),
            Constant::Float(bits) => {
                value.lanes.push(Lane::defined(t.bv(self.world.width(ty), *bits)))
            }
            Constant::Null | Constant::Zero => {
                value.lanes.extend(ty.lane_types().iter().map(|ty| self.zero_lane(ty)))
            }
            Constant::Poison => {
                value.lanes.extend(ty.lane_types().iter().map(|ty| self.poison_lane(ty)))
            }
            Constant::Undef => {
                for ty in ty.lane_types() {
                    let (here, width) = (self.here(), self.world.width(&ty));
                    let variable = self.choice_variable("undef", 0, here, width);
                    let leaf = Leaf {
                        kind: ChoiceKind::Undef,
                        index: value.lanes.len() as u32,
                        input: None,
                    };
                    value.undefs.push(self.choices.leaf(variable, leaf, None));
                    value
                        .lanes
                        .push(self.lane_without_provenance(variable, ty.address_space().is_some()));
                }
            }
            Constant::Aggregate(members) => {
                members.iter().try_for_each(|member| self.append_constant(member, value))?
            }
            Constant::Bytes(bytes) => {
                value.lanes.extend(bytes.iter().map(|&byte| Lane::defined(t.bv(8, byte.into()))))
            }
            Constant::Splat(element) => {
                (0..ty.lane_count()).try_for_each(|_| self.append_constant(element, value))?
            }
            Constant::Global(id) => {
                value.lanes.push(self.global_pointer(&self.module.global(*id).name)?)
            }
            Constant::Function(id) => {
                let function = self.module.function(*id);
                // That data lies around the address, and a function's block has no room for it.
                if function.prefix.is_some() || function.prologue.is_some() {
                    return Err(
                        self.unsupported("the address of a function with prefix or prologue data")
                    );
                }
                value.lanes.push(self.global_pointer(&function.name)?)
            }
            Constant::Expression(expression) => {
                let operands = expression
                    .operands
                    .iter()
                    .map(|operand| self.definition(operand))
                    .collect::<Result<Vec<_>>>()?;
                let result = self.compute(
                    &expression.opcode,
                    ty,
                    expression.flags,
                    &expression.operands,
                    &operands,
                )?;
                if let Some(range) = expression.in_range {
                    let amount = Amount::Ranges(vec![range]);
                    let subject: Vec<Term> = result.lanes.iter().map(|lane| lane.bits).collect();
                    self.doubt_source(Promise::InRange, Term::TRUE);
                    self.note_about(Caveat::KeptPromise, Promise::InRange, Term::TRUE);
                    self.may_break(
                        Claim { promise: Promise::InRange, amount },
                        &subject,
                        Term::TRUE,
                    );
                }
                value.lanes.extend(result.lanes);
                value.undefs.extend(result.undefs);
            }
            Constant::Alias(_) => return Err(self.unsupported("an alias")),
            Constant::BlockAddress { function, block } => {
                value.lanes.push(self.label(self.module.function(*function), block))
            }
            Constant::Wrapped { keyword, .. } => {
                return Err(self.unsupported(format!("`{keyword}`")));
            }
        }
        Ok(())
    }
}

fn is_of_whole_bytes(ty: &Type) -> bool {
    match ty {
        Type::Int(width) => width.is_multiple_of(8),
        Type::Array { element, .. } | Type::Vector { element, .. } => is_of_whole_bytes(element),
        Type::Struct(members) => members.fields.iter().all(is_of_whole_bytes),
        _ => true,
    }
}

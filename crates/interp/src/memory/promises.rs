//! What attributes and metadata promise about a value.

use lockstep_ir::{InstructionMetadata, IntRange, Type, ValueAttributes};

use crate::memory::Memory;
use crate::op::{Flow, Op};
use crate::show;
use crate::softfloat::Format;
use crate::value::{Lane, Taint, Value};

#[derive(Clone, Copy, Default)]
pub(crate) struct Promises<'p> {
    pub nonnull: bool,
    pub align: Option<u64>,
    pub in_every: &'p [IntRange],
    pub in_some: Option<&'p [IntRange]>,
    pub nofpclass: u16,
    pub noundef: bool,
    pub dereferenceable: u64,
    pub dereferenceable_or_null: u64,
    pub sret: Option<&'p Type>,
}

impl<'p> Promises<'p> {
    pub fn of(attributes: &'p ValueAttributes) -> Self {
        Promises {
            nonnull: attributes.nonnull,
            align: attributes.align.filter(|_| attributes.byval.is_none()),
            in_every: &attributes.ranges,
            in_some: None,
            nofpclass: attributes.nofpclass,
            noundef: attributes.noundef || attributes.byval.is_some(),
            dereferenceable: attributes.dereferenceable,
            dereferenceable_or_null: attributes.dereferenceable_or_null,
            sret: attributes.sret.as_ref(),
        }
    }

    fn of_metadata(metadata: &'p InstructionMetadata) -> Self {
        let &InstructionMetadata {
            nonnull,
            align,
            nofpclass,
            noundef,
            dereferenceable,
            dereferenceable_or_null,
            ..
        } = metadata;
        let in_some = metadata.range.as_deref();
        Promises {
            nonnull,
            align,
            in_some,
            nofpclass,
            noundef,
            dereferenceable,
            dereferenceable_or_null,
            ..Promises::default()
        }
    }

    pub fn of_result(op: Op<'p>) -> impl Iterator<Item = Self> {
        op.call()
            .map(|call| Promises::of(&call.attributes.result))
            .into_iter()
            .chain(op.metadata.map(Promises::of_metadata))
    }

    /// Whether breaking any of them is undefined behaviour, and not just poison.
    pub fn are_binding(self) -> bool {
        self.noundef
            || self.dereferenceable > 0
            || self.dereferenceable_or_null > 0
            || self.sret.is_some()
    }

    fn can_poison(self) -> bool {
        self.nonnull
            || self.align.is_some()
            || !self.in_every.is_empty()
            || self.in_some.is_some()
            || self.nofpclass != 0
    }

    /// How a lane that is not poison breaks them.
    fn broken_by(self, ty: &Type, lane: &Lane) -> Option<String> {
        if let Some(pointer) = lane.as_pointer() {
            let misaligned = self.align.filter(|align| !pointer.address.is_multiple_of(*align));
            return (self.nonnull && pointer.address == 0)
                .then(|| "is promised to be nonnull".to_owned())
                .or(misaligned.map(|align| format!("is promised to be aligned to {align}")));
        }
        if let Some(format) = ty.float_kind().and_then(Format::new) {
            return (format.class(lane.number().low_u128()) & self.nofpclass != 0)
                .then(|| "is of a class that nofpclass excludes".to_owned());
        }
        let bits = lane.number().magnitude();
        let inside = |range: &IntRange| range.contains(&bits);
        let allowed = self.in_every.iter().all(inside)
            && self.in_some.is_none_or(|ranges| ranges.iter().any(inside));
        (!allowed).then(|| "is outside the promised range".to_owned())
    }
}

impl<'p> Memory<'p> {
    /// Makes poison of each lane that breaks a promise.
    pub fn restrict(
        &mut self,
        op: Op<'p>,
        promises: Promises,
        ty: &Type,
        mut value: Value,
    ) -> Value {
        if !promises.can_poison() {
            return value;
        }
        for (lane, ty) in
            value.iter_mut().zip(ty.lane_types()).filter(|(lane, _)| !lane.is_poison())
        {
            let block = lane
                .as_pointer()
                .and_then(|pointer| pointer.block)
                .map(|id| &self.blocks[id.index()]);
            lane.taint |= Taint::CHOICE.when(
                block.is_some_and(|block| block.floats() && promises.align > Some(block.align)),
            );
            if let Some(id) = lane.as_pointer().and_then(|pointer| pointer.block) {
                let block = &mut self.blocks[id.index()];
                block.realigned |= block.heap && promises.align > Some(block.align);
            }
            if promises.nofpclass & 3 != 0 && promises.nofpclass & 3 != 3 {
                lane.taint = lane.taint.settle(Taint::NAN);
            }
            if let Some(how) = promises.broken_by(&ty, lane) {
                let why = || {
                    format!("{} {how}", show::value(&self.blocks, &ty, std::slice::from_ref(lane)))
                };
                *lane = self.journal.poison(op, why).tainted(lane.taint);
            }
        }
        value
    }

    pub fn restrict_result(&mut self, op: Op<'p>, value: Value) -> Value {
        Promises::of_result(op)
            .fold(value, |value, promises| self.restrict(op, promises, op.ty, value))
    }

    pub fn require_dereferenceable(
        &mut self,
        op: Op<'p>,
        promises: Promises,
        value: &[Lane],
    ) -> Flow<()> {
        let Some(pointer) = value.first().and_then(Lane::as_pointer) else { return Ok(()) };
        let unless_null = if pointer.address == 0 { 0 } else { promises.dereferenceable_or_null };
        let sret = promises.sret.and_then(|ty| self.setting.layout.store_size(ty)).unwrap_or(0);
        let length = promises.dereferenceable.max(unless_null).max(sret);
        let implied = promises.sret.filter(|_| promises.align.is_none());
        if implied
            .is_some_and(|ty| !pointer.address.is_multiple_of(self.setting.layout.abi_align(ty)))
        {
            return op.undefined("the sret pointer is not aligned for its type");
        }
        match self.locate(pointer, length) {
            Err(problem) if length > 0 => {
                let at = show::pointer(&self.blocks, pointer);
                op.undefined(format!(
                    "{at} is promised to be dereferenceable for {}, but {problem}",
                    show::bytes(length)
                ))
            }
            _ => Ok(()),
        }
    }
}

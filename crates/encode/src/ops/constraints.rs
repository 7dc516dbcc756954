//! What attributes and metadata say about a value.

use lockstep_ir::{DataLayout, InstructionMetadata, IntRange, Type, ValueAttributes};
use lockstep_term::{Bv, Term, Terms};

use super::Evaluator;
use super::float::{format_of, is_in_classes};
use crate::blocks::is_aligned;
use crate::choice::Position;
use crate::claims::must_be_defined;
use crate::settings::Result;
use crate::value::{Lane, Value};

#[derive(Default, PartialEq)]
pub struct Constraints<'c> {
    pub noundef: bool,
    pub nonnull: bool,
    pub align: Option<u64>,
    pub dereferenceable: u64,
    pub dereferenceable_or_null: u64,
    /// The value lies in some range of each list.
    pub ranges: Vec<&'c [IntRange]>,
    pub nofpclass: u16,
}

impl<'c> Constraints<'c> {
    pub fn of_attributes(attributes: &'c ValueAttributes, layout: &DataLayout) -> Self {
        let pointee = attributes
            .byval
            .as_ref()
            .and_then(|ty| layout.alloc_size(ty))
            .or_else(|| layout.store_size(attributes.sret.as_ref()?));
        Constraints {
            noundef: must_be_defined(attributes),
            nonnull: attributes.nonnull,
            align: attributes.align.or(attributes.implied_align(layout)),
            dereferenceable: attributes.dereferenceable.max(pointee.unwrap_or(0)),
            dereferenceable_or_null: attributes.dereferenceable_or_null,
            ranges: attributes.ranges.iter().map(std::slice::from_ref).collect(),
            nofpclass: attributes.nofpclass,
        }
    }

    pub fn of_metadata(metadata: &'c InstructionMetadata) -> Self {
        Constraints {
            noundef: metadata.noundef
                || metadata.dereferenceable > 0
                || metadata.dereferenceable_or_null > 0,
            nonnull: metadata.nonnull,
            align: metadata.align,
            dereferenceable: metadata.dereferenceable,
            dereferenceable_or_null: metadata.dereferenceable_or_null,
            ranges: metadata.range.iter().map(Vec::as_slice).collect(),
            nofpclass: metadata.nofpclass,
        }
    }

    fn make_poison(&self, t: &Terms, lane: Lane, ty: &Type) -> Term {
        match ty {
            Type::Ptr(_) => t.not(is_aligned(t, lane.bits, self.align.unwrap_or(1))),
            Type::Float(kind) if self.nofpclass != 0 => format_of(*kind)
                .map_or(Term::FALSE, |format| is_in_classes(t, format, lane, self.nofpclass)),
            Type::Int(width) => {
                let holds = |range: &IntRange| {
                    let [start, end] = [&range.start, &range.end]
                        .map(|bound| t.constant(Bv::from_biguint(*width, bound)));
                    t.ult(t.sub(lane.bits, start), t.sub(end, start))
                };
                t.not(
                    t.and_all(self.ranges.iter().map(|ranges| t.or_all(ranges.iter().map(holds)))),
                )
            }
            _ => Term::FALSE,
        }
    }
}

impl Evaluator<'_, '_> {
    /// Gives a value its attributes. If it must be defined, it is looked at from `position`.
    pub fn constrain(
        &mut self,
        mut value: Value,
        ty: &Type,
        constraints: &Constraints,
        position: Position,
    ) -> Result<Value> {
        let t = self.t;
        if *constraints == Constraints::default() {
            return Ok(value);
        }
        let has_no_format =
            |ty: &Type| ty.float_kind().is_some_and(|kind| format_of(kind).is_none());
        if constraints.nofpclass != 0 && ty.lane_types().iter().any(has_no_format) {
            return Err(self.unsupported(format!("`nofpclass` on `{ty}`")));
        }
        for (lane, ty) in value.lanes.iter_mut().zip(ty.lane_types()) {
            *lane = lane.poison_if(t, constraints.make_poison(t, *lane, &ty));
            if constraints.nonnull && ty.address_space().is_some() {
                *lane = lane.poison_if(t, t.is_zero(self.address_of(*lane, &ty).bits));
            }
        }
        if !constraints.noundef {
            return Ok(value);
        }
        let lanes = self.require_defined(&value, position, Term::TRUE)?;
        for &lane in lanes.iter().filter(|lane| lane.origin.is_some()) {
            self.require_dereferenceable(lane, constraints.dereferenceable, Term::TRUE);
            self.require_dereferenceable(
                lane,
                constraints.dereferenceable_or_null,
                t.not(t.is_zero(lane.bits)),
            );
        }
        Ok(Value::plain(
            lanes.into_iter().map(|lane| Lane { poison: Term::FALSE, ..lane }).collect(),
        ))
    }

    fn require_dereferenceable(&mut self, pointer: Lane, bytes: u64, condition: Term) {
        let (t, blocks) = (self.t, &self.world.blocks);
        if bytes > 0 {
            let holds =
                self.is_dereferenceable(pointer, blocks.offset(bytes.min(blocks.size_limit())));
            self.undefined_if(t.and(condition, t.not(holds)));
        }
    }
}

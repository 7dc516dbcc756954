//! What stays the same throughout one side's run.

use lockstep_ir::{Constrained, DataLayout, RoundingMode, Type};

use crate::num::Num;
use crate::op::{Flow, Op, direct_callee};
use crate::options::Options;
use crate::program::{Pair, Program};
use crate::value::{BlockId, Lane, Pointer};
use crate::witness::{Side, Witness};
use crate::world::World;

/// What stays the same throughout one side's run.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'p> {
    pub pair: &'p Pair<'p>,
    pub side: Side,
    pub program: &'p Program<'p>,
    pub layout: &'p DataLayout,
    pub world: &'p World,
    pub witness: &'p Witness,
    pub options: &'p Options,
}

impl<'p> Setting<'p> {
    pub fn new(
        pair: &'p Pair<'p>,
        side: Side,
        world: &'p World,
        witness: &'p Witness,
        options: &'p Options,
    ) -> Self {
        let program = pair.side(side);
        Setting {
            pair,
            side,
            program,
            layout: &program.module.data_layout,
            world,
            witness,
            options,
        }
    }

    /// The name of the function that a direct call names.
    pub fn callee_name(&self, op: Op<'p>) -> Option<&'p str> {
        Some(&self.program.module.function(direct_callee(op)?).name)
    }

    pub fn source_may_write_inaccessible(&self) -> bool {
        self.pair.source.function.attributes.function.memory.inaccessible.write
    }

    /// Zero or null, of a scalar type.
    pub fn zero(&self, op: Op, ty: &Type) -> Lane {
        match ty {
            Type::Ptr(space) => {
                let valid = *space != 0 || op.function.attributes.function.null_pointer_is_valid;
                Lane::pointer(Pointer::new(0, (!valid).then_some(BlockId::NULL)))
            }
            _ => Lane::bits(Num::ZERO),
        }
    }

    pub fn operation_name(&self, op: Op<'p>) -> &'p str {
        self.callee_name(op).unwrap_or(op.opcode.keyword())
    }

    /// The bits of each lane of a scalar or vector type.
    pub fn width(&self, ty: &Type) -> u32 {
        match ty.scalar() {
            Type::Int(width) => *width,
            other => self.layout.size_in_bits(other).unwrap_or(0) as u32,
        }
    }

    pub fn size_of(&self, op: Op, ty: &Type) -> Flow<u64> {
        self.layout.store_size(ty).map_or_else(|| op.unsupported(format!("the type {ty:#}")), Ok)
    }

    pub fn rounding_mode(&self, op: Op<'p>, constrained: Constrained) -> Flow<RoundingMode> {
        let mode = self.witness.rounding_mode();
        match constrained.rounding.is_none_or(|promised| promised == mode) {
            true => Ok(mode),
            false => op.undefined("another rounding mode is in force than the call promises"),
        }
    }
}

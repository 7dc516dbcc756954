//! Arithmetic on `x86_fp80`, where its operands and its result are ordinary numbers. That is enough for a counterexample.

use std::cmp::Ordering;

use lockstep_ir::{CastOp, FloatKind, Opcode, Type};

use super::Operations;
use crate::num::Num;
use crate::op::{Flow, Op};
use crate::softfloat::Format;
use crate::value::{Lane, Value};

fn is_x87(ty: &Type) -> bool {
    ty.float_kind() == Some(FloatKind::X86Fp80)
}

fn format_of(ty: &Type) -> Option<Format> {
    if is_x87(ty) { Some(Format::X87) } else { Format::new(ty.float_kind()?) }
}

impl<'p> Operations<'_, 'p> {
    /// `None` if the operation does not compute with that type.
    pub(super) fn x87(&mut self, op: Op<'p>, operands: &[Value]) -> Flow<Option<Value>> {
        let computes = match op.opcode {
            Opcode::Cast(kind) => *kind != CastOp::BitCast,
            opcode => matches!(opcode, Opcode::FloatBinary(_) | Opcode::FNeg | Opcode::FCmp(_)),
        };
        if !computes || !(is_x87(op.ty) || is_x87(&op.operands[0].ty)) {
            return Ok(None);
        }
        let mut is_known = *op.flags == lockstep_ir::Flags::default();
        let value = self.lanewise(operands, |_, _, numbers| {
            let result = compute(op, numbers);
            is_known &= result.is_some();
            Lane::bits(result.unwrap_or(Num::ZERO))
        });
        if is_known { Ok(Some(value)) } else { op.unsupported("this use of x86_fp80") }
    }
}

fn compute(op: Op, numbers: &[Num]) -> Option<Num> {
    let from = &op.operands[0].ty;
    let read = |at: usize| match (numbers[at].low_u128(), format_of(from)?) {
        (bits, Format::X87) => Format::from_x87(bits),
        (bits, format) => (!format.is_nan(bits)).then_some(bits),
    };
    let bits = match *op.opcode {
        Opcode::FNeg => return Some((numbers[0].low_u128() ^ 1 << 79).into()),
        Opcode::FCmp(predicate) => {
            let bit = match Format::X87.compare(read(0)?, read(1)?)? {
                Ordering::Equal => 1,
                Ordering::Greater => 2,
                Ordering::Less => 4,
            };
            return Some((predicate as u8 & bit != 0).into());
        }
        Opcode::Cast(kind @ (CastOp::FpToSi | CastOp::FpToUi)) => {
            let (integer, width) = (Format::X87.truncate(read(0)?), op.ty.int_width()?);
            return integer.fits(width, kind == CastOp::FpToSi).then(|| integer.wrap(width));
        }
        Opcode::Cast(kind @ (CastOp::SiToFp | CastOp::UiToFp)) => Format::X87
            .nearest_to_integer(&numbers[0].read(from.int_width()?, kind == CastOp::SiToFp)),
        Opcode::FloatBinary(kind) => Format::X87.exactly(kind, read(0)?, read(1)?)?,
        _ => format_of(from)?.convert(format_of(op.ty)?, read(0)?),
    };
    Some(if is_x87(op.ty) { Format::to_x87(bits) } else { bits }.into())
}

//! Arithmetic under a rounding mode other than the default.

use crate::{FloatOp, Function, Instruction, Intrinsic, Metadata, Value};

/// The modes in the order of C's `FLT_ROUNDS`, but for the default, which comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RoundingMode {
    #[default]
    Nearest,
    TowardZero,
    Upward,
    Downward,
}

impl RoundingMode {
    pub const ALL: [Self; 4] = [Self::Nearest, Self::TowardZero, Self::Upward, Self::Downward];
}

/// A call of a constrained intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constrained {
    pub op: FloatOp,
    /// The mode that it promises is in force. `None` for `round.dynamic`.
    pub rounding: Option<RoundingMode>,
    pub ignores_exceptions: bool,
}

impl Instruction {
    /// `None` also for a rounding mode that is not modelled.
    pub fn constrained(&self) -> Option<Constrained> {
        let op = match self.opcode.call()?.intrinsic? {
            Intrinsic::ConstrainedFAdd => FloatOp::FAdd,
            Intrinsic::ConstrainedFSub => FloatOp::FSub,
            Intrinsic::ConstrainedFMul => FloatOp::FMul,
            Intrinsic::ConstrainedFDiv => FloatOp::FDiv,
            _ => return None,
        };
        let word = |position: usize| match &self.operands[position].value {
            Value::Metadata(node) if let Metadata::String(word) = &**node => Some(&**word),
            _ => None,
        };
        let rounding = match word(2)? {
            b"round.dynamic" => None,
            b"round.tonearest" => Some(RoundingMode::Nearest),
            b"round.towardzero" => Some(RoundingMode::TowardZero),
            b"round.upward" => Some(RoundingMode::Upward),
            b"round.downward" => Some(RoundingMode::Downward),
            _ => return None,
        };
        Some(Constrained { op, rounding, ignores_exceptions: word(3)? == b"fpexcept.ignore" })
    }
}

impl Function {
    pub fn has_constrained_arithmetic(&self) -> bool {
        self.instructions.iter().any(|each| each.constrained().is_some())
    }

    /// Whether it depends on the floating-point environment and makes a call that may change that.
    pub fn may_change_float_environment(&self) -> bool {
        let mut calls = self.instructions.iter().filter_map(|each| each.opcode.call());
        (self.attributes.function.strictfp || self.has_constrained_arithmetic())
            && calls.any(|call| matches!(call.intrinsic, None | Some(Intrinsic::Other)))
    }
}

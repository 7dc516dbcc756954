//! Which calls are pure, and the family that computes each.

use lockstep_ir::{Intrinsic, LibraryFunction};
use lockstep_model::Caveat;

use crate::op::{Flow, Op};
use crate::ops::Operations;
use crate::program::CallFacts;
use crate::value::{Lane, Taint, Value, scalar};
use crate::witness::ChoiceKind;

#[derive(Clone, Copy)]
enum Family {
    Integer,
    Overflow,
    Float,
    IntegerReduction,
    FloatReduction,
    Identity,
    Other,
}

fn family(intrinsic: Intrinsic) -> Option<Family> {
    use Intrinsic::*;
    Some(match intrinsic {
        SAddWithOverflow | UAddWithOverflow | SSubWithOverflow | USubWithOverflow
        | SMulWithOverflow | UMulWithOverflow => Family::Overflow,
        SAddSat | UAddSat | SSubSat | USubSat | SShlSat | UShlSat | SMulFix | UMulFix
        | SMulFixSat | UMulFixSat | SMin | SMax | UMin | UMax | Abs | Ctpop | Ctlz | Cttz
        | Bswap | BitReverse | Fshl | Fshr | Clmul | SCmp | UCmp => Family::Integer,
        FAbs | CopySign | Sqrt | Fma | FMulAdd | MinNum | MaxNum | Minimum | Maximum
        | MinimumNum | MaximumNum | Floor | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven
        | LRound | LLRound | LRint | LLRint | Canonicalize | IsFpClass | FpToSiSat | FpToUiSat
        | Ldexp | Frexp | Powi | Pow | Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Sin | Cos
        | Tan | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh => Family::Float,
        ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor | ReduceSMin | ReduceSMax
        | ReduceUMin | ReduceUMax => Family::IntegerReduction,
        ReduceFAdd | ReduceFMul | ReduceFMin | ReduceFMax | ReduceFMinimum | ReduceFMaximum => {
            Family::FloatReduction
        }
        Expect
        | ExpectWithProbability
        | SsaCopy
        | ArithmeticFence
        | LaunderInvariantGroup
        | StripInvariantGroup
        | ThreadLocalAddress => Family::Identity,
        VectorReverse | PtrMask | ObjectSize | IsConstant => Family::Other,
        _ => return None,
    })
}

/// The intrinsic that a call is of, or that its library function equals.
fn intrinsic(call: &CallFacts) -> Option<Intrinsic> {
    if let Some(LibraryFunction::Math(intrinsic)) = call.library {
        Some(intrinsic)
    } else {
        call.intrinsic
    }
}

pub(crate) fn is_pure(call: &CallFacts) -> bool {
    use LibraryFunction::{Abs, Ffs, Fls, IsAscii, IsDigit, ToAscii};
    intrinsic(call).and_then(family).is_some()
        || call.constrained.is_some()
        || matches!(call.library, Some(Abs | Ffs | Fls | IsDigit | IsAscii | ToAscii))
}

impl<'p> Operations<'_, 'p> {
    pub(super) fn pure_call(&mut self, op: Op<'p>, mut operands: Vec<Value>) -> Flow<Value> {
        let Some(call) = op.call() else { return op.unsupported("a call in a constant") };
        if let Some(constrained) = call.constrained {
            return self.float_binary(op, constrained.op, operands);
        }
        let Some((intrinsic, family)) =
            intrinsic(call).and_then(|each| Some((each, family(each)?)))
        else {
            return Ok(self.integer_library(op, call.library, &operands));
        };
        Ok(match (family, intrinsic) {
            (Family::Integer, _) => self.integer_intrinsic(op, intrinsic, &operands),
            (Family::Overflow, _) => self.with_overflow(op, intrinsic, &operands),
            (Family::IntegerReduction, _) => self.reduce_integers(op, intrinsic, &operands[0]),
            (Family::FloatReduction, _) => self.reduce_floats(op, intrinsic, operands)?,
            (Family::Float, _) => {
                let result = self.float_intrinsic(op, intrinsic, operands)?;
                let may_set_errno =
                    call.library.is_some() && call.attributes.function.memory.any().write;
                if may_set_errno
                    && matches!(intrinsic, Intrinsic::Sqrt | Intrinsic::Fma)
                    && Taint::of(&result).has(Taint::NAN)
                {
                    self.journal.doubt_about(
                        op,
                        Caveat::LibraryCall,
                        self.setting.operation_name(op),
                    );
                }
                result
            }
            (Family::Identity, _) => self.apply_fast_math(op, operands.swap_remove(0)),
            (_, Intrinsic::VectorReverse) => {
                self.apply_fast_math(op, operands.swap_remove(0).into_iter().rev().collect())
            }
            (_, Intrinsic::PtrMask) => self.mask_pointer(op, &operands),
            (_, Intrinsic::ObjectSize) => scalar(self.object_size(op, &operands)),
            _ if op.operands[0].is_manifest() => scalar(Lane::bits(1u128)),
            _ => scalar(
                Lane::bits(self.journal.choose(op, ChoiceKind::Result, 0, 1))
                    .tainted(Taint::CHOICE),
            ),
        })
    }
}

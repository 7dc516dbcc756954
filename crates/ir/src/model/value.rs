//! Operands and constants.

use std::sync::Arc;

use num_bigint::BigUint;

use crate::{AliasId, Flags, FunctionId, GlobalId, InstructionId, Metadata, Opcode, Type};

/// A typed use of a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operand {
    pub ty: Type,
    pub value: Value,
}

/// What an operand refers to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// The parameter at this position.
    Argument(u32),
    Instruction(InstructionId),
    Constant(Constant),
    /// Only as a callee.
    InlineAsm(Arc<InlineAsm>),
    /// Only as an argument of an intrinsic.
    Metadata(Arc<Metadata>),
}

/// A constant of its operand's type. Nested operands are constants too, at most 256 deep.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Constant {
    /// Of a scalar integer type, in two's complement, below 2^width.
    Int(BigUint),
    /// Of a scalar float type: its bit pattern.
    Float(u128),
    /// Of a scalar pointer type.
    Null,
    Undef,
    Poison,
    /// `zeroinitializer` of a vector, aggregate or target type, or the token `none`. Scalars use `Int`, `Float` and `Null`.
    Zero,
    /// One operand for each member of a struct, array or fixed vector.
    Aggregate(Arc<[Operand]>),
    /// `c"..."`, an array of `i8`.
    Bytes(Arc<[u8]>),
    /// A vector with this scalar in every lane.
    Splat(Arc<Operand>),
    Global(GlobalId),
    Function(FunctionId),
    Alias(AliasId),
    Expression(Arc<Expression>),
    /// The address of the block with this name.
    BlockAddress {
        function: FunctionId,
        block: Arc<str>,
    },
    /// `dso_local_equivalent`, `no_cfi` or `ptrauth`, around a global.
    Wrapped {
        keyword: &'static str,
        operands: Arc<[Operand]>,
    },
}

/// A constant expression, with the operands and rules of the instruction with that opcode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expression {
    pub opcode: Opcode,
    pub ty: Type,
    pub flags: Flags,
    pub operands: Vec<Operand>,
    /// The bounds of a `getelementptr inrange(start, end)`.
    pub in_range: Option<(i64, i64)>,
}

/// An inline assembly callee.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlineAsm {
    /// Such as `sideeffect` and `unwind`.
    pub options: Vec<String>,
    pub text: Vec<u8>,
    pub constraints: Vec<u8>,
}

impl Operand {
    /// A constant operand.
    pub fn constant(ty: Type, constant: Constant) -> Operand {
        Operand { ty, value: Value::Constant(constant) }
    }

    /// The constant, if it is one.
    pub fn as_constant(&self) -> Option<&Constant> {
        if let Value::Constant(constant) = &self.value { Some(constant) } else { None }
    }

    /// The operands that a constant is made of.
    pub fn parts(&self) -> &[Operand] {
        match self.as_constant() {
            Some(Constant::Aggregate(parts) | Constant::Wrapped { operands: parts, .. }) => parts,
            Some(Constant::Splat(lane)) => std::slice::from_ref(lane),
            Some(Constant::Expression(expression)) => &expression.operands,
            _ => &[],
        }
    }

    /// The bits of a scalar integer constant or of a vector that repeats one.
    pub fn as_int(&self) -> Option<&BigUint> {
        static ZERO: BigUint = BigUint::ZERO;
        self.ty.int_width()?;
        match self.as_constant()? {
            Constant::Int(bits) => Some(bits),
            Constant::Zero => Some(&ZERO),
            Constant::Splat(lane) => lane.as_int(),
            Constant::Aggregate(lanes) if lanes.iter().all(|lane| *lane == lanes[0]) => {
                lanes.first()?.as_int()
            }
            _ => None,
        }
    }

    /// `as_int`, zero-extended, if it fits.
    pub fn as_u64(&self) -> Option<u64> {
        self.as_int()?.try_into().ok()
    }

    /// Whether it is a constant for which `llvm.is.constant` must answer true.
    pub fn is_manifest(&self) -> bool {
        match self.as_constant() {
            Some(Constant::Aggregate(_) | Constant::Splat(_)) => {
                self.parts().iter().all(Operand::is_manifest)
            }
            other => matches!(
                other,
                Some(
                    Constant::Int(_)
                        | Constant::Float(_)
                        | Constant::Null
                        | Constant::Zero
                        | Constant::Bytes(_)
                )
            ),
        }
    }
}

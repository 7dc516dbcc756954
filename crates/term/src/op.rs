//! Sorts and operators.

use smallvec::SmallVec;

use crate::{FloatFormat, FloatOp, Function, Term};

/// The type of a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Bool,
    /// At least one bit wide.
    BitVec(u32),
    Int,
    Array {
        index: Scalar,
        element: Scalar,
    },
}

/// A sort that can index an array or be stored in one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    Bool,
    BitVec(u32),
    Int,
}

impl From<Scalar> for Sort {
    fn from(scalar: Scalar) -> Sort {
        match scalar {
            Scalar::Bool => Sort::Bool,
            Scalar::BitVec(width) => Sort::BitVec(width),
            Scalar::Int => Sort::Int,
        }
    }
}

impl Sort {
    /// `None` for an array.
    pub fn scalar(self) -> Option<Scalar> {
        match self {
            Sort::Bool => Some(Scalar::Bool),
            Sort::BitVec(width) => Some(Scalar::BitVec(width)),
            Sort::Int => Some(Scalar::Int),
            Sort::Array { .. } => None,
        }
    }

    /// The number of bits in a value, one for a Boolean. `None` for integers and arrays.
    pub fn bits(self) -> Option<u32> {
        match self {
            Sort::Bool => Some(1),
            Sort::BitVec(width) => Some(width),
            Sort::Int | Sort::Array { .. } => None,
        }
    }
}

/// The operators that are stored. The other builders are spelt with these. Meanings are SMT-LIB's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A literal of any scalar sort, by its index in the arena: see [`crate::Terms::as_value`].
    Const(u32),
    /// A variable, by its index in the arena: see [`crate::Terms::var_name`].
    Var(u32),
    Apply(Function),
    Not,
    /// Two or more operands.
    And,
    Ite,
    Eq,
    BvNot,
    BvAnd,
    BvOr,
    BvXor,
    Add,
    Sub,
    Mul,
    UDiv,
    URem,
    SDiv,
    SRem,
    Shl,
    LShr,
    AShr,
    /// Two or more operands, the most significant first.
    Concat,
    Extract {
        high: u32,
        low: u32,
    },
    /// Sign extension to this width.
    SignExtend(u32),
    Ult,
    Slt,
    Popcount,
    Clz,
    Ctz,
    UAddOverflow,
    SAddOverflow,
    SSubOverflow,
    UMulOverflow,
    SMulOverflow,
    Float(FloatOp, FloatFormat),
    IntAdd,
    IntSub,
    IntMul,
    IntDiv,
    IntMod,
    IntLe,
    /// The unsigned value.
    BvToInt,
    IntToBv(u32),
    Select,
    Store,
    /// The array with this index sort that holds the operand everywhere.
    ConstArray(Scalar),
}

impl Op {
    /// Whether the order of the operands makes no difference.
    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, And | Eq | BvAnd | BvOr | BvXor | Add | Mul | IntAdd | IntMul)
            || matches!(self, UAddOverflow | SAddOverflow | UMulOverflow | SMulOverflow)
            || matches!(self, Float(FloatOp::Add | FloatOp::Mul, _))
    }

    /// The sort of the result, or `None` if the operands do not fit. Leaves and applications are not judged here.
    pub(crate) fn result_sort(self, operands: &[Sort]) -> Option<Sort> {
        use Op::*;
        use Sort::{Array, BitVec, Bool, Int};
        Some(match (self, operands) {
            (Not, [Bool]) => Bool,
            (And, _) if operands.iter().all(|&sort| sort == Bool) => Bool,
            (Ite, &[Bool, a, b]) if a == b => a,
            (Eq, [a, b]) if a == b => Bool,
            (BvNot | Popcount | Clz | Ctz, &[BitVec(width)]) => BitVec(width),
            (
                BvAnd | BvOr | BvXor | Add | Sub | Mul | UDiv | URem | SDiv | SRem | Shl | LShr
                | AShr,
                &[BitVec(a), BitVec(b)],
            ) if a == b => BitVec(a),
            (
                Ult | Slt | UAddOverflow | SAddOverflow | SSubOverflow | UMulOverflow
                | SMulOverflow,
                [BitVec(a), BitVec(b)],
            ) if a == b => Bool,
            (Concat, [_, ..]) => {
                let width =
                    |sort: &Sort| if let BitVec(width) = sort { Some(*width) } else { None };
                BitVec(operands.iter().map(width).sum::<Option<u32>>()?)
            }
            (Extract { high, low }, &[BitVec(width)]) if low <= high && high < width => {
                BitVec(high - low + 1)
            }
            (SignExtend(to), &[BitVec(from)]) if from <= to => BitVec(to),
            (Float(op, format), _) => op.result_sort(format, operands)?,
            (IntAdd | IntSub | IntMul | IntDiv | IntMod, [Int, Int]) | (BvToInt, [BitVec(_)]) => {
                Int
            }
            (IntLe, [Int, Int]) => Bool,
            (IntToBv(width), [Int]) => BitVec(width),
            (Select, &[Array { index, element }, at]) if at == index.into() => element.into(),
            (Store, &[Array { index, element }, at, value])
                if at == index.into() && value == element.into() =>
            {
                operands[0]
            }
            (ConstArray(index), [element]) => Array { index, element: element.scalar()? },
            _ => return None,
        })
    }
}

/// The operands of a term.
pub type Args = SmallVec<[Term; 4]>;

/// An operator with its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub args: Args,
}

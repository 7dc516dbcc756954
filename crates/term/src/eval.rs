//! Values, and the meaning of each operator on them.

use std::collections::BTreeMap;

use num_bigint::BigInt;
use num_traits::{Euclid, Zero};
use smallvec::SmallVec;

use crate::{Bv, Op, Scalar, Sort, float_eval};

/// A value of any sort.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    Bool(bool),
    Bv(Bv),
    Int(BigInt),
    Array(Box<ArrayValue>),
}

/// An array that holds `default` at every index without an entry.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ArrayValue {
    pub index: Scalar,
    pub default: Value,
    pub entries: BTreeMap<Value, Value>,
}

impl ArrayValue {
    pub fn get(&self, index: &Value) -> &Value {
        self.entries.get(index).unwrap_or(&self.default)
    }

    fn holds_same(&self, other: &ArrayValue) -> bool {
        let indices = || {
            self.entries
                .keys()
                .chain(other.entries.keys().filter(|at| !self.entries.contains_key(at)))
        };
        let all_listed = Sort::from(self.index)
            .bits()
            .is_some_and(|bits| bits < 32 && indices().count() == 1 << bits);
        (all_listed || self.default == other.default)
            && indices().all(|at| self.get(at) == other.get(at))
    }
}

impl Value {
    /// False, zero, or an array of them.
    pub fn zero(sort: Sort) -> Value {
        match sort {
            Sort::Bool => Value::Bool(false),
            Sort::BitVec(width) => Value::Bv(Bv::zero(width)),
            Sort::Int => Value::Int(BigInt::zero()),
            Sort::Array { index, element } => Value::filled(index, Value::zero(element.into())),
        }
    }

    fn filled(index: Scalar, default: Value) -> Value {
        Value::Array(Box::new(ArrayValue { index, default, entries: BTreeMap::new() }))
    }

    pub fn sort(&self) -> Sort {
        match self {
            Value::Bool(_) => Sort::Bool,
            Value::Bv(value) => Sort::BitVec(value.width()),
            Value::Int(_) => Sort::Int,
            Value::Array(array) => Sort::Array {
                index: array.index,
                element: array.default.sort().scalar().expect("arrays do not nest"),
            },
        }
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Value::Bool(true))
    }

    /// The bit-vector, which this value must be.
    pub fn bv(&self) -> &Bv {
        match self {
            Value::Bv(value) => value,
            other => panic!("{other:?} is not a bit-vector"),
        }
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Value {
        Value::Bool(value)
    }
}

impl From<Bv> for Value {
    fn from(value: Bv) -> Value {
        Value::Bv(value)
    }
}

impl Op {
    /// Applies the operator to values of the right sorts. Leaves and uninterpreted functions need a model instead.
    pub fn eval(self, args: &[&Value]) -> Value {
        match (self, args) {
            (Op::Not, [a]) => (!a.is_true()).into(),
            (Op::And, _) => args.iter().all(|arg| arg.is_true()).into(),
            (Op::Ite, &[condition, a, b]) => if condition.is_true() { a } else { b }.clone(),
            (Op::Eq, [Value::Array(a), Value::Array(b)]) => a.holds_same(b).into(),
            (Op::Eq, [a, b]) => (a == b).into(),
            (Op::Concat, [first, rest @ ..]) => {
                rest.iter().fold(first.bv().clone(), |high, low| high.concat(low.bv())).into()
            }
            (Op::Float(op, format), _) => float_eval::eval(
                op,
                format,
                &args.iter().map(|arg| arg.bv()).collect::<SmallVec<[_; 3]>>(),
            )
            .into(),
            (Op::ConstArray(index), &[element]) => Value::filled(index, element.clone()),
            (Op::Select, [Value::Array(array), index]) => array.get(index).clone(),
            (Op::Store, &[Value::Array(array), index, element]) => {
                let mut array = array.clone();
                array.entries.insert(index.clone(), element.clone());
                Value::Array(array)
            }
            (Op::BvToInt, [a]) => Value::Int(a.bv().to_biguint().into()),
            (Op::IntToBv(width), [Value::Int(a)]) => Bv::from_bigint(width, a).into(),
            (Op::IntLe, [a, b]) => (a <= b).into(),
            (_, [Value::Int(a), Value::Int(b)]) => Value::Int(self.on_integers(a, b)),
            (_, [Value::Bv(a)]) => self.on_one(a).into(),
            (_, [Value::Bv(a), Value::Bv(b)]) => self.on_two(a, b),
            _ => panic!("{self:?} does not apply to {args:?}"),
        }
    }

    fn on_integers(self, a: &BigInt, b: &BigInt) -> BigInt {
        match self {
            Op::IntAdd => a + b,
            Op::IntSub => a - b,
            Op::IntMul => a * b,
            Op::IntDiv if b.is_zero() => BigInt::zero(),
            Op::IntMod if b.is_zero() => a.clone(),
            Op::IntDiv => a.div_euclid(b),
            Op::IntMod => a.rem_euclid(b),
            _ => panic!("{self:?} does not apply to integers"),
        }
    }

    fn on_one(self, a: &Bv) -> Bv {
        match self {
            Op::BvNot => a.not(),
            Op::Extract { high, low } => a.extract(high, low),
            Op::SignExtend(width) => a.sext(width),
            Op::Popcount => Bv::new(a.width(), a.count_ones().into()),
            Op::Clz => Bv::new(a.width(), a.leading_zeros().into()),
            Op::Ctz => Bv::new(a.width(), a.trailing_zeros().into()),
            _ => panic!("{self:?} does not apply to one bit-vector"),
        }
    }

    fn on_two(self, a: &Bv, b: &Bv) -> Value {
        let overflows = |extend: fn(&Bv, u32) -> Bv, apply: fn(&Bv, &Bv) -> Bv| {
            let wide = 2 * a.width();
            Value::Bool(apply(&extend(a, wide), &extend(b, wide)) != extend(&apply(a, b), wide))
        };
        match self {
            Op::BvAnd => a.and(b).into(),
            Op::BvOr => a.or(b).into(),
            Op::BvXor => a.xor(b).into(),
            Op::Add => a.add(b).into(),
            Op::Sub => a.sub(b).into(),
            Op::Mul => a.mul(b).into(),
            Op::UDiv => a.udiv(b).into(),
            Op::URem => a.urem(b).into(),
            Op::SDiv => a.sdiv(b).into(),
            Op::SRem => a.srem(b).into(),
            Op::Shl => a.shl_by(b.shift_amount()).into(),
            Op::LShr => a.lshr_by(b.shift_amount()).into(),
            Op::AShr => a.ashr_by(b.shift_amount()).into(),
            Op::Ult => a.ult(b).into(),
            Op::Slt => a.slt(b).into(),
            Op::UAddOverflow => overflows(Bv::zext, Bv::add),
            Op::SAddOverflow => overflows(Bv::sext, Bv::add),
            Op::SSubOverflow => overflows(Bv::sext, Bv::sub),
            Op::UMulOverflow => overflows(Bv::zext, Bv::mul),
            Op::SMulOverflow => overflows(Bv::sext, Bv::mul),
            _ => panic!("{self:?} does not apply to two bit-vectors"),
        }
    }
}

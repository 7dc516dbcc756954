//! The operations from which definitions are written. Those on small constants are folded, so that a constant mask becomes a shuffle.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Shl, Sub};

use num_bigint::BigInt;

use super::builder::V;
use crate::{BinaryOp, CastOp, Constant, Flags, FloatOp, IntPredicate, Opcode, Operand, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    Signed,
    Unsigned,
}

use Sign::{Signed, Unsigned};

impl Sign {
    pub fn pick<T>(self, signed: T, unsigned: T) -> T {
        if self == Signed { signed } else { unsigned }
    }

    /// The least and the greatest number of this width.
    pub fn bounds(self, width: u32) -> (BigInt, BigInt) {
        let half = power(width - 1);
        self.pick((-&half, &half - 1), (0.into(), &half * 2 - 1))
    }
}

pub(super) fn power(exponent: u32) -> BigInt {
    BigInt::from(1) << exponent
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident,)*) => {$(
        impl $name for V<'_, '_> {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                self.binary(BinaryOp::$op, other)
            }
        }
    )*};
}

operators! { Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl Shl, }

impl<'b, 'a> V<'b, 'a> {
    pub fn ty(self) -> Type {
        self.operand().ty
    }

    /// 1 for a scalar.
    pub fn count(self) -> u32 {
        if let Type::Vector { len, .. } = self.ty() { len } else { 1 }
    }

    /// The bits of a lane, and never 0.
    pub fn width(self) -> u32 {
        self.builder
            .layout
            .size_in_bits(self.ty().scalar())
            .map_or(1, |bits| bits.clamp(1, 1 << 23) as u32)
    }

    pub fn as_u64(self) -> Option<u64> {
        self.operand().as_u64()
    }

    /// The lanes of a constant that has only numbers of up to 64 bits, and poison.
    fn known_lanes(self) -> Option<Vec<Option<u64>>> {
        let operand = self.operand();
        operand.ty.int_width().filter(|width| *width <= 64)?;
        let lane = |lane: &Operand| match lane.as_constant()? {
            Constant::Poison => Some(None),
            _ => lane.as_u64().map(Some),
        };
        match operand.as_constant()? {
            Constant::Aggregate(lanes) => lanes.iter().map(lane).collect(),
            _ => Some(vec![lane(&operand)?; self.count() as usize]),
        }
    }

    fn folded(self, other: Self, operation: fn(u64, u64) -> u64) -> Option<Self> {
        let (left, right) =
            (self.known_lanes()?, other.known_lanes().filter(|_| self.ty() == other.ty())?);
        let lane = |index: u32| Some(operation(left[index as usize]?, right[index as usize]?));
        Some(self.builder.lanes(&self.ty(), lane))
    }

    /// This number in each lane of its type.
    pub fn like(self, value: impl Into<BigInt>) -> Self {
        self.builder.int(&self.ty(), value)
    }

    /// A constant of its type, lane by lane.
    pub fn like_each<N: Into<BigInt>>(self, lane: impl Fn(u32) -> N) -> Self {
        self.builder.lanes(&self.ty(), |index| Some(lane(index)))
    }

    pub fn binary(self, op: BinaryOp, other: Self) -> Self {
        let folded = match op {
            BinaryOp::Add => self.folded(other, u64::wrapping_add),
            BinaryOp::Sub => self.folded(other, u64::wrapping_sub),
            BinaryOp::And => self.folded(other, u64::bitand),
            BinaryOp::LShr if other.as_u64().is_some_and(|amount| amount < self.width().into()) => {
                self.folded(other, |value, amount| value >> amount)
            }
            _ => None,
        };
        folded.unwrap_or_else(|| {
            self.builder.emit(Opcode::Binary(op), Flags::default(), &[self, other], None)
        })
    }

    pub fn float(self, op: FloatOp, other: Self) -> Self {
        self.builder.emit(Opcode::FloatBinary(op), Flags::default(), &[self, other], None)
    }

    pub fn shift_right(self, sign: Sign, amount: Self) -> Self {
        self.binary(sign.pick(BinaryOp::AShr, BinaryOp::LShr), amount)
    }

    pub fn shift_right_by(self, sign: Sign, amount: u32) -> Self {
        self.shift_right(sign, self.like(amount))
    }

    pub fn masked(self, mask: impl Into<BigInt>) -> Self {
        self & self.like(mask)
    }

    pub fn plus(self, value: impl Into<BigInt>) -> Self {
        self + self.like(value)
    }

    pub fn not(self) -> Self {
        self ^ self.like(-1)
    }

    pub fn compare(self, predicate: IntPredicate, other: Self) -> Self {
        self.builder.emit(Opcode::ICmp(predicate), Flags::default(), &[self, other], None)
    }

    pub fn is(self, predicate: IntPredicate, value: impl Into<BigInt>) -> Self {
        self.compare(predicate, self.like(value))
    }

    /// The top bit of each lane, be it an integer or a float.
    pub fn top_bits(self) -> Self {
        self.as_integers(self.width()).is(IntPredicate::Slt, 0)
    }

    pub fn select(self, if_true: Self, if_false: Self) -> Self {
        self.builder.emit(Opcode::Select, Flags::default(), &[self, if_true, if_false], None)
    }

    pub fn freeze(self) -> Self {
        self.builder.emit(Opcode::Freeze, Flags::default(), &[self], None)
    }

    /// Behaviour is undefined unless every lane is true.
    pub fn assume(self) {
        let all = if self.ty().is_vector() { self.reduce("and") } else { self };
        self.builder.call("assume", &Type::Void, &[all]);
    }

    /// An intrinsic whose result has the type of this, its first operand.
    pub fn apply(self, name: &str, others: &[Self]) -> Self {
        self.builder.call(name, &self.ty(), &[&[self], others].concat())
    }

    pub fn reduce(self, operation: &str) -> Self {
        self.builder.call(&format!("vector.reduce.{operation}"), self.ty().scalar(), &[self])
    }

    /// With the least number its own absolute value.
    pub fn abs(self) -> Self {
        self.apply("abs", &[self.builder.int(&Type::BOOL, 0)])
    }

    /// As an unsigned number.
    pub fn at_most(self, bound: impl Into<BigInt>) -> Self {
        let bound = self.like(bound);
        self.folded(bound, u64::min).unwrap_or_else(|| self.apply("umin", &[bound]))
    }

    /// As a signed number.
    pub fn clamp(self, (least, greatest): (BigInt, BigInt)) -> Self {
        self.apply("smax", &[self.like(least)]).apply("smin", &[self.like(greatest)])
    }

    /// A signed number, as the nearest one of a narrower type.
    pub fn saturate(self, sign: Sign, width: u32) -> Self {
        self.clamp(sign.bounds(width)).resize(sign, width)
    }

    pub fn cast(self, op: CastOp, ty: Type) -> Self {
        if self.ty() == ty {
            self
        } else {
            self.builder.emit(Opcode::Cast(op), Flags::default(), &[self], Some(ty))
        }
    }

    /// Each lane extended or truncated.
    pub fn resize(self, sign: Sign, width: u32) -> Self {
        let ty = self.ty().with_scalar(Type::Int(width.max(1)));
        match self.known_lanes().filter(|_| sign == Unsigned) {
            Some(lanes) => self.builder.lanes(&ty, |index| lanes[index as usize]),
            None if width < self.width() => self.cast(CastOp::Trunc, ty),
            None => self.cast(sign.pick(CastOp::SExt, CastOp::ZExt), ty),
        }
    }

    pub fn doubled(self, sign: Sign) -> Self {
        self.resize(sign, 2 * self.width())
    }

    pub fn bitcast(self, ty: Type) -> Self {
        self.cast(CastOp::BitCast, ty)
    }

    fn total_bits(self) -> u32 {
        self.count().saturating_mul(self.width())
    }

    /// All its bits as one integer.
    pub fn joined(self) -> Self {
        self.bitcast(Type::Int(self.total_bits()))
    }

    /// All its bits as lanes of this width.
    pub fn as_integers(self, width: u32) -> Self {
        match self.total_bits() / width {
            _ if width == self.width() => self.bitcast(self.ty().with_scalar(Type::Int(width))),
            count => self.bitcast(Type::vector(count.max(1), Type::Int(width))),
        }
    }

    /// `count` lanes, each chosen from this and then `other`. `None` is poison.
    pub fn shuffle(self, other: Self, count: u32, source: impl Fn(u32) -> Option<u32>) -> Self {
        if count == 0 {
            return self.builder.refuse();
        }
        let mask: Vec<Option<u32>> = (0..count).map(source).collect();
        if let (Some(first), Some(second), true) =
            (self.known_lanes(), other.known_lanes(), self.ty() == other.ty())
        {
            let (both, ty) =
                ([first, second].concat(), Type::vector(count, self.ty().scalar().clone()));
            return self.builder.lanes(&ty, |index| *both.get(mask[index as usize]? as usize)?);
        }
        self.builder.emit(Opcode::ShuffleVector { mask }, Flags::default(), &[self, other], None)
    }

    pub fn pick(self, count: u32, source: impl Fn(u32) -> u32) -> Self {
        self.shuffle(self.builder.poison(&self.ty()), count, |lane| Some(source(lane)))
    }

    /// With poison in the further lanes.
    pub fn lengthened(self, count: u32) -> Self {
        let own = self.count();
        if count == own {
            self
        } else {
            self.shuffle(self.builder.poison(&self.ty()), count, |lane| {
                (lane < own).then_some(lane)
            })
        }
    }

    pub fn concat(self, other: Self) -> Self {
        let (first, second) = (self.count(), other.count());
        let longer = first.max(second);
        let source = |lane| Some(if lane < first { lane } else { lane - first + longer });
        self.lengthened(longer).shuffle(other.lengthened(longer), first + second, source)
    }

    pub fn splat(self, count: u32) -> Self {
        if !matches!(self.ty(), Type::Int(_) | Type::Float(_) | Type::Ptr(_)) {
            return self.builder.refuse();
        }
        match self.known_lanes() {
            Some(lanes) => self.builder.lanes(&Type::vector(count, self.ty()), |_| lanes[0]),
            None => self
                .builder
                .poison(&Type::vector(1, self.ty()))
                .with_lane(self.index(0), self)
                .pick(count, |_| 0),
        }
    }

    fn index(self, lane: u32) -> Self {
        self.builder.int(&Type::Int(32), lane)
    }

    pub fn lane(self, lane: u32) -> Self {
        self.lane_at(self.index(lane))
    }

    fn lane_at(self, index: Self) -> Self {
        self.builder.emit(Opcode::ExtractElement, Flags::default(), &[self, index], None)
    }

    pub fn with_lane(self, index: Self, value: Self) -> Self {
        self.builder.emit(Opcode::InsertElement, Flags::default(), &[self, value, index], None)
    }

    /// The lane of this that each lane of `indices` names, or poison if there is none.
    pub fn permute(self, indices: Self) -> Self {
        let poison =
            self.builder.poison(&Type::vector(indices.count(), self.ty().scalar().clone()));
        match indices.known_lanes() {
            Some(lanes) => {
                let source =
                    |lane: u32| lanes[lane as usize].filter(|index| *index < self.count().into());
                self.shuffle(self.builder.poison(&self.ty()), indices.count(), |lane| {
                    Some(source(lane)? as u32)
                })
            }
            None => (0..indices.count()).fold(poison, |result, lane| {
                result.with_lane(self.index(lane), self.lane_at(indices.lane(lane)))
            }),
        }
    }

    /// Each `size` neighbouring lanes combined into one.
    pub fn fold_groups(self, size: u32, combine: impl Fn(Self, Self) -> Self) -> Self {
        let member = |offset| self.pick(self.count() / size, |group| group * size + offset);
        (1..size).map(member).fold(member(0), combine)
    }

    /// A struct of these members, of which this is the first.
    pub fn with_members(self, others: &[Self]) -> Self {
        let members = [&[self], others].concat();
        let ty = Type::structure(members.iter().map(|member| member.ty()).collect());
        members.into_iter().zip(0..).fold(self.builder.poison(&ty), |aggregate, (member, field)| {
            self.builder.emit(
                Opcode::InsertValue { path: vec![field] },
                Flags::default(),
                &[aggregate, member],
                None,
            )
        })
    }

    /// The pointers that lie this many elements further.
    pub fn offset(self, element: &Type, indices: Self) -> Self {
        let opcode = Opcode::GetElementPtr { source: element.clone() };
        self.builder.emit(opcode, Flags::default(), &[self, indices], None)
    }
}

//! Builders for Booleans, bit-vectors, integers and arrays.

use num_bigint::BigInt;

use crate::{Args, Bv, Function, Op, Scalar, Term, Terms, Value};

/// Declares builders that pass their operands to one operator.
macro_rules! builders {
    ($($(#[$doc:meta])* $name:ident($($arg:ident),+) = $op:ident;)*) => {
        $($(#[$doc])* pub fn $name(&self, $($arg: Term),+) -> Term {
            self.make(Op::$op, &[$($arg),+])
        })*
    };
}

/// Booleans, and what applies to every sort.
impl Terms {
    builders! {
        not(a) = Not;
        and(a, b) = And;
        eq(a, b) = Eq;
        ite(condition, then, otherwise) = Ite;
    }

    pub fn bool(&self, value: bool) -> Term {
        if value { Term::TRUE } else { Term::FALSE }
    }

    pub fn or(&self, a: Term, b: Term) -> Term {
        self.not(self.and(self.not(a), self.not(b)))
    }

    pub fn xor(&self, a: Term, b: Term) -> Term {
        self.ne(a, b)
    }

    pub fn implies(&self, a: Term, b: Term) -> Term {
        self.not(self.and(a, self.not(b)))
    }

    pub fn ne(&self, a: Term, b: Term) -> Term {
        self.not(self.eq(a, b))
    }

    pub fn and_all(&self, terms: impl IntoIterator<Item = Term>) -> Term {
        let terms: Args = terms.into_iter().collect();
        if let [only] = terms[..] { only } else { self.make(Op::And, &terms) }
    }

    pub fn or_all(&self, terms: impl IntoIterator<Item = Term>) -> Term {
        self.not(self.and_all(terms.into_iter().map(|term| self.not(term))))
    }

    pub fn apply(&self, function: Function, args: &[Term]) -> Term {
        self.make(Op::Apply(function), args)
    }
}

/// Bit-vectors, with SMT-LIB's meaning for division by zero and for long shifts.
impl Terms {
    builders! {
        bv_not(a) = BvNot;
        bv_and(a, b) = BvAnd;
        bv_or(a, b) = BvOr;
        bv_xor(a, b) = BvXor;
        add(a, b) = Add;
        sub(a, b) = Sub;
        mul(a, b) = Mul;
        udiv(a, b) = UDiv;
        urem(a, b) = URem;
        sdiv(a, b) = SDiv;
        srem(a, b) = SRem;
        shl(a, amount) = Shl;
        lshr(a, amount) = LShr;
        ashr(a, amount) = AShr;
        concat(high, low) = Concat;
        ult(a, b) = Ult;
        slt(a, b) = Slt;
        /// The number of set bits, at the operand's width.
        popcount(a) = Popcount;
        /// The number of leading zeros, which for zero is the width.
        clz(a) = Clz;
        /// The number of trailing zeros, which for zero is the width.
        ctz(a) = Ctz;
        uadd_overflow(a, b) = UAddOverflow;
        sadd_overflow(a, b) = SAddOverflow;
        usub_overflow(a, b) = Ult;
        ssub_overflow(a, b) = SSubOverflow;
        umul_overflow(a, b) = UMulOverflow;
        smul_overflow(a, b) = SMulOverflow;
    }

    pub fn constant(&self, value: Bv) -> Term {
        self.value(&Value::Bv(value))
    }

    /// A literal, truncated to the width.
    pub fn bv(&self, width: u32, value: u128) -> Term {
        self.constant(Bv::new(width, value))
    }

    pub fn bv_signed(&self, width: u32, value: i128) -> Term {
        self.constant(Bv::from_i128(width, value))
    }

    pub fn zero(&self, width: u32) -> Term {
        self.bv(width, 0)
    }

    pub fn ones(&self, width: u32) -> Term {
        self.constant(Bv::ones(width))
    }

    pub fn neg(&self, a: Term) -> Term {
        self.sub(self.zero(self.width(a)), a)
    }

    /// The remainder that has the sign of the divisor.
    pub fn smod(&self, a: Term, b: Term) -> Term {
        let remainder = self.srem(a, b);
        let as_is = self.or(self.is_zero(remainder), self.eq(self.sign_bit(a), self.sign_bit(b)));
        self.ite(as_is, remainder, self.add(remainder, b))
    }

    pub fn ule(&self, a: Term, b: Term) -> Term {
        self.not(self.ult(b, a))
    }

    pub fn ugt(&self, a: Term, b: Term) -> Term {
        self.ult(b, a)
    }

    pub fn uge(&self, a: Term, b: Term) -> Term {
        self.ule(b, a)
    }

    pub fn sle(&self, a: Term, b: Term) -> Term {
        self.not(self.slt(b, a))
    }

    pub fn sgt(&self, a: Term, b: Term) -> Term {
        self.slt(b, a)
    }

    pub fn sge(&self, a: Term, b: Term) -> Term {
        self.sle(b, a)
    }

    pub fn is_zero(&self, a: Term) -> Term {
        self.eq(a, self.zero(self.width(a)))
    }

    /// Joins one or more parts, the most significant first.
    pub fn concat_all(&self, parts: impl IntoIterator<Item = Term>) -> Term {
        let parts: Args = parts.into_iter().collect();
        if let [only] = parts[..] { only } else { self.make(Op::Concat, &parts) }
    }

    /// Bits `low` to `high`, both included.
    pub fn extract(&self, a: Term, high: u32, low: u32) -> Term {
        self.make(Op::Extract { high, low }, &[a])
    }

    /// The lowest `width` bits.
    pub fn trunc(&self, a: Term, width: u32) -> Term {
        self.extract(a, width - 1, 0)
    }

    /// Extends with zeros, or truncates, to a total of `width` bits.
    pub fn zext(&self, a: Term, width: u32) -> Term {
        let from = self.width(a);
        if width <= from { self.trunc(a, width) } else { self.concat(self.zero(width - from), a) }
    }

    /// Extends with the sign, or truncates, to a total of `width` bits.
    pub fn sext(&self, a: Term, width: u32) -> Term {
        if width <= self.width(a) {
            self.trunc(a, width)
        } else {
            self.make(Op::SignExtend(width), &[a])
        }
    }

    /// Whether bit `index` is set.
    pub fn bit(&self, a: Term, index: u32) -> Term {
        self.eq(self.extract(a, index, index), self.bv(1, 1))
    }

    /// Whether the highest bit is set.
    pub fn sign_bit(&self, a: Term) -> Term {
        self.bit(a, self.width(a) - 1)
    }

    /// A Boolean as one bit.
    pub fn bool_to_bv(&self, condition: Term) -> Term {
        self.ite(condition, self.bv(1, 1), self.bv(1, 0))
    }
}

/// Integers and arrays.
impl Terms {
    builders! {
        int_add(a, b) = IntAdd;
        int_sub(a, b) = IntSub;
        int_mul(a, b) = IntMul;
        /// Euclidean division, and 0 when the divisor is 0.
        int_div(a, b) = IntDiv;
        /// The remainder of Euclidean division, and the dividend when the divisor is 0.
        int_mod(a, b) = IntMod;
        int_le(a, b) = IntLe;
        /// The unsigned value of a bit-vector.
        bv_to_int(a) = BvToInt;
        select(array, index) = Select;
        store(array, index, element) = Store;
    }

    pub fn int(&self, value: impl Into<BigInt>) -> Term {
        self.value(&Value::Int(value.into()))
    }

    pub fn int_lt(&self, a: Term, b: Term) -> Term {
        self.not(self.int_le(b, a))
    }

    /// The integer modulo two to the `width`.
    pub fn int_to_bv(&self, a: Term, width: u32) -> Term {
        self.make(Op::IntToBv(width), &[a])
    }

    pub fn const_array(&self, index: Scalar, element: Term) -> Term {
        self.make(Op::ConstArray(index), &[element])
    }
}

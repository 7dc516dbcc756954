//! Arithmetic on finite, non-zero magnitudes.

use lockstep_term::{FloatFormat, Function, Sort, Term, Terms};

use super::number::{Floats, Number};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CoreOp {
    /// The larger magnitude, the smaller, and whether to subtract, in which case they differ.
    Add,
    Mul,
    Div,
    /// The dividend is at least the divisor.
    Rem,
    Sqrt,
    /// Two magnitudes, the sign of their product, and the addend with its sign. The result has a sign too.
    Fma,
}

/// On operands outside its domain a core means whatever its circuit gives, and nothing depends on that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Core {
    pub op: CoreOp,
    pub format: FloatFormat,
}

/// The uninterpreted function that stands for each core in use.
#[derive(Default)]
pub struct Cores(Vec<(Core, Function)>);

impl Cores {
    pub(super) fn apply(&mut self, t: &Terms, core: Core, args: &[Term]) -> Term {
        let known = self.0.iter().find(|entry| entry.0 == core).map(|entry| entry.1);
        let function = known.unwrap_or_else(|| {
            let parameters: Vec<Sort> = args.iter().map(|&arg| t.sort(arg)).collect();
            let result = Sort::BitVec(core.format.width() - u32::from(core.op != CoreOp::Fma));
            let function = t.function("float_core", &parameters, result);
            self.0.push((core, function));
            function
        });
        t.apply(function, args)
    }

    pub fn get(&self, function: Function) -> Option<Core> {
        self.0.iter().find(|entry| entry.1 == function).map(|entry| entry.0)
    }
}

impl Core {
    /// Whether the first two operands can be swapped.
    pub fn commutes(self) -> bool {
        matches!(self.op, CoreOp::Mul | CoreOp::Fma)
    }

    /// The same result from the floating-point operators, which fold when the operands are literals.
    pub fn reference(self, t: &Terms, args: &[Term]) -> Term {
        let format = self.format;
        let signed = |sign: Term, position: usize| t.concat(t.bool_to_bv(sign), args[position]);
        let positive = |position| signed(Term::FALSE, position);
        Floats { t, format }.magnitude(match self.op {
            CoreOp::Add => t.fadd(format, positive(0), signed(args[2], 1)),
            CoreOp::Mul => t.fmul(format, positive(0), positive(1)),
            CoreOp::Div => t.fdiv(format, positive(0), positive(1)),
            CoreOp::Rem => t.frem(format, positive(0), positive(1)),
            CoreOp::Sqrt => t.fsqrt(format, positive(0)),
            CoreOp::Fma => return t.fma(format, signed(args[2], 0), positive(1), args[3]),
        })
    }

    /// Whether the operands are such that the result is used.
    pub fn domain(self, t: &Terms, args: &[Term]) -> Term {
        let f = Floats { t, format: self.format };
        let regular = args.iter().filter(|&&arg| t.sort(arg) != Sort::Bool).map(|&arg| {
            t.and(t.not(t.is_zero(f.magnitude(arg))), t.ult(f.magnitude(arg), f.infinity()))
        });
        let ordered = match self.op {
            CoreOp::Add => t.ite(args[2], t.ult(args[1], args[0]), t.ule(args[1], args[0])),
            CoreOp::Rem => t.ule(args[1], args[0]),
            _ => Term::TRUE,
        };
        t.and_all(regular.chain([ordered]))
    }

    /// Cheap facts about the result, which hold in the domain.
    pub fn facts(self, t: &Terms, args: &[Term], result: Term) -> Term {
        let f = Floats { t, format: self.format };
        let (a, one) = (args[0], f.one());
        // The result compares with `base` as `low` does with `high`, but for rounding to equality.
        let follows = |low: Term, high: Term, base: Term| {
            t.and(
                t.implies(t.ule(low, high), t.ule(result, base)),
                t.implies(t.ule(high, low), t.ule(base, result)),
            )
        };
        let particular = match self.op {
            CoreOp::Add => {
                t.and(t.not(t.is_zero(result)), t.ite(args[2], t.ule(result, a), t.ule(a, result)))
            }
            CoreOp::Mul => t.and(follows(a, one, args[1]), follows(args[1], one, a)),
            CoreOp::Div => t.and(follows(one, args[1], a), follows(a, args[1], one)),
            CoreOp::Rem => {
                t.and(t.ult(result, args[1]), t.implies(t.eq(a, args[1]), t.is_zero(result)))
            }
            CoreOp::Sqrt => t.and(follows(one, a, a), follows(a, one, one)),
            CoreOp::Fma => {
                t.implies(t.eq(args[2], t.sign_bit(args[3])), t.eq(args[2], t.sign_bit(result)))
            }
        };
        t.and(t.ule(f.magnitude(result), f.infinity()), particular)
    }

    /// The result from bit-vector operators alone.
    pub fn circuit(self, t: &Terms, args: &[Term]) -> Term {
        let f = Floats { t, format: self.format };
        let normal = |position: usize| f.unpack_normal(args[position]);
        t.verbatim(|| match self.op {
            CoreOp::Add => f.round(f.sum(f.unpack(args[0]), f.unpack(args[1]), args[2])),
            CoreOp::Mul => f.round(f.product(normal(0), normal(1))),
            CoreOp::Div => f.round(f.quotient(normal(0), normal(1))),
            CoreOp::Rem => f.remainder(normal(0), normal(1)),
            CoreOp::Sqrt => f.round(f.root(normal(0))),
            CoreOp::Fma => f.fused(f.product(normal(0), normal(1)), args[2], args[3]),
        })
    }
}

impl Floats<'_> {
    fn sum(self, large: Number, small: Number, subtracts: Term) -> Number {
        let t = self.t;
        // One bit for the carry, and three so that the folded last bit never reaches the rounding position.
        let [top, bottom] =
            [large, small].map(|number| t.concat_all([t.zero(1), number.significand, t.zero(3)]));
        let aligned = self.shift_sticky(bottom, t.sub(large.exponent, small.exponent));
        let significand = t.add(top, t.ite(subtracts, t.neg(aligned), aligned));
        self.normalise(
            Number { exponent: self.offset(large.exponent, 1), significand },
            t.width(significand),
        )
    }

    fn product(self, a: Number, b: Number) -> Number {
        let (t, width) = (self.t, 2 * self.precision());
        let significand = t.mul(t.zext(a.significand, width), t.zext(b.significand, width));
        self.normalise(
            Number { exponent: self.offset(t.add(a.exponent, b.exponent), 1), significand },
            2,
        )
    }

    fn quotient(self, a: Number, b: Number) -> Number {
        let (t, precision) = (self.t, self.precision());
        let (dividend, divisor) = (
            t.concat(a.significand, t.zero(precision + 1)),
            t.zext(b.significand, 2 * precision + 1),
        );
        let inexact = t.not(t.is_zero(t.urem(dividend, divisor)));
        let significand =
            t.concat(t.trunc(t.udiv(dividend, divisor), precision + 2), t.bool_to_bv(inexact));
        self.normalise(Number { exponent: t.sub(a.exponent, b.exponent), significand }, 2)
    }

    /// Multiplies the dividend's significand by two to the difference of the exponents, modulo the divisor's.
    fn remainder(self, a: Number, b: Number) -> Term {
        let (t, precision) = (self.t, self.precision());
        let wide = |term: Term| t.zext(term, 2 * precision + 1);
        let reduce = |term: Term| t.trunc(t.urem(term, wide(b.significand)), precision);
        let distance = t.sub(a.exponent, b.exponent);
        let power =
            (0..=self.format.exponent_bits()).rev().fold(t.bv(precision, 1), |power, bit| {
                let square = t.mul(wide(power), wide(power));
                reduce(t.ite(t.bit(distance, bit), t.add(square, square), square))
            });
        let significand = reduce(t.mul(wide(a.significand), wide(power)));
        let rounded =
            self.round(self.normalise(Number { exponent: b.exponent, significand }, precision));
        t.ite(t.is_zero(significand), self.zero(), rounded)
    }

    /// Finds the root digit by digit.
    fn root(self, a: Number) -> Number {
        let (t, digits) = (self.t, self.precision() + 1);
        let radicand = t.ite(
            t.bit(a.exponent, 0),
            t.concat(a.significand, t.zero(1)),
            t.concat(t.zero(1), a.significand),
        );
        let radicand = self.resize(radicand, 2 * digits);
        let (mut root, mut rest) = (t.zero(1), t.zero(1));
        for pair in (0..digits).rev() {
            let current = t.concat(rest, t.extract(radicand, 2 * pair + 1, 2 * pair));
            let trial = t.concat(root, t.bv(2, 1));
            let fits = t.ule(trial, current);
            root = t.concat(root, t.bool_to_bv(fits));
            rest = t.trunc(t.ite(fits, t.sub(current, trial), current), t.width(root));
        }
        let significand = t.concat(t.trunc(root, digits), t.bool_to_bv(t.not(t.is_zero(rest))));
        Number { exponent: t.ashr(a.exponent, t.bv(self.exponent_width(), 1)), significand }
    }

    fn fused(self, product: Number, product_sign: Term, addend: Term) -> Term {
        let t = self.t;
        let (other, other_sign) = (self.unpack_normal(self.magnitude(addend)), t.sign_bit(addend));
        let other = Number {
            significand: self.resize(other.significand, t.width(product.significand)),
            ..other
        };
        let [first, second] =
            [product, other].map(|number| t.concat(number.exponent, number.significand));
        let (swap, subtracts) = (t.slt(first, second), t.xor(product_sign, other_sign));
        let pick = |a: Number, b: Number| Number {
            exponent: t.ite(swap, b.exponent, a.exponent),
            significand: t.ite(swap, b.significand, a.significand),
        };
        let magnitude = self.round(self.sum(pick(product, other), pick(other, product), subtracts));
        let result = t.concat(t.bool_to_bv(t.ite(swap, other_sign, product_sign)), magnitude);
        t.ite(t.and(subtracts, t.eq(first, second)), t.zero(self.format.width()), result)
    }
}

//! Signs, zeros, infinities and NaNs: the part of each operator around its core.

use lockstep_term::{FloatFormat, FloatOp, Term, Terms};

use super::core::{Core, CoreOp, Cores};
use super::number::Floats;

/// The operator in terms of bit-vector operators and cores.
pub fn lower(
    terms: &Terms,
    cores: &mut Cores,
    op: FloatOp,
    format: FloatFormat,
    args: &[Term],
) -> Term {
    let floats = Floats { t: terms, format };
    let core = &mut |op: CoreOp, args: &[Term]| cores.apply(terms, Core { op, format }, args);
    match op {
        FloatOp::Add => floats.add(core, args[0], args[1]),
        FloatOp::Mul => floats.mul(core, args[0], args[1]),
        FloatOp::Div => floats.div(core, args[0], args[1]),
        FloatOp::Rem => floats.rem(core, args[0], args[1]),
        FloatOp::Fma => floats.fma(core, args[0], args[1], args[2]),
        FloatOp::Sqrt => floats.sqrt(core, args[0]),
        FloatOp::Round(mode) => terms.verbatim(|| floats.round_to_integral(mode, args[0])),
        FloatOp::Convert(to) if to == format => {
            terms.ite(terms.float_is_nan(format, args[0]), terms.constant(format.nan()), args[0])
        }
        FloatOp::Convert(to) => terms.verbatim(|| floats.convert(to, args[0])),
        FloatOp::FromInt { signed } => terms.verbatim(|| floats.of_int(signed, args[0])),
        FloatOp::ToInt { signed, width } => {
            terms.verbatim(|| floats.to_int(signed, width, args[0]))
        }
        FloatOp::Scale => terms.verbatim(|| floats.scale(args[0], args[1])),
    }
}

type ApplyCore<'a> = &'a mut dyn FnMut(CoreOp, &[Term]) -> Term;

impl Floats<'_> {
    fn add(self, core: ApplyCore, a: Term, b: Term) -> Term {
        let (t, a, b) = (self.t, self.classify(a), self.classify(b));
        let (subtracts, swap) = (t.xor(a.sign, b.sign), t.ult(a.magnitude, b.magnitude));
        let (large, small) =
            (t.ite(swap, b.magnitude, a.magnitude), t.ite(swap, a.magnitude, b.magnitude));
        let cancels = t.and(subtracts, t.eq(a.magnitude, b.magnitude));
        let nan = t.or_all([a.nan, b.nan, t.and_all([a.inf, b.inf, subtracts])]);
        let sign = t.and(t.not(cancels), t.ite(swap, b.sign, a.sign));
        let cases = [(cancels, self.zero()), (t.or_all([a.inf, b.inf, a.zero, b.zero]), large)];
        self.pack(nan, sign, &cases, core(CoreOp::Add, &[large, small, subtracts]))
    }

    fn mul(self, core: ApplyCore, a: Term, b: Term) -> Term {
        let (t, a, b) = (self.t, self.classify(a), self.classify(b));
        let nan = t.or_all([a.nan, b.nan, t.and(a.inf, b.zero), t.and(a.zero, b.inf)]);
        let cases = [(t.or(a.inf, b.inf), self.infinity()), (t.or(a.zero, b.zero), self.zero())];
        let finite = match [a.magnitude, b.magnitude] {
            [one, other] | [other, one] if one == self.one() => other,
            [a, b] => core(CoreOp::Mul, &[a.min(b), a.max(b)]),
        };
        self.pack(nan, t.xor(a.sign, b.sign), &cases, finite)
    }

    /// The reciprocal of a literal power of two, if both are normal.
    fn exact_reciprocal(self, bits: Term) -> Option<Term> {
        let Floats { t, format } = self;
        let size = t.as_const(t.fabs(bits))?;
        let exponent = size.lshr_by(format.fraction_bits()).to_u64()? as i32 - format.bias();
        let exact = exponent.abs() < format.bias() && size == format.power_of_two(exponent);
        exact.then(|| t.fdiv(format, t.constant(format.power_of_two(0)), bits))
    }

    fn div(self, core: ApplyCore, a: Term, b: Term) -> Term {
        if let Some(reciprocal) = self.exact_reciprocal(b) {
            return self.mul(core, a, reciprocal);
        }
        let (t, a, b) = (self.t, self.classify(a), self.classify(b));
        let nan = t.or_all([a.nan, b.nan, t.and(a.inf, b.inf), t.and(a.zero, b.zero)]);
        let cases = [(t.or(a.inf, b.zero), self.infinity()), (t.or(a.zero, b.inf), self.zero())];
        self.pack(
            nan,
            t.xor(a.sign, b.sign),
            &cases,
            core(CoreOp::Div, &[a.magnitude, b.magnitude]),
        )
    }

    fn rem(self, core: ApplyCore, a: Term, b: Term) -> Term {
        let (t, a, b) = (self.t, self.classify(a), self.classify(b));
        let cases = [(t.ult(a.magnitude, b.magnitude), a.magnitude)];
        self.pack(
            t.or_all([a.nan, b.nan, a.inf, b.zero]),
            a.sign,
            &cases,
            core(CoreOp::Rem, &[a.magnitude, b.magnitude]),
        )
    }

    fn sqrt(self, core: ApplyCore, a: Term) -> Term {
        let (t, a) = (self.t, self.classify(a));
        let nan = t.or(a.nan, t.and(a.sign, t.not(a.zero)));
        self.pack(
            nan,
            a.sign,
            &[(t.or(a.inf, a.zero), a.magnitude)],
            core(CoreOp::Sqrt, &[a.magnitude]),
        )
    }

    fn fma(self, core: ApplyCore, x: Term, y: Term, z: Term) -> Term {
        let Floats { t, format } = self;
        let (a, b, c) = (self.classify(x), self.classify(y), self.classify(z));
        let unit = |magnitude: Term| t.eq(magnitude, self.one());
        let product = self.mul(core, x, y);
        let exact_product = t.or_all([
            a.nan,
            b.nan,
            a.inf,
            b.inf,
            a.zero,
            b.zero,
            unit(a.magnitude),
            unit(b.magnitude),
        ]);
        let sum = self.add(core, product, z);
        let factors = [a.magnitude.min(b.magnitude), a.magnitude.max(b.magnitude)];
        let fused = core(CoreOp::Fma, &[factors[0], factors[1], t.xor(a.sign, b.sign), z]);
        let cases = [
            (exact_product, sum),
            (c.nan, t.constant(format.nan())),
            (c.inf, z),
            (c.zero, product),
        ];
        cases.into_iter().rfold(fused, |rest, (condition, value)| t.ite(condition, value, rest))
    }
}

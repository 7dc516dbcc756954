//! The bit-vector form of each operator against `rustc_apfloat`, which is what evaluation uses.

use fastrand::Rng;
use lockstep_term::{Args, Bv, FloatFormat, Op, Rounding, Sort, Term, Terms};
use rustc_hash::FxHashMap;

use super::{Cores, lower};
use crate::tape::Tape;

/// Numbers that are close to each other, to the ends of the range, or to a tie.
fn sample(rng: &mut Rng, format: FloatFormat, near: i32) -> Bv {
    let (top, precision) = (2 * format.bias() + 1, format.fraction_bits() as i32);
    let field = match rng.u32(..8) {
        0 => rng.i32(0..3),
        1 => top - rng.i32(0..3),
        2 => format.bias() + rng.i32(-2..precision + 3),
        3 => rng.i32(0..=top),
        4 => near + rng.i32(-precision - 3..precision + 3),
        _ => near + rng.i32(-1..2),
    };
    let shift = rng.u32(..128) % (precision as u32 + 1);
    let fraction = [
        0,
        rng.u128(..),
        rng.u128(..) << shift,
        u128::MAX << shift,
        1 << shift,
        !(u128::MAX << shift),
    ];
    let magnitude = Bv::new(format.exponent_bits(), field.clamp(0, top) as u128);
    Bv::from(rng.bool())
        .concat(&magnitude)
        .concat(&Bv::new(precision as u32, fraction[rng.usize(..6)]))
}

fn check(samples: usize, build: impl Fn(&Terms, FloatFormat, [Term; 3]) -> Term) {
    let mut rng = Rng::with_seed(0);
    let factor = std::env::var("LOCKSTEP_FUZZ").map_or(1, |factor| factor.parse().unwrap());
    for format in FloatFormat::ALL {
        let (t, mut cores) = (Terms::new(), Cores::default());
        let variables = ["a", "b", "c"].map(|name| t.var(name, Sort::BitVec(format.width())));
        let term = t.verbatim(|| build(&t, format, variables));
        let Op::Float(op, from) = t.op(term) else { unreachable!() };
        let (lowered, mut images, mut claims) =
            (lower(&t, &mut cores, op, from, &t.args(term)), FxHashMap::default(), vec![]);
        t.fill(lowered, &mut images, |term, node, images| {
            let args: Args = node.args.iter().map(|arg| images[arg]).collect();
            let Op::Apply(function) = node.op else {
                return if args.is_empty() { term } else { t.make(node.op, &args) };
            };
            let core = cores.get(function).unwrap();
            let result = core.circuit(&t, &args);
            let holds =
                t.and(core.facts(&t, &args, result), t.eq(result, core.reference(&t, &args)));
            claims.push(t.implies(core.domain(&t, &args), holds));
            result
        });
        claims.push(t.eq(images[&lowered], term));
        let tape = Tape::new(&t, t.and_all(claims)).unwrap();
        let mut values = tape.initial_values(&t);
        for _ in 0..factor * samples * 4 / format.width() as usize {
            let near = [1, format.bias() / 2, format.bias(), format.bias(), format.bias() * 3 / 2]
                [rng.usize(..5)];
            let inputs = [(); 3].map(|()| sample(&mut rng, format, near));
            for (position, step) in tape.steps.iter().enumerate() {
                values[position] = match step.op {
                    Op::Const(_) => continue,
                    Op::Var(index) => inputs[index as usize].clone().into(),
                    _ => step.eval(&values),
                };
            }
            assert!(values[values.len() - 1].is_true(), "{op:?} {from:?} {inputs:?}");
        }
    }
}

#[test]
fn arithmetic() {
    check(4000, |t, format, [a, b, _]| t.fadd(format, a, b));
    check(4000, |t, format, [a, b, _]| t.fmul(format, a, b));
    check(4000, |t, format, [a, b, _]| t.fdiv(format, a, b));
    check(1500, |t, format, [a, b, _]| t.frem(format, a, b));
    check(1500, |t, format, [a, ..]| t.fsqrt(format, a));
}

#[test]
fn arithmetic_with_literals() {
    for exponent in [-14, -1, 0, 3, 15] {
        check(300, |t, format, [a, ..]| {
            t.fmul(format, a, t.constant(format.power_of_two(exponent)))
        });
        check(300, |t, format, [a, ..]| {
            t.fdiv(format, a, t.fneg(t.constant(format.power_of_two(exponent))))
        });
    }
}

#[test]
fn fused_multiply_add() {
    check(4000, |t, format, [a, b, c]| t.fma(format, a, b, c));
    // The addend cancels all but the product's rounding error.
    check(1500, |t, format, [a, b, _]| t.fma(format, a, b, t.fneg(t.fmul(format, a, b))));
}

#[test]
fn rounding_and_scaling() {
    use Rounding::*;
    for mode in [NearestEven, NearestAway, Up, Down, TowardZero] {
        check(2000, |t, format, [a, ..]| t.fround(format, mode, a));
    }
    for width in [1, 6, 12, 32] {
        check(1000, |t, format, [a, b, _]| t.fscale(format, a, t.zext(b, width)));
    }
}

#[test]
fn conversions() {
    for to in FloatFormat::ALL {
        check(2000, |t, format, [a, ..]| t.fconvert(format, to, a));
    }
    for (signed, width) in
        [false, true].into_iter().flat_map(|it| [1, 2, 8, 16, 33, 64, 200].map(|width| (it, width)))
    {
        check(600, |t, format, [a, ..]| t.float_to_int(format, signed, width, a));
        check(600, |t, format, [a, b, _]| {
            t.int_to_float(format, signed, t.sext(t.concat(a, b), width))
        });
    }
}

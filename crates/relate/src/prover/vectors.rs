//! Turns integers into bit-vectors that are wide enough never to wrap, for a solver that knows only those.

use lockstep_term::{Bv, Model, Op, Sort, Term, Unknown, Value};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};
use rustc_hash::FxHashMap;

use crate::arena::Arena;

const WIDEST: u32 = 600;

/// A term in two's complement, with bounds on its value. Other sorts have bounds of zero.
#[derive(Clone)]
struct Bounded {
    term: Term,
    low: BigInt,
    high: BigInt,
}

pub(super) struct Vectors {
    pub formula: Term,
    /// Each integer variable, and its bits.
    variables: Vec<(Term, Term)>,
}

fn width_for(low: &BigInt, high: &BigInt) -> u32 {
    let bits =
        |number: &BigInt| if number.is_negative() { (-number - 1u8).bits() } else { number.bits() };
    bits(low).max(bits(high)) as u32 + 1
}

impl Vectors {
    pub fn new(t: &Arena, formula: Term) -> Result<Self, Unknown> {
        let (mut variables, mut facts) = (Vec::new(), Vec::new());
        let mut done: FxHashMap<Term, Bounded> = FxHashMap::default();
        for term in t.reachable(&[formula]) {
            let args = t.args(term);
            let args: Vec<&Bounded> = args.iter().map(|arg| &done[arg]).collect();
            let lowered = if t.is_var(term) && t.sort(term) == Sort::Int {
                let variable = variable(t, term, &mut facts);
                variables.push((term, variable.term));
                variable
            } else {
                lower(t, term, &args)
            };
            if width_for(&lowered.low, &lowered.high) > WIDEST {
                return Err(Unknown::Unsupported("products of so many integers".into()));
            }
            done.insert(term, lowered);
        }
        Ok(Self { formula: t.and(done[&formula].term, t.and_all(facts)), variables })
    }

    /// The model in terms of the integer variables.
    pub fn integers(&self, t: &Arena, found: &Model) -> Model {
        let mut model = Model::default();
        for &(variable, bits) in &self.variables {
            model.set(variable, Value::Int(found.eval_bv(t, bits).to_bigint()));
        }
        model
    }
}

fn constant(t: &Arena, width: u32, number: &BigInt) -> Term {
    t.constant(Bv::from_bigint(width, number))
}

fn variable(t: &Arena, integer: Term, facts: &mut Vec<Term>) -> Bounded {
    let (low, high) = (BigInt::from(t.domain(integer).low), BigInt::from(t.domain(integer).high));
    let width = width_for(&low, &high).max(2);
    let term =
        t.zext(t.var(t.name(integer), Sort::BitVec(width - u32::from(!low.is_negative()))), width);
    facts.extend([t.sle(constant(t, width, &low), term), t.sle(term, constant(t, width, &high))]);
    Bounded { term, low, high }
}

fn lower(t: &Arena, term: Term, args: &[&Bounded]) -> Bounded {
    let plain = |term| Bounded { term, low: BigInt::zero(), high: BigInt::zero() };
    // Modular arithmetic at the result's width gives the exact result, since that fits.
    let bounded = |low: BigInt, high: BigInt, build: &dyn Fn(u32) -> Term| Bounded {
        term: build(width_for(&low, &high)),
        low,
        high,
    };
    let at = |index: usize, width: u32| t.sext(args[index].term, width);
    let common = || t.width(args[0].term).max(t.width(args[1].term));
    match (t.op(term), args) {
        (_, []) => match t.as_integer(term) {
            Some(number) => {
                bounded(number.clone(), number.clone(), &|width| constant(t, width, &number))
            }
            None => plain(term),
        },
        (Op::IntAdd, [a, b]) => {
            bounded(&a.low + &b.low, &a.high + &b.high, &|width| t.add(at(0, width), at(1, width)))
        }
        (Op::IntSub, [a, b]) => {
            bounded(&a.low - &b.high, &a.high - &b.low, &|width| t.sub(at(0, width), at(1, width)))
        }
        (Op::IntMul, [a, b]) => {
            let mut corners =
                [&a.low * &b.low, &a.low * &b.high, &a.high * &b.low, &a.high * &b.high];
            corners.sort();
            let [low, _, _, high] = corners;
            bounded(low, high, &|width| t.mul(at(0, width), at(1, width)))
        }
        (op @ (Op::IntDiv | Op::IntMod), [a, b]) => {
            let [quotient, remainder] = divide(t, a, b);
            let result = if op == Op::IntDiv { quotient } else { remainder };
            bounded(result.low, result.high, &|width| t.sext(result.term, width))
        }
        (Op::IntLe, [a, b]) if a.high <= b.low || a.low > b.high => plain(t.bool(a.high <= b.low)),
        (Op::IntLe, _) => plain(t.sle(at(0, common()), at(1, common()))),
        (Op::Eq, _) if t.sort(t.arg(term, 0)) == Sort::Int => {
            plain(t.eq(at(0, common()), at(1, common())))
        }
        (Op::Ite, [condition, a, b]) if t.sort(term) == Sort::Int => {
            let (low, high) = ((&a.low).min(&b.low).clone(), (&a.high).max(&b.high).clone());
            bounded(low, high, &|width| t.ite(condition.term, at(1, width), at(2, width)))
        }
        (Op::BvToInt, [a]) => {
            bounded(BigInt::zero(), (BigInt::one() << t.width(a.term)) - 1, &|width| {
                t.zext(a.term, width)
            })
        }
        (Op::IntToBv(width), _) => plain(at(0, width)),
        (op, _) => plain(t.make(op, &args.iter().map(|arg| arg.term).collect::<Vec<_>>())),
    }
}

/// SMT-LIB's quotient and remainder, of which the remainder is never negative. No divisor in a formula is ever zero.
fn divide(t: &Arena, a: &Bounded, b: &Bounded) -> [Bounded; 2] {
    let width = t.width(a.term).max(t.width(b.term)) + 1;
    let (dividend, divisor) = (t.sext(a.term, width), t.sext(b.term, width));
    let is_constant = b.low == b.high && b.low.is_positive();
    let (quotient, remainder) = match b.low.trailing_zeros() {
        Some(shift) if is_constant && b.low.bits() == shift + 1 => (
            t.ashr(dividend, t.bv(width, shift.into())),
            t.bv_and(dividend, constant(t, width, &(&b.low - 1))),
        ),
        _ => {
            // For a negative dividend, divide its complement, which is not.
            let flip = |condition, term| t.ite(condition, t.bv_not(term), term);
            let (below, negative) = (t.sign_bit(dividend), t.sign_bit(divisor));
            let (flipped, size) = (flip(below, dividend), t.ite(negative, t.neg(divisor), divisor));
            let (quotient, rest) = (flip(below, t.udiv(flipped, size)), t.urem(flipped, size));
            (
                t.ite(negative, t.neg(quotient), quotient),
                t.ite(below, t.add(size, t.bv_not(rest)), rest),
            )
        }
    };
    let largest = a.low.abs().max(a.high.abs());
    let (low, high) = if is_constant {
        (a.low.div_floor(&b.low), a.high.div_floor(&b.low))
    } else {
        (-&largest, largest)
    };
    let most = b.low.abs().max(b.high.abs()).max(BigInt::one()) - 1;
    [
        Bounded { term: quotient, low, high },
        Bounded { term: remainder, low: BigInt::zero(), high: most },
    ]
}

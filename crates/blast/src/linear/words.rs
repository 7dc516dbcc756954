//! Words as integers, and their comparisons as gates over bounds. Each wrap-around gets a variable that counts it.

use lockstep_term::{Bv, Op, Sort, Term, Terms};
use rustc_hash::FxHashMap;

use super::integers::Integers;
use super::simplex::{Overflow, Sum, Variable, fits};
use super::sum::Linear;
use crate::bits::{Blaster, Lit};

/// The values of wider words would leave no room for arithmetic in 128 bits.
const WIDEST: u32 = 100;
/// A product with a larger literal wraps around too often to be worth following.
const LARGEST_FACTOR: u128 = 1 << 32;
/// The SAT solver gets an atom for each number of wrap-arounds, or else for this many at each end.
const DECIDED_WRAPS: i128 = 9;
/// A remainder by less than this says how a word is aligned, and has no wrap-arounds worth deciding.
const SMALLEST_MODULUS: i128 = 1 << 16;

/// Values, one of whose conditions holds.
type Cases = Vec<(Lit, Linear)>;

#[derive(Clone, Copy)]
enum Reading {
    Unsigned,
    Signed,
}

pub struct Words<'a> {
    t: &'a Terms,
    /// It has the conditions, and the narrow words.
    pub blaster: Blaster,
    pub integers: Integers,
    /// For each word, an integer that equals it modulo two to its width.
    residues: FxHashMap<Term, Linear>,
    /// The words that nothing is known of but their range.
    pub leaves: FxHashMap<Term, Variable>,
    remainders: FxHashMap<(Sum, i128, i128), Linear>,
}

impl<'a> Words<'a> {
    pub fn new(t: &'a Terms) -> Words<'a> {
        Words {
            t,
            blaster: Blaster::default(),
            integers: Integers::default(),
            residues: FxHashMap::default(),
            leaves: FxHashMap::default(),
            remainders: FxHashMap::default(),
        }
    }

    pub fn mentions(&self, word: Term) -> bool {
        self.residues.contains_key(&word)
    }

    /// Ties a comparison or an overflow test, which has been blasted, to its operands. What is not linear is left out.
    pub fn define(&mut self, atom: Term) -> Result<(), Overflow> {
        if let Some(meaning) = self.meaning(atom)? {
            self.equate(self.blaster.literal(atom), meaning);
        }
        Ok(())
    }

    fn equate(&mut self, a: Lit, b: Lit) {
        self.integers.clauses.extend([[!a, b], [a, !b]]);
    }

    fn meaning(&mut self, atom: Term) -> Result<Option<Lit>, Overflow> {
        use Reading::*;
        let (t, op) = (self.t, self.t.op(atom));
        let Some([a, b]) = t.matches(atom, op).filter(|&[a, _]| is_word(t, a)) else {
            return Ok(None);
        };
        let (width, half) = (t.width(a), 1 << (t.width(a) - 1));
        if let (Op::Eq, Op::Extract { high, low: low @ 1.. }, Some(bits)) =
            (op, t.op(a), t.as_u64(b))
            && !linear_operands(t, a).is_empty()
        {
            let below = self.translate(t.arg(a, 0))?;
            let (cases, first) = (self.cases(&below, 2 << high)?, i128::from(bits) << low);
            return self.lies_within(&cases, first, first + (1 << low) - 1).map(Some);
        }
        let (reading, factor, least, greatest) = match op {
            Op::Eq => (Unsigned, -1, 0, 0),
            Op::Ult => (Unsigned, -1, -2 * half, -1),
            Op::Slt => (Signed, -1, -2 * half, -1),
            Op::UAddOverflow => (Unsigned, 1, 0, 2 * half - 1),
            Op::SAddOverflow => (Signed, 1, -half, half - 1),
            Op::SSubOverflow => (Signed, -1, -half, half - 1),
            _ => return Ok(None),
        };
        let bias = bias(width, reading);
        let mut cases_of = |word| {
            let biased = self.translate(word)?.shifted(bias)?;
            self.cases(&biased, 2 * half)
        };
        let (left, right, mut exact) = (cases_of(a)?, cases_of(b)?, Cases::new());
        for ((first, x), (second, y)) in left.iter().flat_map(|x| right.iter().map(move |y| (x, y)))
        {
            let value = x.plus(factor, y)?.shifted(-bias - factor * bias)?;
            exact.push((self.blaster.aig.and(*first, *second), value));
        }
        let is_within = self.lies_within(&exact, least, greatest)?;
        Ok(Some(is_within.negate_if(!matches!(op, Op::Eq | Op::Ult | Op::Slt))))
    }

    fn lies_within(
        &mut self,
        cases: &[(Lit, Linear)],
        least: i128,
        greatest: i128,
    ) -> Result<Lit, Overflow> {
        let (aig, mut any) = (&mut self.blaster.aig, Lit::FALSE);
        for (condition, value) in cases.iter().filter(|it| it.0 != Lit::FALSE) {
            let (is_below, is_at_most) = (
                self.integers.at_most(aig, value, least - 1)?,
                self.integers.at_most(aig, value, greatest)?,
            );
            let holds = aig.and(!is_below, is_at_most);
            any = if any == Lit::FALSE && cases.len() == 1 {
                holds
            } else {
                aig.mux(*condition, holds, any)
            };
        }
        Ok(any)
    }

    /// A number with the same remainder that is below twice the divisor. Sums that differ by a constant share its variables.
    fn nearly_reduced(&mut self, it: &Linear, divisor: i128) -> Result<Linear, Overflow> {
        let it = self.integers.reduced(it, divisor)?;
        let whole = it.least.div_euclid(divisor) * divisor;
        if it.greatest - whole < 2 * divisor && (it.greatest - it.least < divisor) {
            return it.shifted(-whole);
        }
        self.wrapped(&it.shifted(-it.constant)?, divisor)?.shifted(it.constant.rem_euclid(divisor))
    }

    /// The remainder, with a condition in place of the last wrap-around. All bounds on `x + k` are then bounds on `x`.
    fn cases(&mut self, it: &Linear, divisor: i128) -> Result<Cases, Overflow> {
        let near = self.nearly_reduced(it, divisor)?;
        let stays = self.integers.at_most(&mut self.blaster.aig, &near, divisor - 1)?;
        let lower = Linear { least: near.least.max(divisor), ..near.clone() }.shifted(-divisor)?;
        let cases =
            [(stays, Linear { greatest: near.greatest.min(divisor - 1), ..near }), (!stays, lower)];
        Ok(cases.into_iter().filter(|case| case.0 != Lit::FALSE).collect())
    }

    fn remainder(&mut self, it: &Linear, divisor: i128) -> Result<Linear, Overflow> {
        let near = self.nearly_reduced(it, divisor)?;
        self.wrapped(&near, divisor)
    }

    /// The remainder, as the number less a new variable.
    fn wrapped(&mut self, it: &Linear, divisor: i128) -> Result<Linear, Overflow> {
        let (first, last) = (it.least.div_euclid(divisor), it.greatest.div_euclid(divisor));
        let key = (it.sum.clone(), it.constant, divisor);
        if first == last {
            return it.shifted(-first * divisor);
        } else if let Some(known) = self.remainders.get(&key) {
            return Ok(known.clone());
        }
        let multiple = self.integers.variable(first * divisor, last * divisor, divisor);
        let (rest, aig) = (it.minus(&multiple)?, &mut self.blaster.aig);
        self.integers.require_at_most(aig, &rest, divisor - 1)?;
        self.integers.require_at_most(aig, &rest.times(-1)?, 0)?;
        let decided = if last - first <= 2 * DECIDED_WRAPS {
            Vec::from_iter(first..last)
        } else {
            vec![first, -1, 0, last - 1]
        };
        for count in decided.into_iter().filter(|_| divisor >= SMALLEST_MODULUS) {
            let aig = &mut self.blaster.aig;
            let is_few = self.integers.at_most(aig, &multiple, count * divisor)?;
            let is_small = self.integers.at_most(aig, it, (count + 1) * divisor - 1)?;
            self.equate(is_few, is_small);
        }
        let step = super::fraction::gcd(self.integers.stride(&rest.sum)?, rest.constant);
        let rest = Linear { least: 0, greatest: divisor - step, ..rest };
        self.remainders.insert(key, rest.clone());
        Ok(rest)
    }

    /// The quotient, rounded down.
    fn quotient(&mut self, it: &Linear, divisor: i128) -> Result<Linear, Overflow> {
        let (least, greatest) = (it.least.div_euclid(divisor), it.greatest.div_euclid(divisor));
        let multiple = it.minus(&self.remainder(it, divisor)?)?;
        if multiple.sum.iter().all(|part| part.1 % divisor == 0) {
            let sum = multiple
                .sum
                .iter()
                .map(|&(variable, factor)| (variable, factor / divisor))
                .collect();
            return Ok(Linear { sum, constant: multiple.constant / divisor, least, greatest });
        }
        let quotient = self.integers.variable(least, greatest, 1);
        for factor in [1, -1] {
            self.integers.require_at_most(
                &mut self.blaster.aig,
                &multiple.plus(-divisor, &quotient)?.times(factor)?,
                0,
            )?;
        }
        Ok(quotient)
    }

    fn value(&mut self, word: Term, reading: Reading) -> Result<Linear, Overflow> {
        let (width, residue) = (self.t.width(word), &self.residues[&word]);
        let bias = bias(width, reading);
        self.remainder(&residue.shifted(bias)?, 1 << width)?.shifted(-bias)
    }

    /// The word's residue.
    fn translate(&mut self, root: Term) -> Result<Linear, Overflow> {
        let mut stack = vec![root];
        while let Some(&word) = stack.last() {
            let (operands, height) = (linear_operands(self.t, word), stack.len());
            stack.extend(operands.iter().filter(|&&operand| !self.mentions(operand)));
            if stack.len() == height {
                if !self.mentions(word) {
                    let residue = self.residue(word, &operands)?;
                    self.residues.insert(word, residue);
                }
                stack.pop();
            }
        }
        Ok(self.residues[&root].clone())
    }

    fn residue(&mut self, word: Term, operands: &[Term]) -> Result<Linear, Overflow> {
        use Reading::*;
        let t = self.t;
        if let Some(literal) = t.as_const(word) {
            return Ok(Linear::constant(fits(literal.to_i128())?));
        }
        let of: Vec<Linear> = operands.iter().map(|it| self.residues[it].clone()).collect();
        match t.op(word) {
            _ if operands.is_empty() => {
                let own = self.range_of(word);
                self.leaves.insert(word, own.sum[0].0);
                Ok(own)
            }
            Op::Add => of[0].plus(1, &of[1]),
            Op::Sub => of[0].minus(&of[1]),
            Op::BvNot => Linear::constant(-1).minus(&of[0]),
            Op::Mul => of[0].times(of[1].constant),
            Op::Extract { low: 0, .. } => Ok(of[0].clone()),
            Op::Extract { high, low } => {
                let below = self.remainder(&of[0], 2 << high)?;
                self.quotient(&below, 1 << low)
            }
            Op::SignExtend(_) => self.value(operands[0], Signed),
            Op::Concat => operands[1..].iter().try_fold(of[0].clone(), |high, &part| {
                self.value(part, Unsigned)?.plus(1 << t.width(part), &high)
            }),
            op @ (Op::BvAnd | Op::BvOr | Op::BvXor) => {
                let (low, high) =
                    t.as_const(operands[1]).and_then(run_of_ones).expect("it is linear");
                let upper = self.remainder(&of[0], 1 << high)?;
                let masked = upper.minus(&self.remainder(&of[0], 1 << low)?)?;
                let masked = Linear { least: 0, greatest: upper.greatest >> low << low, ..masked };
                match op {
                    Op::BvAnd => Ok(masked),
                    _ => of[0].plus(1, &of[1])?.plus(if op == Op::BvOr { -1 } else { -2 }, &masked),
                }
            }
            op @ (Op::UDiv | Op::URem) => {
                let (dividend, divisor) = (
                    self.value(operands[0], Unsigned)?,
                    self.value(operands[1], Unsigned)?.constant,
                );
                if op == Op::UDiv {
                    self.quotient(&dividend, divisor)
                } else {
                    self.remainder(&dividend, divisor)
                }
            }
            _ => {
                let (own, condition) = (self.range_of(word), self.blaster.literal(t.arg(word, 0)));
                for (branch, is_taken) in of.iter().zip([condition, !condition]) {
                    let mut cases = self.cases(branch, 1 << t.width(word))?;
                    cases
                        .iter_mut()
                        .try_for_each(|case| own.minus(&case.1).map(|it| case.1 = it))?;
                    let is_equal = self.lies_within(&cases, 0, 0)?;
                    self.integers.clauses.push([!is_taken, is_equal]);
                }
                Ok(own)
            }
        }
    }

    fn range_of(&mut self, word: Term) -> Linear {
        let bounds = self.t.bounds(word).expect("a word of this width has bounds");
        let stride = 1 << bounds.zeros.trailing_ones().min(bounds.width);
        let [least, greatest] = [bounds.umin, bounds.umax].map(|it| it as i128 / stride * stride);
        self.integers.variable(least, greatest, stride)
    }
}

/// What moves the least value of a word to zero.
fn bias(width: u32, reading: Reading) -> i128 {
    match reading {
        Reading::Unsigned => 0,
        Reading::Signed => 1 << (width - 1),
    }
}

/// The operands from which the word's value follows. A leaf has none.
pub fn linear_operands(t: &Terms, word: Term) -> Vec<Term> {
    let args = t.args(word);
    let literal = || t.as_const(args[1]);
    let is_small = |factor: Bv| factor.abs().to_u128().is_some_and(|it| it <= LARGEST_FACTOR);
    let is_linear = match t.op(word) {
        Op::Ite => return args[1..].to_vec(),
        Op::Add | Op::Sub | Op::BvNot | Op::SignExtend(_) => true,
        // Words are put together from bytes and taken apart again as data, on which the simplex method is wasted.
        Op::Concat => args.iter().filter(|&&it| t.width(it) == 8 && !t.is_const(it)).count() < 2,
        Op::Extract { low, .. } => is_word(t, args[0]) && !(t.width(word) == 8 && low % 8 == 0),
        Op::Mul => literal().is_some_and(is_small),
        Op::BvAnd | Op::BvOr | Op::BvXor => literal().and_then(run_of_ones).is_some(),
        Op::UDiv | Op::URem => literal().is_some_and(|it| !it.is_zero()),
        _ => false,
    };
    if is_linear { args.to_vec() } else { Vec::new() }
}

/// Where the set bits start and end, if they are all in a row.
fn run_of_ones(mask: Bv) -> Option<(u32, u32)> {
    let (low, high) = (mask.trailing_zeros(), mask.width() - mask.leading_zeros());
    (low + mask.count_ones() == high).then_some((low, high))
}

fn is_word(t: &Terms, term: Term) -> bool {
    matches!(t.sort(term), Sort::BitVec(..=WIDEST))
}

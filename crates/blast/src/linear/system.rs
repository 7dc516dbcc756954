//! Facts about words as constraints on integers. Each wrap-around gets a variable that counts it.

use lockstep_term::{Bv, Op, Sort, Term, Terms};
use rustc_hash::FxHashMap;

use super::fraction::gcd;
use super::simplex::{Failure, Reason, Simplex, Sum, Variable, fits};

/// The values of wider words would leave no room for arithmetic in 128 bits.
const WIDEST: u32 = 100;
/// A product with a larger literal wraps around too often to be worth following.
const LARGEST_FACTOR: u128 = 1 << 24;

/// A sum of variables and a constant, with the least and greatest value that it can have.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Linear {
    sum: Sum,
    constant: i128,
    least: i128,
    greatest: i128,
}

impl Linear {
    fn constant(constant: i128) -> Linear {
        Linear { sum: Vec::new(), constant, least: constant, greatest: constant }
    }

    fn plus(&self, factor: i128, other: &Linear) -> Result<Linear, Failure> {
        let add = |own: i128, theirs: i128| {
            fits(theirs.checked_mul(factor).and_then(|it| it.checked_add(own)))
                .and_then(|it| fits((it.unsigned_abs() < 1 << 125).then_some(it)))
        };
        let mut sum = self.sum.clone();
        for &(variable, theirs) in &other.sum {
            match sum.binary_search_by_key(&variable, |part| part.0) {
                Ok(at) => sum[at].1 = add(sum[at].1, theirs)?,
                Err(at) => sum.insert(at, (variable, add(0, theirs)?)),
            }
        }
        sum.retain(|part| part.1 != 0);
        let (low, high) =
            if factor < 0 { (other.greatest, other.least) } else { (other.least, other.greatest) };
        Ok(Linear {
            sum,
            constant: add(self.constant, other.constant)?,
            least: add(self.least, low)?,
            greatest: add(self.greatest, high)?,
        })
    }

    fn minus(&self, other: &Linear) -> Result<Linear, Failure> {
        self.plus(-1, other)
    }

    fn times(&self, factor: i128) -> Result<Linear, Failure> {
        Linear::constant(0).plus(factor, self)
    }
}

#[derive(Clone, Copy)]
enum Reading {
    Unsigned,
    Signed,
}

pub struct System<'a> {
    t: &'a Terms,
    holds: &'a dyn Fn(Term) -> bool,
    pub simplex: Simplex,
    /// The conditions that the constraints rest on, each as it holds.
    pub facts: Vec<Term>,
    /// For each word, an integer that equals it modulo two to its width.
    residues: FxHashMap<Term, Linear>,
    /// The words that nothing is known of but their range.
    pub leaves: FxHashMap<Term, Variable>,
    quotients: FxHashMap<(Sum, i128, i128), Linear>,
}

impl<'a> System<'a> {
    /// `holds` gives the truth of each condition.
    pub fn new(t: &'a Terms, holds: &'a dyn Fn(Term) -> bool) -> System<'a> {
        System {
            t,
            holds,
            simplex: Simplex::default(),
            facts: Vec::new(),
            residues: FxHashMap::default(),
            leaves: FxHashMap::default(),
            quotients: FxHashMap::default(),
        }
    }

    pub fn mentions(&self, word: Term) -> bool {
        self.residues.contains_key(&word)
    }

    fn fact(&mut self, condition: Term) -> Reason {
        self.facts.push(if (self.holds)(condition) { condition } else { self.t.not(condition) });
        Reason::Fact(self.facts.len() - 1)
    }

    /// Requires a comparison or an overflow test to have its truth value. What is not linear is left out.
    pub fn require(&mut self, atom: Term) -> Result<(), Failure> {
        use Reading::*;
        let (t, op, holds) = (self.t, self.t.op(atom), (self.holds)(atom));
        let Some([a, b]) = t.matches(atom, op).filter(|&[a, _]| is_word(t, a)) else {
            return Ok(());
        };
        let reason = self.fact(atom);
        let reading = match op {
            Op::Eq if let Some(word) = signed_by(t, a, b) => {
                self.translate(word)?;
                let value = self.value(word, Signed)?;
                return self.require_negative(&value, holds, reason);
            }
            Op::Eq | Op::Ult | Op::UAddOverflow => Unsigned,
            Op::Slt | Op::SAddOverflow | Op::SSubOverflow => Signed,
            _ => return Ok(()),
        };
        self.translate(a)?;
        self.translate(b)?;
        let (x, y) = (self.value(a, reading)?, self.value(b, reading)?);
        let exact = if matches!(op, Op::UAddOverflow | Op::SAddOverflow) {
            x.plus(1, &y)?
        } else {
            x.minus(&y)?
        };
        match op {
            Op::Eq => self.require_zero(&exact, holds, reason),
            Op::Ult | Op::Slt => self.require_negative(&exact, holds, reason),
            _ => {
                let (wraps, _) = self.wrapped(&exact, t.width(a), reading)?;
                self.require_zero(&wraps, !holds, reason)
            }
        }
    }

    fn require_negative(&mut self, it: &Linear, is: bool, reason: Reason) -> Result<(), Failure> {
        if is { self.at_most(it, -1, reason) } else { self.at_most(&it.times(-1)?, 0, reason) }
    }

    fn require_zero(&mut self, it: &Linear, is: bool, reason: Reason) -> Result<(), Failure> {
        if is {
            self.at_most(it, 0, reason)?;
            self.at_most(&it.times(-1)?, 0, reason)
        } else {
            self.simplex.exclude(&it.sum, -it.constant, reason)
        }
    }

    fn at_most(&mut self, it: &Linear, limit: i128, reason: Reason) -> Result<(), Failure> {
        self.simplex.at_most(&it.sum, limit - it.constant, reason)
    }

    fn variable(&mut self, least: i128, greatest: i128) -> Linear {
        let sum = vec![(self.simplex.variable(least, greatest), 1)];
        Linear { sum, constant: 0, least, greatest }
    }

    /// The quotient rounded down, and the remainder. The divisor is positive.
    fn divide(&mut self, it: &Linear, divisor: i128) -> Result<(Linear, Linear), Failure> {
        // Whole multiples of the divisor need no variable.
        let (whole, rest): (Sum, Sum) = it.sum.iter().partition(|part| part.1 % divisor == 0);
        let (least, greatest) = (it.least.div_euclid(divisor), it.greatest.div_euclid(divisor));
        let quotient = if least == greatest {
            Linear::constant(least)
        } else if rest.is_empty() {
            let sum =
                whole.iter().map(|&(variable, factor)| (variable, factor / divisor)).collect();
            Linear { sum, constant: it.constant.div_euclid(divisor), least, greatest }
        } else if let Some(known) = self.quotients.get(&(it.sum.clone(), it.constant, divisor)) {
            known.clone()
        } else {
            let quotient = self.variable(least, greatest);
            let remainder = it.plus(-divisor, &quotient)?;
            self.at_most(&remainder, divisor - 1, Reason::Definition)?;
            self.require_negative(&remainder, false, Reason::Definition)?;
            self.quotients.insert((it.sum.clone(), it.constant, divisor), quotient.clone());
            quotient
        };
        let remainder = it.plus(-divisor, &quotient)?;
        let step = remainder.sum.iter().fold(gcd(divisor, it.constant), |all, it| gcd(all, it.1));
        let (least, greatest) = (remainder.least.max(0), remainder.greatest.min(divisor - step));
        Ok((quotient, Linear { least, greatest, ..remainder }))
    }

    /// How often an integer wraps around in a word of this width, and the value that it ends with.
    fn wrapped(
        &mut self,
        it: &Linear,
        width: u32,
        reading: Reading,
    ) -> Result<(Linear, Linear), Failure> {
        let bias = Linear::constant(match reading {
            Reading::Unsigned => 0,
            Reading::Signed => 1 << (width - 1),
        });
        let (wraps, rest) = self.divide(&it.plus(1, &bias)?, 1 << width)?;
        Ok((wraps, rest.minus(&bias)?))
    }

    fn value(&mut self, word: Term, reading: Reading) -> Result<Linear, Failure> {
        Ok(self.wrapped(&self.residues[&word].clone(), self.t.width(word), reading)?.1)
    }

    fn translate(&mut self, root: Term) -> Result<(), Failure> {
        let mut stack = vec![root];
        while let Some(&word) = stack.last() {
            let (operands, height) = (self.linear_operands(word), stack.len());
            stack.extend(operands.iter().filter(|&&operand| !self.mentions(operand)));
            if stack.len() == height {
                if !self.mentions(word) {
                    let residue = self.residue(word, &operands)?;
                    self.residues.insert(word, residue);
                }
                stack.pop();
            }
        }
        Ok(())
    }

    /// The operands from which the word's value follows. A leaf has none.
    fn linear_operands(&self, word: Term) -> Vec<Term> {
        let (t, args) = (self.t, self.t.args(word));
        let literal = || t.as_const(args[1]);
        let is_small = |factor: Bv| factor.abs().to_u128().is_some_and(|it| it <= LARGEST_FACTOR);
        match t.op(word) {
            Op::Ite => vec![if (self.holds)(args[0]) { args[1] } else { args[2] }],
            Op::Add | Op::Sub | Op::BvNot | Op::Concat | Op::SignExtend(_) => args.to_vec(),
            Op::Extract { .. } if is_word(t, args[0]) => args.to_vec(),
            Op::Mul if literal().is_some_and(is_small) => args.to_vec(),
            Op::UDiv | Op::URem if literal().is_some_and(|it| !it.is_zero()) => args.to_vec(),
            _ => Vec::new(),
        }
    }

    fn residue(&mut self, word: Term, operands: &[Term]) -> Result<Linear, Failure> {
        use Reading::*;
        let t = self.t;
        if let Some(literal) = t.as_const(word) {
            return Ok(Linear::constant(fits(literal.to_i128())?));
        }
        let of = |at: usize| &self.residues[&operands[at]];
        match t.op(word) {
            _ if operands.is_empty() => Ok(self.leaf(word)),
            Op::Add => of(0).plus(1, of(1)),
            Op::Sub => of(0).minus(of(1)),
            Op::BvNot => Linear::constant(-1).minus(of(0)),
            Op::Mul => of(0).times(of(1).constant),
            Op::Extract { low, .. } => Ok(self.divide(&of(0).clone(), 1 << low)?.0),
            Op::SignExtend(_) => self.value(operands[0], Signed),
            Op::Concat => operands[1..].iter().try_fold(of(0).clone(), |high, &part| {
                self.value(part, Unsigned)?.plus(1 << t.width(part), &high)
            }),
            op @ (Op::UDiv | Op::URem) => {
                let (dividend, divisor) =
                    (self.value(operands[0], Unsigned)?, self.value(operands[1], Unsigned)?);
                let (quotient, remainder) = self.divide(&dividend, divisor.constant)?;
                Ok(if op == Op::UDiv { quotient } else { remainder })
            }
            // A choice gets a variable of its own, so that only a conflict that needs its condition names it.
            _ => {
                let (own, chosen) = (self.range_of(word), self.value(operands[0], Unsigned)?);
                let reason = self.fact(t.arg(word, 0));
                self.require_zero(&own.minus(&chosen)?, true, reason)?;
                Ok(own)
            }
        }
    }

    fn range_of(&mut self, word: Term) -> Linear {
        let whole = (0, (1 << self.t.width(word)) - 1);
        let (least, greatest) =
            self.t.bounds(word).map_or(whole, |it| (it.umin as i128, it.umax as i128));
        self.variable(least, greatest)
    }

    fn leaf(&mut self, word: Term) -> Linear {
        let own = self.range_of(word);
        self.leaves.insert(word, own.sum[0].0);
        own
    }
}

fn is_word(t: &Terms, term: Term) -> bool {
    matches!(t.sort(term), Sort::BitVec(..=WIDEST))
}

/// The word whose sign an equation tests.
fn signed_by(t: &Terms, bit: Term, literal: Term) -> Option<Term> {
    let Op::Extract { high, low } = t.op(bit) else { return None };
    let word = t.arg(bit, 0);
    (high == low && high + 1 == t.width(word) && is_word(t, word) && t.as_u64(literal) == Some(1))
        .then_some(word)
}

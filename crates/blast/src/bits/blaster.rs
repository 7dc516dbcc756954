//! Turns terms into gates.

use lockstep_term::{Bv, Meter, Op, Sort, Term, Terms, Unknown, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::aig::{Aig, Assignment, Lit};
use super::circuits::{Word, complement, literal, resized, reversed, sign};

const TICKS_PER_GATE: u64 = 40;
/// With its clauses, a gate takes about 300 bytes.
const MOST_GATES: usize = 2_500_000;
const MOST_BITS: usize = 50_000_000;

/// How the caller wants a term to become bits.
pub enum Treatment {
    Circuit,
    /// Fresh inputs, unrelated to the operands.
    Opaque,
    /// The bits of another term.
    Same(Term),
}

#[derive(Default)]
pub struct Blaster {
    pub aig: Aig,
    words: FxHashMap<Term, Word>,
    /// The bits of variables and opaque terms, which outlast [`Blaster::forget`].
    inputs: FxHashMap<Term, Word>,
    stored_bits: usize,
}

impl Blaster {
    /// Drops what was built for each term, so that treatments can change.
    pub fn forget(&mut self) {
        self.words.clear();
        self.stored_bits = 0;
    }

    /// The share of the memory limit in use.
    pub fn load(&self) -> f64 {
        self.aig.len() as f64 / MOST_GATES as f64 + self.stored_bits as f64 / MOST_BITS as f64
    }

    /// The literal for a Boolean term. Signed division and floats must be gone, or not be treated as circuits.
    pub fn blast(
        &mut self,
        terms: &Terms,
        root: Term,
        meter: &Meter,
        treat: impl Fn(Term) -> Treatment,
    ) -> Result<Lit, Unknown> {
        let mut stack = vec![(root, None)];
        while let Some((term, treatment)) = stack.pop() {
            if self.words.contains_key(&term) {
                continue;
            }
            let args = terms.args(term);
            let Some(treatment) = treatment else {
                let treatment = treat(term);
                let other = if let Treatment::Same(other) = treatment { Some(other) } else { None };
                stack.push((term, Some(treatment)));
                stack.extend(
                    other.into_iter().chain(args.into_iter().rev()).map(|needed| (needed, None)),
                );
                continue;
            };
            let before = self.aig.len();
            let word = match treatment {
                Treatment::Same(other) => self.words[&other].clone(),
                Treatment::Opaque => self.input_word(terms, term),
                Treatment::Circuit => self.circuit(terms, term, &args)?,
            };
            meter.spend(
                (self.aig.len() - before) as u64 * TICKS_PER_GATE + word.len() as u64 * 4 + 100,
            )?;
            self.stored_bits += word.len();
            self.words.insert(term, word);
            if self.load() > 1.0 {
                return Err(Unknown::Memory);
            }
        }
        Ok(self.aig.resolve(self.words[&root][0]))
    }

    /// That of a condition that has been blasted.
    pub fn literal(&self, condition: Term) -> Lit {
        self.words[&condition][0]
    }

    /// The value of a term that has been blasted.
    pub fn value(&self, terms: &Terms, term: Term, assignment: &Assignment) -> Option<Value> {
        let word = self.words.get(&term)?;
        Some(match terms.sort(term) {
            Sort::BitVec(width) => {
                Bv::from_fn(width, |bit| assignment.get(word[bit as usize])).into()
            }
            _ => assignment.get(word[0]).into(),
        })
    }

    fn input_word(&mut self, terms: &Terms, term: Term) -> Word {
        let (zeros, ones) = terms.bounds(term).map_or((0, 0), |bounds| (bounds.zeros, bounds.ones));
        let bit = |index: u32| match (zeros | ones).checked_shr(index).unwrap_or(0) & 1 {
            1 => Lit::FALSE.negate_if(ones >> index & 1 == 1),
            _ => self.aig.input(),
        };
        self.inputs
            .entry(term)
            .or_insert_with(|| (0..terms.sort(term).bits().unwrap_or(0)).map(bit).collect())
            .clone()
    }

    fn circuit(&mut self, terms: &Terms, term: Term, args: &[Term]) -> Result<Word, Unknown> {
        let (aig, op) = (&mut self.aig, terms.op(term));
        let args: SmallVec<[&[Lit]; 4]> = args.iter().map(|arg| &self.words[arg][..]).collect();
        let is_quadratic =
            matches!(op, Op::Mul | Op::UDiv | Op::URem | Op::UMulOverflow | Op::SMulOverflow);
        if is_quadratic {
            let rows = |word: &&[Lit]| {
                word.iter().filter(|&&bit| op != Op::Mul || bit != Lit::FALSE).count()
            };
            if aig.len() + 2 * args[0].len() * args.iter().map(rows).min().unwrap_or(0) > MOST_GATES
            {
                return Err(Unknown::Memory);
            }
        }
        Ok(match (op, &args[..]) {
            (Op::Const(_), _) => {
                literal(&terms.as_const(term).unwrap_or_else(|| Bv::from(term == Term::TRUE)))
            }
            (Op::Not | Op::BvNot, [a]) => complement(a),
            (Op::And, _) => vec![aig.all(&args.concat())],
            (Op::Ite, [condition, a, b]) => aig.choose(condition[0], a, b),
            (Op::Eq, [a, b]) => vec![aig.equal(a, b)],
            (Op::BvAnd, [a, b]) => aig.bitwise(a, b, Aig::and),
            (Op::BvOr, [a, b]) => aig.bitwise(a, b, Aig::or),
            (Op::BvXor, [a, b]) => aig.bitwise(a, b, Aig::xor),
            (Op::Add, [a, b]) => aig.add(a, b, Lit::FALSE),
            (Op::Sub, [a, b]) => aig.add(a, &complement(b), Lit::TRUE),
            (Op::Mul, [a, b]) => aig.multiply(a, b),
            (Op::UDiv, [a, b]) => aig.divide(a, b).0,
            (Op::URem, [a, b]) => aig.divide(a, b).1,
            (Op::Shl, [a, amount]) => reversed(&aig.shift_right(&reversed(a), amount, Lit::FALSE)),
            (Op::LShr, [a, amount]) => aig.shift_right(a, amount, Lit::FALSE),
            (Op::AShr, [a, amount]) => aig.shift_right(a, amount, sign(a)),
            (Op::Concat, _) => args.iter().rev().flat_map(|part| part.iter().copied()).collect(),
            (Op::Extract { high, low }, [a]) => a[low as usize..=high as usize].to_vec(),
            (Op::SignExtend(width), [a]) => resized(a, width as usize, sign(a)),
            (Op::Ult, [a, b]) => vec![aig.unsigned_less(a, b)],
            (Op::Slt, [a, b]) => vec![aig.signed_less(a, b)],
            (Op::Popcount, [a]) => resized(&aig.count_ones(a), a.len(), Lit::FALSE),
            (Op::Clz, [a]) => resized(&aig.count_trailing_zeros(&reversed(a)), a.len(), Lit::FALSE),
            (Op::Ctz, [a]) => resized(&aig.count_trailing_zeros(a), a.len(), Lit::FALSE),
            (Op::UAddOverflow, [a, b]) => vec![aig.carry_out(a, b, Lit::FALSE)],
            (Op::SAddOverflow, [a, b]) => vec![aig.signed_add_overflows(a, b, Lit::FALSE)],
            (Op::SSubOverflow, [a, b]) => {
                vec![aig.signed_add_overflows(a, &complement(b), Lit::TRUE)]
            }
            (Op::UMulOverflow | Op::SMulOverflow, [a, b]) => {
                vec![aig.multiply_overflows(a, b, op == Op::SMulOverflow)]
            }
            _ => return Err(Unknown::Unsupported(format!("the operator {op:?}"))),
        })
    }
}

//! What a solution of the relaxation says of each term, and where it gives one operation two results.

use lockstep_term::{Bv, Model, Op, Sort, Term, Terms, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::words::Words;
use crate::abstraction::deciding_operands;
use crate::bits::Assignment;

pub struct Solution<'a> {
    t: &'a Terms,
    /// The terms that the truth of the roots rests on, oldest first.
    relevant: Vec<Term>,
    values: FxHashMap<Term, Value>,
    /// The terms whose values were not worked out from their operands.
    free: Vec<Term>,
}

pub fn is_uninterpreted(t: &Terms, term: Term) -> bool {
    matches!(t.op(term), Op::Apply(_) | Op::Float(..) | Op::SDiv | Op::SRem)
}

impl<'a> Solution<'a> {
    pub fn new(
        t: &'a Terms,
        words: &Words,
        assignment: &Assignment,
        roots: &[Term],
        narrowest: u32,
    ) -> Self {
        let bits = |term| {
            words.blaster.value(t, term, assignment).unwrap_or_else(|| Value::zero(t.sort(term)))
        };
        let is_wide =
            |term: Term| matches!(t.sort(term), Sort::BitVec(width) if width >= narrowest);
        let (mut seen, mut stack) = (FxHashSet::default(), roots.to_vec());
        while let Some(term) = stack.pop() {
            if seen.insert(term) {
                stack.extend(deciding_operands(t, term, |condition| bits(condition).is_true()));
            }
        }
        let mut relevant: Vec<Term> = seen.into_iter().collect();
        relevant.sort_unstable();
        let (mut values, mut free) = (FxHashMap::<Term, Value>::default(), Vec::new());
        for &term in &relevant {
            let (args, leaf) = (t.args(term), words.leaves.get(&term));
            let is_gate = !is_wide(term) && !words.mentions(term);
            let is_slice =
                is_gate && t.sort(term) != Sort::Bool && args.iter().any(|&it| is_wide(it));
            let is_free = leaf.is_some() || is_uninterpreted(t, term) || is_slice;
            free.extend((is_free && !args.is_empty()).then_some(term));
            let value = match (leaf, t.as_value(term)) {
                (_, Some(literal)) => literal,
                (Some(&variable), _) => {
                    Bv::from_i128(t.width(term), words.integers.value(variable)).into()
                }
                _ if is_free || is_gate || args.is_empty() => bits(term),
                _ => {
                    let operands: Vec<Value> = args
                        .iter()
                        .map(|it| values.get(it).cloned().unwrap_or_else(|| bits(*it)))
                        .collect();
                    t.op(term).eval(&operands.iter().collect::<Vec<_>>())
                }
            };
            values.insert(term, value);
        }
        Solution { t, relevant, values, free }
    }

    pub fn size(&self) -> usize {
        self.relevant.len()
    }

    /// The variables and functions as the solution has them. The formula may yet be false.
    pub fn model(&self) -> Model {
        let (t, mut model, mut values) = (self.t, Model::default(), self.values.clone());
        for &word in self.free.iter().filter(|&&it| t.op(it) == Op::Concat) {
            let (whole, mut low) = (self.values[&word].bv(), t.width(word));
            for part in t.args(word) {
                low -= t.width(part);
                values.insert(part, whole.extract(low + t.width(part) - 1, low).into());
            }
        }
        for &term in &self.relevant {
            let args = t.args(term);
            let operands: Option<Vec<Value>> =
                args.iter().map(|arg| values.get(arg).cloned()).collect();
            match (t.op(term), operands) {
                (Op::Var(_), _) => model.set(term, values[&term].clone()),
                (Op::Apply(function), Some(operands)) => {
                    model.set_entry(function, operands, values[&term].clone())
                }
                (op, Some(operands)) if !args.is_empty() => {
                    drop(values.insert(term, op.eval(&operands.iter().collect::<Vec<_>>())))
                }
                _ => {}
            }
        }
        model
    }

    /// For each two terms that do the same to the same inputs and yet differ, the lemma that they are equal if those are.
    pub fn clashes(&self) -> Vec<Term> {
        let (t, mut lemmas) = (self.t, Vec::new());
        let mut known: FxHashMap<_, (Term, Vec<Term>)> = FxHashMap::default();
        for &term in &self.free {
            let (mut ops, mut inputs) = (Vec::new(), Vec::new());
            let op = t.op(term);
            for operand in t.args(term) {
                // The bytes that make a word are not tied to it, but where they were read is.
                let is_read = op == Op::Concat && matches!(t.op(operand), Op::Apply(_));
                ops.push(is_read.then(|| t.op(operand)));
                if is_read { inputs.extend(t.args(operand)) } else { inputs.push(operand) }
            }
            let Some(mut values) =
                inputs.iter().map(|it| self.values.get(it).cloned()).collect::<Option<Vec<_>>>()
            else {
                continue;
            };
            if let Op::Extract { high, .. } = op {
                (inputs[0], values[0]) =
                    (t.trunc(inputs[0], high + 1), values[0].bv().zext(high + 1).into());
            } else if op.is_commutative() && values[0] > values[1] {
                values.swap(0, 1);
                inputs.swap(0, 1);
            }
            if let Some((other, theirs)) = known.insert((op, ops, values), (term, inputs.clone()))
                && t.sort(other) == t.sort(term)
                && self.values[&other] != self.values[&term]
            {
                let are_equal = t.and_all(inputs.into_iter().zip(theirs).map(|(a, b)| t.eq(a, b)));
                lemmas.push(t.implies(are_equal, t.eq(term, other)));
            }
        }
        lemmas
    }
}

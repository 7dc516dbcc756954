//! Removes the operators that have no circuit of their own: floats and signed division.

use lockstep_term::{Args, Meter, Op, Term, Terms, Unknown};
use rustc_hash::FxHashMap;

use crate::float::{self, Cores};

#[derive(Default)]
pub struct Lowering {
    pub cores: Cores,
    changed: FxHashMap<Term, Term>,
}

impl Lowering {
    pub fn lower(&mut self, terms: &Terms, root: Term, meter: &Meter) -> Result<Term, Unknown> {
        for term in terms.reachable(&[root]) {
            let old = terms.args(term);
            let args: Args = old.iter().map(|&arg| self.image(arg)).collect();
            let lowered = match terms.op(term) {
                _ if self.changed.contains_key(&term) => continue,
                Op::Float(op, format) => float::lower(terms, &mut self.cores, op, format, &args),
                op @ (Op::SDiv | Op::SRem) => signed_division(terms, op, args[0], args[1]),
                _ if args == old => continue,
                op => terms.make(op, &args),
            };
            meter.spend_on_term(terms)?;
            self.changed.insert(term, lowered);
        }
        Ok(self.image(root))
    }

    fn image(&self, term: Term) -> Term {
        self.changed.get(&term).copied().unwrap_or(term)
    }
}

pub fn absolute(t: &Terms, a: Term) -> Term {
    t.ite(t.sign_bit(a), t.neg(a), a)
}

/// Divides the magnitudes, so that signed and unsigned division share one circuit and one set of lemmas.
fn signed_division(t: &Terms, op: Op, a: Term, b: Term) -> Term {
    let (x, y) = (absolute(t, a), absolute(t, b));
    let (size, negative) = match op {
        Op::SDiv => (t.udiv(x, y), t.xor(t.sign_bit(a), t.sign_bit(b))),
        _ => (t.urem(x, y), t.sign_bit(a)),
    };
    t.ite(negative, t.neg(size), size)
}

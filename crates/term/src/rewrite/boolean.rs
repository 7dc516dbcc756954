//! Rules for conjunction and choice.

use smallvec::SmallVec;

use crate::{Op, Sort, Term, Terms};

/// Longer conjunctions stay nested, so that a growing path condition is shared and not copied.
const LONGEST_FLATTENED: usize = 8;

/// A longer one is part of so many paths that searching it for each would be quadratic.
const LONGEST_SEARCHED: usize = 256;

impl Terms {
    pub(super) fn rewrite_and(&self, args: &[Term]) -> Option<Term> {
        let mut parts: SmallVec<[Term; 16]> = SmallVec::new();
        for &arg in args {
            match self.op(arg) {
                _ if arg == Term::FALSE => return Some(Term::FALSE),
                _ if arg == Term::TRUE => {}
                Op::And if self.arity(arg) <= LONGEST_FLATTENED => parts.extend(self.args(arg)),
                _ => parts.push(arg),
            }
        }
        parts.sort_unstable();
        parts.dedup();
        let holds =
            |term: &Term| parts.binary_search(term).is_ok() || args.binary_search(term).is_ok();
        let negation = |term: Term| self.matches(term, Op::Not).map(|[inner]| inner);
        let mut refuted: SmallVec<[Term; 16]> =
            parts.iter().filter_map(|&part| negation(part)).collect();
        // a & !a => false
        if refuted.iter().any(holds) {
            return Some(Term::FALSE);
        }
        refuted.sort_unstable();
        let fails = |term: &Term| {
            refuted.binary_search(term).is_ok() || negation(*term).is_some_and(|it| holds(&it))
        };
        for (position, &part) in parts.iter().enumerate() {
            let Some(inner) = negation(part).filter(|&inner| self.is_short_conjunction(inner))
            else {
                continue;
            };
            let inner = self.args(inner);
            // !a & !(a & b) => !a, and a & !(a & b) => a & !b
            parts[position] = if inner.iter().any(fails) {
                Term::TRUE
            } else if inner.iter().any(holds) {
                self.not(self.and_all(inner.iter().copied().filter(|term| !holds(term))))
            } else {
                continue;
            };
            return Some(self.and_all(parts));
        }
        match parts[..] {
            [] => Some(Term::TRUE),
            [only] => Some(only),
            [a, b] if let Some(merged) = self.merge_cases(a, b) => Some(merged),
            _ => (parts[..] != *args).then(|| self.intern(Op::And, &parts)),
        }
    }

    /// !(p & c) & !(p & !c) => !p, which is the condition of a block where two branches meet again.
    fn merge_cases(&self, a: Term, b: Term) -> Option<Term> {
        let ([a], [b]) = (self.matches(a, Op::Not)?, self.matches(b, Op::Not)?);
        if !self.is_short_conjunction(a) || !self.is_short_conjunction(b) {
            return None;
        }
        let (a, b) = (self.args(a), self.args(b));
        let only_in = |own: &[Term], other: &[Term]| {
            self.and_all(own.iter().copied().filter(|term| other.binary_search(term).is_err()))
        };
        let shared = || a.iter().copied().filter(|term| b.binary_search(term).is_ok());
        let count = shared().count();
        let opposite = count > 0
            && count + 1 == a.len().min(b.len())
            && only_in(&a, &b) == self.not(only_in(&b, &a));
        opposite.then(|| self.not(self.and_all(shared())))
    }

    fn is_short_conjunction(&self, term: Term) -> bool {
        self.op(term) == Op::And && self.arity(term) <= LONGEST_SEARCHED
    }

    pub(super) fn rewrite_ite(&self, condition: Term, a: Term, b: Term) -> Option<Term> {
        if let Some([inner]) = self.matches(condition, Op::Not) {
            return Some(self.ite(inner, b, a));
        }
        if let Some(plain) = self.untidied_if(condition, a) {
            return Some(self.ite(condition, plain, b));
        }
        // ite(a = b, a, b) => b
        if self.matches(condition, Op::Eq).is_some_and(|sides| sides == [a, b] || sides == [b, a]) {
            return Some(b);
        }
        if self.sort(a) == Sort::Bool
            && let Some(simpler) = self.rewrite_boolean_ite(condition, a, b)
        {
            return Some(simpler);
        }
        match (self.matches(a, Op::Ite), self.matches(b, Op::Ite)) {
            (Some([inner, x, _]), _) if inner == condition => Some(self.ite(condition, x, b)),
            (_, Some([inner, _, y])) if inner == condition => Some(self.ite(condition, a, y)),
            // ite(c, ite(d, x, b), b) => ite(c & d, x, b), and its mirror images
            (Some([inner, x, y]), _) if y == b => Some(self.ite(self.and(condition, inner), x, b)),
            (Some([inner, x, y]), _) if x == b => {
                Some(self.ite(self.and(condition, self.not(inner)), y, b))
            }
            (_, Some([inner, x, y])) if x == a => Some(self.ite(self.or(condition, inner), a, y)),
            (_, Some([inner, x, y])) if y == a => {
                Some(self.ite(self.or(condition, self.not(inner)), a, x))
            }
            _ => self.bit_of_condition(condition, a, b),
        }
    }

    fn rewrite_boolean_ite(&self, condition: Term, a: Term, b: Term) -> Option<Term> {
        let given = |branch: Term, value: bool| match branch {
            _ if branch == condition => Some(value),
            _ if self.matches(branch, Op::Not) == Some([condition]) => Some(!value),
            _ => self.as_bool(branch),
        };
        Some(match (given(a, true), given(b, false)) {
            (Some(true), _) => self.or(condition, b),
            (Some(false), _) => self.and(self.not(condition), b),
            (_, Some(true)) => self.implies(condition, a),
            (_, Some(false)) => self.and(condition, a),
            _ if self.matches(a, Op::Not) == Some([b]) || self.matches(b, Op::Not) == Some([a]) => {
                self.eq(condition, a)
            }
            _ => return None,
        })
    }

    /// ite(x = 1, 1, 0) => x, and ite(x = 1, 0, 1) => ~x, on one bit
    fn bit_of_condition(&self, condition: Term, a: Term, b: Term) -> Option<Term> {
        let [bit, one] = self.matches(condition, Op::Eq)?;
        let single = |term| self.sort(term) == Sort::BitVec(1) && self.is_const(term);
        (single(one) && single(a) && single(b))
            .then(|| if a == one { bit } else { self.bv_not(bit) })
    }
}

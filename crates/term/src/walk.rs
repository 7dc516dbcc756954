//! Walks over the term graph. Each takes time in proportion to the terms it visits, and none recurses.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::{Args, Meter, Node, Term, Terms, Unknown};

/// A simultaneous replacement of terms that remembers its results from one use to the next.
#[derive(Clone, Debug, Default)]
pub struct Substitution {
    results: FxHashMap<Term, Term>,
    /// No term older than this can contain a replaced one.
    oldest: Option<Term>,
}

impl Substitution {
    /// Replaces the first of each pair by the second, which is not itself searched.
    pub fn new(pairs: impl IntoIterator<Item = (Term, Term)>) -> Substitution {
        let results: FxHashMap<Term, Term> = pairs.into_iter().collect();
        Substitution { oldest: results.keys().min().copied(), results }
    }

    pub fn apply(&mut self, terms: &Terms, term: Term) -> Term {
        let Ok(result) = self.apply_or_stop::<std::convert::Infallible>(terms, term, || Ok(()));
        result
    }

    /// Like [`Substitution::apply`], but gives up when the budget runs out.
    pub fn apply_within(
        &mut self,
        terms: &Terms,
        term: Term,
        meter: &Meter,
    ) -> Result<Term, Unknown> {
        self.apply_or_stop(terms, term, || meter.spend_on_term(terms))
    }

    fn apply_or_stop<E>(
        &mut self,
        terms: &Terms,
        root: Term,
        step: impl Fn() -> Result<(), E>,
    ) -> Result<Term, E> {
        let Some(oldest) = self.oldest else { return Ok(root) };
        let mut stack: SmallVec<[Term; 32]> = SmallVec::from_slice(&[root]);
        while let Some(&term) = stack.last() {
            if term < oldest || self.results.contains_key(&term) {
                stack.pop();
                continue;
            }
            let old = terms.args(term);
            let mut new = Args::new();
            for &arg in &old {
                match if arg < oldest { Some(&arg) } else { self.results.get(&arg) } {
                    Some(&result) => new.push(result),
                    None => stack.push(arg),
                }
            }
            if new.len() == old.len() {
                step()?;
                self.results
                    .insert(term, if new == old { term } else { terms.make(terms.op(term), &new) });
                stack.pop();
            }
        }
        Ok(self.results.get(&root).copied().unwrap_or(root))
    }
}

impl Terms {
    /// Replaces the first of each pair by the second, all at once.
    pub fn substitute(&self, term: Term, pairs: &[(Term, Term)]) -> Term {
        Substitution::new(pairs.iter().copied()).apply(self, term)
    }

    /// Every term under the roots and the roots themselves, oldest first, so operands come before their users.
    pub fn reachable(&self, roots: &[Term]) -> Vec<Term> {
        let mut seen = FxHashSet::with_capacity_and_hasher(64, Default::default());
        let mut found: Vec<Term> =
            roots.iter().copied().filter(|&root| seen.insert(root)).collect();
        let mut next = 0;
        while let Some(&term) = found.get(next) {
            found.extend(self.args(term).into_iter().filter(|&arg| seen.insert(arg)));
            next += 1;
        }
        found.sort_unstable();
        found
    }

    /// The leaves of the conjunction at the top of a formula.
    pub fn conjuncts(&self, formula: Term) -> Vec<Term> {
        let (mut leaves, mut pending, mut seen) =
            (Vec::new(), vec![formula], rustc_hash::FxHashSet::default());
        while let Some(term) = pending.pop() {
            match self.op(term) {
                crate::Op::And => {
                    pending.extend(self.args(term).into_iter().filter(|&it| seen.insert(it)))
                }
                _ => leaves.extend((term != Term::TRUE).then_some(term)),
            }
        }
        leaves
    }

    /// The variables that occur under the roots, oldest first.
    pub fn free_variables(&self, roots: &[Term]) -> Vec<Term> {
        let mut found = self.reachable(roots);
        found.retain(|&term| self.is_var(term));
        found
    }

    /// Gives `root` and all under it an entry in `results`, operands first. The walk stops at existing entries.
    pub fn fill<T>(
        &self,
        root: Term,
        results: &mut FxHashMap<Term, T>,
        mut compute: impl FnMut(Term, &Node, &FxHashMap<Term, T>) -> T,
    ) {
        let mut stack: SmallVec<[Term; 32]> = SmallVec::from_slice(&[root]);
        while let Some(&term) = stack.last() {
            if results.contains_key(&term) {
                stack.pop();
                continue;
            }
            let (node, height) = (self.node(term), stack.len());
            stack.extend(node.args.iter().copied().filter(|arg| !results.contains_key(arg)));
            if stack.len() == height {
                let result = compute(term, &node, results);
                results.insert(term, result);
                stack.pop();
            }
        }
    }
}

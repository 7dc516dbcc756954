//! Pushes the quantifier inward, so that independent parts, such as the lanes of a vector, get their own instances.
//! Otherwise the loop would need an instance for each combination of theirs.

use lockstep_term::{Meter, Sort, Term, Terms, Unknown};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Part;
use crate::facts::{conjuncts, disjuncts};

const DEEPEST: u32 = 6;

/// The formula with a placeholder for each quantified part, and those parts. Placeholders occur only positively.
pub(super) fn narrow(
    terms: &Terms,
    formula: Term,
    universals: &FxHashSet<Term>,
    meter: &Meter,
) -> Result<(Term, Vec<Part>), Unknown> {
    let mut dependent = universals.clone();
    for term in terms.reachable(&[formula]) {
        if terms.args(term).iter().any(|arg| dependent.contains(arg)) {
            dependent.insert(term);
        }
    }
    let mut scopes = Scopes { terms, meter, dependent, parts: Vec::new() };
    let skeleton = scopes.conjunction(formula, 0)?;
    Ok((skeleton, scopes.parts))
}

struct Scopes<'a> {
    terms: &'a Terms,
    meter: &'a Meter<'a>,
    /// The terms that contain a universal variable.
    dependent: FxHashSet<Term>,
    parts: Vec<Part>,
}

impl Scopes<'_> {
    fn universals(&self, formula: Term) -> Result<Vec<Term>, Unknown> {
        let mut found = self.terms.reachable(&[formula]);
        self.meter.spend(found.len() as u64 * 60)?;
        found.retain(|term| self.terms.is_var(*term) && self.dependent.contains(term));
        Ok(found)
    }

    /// The quantifier distributes over any conjunction.
    fn conjunction(&mut self, formula: Term, depth: u32) -> Result<Term, Unknown> {
        let parts =
            conjuncts(self.terms, formula).into_iter().map(|part| self.disjunction(part, depth));
        let parts = parts.collect::<Result<Vec<_>, _>>()?;
        Ok(self.terms.and_all(parts))
    }

    /// It distributes over a disjunction of parts that share no universal variable.
    fn disjunction(&mut self, formula: Term, depth: u32) -> Result<Term, Unknown> {
        let t = self.terms;
        let alternatives = disjuncts(t, formula);
        // Each alternative points to an earlier one of its group, or to itself.
        let mut links: Vec<usize> = (0..alternatives.len()).collect();
        let leader = |links: &[usize], mut index: usize| {
            while links[index] != index {
                index = links[index];
            }
            index
        };
        let mut first_user: FxHashMap<Term, usize> = FxHashMap::default();
        for (index, &alternative) in alternatives.iter().enumerate() {
            for variable in self.universals(alternative)? {
                let (a, b) = (
                    leader(&links, index),
                    leader(&links, *first_user.entry(variable).or_insert(index)),
                );
                links[a.max(b)] = a.min(b);
            }
        }
        let mut groups = vec![Vec::new(); alternatives.len()];
        alternatives
            .iter()
            .enumerate()
            .for_each(|(index, &it)| groups[leader(&links, index)].push(it));
        let mut results = Vec::new();
        for group in groups.into_iter().filter(|group| !group.is_empty()) {
            let body = t.or_all(group.iter().copied());
            let universals = self.universals(body)?;
            results.push(if universals.is_empty() {
                body
            } else if group.len() == 1 && depth < DEEPEST && conjuncts(t, body).len() > 1 {
                self.conjunction(body, depth + 1)?
            } else {
                let placeholder = t.var("part", Sort::Bool);
                self.parts.push(Part { placeholder, body, universals, instances: Term::TRUE });
                placeholder
            });
        }
        Ok(t.or_all(results))
    }
}

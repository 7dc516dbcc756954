//! The facts about one predicate that no sample refutes, from the simplest kind to the most elaborate.

use std::ops::Range;

use lockstep_term::{Model, Term, Value};
use rustc_hash::FxHashSet;

use super::features::{Features, Vocabulary};
use super::hull::{Equation, equations};
use super::patterns::Patterns;
use crate::arena::{Arena, Role, number};
use crate::horn::{Fact, Predicate};

/// A variable with fewer values in the samples satisfies polynomial equations by accident.
const FEWEST_VALUES: usize = 5;
/// A sample with a larger number may have wrapped around.
const SMALL: i128 = 1 << 24;
/// How many independent variables the products of two, and of three, are formed from.
const MOST_FACTORS: [usize; 2] = [7, 3];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Equations,
    Patterns,
    Bounds,
    Congruences,
    Derived,
    Differences,
    Products,
    /// Equations and bounds that involve the contents of memory.
    Cells,
}

/// A family, and whether it is tried in each case separately.
type Level = (Family, bool);

/// One sample, as the values of the features.
struct Row {
    numbers: Vec<i128>,
    derived: Vec<i128>,
    compared: Vec<i128>,
    atoms: Vec<bool>,
    cases: Vec<bool>,
    hypotheses: Vec<bool>,
}

pub(super) struct Candidates<'a> {
    t: &'a Arena,
    predicate: &'a Predicate,
    features: Features,

    thresholds: &'a [i128],
    /// The instances of the user's patterns that are not refuted.
    patterns: Vec<Term>,
    rows: Vec<Row>,
    levels: Vec<(Level, Option<Vec<Fact>>)>,
    /// Facts that a sample refuted, or that the solver could not decide.
    rejected: FxHashSet<Fact>,
}

pub(super) fn model(predicate: &Predicate, values: impl IntoIterator<Item = Value>) -> Model {
    let mut model = Model::default();
    predicate
        .parameters
        .iter()
        .zip(values)
        .for_each(|(&parameter, value)| model.set(parameter, value));
    model
}

impl<'a> Candidates<'a> {
    pub fn new(
        t: &'a Arena,
        predicate: &'a Predicate,
        vocabulary: &'a Vocabulary,
        patterns: &Patterns,
    ) -> Self {
        use Family::{
            Bounds, Cells, Congruences, Derived, Differences, Equations, Patterns, Products,
        };
        let features = Features::new(t, predicate, vocabulary);
        let plain = [Equations, Patterns, Congruences, Bounds, Cells, Derived, Differences];
        let by_cases = [Equations, Derived, Bounds, Cells];
        let mut levels = Vec::from(plain.map(|family| (family, false)));
        levels.extend(by_cases.map(|family| (family, true)));
        // Products are hard on the solver, so they come late unless the programs multiply too.
        let position = if vocabulary.nonlinear { plain.len() - 3 } else { levels.len() - 2 };
        levels.splice(position..position, [(Products, false), (Products, true)]);
        let (patterns, levels) = (
            patterns.instances(t, &predicate.parameters),
            levels.into_iter().map(|level| (level, None)).collect(),
        );
        let mut candidates = Self {
            t,
            predicate,
            features,
            thresholds: &vocabulary.thresholds,
            patterns,
            rows: Vec::new(),
            levels,
            rejected: FxHashSet::default(),
        };
        predicate
            .samples
            .iter()
            .for_each(|sample| candidates.add_sample(&model(predicate, sample.iter().cloned())));
        candidates
    }

    pub fn add_sample(&mut self, sample: &Model) {
        let (t, features) = (self.t, &self.features);
        let numbers =
            |terms: &[Term]| terms.iter().map(|&term| number(&sample.eval(t, term))).collect();
        let truths = |terms: &[Term]| terms.iter().map(|&term| sample.eval_bool(t, term)).collect();
        self.rows.push(Row {
            numbers: numbers(&features.numbers),
            derived: numbers(&features.derived),
            compared: numbers(&features.compared),
            atoms: features.atoms.iter().map(|&(_, atom)| sample.eval_bool(t, atom)).collect(),
            cases: truths(&features.cases),
            hypotheses: truths(&self.predicate.hypotheses),
        });
        self.patterns.retain(|&instance| sample.eval_bool(t, instance));
        self.levels.iter_mut().for_each(|(_, facts)| *facts = None);
    }

    pub fn reject(&mut self, fact: Fact) {
        self.rejected.insert(fact);
    }

    pub fn level_count(&self) -> usize {
        self.levels.len()
    }

    /// The facts of a level that rule out a state. Of the plain equations all are taken, and otherwise the first.
    pub fn excluding(&mut self, level: usize, state: &Model) -> Vec<Fact> {
        let facts =
            self.levels[level].1.take().unwrap_or_else(|| self.generate(self.levels[level].0));
        let excludes = |fact: &Fact| {
            !self.rejected.contains(fact)
                && state.eval_bool(self.t, fact.guard)
                && !state.eval_bool(self.t, fact.claim)
        };
        let mut found: Vec<Fact> = facts
            .iter()
            .copied()
            .filter(excludes)
            .take(if level == 0 { usize::MAX } else { 1 })
            .collect();
        let guard = found.first().map(|fact| fact.guard);
        found.retain(|fact| Some(fact.guard) == guard);
        self.levels[level].1 = Some(facts);
        found
    }

    fn generate(&self, (family, by_cases): Level) -> Vec<Fact> {
        let t = self.t;
        let mut groups: Vec<(Term, Vec<&Row>)> = match &self.predicate.hypotheses[..] {
            [] => vec![(Term::TRUE, self.rows.iter().collect())],
            hypotheses => (0..hypotheses.len())
                .map(|at| {
                    (hypotheses[at], self.rows.iter().filter(|row| row.hypotheses[at]).collect())
                })
                .collect(),
        };
        let mut facts = Vec::new();
        for (guard, rows) in groups.drain(..) {
            let claims = self.claims(family, &rows);
            if !by_cases {
                facts.extend(claims.into_iter().map(|claim| Fact { guard, claim }));
                continue;
            }
            for (at, truth) in
                (0..self.features.cases.len()).flat_map(|at| [(at, true), (at, false)])
            {
                let some: Vec<&Row> =
                    rows.iter().copied().filter(|row| row.cases[at] == truth).collect();
                if some.len() < rows.len() {
                    let guard = t.and(guard, t.eq(self.features.cases[at], t.bool(truth)));
                    let new = self
                        .claims(family, &some)
                        .into_iter()
                        .filter(|claim| !claims.contains(claim));
                    facts.extend(new.map(|claim| Fact { guard, claim }));
                }
            }
        }
        facts
    }

    fn claims(&self, family: Family, rows: &[&Row]) -> Vec<Term> {
        if rows.is_empty() {
            return vec![Term::FALSE];
        }
        let (t, features) = (self.t, &self.features);
        let numbers: Vec<Vec<i128>> = rows.iter().map(|row| row.numbers.clone()).collect();
        let linear = equations(&numbers);
        let free: Vec<usize> = (0..features.numbers.len())
            .filter(|&at| linear.iter().all(|known| known.coefficients[0].0 != at))
            .collect();
        let is_pointer = |at: usize| {
            t.is_var(features.numbers[at]) && t.domain(features.numbers[at]).role == Role::Pointer
        };
        // The equations that determine a further column from the independent ones.
        let extended = |terms: Vec<Term>, values: &dyn Fn(&Row) -> Vec<i128>| {
            let columns: Vec<Term> =
                free.iter().map(|&at| features.numbers[at]).chain(terms).collect();
            let rows: Vec<Vec<i128>> = rows
                .iter()
                .map(|row| free.iter().map(|&at| row.numbers[at]).chain(values(row)).collect())
                .collect();
            equations(&rows).iter().map(|equation| equation.term(t, &columns)).collect()
        };
        let (variables, cells) =
            (0..features.variable_count, features.variable_count..features.numbers.len());
        let determining = |columns: Range<usize>| {
            let found =
                linear.iter().filter(move |known| columns.contains(&known.coefficients[0].0));
            found.map(|equation| equation.term(t, &features.numbers))
        };
        let bounding = |columns: Range<usize>| {
            columns.flat_map(|at| match features.numbers[at] {
                pointer if is_pointer(at) => Vec::from_iter(
                    numbers.iter().all(|row| row[at] != 0).then(|| t.ne(pointer, t.int(0))),
                ),
                number => self.bounds(number, rows, &|row| row.numbers[at]),
            })
        };
        match family {
            Family::Equations => {
                let mut subjects = FxHashSet::default();
                let atoms = features.atoms.iter().enumerate().filter(|&(at, &(subject, _))| {
                    rows.iter().all(|row| row.atoms[at]) && subjects.insert(subject)
                });
                determining(variables).chain(atoms.map(|(_, &(_, atom))| atom)).collect()
            }
            Family::Cells => determining(cells.clone()).chain(bounding(cells)).collect(),
            Family::Patterns => self.patterns.clone(),
            Family::Bounds => {
                let compared = features.compared.iter().enumerate();
                let compared =
                    compared.flat_map(|(at, &sum)| self.bounds(sum, rows, &|row| row.compared[at]));
                compared.chain(bounding(variables)).collect()
            }
            Family::Differences => {
                let distinct: Vec<usize> = (0..features.numbers.len())
                    .filter(|&at| {
                        linear.iter().all(|known| {
                            known.coefficients[0].0 != at || known.coefficients.len() > 2
                        })
                    })
                    .collect();
                let pairs = distinct
                    .iter()
                    .flat_map(|&a| distinct.iter().map(move |&b| (a, b)))
                    .filter(|&(a, b)| a != b && is_pointer(a) == is_pointer(b));
                let bound = |(a, b): (usize, usize)| {
                    let most = rows
                        .iter()
                        .map(|row| row.numbers[a] - row.numbers[b])
                        .max()
                        .filter(|&most| most <= 1)?;
                    Some(t.int_le(
                        t.int_sub(features.numbers[a], features.numbers[b]),
                        t.int(most.max(-1)),
                    ))
                };
                pairs.filter_map(bound).collect()
            }
            Family::Congruences => {
                let is_small = |row: &Vec<i128>| {
                    (0..row.len()).all(|at| row[at].abs() < SMALL || is_pointer(at))
                };
                let small: Vec<Vec<i128>> =
                    numbers.iter().filter(|row| is_small(row)).cloned().collect();
                equations(&small)
                    .iter()
                    .filter(|found| !linear.contains(found))
                    .filter_map(|found| self.congruence(found, &numbers))
                    .collect()
            }
            Family::Derived => extended(features.derived.clone(), &|row| row.derived.clone()),
            Family::Products => {
                let varies = |at: usize| {
                    numbers.iter().map(|row| row[at]).collect::<FxHashSet<_>>().len()
                        >= FEWEST_VALUES
                };
                let factors: Vec<usize> = free
                    .iter()
                    .copied()
                    .filter(|&at| variables.contains(&at) && !is_pointer(at) && varies(at))
                    .take(MOST_FACTORS[0])
                    .collect();
                let longer = |shorter: &[Vec<usize>]| -> Vec<Vec<usize>> {
                    let extensions = |product: &Vec<usize>| {
                        factors
                            .iter()
                            .filter(|&at| Some(at) >= product.last())
                            .map(|&at| [&product[..], &[at]].concat())
                            .collect::<Vec<_>>()
                    };
                    shorter.iter().flat_map(extensions).collect()
                };
                let squares = longer(&longer(&[Vec::new()]));
                let found = |products: &[Vec<usize>]| -> Vec<Term> {
                    let terms = products.iter().filter_map(|product| {
                        product
                            .iter()
                            .map(|&at| features.numbers[at])
                            .reduce(|a, b| t.int_mul(a, b))
                    });
                    let value = |row: &Row, product: &Vec<usize>| {
                        product
                            .iter()
                            .fold(1i128, |value, &at| value.saturating_mul(row.numbers[at]))
                            .clamp(-1 << 125, 1 << 125)
                    };
                    // With too few samples, any curve goes through them.
                    if rows.len() < products.len() + free.len() + 2 {
                        Vec::new()
                    } else {
                        extended(terms.collect(), &|row| {
                            products.iter().map(|product| value(row, product)).collect()
                        })
                    }
                };
                let quadratic = found(&squares);
                if quadratic.is_empty() && factors.len() <= MOST_FACTORS[1] {
                    found(&[longer(&squares), squares].concat())
                } else {
                    quadratic
                }
            }
        }
    }

    /// The tightest thresholds below and above a quantity.
    fn bounds(&self, quantity: Term, rows: &[&Row], value: &dyn Fn(&Row) -> i128) -> Vec<Term> {
        let t = self.t;
        let (least, most) = rows
            .iter()
            .map(|row| value(row))
            .fold((i128::MAX, i128::MIN), |(least, most), each| (least.min(each), most.max(each)));
        let below = self
            .thresholds
            .iter()
            .rfind(|&&each| each <= least)
            .map(|&each| t.int_le(t.int(each), quantity));
        let above = self
            .thresholds
            .iter()
            .find(|&&each| each >= most)
            .map(|&each| t.int_le(quantity, t.int(each)));
        below.into_iter().chain(above).collect()
    }

    /// The equation modulo the size of its narrowest type, if it holds so.
    fn congruence(&self, equation: &Equation, rows: &[Vec<i128>]) -> Option<Term> {
        let (t, numbers) = (self.t, &self.features.numbers);
        let variables =
            equation.coefficients.iter().map(|&(at, _)| numbers[at]).filter(|&each| t.is_var(each));
        let modulus = variables.map(|each| t.domain(each).high - t.domain(each).low + 1).min()?;
        let holds = rows.iter().all(|row| equation.holds_modulo(row, modulus));
        holds.then(|| t.eq(t.int_mod(equation.difference(t, numbers), t.int(modulus)), t.int(0)))
    }
}

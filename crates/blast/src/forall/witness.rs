//! Finds terms for the universal variables that make a part false in a model, and in as many others as possible.
//!
//! A literal would rule out little more than the one model, and there are 2^32 models for each word.

use fastrand::Rng;
use lockstep_term::{Bv, Meter, Model, Op, Sort, Substitution, Term, Terms, Unknown, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Part, invert, specialise};
use crate::search;
use crate::tape::Tape;

const FEWEST_GUESSES: usize = 40;
const MOST_GUESSES: usize = 2000;
const TICKS_PER_GUESS: u64 = 3000;
const MOST_CANDIDATES: usize = 24;

/// A term for each universal variable of a part, in its order.
type Choice = Vec<Term>;

pub(super) struct Witnesses<'a> {
    terms: &'a Terms,
    meter: &'a Meter<'a>,
    hints: &'a [FxHashMap<Term, Term>],
    rng: Rng,
    /// Grows with each search, because many rounds mean that the earlier guesses were poor.
    guesses: usize,
}

impl<'a> Witnesses<'a> {
    pub fn new(
        terms: &'a Terms,
        hints: &'a [FxHashMap<Term, Term>],
        meter: &'a Meter<'a>,
    ) -> Witnesses<'a> {
        Witnesses { terms, meter, hints, rng: Rng::with_seed(0), guesses: FEWEST_GUESSES }
    }

    /// Terms that make the part false in the first sample, or `None` if it holds there for all values.
    pub fn find(
        &mut self,
        part: &Part,
        samples: &[Model],
    ) -> Result<Option<Vec<(Term, Term)>>, Unknown> {
        let t = self.terms;
        let mut probe = Probe::new(t, part, samples, self.meter)?;
        let hint: Choice = part.universals.iter().map(|variable| self.hints[0][variable]).collect();
        let candidates: Vec<Vec<Term>> =
            part.universals.iter().map(|&it| self.candidates(it, &probe)).collect();
        let mut best = self.best_guess(part, &mut probe, &hint, &candidates)?;
        if best.0 < samples.len() {
            let start = if best.0 > 0 {
                best.1.clone()
            } else {
                let refuted = t.not(specialise(t, part, &samples[0], self.meter)?);
                let Some(values) = search::find_model(t, refuted, self.meter)? else {
                    return Ok(None);
                };
                part.universals.iter().map(|&variable| t.value(&values.eval(t, variable))).collect()
            };
            let choice = self.generalise(part, &mut probe, start, &candidates)?;
            best = best.max((probe.score(&choice)?, choice));
        }
        if best.0 == 0 {
            return Err(Unknown::Failure(
                "a counterexample to a quantified formula did not hold".into(),
            ));
        }
        Ok(Some(part.universals.iter().copied().zip(best.1).collect()))
    }

    /// The best of some choices made without a solver, and its score.
    fn best_guess(
        &mut self,
        part: &Part,
        probe: &mut Probe,
        hint: &Choice,
        candidates: &[Vec<Term>],
    ) -> Result<(usize, Choice), Unknown> {
        let t = self.terms;
        let mut best = (probe.score(hint)?, hint.clone());
        let mut close =
            Substitution::new(part.universals.iter().copied().zip(hint.iter().copied()));
        let mut solved: Vec<(usize, Term)> = Vec::new();
        for (variable, term) in
            invert::solutions(t, part.body, |it| probe.holds(it), |it| probe.is_dependent(it))
        {
            solved.extend(
                part.universals
                    .binary_search(&variable)
                    .ok()
                    .map(|index| (index, close.apply(t, term))),
            );
        }
        let end = self.meter.spent() + self.guesses as u64 * TICKS_PER_GUESS;
        self.guesses = MOST_GUESSES.min(self.guesses + self.guesses / 2);
        for number in 0..MOST_GUESSES {
            if best.0 == probe.samples.len() || number >= FEWEST_GUESSES && self.meter.spent() > end
            {
                break;
            }
            let mut choice = hint.clone();
            match number {
                // Every variable solved at once, then one at a time, then at random.
                0 => solved.iter().rev().for_each(|&(index, term)| choice[index] = term),
                _ if number < FEWEST_GUESSES / 2
                    && let Some(&(index, term)) = solved.get(number - 1) =>
                {
                    choice[index] = term
                }
                _ => {
                    choice = self.guess(part, candidates, number);
                    let few = solved.iter().filter(|_| number % 4 == 0 && self.rng.bool());
                    few.for_each(|&(index, term)| choice[index] = term);
                }
            }
            let score = probe.score(&choice)?;
            if score > best.0 {
                best = (score, choice);
            }
        }
        Ok(best)
    }

    /// The hinted terms, then free variables of the same sort from the newest, then boundary values.
    fn candidates(&self, variable: Term, probe: &Probe) -> Vec<Term> {
        let (t, sort) = (self.terms, self.terms.sort(variable));
        let mut found: Vec<Term> = self.hints.iter().map(|hint| hint[&variable]).collect();
        found.extend(
            probe
                .independent_terms()
                .filter(|&term| t.is_var(term) && t.sort(term) == sort)
                .take(MOST_CANDIDATES),
        );
        let mut seen = FxHashSet::default();
        found.retain(|&term| seen.insert(term));
        match sort {
            Sort::BitVec(width) => {
                found.extend(
                    [Bv::zero, Bv::ones, Bv::one, Bv::signed_min, Bv::signed_max]
                        .map(|it| t.constant(it(width))),
                );
            }
            _ => found.extend([Term::FALSE, Term::TRUE]),
        }
        found
    }

    /// A hint with some of its terms changed, to one candidate throughout or to any.
    fn guess(&mut self, part: &Part, candidates: &[Vec<Term>], number: usize) -> Choice {
        let hint = &self.hints[number % self.hints.len()];
        let (rng, count) = (&mut self.rng, candidates.len() as u32);
        let (shared, changes) = ((rng.u32(..4) == 0).then(|| rng.u32(..)), rng.u32(1..=2 * count));
        // The earlier candidates are the likelier ones.
        let reach = 2 << rng.u32(..5);
        let choose = |(variable, options): (&Term, &Vec<Term>)| {
            let pick = (shared.unwrap_or_else(|| rng.u32(..)) % reach) as usize;
            if rng.u32(..count) < changes { options[pick % options.len()] } else { hint[variable] }
        };
        part.universals.iter().zip(candidates).map(choose).collect()
    }

    /// Improves a choice that refutes the first sample, one variable at a time, keeping it refuted.
    fn generalise(
        &mut self,
        part: &Part,
        probe: &mut Probe,
        start: Choice,
        candidates: &[Vec<Term>],
    ) -> Result<Choice, Unknown> {
        let t = self.terms;
        probe.score(&start)?;
        let mut solutions = invert::solutions(
            t,
            part.body,
            |term| probe.holds(term),
            |term| probe.is_dependent(term),
        );
        // Each entry is a term over the free variables and the universal ones that are still open.
        let mut open: Choice = part.universals.clone();
        let mut order: Vec<usize> = (0..open.len()).collect();
        self.rng.shuffle(&mut order);
        // Those with a solution come first.
        let (mut pending, unsolved): (Vec<usize>, Vec<usize>) =
            order.into_iter().partition(|&index| {
                solutions.iter().any(|solution| solution.0 == part.universals[index])
            });
        pending.extend(unsolved);
        let mut close =
            Substitution::new(part.universals.iter().copied().zip(start.iter().copied()));
        for index in pending {
            let (variable, literal) =
                (part.universals[index], t.value(&probe.samples[0].eval(t, start[index])));
            let solved = solutions
                .iter()
                .filter(|solution| solution.0 == variable)
                .map(|solution| solution.1);
            let mut options: Vec<Term> =
                solved.filter(|&term| !t.free_variables(&[term]).contains(&variable)).collect();
            options.extend(&candidates[index]);
            options.extend(probe.terms_equal_to(literal).take(MOST_CANDIDATES / 4));
            options.push(start[index]);
            let mut best = (0, start[index]);
            for option in options {
                let mut replace = Substitution::new([(variable, option)]);
                let choice: Choice =
                    open.iter().map(|&term| close.apply(t, replace.apply(t, term))).collect();
                let score = probe.score(&choice)?;
                if score > best.0 {
                    best = (score, option);
                }
                if score == probe.samples.len() {
                    break;
                }
            }
            let mut replace = Substitution::new([(variable, best.1)]);
            let others = solutions.iter_mut().map(|solution| &mut solution.1);
            for term in open.iter_mut().chain(others) {
                *term = replace.apply_within(t, *term, self.meter)?;
            }
        }
        Ok(open.into_iter().map(|term| close.apply(t, term)).collect())
    }
}

/// Evaluates a part in each sample, for one choice after another.
struct Probe<'a> {
    terms: &'a Terms,
    meter: &'a Meter<'a>,
    samples: &'a [Model],
    tape: Tape,
    /// The positions of the part's universal variables.
    universals: Vec<usize>,
    /// For each step, whether it depends on them.
    dependent: Vec<bool>,
    /// The value of each step in each sample.
    values: Vec<Vec<Value>>,
}

impl<'a> Probe<'a> {
    fn new(
        terms: &'a Terms,
        part: &Part,
        samples: &'a [Model],
        meter: &'a Meter<'a>,
    ) -> Result<Probe<'a>, Unknown> {
        let tape = Tape::new(terms, part.body)?;
        let universals: Vec<usize> =
            part.universals.iter().filter_map(|&variable| tape.position(variable)).collect();
        let mut dependent = vec![false; tape.steps.len()];
        universals.iter().for_each(|&position| dependent[position] = true);
        for (position, step) in tape.steps.iter().enumerate() {
            dependent[position] |= step.operands.iter().any(|&operand| dependent[operand as usize]);
        }
        meter.spend((samples.len() * tape.steps.len()) as u64 * 150)?;
        let values = samples
            .iter()
            .map(|it| tape.steps.iter().map(|step| it.eval(terms, step.term)).collect())
            .collect();
        Ok(Probe { terms, meter, samples, tape, universals, dependent, values })
    }

    /// How many samples the choice refutes, or 0 if it does not refute the first.
    fn score(&mut self, choice: &[Term]) -> Result<usize, Unknown> {
        let mut refuted = 0;
        for (sample, values) in self.samples.iter().zip(&mut self.values) {
            let mut changed = vec![false; values.len()];
            let mut ticks = 4 * values.len() as u64;
            for (&position, &term) in self.universals.iter().zip(choice) {
                let value = sample.eval(self.terms, term);
                changed[position] =
                    value != std::mem::replace(&mut values[position], value.clone());
            }
            for (position, step) in self.tape.steps.iter().enumerate() {
                if !step.operands.iter().any(|&operand| changed[operand as usize]) {
                    continue;
                }
                let value = match step.op {
                    Op::Apply(function) => match sample.table(function) {
                        Some(table) => table.get(&step.operand_values(values)).clone(),
                        None => continue,
                    },
                    _ => step.eval(values),
                };
                ticks += step.ticks(self.terms);
                changed[position] = value != values[position];
                values[position] = value;
            }
            self.meter.spend(ticks + 50 * choice.len() as u64)?;
            refuted += usize::from(!values[values.len() - 1].is_true());
            if refuted == 0 {
                break;
            }
        }
        Ok(refuted)
    }

    /// The value of a condition in the first sample, under the last choice.
    fn holds(&self, term: Term) -> bool {
        self.tape.position(term).is_some_and(|position| self.values[0][position].is_true())
    }

    fn is_dependent(&self, term: Term) -> bool {
        self.tape.position(term).is_some_and(|position| self.dependent[position])
    }

    /// The subterms without universal variables, from the newest.
    fn independent_terms(&self) -> impl Iterator<Item = Term> {
        self.tape
            .steps
            .iter()
            .zip(&self.dependent)
            .rev()
            .filter(|(_, dependent)| !**dependent)
            .map(|(step, _)| step.term)
    }

    /// Those that have the literal's value in the first sample.
    fn terms_equal_to(&self, literal: Term) -> impl Iterator<Item = Term> {
        let value = self.terms.as_value(literal);
        self.independent_terms().filter(move |&term| {
            self.tape.position(term).map(|at| &self.values[0][at]) == value.as_ref()
        })
    }
}

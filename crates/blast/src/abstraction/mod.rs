//! Bit-blasting with uninterpreted functions and costly operators left opaque, refined as false solutions demand.
//!
//! A false solution is ruled out by the cheapest means that applies: that equal operands give equal results, then
//! cheap facts about the operator, then how it relates to another, and only then its circuit.

mod lemmas;
mod order;
mod relations;
#[cfg(test)]
mod tests;

use lockstep_term::{Args, Bv, Meter, Model, Op, Term, Terms, Unknown, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Outcome;
use crate::bits::{Assignment, Blaster, Prover, Treatment};
use crate::float::Core;
use crate::lower::Lowering;
use relations::{Use, relation};

/// Narrower operators cost less as circuits than a round of refinement does.
const NARROWEST_OPAQUE: u32 = 9;
/// With no more input bits than this, enumeration is quick, and opaque results would only add to them.
const MOST_BITS_TO_ENUMERATE: u32 = 18;

/// Relating operators takes time in the square of their number.
const MOST_RELATED: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    /// The cheap facts have been added.
    Facts,
    Circuit,
}

/// Variables that share their bits with terms, so that rewriting cannot see through a lemma about those terms.
#[derive(Default)]
struct Aliases {
    variables: FxHashMap<Term, Term>,
    terms: FxHashMap<Term, Term>,
}

impl Aliases {
    fn of(&mut self, t: &Terms, term: Term) -> Term {
        let variable = *self.variables.entry(term).or_insert_with(|| t.var("alias", t.sort(term)));
        self.terms.insert(variable, term);
        variable
    }
}

pub struct Abstraction<'a> {
    terms: &'a Terms,
    meter: &'a Meter<'a>,
    formula: Term,
    variables: Vec<Term>,
    lowering: Lowering,
    /// The lowered formula, then the lemmas.
    assertions: Vec<Term>,
    /// How many assertions the prover has.
    blasted: usize,
    details: FxHashMap<Term, Detail>,
    relations: FxHashMap<(Term, Term), Term>,
    aliases: Aliases,
    all_circuits: bool,
    blaster: Blaster,
    prover: Prover<'a>,
}

impl<'a> Abstraction<'a> {
    pub fn new(
        terms: &'a Terms,
        formula: Term,
        meter: &'a Meter<'a>,
    ) -> Result<Abstraction<'a>, Unknown> {
        let mut lowering = Lowering::default();
        let variables = terms.free_variables(&[formula]);
        let bits: u32 = variables.iter().filter_map(|&variable| terms.sort(variable).bits()).sum();
        Ok(Abstraction {
            terms,
            meter,
            formula,
            variables,
            assertions: vec![lowering.lower(terms, formula, meter)?],
            lowering,
            blasted: 0,
            details: FxHashMap::default(),
            relations: FxHashMap::default(),
            aliases: Aliases::default(),
            all_circuits: bits <= MOST_BITS_TO_ENUMERATE,
            blaster: Blaster::default(),
            prover: Prover::new(meter),
        })
    }

    /// Adds the lemmas that no false solution calls for, because they only shorten the search.
    pub fn add_shortcuts(&mut self) {
        self.assertions.extend(order::cancellations(self.terms, self.assertions[0]));
    }

    /// The share of the memory limit in use.
    pub fn load(&self) -> f64 {
        self.blaster.load()
    }

    /// Works until the meter reads about `end`. `near_miss` sees each false solution and may turn it into a true one.
    pub fn run(
        &mut self,
        end: u64,
        mut near_miss: impl FnMut(&Model) -> Result<Option<Model>, Unknown>,
    ) -> Result<Outcome<Model>, Unknown> {
        loop {
            self.blast_new_assertions()?;
            let assignment = match self.prover.run(&mut self.blaster.aig, end)? {
                Outcome::Found(assignment) => assignment,
                Outcome::Impossible => return Ok(Outcome::Impossible),
                Outcome::Open => return Ok(Outcome::Open),
            };
            let opaque = self.relevant_opaque_terms(&assignment)?;
            let model = self.model(&opaque, &assignment);
            if model.eval_bool(self.terms, self.formula) {
                return Ok(Outcome::Found(model));
            }
            if !self.add_congruences(&opaque, &assignment) {
                if let Some(model) = near_miss(&model)? {
                    return Ok(Outcome::Found(model));
                }
                self.refine(&opaque, &assignment)?;
            }
            if self.meter.spent() >= end {
                return Ok(Outcome::Open);
            }
        }
    }

    fn core(&self, term: Term) -> Option<Core> {
        let Op::Apply(function) = self.terms.op(term) else { return None };
        self.lowering.cores.get(function)
    }

    fn treatment(&self, term: Term) -> Treatment {
        let t = self.terms;
        let exact = || self.all_circuits || self.details.get(&term) == Some(&Detail::Circuit);
        match t.op(term) {
            Op::Var(_) => {
                self.aliases.terms.get(&term).map_or(Treatment::Opaque, |&it| Treatment::Same(it))
            }
            Op::Apply(_) => match self.core(term) {
                Some(core) if exact() => Treatment::Same(core.circuit(t, &t.args(term))),
                _ => Treatment::Opaque,
            },
            op @ (Op::Mul | Op::UDiv | Op::URem | Op::UMulOverflow | Op::SMulOverflow) => {
                let few_rows = |factor: Bv| factor.xor(&factor.shl_by(1)).count_ones() <= 6;
                let cheap = op == Op::Mul && t.as_const(t.arg(term, 1)).is_some_and(few_rows);
                let narrow = t.width(t.arg(term, 0)) < NARROWEST_OPAQUE;
                if cheap || narrow || exact() { Treatment::Circuit } else { Treatment::Opaque }
            }
            _ => Treatment::Circuit,
        }
    }

    fn blast_new_assertions(&mut self) -> Result<(), Unknown> {
        let mut blaster = std::mem::take(&mut self.blaster);
        for &assertion in &self.assertions[self.blasted..] {
            let lit =
                blaster.blast(self.terms, assertion, self.meter, |term| self.treatment(term))?;
            self.prover.require(lit);
        }
        (self.blaster, self.blasted) = (blaster, self.assertions.len());
        Ok(())
    }

    fn value(&self, term: Term, assignment: &Assignment) -> Value {
        self.blaster
            .value(self.terms, term, assignment)
            .unwrap_or_else(|| Value::zero(self.terms.sort(term)))
    }

    fn operand_values(&self, term: Term, assignment: &Assignment) -> Vec<Value> {
        self.terms.args(term).iter().map(|&arg| self.value(arg, assignment)).collect()
    }

    /// The opaque terms whose values the truth of the formula rests on, oldest first.
    fn relevant_opaque_terms(&self, assignment: &Assignment) -> Result<Vec<Term>, Unknown> {
        let (mut opaque, mut seen, mut stack) =
            (Vec::new(), FxHashSet::default(), vec![self.assertions[0]]);
        let holds = |term: Term| self.value(term, assignment).is_true();
        while let Some(term) = stack.pop() {
            if !seen.insert(term) {
                continue;
            }
            match self.treatment(term) {
                Treatment::Same(circuit) => stack.push(circuit),
                Treatment::Opaque if !self.terms.is_var(term) => opaque.push(term),
                _ => {}
            }
            stack.extend(deciding_operands(self.terms, term, holds));
        }
        self.meter.spend(seen.len() as u64 * 200 + self.blaster.aig.len() as u64 * 10)?;
        opaque.sort_unstable();
        Ok(opaque)
    }

    fn model(&self, opaque: &[Term], assignment: &Assignment) -> Model {
        let mut model = Model::default();
        self.variables
            .iter()
            .for_each(|&variable| model.set(variable, self.value(variable, assignment)));
        for &term in opaque.iter().rev() {
            if let (Op::Apply(function), None) = (self.terms.op(term), self.core(term)) {
                model.set_entry(
                    function,
                    self.operand_values(term, assignment),
                    self.value(term, assignment),
                );
            }
        }
        model
    }

    /// Adds a lemma for each pair of terms whose results differ on equal operands, and says whether there was one.
    fn add_congruences(&mut self, opaque: &[Term], assignment: &Assignment) -> bool {
        let (t, before) = (self.terms, self.assertions.len());
        let mut groups: FxHashMap<_, Vec<(Term, Args)>> = FxHashMap::default();
        for &term in opaque {
            let (op, mut args, mut values) =
                (t.op(term), t.args(term), self.operand_values(term, assignment));
            let commutes = op.is_commutative() || self.core(term).is_some_and(Core::commutes);
            if commutes && values[0] > values[1] {
                values.swap(0, 1);
                args.swap(0, 1);
            }
            let result = self.value(term, assignment);
            let group = groups.entry((op, values)).or_default();
            for (other, other_args) in group.iter().rev().take(4) {
                if self.value(*other, assignment) != result {
                    let equal = |args: &Args| {
                        t.and_all(args.iter().zip(other_args).map(|(&a, &b)| t.eq(a, b)))
                    };
                    let mut premise = equal(&args);
                    if commutes {
                        let mut swapped = args.clone();
                        swapped.swap(0, 1);
                        premise = t.or(premise, equal(&swapped));
                    }
                    self.assertions.push(t.implies(
                        premise,
                        t.eq(self.aliases.of(t, term), self.aliases.of(t, *other)),
                    ));
                }
            }
            group.push((term, args));
        }
        self.assertions.len() > before
    }

    fn is_wrong(&self, term: Term, assignment: &Assignment) -> bool {
        let t = self.terms;
        let literals: Args =
            self.operand_values(term, assignment).iter().map(|value| t.value(value)).collect();
        let right = match (t.op(term), self.core(term)) {
            (_, Some(core)) => core.reference(t, &literals),
            (Op::Apply(_), None) => return false,
            (op, None) => t.make(op, &literals),
        };
        t.as_value(right) != Some(self.value(term, assignment))
    }

    fn refine(&mut self, opaque: &[Term], assignment: &Assignment) -> Result<(), Unknown> {
        let wrong: Vec<Term> =
            opaque.iter().copied().filter(|&term| self.is_wrong(term, assignment)).collect();
        if wrong.is_empty() {
            return Err(Unknown::Failure("a false solution could not be ruled out".into()));
        }
        let before = self.assertions.len();
        wrong.iter().try_for_each(|&term| self.add_facts(term))?;
        if self.assertions.len() == before {
            self.add_relations(opaque, assignment)?;
        }
        if self.assertions.len() == before {
            self.details.extend(wrong.into_iter().map(|term| (term, Detail::Circuit)));
            self.blaster.forget();
            (self.prover, self.blasted) = (Prover::new(self.meter), 0);
        }
        Ok(())
    }

    fn add_facts(&mut self, term: Term) -> Result<(), Unknown> {
        let (t, args) = (self.terms, self.terms.args(term));
        if self.details.insert(term, Detail::Facts).is_none() {
            self.assertions.push(match self.core(term) {
                Some(core) => t.implies(core.domain(t, &args), core.facts(t, &args, term)),
                None => lemmas::facts(t, Use::of(t, term), &mut |term| self.aliases.of(t, term)),
            });
        }
        self.meter.spend_on_term(t)
    }

    /// Adds the relation of each pair of operators that the solution breaks.
    fn add_relations(&mut self, opaque: &[Term], assignment: &Assignment) -> Result<(), Unknown> {
        let t = self.terms;
        let operators = opaque
            .iter()
            .copied()
            .filter(|&term| !matches!(t.op(term), Op::Apply(_)))
            .take(MOST_RELATED);
        let mut values = FxHashMap::default();
        for (x, y) in operators
            .clone()
            .flat_map(|x| operators.clone().map(move |y| (x, y)))
            .filter(|(x, y)| x != y)
        {
            let [x_use, y_use] =
                [x, y].map(|it| Use { result: self.aliases.of(t, it), ..Use::of(t, it) });
            let lemma = *self.relations.entry((x, y)).or_insert_with(|| relation(t, x_use, y_use));
            t.fill(lemma, &mut values, |term, node, values| {
                let term = self.aliases.terms.get(&term).copied().unwrap_or(term);
                let known = self.blaster.value(t, term, assignment).or_else(|| t.as_value(term));
                known.unwrap_or_else(|| {
                    node.op.eval(&node.args.iter().map(|arg| &values[arg]).collect::<Vec<_>>())
                })
            });
            if !values[&lemma].is_true() {
                self.assertions.push(lemma);
                [x, y].into_iter().try_for_each(|term| self.add_facts(term))?;
            }
        }
        self.meter.spend(values.len() as u64 * 500)
    }
}

/// The operands that suffice to give a term its value, where `holds` tells which conditions are true.
pub fn deciding_operands(terms: &Terms, term: Term, holds: impl Fn(Term) -> bool) -> Args {
    let args = terms.args(term);
    match terms.op(term) {
        Op::Ite => Args::from_slice(&[args[0], if holds(args[0]) { args[1] } else { args[2] }]),
        Op::And => args
            .iter()
            .find(|&&arg| !holds(arg))
            .map_or(args.clone(), |&arg| Args::from_slice(&[arg])),
        _ => args,
    }
}

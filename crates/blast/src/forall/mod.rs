//! The exists-forall loop.
//!
//! Each quantified part of the formula is replaced by some of its instances. If that has no model, neither has the
//! query. A model is checked against each part, and where it fails, the instance that shows so is added.

mod invert;
mod scope;
mod witness;

use std::collections::VecDeque;

use lockstep_term::{Args, Meter, Model, Op, Query, Substitution, Term, Terms, Unknown, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::search;
use crate::simulate::Simulator;
use witness::Witnesses;

const ROUNDS_REMEMBERED: usize = 6;

/// A formula under a quantifier of its own.
struct Part {
    /// The variable that stands for it in the rest of the formula.
    placeholder: Term,
    body: Term,
    /// Sorted.
    universals: Vec<Term>,
    /// The conjunction of the instances so far.
    instances: Term,
}

pub fn find_model<'a>(
    terms: &'a Terms,
    query: &Query,
    meter: &'a Meter<'a>,
) -> Result<Option<Model>, Unknown> {
    let universals: FxHashSet<Term> = query.forall.iter().copied().collect();
    let hints = complete_hints(terms, query, &universals);
    // The hints alone settle most queries, with no need to look at the formula's shape.
    let mut substitutions: Vec<Substitution> =
        hints.iter().map(|hint| Substitution::new(hint.clone())).collect();
    let mut hinted = |body: Term| -> Result<Term, Unknown> {
        let instances = substitutions
            .iter_mut()
            .map(|substitution| substitution.apply_within(terms, body, meter));
        Ok(terms.and_all(instances.collect::<Result<Args, _>>()?))
    };
    let Some(mut model) = search::find_model(terms, hinted(query.formula)?, meter)? else {
        return Ok(None);
    };
    let (skeleton, mut parts) = scope::narrow(terms, query.formula, &universals, meter)?;
    for part in &mut parts {
        part.instances = hinted(part.body)?;
    }
    let weakened = |parts: &[Part]| {
        Substitution::new(parts.iter().map(|part| (part.placeholder, part.instances)))
            .apply_within(terms, skeleton, meter)
    };
    let mut witnesses = Witnesses::new(terms, &hints, meter);
    let mut formula = weakened(&parts)?;
    let mut history: VecDeque<Model> = VecDeque::new();
    for round in 0.. {
        if !model.eval_bool(terms, formula) {
            let Some(next) = search::find_model(terms, formula, meter)? else { break };
            model = next;
        }
        let mut samples = vec![model];
        let mut simulator = Simulator::new(terms, formula, meter)?;
        for _ in 0..3 {
            let sample = simulator.scramble(&samples[samples.len() - 1], 16)?;
            samples.push(sample);
        }
        // A plain model is the best to show if it is right, but a scrambled one teaches more.
        if round % 4 != 0 {
            samples.reverse();
        }
        // Terms that serve in earlier rounds too are the most likely to serve always.
        samples.extend(history.iter().cloned());
        let mut unchecked: Vec<usize> = (0..parts.len()).collect();
        unchecked.retain(|&index| samples[0].eval_bool(terms, parts[index].instances));
        for index in unchecked {
            if let Some(witness) = witnesses.find(&parts[index], &samples)? {
                let instance =
                    Substitution::new(witness).apply_within(terms, parts[index].body, meter)?;
                parts[index].instances = terms.and(parts[index].instances, instance);
            }
        }
        formula = weakened(&parts)?;
        model = samples.swap_remove(0);
        // Every part that still counts as true has now been checked.
        if model.eval_bool(terms, formula) {
            return Ok(Some(model));
        }
        history.truncate(ROUNDS_REMEMBERED - 1);
        history.push_front(model.clone());
    }
    Ok(None)
}

/// At least one hint, each with a term free of universal variables for every one of them.
fn complete_hints(
    terms: &Terms,
    query: &Query,
    universals: &FxHashSet<Term>,
) -> Vec<FxHashMap<Term, Term>> {
    let zeros = || {
        query
            .forall
            .iter()
            .map(|&variable| (variable, terms.value(&Value::zero(terms.sort(variable)))))
    };
    let mut ground = Substitution::new(zeros());
    let mut complete = |hint: &Vec<(Term, Term)>| {
        let given = hint.iter().filter(|(variable, _)| universals.contains(variable));
        zeros()
            .chain(given.map(|&(variable, term)| (variable, ground.apply(terms, term))))
            .collect()
    };
    if query.hints.is_empty() {
        vec![complete(&Vec::new())]
    } else {
        query.hints.iter().map(complete).collect()
    }
}

/// The part's body with the model put in for everything but its universal variables.
fn specialise(terms: &Terms, part: &Part, model: &Model, meter: &Meter) -> Result<Term, Unknown> {
    let mut images: FxHashMap<Term, Term> =
        part.universals.iter().map(|&variable| (variable, variable)).collect();
    let mut within_budget = Ok(());
    terms.fill(part.body, &mut images, |term, node, images| {
        let args: Args = node.args.iter().map(|arg| images[arg]).collect();
        within_budget = meter.spend_on_term(terms);
        match node.op {
            _ if within_budget.is_err() => term,
            _ if args.is_empty() => terms.value(&model.eval(terms, term)),
            Op::Apply(function) => {
                let Some(table) = model.table(function) else {
                    return terms.value(&Value::zero(terms.sort(term)));
                };
                if let Some(values) =
                    args.iter().map(|&arg| terms.as_value(arg)).collect::<Option<Vec<_>>>()
                {
                    return terms.value(table.get(&values));
                }
                table.entries.iter().fold(terms.value(&table.default), |rest, (at, result)| {
                    let here = terms.and_all(
                        args.iter().zip(at).map(|(&arg, value)| terms.eq(arg, terms.value(value))),
                    );
                    terms.ite(here, terms.value(result), rest)
                })
            }
            op => terms.make(op, &args),
        }
    });
    within_budget.map(|()| images[&part.body])
}

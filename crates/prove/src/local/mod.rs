//! Refutes a failure by what lies near it.
//!
//! A query here keeps some of the facts and leaves some terms open, so where it has no model, neither has the whole. A
//! model of it means nothing.

mod cone;

use std::cell::RefCell;
use std::rc::Rc;

use lockstep_encode::{Lemmas, Run, World};
use lockstep_model::compact::Arrange;
use lockstep_term::{Op, Query, Term, Terms, Unknown};
use rustc_hash::FxHashMap;

use crate::Oracle;
use cone::Cone;

/// How much context a query gets.
#[derive(Clone, Copy)]
struct Width {
    /// How far it looks into what the sides have in common, and at how many terms in all.
    depth: u32,
    terms: usize,
    facts: usize,
    /// How many of the latest branch conditions it looks into, beside those that seem to matter.
    decisions: usize,
}

const WIDTHS: [Width; 3] = [
    Width { depth: 1, terms: 250, facts: 3, decisions: 0 },
    Width { depth: 4, terms: 700, facts: 12, decisions: 4 },
    Width { depth: 10, terms: 2500, facts: 48, decisions: 20 },
];
const WIDTHS_FOR_LEMMAS: usize = 2;

#[derive(Default)]
pub struct Local {
    near: RefCell<FxHashMap<Term, Rc<[Term]>>>,
    /// By address of a local: that it is a place for it.
    placed: FxHashMap<Term, Term>,
    /// Each lemma that has been used, with how many ways to be undefined the source had by then.
    pub lemmas: RefCell<Vec<(Term, usize)>>,
}

impl Local {
    pub(crate) fn new(world: &World, target: &Run) -> Local {
        let t = world.terms;
        let placed = target.locals().iter().flat_map(|local| {
            t.free_variables(&[local.address])
                .into_iter()
                .map(move |variable| (variable, crate::placement::local_fits(t, local)))
        });
        Local { placed: placed.collect(), ..Local::default() }
    }

    /// Whether the failure is refuted nearby, given that none of `excluded` arises.
    pub(crate) fn refutes_way(
        &self,
        world: &World,
        way: Term,
        excluded: &[Term],
        oracle: &mut dyn Oracle,
    ) -> Result<bool, Unknown> {
        self.refutes(world, way, excluded, &WIDTHS, oracle)
    }

    fn refutes(
        &self,
        world: &World,
        failure: Term,
        excluded: &[Term],
        widths: &[Width],
        oracle: &mut dyn Oracle,
    ) -> Result<bool, Unknown> {
        for &width in widths.iter().filter(|_| failure != Term::TRUE) {
            match self.arising(world, Term::TRUE, &[failure], excluded, width, oracle) {
                Ok(arising) if arising.is_empty() => return Ok(true),
                Err(why @ (Unknown::Time | Unknown::Cancelled)) => return Err(why),
                Err(_) => break,
                Ok(_) => {}
            }
        }
        Ok(false)
    }

    /// The positions of some failures that may arise under a condition. There are none only if none can.
    pub(crate) fn suspects(
        &self,
        world: &World,
        condition: Term,
        failures: &[Term],
        excluded: &[Term],
        oracle: &mut dyn Oracle,
    ) -> Result<Vec<usize>, Unknown> {
        self.arising(world, condition, failures, excluded, WIDTHS[1], oracle)
    }

    fn arising(
        &self,
        world: &World,
        condition: Term,
        failures: &[Term],
        excluded: &[Term],
        width: Width,
        oracle: &mut dyn Oracle,
    ) -> Result<Vec<usize>, Unknown> {
        let (t, mut cone) = (world.terms, Cone::new(world));
        let mut roots = [failures, &[condition]].concat();
        cone.grow(&roots, width.depth, width.terms);
        cone.decisions.sort_unstable();
        let latest = cone.decisions.split_off(cone.decisions.len().saturating_sub(width.decisions));
        cone.grow(&latest, width.depth, width.terms / 4);
        let decisions = std::mem::take(&mut cone.decisions);
        for decision in self.likeliest(world, &cone, &decisions, width.facts) {
            cone.grow(&[decision], width.depth, width.terms / 16);
        }
        for fact in self.likeliest(world, &cone, excluded, width.facts) {
            cone.open(&self.near(world, fact));
            cone.open(&[t.not(fact)]);
            roots.push(t.not(fact));
        }
        let mut met: Vec<Term> = cone.met.iter().copied().collect();
        met.sort_unstable();
        for term in met {
            let fact = match t.op(term) {
                Op::Apply(function)
                    if [world.blocks.base, world.blocks.size].contains(&function) =>
                {
                    cone.open(&[term]);
                    Some(crate::placement::block_fits(world, t.arg(term, 0)))
                }
                _ => self.placed.get(&term).copied(),
            };
            fact.into_iter().for_each(|fact| cone.open_down_to_met(fact));
            roots.extend(fact);
        }
        let small = Terms::new();
        let (images, known) = cone.copy(&roots, &small);
        let (failures, facts) = images.split_at(failures.len());
        let formula = small.and_all([
            small.or_all(failures.iter().copied()),
            known,
            small.and_all(facts.iter().copied()),
        ]);
        let Some(model) = oracle.solve_briefly(&small, &Query::exists(formula))? else {
            return Ok(Vec::new());
        };
        let arising: Vec<usize> =
            (0..failures.len()).filter(|&at| model.eval_bool(&small, failures[at])).collect();
        if arising.is_empty() {
            Err(Unknown::Failure("its model does not satisfy the query".into()))
        } else {
            Ok(arising)
        }
    }

    fn near(&self, world: &World, fact: Term) -> Rc<[Term]> {
        self.near.borrow_mut().entry(fact).or_insert_with(|| cone::near(world, fact)).clone()
    }

    /// The facts that have most to do with the cone. A term that many of them have tells little.
    fn likeliest(&self, world: &World, cone: &Cone, facts: &[Term], count: usize) -> Vec<Term> {
        let (mut users, mut touching) = (FxHashMap::<Term, u32>::default(), Vec::new());
        for &fact in facts {
            let shared: Vec<Term> =
                self.near(world, fact).iter().copied().filter(|it| cone.met.contains(it)).collect();
            shared.iter().for_each(|&term| *users.entry(term).or_default() += 1);
            touching.extend((!shared.is_empty()).then_some((fact, shared)));
        }
        touching.arrange_by_key(|(fact, shared)| {
            std::cmp::Reverse((shared.iter().map(|it| 100_000 / users[it]).sum::<u32>(), *fact))
        });
        touching.into_iter().take(count).map(|it| it.0).collect()
    }
}

/// Formulas whose disjunction is the failure. The newest disjunction inside each is split too, `depth` times over.
pub(crate) fn ways(world: &World, failure: Term, depth: u32) -> Vec<Term> {
    let t = world.terms;
    let disjuncts =
        |formula| t.conjuncts(t.not(formula)).into_iter().map(|it| t.not(it)).collect::<Vec<_>>();
    let split = |way: Term| {
        let mut parts = t.args(way).to_vec();
        let is_own = |part: Term| {
            !world.common.is_agreed(part)
                && !world.common.is_control(part)
                && t.op(t.not(part)) == Op::And
        };
        match parts.pop_if(|last| depth > 0 && t.op(way) == Op::And && is_own(*last)) {
            Some(last) => {
                let rest = t.and_all(parts);
                ways(world, last, depth - 1)
                    .into_iter()
                    .map(|it| t.and(rest, it))
                    .filter(|&it| it != Term::FALSE)
                    .collect()
            }
            None => vec![way],
        }
    };
    disjuncts(failure).into_iter().flat_map(split).collect()
}

/// Proves the lemmas that the source asks for.
pub(crate) struct LemmaProver<'p, 'a> {
    pub world: &'p World<'a>,
    pub local: &'p Local,
    pub oracle: RefCell<&'p mut dyn Oracle>,
}

impl Lemmas for LemmaProver<'_, '_> {
    fn rule_out(&self, failure: Term, undefined: &[Term], is_likely: bool) -> bool {
        let (widths, mut oracle) =
            (&WIDTHS[..if is_likely { WIDTHS_FOR_LEMMAS } else { 1 }], self.oracle.borrow_mut());
        let holds = self.local.refutes(self.world, failure, undefined, widths, *oracle) == Ok(true);
        self.local.lemmas.borrow_mut().extend(holds.then_some((failure, undefined.len())));
        holds
    }
}

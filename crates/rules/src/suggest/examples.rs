//! Values of a fold's variables, each marked with whether the fold is right there.

use super::evaluate::{Evaluator, Number, Outcome, mask};
use crate::rule::{Id, Op};
use crate::types::Class;
use crate::{Rule, Typing};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rustc_hash::FxHashSet;

/// Inputs tried for each choice of constants.
const MOST_INPUTS: usize = 256;

#[derive(Clone)]
pub(super) struct Variable {
    pub name: String,
    pub class: Class,
    /// Of a value that is not a constant, a rule can only say what an analysis could notice.
    pub is_constant: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Point {
    /// By variable.
    pub values: Vec<Number>,
    pub bits: Vec<u32>,
}

#[derive(Clone)]
pub(super) struct Example {
    pub point: Point,
    pub outcome: Outcome,
}

/// Chooses values that are likely to tell conditions apart. The same calls always give the same values.
pub(super) struct Sampler {
    random: SplitMix64,
    literals: Vec<i128>,
}

impl Sampler {
    pub fn new(literals: &[i128]) -> Self {
        Self { random: SplitMix64::seed_from_u64(1), literals: literals.into() }
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.random.next_u64() % limit.max(1) as u64) as usize
    }

    pub fn value(&mut self, bits: u32, others: &[Number]) -> u128 {
        let any = u128::from(self.random.next_u64()) << 64 | u128::from(self.random.next_u64());
        let (place, other, literal) =
            (self.below(bits as usize), self.below(others.len()), self.below(self.literals.len()));
        let other = others.get(other).copied().flatten().unwrap_or(any);
        let base: u128 = match self.below(12) {
            0 => 0,
            1 => 1 << (bits - 1),
            2 => 1 << place,
            3 | 4 => place as u128,
            5 | 6 => self.literals.get(literal).map_or(any, |&literal| literal as u128),
            7 | 8 => other,
            9 => any & other,
            10 => any & mask(place as u32 + 1),
            _ => any,
        };
        let varied = match self.below(10) {
            0 => base.wrapping_add(1),
            1 => base.wrapping_sub(1),
            2 => !base,
            3 => base.wrapping_neg(),
            _ => base,
        };
        varied & mask(bits)
    }

    /// All values if there are at most `most`, and else a sample without repeats.
    pub fn values(&mut self, bits: &[u32], most: usize) -> Vec<Vec<Number>> {
        let total: u32 = bits.iter().sum();
        if total <= most.ilog2() {
            let split = |mut all: u128| {
                let next = |&bits: &u32| {
                    let value = all & mask(bits);
                    all >>= bits;
                    Some(value)
                };
                bits.iter().map(next).collect::<Vec<_>>()
            };
            return (0..1_u128 << total).map(split).collect();
        }
        let mut seen = FxHashSet::default();
        let sample = (0..most).map(|_| {
            let mut values: Vec<Number> = Vec::new();
            for &bits in bits {
                values.push(Some(self.value(bits, &values)));
            }
            values
        });
        sample.filter(|values| seen.insert(values.clone())).collect()
    }
}

/// Which of a rule's variables a precondition may speak of. The fold must be right for all values of the others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Constants,
    Everything,
}

impl Scope {
    pub fn holds(self, rule: &Rule, id: Id) -> bool {
        let node = &rule.nodes[id];
        node.name.starts_with('C') || (self == Scope::Everything && node.op == Op::Input)
    }

    pub fn variables(self, rule: &Rule) -> Vec<Variable> {
        let variable = |id: Id| {
            let node = &rule.nodes[id];
            Variable {
                name: node.name.clone(),
                class: rule.types.class(node.ty),
                is_constant: node.is_constant,
            }
        };
        rule.variables().filter(|&id| self.holds(rule, id)).map(variable).collect()
    }
}

/// Up to `most` examples, and whether they and the inputs behind each are all that there are at this typing.
pub(super) fn of_rule(
    rule: &Rule,
    typing: &Typing,
    scope: Scope,
    most: usize,
) -> Option<(Vec<Example>, bool)> {
    let mut evaluator = Evaluator::new(rule, typing)?;
    let (named, others): (Vec<Id>, Vec<Id>) =
        rule.variables().partition(|&id| scope.holds(rule, id));
    let [bits, other_bits] =
        [&named, &others].map(|ids| ids.iter().map(|&id| evaluator.bits[id]).collect::<Vec<_>>());
    let mut sampler = Sampler::new(&rule.literals());
    let (points, mut inputs) =
        (sampler.values(&bits, most), sampler.values(&other_bits, MOST_INPUTS));
    let is_all =
        |values: &[Vec<Number>], bits: &[u32]| values.len().ilog2() == bits.iter().sum::<u32>();
    let (has_all_points, has_all_inputs) = (is_all(&points, &bits), is_all(&inputs, &other_bits));
    for (index, _) in others.iter().enumerate().filter(|(_, id)| rule.nodes[**id].op == Op::Input) {
        for _ in 0..8 {
            let mut values = inputs[sampler.below(inputs.len())].clone();
            values[index] = None;
            inputs.push(values);
        }
    }
    let mut example = |values: Vec<Number>| {
        named.iter().zip(&values).for_each(|(&id, &value)| evaluator.values[id] = value);
        let mut outcome = Outcome::Moot;
        for (round, input) in inputs.iter().enumerate() {
            for ((&id, &value), &bits) in others.iter().zip(input).zip(&other_bits) {
                // What goes wrong often does so only next to a constant.
                let is_near = !has_all_inputs && round % 4 == 3 && value.is_some();
                evaluator.values[id] =
                    if is_near { Some(sampler.value(bits, &values)) } else { value };
            }
            outcome = outcome.max(evaluator.run());
            if outcome == Outcome::Wrong {
                break;
            }
        }
        Example { point: Point { values, bits: bits.clone() }, outcome }
    };
    Some((points.into_iter().map(&mut example).collect(), has_all_points && has_all_inputs))
}

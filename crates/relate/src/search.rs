//! Tests the programs against each other, and keeps what the tests show.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::rc::Rc;

use lockstep_term::{Budget, Op, Sort, Term};

use crate::arena::number;
use crate::polynomial::Polynomial;
use crate::program::{GLOBALS, Kind};
use crate::run::{Breach, Input, Random, Style};
use crate::trial::{Judgement, Mismatch, Trial};
use crate::{Doubt, Problem};

/// The tests before this one are all short.
pub(crate) const QUICK_TESTS: u64 = 400;
const SHORT_RUN: u64 = 20_000;
pub(crate) const LONG_RUN: u64 = 3_000_000;
const MOST_TRIALS_KEPT: usize = 160;
const SHRINKING_ROUNDS: usize = 40;
/// Closer pointers may reach the same object, which `restrict` forbids.
const RESTRICTED_DISTANCE: u64 = 1 << 20;

/// A counterexample ends the search.
pub(crate) type Found<T = ()> = ControlFlow<Box<(Trial, Mismatch)>, T>;

#[derive(Default)]
pub(crate) struct Evidence {
    /// Runs on inputs that meet the precondition.
    pub trials: Vec<Trial>,
    /// There is an input on which both programs end and are defined.
    pub witnessed: bool,
    /// Inputs on which only the second program breaks an assumption.
    pub breaches: BTreeMap<Breach, Trial>,
    /// Why a difference that was seen does not count.
    pub doubt: Option<Doubt>,
}

impl Problem {
    /// Runs the tests with these numbers, as far as the budget goes.
    pub(crate) fn test(
        &self,
        seeds: Range<u64>,
        evidence: &mut Evidence,
        budget: &Budget,
    ) -> Found {
        let constants: Rc<[i128]> = self.constants().into();
        for seed in seeds.take_while(|_| budget.check().is_ok()) {
            let input = self.random_input(seed, &constants);
            // A loop may have to count all the way up to a constant.
            let is_long = seed >= QUICK_TESTS
                && input.style.constant_share > 0
                && input.style.extreme_share == 0;
            self.examine(input, if is_long { LONG_RUN } else { SHORT_RUN }, evidence, budget)?;
        }
        ControlFlow::Continue(())
    }

    fn random_input(&self, seed: u64, constants: &Rc<[i128]>) -> Input {
        let mut random = Random::new(seed);
        let mut one_in = |count: u64| seed >= 12 && random.below(count) == 0;
        let variables = self.programs.globals.iter().filter(|global| global.constant.is_none());
        let style = Style {
            magnitude: [3, 8, 14, 6, 25, 10, 120, 40][seed as usize % 8],
            negatives: one_in(2),
            constant_share: if one_in(3) { 8 } else { 0 },
            extreme_share: if one_in(4) { [3, 8, 16][seed as usize % 3] } else { 0 },
            constants: constants.clone(),
            nulls: one_in(5),
            aliases: one_in(4).then(|| variables.map(|global| global.address).collect()),
        };
        let mut input = Input::new(style, seed);

        for side in 0..2 {
            let main = self.programs.main(side);
            for (position, &parameter) in main.parameters.iter().enumerate() {
                let kind = main.registers[parameter].kind;
                let partner = self
                    .programs
                    .main(0)
                    .parameters
                    .get(position)
                    .map(|&each| self.programs.main(0).registers[each].kind);
                let is_alike = partner.is_some_and(|partner| {
                    partner.bits() == kind.bits()
                        && (partner == Kind::Pointer) == (kind == Kind::Pointer)
                });
                let value = if side == 1 && is_alike {
                    input.arguments[0][position]
                } else {
                    input.value(kind)
                };
                input.arguments[side].push(value);
            }
        }
        self.meet_equations(&mut input);
        input
    }

    /// Changes arguments so that the precondition's equations hold, which random ones hardly ever do.
    fn meet_equations(&self, input: &mut Input) {
        let t = &self.t;
        let is_equation =
            |&each: &Term| t.op(each) == Op::Eq && t.sort(t.arg(each, 0)) == Sort::Int;
        let mut equations: Vec<Term> =
            t.conjuncts(self.spec.pre).into_iter().filter(is_equation).collect();
        equations.sort_by_key(|&equation| t.free_variables(&[equation]).len());
        let (parameters, mut model, mut fixed) =
            (self.parameters(), lockstep_term::Model::default(), Vec::new());
        for &(side, position, kind, variable) in &parameters {
            model.set(
                variable,
                lockstep_term::Value::Int(kind.number(input.arguments[side][position]).into()),
            );
        }
        for equation in equations {
            let difference = t.int_sub(t.arg(equation, 0), t.arg(equation, 1));
            let sum = Polynomial::of(t, difference);
            let mut free =
                parameters.iter().rev().filter(|parameter| !fixed.contains(&parameter.3));
            if let Some((&(side, position, kind, variable), factor)) =
                free.find_map(|each| Some((each, i128::try_from(sum.0.get(&vec![each.3])?).ok()?)))
            {
                let value = kind.wrap(
                    number(&model.eval(t, variable)) - number(&model.eval(t, difference)) / factor,
                );
                input.arguments[side][position] = value;
                model.set(variable, lockstep_term::Value::Int(kind.number(value).into()));
            }
            fixed.extend(t.free_variables(&[equation]));
        }
    }

    /// Runs one input, and again with external functions that overwrite the integers it touched.
    pub(crate) fn examine(
        &self,
        input: Input,
        fuel: u64,
        evidence: &mut Evidence,
        budget: &Budget,
    ) -> Found {
        let trial = self.trial(input, fuel, false);
        let integers = trial
            .input
            .accessed
            .iter()
            .filter(|(_, kind)| matches!(kind, Kind::Int { bits: 16.., .. }));
        let clobbered = trial.runs[0].events.iter().any(|event| event.heap.is_some()).then(|| {
            let mut input = trial.input.clone();
            input.clobbered = integers.map(|(&address, _)| address).collect();
            input
        });
        self.weigh(trial, fuel, evidence, budget)?;
        match clobbered.filter(|input| !input.clobbered.is_empty()) {
            Some(input) => self.weigh(self.trial(input, fuel, false), fuel, evidence, budget),
            None => ControlFlow::Continue(()),
        }
    }

    fn weigh(&self, trial: Trial, fuel: u64, evidence: &mut Evidence, budget: &Budget) -> Found {
        if !self.respects_types(&trial.input) {
            return ControlFlow::Continue(());
        }
        let judgement = self.judge(&trial);
        match (judgement, self.doubt()) {
            (Judgement::Excluded, _) => return ControlFlow::Continue(()),
            (Judgement::Agrees, _) => evidence.witnessed = true,
            (Judgement::Differs(_), Some(doubt)) => {
                evidence.doubt.get_or_insert(doubt);
                return ControlFlow::Continue(());
            }
            (Judgement::Differs(_), None) => {
                let replayed =
                    self.trial(self.shrink(trial.input, judgement, fuel, budget), fuel, true);
                let Judgement::Differs(mismatch) = self.judge(&replayed) else {
                    return ControlFlow::Continue(());
                };
                return ControlFlow::Break(Box::new((replayed, mismatch)));
            }
            (Judgement::Breaks(breach), None) => {
                let smallest = || {
                    self.trial(
                        self.shrink(trial.input.clone(), judgement, fuel, budget),
                        fuel,
                        false,
                    )
                };
                evidence.breaches.entry(breach).or_insert_with(smallest);
            }
            _ => {}
        }
        if evidence.trials.len() < MOST_TRIALS_KEPT && trial.input.memory[0].len() < 1000 {
            evidence.trials.push(trial);
        }
        ControlFlow::Continue(())
    }

    fn doubt(&self) -> Option<Doubt> {
        let about_memory = |condition: &crate::spec::CallCondition| {
            self.t.free_variables(&[condition.formula]).contains(&condition.heap)
        };
        let is_unchecked = self.spec.weakened || self.spec.call_conditions.iter().any(about_memory);
        is_unchecked.then_some(Doubt::Annotation)
    }

    /// Whether a C caller could pass these pointers.
    fn respects_types(&self, input: &Input) -> bool {
        let is_restricted = self.programs.procedures().any(|procedure| procedure.restricted);
        let pointers =
            self.parameters().into_iter().filter(|parameter| parameter.2 == Kind::Pointer);
        let pointers: Vec<(usize, u64)> =
            pointers.map(|(side, position, ..)| (side, input.arguments[side][position])).collect();
        pointers.iter().enumerate().all(|(index, &(side, pointer))| {
            let is_global = self
                .programs
                .global_at(pointer)
                .is_some_and(|global| pointer < global.address + global.size);
            let is_apart = |&(other_side, other): &(usize, u64)| {
                other_side != side || pointer == 0 || pointer.abs_diff(other) >= RESTRICTED_DISTANCE
            };
            if is_restricted {
                pointer < GLOBALS && pointers[..index].iter().all(is_apart)
            } else {
                pointer < GLOBALS || is_global
            }
        })
    }

    /// An input with smaller integer arguments that shows the same kind of thing.
    fn shrink(&self, mut input: Input, judgement: Judgement, fuel: u64, budget: &Budget) -> Input {
        let is_alike = |other: Judgement| {
            other == judgement
                || matches!((other, judgement), (Judgement::Differs(_), Judgement::Differs(_)))
        };
        let budget = budget.within_millis(budget.remaining_millis() / 4.0);
        for (side, position, kind, _) in self
            .parameters()
            .into_iter()
            .filter(|parameter| matches!(parameter.2, Kind::Int { .. }))
        {
            for _ in (0..SHRINKING_ROUNDS).take_while(|_| budget.check().is_ok()) {
                let old = input.arguments[side][position];
                let now = kind.number(old);
                let smaller = [0, 1, now / 16, now / 2, now - now.signum()]
                    .into_iter()
                    .filter(|each| each.abs() < now.abs());
                let mut attempts = smaller.map(|number| {
                    let mut attempt = input.clone();
                    let same = attempt
                        .arguments
                        .iter_mut()
                        .filter_map(|arguments| arguments.get_mut(position));
                    same.filter(|value| **value == old)
                        .for_each(|value| *value = kind.wrap(number));
                    self.trial(attempt, fuel, false)
                });
                let Some(better) = attempts
                    .find(|trial| is_alike(self.judge(trial)) && self.respects_types(&trial.input))
                else {
                    break;
                };
                input = better.input;
            }
        }
        input.accessed.clear();
        input
    }
}

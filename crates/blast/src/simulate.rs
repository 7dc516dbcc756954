//! Looks for a model by trying boundary values, the formula's own constants and random ones.
//!
//! Half of the tries change a little of the best input so far, which is the one that satisfies the most conjuncts.

use fastrand::Rng;
use lockstep_term::{Bv, FloatFormat, Meter, Model, Op, Sort, Term, Terms, Unknown, Value};
use rustc_hash::FxHashMap;

use crate::facts::conjuncts;
use crate::tape::Tape;

pub struct Simulator<'a> {
    terms: &'a Terms,
    meter: &'a Meter<'a>,
    tape: Tape,
    values: Vec<Value>,
    /// The positions of variables and applications.
    inputs: Vec<usize>,
    conjuncts: Vec<usize>,
    constants: Vec<Bv>,
    /// A value for each input, and how many conjuncts it satisfies.
    best: (Vec<Value>, usize),
    ticks_per_try: u64,
    tries: u64,
    rng: Rng,
}

impl<'a> Simulator<'a> {
    pub fn new(
        terms: &'a Terms,
        formula: Term,
        meter: &'a Meter<'a>,
    ) -> Result<Simulator<'a>, Unknown> {
        let tape = Tape::new(terms, formula)?;
        let values = tape.initial_values(terms);
        let is_input =
            |position: &usize| matches!(tape.steps[*position].op, Op::Var(_) | Op::Apply(_));
        let inputs: Vec<usize> = (0..values.len()).filter(is_input).collect();
        Ok(Simulator {
            terms,
            meter,
            conjuncts: conjuncts(terms, formula)
                .into_iter()
                .filter_map(|part| tape.position(part))
                .collect(),
            constants: tape.steps.iter().filter_map(|step| terms.as_const(step.term)).collect(),
            best: (inputs.iter().map(|&input| values[input].clone()).collect(), 0),
            ticks_per_try: tape.steps.iter().map(|step| step.ticks(terms)).sum(),
            tries: 0,
            rng: Rng::with_seed(meter.spent()),
            tape,
            values,
            inputs,
        })
    }

    pub fn ticks_per_try(&self) -> u64 {
        self.ticks_per_try
    }

    pub fn search(&mut self, tries: u64) -> Result<Option<Model>, Unknown> {
        for _ in 0..tries {
            let mut chosen = self.best.0.clone();
            if self.tries % 2 == 1 {
                (0..chosen.len()).for_each(|input| chosen[input] = self.pick(input, &chosen));
            } else if self.tries > 0 {
                self.mutate(&mut chosen);
            }
            self.tries += 1;
            if self.attempt(chosen)? {
                return Ok(Some(self.model()));
            }
        }
        Ok(None)
    }

    /// Searches among the neighbours of a model that is almost right.
    pub fn search_near(&mut self, model: &Model, tries: u64) -> Result<Option<Model>, Unknown> {
        self.start_from(model);
        for _ in 0..tries {
            let mut chosen = self.best.0.clone();
            self.mutate(&mut chosen);
            if self.attempt(chosen)? {
                return Ok(Some(self.model()));
            }
        }
        Ok(None)
    }

    /// Another model, in which as many inputs as the tries allow are random. Few terms agree in it by chance.
    pub fn scramble(&mut self, model: &Model, tries: usize) -> Result<Model, Unknown> {
        self.start_from(model);
        self.best.1 = self.conjuncts.len();
        let mut words: Vec<usize> =
            (0..self.inputs.len()).filter(|&at| self.best.0[at].sort() != Sort::Bool).collect();
        self.rng.shuffle(&mut words);
        // Changes many inputs at once, and halves a group that cannot all change.
        let mut groups = std::collections::VecDeque::from([(&words[..], 0)]);
        for _ in 0..tries {
            let Some((group, failures)) = groups.pop_front() else { break };
            let mut chosen = self.best.0.clone();
            for &input in group {
                let width = chosen[input].bv().width();
                let change = random(&mut self.rng, width);
                chosen[input] = match failures {
                    0 => change.into(),
                    1 => chosen[input].bv().xor(&change.lshr_by(width - width.div_ceil(4))).into(),
                    _ => self.pick(input, &chosen),
                };
            }
            match group.split_at(group.len() / 2) {
                _ if self.attempt(chosen)? => {}
                ([], _) => groups.extend((failures < 3).then_some((group, failures + 1))),
                (low, high) => groups.extend([(low, 0), (high, 0)]),
            }
        }
        self.attempt(self.best.0.clone())?;
        Ok(self.model())
    }

    fn start_from(&mut self, model: &Model) {
        self.best = (
            self.inputs
                .iter()
                .map(|&input| model.eval(self.terms, self.tape.steps[input].term))
                .collect(),
            0,
        );
    }

    fn mutate(&mut self, chosen: &mut [Value]) {
        for _ in 0..self.rng.u32(1..=2).min(chosen.len() as u32) {
            let input = self.rng.u32(..chosen.len() as u32) as usize;
            chosen[input] = self.pick(input, chosen);
        }
    }

    /// Evaluates the formula. Of the applications with equal arguments, the first gives the result.
    fn attempt(&mut self, chosen: Vec<Value>) -> Result<bool, Unknown> {
        self.meter.spend(self.ticks_per_try)?;
        self.inputs
            .iter()
            .zip(&chosen)
            .for_each(|(&input, value)| self.values[input] = value.clone());
        let mut applied: FxHashMap<(Op, Vec<Value>), usize> = FxHashMap::default();
        for (position, step) in self.tape.steps.iter().enumerate() {
            self.values[position] = match step.op {
                Op::Const(_) | Op::Var(_) => continue,
                Op::Apply(_) => {
                    let first = *applied
                        .entry((step.op, step.operand_values(&self.values)))
                        .or_insert(position);
                    self.values[first].clone()
                }
                _ => step.eval(&self.values),
            };
        }
        let score =
            self.conjuncts.iter().filter(|&&conjunct| self.values[conjunct].is_true()).count();
        if score >= self.best.1 {
            self.best = (chosen, score);
        }
        Ok(score == self.conjuncts.len())
    }

    fn model(&self) -> Model {
        let mut model = Model::default();
        for &input in &self.inputs {
            let (step, value) = (&self.tape.steps[input], self.values[input].clone());
            match step.op {
                Op::Apply(function) => {
                    model.set_entry(function, step.operand_values(&self.values), value)
                }
                _ => model.set(step.term, value),
            }
        }
        model
    }

    fn pick(&mut self, input: usize, chosen: &[Value]) -> Value {
        let rng = &mut self.rng;
        let Value::Bv(current) = &chosen[input] else { return (rng.u32(..3) == 0).into() };
        let width = current.width();
        let index = |rng: &mut Rng, length: usize| rng.u32(..length as u32) as usize;
        let base = match rng.u32(..12) {
            0 | 1 => return Bv::from_i128(width, rng.i32(-2..5).into()).into(),
            2 => return Bv::new(width, rng.u32(..=width).into()).into(),
            3 => return current.xor(&Bv::power_of_two(width, rng.u32(..width))).into(),
            4 => Bv::signed_min(width),
            5 => Bv::power_of_two(width, rng.u32(..width)),
            6 | 7 if !self.constants.is_empty() => {
                let constant = &self.constants[index(rng, self.constants.len())];
                if rng.bool() { constant.sext(width) } else { constant.zext(width) }
            }
            // Any value from the last try, which makes equations between inputs and other terms come true.
            8 if let Value::Bv(other) = &self.values[index(rng, self.values.len())] => {
                other.zext(width)
            }
            9 if let Value::Bv(other) = &chosen[index(rng, chosen.len())] => other.zext(width),
            10 if let Some(format) =
                FloatFormat::ALL.into_iter().find(|format| format.width() == width) =>
            {
                return notable_float(rng, format).into();
            }
            _ => {
                return random(rng, width)
                    .lshr_by(if rng.bool() { 0 } else { rng.u32(..width) })
                    .into();
            }
        };
        match rng.u32(..8) {
            0 => base.add(&Bv::one(width)),
            1 | 2 => base.sub(&Bv::one(width)),
            3 => base.neg(),
            _ => base,
        }
        .into()
    }
}

fn random(rng: &mut Rng, width: u32) -> Bv {
    if width <= 128 { Bv::new(width, rng.u128(..)) } else { Bv::from_fn(width, |_| rng.bool()) }
}

fn notable_float(rng: &mut Rng, format: FloatFormat) -> Bv {
    let width = format.width();
    let fraction = random(rng, width).lshr_by(width - format.fraction_bits());
    let magnitude = match rng.u32(..8) {
        0 => format.infinity(),
        1 => format.nan(),
        2 => format.infinity().sub(&Bv::one(width)),
        3 => format.power_of_two(1 - format.bias()),
        4 | 5 => format
            .power_of_two(rng.i32(-1..3))
            .or(&Bv::new(width, rng.u128(..2)).shl_by(format.fraction_bits() - 1)),
        _ => format.power_of_two(rng.i32(-4..12)).or(&fraction),
    };
    if rng.bool() { magnitude } else { magnitude.or(&Bv::signed_min(width)) }
}

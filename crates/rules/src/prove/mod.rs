//! Proofs for every width. They only ever say yes: a counterexample comes from an ordinary check.
//!
//! The target's choices (each look at undef, each `freeze`) are unknowns. The source's are filled in from those in a
//! few ways, and a failure must defeat them all. So the formula has no quantifier, and any failure is a model of it.

mod arithmetic;
mod automaton;
mod formula;
mod operations;

use crate::rule::{Id, Op, Rule};
use crate::types::{Constraint, Scalar, Ty};
use crate::typing::Typings;
use arithmetic::Arithmetic;
use formula::{Bit, Claim};
use lockstep_ir::{BinaryOp, IntPredicate};
use lockstep_term::{Budget, Meter};
use operations::{Datum, Sort};
use rustc_hash::FxHashMap;

/// These bound the depth of recursion and the memory.
const MOST_NODES: usize = 300;
const LARGEST_FORMULA: usize = 3000;
const MOST_EVALUATIONS: u32 = 5000;
const WIDEST_FIXED: u32 = 128;

/// What is to be proved of a rule.
#[derive(Clone, Copy, Debug, Default)]
pub struct Goal {
    pub undef_inputs: bool,
    pub poison_inputs: bool,
    /// That the source refines the target.
    pub is_reversed: bool,
}

impl Rule {
    /// Whether the rule is proved at each typing where it makes its claim.
    pub fn holds_at_every_width(&self, goal: Goal, budget: &Budget) -> bool {
        let meter = Meter::new(budget);
        let is_proved = |&pair| {
            let Some((formula, [bare, with_laws])) = Prover::new(self, goal).failure(pair) else {
                return false;
            };
            let is_impossible = |bit| automaton::is_impossible(&formula, bit, &meter);
            is_impossible(bare) || (with_laws != bare && is_impossible(with_laws))
        };
        self.nodes.len() <= MOST_NODES && self.compared.iter().all(is_proved)
    }
}

#[derive(Clone, Copy)]
struct Value {
    datum: Datum,
    poison: Bit,
}

/// Which of the target's looks at an undef input each of the source's copies.
#[derive(Clone, Copy)]
enum Matching {
    Always(usize),
    InOrder,
    Backwards,
}

/// One run of one side.
struct Run {
    /// `None` for the target, which chooses freely.
    matching: Option<Matching>,
    known: Vec<Option<Value>>,
    looks_taken: FxHashMap<Id, usize>,
    freezes_taken: usize,
    undefined: Bit,
}

struct Prover<'r> {
    rule: &'r Rule,
    goal: Goal,
    m: Arithmetic,
    least_bits: Vec<u32>,
    /// By node: each use of it may see another value.
    varies: Vec<bool>,
    /// The symbolic constants that the precondition sets equal to an expression.
    defined_as: FxHashMap<Id, Id>,
    /// For each input and symbolic constant, what each of the target's looks saw.
    looks: FxHashMap<Id, Vec<Value>>,
    is_undef: FxHashMap<Id, Bit>,
    /// What each of the target's `freeze`s makes of poison.
    frozen: Vec<(Sort, Datum)>,
    evaluations: u32,
}

impl<'r> Prover<'r> {
    fn new(rule: &'r Rule, goal: Goal) -> Self {
        let typings = Typings::new(rule);
        let least = |class| match rule.types.of_class(class) {
            Scalar::Int(bits) => *bits,
            _ => typings.claimed_from(class),
        };
        let least_bits: Vec<u32> = (0..rule.types.class_count()).map(least).collect();
        let mut varies: Vec<bool> = Vec::new();
        for node in &rule.nodes {
            varies.push(match node.op {
                Op::Input => goal.undef_inputs,
                Op::Undef => true,
                Op::Freeze => false,
                _ => node.operands.iter().any(|&id| varies[id]),
            });
        }
        Self {
            rule,
            goal,
            m: Arithmetic::new(least_bits.clone()),
            least_bits,
            varies,
            defined_as: definitions(rule),
            looks: FxHashMap::default(),
            is_undef: FxHashMap::default(),
            frozen: Vec::new(),
            evaluations: 0,
        }
    }

    /// The formula, and two conditions in it that each failure meets. The second adds laws of the opaque functions.
    fn failure(mut self, (before, after): (Id, Id)) -> Option<(formula::Formula, [Bit; 2])> {
        let rule = self.rule;
        let mut sides = [(before, &rule.source), (after, &rule.target)];
        if self.goal.is_reversed {
            sides.reverse();
        }
        let [(before, source), (after, target)] = sides;
        // A frozen value is one value, so it cannot follow the looks that are taken at the target's result.
        let in_source = rule.needed(source.iter().copied().chain(rule.precondition));
        if self.varies[after]
            && (0..rule.nodes.len()).any(|id| in_source[id] && rule.nodes[id].op == Op::Freeze)
        {
            return None;
        }
        let (new, new_is_undefined) = self.run(None, after, target, None)?;
        let most_looks = self.looks.values().map(Vec::len).max().unwrap_or(1);
        let mut matchings: Vec<Matching> = (0..most_looks.min(3)).map(Matching::Always).collect();
        if most_looks > 1 {
            matchings.extend([Matching::InOrder, Matching::Backwards]);
        }
        let mut conditions = vec![self.typing()?];
        for matching in matchings {
            let (old, is_undefined) =
                self.run(Some(matching), before, source, rule.precondition)?;
            let differs = operations::compare(&mut self.m, IntPredicate::Ne, old.datum, new.datum)?;
            let f = &mut self.m.f;
            let is_worse = f.or(new.poison, differs);
            let is_wrong = f.and(!old.poison, is_worse);
            let fails = f.or(new_is_undefined, is_wrong);
            conditions.extend([!is_undefined, fails]);
        }
        let Arithmetic { mut f, definitions, laws, .. } = self.m;
        let bare = f.all(conditions.into_iter().chain(definitions));
        let with_laws = f.all(laws.into_iter().chain([bare]));
        (f.size() <= LARGEST_FORMULA).then_some((f, [bare, with_laws]))
    }

    /// What is known of the widths. Leaving a constraint out only admits more typings.
    fn typing(&mut self) -> Option<Bit> {
        let mut facts = Vec::new();
        for node in &self.rule.nodes {
            let Some(Some(class)) = self.sort(node.ty) else { continue };
            let bits = self.least_bits[class];
            if bits > WIDEST_FIXED {
                return None;
            }
            facts.extend((bits > 1).then(|| self.m.f.of_claim(Claim::WiderThan(class, bits - 1))));
            if matches!(self.rule.types.of_class(class), Scalar::Int(_)) {
                facts.push(!self.m.f.of_claim(Claim::WiderThan(class, bits)));
            }
        }
        for constraint in &self.rule.types.constraints {
            let claim = match *constraint {
                Constraint::Narrower(narrow, wide) => {
                    match (self.sort(narrow)?, self.sort(wide)?) {
                        (Some(narrow), Some(wide)) => Claim::Narrower(narrow, wide),
                        (None, Some(wide)) => Claim::WiderThan(wide, 1),
                        _ => return None,
                    }
                }
                Constraint::AtLeast(ty, 2) => Claim::WiderThan(self.sort(ty)??, 1),
                _ => continue,
            };
            facts.push(self.m.f.of_claim(claim));
        }
        Some(self.m.f.all(facts))
    }

    /// `None` for what is no scalar integer.
    fn sort(&self, ty: Ty) -> Option<Sort> {
        let types = &self.rule.types;
        types
            .is_scalar_int(ty)
            .then(|| (*types.scalar(ty) != Scalar::Int(1)).then(|| types.class(ty)))
    }

    /// A side's result, and when it has undefined behaviour or what it assumes is false.
    fn run(
        &mut self,
        matching: Option<Matching>,
        result: Id,
        statements: &[Id],
        assumed: Option<Id>,
    ) -> Option<(Value, Bit)> {
        let known = vec![None; self.rule.nodes.len()];
        let mut run = Run {
            matching,
            known,
            looks_taken: FxHashMap::default(),
            freezes_taken: 0,
            undefined: Bit::FALSE,
        };
        let value = self.evaluate(result, &mut run)?;
        let in_result = self.rule.needed([result]);
        for (id, is_run) in self.rule.needed(statements.iter().copied()).into_iter().enumerate() {
            // A look at a select visits both arms, so a division within the result has been seen already.
            if is_run && self.rule.nodes[id].op.has_effect() && !in_result[id] {
                self.evaluate(id, &mut run)?;
            }
        }
        if let Some(condition) = assumed {
            let condition = self.evaluate(condition, &mut run)?;
            self.assume(condition, &mut run)?;
        }
        Some((value, run.undefined))
    }

    fn assume(&mut self, condition: Value, run: &mut Run) -> Option<()> {
        let Datum::Bit(holds) = condition.datum else { return None };
        run.undefined = self.m.f.any([run.undefined, condition.poison, !holds]);
        Some(())
    }

    fn unknown(&mut self, sort: Sort) -> Datum {
        match sort {
            Some(class) => Datum::Word(self.m.f.variable(class)),
            None => Datum::Bit(self.m.f.variable_bit()),
        }
    }

    fn constant(&mut self, sort: Sort, value: &num_bigint::BigInt) -> Datum {
        match sort {
            Some(class) => Datum::Word(self.m.f.constant(class, value.clone())),
            None => Datum::Bit(Bit::of(value.bit(0))),
        }
    }

    /// One use of a node. What depends on undef is worked out afresh each time.
    fn evaluate(&mut self, id: Id, run: &mut Run) -> Option<Value> {
        if let Some(value) = run.known[id] {
            return Some(value);
        }
        self.evaluations += 1;
        if self.evaluations > MOST_EVALUATIONS || self.m.f.size() > LARGEST_FORMULA {
            return None;
        }
        let node = &self.rule.nodes[id];
        let operands: Vec<Value> =
            node.operands.iter().map(|&id| self.evaluate(id, run)).collect::<Option<_>>()?;
        let plain = |datum| Value { datum, poison: Bit::FALSE };
        let (sort, zero) = (self.sort(node.ty), &num_bigint::BigInt::ZERO);
        let value = match (&node.op, &operands[..]) {
            (Op::Symbol, _) if self.defined_as.contains_key(&id) => {
                self.evaluate(self.defined_as[&id], run)?
            }
            (Op::Input | Op::Symbol, _) => self.look(id, sort?, run)?,
            (Op::Int(value), _) => plain(self.constant(sort?, value)),
            (Op::Undef, _) if run.matching.is_none() => plain(self.unknown(sort?)),
            (Op::Undef, _) => plain(self.constant(sort?, zero)),
            (Op::Poison, _) => Value { datum: self.constant(sort?, zero), poison: Bit::TRUE },
            (Op::Width(of), _) => plain(match (self.rule.types.scalar(*of), sort?) {
                (Scalar::Int(bits), sort) => self.constant(sort, &(*bits).into()),
                (_, class) => Datum::Word(self.m.width(self.sort(*of)??, class?)),
            }),
            (Op::Noticed, &[Value { datum: Datum::Bit(fact), poison }]) => {
                plain(Datum::Bit(self.m.f.or(fact, poison)))
            }
            (Op::Assume, &[condition]) => self.assume(condition, run).map(|()| condition)?,
            (Op::Select, &[Value { datum: Datum::Bit(condition), poison }, a, b]) => {
                let chosen_is_poison = self.m.f.choose(condition, a.poison, b.poison);
                let datum = operations::select(&mut self.m, condition, a.datum, b.datum)?;
                Value { datum, poison: self.m.f.or(poison, chosen_is_poison) }
            }
            (Op::Freeze, &[value]) => {
                let chosen = self.freeze(sort?, run).unwrap_or(value.datum);
                plain(operations::select(&mut self.m, value.poison, chosen, value.datum)?)
            }
            _ => {
                if let (Op::Binary(op), [a, b], true) =
                    (&node.op, &operands[..], node.op.has_effect())
                {
                    let (Datum::Word(dividend), Datum::Word(divisor)) = (a.datum, b.datum) else {
                        return None;
                    };
                    let traps =
                        operations::division_traps(&mut self.m, *op, dividend, a.poison, divisor);
                    run.undefined = self.m.f.any([run.undefined, b.poison, traps]);
                }
                let data: Vec<Datum> = operands.iter().map(|value| value.datum).collect();
                let outcome = operations::strict(&mut self.m, node, sort.flatten(), &data)?;
                let poison =
                    self.m.f.any(operands.iter().map(|value| value.poison).chain([outcome.poison]));
                Value { datum: outcome.datum, poison }
            }
        };
        run.known[id] = Some(value).filter(|_| !self.varies[id]);
        Some(value)
    }

    fn look(&mut self, id: Id, sort: Sort, run: &mut Run) -> Option<Value> {
        if !self.looks.contains_key(&id) {
            let may_be_poison = self.goal.poison_inputs && self.rule.nodes[id].op == Op::Input;
            let poison = if may_be_poison { self.m.f.variable_bit() } else { Bit::FALSE };
            let (first, is_undef) =
                (Value { datum: self.unknown(sort), poison }, self.m.f.variable_bit());
            self.looks.insert(id, vec![first]);
            self.is_undef.insert(id, is_undef);
        }
        let taken = run.looks_taken.entry(id).or_default();
        let (number, count, first) = (*taken, self.looks[&id].len(), self.looks[&id][0]);
        *taken += 1;
        let index = match run.matching {
            None if number == count => {
                let fresh = self.unknown(sort);
                let datum =
                    operations::select(&mut self.m, self.is_undef[&id], fresh, first.datum)?;
                self.looks.get_mut(&id)?.push(Value { datum, ..first });
                number
            }
            None => number,
            Some(Matching::Always(index)) => index % count,
            Some(Matching::InOrder) => number % count,
            Some(Matching::Backwards) => count - 1 - number % count,
        };
        Some(self.looks[&id][index])
    }

    /// What a `freeze` makes of poison. The source copies the target's next, if that has one.
    fn freeze(&mut self, sort: Sort, run: &mut Run) -> Option<Datum> {
        if run.matching.is_none() {
            let chosen = self.unknown(sort);
            self.frozen.push((sort, chosen));
        }
        run.freezes_taken += 1;
        self.frozen
            .get(run.freezes_taken - 1)
            .filter(|frozen| frozen.0 == sort)
            .map(|frozen| frozen.1)
    }
}

/// Each `C == EXPRESSION` that the precondition is sure to require, so far as none refers to the constant of another.
fn definitions(rule: &Rule) -> FxHashMap<Id, Id> {
    let (mut defined, mut pending) =
        (FxHashMap::<Id, Id>::default(), Vec::from_iter(rule.precondition));
    while let Some(id) = pending.pop() {
        match (&rule.nodes[id].op, &rule.nodes[id].operands[..]) {
            (Op::Binary(BinaryOp::And), operands) => pending.extend(operands),
            (Op::ICmp(IntPredicate::Eq), &[a, b]) => {
                let is_definition = |&(symbol, value): &(Id, Id)| {
                    let used = rule.needed(defined.values().copied().chain([value]));
                    rule.nodes[symbol].op == Op::Symbol
                        && !defined.contains_key(&symbol)
                        && defined.keys().chain([&symbol]).all(|&other| !used[other])
                };
                let found = [(a, b), (b, a)].into_iter().find(is_definition);
                defined.extend(found);
            }
            _ => {}
        }
    }
    defined
}

//! What a loop looks like: its counters, its strides, and the things in it by which to know it again.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_encode::{Lane, LoopKey};
use lockstep_ir::{
    self as ir, BinaryOp, BlockId, Function, Instruction, InstructionId, Intrinsic, Module, Opcode,
    Operand, SlotUse, Type,
};
use lockstep_prove::{Operator, SurveyedLoop};
use lockstep_term::{Bv, Model, Op, Sort, Term, Terms};

pub(super) struct Profile<'a> {
    pub key: LoopKey,
    pub function: &'a Function,
    pub head: BlockId,
    pub blocks: Vec<BlockId>,
    pub parent: Option<usize>,
    pub variables: Vec<Variable>,
    pub accesses: Vec<Access>,
    /// The values from outside that it compares with.
    pub limits: Vec<Operand>,
    features: BTreeSet<String>,
}

pub(super) struct Variable {
    pub id: InstructionId,
    pub ty: Type,
    /// Of one lane.
    pub width: u32,
    /// What each iteration adds to each lane, if that is fixed and not zero.
    pub step: Option<i128>,
    /// Its first lane on entry, for some inputs.
    pub start: Option<Bv>,
    pub starts_fixed: bool,
    /// The place of some access depends on it.
    pub indexes: bool,
    /// How each iteration folds something into it, and the variable whose result it is joined with afterwards.
    pub reduction: Option<(Operator, InstructionId)>,
    /// The operators of its next value, from the top down.
    pub outline: Vec<std::mem::Discriminant<Op>>,
}

pub(super) struct Access {
    pub id: InstructionId,
    pub ty: Type,
    pub writes: bool,
    /// How far it moves in an iteration, if that is fixed.
    pub stride: Option<i128>,
    pub place: (Term, Term),
}

/// Small values for all variables, which are far from every overflow and leave the low bits clear.
pub(super) struct Samples([Model; 3]);

impl Samples {
    pub fn new(t: &Terms, loops: &[&SurveyedLoop]) -> Samples {
        let lanes =
            loops.iter().flat_map(|it| it.variables.values()).flat_map(|it| it.1.iter().flatten());
        let places =
            loops.iter().flat_map(|it| it.places.values()).flatten().map(|place| place.offset);
        let roots: Vec<Term> = lanes.map(|lane| lane.bits).chain(places).collect();
        let mut models = <[Model; 3]>::default();
        for (position, variable) in t.free_variables(&roots).into_iter().enumerate() {
            for (round, model) in models.iter_mut().enumerate() {
                if let Sort::BitVec(width) = t.sort(variable) {
                    let number = 1 + (position * 7 + round * (position % 5 + 3)) as u128 % 29;
                    model.set(
                        variable,
                        Bv::new(width, if width > 12 { number * 64 } else { number }),
                    );
                }
            }
        }
        Samples(models)
    }

    /// The difference of two terms, if it is the same in all samples.
    fn distance(&self, t: &Terms, from: Term, to: Term) -> Option<i128> {
        let difference = t.sext(t.sub(to, from), 64);
        let [first, others @ ..] =
            self.0.each_ref().map(|model| model.eval_bv(t, difference).to_u64());
        first
            .filter(|_| others.iter().all(|&other| other == first))
            .map(|bits| (bits as i64).into())
    }
}

impl<'a> Profile<'a> {
    pub fn new(
        t: &Terms,
        module: &Module,
        surveyed: &SurveyedLoop<'a>,
        samples: &Samples,
    ) -> Profile<'a> {
        let SurveyedLoop { function, head, parent, .. } = *surveyed;
        let in_places =
            t.free_variables(&surveyed.places.values().map(|it| it[0].offset).collect::<Vec<_>>());
        let variable =
            |(&id, (ty, [entry, start, end])): (&InstructionId, &(Type, [Vec<Lane>; 3]))| {
                let steps: Vec<_> = start
                    .iter()
                    .zip(end)
                    .map(|(a, b)| samples.distance(t, a.bits, b.bits))
                    .collect();
                let is_counter = ty.float_kind().is_none()
                    && !ty.is_aggregate()
                    && steps.iter().all(|&step| step == steps[0]);
                let mut outline: Vec<Term> = end.iter().take(1).map(|lane| lane.bits).collect();
                for next in 0..12 {
                    outline
                        .extend(outline.get(next).map(|&term| t.args(term)).into_iter().flatten());
                }
                Variable {
                    id,
                    ty: ty.clone(),
                    width: start.first().map_or(1, |lane| t.width(lane.bits)),
                    step: steps.first().copied().flatten().filter(|&step| is_counter && step != 0),
                    start: entry.first().map(|lane| samples.0[0].eval_bv(t, lane.bits)),
                    starts_fixed: entry.iter().all(|lane| t.is_const(lane.bits)),
                    indexes: start
                        .iter()
                        .flat_map(|lane| {
                            t.free_variables(&[lane.origin.map_or(lane.bits, |it| it.offset)])
                        })
                        .any(|it| in_places.contains(&it)),
                    reduction: None,
                    outline: outline
                        .into_iter()
                        .map(|term| std::mem::discriminant(&t.op(term)))
                        .collect(),
                }
            };
        let access =
            |(&id, [start, end]): (&InstructionId, &[lockstep_encode::region::Region; 2])| {
                let instruction = function.instruction(id);
                let writes = matches!(instruction.opcode, Opcode::Store(_));
                let ty = if writes { &instruction.operands[0].ty } else { &instruction.ty };
                Access {
                    id,
                    ty: ty.clone(),
                    writes,
                    stride: samples.distance(t, start.offset, end.offset),
                    place: (start.block, start.offset),
                }
            };
        let mut profile = Profile {
            key: surveyed.key.clone(),
            function,
            head,
            blocks: surveyed.blocks.clone(),
            parent,
            variables: surveyed.variables.iter().map(variable).collect(),
            accesses: surveyed.places.iter().map(access).collect(),
            limits: Vec::new(),
            features: BTreeSet::new(),
        };
        profile.read_text(module, &surveyed.slots);
        profile.find_reductions();
        profile
    }

    pub fn contains(&self, block: BlockId) -> bool {
        self.blocks.binary_search(&block).is_ok()
    }

    pub fn instructions(&self) -> impl Iterator<Item = (InstructionId, &'a Instruction)> {
        let ids = self.blocks.iter().flat_map(|&block| &self.function.block(block).instructions);
        ids.map(|&id| (id, self.function.instruction(id)))
    }

    fn read_text(
        &mut self,
        module: &Module,
        slots: &BTreeMap<InstructionId, (InstructionId, SlotUse)>,
    ) {
        let (mut features, mut limits) = (BTreeSet::new(), Vec::new());
        let is_changed =
            |slot| slots.values().any(|&(own, kind)| own == slot && kind != SlotUse::Load);
        let is_outer = |operand: &Operand| match operand.value {
            ir::Value::Instruction(id) if let Some(&(slot, _)) = slots.get(&id) => {
                !is_changed(slot)
            }
            ir::Value::Instruction(id) => !self.contains(self.function.instruction(id).block),
            _ => true,
        };
        for (_, instruction) in self.instructions().filter(|(id, _)| !slots.contains_key(id)) {
            if let Opcode::ICmp(_) = instruction.opcode {
                let outer =
                    instruction.operands.iter().filter(|it| !it.ty.is_vector() && is_outer(it));
                outer.for_each(|limit| {
                    limits.extend((!limits.contains(limit)).then(|| limit.clone()))
                });
            }
            if matches!(instruction.opcode, Opcode::Phi { .. } | Opcode::Cast(_))
                || instruction.opcode.is_terminator()
            {
                continue;
            }
            features.insert(format!(
                "{} {}",
                instruction.opcode.keyword(),
                instruction.ty.scalar()
            ));
            for operand in &instruction.operands {
                features.extend(operand.as_int().map(ToString::to_string));
                features.extend(
                    operand
                        .symbols()
                        .into_iter()
                        .map(|_| module.display_value(self.function, operand)),
                );
            }
        }
        (self.features, self.limits) = (features, limits);
    }

    /// Whether it may decide when the loop ends.
    pub fn is_compared(&self, variable: &Variable) -> bool {
        let (mut derived, mut is_compared) = (vec![ir::Value::Instruction(variable.id)], false);
        for (id, instruction) in self.instructions().filter(|it| {
            !matches!(it.1.opcode, Opcode::GetElementPtr { .. })
                || variable.ty.int_width().is_none()
        }) {
            if instruction.operands.iter().any(|it| derived.contains(&it.value)) {
                is_compared |= matches!(instruction.opcode, Opcode::ICmp(_));
                derived.push(ir::Value::Instruction(id));
            }
        }
        is_compared
    }

    /// From 0 to 1.
    pub fn likeness(&self, other: &Profile) -> f64 {
        let shared = self.features.intersection(&other.features).count() as f64;
        let names = [self, other].map(|it| &it.function.block(it.key.first).name);
        let is_namesake = names[0] == names[1] && names[0].chars().any(char::is_alphabetic);
        (1.0 + shared) / (1.0 + self.features.union(&other.features).count() as f64)
            * if is_namesake { 1.0 } else { 0.8 }
    }

    /// The phis into which each iteration folds something. Those whose results one operator joins after the loop are
    /// parts of one reduction.
    fn find_reductions(&mut self) {
        let function = self.function;
        let users = |id| {
            let all = function.instructions.iter().enumerate();
            all.filter(move |(_, user)| {
                user.operands.iter().any(|it| it.value == ir::Value::Instruction(id))
            })
            .map(|(at, user)| (InstructionId::new(at), user))
        };
        let mut found = Vec::new();
        for variable in
            self.variables.iter().filter(|it| it.step.is_none() && it.ty.int_width().is_some())
        {
            let operator = users(variable.id)
                .filter(|it| self.contains(it.1.block))
                .find_map(|it| operator_of(it.1));
            // The end of the chain of that operator, which goes on past the loop's exit.
            let (mut last, mut seen) = (variable.id, BTreeSet::new());
            while let Some((next, _)) = users(last).find(|(id, user)| {
                let is_exit = matches!(user.opcode, Opcode::Phi { .. }) && user.operands.len() == 1;
                (is_exit || (operator.is_some() && operator_of(user) == operator))
                    && user.ty == variable.ty
                    && seen.insert(*id)
            }) {
                last = next;
            }
            found.push((variable.id, operator.map(|operator| (operator, last))));
        }
        for (id, reduction) in found {
            self.variables
                .iter_mut()
                .filter(|it| it.id == id)
                .for_each(|it| it.reduction = reduction);
        }
    }
}

fn operator_of(instruction: &Instruction) -> Option<Operator> {
    Some(match &instruction.opcode {
        Opcode::Binary(BinaryOp::Add | BinaryOp::Sub) => Operator::Add,
        Opcode::Binary(BinaryOp::Mul) => Operator::Mul,
        Opcode::Binary(BinaryOp::And) => Operator::And,
        Opcode::Binary(BinaryOp::Or) => Operator::Or,
        Opcode::Binary(BinaryOp::Xor) => Operator::Xor,
        opcode => match opcode.call()?.intrinsic? {
            Intrinsic::SMin => Operator::Min { signed: true },
            Intrinsic::UMin => Operator::Min { signed: false },
            Intrinsic::SMax => Operator::Max { signed: true },
            Intrinsic::UMax => Operator::Max { signed: false },
            _ => return None,
        },
    })
}

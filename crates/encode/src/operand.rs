//! Uses of arguments, results and constants.

use crate::shadow::Purpose;
use lockstep_ir::{self as ir, Constant, Instruction, Operand, Type};
use lockstep_model::{Amount, Claim, Promise};
use lockstep_term::{Bv, Term};

use crate::choice::{ChoiceKind, Leaf, Position, Step};
use crate::executor::Executor;
use crate::memory::blocks::{NULL, WILDCARD};
use crate::settings::Result;
use crate::value::{Lane, Value, any_poison, input_set};
use crate::world::Input;

/// Each use copies the undef choices under it, so their number can double with every instruction.
const MAX_UNDEF_USES: usize = 200_000;

impl Executor<'_, '_> {
    /// What an operand refers to, before any use makes its undef choices.
    pub fn definition(&mut self, operand: &Operand) -> Result<Value> {
        match &operand.value {
            ir::Value::Argument(position) => Ok(self.frame.arguments[*position as usize].clone()),
            ir::Value::Instruction(id) => Ok(self.result_of(*id)),
            ir::Value::Constant(_) => {
                self.require_type(&operand.ty)?;
                let mut value = Value::default();
                self.append_constant(operand, &mut value)?;
                Ok(value)
            }
            ir::Value::InlineAsm(_) => Err(self.unsupported("inline assembly")),
            ir::Value::Metadata(_) => Err(self.unsupported("a metadata argument")),
        }
    }

    /// An operand whose value shows in what the function does.
    pub fn used(&mut self, instruction: &Instruction, position: usize) -> Result<Value> {
        let value = self.definition(&instruction.operands[position])?;
        Ok(self.share_value(crate::shadow::kind((self.kind_of(instruction), position)), value))
    }

    pub fn operand(&mut self, instruction: &Instruction, position: usize) -> Result<Value> {
        let value = self.used(instruction, position)?;
        self.look(&value, Position::Operand(position as u32), false)
    }

    /// Uses the leading operands of the current instruction.
    pub fn operands(&mut self, operands: &[Operand]) -> Result<Vec<Value>> {
        let used = operands.iter().zip(0..).map(|(operand, position)| {
            let value = self.definition(operand)?;
            self.look(&value, Position::Operand(position), false)
        });
        used.collect()
    }

    pub fn look(&mut self, value: &Value, position: Position, second_look: bool) -> Result<Value> {
        if value.undefs.is_empty() {
            return Ok(value.clone());
        }
        if self.run.choices.use_count() > MAX_UNDEF_USES {
            return Err(self.too_large("the number of uses of a value that may be undef"));
        }
        self.meter.spend(value.undefs.len() as u64)?;
        let step = Step { site: self.site, position, second_look };
        let (t, world, side, epoch) = (self.t, self.world, self.side, self.state.epoch());
        let freezes = self.current().is_some_and(|it| it.opcode == ir::Opcode::Freeze);
        // A frozen value must not share its variable with one that the other side leaves undef.
        if freezes && world.settings.shadows {
            self.run.choices.pin(value);
        }
        let name = if freezes { "frozen" } else { "undef" };
        let index = crate::shadow::kind((
            self.current().map(|it| it.opcode.keyword()),
            position,
            second_look,
        )) as u32;
        let copy = |subject| {
            world.common.variable(
                t,
                side,
                Purpose { name, index, subject, width: t.width(subject), epoch },
            )
        };
        Ok(self.run.choices.look(t, value, step, self.state.defined_inputs, copy))
    }

    /// Uses a scalar operand for which undef and poison are undefined behaviour.
    pub fn defined_operand(&mut self, instruction: &Instruction, position: usize) -> Result<Lane> {
        let value = self.used(instruction, position)?;
        Ok(self.require_defined(&value, Position::Operand(position as u32), Term::TRUE)?[0])
    }

    /// Makes undef and poison undefined behaviour when `required` holds, and gives the first look.
    pub fn require_defined(
        &mut self,
        value: &Value,
        position: Position,
        required: Term,
    ) -> Result<Vec<Lane>> {
        let t = self.t;
        let first = self.look(value, position, false)?;
        let mut broken = vec![any_poison(t, &first.lanes)];
        if first.undefs.is_empty() {
            self.undefined_if(t.and(required, broken[0]));
            return Ok(first.lanes);
        }
        let second = self.look(value, position, true)?;
        broken.extend(first.lanes.iter().zip(&second.lanes).map(|(a, b)| t.ne(a.bits, b.bits)));
        let varying: Vec<Term> = (self.run.choices.inputs_of(&first))
            .filter(|&(input, _)| first.varies_with & input_set(input) != 0)
            .map(|(_, is_undef)| is_undef)
            .collect();
        let settled: Vec<_> = varying.iter().map(|&is_undef| (is_undef, Term::FALSE)).collect();
        let mut broken = t.or_all(broken);
        if self.other.is_some() {
            // The source is sure to have two looks that differ, so the solver need not find them.
            broken = t.or(t.or_all(varying), t.substitute(broken, &settled));
        }
        self.undefined_if(t.and(required, broken));
        if required != Term::TRUE {
            return Ok(first.lanes);
        }
        self.state.defined_inputs |= first.varies_with;
        Ok(first.lanes.iter().map(|lane| lane.map(|term| t.substitute(term, &settled))).collect())
    }

    /// The value of an input, which each use sees anew if it is undef.
    pub fn input_value(&mut self, input: &Input, number: u32) -> Value {
        let mut value = Value::plain(input.lanes.clone());
        if input.is_undef != Term::FALSE {
            value.varies_with = input_set(number);
            for (lane, index) in value.lanes.iter_mut().zip(0..) {
                let variable =
                    self.choice_variable("undef", index, input.is_undef, self.t.width(lane.bits));
                let leaf =
                    Leaf { kind: ChoiceKind::Undef, index, input: Some((number, input.is_undef)) };
                value.undefs.push(self.run.choices.leaf(variable, leaf, None));
                let chosen = self.lane_without_provenance(variable, lane.origin.is_some());
                *lane = Lane::select(self.t, input.is_undef, chosen, *lane);
            }
        }
        value
    }

    pub fn lane_without_provenance(&self, bits: Term, is_pointer: bool) -> Lane {
        if is_pointer {
            self.world.blocks.pointer_without_base(NULL, bits)
        } else {
            Lane::defined(bits)
        }
    }

    /// Zero, or the null pointer.
    pub fn zero_lane(&self, ty: &Type) -> Lane {
        let zero = self.t.zero(self.world.width(ty));
        match ty.address_space() {
            Some(space) if self.null_is_valid(space) => {
                self.world.blocks.pointer_without_base(WILDCARD, zero)
            }
            space => self.lane_without_provenance(zero, space.is_some()),
        }
    }

    pub fn poison_lane(&self, ty: &Type) -> Lane {
        Lane { poison: Term::TRUE, ..self.zero_lane(ty) }
    }

    pub fn null_is_valid(&self, address_space: u32) -> bool {
        address_space != 0 || self.frame.function.attributes.function.null_pointer_is_valid
    }

    /// Recurses no deeper than constants may nest.
    fn append_constant(&mut self, operand: &Operand, value: &mut Value) -> Result<()> {
        let (t, ty) = (self.t, &operand.ty);
        let Some(constant) = operand.as_constant() else {
            return Err(self.unsupported("a constant with a part that is not constant"));
        };
        match constant {
            Constant::Int(bits) => value
                .lanes
                .push(Lane::defined(t.constant(Bv::from_biguint(self.world.width(ty), bits)))),
            Constant::Float(bits) => {
                value.lanes.push(Lane::defined(t.bv(self.world.width(ty), *bits)))
            }
            Constant::Null | Constant::Zero => {
                value.lanes.extend(ty.lane_types().iter().map(|ty| self.zero_lane(ty)))
            }
            Constant::Poison => {
                value.lanes.extend(ty.lane_types().iter().map(|ty| self.poison_lane(ty)))
            }
            Constant::Undef => {
                for ty in ty.lane_types() {
                    let variable =
                        self.choice_variable("undef", 0, self.here(), self.world.width(&ty));
                    let leaf = Leaf {
                        kind: ChoiceKind::Undef,
                        index: value.lanes.len() as u32,
                        input: None,
                    };
                    value.undefs.push(self.run.choices.leaf(variable, leaf, None));
                    value
                        .lanes
                        .push(self.lane_without_provenance(variable, ty.address_space().is_some()));
                }
            }
            Constant::Aggregate(members) => {
                members.iter().try_for_each(|member| self.append_constant(member, value))?
            }
            Constant::Bytes(bytes) => {
                value.lanes.extend(bytes.iter().map(|&byte| Lane::defined(t.bv(8, byte.into()))))
            }
            Constant::Splat(element) => {
                (0..ty.lane_count()).try_for_each(|_| self.append_constant(element, value))?
            }
            Constant::Global(id) => {
                value.lanes.push(self.global_pointer(&self.module.global(*id).name)?)
            }
            Constant::Function(id) => {
                value.lanes.push(self.global_pointer(&self.module.function(*id).name)?)
            }
            Constant::Expression(expression) => {
                let operands = expression
                    .operands
                    .iter()
                    .map(|operand| self.definition(operand))
                    .collect::<Result<Vec<_>>>()?;
                let result = self.compute(
                    &expression.opcode,
                    ty,
                    expression.flags,
                    &expression.operands,
                    &operands,
                )?;
                if let Some(range) = expression.in_range {
                    let amount = Amount::Ranges(vec![range]);
                    let subject: Vec<Term> = result.lanes.iter().map(|lane| lane.bits).collect();
                    self.doubt_source(Promise::InRange, Term::TRUE);
                    self.may_break(
                        Claim { promise: Promise::InRange, amount },
                        &subject,
                        Term::TRUE,
                    );
                }
                value.lanes.extend(result.lanes);
                value.undefs.extend(result.undefs);
            }
            Constant::Alias(_) => return Err(self.unsupported("an alias")),
            Constant::BlockAddress { .. } => return Err(self.unsupported("`blockaddress`")),
            Constant::Wrapped { keyword, .. } => {
                return Err(self.unsupported(format!("`{keyword}`")));
            }
        }
        Ok(())
    }
}

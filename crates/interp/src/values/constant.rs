//! Operands and constants.

use lockstep_ir::{Constant, Linkage, Operand, Symbol, Type, Value as Named};

use crate::op::{Flow, Op};
use crate::program::unsupported_type;
use crate::value::{Lane, Slot, Value, scalar, settled};
use crate::values::Values;
use crate::values::sets::{Definition, undef_lanes};
use crate::world;

impl<'p> Values<'p> {
    pub fn operand(&mut self, op: Op<'p>, operand: &'p Operand) -> Flow<Slot> {
        match &operand.value {
            Named::Instruction(id) => Ok(self.registers.results[id.index()].clone()),
            Named::Argument(position) => Ok(self.registers.arguments[*position as usize].clone()),
            Named::Constant(Constant::Int(bits)) => Ok(Slot::Plain(scalar(Lane::bits(bits)))),
            Named::Constant(_) => {
                let lanes = self.constant(op, operand)?;
                self.define(lanes.clone(), || Definition::Undef {
                    op,
                    ty: &operand.ty,
                    lanes,
                    attributes: None,
                })
            }
            Named::Metadata(_) => Ok(Slot::Plain(Value::new())),
            Named::InlineAsm(_) => op.unsupported("inline assembly"),
        }
    }

    /// Its undef lanes are tainted zeros. Aggregates are walked with a stack, and expressions nest only as deep as the parser lets them.
    pub(super) fn constant(&mut self, op: Op<'p>, operand: &'p Operand) -> Flow<Value> {
        let mut value = Value::new();
        let mut pending = vec![operand];
        while let Some(operand) = pending.pop() {
            let ty = &operand.ty;
            let Some(constant) = operand.as_constant() else {
                return op.unsupported("an operand that is not constant");
            };
            self.journal.burn(1)?;
            match constant {
                Constant::Int(bits) => value.push(Lane::bits(bits)),
                Constant::Float(bits) => value.push(Lane::bits(*bits)),
                Constant::Null | Constant::Zero => {
                    value.extend(ty.lane_types().iter().map(|ty| self.setting.zero(op, ty)))
                }
                Constant::Undef => value.extend(undef_lanes(ty)),
                Constant::Poison => {
                    let poison =
                        self.journal.poison(op, || "an operand is the constant poison".to_owned());
                    value.extend((0..ty.lane_count()).map(|_| poison.clone()));
                }
                Constant::Aggregate(members) => pending.extend(members.iter().rev()),
                Constant::Bytes(bytes) => value.extend(bytes.iter().map(|byte| Lane::bits(*byte))),
                Constant::Splat(lane) => pending.extend((0..ty.lane_count()).map(|_| &**lane)),
                Constant::Global(id) => value.push(self.address_of(op, ty, Symbol::Global(*id))?),
                Constant::Function(id) => {
                    value.push(self.address_of(op, ty, Symbol::Function(*id))?)
                }
                Constant::Alias(id) => {
                    let alias = self.setting.program.module.alias(*id);
                    let direct = matches!(
                        alias.target.as_constant(),
                        Some(Constant::Global(_) | Constant::Function(_))
                    );
                    if alias.ifunc
                        || alias.is_interposable()
                        || alias.linkage == Linkage::AvailableExternally
                        || !direct
                    {
                        return op.unsupported(format!("the alias @{}", alias.name));
                    }
                    pending.push(&alias.target);
                }
                Constant::Expression(expression) => value.extend(self.expression(op, expression)?),
                Constant::BlockAddress { .. } => return op.unsupported("blockaddress"),
                Constant::Wrapped { keyword, .. } => return op.unsupported(*keyword),
            }
        }
        Ok(value)
    }

    fn expression(&mut self, op: Op<'p>, expression: &'p lockstep_ir::Expression) -> Flow<Value> {
        let unsupported = expression
            .operands
            .iter()
            .find_map(|operand| unsupported_type(self.setting.layout, &operand.ty));
        if let Some(what) = unsupported.or(expression.in_range.map(|_| "inrange".to_owned())) {
            return op.unsupported(what);
        }
        let operands = expression
            .operands
            .iter()
            .map(|operand| self.constant(op, operand).map(settled))
            .collect::<Flow<_>>()?;
        let lockstep_ir::Expression { opcode, ty, flags, .. } = expression;
        self.operations().compute(
            Op {
                opcode,
                ty,
                flags,
                operands: &expression.operands,
                metadata: None,
                facts: None,
                ..op
            },
            operands,
        )
    }

    fn address_of(&self, op: Op, ty: &Type, symbol: Symbol) -> Flow<Lane> {
        match self.setting.world.ids.get(&world::name_of(
            self.setting.pair,
            self.setting.side,
            symbol,
        )) {
            Some(id) if self.memory.blocks[id.index()].address == 0 => {
                Ok(self.setting.zero(op, ty))
            }
            Some(id) => Ok(self.memory.start_of(*id)),
            None => op.unsupported("a global that has no block"),
        }
    }
}

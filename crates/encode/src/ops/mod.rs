//! Operations that compute a value from their operands alone.

mod cast;
mod constants;
pub mod constraints;
pub mod float;
mod float_intrinsic;
mod identities;
mod integer;
mod operand;
mod registers;
mod regrouping;
mod rounding;
mod sharing;
mod transcendental;
mod vector;

use lockstep_ir::{
    self as ir, BinaryOp, CastOp, Flags, Instruction, IntPredicate, Intrinsic, Opcode, Operand,
    Type,
};
use lockstep_model::Caveat;
use lockstep_term::{Bv, Term};

use crate::access::Accessor;
use crate::blocks::WILDCARD;
use crate::choice::ChoiceKind;
use crate::marks::{Marks, ValueMark};
use crate::polynomial::Regroupings;
use crate::run::Run;
use crate::settings::Result;
use crate::value::{InputSet, Lane, Value};

fn lanes_at(values: &[Value], lane: usize) -> Vec<Lane> {
    values.iter().map(|value| value.lanes[if value.lanes.len() == 1 { 0 } else { lane }]).collect()
}

/// The part of a run that computes its values.
pub struct Evaluator<'e, 'a> {
    accessor: Accessor<'e, 'a>,
    regroupings: Regroupings,
    freezes_undef: bool,
    marks: Vec<ValueMark>,
    /// The target's values, if this is the source in its shadow.
    candidates: Option<crate::shadow::values::Candidates<'e, 'a>>,
    /// How many values in a row have found no partner among those.
    misses: u32,
}

crate::cursor::builds_on!(Evaluator, accessor: Accessor);

impl<'e, 'a> Evaluator<'e, 'a> {
    pub fn new(accessor: Accessor<'e, 'a>) -> Self {
        let candidates = accessor
            .shadowed()
            .map(|it| crate::shadow::values::Candidates::new(accessor.t, &it.marks.values));
        Evaluator {
            accessor,
            regroupings: Regroupings::default(),
            freezes_undef: false,
            marks: Vec::new(),
            candidates,
            misses: 0,
        }
    }

    pub fn finish(self) -> Run<'a> {
        let Evaluator { accessor, regroupings, freezes_undef, marks: values, .. } = self;
        Run {
            regroupings,
            freezes_undef,
            marks: Marks { values, states: Vec::new() },
            ..accessor.finish()
        }
    }
}

impl Evaluator<'_, '_> {
    /// Runs an instruction or a constant expression. `values` are the uses of `operands`.
    pub fn compute(
        &mut self,
        opcode: &Opcode,
        ty: &Type,
        flags: Flags,
        operands: &[Operand],
        values: &[Value],
    ) -> Result<Value> {
        let t = self.t;
        let lanes = match opcode {
            Opcode::Binary(op) => {
                self.lanewise(ty, values, |this, _, x| this.binary(*op, flags, x[0], x[1]))
            }
            Opcode::ICmp(predicate) => self.lanewise(ty, values, |this, _, x| {
                this.compare_addresses(
                    x[0],
                    x[1],
                    !matches!(predicate, IntPredicate::Eq | IntPredicate::Ne),
                    flags.samesign
                        || matches!(
                            predicate,
                            IntPredicate::Slt
                                | IntPredicate::Sle
                                | IntPredicate::Sgt
                                | IntPredicate::Sge
                        ),
                );
                let [a, b] = [x[0], x[1]].map(|it| this.address_of(it, &operands[0].ty));
                integer::compare(t, *predicate, flags, a, b)
            }),
            Opcode::FloatBinary(_) | Opcode::FNeg | Opcode::FCmp(_) => {
                let context = self.float_context(&operands[0].ty, flags.fast_math)?;
                self.lanewise(ty, values, |this, lane, x| {
                    this.float_instruction(opcode, context.at(lane), x)
                })
            }
            Opcode::Cast(op) => self.cast(*op, &operands[0].ty, ty, flags, values)?,
            Opcode::Select => {
                let lanes = self.lanewise(ty, values, |_, _, x| {
                    Lane::select(t, t.bit(x[0].bits, 0), x[1], x[2]).poison_if(t, x[0].poison)
                });
                self.apply_result_flags(ty, flags.fast_math, lanes)?
            }
            Opcode::ExtractElement => {
                vec![vector::extract(t, &values[0].lanes, values[1].lanes[0])]
            }
            Opcode::InsertElement => {
                vector::insert(t, &values[0].lanes, values[1].lanes[0], values[2].lanes[0])
            }
            Opcode::ShuffleVector { mask } => {
                let both = [&values[0].lanes[..], &values[1].lanes[..]].concat();
                let poison = self.poison_lane(ty.scalar());
                mask.iter()
                    .map(|lane| {
                        lane.and_then(|lane| both.get(lane as usize).copied()).unwrap_or(poison)
                    })
                    .collect()
            }
            Opcode::ExtractValue { path } => {
                values[0].lanes[operands[0].ty.lane_range(path).unwrap_or_default()].to_vec()
            }
            Opcode::InsertValue { path } => {
                let mut lanes = values[0].lanes.clone();
                lanes.splice(
                    ty.lane_range(path).unwrap_or_default(),
                    values[1].lanes.iter().copied(),
                );
                lanes
            }
            Opcode::GetElementPtr { source } => {
                let strides = self.strides(source, &operands[1..])?;
                self.lanewise(ty, values, |this, _, x| {
                    let is_integer = crate::blocks::is(t, x[0].place().block, WILDCARD);
                    let is_promised = flags.inbounds && this.side == lockstep_model::Side::Target;
                    this.note(Caveat::InBoundsOfInteger, t.and(is_integer, t.bool(is_promised)));
                    this.offset_pointer(ty, x[0], &x[1..], &strides, flags)
                })
            }
            opcode => return Err(self.unsupported(format!("`{}`", opcode.keyword()))),
        };
        Ok(Value {
            varies_with: self.varies_with(opcode, flags, operands, values)?,
            ..Value::derived(lanes, values)
        })
    }

    /// Runs an intrinsic that has no effect. `None` if it is not one of those.
    pub fn pure_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        instruction: &Instruction,
        values: &[Value],
    ) -> Result<Option<Vec<Lane>>> {
        use Intrinsic::*;
        let (t, ty, flags) = (self.t, &instruction.ty, instruction.flags.fast_math);
        Ok(Some(match intrinsic {
            Expect | ExpectWithProbability | SsaCopy => {
                self.apply_result_flags(ty, flags, values[0].lanes.clone())?
            }
            ArithmeticFence => {
                let flagged = self.apply_result_flags(ty, flags, values[0].lanes.clone())?;
                let fenced = flagged.into_iter().map(|it| self.fence(it)).collect();
                self.apply_result_flags(ty, flags, fenced)?
            }
            VectorReverse => {
                self.apply_result_flags(ty, flags, values[0].lanes.iter().rev().copied().collect())?
            }
            PtrMask => self.lanewise(ty, values, |this, _, x| {
                this.inspect_address(x[0]);
                this.mask_pointer(x[0], x[1])
            }),
            ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor | ReduceSMin | ReduceSMax
            | ReduceUMin | ReduceUMax => {
                vec![vector::reduce(t, intrinsic, &values[0].lanes)]
            }
            SAddWithOverflow | UAddWithOverflow | SSubWithOverflow | USubWithOverflow
            | SMulWithOverflow | UMulWithOverflow => {
                let pairs = values[0].lanes.iter().zip(&values[1].lanes);
                let (mut results, overflows): (Vec<_>, Vec<_>) =
                    pairs.map(|(&a, &b)| integer::with_overflow(t, intrinsic, a, b)).unzip();
                results.extend(overflows);
                results
            }
            _ if values.is_empty() => return Ok(None),
            _ if instruction.arguments()[0].ty.float_kind().is_some() => {
                return self.float_intrinsic(intrinsic, instruction, values);
            }
            _ => {
                let Some(width) = ty.int_width() else { return Ok(None) };
                let lanes = (0..ty.lane_count() as usize)
                    .map(|lane| integer::intrinsic(t, intrinsic, width, &lanes_at(values, lane)));
                return Ok(lanes.collect());
            }
        }))
    }

    pub fn freeze(&mut self, instruction: &Instruction) -> Result<Value> {
        let (t, value) = (self.t, self.operand(instruction, 0)?);
        self.freezes_undef |=
            !value.undefs.is_empty() || value.lanes.iter().any(|lane| lane.poison != Term::FALSE);
        let frozen = value.lanes.iter().enumerate().map(|(index, &lane)| {
            if lane.poison == Term::FALSE {
                return lane;
            }
            let mut chosen = lane.bits;
            self.choose(ChoiceKind::Freeze, index, t.width(lane.bits), lane.bits, |variable| {
                chosen = variable;
                t.ite(lane.poison, variable, lane.bits)
            });
            let chosen = self.lane_without_provenance(chosen, lane.origin.is_some());
            Lane::select(t, lane.poison, chosen, Lane { poison: Term::FALSE, ..lane })
        });
        Ok(Value::plain(frozen.collect()))
    }

    /// Whether a shuffle may put one undef choice in two lanes.
    pub fn repeats_undef(
        &mut self,
        instruction: &Instruction,
        mask: &[Option<u32>],
    ) -> Result<bool> {
        let repeats =
            mask.iter().enumerate().any(|(at, lane)| lane.is_some() && mask[..at].contains(lane));
        Ok(repeats
            && instruction.operands().iter().try_fold(false, |found, operand| {
                self.definition(operand).map(|value| found || !value.undefs.is_empty())
            })?)
    }

    /// A shuffle in which each lane is a use of its own.
    pub fn shuffle_lane_by_lane(&mut self, instruction: &Instruction) -> Result<Value> {
        let mut result = Value::default();
        for lane in 0..instruction.ty.lane_count() as usize {
            let operands = self.operands(instruction.operands())?;
            let shuffled = self.compute(
                &instruction.opcode,
                &instruction.ty,
                instruction.flags,
                instruction.operands(),
                &operands,
            )?;
            result.lanes.push(shuffled.lanes[lane]);
            result.undefs.extend(shuffled.undefs);
        }
        Ok(result)
    }

    /// Applies an operation to each lane of a result. A scalar operand serves every lane.
    pub(super) fn lanewise(
        &mut self,
        ty: &Type,
        values: &[Value],
        mut operation: impl FnMut(&mut Self, usize, &[Lane]) -> Lane,
    ) -> Vec<Lane> {
        (0..ty.lane_count() as usize)
            .map(|lane| operation(self, lane, &lanes_at(values, lane)))
            .collect()
    }

    /// The inputs that make the result vary if they are undef: those of an operand that the operation maps one to one.
    fn varies_with(
        &self,
        opcode: &Opcode,
        flags: Flags,
        operands: &[Operand],
        values: &[Value],
    ) -> Result<InputSet> {
        let is_whole_argument = |operand: &Operand| {
            self.frame.is_outermost() && matches!(operand.value, ir::Value::Argument(_))
        };
        let whole_arguments =
            || operands.iter().zip(values).filter(|(operand, _)| is_whole_argument(operand));
        let if_whole =
            |inputs| if inputs == 0 { 0 } else { inputs | crate::value::IF_WHOLLY_UNDEF };
        Ok(match opcode {
            Opcode::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor) => {
                values[0].varies_with | values[1].varies_with
            }
            Opcode::Cast(CastOp::ZExt | CastOp::SExt | CastOp::BitCast) => values[0].varies_with,
            Opcode::GetElementPtr { source } => {
                // Two indices give one address only if a product wraps.
                let indices = self
                    .strides(source, &operands[1..])?
                    .into_iter()
                    .zip(operands[1..].iter().zip(&values[1..]));
                let moving = indices.filter(|(stride, (operand, _))| {
                    stride.moves(self.index_bits(&operands[0].ty))
                        && (flags.nusw || is_whole_argument(operand))
                });
                moving.fold(values[0].varies_with, |inputs, (_, (_, value))| {
                    inputs | value.varies_with
                })
            }
            // An undef argument takes every value, so it can be equal or not, and odd or even.
            Opcode::ICmp(IntPredicate::Eq | IntPredicate::Ne) | Opcode::Cast(CastOp::Trunc) => {
                if_whole(whole_arguments().fold(0, |inputs, (_, value)| inputs | value.varies_with))
            }
            // It can also be less or greater than any constant but the extremes.
            Opcode::ICmp(predicate) if let Type::Int(width) = operands[0].ty => {
                let t = self.t;
                let extremes = [Bv::zero(width), Bv::signed_min(width)].map(|it| t.constant(it));
                let varies = |position: usize| {
                    let outcome = |extreme| {
                        let mut lanes = [values[0].lanes[0], values[1].lanes[0]];
                        lanes[position] = Lane::defined(extreme);
                        t.as_u64(integer::compare(t, *predicate, flags, lanes[0], lanes[1]).bits)
                    };
                    let outcomes: Vec<_> =
                        extremes.iter().flat_map(|&it| [it, t.bv_not(it)]).map(outcome).collect();
                    outcomes.contains(&Some(0)) && outcomes.contains(&Some(1))
                };
                let may_vary =
                    |&at: &usize| values[at].varies_with != 0 && is_whole_argument(&operands[at]);
                (0..2)
                    .filter(may_vary)
                    .find(|&at| varies(at))
                    .map_or(0, |at| if_whole(values[at].varies_with))
            }
            _ => 0,
        })
    }
}

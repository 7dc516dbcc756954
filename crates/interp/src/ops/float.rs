//! What all float operations share: fast-math flags, denormal modes and the choice of NaN.

use std::cmp::Ordering;

use lockstep_ir::{
    Denormal, FloatOp, FloatPredicate, Intrinsic, LibraryFunction, RoundingMode, Type,
};
use lockstep_model::Caveat;
use smallvec::SmallVec;

use crate::num::Num;
use crate::op::{Flow, Op};
use crate::ops::Operations;
use crate::softfloat::Format;
use crate::value::{Lane, Taint, Value};
use crate::witness::{ChoiceKind, PRODUCT, Side};

type Floats = SmallVec<[u128; 3]>;

/// The bits of a result before flags, modes and the rules for NaN apply.
pub(super) struct Exact(pub u128, pub Taint);

impl From<u128> for Exact {
    fn from(bits: u128) -> Exact {
        Exact(bits, Taint::NONE)
    }
}

pub(super) fn format_of(op: Op, ty: &Type) -> Flow<Format> {
    ty.float_kind()
        .and_then(Format::new)
        .map_or_else(|| op.unsupported(format!("the type {ty}")), Ok)
}

/// For operations that treat every NaN alike.
pub(super) fn ignoring_nan_bits(mut operands: Vec<Value>) -> Vec<Value> {
    operands.iter_mut().flatten().for_each(|lane| lane.taint = lane.taint.without(Taint::NAN));
    operands
}

fn floats(numbers: &[Num]) -> Floats {
    numbers.iter().map(Num::low_u128).collect()
}

impl<'p> Operations<'_, 'p> {
    pub(super) fn float_binary(
        &mut self,
        op: Op<'p>,
        kind: FloatOp,
        operands: Vec<Value>,
    ) -> Flow<Value> {
        let format = format_of(op, op.ty)?;
        let mode = match op.call().and_then(|call| call.constrained) {
            Some(constrained) => self.setting.rounding_mode(op, constrained)?,
            None => RoundingMode::Nearest,
        };
        self.arithmetic(op, format, operands, |machine, lane, bits| {
            let (divisor, taint) = if kind == FloatOp::FDiv {
                machine.zero_sign(op, format, lane, 1, bits[1])
            } else {
                (bits[1], Taint::NONE)
            };
            Exact(format.binary_rounded(kind, bits[0], divisor, mode), taint)
        })
    }

    /// An operation that takes floats of `format`, rounds, and may give any NaN that LLVM's rules allow.
    pub(super) fn arithmetic(
        &mut self,
        op: Op<'p>,
        format: Format,
        operands: Vec<Value>,
        mut exact: impl FnMut(&mut Self, usize, &[u128]) -> Exact,
    ) -> Flow<Value> {
        let output =
            format_of(op, op.ty.member(0).filter(|_| op.ty.is_aggregate()).unwrap_or(op.ty))?;
        Ok(self.lanewise(&ignoring_nan_bits(operands), |machine, lane, numbers| {
            let inputs = floats(numbers);
            if let Some(poison) = machine.excluded(op, format, &inputs) {
                return poison;
            }
            let flushed = machine.flush_inputs(op, format, &inputs);
            let Exact(bits, taint) = exact(machine, lane, &flushed);
            let result = if output.is_nan(bits) && !op.flags.fast_math.nnan {
                Lane::bits(machine.choose_nan(op, lane, format, output, &inputs))
                    .tainted(Taint::NAN)
            } else {
                let (bits, taint) = machine.flush_output(op, output, lane, bits);
                machine.flagged_result(op, output, lane, bits).tainted(taint)
            };
            result.tainted(taint | machine.licence(op))
        }))
    }

    /// `fneg`, `fabs` and `copysign`, which change the sign bit and nothing else.
    pub(super) fn sign_operation(
        &mut self,
        op: Op<'p>,
        operands: &[Value],
        negative: fn(Format, &[u128]) -> bool,
    ) -> Flow<Value> {
        let format = format_of(op, op.ty)?;
        Ok(self.lanewise(operands, |machine, lane, numbers| {
            let (mut inputs, mut taint) = (floats(numbers), Taint::NONE);
            if let Some(sign) = inputs.get_mut(1) {
                (*sign, taint) = machine.zero_sign(op, format, lane, 1, *sign);
            }
            let bits = format.with_sign(inputs[0], negative(format, &inputs));
            machine
                .excluded(op, format, &inputs)
                .unwrap_or_else(|| machine.flagged_result(op, format, lane, bits))
                .tainted(taint)
        }))
    }

    pub(super) fn compare_floats(
        &mut self,
        op: Op<'p>,
        predicate: FloatPredicate,
        operands: Vec<Value>,
    ) -> Flow<Value> {
        let format = format_of(op, &op.operands[0].ty)?;
        Ok(self.lanewise(&ignoring_nan_bits(operands), |machine, _, numbers| {
            let inputs = machine.flush_inputs(op, format, &floats(numbers));
            let accepting = match format.compare(inputs[0], inputs[1]) {
                Some(Ordering::Equal) => 1,
                Some(Ordering::Greater) => 2,
                Some(Ordering::Less) => 4,
                None => 8,
            };
            machine
                .excluded(op, format, &inputs)
                .unwrap_or(Lane::bits(predicate as u8 & accepting != 0))
        }))
    }

    /// The flags of an operation that only passes lanes on, which concern its result alone.
    pub(super) fn apply_fast_math(&mut self, op: Op<'p>, mut value: Value) -> Value {
        if op.flags.fast_math == Default::default() {
            return value;
        }
        for (index, (lane, ty)) in value.iter_mut().zip(op.ty.lane_types()).enumerate() {
            if let Some(format) =
                ty.float_kind().and_then(Format::new).filter(|_| !lane.is_poison())
            {
                *lane = self
                    .flagged_result(op, format, index, lane.number().low_u128())
                    .tainted(lane.taint);
            }
        }
        value
    }

    /// Poison, if `nnan` or `ninf` excludes one of these.
    pub(super) fn excluded(&mut self, op: Op<'p>, format: Format, floats: &[u128]) -> Option<Lane> {
        let flags = op.flags.fast_math;
        let bits = *floats.iter().find(|bits| {
            (flags.nnan && format.is_nan(**bits)) || (flags.ninf && format.is_infinite(**bits))
        })?;
        let (what, flag) =
            if format.is_nan(bits) { ("a NaN", "nnan") } else { ("an infinity", "ninf") };
        Some(self.journal.poison(op, || {
            format!("the {} takes or gives {what}, and is {flag}", op.opcode.keyword())
        }))
    }

    fn flagged_result(&mut self, op: Op<'p>, format: Format, lane: usize, bits: u128) -> Lane {
        self.excluded(op, format, &[bits]).unwrap_or_else(|| {
            let (bits, taint) = self.zero_sign(op, format, lane, 0, bits);
            Lane::bits(bits).tainted(taint)
        })
    }

    /// Under `nsz`, gives a zero the sign that one bit of the choice says. C's `fmin` and `fmax` do not order zeros either.
    fn zero_sign(
        &mut self,
        op: Op<'p>,
        format: Format,
        lane: usize,
        bit: u32,
        bits: u128,
    ) -> (u128, Taint) {
        let library = op.call().and_then(|call| call.library);
        let unordered = self.setting.side == Side::Source
            && matches!(
                library,
                Some(LibraryFunction::Math(Intrinsic::MinNum | Intrinsic::MaxNum))
            );
        match (format.is_zero(bits), op.flags.fast_math.nsz) {
            (true, true) => (
                format.with_sign(0, self.journal.choose(op, ChoiceKind::Zero, lane, 2).bit(bit)),
                Taint::CHOICE,
            ),
            (true, false) if unordered => (bits, self.journal.approximate(op)),
            _ => (bits, Taint::NONE),
        }
    }

    /// The exact result is among those that the target may give, but the source may give others too.
    fn licence(&mut self, op: Op<'p>) -> Taint {
        let flags = op.flags.fast_math;
        let loose = flags.reassoc
            || flags.arcp
            || flags.contract
            || flags.afn
            || op.metadata.is_some_and(|metadata| metadata.fpmath.is_some());
        if loose && self.setting.side == Side::Source {
            self.journal.approximate(op)
        } else {
            Taint::NONE
        }
    }

    fn flush_inputs(&mut self, op: Op<'p>, format: Format, inputs: &[u128]) -> Floats {
        let mode = op.function.attributes.function.denormal_mode(format.kind).input;
        inputs.iter().map(|bits| self.flushed(op, format, mode, *bits).unwrap_or(*bits)).collect()
    }

    fn flush_output(
        &mut self,
        op: Op<'p>,
        format: Format,
        lane: usize,
        bits: u128,
    ) -> (u128, Taint) {
        let mode = op.function.attributes.function.denormal_mode(format.kind).output;
        match self.flushed(op, format, mode, bits) {
            Some(zero) => (
                if self.journal.choose(op, ChoiceKind::Flush, lane, 1).bit(0) {
                    zero
                } else {
                    bits
                },
                Taint::CHOICE,
            ),
            None => (bits, Taint::NONE),
        }
    }

    /// An unfused `fmuladd` may flush its product, as a result or as an operand.
    pub(super) fn flush_product(
        &mut self,
        op: Op<'p>,
        format: Format,
        lane: usize,
        bits: u128,
    ) -> (u128, Taint) {
        let mode = op.function.attributes.function.denormal_mode(format.kind);
        let zero = self
            .flushed(op, format, mode.output, bits)
            .or_else(|| self.flushed(op, format, mode.input, bits));
        let Some(zero) = zero else { return (bits, Taint::NONE) };
        let flushes = self.journal.choose(op, ChoiceKind::Flush, lane + PRODUCT as usize, 1).bit(0);
        (if flushes { zero } else { bits }, Taint::CHOICE)
    }

    /// What the fast-math flags of a call that is no intrinsic make of its result.
    pub fn flagged_call_result(&mut self, op: Op<'p>, arguments: &[Value], result: Value) -> Value {
        if op.flags.fast_math == Default::default() {
            return result;
        }
        let (mut taint, mut result) = (self.licence(op), self.apply_fast_math(op, result));
        for (operand, value) in op.operands.iter().zip(arguments) {
            let Some(format) = operand.ty.float_kind().and_then(Format::new) else { continue };
            // An argument of the result's shape spoils it lane by lane.
            let step = if result.len().is_multiple_of(value.len()) { value.len() } else { 1 };
            for (at, lane) in value.iter().enumerate().filter(|it| !it.1.is_poison()) {
                taint |= lane.taint.without(Taint::NAN);
                if let Some(poison) = self.excluded(op, format, &[lane.number().low_u128()]) {
                    result
                        .iter_mut()
                        .skip(at % step)
                        .step_by(step)
                        .for_each(|it| *it = poison.clone());
                }
            }
        }
        result.into_iter().map(|lane| lane.tainted(taint)).collect()
    }

    /// The zero that a mode makes of a denormal.
    fn flushed(&mut self, op: Op<'p>, format: Format, mode: Denormal, bits: u128) -> Option<u128> {
        match mode {
            _ if !format.is_denormal(bits) => None,
            Denormal::Ieee => None,
            Denormal::PreserveSign => Some(bits & format.sign_bit()),
            Denormal::PositiveZero => Some(0),
            Denormal::Dynamic => {
                self.journal.doubt(op, Caveat::DynamicDenormal);
                None
            }
        }
    }

    fn choose_nan(
        &mut self,
        op: Op<'p>,
        lane: usize,
        from: Format,
        to: Format,
        inputs: &[u128],
    ) -> u128 {
        self.journal.touch(Caveat::EqualNans);
        let choice = self.journal.choose(op, ChoiceKind::Nan, lane, 4);
        let operand = (choice.low_u64() as usize & 3)
            .checked_sub(1)
            .and_then(|position| inputs.get(position));
        let fraction = operand
            .filter(|bits| from.is_nan(**bits))
            .map_or(0, |bits| bits & (from.smallest_normal() - 1));
        let payload = (fraction << (127 - from.fraction_bits)) >> (127 - to.fraction_bits);
        let must_quiet =
            op.call().is_some_and(|call| call.intrinsic == Some(Intrinsic::Canonicalize));
        let quiet = if choice.bit(2) && payload != 0 && !must_quiet { 0 } else { to.quiet_bit() };
        to.with_sign(to.infinity() | payload | quiet, choice.bit(3))
    }
}

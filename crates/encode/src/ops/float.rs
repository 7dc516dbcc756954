//! Float instructions, and the rules that all float arithmetic shares: fast-math flags, denormals and NaNs.

use lockstep_ir::{Denormal, FastMath, FloatKind, FloatOp, FloatPredicate, Opcode, Type};
use lockstep_model::{Caveat, Side};
use lockstep_term::{FloatFormat, Term, Terms};

use super::Evaluator;
use super::rounding::rounded;
use crate::choice::ChoiceKind;
use crate::ledger::FloatOperation;
use crate::settings::Result;
use crate::value::{Lane, any_poison};

/// What holds for one lane of a float operation.
#[derive(Clone, Copy)]
pub struct Context {
    pub format: FloatFormat,
    pub flags: FastMath,
    /// What happens to denormal operands and results.
    input: Flushing,
    output: Flushing,
    pub lane: usize,
    /// The position in `RoundingMode::ALL` of the mode, for constrained arithmetic.
    pub rounding: Option<Term>,
}

/// Whether a denormal becomes zero, and whether that keeps its sign.
#[derive(Clone, Copy)]
struct Flushing {
    happens: Term,
    keeps_sign: Term,
}

impl Context {
    pub fn at(self, lane: usize) -> Context {
        Context { lane, ..self }
    }

    pub fn with_flags(self, flags: FastMath) -> Context {
        Context { flags, ..self }
    }

    pub fn may_flush(self) -> bool {
        self.input.happens != Term::FALSE || self.output.happens != Term::FALSE
    }

    /// Whether `nnan` or `ninf` rules the number out.
    pub fn excludes(self, t: &Terms, number: Term) -> Term {
        let nan = if self.flags.nnan { t.float_is_nan(self.format, number) } else { Term::FALSE };
        let infinite =
            if self.flags.ninf { t.float_is_inf(self.format, number) } else { Term::FALSE };
        t.or(nan, infinite)
    }

    pub fn operands_poison(self, t: &Terms, operands: &[Lane]) -> Term {
        t.or(
            any_poison(t, operands),
            t.or_all(operands.iter().map(|lane| self.excludes(t, lane.loose_number))),
        )
    }

    /// An operand as arithmetic reads it.
    pub fn read(self, t: &Terms, lane: Lane) -> Term {
        self.flush_input(t, if self.flags.nsz { lane.loose_number } else { lane.number })
    }

    pub fn flush_input(self, t: &Terms, number: Term) -> Term {
        flushed(t, self.format, self.input, number)
    }
}

fn flushed(t: &Terms, format: FloatFormat, mode: Flushing, number: Term) -> Term {
    if mode.happens == Term::FALSE {
        return number;
    }
    let zero = with_sign(t, t.zero(format.width()), t.and(mode.keeps_sign, t.sign_bit(number)));
    t.ite(t.and(mode.happens, t.float_is_subnormal(format, number)), zero, number)
}

pub fn with_sign(t: &Terms, number: Term, negative: Term) -> Term {
    t.concat(t.bool_to_bv(negative), t.trunc(number, t.width(number) - 1))
}

pub fn format_of(kind: FloatKind) -> Option<FloatFormat> {
    match kind {
        FloatKind::Half => Some(FloatFormat::Half),
        FloatKind::BFloat => Some(FloatFormat::BFloat),
        FloatKind::Float => Some(FloatFormat::Single),
        FloatKind::Double => Some(FloatFormat::Double),
        FloatKind::Fp128 => Some(FloatFormat::Quad),
        FloatKind::X86Fp80 | FloatKind::PpcFp128 => None,
    }
}

pub fn is_quiet(t: &Terms, format: FloatFormat, bits: Term) -> Term {
    t.bit(bits, format.fraction_bits() - 1)
}

/// Whether a float is in one of the classes of an `llvm.is.fpclass` mask.
pub fn is_in_classes(t: &Terms, format: FloatFormat, lane: Lane, mask: u16) -> Term {
    let number = lane.loose_number;
    let (nan, infinite) = (t.float_is_nan(format, number), t.float_is_inf(format, number));
    let (zero, subnormal) = (t.float_is_zero(format, number), t.float_is_subnormal(format, number));
    let normal = t.not(t.or_all([nan, infinite, zero, subnormal]));
    let wanted = |bit: u16| t.bool(mask >> bit & 1 == 1);
    let by_sign =
        [infinite, normal, subnormal, zero].into_iter().zip(2..).map(|(class, negative_bit)| {
            t.and(
                class,
                t.ite(t.sign_bit(lane.number), wanted(negative_bit), wanted(11 - negative_bit)),
            )
        });
    t.or(t.and(nan, t.ite(is_quiet(t, format, lane.bits), wanted(1), wanted(0))), t.or_all(by_sign))
}

/// Keeps the high bits, as a conversion does.
pub fn resize_payload(t: &Terms, payload: Term, width: u32) -> Term {
    let old = t.width(payload);
    if old >= width {
        t.extract(payload, old - 1, old - width)
    } else {
        t.concat(payload, t.zero(width - old))
    }
}

fn compare(t: &Terms, predicate: FloatPredicate, context: Context, operands: &[Lane]) -> Lane {
    let format = context.format;
    let [a, b] = [operands[0], operands[1]].map(|lane| context.flush_input(t, lane.loose_number));
    let outcomes = [
        t.float_eq(format, a, b),
        t.float_lt(format, b, a),
        t.float_lt(format, a, b),
        t.not(t.float_ordered(format, a, b)),
    ];
    let any_of = |mask: u8| {
        t.or_all(
            outcomes
                .iter()
                .zip(0..)
                .filter(|(_, bit)| mask >> bit & 1 == 1)
                .map(|(&outcome, _)| outcome),
        )
    };
    // An unordered predicate is spelt as the negation of an ordered one, so that inverse predicates share their terms.
    let mask = predicate as u8;
    let holds = match mask {
        7 => t.not(outcomes[3]),
        8 => outcomes[3],
        9.. => t.not(any_of(!mask & 7)),
        _ => any_of(mask),
    };
    Lane::new(t.bool_to_bv(holds), context.operands_poison(t, operands))
}

impl Evaluator<'_, '_> {
    pub fn float_context(&mut self, ty: &Type, flags: FastMath) -> Result<Context> {
        let Some((kind, format)) = ty.float_kind().and_then(|kind| Some((kind, format_of(kind)?)))
        else {
            return Err(self.unsupported(format!("floating point of type `{ty}`")));
        };
        let denormal = self.frame.function.attributes.function.denormal_mode(kind);
        let mut flushing = |mode, role: &str| {
            let t = self.t;
            if mode != Denormal::Dynamic {
                return Flushing {
                    happens: t.bool(mode != Denormal::Ieee),
                    keeps_sign: t.bool(mode == Denormal::PreserveSign),
                };
            }
            self.note(Caveat::SteadyDenormal, Term::TRUE);
            let setting = self.world.effects.uninterpreted(
                &format!("denormal_{role}"),
                &[t.bool_to_bv(t.bool(kind == FloatKind::Float))],
                2,
            );
            self.note(Caveat::DynamicDenormal, Term::TRUE);
            Flushing { happens: t.bit(setting, 0), keeps_sign: t.bit(setting, 1) }
        };
        Ok(Context {
            format,
            flags,
            input: flushing(denormal.input, "input"),
            output: flushing(denormal.output, "output"),
            lane: 0,
            rounding: None,
        })
    }

    pub(super) fn float_instruction(
        &mut self,
        opcode: &Opcode,
        context: Context,
        x: &[Lane],
    ) -> Lane {
        let t = self.t;
        match *opcode {
            Opcode::FloatBinary(op) => {
                let result = self.float_binary(op, context, x[0], x[1]);
                self.regroup_floats(Some(op), context, x, result)
            }
            Opcode::FCmp(predicate) => compare(t, predicate, context, x),
            _ => {
                let result = self.sign_operation(context, x, x[0].map_bits(|bits| t.fneg(bits)));
                self.regroup_floats(None, context, x, result)
            }
        }
    }

    pub(super) fn float_binary(
        &mut self,
        op: FloatOp,
        context: Context,
        left: Lane,
        right: Lane,
    ) -> Lane {
        let (t, format) = (self.t, context.format);
        let (a, b) = (context.read(t, left), context.read(t, right));
        let exact = match op {
            FloatOp::FAdd => t.fadd(format, a, b),
            FloatOp::FSub => t.fsub(format, a, b),
            FloatOp::FMul => t.fmul(format, a, b),
            FloatOp::FDiv => t.fdiv(format, a, b),
            FloatOp::FRem => t.frem(format, a, b),
        };
        let exact =
            context.rounding.map_or(exact, |mode| rounded(t, format, op, [a, b], exact, mode));
        // Under `nsz` the sign of a zero divisor decides that of the infinity.
        let signed_by_divisor =
            (op == FloatOp::FDiv).then(|| (t.float_is_zero(format, b), t.sign_bit(a)));
        self.arithmetic_result(context, context, &[left, right], exact, signed_by_divisor)
    }

    pub(super) fn convert_float(&mut self, input: Context, output: Context, lane: Lane) -> Lane {
        let exact = self.t.fconvert(input.format, output.format, input.read(self.t, lane));
        self.arithmetic_result(input, output, &[lane], exact, None)
    }

    pub(super) fn arithmetic(&mut self, context: Context, operands: &[Lane], exact: Term) -> Lane {
        self.arithmetic_result(context, context, operands, exact, None)
    }

    fn arithmetic_result(
        &mut self,
        input: Context,
        output: Context,
        operands: &[Lane],
        exact: Term,
        signed_by_zero: Option<(Term, Term)>,
    ) -> Lane {
        let (t, format) = (self.t, output.format);
        self.record_float_operation(output, exact, any_poison(t, operands));
        self.carry_metadata(&[exact], Term::TRUE);
        let poison = t.or(input.operands_poison(t, operands), output.excludes(t, exact));
        let number = self.maybe_flush(output, exact);
        let mut lane = self.loosen_zero(output, Lane::new(number, poison), signed_by_zero);
        let is_nan = t.float_is_nan(format, exact);
        if !output.flags.nnan && is_nan != Term::FALSE {
            lane.bits = self.choose_nan(input.format, output, operands, exact, lane.bits);
        }
        lane
    }

    /// `is_void` says when an operand is poison, so that the target's flags change nothing.
    pub(super) fn record_float_operation(&mut self, context: Context, exact: Term, is_void: Term) {
        let t = self.t;
        let operation = FloatOperation {
            exact,
            is_live_constant: t.is_const(exact) && self.result_is_live(),
            is_sign_only: self.current().is_some_and(only_sets_sign),
            rewrites: context.flags.rewrites(),
            error: self.current().and_then(|it| it.metadata.fpmath).unwrap_or(0),
            taken: t.and(self.here(), t.bool(self.side == Side::Source || is_void != Term::TRUE)),
            line: self.line,
        };
        let is_loose = self.side == Side::Target && (operation.rewrites, operation.error) != (0, 0);
        self.note(Caveat::SameUses, t.bool(is_loose));
        self.ledger.float_operations.push(operation);
    }

    fn result_is_live(&self) -> bool {
        let crate::choice::Site::Instruction { id, .. } = self.site else { return false };
        self.frame.function.reaches_an_effect(id)
    }

    /// A result, which may be flushed if it is denormal and the mode allows that.
    pub(super) fn maybe_flush(&mut self, context: Context, exact: Term) -> Term {
        let (t, flush) = (self.t, flushed(self.t, context.format, context.output, exact));
        if flush == exact {
            return exact;
        }
        self.choose(ChoiceKind::Flush, context.lane, 1, exact, |choice| {
            t.ite(t.bit(choice, 0), flush, exact)
        })
    }

    /// The result of an operation that touches only the sign bit.
    pub(super) fn sign_operation(
        &mut self,
        context: Context,
        operands: &[Lane],
        result: Lane,
    ) -> Lane {
        let poison = context.operands_poison(self.t, operands);
        if context.flags.rewrites() != 0 && self.current().is_some_and(only_sets_sign) {
            self.record_float_operation(context, result.loose_number, poison);
        }
        self.loosen_zero(context, Lane { poison, ..result }, None)
    }

    /// Applies the flags of a `select`, a `phi` or a call, which concern the result alone.
    pub fn apply_result_flags(
        &mut self,
        ty: &Type,
        flags: FastMath,
        mut lanes: Vec<Lane>,
    ) -> Result<Vec<Lane>> {
        if flags.nnan || flags.ninf || flags.nsz {
            for (index, (lane, ty)) in lanes.iter_mut().zip(ty.lane_types()).enumerate() {
                let context = self.float_context(&ty, flags)?.at(index);
                *lane = self.sign_operation(context, &[*lane], *lane);
            }
        }
        Ok(lanes)
    }

    /// Under `nsz`, chooses the sign of a zero. `signed_by_zero` says when a zero operand's sign decides the result's,
    /// and whether it is then inverted.
    pub(super) fn loosen_zero(
        &mut self,
        context: Context,
        lane: Lane,
        signed_by_zero: Option<(Term, Term)>,
    ) -> Lane {
        if !context.flags.nsz {
            return lane;
        }
        let t = self.t;
        let is_zero = t.float_is_zero(context.format, lane.loose_number);
        let (by_operand, inverted) = signed_by_zero.unwrap_or((Term::FALSE, Term::FALSE));
        let mut result = lane;
        self.choose(ChoiceKind::Zero, context.lane, 2, lane.loose_number, |choice| {
            let resign = |bits, condition, sign| {
                with_sign(t, bits, t.ite(condition, sign, t.sign_bit(bits)))
            };
            let loose =
                lane.map_bits(|bits| resign(bits, by_operand, t.xor(inverted, t.bit(choice, 1))));
            let signed = loose.map_bits(|bits| resign(bits, is_zero, t.bit(choice, 0)));
            result = Lane { loose_number: loose.loose_number, ..signed };
            result.bits
        });
        result
    }

    /// The bits of a result that is `number` unless `exact` is a NaN.
    fn choose_nan(
        &mut self,
        from: FloatFormat,
        output: Context,
        operands: &[Lane],
        exact: Term,
        number: Term,
    ) -> Term {
        let (t, format) = (self.t, output.format);
        let triple = self.module.triple.as_deref().unwrap_or_default();
        if triple.starts_with("wasm") || triple.starts_with("sparc") {
            self.note(Caveat::CommonPayloads, t.float_is_nan(format, exact));
        }
        let fraction = format.fraction_bits();
        let preferred = t.trunc(t.constant(format.nan()), fraction);
        let mut payloads: Vec<Term> = (operands.iter().take(3))
            .map(|lane| {
                let payload = resize_payload(t, t.trunc(lane.bits, from.fraction_bits()), fraction);
                let usable =
                    t.and(t.float_is_nan(from, lane.loose_number), t.not(t.is_zero(payload)));
                t.ite(usable, payload, preferred)
            })
            .collect();
        // A shared choice should mean the same where the target has swapped the operands.
        if self.world.settings.shadows {
            payloads.sort_unstable();
        }
        let bits = self.choose(ChoiceKind::Nan, output.lane, 4, exact, |choice| {
            let picked =
                (payloads.iter().zip(1..)).fold(preferred, |picked, (&payload, number)| {
                    t.ite(t.eq(t.trunc(choice, 2), t.bv(2, number)), payload, picked)
                });
            let payload = t.ite(t.bit(choice, 2), picked, t.bv_or(picked, preferred));
            let nan =
                t.concat_all([t.extract(choice, 3, 3), t.ones(format.exponent_bits()), payload]);
            t.ite(t.float_is_nan(format, exact), nan, number)
        });
        if let Some(choice) = self.choices.at_sites.last_mut() {
            choice.payloads = Some((format, payloads));
        }
        bits
    }
}

fn only_sets_sign(instruction: &lockstep_ir::Instruction) -> bool {
    use lockstep_ir::{Intrinsic, Opcode};
    let intrinsic = instruction.opcode.call().and_then(|it| it.intrinsic);
    matches!(instruction.opcode, Opcode::FNeg)
        || matches!(intrinsic, Some(Intrinsic::FAbs | Intrinsic::CopySign))
}

//! Calls of the C and C++ library functions that are modelled.

use crate::ledger::tag;
use crate::ledger::{Ground, Risk};
use lockstep_ir::{
    FunctionAttributes, Intrinsic, LibraryFunction, MemoryEffects, ModRef, StringFunction,
};
use lockstep_model::{Amount, Caveat, Claim, Promise, Side};
use lockstep_term::{Bv, Term, Terms};

use super::{CallSite, Caller};
use crate::access::strings::Length;
use crate::choice::{ChoiceKind, Position};
use crate::settings::Result;
use crate::value::{Lane, Value};

fn integer_function(
    t: &Terms,
    function: LibraryFunction,
    operand: Lane,
    result_width: u32,
) -> Lane {
    let (x, width) = (operand.bits, t.width(operand.bits));
    let number = |value: u32| t.bv(width, value.into());
    let bits = match function {
        LibraryFunction::Abs => t.ite(t.sign_bit(x), t.neg(x), x),
        LibraryFunction::Ffs => t.ite(t.is_zero(x), x, t.add(t.ctz(x), number(1))),
        LibraryFunction::Fls => t.sub(number(width), t.clz(x)),

        LibraryFunction::IsAscii => t.bool_to_bv(t.ult(x, number(128))),
        _ => t.bv_and(x, number(127)),
    };
    let overflows =
        t.and(t.bool(function == LibraryFunction::Abs), t.eq(x, t.constant(Bv::signed_min(width))));
    Lane::new(t.zext(bits, result_width), t.or(operand.poison, overflows))
}

impl<'a> Caller<'_, 'a> {
    pub(super) fn library_call(
        &mut self,
        function: LibraryFunction,
        site: &CallSite<'a>,
    ) -> Result<Value> {
        use LibraryFunction::*;
        let (t, instruction, arguments) = (self.t, site.instruction, &site.arguments[..]);
        let name = instruction.called_function().map_or("", |id| &self.module.function(id).name);
        if matches!(
            function,
            Malloc | Calloc | Realloc | AlignedAlloc | New { .. } | Free | Delete { .. }
        ) {
            self.risk_allocator_promises(function, site);
        }
        match function {
            Malloc | Calloc | Realloc | AlignedAlloc | New { .. } => {
                let memory = site.attributes.function.memory;
                if memory.inaccessible != ModRef::READ_WRITE
                    || (function == Realloc
                        && memory.argument.intersect(site.attributes.parameters[0].access)
                            != ModRef::READ_WRITE)
                {
                    let claim = Claim {
                        promise: Promise::Memory,
                        amount: Amount::Excludes(
                            memory.excluded() | site.attributes.parameters[0].access.excluded(),
                        ),
                    };
                    self.doubt_source(Promise::Memory, Term::TRUE);
                    self.may_break(claim, &[tag(t, 0)], Term::TRUE);
                }
                if site.attributes.result.nonnull {
                    self.note(Caveat::NonNullAllocation, Term::TRUE);
                }
                self.allocate_on_heap(function, instruction, arguments)
            }
            Free | Delete { .. } => {
                let pointer =
                    self.require_defined(&arguments[0], Position::Operand(0), Term::TRUE)?[0];
                if site.attributes.function.memory.any().write {
                    self.require_access(site, name)?;
                } else {
                    self.undefined_if(t.not(t.is_zero(pointer.bits)));
                }
                let told: Vec<Term> = arguments[1..]
                    .iter()
                    .map(|it| it.lanes[0])
                    .filter(|it| it.origin.is_none())
                    .map(|it| it.bits)
                    .collect();
                self.free(pointer, function, &told, Term::TRUE)?;
                Ok(Value::default())
            }
            Memcpy | Memmove | Memset => {
                self.require_access(site, name)?;
                if function == Memset {
                    self.fill(instruction, arguments)?
                } else {
                    self.copy(instruction, arguments, function == Memmove)?
                }
                Ok(arguments[0].clone())
            }
            Memcmp | Bcmp => {
                match self.compare_bytes(instruction, arguments, function == Memcmp)? {
                    Some(lane) => Ok(Value::scalar(lane)),
                    None => self.unbounded_scan(site),
                }
            }
            Strlen => {
                let width = self.world.width(&instruction.ty);
                let length = match self.string_length(instruction, arguments)? {
                    Length::Exact(length) => t.zext(length, width),
                    Length::Unknown { is_empty } => {
                        let length = self.unbounded_scan(site)?.lanes[0].bits;
                        t.ite(
                            is_empty,
                            t.zero(width),
                            t.ite(t.is_zero(length), t.bv(width, 1), length),
                        )
                    }
                };
                Ok(Value::scalar(Lane::defined(length)))
            }
            String(function) => {
                use StringFunction::{Stpcpy, Strcat, Strcpy, Strncat, Strncpy};
                if matches!(function, Strcpy | Stpcpy | Strncpy | Strcat | Strncat) {
                    self.require_access(site, name)?;
                }
                match self.string_function(function, instruction, arguments)? {
                    Some(lane) if lane == arguments[0].lanes[0] => Ok(arguments[0].clone()),
                    Some(lane) => Ok(Value::scalar(lane)),
                    None => self.unknown_call(site),
                }
            }
            Math(intrinsic) => self.math_call(intrinsic, site, name),
            IsDigit => {
                let values = self.use_arguments(site)?;
                let (x, width) = (values[0].lanes[0], self.world.width(&instruction.ty));
                let is_outside = t.ugt(t.add(x.bits, t.bv(width, 1)), t.bv(width, 256));
                self.risk_about(Caveat::OutsideDomain, name, &[x.bits], t.or(x.poison, is_outside));
                let is_digit = t.ult(t.sub(x.bits, t.bv(width, b'0'.into())), t.bv(width, 10));
                let bits = self.choose(ChoiceKind::Result, 0, width, x.bits, |choice| {
                    t.ite(is_digit, t.ite(t.is_zero(choice), t.bv(width, 1), choice), t.zero(width))
                });
                Ok(Value::derived(vec![Lane::new(bits, x.poison)], &values))
            }
            Abs | Ffs | Fls | IsAscii | ToAscii => {
                let values = self.use_arguments(site)?;
                Ok(Value::derived(
                    vec![integer_function(
                        t,
                        function,
                        values[0].lanes[0],
                        self.world.width(&instruction.ty),
                    )],
                    &values,
                ))
            }
        }
    }

    /// An allocator may take a lock, and keeps its books in inaccessible memory.
    fn risk_allocator_promises(&mut self, function: LibraryFunction, site: &CallSite) {
        let t = self.t;
        let frees = matches!(function, LibraryFunction::Free | LibraryFunction::Delete { .. });
        let (operand, frees) = (site.arguments[0].lanes[0].bits, t.bool(frees));
        let around = [self.world.program(self.side).function(), self.frame.function];
        let [checked, running] = around.map(|it| &it.attributes.function);
        for attributes in [checked, running, &site.attributes.function] {
            let is_promised = t.bool(attributes.nosync);
            self.may_break(Claim::whole(Promise::NoSync), &[operand, frees], is_promised);
            let amount = Amount::Excludes(attributes.memory.inaccessible.excluded() << 2);
            self.may_break(Claim { promise: Promise::Memory, amount }, &[frees], Term::TRUE);
        }
        let clears = t.bool(function == LibraryFunction::Calloc);
        self.match_alias_tags(site, &[operand, frees, clears]);
    }

    /// A function of the maths library, which unlike its intrinsic may set `errno`.
    fn math_call(
        &mut self,
        intrinsic: Intrinsic,
        site: &CallSite<'a>,
        name: &str,
    ) -> Result<Value> {
        let t = self.t;
        if matches!(intrinsic, Intrinsic::MinNum | Intrinsic::MaxNum)
            && !site.instruction.flags.fast_math.nsz
        {
            return self.library_extreme(intrinsic, site, name);
        }
        let can_fail =
            matches!(intrinsic, Intrinsic::Sqrt | Intrinsic::Fma) || intrinsic.is_transcendental();
        let own = self.world.program(self.side).function().attributes.function.memory;
        if !can_fail || !site.attributes.function.memory.errno.write {
            return self.computed_intrinsic(intrinsic, site, name);
        }
        if Side::BOTH.iter().any(|&side| self.world.program(side).module.names_errno()) {
            return self.unknown_call(site);
        }
        let result = self.computed_intrinsic(intrinsic, site, name)?;

        let format = self.float_context(&site.instruction.ty, Default::default())?.format;
        let arguments = self.use_arguments(site)?;
        let inputs: Vec<Term> = arguments.iter().map(|it| it.lanes[0].loose_number).collect();
        let (lane, is_nan) = (result.lanes[0], |number| t.float_is_nan(format, number));
        let is_extreme = [Terms::float_is_inf, Terms::float_is_zero, Terms::float_is_subnormal]
            .map(|test| test(t, format, lane.loose_number));
        let is_wrong = match intrinsic {
            Intrinsic::Sqrt => t.float_lt(format, inputs[0], t.zero(format.width())),
            Intrinsic::Sin | Intrinsic::Cos | Intrinsic::Tan => t.float_is_inf(format, inputs[0]),
            Intrinsic::Asin | Intrinsic::Atan | Intrinsic::Sinh | Intrinsic::Tanh
                if t.float_is_zero(format, inputs[0]) == Term::TRUE =>
            {
                Term::FALSE
            }
            Intrinsic::Pow
                if inputs[1] == t.constant(format.power_of_two(0))
                    || lane.loose_number == inputs[0]
                    || t.is_const(lane.loose_number)
                        && !inputs.iter().all(|&it| t.is_const(it)) =>
            {
                Term::FALSE
            }
            _ => t.or(is_nan(lane.loose_number), t.or_all(is_extreme)),
        };
        let fails = t.and(is_wrong, t.not(t.or_all(inputs.iter().copied().map(is_nan))));
        // Such a result may be exact. Then it stands only for a call with the same operands, up to their signs.
        let is_given_infinity = t.or_all(inputs.iter().map(|&it| t.float_is_inf(format, it)));
        let may_be_exact =
            t.or_all([is_extreme[1], is_extreme[2], t.and(is_extreme[0], is_given_infinity)]);
        let is_folded = inputs.iter().all(|&it| t.is_const(it));
        let operands = inputs.into_iter().filter(|&it| is_folded || !t.is_const(it));
        let call =
            t.zext(t.concat_all(operands.chain([lane.loose_number]).map(|it| t.fabs(it))), 4 * 128);
        let call = t.ite(may_be_exact, call, t.zero(t.width(call)));
        // The last failure decides what `errno` is.
        let is_other_failure = |risk: &&Risk| matches!(&risk.ground, Ground::Caveat(it) if it.caveat == Caveat::Errno && *it.subject != *name);
        let follows_another =
            t.or_all(self.ledger.risks.iter().filter(is_other_failure).map(|it| it.arises));
        let (subject, is_seen) =
            ([self.state.events, follows_another, call], t.and(fails, t.bool(own.errno.write)));
        self.note_about(Caveat::ErrnoUnseen, name, is_seen);
        // A source that breaks its own promise is undefined, which covers the target's failure too.
        let counts = t.bool(own.errno.write || self.side == Side::Source);
        let is_seen = t.and(fails, counts);
        let is_given_poison = t.or_all(arguments.iter().map(|it| it.lanes[0].poison));
        self.risk_about(Caveat::PoisonErrno, name, &subject[..1], t.and(counts, is_given_poison));
        self.risk_about(Caveat::Errno, name, &subject, t.and(is_seen, t.not(lane.poison)));
        // LLVM drops this one, as when `nnan` turns `sqrt` into its intrinsic.
        self.risk_about(Caveat::PoisonErrno, name, &subject, t.and(is_seen, lane.poison));
        let excluded = own.errno.excluded() & 2;
        self.may_break(
            Claim { promise: Promise::Memory, amount: Amount::Excludes(excluded << 4) },
            &[],
            fails,
        );
        Ok(result)
    }

    /// Of two zeros that differ, the library may give either.
    fn library_extreme(
        &mut self,
        intrinsic: Intrinsic,
        site: &CallSite<'a>,
        name: &str,
    ) -> Result<Value> {
        let (t, mut result) = (self.t, self.computed_intrinsic(intrinsic, site, name)?);
        let format = self.float_context(&site.instruction.ty, Default::default())?.format;
        let operands = self.use_arguments(site)?;
        let [a, b] = [0, 1].map(|at| operands[at].lanes[0].loose_number);
        let are_zeros = t.and(t.float_eq(format, a, b), t.ne(a, b));
        self.note(Caveat::UnorderedZeros, are_zeros);
        let is_first =
            t.bit(self.world.effects.uninterpreted(&format!("zero_of_{name}"), &[a], 1), 0);
        result.lanes[0] =
            result.lanes[0].map_bits(|bits| t.ite(are_zeros, t.ite(is_first, a, b), bits));
        Ok(result)
    }

    /// Some function of the memory behind the arguments.
    fn unbounded_scan(&mut self, site: &CallSite<'a>) -> Result<Value> {
        let memory = MemoryEffects { argument: ModRef::READ, ..MemoryEffects::all(ModRef::NONE) };
        let mut site = CallSite {
            attributes: site.attributes.clone(),
            arguments: site.arguments.clone(),
            ..*site
        };
        self.check_known_call(&site, &Value::default());
        let reads_only = lockstep_ir::ValueAttributes {
            captures: lockstep_ir::Captures::NONE,
            ..Default::default()
        };
        site.attributes.parameters.fill(reads_only.into());
        site.attributes.result = Default::default();
        self.call_with_effects(
            &site,
            FunctionAttributes {
                memory,
                willreturn: true,
                nounwind: true,
                nofree: true,
                nosync: true,
                nocallback: true,
                ..Default::default()
            },
        )
    }
}

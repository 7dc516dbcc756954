//! Constructs that the model lacks, as calls of unknown functions. What is proved of those holds of the constructs,
//! but a difference may be none.

use std::sync::Arc;

use super::builder::{Builder, V};
use super::foreign;
use crate::{
    Access, Call, CallAttributes, Captures, CastOp, FastMath, FloatKind, Function,
    FunctionAttributes, Instruction, MemoryEffects, ModRef, Module, Opcode, Type,
};

/// They concern a deoptimisation, which nothing else can tell from an unknown call.
const GUARD: &str = "llvm.experimental.guard";
const WIDENABLE_CONDITION: &str = "llvm.experimental.widenable.condition";

pub(super) fn is_ordered(instruction: &Instruction) -> bool {
    match &instruction.opcode {
        Opcode::Load(access) | Opcode::Store(access) => {
            access.ordering.is_some() && !instruction.is_unordered_atomic()
        }
        opcode => matches!(
            opcode,
            Opcode::Fence { .. } | Opcode::CmpXchg { .. } | Opcode::AtomicRmw { .. }
        ),
    }
}

pub fn is_x87_arithmetic(instruction: &Instruction) -> bool {
    let computes = match instruction.opcode {
        Opcode::Cast(op) => op != CastOp::BitCast,
        ref opcode => matches!(opcode, Opcode::FloatBinary(_) | Opcode::FNeg | Opcode::FCmp(_)),
    };
    let mut types = instruction.operands.iter().map(|it| &it.ty).chain([&instruction.ty]);
    // With a flag, equal operations need not give equal results.
    computes
        && instruction.flags.fast_math == FastMath::default()
        && types.any(|ty| ty.float_kind() == Some(FloatKind::X86Fp80))
}

fn is_deopt_state(call: &Call) -> bool {
    matches!(&call.bundles[..], [bundle] if bundle.tag == "deopt")
}

pub(super) fn callee_name<'m>(module: &'m Module, instruction: &Instruction) -> &'m str {
    instruction.called_function().map_or("", |id| &module.function(id).name)
}

fn is_own_concern(module: &Module, instruction: &Instruction) -> bool {
    match &instruction.opcode {
        Opcode::Call(call) => {
            is_deopt_state(call) || callee_name(module, instruction) == WIDENABLE_CONDITION
        }
        _ => is_ordered(instruction) || is_x87_arithmetic(instruction),
    }
}

/// `around` is its function, with whether that [is strict](foreign::is_strict).
pub(super) fn concerns(
    module: &Module,
    around: (&Function, bool),
    instruction: &Instruction,
) -> bool {
    is_own_concern(module, instruction) || foreign::concerns(module, around, instruction)
}

pub(super) fn occurs_in(module: &Module, function: &Function) -> bool {
    let around = (function, foreign::is_strict(function));
    (function.instructions.iter())
        .any(|it| concerns(module, around, it) || super::one_thread::concerns(it))
}

pub(super) fn expand<'b, 'a>(b: &'b Builder<'a>, module: &Module, around: &Function) -> V<'b, 'a> {
    let original = b.original;
    let operands: Vec<V> = original.operands.iter().map(|it| b.operand(it.clone())).collect();
    let result = match &original.opcode {
        _ if !is_own_concern(module, original) => foreign::expand(b, module, around),
        // A guard that fails returns from the function, which the model does not follow.
        Opcode::Call(_)
            if callee_name(module, original) == GUARD && limits_returns(&around.attributes) =>
        {
            b.refuse()
        }
        Opcode::Call(call) => deoptimising(b, call, callee_name(module, original), &operands),
        _ if is_ordered(original) => atomic(b, &operands),
        opcode => b.call_unknown(
            &format!("{opcode:?}{:?}", original.flags),
            &original.ty,
            &operands,
            |it| it.function = pure().into(),
        ),
    };
    b.amend(result, |it| {
        (it.metadata, it.attachments) = (original.metadata.clone(), original.attachments.clone())
    });
    result
}

impl Module {
    /// Whether it calls an unknown function that stands for some construct.
    pub fn is_stand_in(&self, instruction: &Instruction) -> bool {
        callee_name(self, instruction).starts_with(super::OPAQUE)
    }

    /// Whether it is a call of `llvm.experimental.guard`, or of the function that stands for that.
    pub fn is_guard(&self, instruction: &Instruction) -> bool {
        instruction.called_function().is_some_and(|id| self.function(id).name.contains(GUARD))
    }
}

fn limits_returns(attributes: &CallAttributes) -> bool {
    let FunctionAttributes { willreturn, mustprogress, nounwind, noreturn, .. } =
        *attributes.function;
    willreturn
        || mustprogress
        || nounwind
        || noreturn
        || *attributes.result != Default::default()
        || attributes
            .parameters
            .iter()
            .any(|it| it.returned || it.dead_on_unwind || !it.initializes.is_empty())
}

pub(super) fn pure() -> FunctionAttributes {
    let memory = MemoryEffects::all(ModRef::NONE);
    FunctionAttributes { memory, speculatable: true, nosync: true, nofree: true, ..leaf() }
}

pub(super) fn leaf() -> FunctionAttributes {
    FunctionAttributes {
        nounwind: true,
        willreturn: true,
        nocallback: true,
        norecurse: true,
        ..Default::default()
    }
}

/// Other threads may see and change all shared memory at this point.
fn atomic<'b, 'a>(b: &'b Builder<'a>, operands: &[V<'b, 'a>]) -> V<'b, 'a> {
    let Instruction { opcode, ty, .. } = b.original;
    let accessed: Option<(usize, &Access)> = match opcode {
        Opcode::Store(access) => Some((1, access)),
        Opcode::Load(access)
        | Opcode::CmpXchg { access, .. }
        | Opcode::AtomicRmw { access, .. } => Some((0, access)),
        _ => None,
    };
    b.call_unknown(&format!("{opcode:?}{:?}", b.take_fast_math()), ty, operands, |attributes| {
        let may_hang =
            accessed.is_some_and(|it| it.1.volatile) && !matches!(opcode, Opcode::Load(_));
        attributes.function = FunctionAttributes { willreturn: !may_hang, ..leaf() }.into();
        if let Some((position, _)) = accessed.filter(|it| !it.1.volatile) {
            let pointer = Arc::make_mut(&mut attributes.parameters[position]);
            (pointer.noundef, pointer.captures) = (true, Captures::NONE);
            pointer.access.write = !matches!(opcode, Opcode::Load(_));
        }
    })
}

/// The runtime may look at the state in a `deopt` bundle, and at all memory, before the call.
fn deoptimising<'b, 'a>(
    b: &'b Builder<'a>,
    call: &Call,
    name: &str,
    operands: &[V<'b, 'a>],
) -> V<'b, 'a> {
    if name == GUARD || name == WIDENABLE_CONDITION {
        if call.attributes.claims().any(|it| it != Ok(Vec::new())) {
            return b.refuse();
        }
        let shown =
            [&operands[..call.argument_count], &operands[call.argument_count + 1..]].concat();
        let event = b.call_unknown(
            &format!("{name}.{}{:?}", call.argument_count, call.convention),
            &b.original.ty,
            &shown,
            |_| {},
        );
        // A guard returns only if its condition holds.
        if let Some(condition) = operands.first().filter(|_| name == GUARD) {
            b.call("assume", &Type::Void, &[condition.for_a_check()]);
        }
        return event;
    }
    if call.intrinsic.is_some() {
        return b.refuse();
    }
    let (called, state) = operands.split_at(call.argument_count + 1);
    let shown = [&[called[call.argument_count].for_a_check()], state].concat();
    b.call_unknown("deopt", &Type::Void, &shown, |_| {});
    let plain = Opcode::Call(Box::new(Call { bundles: Vec::new(), ..call.clone() }));
    b.emit(plain, b.take_fast_math(), called, None)
}

//! Calls with operand bundles, tokens or a floating-point environment, and funclets, as calls of unknown functions.
//!
//! All that is written on such a call goes into the name of its function, so a proof needs the same on both sides.

use super::builder::{Builder, V};
use super::opaque::{leaf, pure};
use crate::{
    BlockId, Call, CallAttributes, Constant, FastMath, Flags, Function, FunctionAttributes,
    Instruction, Intrinsic, MemoryEffects, Metadata, ModRef, Module, Opcode, Operand, Type, Value,
};

/// What stands for a token.
const HANDLE: Type = Type::Int(64);
const PROCESSORS: [&str; 5] = ["x86", "aarch64", "arm", "ppc", "riscv"];
/// These tie a call to other threads or to the layout of the stack, which an unknown function knows nothing of.
const BINDING_BUNDLES: [&str; 2] = ["convergencectrl", "preallocated"];

/// Whether it depends on the floating-point environment and may change that, and makes only calls on floats.
pub(super) fn is_strict(function: &Function) -> bool {
    let rounds = |it: &Instruction| {
        let has_floats =
            it.operands.iter().map(|it| &it.ty).chain([&it.ty]).any(|ty| ty.float_kind().is_some());
        matches!(it.opcode, Opcode::FloatBinary(_) | Opcode::FCmp(_))
            || matches!(it.opcode, Opcode::Cast(op) if has_floats && op != crate::CastOp::BitCast)
    };
    function.may_change_float_environment() && !function.instructions.iter().any(rounds)
}

/// Takes `strictfp` off what is left of such a function, none of which depends on the environment.
pub(super) fn relax(function: &mut Function) {
    let calls = function.instructions.iter_mut().filter_map(|it| match &mut it.opcode {
        Opcode::Call(call) | Opcode::Invoke { call, .. } => Some(&mut call.attributes),
        _ => None,
    });
    for attributes in calls.chain([&mut function.attributes]) {
        std::sync::Arc::make_mut(&mut attributes.function).strictfp = false;
    }
}

fn starts_funclet(function: &Function, block: BlockId) -> bool {
    let mut all = function.block(block).instructions.iter().map(|&id| function.instruction(id));
    all.any(|it| matches!(it.opcode, Opcode::CleanupPad | Opcode::CatchSwitch { .. }))
}

/// A target's intrinsic that is there for its effect. Those about frames are not like a call.
fn is_of_processor(module: &Module, instruction: &Instruction, name: &str) -> bool {
    let takes_pointer = instruction.arguments().iter().any(|it| it.ty.address_space().is_some());
    name.split('.').nth(1).is_some_and(|it| PROCESSORS.contains(&it))
        && (takes_pointer || instruction.ty == Type::Void)
        && !["maskload", "maskstore", ".seh.", "jmp"].iter().any(|word| name.contains(word))
        && module.call_attributes(instruction).function.memory != MemoryEffects::all(ModRef::NONE)
}

pub(super) fn concerns(
    module: &Module,
    (function, is_strict): (&Function, bool),
    instruction: &Instruction,
) -> bool {
    let call = match &instruction.opcode {
        Opcode::CleanupPad | Opcode::CatchPad | Opcode::CatchSwitch { .. } => return true,
        Opcode::CleanupRet { .. } | Opcode::CatchRet(_) => return true,
        Opcode::LandingPad { .. } => return instruction.ty == Type::Token,
        Opcode::Invoke { unwind, .. } if starts_funclet(function, *unwind) => return true,
        Opcode::Call(call) | Opcode::Invoke { call, .. } => call,
        _ => return false,
    };
    let name = super::opaque::callee_name(module, instruction);
    let mut types = call.ty.parameters.iter().chain([&call.ty.result]);
    match call.intrinsic {
        None => is_strict || !call.bundles.is_empty(),
        Some(Intrinsic::Other) => {
            is_strict
                || name.starts_with("llvm.experimental.gc.")
                || is_of_processor(module, instruction, name)
        }
        Some(Intrinsic::FAbs | Intrinsic::CopySign | Intrinsic::IsFpClass) => false,
        Some(_) => is_strict && types.any(|ty| ty.float_kind().is_some()),
    }
}

pub(super) fn expand<'b, 'a>(b: &'b Builder<'a>, module: &Module, around: &Function) -> V<'b, 'a> {
    let original = b.original;
    let (mut name, mut operands) = (original.opcode.keyword().to_owned(), Vec::new());
    for (position, operand) in original.operands.iter().enumerate() {
        match &operand.value {
            Value::Metadata(node) if let Metadata::String(word) = &**node => {
                name += &format!(" {position}{}", crate::names::quote(word))
            }
            Value::Metadata(_) => return b.refuse(),
            Value::InlineAsm(assembly) => name += &format!("{assembly:?}"),
            Value::Constant(Constant::Function(id))
                if module.function(*id).name.starts_with("llvm.") =>
            {
                name += &format!(" {position}{}", module.function(*id).name)
            }
            Value::Constant(Constant::Zero) if operand.ty == Type::Token => {
                operands.push(b.int(&HANDLE, 0))
            }
            value => {
                operands.push(b.operand(Operand { ty: plain(&operand.ty), value: value.clone() }))
            }
        }
    }
    let end = |opcode, operands: &[V]| b.emit(opcode, Flags::default(), operands, None);
    // The personality decides what each step of a funclet does.
    let step = |name: &str, ty: &Type, never_returns: bool| {
        let personality = around.personality.iter().map(|it| b.operand(it.clone()));
        let shown: Vec<V> = operands.iter().copied().chain(personality).collect();
        b.call_unknown(name, ty, &shown, |it| {
            it.function =
                FunctionAttributes { noreturn: never_returns, ..Default::default() }.into()
        })
    };
    let way_on = |ty: &Type| {
        b.call_unknown("way on", ty, &[], |it| {
            std::sync::Arc::make_mut(&mut it.result).noundef = true
        })
    };
    match &original.opcode {
        Opcode::LandingPad { .. } => {
            b.emit(original.opcode.clone(), Flags::default(), &operands, Some(HANDLE))
        }
        Opcode::CatchSwitch { handlers, unwind } => {
            let token =
                step(&format!("{name} {} {}", handlers.len(), unwind.is_some()), &HANDLE, false);
            let mut ways = original.opcode.successors();
            let Some(default) = ways.pop() else { return b.refuse() };
            let cases = (0u32..).map(Into::into).zip(ways).collect();
            end(Opcode::Switch { default, cases }, &[way_on(&Type::Int(32))]);
            token
        }
        &Opcode::CatchRet(next) | &Opcode::CleanupRet { unwind: Some(next) } => {
            let event = step(&name, &Type::Void, false);
            end(Opcode::Jump(next), &[]);
            event
        }
        Opcode::CleanupRet { unwind: None } => {
            let event = step("unwind to caller", &Type::Void, true);
            end(Opcode::Unreachable, &[]);
            event
        }
        Opcode::Call(call) => foreign_call(b, module, call, &name, &operands),
        &Opcode::Invoke { ref call, normal, unwind } => {
            let result = foreign_call(b, module, call, &name, &operands);
            if starts_funclet(around, unwind) {
                end(Opcode::Branch { if_true: unwind, if_false: normal }, &[way_on(&Type::BOOL)]);
            } else {
                b.amend(result, |it| {
                    if let Opcode::Call(call) = it.opcode.clone() {
                        it.opcode = Opcode::Invoke { call, normal, unwind };
                    }
                });
            }
            result
        }
        _ => step(&name, &HANDLE, false),
    }
}

fn plain(ty: &Type) -> Type {
    if *ty == Type::Token { HANDLE } else { ty.clone() }
}

fn foreign_call<'b, 'a>(
    b: &'b Builder<'a>,
    module: &Module,
    call: &Call,
    name: &str,
    operands: &[V],
) -> V<'b, 'a> {
    let original = b.original;
    let mut attributes = module.call_attributes(original);
    let callee = original.called_function().map(|id| module.function(id));
    // A function of the module's own may be judged through its calls, which must then be seen as such.
    if attributes.unsupported().is_some()
        || attributes.parameters.iter().any(|it| it.byval.is_some())
        || attributes.function.convergent
        || call.tail == Some(crate::TailKind::MustTail)
        || call.bundles.iter().any(|it| BINDING_BUNDLES.contains(&it.tag.as_str()))
        || callee.is_some_and(|it| it.linkage.is_local() || it.convention != call.convention)
    {
        return b.refuse();
    }
    std::sync::Arc::make_mut(&mut attributes.function).harmless.clear();
    let flags = b.take_fast_math().fast_math;
    let full = format!(
        "{name} {} {:?}{:?}{flags:?}{attributes:?}",
        call.ty, call.convention, call.bundles
    );
    let is_exact = flags == FastMath::default() && call.bundles.is_empty();
    let result =
        b.call_unknown(&full, &plain(&original.ty), operands, |it: &mut CallAttributes| {
            it.function = effects(name).filter(|_| is_exact).unwrap_or_default().into()
        });
    b.amend(result, |it| {
        if let Opcode::Call(own) = &mut it.opcode {
            own.tail = call.tail;
        }
    });
    result
}

/// What is known of the intrinsics that LLVM merges and drops. `name` holds the words of their metadata too.
fn effects(name: &str) -> Option<FunctionAttributes> {
    let is = |start: &str| name.contains(&format!("llvm.experimental.{start}"));
    let environment = if is("gc.result") || is("gc.relocate") {
        ModRef::NONE
    } else if !is("constrained.") || is("constrained.fmuladd") {
        return None;
    } else if name.contains("\"fpexcept.strict\"") {
        ModRef::READ_WRITE
    } else if name.contains("\"fpexcept.ignore\"") && !name.contains("\"round.") {
        ModRef::NONE
    } else {
        ModRef::READ
    };
    let memory = MemoryEffects { inaccessible: environment, ..pure().memory };
    Some(FunctionAttributes { memory, nosync: true, nofree: true, ..leaf() })
}

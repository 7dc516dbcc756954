//! What Alive2 does not fully model, so that its "correct" cannot be taken at its word.

use lockstep_ir::{
    Cfg, Constant, Function, Instruction, InstructionId, Intrinsic, Module, Opcode, Value,
};

/// The first such thing in the function, as it fits after "does not fully model".
pub(crate) fn find(module: &Module, function: &Function) -> Option<&'static str> {
    if function.instructions.iter().any(|instruction| is_volatile(module, instruction)) {
        Some("volatile accesses")
    } else {
        lets_a_local_escape(module, function).then_some("locals whose address escapes")
    }
}

pub(crate) fn has_loop(function: &Function) -> bool {
    let cfg = Cfg::new(function);
    let goes_back =
        |&from| cfg.successors(from).iter().any(|&to| cfg.position(to) <= cfg.position(from));
    cfg.reverse_post_order().iter().any(goes_back)
}

fn is_volatile(module: &Module, instruction: &Instruction) -> bool {
    match &instruction.opcode {
        Opcode::Load(access) | Opcode::Store(access) => access.volatile,
        Opcode::CmpXchg { access, .. } | Opcode::AtomicRmw { access, .. } => access.volatile,
        _ => {
            let flag = instruction.arguments().get(3).and_then(|flag| flag.as_u64());
            callee_name(module, instruction).starts_with("llvm.mem") && flag == Some(1)
        }
    }
}

fn callee_name<'a>(module: &'a Module, instruction: &Instruction) -> &'a str {
    match instruction.callee().and_then(|callee| callee.as_constant()) {
        Some(Constant::Function(id)) => &module.function(*id).name,
        _ => "",
    }
}

/// Errs towards yes: whatever is computed from a local's address counts as that address.
fn lets_a_local_escape(module: &Module, function: &Function) -> bool {
    let mut users = vec![Vec::new(); function.instructions.len()];
    let mut uses = Vec::new();
    let is_byval = |index: u32| {
        function.attributes.parameters.get(index as usize).is_some_and(|it| it.byval.is_some())
    };
    for (user, instruction) in function.instructions.iter().enumerate() {
        for (position, operand) in instruction.operands.iter().enumerate() {
            match operand.value {
                Value::Instruction(id) if !allocates(module, function.instruction(id)) => {
                    users[id.index()].push((user, position))
                }
                Value::Instruction(_) => uses.push((user, position)),
                Value::Argument(index) if is_byval(index) => uses.push((user, position)),
                _ => {}
            }
        }
    }
    while let Some((user, position)) = uses.pop() {
        let instruction = function.instruction(InstructionId::new(user));
        match &instruction.opcode {
            Opcode::Store(_) if position == 1 => {}
            Opcode::Load(_) | Opcode::ICmp(_) => {}
            Opcode::Store(_)
            | Opcode::Ret
            | Opcode::Resume
            | Opcode::CmpXchg { .. }
            | Opcode::AtomicRmw { .. } => return true,
            opcode
                if opcode.call().is_some_and(|call| {
                    call.intrinsic.is_none_or(|known| known == Intrinsic::Other)
                }) =>
            {
                if callee_name(module, instruction) != "free" {
                    return true;
                }
            }
            _ => uses.append(&mut users[user]),
        }
    }
    false
}

fn allocates(module: &Module, instruction: &Instruction) -> bool {
    let name = callee_name(module, instruction);
    let by_name = name.contains("alloc") || name.starts_with("_Zn") || name.ends_with("dup");
    let by_attribute = || module.call_attributes(instruction).result.noalias;
    matches!(instruction.opcode, Opcode::Alloca { .. })
        || instruction.opcode.call().is_some() && (by_name || by_attribute())
}

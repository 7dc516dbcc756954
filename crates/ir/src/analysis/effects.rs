//! Whether an instruction's result can matter.

use rustc_hash::FxHashSet;

use crate::{Function, InstructionId, Opcode, Type, Value};

impl Function {
    /// Whether some chain of uses leads from the result to a store, a branch, a return or a call of a function.
    pub fn reaches_an_effect(&self, id: InstructionId) -> bool {
        let (mut seen, mut pending) = (FxHashSet::from_iter([id]), vec![id]);
        while let Some(used) = pending.pop() {
            for (position, user) in self.instructions.iter().enumerate() {
                if user.operands.iter().all(|it| it.value != Value::Instruction(used)) {
                    continue;
                }
                let is_call = matches!(&user.opcode, Opcode::Call(it) if it.intrinsic.is_none());
                if user.ty == Type::Void || is_call {
                    return true;
                }
                pending.extend(Some(InstructionId::new(position)).filter(|&it| seen.insert(it)));
            }
        }
        false
    }
}

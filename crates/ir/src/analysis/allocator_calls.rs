//! Calls of functions that say by `allockind` that they allocate or free.

use crate::{AllocKind, FunctionId, Instruction, Module, Opcode};

impl Module {
    /// Whether LLVM can have made no use, between two functions, of what such calls are for: no access has come or gone,
    /// and no allocation. A block that the function is given may still be freed on one side alone.
    pub(super) fn allocates_alike(
        &self,
        own: FunctionId,
        (other, theirs): (&Module, FunctionId),
    ) -> bool {
        let [ours, theirs] = [(self, own), (other, theirs)].map(|(module, id)| {
            let bodies = module.with_callees(id).into_iter();
            let all = bodies.flat_map(|id| &module.function(id).instructions);
            let (mut accesses, mut calls) = (Vec::new(), Vec::new());
            for instruction in all {
                let attributes = module.call_attributes(instruction);
                if attributes.function.allockind != AllocKind::default() {
                    calls.push(attributes);
                } else if may_access(instruction) {
                    accesses.push(instruction.opcode.keyword());
                }
            }
            (accesses, calls)
        });
        let only_frees = ours.1.iter().chain(&theirs.1).all(|it| it.function.allockind.free);
        ours.0 == theirs.0 && (only_frees || ours.1 == theirs.1)
    }
}

fn may_access(instruction: &Instruction) -> bool {
    let takes_pointer = || instruction.arguments().iter().any(|it| it.ty.address_space().is_some());
    matches!(instruction.opcode, Opcode::Load(_) | Opcode::Store(_)) || takes_pointer()
}

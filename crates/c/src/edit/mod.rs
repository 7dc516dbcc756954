//! Changes to one function, which know nothing of C.

mod inline;
mod promote;
mod tail_calls;
mod tidy;
mod write;

use lockstep_ir::{Attachment, Function, Instruction, InstructionId, MetadataId, Operand, Value};

pub(crate) use inline::inline;
pub(crate) use promote::{drop_needless_checks, promote};
pub(crate) use tail_calls::make_loop;
pub(crate) use tidy::{set_aside_dead_code, tidy};
pub(crate) use write::{Editor, declare, int, null};

pub(crate) fn value(function: &Function, id: InstructionId) -> Operand {
    Operand { ty: function.instruction(id).ty.clone(), value: Value::Instruction(id) }
}

pub(crate) fn id_of(operand: &Operand) -> Option<InstructionId> {
    if let Value::Instruction(id) = operand.value { Some(id) } else { None }
}

pub(crate) fn definition<'f>(function: &'f Function, operand: &Operand) -> Option<&'f Instruction> {
    Some(function.instruction(id_of(operand)?))
}

/// The instructions that stand in some block, in order.
pub(crate) fn placed(function: &Function) -> Vec<InstructionId> {
    function.blocks.iter().flat_map(|block| &block.instructions).copied().collect()
}

/// The attachment of an `alloca` that names its variable in the debug information.
pub(crate) const VARIABLE: &str = "variable";
/// The attachment of a copy that nothing uses, and that only shows a trace what its variable is given.
pub(crate) const ASSIGNS: &str = "assigns";

/// The attachment of a check that a variable has been given a value.
pub(crate) const INITIALISED: &str = "initialised";

pub(crate) fn tag(instruction: &Instruction, name: &str) -> Option<MetadataId> {
    instruction.attachments.iter().find(|it| &*it.name == name).map(|it| it.node)
}

pub(crate) fn add_tag(instruction: &mut Instruction, name: &str, node: MetadataId) {
    instruction.attachments.push(Attachment { name: name.into(), node });
}

/// For each instruction, those that use it and at which operand. Copies for the trace do not count.
pub(crate) fn users(function: &Function) -> Vec<Vec<(InstructionId, usize)>> {
    let mut users = vec![Vec::new(); function.instructions.len()];
    for id in placed(function) {
        let instruction = function.instruction(id);
        for (position, operand) in instruction.operands.iter().enumerate() {
            if let (Some(used), None) = (id_of(operand), tag(instruction, ASSIGNS)) {
                users[used.index()].push((id, position));
            }
        }
    }
    users
}

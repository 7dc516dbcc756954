//! Changes to one function that may add blocks.

mod inline;
pub mod output;
mod promote;
mod tail_calls;
mod tidy;
mod write;

use crate::{Attachment, Function, Instruction, InstructionId, MetadataId, Operand, Value};

pub use inline::inline;
pub use promote::{blank, drop_needless_checks, promote};
pub use tail_calls::{make_loop, only_calls_itself_last};
pub use tidy::{set_aside_dead_code, tidy};
pub use write::{Editor, declare, int, null};

pub fn value(function: &Function, id: InstructionId) -> Operand {
    Operand { ty: function.instruction(id).ty.clone(), value: Value::Instruction(id) }
}

pub fn id_of(operand: &Operand) -> Option<InstructionId> {
    if let Value::Instruction(id) = operand.value { Some(id) } else { None }
}

pub fn definition<'f>(function: &'f Function, operand: &Operand) -> Option<&'f Instruction> {
    Some(function.instruction(id_of(operand)?))
}

/// The instructions that stand in some block, in order.
pub fn placed(function: &Function) -> Vec<InstructionId> {
    function.blocks.iter().flat_map(|block| &block.instructions).copied().collect()
}

/// The attachment of an `alloca` that names its variable in the debug information.
pub const VARIABLE: &str = "variable";
/// The attachment of a copy that nothing uses, and that only shows a trace what its variable is given.
pub const ASSIGNS: &str = "assigns";

/// The attachment of a check that a variable has been given a value.
pub const INITIALISED: &str = "initialised";

pub fn tag(instruction: &Instruction, name: &str) -> Option<MetadataId> {
    instruction.attachments.iter().find(|it| &*it.name == name).map(|it| it.node)
}

pub fn add_tag(instruction: &mut Instruction, name: &str, node: MetadataId) {
    instruction.attachments.push(Attachment { name: name.into(), node });
}

/// For each instruction, those that use it and at which operand. Copies for the trace do not count.
pub fn users(function: &Function) -> Vec<Vec<(InstructionId, usize)>> {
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

/// Whether an [`Editor`] can change the function.
pub fn has_plain_control_flow(function: &Function) -> bool {
    use crate::Opcode::{Branch, Jump, Ret, Switch, Unreachable};
    function.block_ids().all(|block| {
        let opcode = &function.terminator(block).opcode;
        matches!(opcode, Ret | Jump(_) | Branch { .. } | Switch { .. } | Unreachable)
    })
}

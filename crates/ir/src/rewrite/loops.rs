//! Gives a side a loop where only the other has one: for a tail recursion, or for a call of `strlen`.
//!
//! The new source refines the old, and the old target the new. So a proof about the new pair counts, and nothing else does.

use crate::edit::{self, Editor};
use crate::*;

const STRLEN: &str = "
define SIZE @strlen(ptr %string) {
entry:
  br label %scan
scan:
  %length = phi SIZE [ 0, %entry ], [ %longer, %scan ]
  %at = getelementptr inbounds i8, ptr %string, SIZE %length
  %byte = load i8, ptr %at
  %longer = add SIZE %length, 1
  %ends = icmp eq i8 %byte, 0
  br i1 %ends, label %done, label %scan
done:
  ret SIZE %length
}";

/// The source's module and the target's, if either gets a loop. Functions keep their ids.
pub fn as_loops(
    source: (&Module, FunctionId),
    target: (&Module, FunctionId),
) -> Option<[Module; 2]> {
    let calls_itself = |(module, id): (&Module, FunctionId)| {
        module.function(id).instructions.iter().any(|it| it.called_function() == Some(id))
    };
    let ends_recursion = !calls_itself(target) && edit::only_calls_itself_last(source.0, source.1);
    let scans = length_calls(target);
    let has_scans = scans.len() > length_calls(source).len()
        && edit::has_plain_control_flow(target.0.function(target.1));
    if !ends_recursion && !has_scans {
        return None;
    }
    let [mut old, mut new] = [source.0.clone(), target.0.clone()];
    if ends_recursion {
        edit::make_loop(&mut old, source.1);
    }
    if has_scans {
        let library =
            parse(&STRLEN.replace("SIZE", &format!("i{}", new.data_layout.index_bits(0)))).ok()?;
        let mut body = library.functions.into_iter().next()?;
        // With no lines of its own, it gets that of the call.
        body.instructions.iter_mut().for_each(|it| it.line = 0);
        body.blocks.iter_mut().for_each(|it| it.line = 0);
        let mut editor = Editor::new(&mut new, target.1);
        scans.into_iter().for_each(|call| edit::inline(&mut editor, call, &body));
        editor.finish();
    }
    Some([old, new])
}

/// The calls of `strlen` that promise no more than its loop does by itself.
fn length_calls((module, id): (&Module, FunctionId)) -> Vec<InstructionId> {
    let function = module.function(id);
    let has_locals =
        function.instructions.iter().any(|it| matches!(it.opcode, Opcode::Alloca { .. }))
            || function.attributes.parameters.iter().any(|it| it.byval.is_some());
    let is_plain = |&id: &InstructionId| {
        let instruction = function.instruction(id);
        let (Opcode::Call(call), Some(callee)) =
            (&instruction.opcode, instruction.called_function())
        else {
            return false;
        };
        module.library_function(function, instruction) == Some(LibraryFunction::Strlen)
            && *instruction.metadata == Default::default()
            && !function.attributes.function.null_pointer_is_valid
            && call.bundles.is_empty()
            && call.convention == module.function(callee).convention
            && call.tail.is_none_or(|tail| tail == TailKind::Tail && !has_locals)
            && keeps_contract(&module.call_attributes(instruction))
    };
    edit::placed(function).into_iter().filter(is_plain).collect()
}

fn keeps_contract(attributes: &CallAttributes) -> bool {
    use lockstep_model::Promise::*;
    let string = &attributes.parameters[0];
    let reads = attributes.function.memory.argument.read
        && string.access.read
        && string.dereferenceable <= 1;
    let is_kept = |claim: &lockstep_model::Claim| {
        matches!(
            claim.promise,
            Memory
                | Access
                | Captures
                | Dereferenceable
                | NonNull
                | NoUndef
                | NoUnwind
                | WillReturn
                | MustProgress
                | NoFree
                | NoSync
                | NoCallback
                | Processor
        )
    };
    reads && attributes.claims().all(|claims| claims.is_ok_and(|all| all.iter().all(is_kept)))
}

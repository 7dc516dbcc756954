//! Makes the callees that a file defines part of the function.

use std::collections::BTreeSet;
use std::sync::Arc;

use lockstep_ir::*;

use super::undefined::Check;
use super::{Assumption, Obstacle, TARGET, has_plain_control_flow, reach};
use crate::edit::{Editor, drop_needless_checks, inline, placed, promote, users};

const MOST_INSTRUCTIONS: usize = 200_000;
/// The attachment of a call that is inlined even if its callee recurses or is weak, and whose result may be missing.
pub(super) const OUTERMOST: &str = "outermost";
/// The attachment of a call through a pointer that has had its chance to be dispatched.
const FOREIGN: &str = "foreign";
/// The attachment of one that is known to be of none of the file's functions.
pub(super) const EXHAUSTED: &str = "exhausted";

pub(super) fn flatten(
    module: &mut Module,
    root: FunctionId,
    side: usize,
    assumptions: &mut BTreeSet<Assumption>,
) -> Result<(), Obstacle> {
    for id in reach::bodies(module, root) {
        let function = module.function(id);
        if !has_plain_control_flow(function) {
            let line = crate::first_line(module, function);
            return Err(Obstacle { what: "a computed `goto`".into(), side, line });
        }
        let is_restricted =
            function.attributes.parameters.iter().any(|it| it.noalias && it.sret.is_none());
        let is_outermost =
            module.function(root).instructions.iter().any(|it| it.called_function() == Some(id));
        if side == TARGET && is_restricted && id != root && !is_outermost {
            assumptions.insert(Assumption::RestrictInCallees);
        }
    }
    flatten_one(module, root, side)?;
    // The linker may choose another definition of a weak function.
    for function in
        module.functions.iter_mut().filter(|it| it.is_interposable() && !it.is_declaration())
    {
        *function = Function::declaration(function.name.clone(), function.ty.clone());
    }
    reach::bodies(module, root).into_iter().skip(1).try_for_each(|id| flatten_one(module, id, side))
}

fn flatten_one(module: &mut Module, id: FunctionId, side: usize) -> Result<(), Obstacle> {
    // Promotion may show which function a pointer is to, and inlining what else can be promoted.
    loop {
        let has_inlined = inline_calls(module, id, side)?;
        if !promote(module, id) && !has_inlined && !dispatch_calls(module, id) {
            if side != TARGET {
                super::objects::forget_sizes_of_own_blocks(module, id);
            }
            drop_needless_checks(&mut module.functions[id.index()]);
            return Ok(());
        }
    }
}

fn inline_calls(module: &mut Module, id: FunctionId, side: usize) -> Result<bool, Obstacle> {
    let function = module.function(id);
    let users = users(function);
    let is_outermost = |call: &Instruction| crate::edit::tag(call, OUTERMOST).is_some();
    let inlined = |call: InstructionId| {
        let site = function.instruction(call);
        let callee = module.function(site.called_function()?);
        let is_fixed =
            !callee.is_interposable() && !reach::recurses(module, site.called_function()?);
        let fits = !callee.ty.variadic
            && site.ty == callee.ty.result
            && site.arguments().iter().map(|it| &it.ty).eq(&callee.ty.parameters);
        (!callee.is_declaration() && fits && (is_fixed || is_outermost(site)))
            .then(|| (call, callee.clone()))
    };
    let calls: Vec<_> = placed(function).into_iter().filter_map(inlined).collect();
    let mut editor = Editor::new(module, id);
    for (call, callee) in &calls {
        let site = editor.get(*call).clone();
        if editor.function.instructions.len() > MOST_INSTRUCTIONS {
            return Err(Obstacle { what: "so many calls to inline".into(), side, line: site.line });
        }
        inline(&mut editor, *call, callee);
        // The value of a conditional expression may be thrown away.
        let is_used = users[call.index()].iter().any(|&(user, _)| {
            !matches!(editor.get(user).opcode, Opcode::Phi { .. })
                || !users[user.index()].is_empty()
        });
        if is_used && !is_outermost(&site) && !site.ty.is_aggregate() {
            let result = crate::edit::value(&editor.function, *call);
            Check::Initialised.defined(&mut editor, result);
            let own = &mut editor.function.blocks[editor.block.index()].instructions;
            let check = own.pop();
            let is_phi = |id: &&InstructionId| {
                matches!(editor.function.instructions[id.index()].opcode, Opcode::Phi { .. })
            };
            let after_phis = own.iter().take_while(is_phi).count();
            own.splice(after_phis..after_phis, check);
        }
    }
    editor.finish();
    Ok(!calls.is_empty())
}

/// Lets each call through a pointer choose among the functions whose address the code or its tables hold.
fn dispatch_calls(module: &mut Module, id: FunctionId) -> bool {
    let function = module.function(id);
    let is_open = |it: &Instruction| {
        it.callee().is_some_and(|callee| matches!(callee.value, Value::Instruction(_)))
            && crate::edit::tag(it, FOREIGN).is_none()
    };
    let calls: Vec<_> =
        placed(function).into_iter().filter(|&call| is_open(function.instruction(call))).collect();
    let known = if calls.is_empty() { Vec::new() } else { reach::addressed_functions(module, id) };
    for &call in &calls {
        let mut site = module.function(id).instruction(call).clone();
        let Opcode::Call(signature) = &site.opcode else { continue };
        // One that calls through a pointer itself might be chosen again and again.
        let is_leaf = |callee| {
            reach::bodies(module, callee)
                .iter()
                .all(|&it| it != id && !module.function(it).instructions.iter().any(is_open))
        };
        let fitting: Vec<_> =
            known.iter().copied().filter(|&it| module.function(it).ty == signature.ty).collect();
        let is_possible = !signature.ty.variadic && fitting.iter().all(|&it| is_leaf(it));
        crate::edit::add_tag(&mut site, FOREIGN, MetadataId(0));
        if is_possible && !fitting.is_empty() {
            let dispatcher = dispatcher(module, &site, &fitting);
            let ty = module.function(dispatcher).ty.clone();
            site.operands.push(Operand::constant(Type::PTR, Constant::Function(dispatcher)));
            if let Opcode::Call(call) = &mut site.opcode {
                (call.ty, call.argument_count) = (ty, call.argument_count + 1);
                call.attributes.parameters.push(Arc::default());
            }
        }
        module.functions[id.index()].instructions[call.index()] = site;
    }
    !calls.is_empty()
}

/// A function that takes the call's arguments and then its callee.
fn dispatcher(module: &mut Module, site: &Instruction, callees: &[FunctionId]) -> FunctionId {
    let parameters = site.operands.iter().map(|operand| operand.ty.clone()).collect();
    let ty = FunctionType { result: site.ty.clone(), parameters, variadic: false };
    let id = crate::edit::declare(module, &format!("dispatch.{}", module.functions.len()), ty);
    let operands = site
        .operands
        .iter()
        .zip(0..)
        .map(|(it, at)| Operand { ty: it.ty.clone(), value: Value::Argument(at) });
    let operands: Vec<Operand> = operands.collect();
    let (arguments, pointer) = operands.split_at(operands.len() - 1);
    let mut editor = Editor::new(module, id);
    let give = |editor: &mut Editor, result: Operand| {
        editor.end(Opcode::Ret, Some(result).filter(|it| it.ty != Type::Void))
    };
    editor.new_block("dispatch");
    for &callee in callees {
        let (if_true, if_false) = (editor.new_block("known"), editor.new_block("other"));
        let address = Operand::constant(Type::PTR, Constant::Function(callee));
        let is_it = editor.compare(IntPredicate::Eq, pointer[0].clone(), address);
        editor.end(Opcode::Branch { if_true, if_false }, Some(is_it));
        editor.block = if_true;
        let result = editor.call(callee, arguments.to_vec());
        give(&mut editor, result);
        editor.block = if_false;
    }
    let result = editor.emit(site.opcode.clone(), site.ty.clone(), operands.clone());
    for name in [FOREIGN, EXHAUSTED] {
        crate::edit::add_tag(editor.last(), name, MetadataId(0));
    }
    give(&mut editor, result);
    editor.finish();
    id
}

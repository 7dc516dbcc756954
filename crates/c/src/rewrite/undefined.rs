//! C's undefined behaviour, where clang's IR has only poison or nothing at all.

use std::sync::Arc;

use lockstep_ir::*;

use super::{SOURCE, declared_callee, editable_functions};
use crate::Subject;
use crate::edit::{Editor, INITIALISED, VARIABLE, add_tag, definition, id_of, int, tag};
use crate::types::{Node, scope_of};

/// What an added instruction rules out. A hazard is an `llvm.assume`, and nothing else in the target is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    Overflow,
    Index,
    Scope,
    Initialised,
    Shift,
    Conversion,
    Operand,
    Assumption,
    Postcondition,
}

impl Check {
    const TAGS: [(Self, &str); 9] = [
        (Self::Overflow, "overflow"),
        (Self::Index, "index"),
        (Self::Scope, "scope"),
        (Self::Initialised, INITIALISED),
        (Self::Shift, "shift"),
        (Self::Conversion, "conversion"),
        (Self::Operand, "operand"),
        (Self::Assumption, "assumption"),
        (Self::Postcondition, "postcondition"),
    ];

    pub(crate) fn of(instruction: &Instruction) -> Option<Self> {
        Self::TAGS.iter().find(|it| tag(instruction, it.1).is_some()).map(|it| it.0)
    }

    /// Makes behaviour undefined if the value is poison.
    pub(super) fn defined(self, editor: &mut Editor, value: Operand) {
        match self {
            Self::Overflow => editor.assume_that("noundef", vec![value]),
            _ => editor.require_defined(value),
        }
        self.mark(editor);
    }

    /// Makes behaviour undefined unless the condition holds.
    pub(super) fn holds(self, editor: &mut Editor, condition: Operand) {
        if let Self::Index | Self::Scope = self {
            editor.assume(condition);
            return self.mark(editor);
        }
        let poison = Operand::constant(Type::BOOL, Constant::Poison);
        let value = editor.select(condition, int(&Type::BOOL, 1), poison);
        self.defined(editor, value);
    }

    fn mark(self, editor: &mut Editor) {
        add_tag(editor.last(), Self::TAGS[self as usize].1, MetadataId(0));
    }
}

/// `original` still has the types of its parameters.
pub(super) fn make_explicit(module: &mut Module, original: &Module, side: usize) {
    let objects = super::objects::Objects::of(module);
    for id in editable_functions(module) {
        let guarded = guarded_counts(module.function(id));
        let declared = Subject { module: original, function: id };
        let mut editor = Editor::new(module, id);

        editor.rewrite(|editor, id| {
            check_operands(editor, id);
            check_scopes(editor, id, side);
            check_arguments(editor, id);
            for step in steps_to_access(&editor.function, editor.get(id)) {
                check_index(editor, step);
            }
            if side == SOURCE {
                objects.assume_at(editor, id, declared);
            }
            if editor.get(id).opcode.call().is_some_and(|call| {
                call.intrinsic == Some(Intrinsic::Assume) && call.bundles.is_empty()
            }) {
                return Check::Assumption.holds(editor, editor.get(id).operands[0].clone());
            }
            match editor.get(id).opcode.call().and_then(|call| call.intrinsic) {
                // An array of variable length stays until its function returns.
                Some(Intrinsic::StackSave) => return editor.replace(id, crate::edit::null()),
                Some(Intrinsic::StackRestore) => return,
                _ => adjust_promises(editor, id, side),
            }
            let result = editor.keep(id);
            if let Some(check) = check_of_result(editor.module, editor.get(id))
                && !guarded.contains(&id)
            {
                check.defined(editor, result);
            }
        });
        editor.finish();
    }
}

/// Before variables become values, which loses one that is never read.
pub(super) fn check_assigned_constants(module: &mut Module, id: FunctionId) {
    let mut editor = Editor::new(module, id);
    editor.rewrite(|editor, id| {
        // The store that makes a variable uninitialised has no place in the text.
        let store = editor.get(id);
        if matches!(store.opcode, Opcode::Store(_)) && scope_of(editor.module, store).is_some() {
            check_operands(editor, id);
        }
        editor.keep(id);
    });
    editor.finish();
}

/// The counts of zeros that `ffs` and its kin use only if the operand is not 0.
fn guarded_counts(function: &Function) -> Vec<InstructionId> {
    let is_guarded = |&id: &InstructionId| {
        let count = function.instruction(id);
        let mut following = function.instructions[id.index()..].iter().take(4);
        matches!(
            count.opcode.call().and_then(|it| it.intrinsic),
            Some(Intrinsic::Ctlz | Intrinsic::Cttz)
        ) && following
            .any(|it| it.name.starts_with("%iszero") && it.operands[0] == count.operands[0])
    };
    (0..function.instructions.len()).map(InstructionId::new).filter(is_guarded).collect()
}

/// Clang folds what is always undefined, such as `1 << 40`, to poison.
fn check_operands(editor: &mut Editor, id: InstructionId) {
    let instruction = editor.get(id);
    let is_poison = |operand: &&Operand| {
        operand.as_constant() == Some(&Constant::Poison)
            && operand.ty.int_width().is_some()
            && !operand.ty.is_vector()
    };
    let is_use = !matches!(instruction.opcode, Opcode::Phi { .. } | Opcode::Ret | Opcode::Select);
    if is_use
        && Check::of(instruction).is_none()
        && let Some(poison) = instruction.operands.iter().find(is_poison)
    {
        Check::Operand.defined(editor, poison.clone());
    }
}

fn check_of_result(module: &Module, instruction: &Instruction) -> Option<Check> {
    use BinaryOp::{AShr, LShr, Shl};
    let width = instruction.ty.int_width().filter(|_| !instruction.ty.is_vector())?;
    match &instruction.opcode {
        Opcode::Binary(_) if instruction.flags.nsw => Some(Check::Overflow),
        Opcode::Binary(Shl | LShr | AShr) => {
            let amount = instruction.operands[1].as_u64();
            amount.is_none_or(|amount| amount >= width.into()).then_some(Check::Shift)
        }
        Opcode::Cast(CastOp::FpToSi | CastOp::FpToUi) => Some(Check::Conversion),
        Opcode::Call(call) => match (call.intrinsic, &*declared_callee(module, instruction)?) {
            (Some(Intrinsic::Abs), _) | (_, "abs" | "labs" | "llabs") => Some(Check::Overflow),
            (Some(Intrinsic::Ctlz | Intrinsic::Cttz), _) => Some(Check::Operand),
            _ => None,
        },
        _ => None,
    }
}

/// The source may rely on all that C promises. In the target, pointer arithmetic wraps and only accesses count.
fn adjust_promises(editor: &mut Editor, id: InstructionId, side: usize) {
    let instruction = editor.get_mut(id);
    let reads_bool = instruction.name.starts_with("%loadedv")
        && instruction.opcode == Opcode::Cast(CastOp::Trunc)
        && instruction.ty == Type::BOOL;
    if side != SOURCE {
        let is_derived = reads_bool || instruction.name.starts_with("%sub.ptr.div");
        if is_derived || matches!(instruction.opcode, Opcode::GetElementPtr { .. }) {
            instruction.flags = Flags::default();
        }
        if instruction.metadata.loop_mustprogress {
            Arc::make_mut(&mut instruction.metadata).loop_mustprogress = false;
        }
    } else if reads_bool {
        // A `_Bool` in memory is 0 or 1.
        let byte = instruction.operands[0].clone();
        let is_bool = editor.compare(IntPredicate::Ult, byte.clone(), int(&byte.ty, 2));
        editor.assume(is_bool);
    }
}

/// What the IR has lost of a shift's amount, an array's length or a parameter that must not be null.
fn check_arguments(editor: &mut Editor, id: InstructionId) {
    use BinaryOp::{AShr, LShr, Shl};
    let instruction = editor.get(id).clone();
    match &instruction.opcode {
        Opcode::Binary(Shl | LShr | AShr) if let Type::Int(width) = instruction.ty => {
            let narrowed = definition(&editor.function, &instruction.operands[1]).filter(|it| {
                it.name.starts_with("%sh_prom") && it.opcode == Opcode::Cast(CastOp::Trunc)
            });
            if let Some(amount) = narrowed.map(|it| it.operands[0].clone()) {
                let fits =
                    editor.compare(IntPredicate::Ult, amount.clone(), int(&amount.ty, width));
                Check::Shift.holds(editor, fits);
            }
        }
        Opcode::Alloca { .. } if instruction.name.starts_with("%vla") => {
            let length = &instruction.operands[0];
            let is_positive = editor.compare(IntPredicate::Sgt, length.clone(), int(&length.ty, 0));
            Check::Operand.holds(editor, is_positive);
        }
        // The library's contracts say what its own functions do with null.
        Opcode::Call(_)
            if !declared_callee(editor.module, &instruction)
                .is_some_and(|name| is_c_library_name(&name)) =>
        {
            let promised = editor.module.call_attributes(&instruction).parameters;
            for (pointer, _) in instruction.operands.iter().zip(&promised).filter(|it| it.1.nonnull)
            {
                let is_set = editor.compare(IntPredicate::Ne, pointer.clone(), crate::edit::null());
                Check::Operand.holds(editor, is_set);
            }
        }
        _ => {}
    }
}

/// The members and elements through which a load or a store goes, outermost first.
pub(super) fn steps_to_access(function: &Function, access: &Instruction) -> Vec<InstructionId> {
    let is_access = matches!(access.opcode, Opcode::Load(_) | Opcode::Store(_));
    access.operands.last().filter(|_| is_access).map_or(Vec::new(), |it| steps_to(function, it))
}

pub(super) fn steps_to(function: &Function, address: &Operand) -> Vec<InstructionId> {
    let step = |pointer: &Operand| {
        id_of(pointer)
            .filter(|&id| matches!(function.instruction(id).opcode, Opcode::GetElementPtr { .. }))
    };
    let outer = |&id: &InstructionId| match &function.instruction(id).operands[..] {
        [whole, first, _, ..] if first.as_u64() == Some(0) => step(whole),
        _ => None,
    };
    let mut steps: Vec<_> = std::iter::successors(step(address), outer).collect();
    steps.reverse();
    steps
}

/// An index may leave a row, or an array that is a member, and yet stay in the whole. The last member may be longer than it says.
fn check_index(editor: &mut Editor, id: InstructionId) {
    let element = editor.get(id);
    let (Opcode::GetElementPtr { source: Type::Array { len, .. } }, [array, _, index]) =
        (&element.opcode, &element.operands[..])
    else {
        return;
    };
    let is_inner_member = |member: &Instruction| match (&member.opcode, &member.operands[..]) {
        (Opcode::GetElementPtr { source: Type::Struct(body) }, [_, _, field]) => {
            match field.as_u64().and_then(|field| body.fields.get(field as usize + 1..)) {
                None | Some([]) => false,
                // Clang spells out the padding after a last member.
                Some([Type::Array { element, .. }]) => *len != 1 || **element != Type::Int(8),
                Some(_) => true,
            }
        }
        (Opcode::GetElementPtr { source: Type::Array { .. } }, [_, _, _]) => true,
        _ => false,
    };
    // The address of a global's member is a constant, and clang leaves no trace of which member it is.
    let is_in_global = array.symbols().iter().any(|symbol| {
        matches!(*symbol, Symbol::Global(id) if editor.module.global(id).ty.member(0).is_some_and(Type::is_aggregate) || matches!(editor.module.global(id).ty, Type::Struct(_)))
    });
    let is_member =
        is_in_global || definition(&editor.function, array).is_some_and(is_inner_member);
    if is_member && *len > 0 && index.as_u64().is_none_or(|index| index >= *len) {
        let fits = editor.compare(IntPredicate::Ult, index.clone(), int(&index.ty, *len));
        Check::Index.holds(editor, fits);
    }
}

/// A local is dead outside the block that declares it.
fn check_scopes(editor: &mut Editor, id: InstructionId, side: usize) {
    let instruction = editor.get(id);
    let pointers = match instruction.opcode {
        Opcode::Load(_) => &instruction.operands[..],
        Opcode::Store(_) => &instruction.operands[1..],
        // The end of a live local may be the start of a dead one, which must not excuse the source.
        Opcode::Call(_) if side != SOURCE && Check::of(instruction).is_none() => {
            instruction.arguments()
        }
        _ => return,
    };
    let Some(scope) = scope_of(editor.module, instruction) else { return };
    let mut dead = Vec::new();
    for pointer in pointers.iter().filter(|pointer| pointer.ty == Type::PTR) {
        for local in locals_behind(&editor.function, pointer) {
            let Opcode::Alloca { allocated, .. } = &editor.get(local).opcode else { continue };
            let variable =
                tag(editor.get(local), VARIABLE).map(|id| Node { module: editor.module, id });
            // The call of a `cleanup` function has its place outside the block.
            let is_named = instruction.opcode.call().is_some() && id_of(pointer) == Some(local);
            let is_dead =
                !is_named && variable.and_then(Node::block).is_some_and(|it| !scope.is_within(it));
            if is_dead && editor.get(local).block == Function::ENTRY {
                let size = editor.module.data_layout.alloc_size(allocated).unwrap_or(0);
                dead.push((pointer.clone(), crate::edit::value(&editor.function, local), size));
            }
        }
    }
    for (pointer, start, size) in dead {
        let end = editor.advance(start.clone(), size);
        let before = editor.compare(IntPredicate::Ult, pointer.clone(), start);
        let after = editor.compare(IntPredicate::Uge, pointer, end);
        let is_outside = editor.binary(BinaryOp::Or, before, after);
        Check::Scope.holds(editor, is_outside);
    }
}

/// The `alloca`s from which a pointer may have been computed.
pub(super) fn locals_behind(function: &Function, pointer: &Operand) -> Vec<InstructionId> {
    let mut found = origins(function, pointer);
    found.retain(|&id| matches!(function.instruction(id).opcode, Opcode::Alloca { .. }));
    found
}

/// The instructions whose results go into a pointer.
pub(super) fn origins(function: &Function, pointer: &Operand) -> Vec<InstructionId> {
    let (mut found, mut next) = (Vec::from_iter(id_of(pointer)), 0);
    while let Some(&id) = found.get(next) {
        let step = function.instruction(id);
        if let Opcode::GetElementPtr { .. } | Opcode::Phi { .. } | Opcode::Select = step.opcode {
            for earlier in step.operands.iter().filter(|it| it.ty == Type::PTR).filter_map(id_of) {
                found.extend((!found.contains(&earlier)).then_some(earlier));
            }
        }
        next += 1;
    }
    found
}

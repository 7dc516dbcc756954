//! Finds the memory that each access is to. A local is a memory of its own, so no pointer to it may get away.

use super::Refusal;
use crate::program::{
    Access, Action, End, HEAP, Kind, LOCALS, OBJECT_STRIDE, Operand, Procedure, Programs, Reg,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Null,
    Memory(Reg),
    Several,
}

impl Origin {
    fn join(self, other: Origin) -> Origin {
        match (self, other) {
            (Origin::Null, only) | (only, Origin::Null) => only,
            _ if self == other => self,
            _ => Origin::Several,
        }
    }

    fn may_be_local(self) -> bool {
        !matches!(self, Origin::Null | Origin::Memory(HEAP))
    }
}

fn origin(origins: &[Origin], operand: Operand) -> Origin {
    match operand {
        Operand::Reg(register) => origins[register],
        Operand::Const(Kind::Pointer, address @ LOCALS..) => {
            Origin::Memory(((address - LOCALS) / OBJECT_STRIDE) as Reg)
        }
        Operand::Const(Kind::Pointer, 1..) => Origin::Memory(HEAP),
        Operand::Const(..) => Origin::Null,
    }
}

fn origins(procedure: &Procedure) -> Vec<Origin> {
    let is_pointer = |&register: &Reg| procedure.registers[register].kind == Kind::Pointer;
    let mut origins = vec![Origin::Null; procedure.registers.len()];
    for parameter in procedure.parameters.iter().copied().filter(is_pointer) {
        origins[parameter] = Origin::Memory(HEAP);
    }
    loop {
        let mut changed = false;
        for action in procedure.actions() {
            let Some(to) = action.target().filter(is_pointer) else { continue };
            let joined = match action {
                Action::Assign { operands, .. } => {
                    operands.iter().fold(origins[to], |all, &each| all.join(origin(&origins, each)))
                }
                _ => origins[to].join(Origin::Memory(HEAP)),
            };
            changed |= std::mem::replace(&mut origins[to], joined) != joined;
        }
        if !changed {
            return origins;
        }
    }
}

/// The largest size that divides both the size and the address of an access.
fn cell(kind: Kind, access: &Access) -> u32 {
    access.align.min(kind.bits() / 8)
}

pub(super) fn assign_memories(procedure: &mut Procedure) -> Result<(), Refusal> {
    let origins = origins(procedure);
    let is_local = |operand| origin(&origins, operand).may_be_local();
    let Procedure { blocks, registers, .. } = procedure;
    for block in blocks {
        for (action, line) in &mut block.actions {
            let refuse = |what: &str| Err((what.to_owned(), *line));
            let (value, access, reads) = match action {
                Action::Load { to, access } => (Operand::Reg(*to), access, true),
                Action::Store { value, .. } if is_local(*value) => {
                    return refuse("the address of a local that is stored in memory");
                }
                Action::Store { value, access } => (*value, access, false),
                Action::Call { arguments, .. } | Action::External { arguments, .. }
                    if arguments.iter().copied().any(is_local) =>
                {
                    return refuse(
                        "the address of a local that is passed to an external or recursive function",
                    );
                }
                _ => continue,
            };
            access.memory = match origin(&origins, access.address) {
                Origin::Null => HEAP,
                Origin::Memory(memory) => memory,
                Origin::Several => {
                    return refuse("a pointer that may be to a local or to something else");
                }
            };
            let kind = match value {
                Operand::Reg(register) => registers[register].kind,
                Operand::Const(kind, _) => kind,
            };
            if let Kind::Local(local) = &mut registers[access.memory].kind {
                local.cell = local.cell.min(cell(kind, access));
                local.strict &= !(reads && access.copies);
            }
        }
        if matches!(block.end, End::Return(Some(value)) if is_local(value)) {
            return Err(("the address of a local that is returned".into(), block.end_line));
        }
    }
    Ok(())
}

pub(super) fn heap_cell(programs: &Programs) -> Option<u32> {
    let accesses = programs.procedures().flat_map(|procedure| {
        procedure.actions().filter_map(|action| match action {
            Action::Load { to, access } => Some((procedure.registers[*to].kind, access)),
            Action::Store { value, access } => Some((procedure.kind(*value), access)),
            _ => None,
        })
    });
    accesses
        .filter(|(_, access)| access.memory == HEAP)
        .map(|(kind, access)| cell(kind, access))
        .min()
}

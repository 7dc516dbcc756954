//! Where the target might overflow, leave an object, or never end.

use lockstep_ir::*;

use super::undefined::Check;
use super::{Lowered, TARGET, reach};
use crate::edit::{definition, value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hazard {
    pub line: u32,
    pub kind: HazardKind,
    /// It is a loop that counts with a signed variable, and so ends unless that overflows.
    pub ends_unless_overflow: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HazardKind {
    Overflow,
    Bounds,
    Termination,
}

impl Lowered {
    /// Every place where the target has one, whether or not it can come about, by line.
    pub fn hazards(&self) -> Vec<Hazard> {
        let (module, mut found) = (&self.modules[TARGET], Vec::new());
        for id in reach::bodies(module, self.functions[TARGET]) {
            let function = if id == self.functions[TARGET] {
                &self.traced[TARGET]
            } else {
                module.function(id)
            };
            found.extend(function.instructions.iter().filter_map(|it| {
                Some(Hazard {
                    line: it.line,
                    kind: kind(module, function, it)?,
                    ends_unless_overflow: false,
                })
            }));
            found.extend(loops(function));
        }
        found.sort_unstable();
        found.dedup_by_key(|hazard| (hazard.line, hazard.kind));
        found
    }

    /// Whether the target could be undefined in a way that is no hazard, and that the integer model does not see.
    pub fn may_misuse_memory(&self) -> bool {
        let [source, target] = [0, 1].map(|side| self.modules[side].function(self.functions[side]));
        let mut parameters = source.attributes.parameters.iter().zip(&target.attributes.parameters);
        let module = &self.modules[TARGET];
        let bodies = reach::bodies(module, self.functions[TARGET]).into_iter();
        let mut instructions = bodies
            .map(|id| module.function(id))
            .flat_map(|owner| owner.instructions.iter().map(move |it| (owner, it)));
        let has_variable = instructions.any(|(owner, it)| {
            let variable = crate::edit::tag(it, crate::edit::VARIABLE)
                .map(|id| crate::types::Node { module, id });
            let is_on_operand = match Check::of(it) {
                Some(Check::Operand) => true,
                Some(Check::Shift) => {
                    definition(owner, &it.operands[0]).is_none_or(|it| it.opcode == Opcode::Select)
                }
                _ => false,
            };
            is_on_operand || variable.is_some_and(|it| !it.is_global())
        });
        has_variable || parameters.any(|(old, new)| new.noalias && !old.noalias)
    }

    /// The line of the first loop or recursive call of a side.
    pub fn first_repetition(&self, side: usize) -> Option<u32> {
        let module = &self.modules[side];
        let function = module.function(self.functions[side]);
        let calls = function
            .instructions
            .iter()
            .filter(|it| kind(module, function, it) == Some(HazardKind::Termination));
        loops(function).iter().map(|it| it.line).chain(calls.map(|it| it.line)).min()
    }
}

fn kind(module: &Module, function: &Function, instruction: &Instruction) -> Option<HazardKind> {
    let variable_size = |pointer: &Operand| match (
        pointer.as_constant(),
        definition(function, pointer).map(|it| &it.opcode),
    ) {
        (Some(&Constant::Global(id)), _) => module.data_layout.alloc_size(&module.global(id).ty),
        (_, Some(Opcode::Alloca { allocated, .. })) => module.data_layout.alloc_size(allocated),
        _ => None,
    };
    let callee = instruction.called_function().map(|id| module.function(id));
    match (Check::of(instruction), &instruction.opcode) {
        (Some(Check::Overflow), _) => Some(HazardKind::Overflow),
        (Some(Check::Index | Check::Scope), _) => Some(HazardKind::Bounds),
        (Some(_), _) => None,
        (_, Opcode::Load(_) | Opcode::Store(_)) => {
            let (pointer, stored) = instruction.operands.split_last()?;
            let size =
                module.data_layout.store_size(stored.first().map_or(&instruction.ty, |it| &it.ty));
            (variable_size(pointer) < size).then_some(HazardKind::Bounds)
        }
        // The integer model takes it that no pointer is moved from null, or out of the address space.
        (_, Opcode::GetElementPtr { .. }) => Some(HazardKind::Bounds),
        _ if callee.is_some_and(|callee| !callee.is_declaration()) => Some(HazardKind::Termination),
        (_, Opcode::Call(call)) => {
            use Intrinsic::{Memcpy, Memmove, Memset};
            let is_bulk = matches!(call.intrinsic, Some(Memcpy | Memmove | Memset))
                || module.library_function(function, instruction).is_some();
            let pointers = || instruction.arguments().iter().filter(|it| it.ty == Type::PTR);
            (is_bulk && pointers().next().is_some()).then_some(HazardKind::Bounds)
        }
        _ => None,
    }
}

fn loops(function: &Function) -> Vec<Hazard> {
    let cfg = Cfg::new(function);
    let forest = LoopForest::new(function, &cfg, &Dominators::new(&cfg));
    let hazard = |header: BlockId, ends_unless_overflow| Hazard {
        line: function.block(header).line,
        kind: HazardKind::Termination,
        ends_unless_overflow,
    };
    let natural = forest.loops.iter().map(|it| {
        let phis = function.block(it.header).instructions.iter();
        hazard(it.header, phis.into_iter().any(|&phi| counts(function, it, phi)))
    });
    natural.chain(forest.irreducible_edge.map(|edge| hazard(edge.1, false))).collect()
}

/// Whether every iteration adds the same constant to the phi, with a check for overflow.
fn counts(function: &Function, within: &Loop, phi: InstructionId) -> bool {
    let Opcode::Phi { incoming } = &function.instruction(phi).opcode else { return false };
    let edges = incoming.iter().zip(&function.instruction(phi).operands);
    let mut nexts = edges.filter(|edge| within.latches.contains(edge.0)).map(|edge| edge.1);
    let Some(next) = nexts.next().filter(|&first| nexts.all(|it| it == first)) else {
        return false;
    };
    definition(function, next).is_some_and(|step| {
        matches!(step.opcode, Opcode::Binary(BinaryOp::Add | BinaryOp::Sub))
            && step.flags.nsw
            && step.operands[0] == value(function, phi)
            && step.operands[1].as_u64().is_some_and(|amount| amount != 0)
    })
}

//! The rules that hold between the instructions of a function.

use super::attributes::check_signature_attributes;
use super::intrinsics::check_intrinsic_call;
use crate::error::{Fault, ensure};
use crate::{
    BlockId, CastOp, Cfg, Dominators, Function, Instruction, InstructionId, Module, Opcode, Type,
    Value,
};
use lockstep_model::compact::Arrange;

struct Body<'a> {
    module: &'a Module,
    function: &'a Function,
    cfg: Cfg,
    dominators: Dominators,
    /// The sources of the edges into each block, sorted, with repeats.
    edges_into: Vec<Vec<BlockId>>,
}

pub(super) fn check_body(module: &Module, function: &Function) -> Result<(), Fault> {
    let cfg = Cfg::new(function);
    let mut edges_into = vec![Vec::new(); function.blocks.len()];
    for block in function.block_ids() {
        function
            .terminator(block)
            .opcode
            .successors()
            .iter()
            .for_each(|target| edges_into[target.index()].push(block));
    }
    let body = Body { module, function, dominators: Dominators::new(&cfg), cfg, edges_into };
    for (index, instruction) in function.instructions.iter().enumerate() {
        let id = InstructionId::new(index);
        body.check_place(id, instruction)?;
        body.check_edges(instruction)?;
        body.check_types(instruction)?;
        body.check_uses(id, instruction)?;
    }
    Ok(())
}

fn is_phi(instruction: &Instruction) -> bool {
    matches!(instruction.opcode, Opcode::Phi { .. })
}

fn is_pad(opcode: &Opcode) -> bool {
    matches!(
        opcode,
        Opcode::LandingPad { .. }
            | Opcode::CatchPad
            | Opcode::CleanupPad
            | Opcode::CatchSwitch { .. }
    )
}

impl Body<'_> {
    fn check_place(&self, id: InstructionId, instruction: &Instruction) -> Result<(), Fault> {
        let Instruction { opcode, span, block, .. } = instruction;
        let earlier = self.function.instructions[..id.index()]
            .last()
            .filter(|earlier| earlier.block == *block);
        if is_phi(instruction) || is_pad(opcode) {
            ensure!(
                earlier.is_none_or(is_phi),
                *span,
                "`{}` must come first in its block, after any phis",
                opcode.keyword()
            );
        }
        if is_pad(opcode) || *opcode == Opcode::Resume {
            ensure!(
                self.function.personality.is_some(),
                *span,
                "`{}` needs a function with a `personality`",
                opcode.keyword()
            );
        }
        if is_pad(opcode) {
            let unwinds_here = |from: &BlockId| match &self.function.terminator(*from).opcode {
                Opcode::Invoke { normal, .. } => normal != block,
                other => matches!(other, Opcode::CatchSwitch { .. } | Opcode::CleanupRet { .. }),
            };
            let fits =
                *block != Function::ENTRY && self.cfg.predecessors(*block).iter().all(unwinds_here);
            ensure!(
                fits,
                *span,
                "a block with `{}` can only be reached by unwinding",
                opcode.keyword()
            );
        }
        Ok(())
    }

    fn check_edges(&self, instruction: &Instruction) -> Result<(), Fault> {
        let (span, name) = (instruction.span, |block: BlockId| &self.function.block(block).name);
        ensure!(
            !instruction.opcode.successors().contains(&Function::ENTRY),
            span,
            "nothing may branch to the entry block"
        );
        if let Opcode::Invoke { unwind, .. } = instruction.opcode {
            let mut instructions = self
                .function
                .block(unwind)
                .instructions
                .iter()
                .map(|id| self.function.instruction(*id));
            let has_pad = instructions
                .find(|first| !is_phi(first))
                .is_some_and(|first| is_pad(&first.opcode));
            ensure!(
                has_pad,
                span,
                "the unwind target {} must start with a `landingpad` or another pad",
                name(unwind)
            );
        }
        let Opcode::Phi { incoming } = &instruction.opcode else { return Ok(()) };
        let edges = &self.edges_into[instruction.block.index()];
        let mut entries: Vec<_> = incoming.iter().copied().zip(&instruction.operands).collect();
        entries.arrange_by_key(|entry| entry.0);
        if let Some((stranger, _)) =
            entries.iter().find(|entry| edges.binary_search(&entry.0).is_err())
        {
            return Err(Fault::new(
                span,
                format!("this phi lists {}, which does not branch here", name(*stranger)),
            ));
        }
        if let Some(missing) =
            edges.iter().find(|edge| entries.binary_search_by_key(*edge, |entry| entry.0).is_err())
        {
            return Err(Fault::new(
                span,
                format!("this phi has no value for the edge from {}", name(*missing)),
            ));
        }
        ensure!(
            entries.iter().map(|entry| &entry.0).eq(edges),
            span,
            "a phi needs exactly one entry for each edge into its block"
        );
        let agree = entries.windows(2).all(|pair| pair[0].0 != pair[1].0 || pair[0].1 == pair[1].1);
        ensure!(agree, span, "this phi has different values for the same block");
        Ok(())
    }

    fn check_types(&self, instruction: &Instruction) -> Result<(), Fault> {
        let (span, first) = (
            instruction.span,
            instruction.operands.first().map_or(&Type::Void, |operand| &operand.ty),
        );
        match &instruction.opcode {
            Opcode::Ret => {
                let wanted = &self.function.ty.result;
                ensure!(
                    first == wanted,
                    span,
                    "this returns {first:#}, but the function returns {wanted:#}"
                );
            }
            Opcode::Cast(CastOp::PtrToAddr) => {
                let bits =
                    first.address_space().map(|space| self.module.data_layout.index_bits(space));
                ensure!(
                    instruction.ty.int_width() == bits,
                    span,
                    "`ptrtoaddr` must give an integer as wide as an address"
                );
            }
            _ => {}
        }
        let Some(call) = instruction.opcode.call() else { return Ok(()) };
        let takes_metadata =
            instruction.arguments().iter().any(|argument| argument.ty == Type::Metadata);
        ensure!(
            call.intrinsic.is_some() || !takes_metadata,
            span,
            "only an intrinsic can take metadata"
        );
        check_signature_attributes(&call.attributes, &call.ty, span)?;
        check_intrinsic_call(self.module, call, instruction)?;
        let assumptions =
            call.bundles.iter().filter(|_| call.intrinsic == Some(crate::Intrinsic::Assume));
        for bundle in assumptions {
            let types: Vec<&Type> = instruction.operands[bundle.operands.clone()]
                .iter()
                .map(|operand| &operand.ty)
                .collect();
            let fits = match bundle.tag.as_str() {
                "align" => matches!(
                    types[..],
                    [Type::Ptr(_), Type::Int(_)] | [Type::Ptr(_), Type::Int(_), Type::Int(_)]
                ),
                "dereferenceable" | "dereferenceable_or_null" => {
                    matches!(types[..], [Type::Ptr(_), Type::Int(_)])
                }
                "separate_storage" => matches!(types[..], [Type::Ptr(_), Type::Ptr(_)]),
                "nonnull" | "noundef" => types.len() == 1,
                _ => true,
            };
            ensure!(fits, span, "the assumption \"{}\" has the wrong operands", bundle.tag);
        }
        Ok(())
    }

    fn check_uses(&self, user: InstructionId, instruction: &Instruction) -> Result<(), Fault> {
        for (position, operand) in instruction.operands.iter().enumerate() {
            let Value::Instruction(id) = operand.value else { continue };
            let definition = self.function.instruction(id);
            // A phi uses its value at the end of the incoming block.
            let incoming = if let Opcode::Phi { incoming } = &instruction.opcode {
                Some(incoming[position])
            } else {
                None
            };
            let at = incoming.unwrap_or(instruction.block);
            let available = match definition.opcode {
                _ if !self.cfg.is_reachable(at) => true,
                Opcode::Invoke { normal, .. } => {
                    incoming == Some(definition.block) && instruction.block == normal
                        || self.edge_dominates(definition.block, normal, at)
                }
                _ if definition.block == at => incoming.is_some() || id < user,
                _ => self.dominators.dominates(definition.block, at),
            };
            let (name, line) = (&definition.name, definition.line);
            ensure!(
                available,
                instruction.span,
                "{name} (line {line}) does not dominate this use: it may not have been computed yet"
            );
        }
        Ok(())
    }

    fn edge_dominates(&self, from: BlockId, to: BlockId, block: BlockId) -> bool {
        let only_way_in = self
            .cfg
            .predecessors(to)
            .iter()
            .all(|other| *other == from || self.dominators.dominates(to, *other));
        only_way_in && self.dominators.dominates(to, block)
    }
}

//! What the text of a function shows about how to run it: the order of its blocks, and which values travel with a path.

use lockstep_ir::{
    self as ir, BlockId, Cfg, Function, InstructionId, Opcode, Part, Region, SlotUse, Slots,
};
use lockstep_model::Side;

use crate::settings::{Program, Result, Stop};

/// A *register* is a value that depends on the path taken: a phi, a slot, or a value that a cycle defines again and
/// that another block uses. Any other value is simply the latest of its instruction.
pub struct Plan {
    pub parts: Vec<Part>,
    pub slots: Slots,
    is_register: Vec<bool>,
    /// By block, the registers that are needed at its start, in order.
    live: Vec<Vec<InstructionId>>,
    is_used: Vec<bool>,
}

impl Plan {
    /// `cut` gives the head of the loop that starts at a block.
    pub fn new(program: Program, side: Side, cut: &dyn Fn(BlockId) -> BlockId) -> Result<Plan> {
        let function = program.function();
        let cfg = Cfg::new(function);

        let too_deep =
            || Stop::TooLarge { side, line: function.line, what: "the nesting of loops".into() };
        let mut plan = Plan {
            parts: cfg.parts(cut).ok_or_else(too_deep)?,
            slots: Slots::new(function, &program.module.data_layout, &cfg),
            is_register: vec![false; function.instructions.len()],
            live: vec![Vec::new(); function.blocks.len()],
            is_used: vec![false; function.instructions.len()],
        };
        plan.find_registers(function, &cfg);
        Ok(plan)
    }

    pub fn is_register(&self, id: InstructionId) -> bool {
        self.is_register[id.index()]
    }

    pub fn is_live(&self, block: BlockId, id: InstructionId) -> bool {
        self.live[block.index()].binary_search(&id).is_ok()
    }

    pub fn is_used(&self, id: InstructionId) -> bool {
        self.is_used[id.index()]
    }

    /// The registers that an iteration may change, and that are needed at the start of the next.
    pub fn variables(&self, function: &Function, region: &Region) -> Vec<InstructionId> {
        let instructions =
            region.blocks.iter().flat_map(|&block| &function.block(block).instructions);
        let changed = instructions.map(|&id| match self.slots.use_by(function, id) {
            Some((slot, kind)) if kind != SlotUse::Load => slot,
            _ => id,
        });
        let mut variables: Vec<_> = changed.filter(|&id| self.is_live(region.head, id)).collect();
        variables.sort_unstable();
        variables.dedup();
        variables
    }

    fn find_registers(&mut self, function: &Function, cfg: &Cfg) {
        let mut is_cyclic = vec![false; function.blocks.len()];
        for part in &self.parts {
            if let Part::Region(region) = part {
                region.blocks.iter().for_each(|block| is_cyclic[block.index()] = true);
            }
        }
        // For each value, the blocks that use it before they set it. For each slot, also those that set it.
        let mut needed = vec![Vec::new(); function.instructions.len()];
        let mut set_in = vec![Vec::new(); function.instructions.len()];
        for &block in cfg.reverse_post_order() {
            for &id in &function.block(block).instructions {
                let instruction = function.instruction(id);
                match self.slots.use_by(function, id) {
                    Some((slot, SlotUse::Load)) if set_in[slot.index()].last() != Some(&block) => {
                        needed[slot.index()].push(block)
                    }
                    Some((_, SlotUse::Load)) | None => {}
                    Some((slot, _)) => set_in[slot.index()].push(block),
                }
                for (position, operand) in instruction.operands.iter().enumerate() {
                    let ir::Value::Instruction(used) = operand.value else { continue };
                    self.is_used[used.index()] = true;
                    let at = match &instruction.opcode {
                        Opcode::Phi { incoming } => incoming[position],
                        _ => block,
                    };
                    let definition = function.instruction(used);
                    let is_phi = matches!(definition.opcode, Opcode::Phi { .. });
                    let travels = is_cyclic[definition.block.index()] && at != definition.block;
                    if (is_phi || travels) && self.slots.type_of(used).is_none() {
                        needed[used.index()].push(at);
                    }
                }
            }
        }
        for (index, (mut pending, set_in)) in needed.into_iter().zip(set_in).enumerate() {
            let (id, definition) = (InstructionId::new(index), &function.instructions[index]);
            let is_phi = matches!(definition.opcode, Opcode::Phi { .. });
            self.is_register[index] = is_phi || !pending.is_empty() || !set_in.is_empty();
            while let Some(block) = pending.pop() {
                let live = &mut self.live[block.index()];
                if live.last() == Some(&id) {
                    continue;
                }
                live.push(id);
                // A phi is set on the way into its block.
                let sets_it = |from: &BlockId| {
                    set_in.contains(from) || (!is_phi && *from == definition.block)
                };
                if !(is_phi && block == definition.block) {
                    pending.extend(cfg.predecessors(block).iter().filter(|from| !sets_it(from)));
                }
            }
        }
    }
}

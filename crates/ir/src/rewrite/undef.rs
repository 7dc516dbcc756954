//! How far a value may differ between two of its uses.
//!
//! Each use of a value that depends on undef evaluates it afresh. An intrinsic uses an operand once, so a definition that
//! uses it twice has more behaviours, unless the two uses are sure to agree or to be unrelated in any case.

use crate::{
    Constant, Function, Instruction, InstructionId, Intrinsic, Module, Opcode, Operand, Value,
};

/// After this many passes over a function, its loops are taken to make anything undef.
const MAX_PASSES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Variance {
    /// Every use sees the same, which may be poison.
    Fixed,
    /// Each lane varies by itself, so uses of different lanes are as good as one use.
    ByLane,
    /// Its lanes may vary together.
    Entangled,
}

use Variance::{ByLane, Entangled, Fixed};

/// An upper bound for each value of a function.
pub(super) struct Variances<'m> {
    module: &'m Module,
    arguments: Vec<Variance>,
    results: Vec<Variance>,
    /// Of whatever a load may read.
    memory: Variance,
}

impl<'m> Variances<'m> {
    /// A function that `is_called` in its module may be run as part of its caller, on any value and memory.
    pub fn of(
        module: &'m Module,
        function: &Function,
        has_plain_inputs: bool,
        is_called: bool,
    ) -> Self {
        let argument = |noundef: bool| match () {
            () if noundef => Fixed,
            () if is_called => Entangled,
            () if has_plain_inputs => Fixed,
            () => ByLane,
        };
        let mut variances = Variances {
            module,
            arguments: function
                .attributes
                .parameters
                .iter()
                .map(|each| argument(each.noundef))
                .collect(),
            results: vec![Fixed; function.instructions.len()],
            memory: if is_called { Entangled } else { Fixed },
        };
        for _ in 0..MAX_PASSES {
            let before = (variances.results.clone(), variances.memory);
            for (index, instruction) in function.instructions.iter().enumerate() {
                let operands = variances.of_operands(instruction);
                if may_store_undef(instruction, &operands) {
                    variances.memory = Entangled;
                }
                variances.results[index] = variances.of_result(instruction, &operands);
            }
            if before.0 == variances.results && before.1 == variances.memory {
                return variances;
            }
        }
        variances.results.fill(Entangled);
        Variances { memory: Entangled, ..variances }
    }

    /// Tightens the bound of an instruction by those that its operands have now.
    pub fn refine(&mut self, id: InstructionId, instruction: &Instruction) {
        self.set(id, self.of_result(instruction, &self.of_operands(instruction)));
    }

    pub fn set(&mut self, id: InstructionId, variance: Variance) {
        self.results[id.index()] = variance;
    }

    pub fn of_operand(&self, operand: &Operand) -> Variance {
        let parts = operand.parts().iter().map(|part| self.of_operand(part)).max().unwrap_or(Fixed);
        match &operand.value {
            Value::Argument(position) => self.arguments[*position as usize],
            Value::Instruction(id) => self.results[id.index()],
            Value::Constant(Constant::Undef) => ByLane,
            Value::Constant(Constant::Aggregate(_)) => parts,
            _ => entangled(parts),
        }
    }

    fn yields_undef(&self, call: &Instruction) -> bool {
        call.called_function()
            .is_some_and(|id| super::calls::yields_undef(&self.module.function(id).name))
    }

    fn of_operands(&self, instruction: &Instruction) -> Vec<Variance> {
        instruction.operands.iter().map(|operand| self.of_operand(operand)).collect()
    }

    pub fn of_result(&self, instruction: &Instruction, operands: &[Variance]) -> Variance {
        let worst = operands.iter().copied().max().unwrap_or(Fixed);
        let lanes = instruction.ty.lane_count();
        // A scalar that serves several lanes ties them together.
        let by_lane = || {
            let each = instruction.operands.iter().zip(operands);
            let each =
                each.map(
                    |(operand, &own)| {
                        if operand.ty.lane_count() == lanes { own } else { entangled(own) }
                    },
                );
            each.max().unwrap_or(Fixed)
        };
        let variance = match &instruction.opcode {
            _ if instruction.metadata.noundef => Fixed,
            Opcode::Freeze | Opcode::Alloca { .. } => Fixed,
            Opcode::Load(_) => self.memory,
            Opcode::Binary(_) | Opcode::FloatBinary(_) | Opcode::FNeg | Opcode::Cast(_) => {
                by_lane()
            }
            Opcode::ICmp(_) | Opcode::FCmp(_) | Opcode::Select | Opcode::GetElementPtr { .. } => {
                by_lane()
            }
            Opcode::Phi { .. } | Opcode::ExtractElement => worst,
            Opcode::ExtractValue { .. } | Opcode::InsertValue { .. } => worst,
            Opcode::InsertElement => worst.max(entangled(operands[2])),
            Opcode::ShuffleVector { mask } => {
                let length = instruction.operands[0].ty.lane_count();
                let of_operand = |position: usize| {
                    let own = || {
                        mask.iter()
                            .flatten()
                            .filter(|lane| usize::from(u64::from(**lane) >= length) == position)
                    };
                    match (own().count(), own().collect::<rustc_hash::FxHashSet<_>>().len()) {
                        (0, _) => Fixed,
                        (1, _) => operands[position].min(ByLane),
                        (uses, lanes) if uses == lanes => operands[position],
                        _ => entangled(operands[position]),
                    }
                };
                of_operand(0).max(of_operand(1))
            }
            Opcode::Call(call) if call.attributes.result.noundef => Fixed,
            Opcode::Call(call) => match call.intrinsic {
                Some(Intrinsic::SsaCopy) if call.attributes.parameters[0].noundef => Fixed,
                Some(Intrinsic::SsaCopy) => worst,
                Some(_) if takes_pointer(instruction) => entangled(worst.max(self.memory)),
                Some(Intrinsic::Other) if self.yields_undef(instruction) => Entangled,
                Some(Intrinsic::Other) => entangled(worst),
                Some(_) => by_lane(),
                None => Entangled,
            },
            _ => Entangled,
        };
        if lanes == 1 { variance.min(ByLane) } else { variance }
    }
}

fn entangled(variance: Variance) -> Variance {
    if variance == Fixed { Fixed } else { Entangled }
}

fn takes_pointer(call: &Instruction) -> bool {
    call.arguments().iter().any(|argument| argument.ty.address_space().is_some())
}

fn mentions_global(operand: &Operand) -> bool {
    matches!(operand.as_constant(), Some(Constant::Global(_) | Constant::Alias(_)))
        || operand.parts().iter().any(mentions_global)
}

/// Whether memory may hold undef afterwards. That which the function is given holds none.
fn may_store_undef(instruction: &Instruction, operands: &[Variance]) -> bool {
    let varies = operands.iter().any(|variance| *variance != Fixed);
    match &instruction.opcode {
        // An initialiser may hold undef or padding.
        _ if instruction.operands.iter().any(mentions_global) => true,
        Opcode::Store(_) => operands[0] != Fixed || instruction.operands[0].ty.is_aggregate(),
        Opcode::Alloca { .. } | Opcode::AtomicRmw { .. } | Opcode::CmpXchg { .. } => true,
        opcode => match opcode.call().map(|call| call.intrinsic) {
            None => false,
            Some(Some(Intrinsic::LifetimeStart)) | Some(None) => true,
            Some(Some(_)) => {
                varies && instruction.ty == crate::Type::Void && takes_pointer(instruction)
            }
        },
    }
}

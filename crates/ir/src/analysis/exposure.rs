//! Which of a module's functions and globals the module alone decides the use of.

use rustc_hash::FxHashSet;

use crate::{
    Constant, FunctionId, GlobalId, Instruction, Module, Opcode, Operand, Symbol, Type, Value,
};

impl Constant {
    /// The constants that it is made of.
    pub fn parts(&self) -> &[Operand] {
        match self {
            Constant::Aggregate(operands) | Constant::Wrapped { operands, .. } => operands,
            Constant::Splat(element) => std::slice::from_ref(element),
            Constant::Expression(expression) => &expression.operands,
            _ => &[],
        }
    }
}

impl Operand {
    /// The globals, functions and aliases that it names, at any depth.
    pub fn symbols(&self) -> Vec<Symbol> {
        let (mut found, mut pending) = (Vec::new(), Vec::from_iter(self.as_constant()));
        while let Some(constant) = pending.pop() {
            pending.extend(constant.parts().iter().rev().filter_map(Operand::as_constant));
            found.extend(match *constant {
                Constant::Global(id) => Some(Symbol::Global(id)),
                Constant::Function(id) | Constant::BlockAddress { function: id, .. } => {
                    Some(Symbol::Function(id))
                }
                Constant::Alias(id) => Some(Symbol::Alias(id)),
                _ => None,
            });
        }
        found
    }
}

impl Module {
    /// The function, and every function that it calls directly or through others.
    pub fn with_callees(&self, root: FunctionId) -> Vec<FunctionId> {
        let (mut found, mut seen, mut next) = (vec![root], FxHashSet::from_iter([root]), 0);
        while let Some(&id) = found.get(next) {
            let callees =
                self.function(id).instructions.iter().filter_map(|it| it.called_function());
            found.extend(callees.filter(|&callee| seen.insert(callee)));
            next += 1;
        }
        found
    }
}

fn chooses_pointer(instruction: &Instruction) -> bool {
    matches!(instruction.opcode, Opcode::Phi { .. } | Opcode::Select)
        && matches!(instruction.ty, Type::Ptr(_))
}

pub struct Exposure {
    /// The symbols whose address goes anywhere but into a direct call, or a plain load or store.
    taken: FxHashSet<Symbol>,
    stored: FxHashSet<Symbol>,
    /// The taken ones that go elsewhere than to a `memcpy` or its kin, or by way of a phi or a `select` to an access.
    noticed: FxHashSet<Symbol>,
}

impl Exposure {
    pub fn new(module: &Module) -> Exposure {
        let initialisers = module.globals.iter().flat_map(|global| &global.initializer);
        let aliased = module.aliases.iter().map(|alias| &alias.target);
        let mut exposed: FxHashSet<Symbol> =
            initialisers.chain(aliased).flat_map(Operand::symbols).collect();
        let (mut stored, mut copied) = (FxHashSet::default(), Vec::new());
        for function in &module.functions {
            let beside_code = [&function.prefix, &function.prologue, &function.personality];
            exposed.extend(beside_code.into_iter().flatten().flat_map(Operand::symbols));
            let mut shown = Vec::new();
            for instruction in &function.instructions {
                for (position, operand) in instruction.operands.iter().enumerate() {
                    let mut root = operand;
                    // Unreachable code may have a `getelementptr` of itself.
                    for _ in 0..function.instructions.len() {
                        let Value::Instruction(id) = root.value else { break };
                        let inner = function.instruction(id);
                        let Opcode::GetElementPtr { .. } = inner.opcode else { break };
                        root = &inner.operands[0];
                    }
                    let is_kept = match &instruction.opcode {
                        Opcode::Load(access) => !access.volatile,
                        Opcode::Store(access) if position == 1 => {
                            stored.extend(root.symbols());
                            !access.volatile
                        }
                        Opcode::GetElementPtr { .. } => position == 0,
                        opcode => {
                            opcode.call().is_some_and(|call| call.argument_count == position)
                                && instruction.called_function().is_some()
                        }
                    };
                    use crate::Intrinsic::{Memcpy, Memmove, Memset};
                    match instruction.opcode.call().and_then(|it| it.intrinsic) {
                        _ if is_kept => {}
                        Some(Memcpy | Memmove | Memset) => copied.extend(root.symbols()),
                        _ if chooses_pointer(instruction) && operand.ty == instruction.ty => {
                            copied.extend(root.symbols())
                        }
                        _ => shown.push(root),
                    }
                }
            }
            let mut seen = FxHashSet::default();
            while let Some(operand) = shown.pop() {
                exposed.extend(operand.symbols());
                let Value::Instruction(id) = operand.value else { continue };
                let inner = function.instruction(id);
                if (chooses_pointer(inner) || matches!(inner.opcode, Opcode::GetElementPtr { .. }))
                    && seen.insert(id)
                {
                    shown.extend(&inner.operands);
                }
            }
        }
        Exposure {
            taken: exposed.iter().copied().chain(copied).collect(),
            noticed: exposed,
            stored,
        }
    }

    /// Whether the module may tell its address from that of another with the same contents.
    pub fn is_noticed(&self, symbol: Symbol) -> bool {
        self.noticed.contains(&symbol)
    }

    pub fn is_taken(&self, symbol: Symbol) -> bool {
        self.taken.contains(&symbol)
    }

    /// Whether only the module's own code can reach the global, and only by its name.
    pub fn is_hidden(&self, module: &Module, id: GlobalId) -> bool {
        let global = module.global(id);
        !module.is_excerpt
            && global.linkage.is_local()
            && !global.externally_initialized
            && !global.placement.has_section()
            && !self.is_taken(Symbol::Global(id))
    }

    /// Whether every call of the function is a direct one in this module.
    pub fn is_only_called(&self, module: &Module, id: FunctionId) -> bool {
        !module.is_excerpt
            && module.function(id).linkage.is_local()
            && !self.is_taken(Symbol::Function(id))
    }

    /// Whether nothing can ever write the global.
    pub fn is_only_read(&self, module: &Module, id: GlobalId) -> bool {
        self.is_hidden(module, id) && !self.stored.contains(&Symbol::Global(id))
    }
}

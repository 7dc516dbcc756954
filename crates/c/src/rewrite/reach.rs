//! What a function reaches: the code that it may run, and the data that it names.

use std::collections::BTreeSet;

use lockstep_ir::*;
use rustc_hash::FxHashSet;

use super::{declared_callee, name_of};
use crate::Subject;
use crate::edit::{placed, users};

/// The symbols that the function names, and those that they name in turn. It comes first itself.
pub(super) fn symbols(module: &Module, root: FunctionId) -> Vec<Symbol> {
    let (mut found, mut next) = (vec![Symbol::Function(root)], 0);
    let mut seen = FxHashSet::from_iter(found.clone());
    while let Some(&symbol) = found.get(next) {
        let operands: Vec<&Operand> = match symbol {
            Symbol::Function(id) => {
                module.function(id).instructions.iter().flat_map(|it| &it.operands).collect()
            }
            Symbol::Global(id) => module.global(id).initializer.iter().collect(),
            Symbol::Alias(id) => vec![&module.alias(id).target],
        };
        found.extend(operands.into_iter().flat_map(Operand::symbols).filter(|it| seen.insert(*it)));
        next += 1;
    }
    found
}

/// The function, and then the other definitions that it reaches.
pub(super) fn bodies(module: &Module, root: FunctionId) -> Vec<FunctionId> {
    let definition = |symbol| match symbol {
        Symbol::Function(id) if !module.function(id).is_declaration() => Some(id),
        _ => None,
    };
    symbols(module, root).into_iter().filter_map(definition).collect()
}

pub(super) fn instructions(
    module: &Module,
    root: FunctionId,
) -> impl Iterator<Item = &Instruction> {
    bodies(module, root).into_iter().flat_map(|id| &module.function(id).instructions)
}

pub(super) fn recurses(module: &Module, id: FunctionId) -> bool {
    let calls_it = |caller: FunctionId| {
        module.function(caller).instructions.iter().any(|it| it.called_function() == Some(id))
    };
    module.with_callees(id).into_iter().any(calls_it)
}

pub(super) fn line_of_call(module: &Module, root: FunctionId, name: &str) -> Option<u32> {
    let is_it = |call: &&Instruction| declared_callee(module, call).as_deref() == Some(name);
    instructions(module, root).find(is_it).map(|call| call.line)
}

/// Whether it may depend on memory other than its own.
pub(super) fn touches_memory(module: &Module, root: FunctionId) -> bool {
    instructions(module, root).any(|it| match &it.opcode {
        Opcode::Load(_) | Opcode::Store(_) => true,
        Opcode::Call(call) => {
            !matches!(call.intrinsic, Some(Intrinsic::Assume | Intrinsic::SsaCopy))
        }
        _ => false,
    })
}

/// Whether it may have more than one run on an input.
pub(super) fn makes_choices(module: &Module, root: FunctionId) -> bool {
    instructions(module, root).any(|it| {
        it.ty.float_kind().is_some()
            || matches!(it.opcode, Opcode::Alloca { .. } | Opcode::Freeze)
            || module.library_function(module.function(root), it).is_some()
    })
}

/// Whether the two functions and all that they call are the same in both files.
pub(super) fn is_same_code([source, target]: [Subject; 2]) -> bool {
    let (left, right) = (source.module, target.module);
    same_function(left, source.function, right, target.function)
        && bodies(left, source.function).into_iter().skip(1).all(|id| {
            let namesake = right.find_function(&left.function(id).name);
            namesake.is_some_and(|other| same_function(left, id, right, other))
        })
}

/// The definitions that the function reaches other than by calling them.
pub(super) fn addressed_functions(module: &Module, root: FunctionId) -> Vec<FunctionId> {
    let data = instructions(module, root).flat_map(|it| match it.called_function() {
        Some(_) => it.arguments(),
        None => &it.operands,
    });
    let found = data.flat_map(Operand::symbols).flat_map(|symbol| reached_from(module, symbol));
    found.collect::<BTreeSet<_>>().into_iter().collect()
}

/// The definitions that are still called, or whose address may go anywhere but into a comparison or a call.
fn companions(module: &Module, root: FunctionId) -> Vec<FunctionId> {
    let function = module.function(root);
    let users = users(function);
    let mut pending = Vec::new();
    for id in placed(function) {
        let operands = function.instruction(id).operands.iter().enumerate();
        pending.extend(
            operands
                .flat_map(|(at, it)| it.symbols().into_iter().map(move |symbol| (symbol, id, at))),
        );
    }
    let (mut seen, mut found) = (FxHashSet::default(), BTreeSet::new());
    while let Some((symbol, id, position)) = pending.pop() {
        let user = function.instruction(id);
        let is_table = matches!(symbol, Symbol::Global(id) if module.global(id).constant);
        let is_dispatched = user.called_function().is_none()
            && user.opcode.call().is_some_and(|call| call.argument_count == position);
        match user.opcode {
            _ if !seen.insert((symbol, id, position)) => {}
            Opcode::ICmp(_) => {}
            _ if is_dispatched && crate::edit::tag(user, super::calls::EXHAUSTED).is_some() => {}
            Opcode::Call(_)
                if super::Check::of(user).is_some()
                    || user
                        .opcode
                        .call()
                        .is_some_and(|it| it.intrinsic == Some(Intrinsic::Assume)) => {}
            Opcode::Load(_)
                if is_table && user.ty != Type::PTR && user.ty.int_width() != Some(64) => {}
            Opcode::Load(_) if !is_table => found.extend(reached_from(module, symbol)),
            Opcode::Load(_)
            | Opcode::GetElementPtr { .. }
            | Opcode::Phi { .. }
            | Opcode::Select => {
                pending.extend(users[id.index()].iter().map(|&(user, at)| (symbol, user, at)));
            }
            _ => found.extend(reached_from(module, symbol)),
        }
    }
    found.into_iter().collect()
}

/// The definitions that a symbol is, or that its initialiser leads to.
fn reached_from(module: &Module, start: Symbol) -> Vec<FunctionId> {
    let (mut pending, mut seen, mut found) = (vec![start], FxHashSet::default(), Vec::new());
    while let Some(symbol) = pending.pop() {
        match symbol {
            _ if !seen.insert(symbol) => {}
            Symbol::Function(id) => {
                found.extend((!module.function(id).is_declaration()).then_some(id))
            }
            Symbol::Global(id) => {
                pending.extend(module.global(id).initializer.iter().flat_map(Operand::symbols))
            }
            Symbol::Alias(id) => pending.extend(module.alias(id).target.symbols()),
        }
    }
    found
}

/// Pairs them by name, and then those of one type in order, which the target renames to match.
pub(super) fn pair_companions(
    modules: &mut [Module; 2],
    roots: [FunctionId; 2],
) -> Vec<[Option<FunctionId>; 2]> {
    let [sources, mut targets] = [0, 1].map(|side| companions(&modules[side], roots[side]));
    let [source, target] = modules;
    let mut pairs = Vec::new();
    for id in sources {
        let own = source.function(id);
        let is_namesake = |&other: &FunctionId| target.function(other).name == own.name;
        let is_renamed = |&other: &FunctionId| {
            let other = target.function(other);
            own.linkage.is_local()
                && other.linkage.is_local()
                && target.symbol(&own.name).is_none()
                && source.symbol(&other.name).is_none()
                && other.ty == own.ty
        };
        let position =
            targets.iter().position(is_namesake).or_else(|| targets.iter().position(is_renamed));
        let partner = position.map(|position| targets.remove(position));
        if let Some(partner) =
            partner.map(Symbol::Function).filter(|&it| name_of(target, it) != own.name)
        {
            target.rename(partner, own.name.clone());
        }
        pairs.push([Some(id), partner]);
    }
    pairs.extend(targets.into_iter().map(|id| [None, Some(id)]));
    pairs
}

impl super::Lowered {
    fn callees(&self, side: usize) -> Vec<std::sync::Arc<str>> {
        let module = &self.modules[side];
        let is_external = |call: &&Instruction| {
            call.opcode
                .call()
                .is_some_and(|it| it.intrinsic.is_none() && !it.attributes.function.willreturn)
        };
        let calls = instructions(module, self.functions[side]).filter(is_external);
        let mut names: Vec<_> = calls.filter_map(|call| declared_callee(module, call)).collect();
        names.sort_unstable();
        names
    }

    /// Whether the source has any way to end, or to be seen.
    pub fn source_may_end(&self) -> bool {
        let ends = |it: &Instruction| {
            it.opcode == Opcode::Ret
                || it
                    .opcode
                    .call()
                    .is_some_and(|call| call.intrinsic.is_none_or(|it| it == Intrinsic::Trap))
        };
        self.modules[0].function(self.functions[0]).instructions.iter().any(ends)
    }

    /// Whether each side has as many calls of each external function as the other.
    pub fn calls_same_externals(&self) -> bool {
        self.callees(0) == self.callees(1)
    }

    /// Whether either side uses the address of one of its file's functions.
    pub fn passes_functions(&self) -> bool {
        (0..2)
            .any(|side| !addressed_functions(&self.modules[side], self.functions[side]).is_empty())
    }
}

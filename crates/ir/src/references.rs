//! Which functions and globals lead to which.

use rustc_hash::FxHashMap;

use crate::{AliasId, Constant, FunctionId, GlobalId, Module, Operand, Symbol};

impl Module {
    /// Each symbol that is one of `seeds` or mentions one, however indirectly, with the value of the nearest.
    pub fn spread_to_users<T: Copy>(
        &self,
        seeds: impl IntoIterator<Item = (Symbol, T)>,
    ) -> FxHashMap<Symbol, T> {
        let mut pending: std::collections::VecDeque<_> = seeds.into_iter().collect();
        let users = if pending.is_empty() { FxHashMap::default() } else { self.users() };
        let mut reached = FxHashMap::default();
        while let Some((symbol, value)) = pending.pop_front() {
            if let std::collections::hash_map::Entry::Vacant(entry) = reached.entry(symbol) {
                entry.insert(value);
                pending.extend(users.get(&symbol).into_iter().flatten().map(|user| (*user, value)));
            }
        }
        reached
    }

    /// For each symbol, those that mention it.
    pub fn users(&self) -> FxHashMap<Symbol, Vec<Symbol>> {
        let mut pending: Vec<(Symbol, &Operand)> = Vec::new();
        for (index, function) in self.functions.iter().enumerate() {
            let header = [&function.prefix, &function.prologue, &function.personality];
            let body = function.instructions.iter().flat_map(|instruction| &instruction.operands);
            let user = Symbol::Function(FunctionId::new(index));
            pending.extend(header.into_iter().flatten().chain(body).map(|used| (user, used)));
        }
        for (index, global) in self.globals.iter().enumerate() {
            let user = Symbol::Global(GlobalId::new(index));
            pending.extend(global.initializer.iter().map(|used| (user, used)));
        }
        for (index, alias) in self.aliases.iter().enumerate() {
            pending.push((Symbol::Alias(AliasId::new(index)), &alias.target));
        }
        let mut users = FxHashMap::<Symbol, Vec<Symbol>>::default();
        while let Some((user, operand)) = pending.pop() {
            let used = match operand.as_constant() {
                Some(Constant::Global(id)) => Symbol::Global(*id),
                Some(Constant::Alias(id)) => Symbol::Alias(*id),
                Some(Constant::Function(id) | Constant::BlockAddress { function: id, .. }) => {
                    Symbol::Function(*id)
                }
                _ => {
                    pending.extend(operand.parts().iter().map(|part| (user, part)));
                    continue;
                }
            };
            users.entry(used).or_default().push(user);
        }
        users
    }
}

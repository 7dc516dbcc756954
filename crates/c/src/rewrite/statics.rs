//! `static` variables: which correspond, which never change, and which no pointer reaches.

use super::library::{contract_name, may_write};
use crate::Subject;
use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use lockstep_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Statics, reach};
use crate::edit::{Editor, VARIABLE, add_tag, placed, promote, users};
use crate::types;

/// How many other functions may be called to bring the variables into some state.
const MOST_WRITERS: usize = 3;

/// What a file does with the address of a global.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Read,
    Written,
    Escapes,
}

/// The variables that can change and that no pointer from outside reaches.
pub(super) struct Pairing {
    private: [Vec<GlobalId>; 2],
}

/// The private variables that a pair of functions uses.
#[derive(Default)]
pub(super) struct Used {
    pub names: Vec<String>,
    pub unmatched: Vec<String>,
    /// Their names in the IR. One that is paired by a guess ends in `#`.
    pub globals: BTreeSet<Arc<str>>,
    /// They have become locals.
    pub are_isolated: bool,
}

impl Pairing {
    /// Makes constants of those that are never written, and gives the same name to just those that correspond.
    pub fn new(modules: &mut [Module; 2]) -> Self {
        let uses = modules.each_mut().map(|module| {
            let uses = uses(module);
            for id in statics(module).into_iter().filter(|id| uses[id.index()] == Use::Read) {
                module.globals[id.index()].constant = true;
            }
            uses
        });
        match_names(modules);
        let is_private = |side: usize, id: GlobalId| {
            let namesake = modules[1 - side].find_global(&modules[side].global(id).name);
            uses[side][id.index()] == Use::Written
                && !modules[side].global(id).constant
                && namesake.is_none_or(|other| uses[1 - side][other.index()] == Use::Written)
        };
        Self {
            private: [0, 1].map(|side| {
                statics(&modules[side]).into_iter().filter(|&id| is_private(side, id)).collect()
            }),
        }
    }

    fn used_by(&self, modules: &[Module; 2], side: usize, function: FunctionId) -> Vec<GlobalId> {
        let named = reach::symbols(&modules[side], function);
        self.private[side]
            .iter()
            .copied()
            .filter(|&id| named.contains(&Symbol::Global(id)))
            .collect()
    }

    /// The other functions of both files that use the same variables as these, and then these.
    pub fn writers(&self, modules: &[Module; 2], roots: [FunctionId; 2]) -> Vec<[FunctionId; 2]> {
        let own = self.used_by(modules, 0, roots[0]);
        let others = modules[0].definitions().filter_map(|(id, function)| {
            let twin = modules[1].find_function(&function.name)?;
            let is_alike = modules[1].function(twin).ty == function.ty
                && !modules[1].function(twin).is_declaration();
            let shares = || self.used_by(modules, 0, id).iter().any(|it| own.contains(it));
            (id != roots[0] && !function.linkage.is_local() && is_alike && shares())
                .then_some([id, twin])
        });
        let is_alike = modules[0].function(roots[0]).ty == modules[1].function(roots[1]).ty;
        others.take(MOST_WRITERS).chain(is_alike.then_some(roots)).collect()
    }

    /// Whether the functions use a variable that has no counterpart, and that other code of its file uses too.
    pub fn is_lone_one_shared(
        &self,
        modules: &[Module; 2],
        functions: [FunctionId; 2],
        subjects: [Subject; 2],
    ) -> bool {
        (0..2).any(|side| {
            let Subject { module, function } = subjects[side];
            let own = reach::bodies(module, function);
            let others = || module.definitions().map(|it| it.0).filter(|id| !own.contains(id));
            self.used_by(modules, side, functions[side]).into_iter().any(|id| {
                modules[1 - side].find_global(&modules[side].global(id).name).is_none()
                    && others()
                        .any(|other| reach::symbols(module, other).contains(&Symbol::Global(id)))
            })
        })
    }

    /// Whether a call through a pointer may be of a function of the file that uses the same variables.
    pub fn may_be_called_back(
        &self,
        modules: &[Module; 2],
        functions: [FunctionId; 2],
        subjects: [Subject; 2],
    ) -> bool {
        (0..2).any(|side| {
            let (own, module) =
                (self.used_by(modules, side, functions[side]), subjects[side].module);
            let mut calls = modules[side].function(functions[side]).instructions.iter();
            let is_indirect = |it: &Instruction| {
                it.callee().is_some_and(|callee| callee.as_constant().is_none())
                    && crate::edit::tag(it, super::calls::EXHAUSTED).is_none()
            };
            let addressed =
                module.definitions().flat_map(|it| reach::addressed_functions(module, it.0));
            let mut used = addressed.flat_map(|id| reach::symbols(module, id));
            calls.any(is_indirect)
                && used.any(|it| matches!(it, Symbol::Global(id) if own.contains(&id)))
        })
    }

    /// Lets each function work on local copies, if no other code of its file can run meanwhile.
    pub fn isolate(
        &self,
        modules: &mut [Module; 2],
        functions: [FunctionId; 2],
        state: Statics,
        is_alone: bool,
    ) -> Used {
        let mut ids = [0, 1].map(|side| self.used_by(modules, side, functions[side]));
        // A variable starts afresh on both sides, even if only one uses it.
        for side in [0, 1].into_iter().filter(|_| state == Statics::Reached) {
            let names = ids[1 - side].iter().map(|&id| &modules[1 - side].global(id).name);
            let namesakes = names.filter_map(|name| modules[side].find_global(name));
            let unused: Vec<_> = namesakes.filter(|id| !ids[side].contains(id)).collect();
            ids[side].extend(unused);
        }
        let mut used = Used::default();
        for side in [0, 1] {
            let is_matched = |&id: &GlobalId| {
                modules[1 - side].find_global(&modules[side].global(id).name).is_some()
            };
            let variables: Vec<(GlobalId, bool)> =
                ids[side].iter().map(|id| (*id, is_matched(id))).collect();
            for &(id, is_matched) in &variables {
                let name = c_name(&modules[side], id);
                used.unmatched
                    .extend((!is_matched && !used.unmatched.contains(&name)).then(|| name.clone()));
                used.names.extend((!used.names.contains(&name)).then_some(name));
            }
            // The engine doubts any value of a variable that only its module can change, which is for our caller to judge.
            for &(id, _) in &variables {
                modules[side].globals[id.index()].linkage = Linkage::External;
                used.globals.insert(modules[side].global(id).name.clone());
            }
            if is_alone && !variables.is_empty() {
                make_local(&mut modules[side], functions[side], &variables, state);
                used.are_isolated = true;
            } else if state == Statics::Reached {
                reset(&mut modules[side], functions[side], &ids[side]);
            }
        }
        used
    }
}

fn reaches_variable(Subject { module, function }: Subject) -> bool {
    let named = reach::symbols(module, function);
    statics(module)
        .into_iter()
        .any(|id| !module.global(id).constant && named.contains(&Symbol::Global(id)))
}

/// After [`Pairing::new`]: whether the function uses a variable that does not go with its namesake.
pub(super) fn reaches_renamed(Subject { module, function }: Subject) -> bool {
    reach::symbols(module, function)
        .into_iter()
        .any(|symbol| super::name_of(module, symbol).contains('#'))
}

/// The side and line of a function that runs before `main`, differs, and may set a variable that these use.
pub(super) fn changed_constructor(subjects: [Subject; 2]) -> Option<(usize, u32)> {
    (0..2).filter(|&side| reaches_variable(subjects[side])).find_map(|side| {
        let [own, other] = [side, 1 - side].map(|side| subjects[side].module);
        let constructors = |module: &Module| {
            let list = module
                .find_global("llvm.global_ctors")
                .and_then(|id| module.global(id).initializer.as_ref());
            let mut entries: Vec<&Operand> = list.into_iter().flat_map(Operand::parts).collect();
            entries.sort_by_key(|it| it.parts().first().and_then(Operand::as_u64));
            let symbols = entries.into_iter().flat_map(Operand::symbols);
            symbols
                .filter_map(|it| if let Symbol::Function(id) = it { Some(id) } else { None })
                .collect::<Vec<_>>()
        };
        let theirs = constructors(other);
        let is_same = |a, b| {
            reach::is_same_code([
                Subject { module: own, function: a },
                Subject { module: other, function: b },
            ])
        };
        let (_, changed) = constructors(own)
            .into_iter()
            .enumerate()
            .find(|&(at, id)| !theirs.get(at).is_some_and(|&twin| is_same(id, twin)))?;
        Some((side, crate::first_line(own, own.function(changed))))
    })
}

fn c_name(module: &Module, id: GlobalId) -> String {
    let name = &module.global(id).name;
    types::global(module, name).and_then(|it| it.name()).map_or(name.to_string(), Into::into)
}

fn statics(module: &Module) -> Vec<GlobalId> {
    let is_static = |&id: &GlobalId| module.global(id).linkage == Linkage::Internal;
    (0..module.globals.len()).map(GlobalId::new).filter(is_static).collect()
}

/// Two correspond if they start out the same, and have the same name, or else the same users, or else the same place among the rest.
fn match_names([source, target]: &mut [Module; 2]) {
    let (mut sources, mut targets, mut pairs) = (statics(source), statics(target), Vec::new());
    let users = LazyCell::new(|| [&*source, &*target].map(exported_users));
    let has_same_users = |a: GlobalId, b: GlobalId| users[0][a.index()] == users[1][b.index()];
    let tests: [&dyn Fn(GlobalId, GlobalId) -> bool; 5] = [
        &|a, b| source.global(a).name == target.global(b).name,
        &|a, b| c_name(source, a) == c_name(target, b) && has_same_users(a, b),
        &|a, b| c_name(source, a) == c_name(target, b),
        &has_same_users,
        &|_, _| true,
    ];
    for test in tests {
        sources.retain(|&own| {
            let is_partner = |&other: &GlobalId| {
                let (a, b) = (source.global(own), target.global(other));
                (&a.ty, a.constant, &a.thread_local) == (&b.ty, b.constant, &b.thread_local)
                    && same_initialiser(source, a, target, b)
                    && test(own, other)
            };
            let partner = targets.iter().position(is_partner).map(|at| targets.remove(at));
            pairs.extend(partner.map(|other| (own, other)));
            partner.is_none()
        });
    }
    drop(users);
    // No name of C's has a `#`.
    for (module, lone, mark) in [(&mut *source, sources, "1"), (&mut *target, targets, "2")] {
        for id in lone {
            module.rename(Symbol::Global(id), format!("{}#{mark}", module.global(id).name).into());
        }
    }
    for (own, other) in pairs {
        if source.global(own).name != target.global(other).name {
            let name: Arc<str> = format!("{}#", source.global(own).name).into();
            source.rename(Symbol::Global(own), name.clone());
            target.rename(Symbol::Global(other), name);
        }
    }
}

/// For each global, the names of the exported functions that reach it.
fn exported_users(module: &Module) -> Vec<BTreeSet<Arc<str>>> {
    let mut users = vec![BTreeSet::new(); module.globals.len()];
    for (id, function) in module.definitions().filter(|it| !it.1.linkage.is_local()) {
        for symbol in reach::symbols(module, id) {
            if let Symbol::Global(global) = symbol {
                users[global.index()].insert(function.name.clone());
            }
        }
    }
    users
}

/// For each global, the most that any function does with it, or with a pointer that is computed from it.
fn uses(module: &Module) -> Vec<Use> {
    let mut uses = vec![Use::Read; module.globals.len()];
    let globals = |operand: &Operand| -> Vec<GlobalId> {
        let ids = operand.symbols().into_iter();
        ids.filter_map(|it| if let Symbol::Global(id) = it { Some(id) } else { None }).collect()
    };
    let initialisers = module.globals.iter().flat_map(|global| &global.initializer);
    for id in initialisers.chain(module.aliases.iter().map(|it| &it.target)).flat_map(globals) {
        uses[id.index()] = Use::Escapes;
    }
    let (mut pending, mut seen, mut all_users) =
        (Vec::new(), FxHashSet::default(), FxHashMap::default());
    for (within, function) in module.definitions() {
        all_users.insert(within, users(function));
        for user in placed(function) {
            for (at, operand) in function.instruction(user).operands.iter().enumerate() {
                let is_static = |id: &GlobalId| module.global(*id).linkage == Linkage::Internal;
                pending.extend(
                    globals(operand).into_iter().filter(is_static).map(|id| (id, within, user, at)),
                );
            }
        }
    }
    while let Some(place @ (id, within, user, position)) = pending.pop() {
        let instruction = module.function(within).instruction(user);
        let callee = instruction.called_function().map(|id| (id, module.function(id)));
        let onward =
            all_users[&within][user.index()].iter().map(|&(next, at)| (id, within, next, at));
        let found = match (&instruction.opcode, callee) {
            _ if !seen.insert(place) => continue,
            _ if instruction.operands[position].ty != Type::PTR => Use::Escapes,
            (Opcode::Load(access) | Opcode::Store(access), _) if access.volatile => Use::Escapes,
            (Opcode::Load(_) | Opcode::ICmp(_), _) => Use::Read,
            (Opcode::Store(_), _) if position == 1 => Use::Written,
            (Opcode::GetElementPtr { .. } | Opcode::Phi { .. } | Opcode::Select, _) => {
                pending.extend(onward);
                continue;
            }
            (_, Some((inner, callee)))
                if position < callee.parameters.len()
                    && !callee.is_declaration()
                    && !callee.is_interposable() =>
            {
                for next in placed(callee) {
                    let operands = callee.instruction(next).operands.iter().enumerate();
                    let passed =
                        operands.filter(|it| it.1.value == Value::Argument(position as u32));
                    pending.extend(passed.map(|(at, _)| (id, inner, next, at)));
                }
                continue;
            }
            (_, Some((_, callee))) if callee.is_declaration() => {
                pending.extend(onward.filter(|_| instruction.ty == Type::PTR));
                match may_write(contract_name(module, instruction, &callee.name), position) {
                    Some(false) => Use::Read,
                    Some(true) => Use::Written,
                    None => Use::Escapes,
                }
            }
            _ => Use::Escapes,
        };
        uses[id.index()] = found.max(uses[id.index()]);
    }
    uses
}

/// Each variable comes with whether the other file has it, in which case its final value is compared.
fn make_local(module: &mut Module, id: FunctionId, variables: &[(GlobalId, bool)], state: Statics) {
    let mut editor = Editor::new(module, id);
    let mut locals: Vec<(GlobalId, Operand)> = Vec::new();
    editor.rewrite(|editor, id| {
        for &(global, _) in &variables[locals.len()..] {
            let own = editor.module.global(global).clone();
            let align = editor.module.data_layout.global_align(&own);
            let local = editor.alloca(&c_name(editor.module, global), own.ty.clone(), align);
            if let Some(variable) = types::global(editor.module, &own.name).map(|it| it.id) {
                add_tag(editor.last(), VARIABLE, variable);
            }
            let from = match state {
                Statics::Arbitrary => global,
                Statics::Reached => initial_value(editor.module, global),
            };
            copy(editor, &own.ty, local.clone(), address(from));
            locals.push((global, local));
        }
        if editor.get(id).opcode == Opcode::Ret {
            for ((global, local), _) in locals.iter().zip(variables).filter(|it| it.1.1) {
                copy(
                    editor,
                    &editor.module.global(*global).ty.clone(),
                    address(*global),
                    local.clone(),
                );
            }
        }
        let is_phi = matches!(editor.get(id).opcode, Opcode::Phi { .. });
        for position in 0..editor.get(id).operands.len() {
            let operand = editor.get(id).operands[position].clone();
            let written = editor.function.block(editor.block).instructions.len();
            editor.get_mut(id).operands[position] = localised(editor, operand, &locals);
            if is_phi {
                // The address is computed once, where every predecessor has it.
                let steps =
                    editor.function.blocks[editor.block.index()].instructions.split_off(written);
                let entry = &mut editor.function.blocks[0].instructions;
                entry.splice(entry.len() - 1..entry.len() - 1, steps);
            }
        }
        editor.keep(id);
    });
    editor.finish();
    promote(module, id);
}

/// Starts the function by giving each variable its initial value.
fn reset(module: &mut Module, id: FunctionId, variables: &[GlobalId]) {
    let (mut editor, mut left) = (Editor::new(module, id), variables);
    editor.rewrite(|editor, id| {
        for &global in std::mem::take(&mut left) {
            let from = address(initial_value(editor.module, global));
            copy(editor, &editor.module.global(global).ty.clone(), address(global), from);
        }
        editor.keep(id);
    });
    editor.finish();
}

/// A new constant that holds what the variable starts with.
fn initial_value(module: &mut Module, variable: GlobalId) -> GlobalId {
    let own = module.global(variable).clone();
    module.add_global(Global {
        name: format!("{}#initial", own.name).into(),
        constant: true,
        ..own
    })
}

fn address(global: GlobalId) -> Operand {
    Operand::constant(Type::PTR, Constant::Global(global))
}

fn copy(editor: &mut Editor, ty: &Type, to: Operand, from: Operand) {
    if ty.is_aggregate() {
        editor.copy_bytes(to, from, editor.module.data_layout.alloc_size(ty).unwrap_or(0));
    } else {
        let held = editor.load(ty.clone(), from);
        editor.store(held, to);
    }
}

/// The operand, with the locals in place of their globals.
fn localised(editor: &mut Editor, operand: Operand, locals: &[(GlobalId, Operand)]) -> Operand {
    let local = |id: GlobalId| locals.iter().find(|it| it.0 == id).map(|it| it.1.clone());
    let mentions = operand
        .symbols()
        .into_iter()
        .any(|it| matches!(it, Symbol::Global(id) if local(id).is_some()));
    match operand.as_constant().filter(|_| mentions) {
        Some(&Constant::Global(id)) => local(id).unwrap_or(operand),
        Some(Constant::Expression(step)) => {
            let operands =
                step.operands.iter().map(|it| localised(editor, it.clone(), locals)).collect();
            editor.emit(step.opcode.clone(), step.ty.clone(), operands)
        }
        _ => operand,
    }
}

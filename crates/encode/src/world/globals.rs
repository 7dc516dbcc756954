//! The globals and functions that the two sides refer to, and which of them are the same block.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use lockstep_ir::{Constant, Function, Global, Module, Operand, same_initialiser};
use lockstep_model::Side;

use crate::blocks::{Blocks, Declared, WILDCARD};
use crate::bytes::Byte;
use crate::settings::{Program, Result, Stop};

pub struct Globals<'a> {
    numbers: BTreeMap<(Side, &'a str), u64>,
    /// By block number, less one.
    entries: Vec<Entry<'a>>,
    hidden: Vec<u64>,
}

struct Entry<'a> {
    name: &'a str,
    side: Side,
    global: Option<&'a Global>,
    /// One of the constants that it stands for has an address that counts.
    is_significant: bool,
    /// If it stands for several of the source's, the alignment that the target's must keep.
    merged_align: u64,
    /// The bytes of a constant, once the side that declares it has encoded them.
    contents: OnceCell<Vec<Byte>>,
}

impl<'a> Globals<'a> {
    pub fn new(
        blocks: &Blocks,
        programs: [Program<'a>; 2],
        bodies: &[Vec<&'a Function>; 2],
    ) -> Result<Self> {
        let mut globals =
            Globals { numbers: BTreeMap::new(), entries: Vec::new(), hidden: Vec::new() };
        let [source, target] = programs;
        let in_target = referenced(target.module, &bodies[1]);
        for (side, program, bodies) in
            [(Side::Source, source, &bodies[0]), (Side::Target, target, &bodies[1])]
        {
            for name in referenced(program.module, bodies) {
                let global = program.module.find_global(name).map(|id| program.module.global(id));
                let declared = declare(program.module, name, global, blocks);
                let is_recursion = side == Side::Target && *name == *target.function().name;
                let shared_name = if is_recursion { &*source.function().name } else { name };
                let partner = globals.partner(shared_name, global, programs, side, &in_target)?;
                let number = partner.unwrap_or_else(|| {
                    globals.entries.push(Entry {
                        name: shared_name,
                        side,
                        global,
                        is_significant: false,
                        merged_align: 1,
                        contents: OnceCell::new(),
                    });
                    globals.entries.len() as u64
                });
                if number >= WILDCARD / 2 {
                    return Err(Stop::TooLarge {
                        side,
                        line: program.function().line,
                        what: "the number of globals".into(),
                    });
                }
                globals.numbers.insert((side, name), number);
                let entry = &mut globals.entries[number as usize - 1];
                entry.is_significant |= global.is_some_and(|it| !it.is_mergeable());
                if side == Side::Source && partner.is_some() {
                    let first = blocks.declared.borrow()[&number].align;
                    entry.merged_align = declared.align.max(first);
                } else if declared.align < entry.merged_align {
                    return Err(Stop::GlobalMismatch(name.to_owned()));
                }
                // A definition's alignment may be raised, and then holds for the one block that both sides use.
                let is_declared_function = || {
                    program
                        .module
                        .find_function(name)
                        .is_some_and(|id| program.module.function(id).is_declaration())
                };
                let mut all = blocks.declared.borrow_mut();
                let known = all.entry(number).or_insert(declared);
                if side == Side::Target
                    && declared.align > known.align
                    && global.map_or_else(is_declared_function, |it| !it.is_strong_definition())
                {
                    return Err(Stop::GlobalMismatch(name.to_owned()));
                }
                if global.is_some_and(Global::is_strong_definition) {
                    known.align = known.align.max(declared.align);
                }
            }
        }
        let is_private = |entry: &Entry| {
            entry.side == Side::Source
                && entry.global.is_some_and(|it| it.linkage.is_local() && !it.constant)
        };
        if globals.entries.iter().any(is_private) {
            let exposures = programs.map(|it| lockstep_ir::Exposure::new(it.module));
            let is_hidden = |name| {
                programs.iter().zip(&exposures).all(|(it, exposure)| {
                    it.module.find_global(name).is_none_or(|id| exposure.is_hidden(it.module, id))
                })
            };
            globals.hidden = globals
                .entries
                .iter()
                .zip(1..)
                .filter(|(it, _)| is_private(it) && is_hidden(it.name))
                .map(|it| it.1)
                .collect();
        }
        Ok(globals)
    }

    /// The block that already stands for this global.
    fn partner(
        &self,
        name: &str,
        global: Option<&Global>,
        [source, target]: [Program; 2],
        side: Side,
        in_target: &[&str],
    ) -> Result<Option<u64>> {
        let module = |side| if side == Side::Source { source.module } else { target.module };
        let in_source = source.module.find_global(name).map(|id| source.module.global(id));
        if let (Side::Target, Some(global), Some(original)) = (side, global, in_source) {
            let size = |module: &Module, global: &Global| module.data_layout.alloc_size(&global.ty);
            let differs = size(source.module, original) != size(target.module, global)
                || !same_initialiser(source.module, original, target.module, global);
            let placed = |it: &Global| {
                (
                    it.constant,
                    it.thread_local.is_some(),
                    it.address_space,
                    it.externally_initialized,
                    it.linkage == lockstep_ir::Linkage::ExternWeak,
                )
            };
            if placed(global) != placed(original)
                || (differs && (!global.constant || global.initializer.is_none()))
            {
                return Err(Stop::GlobalMismatch(name.to_owned()));
            }
        }
        let is_partner = |entry: &Entry, number: u64| match (entry.global, global) {
            (Some(known), Some(global)) if known.constant && global.constant => {
                // The source may find two such constants merged, and so it does if the target has kept only one.
                let is_lost = |name: &str| !in_target.contains(&name);

                let align = |side, it: &Global| module(side).data_layout.global_align(it);
                let yields = |(from, lost): (Side, &Global), (to, kept): (Side, &Global)| {
                    lost.is_mergeable()
                        && kept.is_fixed()
                        && kept.thread_local.is_none()
                        && align(from, lost) <= align(to, kept)
                };
                let (old, new) = ((entry.side, known), (side, global));
                let may_merge = match side {
                    Side::Source => {
                        let is_dropped = |name, it: &Global| {
                            is_lost(name)
                                && (it.is_mergeable()
                                    || (it.linkage.is_local()
                                        && target.module.symbol(name).is_none()))
                        };
                        (is_dropped(name, global) || is_dropped(entry.name, known))
                            && (yields(new, old) || (!entry.is_significant && yields(old, new)))
                    }
                    // Two constants of the target are two objects.
                    Side::Target => {
                        entry.side == Side::Source
                            && is_lost(entry.name)
                            && !entry.is_significant
                            && yields(old, new)
                            && !self.is_in_target(number)
                    }
                };
                let has_name = entry.name == name
                    || (side == Side::Target
                        && self.numbers.get(&(Side::Source, name)) == Some(&number));
                (has_name || may_merge)
                    && known.ty == global.ty
                    && same_initialiser(module(entry.side), known, module(side), global)
            }
            (known, _) => entry.name == name && known.is_some() == global.is_some(),
        };
        let candidates =
            || self.entries.iter().zip(1..).filter(|&(entry, number)| is_partner(entry, number));
        Ok(candidates()
            .find(|&(entry, number)| {
                entry.name == name || self.numbers.get(&(Side::Source, name)) == Some(&number)
            })
            .or_else(|| candidates().next())
            .map(|(_, number)| number))
    }

    pub fn number(&self, side: Side, name: &str) -> Option<u64> {
        self.numbers.get(&(side, name)).copied()
    }

    /// The names that one side refers to, each with its block number.
    pub fn named_by(&self, side: Side) -> impl Iterator<Item = (&'a str, u64)> {
        self.numbers.iter().filter(move |it| it.0.0 == side).map(|(key, &number)| (key.1, number))
    }

    /// Whether the target has this constant of the source's only under another name.
    pub(crate) fn is_merged(&self, name: &str) -> bool {
        self.number(Side::Target, name).is_none()
            && self.number(Side::Source, name).is_some_and(|it| self.is_in_target(it))
    }

    /// Whether only the target has this block.
    pub fn is_new(&self, number: u64) -> bool {
        self.entry(number).is_some_and(|entry| entry.side == Side::Target)
    }

    pub(crate) fn set_contents(&self, number: u64, bytes: Vec<Byte>) {
        self.entries[number as usize - 1].contents.get_or_init(|| bytes);
    }

    fn is_in_target(&self, number: u64) -> bool {
        self.numbers.iter().any(|(key, &known)| key.0 == Side::Target && known == number)
    }

    /// The block numbers of the variables that no pointer from outside can point into.
    pub fn hidden(&self) -> &[u64] {
        &self.hidden
    }

    /// The block numbers of the globals that are not functions.
    pub fn variables(&self) -> impl Iterator<Item = u64> {
        self.entries
            .iter()
            .zip(1..)
            .filter(|(entry, _)| entry.global.is_some())
            .map(|(_, number)| number)
    }

    pub fn is_function(&self, number: u64) -> bool {
        self.entry(number).is_some_and(|entry| entry.global.is_none())
    }

    pub fn name_of(&self, number: u64) -> Option<&'a str> {
        self.entry(number).map(|entry| entry.name)
    }

    fn entry(&self, number: u64) -> Option<&Entry<'a>> {
        self.entries.get(usize::try_from(number.checked_sub(1)?).ok()?)
    }

    /// The bytes of the constant with this block number, if they are known.
    pub fn contents(&self, number: u64) -> Option<&[Byte]> {
        self.entry(number)?.contents.get().map(Vec::as_slice)
    }
}

fn declare(module: &Module, name: &str, global: Option<&Global>, blocks: &Blocks) -> Declared {
    let Some(global) = global else {
        let function = module.find_function(name).map(|id| module.function(id));
        let align = function.map_or(1, |it| module.data_layout.function_align(it));
        return Declared {
            size: 1,
            may_be_larger: false,
            may_be_null: function.is_some_and(|it| it.address_space != 0),
            align,
            read_only: true,
        };
    };
    let size = module.data_layout.alloc_size(&global.ty).unwrap_or(0).min(blocks.size_limit() - 1);

    Declared {
        size,
        may_be_larger: size == 0 && global.initializer.is_none(),
        may_be_null: global.address_space != 0,
        align: module.data_layout.global_align(global).max(1),
        read_only: global.constant,
    }
}

/// The names that the functions use, and those in the initialisers of the constants among them.
fn referenced<'a>(module: &'a Module, bodies: &[&'a Function]) -> Vec<&'a str> {
    let instructions = bodies.iter().flat_map(|function| &function.instructions);
    let mut pending: Vec<&Operand> =
        instructions.clone().flat_map(|instruction| instruction.operands()).collect();
    pending.reverse();
    let (mut names, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
    while let Some(operand) = pending.pop() {
        let Some(constant) = operand.as_constant() else { continue };
        pending.extend(constant.parts());
        let Some(name) = symbol_name(module, constant)
            .filter(|name| !name.starts_with("llvm.") && seen.insert(*name))
        else {
            continue;
        };
        names.push(name);
        if let Constant::Global(id) = constant {
            pending.extend(
                module.global(*id).initializer.iter().filter(|_| module.global(*id).constant),
            );
        }
    }
    let callees = instructions.flat_map(|instruction| &instruction.metadata.callees);
    names.extend(callees.map(|&id| &*module.function(id).name).filter(|name| seen.insert(*name)));
    names
}

fn symbol_name<'a>(module: &'a Module, constant: &Constant) -> Option<&'a str> {
    match constant {
        Constant::Global(id) => Some(&module.global(*id).name),
        Constant::Function(id) => Some(&module.function(*id).name),
        _ => None,
    }
}

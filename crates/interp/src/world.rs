//! The non-local blocks of a witness, checked and completed. Both sides start from them.

use std::collections::BTreeMap;

use lockstep_ir::{DataLayout, Global, Linkage, Symbol, Type, UnnamedAddr};
use lockstep_model::compact::{Arrange, Gather};

use crate::block::{Block, BlockKind};
use crate::program::{Pair, Program};
use crate::value::{BlockId, address_mask};
use crate::witness::{Argument, BlockName, ChoiceKind, Side, Witness};

pub(crate) struct World {
    /// By block id.
    pub names: Vec<BlockName>,
    pub ids: BTreeMap<BlockName, BlockId>,
    addresses: Vec<u64>,
    /// Where blocks without a given address go.
    pub free: FreeSpace,
}

/// A stretch of addresses that no block holds.
#[derive(Clone, Copy)]
pub(crate) struct FreeSpace {
    next: u64,
    end: u64,
}

impl FreeSpace {
    /// Leaves a gap after each block, so that no end of one is the start of the next.
    pub fn take(&mut self, size: u64, align: u64) -> Option<u64> {
        let address = self.next.checked_next_multiple_of(align.max(16))?;
        self.next = address.checked_add(size)?.checked_add(1).filter(|next| *next <= self.end)?;
        Some(address)
    }
}

/// What one side's module says about a global or function.
#[derive(Clone, Copy)]
struct Declared {
    size: Option<u64>,
    align: u64,
    may_be_null: bool,
    address_space: u32,
}

impl World {
    /// The error says what makes the witness impossible.
    pub fn new(pair: &Pair, witness: &Witness) -> Result<World, String> {
        check_arguments(pair, witness)?;
        let mut names = vec![BlockName::Null];
        names.extend(
            witness
                .blocks
                .keys()
                .filter(|name| matches!(name, BlockName::Global(_) | BlockName::Outside(_)))
                .cloned(),
        );
        for side in [Side::Source, Side::Target] {
            names.extend(pair.side(side).symbols.iter().map(|symbol| name_of(pair, side, *symbol)));
        }
        names.arrange_by(Ord::cmp);
        names.dedup();

        let layout = &pair.source.module.data_layout;
        let last_address = |space| address_mask(layout.pointer_bits(space));
        let mut extents = Vec::new();
        let mut unplaced = Vec::new();
        let mut addresses = vec![0; names.len()];
        for (index, name) in names.iter().enumerate().skip(1) {
            let declared: Vec<Declared> = [Side::Source, Side::Target]
                .into_iter()
                .filter_map(|side| declared(pair, side, name))
                .collect();
            let given = witness.blocks.get(name);
            let size = declared
                .iter()
                .filter_map(|each| each.size)
                .max()
                .or(given.map(|block| block.size))
                .unwrap_or(1);
            let align = declared.iter().map(|each| each.align).max().unwrap_or(1);
            let Some(address) = given
                .map(|block| block.address)
                .filter(|address| *address != 0 || declared.iter().all(|each| each.may_be_null))
            else {
                unplaced.push((
                    index,
                    size,
                    align,
                    declared.first().map_or(0, |each| each.address_space),
                ));
                continue;
            };
            if address == 0 && !declared.is_empty() {
                continue;
            }
            let end = address.checked_add(size).filter(|_| address % align == 0 && size < 1 << 63);
            extents.push((
                address,
                end.ok_or_else(|| format!("{} is misaligned or too large", label(name)))?,
                index,
            ));
            addresses[index] = address;
        }
        extents.retain(|(start, end, _)| start < end);
        extents.arrange_by(Ord::cmp);
        if let Some(two) = extents.windows(2).find(|two| two[0].1 > two[1].0) {
            return Err(format!(
                "{} overlaps {}",
                label(&names[two[0].2]),
                label(&names[two[1].2])
            ));
        }

        let chosen = [&witness.source, &witness.target].into_iter().flat_map(|side| &side.choices);
        let chosen = chosen
            .filter(|(key, _)| key.kind == ChoiceKind::Address)
            .filter_map(|(_, address)| u64::try_from(address).ok());
        let taken = extents
            .iter()
            .map(|(start, end, _)| (*start, *end))
            .chain(chosen.map(|address| (address, address.saturating_add(1 << 12))));
        let spaces = unplaced.iter().map(|each| each.3).chain([0, layout.alloca_address_space]);
        let mut free =
            widest_gap(taken.collect(), spaces.map(last_address).min().unwrap_or(u64::MAX));
        for (index, size, align, _) in unplaced {
            addresses[index] = free
                .take(size, align)
                .ok_or_else(|| format!("there is no room for {}", label(&names[index])))?;
        }
        let ids = names
            .iter()
            .enumerate()
            .map(|(index, name)| (name.clone(), BlockId(index as u32)))
            .gather();
        Ok(World { names, ids, addresses, free })
    }

    /// The blocks as one side sees them, without their contents.
    pub fn blocks(&self, pair: &Pair, side: Side, witness: &Witness) -> Vec<Block> {
        let describe = |(name, address): (&BlockName, &u64)| {
            let mut block = Block::new(label(name).into(), BlockKind::Outside, *address, 0);
            if let Some(given) = witness.blocks.get(name).filter(|_| *name != BlockName::Null) {
                (block.size, block.read_only, block.heap, block.alive) =
                    (given.size, given.read_only, given.heap, !given.dead);
            }
            let other = if side == Side::Source { Side::Target } else { Side::Source };
            let seen_from = if symbol(pair, side, name).is_some() { side } else { other };
            if let Some(found) = symbol(pair, seen_from, name) {
                describe_symbol(pair.side(seen_from), found, &mut block);
                // Merging two constants may keep either name.
                if matches!(found, Symbol::Global(_))
                    && block.is_constant()
                    && symbol(pair, Side::Target, name).is_none()
                {
                    block.kind = BlockKind::Constant { mergeable: true };
                }
            }
            block
        };
        self.names.iter().zip(&self.addresses).map(describe).collect()
    }
}

fn describe_symbol(program: &Program, symbol: Symbol, block: &mut Block) {
    (block.kind, block.heap, block.alive, block.read_only) =
        (BlockKind::Constant { mergeable: false }, false, true, true);
    if let Symbol::Global(id) = symbol {
        let global = program.module.global(id);
        let mergeable = global.unnamed_addr == Some(UnnamedAddr::Global)
            || (global.unnamed_addr.is_some() && global.linkage.is_local());
        block.kind =
            if global.constant { BlockKind::Constant { mergeable } } else { BlockKind::Global };
        block.read_only = global.constant;
        block.align = program.module.data_layout.global_align(global);
        block.size = known_size(&program.module.data_layout, global).unwrap_or(block.size);
    }
    if block.address == 0 {
        block.size = 0;
    }
}

/// A declaration such as `[0 x i8]` says nothing of the size, which is then an input.
fn known_size(layout: &DataLayout, global: &Global) -> Option<u64> {
    layout.alloc_size(&global.ty).filter(|size| *size > 0 || global.initializer.is_some())
}

fn check_arguments(pair: &Pair, witness: &Witness) -> Result<(), String> {
    let types: &[Type] = &pair.source.function.ty.parameters;
    if pair.source.function.ty != pair.target.function.ty {
        return Err("the signatures differ".to_owned());
    }
    let fits = |(argument, ty): (&Argument, &Type)| !matches!(argument, Argument::Lanes(lanes) if lanes.len() as u64 != ty.lane_count());
    if witness.arguments.len() == types.len() && witness.arguments.iter().zip(types).all(fits) {
        Ok(())
    } else {
        Err("the arguments do not fit the signature".to_owned())
    }
}

/// A tidy part of the widest stretch of addresses up to `last` that lies outside `taken`.
fn widest_gap(mut taken: Vec<(u64, u64)>, last: u64) -> FreeSpace {
    taken.arrange_by(Ord::cmp);
    let (mut widest, mut start) = (FreeSpace { next: 1, end: 1 }, 1);
    for (from, to) in taken.into_iter().chain([(last, last)]) {
        if from.min(last).saturating_sub(start) > widest.end - widest.next {
            widest = FreeSpace { next: start, end: from.min(last) };
        }
        start = start.max(to.saturating_add(1));
    }
    if widest.end - widest.next > 1 << 24 {
        widest.next = widest.next.next_multiple_of(1 << 16);
    }
    widest
}

/// The target's own function goes by the source's name, so that recursive calls match.
pub(crate) fn name_of(pair: &Pair, side: Side, symbol: Symbol) -> BlockName {
    let program = pair.side(side);
    BlockName::Global(match symbol {
        Symbol::Function(id) if id == program.id => pair.source.function.name.to_string(),
        Symbol::Function(id) => program.module.function(id).name.to_string(),
        Symbol::Global(id) => program.module.global(id).name.to_string(),
        Symbol::Alias(id) => program.module.alias(id).name.to_string(),
    })
}

pub(crate) fn symbol(pair: &Pair, side: Side, name: &BlockName) -> Option<Symbol> {
    let BlockName::Global(name) = name else { return None };
    let program = pair.side(side);
    if **name == *pair.source.function.name {
        Some(Symbol::Function(program.id))
    } else {
        program.module.symbol(name)
    }
}

fn declared(pair: &Pair, side: Side, name: &BlockName) -> Option<Declared> {
    let module = pair.side(side).module;
    let (size, align, linkage, address_space) = match symbol(pair, side, name)? {
        Symbol::Global(id) => {
            let (global, layout) = (module.global(id), &module.data_layout);
            (
                known_size(layout, global),
                layout.global_align(global),
                global.linkage,
                global.address_space,
            )
        }
        Symbol::Function(id) => {
            let function = module.function(id);
            (
                None,
                module.data_layout.function_align(function),
                function.linkage,
                function.address_space,
            )
        }
        Symbol::Alias(_) => return None,
    };
    Some(Declared { size, align, may_be_null: linkage == Linkage::ExternWeak, address_space })
}

/// How a block is named to the user.
pub fn label(name: &BlockName) -> String {
    match name {
        BlockName::Null => "null".to_owned(),
        BlockName::Global(name) => format!("@{name}"),
        BlockName::Outside(number) => format!("block{number}"),
        BlockName::Local { .. } => "a local".to_owned(),
    }
}

//! The start and end of local blocks: the stack, lifetime markers and the heap.

use lockstep_ir::LibraryFunction;
use lockstep_model::Caveat;

use crate::block::{Block, BlockKind, Place};
use crate::byte::Byte;
use crate::memory::Memory;
use crate::num::Num;
use crate::op::{Flow, Op};
use crate::show;
use crate::value::{BlockId, Lane, Pointer, Taint, Value, address_mask};
use crate::witness::{ChoiceKind, LocalName, Site, Step};

const HEAP_ALIGN: u64 = 16;

impl<'p> Memory<'p> {
    pub fn start_of(&self, id: BlockId) -> Lane {
        Lane::pointer(Pointer::new(self.blocks[id.index()].address, Some(id)))
    }

    pub fn new_local(
        &mut self,
        op: Op<'p>,
        name: LocalName,
        size: u64,
        align: u64,
    ) -> Flow<BlockId> {
        self.journal.burn(16)?;
        let step = match name {
            LocalName::Site(site) => Step { site, position: 0 },
            LocalName::ByVal(position) => Step { site: Site::ENTRY, position },
        };
        let listed =
            self.journal.choices.listed(step, ChoiceKind::Address, 0).map(Num::saturating_u64);
        let mut address = listed.filter(|address| {
            address.is_multiple_of(align) && self.is_vacant(*address, size, op.starts_dead())
        });
        self.placed_by_witness |= address.is_some();
        while address.is_none() {
            let Some(next) = self.free.take(size, align).filter(|_| self.is_allocatable(size))
            else {
                return op.unsupported(format!("an allocation of {}", show::bytes(size)));
            };
            address = Some(next)
                .filter(|next| !self.placed_by_witness || self.is_vacant(*next, size, false));
            self.journal.burn(1)?;
        }
        let label = if op.site.run == 0 {
            op.name.into()
        } else {
            format!("{}#{}", op.name, op.site.run + 1).into()
        };
        let id = BlockId(self.blocks.len() as u32);
        self.blocks.push(Block {
            align,
            name: Some(name),
            ..Block::new(label, BlockKind::Local, address.unwrap_or_default(), size)
        });
        self.locals.insert(name, id);
        Ok(id)
    }

    fn is_allocatable(&self, size: u64) -> bool {
        size <= address_mask(self.setting.layout.index_bits(0)) >> 1
    }

    /// A stack slot may share its place with another, as long as the two are never alive together.
    fn is_vacant(&self, address: u64, size: u64, starts_dead: bool) -> bool {
        let end = address.checked_add(size).filter(|end| {
            address != 0 && *end <= address_mask(self.setting.layout.pointer_bits(0))
        });
        end.is_some_and(|end| {
            !self.blocks.iter().any(|block| {
                block.alive
                    && !(starts_dead && block.is_on_stack())
                    && block.address < end
                    && address < block.address.saturating_add(block.size)
            })
        })
    }

    pub fn set_lifetime(&mut self, op: Op<'p>, pointer: &Lane, alive: bool) -> Flow<()> {
        let Some(id) = pointer.as_pointer().and_then(|pointer| self.resolve(pointer)) else {
            return Ok(());
        };
        let block = &mut self.blocks[id.index()];
        if block.is_on_stack() {
            block.expire();
            let (address, size) = (block.address, block.size);
            if alive && self.placed_by_witness && !self.is_vacant(address, size, false) {
                return op.unsupported("a local that lies where another is still alive");
            }
            if alive {
                self.blocks[id.index()].alive = true;
                self.blocks[id.index()].reset(Byte::UNINITIALISED);
            }
            self.contracts.forget_block(id);
        } else if !block.read_only {
            // Until LLVM 22 a marker could name any memory.
            block.reset(Byte::POISON);
        }
        Ok(())
    }

    /// `malloc` and its kin.
    pub fn allocate(
        &mut self,
        op: Op<'p>,
        function: LibraryFunction,
        arguments: &[Value],
    ) -> Flow<Lane> {
        let number = |position: usize| arguments[position][0].number();
        let (size, align, may_fail) = match function {
            LibraryFunction::Calloc => (number(0) * number(1), Num::ONE, true),
            LibraryFunction::Realloc => (number(1), Num::ONE, true),
            LibraryFunction::AlignedAlloc => (number(1), number(0), true),
            LibraryFunction::New { aligned, nothrow, .. } => {
                (number(0), if aligned { number(1) } else { Num::ONE }, nothrow)
            }
            _ => (number(0), Num::ONE, true),
        };
        let (size, align) = (size.saturating_u64(), align.saturating_u64());
        let old = arguments[0][0].as_pointer().filter(|old| old.address != 0);
        let old_block = old.map(|old| self.heap_block(op, old)).transpose()?;
        if !align.is_power_of_two() || (old.is_some() && size == 0) {
            self.journal.doubt(op, Caveat::OpenAllocation);
        }
        let impossible = !self.is_allocatable(size) || !align.is_power_of_two();
        let result = op.call().map(|call| &call.attributes.result);
        let may_fail = may_fail && (impossible || result.is_none_or(|result| !result.nonnull));
        let taint = Taint::CHOICE.when(may_fail && !impossible);
        if may_fail
            && (impossible || self.journal.choose(op, ChoiceKind::AllocationFails, 0, 1).bit(0))
        {
            return Ok(self.setting.zero(op, op.ty).tainted(taint));
        }
        let id = self.new_heap_block(op, size, align.max(HEAP_ALIGN))?;
        self.blocks[id.index()].from_allocator = true;
        if function == LibraryFunction::Calloc {
            self.blocks[id.index()].reset(Byte::plain(0));
        }
        if let Some(old) = old_block {
            self.journal.steer(taint);
            let kept = 0..size.min(self.blocks[old.index()].size);
            self.copy(
                &Place { block: old, range: kept.clone(), basis: None },
                &Place { block: id, range: kept, basis: None },
            )?;
            self.blocks[old.index()].alive = false;
        }
        Ok(self.start_of(id).tainted(taint))
    }

    pub fn new_heap_block(&mut self, op: Op<'p>, size: u64, align: u64) -> Flow<BlockId> {
        // An unknown allocator aligns its blocks as `malloc` does, unless the witness says otherwise.
        let listed = self.journal.choices.listed(op.step(0), ChoiceKind::Address, 0);
        let is_odd =
            align < HEAP_ALIGN && listed.is_some_and(|it| !it.low_u64().is_multiple_of(HEAP_ALIGN));
        let id = self.new_local(
            op,
            LocalName::Site(op.site),
            size,
            if is_odd { align } else { align.max(HEAP_ALIGN) },
        )?;
        self.blocks[id.index()].realigned = is_odd;
        self.blocks[id.index()].heap = true;
        Ok(id)
    }

    pub fn free(&mut self, op: Op<'p>, pointer: Pointer) -> Flow<()> {
        if pointer.address != 0 {
            let id = self.heap_block(op, pointer)?;
            self.blocks[id.index()].alive = false;
        }
        Ok(())
    }

    /// The block that freeing `pointer` would release.
    fn heap_block(&self, op: Op<'p>, pointer: Pointer) -> Flow<BlockId> {
        let checked = self.locate(pointer, 0).and_then(|place| {
            let block = &self.blocks[place.block.index()];
            if !block.heap || place.range.start != 0 {
                Err("is not of the start of a heap block".to_owned())
            } else if op.call().is_some_and(|call| !call.attributes.function.memory.any().write) {
                Err("is ruled out by the call's memory attribute".to_owned())
            } else {
                self.contracts
                    .forbids_free(place.block, block, place.basis)
                    .map_or(Ok(place.block), Err)
            }
        });
        checked.or_else(|problem| {
            op.undefined(format!("the free of {} {problem}", show::pointer(&self.blocks, pointer)))
        })
    }
}

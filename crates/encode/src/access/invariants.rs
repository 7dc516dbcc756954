//! Memory that the source promises not to change: `!invariant.load`, `!invariant.group` and `llvm.invariant.start`.
//!
//! A source that breaks such a promise is undefined, which lets the target keep an earlier value. The target's own
//! promises are matched with the source's.

use lockstep_ir::{self as ir, Instruction, InstructionId};
use lockstep_model::{Caveat, Promise, Side};
use lockstep_term::Term;

use super::Accessor;
use crate::blocks;
use crate::bytes::Byte;
use crate::region::Region;
use crate::settings::Result;
use crate::value::Lane;

/// More promises than this are not followed, nor longer ones.
const MOST_PROMISES: usize = 32;
const MOST_BYTES: u64 = 64;

pub(super) struct Unchanging {
    taken: Term,
    region: Region,
    bytes: Vec<Byte>,
    /// For a group: the frame and the operand that its members have.
    group: Option<(Vec<InstructionId>, ir::Value)>,
}

impl Accessor<'_, '_> {
    pub fn start_invariant(&mut self, pointer: Lane, size: u64) -> Result<()> {
        if self.side == Side::Source && size <= MOST_BYTES {
            let place = self.view().resolve(&self.state.memory, pointer);
            let region = Region::new(place.block, place.offset, self.world.blocks.offset(size));
            let bytes = self.read_region(region, size as usize)?;
            let is_valid = self.is_dereferenceable(pointer, region.size);
            self.promise(region, bytes, None, is_valid);
        }
        Ok(())
    }

    /// The first bytes that `llvm.invariant.start` fixes.
    pub fn invariant_contents(&mut self, pointer: Lane, size: u64) -> Result<Vec<Term>> {
        let (place, size) =
            (self.view().resolve(&self.state.memory, pointer), size.min(MOST_BYTES));
        let region = Region::new(place.block, place.offset, self.world.blocks.offset(size));
        Ok(self.read_region(region, size as usize)?.iter().map(|it| it.bits(self.t)).collect())
    }

    /// Holds a load or store of these bytes to the earlier promises, and records its own.
    pub(super) fn keep_invariants(&mut self, region: Region, bytes: &[Byte], condition: Term) {
        let Some(instruction) = self.current() else { return };
        let is_load = matches!(instruction.opcode, ir::Opcode::Load(_));
        let metadata = &instruction.metadata;
        let is_invariant = is_load
            && (metadata.invariant_load || metadata.tbaa.as_ref().is_some_and(|it| it.immutable));
        if self.side == Side::Target {
            // It may change that memory for a while, where the source does not.
            let is_promised = self.t.and(condition, self.t.bool(is_invariant));
            return self.note_about(Caveat::KeptPromise, Promise::Invariant, is_promised);
        }
        let (t, group) = (self.t, self.group_of(instruction));
        let is_bound = |it: &&Unchanging| {
            it.bytes.len() == bytes.len()
                && if it.group.is_some() { it.group == group } else { is_load }
        };
        let broken = self.unchanging.iter().filter(is_bound).map(|it| {
            let same = blocks::same(t, it.region.block, region.block);
            let same = t.and(same, t.eq(it.region.offset, region.offset));
            t.and_all([it.taken, same, self.differ(&it.bytes, bytes)])
        });
        let broken = t.or_all(broken);
        self.undefined_for_a_value_if(t.and(condition, broken));
        if is_invariant {
            let first = |at| self.view().read(Default::default(), region.spot(t, at as u64));
            let changed = self.differ(&(0..bytes.len()).map(first).collect::<Vec<_>>(), bytes);
            // A callee may have made any other block, and then filled it.
            let given =
                self.world.arguments.iter().flat_map(|it| &it.lanes).filter_map(|it| it.origin);
            let is_old = t.or_all(given.map(|it| blocks::same(t, it.block, region.block)));
            self.undefined_for_a_value_if(t.and_all([condition, is_old, changed]));
            self.promise(
                region,
                bytes.to_vec(),
                None,
                t.and(condition, t.not(blocks::is_local(t, region.block))),
            );
        } else if group.is_some() && self.loop_depth + self.side_entries == 0 {
            self.promise(region, bytes.to_vec(), group, condition);
        }
    }

    fn group_of(&self, access: &Instruction) -> Option<(Vec<InstructionId>, ir::Value)> {
        let is_member = matches!(access.opcode, ir::Opcode::Load(_) | ir::Opcode::Store(_))
            && access.metadata.other.iter().any(|it| &**it == "invariant.group");
        let pointer = access.operands.last().filter(|_| is_member)?;
        Some((self.frame.calls.clone(), pointer.value.clone()))
    }

    fn promise(
        &mut self,
        region: Region,
        bytes: Vec<Byte>,
        group: Option<(Vec<InstructionId>, ir::Value)>,
        condition: Term,
    ) {
        // A stack block starts afresh with its lifetime.
        let lasts = self.t.not(self.has_markers(region.block));
        let taken = self.t.and_all([self.here(), condition, lasts]);
        if self.unchanging.len() < MOST_PROMISES && bytes.len() as u64 <= MOST_BYTES {
            self.unchanging.push(Unchanging { taken, region, bytes, group });
        }
    }

    /// Whether they surely differ. Where one is undef, that is left open.
    fn differ(&self, old: &[Byte], new: &[Byte]) -> Term {
        let t = self.t;
        let pairs = old.iter().zip(new).filter(|(a, b)| a.undefs.is_empty() && b.undefs.is_empty());
        t.or_all(pairs.map(|(a, b)| {
            let is_other = t.ne(a.bits(t), b.bits(t));
            let differs = t.ite(t.or(a.poison, b.poison), t.ne(a.poison, b.poison), is_other);
            t.and(differs, t.not(t.or(a.uninitialised, b.uninitialised)))
        }))
    }
}

//! Whether the target's lanes and bytes are ones that the source's allow.

use std::collections::BTreeMap;

use lockstep_ir::Type;
use lockstep_model::Caveat;

use crate::block::{Block, BlockKind};
use crate::byte::{Bits, Byte, ByteContent};
use crate::record::{CallRecord, View};
use crate::softfloat::Format;
use crate::value::{Birth, BlockId, Content, Lane, Pointer, Taint};

/// The target's local that stands for each of the source's.
pub(crate) type Pairs = BTreeMap<BlockId, BlockId>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Flaw {
    Poison(Birth),
    Undef,
    Value,
    Provenance,
    Liveness,
    Size,
    /// They differ in a way that may not matter.
    Doubted(Caveat),
}

impl Flaw {
    pub fn doubt(self) -> Option<Caveat> {
        if let Flaw::Doubted(caveat) = self { Some(caveat) } else { None }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Spot {
    /// In an argument, or in a look at the returned value.
    Value {
        lane: usize,
    },
    Memory {
        source: BlockId,
        target: BlockId,
        offset: u64,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Mismatch {
    pub flaw: Flaw,
    pub spot: Spot,
    pub source_taint: Taint,
    pub target_taint: Taint,
}

impl Mismatch {
    /// The mismatch with the least rank is reported: one that is certain, poison before the rest, and provenance last.
    fn rank(&self) -> (bool, bool, bool, bool) {
        let uncertain =
            self.source_taint.has(Taint::UNCERTAIN) || self.target_taint.has(Taint::APPROXIMATE);
        let is_poison = matches!(self.flaw, Flaw::Poison(_));
        (self.flaw.doubt().is_some(), uncertain, !is_poison, self.flaw == Flaw::Provenance)
    }
}

/// A flaw, with any taint that it adds to the source's.
type Verdict = Result<(), (Flaw, Taint)>;

fn require(holds: bool, flaw: Flaw, taint: Taint) -> Verdict {
    if holds { Ok(()) } else { Err((flaw, taint)) }
}

fn addresses(value: &[Lane]) -> Vec<Lane> {
    let address = |lane: &Lane| {
        lane.as_pointer()
            .map_or(lane.clone(), |pointer| Lane::bits(pointer.address).tainted(lane.taint))
    };
    value.iter().map(address).collect()
}

/// Compares two views. Locals are paired as pointers to them are met, which accepts every order of escape.
pub(crate) struct Matcher<'a> {
    source: &'a View,
    target: &'a View,
    pairs: Pairs,
    /// Blocks whose contents are to be compared. Those before `compared` have been.
    queue: Vec<(BlockId, BlockId)>,
    compared: usize,
    best: Option<Mismatch>,
    /// The target has poison where the source has an uninitialised byte.
    pub met_uninitialised: bool,
    /// The target has a pointer where the source has one that nobody may use.
    pub lends_pointer: bool,
}

impl<'a> Matcher<'a> {
    pub fn new(source: &'a View, target: &'a View, pairs: &Pairs) -> Self {
        let shared = source
            .readable
            .iter()
            .filter(|id| !source.blocks[id].is_local() && !source.blocks[id].is_constant());
        let queue =
            shared.map(|id| (*id, *id)).chain(pairs.iter().map(|(a, b)| (*a, *b))).collect();
        Matcher {
            source,
            target,
            pairs: pairs.clone(),
            queue,
            compared: 0,
            best: None,
            met_uninitialised: false,
            lends_pointer: false,
        }
    }

    pub fn partner(&self, id: BlockId) -> Option<BlockId> {
        self.pairs.get(&id).copied()
    }

    /// The pairs that outlast this view.
    pub fn escaped_pairs(mut self) -> Pairs {
        self.pairs
            .retain(|id, _| self.source.blocks.get(id).is_none_or(|block| !block.is_hidden()));
        self.pairs
    }

    pub fn call_inputs(&mut self, source: &CallRecord, target: &CallRecord) -> Option<Mismatch> {
        for (position, (mine, theirs)) in source.arguments.iter().zip(&target.arguments).enumerate()
        {
            let is_fixed = |view: &View, value: &[Lane]| {
                let block =
                    value.first().and_then(|lane| view.blocks.get(&lane.as_pointer()?.block?));
                !block.is_some_and(Block::floats)
            };
            if source.is_volatile_pointer(position)
                && is_fixed(self.source, &mine.1)
                && is_fixed(self.target, &theirs.1)
            {
                self.value(&mine.0, &addresses(&mine.1), &addresses(&theirs.1));
            } else {
                self.value(&mine.0, &mine.1, &theirs.1);
            }
        }
        self.memory();
        self.take()
    }

    pub fn take(&mut self) -> Option<Mismatch> {
        self.best.take()
    }

    fn note(&mut self, verdict: Verdict, spot: Spot, source_taint: Taint, target_taint: Taint) {
        let Err((flaw, more)) = verdict else { return };
        let mismatch = Mismatch { flaw, spot, source_taint: source_taint | more, target_taint };
        if self.best.is_none_or(|best| mismatch.rank() < best.rank()) {
            self.best = Some(mismatch);
        }
    }

    pub fn value(&mut self, ty: &Type, source: &[Lane], target: &[Lane]) {
        for (lane, (mine, theirs)) in source.iter().zip(target).enumerate() {
            let format = ty.float_kind().and_then(Format::new);
            self.lends_pointer |= mine.is_poison() && theirs.as_pointer().is_some();
            let verdict = match (&mine.content, &theirs.content) {
                (Content::Poison(_), _) => Ok(()),
                (_, Content::Poison(birth)) => Err((Flaw::Poison(*birth), Taint::NONE)),
                (Content::Pointer(a), Content::Pointer(b)) => self.pointer(*a, *b),
                _ => require(mine.number() == theirs.number(), Flaw::Value, Taint::NONE),
            };
            // No choice of NaN allows poison or a number.
            let is_number = format.is_some_and(|format| !format.is_nan(theirs.number().low_u128()));
            let taint = mine.taint.without(Taint::NAN.when(theirs.is_poison() || is_number));
            self.note(verdict, Spot::Value { lane }, taint, theirs.taint);
        }
    }

    fn pointer(&mut self, source: Pointer, target: Pointer) -> Verdict {
        let same_address = source.address == target.address;
        match (source.block, target.block) {
            (Some(BlockId::NULL), _) => require(same_address, Flaw::Value, Taint::NONE),
            _ if source.address == 0 => require(same_address, Flaw::Value, Taint::NONE),
            (mine, None) => require(same_address, Flaw::Value, self.placement(mine)),
            (None, Some(_)) if same_address => {
                Err((Flaw::Doubted(Caveat::GainedProvenance), Taint::NONE))
            }
            (None, Some(_)) => Err((Flaw::Value, Taint::NONE)),
            (Some(a), Some(b)) => {
                let offset = |view: &View, id, pointer: Pointer| {
                    pointer
                        .address
                        .wrapping_sub(view.blocks.get(&id).map_or(0, |block| block.address))
                };
                self.same_place(
                    a,
                    b,
                    offset(self.source, a, source) == offset(self.target, b, target),
                    same_address,
                )
            }
        }
    }

    /// The taint of an address in a block of the source's.
    fn placement(&self, id: Option<BlockId>) -> Taint {
        Taint::CHOICE.when(id.and_then(|id| self.source.blocks.get(&id)).is_some_and(Block::floats))
    }

    fn same_place(
        &mut self,
        a: BlockId,
        b: BlockId,
        same_offset: bool,
        same_address: bool,
    ) -> Verdict {
        let (Some(mine), Some(theirs)) = (self.source.blocks.get(&a), self.target.blocks.get(&b))
        else {
            return Ok(());
        };
        let dangles = |block: &Block| block.is_on_stack() && !block.alive;
        if dangles(mine) {
            return require(theirs.is_on_stack(), Flaw::Doubted(Caveat::DeadLocal), Taint::NONE);
        }
        let corresponds = match (mine.kind, theirs.kind) {
            (BlockKind::Local, BlockKind::Local) => self.pair_locals(a, b),
            (BlockKind::Constant { mergeable }, BlockKind::Constant { .. }) => a == b || mergeable,
            (BlockKind::Local, _) | (_, BlockKind::Local) => false,
            _ => a == b,
        };
        if !corresponds {
            let is_private =
                |block: &Block| block.is_local() && (block.is_hidden() || block.leaked);
            let stand_in = !self.source.is_final && (is_private(mine) || is_private(theirs));
            let flaw = match (stand_in, same_address && !mine.floats()) {
                (true, _) => Flaw::Doubted(Caveat::StandIn),
                (false, true) => Flaw::Provenance,
                (false, false) => Flaw::Value,
            };
            return Err((flaw, Taint::NONE));
        }
        if (mine.is_local() || mine.is_constant()) && !self.queue.contains(&(a, b)) {
            self.queue.push((a, b));
        }
        let at_one_address = a == b && !mine.is_local() && same_address;
        let is_part = mine.is_local()
            && mine.is_hidden()
            && mine.size != theirs.size
            && !self.source.is_final;
        let flaw = if is_part { Flaw::Doubted(Caveat::StandIn) } else { Flaw::Value };
        require(at_one_address || (same_offset && mine.floats()), flaw, Taint::NONE)
    }

    /// One local of the target's may stand for several of the source's, as long as only one of those is alive.
    fn pair_locals(&mut self, a: BlockId, b: BlockId) -> bool {
        let alive = |id: &BlockId| self.source.blocks.get(id).is_some_and(|block| block.alive);
        let taken =
            self.pairs.iter().any(|(other, theirs)| *theirs == b && *other != a && alive(other));
        !taken && *self.pairs.entry(a).or_insert(b) == b
    }

    /// Compares the readable non-local blocks, and whatever has been paired.
    pub fn memory(&mut self) {
        while let Some(&(a, b)) = self.queue.get(self.compared) {
            self.compared += 1;
            let (Some(mine), Some(theirs)) =
                (self.source.blocks.get(&a), self.target.blocks.get(&b))
            else {
                continue;
            };
            if !self.source.readable.contains(&a) && !mine.is_constant() {
                continue;
            }
            let spot = |offset| Spot::Memory { source: a, target: b, offset };
            let unsure = mine.leaked && !self.source.is_final;
            let soften = |verdict: Verdict| {
                verdict.map_err(|found| {
                    if unsure { (Flaw::Doubted(Caveat::ExposedPointer), found.1) } else { found }
                })
            };
            let may_linger = mine.is_on_stack() && theirs.alive;
            self.note(
                soften(require(
                    mine.alive == theirs.alive || may_linger,
                    Flaw::Liveness,
                    Taint::NONE,
                )),
                spot(0),
                Taint::NONE,
                Taint::NONE,
            );
            if mine.alive && theirs.alive {
                self.note(
                    soften(require(mine.size <= theirs.size, Flaw::Size, Taint::NONE)),
                    spot(theirs.size),
                    Taint::NONE,
                    Taint::NONE,
                );
                for (range, source, target) in
                    mine.contents.zip(&theirs.contents, mine.size.min(theirs.size))
                {
                    let verdict = soften(self.byte(source, target));
                    self.note(verdict, spot(range.start), source.taint, target.taint);
                }
            }
        }
    }

    pub fn byte(&mut self, source: Byte, target: Byte) -> Verdict {
        self.lends_pointer |=
            source.bits().is_none() && target.bits().is_some_and(|it| it.block.is_some());
        let (mine, theirs): (Bits, Bits) = match (source.content, target.content) {
            (ByteContent::Poison(_), _) => return Ok(()),
            (mine, ByteContent::Poison(birth)) => {
                self.met_uninitialised |= mine == ByteContent::Uninitialised;
                return Err((Flaw::Poison(birth), Taint::NONE));
            }
            (ByteContent::Uninitialised, _) => return Ok(()),
            (_, ByteContent::Uninitialised) => return Err((Flaw::Undef, Taint::NONE)),
            (ByteContent::Bits(mine), ByteContent::Bits(theirs)) => (mine, theirs),
        };
        let same_value = mine.value == theirs.value;
        match (mine.block.filter(|id| *id != BlockId::NULL), theirs.block) {
            (None, Some(BlockId::NULL)) if mine.wildcard && same_value => {
                Err((Flaw::Provenance, Taint::NONE))
            }
            (None, _) => require(same_value, Flaw::Value, Taint::NONE),
            (Some(_), None) => Err((
                if same_value { Flaw::Doubted(Caveat::LostProvenance) } else { Flaw::Value },
                self.placement(mine.block),
            )),
            (Some(a), Some(b)) => self.same_place(a, b, mine.offset == theirs.offset, same_value),
        }
    }
}

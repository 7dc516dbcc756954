//! What is kept of each call of an unknown function, and of each volatile access.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_ir::{MemoryEffects, Type};
use lockstep_model::compact::Gather;
use lockstep_model::{Caveat, Promise};

use crate::block::Block;
use crate::run::{CallMade, EffectKey};
use crate::show;
use crate::value::{BlockId, Lane, Pointer, Value};
use crate::witness::{BlockName, CallEnding, Witness};
use crate::world::World;

/// One effect's writes to one block, or its freeing of that.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Change {
    pub key: EffectKey,
    pub block: BlockName,
    pub frees: bool,
}

impl Change {
    pub fn remove_from(&self, witness: &mut Witness) {
        let effect = self.key.entry(witness);
        match self.frees {
            true => effect.frees.retain(|name| *name != self.block),
            false => _ = effect.writes.remove(&self.block),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CallKind {
    Call(Pointer),
    VolatileLoad,
    VolatileStore,
    VolatileCopy,
    VolatileSet,
}

#[derive(Clone)]
pub(crate) struct CallRecord {
    pub kind: CallKind,
    pub line: u32,
    pub arguments: Vec<(Type, Value)>,
    /// The blocks that were made for its `byval` arguments.
    pub copies: Vec<BlockId>,
    pub result_type: Type,
    /// Memory just before the call.
    pub view: View,
    /// The last events that may have written inaccessible and other memory, as far as the callee may read that memory.
    pub unseen_writes: [Option<usize>; 2],
    pub key: EffectKey,
    /// The position among the target's calls of the one whose effect this functional call shares.
    pub twin: Option<usize>,
    pub limits: Limits,
    pub done: Done,
}

/// What a call's attributes leave to its effect.
#[derive(Clone, Default)]
pub(crate) struct Limits {
    pub memory: MemoryEffects,
    /// The caller's own attributes allow less, so LLVM may assume more of this call.
    pub exceeds_caller: Option<Promise>,
    /// Aliasing rules may keep it from reading some of its view.
    pub may_see_less: bool,
    pub writable: Vec<BlockId>,
    /// The blocks that only a promise of its callers', or `tail`, keeps it from reading, each with the reason.
    pub unreadable: Vec<(BlockId, String)>,
    pub promised_size: Option<u64>,
    pub may_return: bool,
    pub must_return: bool,
    pub allocates: bool,
    pub returned_argument: Option<usize>,
}

/// The part of the effect that took place.
#[derive(Clone, Default)]
pub(crate) struct Done {
    pub ending: CallEnding,
    pub result: Value,
    pub written: Vec<BlockId>,
    pub freed: Vec<BlockId>,
    /// It stopped at a change that a promise rules out.
    pub breached: bool,
}

impl CallRecord {
    pub fn is_call(&self) -> bool {
        matches!(self.kind, CallKind::Call(_))
    }

    /// Whether a volatile access goes through the argument at this position.
    pub fn is_volatile_pointer(&self, position: usize) -> bool {
        !self.is_call() && (self.kind != CallKind::VolatileStore || position == 1)
    }

    /// Why the target's call breaks a promise if the callee reads all that it may read in this call of the source's.
    pub fn forbidden_read<'t>(&self, target: &'t CallRecord) -> Option<&'t (BlockId, String)> {
        let locals = |view: &View| {
            view.readable
                .iter()
                .map(|id| &view.blocks[id])
                .filter(|block| block.is_local() && block.alive && !block.leaked)
                .count()
        };
        target.limits.unreadable.iter().find(|(id, _)| match target.view.blocks[id].is_local() {
            true => locals(&self.view) > locals(&target.view),
            // Unless its own attributes take that route away.
            false => {
                self.view.readable.contains(id)
                    && (target.limits.memory.other.read || !self.limits.memory.other.read)
            }
        })
    }

    pub fn passes_poison_pointer(&self) -> bool {
        let mut pointers = self.arguments.iter().filter(|it| matches!(it.0.scalar(), Type::Ptr(_)));
        pointers.any(|it| it.1.iter().any(Lane::is_poison))
    }

    pub fn is_event(&self) -> bool {
        matches!(self.key, EffectKey::Event(_))
    }

    /// Whether both are of the same function, or the same kind of access, with the same types.
    pub fn has_same_callee(&self, other: &CallRecord) -> bool {
        let same_kind = match (self.kind, other.kind) {
            (CallKind::Call(mine), CallKind::Call(theirs)) => mine.address == theirs.address,
            (mine, theirs) => mine == theirs,
        };
        let types = |call: &CallRecord| {
            call.arguments.iter().map(|argument| argument.0.clone()).collect::<Vec<_>>()
        };
        same_kind && self.result_type == other.result_type && types(self) == types(other)
    }

    /// Whether two volatile accesses agree but for where on the stack they are.
    pub fn differs_only_in_stack_places(&self, other: &CallRecord) -> bool {
        let lanes = |call: &CallRecord| -> Vec<_> {
            let plain = |lane: &Lane| {
                let block =
                    lane.as_pointer().and_then(|pointer| call.view.blocks.get(&pointer.block?));
                (!block.is_some_and(Block::is_on_stack)).then(|| (lane.is_poison(), lane.number()))
            };
            call.arguments.iter().flat_map(|argument| &argument.1).map(plain).collect()
        };
        let agree = |(mine, theirs): (_, _)| matches!(mine, Some((true, _))) || mine == theirs;
        !self.is_call() && lanes(self).into_iter().zip(lanes(other)).all(agree)
    }

    /// Whether the memory that no run can see was the same, as far as both may read it.
    pub fn has_same_unseen_memory(&self, other: &CallRecord) -> bool {
        self.unseen_writes
            .iter()
            .zip(&other.unseen_writes)
            .all(|(mine, theirs)| mine.zip(*theirs).is_none_or(|(a, b)| a == b))
    }

    pub fn text(&self, blocks: &[Block]) -> String {
        let shown: Vec<String> =
            self.arguments.iter().map(|(ty, value)| show::value(blocks, ty, value)).collect();
        match self.kind {
            CallKind::Call(callee) => {
                format!("{}({})", show::pointer(blocks, callee), shown.join(", "))
            }
            CallKind::VolatileLoad => {
                format!("volatile load of {} from {}", self.result_type, shown[0])
            }
            CallKind::VolatileStore => {
                format!("volatile store of {} {} to {}", self.arguments[0].0, shown[0], shown[1])
            }
            CallKind::VolatileCopy => {
                format!("volatile copy of {} bytes from {} to {}", shown[2], shown[1], shown[0])
            }
            CallKind::VolatileSet => {
                format!("volatile memset of {} bytes at {} to {}", shown[2], shown[0], shown[1])
            }
        }
    }

    pub fn describe(&self, blocks: &[Block], world: &World) -> CallMade {
        let labels = |ids: &[BlockId]| {
            ids.iter().map(|id| &*blocks[id.index()].label).collect::<Vec<_>>().join(", ")
        };
        let result = show::value(blocks, &self.result_type, &self.done.result);
        let ending = match self.done.ending {
            CallEnding::Returns if self.kind == CallKind::VolatileLoad => format!("reads {result}"),
            CallEnding::Returns if !self.is_call() => "is observable".to_owned(),
            CallEnding::Returns => format!("returns {result}").trim_end().to_owned(),
            CallEnding::NeverReturns => "never returns".to_owned(),
            CallEnding::Unwinds => "unwinds".to_owned(),
            CallEnding::Undefined => "has undefined behaviour".to_owned(),
        };
        let changes = [("writes to", &self.done.written), ("frees", &self.done.freed)];
        let changes = changes
            .into_iter()
            .filter(|(_, ids)| !ids.is_empty())
            .map(|(verb, ids)| format!("{verb} {}", labels(ids)));
        CallMade {
            key: self.key,
            line: self.line,
            text: self.text(blocks),
            effect: changes.chain([ending]).collect::<Vec<_>>().join(" and "),
            result: self.result_type.clone(),
            writable: self
                .limits
                .writable
                .iter()
                .filter_map(|id| world.names.get(id.index()))
                .cloned()
                .collect(),
            writable_locals: self
                .arguments
                .iter()
                .map(|(_, value)| {
                    let id = value
                        .first()?
                        .as_pointer()?
                        .block
                        .filter(|id| self.limits.writable.contains(id))?;
                    blocks[id.index()].name
                })
                .collect(),
            may_return: self.limits.may_return,
            must_return: self.limits.must_return,
            allocates: self.limits.allocates,
            promised_size: self.limits.promised_size,
        }
    }
}

impl CallRecord {
    /// A promise that may keep the callee from reading some of its view.
    pub fn hiding_promise(&self) -> Option<Promise> {
        self.limits.exceeds_caller.or(self.limits.may_see_less.then_some(Promise::AliasScopes))
    }

    /// For two calls on one side.
    pub fn has_equal_inputs(&self, other: &CallRecord) -> bool {
        let same_contents = |a: &BlockId, b: &BlockId| {
            let (mine, theirs) = (&self.view.blocks[a], &other.view.blocks[b]);
            (mine.alive, mine.size) == (theirs.alive, theirs.size)
                && mine
                    .contents
                    .zip(&theirs.contents, mine.size)
                    .all(|(_, a, b)| a.content.is_like(b.content))
        };
        let block = |lane: &Lane| lane.as_pointer().map(|pointer| pointer.block);
        let same_lane = |(a, b): (&Lane, &Lane)| match (block(a).flatten(), block(b).flatten()) {
            (Some(a), Some(b)) if self.copies.contains(&a) && other.copies.contains(&b) => {
                same_contents(&a, &b)
            }
            _ => (a.is_poison(), a.number(), block(a)) == (b.is_poison(), b.number(), block(b)),
        };
        self.arguments
            .iter()
            .zip(&other.arguments)
            .flat_map(|(a, b)| a.1.iter().zip(&b.1))
            .all(same_lane)
            && self.view.readable.intersection(&other.view.readable).all(|id| same_contents(id, id))
    }

    /// Why a source call and the target's, given one effect, took different parts of it.
    pub fn doubt_of_effect(&self, target: &CallRecord) -> Option<Caveat> {
        let (mine, theirs) = (&self.limits, &target.limits);
        let changes = |call: &CallRecord| [call.done.written.len(), call.done.freed.len()];
        let returns_alike =
            mine.returned_argument.is_none() || mine.returned_argument == theirs.returned_argument;
        if (mine.allocates && !theirs.allocates) || !returns_alike {
            Some(Caveat::WeakerCall)
        } else {
            (!target.done.breached && changes(self) != changes(target))
                .then_some(Caveat::StrongerCall)
        }
    }
}

/// Memory at one moment.
#[derive(Clone, Default)]
pub(crate) struct View {
    /// The non-local blocks and the visible locals.
    pub blocks: BTreeMap<BlockId, Block>,
    /// The blocks whose contents count, besides constants.
    pub readable: BTreeSet<BlockId>,
    /// The function has ended, so the view is its caller's.
    pub is_final: bool,
}

impl View {
    pub fn of_everything(blocks: &[Block]) -> View {
        let blocks: BTreeMap<BlockId, Block> =
            (0..).map(BlockId).zip(blocks.iter().cloned()).gather();
        View { readable: blocks.keys().copied().gather(), blocks, is_final: true }
    }
}

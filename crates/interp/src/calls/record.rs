//! What is kept of each call of an unknown function, and of each volatile access.

use lockstep_ir::{MemoryEffects, Type};

use crate::calls::view::View;
use crate::memory::block::Block;
use crate::run::{CallMade, EffectKey};
use crate::show;
use crate::value::{BlockId, Lane, Pointer, Value};
use crate::witness::CallEnding;
use crate::world::World;

pub(crate) const EXCEEDS_CALLER: &str =
    "a call that may do more than its caller's attributes allow";
pub(crate) const LIMITED_DIFFERENTLY: &str =
    "a call that the two sides' attributes limit differently";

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
    pub result_type: Type,
    /// Memory just before the call.
    pub view: View,
    /// `Machine::unseen_writes`, as far as the callee may read that memory.
    pub unseen_writes: [Option<usize>; 2],
    pub key: EffectKey,
    pub limits: Limits,
    pub done: Done,
}

/// What a call's attributes leave to its effect.
#[derive(Clone, Default)]
pub(crate) struct Limits {
    pub memory: MemoryEffects,
    /// The caller's own attributes allow less, so LLVM may assume more of this call.
    pub exceeds_caller: bool,
    pub writable: Vec<BlockId>,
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
}

impl CallRecord {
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
        !matches!(self.kind, CallKind::Call(_))
            && lanes(self).into_iter().zip(lanes(other)).all(agree)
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
            CallEnding::Returns if !matches!(self.kind, CallKind::Call(_)) => {
                "is observable".to_owned()
            }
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
            may_return: self.limits.may_return,
            must_return: self.limits.must_return,
            allocates: self.limits.allocates,
        }
    }
}

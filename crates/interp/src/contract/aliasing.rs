//! Pairs of accesses that `noalias`, `!tbaa` or alias scopes make undefined.

use lockstep_ir::{InstructionMetadata, TbaaTag};
use rustc_hash::FxHashMap;

use crate::block::{Direction, Place};
use crate::runs::Runs;
use crate::value::BlockId;

/// What the aliasing rules of one function ask about an access.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Manner<'p> {
    /// The `noalias` parameter that it is based on.
    pub exclusive: Option<usize>,
    /// Those of the function's own instruction, which may be a call.
    pub tags: Option<&'p InstructionMetadata>,
    /// That of the access itself, which may be in a callee.
    pub tbaa: Option<&'p TbaaTag>,
    pub direction: Direction,
    pub wildcard: bool,
    /// The parameter of the pair's function that it is based on.
    pub parameter: Option<usize>,
}

/// The bytes of one block that accesses in one manner have touched.
pub(super) struct Accesses<'p> {
    pub manner: Manner<'p>,
    pub line: u32,
    touched: Runs<bool>,
}

#[derive(Default)]
pub(super) struct History<'p>(FxHashMap<BlockId, Vec<Accesses<'p>>>);

impl<'p> History<'p> {
    pub fn conflict(&self, manner: Manner, place: &Place) -> Option<&Accesses<'p>> {
        self.0.get(&place.block)?.iter().find(|Accesses { manner: earlier, touched, .. }| {
            let apart = || {
                earlier.exclusive != manner.exclusive
                    || earlier.tags.zip(manner.tags).is_some_and(|(a, b)| !a.may_alias(b))
                    || earlier.tbaa.zip(manner.tbaa).is_some_and(|(a, b)| !a.may_alias(b))
            };
            [earlier.direction, manner.direction].contains(&Direction::Write)
                && touched.within(place.range.clone()).any(|run| run.1)
                && apart()
        })
    }

    pub fn record(&mut self, manner: Manner<'p>, place: &Place, line: u32) {
        let known = self.0.entry(place.block).or_default();
        let position = known.iter().position(|each| each.manner == manner).unwrap_or_else(|| {
            known.push(Accesses { manner, line, touched: Runs::new(false) });
            known.len() - 1
        });
        known[position].touched.fill(place.range.clone(), true);
    }

    pub fn forget_block(&mut self, id: BlockId) {
        self.0.remove(&id);
    }

    pub fn forget_tagged(&mut self, is_stale: impl Fn(&InstructionMetadata) -> bool) {
        for known in self.0.values_mut() {
            known.retain(|each| !each.manner.tags.is_some_and(&is_stale));
        }
    }
}

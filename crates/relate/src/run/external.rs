//! Calls of functions that are only declared.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::FxBuildHasher;

use super::{Machine, Memory, Outcome};
use crate::program::{Effect, GLOBALS, Kind};

/// How often a result is drawn in search of one that an annotation allows.
const DRAWS: usize = 40;
const MOST_EVENTS: usize = 2000;

/// An observable call.
pub struct Event {
    pub external: usize,
    pub arguments: Vec<u64>,
    pub result: u64,
    /// What had been written when it was made, if the callee can look.
    pub heap: Option<Memory>,
    /// What it wrote to the input's clobbered bytes, if it can look.
    pub scribble: u8,
    pub line: u32,
}

impl Machine<'_> {
    pub(super) fn external(&mut self, index: usize, arguments: Vec<u64>) -> Result<u64, Outcome> {
        let external = &self.programs.externals[index];

        let number = self.run.events.len();
        if number == MOST_EVENTS {
            return Err(Outcome::Abandoned);
        }
        let heap = (external.effect == Effect::Anything).then(|| self.run.heap.clone());
        let result = self.draw(index, number)?;
        let scribble = number as u8 % 7 + 40;
        if heap.is_some() {
            let written = self.input.clobbered.iter().map(|&at| (at, scribble));
            Rc::make_mut(&mut self.run.heap.bytes).extend(written);
        }
        self.run.world = FxBuildHasher.hash_one((self.run.world, index, &arguments)) >> 33;
        self.run.events.push(Event {
            external: index,
            arguments,
            result,
            heap,
            scribble,
            line: self.run.line,
        });
        Ok(result)
    }

    /// The result of the event with this number.
    fn draw(&mut self, index: usize, number: usize) -> Result<u64, Outcome> {
        let external = &self.programs.externals[index];
        let Some(kind) = external.result else { return Ok(0) };
        let key = (index, number);
        let admits = |&value: &u64| {
            (kind != Kind::Pointer || value < GLOBALS) && (self.settings.admits)(index, value)
        };
        let known = self.input.results.get(&key).copied().filter(admits);
        let drawn = known.or_else(|| (0..DRAWS).map(|_| self.input.value(kind)).find(admits));
        let result = drawn.ok_or(Outcome::Abandoned)?;
        self.input.results.insert(key, result);
        Ok(result)
    }
}

//! Calls of functions that are only declared.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::FxBuildHasher;

use super::memory::Allocation;
use super::{Machine, Memory, Outcome};
use crate::program::{ALLOCATIONS, Effect, Fault, GLOBALS, Kind, OBJECT_STRIDE};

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
        if external.approximated || external.effect == Effect::Reads {
            self.run.approximated.get_or_insert((index, self.run.line));
        }
        let number = self.run.events.len();
        if number == MOST_EVENTS {
            return Err(Outcome::Abandoned);
        }
        let heap = (external.effect == Effect::Anything && !external.from_library)
            .then(|| self.run.heap.clone());
        let (result, heap) = match (&*external.name, &arguments[..]) {
            ("malloc", &[size]) => (self.allocate(Some(size), false)?, None),
            ("calloc", &[count, size]) => (self.allocate(count.checked_mul(size), true)?, None),
            ("free", &[pointer]) => (self.free(pointer)?, None),
            _ if external.effect.is_event() => (self.draw(index, vec![number as u64])?, heap),
            _ => (self.draw(index, arguments.clone())?, None),
        };
        if external.effect.is_event() {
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
        }
        Ok(result)
    }

    /// The result for this key, which is the number of an event or the arguments of any other call.
    fn draw(&mut self, index: usize, key: Vec<u64>) -> Result<u64, Outcome> {
        let external = &self.programs.externals[index];
        let Some(kind) = external.result else { return Ok(0) };
        let key = (index, key);
        let admits = |&value: &u64| {
            let in_range = match &*external.name {
                "getchar" => (-1..256).contains(&kind.number(value)),
                "rand" => kind.number(value) >= 0,
                _ => true,
            };
            in_range
                && (kind != Kind::Pointer || value < GLOBALS)
                && (self.settings.admits)(index, value)
        };
        let known = self.input.results.get(&key).copied().filter(admits);
        let drawn = known.or_else(|| (0..DRAWS).map(|_| self.input.value(kind)).find(admits));
        let result = drawn.ok_or(Outcome::Abandoned)?;
        self.input.results.insert(key, result);
        Ok(result)
    }

    fn allocate(&mut self, size: Option<u64>, zeroed: bool) -> Result<u64, Outcome> {
        let size = size.filter(|&size| size < OBJECT_STRIDE / 2).ok_or(Outcome::Abandoned)?;
        if self.input.allocation_fails {
            return Ok(0);
        }
        let address = ALLOCATIONS + self.allocations.len() as u64 * OBJECT_STRIDE;
        self.allocations.push(Allocation { address, size: Some(size), zeroed, freed: false });
        Ok(address)
    }

    fn free(&mut self, pointer: u64) -> Result<u64, Outcome> {
        self.run.freed |= pointer != 0;
        match self.allocations.iter_mut().find(|allocation| allocation.address == pointer) {
            Some(allocation) if allocation.freed => {
                return Err(Outcome::Fault(Fault::UseAfterFree));
            }
            Some(allocation) => allocation.freed = true,
            None if pointer >= GLOBALS => return Err(Outcome::Abandoned),
            None if pointer == 0 => {}
            None => self.allocations.push(Allocation {
                address: pointer,
                size: None,
                zeroed: false,
                freed: true,
            }),
        }
        Ok(0)
    }
}

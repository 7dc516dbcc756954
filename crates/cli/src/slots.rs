//! A count of things that threads take turns with: cores, or requests to a server.

use crate::children::PATIENCE;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

pub struct Slots {
    free: Mutex<usize>,
    freed: Condvar,
}

/// Slots that are given back when this is dropped.
pub struct Taken<'a> {
    slots: &'a Slots,
    pub count: usize,
    /// How many were still free afterwards.
    pub spare: usize,
}

impl Slots {
    pub fn new(count: usize) -> Self {
        Self { free: Mutex::new(count), freed: Condvar::new() }
    }

    /// Waits for one slot, and takes as many more as are free, up to `most`. None once `give_up` says so.
    pub fn take(&self, most: usize, give_up: &dyn Fn() -> bool) -> Option<Taken<'_>> {
        let mut free = self.free();
        while !give_up() {
            if *free > 0 || most == 0 {
                let count = most.min(*free);
                *free -= count;
                return Some(Taken { slots: self, count, spare: *free });
            }
            free =
                self.freed.wait_timeout(free, PATIENCE).unwrap_or_else(PoisonError::into_inner).0;
        }
        None
    }

    fn free(&self) -> MutexGuard<'_, usize> {
        self.free.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Taken<'_> {
    fn drop(&mut self) {
        *self.slots.free() += self.count;
        self.slots.freed.notify_all();
    }
}

/// Where the programs of one check wait for a core.
#[derive(Clone, Copy)]
pub struct Queue<'a> {
    pub cores: &'a Slots,
    pub cancelled: &'a AtomicBool,
}

impl Queue<'_> {
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }
}

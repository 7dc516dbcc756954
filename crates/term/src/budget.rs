//! Limits on a solver's work, and the reasons for having no answer.

use std::cell::Cell;
use std::fmt;

use crate::Terms;

/// Why a solver has no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unknown {
    Time,
    Cancelled,
    Memory,
    Effort,
    /// The query uses this construct, which the solver lacks.
    Unsupported(String),
    /// The solver broke, or gave up for a reason of its own.
    Failure(String),
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Unknown::Time => f.write_str("the time limit was reached"),
            Unknown::Cancelled => f.write_str("the check was cancelled"),
            Unknown::Memory => f.write_str("the memory limit was reached"),
            Unknown::Effort => f.write_str("the effort limit was reached"),
            Unknown::Unsupported(what) => write!(f, "the solver does not support {what}"),
            Unknown::Failure(why) => write!(f, "the solver failed: {why}"),
        }
    }
}

/// What one call of a solver may spend.
#[derive(Clone, Copy)]
pub struct Budget<'a> {
    clock: &'a dyn Fn() -> f64,
    cancelled: &'a dyn Fn() -> bool,
    deadline: f64,
    effort: Option<u64>,
}

impl<'a> Budget<'a> {
    /// `clock` gives milliseconds since any fixed moment, and `deadline` is a reading of it.
    pub fn new(
        clock: &'a dyn Fn() -> f64,
        deadline: f64,
        cancelled: &'a dyn Fn() -> bool,
    ) -> Budget<'a> {
        Budget { clock, cancelled, deadline, effort: None }
    }

    pub fn unlimited() -> Budget<'static> {
        Budget::new(&|| 0.0, f64::INFINITY, &|| false)
    }

    /// This budget, ending at most `millis` from now.
    pub fn within_millis(self, millis: f64) -> Budget<'a> {
        Budget { deadline: self.deadline.min(self.now() + millis), ..self }
    }

    /// This budget with a limit on counted work, which is the same on every machine. A unit is roughly a microsecond.
    pub fn with_effort(self, units: u64) -> Budget<'a> {
        Budget { effort: Some(self.effort.map_or(units, |old| old.min(units))), ..self }
    }

    pub fn now(&self) -> f64 {
        (self.clock)()
    }

    /// Infinite when there is no deadline, and never negative.
    pub fn remaining_millis(&self) -> f64 {
        (self.deadline - self.now()).max(0.0)
    }

    pub fn effort(&self) -> Option<u64> {
        self.effort
    }

    /// Fails once the work is cancelled or the deadline has passed.
    pub fn check(&self) -> Result<(), Unknown> {
        if (self.cancelled)() {
            Err(Unknown::Cancelled)
        } else if self.now() >= self.deadline {
            Err(Unknown::Time)
        } else {
            Ok(())
        }
    }
}

/// Counts work against a budget, and reads the clock only now and then.
pub struct Meter<'a> {
    budget: Budget<'a>,
    spent: Cell<u64>,
    next_check: Cell<u64>,
}

impl<'a> Meter<'a> {
    /// Ticks in a unit of effort. A tick is roughly a nanosecond.
    pub const TICKS_PER_UNIT: u64 = 1000;
    const TICKS_PER_CHECK: u64 = 200_000;
    const TICKS_PER_TERM: u64 = 300;
    /// An arena of this size takes about 700 MiB.
    const MOST_TERMS: usize = 2_000_000;

    pub fn new(budget: &Budget<'a>) -> Meter<'a> {
        Meter { budget: *budget, spent: Cell::new(0), next_check: Cell::new(0) }
    }

    /// The ticks spent so far.
    pub fn spent(&self) -> u64 {
        self.spent.get()
    }

    /// Records work. Once this has failed, it keeps failing.
    pub fn spend(&self, ticks: u64) -> Result<(), Unknown> {
        let spent = self.spent.get() + ticks;
        self.spent.set(spent);
        if self.budget.effort.is_some_and(|units| spent / Self::TICKS_PER_UNIT > units) {
            return Err(Unknown::Effort);
        }
        if spent >= self.next_check.get() {
            self.budget.check()?;
            self.next_check.set(spent + Self::TICKS_PER_CHECK);
        }
        Ok(())
    }

    /// Records the building of one term, and fails if the arena has grown too large.
    pub fn spend_on_term(&self, terms: &Terms) -> Result<(), Unknown> {
        if terms.len() > Self::MOST_TERMS {
            Err(Unknown::Memory)
        } else {
            self.spend(Self::TICKS_PER_TERM)
        }
    }
}

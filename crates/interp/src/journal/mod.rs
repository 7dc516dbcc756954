//! What a run spends, chooses and rests on, and its record for people.

pub(crate) mod choices;
pub(crate) mod trace;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use lockstep_model::{Caveat, Promise, Remark};

use crate::journal::choices::Choices;
use crate::journal::trace::{Touched, Trace};
use crate::op::{Flow, Op};
use crate::run::{Ending, Note};
use crate::setting::Setting;
use crate::value::{Lane, Pointer, Taint};
use crate::witness::Side;

/// Every part of a run adds to it, and none reads back what it says about the run until that has ended.
pub(crate) struct Journal<'p> {
    pub setting: Setting<'p>,
    pub choices: Choices,
    fuel: Cell<u64>,
    notes: RefCell<Notes>,
    trace: RefCell<Trace<'p>>,
}

/// What a run's result rests on.
#[derive(Default)]
pub(crate) struct Notes {
    /// The taint of everything that decided the path, or whether behaviour is defined.
    pub steering: Taint,
    pub doubt: Option<Remark>,
    pub approximation: Option<Remark>,
    pub unsettled: BTreeSet<Caveat>,
}

impl<'p> Journal<'p> {
    pub fn new(setting: Setting<'p>) -> Self {
        Journal {
            setting,
            choices: Choices::new(setting.witness.side(setting.side), setting.options.detail),
            fuel: Cell::new(setting.options.fuel),
            notes: RefCell::default(),
            trace: RefCell::default(),
        }
    }

    /// The notes, where each poison was born, and which bytes were accessed.
    pub fn close(&self) -> (Notes, Vec<Note>, Touched) {
        let Trace { births, touched, .. } = self.trace.take();
        (self.notes.take(), births.into_iter().map(|birth| birth.1).collect(), touched)
    }

    pub fn burn(&self, work: u64) -> Flow<()> {
        self.fuel
            .set(self.fuel.get().checked_sub(work).ok_or_else(|| Box::new(Ending::OutOfFuel))?);
        Ok(())
    }

    /// Notes that the path, or whether behaviour is defined, depends on something with this taint.
    pub fn steer(&self, taint: Taint) {
        self.notes.borrow_mut().steering |= taint;
    }

    pub fn doubt(&self, op: Op, caveat: Caveat) {
        self.doubt_about(op, caveat, "");
    }

    pub fn doubt_about(&self, op: Op, caveat: Caveat, subject: impl ToString) {
        if caveat != Caveat::SourcePromise || self.setting.side == Side::Source {
            self.notes
                .borrow_mut()
                .doubt
                .get_or_insert_with(|| caveat.at(self.setting.side, op.line).about(subject));
        }
    }

    /// A promise is broken on a strict view. That casts doubt on the source, and makes the target undefined unless the
    /// source's function makes the promise too.
    pub fn strain(&self, op: Op, promise: Promise, is_shared: bool, why: &str) -> Flow<()> {
        self.doubt_about(op, Caveat::SourcePromise, promise);
        if self.setting.side == Side::Source || is_shared { Ok(()) } else { op.undefined(why) }
    }

    /// Notes that another reading of this point could change the run.
    pub fn touch(&self, point: Caveat) {
        self.notes.borrow_mut().unsettled.insert(point);
    }

    pub fn touch_in_source(&self, point: Caveat) {
        if self.setting.side == Side::Source {
            self.touch(point);
        }
    }

    /// The taint for a result that LLVM need not compute as it is computed here.
    pub fn approximate(&self, op: Op<'p>) -> Taint {
        self.approximate_as(op, Caveat::ApproximateValue, self.setting.operation_name(op))
    }

    pub fn approximate_as(&self, op: Op, caveat: Caveat, subject: &str) -> Taint {
        self.notes
            .borrow_mut()
            .approximation
            .get_or_insert_with(|| caveat.at(self.setting.side, op.line).about(subject));
        Taint::APPROXIMATE
    }

    pub fn require_pointer(&self, op: Op<'p>, lane: &Lane) -> Flow<Pointer> {
        self.require_defined(op, std::slice::from_ref(lane), "the pointer")?;
        lane.as_pointer().map_or_else(|| op.unsupported("a pointer of another type"), Ok)
    }

    pub fn require_defined(&self, op: Op<'p>, value: &[Lane], what: &str) -> Flow<()> {
        self.steer(Taint::of(value).without(Taint::NAN));
        let Some(birth) = value.iter().find_map(Lane::birth) else { return Ok(()) };
        match self.birth_note(birth) {
            Some(note) if note.line == op.line => {
                op.undefined(format!("{what} is poison: {}", note.text))
            }
            Some(note) => op.undefined(format!(
                "{what} is poison, born at line {} because {}",
                note.line, note.text
            )),
            None => op.undefined(format!("{what} is poison")),
        }
    }
}

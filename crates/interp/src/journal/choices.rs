//! A side's choices as a tree of paths, so that an evaluation can tell when no listed choice lies below it.

use std::cell::{Cell, RefCell};

use lockstep_ir::Type;
use rustc_hash::FxHashMap;

use crate::journal::Journal;
use crate::num::Num;
use crate::op::Op;
use crate::options::Detail;
use crate::run::ChoiceMade;
use crate::show;
use crate::value::{Lane, Taint};
use crate::witness::{ChoiceKey, ChoiceKind, PRODUCT, SideChoices, Step};

const MAX_RECORDED: usize = 256;

/// A path that some listed choice starts with. `None` stands for every other path.
pub(crate) type Cursor = Option<u32>;

pub(crate) struct Choices {
    children: FxHashMap<(u32, Step), u32>,
    values: FxHashMap<(u32, ChoiceKind, u32), Num>,
    made: RefCell<Vec<ChoiceMade>>,
    recording: bool,
    /// How many more sets may be evaluated only to record the choices that they ask for.
    spare_visits: Cell<u32>,
}

impl Choices {
    pub const ROOT: Cursor = Some(0);

    pub fn new(side: &SideChoices, detail: Detail) -> Choices {
        let (mut children, mut values) = (FxHashMap::default(), FxHashMap::default());
        for (key, value) in &side.choices {
            let node = key.path.iter().fold(0, |node, step| {
                let fresh = children.len() as u32 + 1;
                *children.entry((node, *step)).or_insert(fresh)
            });
            values.insert((node, key.kind, key.index), Num::from(value));
        }
        let recording = detail >= Detail::Requests;
        Choices {
            children,
            values,
            made: RefCell::default(),
            recording,
            spare_visits: Cell::new(if recording { 2048 } else { 0 }),
        }
    }

    pub fn child(&self, cursor: Cursor, step: Step) -> Cursor {
        self.children.get(&(cursor?, step)).copied()
    }

    pub fn at(&self, cursor: Cursor, kind: ChoiceKind, index: u32) -> Option<&Num> {
        self.values.get(&(cursor?, kind, index))
    }

    pub fn listed(&self, step: Step, kind: ChoiceKind, index: u32) -> Option<&Num> {
        self.at(self.child(Choices::ROOT, step), kind, index)
    }

    /// Whether one more set may be evaluated only to record its choices.
    pub fn spend_visit(&self) -> bool {
        self.spare_visits.replace(self.spare_visits.get().saturating_sub(1)) > 0
    }

    pub fn take_made(&self) -> Vec<ChoiceMade> {
        self.made.take()
    }

    pub fn record(&self, choice: impl FnOnce() -> ChoiceMade) {
        let mut made = self.made.borrow_mut();
        if self.recording && made.len() < MAX_RECORDED {
            let choice = choice();
            if made.iter().all(|earlier| earlier.key != choice.key) {
                made.push(choice);
            }
        }
    }
}

impl<'p> Journal<'p> {
    /// A choice of this many bits that belongs to the site.
    pub fn choose(&self, op: Op, kind: ChoiceKind, lane: usize, width: u32) -> Num {
        self.choose_typed(op, kind, lane, &Type::Int(width))
    }

    pub fn choose_typed(&self, op: Op, kind: ChoiceKind, lane: usize, ty: &Type) -> Num {
        let width = self.setting.width(ty);
        let value = self
            .choices
            .listed(op.step(0), kind, lane as u32)
            .map_or(Num::ZERO, |listed| listed.wrap(width));
        self.choices.record(|| {
            let sign = |bit| if value.bit(bit) { "negative" } else { "positive" };
            let (what, shown) = match kind {
                ChoiceKind::Freeze => ("the frozen poison", show::number(ty, &value)),
                ChoiceKind::Nan => match value.low_u64() & 3 {
                    0 => ("the NaN", format!("{}, with no payload", sign(3))),
                    operand => {
                        ("the NaN", format!("{}, with the payload of operand {operand}", sign(3)))
                    }
                },
                ChoiceKind::Zero => (
                    "the sign of zero",
                    format!("{} as the result, {} as an operand", sign(0), sign(1)),
                ),
                ChoiceKind::Fuse => ("rounding only once", value.bit(0).to_string()),
                ChoiceKind::Flush => ("flushing the denormal", value.bit(0).to_string()),
                ChoiceKind::AllocationFails => ("failing to allocate", value.bit(0).to_string()),
                _ => ("the unspecified result", show::number(ty, &value)),
            };
            ChoiceMade {
                key: ChoiceKey::at_site(kind, op.site, lane as u32),
                ty: ty.clone(),
                line: op.line,
                subject: format!(
                    "{what} in {}{}",
                    lane_of(op.ty, lane % PRODUCT as usize),
                    op.title()
                ),
                value: shown,
            }
        });
        value
    }

    /// Any number but zero, and of the right sign if that counts.
    pub fn nonzero_result(&self, op: Op<'p>, less: bool, ordered: bool) -> Lane {
        let width = self.setting.width(op.ty);
        let chosen = self.choose(op, ChoiceKind::Result, 0, width);
        let fits = !chosen.is_zero() && (!ordered || chosen.bit(width - 1) == less);
        let result = if fits { chosen } else { Num::from(if less { -1 } else { 1 }).wrap(width) };
        Lane::bits(result).tainted(Taint::CHOICE)
    }
}

/// "lane 2 of ", or nothing for a scalar.
pub(crate) fn lane_of(ty: &Type, lane: usize) -> String {
    if ty.lane_count() > 1 { format!("lane {lane} of ") } else { String::new() }
}

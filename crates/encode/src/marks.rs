//! What the target leaves for the source in its shadow to take over.

use lockstep_term::Term;

use crate::cuts::Cuts;
use crate::state::State;
use crate::value::Lane;

/// What the target leaves for the source to take over.
#[derive(Default)]
pub struct Marks {
    pub(crate) values: Vec<ValueMark>,
    pub(crate) states: Vec<StateMark>,
}

pub struct StateMark {
    /// What comes next.
    pub(crate) kinds: Vec<u64>,
    pub(crate) state: State,
}

impl StateMark {
    pub(crate) fn new(kinds: Vec<u64>, state: &State) -> StateMark {
        StateMark { kinds, state: State { registers: Default::default(), ..state.clone() } }
    }
}

pub struct ValueMark {
    pub(crate) kind: u64,
    pub(crate) here: Term,
    pub(crate) cuts: Cuts,
    pub(crate) lanes: Vec<Lane>,
    /// It has no undef.
    pub(crate) is_plain: bool,
}

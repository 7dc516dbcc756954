//! Runs the two sides as a proof says, and records the terms at each cut.

mod fill;
mod follower;
mod head;
mod leader;
mod survey;

use std::collections::BTreeMap;

use lockstep_encode::memory::Snapshot;
use lockstep_encode::{Result, Seen, State, Turn};
use lockstep_ir::{Cfg, Dominators, InstructionId, LoopForest};
use lockstep_term::Term;

pub(crate) use follower::{Arrival, Cut, Follower, Outcome};
pub use head::Shapes;
pub(crate) use leader::Leader;
pub use survey::{Survey, SurveyedLoop, survey};

/// One side at the head of a loop.
#[derive(Clone)]
pub(crate) struct Point {
    pub taken: Term,
    /// It is a state that has come here, and not the start of an arbitrary iteration.
    is_arrival: bool,
    events: Term,
    inaccessible: Term,
    memory: Snapshot,
    values: BTreeMap<InstructionId, Seen>,
}

impl Point {
    fn new(turn: &mut Turn, state: &mut State) -> Result<Point> {
        turn.share(state)?;
        let mut values = BTreeMap::new();
        for (id, ty) in turn.variables() {
            values.insert(id, turn.observe(state, id, &ty)?);
        }
        let (taken, memory) = (state.taken(turn.terms()), state.memory.clone());
        Ok(Point {
            taken,
            is_arrival: true,
            events: state.events,
            inaccessible: state.inaccessible,
            memory,
            values,
        })
    }
}

/// Which endless runs of a loop are undefined.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    None,
    /// Those with no events.
    Silent,
    All,
}

impl Progress {
    /// The least that the natural loops through the head promise, and the most.
    fn of(turn: &Turn) -> [Progress; 2] {
        let (function, checked) =
            (turn.function(), turn.view().world.program(turn.side()).function());
        if function.attributes.function.willreturn || checked.attributes.function.willreturn {
            return [Progress::All; 2];
        } else if function.attributes.function.mustprogress {
            return [Progress::Silent; 2];
        }
        let cfg = Cfg::new(function);
        let forest = LoopForest::new(function, &cfg, &Dominators::new(&cfg));
        let (within, around): (Vec<_>, Vec<_>) = forest
            .enclosing(turn.region.head)
            .map(|id| forest.get(id))
            .partition(|it| turn.region.contains(it.header));
        let is_reducible = forest.irreducible_edge.is_none();
        let all = is_reducible
            && (around.iter().any(|it| it.mustprogress)
                || (!within.is_empty() && within.iter().all(|it| it.mustprogress)));
        let has_mark = |it: &lockstep_ir::Function| {
            it.instructions.iter().any(|it| it.metadata.loop_mustprogress)
        };
        let callers = turn.key().calls.into_iter().scan(checked, |caller, call| {
            let callee = turn
                .view()
                .world
                .program(turn.side())
                .module
                .function(caller.instruction(call).called_function()?);
            Some(std::mem::replace(caller, callee))
        });
        let any = within.iter().chain(&around).any(|it| it.mustprogress)
            || callers.chain((!is_reducible).then_some(function)).any(has_mark);
        [all, any].map(|is_marked| if is_marked { Progress::Silent } else { Progress::None })
    }
}

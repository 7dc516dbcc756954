//! Runs both sides on one witness and says whether the target stayed within what the source allows.

use std::borrow::Cow;
use std::collections::BTreeSet;

use lockstep_model::Caveat;

use crate::compare::compare;
use crate::compare::memory_table::{BlockTable, memory_table};
use crate::machine::Machine;
use crate::options::{Detail, Options};
use crate::outcome::{Inconclusive, Outcome};
use crate::program::Pair;
use crate::run::{Note, Run};
use crate::setting::Setting;
use crate::witness::{Side, Witness};
use crate::world::World;

#[derive(Clone, Debug)]
pub struct Replay {
    pub outcome: Outcome,
    pub source: Run,
    pub target: Run,
    /// Some side treated a callee that its module defines as unknown, so `Options::run_callees` may change the outcome.
    pub calls_definition: bool,
    pub memory: Vec<BlockTable>,
    /// The unsettled points, and those of practice, whose other reading could have changed this run.
    pub unsettled: BTreeSet<Caveat>,
}

/// Runs the target and then the source, which may need the target's calls.
pub fn replay(pair: &Pair, witness: &Witness, options: &Options) -> Replay {
    let world = match prepare(pair, witness) {
        Ok(world) => world,
        Err(why) => {
            let outcome = Outcome::Inconclusive(why);
            return Replay {
                outcome,
                source: Run::default(),
                target: Run::default(),
                calls_definition: false,
                memory: Vec::new(),
                unsettled: BTreeSet::new(),
            };
        }
    };
    let mut witness = Cow::Borrowed(witness);
    let (source, target) = loop {
        let setting = |side| Setting::new(pair, side, &world, &witness, options);
        let target = Machine::new(setting(Side::Target), None).execute();
        let source = Machine::new(setting(Side::Source), Some(&target)).execute();
        // A callee that breaks a promise of the source's does not exist, so the target does not meet it either.
        if source.log.withheld.is_disjoint(&target.log.attempted) {
            break (source, target);
        }
        for change in &source.log.withheld {
            change.remove_from(witness.to_mut());
        }
    };
    let traced = options.detail == Detail::Trace;
    let mut unsettled = &source.notes.unsettled | &target.notes.unsettled;
    Replay {
        outcome: compare(&source, &target, &mut unsettled),
        unsettled,
        calls_definition: source.log.calls_definition || target.log.calls_definition,
        memory: if traced { memory_table(&world, &source, &target) } else { Vec::new() },
        source: source.run,
        target: target.run,
    }
}

fn prepare(pair: &Pair, witness: &Witness) -> Result<World, Inconclusive> {
    for side in [Side::Source, Side::Target] {
        if let Some(text) = pair.side(side).unsupported_signature() {
            return Err(Inconclusive::Unsupported(
                side,
                Note { line: pair.side(side).function.line, text },
            ));
        }
    }
    World::new(pair, witness).map_err(Inconclusive::ImpossibleWitness)
}

//! LLVM's semantics as terms.
//!
//! [`encode`] runs a target and then a source symbolically in one [`World`] of inputs. The [`Encoding`] gives the
//! conditions under which the two differ. docs/model.md defines the model.

mod call;
mod choice;
mod compare;
mod entry;
mod executor;
mod flow;
mod hints;
mod memory;
mod operand;
mod ops;
mod run;
mod settings;
mod undef_inputs;
mod value;
mod world;

use lockstep_term::{Budget, Terms};

pub use call::effects::{CallEnding, CallRecord, Effects, non_local_block};
pub use choice::{Choice, ChoiceKind, Position, Site, Step};
pub use compare::induction::{Induction, Round};
pub use compare::{Check, Obligations};
pub use hints::Guess;
pub use memory::blocks::{BlockClass, Blocks};
pub use memory::locals::Local;
pub use memory::placement::Placement;
pub use run::{Doubt, Run, Visit};
pub use settings::{Loops, Program, Reading, Settings, Side, Stop};
pub use undef_inputs::arguments_where_undef_matters;
pub use value::{Lane, Origin};
pub use world::{Input, World};

/// What a proof assumes when it does not look into a function that the module defines.
pub const CALLEES_AGREE: &str = "A function that both sides call behaves the same for both.";

/// A source and a target, run on the same inputs.
pub struct Encoding<'a> {
    pub world: World<'a>,
    pub source: Run<'a>,
    pub target: Run<'a>,
}

/// Encodes two functions of the same signature.
pub fn encode<'a>(
    terms: &'a Terms,
    source: Program<'a>,
    target: Program<'a>,
    settings: Settings,
    budget: &Budget,
) -> Result<Encoding<'a>, Stop> {
    let world = World::new(terms, source, target, settings)?;
    // The source's functional calls take their effects from the target's, so the target runs first.
    let target = executor::Executor::run(&world, Side::Target, None, budget)?;
    let source = executor::Executor::run(&world, Side::Source, Some(&target), budget)?;
    Ok(Encoding { world, source, target })
}

//! LLVM's semantics on concrete values: [`replay`] runs both sides of a [`Pair`] on a [`Witness`] and compares them.
//!
//! docs/model.md describes the model. Every lane carries a record of the choices and approximations that it depends
//! on, so a replay also says whether the difference that it found proves anything.

mod calls;
mod compare;
mod contract;
mod machine;
mod memory;
mod num;
mod ops;
mod program;
mod replay;
mod run;
mod runs;
mod show;
mod softfloat;
mod value;
pub mod witness;
mod world;

pub use compare::memory_table::{BlockTable, ByteRow};
pub use program::{Pair, Program};
pub use replay::{
    Detail, Difference, DifferenceKind, Inconclusive, Observation, Options, Outcome, Replay, replay,
};
pub use run::{CallMade, ChoiceMade, EffectKey, Ending, LoadMade, Note, Run, StepTaken};
pub use show::{show_bits, show_lanes, show_place};
pub use softfloat::Format;
pub use witness::Witness;
pub use world::label;

//! LLVM's semantics on concrete values: [`replay`] runs both sides of a [`Pair`] on a [`Witness`] and compares them.
//!
//! docs/model.md describes the model. Every lane carries a record of the choices and approximations that it depends
//! on, so a replay also says whether the difference that it found proves anything.

mod block;
mod byte;
mod calls;
mod compare;
mod contract;
mod journal;
mod library;
mod machine;
mod memory;
mod num;
mod op;
mod ops;
mod options;
mod outcome;
mod program;
mod record;
mod refinement;
mod replay;
mod run;
mod runs;
mod setting;
mod show;
mod softfloat;
mod value;
mod values;
pub mod witness;
mod world;

pub use compare::memory_table::{BlockTable, ByteRow};
pub use options::{Detail, Options};
pub use outcome::{Difference, DifferenceKind, DifferingBytes, Inconclusive, Observation, Outcome};
pub use program::{Pair, Program};
pub use replay::{Replay, replay};
pub use run::{CallMade, ChoiceMade, EffectKey, Ending, LoadMade, Note, Run, StepTaken};
pub use show::{show_bits, show_lanes, show_place};
pub use softfloat::Format;
pub use witness::Witness;
pub use world::label;

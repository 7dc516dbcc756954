//! One function's semantics as terms.
//!
//! [`run`] runs a function symbolically in a [`World`] of inputs. What happens at each loop is up to the caller's
//! [`Loops`], which gets the segments between the loop's cut points. docs/model.md defines the model.

pub mod call;
pub mod choice;
mod entry;
mod executor;
pub mod flow;
pub mod ledger;
pub mod memory;
mod operand;
pub mod ops;
pub mod refinement;
mod run;
mod settings;
pub mod shadow;
pub mod value;
mod world;

pub use call::effects::{CallEnding, CallRecord, Effects, non_local_block};
pub use choice::{Choice, ChoiceKind, Position, Site, Step};
pub use executor::{Leader, run};
pub use flow::turn::{LoopKey, Loops, Turn, Unrolled};
pub use memory::blocks::{BlockClass, Blocks};
pub use memory::locals::Local;
pub use run::{Exit, Run, Visit};
pub use settings::{Callees, Program, Result, Settings, Stop};
pub use value::{Lane, Origin};
pub use world::{Input, World};

//! One function's semantics as terms.
//!
//! [`run`] runs a function symbolically in a [`World`] of inputs. What happens at each loop is up to the caller's
//! [`Loops`], which gets the segments between the loop's cut points. docs/model.md defines the model.
//!
//! A run has five parts. Each owns its state and knows only those before it: `cursor` (the path and the ledger),
//! `access` (memory), `ops` (values), `call` (events) and `flow` (control). The other modules are the data that they make.

mod access;
pub mod blocks;
pub mod bytes;
mod call;
pub mod choice;
pub mod claims;
mod cursor;
mod cuts;
mod flow;
pub mod ledger;
mod marks;
pub mod memory;
mod ops;
mod plan;
mod polynomial;
pub mod refinement;
pub mod region;
mod run;
mod settings;
mod shadow;
mod state;
pub mod value;
mod world;

pub use blocks::{BlockClass, Blocks};
pub use choice::{Choice, ChoiceKind, Position, Site, Step};
pub use cursor::Lemmas;
pub use flow::turn::{LoopKey, Loops, Seen, Turn, Unrolled};
pub use flow::{Leader, run};
pub use memory::Local;
pub use ops::float::{is_quiet, resize_payload};
pub use run::{CallEnding, CallRecord, Exit, Run, Visit};
pub use settings::{Callees, Program, Result, Settings, Stop};
pub use state::State;
pub use value::{Lane, Origin};
pub use world::common::Common;
pub use world::effects::{Effects, non_local_block};
pub use world::{Input, World};

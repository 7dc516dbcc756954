//! LLVM's textual IR as a typed, verified module.

mod analysis;
mod decode;
pub mod edit;
mod error;
mod intrinsic;
mod layout;
mod library;
mod model;
mod names;
mod parse;
mod pasted;
mod print;
mod references;
mod rewrite;
mod verify;

pub use analysis::cfg::Cfg;
pub use analysis::claims::Claims;
pub use analysis::dominators::Dominators;
pub use analysis::exposure::Exposure;
pub use analysis::float_environment::{Constrained, RoundingMode};
pub use analysis::initialisers::{same_constant, same_initialiser, split_constant};
pub use analysis::loops::{Loop, LoopForest};
pub use analysis::regions::{Part, Region};
pub use analysis::sameness::same_function;
pub use analysis::slots::{SlotUse, Slots};
pub use decode::{decode, is_bitcode, refuse_bitcode};
pub use error::Error;
pub use intrinsic::Intrinsic;
pub use layout::DataLayout;
pub use library::{
    LibraryFunction, StringFunction, is_c_library_name, is_maths_name, only_reads_arguments, prints,
};
pub use model::{
    attributes::*, gap::*, ids::*, instruction::*, keywords::*, metadata::*, module::*, types::*,
    value::*,
};
pub use names::spell_name;
pub use parse::harmless::is_harmless_metadata;
pub use parse::words::{Word, items};
pub use parse::{parse, parse_tolerantly};
pub use pasted::{
    Comparison, Note, Reading, Scope, Wanted, is_pasted_form, read_pasted, span_in_pasted,
};
pub use rewrite::library::{dropped_library_calls, with_library_spelt_out};
pub use rewrite::loops::as_loops;
pub use rewrite::{Lowered, Lowering, OPAQUE, Obstacle, ObstacleKind, Stance, is_x87_arithmetic};

/// The longest text that `parse` accepts.
pub const MAX_TEXT_BYTES: usize = 64 << 20;
/// How deep types, constants and metadata may nest.
pub const MAX_NESTING: u32 = 256;

//! LLVM's textual IR as a typed, verified module.

mod analysis;
mod decode;
mod error;
mod intrinsic;
mod layout;
mod library;
mod model;
mod print;

pub use analysis::cfg::Cfg;
pub use analysis::dominators::Dominators;
pub use analysis::loops::{Loop, LoopForest};
pub use decode::decode;
pub use error::Error;
pub use intrinsic::Intrinsic;
pub use layout::DataLayout;
pub use library::{LibraryFunction, is_c_library_name};
pub use model::{
    attributes::*, ids::*, instruction::*, keywords::*, metadata::*, module::*, types::*, value::*,
};

/// The longest text that `parse` accepts.
pub const MAX_TEXT_BYTES: usize = 64 << 20;
/// How deep types, constants and metadata may nest.
pub const MAX_NESTING: u32 = 256;

/// Parses and verifies a module. There is at least one error if it fails.
pub fn parse(text: &str) -> Result<Module, Vec<Error>> {
    Err(vec![Error::new(text, Span::default(), "reading IR is not implemented yet")])
}

/// Whether two functions are identical but for local names, together with everything that they refer to. It errs towards no.
pub fn same_function(_: &Module, _: FunctionId, _: &Module, _: FunctionId) -> bool {
    false
}

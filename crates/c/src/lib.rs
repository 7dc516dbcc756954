//! What C adds to the IR that clang makes of it.
//!
//! [`lower`] rewrites two C functions so that equivalence, the relation for C, is refinement between the results. The
//! encoder and the interpreter then need to know next to nothing of C. [`present`] puts what they find in C's terms.

pub mod annotations;

mod padding;
pub mod present;
mod rewrite;
mod types;

use lockstep_ir::edit;
use lockstep_ir::{FunctionId, Module};

pub use rewrite::{
    Assumption, Check, Hazard, HazardKind, Lowered, Obstacle, Settings, Statics, Strings,
    erase_marks, is_unchanged, lower, undeclared_function,
};
pub use types::{first_line, is_from_header, line_of_global};

/// A function, compiled by clang with [`CLANG_ARGUMENTS`].
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub module: &'a Module,
    pub function: FunctionId,
}

/// How a host must call clang, before its own `-I`, `-D` and files.
pub const CLANG_ARGUMENTS: &[&str] = &[
    "-S",
    "-emit-llvm",
    "-O0",
    "-g",
    "-fno-discard-value-names",
    "-Xclang",
    "-disable-O0-optnone",
    // LLVM would inline `always_inline` functions, and lose their variables' marks.
    "-Xclang",
    "-disable-llvm-passes",
    // A function of the user's keeps its own meaning, whatever it is called.
    "-fno-builtin",
    "-ffp-contract=off",
    // Without optimisation, clang leaves out the body of an `inline` function.
    "-Dinline=",
    "-D__inline=",
    "-D__inline__=",
    "-fgnu89-inline",
    // A `static` function can be compared though nothing calls it.
    "-femit-all-decls",
    // glibc's `isalpha` and its kin are then calls, and not reads of its tables.
    "-D__NO_CTYPE",
    // Programs written for llrêve often use `__mark` without declaring it.
    "-Wno-error=implicit-function-declaration",
];

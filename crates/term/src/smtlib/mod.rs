//! SMT-LIB out, and s-expressions and models in.

mod print;
mod read;
mod sexp;

pub use print::{script, sort_text, standard_script, symbol, term_text};
pub(crate) use read::read_answer;
pub use sexp::Sexp;

//! Hash-consed terms, their rewriting and evaluation, and the solver interface.
//!
//! ```
//! use lockstep_term::{Bv, Model, Sort, Terms};
//!
//! let t = Terms::new();
//! let x = t.var("x", Sort::BitVec(8));
//! let doubled = t.add(x, x);
//! let mut model = Model::default();
//! model.set(x, Bv::new(8, 200));
//! assert_eq!(model.eval_bv(&t, doubled), Bv::new(8, 144));
//! ```

mod arena;
mod bounds;
mod budget;
mod build;
mod bv;
mod eval;
mod float;
mod float_eval;
mod model;
mod op;
mod rewrite;
pub mod smtlib;
mod solver;
mod walk;
mod z3;

pub use arena::{Function, Signature, Term, Terms};
pub use bounds::Bounds;
pub use budget::{Budget, Meter, Unknown};
pub use bv::Bv;
pub use eval::{ArrayValue, Value};
pub use float::{FloatFormat, FloatOp, Rounding};
pub use model::{Model, Table};
pub use op::{Args, Node, Op, Scalar, Sort};
pub use solver::{Answer, Query, Solver};
pub use walk::Substitution;
pub use z3::{Transport, Z3Solver};

//! Facts derived from a verified module.

mod aliasing;
mod call_attributes;
pub(crate) mod cfg;
pub(crate) mod dominators;
pub(crate) mod float_environment;
pub(crate) mod loops;
pub(crate) mod sameness;

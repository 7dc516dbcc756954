//! Facts derived from a verified module.

mod aliasing;
mod allocator_calls;
mod call_attributes;
pub(crate) mod cfg;
pub(crate) mod claims;
pub(crate) mod dominators;
mod effects;
pub(crate) mod exposure;
pub(crate) mod float_environment;
pub(crate) mod initialisers;
mod interposition;
mod library_calls;
pub(crate) mod loops;
pub(crate) mod regions;
pub(crate) mod sameness;
pub(crate) mod slots;

//! Blocks, bytes and the operations on them.

pub(crate) mod access;

mod allocation;
pub(crate) mod block;
pub(crate) mod bulk;
pub(crate) mod bytes;
mod inputs;
mod masked;
mod strings;

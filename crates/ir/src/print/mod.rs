//! A module as text that parses to the same module.

pub(crate) mod types;

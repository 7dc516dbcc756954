//! The plain data that a module consists of.

pub(crate) mod attributes;
pub(crate) mod flag_names;
pub(crate) mod gap;
pub(crate) mod ids;
pub(crate) mod instruction;
pub(crate) mod keywords;
pub(crate) mod metadata;
pub(crate) mod module;
pub(crate) mod types;
pub(crate) mod value;

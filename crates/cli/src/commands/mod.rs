//! One module for each family of subcommands.

#[cfg(feature = "verify-docs")]
pub mod docs;
pub mod links;
#[cfg(feature = "verify-docs")]
mod snippets;
pub mod verify;

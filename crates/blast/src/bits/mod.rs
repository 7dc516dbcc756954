//! The bit level: gates, circuits for words, and deciding whether some gates can all be true.

mod aig;
mod blaster;
mod circuits;
mod enumerate;
mod prover;
mod sat;
mod sweep;

pub(crate) use aig::{Aig, Assignment, Lit};
pub(crate) use blaster::{Blaster, Treatment};
pub(crate) use prover::Prover;

pub(crate) use sat::{Sat, Theory};

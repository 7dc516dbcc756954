//! Counterexamples that explain themselves.

mod counterexample;

pub use counterexample::*;

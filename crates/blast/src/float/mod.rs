//! Floating-point operators as bit-vector terms.
//!
//! Arithmetic is split in two. Signs, zeros, infinities and NaNs are cheap and always exact. What remains is a *core*
//! on finite non-zero magnitudes, which stays an uninterpreted function until a proof turns out to need its circuit.

mod convert;
mod core;
mod number;
mod special;
#[cfg(test)]
mod tests;

pub(crate) use self::core::{Core, Cores};
pub(crate) use special::lower;

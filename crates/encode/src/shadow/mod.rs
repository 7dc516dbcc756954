//! The source in the target's shadow, which makes the cost of a proof follow the change.
//!
//! Wherever a lemma shows that a value, a path or the memory of the target refines the source's own, the source goes on
//! with the target's. What has not changed then gives the same terms on both sides, and needs no solver. The source so
//! encoded refines the real one, so a proof about it counts. Which lemmas are tried is only a guess.

pub mod samples;
pub mod states;
pub mod twins;
pub mod values;

//! Which loops a run may have begun.

pub(crate) const MAX_CUTS: u32 = 1 << 9;

/// The numbers of the cuts that a run may have passed. Loops on exclusive paths make this no order.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Cuts([u64; MAX_CUTS as usize / 64]);

impl Cuts {
    pub(crate) fn insert(&mut self, number: u32) {
        self.0[number as usize / 64] |= 1 << (number % 64);
    }

    pub(crate) fn union(self, other: Cuts) -> Cuts {
        Cuts(std::array::from_fn(|at| self.0[at] | other.0[at]))
    }

    /// Whether what was made at these may depend on an iteration that has not begun at `other`.
    pub fn is_ahead_of(self, other: Cuts) -> bool {
        self.0.iter().zip(other.0).any(|(own, theirs)| own & !theirs != 0)
    }
}

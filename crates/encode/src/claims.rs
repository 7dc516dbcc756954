//! What attributes promise.

use lockstep_ir::{CallAttributes, MemoryEffects, ModRef, ValueAttributes};
use lockstep_model::{Claim, Enforcement, Promise};

/// Whether undef or poison in this place is undefined behaviour.
pub fn must_be_defined(attributes: &ValueAttributes) -> bool {
    attributes.noundef
        || attributes.dereferenceable > 0
        || attributes.dereferenceable_or_null > 0
        || attributes.byval.is_some()
        || attributes.sret.is_some()
}

/// The claims that are enforced in one of these ways, each with its position in [`CallAttributes::claims`].
pub fn claims_with(attributes: &CallAttributes, ways: &[Enforcement]) -> Vec<(usize, Claim)> {
    let all = attributes.claims().enumerate();
    let all =
        all.flat_map(|(slot, claims)| claims.into_iter().flatten().map(move |claim| (slot, claim)));
    all.filter(|(_, claim)| ways.contains(&claim.promise.enforcement())).collect()
}

/// What a call's attributes promise of the callee. These limit its effect instead of being checked against it.
#[derive(Clone, Debug, Default)]
pub struct Promises {
    pub memory: MemoryEffects,
    claims: Vec<(usize, Claim)>,
}

impl Promises {
    pub fn new(attributes: &CallAttributes, more: impl IntoIterator<Item = Claim>) -> Promises {
        let mut claims = claims_with(attributes, &[Enforcement::Checked, Enforcement::Matched]);
        // How a callee was compiled is no promise of its caller's.
        claims.retain(|(_, claim)| claim.promise != Promise::Processor);
        claims.extend(more.into_iter().map(|claim| (0, claim)));
        Promises { memory: attributes.function.memory, claims }
    }

    /// One of these that `other` does not include.
    pub fn beyond(&self, other: &Promises) -> Option<Promise> {
        let is_covered = |(slot, claim): &(usize, Claim)| {
            other.claims.iter().any(|(at, theirs)| at == slot && theirs.covers(claim))
        };
        self.claims.iter().find(|claim| !is_covered(claim)).map(|(_, claim)| claim.promise)
    }

    /// Whether the callee writes some kind of memory without reading it.
    pub fn writes_blindly(&self) -> bool {
        [self.memory.inaccessible, self.memory.other].contains(&ModRef::WRITE)
    }

    pub fn restrict_memory(&self) -> bool {
        self.memory != MemoryEffects::default()
    }
}

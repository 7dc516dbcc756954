//! A promise as some text makes it.

use crate::{Promise, Strength};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    pub promise: Promise,
    pub amount: Amount,
}

/// How much of a promise is made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Amount {
    Whole,
    Number(u64),
    /// One bit for each thing that is ruled out.
    Excludes(u64),
    /// Half-open ranges of offsets.
    Ranges(Vec<(i64, i64)>),
    /// A spelling that means the same in every module.
    Text(String),
}

impl Claim {
    pub fn whole(promise: Promise) -> Claim {
        Claim { promise, amount: Amount::Whole }
    }

    /// Whether whatever keeps this claim keeps `other` too.
    pub fn covers(&self, other: &Claim) -> bool {
        use Amount::{Excludes, Number, Ranges};
        self.promise == other.promise
            && match (self.promise.row().strength, &self.amount, &other.amount) {
                (Strength::Greater, Number(own), Number(theirs)) => own >= theirs,
                (Strength::Superset, Excludes(own), Excludes(theirs)) => theirs & !own == 0,
                (Strength::Superset, Ranges(own), Ranges(theirs)) => theirs
                    .iter()
                    .all(|inner| own.iter().any(|outer| outer.0 <= inner.0 && inner.1 <= outer.1)),
                (_, own, theirs) => own == theirs,
            }
    }

    pub fn is_covered_by(&self, claims: &[Claim]) -> bool {
        claims.iter().any(|claim| claim.covers(self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strength_follows_the_row() {
        let claim = |promise, amount| Claim { promise, amount };
        let ordered = [
            (Promise::Align, Amount::Number(8), Amount::Number(4)),
            (Promise::FpMath, Amount::Number(1000), Amount::Number(1)),
            (Promise::Memory, Amount::Excludes(0b11), Amount::Excludes(0b10)),
            (Promise::Initializes, Amount::Ranges(vec![(0, 8)]), Amount::Ranges(vec![(4, 8)])),
        ];
        for (promise, strong, weak) in ordered {
            let (strong, weak) = (claim(promise, strong), claim(promise, weak));
            assert!(strong.covers(&weak) && !weak.covers(&strong), "{promise:?}");
        }
        assert!(!Claim::whole(Promise::NoSync).covers(&Claim::whole(Promise::NoFree)));
    }
}

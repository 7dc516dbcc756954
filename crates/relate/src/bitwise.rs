//! Operations that have no arithmetic meaning, as bit-vector terms.

use lockstep_term::{Term, Terms};

#[derive(Clone, Copy)]
pub enum Bitwise {
    Popcount,
    LeadingZeros,
    TrailingZeros,
    SwapBytes,
}

impl Bitwise {
    pub fn apply(self, t: &Terms, a: Term) -> Term {
        match self {
            Self::Popcount => t.popcount(a),
            Self::LeadingZeros => t.clz(a),
            Self::TrailingZeros => t.ctz(a),
            Self::SwapBytes => {
                t.concat_all((0..t.width(a) / 8).map(|byte| t.extract(a, byte * 8 + 7, byte * 8)))
            }
        }
    }
}

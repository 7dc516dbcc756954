//! Polynomials over terms, with coefficients modulo a power of two.

use smallvec::SmallVec;

use crate::{Bv, Term};

/// A sorted product of one or more atoms.
pub(super) type Monomial = SmallVec<[Term; 4]>;

const MOST_MONOMIALS: usize = 24;
const HIGHEST_DEGREE: usize = 8;

/// The monomials are sorted and distinct, and no coefficient is zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Polynomial {
    pub monomials: Vec<(Monomial, Bv)>,
    pub constant: Bv,
}

impl Polynomial {
    pub fn constant(constant: Bv) -> Polynomial {
        Polynomial { monomials: Vec::new(), constant }
    }

    pub fn atom(term: Term, width: u32) -> Polynomial {
        Polynomial {
            monomials: vec![(Monomial::from_slice(&[term]), Bv::one(width))],
            constant: Bv::zero(width),
        }
    }

    /// `None` if the result is too large to be worth keeping.
    fn collect(mut monomials: Vec<(Monomial, Bv)>, constant: Bv) -> Option<Polynomial> {
        monomials.sort_by(|a, b| a.0.cmp(&b.0));
        monomials.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            if same {
                kept.1 = kept.1.add(&next.1);
            }
            same
        });
        monomials.retain(|(_, coefficient)| !coefficient.is_zero());
        let small = monomials.len() <= MOST_MONOMIALS
            && monomials.iter().all(|(it, _)| it.len() <= HIGHEST_DEGREE);
        small.then_some(Polynomial { monomials, constant })
    }

    fn scaled_monomials(&self, factor: &Bv) -> impl Iterator<Item = (Monomial, Bv)> {
        self.monomials
            .iter()
            .map(|(monomial, coefficient)| (monomial.clone(), coefficient.mul(factor)))
    }

    /// Multiplies by an odd number, which keeps every monomial.
    pub fn scaled(&self, odd: &Bv) -> Polynomial {
        Polynomial {
            monomials: self.scaled_monomials(odd).collect(),
            constant: self.constant.mul(odd),
        }
    }

    pub fn add(&self, other: &Polynomial) -> Option<Polynomial> {
        Polynomial::collect(
            [&self.monomials[..], &other.monomials].concat(),
            self.constant.add(&other.constant),
        )
    }

    pub fn sub(&self, other: &Polynomial) -> Option<Polynomial> {
        self.add(&other.scaled(&Bv::ones(self.constant.width())))
    }

    pub fn mul(&self, other: &Polynomial) -> Option<Polynomial> {
        if self.monomials.len() * other.monomials.len() > 2 * MOST_MONOMIALS {
            return None;
        }
        let mut monomials: Vec<_> = self
            .scaled_monomials(&other.constant)
            .chain(other.scaled_monomials(&self.constant))
            .collect();
        for (left, factor) in &self.monomials {
            for (mut product, coefficient) in other.scaled_monomials(factor) {
                product.extend_from_slice(left);
                product.sort_unstable();
                monomials.push((product, coefficient));
            }
        }
        Polynomial::collect(monomials, self.constant.mul(&other.constant))
    }

    pub fn atoms(&self) -> impl Iterator<Item = Term> {
        self.monomials.iter().flat_map(|(monomial, _)| monomial.iter().copied())
    }

    pub fn is_linear(&self) -> bool {
        self.monomials.iter().all(|(monomial, _)| monomial.len() == 1)
    }

    /// Whether some atom of the operands is gone from this result.
    pub fn lost_atom_of(&self, operands: [&Polynomial; 2]) -> bool {
        operands
            .iter()
            .flat_map(|operand| operand.atoms())
            .any(|atom| self.atoms().all(|kept| kept != atom))
    }
}

//! Sums of integer variables.

use super::simplex::{Overflow, Sum, fits};

/// A sum of variables and a constant, with the least and greatest value that it can have.
#[derive(Clone)]
pub struct Linear {
    pub sum: Sum,
    pub constant: i128,
    pub least: i128,
    pub greatest: i128,
}

impl Linear {
    pub fn constant(constant: i128) -> Linear {
        Linear { sum: Vec::new(), constant, least: constant, greatest: constant }
    }

    pub fn plus(&self, factor: i128, other: &Linear) -> Result<Linear, Overflow> {
        let add = |own: i128, theirs: i128| {
            let sum = theirs.checked_mul(factor).and_then(|it| it.checked_add(own));
            fits(sum.filter(|it| it.unsigned_abs() < 1 << 125))
        };
        let mut sum = self.sum.clone();
        for &(variable, theirs) in &other.sum {
            match sum.binary_search_by_key(&variable, |part| part.0) {
                Ok(at) => sum[at].1 = add(sum[at].1, theirs)?,
                Err(at) => sum.insert(at, (variable, add(0, theirs)?)),
            }
        }
        sum.retain(|part| part.1 != 0);
        let (low, high) =
            if factor < 0 { (other.greatest, other.least) } else { (other.least, other.greatest) };
        Ok(Linear {
            sum,
            constant: add(self.constant, other.constant)?,
            least: add(self.least, low)?,
            greatest: add(self.greatest, high)?,
        })
    }

    pub fn minus(&self, other: &Linear) -> Result<Linear, Overflow> {
        self.plus(-1, other)
    }

    pub fn times(&self, factor: i128) -> Result<Linear, Overflow> {
        Linear::constant(0).plus(factor, self)
    }

    pub fn shifted(&self, by: i128) -> Result<Linear, Overflow> {
        self.plus(1, &Linear::constant(by))
    }
}

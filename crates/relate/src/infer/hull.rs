//! The linear equations that all samples satisfy: a null space, found modulo a prime and then confirmed exactly.

use lockstep_term::Term;
use num_integer::Integer;

use crate::arena::Arena;

const PRIME: u64 = (1 << 61) - 1;
/// An equation with larger coefficients is an accident of having few samples.
const LARGEST_COEFFICIENT: i128 = 1 << 16;

/// The sum of the columns, each times its coefficient, is the constant. The first column is determined by the others.
#[derive(Debug, PartialEq)]
pub(super) struct Equation {
    pub coefficients: Vec<(usize, i128)>,
    pub constant: i128,
}

impl Equation {
    fn sum(coefficients: &[(usize, i128)], row: &[i128]) -> Option<i128> {
        coefficients.iter().try_fold(0i128, |sum, &(column, factor)| {
            sum.checked_add(row[column].checked_mul(factor)?)
        })
    }

    fn confirmed(coefficients: Vec<(usize, i128)>, rows: &[Vec<i128>]) -> Option<Self> {
        let constant = Self::sum(&coefficients, &rows[0])?;
        let is_small = coefficients.iter().all(|(_, factor)| factor.abs() <= LARGEST_COEFFICIENT);
        let holds = rows.iter().all(|row| Self::sum(&coefficients, row) == Some(constant));
        (is_small && holds).then_some(Self { coefficients, constant })
    }

    pub fn holds_modulo(&self, row: &[i128], modulus: i128) -> bool {
        Self::sum(&self.coefficients, row)
            .is_some_and(|sum| sum.wrapping_sub(self.constant) % modulus == 0)
    }

    /// The term that the equation says is zero.
    pub fn difference(&self, t: &Arena, columns: &[Term]) -> Term {
        let products = self
            .coefficients
            .iter()
            .map(|&(column, factor)| t.int_mul(t.int(factor), columns[column]));
        products.fold(t.int(-self.constant), |sum, product| t.int_add(sum, product))
    }

    pub fn term(&self, t: &Arena, columns: &[Term]) -> Term {
        t.eq(self.difference(t, columns), t.int(0))
    }
}

fn times(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    ((product >> 61) as u64 + (product as u64 & PRIME)) % PRIME
}

fn inverse(value: u64) -> u64 {
    i128::from(value).extended_gcd(&PRIME.into()).x.rem_euclid(PRIME.into()) as u64
}

/// The small fraction that a residue stands for.
fn fraction(residue: u64) -> Option<(i128, i128)> {
    let (mut previous, mut current) = ((i128::from(PRIME), 0), (i128::from(residue), 1i128));
    while current.0 > LARGEST_COEFFICIENT {
        let quotient = previous.0 / current.0;
        (previous, current) =
            (current, (previous.0 - quotient * current.0, previous.1 - quotient * current.1));
    }
    (current.1.abs() <= LARGEST_COEFFICIENT)
        .then(|| (current.0 * current.1.signum(), current.1.abs()))
}

/// `row` minus `factor` times `other`.
fn subtract(row: &mut [u64], other: &[u64], factor: u64) {
    if factor != 0 {
        row.iter_mut()
            .zip(other)
            .for_each(|(own, &theirs)| *own = (*own + PRIME - times(theirs, factor)) % PRIME);
    }
}

/// An equation for each column that earlier ones determine.
pub(super) fn equations(rows: &[Vec<i128>]) -> Vec<Equation> {
    let Some(origin) = rows.first() else { return Vec::new() };
    // The reduced row echelon form of the differences from the first row, with each row's pivot.
    let mut basis: Vec<(usize, Vec<u64>)> = Vec::new();
    for row in rows {
        let mut rest: Vec<u64> =
            row.iter().zip(origin).map(|(a, b)| (a - b).rem_euclid(PRIME.into()) as u64).collect();
        for (pivot, known) in &basis {
            let factor = rest[*pivot];
            subtract(&mut rest, known, factor);
        }
        let Some(pivot) = rest.iter().position(|&each| each != 0) else { continue };
        let scale = inverse(rest[pivot]);
        rest.iter_mut().for_each(|each| *each = times(*each, scale));
        for (_, known) in &mut basis {
            let factor = known[pivot];
            subtract(known, &rest, factor);
        }
        basis.push((pivot, rest));
        if basis.len() == origin.len() {
            break;
        }
    }
    let solved = |column: usize, others: Vec<(usize, u64)>| {
        let fractions = others
            .into_iter()
            .filter(|&(_, factor)| factor != 0)
            .map(|(other, factor)| Some((other, fraction(factor)?)));
        let fractions: Vec<_> = fractions.collect::<Option<_>>()?;
        let scale = fractions.iter().try_fold(1i128, |scale, (_, (_, below))| {
            Some(scale.lcm(below)).filter(|&scale| scale <= LARGEST_COEFFICIENT)
        })?;
        let others =
            fractions.into_iter().map(|(other, (above, below))| (other, -above * (scale / below)));
        Equation::confirmed([(column, scale)].into_iter().chain(others).collect(), rows)
    };
    let equation = |column: usize| {
        // A relation between just two columns is clearer, and survives when the general one has huge coefficients.
        let pair = basis.iter().find(|(_, row)| row[column] != 0).and_then(|(_, row)| {
            let is_parallel = |&other: &usize| {
                row[other] != 0
                    && basis.iter().all(|(_, each)| {
                        times(each[column], row[other]) == times(each[other], row[column])
                    })
            };
            (0..column).filter(is_parallel).find_map(|other| {
                solved(column, vec![(other, times(row[column], inverse(row[other])))])
            })
        });
        pair.or_else(|| {
            solved(column, basis.iter().map(|(pivot, row)| (*pivot, row[column])).collect())
        })
    };
    (0..origin.len())
        .filter(|column| basis.iter().all(|(pivot, _)| pivot != column))
        .filter_map(equation)
        .collect()
}

/// The equations between `columns` that hold in every row.
pub(crate) fn linear_relations(t: &Arena, columns: &[Term], rows: &[Vec<i128>]) -> Vec<Term> {
    equations(rows).iter().map(|equation| equation.term(t, columns)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_fractional_coefficients_and_a_large_constant() {
        let rows: Vec<_> = [(0, 0), (2, 7), (8, -1), (-4, 3)]
            .map(|(x, y)| vec![x, y, x / 2 - 5 * y + (1 << 40)])
            .into();
        assert_eq!(
            equations(&rows),
            [Equation { coefficients: vec![(2, 2), (0, -1), (1, 10)], constant: 1 << 41 }]
        );
    }

    #[test]
    fn keeps_a_simple_relation_among_accidental_ones() {
        let rows = [vec![0, 0, 0], vec![1_000_003, 777_781, 1_555_562]];
        assert_eq!(
            equations(&rows),
            [Equation { coefficients: vec![(2, 1), (1, -2)], constant: 0 }]
        );
    }
}

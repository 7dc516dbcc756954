//! Finds integers within bounds, some of them sums of the others, by the simplex method and branching.

use rustc_hash::FxHashMap;

use super::fraction::{Fraction, gcd};

const DEEPEST_BRANCH: u32 = 96;
const MOST_BRANCHES: u32 = 1000;
/// A variable with no more values than this is made whole first. It most likely counts wrap-arounds.
const FEW_VALUES: u128 = 1 << 10;

pub type Variable = usize;
/// Variables in order, each with a factor other than zero.
pub type Sum = Vec<(Variable, i128)>;
type Row = Vec<(Variable, Fraction)>;

/// Why a bound holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Definition,
    /// The caller's fact with this number.
    Fact(usize),
    /// The choice made at this depth of the search.
    Branch(u32),
}

#[derive(Debug)]
pub enum Failure {
    /// These cannot all hold.
    Conflict(Vec<Reason>),
    /// The numbers or the search grew too large.
    GaveUp,
}

pub fn fits<T>(result: Option<T>) -> Result<T, Failure> {
    result.ok_or(Failure::GaveUp)
}

#[derive(Clone, Copy)]
struct Bound {
    value: i128,
    reason: Reason,
}

#[derive(Default)]
pub struct Simplex {
    lower: Vec<Bound>,
    upper: Vec<Bound>,
    values: Vec<Fraction>,
    /// For each basic variable, its value in terms of those that are not. The latter are always within their bounds.
    rows: Vec<Option<Row>>,
    sums: FxHashMap<Sum, Variable>,
    /// The variables that are not sums. Where these are whole, so are the rest.
    originals: Vec<Variable>,
    exclusions: Vec<(Variable, i128, Reason)>,
    branches: u32,
    /// The number of entries of rows that have been visited.
    pub work: u64,
}

impl Simplex {
    pub fn variable(&mut self, least: i128, greatest: i128) -> Variable {
        self.originals.push(self.values.len());
        self.push(least, greatest, 0.clamp(least, greatest).into(), None)
    }

    fn push(&mut self, least: i128, greatest: i128, value: Fraction, row: Option<Row>) -> Variable {
        self.lower.push(Bound { value: least, reason: Reason::Definition });
        self.upper.push(Bound { value: greatest, reason: Reason::Definition });
        self.values.push(value);
        self.rows.push(row);
        self.values.len() - 1
    }

    /// A variable and a factor whose product is the sum, which is not empty. All sums come before [`Simplex::solve`].
    fn name(&mut self, sum: &Sum) -> Result<(Variable, i128), Failure> {
        let factor = sum.iter().fold(0, |common, part| gcd(common, part.1)) * sum[0].1.signum();
        if let [(only, _)] = sum[..] {
            return Ok((only, factor));
        }
        let sum: Sum = sum.iter().map(|&(variable, own)| (variable, own / factor)).collect();
        if let Some(&known) = self.sums.get(&sum) {
            return Ok((known, factor));
        }
        let row: Row = sum.iter().map(|&(variable, own)| (variable, own.into())).collect();
        let value = row.iter().try_fold(Fraction::ZERO, |total, &(variable, own)| {
            total.plus(own.times(self.values[variable])?)
        });
        let variable = self.push(i128::MIN, i128::MAX, fits(value)?, Some(row));
        self.sums.insert(sum, variable);
        Ok((variable, factor))
    }

    pub fn at_most(&mut self, sum: &Sum, limit: i128, reason: Reason) -> Result<(), Failure> {
        if sum.is_empty() {
            return if limit >= 0 { Ok(()) } else { Err(Failure::Conflict(vec![reason])) };
        }
        let (variable, factor) = self.name(sum)?;
        let value = limit.div_euclid(factor.abs()) * factor.signum();
        self.tighten(variable, factor > 0, Bound { value, reason })
    }

    pub fn exclude(&mut self, sum: &Sum, value: i128, reason: Reason) -> Result<(), Failure> {
        if sum.is_empty() {
            return if value != 0 { Ok(()) } else { Err(Failure::Conflict(vec![reason])) };
        }
        let (variable, factor) = self.name(sum)?;
        self.exclusions.extend((value % factor == 0).then(|| (variable, value / factor, reason)));
        Ok(())
    }

    /// After [`Simplex::solve`] has succeeded.
    pub fn value(&self, variable: Variable) -> i128 {
        self.values[variable].floor()
    }

    fn tighten(&mut self, variable: Variable, is_upper: bool, new: Bound) -> Result<(), Failure> {
        let (lower, upper) = (self.lower[variable], self.upper[variable]);
        match is_upper {
            true if new.value < lower.value => {
                return Err(Failure::Conflict(vec![new.reason, lower.reason]));
            }
            false if new.value > upper.value => {
                return Err(Failure::Conflict(vec![new.reason, upper.reason]));
            }
            true if new.value < upper.value => self.upper[variable] = new,
            false if new.value > lower.value => self.lower[variable] = new,
            _ => {}
        }
        match self.broken_bound(variable) {
            Some(bound) if self.rows[variable].is_none() => {
                fits(self.distance(variable, bound).and_then(|step| self.shift(variable, step)))
            }
            _ => Ok(()),
        }
    }

    fn broken_bound(&self, variable: Variable) -> Option<Bound> {
        let (value, lower, upper) =
            (self.values[variable], self.lower[variable], self.upper[variable]);
        if value.floor() < lower.value {
            Some(lower)
        } else {
            (value.ceiling() > upper.value).then_some(upper)
        }
    }

    fn distance(&self, variable: Variable, bound: Bound) -> Option<Fraction> {
        Fraction::from(bound.value).plus(self.values[variable].negated()?)
    }

    /// Moves a variable that is not basic.
    fn shift(&mut self, variable: Variable, step: Fraction) -> Option<()> {
        self.values[variable] = self.values[variable].plus(step)?;
        for (row, value) in self.rows.iter().zip(&mut self.values) {
            if let Some((row, Ok(at))) = row.as_ref().map(|row| (row, position(row, variable))) {
                *value = value.plus(row[at].1.times(step)?)?;
            }
        }
        self.work += self.rows.len() as u64;
        Some(())
    }

    /// Brings all variables within their bounds, with fractions allowed. Taking the first candidate rules out cycles.
    fn relax(&mut self) -> Result<(), Failure> {
        while let Some((basic, broken)) =
            (0..self.values.len()).find_map(|it| Some((it, self.broken_bound(it)?)))
        {
            let distance = fits(self.distance(basic, broken))?;
            let row = self.rows[basic].as_deref().expect("only basic variables leave their bounds");
            let limit = |&(variable, factor): &(Variable, Fraction)| {
                let rises = factor.is_positive() == distance.is_positive();
                if rises { self.upper[variable] } else { self.lower[variable] }
            };
            let free = row.iter().find(|entry| self.values[entry.0] != limit(entry).value.into());
            let Some(&(entering, factor)) = free else {
                let reasons = row.iter().map(limit).chain([broken]).map(|bound| bound.reason);
                return Err(Failure::Conflict(reasons.collect()));
            };
            let inverse = fits(factor.inverse())?;
            fits(distance.times(inverse).and_then(|step| self.shift(entering, step)))?;
            fits(self.pivot(basic, entering, inverse))?;
        }
        Ok(())
    }

    /// `inverse` is that of the factor of `entering` in the row of `leaving`.
    fn pivot(&mut self, leaving: Variable, entering: Variable, inverse: Fraction) -> Option<()> {
        let mut old = self.rows[leaving].take()?;
        old.retain(|entry| entry.0 != entering);
        let solved = add_multiple(&[(leaving, inverse)], inverse.negated()?, &old)?;
        for row in self.rows.iter_mut().flatten() {
            if let Ok(at) = position(row, entering) {
                let (_, factor) = row.remove(at);
                *row = add_multiple(row, factor, &solved)?;
                self.work += 4 * row.len() as u64;
            }
        }
        self.rows[entering] = Some(solved);
        Some(())
    }

    pub fn solve(&mut self) -> Result<(), Failure> {
        self.search(0)
    }

    fn search(&mut self, depth: u32) -> Result<(), Failure> {
        self.relax()?;
        let Some((variable, limits, cause)) = self.split() else { return Ok(()) };
        self.branches += 1;
        if depth >= DEEPEST_BRANCH || self.branches > MOST_BRANCHES {
            return Err(Failure::GaveUp);
        }
        let (reason, mut reasons) = (Reason::Branch(depth), vec![cause]);
        let saved = (self.lower[variable], self.upper[variable]);
        let mut sides = [(true, limits[0]), (false, limits[1])];
        sides.sort_by_key(|side| (side.1.unsigned_abs(), side.0));
        for (is_upper, value) in sides {
            let outcome = self
                .tighten(variable, is_upper, Bound { value, reason })
                .and_then(|()| self.search(depth + 1));
            match outcome {
                Err(Failure::Conflict(found)) => {
                    (self.lower[variable], self.upper[variable]) = saved;
                    if !found.contains(&reason) {
                        return Err(Failure::Conflict(found));
                    }
                    reasons.extend(found.into_iter().filter(|&other| other != reason));
                }
                outcome => return outcome,
            }
        }
        reasons.sort_unstable();
        reasons.dedup();
        Err(Failure::Conflict(reasons))
    }

    /// A variable whose value will not do, the nearest values on either side that may, and why.
    fn split(&self) -> Option<(Variable, [i128; 2], Reason)> {
        let range = |it: Variable| self.upper[it].value.abs_diff(self.lower[it].value);
        let fractional = (self.originals.iter().copied())
            .filter(|&it| !self.values[it].is_whole())
            .min_by_key(|&it| range(it));
        let around = |it: Variable| {
            (it, [self.values[it].floor(), self.values[it].ceiling()], Reason::Definition)
        };
        let excluded = || {
            let found = self.exclusions.iter().find(|it| self.values[it.0] == it.1.into());
            found.map(|&(variable, value, reason)| (variable, [value - 1, value + 1], reason))
        };
        (fractional.filter(|&it| range(it) <= FEW_VALUES).map(around))
            .or_else(excluded)
            .or(fractional.map(around))
    }
}

fn position(row: &[(Variable, Fraction)], variable: Variable) -> Result<usize, usize> {
    row.binary_search_by_key(&variable, |entry| entry.0)
}

fn add_multiple(
    row: &[(Variable, Fraction)],
    factor: Fraction,
    other: &[(Variable, Fraction)],
) -> Option<Row> {
    let mut sum = row.to_vec();
    for &(variable, own) in other {
        let addend = own.times(factor)?;
        match position(&sum, variable) {
            Ok(at) => sum[at].1 = sum[at].1.plus(addend)?,
            Err(at) => sum.insert(at, (variable, addend)),
        }
    }
    sum.retain(|entry| entry.1 != Fraction::ZERO);
    Some(sum)
}

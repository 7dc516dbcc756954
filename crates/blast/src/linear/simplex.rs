//! The simplex method over exact fractions, with bounds that come and go as a SAT solver searches.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::fraction::Fraction;
use crate::bits::Lit;

/// After this many pivots in one check, the choice of a variable follows Bland's rule, which cannot cycle.
const FREE_PIVOTS: u32 = 50;

pub type Variable = usize;
/// Variables in order, each with a factor other than zero.
pub type Sum = Vec<(Variable, i128)>;
pub type Row = Vec<(Variable, Fraction)>;

/// Some number does not fit in 128 bits.
#[derive(Debug)]
pub struct Overflow;

pub fn fits<T>(result: Option<T>) -> Result<T, Overflow> {
    result.ok_or(Overflow)
}

/// Literals that cannot all hold, if there are any.
pub type Conflict = Option<Vec<Lit>>;

#[derive(Clone, Copy)]
pub struct Bound {
    pub value: i128,
    pub reason: Lit,
}

#[derive(Default)]
pub struct Simplex {
    /// The lower and the upper.
    bounds: Vec<[Bound; 2]>,
    values: Vec<Fraction>,
    /// For each basic variable, its value in terms of those that are not. The latter are always within their bounds.
    rows: Vec<Option<Row>>,
    /// For each other variable, the basic ones whose rows have it, and perhaps more.
    columns: Vec<Vec<Variable>>,
    /// Every basic variable that is out of bounds is here.
    suspects: BinaryHeap<Reverse<Variable>>,
    is_suspect: Vec<bool>,
    /// The bounds that have been replaced.
    trail: Vec<(Variable, bool, Bound)>,
    /// The number of entries of rows that have been visited.
    pub work: u64,
}

impl Simplex {
    pub fn variable(&mut self, least: i128, greatest: i128) -> Variable {
        self.bounds.push([least, greatest].map(|value| Bound { value, reason: Lit::TRUE }));
        self.values.push(0.clamp(least, greatest).into());
        self.rows.push(None);
        self.columns.push(Vec::new());
        self.is_suspect.push(false);
        self.values.len() - 1
    }

    /// A variable that equals the sum.
    pub fn define(&mut self, sum: &Sum) -> Result<Variable, Overflow> {
        let (mut row, mut value) = (Row::new(), Fraction::ZERO);
        for &(variable, factor) in sum {
            let own = [(variable, Fraction::from(1))];
            let part = self.rows[variable].as_deref().unwrap_or(&own);
            row = fits(add_multiple(&row, factor.into(), part, |_| ()))?;
            value = fits(self.values[variable].times(factor.into()).and_then(|it| it.plus(value)))?;
        }
        let variable = self.variable(i128::MIN, i128::MAX);
        row.iter().for_each(|entry| self.columns[entry.0].push(variable));
        (self.rows[variable], self.values[variable]) = (Some(row), value);
        Ok(variable)
    }

    pub fn value(&self, variable: Variable) -> Fraction {
        self.values[variable]
    }

    pub fn row(&self, variable: Variable) -> &[(Variable, Fraction)] {
        self.rows[variable].as_deref().unwrap_or_default()
    }

    /// A mark to which the bounds can be taken back.
    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn undo(&mut self, mark: usize) {
        for (variable, is_upper, bound) in self.trail.drain(mark..).rev() {
            self.bounds[variable][usize::from(is_upper)] = bound;
        }
    }

    pub fn tighten(
        &mut self,
        variable: Variable,
        is_upper: bool,
        new: Bound,
    ) -> Result<Conflict, Overflow> {
        let [own, opposite] =
            [is_upper, !is_upper].map(|it| self.bounds[variable][usize::from(it)]);
        let is_beyond =
            |other: Bound| if is_upper { new.value < other.value } else { new.value > other.value };
        if is_beyond(opposite) {
            return Ok(Some(vec![new.reason, opposite.reason]));
        } else if !is_beyond(own) {
            return Ok(None);
        }
        self.trail.push((variable, is_upper, own));
        self.bounds[variable][usize::from(is_upper)] = new;
        match self.broken_bound(variable) {
            Some(bound) if self.rows[variable].is_none() => {
                fits(self.distance(variable, bound).and_then(|step| self.shift(variable, step)))?
            }
            Some(_) => self.suspect(variable),
            None => {}
        }
        Ok(None)
    }

    /// Brings all variables within their bounds, with fractions allowed.
    pub fn check(&mut self) -> Result<Conflict, Overflow> {
        let mut pivots = 0;
        while let Some(&Reverse(basic)) = self.suspects.peek() {
            let Some((broken, row)) = self.broken_bound(basic).zip(self.rows[basic].as_deref())
            else {
                self.is_suspect[basic] = false;
                self.suspects.pop();
                continue;
            };
            let distance = fits(self.distance(basic, broken))?;
            let limit = |&(variable, factor): &(Variable, Fraction)| {
                self.bounds[variable][usize::from(factor.is_positive() == distance.is_positive())]
            };
            let free = row.iter().filter(|entry| self.values[entry.0] != limit(entry).value.into());
            let cost = |entry: &&(Variable, _)| {
                if pivots < FREE_PIVOTS { self.columns[entry.0].len() } else { 0 }
            };
            let Some(&(entering, factor)) = free.min_by_key(cost) else {
                return Ok(Some(
                    row.iter().map(limit).chain([broken]).map(|bound| bound.reason).collect(),
                ));
            };
            let inverse = fits(factor.inverse())?;
            fits(distance.times(inverse).and_then(|step| self.shift(entering, step)))?;
            fits(self.pivot(basic, entering, inverse))?;
            self.suspect(entering);
            pivots += 1;
        }
        Ok(None)
    }

    fn suspect(&mut self, variable: Variable) {
        if !std::mem::replace(&mut self.is_suspect[variable], true) {
            self.suspects.push(Reverse(variable));
        }
    }

    fn broken_bound(&self, variable: Variable) -> Option<Bound> {
        let (value, [lower, upper]) = (self.values[variable], self.bounds[variable]);
        if value.floor() < lower.value {
            Some(lower)
        } else {
            (value.ceiling() > upper.value).then_some(upper)
        }
    }

    fn distance(&self, variable: Variable, bound: Bound) -> Option<Fraction> {
        Fraction::from(bound.value).plus(self.values[variable].negated()?)
    }

    /// Moves a variable that is not basic, and leaves its column exact.
    fn shift(&mut self, variable: Variable, step: Fraction) -> Option<()> {
        self.values[variable] = self.values[variable].plus(step)?;
        let mut column = std::mem::take(&mut self.columns[variable]);
        self.work += column.len() as u64;
        column.sort_unstable();
        column.dedup();
        column.retain(|&basic| position(self.row(basic), variable).is_ok());
        for &basic in &column {
            let factor = self.row(basic)[position(self.row(basic), variable).ok()?].1;
            self.values[basic] = self.values[basic].plus(factor.times(step)?)?;
            self.suspect(basic);
        }
        self.columns[variable] = column;
        Some(())
    }

    /// `inverse` is that of the factor of `entering` in the row of `leaving`.
    fn pivot(&mut self, leaving: Variable, entering: Variable, inverse: Fraction) -> Option<()> {
        let mut old = self.rows[leaving].take()?;
        old.retain(|entry| entry.0 != entering);
        let solved = add_multiple(&[(leaving, inverse)], inverse.negated()?, &old, |_| ())?;
        for basic in std::mem::take(&mut self.columns[entering]) {
            let Some(row) = &mut self.rows[basic] else { continue };
            let (_, factor) = row.remove(position(row, entering).ok()?);
            *row = add_multiple(row, factor, &solved, |new| self.columns[new].push(basic))?;
            self.work += 2 + row.len() as u64;
        }
        solved.iter().for_each(|entry| self.columns[entry.0].push(entering));
        self.rows[entering] = Some(solved);
        Some(())
    }
}

fn position(row: &[(Variable, Fraction)], variable: Variable) -> Result<usize, usize> {
    row.binary_search_by_key(&variable, |entry| entry.0)
}

/// `added` is told of each variable that the first row lacks.
pub fn add_multiple(
    row: &[(Variable, Fraction)],
    factor: Fraction,
    other: &[(Variable, Fraction)],
    mut added: impl FnMut(Variable),
) -> Option<Row> {
    let (mut sum, mut rest) =
        (Vec::with_capacity(row.len() + other.len()), row.iter().copied().peekable());
    for &(variable, own) in other {
        sum.extend(std::iter::from_fn(|| rest.next_if(|entry| entry.0 < variable)));
        let total = match rest.next_if(|entry| entry.0 == variable) {
            Some((_, known)) => known.plus(own.times(factor)?)?,
            None => {
                added(variable);
                own.times(factor)?
            }
        };
        sum.extend((total != Fraction::ZERO).then_some((variable, total)));
    }
    sum.extend(rest);
    Some(sum)
}

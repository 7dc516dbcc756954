//! Bounds on sums of integers, each as a literal that a SAT solver may decide.
//!
//! A variable takes the multiples of its *stride*. That keeps the factors small, though a wrap-around is huge.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::fraction::{Fraction, gcd};
use super::simplex::{Bound, Conflict, Overflow, Row, Simplex, Sum, Variable, add_multiple, fits};
use super::sum::Linear;
use crate::bits::{Aig, Lit, Theory};

/// A variable with no more values than this is first split on as it is. It most likely counts wrap-arounds.
const FEW_VALUES: i128 = 64;

struct Integer {
    stride: i128,
    range: (i128, i128),
    /// Empty unless it names a sum of others.
    sum: Sum,
    /// By value, the literal which says that it is at most that.
    atoms: BTreeMap<i128, Lit>,
    /// How often it has been split on.
    splits: u32,
}

#[derive(Default)]
pub struct Integers {
    simplex: Simplex,
    all: Vec<Integer>,
    sums: FxHashMap<Sum, Variable>,
    /// By node: the literal, the variable and the bound of an atom.
    atoms: Vec<Option<(Lit, Variable, i128)>>,
    /// What the SAT solver has yet to be told.
    pub clauses: Vec<[Lit; 2]>,
    /// The numbers grew too large, so that it can tell nothing more.
    pub has_overflowed: bool,
}

impl Integers {
    /// The limits are multiples of the stride.
    pub fn variable(&mut self, least: i128, greatest: i128, stride: i128) -> Linear {
        self.all.push(Integer {
            stride,
            range: (least, greatest),
            sum: Sum::new(),
            atoms: BTreeMap::new(),
            splits: 0,
        });
        Linear {
            sum: vec![(self.simplex.variable(least, greatest), 1)],
            constant: 0,
            least,
            greatest,
        }
    }

    /// The sum without the parts that are always multiples of the divisor.
    pub fn reduced(&self, it: &Linear, divisor: i128) -> Result<Linear, Overflow> {
        let stays = |&&(variable, factor): &&(Variable, i128)| {
            factor.checked_mul(self.all[variable].stride).is_none_or(|step| step % divisor != 0)
        };
        if it.sum.iter().all(|part| stays(&part)) {
            return Ok(it.clone());
        }
        it.sum.iter().filter(stays).try_fold(
            Linear::constant(it.constant),
            |sum, &(variable, factor)| {
                let (least, greatest) = self.all[variable].range;
                sum.plus(factor, &Linear { sum: vec![(variable, 1)], constant: 0, least, greatest })
            },
        )
    }

    /// The greatest number that divides every value of the sum.
    pub fn stride(&self, sum: &Sum) -> Result<i128, Overflow> {
        sum.iter().try_fold(0, |all, &(variable, factor)| {
            Ok(gcd(all, fits(factor.checked_mul(self.all[variable].stride))?))
        })
    }

    pub fn at_most(&mut self, aig: &mut Aig, it: &Linear, limit: i128) -> Result<Lit, Overflow> {
        if it.greatest <= limit || it.least > limit {
            return Ok(Lit::FALSE.negate_if(it.greatest <= limit));
        }
        self.atom(aig, &it.sum, limit - it.constant)
    }

    /// Requires the bound, though the range that comes with the sum may already take it for granted.
    pub fn require_at_most(
        &mut self,
        aig: &mut Aig,
        it: &Linear,
        limit: i128,
    ) -> Result<(), Overflow> {
        let holds = self.atom(aig, &it.sum, limit - it.constant)?;
        self.clauses.push([holds, holds]);
        Ok(())
    }

    fn atom(&mut self, aig: &mut Aig, sum: &Sum, limit: i128) -> Result<Lit, Overflow> {
        let Some(&(_, first)) = sum.first() else { return Ok(Lit::FALSE.negate_if(limit >= 0)) };
        let common = sum.iter().fold(0, |common, part| gcd(common, part.1));
        let variable =
            self.name(sum.iter().map(|&(it, own)| (it, own / common * first.signum())).collect())?;
        // -x ≤ k is the negation of x ≤ -k - 1.
        let limit =
            if first < 0 { -limit.div_euclid(common) - 1 } else { limit.div_euclid(common) };
        let Integer { stride, atoms, .. } = &mut self.all[variable];
        let limit = limit - limit.rem_euclid(*stride);
        if let Some(known) = atoms.get(&limit) {
            return Ok(known.negate_if(first < 0));
        }
        // The SAT solver tries `false` first, and small values are the likeliest to fit.
        let lit = aig.input().negate_if(limit >= 0);
        self.clauses.extend(atoms.range(..limit).next_back().map(|(_, &below)| [!below, lit]));
        self.clauses.extend(atoms.range(limit..).next().map(|(_, &above)| [!lit, above]));
        atoms.insert(limit, lit);
        self.atoms.resize(lit.node(), None);
        self.atoms.push(Some((lit, variable, limit)));
        Ok(lit.negate_if(first < 0))
    }

    fn name(&mut self, sum: Sum) -> Result<Variable, Overflow> {
        if let [(only, _)] = sum[..] {
            return Ok(only);
        } else if let Some(&known) = self.sums.get(&sum) {
            return Ok(known);
        }
        let (stride, variable) = (self.stride(&sum)?, self.simplex.define(&sum)?);
        self.sums.insert(sum.clone(), variable);
        self.all.push(Integer { stride, range: (0, 0), sum, atoms: BTreeMap::new(), splits: 0 });
        Ok(variable)
    }

    /// After a solution, and rounded down.
    pub fn value(&self, variable: Variable) -> i128 {
        self.simplex.value(variable).floor()
    }

    /// A new atom that rules the solution out whichever way it is decided. `None` if all variables are on their strides.
    pub fn split(&mut self, aig: &mut Aig) -> Result<Option<Lit>, Overflow> {
        let is_off = |&(variable, it): &(Variable, &Integer)| {
            it.sum.is_empty()
                && !(self.simplex.value(variable).is_whole()
                    && self.value(variable) % it.stride == 0)
        };
        let count = |it: &Integer| (it.range.1 - it.range.0) / it.stride;
        let Some((variable, it)) = self
            .all
            .iter()
            .enumerate()
            .filter(is_off)
            .min_by_key(|(_, it)| (it.splits / 2, count(it)))
        else {
            return Ok(None);
        };
        let cut = (count(it) > FEW_VALUES || it.splits > 0).then(|| self.cut(variable)).flatten();
        self.all[variable].splits += 1;
        let (sum, value) = cut.unwrap_or((vec![(variable, 1)], self.value(variable)));
        self.atom(aig, &sum, value).map(Some)
    }

    /// The variable less the whole parts of its row, with its value. To split on the variable alone would only move
    /// the solution a step along a difference such as `8x - 8y`.
    fn cut(&self, variable: Variable) -> Option<(Sum, i128)> {
        let stride = |variable: Variable| Fraction::from(self.all[variable].stride);
        let mut parts: Row = vec![(variable, 1.into())];
        for &(other, factor) in self.simplex.row(variable) {
            let ratio = stride(other).times(stride(variable).inverse()?)?;
            let whole = factor.times(ratio)?.plus(Fraction::from(2).inverse()?)?.floor();
            let own = [(other, 1)];
            let sum = Some(&self.all[other].sum[..]).filter(|it| !it.is_empty()).unwrap_or(&own);
            let sum: Row = sum.iter().map(|&(it, factor)| (it, factor.into())).collect();
            parts = add_multiple(
                &parts,
                Fraction::from(-whole).times(ratio.inverse()?)?,
                &sum,
                |_| (),
            )?;
        }
        let scale = parts.iter().try_fold(1, |all: i128, part| {
            all.checked_mul(part.1.denominator() / gcd(all, part.1.denominator()))
        })?;
        let (mut sum, mut value) = (Sum::new(), Fraction::ZERO);
        for (variable, factor) in parts {
            let factor =
                factor.times(scale.into()).filter(|it| it.floor().unsigned_abs() < 1 << 24)?;
            value = value.plus(factor.times(self.simplex.value(variable))?)?;
            sum.push((variable, factor.floor()));
        }
        Some((sum, value.floor()))
    }

    fn unless_overflowed(
        &mut self,
        step: impl FnOnce(&mut Simplex) -> Result<Conflict, Overflow>,
    ) -> Conflict {
        let outcome = if self.has_overflowed { Err(Overflow) } else { step(&mut self.simplex) };
        self.has_overflowed = outcome.is_err();
        outcome.ok()?
    }
}

impl Theory for Integers {
    fn assume(&mut self, reason: Lit) -> Conflict {
        let (lit, variable, limit) = (*self.atoms.get(reason.node())?)?;
        let value = if reason == lit { limit } else { limit + self.all[variable].stride };
        self.unless_overflowed(|simplex| {
            simplex.tighten(variable, reason == lit, Bound { value, reason })
        })
    }

    fn check(&mut self) -> Conflict {
        self.unless_overflowed(Simplex::check)
    }

    fn mark(&self) -> usize {
        self.simplex.mark()
    }

    fn undo(&mut self, mark: usize) {
        self.simplex.undo(mark);
    }

    fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.simplex.work)
    }
}

//! What is known about a bit-vector's value from its structure alone.

use crate::bv::mask;
use crate::{Bv, Op, Sort, Term, Terms};

/// Known bits and ranges of a bit-vector of at most 128 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub width: u32,
    pub zeros: u128,
    pub ones: u128,
    pub umin: u128,
    pub umax: u128,
    pub smin: i128,
    pub smax: i128,
}

fn signed(width: u32, value: u128) -> i128 {
    (value as i128) << (128 - width) >> (128 - width)
}

impl Bounds {
    pub(crate) fn any(width: u32) -> Bounds {
        let smax = mask(width - 1) as i128;
        Bounds { width, zeros: 0, ones: 0, umin: 0, umax: mask(width), smin: !smax, smax }
    }

    pub(crate) fn exactly(value: &Bv) -> Option<Bounds> {
        let (width, bits) = (value.width(), value.to_u128().filter(|_| value.width() <= 128)?);
        let number = signed(width, bits);
        Some(Bounds {
            width,
            zeros: !bits & mask(width),
            ones: bits,
            umin: bits,
            umax: bits,
            smin: number,
            smax: number,
        })
    }

    pub fn contains(&self, value: u128) -> bool {
        value & self.zeros == 0
            && value & self.ones == self.ones
            && (self.umin..=self.umax).contains(&value)
            && (self.smin..=self.smax).contains(&signed(self.width, value))
    }

    /// The number of bits that hold every value as an unsigned number.
    pub fn unsigned_bits(&self) -> u32 {
        (128 - self.umax.leading_zeros()).max(1)
    }

    /// The number of bits that hold every value as a signed number.
    pub fn signed_bits(&self) -> u32 {
        129 - self.smax.max(!self.smin).leading_zeros()
    }

    pub(crate) fn excludes(&self, other: &Bounds) -> bool {
        self.zeros & other.ones | self.ones & other.zeros != 0
            || self.umin.max(other.umin) > self.umax.min(other.umax)
            || self.smin.max(other.smin) > self.smax.min(other.smax)
    }

    fn bits(self, zeros: u128, ones: u128) -> Bounds {
        Bounds {
            zeros: (self.zeros | zeros) & mask(self.width),
            ones: (self.ones | ones) & mask(self.width),
            ..self
        }
    }

    /// Adds a range of exact results, which says nothing if it does not fit the width.
    fn unsigned(self, range: Option<(u128, u128)>) -> Bounds {
        range.filter(|range| range.1 <= mask(self.width)).map_or(self, |(umin, umax)| Bounds {
            umin,
            umax,
            ..self
        })
    }

    fn signed(self, range: Option<(i128, i128)>) -> Bounds {
        let full = Bounds::any(self.width);
        let fitting = range.filter(|range| full.smin <= range.0 && range.1 <= full.smax);
        fitting.map_or(self, |(smin, smax)| Bounds { smin, smax, ..self })
    }

    /// Lets the bits and the two ranges inform each other.
    fn tightened(mut self) -> Bounds {
        let (width, all) = (self.width, mask(self.width));
        if (self.smin < 0) == (self.smax < 0) {
            self.umin = self.umin.max(self.smin as u128 & all);
            self.umax = self.umax.min(self.smax as u128 & all);
        }
        self.umin = self.umin.max(self.ones);
        self.umax = self.umax.min(!self.zeros & all);
        if (self.umin ^ self.umax) >> (width - 1) == 0 {
            self.smin = self.smin.max(signed(width, self.umin));
            self.smax = self.smax.min(signed(width, self.umax));
        }
        let prefix = !mask(128 - (self.umin ^ self.umax).leading_zeros());
        self.bits(!self.umin & prefix, self.umin & prefix)
    }

    /// The range of the exact signed sum, difference or product.
    pub(crate) fn signed_result(op: Op, a: &Bounds, b: &Bounds) -> Option<(i128, i128)> {
        let apply = match op {
            Op::Add => i128::checked_add,
            Op::Sub => i128::checked_sub,
            _ => i128::checked_mul,
        };
        let [p, q] = [apply(a.smin, b.smin)?, apply(a.smin, b.smax)?];
        let [r, s] = [apply(a.smax, b.smin)?, apply(a.smax, b.smax)?];
        Some((p.min(q).min(r).min(s), p.max(q).max(r).max(s)))
    }

    /// The range of the exact unsigned sum, difference or product.
    pub(crate) fn unsigned_result(op: Op, a: &Bounds, b: &Bounds) -> Option<(u128, u128)> {
        match op {
            Op::Add => a.umin.checked_add(b.umin).zip(a.umax.checked_add(b.umax)),
            Op::Sub => a.umin.checked_sub(b.umax).zip(a.umax.checked_sub(b.umin)),
            _ => a.umin.checked_mul(b.umin).zip(a.umax.checked_mul(b.umax)),
        }
    }

    fn arithmetic(op: Op, a: &Bounds, b: &Bounds) -> Bounds {
        let known =
            mask((a.zeros | a.ones).trailing_ones().min((b.zeros | b.ones).trailing_ones()));
        let (low, low_zeros) = match op {
            Op::Add => (a.ones.wrapping_add(b.ones), 0),
            Op::Sub => (a.ones.wrapping_sub(b.ones), 0),
            _ => (
                a.ones.wrapping_mul(b.ones),
                (a.zeros.trailing_ones() + b.zeros.trailing_ones()).min(128),
            ),
        };
        Bounds::any(a.width)
            .bits(!low & known | mask(low_zeros), low & known)
            .unsigned(Bounds::unsigned_result(op, a, b))
            .signed(Bounds::signed_result(op, a, b))
    }

    fn binary(op: Op, a: &Bounds, b: &Bounds) -> Bounds {
        let any = Bounds::any(a.width);
        let widest = || Bounds::any(a.signed_bits().max(b.signed_bits()));
        let bitwise = || any.signed(Some((widest().smin, widest().smax)));
        match op {
            Op::Add | Op::Sub | Op::Mul => Bounds::arithmetic(op, a, b),
            Op::BvAnd => bitwise()
                .bits(a.zeros | b.zeros, a.ones & b.ones)
                .unsigned(Some((0, a.umax.min(b.umax)))),
            Op::BvOr => bitwise().bits(a.zeros & b.zeros, a.ones | b.ones),
            Op::BvXor => bitwise()
                .bits(a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros),
            Op::UDiv if b.umin > 0 => any.unsigned(Some((a.umin / b.umax, a.umax / b.umin))),
            Op::URem if b.umin > 0 => any.unsigned(Some((0, a.umax.min(b.umax - 1)))),
            Op::URem | Op::LShr => any.unsigned(Some((0, a.umax))),
            Op::SDiv if b.smin > 0 => {
                any.signed(Some((a.smin.min(0) / b.smin, a.smax.max(0) / b.smin)))
            }
            Op::SRem if b.smin > 0 => {
                any.signed(Some((a.smin.clamp(1 - b.smax, 0), a.smax.clamp(0, b.smax - 1))))
            }
            Op::SRem | Op::AShr => any.signed(Some((a.smin.min(0), a.smax.max(0)))),
            Op::Shl => any.bits(mask(a.zeros.trailing_ones()), 0),
            _ => any,
        }
    }
}

impl Terms {
    /// The bounds of a term about to be built, if its sort has any.
    pub(crate) fn infer_bounds(&self, op: Op, args: &[Term], sort: Sort) -> Option<Bounds> {
        let Sort::BitVec(width @ ..=128) = sort else { return None };
        Some(
            self.bounds_from_operands(op, args, width)
                .map_or(Bounds::any(width), Bounds::tightened),
        )
    }

    fn bounds_from_operands(&self, op: Op, args: &[Term], width: u32) -> Option<Bounds> {
        let any = Bounds::any(width);
        let of = |position: usize| self.bounds(args[position]);
        Some(match op {
            Op::Ite => {
                let (a, b) = (of(1)?, of(2)?);
                any.bits(a.zeros & b.zeros, a.ones & b.ones)
                    .unsigned(Some((a.umin.min(b.umin), a.umax.max(b.umax))))
                    .signed(Some((a.smin.min(b.smin), a.smax.max(b.smax))))
            }
            Op::BvNot => {
                let a = of(0)?;
                any.bits(a.ones, a.zeros)
                    .unsigned(Some((any.umax - a.umax, any.umax - a.umin)))
                    .signed(Some((!a.smax, !a.smin)))
            }
            Op::Concat => (1..args.len()).try_fold(of(0)?, |high, position| {
                let low = of(position)?;
                let join = |high: u128, below: u128| high << low.width | below;
                let bits = Bounds::any(high.width + low.width)
                    .bits(join(high.zeros, low.zeros), join(high.ones, low.ones));
                Some(bits.unsigned(Some((join(high.umin, low.umin), join(high.umax, low.umax)))))
            })?,
            Op::Extract { low, .. } => {
                let a = of(0)?;
                any.bits(a.zeros >> low, a.ones >> low)
                    .unsigned(Some((a.umin >> low, a.umax >> low)))
                    .signed(Some((a.smin >> low, a.smax >> low)))
            }
            Op::SignExtend(_) => {
                let a = of(0)?;
                let extend = |bits: u128| signed(a.width, bits) as u128;
                any.bits(extend(a.zeros), extend(a.ones)).signed(Some((a.smin, a.smax)))
            }
            Op::Popcount => any.unsigned(Some((0, (width - of(0)?.zeros.count_ones()).into()))),
            Op::Clz | Op::Ctz => {
                any.unsigned(Some((0, (width - u32::from(of(0)?.umin > 0)).into())))
            }
            Op::Apply(_) | Op::Float(..) | Op::Select | Op::IntToBv(_) => return None,
            _ => Bounds::binary(op, &of(0)?, &of(1)?),
        })
    }
}

//! Simpler values for one lane.

use lockstep_interp::witness::{BlockName, Lane, Provenance};
use lockstep_interp::{Format, Witness};
use lockstep_ir::Type;
use num_bigint::{BigInt, BigUint};

use super::Shrinker;
use crate::text::{all_ones, signed, wrap};

/// Below this many bits, a number is simpler than the extremes of its type.
const SMALL_BITS: u64 = 12;

/// The values that people read most easily, best first. There is at least one.
pub(super) fn favourites(ty: &Type) -> Vec<Lane> {
    let bits: Vec<BigUint> = match (ty, ty.float_kind().and_then(Format::new)) {
        (Type::Int(width), _) => {
            let small = [0, 1, -1, 2, -2, 3, 4].into_iter().map(|number| wrap(number, *width));
            small.chain([all_ones(width - 1), all_ones(width - 1) + 1u8]).collect()
        }
        (_, Some(format)) => {
            let numbers = [
                0.0,
                1.0,
                -1.0,
                -0.0,
                2.0,
                0.5,
                3.0,
                0.1,
                f64::INFINITY,
                f64::NEG_INFINITY,
                f64::NAN,
            ];
            numbers.into_iter().map(|number| format.nearest_to(number).into()).collect()
        }
        _ => {
            return vec![Lane::Pointer {
                address: 0,
                provenance: Provenance::Block(BlockName::Null),
            }];
        }
    };
    bits.into_iter().map(Lane::Bits).collect()
}

impl Shrinker<'_> {
    pub(super) fn lane(&mut self, ty: &Type, old: Lane, set: &dyn Fn(&mut Witness, Lane)) {
        let mut favourites = favourites(ty);
        if let (Lane::Bits(bits), Type::Int(width)) = (&old, ty)
            && !favourites.contains(&old)
            && signed(bits, *width).bits() <= SMALL_BITS
        {
            favourites.truncate(favourites.len() - 2);
        }
        if favourites.into_iter().any(|lane| self.attempt(|witness| set(witness, lane))) {
            return;
        }
        let Lane::Bits(mut bits) = old else { return };
        let mut accepts =
            |bits: &BigUint| self.attempt(|witness| set(witness, Lane::Bits(bits.clone())));
        let width = ty.int_width().or(ty.float_kind().map(|kind| kind.bits())).unwrap_or(1);
        // Round numbers first: as many low bits as possible become zero.
        let mut cleared =
            (0..=width.ilog2()).rev().map(|power| 1 << power).fold(0, |done: u32, step| {
                let rounder = (&bits >> (done + step)) << (done + step);
                let kept = done + step < width && rounder != BigUint::ZERO && accepts(&rounder);
                if kept {
                    bits = rounder;
                }
                done + if kept { step } else { 0 }
            });
        if let Type::Int(_) = ty {
            // Then the least magnitude that bisection finds, which is the first iteration that goes wrong in a loop.
            let (mut failing, mut passing) = (BigInt::ZERO, signed(&bits, width));
            cleared = if passing.bits() <= SMALL_BITS + 4 { 0 } else { cleared };
            for _ in 0..64 {
                let middle = (((&failing + &passing) / 2) >> cleared) << cleared;
                if middle == failing || middle == passing {
                    break;
                }
                *if accepts(&wrap(BigInt::clone(&middle), width)) {
                    &mut passing
                } else {
                    &mut failing
                } = middle.clone();
            }
        }
    }
}

//! Random numbers that favour boundaries and the functions' own constants.

use lockstep_interp::{Format, Pair};
use lockstep_ir::{Constant, Opcode, Operand, Type};
use num_bigint::{BigInt, BigUint};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::text::{all_ones, signed, wrap};

const MAX_CONSTANTS: usize = 256;

pub(super) struct Values {
    random: SplitMix64,
    integers: Vec<BigInt>,
    floats: Vec<f64>,
    /// The integers of the current input, so that later ones can be related to them.
    recent: Vec<BigInt>,
    /// Integers are mostly trip counts.
    long: bool,
    /// Integers are mostly small, as counts and indices are.
    small: bool,
}

impl Values {
    pub fn new(pair: &Pair, seed: u64) -> Values {
        let mut values = Values {
            random: SplitMix64::seed_from_u64(seed),
            integers: vec![BigInt::ZERO],
            floats: vec![1.0],
            recent: Vec::new(),
            long: false,
            small: false,
        };
        let instructions = || {
            [pair.source.function, pair.target.function]
                .into_iter()
                .flat_map(|function| &function.instructions)
        };
        let mut pending: Vec<&Operand> =
            instructions().flat_map(|instruction| &instruction.operands).collect();
        while let Some(operand) = pending.pop() {
            match (operand.as_constant(), &operand.ty) {
                (Some(Constant::Int(bits)), Type::Int(width)) => {
                    values.add_integer(signed(bits, *width))
                }
                (Some(Constant::Float(bits)), Type::Float(kind)) => {
                    values.floats.extend(Format::new(*kind).map(|format| format.to_f64(*bits)))
                }
                (Some(Constant::Aggregate(members)), _) => pending.extend(members.iter()),
                (Some(Constant::Splat(lane)), _) => pending.push(lane),
                _ => {}
            }
        }
        for instruction in instructions() {
            if let Opcode::Switch { cases, .. } = &instruction.opcode {
                cases.iter().for_each(|case| values.add_integer(case.0.clone().into()));
            }
        }
        let ranges = pair
            .source
            .function
            .attributes
            .parameters
            .iter()
            .flat_map(|attributes| &attributes.ranges);
        ranges
            .flat_map(|range| [&range.start, &range.end])
            .for_each(|bound| values.add_integer(bound.clone().into()));
        values
    }

    fn add_integer(&mut self, number: BigInt) {
        if self.integers.len() < MAX_CONSTANTS
            && number.bits() <= 4096
            && !self.integers.contains(&number)
        {
            self.integers.push(number);
        }
    }

    pub fn start_input(&mut self, long: bool, small: bool) {
        (self.long, self.small) = (long, small);
        self.recent.clear();
    }

    pub fn below(&mut self, bound: u64) -> u64 {
        self.random.next_u64() % bound
    }

    pub fn one_in(&mut self, count: u64) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.index(items.len())].clone()
    }

    pub fn index(&mut self, length: usize) -> usize {
        self.below(length as u64) as usize
    }

    fn uniform(&mut self, width: u32) -> BigUint {
        (0..width.div_ceil(64))
            .fold(BigUint::ZERO, |bits, _| bits << 64u8 | BigUint::from(self.random.next_u64()))
            & all_ones(width)
    }

    /// The bits of an integer or a float.
    pub fn bits(&mut self, ty: &Type) -> BigUint {
        match ty.float_kind().and_then(Format::new) {
            Some(format) => self.float(format).into(),
            None if ty.float_kind().is_some() => {
                let double =
                    Format::new(lockstep_ir::FloatKind::Double).expect("it is an IEEE format");
                Format::to_x87(Format::X87.nearest_to(double.to_f64(self.float(double)))).into()
            }
            None => self.integer(ty.int_width().unwrap_or(64)),
        }
    }

    fn integer(&mut self, width: u32) -> BigUint {
        let nudge = self.pick(&[0, 0, 0, 1, -1]);
        let power = BigInt::from(1) << self.below(width.into());
        let (constant, recent) =
            (self.index(self.integers.len()), self.index(self.recent.len().max(1)));
        let constant = self.integers[constant].clone();
        let recent = self.recent.get(recent).unwrap_or(&constant).clone();
        let number: BigInt = match self.below(16) {
            0..10 if self.long && self.small => {
                (self.pick(&[2, 8, 33, 66]) + self.below(32)).into()
            }
            0..10 if self.long => (self.pick(&[8, 40, 130, 1100, 2100]) + self.below(32)).into(),
            10..16 if self.small => {
                let bound = self.pick(&[2, 4, 10, 40]);
                self.below(bound).into()
            }
            0..3 => self.below(5).into(),
            3 => -BigInt::from(self.below(4) + 1),
            4..7 => constant + nudge,
            7 => {
                self.pick(&[-&constant, &recent - &constant, &recent + &constant, -&recent]) + nudge
            }
            8 => recent + nudge,
            9 | 10 => (BigInt::from(1) << (width - 1)) + nudge,
            11 => self.pick(&[-&power, power]) + nudge,
            12 => self.below(u64::from(width) + 2).into(),
            13 => BigInt::from(self.uniform(width)) % power,
            _ => self.uniform(width).into(),
        };
        if self.recent.len() < 16 {
            self.recent.push(number.clone());
        }
        wrap(number, width)
    }

    fn float(&mut self, format: Format) -> u128 {
        let random = (u128::from(self.random.next_u64()) << 64
            | u128::from(self.random.next_u64()))
            % format.sign_bit();
        let constant = self.index(self.floats.len());
        let magnitude = match self.below(12) {
            0 | 1 => 0,
            2 => format.infinity(),
            3 => self.pick(&[format.quiet_nan(), format.quiet_nan() | 1, format.infinity() | 1]),
            4 => self.pick(&[
                1,
                format.smallest_normal() - 1,
                format.smallest_normal(),
                format.infinity() - 1,
            ]),
            5 | 6 => format
                .nearest_to(self.floats[constant].abs())
                .saturating_add_signed(self.pick(&[0, 0, 1, -1])),
            7 | 8 => format.nearest_to(self.below(9) as f64 / 2.0),
            9 => format.nearest_to(
                (self.random.next_u64() >> self.below(64)) as f64 / self.pick(&[1.0, 10.0, 1e9]),
            ),
            _ => random,
        };
        (magnitude % format.sign_bit()) | if self.one_in(3) { format.sign_bit() } else { 0 }
    }
}

//! The types that generated programs use, and constants of them.

use fastrand::Rng;
use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    Int(u32),
    Float(u32),
    Pointer,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ty {
    pub scalar: Scalar,
    /// `None` for a scalar.
    pub lanes: Option<u32>,
}

impl Ty {
    pub const BOOL: Ty = Ty::int(1);
    pub const POINTER: Ty = Ty { scalar: Scalar::Pointer, lanes: None };

    pub const fn int(width: u32) -> Ty {
        Ty { scalar: Scalar::Int(width), lanes: None }
    }

    /// The type of this shape with other lanes.
    pub fn of(self, scalar: Scalar) -> Ty {
        Ty { scalar, ..self }
    }

    pub fn element(self) -> Ty {
        Ty { lanes: None, ..self }
    }

    pub fn width(self) -> u32 {
        match self.scalar {
            Scalar::Int(width) | Scalar::Float(width) => width,
            Scalar::Pointer => 64,
        }
    }

    pub fn total_bits(self) -> u32 {
        self.width() * self.lanes.unwrap_or(1)
    }

    /// As in the name of an intrinsic.
    pub fn suffix(self) -> String {
        let lanes = self.lanes.map_or(String::new(), |lanes| format!("v{lanes}"));
        match self.scalar {
            Scalar::Int(width) => format!("{lanes}i{width}"),
            Scalar::Float(width) => format!("{lanes}f{width}"),
            Scalar::Pointer => format!("{lanes}p0"),
        }
    }

    /// The bits of each lane, with boundary values more likely than others.
    pub fn random_lanes(self, rng: &mut Rng) -> Vec<u128> {
        let lanes = self.lanes.unwrap_or(1) as usize;
        if rng.bool() {
            vec![self.random_bits(rng); lanes]
        } else {
            (0..lanes).map(|_| self.random_bits(rng)).collect()
        }
    }

    fn random_bits(self, rng: &mut Rng) -> u128 {
        let width = self.width();
        let (all, sign) = (u128::MAX >> (128 - width), 1 << (width - 1));
        let bits = match (self.scalar, rng.u8(..12)) {
            (Scalar::Pointer, _) => 0,
            (_, 0 | 1) => rng.u128(..),
            (Scalar::Int(_), 2) => sign - u128::from(rng.bool()),
            (Scalar::Int(_), 3) => all - rng.u128(..2),
            (Scalar::Int(_), 4) => (1 << rng.u32(..width)) - u128::from(rng.bool()),
            (Scalar::Int(_), 5 | 6) => rng.u128(..=u128::from(width)),
            (Scalar::Int(_), _) => rng.u128(..5),
            (Scalar::Float(_), kind) => {
                let fraction = fraction_bits(width);
                let infinity = (sign - 1) >> fraction << fraction;
                let one = (sign / 2 - 1) >> fraction << fraction;
                let magnitude = match kind {
                    2 | 3 => 0,
                    4 => infinity - u128::from(rng.bool()),
                    5 if rng.bool() => infinity | 1 << (fraction - 1),
                    5 => rng.u128(1..3),
                    6 | 7 => one,
                    _ => one - (2 << fraction) + (rng.u128(..32) << (fraction - 2)),
                };
                magnitude | if rng.u8(..3) == 0 { sign } else { 0 }
            }
        };
        bits & all
    }

    /// The constant with these lanes.
    pub fn constant(self, lanes: &[u128]) -> String {
        self.joined(lanes.iter().map(|&bits| self.lane(bits)).collect())
    }

    /// The constant whose lanes are spelled so.
    pub fn joined(self, lanes: Vec<String>) -> String {
        if self.lanes.is_none() {
            return lanes.concat();
        }
        let lanes: Vec<_> = lanes.iter().map(|lane| format!("{} {lane}", self.element())).collect();
        format!("<{}>", lanes.join(", "))
    }

    pub fn lane(self, bits: u128) -> String {
        match self.scalar {
            Scalar::Pointer => "null".to_owned(),
            Scalar::Int(1) => (bits == 1).to_string(),
            Scalar::Int(width) => ((bits << (128 - width)) as i128 >> (128 - width)).to_string(),
            Scalar::Float(16) => format!("0xH{bits:04X}"),
            // Widening a NaN on this machine could change its payload.
            Scalar::Float(32) if f32::from_bits(bits as u32).is_nan() => {
                format!("0x{:016X}", bits >> 31 << 63 | 0x7ff << 52 | (bits & 0x7f_ffff) << 29)
            }
            Scalar::Float(32) => {
                format!("0x{:016X}", f64::from(f32::from_bits(bits as u32)).to_bits())
            }
            Scalar::Float(_) => format!("0x{bits:016X}"),
        }
    }
}

fn fraction_bits(width: u32) -> u32 {
    match width {
        16 => 10,
        32 => 23,
        _ => 52,
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.scalar) {
            (Some(lanes), _) => write!(f, "<{lanes} x {}>", self.element()),
            (_, Scalar::Int(width)) => write!(f, "i{width}"),
            (_, Scalar::Float(16)) => f.write_str("half"),
            (_, Scalar::Float(32)) => f.write_str("float"),
            (_, Scalar::Float(_)) => f.write_str("double"),
            (_, Scalar::Pointer) => f.write_str("ptr"),
        }
    }
}

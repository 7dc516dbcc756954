//! Floating-point operators on values.

use num_bigint::{BigInt, BigUint};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::{Bv, FloatFormat, FloatOp, Rounding};

/// Evaluates `$body` with `$F` standing for the format's type.
macro_rules! with_format {
    ($format:expr, $F:ident => $body:expr) => {
        with_format!($format, $F => $body, Half BFloat Single Double Quad)
    };
    ($format:expr, $F:ident => $body:expr, $($name:ident)+) => {
        match $format {
            $(FloatFormat::$name => {
                type $F = $name;
                $body
            })+
        }
    };
}

pub(crate) fn eval(op: FloatOp, format: FloatFormat, args: &[&Bv]) -> Bv {
    match op {
        FloatOp::Convert(to) => {
            // Every format embeds exactly in the widest.
            let wide: Quad =
                with_format!(format, F => read::<F>(args[0]).convert(&mut false).value);
            with_format!(to, F => write::<F>(to, wide.convert(&mut false).value))
        }
        FloatOp::ToInt { signed, width } => to_int(format, args[0], signed, width),
        _ => with_format!(format, F => write(format, arithmetic::<F>(op, format, args))),
    }
}

fn read<F: Float>(bits: &Bv) -> F {
    F::from_bits(bits.to_u128().unwrap_or_default())
}

fn write<F: Float>(format: FloatFormat, number: F) -> Bv {
    if number.is_nan() { format.nan() } else { Bv::new(format.width(), number.to_bits()) }
}

fn arithmetic<F: Float>(op: FloatOp, format: FloatFormat, args: &[&Bv]) -> F {
    let arg = |position: usize| read::<F>(args[position]);
    match op {
        FloatOp::Add => (arg(0) + arg(1)).value,
        FloatOp::Mul => (arg(0) * arg(1)).value,
        FloatOp::Div => (arg(0) / arg(1)).value,
        FloatOp::Rem => remainder(format, args[0], args[1]),
        FloatOp::Fma => arg(0).mul_add(arg(1), arg(2)).value,
        FloatOp::Sqrt => sqrt(format, args[0]),
        FloatOp::Round(mode) => {
            let mode = match mode {
                Rounding::NearestEven => Round::NearestTiesToEven,
                Rounding::NearestAway => Round::NearestTiesToAway,
                Rounding::Up => Round::TowardPositive,
                Rounding::Down => Round::TowardNegative,
                Rounding::TowardZero => Round::TowardZero,
            };
            arg(0).round_to_integral(mode).value
        }
        FloatOp::FromInt { signed: true } if args[0].is_negative() => {
            -nearest::<F>(&args[0].neg().to_biguint(), 0)
        }
        FloatOp::FromInt { .. } => nearest(&args[0].to_biguint(), 0),
        FloatOp::Scale => {
            let limit = BigInt::from(1 << 20);
            arg(0).scalbn(args[1].to_bigint().clamp(-&limit, limit).try_into().unwrap_or_default())
        }
        FloatOp::Convert(_) | FloatOp::ToInt { .. } => {
            unreachable!("the result has another format")
        }
    }
}

/// The number nearest to `significand * 2^exponent`, which must be exact if it is subnormal.
fn nearest<F: Float>(significand: &BigUint, exponent: i32) -> F {
    let excess = significand.bits().saturating_sub(120);
    let inexact = significand.trailing_zeros().is_some_and(|zeros| zeros < excess);
    let kept = u128::try_from(significand >> excess).unwrap_or_default() | u128::from(inexact);
    // Round at the format's precision by hand: the integer alone may exceed the format's range.
    let dropped = (128 - kept.leading_zeros()).saturating_sub(F::PRECISION as u32);
    let (head, twice_tail) = (kept >> dropped, (kept & ((1 << dropped) - 1)) << 1);
    let rounded = head + u128::from(twice_tail + (head & 1) > 1 << dropped);
    F::from_u128(rounded).value.scalbn(exponent + excess as i32 + dropped as i32)
}

/// The magnitude of a finite number as `significand * 2^exponent`.
fn decompose(format: FloatFormat, bits: &Bv) -> (BigUint, i32) {
    let biased =
        bits.extract(format.width() - 2, format.fraction_bits()).to_u64().unwrap_or_default()
            as i32;
    let significand = Bv::from(biased != 0).concat(&bits.zext(format.fraction_bits()));
    (significand.to_biguint(), biased.max(1) - format.bias() - format.fraction_bits() as i32)
}

fn sqrt<F: Float>(format: FloatFormat, bits: &Bv) -> F {
    let number = read::<F>(bits);
    if number.is_negative() && !number.is_zero() {
        return F::NAN;
    }
    if !number.is_finite_non_zero() {
        return number;
    }
    let (significand, exponent) = decompose(format, bits);
    let shift = 2 * (F::PRECISION as i32 + 2) + (exponent & 1);
    let scaled = significand << shift;
    let root = scaled.sqrt();
    let inexact = &root * &root != scaled;
    nearest(&((root << 1) + u8::from(inexact)), (exponent - shift) / 2 - 1)
}

/// Uses integers, because the library's loop takes one step for each binade between the operands.
fn remainder<F: Float>(format: FloatFormat, a: &Bv, b: &Bv) -> F {
    let (x, y) = (read::<F>(a), read::<F>(b));
    if !x.is_finite() || y.is_nan() || y.is_zero() {
        return F::NAN;
    }
    if x.abs() < y.abs() {
        return x;
    }
    let ((dividend, high), (divisor, low)) = (decompose(format, a), decompose(format, b));
    nearest::<F>(&((dividend << (high - low)) % divisor), low).copy_sign(x)
}

fn to_int(format: FloatFormat, bits: &Bv, signed: bool, width: u32) -> Bv {
    if bits.and(&format.infinity()) == format.infinity() {
        return Bv::zero(width);
    }
    let (significand, exponent) = decompose(format, bits);
    let size =
        BigInt::from(if exponent < 0 { significand >> -exponent } else { significand << exponent });
    let exact = if bits.is_negative() { -size } else { size };
    let result = Bv::from_bigint(width, &exact);
    let read_back = if signed { result.to_bigint() } else { result.to_biguint().into() };
    if read_back == exact { result } else { Bv::zero(width) }
}

//! Intrinsics and library functions on integers.

use lockstep_ir::{BinaryOp, Intrinsic, LibraryFunction};

use crate::num::Num;
use crate::op::Op;
use crate::ops::Operations;
use crate::ops::integer::exact;
use crate::value::{Lane, Taint, Value, scalar};
use crate::witness::Side;

/// The operation inside an overflowing or saturating intrinsic, and whether it is signed.
fn arithmetic(intrinsic: Intrinsic) -> (BinaryOp, bool) {
    use Intrinsic::*;
    let signed = matches!(
        intrinsic,
        SAddWithOverflow
            | SSubWithOverflow
            | SMulWithOverflow
            | SAddSat
            | SSubSat
            | SShlSat
            | SMulFix
            | SMulFixSat
    );
    let kind = match intrinsic {
        SAddWithOverflow | UAddWithOverflow | SAddSat | UAddSat => BinaryOp::Add,
        SSubWithOverflow | USubWithOverflow | SSubSat | USubSat => BinaryOp::Sub,
        SShlSat | UShlSat => BinaryOp::Shl,
        _ => BinaryOp::Mul,
    };
    (kind, signed)
}

fn trailing_zeros(bits: &Num, width: u32) -> u32 {
    (0..width).find(|index| bits.bit(*index)).unwrap_or(width)
}

/// Reverses the order of the groups of `group` bits.
fn reverse(bits: &Num, width: u32, group: u32) -> Num {
    (0..width / group).fold(Num::ZERO, |reversed, index| {
        (reversed << group) | (bits.clone() >> (index * group)).wrap(group)
    })
}

fn extreme(intrinsic: Intrinsic, width: u32, a: &Num, b: &Num) -> Num {
    use Intrinsic::*;
    let signed = matches!(intrinsic, SMin | SMax | ReduceSMin | ReduceSMax);
    let (a, b) = (a.read(width, signed), b.read(width, signed));
    if matches!(intrinsic, SMin | UMin | ReduceSMin | ReduceUMin) { a.min(b) } else { a.max(b) }
}

impl<'p> Operations<'_, 'p> {
    pub(super) fn with_overflow(
        &mut self,
        op: Op<'p>,
        intrinsic: Intrinsic,
        operands: &[Value],
    ) -> Value {
        let (width, (kind, signed)) =
            (self.setting.width(&op.operands[0].ty), arithmetic(intrinsic));
        let exact = |numbers: &[Num]| exact(kind, width, signed, &numbers[0], &numbers[1]);
        let mut result =
            self.lanewise(operands, |_, _, numbers| Lane::bits(exact(numbers).wrap(width)));
        result.extend(
            self.lanewise(operands, |_, _, numbers| {
                Lane::bits(!exact(numbers).fits(width, signed))
            }),
        );
        result
    }

    pub(super) fn integer_intrinsic(
        &mut self,
        op: Op<'p>,
        intrinsic: Intrinsic,
        operands: &[Value],
    ) -> Value {
        self.lanewise(operands, |machine, _, numbers| {
            machine.integer_intrinsic_lane(op, intrinsic, numbers)
        })
    }

    fn integer_intrinsic_lane(
        &mut self,
        op: Op<'p>,
        intrinsic: Intrinsic,
        numbers: &[Num],
    ) -> Lane {
        use Intrinsic::*;
        let (width, (kind, signed)) =
            (self.setting.width(&op.operands[0].ty), arithmetic(intrinsic));
        let (a, b) = (&numbers[0], numbers.get(1).unwrap_or(&Num::ZERO));
        let result = match intrinsic {
            SShlSat | UShlSat if *b >= Num::from(width) => {
                return self.binary_lane(op, BinaryOp::Shl, width, a, b);
            }
            SAddSat | UAddSat | SSubSat | USubSat | SShlSat | UShlSat => {
                exact(kind, width, signed, a, b).saturate(width, signed)
            }
            SMulFix | UMulFix | SMulFixSat | UMulFixSat => {
                return self.multiply_fixed(op, intrinsic, width, numbers);
            }
            SMin | SMax | UMin | UMax => extreme(intrinsic, width, a, b),
            Abs if !b.is_zero() && a.signed(width) == Num::min_signed(width) => {
                return self.journal.poison(op, || {
                    format!(
                        "the absolute value of {} overflows, and the call makes that poison",
                        a.signed(width)
                    )
                });
            }
            Abs => a.signed(width).abs(),
            Ctlz | Cttz if !b.is_zero() && a.is_zero() => {
                return self.journal.poison(op, || {
                    "the operand is 0, and the call makes the count of its zeros poison".to_owned()
                });
            }
            Ctlz => (width - a.bit_length()).into(),
            Cttz => trailing_zeros(a, width).into(),
            Ctpop => a.magnitude().count_ones().into(),
            Bswap => reverse(a, width, 8),
            BitReverse => reverse(a, width, 1),
            Fshl | Fshr => {
                let amount = (&numbers[2] % Num::from(width)).low_u64() as u32;
                ((a.clone() << width) | b)
                    >> if intrinsic == Fshl { width - amount } else { amount }
            }
            Clmul => (0..width)
                .filter(|index| b.bit(*index))
                .fold(Num::ZERO, |sum, index| sum ^ (a.clone() << index)),
            _ => (a.read(width, intrinsic == SCmp).cmp(&b.read(width, intrinsic == SCmp)) as i32)
                .into(),
        };
        Lane::bits(result.wrap(self.setting.width(op.ty)))
    }

    /// Rounds down, where LLVM may round either way.
    fn multiply_fixed(
        &mut self,
        op: Op<'p>,
        intrinsic: Intrinsic,
        width: u32,
        numbers: &[Num],
    ) -> Lane {
        let (signed, scale) =
            (arithmetic(intrinsic).1, numbers[2].saturating_u64().min(width.into()) as u32);
        let product = exact(BinaryOp::Mul, width, signed, &numbers[0], &numbers[1]);
        let inexact = !product.wrap(scale).is_zero() && self.setting.side == Side::Source;
        let scaled = product >> scale;
        let overflows = matches!(intrinsic, Intrinsic::SMulFix | Intrinsic::UMulFix)
            && !scaled.fits(width, signed);
        let taint = if inexact || overflows { self.journal.approximate(op) } else { Taint::NONE };
        Lane::bits(if overflows { scaled.wrap(width) } else { scaled.saturate(width, signed) })
            .tainted(taint)
    }

    pub(super) fn reduce_integers(
        &mut self,
        op: Op<'p>,
        intrinsic: Intrinsic,
        vector: &Value,
    ) -> Value {
        let width = self.setting.width(op.ty);
        let combine = |a: Num, b: &Num| match intrinsic {
            Intrinsic::ReduceAdd => a + b,
            Intrinsic::ReduceMul => a * b,
            Intrinsic::ReduceAnd => a & b,
            Intrinsic::ReduceOr => a | b,
            Intrinsic::ReduceXor => a ^ b,
            _ => extreme(intrinsic, width, &a, b),
        };
        let lanes: Vec<Value> = vector.iter().cloned().map(scalar).collect();
        self.lanewise(&lanes, |_, _, numbers| {
            Lane::bits(
                numbers[1..].iter().fold(numbers[0].clone(), |a, b| combine(a, b).wrap(width)),
            )
        })
    }

    pub(super) fn integer_library(
        &mut self,
        op: Op<'p>,
        function: Option<LibraryFunction>,
        operands: &[Value],
    ) -> Value {
        let width = self.setting.width(&op.operands[0].ty);
        self.lanewise(operands, |machine, _, numbers| {
            let a = &numbers[0];
            match function {
                Some(LibraryFunction::Abs) => {
                    machine.integer_intrinsic_lane(op, Intrinsic::Abs, &[a.clone(), Num::ONE])
                }
                Some(LibraryFunction::Ffs) => {
                    Lane::bits((trailing_zeros(a, width) + 1) % (width + 1))
                }
                Some(LibraryFunction::Fls) => Lane::bits(a.bit_length()),
                Some(LibraryFunction::IsDigit)
                    if (u64::from(b'0')..=u64::from(b'9')).contains(&a.low_u64()) =>
                {
                    machine.journal.nonzero_result(op, false, false)
                }
                Some(LibraryFunction::IsDigit) => Lane::bits(Num::ZERO),
                Some(LibraryFunction::IsAscii) => Lane::bits(a.bit_length() <= 7),
                _ => Lane::bits(a.wrap(7)),
            }
        })
    }
}

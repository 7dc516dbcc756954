//! Integer arithmetic and comparisons. Results are computed exactly, then wrapped or found to be poison.

use lockstep_ir::{BinaryOp, IntPredicate, Opcode};

use crate::num::Num;
use crate::op::{Flow, Op};
use crate::ops::Operations;
use crate::value::{Lane, Taint, Value};

/// Whether some operands make it undefined.
pub(crate) fn may_trap(opcode: &Opcode) -> bool {
    matches!(
        opcode,
        Opcode::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem)
    )
}

/// The mathematical result of an operation that can overflow.
pub(crate) fn exact(kind: BinaryOp, width: u32, signed: bool, a: &Num, b: &Num) -> Num {
    let left = a.read(width, signed);
    match kind {
        BinaryOp::Add => left + b.read(width, signed),
        BinaryOp::Sub => left - b.read(width, signed),
        BinaryOp::Shl => left << b.low_u64() as u32,
        _ => left * b.read(width, signed),
    }
}

fn symbol(kind: BinaryOp) -> &'static str {
    match kind {
        BinaryOp::Add => "+",
        BinaryOp::Sub => "-",
        BinaryOp::Mul => "*",
        BinaryOp::Shl => "<<",
        BinaryOp::LShr | BinaryOp::AShr => ">>",
        _ => "/",
    }
}

impl<'p> Operations<'_, 'p> {
    pub(super) fn binary(&mut self, op: Op<'p>, kind: BinaryOp, operands: &[Value]) -> Flow<Value> {
        let width = self.setting.width(op.ty);
        if may_trap(op.opcode) {
            self.check_division(op, kind, width, operands)?;
        }
        self.journal.burn(u64::from(width / 64))?;
        Ok(self.lanewise(operands, |machine, _, numbers| {
            machine.binary_lane(op, kind, width, &numbers[0], &numbers[1])
        }))
    }

    fn check_division(
        &mut self,
        op: Op<'p>,
        kind: BinaryOp,
        width: u32,
        operands: &[Value],
    ) -> Flow<()> {
        self.journal.require_defined(op, &operands[1], "the divisor")?;
        for (dividend, divisor) in operands[0].iter().zip(&operands[1]) {
            if divisor.number().is_zero() {
                return op.undefined(format!("the {kind} divides by zero"));
            }
            if matches!(kind, BinaryOp::SDiv | BinaryOp::SRem)
                && divisor.number() == Num::max_unsigned(width)
            {
                self.journal.require_defined(
                    op,
                    std::slice::from_ref(dividend),
                    "the divisor is -1 and the dividend",
                )?;
                if dividend.number().signed(width) == Num::min_signed(width) {
                    return op.undefined(format!(
                        "{} / -1 overflows in the {kind}",
                        Num::min_signed(width)
                    ));
                }
            }
        }
        Ok(())
    }

    pub(super) fn binary_lane(
        &mut self,
        op: Op<'p>,
        kind: BinaryOp,
        width: u32,
        a: &Num,
        b: &Num,
    ) -> Lane {
        let shifts = matches!(kind, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr);
        if shifts && *b >= Num::from(width) {
            return self.journal.poison(op, || {
                format!("the {kind} shifts by {b}, and the type has only {width} bits")
            });
        }
        let sum = |signed| {
            format!(
                "{} {} {}",
                a.read(width, signed),
                symbol(kind),
                b.read(width, signed && !shifts)
            )
        };
        let signed = matches!(kind, BinaryOp::SDiv | BinaryOp::SRem | BinaryOp::AShr);
        let result = match kind {
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl => {
                for (promised, signed, how, flag) in
                    [(op.flags.nsw, true, "", "nsw"), (op.flags.nuw, false, " as unsigned", "nuw")]
                {
                    if promised && !exact(kind, width, signed, a, b).fits(width, signed) {
                        return self.journal.poison(op, || {
                            format!("{} overflows{how}, and the {kind} is {flag}", sum(signed))
                        });
                    }
                }
                exact(kind, width, true, a, b)
            }
            BinaryOp::UDiv | BinaryOp::SDiv
                if op.flags.exact && !(a.read(width, signed) % b.read(width, signed)).is_zero() =>
            {
                return self.journal.poison(op, || {
                    format!("{} leaves a remainder, and the {kind} is exact", sum(signed))
                });
            }
            BinaryOp::LShr | BinaryOp::AShr
                if op.flags.exact && !a.wrap(b.low_u64() as u32).is_zero() =>
            {
                return self.journal.poison(op, || {
                    format!("{} shifts out a set bit, and the {kind} is exact", sum(signed))
                });
            }
            BinaryOp::Or if op.flags.disjoint && !(a & b).is_zero() => {
                return self.journal.poison(op, || {
                    format!("{a} and {b} have a set bit in common, and the or is disjoint")
                });
            }
            BinaryOp::UDiv | BinaryOp::SDiv => a.read(width, signed) / b.read(width, signed),
            BinaryOp::URem | BinaryOp::SRem => a.read(width, signed) % b.read(width, signed),
            BinaryOp::LShr | BinaryOp::AShr => a.read(width, signed) >> b.low_u64() as u32,
            BinaryOp::And => a & b,
            BinaryOp::Or => a | b,
            BinaryOp::Xor => a ^ b,
        };
        Lane::bits(result.wrap(width))
    }

    pub(super) fn compare_integers(
        &mut self,
        op: Op<'p>,
        predicate: IntPredicate,
        operands: &[Value],
    ) -> Value {
        use IntPredicate::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
        let ty = &op.operands[0].ty;
        let width = ty
            .address_space()
            .map_or(self.setting.width(ty), |space| self.setting.layout.index_bits(space));
        let signed = matches!(predicate, Sgt | Sge | Slt | Sle);
        self.lanewise(operands, |machine, index, numbers| {
            machine.journal.trace_comparison(&numbers[0], &numbers[1]);
            let (a, b) = (numbers[0].wrap(width), numbers[1].wrap(width));
            let placed = operands[0][index]
                .as_pointer()
                .zip(operands[1][index].as_pointer())
                .is_some_and(|(left, right)| {
                    machine.order_depends_on_placement(
                        left,
                        right,
                        matches!(predicate, Eq | Ne),
                        signed || op.flags.samesign,
                    )
                });
            let order = a.read(width, signed).cmp(&b.read(width, signed));
            let result = if op.flags.samesign && a.bit(width - 1) != b.bit(width - 1) {
                machine.journal.poison(op, || {
                    format!(
                        "{} and {} differ in sign, and the icmp is samesign",
                        a.signed(width),
                        b.signed(width)
                    )
                })
            } else {
                Lane::bits(match predicate {
                    Eq => order.is_eq(),
                    Ne => order.is_ne(),
                    Ugt | Sgt => order.is_gt(),
                    Uge | Sge => order.is_ge(),
                    Ult | Slt => order.is_lt(),
                    Ule | Sle => order.is_le(),
                })
            };
            result.tainted(Taint::CHOICE.when(placed))
        })
    }
}

//! Integer instructions and intrinsics, one lane at a time.

use lockstep_ir::{BinaryOp, Flags, IntPredicate, Intrinsic};
use lockstep_term::{Bv, Term, Terms};

use super::Evaluator;
use crate::value::{Lane, WIDE_BITS, any_poison};

fn shifts_too_far(t: &Terms, amount: Term) -> Term {
    let width = t.width(amount);
    t.ugt(amount, t.bv(width, u128::from(width) - 1))
}

/// Whether an addition, subtraction, multiplication or left shift loses its mathematical result.
fn wraps(t: &Terms, op: BinaryOp, signed: bool, a: Term, b: Term) -> Term {
    match (op, signed) {
        (BinaryOp::Add, true) => t.sadd_overflow(a, b),
        (BinaryOp::Add, false) => t.uadd_overflow(a, b),
        (BinaryOp::Sub, true) => t.ssub_overflow(a, b),
        (BinaryOp::Sub, false) => t.usub_overflow(a, b),
        (BinaryOp::Mul, true) => t.smul_overflow(a, b),
        (BinaryOp::Mul, false) => t.umul_overflow(a, b),
        (_, true) => t.ne(t.ashr(t.shl(a, b), b), a),
        (_, false) => t.ne(t.lshr(t.shl(a, b), b), a),
    }
}

pub(super) fn compare(
    t: &Terms,
    predicate: IntPredicate,
    flags: Flags,
    left: Lane,
    right: Lane,
) -> Lane {
    use IntPredicate::*;
    let (a, b) = (left.bits, right.bits);
    let holds = match predicate {
        Eq => t.eq(a, b),
        Ne => t.ne(a, b),
        Ugt => t.ugt(a, b),
        Uge => t.uge(a, b),
        Ult => t.ult(a, b),
        Ule => t.ule(a, b),
        Sgt => t.sgt(a, b),
        Sge => t.sge(a, b),
        Slt => t.slt(a, b),
        Sle => t.sle(a, b),
    };
    let signs_differ =
        if flags.samesign { t.xor(t.sign_bit(a), t.sign_bit(b)) } else { Term::FALSE };
    Lane::new(t.bool_to_bv(holds), t.or_all([left.poison, right.poison, signs_differ]))
}

/// The wrapped result and the overflow bit.
pub(super) fn with_overflow(
    t: &Terms,
    intrinsic: Intrinsic,
    left: Lane,
    right: Lane,
) -> (Lane, Lane) {
    use Intrinsic::*;
    let (a, b, poison) = (left.bits, right.bits, t.or(left.poison, right.poison));
    let (op, bits) = match intrinsic {
        SAddWithOverflow | UAddWithOverflow => (BinaryOp::Add, t.add(a, b)),
        SSubWithOverflow | USubWithOverflow => (BinaryOp::Sub, t.sub(a, b)),
        _ => (BinaryOp::Mul, t.mul(a, b)),
    };
    let signed = matches!(intrinsic, SAddWithOverflow | SSubWithOverflow | SMulWithOverflow);
    (Lane::new(bits, poison), Lane::new(t.bool_to_bv(wraps(t, op, signed, a, b)), poison))
}

/// One lane of an integer intrinsic whose result has `width` bits. `None` for any other intrinsic.
pub(super) fn intrinsic(
    t: &Terms,
    intrinsic: Intrinsic,
    width: u32,
    operands: &[Lane],
) -> Option<Lane> {
    use Intrinsic::*;
    let (a, b) = (operands.first()?.bits, operands[operands.len().min(2) - 1].bits);
    let least = || t.constant(Bv::signed_min(width));
    let signed_limit = || t.ite(t.sign_bit(a), least(), t.bv_not(least()));
    let poison = match intrinsic {
        Abs => t.and(t.bit(b, 0), t.eq(a, least())),
        Ctlz | Cttz => t.and(t.bit(b, 0), t.is_zero(a)),
        SShlSat | UShlSat => shifts_too_far(t, b),
        _ => Term::FALSE,
    };
    let bits = match intrinsic {
        SAddSat => t.ite(t.sadd_overflow(a, b), signed_limit(), t.add(a, b)),
        SSubSat => t.ite(t.ssub_overflow(a, b), signed_limit(), t.sub(a, b)),
        SShlSat => t.ite(wraps(t, BinaryOp::Shl, true, a, b), signed_limit(), t.shl(a, b)),
        UAddSat => t.ite(t.uadd_overflow(a, b), t.ones(width), t.add(a, b)),
        USubSat => t.ite(t.ult(a, b), t.zero(width), t.sub(a, b)),
        UShlSat => t.ite(wraps(t, BinaryOp::Shl, false, a, b), t.ones(width), t.shl(a, b)),
        SMin | SMax | UMin | UMax => extreme(t, intrinsic, a, b),
        Abs => t.ite(t.sign_bit(a), t.neg(a), a),
        Ctpop => t.popcount(a),
        Ctlz => t.clz(a),
        Cttz => t.ctz(a),
        Bswap => t.concat_all((0..width / 8).map(|byte| t.extract(a, byte * 8 + 7, byte * 8))),
        BitReverse => t.concat_all((0..width).map(|bit| t.extract(a, bit, bit))),
        Fshl | Fshr => {
            let whole = t.bv(width, width.into());
            let amount = if width == 1 { t.zero(1) } else { t.urem(operands[2].bits, whole) };
            let rest = t.sub(whole, amount);
            let (left, right) = if intrinsic == Fshl { (amount, rest) } else { (rest, amount) };
            t.bv_or(t.shl(a, left), t.lshr(b, right))
        }
        Clmul => (0..width).fold(t.zero(width), |sum, bit| {
            t.bv_xor(sum, t.ite(t.bit(b, bit), t.shl(a, t.bv(width, bit.into())), t.zero(width)))
        }),
        SMulFixSat | UMulFixSat => {
            // Only an exact product has one result: the direction of rounding is left open.
            let scale = t.as_u64(operands[2].bits).filter(|&scale| {
                let zeros = |factor| t.as_u64(factor).map_or(0, u64::trailing_zeros);
                u64::from(zeros(a) + zeros(b)) >= scale
            })?;
            let extend = if intrinsic == SMulFixSat { Terms::sext } else { Terms::zext };
            let wide = 3 * width;
            let product =
                t.ashr(t.mul(extend(t, a, wide), extend(t, b, wide)), t.bv(wide, scale.into()));
            let limit = if intrinsic == SMulFixSat {
                t.ite(t.sign_bit(product), least(), t.bv_not(least()))
            } else {
                t.ones(width)
            };
            t.ite(
                t.eq(extend(t, t.trunc(product, width), wide), product),
                t.trunc(product, width),
                limit,
            )
        }
        SCmp | UCmp => {
            let less = if intrinsic == SCmp { t.slt(a, b) } else { t.ult(a, b) };
            t.ite(less, t.ones(width), t.zext(t.bool_to_bv(t.ne(a, b)), width))
        }
        _ => return None,
    };
    Some(Lane::new(bits, t.or(any_poison(t, operands), poison)))
}

pub(super) fn extreme(t: &Terms, intrinsic: Intrinsic, a: Term, b: Term) -> Term {
    use Intrinsic::*;
    // One order for both spellings of a commuted pair.
    let (a, b) = (a.min(b), a.max(b));
    let less = if matches!(intrinsic, SMin | SMax | ReduceSMin | ReduceSMax) {
        t.slt(a, b)
    } else {
        t.ult(a, b)
    };
    if matches!(intrinsic, SMin | UMin | ReduceSMin | ReduceUMin) {
        t.ite(less, a, b)
    } else {
        t.ite(less, b, a)
    }
}

impl Evaluator<'_, '_> {
    pub(super) fn binary(&mut self, op: BinaryOp, flags: Flags, left: Lane, right: Lane) -> Lane {
        use BinaryOp::*;
        let (t, a, b) = (self.t, left.bits, right.bits);
        let width = t.width(a);
        let bits = match op {
            Add => t.add(a, b),
            Sub => t.sub(a, b),
            Mul => t.mul(a, b),
            UDiv => t.udiv(a, b),
            SDiv => t.sdiv(a, b),
            URem => t.urem(a, b),
            SRem => t.srem(a, b),
            Shl => t.shl(a, b),
            LShr => t.lshr(a, b),
            AShr => t.ashr(a, b),
            And => t.bv_and(a, b),
            // So the counters of an unrolled loop stay sums.
            Or if flags.disjoint && self.loop_depth > 0 && t.is_const(b) => t.add(a, b),
            Or => t.bv_or(a, b),
            Xor => t.bv_xor(a, b),
        };
        if matches!(op, UDiv | SDiv | URem | SRem) {
            self.undefined_if(t.or(right.poison, t.is_zero(b)));
        }
        if matches!(op, SDiv | SRem) {
            let may_be_least = t.or(left.poison, t.eq(a, t.constant(Bv::signed_min(width))));
            self.undefined_if(t.and(may_be_least, t.eq(b, t.ones(width))));
        }
        let mut poison = vec![left.poison, right.poison];
        if matches!(op, Shl | LShr | AShr) {
            poison.push(shifts_too_far(t, b));
        }
        for signed in [(flags.nsw, true), (flags.nuw, false)]
            .into_iter()
            .filter_map(|(set, signed)| set.then_some(signed))
        {
            poison.push(wraps(t, op, signed, a, b));
        }
        if flags.exact {
            poison.push(match op {
                UDiv => t.not(t.is_zero(t.urem(a, b))),
                SDiv => t.not(t.is_zero(t.srem(a, b))),
                _ => t.ne(t.shl(bits, b), a),
            });
        }
        if flags.disjoint {
            poison.push(t.not(t.is_zero(t.bv_and(a, b))));
        }
        let is_followed = flags.nsw && left.wide.or(right.wide).is_some();
        let extended = |lane: Lane| lane.sign_extended(t, WIDE_BITS);
        let wide = match op {
            Add if is_followed => Some(t.add(extended(left), extended(right))),
            Sub if is_followed => Some(t.sub(extended(left), extended(right))),
            Mul if is_followed => Some(t.mul(extended(left), extended(right))),
            _ => None,
        };
        Lane { wide, ..Lane::new(bits, t.or_all(poison)) }
    }
}

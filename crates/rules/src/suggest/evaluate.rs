//! Runs a rule on concrete integers, quickly, to guess preconditions. Nothing that it says is trusted.

use crate::rule::{Id, Node, Op, Rule};
use crate::typing::Typing;
use lockstep_ir::{BinaryOp, CastOp, IntPredicate, Intrinsic};
use num_bigint::BigInt;
use num_traits::ToPrimitive;

/// A rule is run millions of times, with no look at the clock.
const MOST_NODES: usize = 200;

/// `None` is poison.
pub(super) type Number = Option<u128>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outcome {
    /// The precondition is false, or the source is poison or undefined.
    Moot,
    Right,
    Wrong,
}

pub(super) fn mask(bits: u32) -> u128 {
    u128::MAX >> (128 - bits)
}

pub(super) fn signed(value: u128, bits: u32) -> i128 {
    ((value << (128 - bits)) as i128) >> (128 - bits)
}

pub(super) fn low_bits(value: &BigInt) -> u128 {
    (value & BigInt::from(u128::MAX)).to_u128().unwrap_or(0)
}

pub(super) fn compare(predicate: IntPredicate, a: u128, b: u128, bits: u32) -> bool {
    use IntPredicate::*;
    let order = match predicate {
        Slt | Sle | Sgt | Sge => signed(a, bits).cmp(&signed(b, bits)),
        _ => a.cmp(&b),
    };
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
    }
}

/// As in a constant expression, and not yet cut to the width.
pub(super) fn binary(op: BinaryOp, a: u128, b: u128, bits: u32) -> u128 {
    use BinaryOp::*;
    let (x, y) = (signed(a, bits), signed(b, bits));
    match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl | LShr if b >= bits.into() => 0,
        Shl => a << b,
        LShr => a >> b,
        AShr => (x >> b.min(127)) as u128,
        UDiv => a.checked_div(b).unwrap_or(u128::MAX),
        URem | SRem if b == 0 => a,
        URem => a % b,
        SDiv if b == 0 => (if x < 0 { 1 } else { -1_i128 }) as u128,
        SDiv => x.wrapping_div(y) as u128,
        SRem => x.wrapping_rem(y) as u128,
    }
}

/// For `add`, `sub`, `mul` and `shl`.
pub(super) fn overflows(op: BinaryOp, a: u128, b: u128, bits: u32, is_signed: bool) -> bool {
    use BinaryOp::*;
    let (result, x, y) = (binary(op, a, b, bits) & mask(bits), signed(a, bits), signed(b, bits));
    match (op, is_signed) {
        (Add, false) => a.checked_add(b) != Some(result),
        (Sub, false) => a < b,
        (Mul, false) => a.checked_mul(b) != Some(result),
        (Add, true) => x.checked_add(y) != Some(signed(result, bits)),
        (Sub, true) => x.checked_sub(y) != Some(signed(result, bits)),
        (Mul, true) => x.checked_mul(y) != Some(signed(result, bits)),
        _ => binary(if is_signed { AShr } else { LShr }, result, b, bits) & mask(bits) != a,
    }
}

fn checked(which: Intrinsic) -> Option<(BinaryOp, bool)> {
    use Intrinsic::*;
    Some(match which {
        SAddWithOverflow | SAddSat => (BinaryOp::Add, true),
        UAddWithOverflow | UAddSat => (BinaryOp::Add, false),
        SSubWithOverflow | SSubSat => (BinaryOp::Sub, true),
        USubWithOverflow | USubSat => (BinaryOp::Sub, false),
        SMulWithOverflow => (BinaryOp::Mul, true),
        UMulWithOverflow => (BinaryOp::Mul, false),
        _ => return None,
    })
}

/// `None` for an intrinsic that is not covered.
fn intrinsic(
    which: Intrinsic,
    may_poison: bool,
    [a, b, c]: [u128; 3],
    bits: u32,
) -> Option<Number> {
    use Intrinsic::*;
    let (x, y, least) = (signed(a, bits), signed(b, bits), 1_u128 << (bits - 1));
    let shift = |op, value, amount| binary(op, value, amount, bits);
    Some(Some(match (which, checked(which)) {
        (Abs, _) if may_poison && a == least => return Some(None),
        (Ctlz | Cttz, _) if may_poison && a == 0 => return Some(None),
        (Abs, _) => x.unsigned_abs(),
        (Ctlz, _) => (a.leading_zeros() + bits - 128).into(),
        (Cttz, _) => a.trailing_zeros().min(bits).into(),
        (Ctpop, _) => a.count_ones().into(),
        (BitReverse, _) => a.reverse_bits() >> (128 - bits),
        (UMin, _) => a.min(b),
        (UMax, _) => a.max(b),
        (SMin, _) => x.min(y) as u128,
        (SMax, _) => x.max(y) as u128,
        (SCmp, _) => x.cmp(&y) as i128 as u128,
        (UCmp, _) => a.cmp(&b) as i128 as u128,
        (Fshl | Fshr, _) => {
            let (bits, amount) = (u128::from(bits), c % u128::from(bits));
            let left = if which == Fshl { amount } else { bits - amount };
            shift(BinaryOp::Shl, a, left) | shift(BinaryOp::LShr, b, bits - left)
        }
        (SAddSat | SSubSat, Some((op, _))) if overflows(op, a, b, bits, true) => {
            least - u128::from(x >= 0)
        }
        (UAddSat, _) if overflows(BinaryOp::Add, a, b, bits, false) => u128::MAX,
        (USubSat, _) if a < b => 0,
        (_, Some((op, _))) => binary(op, a, b, bits),
        _ => return None,
    }))
}

pub(super) struct Evaluator<'r> {
    rule: &'r Rule,
    /// By node. A result with its overflow flag has the width of the result.
    pub bits: Vec<u32>,
    pub values: Vec<Number>,
    /// The nodes that are worked out in each run, and whether the source runs each.
    steps: Vec<(Id, bool)>,
}

impl<'r> Evaluator<'r> {
    /// `None` unless the rule is on integers of up to 128 bits, with operations that are covered.
    pub fn new(rule: &'r Rule, typing: &Typing) -> Option<Self> {
        (rule.nodes.len() <= MOST_NODES).then_some(())?;
        let in_source = rule.needed(rule.source.iter().copied());
        let mut evaluator = Self { rule, bits: Vec::new(), values: Vec::new(), steps: Vec::new() };
        for (id, node) in rule.nodes.iter().enumerate() {
            let bits = match node.op {
                Op::Assume => 1,
                Op::Intrinsic { which, .. } if checked(which).is_some() => {
                    evaluator.bits[node.operands[0]]
                }
                _ => Some(typing.bits(&rule.types, node.ty))
                    .filter(|_| rule.types.is_scalar_int(node.ty))?,
            };
            let fixed = match &node.op {
                Op::Int(value) => Some(low_bits(value)),
                Op::Width(of) => Some(typing.bits(&rule.types, *of).into()),
                Op::Input | Op::Symbol | Op::Undef => Some(0),
                Op::Poison => None,
                Op::Call { .. } | Op::Cast(CastOp::BitCast) => return None,
                Op::Intrinsic { which, .. } if intrinsic(*which, false, [0; 3], 1).is_none() => {
                    return None;
                }
                _ => {
                    evaluator.steps.push((id, in_source[id]));
                    None
                }
            };
            evaluator.bits.push(Some(bits).filter(|&bits| bits <= 128)?);
            evaluator.values.push(fixed.map(|value| value & mask(bits)));
        }
        Some(evaluator)
    }

    /// With the values that the inputs and symbolic constants now have.
    pub fn run(&mut self) -> Outcome {
        let mut target_is_undefined = false;
        for &(id, is_of_source) in &self.steps {
            let (value, is_undefined) = self.step(id);
            self.values[id] = value.map(|value| value & mask(self.bits[id]));
            if is_undefined && is_of_source {
                return Outcome::Moot;
            }
            target_is_undefined |= is_undefined;
        }
        let outcome = |&(before, after): &(Id, Id)| match (self.values[before], self.values[after])
        {
            _ if target_is_undefined => Outcome::Wrong,
            (None, _) => Outcome::Moot,
            (old, new) if old == new => Outcome::Right,
            _ => Outcome::Wrong,
        };
        match self.rule.precondition {
            Some(condition) if self.values[condition] != Some(1) => Outcome::Moot,
            _ => self.rule.compared.iter().map(outcome).max().unwrap_or(Outcome::Moot),
        }
    }

    /// The value, and whether behaviour is undefined.
    fn step(&self, id: Id) -> (Number, bool) {
        let node = &self.rule.nodes[id];
        let operand =
            |index: usize| node.operands.get(index).map_or(Some(0), |&id| self.values[id]);
        let (a, b, c, bits) = (operand(0), operand(1), operand(2), self.bits[node.operands[0]]);
        let is_undefined = match node.op {
            Op::Assume => a != Some(1),
            Op::Binary(op) if node.op.has_effect() => {
                let may_overflow = matches!(op, BinaryOp::SDiv | BinaryOp::SRem)
                    && a.is_none_or(|a| a == 1 << (bits - 1));
                b.is_none_or(|b| b == 0 || (may_overflow && b == mask(bits)))
            }
            _ => false,
        };
        let value = match (&node.op, a, b, c) {
            (Op::Select, ..) => a.and_then(|condition| if condition == 1 { b } else { c }),
            (Op::Freeze, ..) => a.or(Some(0)),
            (Op::Noticed, ..) => a.or(Some(1)),
            (_, Some(a), Some(b), Some(c)) => self.strict(node, [a, b, c], bits, self.bits[id]),
            _ => None,
        };
        (value, is_undefined)
    }

    fn strict(&self, node: &Node, [a, b, c]: [u128; 3], bits: u32, result_bits: u32) -> Number {
        use BinaryOp::*;
        let breaks = |flag: &str| match (&node.op, flag) {
            (Op::Binary(op), "nsw" | "nuw") => overflows(*op, a, b, bits, flag == "nsw"),
            (Op::Binary(UDiv), _) => binary(URem, a, b, bits) != 0,
            (Op::Binary(SDiv), _) => binary(SRem, a, b, bits) != 0,
            (Op::Binary(Or), _) => a & b != 0,
            (Op::Binary(_), _) => u128::from(a.trailing_zeros()) < b,
            (Op::ICmp(_), _) => signed(a ^ b, bits) < 0,
            (_, "nsw") => signed(a, result_bits) != signed(a, bits),
            (_, "nuw") => a > mask(result_bits),
            _ => signed(a, bits) < 0,
        };
        if node.flags.iter().any(|flag| breaks(flag.word)) {
            return None;
        }
        match node.op {
            Op::Binary(Shl | LShr | AShr) if b >= bits.into() => None,
            Op::Binary(op) => Some(binary(op, a, b, bits)),
            Op::ICmp(predicate) => Some(compare(predicate, a, b, bits).into()),
            Op::Cast(CastOp::SExt) => Some(signed(a, bits) as u128),
            Op::Intrinsic { which, immediate, .. } => {
                intrinsic(which, immediate == Some(1), [a, b, c], bits)?
            }
            Op::ExtractValue(1) => {
                let both = &self.rule.nodes[node.operands[0]];
                let Op::Intrinsic { which, .. } = both.op else { return None };
                let ((op, is_signed), operand) =
                    (checked(which)?, |index: usize| self.values[both.operands[index]]);
                Some(overflows(op, operand(0)?, operand(1)?, bits, is_signed).into())
            }
            _ => Some(a),
        }
    }
}

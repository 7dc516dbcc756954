//! Integer operations on numbers of a few bits, straight from the Language Reference.

use lockstep_ir::{Flags, Instruction, Intrinsic, Opcode};

pub enum Lane {
    /// Not yet wrapped to its width.
    Number(i32),
    Poison,
    Undefined,
}

fn unless(is_poison: bool, number: i32) -> Lane {
    if is_poison { Lane::Poison } else { Lane::Number(number) }
}

#[derive(Clone, Copy)]
struct Width(u32);

impl Width {
    fn signed(self, number: i32) -> i32 {
        number << (32 - self.0) >> (32 - self.0)
    }

    fn unsigned(self, number: i32) -> i32 {
        number & ((1 << self.0) - 1)
    }

    fn wraps(self, flags: Flags, signed: i32, unsigned: i32) -> bool {
        flags.nsw && self.signed(signed) != signed
            || flags.nuw && self.unsigned(unsigned) != unsigned
    }
}

/// One member of the instruction's result, where `None` among the operands is poison.
/// There is no answer for an instruction that is not known here.
pub fn evaluate(instruction: &Instruction, operands: &[Option<i32>], member: u32) -> Option<Lane> {
    let (op, flags) = (instruction.opcode.keyword(), instruction.flags);
    let width = Width(instruction.operands[0].ty.int_width()?);
    let at = |position: usize| operands.get(position).copied().flatten();
    let [a, b, c] = [0, 1, 2].map(|position| at(position).unwrap_or(0));
    let (sa, sb, smallest) = (width.signed(a), width.signed(b), -1 << (width.0 - 1));
    match op {
        "select" => {
            let chosen = at(0).and_then(|condition| at(2 - condition as usize));
            return Some(chosen.map_or(Lane::Poison, Lane::Number));
        }
        "udiv" | "urem" | "sdiv" | "srem" if b == 0 => return Some(Lane::Undefined),
        "sdiv" | "srem" if sb == -1 && (sa == smallest || at(0).is_none()) => {
            return Some(Lane::Undefined);
        }
        _ => {}
    }
    let too_far = b >= width.0 as i32;
    let lane = match op {
        "add" => unless(width.wraps(flags, sa + sb, a + b), a + b),
        "sub" => unless(width.wraps(flags, sa - sb, a - b), a - b),
        "mul" => unless(width.wraps(flags, sa * sb, a * b), a * b),
        "udiv" => unless(flags.exact && a % b != 0, a / b),
        "sdiv" => unless(flags.exact && sa % sb != 0, sa / sb),
        "urem" => Lane::Number(a % b),
        "srem" => Lane::Number(sa % sb),
        "shl" => unless(too_far || width.wraps(flags, sa << b, a << b), a << b),
        "lshr" => unless(too_far || flags.exact && a >> b << b != a, a >> b),
        "ashr" => unless(too_far || flags.exact && a >> b << b != a, sa >> b),
        "and" => Lane::Number(a & b),
        "or" => unless(flags.disjoint && a & b != 0, a | b),
        "xor" => Lane::Number(a ^ b),
        "zext" => unless(flags.nneg && sa < 0, a),
        "sext" => Lane::Number(sa),
        "bitcast" => Lane::Number(a),
        "trunc" => unless(Width(instruction.ty.int_width()?).wraps(flags, sa, a), a),
        _ => match &instruction.opcode {
            Opcode::ICmp(predicate) => {
                let word = predicate.keyword();
                let order = if word.starts_with('s') { sa.cmp(&sb) } else { a.cmp(&b) };
                let holds = match word.trim_start_matches(['s', 'u']) {
                    "eq" => order.is_eq(),
                    "ne" => order.is_ne(),
                    "lt" => order.is_lt(),
                    "le" => order.is_le(),
                    "gt" => order.is_gt(),
                    _ => order.is_ge(),
                };
                unless(flags.samesign && (sa < 0) != (sb < 0), holds.into())
            }
            Opcode::Call(call) => intrinsic(call.intrinsic?, width, [a, b, c], member)?,
            _ => return None,
        },
    };
    Some(if operands.contains(&None) { Lane::Poison } else { lane })
}

fn intrinsic(name: Intrinsic, width: Width, [a, b, c]: [i32; 3], member: u32) -> Option<Lane> {
    use Intrinsic::*;
    let (sa, sb, bits) = (width.signed(a), width.signed(b), width.0 as i32);
    let smallest = -1 << (bits - 1);
    let saturate_signed = |number: i32| number.clamp(smallest, !smallest);
    let saturate_unsigned = |number: i32| number.clamp(0, width.unsigned(-1));
    let signed = |exact| if member == 0 { exact } else { (width.signed(exact) != exact).into() };
    let unsigned =
        |exact| if member == 0 { exact } else { (width.unsigned(exact) != exact).into() };
    Some(Lane::Number(match name {
        SShlSat | UShlSat if b >= bits => return Some(Lane::Poison),
        Abs if b == 1 && sa == smallest => return Some(Lane::Poison),
        Ctlz | Cttz if b == 1 && a == 0 => return Some(Lane::Poison),
        SAddWithOverflow => signed(sa + sb),
        SSubWithOverflow => signed(sa - sb),
        SMulWithOverflow => signed(sa * sb),
        UAddWithOverflow => unsigned(a + b),
        USubWithOverflow => unsigned(a - b),
        UMulWithOverflow => unsigned(a * b),
        SAddSat => saturate_signed(sa + sb),
        SSubSat => saturate_signed(sa - sb),
        SShlSat => saturate_signed(sa << b),
        UAddSat => saturate_unsigned(a + b),
        USubSat => saturate_unsigned(a - b),
        UShlSat => saturate_unsigned(a << b),
        SMin => sa.min(sb),
        SMax => sa.max(sb),
        UMin => a.min(b),
        UMax => a.max(b),
        Abs => sa.abs(),
        Ctpop => a.count_ones() as i32,
        Ctlz => a.leading_zeros() as i32 - (32 - bits),
        Cttz => bits.min(a.trailing_zeros() as i32),
        BitReverse => a.reverse_bits() >> (32 - bits),
        Fshl => (a << bits | b) << (c % bits) >> bits,
        Fshr => (a << bits | b) >> (c % bits),
        SCmp => sa.cmp(&sb) as i32,
        UCmp => a.cmp(&b) as i32,
        _ => return None,
    }))
}

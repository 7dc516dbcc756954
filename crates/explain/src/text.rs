//! Arguments as text, in both directions.

use lockstep_interp::witness::{Argument, BlockName, Lane, Provenance};
use lockstep_interp::{BlockTable, Format, label, show_bits, show_lanes, show_place};
use lockstep_ir::{DataLayout, Type};
use num_bigint::{BigInt, BigUint, Sign};

use super::Forms;

pub(super) fn all_ones(width: u32) -> BigUint {
    (BigUint::from(1u8) << width) - 1u8
}

/// The low bits of a number in two's complement.
pub(super) fn wrap(number: impl Into<BigInt>, width: u32) -> BigUint {
    (number.into() & BigInt::from(all_ones(width))).into_parts().1
}

pub(super) fn signed(bits: &BigUint, width: u32) -> BigInt {
    BigInt::from(bits.clone()) - (BigInt::from(u8::from(bits.bit(u64::from(width) - 1))) << width)
}

pub(super) fn forms(ty: &Type, bits: &BigUint) -> Forms {
    let hex = |width: u32| Some(format!("0x{bits:0digits$x}", digits = width.div_ceil(4) as usize));
    match ty {
        Type::Int(width) => Forms {
            hex: hex(*width),
            signed: Some(signed(bits, *width).to_string()),
            unsigned: Some(bits.to_string()),
            float: None,
        },
        Type::Float(kind) => {
            Forms { hex: hex(kind.bits()), float: Some(show_bits(ty, bits)), ..Forms::default() }
        }
        Type::Ptr(_) => Forms { hex: hex(0), ..Forms::default() },
        _ => Forms::default(),
    }
}

pub(super) fn show_argument(ty: &Type, argument: &Argument, blocks: &[BlockTable]) -> String {
    let mut lanes = match argument {
        Argument::Poison => return "poison".to_owned(),
        Argument::Undef => return "undef".to_owned(),
        Argument::Lanes(lanes) => lanes.iter(),
    };
    show_lanes(ty, &mut |ty| match lanes.next() {
        None | Some(Lane::Poison) => "poison".to_owned(),
        Some(Lane::Bits(bits)) => show_bits(ty, bits),
        Some(Lane::Pointer { address, provenance }) => {
            let Provenance::Block(name) = provenance else {
                return if *address == 0 { "null".to_owned() } else { format!("{address:#x}") };
            };
            match blocks.iter().find(|block| block.name == *name) {
                Some(block) => show_place(&label(name), address.wrapping_sub(block.address)),
                None => show_place("null", *address),
            }
        }
    })
}

/// Reads arguments. A pointer may be into any of `blocks`.
pub(super) struct Reader<'a> {
    pub layout: &'a DataLayout,
    pub blocks: &'a [BlockTable],
}

impl Reader<'_> {
    /// Brackets only group: the lanes are read in order.
    pub fn argument(&self, ty: &Type, text: &str) -> Result<Argument, String> {
        match text.trim() {
            "poison" => return Ok(Argument::Poison),
            "undef" => return Ok(Argument::Undef),
            _ => {}
        }
        let words: Vec<&str> = match ty.is_vector() || ty.is_aggregate() {
            true => text
                .split([',', '<', '>', '[', ']', '{', '}'])
                .map(str::trim)
                .filter(|word| !word.is_empty())
                .collect(),
            false => vec![text.trim()],
        };
        if words.len() as u64 != ty.lane_count() {
            return Err(format!("{ty} has {} elements, not {}", ty.lane_count(), words.len()));
        }
        ty.lane_types()
            .iter()
            .zip(words)
            .map(|(ty, word)| self.lane(ty, word))
            .collect::<Result<_, _>>()
            .map(Argument::Lanes)
    }

    fn lane(&self, ty: &Type, word: &str) -> Result<Lane, String> {
        match (word, ty) {
            ("", _) => Err("a value is missing".to_owned()),
            ("poison", _) => Ok(Lane::Poison),
            ("undef", _) => Err("only a whole argument can be undef".to_owned()),
            ("true" | "false", Type::Int(1)) => Ok(Lane::Bits(u8::from(word == "true").into())),
            (_, Type::Int(width)) => integer(word, *width).map(Lane::Bits),
            (_, Type::Float(kind)) if word.starts_with("0x") => {
                integer(word, kind.bits()).map(Lane::Bits)
            }
            (_, Type::Float(lockstep_ir::FloatKind::X86Fp80)) if let Ok(number) = word.parse() => {
                Ok(Lane::Bits(Format::to_x87(Format::X87.nearest_to(number)).into()))
            }
            (_, Type::Float(kind)) => (Format::new(*kind).and_then(|format| format.parse(word)))
                .map(|bits| Lane::Bits(bits.into()))
                .ok_or_else(|| {
                    format!(
                        "`{word}` is not a {kind}; write 1.5, -0.0, inf, nan, or its bits in hex"
                    )
                }),
            _ => self.pointer(word, self.layout.pointer_bits(ty.address_space().unwrap_or(0))),
        }
    }

    fn pointer(&self, word: &str, width: u32) -> Result<Lane, String> {
        let low = |bits: BigUint| bits.iter_u64_digits().next().unwrap_or(0);
        if word.starts_with(|first: char| first.is_ascii_digit()) {
            return Ok(Lane::Pointer {
                address: low(integer(word, width)?),
                provenance: Provenance::Wildcard,
            });
        }
        let known = || {
            self.blocks
                .iter()
                .map(|block| (&block.name, block.address))
                .chain([(&BlockName::Null, 0)])
        };
        let found = known().find_map(|(name, address)| {
            let offset = word.strip_prefix(&label(name))?.trim_start();
            (offset.is_empty() || offset.starts_with(['+', '-'])).then_some((name, address, offset))
        });
        let Some((name, address, offset)) = found else {
            let names: Vec<String> = known().map(|block| label(block.0)).collect();
            return Err(format!(
                "`{word}` is not a pointer; write an address, or one of {} with an optional offset such as +4. The next number makes a new block",
                names.join(", ")
            ));
        };
        let offset = if offset.is_empty() {
            BigUint::ZERO
        } else {
            integer(&offset.replace(' ', ""), width)?
        };
        Ok(Lane::Pointer {
            address: low(wrap(offset + address, width)),
            provenance: Provenance::Block(name.clone()),
        })
    }
}

/// Decimal or hex, signed or unsigned.
fn integer(word: &str, width: u32) -> Result<BigUint, String> {
    let (sign, digits) = word
        .strip_prefix('-')
        .map_or((Sign::Plus, word.strip_prefix('+').unwrap_or(word)), |digits| {
            (Sign::Minus, digits)
        });
    let (radix, digits) = digits
        .strip_prefix("0x")
        .or(digits.strip_prefix("0X"))
        .map_or((10, digits), |digits| (16, digits));
    let too_large = || {
        format!(
            "{} does not fit in {width} bits",
            if word.len() > 60 { "the number" } else { word }
        )
    };
    if digits.len() > width as usize + 64 {
        return Err(too_large());
    }
    let magnitude =
        BigUint::parse_bytes(digits.as_bytes(), radix).filter(|_| !digits.starts_with('+'));
    let number = BigInt::from_biguint(
        sign,
        magnitude.ok_or_else(|| format!("`{word}` is not an integer; write 42, -1 or 0x2a"))?,
    );
    let bits = wrap(number.clone(), width);
    if BigInt::from(bits.clone()) == number || signed(&bits, width) == number {
        Ok(bits)
    } else {
        Err(too_large())
    }
}

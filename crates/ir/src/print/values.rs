//! Operands, constants and metadata.

use num_bigint::{BigInt, BigUint};

use super::{Printer, comma, spaced};
use crate::names::{quote, spell_name};
use crate::{Constant, FloatKind, Metadata, MetadataId, Operand, Type, Value};

/// Integer bits as LLVM prints them: signed.
pub(super) fn signed(bits: &BigUint, ty: &Type) -> BigInt {
    let width = u64::from(ty.int_width().unwrap_or(0));
    if bits.bits() == width {
        BigInt::from(bits.clone()) - (BigInt::from(1) << width)
    } else {
        bits.clone().into()
    }
}

fn float(bits: u128, kind: FloatKind) -> String {
    let (high, low) = ((bits >> 64) as u64, bits as u64);
    let double = match kind {
        FloatKind::Half => return format!("0xH{bits:04X}"),
        FloatKind::BFloat => return format!("0xR{bits:04X}"),
        FloatKind::X86Fp80 => return format!("0xK{bits:020X}"),
        FloatKind::Fp128 => return format!("0xL{low:016X}{high:016X}"),
        FloatKind::PpcFp128 => return format!("0xM{low:016X}{high:016X}"),
        FloatKind::Double => f64::from_bits(low),
        // A conversion would quieten a signalling NaN.
        FloatKind::Float if f32::from_bits(low as u32).is_nan() => {
            return format!("0x{:016X}", low >> 31 << 63 | 0x7ff << 52 | (low & 0x7f_ffff) << 29);
        }
        FloatKind::Float => f32::from_bits(low as u32).into(),
    };
    let decimal = format!("{double:.6e}");
    match decimal.split_once('e').map(|(digits, exponent)| (digits, exponent.parse::<i32>())) {
        Some((digits, Ok(exponent))) if decimal.parse() == Ok(double) => {
            format!("{digits}e{exponent:+03}")
        }
        _ => format!("0x{:016X}", double.to_bits()),
    }
}

pub(super) fn global_name(name: &str) -> String {
    format!("@{}", spell_name(name))
}

impl Printer<'_> {
    pub(super) fn operand(&self, operand: &Operand) -> String {
        format!("{:#} {}", operand.ty, self.value(operand))
    }

    pub(super) fn operands(&self, operands: &[Operand]) -> String {
        comma(operands.iter().map(|operand| self.operand(operand)))
    }

    pub(super) fn value(&self, operand: &Operand) -> String {
        match (&operand.value, self.function) {
            (Value::Argument(position), Some(function)) => {
                function.parameters[*position as usize].name.to_string()
            }
            (Value::Instruction(id), Some(function)) => function.instruction(*id).name.to_string(),
            (Value::Argument(_) | Value::Instruction(_), None) => "poison".into(),
            (Value::Constant(constant), _) => self.constant(constant, &operand.ty),
            (Value::Metadata(metadata), _) => self.metadata(metadata),
            (Value::InlineAsm(asm), _) => {
                format!(
                    "{}, {}",
                    spaced(["asm", &spaced(&asm.options), &quote(&asm.text)]),
                    quote(&asm.constraints)
                )
            }
        }
    }

    fn constant(&self, constant: &Constant, ty: &Type) -> String {
        match constant {
            Constant::Int(bits) if *ty == Type::BOOL => bits.bit(0).to_string(),
            Constant::Int(bits) => signed(bits, ty).to_string(),
            Constant::Float(bits) => float(*bits, ty.float_kind().unwrap_or(FloatKind::Double)),
            Constant::Null => "null".into(),
            Constant::Undef => "undef".into(),
            Constant::Poison => "poison".into(),
            Constant::Zero if *ty == Type::Token => "none".into(),
            Constant::Zero => "zeroinitializer".into(),
            Constant::Aggregate(members) => {
                let (open, close) = match ty {
                    Type::Struct(body) if body.packed => ("<{ ", " }>"),
                    Type::Struct(_) => ("{ ", " }"),
                    Type::Array { .. } => ("[", "]"),
                    _ => ("<", ">"),
                };
                [open, &self.operands(members), close].concat()
            }
            Constant::Bytes(bytes) => format!("c{}", quote(bytes)),
            Constant::Splat(lane) => format!("splat ({})", self.operand(lane)),
            Constant::Global(id) => global_name(&self.module.global(*id).name),
            Constant::Function(id) => global_name(&self.module.function(*id).name),
            Constant::Alias(id) => global_name(&self.module.alias(*id).name),
            Constant::Expression(expression) => self.expression(expression),
            Constant::BlockAddress { function, block } => {
                format!(
                    "blockaddress({}, {block})",
                    global_name(&self.module.function(*function).name)
                )
            }
            Constant::Wrapped { keyword: "ptrauth", operands } => {
                format!("ptrauth ({})", self.operands(operands))
            }
            Constant::Wrapped { keyword, operands } => {
                format!("{keyword} {}", self.value(&operands[0]))
            }
        }
    }

    pub(super) fn metadata(&self, metadata: &Metadata) -> String {
        match metadata {
            Metadata::Null => "null".into(),
            Metadata::String(bytes) => format!("!{}", quote(bytes)),
            Metadata::Node(id) => self.node_reference(*id),
            Metadata::Value(operand) => self.operand(operand),
            Metadata::Arguments(operands) => format!("!DIArgList({})", self.operands(operands)),
            Metadata::Literal(text) => text.to_string(),
        }
    }

    pub(super) fn node_reference(&self, id: MetadataId) -> String {
        format!("!{}", self.nodes.borrow_mut().number(id))
    }

    pub(super) fn node(&self, id: MetadataId) -> String {
        let node = self.module.node(id);
        let members = comma(node.members.iter().map(|(label, member)| {
            let value = match member {
                Metadata::String(bytes) if node.kind.is_some() => quote(bytes),
                // An excerpt stops short of the debug information, which reaches the whole module.
                Metadata::Node(id) if self.is_excerpt && self.module.node(*id).kind.is_some() => {
                    "null".into()
                }
                _ => self.metadata(member),
            };
            label.as_ref().map(|label| format!("{label}: {value}")).unwrap_or(value)
        }));
        let body = node
            .kind
            .as_ref()
            .map_or_else(|| format!("!{{{members}}}"), |kind| format!("!{kind}({members})"));
        if node.distinct { format!("distinct {body}") } else { body }
    }
}

//! Constants and constant expressions.

use std::sync::Arc;

use num_bigint::{BigInt, BigUint};

use super::floats::literal_bits;
use super::lexer::Kind;
use super::{Parsed, Parser};
use crate::error::{Fault, ensure};
use crate::names::{canonical, unquote};
use crate::verify::typing::result_type;
use crate::{BinaryOp, Constant, Expression, GapKind, Opcode, Operand, Span, Symbol, Type};

/// Converting decimal digits takes quadratic time.
const MAX_DIGITS: usize = 20_000;

impl Parser<'_> {
    /// `type constant`
    pub(super) fn typed_constant(&mut self) -> Parsed<Operand> {
        let ty = self.ty()?;
        let constant = self.constant(&ty)?;
        Ok(Operand::constant(ty, constant))
    }

    pub(super) fn constant(&mut self, ty: &Type) -> Parsed<Constant> {
        match self.kind() {
            Kind::Punctuation(b'[' | b'{' | b'<') => self.nested(|parser| parser.aggregate(ty)),
            Kind::Word if self.word() == "splat" => self.nested(|parser| parser.splat(ty)),
            Kind::Word if matches!(self.word(), "dso_local_equivalent" | "no_cfi" | "ptrauth") => {
                self.nested(|parser| parser.wrapped(ty))
            }
            Kind::Word if self.at_expression() => self.nested(|parser| parser.expression_of(ty)),
            _ => self.simple_constant(ty),
        }
    }

    fn simple_constant(&mut self, ty: &Type) -> Parsed<Constant> {
        let (span, kind) = (self.span(), self.kind());
        match (kind, ty) {
            (Kind::Integer, Type::Int(bits)) => return self.integer(*bits).map(Constant::Int),
            (Kind::Global, Type::Ptr(space)) => return self.symbol_address(*space),
            (Kind::Integer, _) if ty.byte_type_bits().is_some() => {
                return Err(Self::newer(span, "constants of a byte type are not supported"));
            }
            (Kind::Local, _) => return Err(self.expected("a constant")),
            (Kind::Integer | Kind::Float | Kind::Global | Kind::Word, _) => {}
            _ => return Err(self.expected("a value")),
        }
        let text = self.advance();
        let has_values = !matches!(ty, Type::Label | Type::Metadata | Type::Opaque(_));
        let constant = match (text, ty) {
            (_, Type::Float(format)) if kind == Kind::Float => {
                literal_bits(text, *format).map(Constant::Float)
            }
            ("true" | "false", Type::Int(1)) => {
                Some(Constant::Int(u8::from(text == "true").into()))
            }
            ("undef", _) if has_values => Some(Constant::Undef),
            ("poison", _) if has_values => Some(Constant::Poison),
            ("null" | "zeroinitializer", Type::Ptr(_)) => Some(Constant::Null),
            ("zeroinitializer", Type::Int(_)) => Some(Constant::Int(BigUint::ZERO)),
            ("zeroinitializer", Type::Float(_)) => Some(Constant::Float(0)),
            ("zeroinitializer", _) | ("none", Type::Token) if has_values => Some(Constant::Zero),
            ("c", _) => {
                let bytes = self.bytes()?;
                expect_type(&Type::array(bytes.len() as u64, Type::Int(8)), ty, self.since(span))?;
                Some(Constant::Bytes(bytes.into()))
            }
            ("blockaddress", Type::Ptr(_)) => Some(self.parenthesised(Self::block_address)?),
            _ => None,
        };
        constant.ok_or_else(|| {
            let hint = match (kind, ty) {
                (Kind::Integer, Type::Float(_)) => "; write it with a decimal point",
                (Kind::Float, Type::Float(_)) => {
                    "; it is out of range, or has bits that the type lacks"
                }
                (Kind::Integer | Kind::Float, Type::Vector { .. }) => {
                    "; write `splat (type value)`"
                }
                _ => "",
            };
            Fault::new(span, format!("`{text}` is not a value of type {ty:#}{hint}"))
        })
    }

    /// An integer literal, wrapped to this width.
    pub(super) fn integer(&mut self, bits: u32) -> Parsed<BigUint> {
        let span = self.span();
        let text = self.expect_kind(Kind::Integer, "an integer")?;
        if let (Ok(value), 1..=128) = (text.parse::<i128>(), bits) {
            return Ok((value as u128 & u128::MAX >> (128 - bits)).into());
        }
        ensure!(
            text.len() <= MAX_DIGITS,
            span,
            "this number has more than the limit of {MAX_DIGITS} digits"
        );
        self.spend(u64::from(bits / 8), span)?;
        let value = match text.split_once("0x") {
            // `s0x` takes the highest set bit as the sign.
            Some((sign, digits)) => BigInt::parse_bytes(digits.as_bytes(), 16).map(|value| {
                if sign == "s" && value.bits() > 0 {
                    &value - (BigInt::from(1) << value.bits())
                } else {
                    value
                }
            }),
            None => text.parse().ok(),
        };
        let value = value.ok_or_else(|| Fault::new(span, "this is not a valid integer"))?;
        Ok((value & ((BigInt::from(1) << bits) - 1u8)).into_parts().1)
    }

    pub(super) fn symbol(&mut self) -> Parsed<Symbol> {
        let span = self.span();
        let spelling = self.expect_kind(Kind::Global, "a name that starts with `@`")?;
        let symbol = self.module.symbol(&unquote(&spelling[1..]));
        symbol.ok_or_else(|| {
            Fault::new(span, format!("{spelling} is used but never defined or declared"))
                .or_gap(GapKind::Undefined)
        })
    }

    fn symbol_address(&mut self, address_space: u32) -> Parsed<Constant> {
        let span = self.span();
        let symbol = self.symbol()?;
        self.references.addresses.push((symbol, address_space, span));
        Ok(match symbol {
            Symbol::Function(id) => Constant::Function(id),
            Symbol::Global(id) => Constant::Global(id),
            Symbol::Alias(id) => Constant::Alias(id),
        })
    }

    /// `@function "," %block`
    fn block_address(&mut self) -> Parsed<Constant> {
        let span = self.span();
        let Symbol::Function(function) = self.symbol()? else {
            return Err(Fault::new(span, "expected a function"));
        };
        self.expect(b',')?;
        let block: Arc<str> =
            format!("%{}", canonical(&self.expect_kind(Kind::Local, "a block")?[1..])).into();
        self.references.blocks.push((function, block.clone(), self.since(span)));
        Ok(Constant::BlockAddress { function, block })
    }

    /// `"[" constants "]" | "<" constants ">" | "{" constants "}" | "<{" constants "}>"`
    fn aggregate(&mut self, ty: &Type) -> Parsed<Constant> {
        let span = self.span();
        let (brackets, len, packed) = match ty {
            Type::Array { len, .. } => (b"[]", *len, false),
            Type::Vector { len, .. } => (b"<>", u64::from(*len), false),
            Type::Struct(body) => (b"{}", body.fields.len() as u64, body.packed),
            _ => return Err(self.expected(&format!("a value of type {ty:#}"))),
        };
        if packed {
            self.expect(b'<')?;
        }
        let mut index = 0;
        let members = self.list(brackets, |parser| {
            let span = parser.span();
            let member = parser.typed_constant()?;
            expect_type(&member.ty, ty.member(index).unwrap_or(&member.ty), parser.since(span))?;
            index += 1;
            Ok(member)
        })?;
        if packed {
            self.expect(b'>')?;
        }
        ensure!(
            index == len,
            self.since(span),
            "{ty:#} has {len} members, but this constant has {index}"
        );
        Ok(Constant::Aggregate(members.into()))
    }

    fn splat(&mut self, ty: &Type) -> Parsed<Constant> {
        let span = self.span();
        self.advance();
        let lane = self.parenthesised(Self::typed_constant)?;
        ensure!(
            ty.is_vector() && *ty.scalar() == lane.ty,
            self.since(span),
            "a splat of {:#} is not a {ty:#}",
            lane.ty
        );
        Ok(Constant::Splat(Arc::new(lane)))
    }

    fn wrapped(&mut self, ty: &Type) -> Parsed<Constant> {
        let span = self.span();
        let (keyword, operands) = match self.advance() {
            "ptrauth" => ("ptrauth", self.list(b"()", Self::typed_constant)?),
            "no_cfi" => ("no_cfi", vec![Operand::constant(ty.clone(), self.constant(ty)?)]),
            _ => ("dso_local_equivalent", vec![Operand::constant(ty.clone(), self.constant(ty)?)]),
        };
        ensure!(matches!(ty, Type::Ptr(_)), span, "`{keyword}` gives a pointer, not {ty:#}");
        Ok(Constant::Wrapped { keyword, operands: operands.into() })
    }

    pub(super) fn at_expression(&self) -> bool {
        super::instructions::simple_opcode(self.word()).is_some()
    }

    fn expression_of(&mut self, ty: &Type) -> Parsed<Constant> {
        let span = self.span();
        let expression = self.expression()?;
        expect_type(&expression.ty, ty, self.since(span))?;
        Ok(Constant::Expression(expression))
    }

    /// `opcode flags [inrange] "(" [type ","] constants ["to" type] ")"`, with the opcodes that older versions allowed too.
    pub(super) fn expression(&mut self) -> Parsed<Arc<Expression>> {
        let span = self.span();
        let (mut opcode, flags) = self.opcode_with_flags()?;
        let traps = matches!(
            opcode,
            Opcode::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem)
        );
        let refused = traps
            || matches!(
                opcode,
                Opcode::Freeze | Opcode::ExtractValue { .. } | Opcode::InsertValue { .. }
            );
        ensure!(!refused, span, "`{}` cannot be a constant expression", opcode.keyword());
        let in_range = if self.eat_word("inrange") { Some(self.offset_range()?) } else { None };
        self.expect(b'(')?;
        if let Opcode::GetElementPtr { source } = &mut opcode {
            *source = self.ty()?;
            self.expect(b',')?;
        }
        let mut operands = Vec::new();
        while operands.is_empty() || self.eat(b',') {
            // Before LLVM 19, `inrange` marked an index of a virtual table.
            self.eat_word("inrange");
            operands.push(self.typed_constant()?);
        }
        let target = self.finish_simple(&mut opcode, &mut operands)?;
        self.expect(b')')?;
        let ty = result_type(&opcode, flags, &operands, target, self.since(span))?;
        Ok(Arc::new(Expression { opcode, ty, flags, operands, in_range }))
    }

    /// `"(" start "," end ")"`
    pub(super) fn offset_range(&mut self) -> Parsed<(i64, i64)> {
        let span = self.span();
        match self.list(b"()", Self::number::<i64>)?[..] {
            [start, end] if start < end => Ok((start, end)),
            _ => Err(Fault::new(self.since(span), "expected a start and a greater end")),
        }
    }
}

fn expect_type(found: &Type, wanted: &Type, span: Span) -> Parsed<()> {
    ensure!(found == wanted, span, "this constant has type {found:#}, but {wanted:#} is needed");
    Ok(())
}

//! What a call of `printf` or one of its kin writes.

use super::int;
use crate::{Constant, Module, Operand, Type};

/// A longer text stays in its call.
const LONGEST_TEXT: usize = 200;

pub struct Output {
    /// Without one it is standard output.
    pub stream: Option<Operand>,
    pub pieces: Vec<Piece>,
}

pub enum Piece {
    /// The low bits of an `i32`.
    Byte(Operand),
    String(Operand),
    /// A conversion such as `%5d`, and its argument.
    Conversion(String, Operand),
}

impl Output {
    /// `None` unless the library's function of this name writes text in a way that its arguments show.
    pub fn of(module: &Module, name: &str, arguments: &[Operand]) -> Option<Output> {
        let byte = |it: &Operand| (it.ty == Type::Int(32)).then(|| vec![Piece::Byte(it.clone())]);
        let (stream, pieces) = match (name, arguments) {
            ("printf", [format, rest @ ..]) => (None, formatted(module, format, rest)?),
            ("fprintf", [stream, format, rest @ ..]) => {
                (Some(stream), formatted(module, format, rest)?)
            }
            ("puts", [text]) => {
                (None, string(module, text)?.into_iter().chain(bytes(b"\n")).collect())
            }
            ("fputs", [text, stream]) => (Some(stream), string(module, text)?),
            ("putchar", [value]) => (None, byte(value)?),
            ("fputc" | "putc", [value, stream]) => (Some(stream), byte(value)?),
            ("fwrite", [text, size, count, stream]) => {
                let length = usize::try_from(size.as_u64()?.checked_mul(count.as_u64()?)?).ok()?;
                (Some(stream), bytes(constant_bytes(module, text)?.get(..length)?).collect())
            }
            _ => return None,
        };
        (pieces.len() <= LONGEST_TEXT && stream.is_none_or(|it| it.ty == Type::PTR))
            .then(|| Output { stream: stream.cloned(), pieces })
    }
}

fn constant_bytes<'m>(module: &'m Module, pointer: &Operand) -> Option<&'m [u8]> {
    let &Constant::Global(id) = pointer.as_constant()? else { return None };
    let global = module.global(id);
    if !global.is_fixed() {
        return None;
    }
    match global.initializer.as_ref()?.as_constant()? {
        Constant::Bytes(text) => Some(text),
        Constant::Zero if module.data_layout.alloc_size(&global.ty)? > 0 => Some(&[0]),
        _ => None,
    }
}

/// The string at the start of a constant, without its terminator.
pub fn constant_text<'m>(module: &'m Module, pointer: &Operand) -> Option<&'m [u8]> {
    let all = constant_bytes(module, pointer)?;
    Some(&all[..all.iter().position(|&byte| byte == 0)?])
}

fn bytes(text: &[u8]) -> impl Iterator<Item = Piece> {
    text.iter().map(|&byte| Piece::Byte(int(&Type::Int(32), byte)))
}

fn string(module: &Module, pointer: &Operand) -> Option<Vec<Piece>> {
    (pointer.ty == Type::PTR).then(|| match constant_text(module, pointer) {
        Some(text) => bytes(text).collect(),
        None => vec![Piece::String(pointer.clone())],
    })
}

/// What a constant format makes of its arguments.
pub fn formatted(module: &Module, format: &Operand, arguments: &[Operand]) -> Option<Vec<Piece>> {
    let (mut format, mut arguments) = (constant_text(module, format)?, arguments.iter());
    let mut pieces = Vec::new();
    while let Some(start) = format.iter().position(|&byte| byte == b'%') {
        pieces.extend(bytes(&format[..start]));
        let modifiers =
            format[start + 1..].iter().position(|byte| !b"-+ #0123456789.hlzjt".contains(byte))?;
        let end = start + 2 + modifiers;
        match std::str::from_utf8(&format[start..end]).ok()? {
            "%%" => pieces.extend(bytes(b"%")),
            "%c" => pieces
                .push(Piece::Byte(arguments.next().filter(|it| it.ty == Type::Int(32))?.clone())),
            "%s" => pieces.extend(string(module, arguments.next()?)?),
            conversion if conversion.ends_with(|it| "diouxXeEfFgGaAp".contains(it)) => pieces
                .push(Piece::Conversion(conversion.replace('i', "d"), arguments.next()?.clone())),
            _ => return None,
        }
        format = &format[end..];
    }
    pieces.extend(bytes(format));
    Some(pieces)
}

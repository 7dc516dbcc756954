//! An IR pair at other widths: its text, with the integer types scaled together and the literals following them.

use crate::lower::wrapped;
use crate::tokens::{Token, tokens};
use crate::typing::{signed_bits, usual_widths};
use lockstep_ir::{Function, FunctionId, Module, Opcode, Type};
use num_bigint::BigInt;
use std::collections::BTreeSet;
use std::ops::Range;

/// A function and the module that holds it.
#[derive(Clone, Copy)]
pub struct Side<'m> {
    pub module: &'m Module,
    pub function: FunctionId,
}

impl<'m> Side<'m> {
    pub(crate) fn function(&self) -> &'m Function {
        self.module.function(self.function)
    }
}

/// The whole texts of a request. Both sides are in `source` if there is no `target`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Texts {
    pub source: String,
    pub target: Option<String>,
}

/// A replacement within the text of side 0, the source, or side 1.
#[derive(Clone, Debug)]
pub(crate) struct Edit {
    pub side: usize,
    pub span: Range<usize>,
    pub text: String,
}

impl Texts {
    pub fn of([source, target]: [Side; 2]) -> Self {
        let is_apart = !std::ptr::eq(source.module, target.module);
        Texts {
            source: source.module.source.to_string(),
            target: is_apart.then(|| target.module.source.to_string()),
        }
    }

    /// Of edits that overlap, only the first is made.
    pub(crate) fn edited(&self, edits: &[Edit]) -> Texts {
        let apply = |text: &str, is_ours: &dyn Fn(usize) -> bool| {
            let mut ours: Vec<&Edit> = edits.iter().filter(|edit| is_ours(edit.side)).collect();
            ours.sort_by_key(|edit| (edit.span.start, edit.span.end));
            let (mut result, mut done) = (String::new(), 0);
            for edit in ours {
                if edit.span.start >= done {
                    result.extend([&text[done..edit.span.start], &edit.text]);
                    done = edit.span.end;
                }
            }
            result + &text[done..]
        };
        Texts {
            source: apply(&self.source, &|side| side == 0 || self.target.is_none()),
            target: self.target.as_ref().map(|text| apply(text, &|side| side == 1)),
        }
    }
}

/// What a literal is taken to mean at other widths.
pub(crate) enum Literal {
    /// 0, 1 or -1.
    Unit(BigInt),
    Least,
    Greatest,
    LastIndex,
    /// This signed number, at the widths that hold it.
    Other(BigInt),
}

impl Literal {
    pub fn new(value: &BigInt, bits: u32) -> Self {
        let (value, half) = (wrapped(value, bits), BigInt::from(1) << (bits - 1));
        match value {
            _ if value.bits() <= 1 => Literal::Unit(value),
            _ if value == -&half => Literal::Least,
            _ if value == half - 1 => Literal::Greatest,
            _ if value == (bits - 1).into() => Literal::LastIndex,
            _ => Literal::Other(value),
        }
    }

    fn at(self, bits: u32) -> Option<BigInt> {
        let half = BigInt::from(1) << (bits - 1);
        match self {
            Literal::Unit(value) => Some(value),
            Literal::Least => Some(-half),
            Literal::Greatest => Some(half - 1),
            Literal::LastIndex => Some((bits - 1).into()),
            Literal::Other(value) => (signed_bits(&value) <= bits).then_some(value),
        }
    }
}

/// The width of a scaled pair is that of its narrowest integer type other than `i1`. The others keep their ratio to it.
pub struct Scaling {
    texts: Texts,
    /// The two functions and those that they call, by side.
    functions: Vec<(usize, Range<usize>)>,
    /// In order, without 1.
    widths: Vec<u32>,
}

/// Why a pair has no other widths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unscalable {
    NoIntegers,
    /// It has pointers, floats, single lanes or metadata, whose meaning does not follow the widths.
    NotOnlyIntegers,
    /// It has a type's alias, a hexadecimal literal or a quoted intrinsic, which scaling its text would miss.
    Spelling,
}

impl Scaling {
    pub fn new(sides: [Side; 2]) -> Result<Self, Unscalable> {
        let (mut functions, mut widths) = (Vec::new(), BTreeSet::new());
        for (index, Side { module, function }) in sides.into_iter().enumerate() {
            let all = tokens(&module.source, 0..module.source.len());
            let aliases: Vec<&str> = all
                .windows(3)
                .filter(|it| (it[1].text, it[2].text) == ("=", "type"))
                .map(|it| it[0].text.trim_matches(['%', '"']))
                .collect();
            let is_missed = |Token { text, .. }: &Token| {
                ["u0x", "s0x"].iter().any(|start| text.starts_with(start))
                    || (text.starts_with("@\"") && (text.contains("llvm.") || text.contains('\\')))
                    || (text.starts_with('%') && aliases.contains(&text.trim_matches(['%', '"'])))
            };
            let (mut found, mut done) = (vec![function], 0);
            while let Some(function) = found.get(done).map(|&id| module.function(id)) {
                let signature = function.ty.parameters.iter().chain([&function.ty.result]);
                let mut types: Vec<&Type> = signature.collect();
                for instruction in &function.instructions {
                    let mut operands = instruction.operands();
                    if let Opcode::Call(call) = &instruction.opcode {
                        let callee =
                            instruction.called_function().ok_or(Unscalable::NotOnlyIntegers)?;
                        found.extend(
                            Some(callee)
                                .filter(|id| call.intrinsic.is_none() && !found.contains(id)),
                        );
                        operands = instruction.arguments();
                    }
                    use Opcode::{ExtractElement, InsertElement, ShuffleVector};
                    if matches!(
                        instruction.opcode,
                        ExtractElement | InsertElement | ShuffleVector { .. }
                    ) || instruction
                        .attachments
                        .iter()
                        .any(|attachment| &*attachment.name == "range")
                    {
                        return Err(Unscalable::NotOnlyIntegers);
                    }
                    types.extend(
                        operands.iter().map(|operand| &operand.ty).chain([&instruction.ty]),
                    );
                }
                for ty in types {
                    match ty {
                        Type::Void => {}
                        Type::Struct(pair)
                            if pair.fields.len() == 2 && pair.fields[1].int_width() == Some(1) =>
                        {
                            widths.extend(pair.fields[0].int_width());
                        }
                        _ => widths.extend([ty.int_width().ok_or(Unscalable::NotOnlyIntegers)?]),
                    }
                }
                if tokens(&module.source, function.span.range()).iter().any(is_missed) {
                    return Err(Unscalable::Spelling);
                }
                functions.push((index, function.span.range()));
                done += 1;
            }
        }
        widths.remove(&1);
        if widths.is_empty() {
            return Err(Unscalable::NoIntegers);
        }
        Ok(Self { texts: Texts::of(sides), functions, widths: widths.into_iter().collect() })
    }

    /// The width at which the pair is as it was written.
    pub fn own_width(&self) -> u32 {
        self.widths[0]
    }

    /// The widths to try, in order.
    pub fn widths(&self) -> Vec<u32> {
        usual_widths().chain([self.own_width()]).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// `None` where a literal does not fit. The text may still be no valid IR, as with `bswap` of 3 bits.
    pub fn at(&self, width: u32) -> Option<Texts> {
        let mut scaled: Vec<u32> = Vec::new();
        for &bits in &self.widths {
            let in_ratio = (u64::from(bits) * u64::from(width)).div_ceil(self.own_width().into());
            scaled.push(
                u32::try_from(in_ratio)
                    .ok()
                    .filter(|&bits| bits <= 4096)?
                    .max(scaled.last().map_or(1, |last| last + 1)),
            );
        }
        let scale = |digits: &str| {
            let index = self.widths.binary_search(&digits.parse().ok()?).ok()?;
            Some((self.widths[index], scaled[index]))
        };
        let mut edits = Vec::new();
        for (side, span) in &self.functions {
            let text =
                self.texts.target.as_ref().filter(|_| *side == 1).unwrap_or(&self.texts.source);
            let (all, mut current) = (tokens(text, span.clone()), None);
            for (index, Token { text: word, span }) in all.iter().enumerate() {
                let next = all.get(index + 1).map_or("", |token| token.text);
                let digits = word.strip_prefix('i').filter(|digits| digits.parse::<u32>().is_ok());
                let text = if let Some(digits) = digits {
                    current = scale(digits);
                    let Some((_, new)) = current else { continue };
                    format!("i{new}")
                } else if word.starts_with("@llvm.") {
                    let renamed = word.split('.').map(|part| match part.rsplit_once('i') {
                        Some((lanes, digits)) => {
                            scale(digits).map_or(part.into(), |(_, new)| format!("{lanes}i{new}"))
                        }
                        None => part.into(),
                    });
                    renamed.collect::<Vec<String>>().join(".")
                } else if let (Ok(value), Some((old, new)), false) =
                    (word.parse(), current, matches!(next, "x" | ":"))
                {
                    Literal::new(&value, old).at(new)?.to_string()
                } else {
                    current = current.filter(|_| *word != ")");
                    continue;
                };
                edits.push(Edit { side: *side, span: span.clone(), text });
            }
        }
        Some(self.texts.edited(&edits))
    }
}

//! Types, values and attributes as Alive2 prints them.

use crate::names::is_number;
use crate::{FloatKind, MAX_NESTING};

/// The parts of a text between separators that are outside all brackets and strings.
fn split(text: &str, is_separator: fn(char) -> bool) -> Vec<&str> {
    let (mut parts, mut depth, mut from) = (Vec::new(), 0, 0);
    for (offset, c) in crate::pasted::items::unquoted(text) {
        depth += i64::from("([{<".contains(c)) - i64::from(")]}>".contains(c));
        if depth == 0 && is_separator(c) {
            parts.push(text[from..offset].trim());
            from = offset + c.len_utf8();
        }
    }
    parts.push(text[from..].trim());
    parts.retain(|part| !part.is_empty());
    parts
}

pub(super) fn list(text: &str) -> Vec<&str> {
    split(text, |c| c == ',')
}

pub(super) fn words(text: &str) -> Vec<&str> {
    split(text, char::is_whitespace)
}

/// Whether its brackets nest no deeper than the functions here may recurse.
pub(super) fn is_shallow(line: &str) -> bool {
    let mut depth = 0u32;
    line.chars().all(|c| {
        depth =
            (depth + u32::from("([{<".contains(c))).saturating_sub(u32::from(")]}>".contains(c)));
        depth <= MAX_NESTING / 8
    })
}

fn between<'a>(text: &'a str, brackets: &str) -> Option<&'a str> {
    text.strip_prefix(&brackets[..1])?.strip_suffix(&brackets[1..])
}

/// The length and the element of a vector or an array.
pub(super) fn sequence(ty: &str) -> Option<(&str, &str)> {
    let (length, element) = between(ty, "<>").or(between(ty, "[]"))?.split_once(" x ")?;
    (is_number(length) || length == "vscale").then_some((length, element))
}

fn fields(ty: &str) -> Option<Vec<&str>> {
    between(ty, "{}").map(list)
}

pub(super) fn is_type(word: &str) -> bool {
    matches!(word, "ptr" | "*" | "void" | "label")
        || word.strip_prefix('i').is_some_and(is_number)
        || FloatKind::from_keyword(word).is_some()
        || sequence(word).is_some()
        || fields(word).is_some_and(|fields| fields.first().is_some_and(|first| is_type(first)))
}

/// `i1`, or a vector of it as long as `ty`.
pub(super) fn truth(ty: &str) -> String {
    sequence(ty).map_or("i1".into(), |(length, _)| format!("<{length} x i1>"))
}

fn bits(ty: &str) -> Option<u64> {
    ty.strip_prefix('i')?.parse::<u32>().ok().map(u64::from)
}

/// Alive2 shows padding as a field. That of a result with an overflow flag goes, so that the type is LLVM's.
fn unpadded_fields(ty: &str) -> Option<Vec<&str>> {
    let mut fields = fields(ty)?;
    if let [value, flag, padding] = fields[..]
        && flag == truth(value)
        && padding.starts_with('i')
        && !matches!(value, "i1" | "i8")
        && bits(value).is_none_or(|it| {
            bits(padding).is_some_and(|rest| (rest + 8).is_power_of_two() && rest < 2 * it)
        })
    {
        fields.pop();
    }
    Some(fields)
}

pub(super) fn llvm_type(ty: &str) -> String {
    match unpadded_fields(ty) {
        Some(fields) => {
            format!("{{ {} }}", fields.into_iter().map(llvm_type).collect::<Vec<_>>().join(", "))
        }
        None => ty.replace('*', "ptr"),
    }
}

/// A value or a block. Numbers are quoted, since Alive2 does not print them in order.
pub(super) fn local(name: &str) -> String {
    let name = name.strip_prefix('%').unwrap_or(name);
    if name.starts_with('"') {
        format!("%{name}")
    } else {
        format!("%{}", crate::names::canonical(&format!("\"{name}\"")))
    }
}

pub(super) fn value(text: &str, ty: &str) -> String {
    if text.starts_with(['%', '#']) {
        return local(text);
    }
    if let Some(kind) = FloatKind::from_keyword(ty) {
        let nibbles = kind.bits() as usize / 4;
        return match text.strip_prefix("0x") {
            Some(digits)
                if digits.len() <= nibbles
                    && digits.bytes().all(|byte| byte.is_ascii_hexdigit()) =>
            {
                format!("f0x{digits:0>nibbles$}")
            }
            _ => match text {
                "inf" => "+inf".into(),
                "nan" => "+qnan".into(),
                "-nan" => "-qnan".into(),
                _ => text.into(),
            },
        };
    }
    let Some(members) =
        fields(text).filter(|members| members.iter().all(|member| words(member).len() == 1))
    else {
        return text.into();
    };
    let (brackets, types) = match (sequence(ty), unpadded_fields(ty)) {
        (Some((_, element)), _) => {
            (if ty.starts_with('<') { "<>" } else { "[]" }, vec![element; members.len()])
        }
        (_, Some(fields)) if members.iter().skip(fields.len()).all(|it| *it == "poison") => {
            ("{}", fields)
        }
        _ => return text.into(),
    };
    let typed = members
        .iter()
        .zip(types)
        .map(|(member, ty)| format!("{} {}", llvm_type(ty), value(member, ty)));
    format!("{}{}{}", &brackets[..1], typed.collect::<Vec<_>>().join(", "), &brackets[1..])
}

/// LLVM's spelling of an attribute.
pub(super) fn attribute(word: &str) -> String {
    let (name, argument) = word
        .split_once(['(', '='])
        .map_or((word, ""), |(name, rest)| (name, rest.trim_end_matches(')')));
    match name {
        "nowrite" => "readonly".into(),
        "noread" => "writeonly".into(),
        "nothrow" => "nounwind".into(),
        "NNaN" => "nofpclass(nan)".into(),
        "byval" if is_number(argument) => format!("byval([{argument} x i8])"),
        "alloc-family" | "denormal-fp-math" | "denormal-fp-math-f32" => {
            format!("\"{name}\"=\"{argument}\"")
        }
        "allockind" if !argument.starts_with('"') => {
            format!("allockind(\"{}\")", argument.replace(' ', ""))
        }
        _ => word.into(),
    }
}

/// Whether it can describe a value, which in the list after a signature means the result.
pub(super) fn is_value_attribute(word: &str) -> bool {
    let name = word.split('(').next().unwrap_or_default();
    let listed = "noundef nonnull dereferenceable dereferenceable_or_null noalias zeroext signext nofpclass NNaN";
    listed.split(' ').any(|known| known == name) || word.starts_with("align(")
}

/// `[words] [type] [attributes] value [words]`
#[derive(Clone, Default)]
pub(super) struct Operand<'a> {
    /// Flags, a predicate, or the attributes of an argument.
    pub before: Vec<&'a str>,
    pub ty: &'a str,
    pub is_typed: bool,
    /// Alive2 repeats those of a parameter at each use.
    pub attributes: Vec<&'a str>,
    pub text: &'a str,
    /// Such as `to i8` or `align 4`.
    pub after: Vec<&'a str>,
}

impl<'a> Operand<'a> {
    /// An operand with no type of its own has that of the one before it.
    pub fn list(text: &'a str) -> Vec<Self> {
        let mut operands: Vec<Self> = Vec::new();
        for part in list(text) {
            let mut words = words(part);
            let tail = words.iter().position(|word| matches!(*word, "to" | "align"));
            let after = words.split_off(tail.unwrap_or(words.len()));
            let position = words.iter().position(|word| is_type(word));
            let ty = position.map_or(operands.last().map_or("", |last| last.ty), |at| words[at]);
            let before =
                words.drain(..position.map_or(0, |at| at + 1)).filter(|word| *word != ty).collect();
            let text = words.pop().unwrap_or_default();
            operands.push(Operand {
                before,
                ty,
                is_typed: position.is_some(),
                attributes: words,
                text,
                after,
            });
        }
        operands
    }

    pub fn value(&self) -> String {
        value(self.text, self.ty)
    }

    /// `type value`
    pub fn typed(&self) -> String {
        format!("{} {}", llvm_type(self.ty), self.value())
    }

    /// All of it but the attributes.
    pub fn in_full(&self) -> String {
        let middle = if self.is_typed { self.typed() } else { self.value() };
        let after = self
            .after
            .iter()
            .map(|word| if is_type(word) { llvm_type(word) } else { word.to_string() });
        let words = self.before.iter().map(|word| word.to_string()).chain([middle]).chain(after);
        words.collect::<Vec<_>>().join(" ").trim().to_owned()
    }

    /// `type attributes value`, as a parameter or an argument.
    pub fn with_attributes(&self, attributes: &[&str]) -> String {
        let attributes: String = attributes.iter().map(|word| attribute(word) + " ").collect();
        let align = if let ["align", bytes] = self.after[..] {
            format!("align {bytes} ")
        } else {
            String::new()
        };
        format!("{} {attributes}{align}{}", llvm_type(self.ty), self.value())
    }
}

//! One instruction in Alive2's syntax as LLVM's. Some become several, on one line.

use rustc_hash::FxHashMap;

use super::operands::{
    Operand, attribute, is_type, is_value_attribute, list, llvm_type, local, sequence, truth,
    value, words,
};
use crate::pasted::items::split_header;
use crate::pasted::items::{closing_parenthesis, unquoted};
use crate::{Intrinsic, parse::vocabulary::is_instruction};

/// What an instruction needs to know of the lines around it.
#[derive(Default)]
pub(super) struct Context<'a> {
    /// The fixed parameters of each variadic function, each with a comma after it.
    pub variadic: FxHashMap<&'a str, String>,
    /// The type that its uses give a value. Alive2 does not always print that of a result.
    types: FxHashMap<&'a str, &'a str>,
    parameters: Vec<Operand<'a>>,
    /// The pointers whose lifetime some line starts.
    started: Vec<&'a str>,
}

impl<'a> Context<'a> {
    /// Notes what a line of this function needs to know of the others.
    pub fn enter(&mut self, header: &'a str, body: impl Iterator<Item = &'a str>) {
        self.types.clear();
        self.started.clear();
        self.parameters = split_header(header).map(|it| Operand::list(it[1])).unwrap_or_default();
        for line in body {
            self.started
                .extend(line.strip_prefix("start_lifetime ").and_then(|it| words(it).pop()));
            let (_, line) = split_result(line);
            let operands = split_call(line).map_or(line, |(_, arguments, _)| arguments);
            let uses =
                Operand::list(operands).into_iter().filter(|operand| operand.text.starts_with('%'));
            self.types.extend(uses.map(|operand| (operand.text, operand.ty)));
        }
    }

    /// Whether something stands before the value that is neither a type nor repeated from its parameter.
    fn has_stray_word(&self, operand: &Operand) -> bool {
        let parameter = self.parameters.iter().find(|it| it.text == operand.text);
        let is_repeated = |word| {
            parameter.is_some_and(|it| it.attributes.contains(word) || it.before.contains(word))
        };
        !operand
            .attributes
            .iter()
            .all(|word| is_type(word) || is_value_attribute(word) || is_repeated(word))
    }
}

fn split_result(line: &str) -> (&str, &str) {
    line.split_once(" = ").filter(|_| line.starts_with('%')).unwrap_or(("", line))
}

/// The words through the callee, the arguments, and the attributes.
fn split_call(text: &str) -> Option<(&str, &str, &str)> {
    let opens_arguments = |&(offset, c): &(usize, char)| {
        c == '('
            && text[..offset]
                .rsplit(' ')
                .next()
                .is_some_and(|callee| callee.starts_with(['@', '%']))
    };
    let is_call = text.split(' ').take(2).any(|word| word == "call");
    let (open, _) = unquoted(text).take_while(|_| is_call).find(opens_arguments)?;
    let close = open + 1 + closing_parenthesis(&text[open + 1..])?;
    Some((&text[..open], &text[open + 1..close], &text[close + 1..]))
}

/// The attributes after a signature, as those of the result, each with a space after it, and those of the function.
pub(super) fn signature_end(text: &str) -> (String, String) {
    let (result, function): (Vec<&str>, Vec<&str>) =
        words(text).into_iter().partition(|word| is_value_attribute(word));
    (
        result.into_iter().map(|word| attribute(word) + " ").collect(),
        function.into_iter().map(|word| format!(" {}", attribute(word))).collect(),
    )
}

fn joined<'a>(
    operands: impl IntoIterator<Item = &'a Operand<'a>>,
    spell: impl Fn(&Operand<'a>) -> String,
) -> String {
    operands.into_iter().map(spell).collect::<Vec<_>>().join(", ")
}

/// `None` if LLVM's syntax cannot say the same. An unknown word is kept, for the parser to name.
pub(super) fn instruction(line: &str, context: &Context) -> Option<String> {
    let (result, text) = split_result(line);
    let text = text.trim_end_matches(", exceptions=ignore").trim_end_matches(", rounding=default");
    let (opcode, rest) = text.split_once(' ').unwrap_or((text, ""));
    let defines = if result.is_empty() { String::new() } else { format!("{} = ", local(result)) };
    if let Some((start, arguments, end)) = split_call(text) {
        return Some(defines + &call(start, arguments, end, context)?);
    }
    let operands = Operand::list(rest);
    if !matches!(opcode, "gep" | "phi" | "alloca" | "switch")
        && operands.iter().any(|it| context.has_stray_word(it))
    {
        return Some(defines + text);
    }
    let operation = match (opcode, &operands[..]) {
        ("gep", _) => return gep(result, rest),
        ("phi", _) => phi(rest)?,
        ("switch", _) if let Some(start) = rest.strip_suffix('[') => {
            format!("switch {} [", joined(&Operand::list(start), Operand::in_full))
        }
        ("alloca", _) if rest.ends_with(", dead") != context.started.contains(&result) => {
            return None;
        }
        ("alloca", _) if rest.starts_with("i64 ") || rest.starts_with("i32 ") => alloca(rest)?,
        ("shufflevector", [a, b, mask @ ..]) if mask.iter().all(|lane| !lane.is_typed) => {
            let lane = |lane: &Operand| match lane.text {
                "4294967295" | "-1" => "i32 poison".into(),
                index => format!("i32 {index}"),
            };
            format!(
                "shufflevector {}, {}, <{} x i32> <{}>",
                a.typed(),
                b.typed(),
                mask.len(),
                joined(mask, lane)
            )
        }
        // Padding is a field to Alive2, so the same struct has another layout in LLVM.
        ("load" | "store", [first, ..]) if first.ty.contains('{') => return None,
        ("int2ptr", _) => format!("inttoptr {}", joined(&operands, Operand::in_full)),
        (
            "assume_welldefined" | "assume_nonnull" | "assume_align" | "assume_dereferenceable",
            _,
        ) => {
            let tag = opcode["assume_".len()..].replace("welldefined", "noundef");
            format!(
                "call void @llvm.assume(i1 true) [\"{tag}\"({})]",
                joined(&operands, Operand::typed)
            )
        }
        ("!range" | "!nonnull" | "!align", _) => promise(opcode, &operands)?,
        ("start_lifetime" | "end_lifetime", [pointer]) => {
            format!(
                "call void @llvm.lifetime.{}({})",
                opcode.trim_end_matches("_lifetime"),
                pointer.typed()
            )
        }
        ("memset" | "memcpy" | "memmove", [first, _, size])
            if !first.before.contains(&"volatile") =>
        {
            let arguments = joined(&operands, |operand| as_argument(operand, context));
            format!("call void @llvm.{opcode}.{}({arguments}, i1 false)", size.ty)
        }
        ("free" | "strlen" | "memcmp" | "bcmp", _) => {
            let ty = match opcode {
                "free" => "void",
                "strlen" => context.types.get(result).unwrap_or(&"i64"),
                _ => "i32",
            };
            format!("call {ty} @{opcode}({})", joined(&operands, Operand::typed))
        }
        // A copy, or a case of a `switch`.
        (_, [_]) if is_type(opcode) && !result.is_empty() => {
            format!(
                "call {} @llvm.ssa.copy({})",
                llvm_type(opcode),
                Operand::list(text).first()?.typed()
            )
        }
        _ if is_type(opcode) => joined(&Operand::list(text), Operand::in_full),
        (_, [first, ..])
            if !is_instruction(opcode) || opcode == "trunc" && first.after.is_empty() =>
        {
            intrinsic(opcode, &operands, context.types.get(result).copied())
                .unwrap_or_else(|| opcode.to_owned())
        }
        _ => format!("{opcode} {}", joined(&operands, Operand::in_full)),
    };
    Some(defines + &operation)
}

/// With its attributes, but for those that only repeat a parameter's.
fn as_argument(argument: &Operand, context: &Context) -> String {
    let parameter = context.parameters.iter().find(|it| it.text == argument.text);
    let is_repeated = |word: &&str| {
        parameter.is_some_and(|it| it.attributes.contains(word) || it.before.contains(word))
    };
    let own = argument.attributes.iter().copied().filter(|word| !is_repeated(word));
    argument.with_attributes(&argument.before.iter().copied().chain(own).collect::<Vec<_>>())
}

fn call(start: &str, arguments: &str, end: &str, context: &Context) -> Option<String> {
    let mut start = words(start);
    let (callee, ty) = (start.pop()?, llvm_type(start.pop()?));
    let signature =
        context.variadic.get(callee).map(|fixed| format!(" ({fixed}...)")).unwrap_or_default();
    let arguments = joined(&Operand::list(arguments), |argument| as_argument(argument, context));
    let (result, function) = signature_end(end);
    Some(format!(
        "{} {result}{ty}{signature} {}({arguments}){function}",
        start.join(" "),
        value(callee, "ptr")
    ))
}

/// `flags type [ value, block ], ...`
fn phi(text: &str) -> Option<String> {
    let parts = list(text);
    let mut start = words(parts.first()?);
    let (first, ty) = (start.pop()?, start.pop()?);
    let entry = |entry: &&str| {
        let [incoming, block] = list(entry.strip_prefix('[')?.strip_suffix(']')?)[..] else {
            return None;
        };
        Some(format!("[ {}, {} ]", value(words(incoming).last()?, ty), local(block)))
    };
    let entries: Vec<String> =
        [first].iter().chain(&parts[1..]).map(entry).collect::<Option<_>>()?;
    Some(format!("phi {} {} {}", start.join(" "), llvm_type(ty), entries.join(", ")))
}

/// `type size ["x" type count] ", align" n [", dead"]`. It is dead until a lifetime starts, which LLVM infers.
fn alloca(text: &str) -> Option<String> {
    let parts = list(text.trim_end_matches(", dead"));
    let (size, count) = parts[0].split_once(" x ").unwrap_or((parts[0], "i32 1"));
    let (size, count) = (Operand::list(size).pop()?, Operand::list(count).pop()?);
    Some(format!("alloca [{} x i8], {}, {}", size.text, count.typed(), parts.get(1)?))
}

/// `flags pointer ("," bytes "x" index)*`, as one `getelementptr` for each index.
fn gep(result: &str, text: &str) -> Option<String> {
    let parts = list(text);
    let base = Operand::list(parts.first()?).pop()?;
    let (flags, indices) = (base.before.join(" "), &parts[1..]);
    // Alone, `nusw` also bounds the sum of the offsets, which a chain does not.
    if indices.len() > 1 && base.before.contains(&"nusw") && !base.before.contains(&"inbounds") {
        return None;
    }
    let (mut ty, mut pointer, mut steps) = (llvm_type(base.ty), base.value(), Vec::new());
    let indices = if indices.is_empty() { &["1 x i64 0"] } else { indices };
    for (position, index) in indices.iter().enumerate() {
        let (bytes, index) = index.split_once(" x ")?;
        let index = Operand::list(index).pop()?;
        let is_last = position + 1 == indices.len();
        let name = local(&if is_last {
            result.to_owned()
        } else {
            format!("{}#gep{position}", result.replace('"', ""))
        });
        steps.push(format!(
            "{name} = getelementptr {flags} [{bytes} x i8], {ty} {pointer}, {}",
            index.typed()
        ));
        (ty, pointer) =
            (sequence(index.ty).map_or(ty, |(length, _)| format!("<{length} x ptr>")), name);
    }
    Some(steps.join("  "))
}

/// `!range`, `!nonnull` or `!align` on a value, which is poison if it does not hold.
fn promise(kind: &str, operands: &[Operand]) -> Option<String> {
    let (subject, mut rest) = operands.split_first()?;
    let mut attributes = String::new();
    if let [others @ .., last] = rest
        && last.text == "welldefined"
    {
        (rest, attributes) = (others, "noundef ".into());
    }
    let (mut after, ty) = (String::new(), llvm_type(subject.ty));
    match (kind, rest) {
        ("!range", _) => after = format!(", !range !{{{}}}", joined(rest, Operand::typed)),
        ("!nonnull", []) => attributes += "nonnull ",
        ("!align", [bytes]) => attributes += &format!("align {} ", bytes.text),
        _ => return None,
    }
    Some(format!("call {attributes}{ty} @llvm.ssa.copy({}){after}", subject.typed()))
}

/// An intrinsic that Alive2 prints as an instruction. `used_as` is the type that the uses of its result have.
fn intrinsic(opcode: &str, operands: &[Operand], used_as: Option<&str>) -> Option<String> {
    let name = match opcode {
        "fmin" | "fmax" => format!("{}num", &opcode[1..]),
        "fminimum" | "fmaximum" | "fminimumnum" | "fmaximumnum" => opcode[1..].to_owned(),
        _ if opcode.starts_with("reduce_") => format!("vector.{}", opcode.replace('_', ".")),
        _ => opcode.replace("_overflow", "_with_overflow").replace('_', "."),
    };
    let mut operands = operands.to_vec();
    // Some versions print the result's type before the operands'.
    let stated = operands[0].attributes.first().copied().filter(|word| is_type(word)).map(|own| {
        let stated = operands[0].ty;
        operands
            .iter_mut()
            .filter(|operand| operand.ty == stated)
            .for_each(|operand| operand.ty = own);
        stated
    });
    let (first, known) = (operands[0].clone(), Intrinsic::from_name(&format!("llvm.{name}"))?);
    let (result, parameters) = match known.signature() {
        Some(signature) => signature.split_once(':')?,
        None if name.starts_with("x86.") => ("any", ""),
        None => return None,
    };
    for (operand, pattern) in operands.iter_mut().zip(parameters.split_whitespace()) {
        operand.ty = pattern.strip_prefix('#').unwrap_or(operand.ty);
    }
    let converted = if let ["to", ty] = first.after[..] { Some(ty) } else { None };
    let ty = match result {
        "{I,bool}" if first.ty.starts_with('{') => {
            let element = *list(&first.ty[1..first.ty.len() - 1]).first()?;
            operands.iter_mut().for_each(|operand| operand.ty = element);
            llvm_type(first.ty)
        }
        "{I,bool}" => format!("{{ {}, {} }}", first.ty, truth(first.ty)),
        "void" | "i1" => result.to_owned(),
        "bool" => truth(first.ty),
        "elem" => sequence(operands.last()?.ty)?.1.to_owned(),
        "ints" | "any" => llvm_type(converted.or(stated).or(used_as).unwrap_or(first.ty)),
        _ => llvm_type(first.ty),
    };
    let flags: String = first.before.iter().map(|flag| format!("{flag} ")).collect();
    Some(format!("call {flags}{ty} @llvm.{name}({})", joined(&operands, Operand::typed)))
}

//! Headers, labels and globals in Alive2's syntax, line for line as LLVM's.

use rustc_hash::{FxHashMap, FxHashSet};

use super::instructions::{Context, instruction, signature_end};
use super::operands::{Operand, is_shallow, is_type, is_value_attribute, llvm_type, local, words};
use crate::pasted::items::{Item, code, split_header};
use crate::pasted::{Outcome, refuse};

pub(super) const PARTLY_INITIALISED: &str =
    "a constant that Alive2 fills in parts cannot be read; give the IR that Alive2 was run on";

#[derive(Default)]
pub(super) struct Translated {
    pub lines: Vec<(usize, String)>,
    /// The first line with a float that has the six decimals of Alive2's older printer.
    pub first_decimal: Option<usize>,
    /// The name, the size and the line of each constant that got its contents from a store.
    pub initialised: Vec<(String, u64, usize)>,
}

/// Whether a header or a call has attributes that LLVM spells or places otherwise.
pub(super) fn has_own_attributes(line: &str) -> bool {
    let line = code(line);
    line.split([' ', ',', '(', ')']).any(|word| matches!(word, "nowrite" | "noread" | "nothrow"))
        || split_header(line).is_some_and(|[.., end]| end.split(' ').any(is_value_attribute))
}

/// `@g = constant 4 bytes, align 4`
struct Global<'a> {
    line: usize,
    kind: &'a str,
    bytes: u64,
    rest: &'a str,
}

fn global(line: usize, text: &str) -> Option<Global<'_>> {
    let (start, rest) = text.split_once(" bytes")?;
    let [_, "=", kind @ ("global" | "constant"), bytes] = words(start)[..] else { return None };
    Some(Global { line, kind, bytes: bytes.parse().unwrap_or(0), rest })
}

pub(super) fn translate(lines: &[&str], items: &[&Item]) -> Outcome<Translated> {
    let mut translated = Translated::default();
    let mut all = items.iter().flat_map(|item| item.lines.clone());
    if let Some(line) = all.find(|&at| !is_shallow(lines[at])) {
        return refuse(line, "this line nests too deeply");
    }
    let first_line = |item: &Item| code(lines[item.lines.start]);
    let mut globals: FxHashMap<&str, Global> = items
        .iter()
        .filter_map(|item| Some((item.name, global(item.lines.start, first_line(item))?)))
        .collect();
    let global_names: FxHashSet<&str> = globals.keys().copied().collect();
    let mut context = Context::default();
    for item in items {
        if let Some([_, parameters, _]) = split_header(first_line(item))
            && parameters.ends_with("...")
        {
            let types =
                Operand::list(parameters).into_iter().filter(|parameter| parameter.is_typed);
            context
                .variadic
                .insert(item.name, types.map(|parameter| llvm_type(parameter.ty) + ", ").collect());
        }
    }
    for item in items.iter().filter(|item| !global_names.contains(item.name)) {
        let line = first_line(item);
        let is_function = item.is_definition || line.starts_with("declare");
        translated
            .lines
            .push((item.lines.start, header(line).filter(|_| is_function).unwrap_or(line.into())));
        let body: Vec<(usize, &str)> =
            item.lines.clone().skip(1).map(|at| (at, code(lines[at]))).collect();
        context.enter(line, body.iter().map(|(_, line)| *line));
        translated.body(&body, &context, &mut globals)?;
    }
    for (name, Global { line, kind, bytes, rest }) in globals {
        translated.lines.push((line, format!("{name} = external {kind} [{bytes} x i8]{rest}")));
    }
    Ok(translated)
}

fn header(line: &str) -> Option<String> {
    let [start, parameters, end] = split_header(line)?;
    let mut start = words(start);
    let (name, ty) = (start.pop()?, start.pop().filter(|ty| is_type(ty))?);
    let parameter = |parameter: &Operand| match parameter.text {
        "..." => "...".into(),
        _ => parameter.with_attributes(&[&parameter.before[..], &parameter.attributes].concat()),
    };
    let parameters: Vec<String> = Operand::list(parameters).iter().map(parameter).collect();
    let (result, function) = signature_end(end.trim_end_matches('{'));
    let brace = if end.ends_with('{') { " {" } else { "" };
    Some(format!(
        "{} {result}{} {name}({}){function}{brace}",
        start.join(" "),
        llvm_type(ty),
        parameters.join(", ")
    ))
}

fn label(line: &str) -> Option<&str> {
    line.strip_suffix(':').filter(|name| words(name).len() == 1)
}

fn has_six_decimals(line: &str) -> bool {
    let fractions = line.split([' ', ',', ')']).filter_map(|word| word.split_once('.'));
    fractions.into_iter().any(|(whole, fraction)| {
        whole.parse::<i128>().is_ok() && fraction.len() == 6 && crate::names::is_number(fraction)
    })
}

impl Translated {
    fn body(
        &mut self,
        body: &[(usize, &str)],
        context: &Context,
        globals: &mut FxHashMap<&str, Global>,
    ) -> Outcome {
        let body: Vec<_> = body.iter().filter(|(_, line)| !line.is_empty()).collect();
        let has_constants = globals.values().any(|global| global.kind == "constant");
        let mut is_initialising = false;
        for (position, &&(index, line)) in body.iter().enumerate() {
            self.first_decimal = self.first_decimal.or(has_six_decimals(line).then_some(index));
            let ends_block = body
                .get(position + 1)
                .is_none_or(|(_, next)| *next == "}" || label(next).is_some());
            let text = match label(line) {
                Some(name) => {
                    is_initialising = has_constants
                        && position == 0
                        && name.trim_start_matches(['%', '#']) == "init";
                    format!("{}:", &local(name)[1..])
                }
                None if is_initialising && let Some(operands) = line.strip_prefix("store ") => {
                    self.initialise(index, operands, globals)?;
                    continue;
                }
                None if ends_block && matches!(line, "assume i1 0" | "assume i1 false") => {
                    "  unreachable".into()
                }
                None => match instruction(line, context) {
                    Some(text) => format!("  {text}"),
                    None => {
                        return refuse(
                            index,
                            "this line of Alive2's cannot be read; give the IR that Alive2 was run on",
                        );
                    }
                },
            };
            self.lines.push((index, text));
        }
        Ok(())
    }

    /// Alive2 fills constants by stores in a block of its own.
    fn initialise(
        &mut self,
        index: usize,
        operands: &str,
        globals: &mut FxHashMap<&str, Global>,
    ) -> Outcome {
        let operands = Operand::list(operands);
        let [value, pointer, ..] = &operands[..] else { return refuse(index, PARTLY_INITIALISED) };
        let constant = globals.remove(pointer.text).filter(|global| global.kind == "constant");
        let Some(Global { line, kind, bytes, rest }) = constant else {
            return refuse(index, PARTLY_INITIALISED);
        };
        self.lines.push((line, format!("{} = {kind} {}{rest}", pointer.text, value.typed())));
        self.initialised.push((crate::names::unquote(&pointer.text[1..]).into(), bytes, index));
        Ok(())
    }
}

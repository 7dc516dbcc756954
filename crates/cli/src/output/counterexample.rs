//! A counterexample as text: the inputs, then each side's run with every value beside the line that made it.

use super::function::input_of;
use super::style::{BAD, FAINT, HEADING, VALUE, paint, plain};
use lockstep_check::{
    CauseKind, Counterexample, Forms, FunctionReport, MemoryBlock, Request, Run, Side, Step,
};

/// Lines of code are cut to this many characters, so that their values stay in view.
const CODE_WIDTH: usize = 64;

pub fn render(
    request: &Request,
    function: &FunctionReport,
    example: &Counterexample,
) -> Vec<String> {
    let mut lines = Vec::new();
    let mut section = |title: String, body: Vec<String>| {
        if !body.is_empty() {
            lines.extend([String::new(), title]);
            lines.extend(body.into_iter().map(|line| format!("  {line}")));
        }
    };
    let arguments = example.arguments.iter().map(|argument| {
        let remark =
            if argument.irrelevant { paint(FAINT, "  (does not matter)") } else { String::new() };
        format!(
            "{} = {}{remark}",
            plain(&format!("{} {}", argument.ty, argument.name)),
            value(&argument.value, &argument.forms)
        )
    });
    section(paint(HEADING, "Example:"), arguments.collect());
    for (side, title, run) in
        [(Side::Source, "Source:", &example.source), (Side::Target, "Target:", &example.target)]
    {
        let definition = function.definition(side);
        let place = paint(FAINT, &format!("@{} in {}", definition.function, definition.file));
        section(
            format!("{} {place}", paint(HEADING, title)),
            trace(run, &input_of(request, function, side).text),
        );
    }
    section(paint(HEADING, "Memory:"), example.memory.iter().flat_map(block).collect());
    if let Some(difference) = &example.difference {
        let sides = [("source", &difference.source, VALUE), ("target", &difference.target, BAD)]
            .map(|(side, seen, style)| {
                let line = seen
                    .line
                    .map(|line| paint(FAINT, &format!("  (line {line})")))
                    .unwrap_or_default();
                format!("{side}: {}{line}", paint(style, &seen.text))
            });
        section(paint(HEADING, &format!("First difference: {}", difference.subject)), sides.into());
    }
    if let Some(cause) = &example.cause {
        let title = if cause.kind == CauseKind::Poison {
            "The poison comes from"
        } else {
            "Behaviour becomes undefined at"
        };
        let place = format!("{title} {}:{}:", function.definition(cause.side).file, cause.line);
        section(paint(HEADING, &place), vec![plain(&cause.why)]);
    }
    section(paint(HEADING, "Hint:"), example.hints.iter().map(|hint| plain(hint)).collect());
    lines
}

fn trace(run: &Run, text: &str) -> Vec<String> {
    let source: Vec<&str> = text.lines().collect();
    let code = |step: &Step| {
        let line = source
            .get(step.line.saturating_sub(1) as usize)
            .map_or(step.name.as_str(), |line| line.trim());
        plain(&shortened(line, CODE_WIDTH))
    };
    let width = run.steps.iter().map(|step| code(step).chars().count()).max().unwrap_or(0);
    let digits = run.steps.iter().map(|step| step.line.to_string().len()).max().unwrap_or(0);
    let gutter = |label: &str| paint(FAINT, &format!("{label:>digits$} |"));
    let mut lines = Vec::new();
    for step in &run.steps {
        if step.skipped_before > 0 {
            lines.push(format!(
                "{} {}",
                gutter(""),
                paint(FAINT, &format!("... {} more steps", step.skipped_before))
            ));
        }
        let value = if step.note.is_some() {
            paint(BAD, &step.value)
        } else {
            value(&step.value, &step.forms)
        };
        let row = format!("{} {:width$}  {value}", gutter(&step.line.to_string()), code(step));
        lines.push(if step.value.is_empty() {
            format!("{} {}", gutter(&step.line.to_string()), code(step))
        } else {
            row
        });
        lines.extend(
            step.note
                .iter()
                .map(|note| format!("{} {}", gutter(""), paint(BAD, &format!("^ {note}")))),
        );
    }
    if run.path.len() > 1 {
        lines.push(plain(&format!("path: {}", run.path.join(" > "))));
    }
    lines.extend(
        run.calls
            .iter()
            .map(|call| plain(&format!("line {}: {} {}", call.line, call.text, call.effect))),
    );
    lines.extend(run.choices.iter().map(|choice| {
        plain(&format!("line {}: {}: chooses {}", choice.line, choice.subject, choice.value))
    }));
    lines.extend(
        (!run.outcome.is_empty())
            .then(|| paint(HEADING, &format!("It {}.", run.outcome.trim_end_matches('.')))),
    );
    lines
}

/// With the other forms that say something more: "-1 (255, 0xff)".
fn value(text: &str, forms: &Forms) -> String {
    let hex = forms.hex.iter().filter(|_| text.len() > 1 && text != "true" && text != "false");
    let decimals = [&forms.signed, &forms.unsigned]
        .into_iter()
        .flatten()
        .filter(|_| text != "true" && text != "false");
    let mut others: Vec<&str> = decimals
        .chain(&forms.float)
        .chain(hex)
        .map(String::as_str)
        .filter(|&form| form != text)
        .collect();
    others.dedup();
    let others = if others.is_empty() {
        String::new()
    } else {
        paint(FAINT, &format!(" ({})", others.join(", ")))
    };
    paint(if text == "poison" { BAD } else { VALUE }, text) + &others
}

fn block(block: &MemoryBlock) -> Vec<String> {
    let notes: String = block.notes.iter().map(|note| format!(", {note}")).collect();
    let mut lines =
        vec![plain(&format!("{} at {}, size {}{notes}", block.name, block.address, block.size))];
    if !block.bytes.is_empty() {
        lines.push(paint(FAINT, "  offset  initial  source  target"));
    }
    for byte in &block.bytes {
        let row = format!(
            "  {:>6}  {:>7}  {:>6}  {:>6}",
            byte.offset, byte.initial, byte.source, byte.target
        );
        lines.push(if byte.differs {
            paint(BAD, &format!("{row}  <- differs"))
        } else {
            plain(&row)
        });
    }
    lines.extend(
        (block.omitted_bytes > 0)
            .then(|| paint(FAINT, &format!("  ... {} more bytes", block.omitted_bytes))),
    );
    lines
}

pub fn shortened(line: &str, width: usize) -> String {
    let line = line.trim();
    match line.char_indices().nth(width) {
        Some(_) => line.chars().take(width - 3).chain("...".chars()).collect(),
        None => line.replace('\t', " "),
    }
}

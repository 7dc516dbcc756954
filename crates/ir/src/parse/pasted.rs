//! Text that did not parse as it stands: IR inside Markdown, or something that is not IR at all.

use crate::Span;
use crate::error::Fault;

/// Each line without its surrounding space, and where that is.
fn lines(text: &str) -> impl Iterator<Item = (&str, Span)> {
    text.split_inclusive('\n').scan(0, |offset, line| {
        let rest = line.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let (start, content) = (*offset + line.len() - rest.len(), rest.trim_end());
        *offset += line.len();
        Some((content, Span { start: start as u32, end: (start + content.len()) as u32 }))
    })
}

fn starts_with_any(line: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| line.starts_with(prefix))
}

fn looks_like_ir(line: &str) -> bool {
    starts_with_any(
        line,
        &["define ", "declare ", "attributes #", "target datalayout", "target triple"],
    ) || line.starts_with(['@', '%', '!']) && line.split_whitespace().nth(1) == Some("=")
}

/// The text with everything outside Markdown fences blanked, so that offsets stay true. `None` if that would lose IR.
pub(super) fn without_prose(text: &str) -> Option<String> {
    let mut code = text.as_bytes().to_vec();
    let (mut inside, mut fenced) = (false, false);
    for (line, span) in lines(text) {
        if starts_with_any(line, &["```", "~~~"]) {
            (inside, fenced) = (!inside, true);
        } else if !inside && looks_like_ir(line) {
            return None;
        } else if !inside {
            code[span.range()].fill(b' ');
        }
    }
    String::from_utf8(code).ok().filter(|_| fenced)
}

/// What the text is, if it is recognisably something else.
pub(super) fn other_format(text: &str) -> Option<Fault> {
    let find = |test: &dyn Fn(&str) -> bool, message: &str| {
        lines(text).find(|(line, _)| test(line)).map(|(_, span)| Fault::new(span, message))
    };
    if text.starts_with("BC") && text[2..].starts_with(|c: char| !c.is_ascii()) {
        return Some(Fault::new(Span::default(), crate::decode::BITCODE));
    }
    if text.bytes().take(16).any(|byte| byte == 0) {
        let advice = "save UTF-16 as UTF-8, or make textual IR with `clang -S -emit-llvm`";
        return Some(Fault::new(Span::default(), format!("this is not UTF-8 text; {advice}")));
    }
    let has_ir =
        lines(text).any(|(line, _)| line.starts_with("define ") || line.starts_with("declare "));
    find(&is_diff, "this is a diff, not LLVM IR; a diff is read only where it is the one input")
        .or_else(|| {
            find(
                &is_alive,
                "this is Alive2's printed form, not LLVM IR; it is read only where it is the one input and has `define` lines",
            )
        })
        .or_else(|| {
            find(
                &|line| !has_ir && is_c(line),
                "this looks like C, not LLVM IR; compile it with `clang -S -emit-llvm`",
            )
        })
        .or_else(|| {
            let is_html =
                |line: &str| starts_with_any(&line.to_ascii_lowercase(), &["<!doctype", "<html"]);
            find(&is_html, "this is a web page, not LLVM IR; save the raw file instead")
        })
}

pub(crate) fn is_diff(line: &str) -> bool {
    let changed = line.strip_prefix(['+', '-']).map(str::trim_start);
    starts_with_any(line, &["diff --git ", "@@ -", "+++ "])
        || changed.is_some_and(|rest| looks_like_ir(rest) || rest.starts_with("ret "))
}

fn is_alive(line: &str) -> bool {
    matches!(line, "=>" | "Transformation seems to be correct!" | "Transformation doesn't verify!")
        || starts_with_any(line, &["Name: ", "Pre: "])
}

fn is_c(line: &str) -> bool {
    let types = [
        "int ",
        "void ",
        "unsigned ",
        "long ",
        "short ",
        "char ",
        "float ",
        "double ",
        "bool ",
        "size_t ",
        "uint",
        "int3",
    ];
    starts_with_any(line, &["#include", "#define", "#pragma", "typedef ", "struct "])
        || (starts_with_any(line, &types)
            || starts_with_any(line, &["static ", "extern ", "const "]))
            && line.contains('(')
}

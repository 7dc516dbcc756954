//! Reads what clang says about a text that it refuses.

use crate::explain::Side;
use crate::report::Diagnostic;
use crate::request::Input;

/// What clang calls the text that it reads from standard input.
const STDIN: &str = "<stdin>";

/// Each `file:line:column: error: message` in the output of a clang that had `input` on its standard input.
pub fn clang_errors(input: &Input, side: Side, output: &str) -> Vec<Diagnostic> {
    let read = |text: &str| {
        let (place, message) =
            text.split_once(": error: ").or_else(|| text.split_once(": fatal error: "))?;
        let mut parts = place.rsplitn(3, ':');
        let (byte, line): (usize, u32) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        let file = parts.next()?;
        let quoted =
            input.text.lines().nth((line as usize).checked_sub(1)?).filter(|_| file == STDIN);
        let before = quoted.and_then(|quoted| quoted.get(..byte.checked_sub(1)?));
        Some(Diagnostic {
            line: Some(line),
            column: Some(before.map_or(byte, |before| before.chars().count() + 1) as u32),
            source_line: quoted.map(|quoted| quoted.chars().take(1000).collect()),
            side: (file == STDIN).then_some(side),
            ..Diagnostic::new(if file == STDIN { &input.name } else { file }, message)
        })
    };
    output.lines().filter_map(read).collect()
}

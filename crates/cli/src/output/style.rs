//! Colours, and text that is safe to show.

use anstyle::{AnsiColor, Style};
use lockstep_check::Verdict;

pub const HEADING: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const VALUE: Style = AnsiColor::Cyan.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBT: Style = AnsiColor::Yellow.on_default().bold();

pub fn of_verdict(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Correct => GOOD,
        Verdict::Unknown => DOUBT,
        Verdict::Error | Verdict::Incorrect => BAD,
    }
}

/// One line of anyone's text in a style. A name can hold a line break, and must not be able to forge a verdict line.
pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", printable(text).replace('\n', "\\0A"))
}

pub fn plain(text: &str) -> String {
    paint(Style::new(), text)
}

/// With control characters escaped as IR escapes them, so that no input can command the terminal.
pub fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        match c {
            '\n' | '\t' => printable.push(c),
            _ if is_unsafe(c) => {
                printable.extend(c.to_string().bytes().map(|byte| format!("\\{byte:02X}")))
            }
            _ => printable.push(c),
        }
    }
    printable
}

/// The same JSON, with escapes for the characters that a terminal would obey.
pub fn printable_json(json: &str) -> String {
    let mut printable = String::with_capacity(json.len());
    for c in json.chars() {
        match is_unsafe(c) {
            true => printable += &format!("\\u{:04x}", u32::from(c)),
            false => printable.push(c),
        }
    }
    printable
}

/// Controls, what breaks or reorders a line, and the two characters that XML forbids.
fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || matches!(c, '\u{fffe}' | '\u{ffff}')
}

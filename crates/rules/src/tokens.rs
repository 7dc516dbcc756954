//! Where the words of a stretch of IR are, so that its text can be edited and otherwise left as the user wrote it.

use std::ops::Range;

pub(crate) struct Token<'t> {
    /// A word or a name with its sigil, a string, or one other character.
    pub text: &'t str,
    pub span: Range<usize>,
}

/// Comments are left out.
pub(crate) fn tokens(text: &str, stretch: Range<usize>) -> Vec<Token<'_>> {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || "-$._\\".contains(c);
    let (mut found, mut rest) = (Vec::new(), text[stretch.clone()].trim_start());
    while let Some(first) = rest.chars().next() {
        let sigil = usize::from("%@!#".contains(first));
        let (start, body) = (stretch.end - rest.len(), &rest[sigil..]);
        let length = if first == ';' {
            rest.find('\n').unwrap_or(rest.len())
        } else if let Some(quoted) = body.strip_prefix('"') {
            quoted.find('"').map_or(rest.len(), |end| sigil + end + 2)
        } else {
            (sigil + body.find(|c| !is_in_word(c)).unwrap_or(body.len())).max(first.len_utf8())
        };
        if first != ';' {
            found.push(Token { text: &rest[..length], span: start..start + length });
        }
        rest = rest[length..].trim_start();
    }
    found
}

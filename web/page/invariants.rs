//! Reads the lines out of an invariant, such as "At line 7 of the source and line 3 of the target: i₁ = i₂".

use lockstep_check::Side;

pub struct Invariant<'a> {
    /// Where it holds, in pieces. A piece such as "line 7" comes with its side and number.
    pub title: Vec<(&'a str, Option<(Side, u32)>)>,
    pub formula: &'a str,
}

impl<'a> Invariant<'a> {
    pub fn read(text: &'a str) -> Self {
        let (title, formula) = text.split_once(": ").unwrap_or(("", text));
        let (mut pieces, mut done) = (Vec::new(), 0);
        for (start, word) in title.match_indices("line ") {
            let digits = title[start + word.len()..].bytes().take_while(u8::is_ascii_digit).count();
            let end = start + word.len() + digits;
            let Ok(line) = title[end - digits..end].parse() else { continue };
            pieces.push((&title[done..start], None));
            pieces
                .push((&title[start..end], Some((side_at(&title[..start], &title[end..]), line))));
            done = end;
        }
        pieces.push((&title[done..], None));
        Self { title: pieces, formula }
    }
}

/// The side that is named just after a line, or else the last one before it.
fn side_at(before: &str, after: &str) -> Side {
    let is_target = match after.strip_prefix(" of the ") {
        Some(rest) => rest.starts_with("target"),
        None => before.rfind("the target") > before.rfind("the source"),
    };
    if is_target { Side::Target } else { Side::Source }
}

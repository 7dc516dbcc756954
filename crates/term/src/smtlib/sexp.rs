//! S-expressions, as solvers print them.

/// An s-expression that borrows from its text. Reading and dropping one do not recurse.
#[derive(Debug, PartialEq, Eq)]
pub enum Sexp<'a> {
    /// A symbol, without its bars if it had any, or a keyword or number.
    Atom(&'a str),
    /// What stands between the quotes of a string.
    Text(&'a str),
    List(Vec<Sexp<'a>>),
}

impl<'a> Sexp<'a> {
    /// Reads every expression in the text. The error says what is wrong and at which byte.
    pub fn parse_all(text: &'a str) -> Result<Vec<Sexp<'a>>, String> {
        let mut enclosing: Vec<Vec<Sexp>> = Vec::new();
        let mut items = Vec::new();
        let mut rest = text.trim_start();
        while let Some(first) = rest.chars().next() {
            let complain = |what: &str| format!("{what} at byte {}", text.len() - rest.len());
            let length = match first {
                ';' => rest.find('\n').unwrap_or(rest.len()),
                '(' => {
                    enclosing.push(std::mem::take(&mut items));
                    1
                }
                ')' => {
                    let outer = enclosing.pop().ok_or_else(|| complain("an unmatched `)`"))?;
                    let list = Sexp::List(std::mem::replace(&mut items, outer));
                    items.push(list);
                    1
                }
                '|' => {
                    let inside =
                        rest[1..].find('|').ok_or_else(|| complain("an unclosed symbol"))?;
                    items.push(Sexp::Atom(&rest[1..=inside]));
                    inside + 2
                }
                '"' => {
                    let inside =
                        closing_quote(&rest[1..]).ok_or_else(|| complain("an unclosed string"))?;
                    items.push(Sexp::Text(&rest[1..1 + inside]));
                    inside + 2
                }
                _ => {
                    let end = rest
                        .find(|c: char| c.is_whitespace() || "()|\";".contains(c))
                        .unwrap_or(rest.len());
                    items.push(Sexp::Atom(&rest[..end]));
                    end
                }
            };
            rest = rest[length..].trim_start();
        }
        if enclosing.is_empty() {
            Ok(items)
        } else {
            Err(format!("a missing `)` at byte {}", text.len()))
        }
    }

    pub fn atom(&self) -> Option<&'a str> {
        if let Sexp::Atom(atom) = self { Some(atom) } else { None }
    }

    pub fn list(&self) -> Option<&[Sexp<'a>]> {
        if let Sexp::List(items) = self { Some(items) } else { None }
    }

    /// The rest of a list that starts with the atom `head`.
    pub fn call(&self, head: &str) -> Option<&[Sexp<'a>]> {
        let (first, rest) = self.list()?.split_first()?;
        (first.atom() == Some(head)).then_some(rest)
    }
}

/// The standard escapes a quote by doubling it, and Z3's messages do so with a backslash.
fn closing_quote(text: &str) -> Option<usize> {
    let mut at = 0;
    loop {
        match text.as_bytes()[at..] {
            [] => return None,
            [b'"' | b'\\', b'"', ..] => at += 2,
            [b'"', ..] => return Some(at),
            _ => at += 1,
        }
    }
}

impl Drop for Sexp<'_> {
    fn drop(&mut self) {
        let Sexp::List(items) = self else { return };
        while let Some(mut item) = items.pop() {
            if let Sexp::List(inner) = &mut item {
                items.append(inner);
            }
        }
    }
}

//! The user's patterns, such as `_ <= _ + 1;`, whose instances are candidate invariants.

use lockstep_term::{Op, Term};

use crate::arena::{Arena, Role};

/// The most instances of one pattern at one place.
const MOST_INSTANCES: usize = 5000;
const MOST_TOKENS: usize = 200;
const SYMBOLS: [&str; 20] = [
    "equalHeaps",
    "heap$1",
    "heap$2",
    "\\/",
    "/\\",
    "<=",
    ">=",
    "/=",
    "<",
    ">",
    "=",
    "+",
    "-",
    "*",
    "(",
    ")",
    "[",
    "]",
    "_",
    ";",
];
/// The binary operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 5] =
    [&["\\/"], &["/\\"], &["<", "<=", "=", "/=", ">=", ">"], &["+", "-"], &["*"]];
const COMPARISONS: usize = 2;

#[derive(Clone, Debug, Default)]
pub struct Patterns(Vec<Vec<Item>>);

/// A fault in a pattern. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PatternError {
    pub line: u32,
    pub column: u32,
    pub message: String,
}

/// A pattern is a list of these in postfix order.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Item {
    Hole,
    Number(i64),
    EqualHeaps,
    /// Of this side.
    Cell(usize),
    Operator(&'static str),
}

struct Parser<'a> {
    rest: &'a str,
    items: Vec<Item>,
    tokens: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Number,
    Truth,
}

impl Parser<'_> {
    fn take(&mut self, wanted: &[&str]) -> Option<&'static str> {
        self.rest = self.rest.trim_start();
        let symbol = SYMBOLS
            .into_iter()
            .find(|symbol| self.rest.starts_with(symbol))
            .filter(|symbol| wanted.contains(symbol))?;
        (self.rest, self.tokens) = (&self.rest[symbol.len()..], self.tokens + 1);
        Some(symbol)
    }

    fn expect(&mut self, symbol: &str) -> Result<(), String> {
        self.take(&[symbol]).map(drop).ok_or_else(|| format!("expected `{symbol}`"))
    }

    fn typed(&mut self, level: usize, wanted: Type) -> Result<(), String> {
        let start = self.rest.trim_start();
        if self.expression(level)? == wanted {
            return Ok(());
        }
        self.rest = start;
        Err(if wanted == Type::Number {
            "expected a number, not a condition"
        } else {
            "expected a condition, not a number"
        }
        .into())
    }

    fn expression(&mut self, level: usize) -> Result<Type, String> {
        let Some(operators) = LEVELS.get(level) else { return self.primary() };
        let mut found = self.expression(level + 1)?;
        while let Some(operator) = self.take(operators) {
            let operand = if level < COMPARISONS { Type::Truth } else { Type::Number };
            if found != operand {
                return Err(format!("`{operator}` cannot follow what stands before it"));
            }
            self.typed(level + 1, operand)?;
            self.items.push(Item::Operator(operator));
            found = if level <= COMPARISONS { Type::Truth } else { Type::Number };
        }
        Ok(found)
    }

    fn primary(&mut self) -> Result<Type, String> {
        if self.tokens > MOST_TOKENS {
            return Err(format!("a pattern has at most {MOST_TOKENS} symbols"));
        }
        let item = match self.take(&["_", "equalHeaps", "heap$1", "heap$2", "(", "-"]) {
            Some("_") => Item::Hole,
            Some("equalHeaps") => Item::EqualHeaps,
            Some("(") => {
                let inner = self.expression(0)?;
                return self.expect(")").map(|()| inner);
            }
            Some("-") => {
                self.items.push(Item::Number(0));
                self.typed(LEVELS.len(), Type::Number)?;
                Item::Operator("-")
            }
            Some(heap) => {
                self.expect("[")?;
                self.typed(0, Type::Number)?;
                self.expect("]")?;
                Item::Cell(usize::from(heap == "heap$2"))
            }
            None => {
                let (digits, rest) = self.rest.split_at(
                    self.rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(self.rest.len()),
                );
                let number = digits.parse().map_err(
                    |_| "expected `_`, a number, `(`, `heap$1[`, `heap$2[` or `equalHeaps`",
                )?;
                self.rest = rest;
                Item::Number(number)
            }
        };
        self.items.push(item);
        Ok(if item == Item::EqualHeaps { Type::Truth } else { Type::Number })
    }
}

impl Patterns {
    pub fn parse(text: &str) -> Result<Self, PatternError> {
        let (mut patterns, mut rest) = (Vec::new(), text.trim_start());
        while !rest.is_empty() {
            let mut parser = Parser { rest, items: Vec::new(), tokens: 0 };
            let (first, after) = rest.split_once(';').unwrap_or_default();
            // Invariants have no quantifiers, so a pattern with one has no instances.
            if first.contains('∀') || first.to_lowercase().contains("forall") {
                parser.rest = after;
            } else if let Err(message) =
                parser.typed(0, Type::Truth).and_then(|()| parser.expect(";"))
            {
                let before = &text[..text.len() - parser.rest.len()];
                let before = if parser.rest.is_empty() { before.trim_end() } else { before };
                let column = before.chars().rev().take_while(|&c| c != '\n').count() as u32 + 1;
                return Err(PatternError {
                    line: before.matches('\n').count() as u32 + 1,
                    column,
                    message,
                });
            } else {
                patterns.push(parser.items);
            }
            rest = parser.rest.trim_start();
        }
        Ok(Self(patterns))
    }

    /// Each pattern, with its holes filled in every way from these variables.
    pub(super) fn instances(&self, t: &Arena, variables: &[Term]) -> Vec<Term> {
        let numbers: Vec<Term> = variables
            .iter()
            .copied()
            .filter(|&each| matches!(t.domain(each).role, Role::Number | Role::Pointer))
            .collect();
        let heaps = ["heap$1", "heap$2"].map(|name| {
            variables.iter().copied().find(|&each| t.name(each).replace('′', "") == name)
        });
        let of_pattern = |items: &Vec<Item>| {
            let holes = items.iter().filter(|&&item| item == Item::Hole).count();
            let count = numbers.len().saturating_pow(holes as u32).min(MOST_INSTANCES);
            (0..count)
                .filter_map(|choice| instance(t, items, &numbers, heaps, choice))
                .collect::<Vec<_>>()
        };
        self.0.iter().flat_map(of_pattern).filter(|&instance| !t.is_const(instance)).collect()
    }
}

/// The digits of `choice` say which number goes into each hole.
fn instance(
    t: &Arena,
    items: &[Item],
    numbers: &[Term],
    heaps: [Option<Term>; 2],
    mut choice: usize,
) -> Option<Term> {
    let mut stack = Vec::new();
    for &item in items {
        let term = match item {
            Item::Hole => {
                let chosen = numbers[choice % numbers.len()];
                choice /= numbers.len();
                chosen
            }
            Item::Number(number) => t.int(number),
            Item::EqualHeaps => heaps[0].zip(heaps[1]).map_or(Term::TRUE, |(a, b)| t.eq(a, b)),
            Item::Cell(side) => t.select(heaps[side]?, stack.pop()?),
            Item::Operator(operator) => {
                let (b, a) = (stack.pop()?, stack.pop()?);
                match operator {
                    "\\/" => t.or(a, b),
                    "/\\" => t.and(a, b),
                    "<" => t.int_lt(a, b),
                    "<=" => t.int_le(a, b),
                    "=" => t.eq(a, b),
                    "/=" => t.ne(a, b),
                    ">=" => t.int_le(b, a),
                    ">" => t.int_lt(b, a),
                    "+" => t.int_add(a, b),
                    "-" => t.int_sub(a, b),
                    _ => t.make(Op::IntMul, &[a, b]),
                }
            }
        };
        stack.push(term);
    }
    stack.pop()
}

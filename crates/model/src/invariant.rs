//! What a proof says of a loop, as a report gives it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Side;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
pub struct Invariant {
    /// Where it holds. The phrases read as one sentence.
    pub title: Vec<Phrase>,
    pub formula: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
pub struct Phrase {
    pub text: String,
    /// The line that the text names, if any.
    pub line: Option<u32>,
    /// The side that `line` is on.
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"), ts(type = "Side | null"))]
    pub side: Option<Side>,
}

impl Phrase {
    pub fn words(text: impl Into<String>) -> Self {
        Self { text: text.into(), line: None, side: None }
    }

    pub fn line(side: Side, line: u32) -> Self {
        Self { text: format!("line {line}"), line: Some(line), side: Some(side) }
    }

    pub fn place(&self) -> Option<(Side, u32)> {
        self.side.zip(self.line)
    }
}

impl Invariant {
    /// What each sign that may stand in a formula means.
    const SIGNS: [(&str, &str); 12] = [
        ("₁", "x₁ is the source's x"),
        ("₂", "x₂ is the target's x"),
        ("first(", "first(x) is x when the loops were entered"),
        ("ᵤ", "ᵤ compares unsigned"),
        ("ₛ", "ₛ compares signed"),
        ("u64(", "u64(x) is x zero-extended"),
        ("i64(", "i64(x) is x sign-extended"),
        ("heap", "heap is memory, by byte address"),
        ("calls", "calls stands for the external calls so far"),
        ("ending", "ending is 0 for a return"),
        ("heap′", "heap′ is memory afterwards"),
        ("↦", "m[a ↦ v] is m with v stored at a"),
    ];

    /// One sentence on the signs that these use. It is empty if they use none.
    pub fn legend(all: &[Invariant]) -> String {
        let used =
            Self::SIGNS.iter().filter(|(sign, _)| all.iter().any(|it| it.formula.contains(sign)));
        used.map(|it| it.1).collect::<Vec<_>>().join("; ")
    }
}

impl fmt::Display for Invariant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.title.iter().try_for_each(|phrase| f.write_str(&phrase.text))?;
        write!(f, ": {}", self.formula)
    }
}

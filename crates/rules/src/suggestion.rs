//! A suggestion, as reports hold it.

use serde::{Deserialize, Serialize};

/// A change to the input, which an ordinary check has found correct.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Suggestion {
    pub kind: SuggestionKind,
    /// One or two sentences for a person.
    pub summary: String,
    /// The whole text of the source after the change.
    pub source: String,
    /// The whole text of the target after the change. None where one text holds both sides.
    pub target: Option<String>,
    /// For a precondition: whether it was shown to admit every case in which the fold is right.
    #[serde(default)]
    pub weakest: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum SuggestionKind {
    // For what is incorrect.
    /// The target loses flags or attributes.
    DropFlags,
    /// The source gains flags or `noundef`.
    RequireFlags,
    Freeze,
    Precondition,

    // For what is correct.
    /// The target gains flags.
    AddFlags,
    /// The source loses flags or assumptions.
    RelaxSource,
    /// A rule with symbolic constants and open types takes the input's place.
    Generalise,
    /// The same rule as `@src` and `@tgt`, with `llvm.assume`.
    GeneralisePair,
}

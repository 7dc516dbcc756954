//! The result of a check. The page, the command line and the MCP server all render this, and it is the JSON output.

use lockstep_explain::{Counterexample, Side};

use crate::request::Relation;
use crate::widths::Widths;
use lockstep_model::Invariant;
use lockstep_rules::Suggestion;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The worst of the functions' verdicts, with any entry of `errors` counting as `error`.
    pub verdict: Verdict,
    pub functions: Vec<FunctionReport>,
    pub errors: Vec<Diagnostic>,
    /// About the input as a whole, such as a function that only one file has.
    #[serde(default)]
    pub warnings: Vec<Diagnostic>,
}

impl Report {
    pub fn new(
        functions: Vec<FunctionReport>,
        errors: Vec<Diagnostic>,
        warnings: Vec<Diagnostic>,
    ) -> Self {
        let verdicts = functions
            .iter()
            .map(|function| function.verdict)
            .chain(errors.first().map(|_| Verdict::Error));
        Self { verdict: verdicts.max().unwrap_or(Verdict::Error), functions, errors, warnings }
    }

    pub fn from_error(error: Diagnostic) -> Self {
        Self::new(Vec::new(), vec![error], Vec::new())
    }
}

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Correct,
    #[default]
    Unknown,
    Error,
    Incorrect,
}

impl Verdict {
    /// As in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Correct => "correct",
            Self::Unknown => "unknown",
            Self::Error => "error",
            Self::Incorrect => "incorrect",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
pub struct FunctionReport {
    /// The source function's name, without its `@`.
    pub function: String,
    pub verdict: Verdict,
    pub reason: Option<Reason>,
    /// One sentence for a person.
    pub detail: String,
    /// With `correct`: it holds for runs of up to this many iterations, and longer ones are possible.
    pub bound: Option<u32>,
    /// `builtin`, `z3`, `dynamic`, `spacer`, `eldarica` or `alive2`; none where no solver was asked.
    pub solver: Option<String>,
    pub millis: u64,
    pub relation: Relation,
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
    pub invariants: Vec<String>,
    /// The same invariants, with the lines at which each holds.
    pub invariant_parts: Vec<Invariant>,
    pub counterexample: Option<Counterexample>,
    pub remote: Option<RemoteAnswer>,
    pub source: Definition,
    /// None where the target lacks the function.
    pub target: Option<Definition>,
    /// The construct that `detail` is about, such as one that is unsupported.
    pub line: Option<u32>,
    /// The side that `line` is on.
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"), ts(type = "Side | null"))]
    pub side: Option<Side>,
    /// Both directions were asked for.
    pub bidirectional: bool,
    /// The verdict is about the reverse direction: "source" in `detail`, `side` and `counterexample` then means the
    /// request's target. [`FunctionReport::definition`] takes that into account.
    pub reversed: bool,
    /// In a check of each pass of a pipeline, the pass that the verdict is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", ts(optional))]
    pub pass: Option<String>,
    /// For a rule, or with `all_widths`: where it holds.
    pub widths: Option<Widths>,
    /// The widths at which it was seen to fail, in order. The counterexample is at the last. For a correct rule, those at
    /// which it makes no claim, as a literal of it becomes negative.
    pub failing_widths: Vec<u32>,
    /// With `suggest`.
    pub suggestions: Vec<Suggestion>,
    /// For equivalence: the hazards of the target that were neither ruled out nor shown.
    pub unproved: Vec<Unproved>,
    /// For C: a program that shows the counterexample natively.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", ts(optional))]
    pub test: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Unproved {
    pub kind: Hazard,
    /// Of the target.
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Hazard {
    /// A signed `+`, `-` or `*` overflows.
    Overflow,
    /// An access is out of bounds, or of an object that is dead.
    Bounds,
    /// A loop or a recursion goes on for ever.
    Termination,
}

impl FunctionReport {
    /// The function that plays `side` in `detail`, `line` and `counterexample`.
    pub fn definition(&self, side: Side) -> &Definition {
        match &self.target {
            Some(target) if (side == Side::Target) != self.reversed => target,
            _ => &self.source,
        }
    }
}

/// Where a function is defined. Lines count from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
pub struct Definition {
    pub file: String,
    /// Without its `@`.
    pub function: String,
    pub first_line: u32,
    pub last_line: u32,
}

/// Why a verdict is not a plain `correct`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reason {
    // With `incorrect`.
    /// The target has undefined behaviour where the source has none.
    SourceMoreDefined,
    /// One side returns where the other unwinds or stays in a call.
    ReturnDomain,
    TargetDoesNotTerminate,
    /// The calls or volatile accesses differ.
    CallMismatch,
    TargetMorePoisonous,
    TargetMoreUndefined,
    ValueMismatch,
    MemoryMismatch,
    AttributesNotRefined,
    /// A `rel_out` annotation does not hold.
    PostconditionFails,
    /// The target ends with more blocks allocated than the source.
    Leak,

    // With `unknown`.
    Timeout,
    OutOfMemory,
    Cancelled,
    /// The solver cannot decide this kind of query, or failed.
    SolverGaveUp,
    /// The solver is not installed, or could not start.
    SolverUnavailable,
    Unsupported,
    /// A type or a function is larger than the checker's limit.
    TooLarge,
    /// The only counterexample rests on an approximation.
    Approximation,
    /// No run of the source ends within the bound.
    BoundTooSmall,
    /// The result is bounded, or for some widths only, and a proof was required.
    ProofRequired,
    SourceAlwaysUndefined,
    GlobalMismatch,
    /// Neither invariants nor a counterexample were found.
    NoProof,
    /// There is a proof, but no input is known to which it applies.
    Vacuous,
    /// No longer given: a hazard of the target is now shown, or listed as unproved.
    AssumptionBroken,
    InternalError,

    // With `error`, and with `unknown` for an external function that the second file lost.
    MissingTarget,
    SignatureMismatch,
    MalformedAnnotation,
}

/// What Alive2 said about a pair.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
pub struct RemoteAnswer {
    pub verdict: Verdict,
    pub reason: Option<Reason>,
    /// Alive2's own line, such as "Value mismatch".
    pub detail: String,
    /// Alive2's counterexample as it printed it.
    pub counterexample: Option<String>,
    /// All that it printed.
    pub output: String,
    /// The server's address, or the program that ran.
    pub server: String,
}

/// An error or a warning about the input.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
pub struct Diagnostic {
    /// Empty where no one file is at fault.
    pub file: String,
    /// From 1. None where the message is about no one place.
    pub line: Option<u32>,
    /// From 1, in characters.
    pub column: Option<u32>,
    pub message: String,
    /// The text of that line. With no line, the IR that a pasted text was read as.
    pub source_line: Option<String>,
    pub span: Option<Span>,
    /// Which of the request's texts `file` is.
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"), ts(type = "Side | null"))]
    pub side: Option<Side>,
}

impl Diagnostic {
    /// A message with no position.
    pub fn new(file: impl Into<String>, message: impl Into<String>) -> Self {
        Self { file: file.into(), message: message.into(), ..Self::default() }
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.line, self.column) {
            (Some(line), Some(column)) => {
                write!(f, "{}:{line}:{column}: {}", self.file, self.message)
            }
            _ if self.file.is_empty() => f.write_str(&self.message),
            _ => write!(f, "{}: {}", self.file, self.message),
        }
    }
}

/// Offsets into a text, in bytes of UTF-8.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

//! A counterexample as data that is ready to display. Lines count from 1 in the file that holds the side.

pub use lockstep_model::Side;
use serde::{Deserialize, Serialize};

/// Inputs on which the target does something that the source does not allow, and what each side does with them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
pub struct Counterexample {
    pub arguments: Vec<Argument>,
    /// The first observable difference. It is absent only after a rerun in which the sides agree.
    pub difference: Option<Difference>,
    /// Where the poison was born or the behaviour became undefined.
    pub cause: Option<Cause>,
    pub source: Run,
    pub target: Run,
    /// The non-local blocks that either side touched or an argument points into.
    pub memory: Vec<MemoryBlock>,
    /// Advice, such as that `noundef` would make the transformation correct.
    pub hints: Vec<String>,
    /// All that is needed to run both sides again. The text is opaque.
    pub witness: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
pub struct Argument {
    /// With its `%`.
    pub name: String,
    #[serde(rename = "type")]
    pub ty: String,
    /// In a form that a rerun accepts: `-1`, `true`, `1.5`, `poison`, `undef`, `null`, `block1+4`, `<1, poison>`.
    pub value: String,
    #[serde(flatten)]
    pub forms: Forms,
    /// The difference remains even when this argument is poison or takes other values.
    pub irrelevant: bool,
}

/// Other ways to write a scalar. Those that do not apply to its type are absent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
#[cfg_attr(feature = "schema", ts(optional_fields))]
pub struct Forms {
    /// The bits of an integer or float, or the address of a pointer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hex: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsigned: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub float: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
pub struct Difference {
    /// What is compared: "return value", "call 2", "memory at block1+4".
    pub subject: String,
    pub source: Observation,
    pub target: Observation,
}

/// What one side does at the point of difference.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
pub struct Observation {
    pub text: String,
    pub line: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Cause {
    pub kind: CauseKind,
    #[cfg_attr(feature = "schema", schemars(with = "String"), ts(type = "Side"))]
    pub side: Side,
    pub line: u32,
    /// "2147483647 + 1 overflows, and the add is nsw"
    pub why: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum CauseKind {
    Poison,
    UndefinedBehaviour,
}

/// What one side did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
pub struct Run {
    /// The instructions that ran, in order. A long run keeps its first and last steps.
    pub steps: Vec<Step>,
    /// The labels of the blocks that ran, in order. In a long run one entry, such as "… 120 more", stands for the middle.
    pub path: Vec<String>,
    /// "returns 5", "has undefined behaviour: division by zero", "never terminates"
    pub outcome: String,
    /// Calls of unknown functions and volatile accesses, in order.
    pub calls: Vec<Call>,
    /// What each use of undef chose, and the run's other choices.
    pub choices: Vec<Choice>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
pub struct Step {
    pub line: u32,
    /// The result with its `%`, or the opcode of an instruction that has none.
    pub name: String,
    /// Empty for an instruction without a result.
    #[serde(rename = "type")]
    pub ty: String,
    /// The result, or what the instruction did: "to %loop", "5 to block1+4".
    pub value: String,
    #[serde(flatten)]
    pub forms: Forms,
    /// Why the value is poison or the behaviour undefined, where that starts here.
    pub note: Option<String>,
    /// How many steps were left out just before this one.
    pub skipped_before: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
pub struct Call {
    pub line: u32,
    /// "@f(1, block1)", "volatile store of 0 to @key"
    pub text: String,
    /// "returns 3 and writes to @g", "never returns"
    pub effect: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
pub struct Choice {
    pub line: u32,
    /// "undef %x as operand 1 of %a", "freeze %f"
    pub subject: String,
    pub value: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
pub struct MemoryBlock {
    /// "@g", or "block1" for a block of the caller's.
    pub name: String,
    /// In hex.
    pub address: String,
    /// In bytes, in decimal.
    pub size: String,
    /// "read-only", "on the heap", "freed by the target"
    pub notes: Vec<String>,
    /// The bytes that were read or written, by offset, up to a limit.
    pub bytes: Vec<MemoryByte>,
    /// How many more were read or written.
    pub omitted_bytes: u64,
}

/// Each of the three contents is two hex digits, "poison" or "undef".
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
pub struct MemoryByte {
    /// In decimal.
    pub offset: String,
    pub initial: String,
    /// At the end of the source's run.
    pub source: String,
    pub target: String,
    /// The target's byte is not one that the source's allows.
    pub differs: bool,
}

//! What to check, and how.

use serde::{Deserialize, Serialize};

const DEFAULT_TIMEOUT_SECONDS: f64 = 10.0;
/// How many queries of `smt_to` each a function gets time for when no timeout is given.
const QUERIES_PER_FUNCTION: f64 = 6.0;

/// One module that holds `@src` and `@tgt`, or two whose functions pair by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
pub struct Request {
    pub language: Language,
    pub source: Input,
    pub target: Option<Input>,
    pub options: Options,
}

impl Request {
    /// The relation that was asked for, or else the language's own.
    pub fn relation(&self) -> Relation {
        self.options.relation.unwrap_or(match self.language {
            Language::Llvm => Relation::Refinement,
            Language::C => Relation::Equivalence,
        })
    }

    /// Whether the source is a file of rewrite rules: it is named so, or has a line `=>` and defines no function.
    pub fn is_rules(&self) -> bool {
        let lines = || {
            self.source.text.lines().map(|line| line.split(';').next().unwrap_or_default().trim())
        };
        let looks_so = || {
            lines().any(|line| line == "=>")
                && !lines().any(|line| line.contains("define ") && line.contains('@'))
        };
        self.language == Language::Llvm
            && self.target.is_none()
            && (self.source.name.ends_with(".opt") || looks_so())
    }

    /// The text that holds the target's functions.
    pub fn target_input(&self) -> &Input {
        self.target.as_ref().unwrap_or(&self.source)
    }
}

/// A text, and the name by which messages call it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
pub struct Input {
    pub name: String,
    pub text: String,
    /// For C: what clang makes of the text with [`CLANG_ARGUMENTS`](crate::host::CLANG_ARGUMENTS). The host supplies it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ir: Option<String>,
}

impl Input {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), ir: None }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Language {
    #[default]
    Llvm,
    C,
}

impl Language {
    /// The language of texts that have no file names: C if one looks like C and none like IR.
    pub fn of_texts(texts: &[&str]) -> Self {
        let lines = || texts.iter().flat_map(|text| text.lines()).map(str::trim);
        let is_ir = |line: &str| {
            // In a diff or a log, marks and colour codes stand before the IR.
            let mut line = line.trim_start_matches(['+', '-', ' ', '\t']);
            while let Some((_, rest)) =
                line.strip_prefix('\x1b').and_then(|code| code.split_once('m'))
            {
                line = rest.trim_start_matches(['+', '-', ' ', '\t']);
            }
            let is_function = line.starts_with("define") || line.starts_with("declare");
            (is_function && line.contains('@'))
                || line.strip_prefix('%').and_then(|rest| rest.split(' ').nth(1)) == Some("=")
        };
        let is_c = |line: &str| {
            line.starts_with("#include") || (line.contains(';') && !line.starts_with(';'))
        };
        let has_body = texts.iter().any(|text| text.contains(')') && text.contains('{'));
        if has_body && !lines().any(is_ir) && lines().any(is_c) { Self::C } else { Self::Llvm }
    }
}

/// The command line's flags of the same names. Build one with `..Options::default()`, as fields will be added.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
#[cfg_attr(feature = "schema", ts(rename = "AllOptions", optional_fields))]
pub struct Options {
    /// Seconds for each function. See [`Options::time_limit_millis`] for the default.
    pub timeout: Option<f64>,
    /// Milliseconds for each query, within `timeout`.
    pub smt_to: Option<u32>,
    /// The functions to check, without their `@`. Empty means all.
    pub functions: Vec<String>,
    pub solver: SolverChoice,
    /// The default depends on the language.
    pub relation: Option<Relation>,
    pub bidirectional: bool,
    /// A result that holds only up to some number of iterations, or at some widths, is `unknown`.
    pub require_proof: bool,
    /// For equivalence: take it that the target does not overflow, leave an object or run for ever.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub assume_target_safe: bool,
    pub src_unroll: Option<u32>,
    pub tgt_unroll: Option<u32>,
    pub disable_undef_input: bool,
    pub disable_poison_input: bool,
    /// A source that is always undefined gives `unknown` instead of a warning.
    pub fail_src_ub: bool,
    /// What stands for `src` in the names of a pair.
    pub src_fn: Option<String>,
    /// What stands for `tgt` in the names of a pair.
    pub tgt_fn: Option<String>,
    /// The one text is a test, and its CHECK lines are the target even if it holds `@src` and `@tgt`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub checks: bool,
    /// The text of a patterns file: further candidates for invariants.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patterns: Option<String>,
    /// Check an IR pair with its integer types scaled to every width.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub all_widths: bool,
    /// In a rule, compare only the last value.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub root_only: bool,
    /// Look for repairs of what is incorrect, and improvements of what is correct.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub suggest: bool,
}

impl Options {
    /// The time for one function: `timeout`, or else ten seconds, raised if need be to fit several queries of `smt_to`.
    pub fn time_limit_millis(&self) -> f64 {
        let for_queries = f64::from(self.smt_to.unwrap_or(0)) * QUERIES_PER_FUNCTION;
        self.timeout
            .map_or(for_queries.max(DEFAULT_TIMEOUT_SECONDS * 1000.0), |seconds| seconds * 1000.0)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum SolverChoice {
    /// The built-in solver, joined by Z3 on whatever it does not settle at once.
    #[default]
    Race,
    Builtin,
    Z3,
    /// For equivalence: invariants from execution traces. It uses Z3 if there is one, but does not need it.
    Dynamic,
    /// For equivalence: invariants from Z3's Horn solver.
    Spacer,
    /// For equivalence: invariants from Eldarica, which only the command line can run.
    Eldarica,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Relation {
    /// Wherever the source is defined, every behaviour of the target is one that the source allows.
    #[default]
    Refinement,
    /// Wherever the source is defined and ends, as C has it, so does the target, and the results agree.
    Equivalence,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_looks_like_c_alone_is_taken_for_c() {
        let c = "/*@ pre (> x$1 0) @*/\nint f(int x) { return x\n % 3; }";
        let ir = "define i8 @f() { ; int f() { return 0; }\n  ret i8 0\n}";
        assert_eq!(Language::of_texts(&[c, ""]), Language::C);
        let added = "+define i8 @f() { ; new\n+  ret i8 0\n+}";
        let coloured = "\x1b[32m+\x1b[m\x1b[32mdefine i8 @f() {\x1b[m\n\x1b[1;32m+}";
        for texts in [
            [ir, ""],
            [added, ""],
            [coloured, ""],
            [c, ir],
            ["", ""],
            ["%r = add i8 1, 2 ; f() {", ""],
            ["a; b", ""],
        ] {
            assert_eq!(Language::of_texts(&texts), Language::Llvm, "{texts:?}");
        }
    }
}

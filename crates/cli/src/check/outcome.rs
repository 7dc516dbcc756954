//! A report, with what only the command line and the MCP server add to it.

use crate::llvm::Identity;
use lockstep_check::{Definition, Diagnostic, FunctionReport, Report, Verdict, Widths};
use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(feature = "mcp", derive(schemars::JsonSchema))]
pub struct Outcome {
    #[serde(flatten)]
    pub report: Report,
    pub counts: Counts,
    /// The targets that are correct because they are the same as their sources.
    pub unchanged: Vec<Definition>,
    /// The opt that made the targets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opt: Option<Identity>,
}

/// Each function is in exactly one of these. The first three are the correct ones.
#[derive(Default, Serialize)]
#[cfg_attr(feature = "mcp", derive(schemars::JsonSchema))]
pub struct Counts {
    pub proved: usize,
    pub bounded: usize,
    pub unchanged: usize,
    pub incorrect: usize,
    pub unknown: usize,
    pub error: usize,
}

impl Outcome {
    /// `is_same` says whether a function's two sides are the same.
    pub fn new(report: Report, is_same: impl Fn(&FunctionReport) -> bool) -> Self {
        let (mut counts, mut unchanged) = (Counts::default(), Vec::new());
        for function in &report.functions {
            *match function.verdict {
                Verdict::Correct if is_bounded(function) => &mut counts.bounded,
                Verdict::Correct if is_same(function) => {
                    unchanged.extend(function.target.clone());
                    &mut counts.unchanged
                }
                Verdict::Correct => &mut counts.proved,
                Verdict::Incorrect => &mut counts.incorrect,
                Verdict::Unknown => &mut counts.unknown,
                Verdict::Error => &mut counts.error,
            } += 1;
        }
        Self { report: passing_if_empty(report), counts, unchanged, opt: None }
    }

    pub fn of_diagnostics(errors: Vec<Diagnostic>, warnings: Vec<Diagnostic>) -> Self {
        Self::new(Report::new(Vec::new(), errors, warnings), |_| false)
    }

    pub fn join(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::of_diagnostics(Vec::new(), Vec::new());
        for Self { report, counts, unchanged, opt } in parts {
            all.report.verdict = all.report.verdict.max(report.verdict);
            all.report.functions.extend(report.functions);
            all.report.errors.extend(report.errors);
            all.report.warnings.extend(report.warnings);
            all.counts.add(&counts);
            all.unchanged.extend(unchanged);
            all.opt = all.opt.or(opt);
        }
        all
    }
}

impl From<Diagnostic> for Outcome {
    fn from(error: Diagnostic) -> Self {
        Self::of_diagnostics(vec![error], Vec::new())
    }
}

/// It holds only up to some number of iterations, or was checked only at some widths.
pub fn is_bounded(function: &FunctionReport) -> bool {
    function.is_qualified() || matches!(function.widths, Some(Widths::Listed(_)))
}

/// With no function and no error, a shard was empty, and that must not fail a CI job.
fn passing_if_empty(report: Report) -> Report {
    let empty = report.functions.is_empty() && report.errors.is_empty();
    Report { verdict: if empty { Verdict::Correct } else { report.verdict }, ..report }
}

impl Counts {
    fn add(&mut self, other: &Self) {
        self.proved += other.proved;
        self.bounded += other.bounded;
        self.unchanged += other.unchanged;
        self.incorrect += other.incorrect;
        self.unknown += other.unknown;
        self.error += other.error;
    }
}

/// "3 proved, 1 unknown"
impl std::fmt::Display for Counts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let all = [
            (self.proved, "proved"),
            (self.bounded, "bounded"),
            (self.unchanged, "unchanged"),
            (self.incorrect, "incorrect"),
            (self.unknown, "unknown"),
            (self.error, "in error"),
        ];
        let present = all.iter().filter(|(count, _)| *count > 0);
        let words: Vec<_> = present.map(|(count, word)| format!("{count} {word}")).collect();
        f.write_str(&words.join(", "))
    }
}

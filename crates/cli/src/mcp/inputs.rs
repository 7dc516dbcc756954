//! What the tools take. Doc comments here are what clients read. Names that alive2-mcp has mean the same here.

use crate::args::Backend;
use lockstep_check::{Language, Options, Relation, SolverChoice};
use schemars::JsonSchema;
use serde::Deserialize;
use std::path::PathBuf;

const DEFAULT_DETAIL_LINES: usize = 40;

#[derive(Deserialize, JsonSchema)]
pub struct Verify {
    #[serde(flatten)]
    pub subject: Subject,
    /// `llvm`, or `c` to compare two C texts for equivalence. The default is `c` for a `src_file` named *.c, and else `llvm`.
    pub language: Option<Language>,
    /// Check `passes` one at a time, and name the first that breaks each function.
    #[serde(default)]
    pub each_pass: bool,
    /// Return the IR that `passes` made.
    #[serde(default)]
    pub include_tgt: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct GetLink {
    /// An alive2.llvm.org/ce/z/ link or its id, or a Lockstep share link.
    pub link: String,
    /// Check what it holds, with its flags.
    #[serde(default)]
    pub verify: bool,
    #[serde(flatten)]
    pub detail: Detail,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Subject {
    /// LLVM IR before the transformation, one module that holds both @src and @tgt, or rewrite rules in Alive's .opt language.
    pub src: Option<String>,
    /// LLVM IR after the transformation. Functions pair by name.
    pub tgt: Option<String>,
    #[serde(flatten)]
    pub local: Local,
    /// Instead of a target: the opt pipeline that makes it, such as `instcombine,gvn` or `O2`.
    pub passes: Option<String>,
    /// The path of the opt to run, or `upstream` to send the code to Alive2's public site.
    pub opt: Option<PathBuf>,
    /// Instead of a target: rebuild it from the CHECK lines that update_test_checks.py wrote in the source.
    pub checks: bool,
    /// Check only this function.
    function: Option<String>,
    /// The name that stands for `src`.
    src_fn: Option<String>,
    /// The name that stands for `tgt`.
    tgt_fn: Option<String>,
    /// How many iterations of the source's loops to look at.
    src_unroll: Option<u32>,
    /// How many iterations of the target's loops to look at.
    tgt_unroll: Option<u32>,
    /// Assume that no argument is undef.
    disable_undef_input: bool,
    /// Assume that no argument is poison.
    disable_poison_input: bool,
    /// Check the reverse direction too.
    bidirectional: bool,
    /// Count a result that holds only up to some number of iterations, or at some widths, as unknown.
    require_proof: bool,
    /// For C: assume that the second program does not overflow, leave an object or run for ever.
    assume_target_safe: bool,
    /// Check an IR pair with its integer types scaled to every width.
    all_widths: bool,
    /// Return `suggestions`: checked repairs of what is incorrect, and improvements of what is correct.
    suggest: bool,
    /// In a rule, compare only the last value.
    root_only: bool,
    /// `refinement` (the default for IR) or `equivalence` (for C).
    relation: Option<Relation>,
    /// `race` (the default), `builtin` or `z3`.
    solver: SolverChoice,
    /// Seconds for each function; 10 if absent or 0.
    smt_timeout: Option<f64>,
    /// `local`; `auto`, which sends what is unknown to Alive2's public site; or `web`, which sends everything.
    pub backend: Option<Backend>,
    #[serde(flatten)]
    pub detail: Detail,
}

// The inputs that can name something on the server's machine.
#[derive(Default, Deserialize, JsonSchema, PartialEq)]
#[serde(default)]
pub struct Local {
    /// The path of a .ll, .bc, .opt or .c file, instead of `src`. An LLVM test with no pair has its RUN lines run.
    pub src_file: Option<PathBuf>,
    /// The path of a .ll, .bc or .c file, instead of `tgt`.
    pub tgt_file: Option<PathBuf>,
    /// Further flags for opt, such as `-force-vector-width=4`.
    pub opt_args: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct Detail {
    /// The most lines of explanation for each function; 40 if absent or 0.
    max_detail_lines: Option<usize>,
}

impl Detail {
    pub fn most_lines(&self) -> usize {
        self.max_detail_lines.filter(|&lines| lines > 0).unwrap_or(DEFAULT_DETAIL_LINES)
    }
}

impl Subject {
    pub fn options(&self) -> Options {
        Options {
            timeout: self.smt_timeout.filter(|&seconds| seconds != 0.0),
            functions: self.function.iter().cloned().collect(),
            solver: self.solver,
            relation: self.relation,
            bidirectional: self.bidirectional,
            require_proof: self.require_proof,
            assume_target_safe: self.assume_target_safe,
            src_unroll: self.src_unroll,
            tgt_unroll: self.tgt_unroll,
            disable_undef_input: self.disable_undef_input,
            disable_poison_input: self.disable_poison_input,
            src_fn: self.src_fn.clone(),
            tgt_fn: self.tgt_fn.clone(),
            checks: self.checks,
            all_widths: self.all_widths,
            suggest: self.suggest,
            root_only: self.root_only,
            ..Options::default()
        }
    }
}

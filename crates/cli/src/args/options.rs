//! The flags that several commands share.

use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use lockstep_check::{Options, Relation, SolverChoice};
use lockstep_remote::{DEFAULT_SERVER, flags::from_name};
use serde::de::DeserializeOwned;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(Args)]
pub struct Tools {
    /// Who checks [default: local]
    #[arg(long, global = true, env = "LOCKSTEP_BACKEND")]
    pub backend: Option<Backend>,
    /// The Compiler Explorer that runs Alive2
    #[arg(long, global = true, value_name = "URL", env = "LOCKSTEP_WEB", default_value = DEFAULT_SERVER)]
    pub web: String,
    /// A local alive-tv, which is asked about whatever is unknown here
    #[arg(long, global = true, value_name = "PATH", value_parser = path(), env = "LOCKSTEP_ALIVE_TV")]
    pub alive_tv: Option<PathBuf>,
    /// The opt that runs --passes, or `upstream` to run them on Alive2's public site [default: opt, or the newest opt-N]
    #[arg(long, global = true, value_name = "PATH", value_parser = path(), env = "LOCKSTEP_OPT")]
    pub opt: Option<PathBuf>,
    /// A flag for opt, such as -force-vector-width=4 (repeatable)
    #[arg(long = "opt-arg", global = true, value_name = "FLAG", allow_hyphen_values = true)]
    pub opt_arguments: Vec<String>,
    /// The llvm-dis that reads bitcode [default: the one that belongs to --opt, llvm-dis, or the newest llvm-dis-N]
    #[arg(long, global = true, value_name = "PATH", value_parser = path(), env = "LOCKSTEP_LLVM_DIS")]
    pub llvm_dis: Option<PathBuf>,
    /// The clang that compiles C [default: clang, or the newest clang-N]
    #[arg(long, global = true, value_name = "PATH", value_parser = path(), env = "LOCKSTEP_CLANG")]
    pub clang: Option<PathBuf>,
    /// The Z3 that races the built-in solver, if it is installed
    #[arg(long, global = true, value_name = "PATH", value_parser = path(), env = "LOCKSTEP_Z3", default_value = "z3")]
    pub z3: PathBuf,
    /// How many functions to check at once, in all [default: the number of cores]
    #[arg(long, short, global = true, value_name = "N", env = "LOCKSTEP_JOBS")]
    pub jobs: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "mcp", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Backend {
    /// Lockstep; nothing leaves this machine
    Local,
    /// Lockstep, then Alive2's public site for what is unknown
    Auto,
    /// Only Alive2's public site
    Web,
    /// Only the program that --alive-tv names
    AliveTv,
}

// What to check, and how.
#[derive(Args)]
pub struct Subject {
    /// A module with @src and @tgt, a file of rules, an LLVM test with RUN lines, or the program before the change; `-` is standard input
    #[arg(value_name = "FILE", value_parser = path())]
    pub source: PathBuf,
    /// The program after the change; functions pair by name
    #[arg(value_name = "AFTER", value_parser = path(), conflicts_with = "passes")]
    after: Option<PathBuf>,
    /// AFTER, as alive2-mcp spells it
    #[arg(long, value_name = "AFTER", value_parser = path(), conflicts_with_all = ["after", "passes"])]
    tgt: Option<PathBuf>,
    /// Make the target by running this pipeline on FILE with opt
    #[arg(long, value_name = "PIPELINE")]
    pub passes: Option<String>,
    /// Take the target from the CHECK lines that update_test_checks.py wrote in FILE, and run nothing
    #[arg(long, conflicts_with_all = ["after", "tgt", "passes"])]
    checks: bool,
    /// Check only this function (repeatable)
    #[arg(long = "func", alias = "function", value_name = "NAME", value_delimiter = ',')]
    functions: Vec<String>,
    /// The name that stands for `src`
    #[arg(long, value_name = "NAME")]
    src_fn: Option<String>,
    /// The name that stands for `tgt`
    #[arg(long, value_name = "NAME")]
    tgt_fn: Option<String>,
    /// The time for each function [default: 10]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<f64>,
    /// --timeout as alive2-mcp spells it, with 0 for the default
    #[arg(long, value_name = "SECONDS", hide = true, overrides_with = "timeout")]
    smt_timeout: Option<f64>,
    /// The time for each query, or 0 for no such limit; without --timeout it raises that to fit
    #[arg(long, value_name = "MS")]
    smt_to: Option<u32>,
    /// The solver [default: race]
    #[arg(long, value_parser = one_of::<SolverChoice>(&["race", "builtin", "z3", "dynamic", "spacer", "eldarica"]))]
    solver: Option<SolverChoice>,
    /// What must hold between the two [default: refinement for IR, equivalence for C]
    #[arg(long, value_parser = one_of::<Relation>(&["refinement", "equivalence"]))]
    relation: Option<Relation>,
    /// Look at this many iterations of the source's loops
    #[arg(long, value_name = "N")]
    src_unroll: Option<u32>,
    /// Look at this many iterations of the target's loops
    #[arg(long, value_name = "N")]
    tgt_unroll: Option<u32>,
    /// Check the reverse direction too
    #[arg(long)]
    bidirectional: bool,
    /// Count a result that holds only up to some number of iterations, or at some widths, as unknown
    #[arg(long)]
    require_proof: bool,
    /// For C: assume that the second program does not overflow, leave an object or run for ever
    #[arg(long)]
    assume_target_safe: bool,
    /// Assume that no argument is undef
    #[arg(long)]
    disable_undef_input: bool,
    /// Assume that no argument is poison
    #[arg(long)]
    disable_poison_input: bool,
    /// Count a source that is always undefined as unknown
    #[arg(long)]
    fail_src_ub: bool,
    /// Check an IR pair with its integer types scaled to every width
    #[arg(long, help_heading = "Folds")]
    all_widths: bool,
    /// Look for repairs of what is incorrect, and improvements of what is correct
    #[arg(long, help_heading = "Folds")]
    suggest: bool,
    /// In a rule, compare only the last value
    #[arg(long, help_heading = "Folds")]
    root_only: bool,
    /// Look for C headers in this directory too (repeatable)
    #[arg(short = 'I', value_name = "DIR", help_heading = "C")]
    include: Vec<PathBuf>,
    /// Define a C macro (repeatable)
    #[arg(short = 'D', value_name = "NAME[=VALUE]", help_heading = "C")]
    define: Vec<String>,
    /// Also try the invariants that the patterns in this file describe
    #[arg(long, value_name = "FILE", help_heading = "C")]
    pub patterns: Option<PathBuf>,
}

impl Subject {
    pub fn target(&self) -> Option<&PathBuf> {
        self.after.as_ref().or(self.tgt.as_ref())
    }

    pub fn options(&self) -> Options {
        Options {
            timeout: self.timeout.or(self.smt_timeout.filter(|&seconds| seconds != 0.0)),
            smt_to: self.smt_to.filter(|&millis| millis != 0),
            functions: self.functions.clone(),
            solver: self.solver.unwrap_or_default(),
            relation: self.relation,
            bidirectional: self.bidirectional,
            require_proof: self.require_proof,
            assume_target_safe: self.assume_target_safe,
            src_unroll: self.src_unroll,
            tgt_unroll: self.tgt_unroll,
            disable_undef_input: self.disable_undef_input,
            disable_poison_input: self.disable_poison_input,
            fail_src_ub: self.fail_src_ub,
            src_fn: self.src_fn.clone(),
            tgt_fn: self.tgt_fn.clone(),
            checks: self.checks,
            all_widths: self.all_widths,
            suggest: self.suggest,
            root_only: self.root_only,
            ..Options::default()
        }
    }

    pub fn clang_options(&self) -> Vec<OsString> {
        let includes = self.include.iter().map(|directory| ["-I".into(), directory.into()]);
        includes
            .chain(self.define.iter().map(|name| ["-D".into(), name.into()]))
            .flatten()
            .collect()
    }
}

fn path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(from_home)
}

fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| from_name(&name).ok_or("not a known value"))
}

/// With `~/` expanded, for paths that no shell has seen: those of an MCP client and its configuration.
pub fn from_home(path: PathBuf) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    }
}

//! A function against what `opt` makes of it.

use super::{Batch, mentions, with_prelude};
use crate::case::Case;
use crate::generate::{Features, PRELUDE, pick};
use crate::llvm;
use crate::mutate::mutant;
use anyhow::{Result, anyhow};
use lockstep_check::host::Finding;
use lockstep_check::{BuiltinSolver, Options, Reason, Verdict};
use lockstep_ir::Module;

const PIPELINES: &[&str] = &[
    "default<O1>",
    "default<O2>",
    "default<O3>",
    "instcombine<no-verify-fixpoint>",
    "sroa,instcombine<no-verify-fixpoint>,simplifycfg",
    "gvn,dse,memcpyopt",
    "cgscc(inline,function-attrs),function(sroa,memcpyopt,gvn,dse,tailcallelim)",
    "early-cse<memssa>,reassociate,sccp,adce",
    "correlated-propagation,jump-threading,instsimplify,bdce",
    "loop-mssa(licm),loop(indvars,loop-deletion)",
    "loop(loop-rotate),loop-unroll,vector-combine,aggressive-instcombine",
];
const LAYOUTS: &[&str] = &["e-i64:64-n8:16:32:64", "e-i64:64-n32:64", "E-i64:64-n32:64"];

impl Batch {
    pub(super) fn optimiser(&mut self, adapt: impl Fn(Features) -> Features) -> Result<()> {
        let layout = format!("target datalayout = \"{}\"\n", pick(&mut self.rng, LAYOUTS));
        let passes = format!("-passes={}", pick(&mut self.rng, PIPELINES));
        let mut programs = Vec::new();
        for number in 0..self.size {
            let (name, narrow) = (format!("f{number}"), self.rng.u8(..3) == 0);
            // LLVM is careless with undef, and only brute force can tell its faults from ours.
            let narrow = narrow && !adapt(Features::default()).promises;
            let adapt = |features: Features| {
                let features = adapt(features);
                if narrow { features.narrowed() } else { Features { undef: false, ..features } }
            };
            programs.push((self.program(&name, adapt).text, name, narrow));
        }
        let all: String = programs.iter().map(|program| program.0.as_str()).collect();
        let Ok(output) = llvm::run("opt", &["-S", &passes], &format!("{layout}{PRELUDE}{all}"))?
        else {
            self.tally.count("crashes of opt");
            return Ok(());
        };
        let optimised = lockstep_ir::parse(&output)
            .map_err(|errors| anyhow!("opt's output: {}\n{output}", errors[0].message))?;
        for (function, name, narrow) in &programs {
            let source = format!("; opt {passes}\n{layout}{}", with_prelude(function));
            let target = excerpt(&optimised, name);
            let options = Options { disable_undef_input: !narrow, ..Options::default() };
            let case = Case::new(name, &source, &target, options.clone());
            let (finding, is_confirmed) = case.judge(&mut self.tally);
            if finding.verdict == Verdict::Incorrect {
                if is_confirmed {
                    self.tally.count("faults of LLVM");
                } else if is_known_fault(&case, &finding, name) {
                    self.tally.count("known faults of LLVM");
                } else {
                    let why = format!("opt is said to be wrong: {}", finding.detail);
                    self.tally.disagree(&why, &case.request);
                }
            } else if let Some(mutant) = mutant(&target, name, &mut self.rng) {
                Case::new(name, &source, &mutant, options).judge(&mut self.tally);
            }
        }
        Ok(())
    }
}

fn is_known_fault(case: &Case, finding: &Finding, name: &str) -> bool {
    let (source, target) = (&case.request.source.text, &case.request.target_input().text);
    let change = |opcode: &str| target.matches(opcode).count().cmp(&source.matches(opcode).count());
    let is_poison = |step: &lockstep_check::Step| step.value.starts_with("poison");
    let is_poisonous = finding.counterexample.iter().flat_map(|it| &it.target.steps).any(is_poison);
    // LLVM folds `inttoptr` of `ptrtoint`, which loses the right to reach other objects.
    let drops_cast = change("= inttoptr").is_lt();
    // GVN, SROA and InstCombine put several bytes into one integer, though some may be poison.
    let reads_less = ["= load", "call void @llvm.mem"].iter().any(|it| change(it).is_lt());
    let merges_bytes = reads_less && ["= trunc", "= zext"].iter().any(|it| change(it).is_gt())
        || source.contains("call void @llvm.mem") && change("= load").is_gt()
        || change("call i32 @memcmp").is_lt() && target.contains("= load");
    // IndVarSimplify multiplies a step that may be poison by a count that may be zero.
    let solves_loop = change("= phi").is_lt() && change("= mul").is_gt();
    let is_fault_of = |word: &str| {
        let without =
            Case::new(name, source, &target.replace(word, ""), case.request.options.clone());
        change(word).is_gt()
            && without.finding(&mut BuiltinSolver::default()).verdict != Verdict::Incorrect
    };
    // An access through a pointer is taken to show that its base is not null, even if it is volatile or far from that.
    let may_stray = source.contains("volatile")
        || source.matches("= getelementptr").count()
            > source.matches("= getelementptr inbounds").count();
    // A callee is given the destination of a copy, though the function has promised not to read that.
    let drops_copy = change("call void @llvm.memcpy").is_lt();
    // Where the source stores or returns poison, LLVM may put a pointer that the function has promised not to keep.
    let mut steps = finding.counterexample.iter().flat_map(|it| &it.source.steps);
    let lends_pointer = finding.reason == Some(Reason::SourceMoreDefined)
        && source.contains("captures(")
        && steps.any(is_poison);
    // DSE merges a volatile store of a constant into a wider plain one.
    let merges_volatile = change("store volatile").is_lt() && is_volatile_after_plain(source);
    // A call that reads inaccessible memory is moved across a volatile store, which may write that.
    let reads_hidden = "memory(inaccessiblemem: read)";
    let passes_volatile = source.contains("store volatile") && source.contains(reads_hidden) && {
        let [source, target] = [source, target].map(|it| it.replace(reads_hidden, "memory(none)"));
        let pure = Case::new(name, &source, &target, case.request.options.clone());
        pure.finding(&mut BuiltinSolver::default()).verdict != Verdict::Incorrect
    };
    drops_cast
        || merges_volatile
        || passes_volatile
        || is_poisonous && (merges_bytes || solves_loop)
        || lends_pointer
        || may_stray && is_fault_of(" nonnull")
        || drops_copy && is_fault_of(" writeonly")
}

fn is_volatile_after_plain(text: &str) -> bool {
    let stores: Vec<&str> =
        text.lines().filter_map(|it| it.trim().strip_prefix("store ")).collect();
    let is_constant = |it: &str| !it.split(',').next().is_some_and(|value| value.contains('%'));
    stores.windows(2).any(|it| {
        !it[0].starts_with("volatile")
            && it[1].starts_with("volatile")
            && is_constant(it[0])
            && is_constant(it[1])
    })
}

/// The module's text without the generated functions of other names, and without the declarations that only they need.
fn excerpt(module: &Module, name: &str) -> String {
    let mut needed = module
        .text(module.function(module.find_function(name).expect("it is external")).span)
        .to_owned();
    for callee in
        module.functions.iter().rev().filter(|other| *other.name != *name && !other.implicit)
    {
        if mentions(&needed, &format!("@{}", callee.name)) {
            needed += module.text(callee.span);
            needed.push('\n');
        }
    }
    let (mut text, mut from) = (String::new(), 0);
    for other in module.functions.iter().filter(|other| *other.name != *name && !other.implicit) {
        if !mentions(&needed, &format!("@{}", other.name)) {
            text += &module.source[from..other.span.start as usize];
            from = other.span.end as usize;
        }
    }
    text += &module.source[from..];
    let is_needed = |line: &&str| match line.strip_prefix("attributes ") {
        Some(group) => {
            group.split(' ').next().is_some_and(|number| text.matches(number).count() > 1)
        }
        None => !line.starts_with([';', '\n']),
    };
    text.split_inclusive('\n').filter(is_needed).collect()
}

//! Pipelines as `opt -passes` spells them.

use crate::{Result, failure};

const LEVELS: [&str; 6] = ["O0", "O1", "O2", "O3", "Os", "Oz"];
/// Passes that stand for a whole pipeline, which only opt can spell out.
const ALIASES: [&str; 6] =
    ["default", "lto", "lto-pre-link", "thinlto", "thinlto-pre-link", "fatlto-pre-link"];

/// alive-tv's `O2` is opt's `default<O2>`.
pub fn for_opt(pipeline: &str) -> String {
    let passes = split(pipeline)
        .into_iter()
        .map(|pass| if LEVELS.contains(&pass) { format!("default<{pass}>") } else { pass.into() });
    passes.collect::<Vec<_>>().join(",")
}

pub fn has_alias(pipeline: &str) -> bool {
    pipeline.split([',', '(', ')', '<']).any(|word| ALIASES.contains(&word))
}

/// One pass of a pipeline.
#[derive(Debug, PartialEq, Eq)]
pub struct Step {
    /// Without its parameters: `licm`.
    pub name: String,
    /// The pipeline that runs only this pass: `function(loop-mssa(licm<allowspeculation>))`.
    pub pipeline: String,
}

pub fn steps(pipeline: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut adaptors: Vec<&str> = Vec::new();
    for piece in pipeline.split_inclusive([',', '(', ')']) {
        if piece.ends_with('(') {
            adaptors.push(piece.trim());
            continue;
        }
        let pass = piece.trim_end_matches([',', ')']).trim();
        let name = pass.split('<').next().unwrap_or_default();
        if !["", "require", "invalidate", "verify"].contains(&name) {
            steps.push(Step {
                name: name.into(),
                pipeline: format!("{}{pass}{}", adaptors.concat(), ")".repeat(adaptors.len())),
            });
        }
        if piece.ends_with(')') {
            adaptors.pop();
        }
    }
    steps
}

/// Splits at the commas that no parentheses enclose.
fn split(pipeline: &str) -> Vec<&str> {
    let mut depth = 0;
    let at_comma = |c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    };
    pipeline.split(at_comma).map(str::trim).collect()
}

/// Refuses the passes that read or write files or start programs, for a pipeline that comes from a link or over HTTP.
pub fn refuse_untrusted(pipeline: &str) -> Result<()> {
    let touches_files = |word: &&str| {
        let plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "-_= ".contains(c));
        !plain
            || ["dot", "view", "gcov", "file", "path", "prof", "pgo", "summary"]
                .iter()
                .any(|part| word.contains(part))
    };
    match pipeline.split([',', '(', ')', '<', '>', ';']).find(touches_files) {
        Some(word) => Err(failure(format!(
            "`{word}` may read or write files, so it is not run from a link or over HTTP"
        ))),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_step_keeps_its_adaptors() {
        let steps = steps(
            "inferattrs,function<eager-inv>(sroa<modify-cfg>,loop-mssa(licm),require<aa>, gvn),cgscc(),dce",
        );
        let steps: Vec<_> =
            steps.iter().map(|step| (step.name.as_str(), step.pipeline.as_str())).collect();
        let expected = [
            ("inferattrs", "inferattrs"),
            ("sroa", "function<eager-inv>(sroa<modify-cfg>)"),
            ("licm", "function<eager-inv>(loop-mssa(licm))"),
            ("gvn", "function<eager-inv>(gvn)"),
            ("dce", "dce"),
        ];
        assert_eq!(steps, expected);
    }

    #[test]
    fn levels_become_default_pipelines() {
        assert_eq!(for_opt("O2,function(gvn,dse)"), "default<O2>,function(gvn,dse)");
        assert!(has_alias("gvn,default<O2>") && !has_alias("function(gvn)"));
    }

    #[test]
    fn only_passes_that_touch_files_are_refused() {
        assert!(
            refuse_untrusted(
                "default<O2>,loop-mssa(licm),instcombine<max-iterations=2;no-verify-fixpoint>"
            )
            .is_ok()
        );
        assert!(refuse_untrusted("function(dot-cfg)").is_err());
        assert!(refuse_untrusted("memprof-use<profile-filename=x>").is_err());
    }
}

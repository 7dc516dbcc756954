//! The pairs of tests/ir, which reach the corners that generated programs do not.

use super::Batch;
use crate::case::Case;
use crate::generate::pick;
use crate::mutate::mutant;
use anyhow::Result;
use lockstep_check::{Options, Reason, Verdict};
use std::path::Path;

const NAME: &str = "subject";

/// Two modules, in which [`NAME`] is the source and the target.
#[derive(Clone)]
struct Sample {
    source: String,
    target: String,
    /// The first word of its `; expect:`.
    expected: String,
}

fn samples() -> Result<Vec<Sample>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/ir");
    let mut files =
        folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.sort();
    let mut samples = Vec::new();
    for file in files {
        let text = std::fs::read_to_string(file)?;
        // Its verdicts hold only under flags of the command line.
        if text.contains("\n; flags: ") {
            continue;
        }
        let parts: Vec<&str> = text.split("; expect: ").collect();
        // What the pairs refer to stands before the first, or after the end of one.
        let ends =
            parts[1..].iter().map(|part| part.split_at(part.rfind("\n}\n").map_or(0, |at| at + 3)));
        let shared: String =
            [parts[0]].into_iter().chain(ends.clone().map(|(_, after)| after)).collect();
        for (pair, _) in ends {
            let Some(suffix) = pair.split("@src").nth(1).and_then(|rest| rest.split('(').next())
            else {
                continue;
            };
            let [source, target] = ["src", "tgt"].map(|side| {
                let renamed = pair.replace(&format!("@{side}{suffix}("), &format!("@{NAME}("));
                // A `blockaddress` names its function too.
                let renamed = renamed.replace(&format!("(@{side}{suffix},"), &format!("(@{NAME},"));
                format!("{shared}; {renamed}")
            });
            let expected = pair.split_whitespace().next().unwrap_or_default().to_owned();
            samples.push(Sample { source, target, expected });
        }
    }
    Ok(samples)
}

impl Batch {
    pub(super) fn expectations(&mut self) -> Result<()> {
        for Sample { source, target, expected } in samples()? {
            let case = Case::new(NAME, &source, &target, Options::default());
            let (finding, _) = case.judge(&mut self.tally);
            let is_met = match (finding.verdict, expected.as_str()) {
                (Verdict::Correct, "correct" | "proved-by") => true,
                (Verdict::Correct, _) => finding.bound.is_some(),
                (Verdict::Incorrect, expected) => matches!(expected, "incorrect" | "not-correct"),
                (_, "unknown" | "not-correct") => true,
                _ => matches!(finding.reason, Some(Reason::Timeout | Reason::SolverGaveUp)),
            };
            if !is_met {
                let why = format!(
                    "expected {expected}, got {}: {}",
                    finding.verdict.name(),
                    finding.detail
                );
                self.tally.disagree(&why, &case.request);
            }
        }
        Ok(())
    }

    pub(super) fn mutated_samples(&mut self) -> Result<()> {
        let samples = samples()?;
        for _ in 0..self.size {
            let Sample { source, target, .. } = pick(&mut self.rng, &samples);
            let [changed, other] =
                if self.rng.bool() { [source, target] } else { [target, source] };
            if self.rng.bool() {
                self.judge_mutant(&changed, NAME, Options::default());
            } else if let Some(mutant) = mutant(&changed, NAME, &mut self.rng) {
                Case::new(NAME, &other, &mutant, Options::default()).judge(&mut self.tally);
            }
        }
        Ok(())
    }
}

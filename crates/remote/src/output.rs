//! Reads what alive-tv prints about one pair. Its exit status is 0 even for an incorrect one, so only the text counts.

use lockstep_check::{Reason, RemoteAnswer, Verdict};

const CORRECT: &str = "Transformation seems to be correct!";
const INCORRECT: &str = "Transformation doesn't verify!";
const EQUIVALENT: &str = "These functions seem to be equivalent!";
const REVERSE_INCORRECT: &str = "Reverse transformation doesn't verify!";
const REVERSE_UNKNOWN: &str = "Failed to verify the reverse transformation";

/// The starts of alive-tv's `ERROR:` lines. Any other gives no reason.
const REASONS: &[(&str, Reason)] = &[
    ("Source is more defined than target", Reason::SourceMoreDefined),
    ("Source and target don't have the same return domain", Reason::ReturnDomain),
    ("Target is more poisonous than source", Reason::TargetMorePoisonous),
    ("Target's return value is more undefined", Reason::TargetMoreUndefined),
    ("Value mismatch", Reason::ValueMismatch),
    ("Mismatch in memory", Reason::MemoryMismatch),
    ("Function attributes not refined", Reason::AttributesNotRefined),
    ("Parameter attributes not refined", Reason::AttributesNotRefined),
    ("Timeout", Reason::Timeout),
    ("SMT Error", Reason::SolverGaveUp),
    ("Out of memory", Reason::OutOfMemory),
    ("Source function is always UB", Reason::SourceAlwaysUndefined),
    ("Couldn't prove the correctness", Reason::Approximation),
    ("The source program doesn't reach a return", Reason::BoundTooSmall),
    ("The target program doesn't reach a return", Reason::BoundTooSmall),
    ("Unsupported", Reason::Unsupported),
    ("Could not translate", Reason::Unsupported),
];

/// Verdicts are matched as whole lines, since the output also quotes the user's names and strings.
pub(crate) fn read(output: &str, bidirectional: bool) -> RemoteAnswer {
    let lines: Vec<&str> =
        output.lines().map(str::trim_end).take_while(|&line| line != "Summary:").collect();
    let has = |wanted: &str| lines.contains(&wanted);
    let is_correct = |line: &str| {
        line.strip_prefix(CORRECT).is_some_and(|rest| matches!(rest, "" | " (syntactically equal)"))
    };
    let correct = lines.iter().filter(|line| is_correct(line)).count();
    let pairs = lines
        .iter()
        .filter(|line| line.len() == 40 && line.bytes().all(|byte| byte == b'-'))
        .count();
    let error = lines
        .iter()
        .enumerate()
        .find_map(|(index, line)| Some((index, line.strip_prefix("ERROR: ")?)));
    // With both directions, the reverse pair may be printed as a second one.
    let several_pairs = correct > 1 || pairs > 1 + usize::from(bidirectional);

    let (verdict, detail) = match error {
        _ if several_pairs => {
            (Verdict::Error, "Alive2 answered about several functions instead of one".to_owned())
        }
        Some((_, kind @ "program doesn't type check!")) => (Verdict::Error, kind.to_owned()),
        Some((_, kind)) if has(REVERSE_INCORRECT) => {
            (Verdict::Incorrect, format!("In reverse: {kind}"))
        }
        Some((_, kind)) if has(REVERSE_UNKNOWN) => {
            (Verdict::Unknown, format!("In reverse: {kind}"))
        }
        Some((_, kind)) if has(INCORRECT) => (Verdict::Incorrect, kind.to_owned()),
        Some((_, kind)) => (Verdict::Unknown, kind.to_owned()),
        None if correct == 1 && !has(INCORRECT) && (!bidirectional || has(EQUIVALENT)) => {
            (Verdict::Correct, CORRECT.into())
        }
        None => (Verdict::Error, "Alive2 printed no verdict".to_owned()),
    };
    let reason =
        error.and_then(|(_, kind)| REASONS.iter().find(|(start, _)| kind.starts_with(start)));
    let example = error
        .filter(|_| verdict == Verdict::Incorrect)
        .map(|(index, _)| lines[index + 1..].join("\n"));
    RemoteAnswer {
        verdict,
        reason: reason.map(|&(_, reason)| reason),
        detail,
        counterexample: example.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()),
        output: output.to_owned(),
        server: String::new(),
    }
}

/// Whether alive-tv ran to its summary and had no pair to compare.
pub(crate) fn compares_nothing(output: &str) -> bool {
    let mut lines = output.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.next() == Some("Summary:") && lines.all(|count| count.starts_with("0 "))
}

/// Whether the answer is about the reverse direction.
pub(crate) fn is_reversed(answer: &RemoteAnswer) -> bool {
    answer.output.lines().any(|line| line.trim_end() == REVERSE_INCORRECT)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pair(ending: &str) -> String {
        format!(
            "\n{}\ndefine i8 @src() {{\n  ret i8 0\n}}\n=>\ndefine i8 @tgt() {{\n  ret i8 1\n}}\n{ending}\n",
            "-".repeat(40)
        )
    }

    #[test]
    fn reads_each_kind_of_ending() {
        let cases = [
            (pair(CORRECT), Verdict::Correct, None),
            (pair(&format!("{CORRECT} (syntactically equal)")), Verdict::Correct, None),
            (
                pair(&format!("{INCORRECT}\n\nERROR: Value mismatch")),
                Verdict::Incorrect,
                Some(Reason::ValueMismatch),
            ),
            (
                pair(&format!("{INCORRECT}\nERROR: program doesn't type check!")),
                Verdict::Error,
                None,
            ),
            (pair("ERROR: Timeout"), Verdict::Unknown, Some(Reason::Timeout)),
            (pair("ERROR: SMT Error: incomplete"), Verdict::Unknown, Some(Reason::SolverGaveUp)),
            (
                pair(&format!("{CORRECT}\nERROR: Unsupported type: x86_amx")),
                Verdict::Unknown,
                Some(Reason::Unsupported),
            ),
            (pair(&format!("  %\"{CORRECT}\" = add i8 0, 0")), Verdict::Error, None),
            (pair(CORRECT) + &pair(CORRECT), Verdict::Error, None),
            (String::new(), Verdict::Error, None),
        ];
        for (output, verdict, reason) in cases {
            let answer = read(&output, false);
            assert_eq!((answer.verdict, answer.reason), (verdict, reason), "{output}");
        }
    }

    #[test]
    fn keeps_the_counterexample() {
        let output = pair(&format!(
            "{INCORRECT}\n\nERROR: Value mismatch\n\nExample:\ni8 %x = #x01 (1)\n\nSummary:\n  0 correct"
        ));
        assert_eq!(
            read(&output, false).counterexample.as_deref(),
            Some("Example:\ni8 %x = #x01 (1)")
        );
    }

    #[test]
    fn both_directions_need_both_answers() {
        let verdict = |ending: &str| read(&pair(&format!("{CORRECT}\n\n{ending}")), true).verdict;
        assert_eq!(verdict(EQUIVALENT), Verdict::Correct);
        assert_eq!(
            verdict(&format!("{REVERSE_INCORRECT}\nERROR: Value mismatch")),
            Verdict::Incorrect
        );
        assert_eq!(verdict(&format!("{REVERSE_UNKNOWN}\nERROR: Timeout")), Verdict::Unknown);
        assert_eq!(verdict(""), Verdict::Error);
    }
}

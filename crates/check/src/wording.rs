//! The words that every surface uses for a result, so that none of them claims more than was shown.

use crate::report::{FunctionReport, Hazard, Reason, Report, Unproved, Verdict};
use crate::widths::Widths;

/// The warning that `fail_src_ub` turns into `unknown`.
pub const SOURCE_ALWAYS_UNDEFINED: &str =
    "The source always has undefined behaviour, so it allows any target.";

pub(crate) const SOURCE_ALWAYS_POISON: &str =
    "The source is always poison, so it allows any value.";

/// "1 iteration", "4 iterations".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub(crate) fn up_to(bound: u32) -> String {
    format!("up to {}", count(bound as usize, "iteration"))
}

/// "overflows on line 3 or 4, or runs for ever on line 2"
pub(crate) fn hazards(unproved: &[Unproved]) -> String {
    let kinds = [
        (Hazard::Overflow, "overflows"),
        (Hazard::Bounds, "leaves an object"),
        (Hazard::Termination, "runs for ever"),
    ];
    let phrases = kinds.into_iter().filter_map(|(kind, verb)| {
        let lines = unproved.iter().filter(|it| it.kind == kind).map(|it| it.line.to_string());
        let lines = lines.collect::<Vec<_>>().join(" or ");
        (!lines.is_empty()).then(|| format!("{verb} on line {lines}"))
    });
    phrases.collect::<Vec<_>>().join(", or ")
}

impl FunctionReport {
    /// Where it holds: "at widths 1 to 12", "for every width", "for every width but 1".
    pub fn widths_phrase(&self) -> Option<String> {
        Some(match (self.widths.as_ref()?, &self.failing_widths[..]) {
            (Widths::All, failing @ [_, ..]) => {
                let failing: Vec<String> = failing.iter().map(u32::to_string).collect();
                format!("{} but {}", Widths::All.phrase(), failing.join(", "))
            }
            (held, _) => held.phrase(),
        })
    }

    /// Whether a `correct` stops short of a proof for every input.
    pub fn is_qualified(&self) -> bool {
        self.bound.is_some() || !self.unproved.is_empty()
    }

    /// The verdict in a few words: "Correct up to 4 iterations", "Incorrect: the return values differ".
    pub fn headline(&self) -> String {
        let mut text = String::from(match self.verdict {
            Verdict::Correct => "Correct",
            Verdict::Incorrect => "Incorrect",
            Verdict::Unknown => "Unknown",
            Verdict::Error => "Error",
        });
        if self.reversed {
            text += " in reverse";
        } else if self.bidirectional && self.verdict == Verdict::Correct {
            text += " in both directions";
        }
        match (self.verdict, self.widths_phrase(), self.failing_widths.first()) {
            (Verdict::Correct, Some(widths), _) => text += &format!(" {widths}"),
            (Verdict::Incorrect, _, Some(width)) => text += &format!(" at width {width}"),
            _ => {}
        }
        match (self.verdict, self.bound, self.reason) {
            (_, _, Some(Reason::ProofRequired))
                if matches!(self.widths, Some(Widths::Listed(_))) =>
            {
                text += ": no proof for every width";
            }
            (_, _, Some(Reason::ProofRequired)) if !self.unproved.is_empty() => {
                text += ": no proof that the target is safe"
            }
            (Verdict::Correct, ..) if !self.unproved.is_empty() => text += " if the target is safe",
            (Verdict::Correct, Some(bound), _) => text += &format!(" {}", up_to(bound)),
            (Verdict::Correct, None, _) | (_, _, None) => {}
            (_, _, Some(reason)) => text += &format!(": {}", reason.phrase()),
        }
        if self.solver.as_deref() == Some("alive2") {
            text += ", says Alive2";
        }
        text
    }
}

impl Report {
    /// The overall verdict in a few words.
    pub fn headline(&self) -> String {
        let total = self.functions.len();
        let share = || {
            let alike =
                self.functions.iter().filter(|function| function.verdict == self.verdict).count();
            format!("{alike} of {}", count(total, "function"))
        };
        match (self.verdict, self.functions.as_slice()) {
            (verdict, [only]) if only.verdict == verdict => only.headline(),
            (Verdict::Error, _) if total == 0 || !self.errors.is_empty() => {
                "Error in the input".into()
            }
            (Verdict::Error, _) => format!("Error in {}", share()),
            (Verdict::Incorrect, _) => format!("Incorrect: {}", share()),
            (Verdict::Unknown, _) => format!("Unknown: {}", share()),
            (Verdict::Correct, functions) => {
                let is_listed =
                    |function: &FunctionReport| matches!(function.widths, Some(Widths::Listed(_)));
                let at = match functions.iter().any(|function| !function.unproved.is_empty()) {
                    true => " if the target is safe",
                    false if functions.iter().any(is_listed) => " at the widths checked",
                    false => "",
                };
                match functions.iter().filter_map(|function| function.bound).min() {
                    Some(bound) => format!("Correct{at} {}: all {total} functions", up_to(bound)),
                    None => format!("Correct{at}: all {total} functions"),
                }
            }
        }
    }
}

impl Reason {
    /// In lower case, with no full stop.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::SourceMoreDefined => "the target has undefined behaviour",
            Self::ReturnDomain => "the two sides end differently",
            Self::TargetDoesNotTerminate => "the target does not terminate",
            Self::CallMismatch => "the calls or volatile accesses differ",
            Self::TargetMorePoisonous => "the target is more poisonous",
            Self::TargetMoreUndefined => "the target's value is more undefined",
            Self::ValueMismatch => "the return values differ",
            Self::MemoryMismatch => "memory differs",
            Self::AttributesNotRefined => "the target's attributes promise less",
            Self::Timeout => "time ran out",
            Self::OutOfMemory => "memory ran out",
            Self::Cancelled => "cancelled",
            Self::SolverGaveUp => "the solver gave up",
            Self::SolverUnavailable => "the solver is not available",
            Self::Unsupported => "unsupported construct",
            Self::TooLarge => "too large",
            Self::Approximation => "the only counterexample rests on an approximation",
            Self::BoundTooSmall => "no run ends within the bound",
            Self::ProofRequired => "no proof for every number of iterations",
            Self::SourceAlwaysUndefined => "the source is always undefined",
            Self::GlobalMismatch => "a global differs between the two sides",
            Self::PostconditionFails => "the postcondition fails",
            Self::Leak => "the target leaks memory",
            Self::NoProof => "no proof was found",
            Self::Vacuous => "no input qualifies",
            Self::AssumptionBroken => "only the target breaks an assumption",
            Self::InternalError => "internal error",
            Self::MalformedAnnotation => "an annotation is malformed",
            Self::MissingTarget => "there is no target function",
            Self::SignatureMismatch => "the signatures differ",
        }
    }
}

/// The comment at the top of an exported query. `expected` is a solver's answer, or empty if ours had none.
pub(crate) fn query_heading(name: &str, expected: &str) -> String {
    let meaning = match expected {
        "unsat" => "Expected: unsat. No run fails in this way.",
        "sat" => "Expected: sat. A model is a run that fails in this way.",
        _ => "Lockstep had no answer. unsat would show that no run fails in this way.",
    };
    format!("; Obligation: {name}\n; {meaning}\n")
}

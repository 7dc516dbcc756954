//! One function's result as text: alive-tv's verdict lines, for the scripts that grep for them, and then our own account.

use super::style::{DOUBT, FAINT, HEADING, of_verdict, paint, plain};
use super::{counterexample, suggestions};
use lockstep_check::{FunctionReport, Input, Reason, Request, Side, Verdict};

pub fn render(request: &Request, function: &FunctionReport, quiet: bool) -> String {
    let mut lines = Vec::new();
    if !quiet {
        lines.push(paint(FAINT, &"-".repeat(40)));
    }
    lines.push(title(function));
    lines.extend(alive_tv_lines(function).iter().map(|line| plain(line)));
    lines.extend(if quiet { qualifications(function) } else { account(request, function) });
    lines.join("\n") + "\n\n"
}

/// "@f (a.ll:3 against b.ll): Correct". The target's name tells apart the results of several RUN lines.
pub fn title(function: &FunctionReport) -> String {
    let (source, name) = (&function.source, paint(HEADING, &format!("@{}", function.function)));
    let target = function.target.as_ref().filter(|target| target.file != source.file);
    let target = target.map(|target| format!(" against {}", target.file)).unwrap_or_default();
    let place = paint(FAINT, &format!("({}:{}{target})", source.file, source.first_line));
    format!("{name} {place}: {}", paint(of_verdict(function.verdict), &function.headline()))
}

/// Our account of the result without colour. With an empty request it quotes no source line.
pub fn explanation(request: &Request, function: &FunctionReport) -> String {
    anstream::adapter::strip_str(&account(request, function).join("\n")).to_string()
}

/// The text that holds the function which plays `side`.
pub(super) fn input_of<'a>(
    request: &'a Request,
    function: &FunctionReport,
    side: Side,
) -> &'a Input {
    if (side == Side::Target) != function.reversed {
        request.target_input()
    } else {
        &request.source
    }
}

fn alive_tv_lines(function: &FunctionReport) -> Vec<String> {
    let bound = function
        .bound
        .map(|bound| format!(" (up to {bound} iteration{})", if bound == 1 { "" } else { "s" }));
    let widths = function.widths_phrase().map(|widths| format!(" ({widths})"));
    let bound = widths.unwrap_or_default() + &bound.unwrap_or_default();
    let bound = bound + if function.unproved.is_empty() { "" } else { " (if the target is safe)" };
    let correct = format!("Transformation seems to be correct!{bound}");
    let error = format!("ERROR: {}", alive_tv_error(function));
    match (function.verdict, function.reversed) {
        (Verdict::Correct, _) if function.bidirectional => {
            vec![correct, format!("These functions seem to be equivalent!{bound}")]
        }
        (Verdict::Correct, _) => vec![correct],
        (Verdict::Incorrect, false) => {
            vec!["Transformation doesn't verify!".into(), String::new(), error]
        }
        (Verdict::Incorrect, true) => {
            vec!["Reverse transformation doesn't verify!".into(), String::new(), error]
        }
        (Verdict::Unknown, true) => {
            vec!["Failed to verify the reverse transformation".into(), error]
        }
        (Verdict::Unknown | Verdict::Error, _) => vec![error],
    }
}

fn alive_tv_error(function: &FunctionReport) -> &'static str {
    match function.reason {
        // Alive2 has no word for a call that differs, and reports it in this way.
        Some(Reason::SourceMoreDefined | Reason::CallMismatch) => {
            "Source is more defined than target"
        }
        Some(Reason::ReturnDomain | Reason::TargetDoesNotTerminate) => {
            "Source and target don't have the same return domain"
        }
        Some(Reason::TargetMorePoisonous) => "Target is more poisonous than source",
        Some(Reason::TargetMoreUndefined) => "Target's return value is more undefined",
        Some(Reason::ValueMismatch) => "Value mismatch",
        Some(Reason::MemoryMismatch) => "Mismatch in memory",
        Some(Reason::AttributesNotRefined) => "Function attributes not refined",
        Some(Reason::Timeout) => "Timeout",
        Some(Reason::OutOfMemory) => "Out of memory; skipping function.",
        Some(Reason::Unsupported | Reason::TooLarge) => "Unsupported construct",
        Some(Reason::BoundTooSmall) => "The source program doesn't reach a return instruction.",
        Some(Reason::SourceAlwaysUndefined) => "Source function is always UB",
        Some(Reason::SignatureMismatch) => "Signature mismatch between src and tgt",
        Some(Reason::MissingTarget) => "There is no target function",
        _ if function.verdict == Verdict::Incorrect => "The target does not refine the source",
        _ => "Couldn't prove the correctness of the transformation",
    }
}

/// What a verdict must never be shown without.
fn qualifications(function: &FunctionReport) -> Vec<String> {
    let role = match function.verdict {
        Verdict::Correct => "Step",
        Verdict::Incorrect => "First pass that breaks it",
        _ => "First pass in doubt",
    };
    let pass = function.pass.iter().map(|pass| paint(HEADING, &format!("{role}: {pass}")));
    let assumptions = function.assumptions.iter().map(|text| plain(&format!("Assuming: {text}")));
    let warnings = function
        .warnings
        .iter()
        .map(|text| format!("{} {}", paint(DOUBT, "WARNING:"), plain(text)));
    pass.chain(assumptions).chain(warnings).collect()
}

fn account(request: &Request, function: &FunctionReport) -> Vec<String> {
    let mut lines = vec![plain(&function.detail)];
    if let Some((line, side)) =
        function.line.zip(function.side).filter(|_| function.counterexample.is_none())
    {
        let text = input_of(request, function, side)
            .text
            .lines()
            .nth(line.saturating_sub(1) as usize)
            .unwrap_or_default();
        let place = paint(FAINT, &format!("{}:{line}:", function.definition(side).file));
        lines.push(format!("  {place} {}", plain(&counterexample::shortened(text, 160))));
    }
    lines.extend(qualifications(function));
    lines.extend(function.invariants.iter().map(|text| plain(&format!("Invariant: {text}"))));
    let legend = lockstep_check::Invariant::legend(&function.invariant_parts);
    lines.extend((!legend.is_empty()).then(|| paint(FAINT, &format!("  Here {legend}."))));
    if let Some(example) = &function.counterexample {
        lines.extend(counterexample::render(request, function, example));
    }
    lines.extend(suggestions::render(request, function));
    if let Some(remote) = &function.remote {
        let detail = if remote.verdict == Verdict::Correct {
            String::new()
        } else {
            format!(" ({})", remote.detail)
        };
        lines.push(paint(
            HEADING,
            &format!("Alive2 at {}: {}{detail}", remote.server, remote.verdict.name()),
        ));
        lines.extend(
            remote
                .counterexample
                .iter()
                .flat_map(|text| text.lines())
                .map(|line| plain(&format!("  {line}"))),
        );
    }
    lines
}

//! The Invariants tab: why the two sides agree for any number of iterations.

use super::controls::{jump, paragraph, text};
use crate::check::{Check, Place};
use leptos::prelude::*;
use lockstep_check::{FunctionReport, Invariant, Phrase, Verdict};

pub fn invariants(check: Check) -> AnyView {
    let content = move || match check.selection.get() {
        Some(selection) => list(check, &selection.report),
        None => paragraph("aside", "No function has been checked."),
    };
    content.into_any()
}

fn list(check: Check, report: &FunctionReport) -> AnyView {
    if report.invariants.is_empty() {
        let is_proved = report.verdict == Verdict::Correct && report.bound.is_none();
        let why = match is_proved {
            true => "The proof has no invariants to show.",
            false => {
                "Invariants come with a proof for every number of iterations, and there is none."
            }
        };
        return paragraph("aside", why);
    }
    let item = |Invariant { title, formula }: &Invariant| {
        let piece = |phrase: &Phrase| match phrase.place() {
            Some((side, line)) => {
                jump(check, phrase.text.clone(), Place::in_report(report, side, line))
            }
            None => text(&phrase.text),
        };
        let title: Vec<_> = title.iter().map(piece).collect();
        view! { <li><p>{title}</p>{paragraph("formula", formula)}</li> }.into_any()
    };
    let items: Vec<_> = report.invariant_parts.iter().map(item).collect();
    let signs = Invariant::legend(&report.invariant_parts);
    let signs = if signs.is_empty() { signs } else { format!("Here {signs}. ") };
    let legend = signs + "Each invariant was checked by induction.";
    view! { <ol class="invariants">{items}</ol> {paragraph("aside", &legend)} }.into_any()
}

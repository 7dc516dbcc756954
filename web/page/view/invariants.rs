//! The Invariants tab: why the two sides agree for any number of iterations.

use super::controls::{jump, paragraph, text};
use crate::check::{Check, Place};
use crate::invariants::Invariant;
use leptos::prelude::*;
use lockstep_check::{FunctionReport, Verdict};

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
    let item = |invariant: &String| {
        let Invariant { title, formula } = Invariant::read(invariant);
        let piece = |(words, line): (&str, Option<_>)| match line {
            Some((side, line)) => jump(check, words.into(), Place::in_report(report, side, line)),
            None => text(words),
        };
        let title: Vec<_> = title.into_iter().map(piece).collect();
        view! { <li><p>{title}</p>{paragraph("formula", formula)}</li> }.into_any()
    };
    let items: Vec<_> = report.invariants.iter().map(item).collect();
    let legend = "x₁ is the source's x, and x₂ the target's. Each invariant was checked by induction against the exact semantics.";
    view! { <ol class="invariants">{items}</ol> {paragraph("aside", legend)} }.into_any()
}

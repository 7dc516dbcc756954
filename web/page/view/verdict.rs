//! The Verdict tab: errors in the input, and what was found about the selected function.

use super::controls::{self, button, code, jump, nothing, paragraph, preformatted, section};
use super::{counterexample, status};
use crate::check::{Check, Place, display_name, reading_in};
use crate::document::name_of;
use crate::sameness::Lines;
use leptos::prelude::*;
use lockstep_check::{Diagnostic, FunctionReport, RemoteAnswer};

/// The editors mark them all.
const MOST_DIAGNOSTICS: usize = 50;

pub fn verdict(check: Check) -> AnyView {
    let diagnostics = move || {
        let Some(results) = check.results.get() else {
            return paragraph(
                "aside",
                "Paste LLVM IR or C into the editors, drop files on them, or choose an example.",
            );
        };
        let errors = results.errors.iter().map(|error| ("error", error));
        let warnings = results.warnings.iter().filter(|warning| reading_in(warning).is_none());
        let all = errors.chain(warnings.map(|warning| ("warning", warning)));
        let more = all.clone().count().saturating_sub(MOST_DIAGNOSTICS);
        let shown = all.take(MOST_DIAGNOSTICS).map(|(class, it)| diagnostic(check, class, it));
        shown
            .chain((more > 0).then(|| paragraph("aside", format!("And {more} more."))))
            .collect::<Vec<_>>()
            .into_any()
    };
    let function =
        move || check.selection.get().map(|selection| function(check, &selection.report));
    let readings = move || {
        let results = check.results.get()?;
        let show = |it: &Diagnostic| {
            Some(section(&it.message, vec![preformatted(reading_in(it)?.to_owned())]))
        };
        let shown: Vec<_> =
            results.warnings.iter().filter_map(show).take(MOST_DIAGNOSTICS).collect();
        (!shown.is_empty()).then(|| view! { <div class="runs">{shown}</div> })
    };
    view! { {diagnostics} {function} {readings} }.into_any()
}

fn diagnostic(check: Check, class: &'static str, diagnostic: &Diagnostic) -> AnyView {
    let place = Place::of_diagnostic(diagnostic);
    let position = diagnostic.line.map(|line| {
        let label = format!("{}:{line}:{}", diagnostic.file, diagnostic.column.unwrap_or(1));
        // The patterns and the headers have no editor.
        place.map_or_else(|| code(&label), |place| jump(check, label.clone(), place))
    });
    let excerpt = diagnostic.source_line.as_ref().zip(diagnostic.column).map(|(line, column)| {
        let before = line.chars().take((column as usize).saturating_sub(1));
        let margin: String = before.map(|c| if c == '\t' { c } else { ' ' }).collect();
        preformatted(format!("{line}\n{margin}^"))
    });
    view! { <div class=format!("diagnostic {class}")><p>{position}" "{diagnostic.message.clone()}</p>{excerpt}</div> }
        .into_any()
}

fn function(check: Check, report: &FunctionReport) -> AnyView {
    let mut parts = Vec::new();
    if let Some(results) = check.results.get_untracked().filter(|results| results.rows.len() > 1) {
        let name = code(display_name(results.request.is_rules(), &report.function));
        let name = vec![
            name,
            report.pass.as_ref().map_or_else(nothing, |pass| controls::text(format!(" ({pass})"))),
        ];
        let effort = status::solver_and_time(report);
        parts.push(view! { <h3 class="subject">{name}" "{report.headline()}" "<span class="effort">{effort}</span></h3> }.into_any());
        if Lines::of(&results.request).is_unchanged(report) {
            parts.push(paragraph("sameness", "This function is the same on both sides."));
        }
    }
    let place =
        report.side.zip(report.line).map(|(side, line)| Place::in_report(report, side, line));
    let position = place
        .map(|place| jump(check, format!("{} line {}", name_of(place.side), place.line), place));
    let detail = report.detail.clone();
    let detail = move || check.followed_up.read().as_ref().map_or(&detail, |it| &it.detail).clone();
    parts.push(view! { <p class="sentence">{detail}" "{position}</p> }.into_any());
    if report.reversed {
        parts.push(paragraph(
            "aside",
            "This is about the reverse direction, so source and target have changed places.",
        ));
    }
    parts.extend(match check.rerun.get() {
        // The editors show the values of this run, so the inputs here must be its own.
        Some(rerun) => Some(section(
            "With your inputs",
            vec![
                paragraph("", rerun.detail),
                counterexample::summary(check, report, &rerun.counterexample),
                button("link", "Show the counterexample again", move || check.rerun.set(None)),
            ],
        )),
        None => report.counterexample.as_ref().map(|it| counterexample::summary(check, report, it)),
    });
    parts.extend(report.warnings.iter().map(|warning| paragraph("diagnostic warning", warning)));
    if !report.assumptions.is_empty() {
        let items =
            report.assumptions.iter().map(|it| view! { <li>{it.clone()}</li> }).collect_view();
        parts.push(section("Assumptions", vec![view! { <ul>{items}</ul> }.into_any()]));
    }
    parts.push(report.remote.as_ref().map_or_else(nothing, remote_answer));
    parts.into_any()
}

pub fn remote_answer(answer: &RemoteAnswer) -> AnyView {
    let badge = view! { <span class=format!("badge {}", answer.verdict.name())>{answer.verdict.name()}</span> };
    let mut parts = vec![view! { <p>{badge}" "{answer.detail.clone()}</p> }.into_any()];
    parts.extend(answer.counterexample.clone().map(preformatted));
    if !answer.output.is_empty() {
        let output = controls::preformatted(answer.output.clone());
        parts.push(
            view! { <details><summary>"All that Alive2 printed"</summary>{output}</details> }
                .into_any(),
        );
    }
    parts.push(paragraph(
        "aside",
        format!("From {}. Lockstep has not checked this answer.", answer.server),
    ));
    section("Alive2's answer", parts)
}

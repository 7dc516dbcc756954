//! The checker inside someone's docs. It has no settings and no storage, and never talks to another origin: the page
//! around it could lay anything over a button that asks for consent.

use super::controls::{button, paragraph};
use super::{counterexample, editors, functions, invariants, results, status, verdict, widths};
use crate::address::link_to;
use crate::check::Check;
use crate::document::{Document, title_of};
use crate::host;
use leptos::prelude::*;
use lockstep_check::Side;
use lockstep_remote::flags;
use lockstep_web::json;
use serde::Deserialize;

#[derive(Default, Deserialize)]
struct Snippet {
    source: String,
    target: String,
    flags: String,
    expect: Option<String>,
}

pub fn widget(snippet: &str) -> AnyView {
    let Snippet { source, target, flags, expect } =
        serde_json::from_str(snippet).unwrap_or_default();
    let flags = flags::parse(&flags);
    let sides = if target.is_empty() { &[Side::Source][..] } else { &[Side::Source, Side::Target] };
    let printed_flags = flags::print(&flags.options);
    let original = StoredValue::new(Document {
        source,
        target,
        options: flags.options,
        ..Document::default()
    });
    let check = Check::new(original.get_value());
    Effect::new(move || host::announce(&json(&check.report.get().as_deref())));

    let is_edited = Memo::new(move |_| {
        let (now, original) = (check.document.read(), original.read_value());
        now.source != original.source || now.target != original.target
    });
    let pane = |&side: &Side| {
        let on_edit = Callback::new(move |edit| check.type_text(edit));
        let heading = (sides.len() > 1)
            .then(|| view! { <div class="pane-head"><h2>{title_of(side)}</h2></div> });
        view! { <div class="pane">{heading}{editors::code_editor(check, side, on_edit, Callback::new(|_| false))}</div> }
    };
    let surprise = move || {
        let (expected, found) = (expect.as_ref()?, check.report.get()?.verdict.name());
        let text = format!("The author expected this to be {expected}.");
        (expected != found && !is_edited.get()).then(|| paragraph("diagnostic warning", text))
    };
    let ignored = (!flags.unknown.is_empty()).then(|| {
        paragraph(
            "diagnostic warning",
            format!("These flags were ignored: {}", flags.unknown.join(" ")),
        )
    });
    let has_counterexample = Memo::new(move |_| {
        check.selection.get().is_some_and(|it| it.report.counterexample.is_some())
    });
    let runs = move || {
        has_counterexample.get().then(|| {
            view! { <details><summary>"Both runs, step by step"</summary>{counterexample::counterexample(check)}</details> }
        })
    };
    let has_invariants = Memo::new(move |_| {
        check.selection.get().is_some_and(|it| !it.report.invariants.is_empty())
    });
    let proof = move || {
        has_invariants.get().then(|| {
            view! { <details><summary>"Invariants"</summary>{invariants::invariants(check)}</details> }
        })
    };
    view! {
        <main class="widget">
            <h1 class="unseen">"Lockstep"</h1>
            <div class="editors">{sides.iter().map(pane).collect_view()}</div>
            <h2 class="unseen">"Result"</h2>
            {status::status(check)}
            {widths::strip(check)}
            <div class="details" class:stale=move || results::is_stale(check)>
                {functions::functions(check)}
                <div class="panel" inert=move || results::is_stale(check)>{ignored}{surprise}{verdict::verdict(check)}{runs}{proof}</div>
            </div>
            <p class="widget-foot">
                <code class="flags">{printed_flags}</code>
                {move || is_edited.get().then(|| button("link", "Undo my changes", move || check.document.set(original.get_value())))}
                <a target="_blank" href=move || link_to(&check.request.get()).ok()>"Open in Lockstep"</a>
            </p>
        </main>
    }
    .into_any()
}

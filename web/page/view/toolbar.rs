//! The row above the editors: what to check, how, and where to send it.

use super::controls::{self, button, menu, nothing, paragraph};
use super::{options, solvers};
use crate::document::Document;
use crate::examples::{self, EXAMPLES};
use crate::remote::is_for_alive2;
use crate::workbench::{Origin, Workbench};
use crate::{drafts, host};
use leptos::prelude::*;
use leptos::task::spawn_local;
use lockstep_web::{Task, json};

const DRAFT_PREFIX: &str = "draft:";
/// Any further drafts are listed below the examples.
const RECENT_DRAFTS: usize = 20;

pub fn toolbar(workbench: Workbench) -> AnyView {
    // Unlike the origin, this stays the same from one keystroke to the next.
    let chosen = Memo::new(move |_| match workbench.origin.get() {
        Origin::Example(id) => id.to_owned(),
        Origin::Draft(revision) => format!("{DRAFT_PREFIX}{}", revision.id),
        Origin::Link | Origin::Unsaved => String::new(),
    });
    let caption = move || {
        match (examples::find(&chosen.get()), workbench.origin.get_untracked()) {
        (Some(example), _) => controls::text(&example.teaches),
        (None, Origin::Draft(draft)) => view! {
            "Your draft is stored in this browser. "
            {button("link", "Delete it", move || workbench.delete_drafts(Vec::from_iter(drafts::load(draft.id))))}
        }
        .into_any(),
        (None, Origin::Link) => {
            controls::text("Opened from a link. Editing it starts a new draft.")
        }
        (None, _) => controls::text("This text is not stored."),
    }
    };
    let stored = Memo::new(move |_| {
        chosen.track();
        workbench.drafts_changed.track();
        drafts::all()
            .iter()
            .map(|it| (format!("{DRAFT_PREFIX}{}", it.revision.id), it.label()))
            .collect::<Vec<_>>()
    });
    let tidy = move || {
        let count = stored.read().len().checked_sub(RECENT_DRAFTS).filter(|&count| count > 0)?;
        let delete = move || {
            workbench.delete_drafts(drafts::all().into_iter().skip(RECENT_DRAFTS).collect())
        };
        Some(button("link tidy", format!("Delete older drafts ({count})"), delete))
    };
    view! {
        <div class="toolbar">
            <div class="group">
                {document_list(workbench, chosen, stored)}
                {button("", "New", move || workbench.start_draft(Document::default()))}
            </div>
            <div class="group">{options::language(workbench)}</div>
            <div class="group">{solvers::solver(workbench)}</div>
            <div class="group">{solvers::patterns(workbench)} {options::menu(workbench)}</div>
            <div class="group end">{button("", "Share", move || workbench.share())} {export(workbench)}</div>
        </div>
        <p class="caption">{caption} {options::summary(workbench)} {tidy}</p>
    }
    .into_any()
}

/// `stored` has the value and the label of each draft.
fn document_list(
    workbench: Workbench,
    chosen: Memo<String>,
    stored: Memo<Vec<(String, String)>>,
) -> AnyView {
    let option = move |value: String, label: String| {
        let own_value = value.clone();
        view! { <option value=value prop:selected=move || chosen.get() == own_value>{label}</option> }.into_any()
    };
    let group = |label: String, options: Vec<AnyView>| {
        if options.is_empty() {
            nothing()
        } else {
            view! { <optgroup label=label>{options}</optgroup> }.into_any()
        }
    };
    let examples: Vec<AnyView> = EXAMPLES
        .chunk_by(|a, b| a.group == b.group)
        .map(|examples| {
            let options = examples.iter().map(|example| option(example.id.clone(), example.name()));
            group(examples[0].group.clone(), options.collect())
        })
        .collect();
    let drafts = move || {
        let value = chosen.get();
        let recent = stored.get().into_iter().take(RECENT_DRAFTS);
        let mut entries: Vec<_> = recent.filter(|(id, _)| *id != value).collect();
        if examples::find(&value).is_none() {
            let is_link = workbench.origin.get_untracked() == Origin::Link;
            entries
                .insert(0, (value, if is_link { "From a link" } else { "Your draft" }.to_owned()));
        }
        let options: Vec<_> =
            entries.into_iter().map(|(value, label)| option(value, label)).collect();
        group("Yours".to_owned(), options)
    };
    let older = move || {
        let older = stored.get().into_iter().skip(RECENT_DRAFTS).filter(|it| it.0 != chosen.get());
        group("Older drafts".to_owned(), older.map(|(value, label)| option(value, label)).collect())
    };
    let on_change = move |event| {
        let value = event_target_value(&event);
        if let Some(example) = examples::find(&value) {
            workbench.open_example(example);
        } else if let Some(id) = value.strip_prefix(DRAFT_PREFIX).and_then(|id| id.parse().ok()) {
            workbench.open_draft(id);
        }
    };
    view! {
        <label for="example">"Example"</label>
        <select id="example" on:change=on_change>{drafts}{examples}{older}</select>
    }
    .into_any()
}

fn export(workbench: Workbench) -> AnyView {
    let check = workbench.check;
    let download_report = move || {
        if let Some(report) = check.report.get_untracked() {
            host::download("lockstep-report.json", &host::indented(&json(&*report)));
        }
    };
    let has_no_report = move || check.report.read().is_none() || check.could_not_run();
    let cannot_open = move || has_no_report() || !is_for_alive2(&check.request.read());
    let server = move || workbench.settings.read().server().to_string();
    let content = view! {
        <button class="action" disabled=has_no_report on:click=move |_| workbench.copy_markdown()>"Copy as Markdown"</button>
        <button class="action" disabled=has_no_report on:click=move |_| download_report()>"Download JSON report"</button>
        <button class="action" disabled=cannot_open on:click=move |_| open_in_alive2(workbench)>"Open in Alive2"</button>
        {move || paragraph("aside", format!("That sends your code to {}.", server()))}
    };
    menu("Export", "right actions", content.into_any())
}

fn open_in_alive2(workbench: Workbench) {
    let request = workbench.check.request.get_untracked();
    let selection = workbench.check.selection.get_untracked().filter(|_| request.target.is_some());
    let function = selection.map(|selection| selection.report.function.clone());
    let server = workbench.settings.read_untracked().server().to_string();
    spawn_local(async move {
        match host::perform(&request, &Task::Alive2Url { function, server })
            .answer::<String>()
            .await
        {
            Some(Ok(url)) => {
                drop(window().open_with_url_and_target_and_features(&url, "_blank", "noopener"))
            }
            Some(Err(why)) => workbench.notices.complain(why),
            None => {}
        }
    });
}
